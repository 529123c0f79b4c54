//! The result of a sort: pieces that any thread can read, each from all the runs.

use super::Sorter;
use super::order::{self, Entry};
use super::record::{self, Record};
use super::run::{Keys, Run};
use crate::flow::Failure;

/// A piece takes about this many pages from each run, since a page at its edge is read by its neighbour as well.
const PAGES_FROM_EACH_RUN: usize = 6;

pub struct Sorted {
    sorter: Sorter,
    runs: Vec<Run>,
    /// Where each piece but the first starts, as the run and the page of a fence.
    splits: Vec<(u32, u32)>,
}

impl Sorted {
    pub(super) fn new(sorter: Sorter, runs: Vec<Run>) -> Self {
        let pages_of = |(index, run): (u32, &Run)| (0..run.pages() as u32).map(move |page| (index, page));
        let mut splits: Vec<_> = (0..).zip(&runs).flat_map(pages_of).collect();
        splits.sort_by_key(|&(run, page)| runs[run as usize].fence(page as usize));
        let piece_bytes =
            sorter.0.piece_bytes.max(runs.iter().map(Run::usual_page_bytes).sum::<usize>() * PAGES_FROM_EACH_RUN);
        let mut bytes = 0;
        splits.retain(|&(run, page)| {
            let is_split = bytes >= piece_bytes;
            bytes = if is_split { 0 } else { bytes } + runs[run as usize].page_bytes(page as usize);
            is_split
        });
        splits.shrink_to_fit();
        Self { sorter, runs, splits }
    }

    pub fn pieces(&self) -> usize {
        self.splits.len() + 1
    }

    /// The records of one piece, in order. `loaded` is a buffer for those on disk.
    pub fn read<'a>(
        &'a self,
        piece: usize,
        loaded: &'a mut Vec<u8>,
    ) -> Result<impl Iterator<Item = Record<'a>> + use<'a>, Failure> {
        let split = |index| self.splits.get(index).map(|&(run, page): &_| self.runs[run as usize].fence(page as usize));
        let keys = Keys { low: piece.checked_sub(1).and_then(split).unwrap_or_default(), high: split(piece) };
        let (mut records, mut scratch) = (Vec::new(), Vec::new());
        loaded.clear();
        for run in &self.runs {
            records.extend(record::all(run.select(keys, &self.sorter.0.file, &mut scratch, loaded)?));
        }
        records.extend(record::all(loaded));

        // What all the keys of a piece start with says nothing about their order.
        let shared = keys.low.iter().zip(keys.high.unwrap_or_default()).take_while(|(low, high)| low == high).count();
        let key_at = |place: u32| &records[place as usize].sort_key()[shared..];
        let mut entries: Vec<_> = (0..records.len() as u32).map(|place| Entry::new(key_at(place), 0, place)).collect();
        // The stable sort merges the stretches that are already in order.
        entries.sort();
        order::settle_ties(&mut entries, key_at);
        Ok(entries.into_iter().map(move |entry| records[entry.place() as usize]))
    }
}

impl Drop for Sorted {
    fn drop(&mut self) {
        self.sorter.0.room.give_back(self.runs.iter().map(Run::held_bytes).sum());
    }
}

/// Reads sorted records one at a time.
pub struct Cursor {
    sorted: Sorted,
    next_piece: usize,
    loaded: Vec<u8>,
    records: Vec<u8>,
    at: usize,
}

impl Cursor {
    pub fn new(sorted: Sorted) -> Self {
        Self { sorted, next_piece: 0, loaded: Vec::new(), records: Vec::new(), at: 0 }
    }

    #[inline]
    pub fn peek(&mut self) -> Result<Option<Record<'_>>, Failure> {
        while self.at == self.records.len() && self.next_piece < self.sorted.pieces() {
            self.records.clear();
            for record in self.sorted.read(self.next_piece, &mut self.loaded)? {
                self.records.extend_from_slice(record.bytes());
            }
            (self.at, self.next_piece) = (0, self.next_piece + 1);
        }
        Ok(record::all(&self.records[self.at..]).next())
    }

    /// Moves past the record that `peek` gave.
    #[inline]
    pub fn advance(&mut self) {
        self.at += Record::at(&self.records[self.at..]).bytes().len();
    }
}
