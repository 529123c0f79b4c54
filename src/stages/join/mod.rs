//! Pairs the rows of two links by key: `join`, `lookup` and `delta`.
//!
//! The right link is read first, and the left streams past it, so rows leave in the left's order, with the matches of
//! one row in the right's order and unmatched right rows last. While the right rows fit in memory they are found by
//! hash. Beyond that they are sorted and merged with the left rows, which make a [`Detour`] unless they are in order.

mod build;
mod merge;
mod pairer;
mod probe;
mod ranges;
mod rights;

use std::sync::OnceLock;

use self::build::{Building, Built};
use self::merge::{MergeStep, Merger};
use self::probe::Prober;
use super::detour::Detour;
use super::keyed::Keyed;
use super::sort::SortFeed;
use super::{Room, Stage};
use crate::flow::{End, Outlet, Resources, Step, Stop, Ticket, Worker};
use crate::operations::{Pick, Rule};
use crate::rows::{Block, Layout, Packing};
use crate::vm::Predicate;

pub use self::ranges::Bounds;

pub struct JoinSpec<'a> {
    /// The two keys have parts of the same types, in the same order.
    pub left: Keyed,
    pub right: Keyed,
    /// Whether each link is known to be in the order of its key.
    pub left_in_order: bool,
    pub right_in_order: bool,
    /// The right link's name, for messages.
    pub right_name: String,
    pub rule: Rule,
    /// Places in a left and a right row that must be equal for a delta's copy.
    pub compared: Vec<[usize; 2]>,
    /// What a pair must meet besides its key, and the cells of the row that it tests.
    pub condition: Option<(Predicate<'a>, Vec<Pick>)>,
    /// What the condition implies, for finding the few right rows worth testing.
    pub bounds: Bounds,
    /// The pairs, and then a lookup's rejected rows if it has a link for them.
    pub ports: Vec<Port>,
}

pub struct Port {
    pub layout: Layout,
    /// One for each cell after the origin.
    pub picks: Vec<Pick>,
}

pub struct Join<'a> {
    right: RightInput<'a>,
}

/// The step of the right link, and all that the left one needs from it.
struct RightInput<'a> {
    spec: JoinSpec<'a>,
    packing: Packing,
    resources: Resources,
    building: Building<'a>,
    built: OnceLock<Built>,
}

impl<'a> Join<'a> {
    /// A hash table takes its memory from `room`. If that runs out, the stage makes do with `resources`.
    pub fn new(spec: JoinSpec<'a>, resources: Resources, room: &'a Room) -> Self {
        let (packing, building) = (Packing::new(&spec.right.layout), Building::new(&spec, resources, room));
        Self { right: RightInput { spec, packing, resources, building, built: OnceLock::new() } }
    }
}

impl Stage for Join<'_> {
    fn input(&self, index: usize) -> &dyn Step {
        if index == 0 { self } else { &self.right }
    }
}

impl Step for Join<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        let right = &self.right;
        match right.built.get().expect("the right link ends before the left starts") {
            Built::Hashed(table) => Box::new(Prober::new(right, table)),
            Built::Sorted { merge, detour: None } => Box::new(Merger::new(right, merge, None)),
            Built::Sorted { merge, detour: Some(detour) } => {
                Box::new(Diverter { feed: detour.input(), step: MergeStep { right, merge, detour } })
            }
        }
    }
}

/// Sends left rows on the detour.
struct Diverter<'a> {
    feed: SortFeed<'a>,
    step: MergeStep<'a>,
}

impl Worker for Diverter<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.feed.push(ticket, block, out)?;
        if ticket.end == End::Input {
            let detour: &Detour = self.step.detour;
            detour.run(&self.step, out.flow())?;
            detour.deliver(ticket, out)?;
        }
        (0..out.ports()).for_each(|port| out.push_nothing(port, ticket));
        Ok(())
    }
}
