//! Takes in the right link: into a hash table while it fits in memory, and into a sort once it does not.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::merge::Merge;
use super::rights::{Place, Rights};
use super::{JoinSpec, RightInput};
use crate::flow::{End, Failure, Outlet, Resources, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, packed_text};
use crate::stages::Room;
use crate::stages::detour::Detour;
use crate::stages::key_table::{KeyTable, Keys};
use crate::stages::sorter::{Feed, Sorter};

/// When both links are in order, a table is worth having only while it stays in the processor's caches.
const IN_ORDER_TABLE_BYTES: usize = 4 << 20;

pub struct Building<'a> {
    room: &'a Room,
    /// `None` if there is no key, so that all the rows are in memory either way.
    table_limit: Option<usize>,
    progress: Turn<Progress>,
    has_spilled: AtomicBool,
    sorter: Sorter,
}

struct Progress {
    rows: u64,
    /// What the table has of the room.
    taken: usize,
    table: Option<Table>,
}

pub enum Built {
    Hashed(Box<Table>),
    Sorted { merge: Box<Turn<Merge>>, detour: Option<Box<Detour>> },
}

#[derive(Default)]
pub struct Table {
    pub rights: Rights,
    keys: KeyTable,
    key_of_row: Vec<u32>,
    /// Where each key's rows start among the rows by key, and the end. Empty if every key has one row.
    key_starts: Vec<u32>,
    row_bytes: usize,
}

impl<'a> Building<'a> {
    pub fn new(spec: &JoinSpec<'_>, resources: Resources, room: &'a Room) -> Self {
        let limit = if spec.left_in_order && spec.right_in_order { IN_ORDER_TABLE_BYTES } else { KeyTable::MAX_BYTES };
        Self {
            room,
            table_limit: spec.left.has_key().then_some(limit),
            progress: Turn::new(Progress { rows: 0, taken: 0, table: Some(Table::default()) }),
            has_spilled: AtomicBool::new(false),
            sorter: Sorter::new(resources.divided(3)),
        }
    }

    /// Whether the table may stay, now that it has grown to `bytes`. If not, it gives up its part of the room.
    fn fits(&self, bytes: usize, taken: &mut usize) -> bool {
        let Some(limit) = self.table_limit else { return true };
        let fits = bytes <= limit && self.room.take(bytes - *taken);
        if fits {
            *taken = bytes;
        } else {
            self.room.give_back(*taken);
        }
        fits
    }
}

impl Table {
    /// Appends, for each key, the stretch of the rows by key that has it.
    pub fn find_all(&self, keys: &Keys, found: &mut Vec<Range<u32>>) {
        let first = found.len();
        self.keys.find_all(keys, found, |number| number.map_or(0..0, |number| number..number + 1));
        if !self.key_starts.is_empty() {
            for key in &mut found[first..] {
                *key = self.key_starts[key.start as usize]..self.key_starts[key.end as usize];
            }
        }
    }

    fn add(&mut self, chunk: String, ends: &[u32], keys: &Keys, overhead: usize) {
        self.keys.number_all(keys, |_, number| self.key_of_row.push(number));
        let (index, starts) = (self.rights.chunks.len() as u32, std::iter::once(&0).chain(ends));
        self.rights.rows.extend(starts.zip(ends).map(|(&start, &end)| Place { chunk: index, start, end }));
        self.row_bytes += chunk.len() + ends.len() * overhead;
        self.rights.chunks.push(chunk);
    }

    fn seal(&mut self, right: &RightInput<'_>) {
        let key_of_row = std::mem::take(&mut self.key_of_row);
        let mut by_key = Vec::new();
        if self.keys.len() < key_of_row.len() {
            // A counting sort. Filling each key from its end leaves its start behind.
            self.key_starts = vec![0; self.keys.len() + 1];
            key_of_row.iter().for_each(|&key| self.key_starts[key as usize] += 1);
            (1..self.key_starts.len()).for_each(|key| self.key_starts[key] += self.key_starts[key - 1]);
            by_key.resize(key_of_row.len(), 0);
            for (row, &key) in key_of_row.iter().enumerate().rev() {
                self.key_starts[key as usize] -= 1;
                by_key[self.key_starts[key as usize] as usize] = row as u32;
            }
        }
        self.rights.seal(right, by_key, (0..self.keys.len() as u32).map(|key| stretch(&self.key_starts, key)));
    }
}

#[inline(always)]
fn stretch(key_starts: &[u32], key: u32) -> Range<u32> {
    if key_starts.is_empty() { key..key + 1 } else { key_starts[key as usize]..key_starts[key as usize + 1] }
}

impl Step for RightInput<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        let feed = self.building.sorter.feed();
        Box::new(Builder { right: self, feed, keys: Keys::default(), packed: Vec::new(), ends: Vec::new() })
    }
}

struct Builder<'a> {
    right: &'a RightInput<'a>,
    feed: Feed,
    keys: Keys,
    packed: Vec<u8>,
    ends: Vec<u32>,
}

impl Worker for Builder<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let building = &self.right.building;
        let chunk = if building.has_spilled.load(Relaxed) { String::new() } else { self.prepare(block)? };
        let mut progress = building.progress.take(ticket, out.flow())?;
        let first = progress.rows;
        progress.rows += block.len() as u64;
        if let Some(table) = &mut progress.table {
            table.add(chunk, &self.ends, &self.keys, Rights::overhead(self.right));
            let is_full = !building.fits(table.row_bytes + table.keys.bytes(), &mut progress.taken);
            let table = progress.table.take_if(|_| is_full || ticket.end == End::Input);
            building.has_spilled.store(is_full, Relaxed);
            match table {
                Some(table) if is_full => self.spill(table)?,
                Some(mut table) => {
                    table.seal(self.right);
                    self.right.built.get_or_init(|| Built::Hashed(Box::new(table)));
                    return Ok(());
                }
                None => {}
            }
        } else {
            drop(progress);
            self.sort(block, first)?;
        }
        if ticket.end == End::Input {
            self.finish_sorting()?;
        }
        Ok(())
    }
}

impl Builder<'_> {
    fn prepare(&mut self, block: Block<'_>) -> Result<String, Failure> {
        self.keys.fill(&self.right.spec.right.encoding, block);
        self.packed.clear();
        self.ends.clear();
        for row in block.rows() {
            self.right.packing.pack(row, |cell| block.text(cell), &mut self.packed);
            self.ends.push(self.packed.len() as u32);
        }
        packed_text(&self.packed).map(str::to_owned)
    }

    /// Each chunk is freed as soon as it is sorted.
    fn spill(&mut self, table: Table) -> Result<(), Failure> {
        let chunks = { table }.rights.chunks;
        let (mut cells, mut first) = (Vec::new(), 0);
        for chunk in chunks {
            let block = self.right.packing.unpack_block(&chunk, &mut cells);
            self.sort(block, first)?;
            first += block.len() as u64;
        }
        Ok(())
    }

    fn sort(&mut self, block: Block<'_>, first: u64) -> Result<(), Failure> {
        let RightInput { spec, packing, .. } = self.right;
        block.rows().zip(first..).try_for_each(|(row, position)| {
            let payload = |out: &mut Vec<u8>| packing.pack(row, |cell| block.text(cell), out);
            self.feed.add(|out| spec.right.encode(&block, row, out), position, payload)
        })
    }

    fn finish_sorting(&mut self) -> Result<(), Failure> {
        let RightInput { spec, resources, building, built, .. } = self.right;
        self.feed.flush()?;
        let merge = Box::new(Turn::new(Merge::new(building.sorter.finish()?, resources.divided(8))));
        let outputs: Vec<_> = spec.ports.iter().map(|port| &port.layout).collect();
        let detour = (!spec.left_in_order)
            .then(|| Box::new(Detour::new(&spec.left.layout, &spec.left.encoding, &outputs, resources.divided(2))));
        built.get_or_init(|| Built::Sorted { merge, detour });
        Ok(())
    }
}
