//! Counts each column's values in bounded memory: a small table on each thread, which is emptied into a sort.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::flow::{Failure, Resources};
use crate::rows::packed_text;
use crate::stages::key_table::{KeyTable, Keys};
use crate::stages::sorter::{Cursor, Feed, Sorter};

/// Bytes that no text has.
const NULL: u8 = 0xFE;
const TEXT_END: u8 = 0xFF;
const MAX_TABLE_BYTES: usize = 16 << 20;

/// Gives the counts of one value from different tables the different positions that a sort needs.
static EMPTYINGS: AtomicU64 = AtomicU64::new(0);

/// Dropping it hands over its last counts.
pub struct Counter {
    table: KeyTable,
    counts: Vec<u64>,
    limit: usize,
    keys: Keys,
    feed: Feed,
}

impl Counter {
    pub fn new(sorter: &Sorter, resources: Resources) -> Self {
        let limit = MAX_TABLE_BYTES.min(resources.memory / 2 / resources.threads.max(1));
        Self { table: KeyTable::default(), counts: Vec::new(), limit, keys: Keys::default(), feed: sorter.feed() }
    }

    #[inline]
    pub fn add(&mut self, column: usize, value: Option<&str>, count: u64) -> Result<(), Failure> {
        self.keys.clear();
        self.keys.push(|out| {
            out.extend_from_slice(&(column as u32).to_be_bytes());
            out.extend_from_slice(value.unwrap_or_default().as_bytes());
            out.push(if value.is_some() { TEXT_END } else { NULL });
        });
        match self.counts.get_mut(self.table.number(self.keys.get(0)) as usize) {
            Some(total) => *total += count,
            None => self.counts.push(count),
        }
        if self.table.bytes() > self.limit { self.empty() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        self.empty()?;
        self.feed.flush()
    }

    fn empty(&mut self) -> Result<(), Failure> {
        let position = EMPTYINGS.fetch_add(1, Relaxed);
        let emptied = self.table.try_for_each(|key, number| {
            let count = self.counts[number as usize].to_le_bytes();
            self.feed.add(|out| out.extend_from_slice(key), position, |out| out.extend_from_slice(&count))
        });
        self.table.clear();
        self.counts.clear();
        emptied
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        // The sorter keeps a failure for whoever reads it.
        let _ = self.empty();
    }
}

/// Calls `visit` once with each column and value that was counted, and its total.
pub fn each_count(
    sorter: &Sorter,
    mut visit: impl FnMut(usize, Option<&str>, u64) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut cursor, mut key) = (Cursor::new(sorter.finish()?), Vec::new());
    while let Some(first) = cursor.peek()? {
        first.key().clone_into(&mut key);
        let mut total = 0;
        while let Some(record) = cursor.peek()?.filter(|record| record.key() == key) {
            total += record.payload().first_chunk().map_or(0, |count| u64::from_le_bytes(*count));
            cursor.advance();
        }
        if let Some((column, [text @ .., end])) = key.split_first_chunk() {
            visit(u32::from_be_bytes(*column) as usize, (*end == TEXT_END).then_some(packed_text(text)?), total)?;
        }
    }
    Ok(())
}
