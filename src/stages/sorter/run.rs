//! Sorted records, in memory or on disk, with an index that finds those in a range of keys.

use std::ops::Range;

use memmap2::MmapMut;

use super::order::Entry;
use super::record::{self, Record};
use crate::flow::Failure;
use crate::rows::SpillFile;
use crate::stages::memory::large_buffer;

const PAGES_IN_A_RUN: usize = 4096;
const MIN_PAGE_BYTES: usize = 256;
/// Records are found this many at a time before they are copied, so that their cache misses overlap.
const GATHERED_RECORDS: usize = 64;
const WRITE_BYTES: usize = 256 << 10;

pub struct Run {
    place: Place,
    len: usize,
    pages: Vec<Page>,
    fences: Vec<u8>,
}

enum Place {
    Memory(MmapMut),
    Disk { start: u64 },
}

/// Records side by side. One that is larger than a page has a page to itself.
struct Page {
    start: u32,
    /// The bytes in `fences` that are above every earlier key, and above none from here on.
    fence: Range<u32>,
}

/// The keys from `low` up to but not including `high`. `None` is the end.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub low: &'a [u8],
    pub high: Option<&'a [u8]>,
}

impl Run {
    /// Copies `records` in the order of `entries`, to `file` if there is one.
    pub fn write(records: &[u8], entries: &[Entry], file: Option<&SpillFile>) -> Result<Self, Failure> {
        let place = match file {
            Some(file) => Place::Disk { start: file.reserve(records.len()) },
            None => Place::Memory(large_buffer(records.len())?),
        };
        let mut run = Self { place, len: 0, pages: Vec::new(), fences: Vec::new() };
        let page_bytes = (records.len() / PAGES_IN_A_RUN).max(MIN_PAGE_BYTES);
        let (mut page_end, mut previous) = (0, [].as_slice());
        let (mut gathered, mut unwritten) = (Vec::with_capacity(GATHERED_RECORDS), Vec::new());
        for entries in entries.chunks(GATHERED_RECORDS) {
            gathered.extend(entries.iter().map(|entry| Record::at(&records[entry.place() as usize..])));
            for record in gathered.drain(..) {
                let end = run.len + record.bytes().len();
                if end > page_end {
                    run.start_page(previous, record.sort_key());
                    page_end = run.len + page_bytes;
                }
                match &mut run.place {
                    Place::Memory(bytes) => bytes[run.len..end].copy_from_slice(record.bytes()),
                    Place::Disk { .. } => unwritten.extend_from_slice(record.bytes()),
                }
                (run.len, previous) = (end, record.sort_key());
            }
            if let (Some(file), Place::Disk { start }) = (file, &run.place)
                && (unwritten.len() >= WRITE_BYTES || run.len == records.len())
            {
                file.write_at(start + (run.len - unwritten.len()) as u64, &unwritten)?;
                unwritten.clear();
            }
        }
        Ok(run)
    }

    fn start_page(&mut self, previous: &[u8], key: &[u8]) {
        let shared = previous.iter().zip(key).take_while(|(left, right)| left == right).count();
        let start = self.fences.len() as u32;
        self.fences.extend(key.iter().take(shared + 1));
        self.pages.push(Page { start: self.len as u32, fence: start..self.fences.len() as u32 });
    }

    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    pub fn fence(&self, page: usize) -> &[u8] {
        self.fence_of(&self.pages[page])
    }

    pub fn page_bytes(&self, page: usize) -> usize {
        self.start_of(page + 1) - self.start_of(page)
    }

    /// The bytes of a page with no oversized record.
    pub fn usual_page_bytes(&self) -> usize {
        (self.len / PAGES_IN_A_RUN).max(MIN_PAGE_BYTES)
    }

    /// The bytes of the memory budget that it has.
    pub fn held_bytes(&self) -> usize {
        if matches!(self.place, Place::Memory(_)) { self.len } else { 0 }
    }

    /// The records with these keys. If they are on disk they are appended to `loaded` instead, by way of `scratch`.
    pub fn select(
        &self,
        keys: Keys<'_>,
        file: &SpillFile,
        scratch: &mut Vec<u8>,
        loaded: &mut Vec<u8>,
    ) -> Result<&[u8], Failure> {
        let pages_below = |key: &[u8]| self.pages.partition_point(|page| self.fence_of(page) < key);
        let end_page = keys.high.map_or(self.pages.len(), pages_below);
        let range = self.start_of(pages_below(keys.low).saturating_sub(1))..self.start_of(end_page);
        let last_page = self.start_of(end_page.saturating_sub(1)) - range.start;
        match &self.place {
            Place::Memory(bytes) => Ok(trim(&bytes[range], last_page, keys)),
            Place::Disk { start } => {
                scratch.clear();
                file.read(start + range.start as u64..start + range.end as u64, scratch)?;
                loaded.extend_from_slice(trim(scratch, last_page, keys));
                Ok(&[])
            }
        }
    }

    fn fence_of(&self, page: &Page) -> &[u8] {
        &self.fences[page.fence.start as usize..page.fence.end as usize]
    }

    fn start_of(&self, page: usize) -> usize {
        self.pages.get(page).map_or(self.len, |page| page.start as usize)
    }
}

/// Drops the records outside `keys`, which are all in the first page or in the one that starts at `last_page`.
fn trim<'a>(pages: &'a [u8], last_page: usize, keys: Keys<'_>) -> &'a [u8] {
    let bytes_below = |bytes: &[u8], key: &[u8]| -> usize {
        record::all(bytes).take_while(|record| record.sort_key() < key).map(|record| record.bytes().len()).sum()
    };
    let end = keys.high.map_or(pages.len(), |high| last_page + bytes_below(&pages[last_page..], high));
    &pages[bytes_below(pages, keys.low)..end]
}
