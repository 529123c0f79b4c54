//! The key of a stage's input: its bytes for matching, and its words for messages.

use crate::rows::{Block, KeyEncoding, Layout};
use crate::value::{Cell, SortKey, Type, spell};

#[derive(Clone, Debug)]
pub struct Keyed {
    pub(super) layout: Layout,
    pub(super) encoding: KeyEncoding,
    /// The name and type of each part.
    parts: Vec<(String, Type)>,
}

impl Keyed {
    /// # Panics
    /// If `layout` does not carry the value of each key.
    pub fn new(layout: &Layout, keys: &[SortKey]) -> Self {
        let columns = keys.iter().map(|key| &layout.columns[key.column]);
        Self {
            layout: layout.clone(),
            encoding: KeyEncoding::new(layout, keys),
            parts: columns.map(|column| (column.name.clone(), column.ty)).collect(),
        }
    }

    pub(super) fn has_key(&self) -> bool {
        !self.parts.is_empty()
    }

    #[inline]
    pub(super) fn encode(&self, block: &Block<'_>, row: &[Cell], out: &mut Vec<u8>) {
        self.encoding.encode(row, |cell| block.text(cell), out);
    }

    /// Such as `Cur = "EUR", Year = 2024`.
    pub(super) fn describe(&self, block: &Block<'_>, row: &[Cell]) -> String {
        let part = |((name, ty), position): (&(String, Type), usize)| {
            let text = if ty.is_held_as_text() { block.text(row[position]) } else { "" };
            format!("{name} = {}", spell::describe(*ty, row[position], text))
        };
        self.parts.iter().zip(self.encoding.positions()).map(part).collect::<Vec<_>>().join(", ")
    }
}
