//! The right rows that are in memory: all of them for a hash join, and those of one key for a merge.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::RightInput;
use super::ranges::{Limits, RangeIndex};
use crate::flow::Stop;
use crate::rows::{Block, SHARED_TEXT};
use crate::stages::memory::fetch;
use crate::value::Cell;

/// So few rows stay in the processor's caches.
const CACHED_ROWS: usize = 4096;

/// Rows are numbered in the order they were added.
#[derive(Default)]
pub struct Rights {
    pub chunks: Vec<String>,
    pub rows: Vec<Place>,
    /// The rows' numbers, with those of each key side by side. It is empty if the numbers are in that order already.
    by_key: Vec<u32>,
    ranges: RangeIndex,
    /// Empty unless unmatched rows are kept.
    matched: Vec<AtomicBool>,
    cells: Vec<Cell>,
}

/// Where a packed row lies.
#[derive(Clone, Copy)]
pub struct Place {
    pub chunk: u32,
    pub start: u32,
    pub end: u32,
}

impl Rights {
    /// The memory for a row, besides its packed bytes.
    pub fn overhead(right: &RightInput<'_>) -> usize {
        size_of::<Place>() + 3 * size_of::<u32>() + if right.spec.bounds.is_empty() { 0 } else { RangeIndex::ROW_BYTES }
    }

    /// Gets ready for searches. `keys` gives each key's stretch of `by_key`.
    pub fn seal(&mut self, right: &RightInput<'_>, by_key: Vec<u32>, keys: impl Iterator<Item = Range<u32>>) {
        self.by_key = by_key;
        self.matched.clear();
        if right.spec.rule.keeps_right() {
            self.matched.resize_with(self.rows.len(), AtomicBool::default);
        }
        if !right.spec.bounds.is_empty() {
            let (mut ranges, mut cells) = (std::mem::take(&mut self.ranges), std::mem::take(&mut self.cells));
            let mut encoded = Vec::new();
            let rows = (0..self.rows.len() as u32).map(|index| self.row_at(index)).map(|row| {
                cells.clear();
                right.packing.unpack_at(self.packed(row).as_bytes(), 0, SHARED_TEXT, &mut cells);
                let block = Block { shared_text: self.packed(row), ..Block::empty(cells.len()) };
                (row, right.spec.bounds.of_right(&block, &cells, &mut encoded))
            });
            ranges.rebuild(rows, keys, right.spec.bounds.is_two_sided());
            (self.ranges, self.cells) = (ranges, cells);
        }
    }

    #[inline(always)]
    pub fn packed(&self, row: u32) -> &str {
        let place = self.rows[row as usize];
        &self.chunks[place.chunk as usize][place.start as usize..place.end as usize]
    }

    #[inline(always)]
    pub fn row_at(&self, index: u32) -> u32 {
        self.by_key.get(index as usize).copied().unwrap_or(index)
    }

    /// Brings the first row of each key into the processor's caches, one level at a time.
    pub fn fetch(&self, keys: &[Range<u32>]) {
        if self.rows.len() <= CACHED_ROWS {
            return;
        }
        let places = || keys.iter().map(|key| self.rows[self.row_at(key.start) as usize]);
        fetch(places().map(|place| (place.chunk ^ place.end) as u8));
        fetch(places().map(|Place { chunk, start, end }| {
            let bytes = self.chunks[chunk as usize].as_bytes();
            bytes[start as usize] ^ bytes[start.midpoint(end) as usize] ^ bytes[end as usize - 1]
        }));
    }

    /// Calls `visit` for the rows of one key that may be within `limits`, in their order or against it, while it says
    /// to go on.
    #[inline(always)]
    pub fn search(
        &self,
        mut key: Range<u32>,
        limits: Option<Limits>,
        backwards: bool,
        found: &mut Vec<u32>,
        mut visit: impl FnMut(u32) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        if let Some(limits) = limits {
            return self.ranges.search(key, limits, backwards, found, &mut visit);
        }
        while let Some(index) = if backwards { key.next_back() } else { key.next() }
            && visit(self.row_at(index))?
        {}
        Ok(())
    }

    #[inline(always)]
    pub fn note_match(&self, row: u32) {
        if let Some(matched) = self.matched.get(row as usize).filter(|matched| !matched.load(Relaxed)) {
            matched.store(true, Relaxed);
        }
    }

    /// The rows that are kept although nothing matched them.
    pub fn unmatched(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.matched).filter(|(_, matched)| !matched.load(Relaxed)).map(|(row, _)| row)
    }
}
