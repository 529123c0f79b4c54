//! Sorts keys twelve bytes at a time, as plain integers, so that a comparison never follows a pointer.

use crate::rows::key_prefix;

const PREFIX_BYTES: usize = 12;

/// Twelve bytes of a key, and then a number by which the caller finds its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u128);

impl Entry {
    /// For the bytes of `key` from `depth` on.
    #[inline(always)]
    pub fn new(key: &[u8], depth: usize, place: u32) -> Self {
        Self(key_prefix(&key[depth.min(key.len())..]) >> 32 << 32 | u128::from(place))
    }

    #[inline(always)]
    pub fn place(self) -> u32 {
        self.0 as u32
    }
}

/// Finishes the sort of entries that are in order by their first twelve bytes.
pub fn settle_ties<'a>(entries: &mut [Entry], key_at: impl Fn(u32) -> &'a [u8]) {
    let mut sorted = vec![(0..entries.len(), PREFIX_BYTES)];
    while let Some((range, depth)) = sorted.pop() {
        let mut start = range.start;
        for tied in entries[range].chunk_by_mut(|left, right| left.0 >> 32 == right.0 >> 32) {
            if tied.len() > 1 && key_at(tied[0].place()).len() > depth {
                tied.iter_mut().for_each(|entry| *entry = Entry::new(key_at(entry.place()), depth, entry.place()));
                tied.sort_unstable();
                sorted.push((start..start + tied.len(), depth + PREFIX_BYTES));
            }
            start += tied.len();
        }
    }
}
