//! Stores a link and plays it again later, so that a link which forks and rejoins never waits for itself.

use std::sync::OnceLock;

use super::Stage;
use super::pieces::{Pieces, number_arrivals};
use crate::flow::{End, Outlet, Resources, Source, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{self, Block, Layout, Packing};

/// Its step has no ports. Once that has ended, its source gives the same rows in the same layout.
pub struct Spool {
    packing: Packing,
    filling: Turn<Option<rows::Spool>>,
    filled: OnceLock<rows::Spool>,
    pieces: Pieces,
}

impl Spool {
    pub fn new(layout: &Layout, resources: Resources) -> Self {
        Self {
            packing: Packing::new(layout),
            filling: Turn::new(Some(rows::Spool::new(resources.memory, resources.block_bytes / 2))),
            filled: OnceLock::new(),
            pieces: Pieces::default(),
        }
    }
}

impl Stage for Spool {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }

    fn source(&self) -> Option<&dyn Source> {
        Some(self)
    }
}

impl Step for Spool {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Filler { stage: self, packed: Vec::new() })
    }
}

struct Filler<'a> {
    stage: &'a Spool,
    packed: Vec<u8>,
}

impl Worker for Filler<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.packed.clear();
        self.stage.packing.pack_block(block, &mut self.packed);
        let mut filling = self.stage.filling.take(ticket, out.flow())?;
        if let Some(spool) = filling.as_mut() {
            spool.tail().extend_from_slice(&self.packed);
            spool.settle()?;
        }
        if let Some(spool) = filling.take_if(|_| ticket.end == End::Input) {
            self.stage.filled.get_or_init(|| spool);
        }
        Ok(())
    }
}

impl Source for Spool {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let Some(spool) = self.filled.get() else { return Ok(()) };
        let (mut buffer, mut cells) = (Vec::new(), Vec::new());
        self.pieces.produce(spool.chunks(), out, |chunk, ticket, out| {
            let packed = spool.chunk(chunk, &mut buffer)?;
            let width = self.packing.unpack_block(packed, &mut cells).width;
            number_arrivals(&mut cells, width, 0);
            out.push(0, ticket, Block { cells: &cells, width, shared_text: packed, own_text: "" });
            Ok(())
        })
    }

    fn useful_threads(&self) -> usize {
        self.filled.get().map_or(1, rows::Spool::chunks)
    }
}
