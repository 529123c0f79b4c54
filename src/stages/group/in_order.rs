//! Groups rows whose keys are side by side, in constant memory: each block closes all its groups but the last.

use super::Plan;
use super::accumulate::{Batch, Member};
use super::groups::{Arrivals, Groups};
use crate::flow::{End, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, BlockBuffer, Origin};
use crate::stages::Stage;
use crate::stages::detour::Detour;

/// Rows are pushed within the turn once they are this many blocks' worth.
const MAX_BLOCKS_IN_A_PUSH: usize = 16;

pub struct InOrder {
    plan: Plan,
    window: Turn<Window>,
}

/// The same in the middle of a detour.
pub struct InOrderStep<'a> {
    plan: &'a Plan,
    window: Turn<Window>,
    detour: &'a Detour,
}

struct Window {
    groups: Groups,
    /// That of the last row. No key is empty.
    key: Vec<u8>,
    rows: u64,
    /// For each group, the arrival of the row that closed it.
    closers: Vec<u64>,
}

fn window(plan: &Plan) -> Turn<Window> {
    Turn::new(Window { groups: Groups::new(plan), key: Vec::new(), rows: 0, closers: Vec::new() })
}

impl InOrder {
    pub fn new(plan: Plan) -> Self {
        Self { window: window(&plan), plan }
    }
}

impl<'a> InOrderStep<'a> {
    pub fn new(plan: &'a Plan, detour: &'a Detour) -> Self {
        Self { plan, window: window(plan), detour }
    }
}

impl Stage for InOrder {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }
}

impl Step for InOrder {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Grouper { plan: &self.plan, window: &self.window, detour: None, buffers: Buffers::default() })
    }
}

impl Step for InOrderStep<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        let (plan, window) = (self.plan, &self.window);
        Box::new(Grouper { plan, window, detour: Some(self.detour), buffers: Buffers::default() })
    }
}

struct Grouper<'a> {
    plan: &'a Plan,
    window: &'a Turn<Window>,
    detour: Option<&'a Detour>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    first_key: Vec<u8>,
    last_key: Vec<u8>,
    key: Vec<u8>,
    /// The rows that open a group.
    breaks: Vec<u32>,
    members: Vec<Member>,
    loaded: Vec<u8>,
    rows: BlockBuffer,
}

impl Worker for Grouper<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.find_breaks(block);
        self.buffers.rows.clear();
        self.buffers.rows.text.push_str(block.own_text);
        let outcome = self.window.in_turn(ticket, out.flow(), |window| self.group(window, ticket, block, out));
        let rows = self.buffers.rows.block(self.plan.spec.output.width(), block.shared_text);
        out.push(0, if outcome.is_ok() { ticket } else { ticket.partial() }, rows);
        outcome
    }
}

impl Grouper<'_> {
    /// Whether the first row is a break is known only in turn.
    fn find_breaks(&mut self, block: Block<'_>) {
        let Buffers { first_key, last_key, key, breaks, .. } = &mut self.buffers;
        breaks.clear();
        for (index, row) in (0..).zip(block.rows()) {
            key.clear();
            self.plan.spec.input.encode(&block, row, key);
            if index == 0 {
                first_key.clone_from(key);
            } else if key != last_key {
                breaks.push(index);
            }
            std::mem::swap(key, last_key);
        }
    }

    fn group(
        &mut self,
        window: &mut Window,
        ticket: Ticket,
        block: Block<'_>,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        if !block.is_empty() {
            if window.key != self.buffers.first_key {
                self.buffers.breaks.insert(0, 0);
            }
            window.key.clone_from(&self.buffers.last_key);
        }
        let last_break = self.buffers.breaks.pop();
        let split = last_break.unwrap_or(block.len() as u32);
        self.add(window, block, 0..split)?;
        if last_break.is_some() || ticket.end == End::Input {
            window.closers.push(last_break.map_or(u64::MAX, |row| arrival(block, row)));
            self.close(window, ticket, block, out)?;
            self.buffers.breaks.clear();
            self.buffers.breaks.extend(last_break);
            self.add(window, block, split..block.len() as u32)?;
        }
        window.rows += block.len() as u64;
        Ok(())
    }

    fn add(&mut self, window: &mut Window, block: Block<'_>, rows: std::ops::Range<u32>) -> Result<(), Stop> {
        let (mut groups, mut breaks) = (window.groups.len(), self.buffers.breaks.iter().peekable());
        self.buffers.members.clear();
        for row in rows {
            if breaks.next_if_eq(&&row).is_some() {
                window.closers.extend((groups > 0).then(|| arrival(block, row)));
                groups += 1;
            }
            self.buffers.members.push(Member { row, group: groups as u32 - 1 });
        }
        let arrivals = Arrivals {
            batch: Batch { block, members: &self.buffers.members, groups },
            first_position: (self.detour.is_none() && !self.plan.is_immediate).then_some(window.rows),
            twins: None,
        };
        Ok(window.groups.add(self.plan, arrivals, &mut self.buffers.rows, self.detour)?)
    }

    fn close(
        &mut self,
        window: &mut Window,
        ticket: Ticket,
        block: Block<'_>,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        let (plan, Buffers { loaded, rows, .. }) = (self.plan, &mut self.buffers);
        let arrival = |group: usize| self.detour.is_none().then(|| window.closers[group]);
        for chunk in 0..window.groups.finish(plan)? {
            let mut drafts = window.groups.chunk(chunk, loaded)?;
            while !drafts.is_empty() {
                drafts = window.groups.complete(plan, drafts, arrival, rows, self.detour)?;
                if rows.bytes() >= plan.resources.block_bytes * MAX_BLOCKS_IN_A_PUSH {
                    out.push(0, ticket.partial(), rows.block(plan.spec.output.width(), block.shared_text));
                    rows.cells.clear();
                    rows.text.truncate(block.own_text.len());
                    out.check()?;
                }
            }
        }
        window.groups.clear(plan);
        window.closers.clear();
        Ok(())
    }
}

fn arrival(block: Block<'_>, row: u32) -> u64 {
    Origin::of(block.row(row as usize)[0]).arrival
}
