//! Finds the right rows whose range may hold a left row's value, in logarithmic time for each that it finds.
//!
//! It compares only the first sixteen bytes of a value's key and takes every bound as inclusive, so it can find too much
//! but never too little. The stage's condition has the last word.

use std::ops::Range;

use crate::flow::Stop;
use crate::rows::{Block, KeyEncoding, Layout, key_prefix};
use crate::value::{Cell, SortKey};

/// What a pair must meet: `right.low <= left.low` and `left.high <= right.high`.
#[derive(Default)]
pub struct Bounds {
    /// The left's and the right's.
    low: Option<[KeyEncoding; 2]>,
    high: Option<[KeyEncoding; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    low: u128,
    high: u128,
}

/// Each key's rows form a balanced tree, whose root is the middle one.
#[derive(Default)]
pub struct RangeIndex {
    nodes: Vec<Node>,
    /// Whether the rows of a key are sorted by their low limit. If not, they are in their own order.
    is_sorted: bool,
}

struct Node {
    row: u32,
    own: Limits,
    /// Around those of the whole subtree.
    widest: Limits,
}

impl Bounds {
    /// Each bound is a column of the left link and one of the right, of one type.
    pub fn new(left: &Layout, right: &Layout, low: Option<[usize; 2]>, high: Option<[usize; 2]>) -> Self {
        // A NULL meets no bound, so it goes to the end that matches least.
        let encoding = |layout, column, nulls_first| {
            KeyEncoding::new(layout, &[SortKey { column, descending: false, nocase: false, nulls_first }])
        };
        let both = |[on_left, on_right]: [usize; 2], is_low: bool| {
            [encoding(left, on_left, is_low), encoding(right, on_right, !is_low)]
        };
        Self { low: low.map(|columns| both(columns, true)), high: high.map(|columns| both(columns, false)) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.low.is_none() && self.high.is_none()
    }

    pub(super) fn is_two_sided(&self) -> bool {
        self.low.is_some() && self.high.is_some()
    }

    #[inline]
    pub(super) fn of_left(&self, block: &Block<'_>, row: &[Cell], encoded: &mut Vec<u8>) -> Option<Limits> {
        (!self.is_empty()).then(|| self.limits(0, block, row, encoded))
    }

    pub(super) fn of_right(&self, block: &Block<'_>, row: &[Cell], encoded: &mut Vec<u8>) -> Limits {
        self.limits(1, block, row, encoded)
    }

    fn limits(&self, side: usize, block: &Block<'_>, row: &[Cell], encoded: &mut Vec<u8>) -> Limits {
        let [low, high] = [&self.low, &self.high].map(|bound| {
            encoded.clear();
            if let Some(encodings) = bound {
                encodings[side].encode(row, |cell| block.text(cell), encoded);
            }
            key_prefix(encoded)
        });
        Limits { low, high }
    }
}

impl Limits {
    fn holds(self, left: Self) -> bool {
        self.low <= left.low && left.high <= self.high
    }
}

impl RangeIndex {
    pub const ROW_BYTES: usize = size_of::<Node>();

    /// `rows` has the rows of each key side by side, in the stretches that `keys` gives.
    pub fn rebuild(
        &mut self,
        rows: impl Iterator<Item = (u32, Limits)>,
        keys: impl Iterator<Item = Range<u32>>,
        is_two_sided: bool,
    ) {
        self.nodes.clear();
        self.nodes.extend(rows.map(|(row, own)| Node { row, own, widest: own }));
        // With one bound a subtree's limit is exact in any order, and a search can stop at the first match.
        self.is_sorted = is_two_sided;
        for key in keys {
            let nodes = &mut self.nodes[key.start as usize..key.end as usize];
            if is_two_sided {
                nodes.sort_unstable_by_key(|node| node.own.low);
            }
            widen(nodes);
        }
    }

    /// See [`Rights::search`](super::rights::Rights::search).
    pub fn search(
        &self,
        key: Range<u32>,
        left: Limits,
        backwards: bool,
        found: &mut Vec<u32>,
        visit: &mut impl FnMut(u32) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let nodes = &self.nodes[key.start as usize..key.end as usize];
        if !self.is_sorted {
            return descend(nodes, left, backwards, visit).map(drop);
        }
        found.clear();
        descend(nodes, left, false, &mut |row| {
            found.push(row);
            Ok(true)
        })?;
        found.sort_unstable_by_key(|&row| if backwards { row } else { !row });
        while let Some(row) = found.pop()
            && visit(row)?
        {}
        Ok(())
    }
}

fn widen(nodes: &mut [Node]) -> Option<Limits> {
    let (before, rest) = nodes.split_at_mut(nodes.len() / 2);
    let (root, after) = rest.split_first_mut()?;
    for below in [widen(before), widen(after)].into_iter().flatten() {
        root.widest = Limits { low: root.widest.low.min(below.low), high: root.widest.high.max(below.high) };
    }
    Some(root.widest)
}

/// Whether the search goes on.
fn descend(
    nodes: &[Node],
    left: Limits,
    backwards: bool,
    visit: &mut impl FnMut(u32) -> Result<bool, Stop>,
) -> Result<bool, Stop> {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle).filter(|root| root.widest.holds(left)) else { return Ok(true) };
    let (before, after) = (&nodes[..middle], &nodes[middle + 1..]);
    let (first, second) = if backwards { (after, before) } else { (before, after) };
    Ok(descend(first, left, backwards, visit)?
        && (!root.own.holds(left) || visit(root.row)?)
        && descend(second, left, backwards, visit)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_finds_what_a_scan_finds(
            ranges in prop::collection::vec((0..20_u128, 0..20_u128), 0..40),
            value in 0..20_u128,
            is_two_sided: bool,
            backwards: bool,
        ) {
            let limits = |low, high| Limits { low, high: if is_two_sided { high } else { 0 } };
            let rows = (0..).zip(ranges.iter().map(|&(low, high)| limits(low, high)));
            let (key, left) = (0..ranges.len() as u32, limits(value, value));
            let mut index = RangeIndex::default();
            index.rebuild(rows.clone(), std::iter::once(key.clone()), is_two_sided);

            let mut visited = Vec::new();
            let mut visit = |row| {
                visited.push(row);
                Ok(true)
            };
            index.search(key, left, backwards, &mut Vec::new(), &mut visit).unwrap();
            if backwards {
                visited.reverse();
            }
            prop_assert!(rows.filter(|(_, own)| own.holds(left)).map(|(row, _)| row).eq(visited));
        }
    }
}
