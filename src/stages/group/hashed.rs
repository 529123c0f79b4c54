//! Groups rows that come in any order.
//!
//! Keys are encoded and hashed before a block's turn. Where the result cannot depend on it and a block has few keys, the
//! block is aggregated before its turn too, so that the turn costs only as much as the block has groups.

use std::sync::OnceLock;

use super::accumulate::{Accumulators, Batch, Member};
use super::groups::{Arrivals, Groups};
use super::in_order::InOrderStep;
use super::{Aggregate, Keep, Plan};
use crate::flow::{End, Failure, Flow, Outlet, Source, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, BlockBuffer};
use crate::stages::Stage;
use crate::stages::detour::Detour;
use crate::stages::key_table::{KeyTable, Keys};
use crate::stages::pieces::Pieces;
use crate::stages::sort::SortFeed;

/// A block is aggregated on its own if its groups have this many rows on average.
const ROWS_WORTH_A_TWIN: usize = 4;
/// After a block with too many keys, this many are not tried.
const BLOCKS_BETWEEN_TRIES: u32 = 32;

pub struct Hashed {
    plan: Plan,
    open: Turn<Open>,
    /// Set once the groups fill the memory.
    detour: OnceLock<Detour>,
    /// The closed groups and the number of their chunks, if there was no detour.
    closed: OnceLock<(Groups, usize)>,
    pieces: Pieces,
}

struct Open {
    keys: KeyTable,
    groups: Groups,
    rows: u64,
}

impl Open {
    fn new(plan: &Plan) -> Self {
        Self { keys: KeyTable::default(), groups: Groups::new(plan), rows: 0 }
    }
}

impl Hashed {
    pub fn new(plan: Plan) -> Self {
        let open = Turn::new(Open::new(&plan));
        Self { plan, open, detour: OnceLock::new(), closed: OnceLock::new(), pieces: Pieces::default() }
    }

    fn close(&self, flow: &Flow) -> Result<(), Stop> {
        let mut groups = std::mem::replace(&mut *self.open.state(), Open::new(&self.plan)).groups;
        let chunks = groups.finish(&self.plan)?;
        let Some(detour) = self.detour.get() else {
            self.closed.get_or_init(|| (groups, chunks));
            return Ok(());
        };
        let (mut bypass, mut loaded, mut rows) = (detour.bypass(), Vec::new(), BlockBuffer::default());
        for chunk in 0..chunks {
            let mut drafts = groups.chunk(chunk, &mut loaded)?;
            while !drafts.is_empty() {
                rows.clear();
                drafts = groups.complete(&self.plan, drafts, |_| None, &mut rows, Some(detour))?;
                bypass.add_block(Ticket::whole(0), rows.block(self.plan.spec.output.width(), ""))?;
            }
        }
        drop((bypass, groups));
        detour.run(&InOrderStep::new(&self.plan, detour), flow)
    }
}

impl Stage for Hashed {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }

    fn source(&self) -> Option<&dyn Source> {
        (!self.plan.is_immediate).then_some(self)
    }
}

impl Source for Hashed {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let (mut loaded, mut rows) = (Vec::new(), BlockBuffer::default());
        self.pieces.produce(self.useful_threads(), out, |chunk, ticket, out| {
            if let Some(detour) = self.detour.get() {
                detour.deliver(ticket, out)?;
                out.push_nothing(0, ticket);
            }
            let Some((groups, _)) = self.closed.get() else { return Ok(()) };
            let mut drafts = groups.chunk(chunk, &mut loaded)?;
            while !drafts.is_empty() {
                rows.clear();
                let left = groups.complete(&self.plan, drafts, |_| None, &mut rows, None);
                let ticket = if left == Ok("") { ticket } else { ticket.partial() };
                out.push(0, ticket, rows.block(self.plan.spec.output.width(), ""));
                drafts = left?;
            }
            Ok(())
        })
    }

    fn useful_threads(&self) -> usize {
        self.closed.get().map_or(1, |(_, chunks)| *chunks)
    }
}

impl Step for Hashed {
    fn worker(&self) -> Box<dyn Worker + '_> {
        let spec = &self.plan.spec;
        let has_twins = spec.keep == Keep::Summary && spec.aggregates.iter().all(Aggregate::is_associative);
        Box::new(Grouper {
            stage: self,
            keys: Keys::default(),
            members: Vec::new(),
            twins: has_twins.then(|| Twins::new(&self.plan)),
            rows: BlockBuffer::default(),
            found: Vec::new(),
            diverted: Vec::new(),
            feeds: None,
        })
    }
}

struct Grouper<'a> {
    stage: &'a Hashed,
    keys: Keys,
    members: Vec<Member>,
    twins: Option<Twins>,
    rows: BlockBuffer,
    /// Each row's group, once the table takes no more keys.
    found: Vec<Option<u32>>,
    /// The rows whose keys found no room.
    diverted: Vec<u32>,
    /// The detour's input and its bypass.
    feeds: Option<(SortFeed<'a>, SortFeed<'a>)>,
}

/// The groups of one block.
struct Twins {
    keys: KeyTable,
    first_rows: Vec<u32>,
    accumulators: Accumulators,
    blocks_to_skip: u32,
}

impl Twins {
    fn new(plan: &Plan) -> Self {
        Self { keys: KeyTable::default(), first_rows: Vec::new(), accumulators: plan.accumulators(), blocks_to_skip: 0 }
    }

    /// Whether the block was worth aggregating.
    fn aggregate(&mut self, block: Block<'_>, keys: &Keys, members: &mut Vec<Member>) -> Result<bool, Failure> {
        if let Some(left) = self.blocks_to_skip.checked_sub(1) {
            self.blocks_to_skip = left;
            return Ok(false);
        }
        self.keys.clear();
        self.first_rows.clear();
        members.clear();
        self.keys.number_all(keys, |row, group| {
            self.first_rows.extend((group as usize == self.first_rows.len()).then_some(row));
            members.push(Member { row, group });
        });
        if self.keys.len() * ROWS_WORTH_A_TWIN > block.len() {
            self.blocks_to_skip = BLOCKS_BETWEEN_TRIES;
            return Ok(false);
        }
        self.accumulators.clear();
        self.accumulators.add(Batch { block, members, groups: self.keys.len() }, &mut BlockBuffer::default())?;
        Ok(true)
    }
}

impl Worker for Grouper<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let Hashed { plan, open, detour, .. } = self.stage;
        self.keys.fill(&plan.spec.input.encoding, block);
        self.rows.clear();
        self.rows.text.push_str(block.own_text);
        let has_twins = match &mut self.twins {
            Some(twins) => twins.aggregate(block, &self.keys, &mut self.members)?,
            None => false,
        };
        let outcome = open.in_turn(ticket, out.flow(), |open| Ok(self.group(open, block, has_twins)?));

        let mut rows = self.rows.block(plan.spec.output.width(), block.shared_text);
        if let (Ok(Some(first)), Some(detour)) = (&outcome, detour.get()) {
            let (input, bypass) = self.feeds.get_or_insert_with(|| (detour.input(), detour.bypass()));
            self.diverted
                .iter()
                .try_for_each(|&row| input.add(&block, block.row(row as usize), first + u64::from(row)))?;
            bypass.add_block(ticket, rows)?;
            rows = rows.head(0);
        }
        let goes_on = outcome.is_err() || ticket.end == End::Input;
        if plan.is_immediate {
            out.push(0, if goes_on { ticket.partial() } else { ticket }, rows);
        }
        outcome?;
        if ticket.end == End::Input { self.finish(ticket, out) } else { Ok(()) }
    }
}

impl Grouper<'_> {
    /// Gives the position of the block's first row if the block takes the detour.
    fn group(&mut self, open: &mut Open, block: Block<'_>, has_twins: bool) -> Result<Option<u64>, Failure> {
        let (plan, detour) = (&self.stage.plan, self.stage.detour.get());
        let twins = self.twins.as_ref().filter(|_| has_twins && detour.is_none());
        self.members.clear();
        self.diverted.clear();
        if let Some(twins) = twins {
            let member = |&row: &u32| Member { row, group: open.keys.number(self.keys.get(row as usize)) };
            self.members.extend(twins.first_rows.iter().map(member));
        } else if detour.is_none() {
            open.keys.number_all(&self.keys, |row, group| self.members.push(Member { row, group }));
        } else {
            self.found.clear();
            open.keys.find_all(&self.keys, &mut self.found, |group| group);
            for (row, &group) in (0..).zip(&self.found) {
                match group {
                    Some(group) => self.members.push(Member { row, group }),
                    None => self.diverted.push(row),
                }
            }
        }

        let first = open.rows;
        open.rows += block.len() as u64;
        let arrivals = Arrivals {
            batch: Batch { block, members: &self.members, groups: open.keys.len() },
            first_position: (detour.is_some() || !plan.is_immediate).then_some(first),
            twins: twins.map(|twins| &twins.accumulators),
        };
        open.groups.add(plan, arrivals, &mut self.rows, detour)?;

        let spec = &plan.spec;
        let limit = KeyTable::MAX_BYTES.min(plan.resources.memory / 2);
        if spec.input.has_key() && open.keys.bytes() + open.groups.bytes() > limit {
            let resources = plan.resources.divided(2);
            self.stage
                .detour
                .get_or_init(|| Detour::new(&spec.input.layout, &spec.input.encoding, &[&spec.output], resources));
        }
        Ok(detour.map(|_| first))
    }

    fn finish(&mut self, ticket: Ticket, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.feeds = None;
        let detour = self.stage.detour.get();
        detour.map(|detour| detour.input().finish()).transpose()?;
        self.stage.close(out.flow())?;
        if self.stage.plan.is_immediate {
            detour.map(|detour| detour.deliver(ticket, out)).transpose()?;
            out.push_nothing(0, ticket);
        }
        Ok(())
    }
}
