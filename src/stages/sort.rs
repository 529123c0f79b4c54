//! The sort stage: stable, parallel, and within the job's memory.

use std::sync::OnceLock;

use super::Stage;
use super::pieces::Pieces;
use super::sorter::{Feed, Sorted, Sorter};
use crate::flow::{End, Failure, Outlet, Resources, Source, Step, Stop, Ticket, Worker};
use crate::rows::{Block, KeyEncoding, Layout, Origin, Packing, SHARED_TEXT, packed_text};
use crate::value::{Cell, SortKey};

/// A piece goes out as one block, so that the turns below it are short, unless it is this many blocks' worth.
const MAX_BLOCKS_IN_A_PUSH: usize = 32;
/// A position is a ticket's number, followed by this many bits that count the ticket's rows.
const ROW_BITS: u32 = 36;

pub struct Sort {
    /// `None` sorts by arrival.
    key: Option<KeyEncoding>,
    packing: Packing,
    /// Whether a row leaves with its position as its arrival.
    shows_position: bool,
    push_bytes: usize,
    sorter: Sorter,
    sorted: OnceLock<Sorted>,
    pieces: Pieces,
}

/// One thread's way into a sort.
pub(super) struct SortFeed<'a> {
    sort: &'a Sort,
    feed: Feed,
    next_position: u64,
}

/// One thread's buffers for the sorted rows.
#[derive(Default)]
pub(super) struct SortReader {
    loaded: Vec<u8>,
    packed: Vec<u8>,
    cells: Vec<Cell>,
}

impl Sort {
    /// # Panics
    /// If `input` does not carry the keys' values and every slot of `output`.
    pub fn new(input: &Layout, output: &Layout, keys: &[SortKey], resources: Resources) -> Self {
        Self::with(Some(KeyEncoding::new(input, keys)), Packing::of_slots(input, output), false, resources)
    }

    /// A sort whose rows leave with arrivals that [`by_arrival`](Self::by_arrival) can put back in order.
    pub(super) fn reversible(layout: &Layout, key: KeyEncoding, resources: Resources) -> Self {
        Self::with(Some(key), Packing::new(layout), true, resources)
    }

    /// Its rows keep their arrivals.
    pub(super) fn by_arrival(layout: &Layout, resources: Resources) -> Self {
        Self::with(None, Packing::new(layout).keeping_arrival(), false, resources)
    }

    fn with(key: Option<KeyEncoding>, packing: Packing, shows_position: bool, resources: Resources) -> Self {
        Self {
            key,
            packing,
            shows_position,
            push_bytes: resources.block_bytes * MAX_BLOCKS_IN_A_PUSH,
            sorter: Sorter::new(resources),
            sorted: OnceLock::new(),
            pieces: Pieces::default(),
        }
    }

    pub(super) fn feed(&self) -> SortFeed<'_> {
        SortFeed { sort: self, feed: self.sorter.feed(), next_position: 0 }
    }

    pub(super) fn width(&self) -> usize {
        self.packing.width()
    }

    pub(super) fn pieces(&self) -> usize {
        self.sorted.get().map_or(0, Sorted::pieces)
    }

    /// Gives the rows of a piece to `take`, in one block or more, and says which block is the last.
    pub(super) fn read(
        &self,
        piece: usize,
        reader: &mut SortReader,
        mut take: impl FnMut(Block<'_>, bool) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Some(sorted) = self.sorted.get() else { return Ok(()) };
        let SortReader { loaded, packed, cells } = reader;
        let width = self.packing.width();
        let mut records = sorted.read(piece, loaded)?.zip(0..).peekable();
        loop {
            packed.clear();
            cells.clear();
            while let Some((record, index)) = records.next_if(|_| packed.len() < self.push_bytes) {
                let (start, origin) = (packed.len(), cells.len());
                packed.extend_from_slice(record.payload());
                self.packing.unpack_at(packed, start, SHARED_TEXT, cells);
                if self.key.is_some() {
                    let arrival = if self.shows_position { record.position() } else { index };
                    cells[origin] = Origin::arriving(cells[origin], arrival);
                }
            }
            let is_last = records.peek().is_none();
            take(Block { cells, width, shared_text: packed_text(packed)?, own_text: "" }, is_last)?;
            if is_last {
                return Ok(());
            }
        }
    }
}

impl SortFeed<'_> {
    /// Rows with equal keys leave in the order of their positions.
    #[inline]
    pub(super) fn add(&mut self, block: &Block<'_>, row: &[Cell], position: u64) -> Result<(), Failure> {
        let text = |cell| block.text(cell);
        let key = |out: &mut Vec<u8>| match &self.sort.key {
            Some(key) => key.encode(row, text, out),
            None => out.extend_from_slice(&Origin::of(row[0]).arrival.to_be_bytes()),
        };
        self.feed.add(key, position, |out| self.sort.packing.pack(row, text, out))
    }

    /// Adds rows that follow all that this feed has had, and all those of earlier tickets.
    pub(super) fn add_block(&mut self, ticket: Ticket, block: Block<'_>) -> Result<(), Failure> {
        let first = self.next_position.max(ticket.number << ROW_BITS);
        self.next_position = first + block.len() as u64;
        block.rows().zip(first..).try_for_each(|(row, position)| self.add(&block, row, position))
    }

    /// Ends the input. Every other feed has been dropped.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        self.feed = self.sort.sorter.feed();
        let sorted = self.sort.sorter.finish()?;
        self.sort.sorted.get_or_init(|| sorted);
        Ok(())
    }
}

impl Stage for Sort {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }

    fn source(&self) -> Option<&dyn Source> {
        Some(self)
    }
}

impl Step for Sort {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self.feed())
    }
}

impl Worker for SortFeed<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, _: &mut Outlet<'_>) -> Result<(), Stop> {
        self.add_block(ticket, block)?;
        if ticket.end == End::Input {
            self.finish()?;
        }
        Ok(())
    }
}

impl Source for Sort {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut reader = SortReader::default();
        self.pieces.produce(self.pieces(), out, |piece, ticket, out| {
            self.read(piece, &mut reader, |block, is_last| {
                out.push(0, if is_last { ticket } else { ticket.partial() }, block);
                if is_last { Ok(()) } else { out.check() }
            })
        })
    }

    fn useful_threads(&self) -> usize {
        self.pieces()
    }
}
