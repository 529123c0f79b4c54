//! The states of all of a group's aggregates lie side by side, so that a row costs one cache miss, not one for each.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::accumulate::Batch;
use crate::stages::memory::fetch;

const CACHE_LINE_BYTES: usize = 64;
/// States that take no more than this stay in the processor's caches.
const CACHED_BYTES: usize = 256 << 10;

/// The state of no rows is all zeros.
#[derive(Default)]
pub struct States {
    bytes: Vec<u8>,
    group_bytes: usize,
}

/// One aggregate's states.
pub struct Column<'a, F> {
    /// From the first group's on.
    bytes: &'a mut [u8],
    group_bytes: usize,
    state: PhantomData<F>,
}

impl States {
    /// Makes room in each group for one more state, and gives its offset. There are no groups yet.
    pub fn claim<F>(&mut self) -> usize {
        self.group_bytes += size_of::<F>();
        self.group_bytes - size_of::<F>()
    }

    /// Opens the batch's new groups, and fetches the others.
    pub fn prepare(&mut self, batch: Batch<'_>) {
        self.bytes.resize(batch.groups * self.group_bytes, 0);
        if self.bytes.len() > CACHED_BYTES {
            let (bytes, last) = (self.bytes.as_slice(), self.group_bytes - 1);
            for offset in (0..last).step_by(CACHE_LINE_BYTES).chain([last]) {
                fetch(batch.members.iter().map(|member| bytes[member.group as usize * self.group_bytes + offset]));
            }
        }
    }

    #[inline(always)]
    pub fn get<F: Pod>(&self, group: usize, offset: usize) -> F {
        bytemuck::pod_read_unaligned(&self.bytes[group * self.group_bytes + offset..][..size_of::<F>()])
    }

    pub fn column<F>(&mut self, offset: usize) -> Column<'_, F> {
        let bytes = self.bytes.get_mut(offset..).unwrap_or_default();
        Column { bytes, group_bytes: self.group_bytes, state: PhantomData }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
    }
}

impl<F: Pod> Column<'_, F> {
    /// Gives the new state.
    #[inline(always)]
    pub fn update(&mut self, group: usize, change: impl FnOnce(&mut F)) -> F {
        let bytes = &mut self.bytes[group * self.group_bytes..][..size_of::<F>()];
        let mut state = bytemuck::pod_read_unaligned(bytes);
        change(&mut state);
        bytes.copy_from_slice(bytemuck::bytes_of(&state));
        state
    }
}
