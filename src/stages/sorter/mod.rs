//! Sorts records of bytes by key, on any number of threads and within a budget of memory.
//!
//! Each thread feeds records into a buffer of its own, and sorts it into a run when it is full. Runs stay in memory
//! while there is room, and go to disk after that. The result is cut into pieces by key, and each piece is merged from
//! the runs on its own, so reading is parallel too. Equal keys are ordered by a position that the caller gives.

mod order;
mod record;
mod run;
mod sorted;

use std::sync::{Arc, Mutex};

pub use record::Record;
pub use sorted::{Cursor, Sorted};

use self::order::Entry;
use self::run::Run;
use super::Room;
use crate::flow::{Failure, Resources, lock};
use crate::rows::SpillFile;

/// A run this small is sorted within the processor's caches.
const FIRST_RUN_BYTES: usize = 8 << 20;
/// Keeps an offset in a run within 32 bits.
const MAX_RUN_BYTES: usize = 1 << 30;
/// A run may be this fraction of what was fed before it, so that a large input has few runs.
const RUN_GROWTH: usize = 16;

/// A handle that threads share by cloning it.
#[derive(Clone)]
pub struct Sorter(Arc<Shared>);

struct Shared {
    run_limit: usize,
    piece_bytes: usize,
    /// What is left of the memory for finished runs.
    room: Room,
    file: SpillFile,
    runs: Mutex<Vec<Result<Run, Failure>>>,
}

/// One thread's way in. Dropping it hands over its last records.
pub struct Feed {
    sorter: Sorter,
    records: Vec<u8>,
    entries: Vec<Entry>,
    run_bytes: usize,
    fed: usize,
}

impl Sorter {
    /// Half of the memory holds runs, a quarter the feeds' buffers, and the rest the pieces being read.
    pub fn new(resources: Resources) -> Self {
        Self(Arc::new(Shared {
            run_limit: (resources.memory / 4 / resources.threads.max(1)).clamp(resources.block_bytes, MAX_RUN_BYTES),
            piece_bytes: resources.block_bytes,
            room: Room::new(resources.memory / 2),
            file: SpillFile::default(),
            runs: Mutex::default(),
        }))
    }

    pub fn feed(&self) -> Feed {
        let run_bytes = self.0.run_limit.min(FIRST_RUN_BYTES);
        Feed { sorter: self.clone(), records: Vec::new(), entries: Vec::new(), run_bytes, fed: 0 }
    }

    /// Takes all that has been fed. Every feed must have been flushed or dropped.
    pub fn finish(&self) -> Result<Sorted, Failure> {
        let runs = std::mem::take(&mut *lock(&self.0.runs)).into_iter().collect::<Result<_, _>>()?;
        Ok(Sorted::new(self.clone(), runs))
    }
}

impl Feed {
    /// Adds the record whose parts the two closures append. No key may be the start of another, and no two records may
    /// have both the same key and the same position.
    #[inline]
    pub fn add(
        &mut self,
        key: impl FnOnce(&mut Vec<u8>),
        position: u64,
        payload: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Failure> {
        let start = self.records.len();
        record::write(&mut self.records, key, position, payload);
        self.entries.push(Entry::new(Record::at(&self.records[start..]).sort_key(), 0, start as u32));
        if self.records.len() + size_of_val(self.entries.as_slice()) < self.run_bytes { Ok(()) } else { self.flush() }
    }

    /// Makes a run of the records in the buffer.
    pub fn flush(&mut self) -> Result<(), Failure> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let (shared, records) = (&self.sorter.0, &self.records);
        self.entries.sort_unstable();
        order::settle_ties(&mut self.entries, |start| Record::at(&records[start as usize..]).sort_key());
        let file = (!shared.room.take(records.len())).then_some(&shared.file);
        let run = Run::write(records, &self.entries, file);

        self.fed += records.len();
        self.run_bytes = self.run_bytes.max(self.fed / RUN_GROWTH).min(shared.run_limit);
        self.records.clear();
        self.entries.clear();
        let outcome = run.as_ref().map(drop).map_err(Failure::clone);
        lock(&shared.runs).push(run);
        outcome
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        // A failure is kept among the runs, where `finish` finds it.
        let _ = self.flush();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn records_come_back_by_key_and_position(
            keys in prop::collection::vec("(x{11}|x{30})?[ab]{0,3}\\.", 0..300),
            memory in prop::sample::select(vec![0, 3000, 1 << 30]),
            block_bytes in 1..500_usize,
        ) {
            let sorter = Sorter::new(Resources { threads: 2, memory, block_bytes });
            let mut feeds = [sorter.feed(), sorter.feed()];
            let mut expected: Vec<_> = keys.into_iter().map(String::into_bytes).zip(0_u64..).collect();
            for (key, position) in &expected {
                let payload = |out: &mut Vec<u8>| out.extend(key.iter().rev());
                feeds[*position as usize / 7 % 2].add(|out| out.extend(key), *position, payload).unwrap();
            }
            drop(feeds);
            expected.sort();

            let mut cursor = Cursor::new(sorter.finish().unwrap());
            for (key, position) in &expected {
                let record = cursor.peek().unwrap().unwrap();
                prop_assert_eq!((record.key(), record.position()), (key.as_slice(), *position));
                prop_assert!(record.payload().iter().rev().eq(key));
                cursor.advance();
            }
            prop_assert!(cursor.peek().unwrap().is_none());
        }
    }
}
