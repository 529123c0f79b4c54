//! Finds where groups end, and notices a key that comes back.

use std::ops::Range;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::Reg;
use crate::functions::Texts;
use crate::rows::{KeyEncoding, Layout, Slot};
use crate::value::excerpt::same_bytes;
use crate::value::{Cell, SortKey, Type, spell};

/// The key of one `LastRowInGroup` or `FirstRowInGroup`.
#[derive(Debug)]
pub struct GroupKey {
    /// The name, place and type of each column.
    columns: Vec<(String, usize, Type)>,
    encoding: KeyEncoding,
    /// Whether keys are equal only when their cells or bytes are, so that they need no encoding.
    plain: bool,
    /// Where to say whether the next row starts another group.
    pub last: Option<Reg>,
    pub guarded: bool,
    pub script: Range<usize>,
}

/// What has been seen of one key.
#[derive(Default)]
pub struct KeysSeen {
    all: HashSet<SmallVec<[u8; 16]>>,
    current: Vec<u8>,
    /// That of the row being run, if it starts a group.
    pending: Vec<u8>,
    scratch: [Vec<u8>; 2],
}

impl GroupKey {
    pub fn new(layout: &Layout, keys: &[SortKey], last: Option<Reg>, guarded: bool, script: Range<usize>) -> Self {
        let column = |key: &SortKey| {
            let column = &layout.columns[key.column];
            Some((column.name.clone(), layout.position(&Slot::Value(key.column))?, column.ty))
        };
        let plain = keys.iter().all(|key| !key.nocase && !layout.columns[key.column].ty.is_floating());
        Self {
            columns: keys.iter().filter_map(column).collect(),
            encoding: KeyEncoding::new(layout, keys),
            plain,
            last,
            guarded,
            script,
        }
    }

    #[inline(always)]
    pub fn differs(&self, row: &[Cell], next: &[Cell], texts: Texts<'_>, seen: &mut KeysSeen) -> bool {
        if !self.plain {
            return self.differs_encoded([row, next], texts, &mut seen.scratch);
        }
        self.columns.iter().any(|&(_, position, ty)| {
            let (own, other) = (row[position], next[position]);
            if ty.is_held_as_text() && !own.is_null() && !other.is_null() {
                own.text().len != other.text().len || !same_bytes(texts.bytes(own), texts.bytes(other))
            } else {
                own != other
            }
        })
    }

    fn differs_encoded(&self, rows: [&[Cell]; 2], texts: Texts<'_>, keys: &mut [Vec<u8>; 2]) -> bool {
        for (row, key) in rows.into_iter().zip(&mut *keys) {
            key.clear();
            self.encoding.encode(row, |cell| texts.get(cell), key);
        }
        keys[0] != keys[1]
    }

    /// Whether the row belongs to a group that has ended.
    pub fn comes_back(&self, row: &[Cell], texts: Texts<'_>, seen: &mut KeysSeen) -> bool {
        seen.pending.clear();
        self.encoding.encode(row, |cell| texts.get(cell), &mut seen.pending);
        if seen.pending == seen.current {
            seen.pending.clear();
            return false;
        }
        seen.all.contains(seen.pending.as_slice())
    }

    /// "`Region` = "East", `Year` = 2024".
    pub fn describe(&self, row: &[Cell], texts: Texts<'_>) -> String {
        let part = |(name, position, ty): &(String, usize, Type)| {
            let cell = row[*position];
            format!(
                "`{name}` = {}",
                spell::describe(*ty, cell, if ty.is_held_as_text() { texts.get(cell) } else { "" })
            )
        };
        self.columns.iter().map(part).collect::<Vec<_>>().join(", ")
    }

    pub fn names(&self) -> String {
        self.columns.iter().map(|(name, ..)| name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl KeysSeen {
    /// Records the key that [`GroupKey::comes_back`] last saw, once its row is known not to have failed.
    #[inline]
    pub fn accept(&mut self) {
        if !self.pending.is_empty() {
            self.all.insert(SmallVec::from_slice(&self.pending));
            std::mem::swap(&mut self.current, &mut self.pending);
            self.pending.clear();
        }
    }
}
