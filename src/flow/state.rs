//! What all the threads of one run share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Failure;
use super::lock;

/// What a run may use. None of it changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub threads: usize,
    /// The bytes of rows that a stage may hold before it spills to disk.
    pub memory: usize,
    /// About how much input makes one block. Tests make it tiny.
    pub block_bytes: usize,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            memory: 2 << 30,
            block_bytes: 128 << 10,
        }
    }
}

impl Resources {
    /// The same with one of so many equal parts of the memory.
    pub fn divided(self, parts: usize) -> Self {
        Self { memory: self.memory / parts, ..self }
    }
}

#[derive(Debug)]
pub struct Flow {
    pub resources: Resources,
    /// Input bytes read so far, for a progress bar.
    pub bytes_read: AtomicU64,
    interrupt: Arc<AtomicBool>,
    /// Tickets from this number on are not wanted.
    first_unwanted: AtomicU64,
    /// The earliest failure, by ticket and arrival.
    failure: Mutex<Option<((u64, u64), Failure)>>,
    files: Mutex<Vec<String>>,
}

impl Flow {
    /// Setting `interrupt` ends the run at the next block.
    pub fn new(resources: Resources, interrupt: Arc<AtomicBool>) -> Self {
        Self {
            resources,
            bytes_read: AtomicU64::new(0),
            interrupt,
            first_unwanted: AtomicU64::new(u64::MAX),
            failure: Mutex::default(),
            files: Mutex::default(),
        }
    }

    /// Gives a file or table the number that its rows' origins carry.
    pub fn name_file(&self, name: impl Into<String>) -> u32 {
        let mut files = lock(&self.files);
        files.push(name.into());
        files.len() as u32
    }

    pub fn file_name(&self, file: u32) -> Option<String> {
        lock(&self.files).get((file as usize).checked_sub(1)?).cloned()
    }

    /// Whether work on this ticket can no longer matter.
    #[inline]
    pub fn is_unwanted(&self, ticket: u64) -> bool {
        ticket >= self.first_unwanted.load(Relaxed) || self.interrupt.load(Relaxed)
    }

    pub(super) fn fail(&self, ticket: u64, failure: Failure) {
        let order = (ticket, failure.origin.map_or(u64::MAX, |origin| origin.arrival));
        let mut earliest = lock(&self.failure);
        if earliest.as_ref().is_none_or(|(earlier, _)| order < *earlier) {
            *earliest = Some((order, failure));
        }
        self.first_unwanted.fetch_min(ticket + 1, Relaxed);
    }

    pub(super) fn cancel(&self) {
        self.first_unwanted.store(0, Relaxed);
    }

    pub(super) fn take_failure(&self) -> Option<Failure> {
        lock(&self.failure).take().map(|(_, failure)| failure)
    }
}
