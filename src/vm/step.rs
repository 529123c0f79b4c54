//! A transformer as a step of a pipeline.
//!
//! One that carries no state has a machine on each thread. One that does has a single machine, which threads take turns
//! at while the others read and write.

use std::sync::Arc;

use super::Routine;
use super::transform::Transform;
use crate::flow::{End, Outlet, Resources, Step, Stop, Tally, Ticket, Turn, Worker};
use crate::functions::RunFacts;
use crate::rows::{Block, BlockBuffer};

pub struct Transformer<'a> {
    routine: &'a Routine,
    facts: Arc<RunFacts>,
    resources: Resources,
    tally: &'a Tally,
    shared: Option<Turn<Transform<'a>>>,
    /// All that `@INROWNUM` needs to be passed from block to block.
    rows_before: Turn<u64>,
}

struct Runner<'s, 'a> {
    transformer: &'s Transformer<'a>,
    own: Option<Transform<'a>>,
    links: Vec<BlockBuffer>,
}

impl<'a> Transformer<'a> {
    pub fn new(routine: &'a Routine, facts: Arc<RunFacts>, resources: Resources, tally: &'a Tally) -> Self {
        let shared = routine.serial.then(|| Turn::new(Transform::new(routine, facts.clone(), resources)));
        Self { routine, facts, resources, tally, shared, rows_before: Turn::new(0) }
    }

    fn pass_on(
        &self,
        links: &mut [BlockBuffer],
        ticket: Ticket,
        shared_text: &str,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        for (port, (link, emitter)) in links.iter_mut().zip(&self.routine.program.emitters).enumerate() {
            out.push(port, ticket, link.block(emitter.cells.len(), shared_text));
            link.clear();
        }
        out.check()
    }
}

impl Step for Transformer<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Runner {
            transformer: self,
            own: None,
            links: vec![BlockBuffer::default(); self.routine.program.emitters.len()],
        })
    }
}

impl Worker for Runner<'_, '_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let (transformer, flow) = (self.transformer, out.flow());
        let mut flush =
            |links: &mut [BlockBuffer]| transformer.pass_on(links, ticket.partial(), block.shared_text, out);
        let mut run = |transform: &mut Transform<'_>| {
            transform.block(block, ticket.end == End::Input, &mut self.links, &mut flush, transformer.tally)
        };

        let result = if let Some(shared) = &transformer.shared {
            let mut transform = shared.take(ticket, flow)?;
            run(&mut transform).inspect_err(|_| transform.withhold())
        } else {
            let transform = self.own.get_or_insert_with(|| {
                Transform::new(transformer.routine, transformer.facts.clone(), transformer.resources)
            });
            if transformer.routine.reads_row_number {
                let mut rows = transformer.rows_before.take(ticket, flow)?;
                transform.skip_to(*rows);
                *rows += block.len() as u64;
            }
            run(transform)
        };
        let passed = transformer.pass_on(
            &mut self.links,
            if result.is_ok() { ticket } else { ticket.partial() },
            block.shared_text,
            out,
        );
        result.and(passed)
    }
}
