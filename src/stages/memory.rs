//! Memory for the rows that a stage holds.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::{MmapMut, MmapOptions};

use crate::flow::Failure;

/// Memory that is about to be filled, and goes back to the system when it is dropped. Its pages are mapped in one call.
/// They are small, since a virtual machine's free huge pages have often gone back to its host and are slow to get again.
pub fn large_buffer(len: usize) -> Result<MmapMut, Failure> {
    MmapOptions::new().len(len).populate().map_anon().map_err(|error| {
        Failure::cannot("get memory for the rows", error).help("make the job use the disk sooner with `--memory`")
    })
}

/// How many rows' places in a large table are fetched together.
pub const FETCHED_AT_ONCE: usize = 128;

/// Reads bytes only to bring them into the processor's caches. In a loop this short, their cache misses overlap.
#[inline(always)]
pub fn fetch(bytes: impl Iterator<Item = u8>) {
    std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
}

/// Bytes of memory that several stages draw on.
pub struct Room(AtomicUsize);

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self(AtomicUsize::new(bytes))
    }

    /// Takes all of them or none.
    pub(super) fn take(&self, bytes: usize) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok()
    }

    pub(super) fn give_back(&self, bytes: usize) {
        self.0.fetch_add(bytes, Relaxed);
    }
}
