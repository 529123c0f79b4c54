//! How a stage that works by key copes with more keys than fit in memory.
//!
//! Its rows are sorted by key, go through the form of the stage that takes one key at a time, and are sorted back into
//! the order they came in. So the rows, and the first failure, are those that enough memory would give. Along the way a
//! row's arrival is its position in the whole input.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use super::sort::{Sort, SortFeed, SortReader};
use crate::flow::{Failure, Flow, Link, Node, Outlet, Pipeline, Resources, Step, Stop, Ticket, lock};
use crate::rows::{KeyEncoding, Layout, Origin};

pub struct Detour {
    by_key: Sort,
    /// One for each port of the stage.
    back: Vec<Sort>,
    first_failure: Mutex<Option<Failure>>,
}

impl Detour {
    pub fn new(input: &Layout, key: &KeyEncoding, outputs: &[&Layout], resources: Resources) -> Self {
        let back = |layout: &&Layout| Sort::by_arrival(layout, resources.divided(2 * outputs.len()));
        Self {
            by_key: Sort::reversible(input, key.clone(), resources.divided(2)),
            back: outputs.iter().map(back).collect(),
            first_failure: Mutex::default(),
        }
    }

    /// The way in for the stage's input.
    pub fn input(&self) -> SortFeed<'_> {
        self.by_key.feed()
    }

    /// The way in for rows of port 0 that were made without the detour.
    pub fn bypass(&self) -> SortFeed<'_> {
        self.back[0].feed()
    }

    /// Pushes the input, which has been finished, through `step`.
    pub fn run(&self, step: &dyn Step, flow: &Flow) -> Result<(), Stop> {
        let rows = AtomicU64::new(0);
        let link = |sort: &Sort, step, ports| Link {
            width: sort.width(),
            rows: &rows,
            readers: vec![Node { step, script: 0..0, ports }],
        };
        let back = self.back.iter().map(|sort| link(sort, sort, Vec::new())).collect();
        let pipeline = Pipeline { source: &self.by_key, script: 0..0, ports: vec![link(&self.by_key, step, back)] };
        pipeline.run(flow).map_err(|stop| match stop {
            Stop::Failed(failure) => Failure { script: None, ..*failure }.into(),
            Stop::Cancelled => stop,
        })
    }

    /// Pushes the results as part of `ticket`, which the caller ends.
    pub fn deliver(&self, ticket: Ticket, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let failure = lock(&self.first_failure).take();
        let last = failure.as_ref().map_or(u64::MAX, arrival_of);
        let mut reader = SortReader::default();
        for (port, sort) in self.back.iter().enumerate() {
            for piece in 0..sort.pieces() {
                sort.read(piece, &mut reader, |block, _| {
                    let rows = block.rows().take_while(|row| Origin::of(row[0]).arrival <= last).count();
                    out.push(port, ticket.partial(), block.head(rows));
                    out.check()
                })?;
            }
        }
        failure.map_or(Ok(()), |failure| Err(failure.into()))
    }
}

/// Fails for a row. On a detour the failure waits instead, since a row that came earlier may yet fail.
#[cold]
pub fn refuse(detour: Option<&Detour>, failure: Failure) -> Result<(), Failure> {
    let Some(detour) = detour else { return Err(failure) };
    let mut first = lock(&detour.first_failure);
    if first.as_ref().is_none_or(|first| arrival_of(&failure) < arrival_of(first)) {
        *first = Some(failure);
    }
    Ok(())
}

fn arrival_of(failure: &Failure) -> u64 {
    failure.origin.map_or(0, |origin| origin.arrival)
}
