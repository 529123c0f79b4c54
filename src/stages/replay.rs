//! Stores links and plays them again later, one after another.
//!
//! With one link this keeps a link that forks and rejoins from waiting for itself. With several it is the funnel.

use std::sync::OnceLock;

use super::Stage;
use super::pieces::{Pieces, number_arrivals};
use crate::flow::{End, Outlet, Resources, Source, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{self, Block, Layout, Packing};

/// Its steps have no ports. Once they have ended, its source gives their rows.
pub struct Spool {
    links: Vec<Stored>,
    pieces: Pieces,
}

struct Stored {
    packing: Packing,
    filling: Turn<Option<rows::Spool>>,
    filled: OnceLock<rows::Spool>,
}

impl Spool {
    /// One link, which comes back in the same layout.
    pub fn new(layout: &Layout, resources: Resources) -> Self {
        Self::funnel(&[layout], layout, resources)
    }

    /// # Panics
    /// If an input does not carry every slot of `output`.
    pub fn funnel(inputs: &[&Layout], output: &Layout, resources: Resources) -> Self {
        let stored = |input: &&Layout| Stored {
            packing: Packing::of_slots(input, output),
            filling: Turn::new(Some(rows::Spool::new(resources.memory / inputs.len(), resources.block_bytes / 2))),
            filled: OnceLock::new(),
        };
        Self { links: inputs.iter().map(stored).collect(), pieces: Pieces::default() }
    }

    fn filled(&self) -> impl Iterator<Item = (&Packing, &rows::Spool)> {
        self.links.iter().filter_map(|link| Some((&link.packing, link.filled.get()?)))
    }
}

impl Stage for Spool {
    fn input(&self, index: usize) -> &dyn Step {
        &self.links[index]
    }

    fn last_input(&self) -> usize {
        self.links.len() - 1
    }

    fn source(&self) -> Option<&dyn Source> {
        Some(self)
    }
}

impl Step for Stored {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Filler { link: self, packed: Vec::new() })
    }
}

struct Filler<'a> {
    link: &'a Stored,
    packed: Vec<u8>,
}

impl Worker for Filler<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.packed.clear();
        self.link.packing.pack_block(block, &mut self.packed);
        let mut filling = self.link.filling.take(ticket, out.flow())?;
        if let Some(spool) = filling.as_mut() {
            spool.tail().extend_from_slice(&self.packed);
            spool.settle()?;
        }
        if let Some(spool) = filling.take_if(|_| ticket.end == End::Input) {
            self.link.filled.get_or_init(|| spool);
        }
        Ok(())
    }
}

impl Source for Spool {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let (mut buffer, mut cells) = (Vec::new(), Vec::new());
        self.pieces.produce(self.useful_threads(), out, |mut chunk, ticket, out| {
            for (packing, spool) in self.filled() {
                if let Some(later) = chunk.checked_sub(spool.chunks()) {
                    chunk = later;
                    continue;
                }
                let packed = spool.chunk(chunk, &mut buffer)?;
                let width = packing.unpack_block(packed, &mut cells).width;
                number_arrivals(&mut cells, width, 0);
                out.push(0, ticket, Block { cells: &cells, width, shared_text: packed, own_text: "" });
                break;
            }
            Ok(())
        })
    }

    fn useful_threads(&self) -> usize {
        self.filled().map(|(_, spool)| spool.chunks()).sum()
    }
}
