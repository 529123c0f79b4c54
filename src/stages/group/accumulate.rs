//! One aggregate's states for all the groups, updated a block at a time.

use std::any::Any;

use super::folds::{Chosen, ChosenText, Count, ExactSpread, ExactTotal, FloatingSpread, FloatingTotal, Fold};
use super::ranked::Ranked;
use crate::flow::{Failure, Resources};
use crate::operations::{Aggregate, Frame, Function};
use crate::rows::{Block, BlockBuffer};
use crate::value::Cell;

/// A row of a block, and its group.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub row: u32,
    pub group: u32,
}

/// Rows for the accumulators.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub block: Block<'a>,
    pub members: &'a [Member],
    /// How many groups there now are.
    pub groups: usize,
}

pub trait Accumulator: Any + Send + Sync {
    /// A running or moving aggregate appends each member's result to `results`.
    fn add(&mut self, batch: Batch<'_>, results: &mut BlockBuffer) -> Result<(), Failure>;

    /// Adds what an associative aggregate's twin made of the batch's block. The members stand for the twin's groups.
    fn merge(&mut self, _twin: &dyn Accumulator, _batch: Batch<'_>) {}

    /// No more rows will come before it is cleared.
    fn finish(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    /// The result for a whole group. Text is kept in `out`.
    fn result(&self, _group: usize, _out: &mut BlockBuffer) -> Cell {
        Cell::NULL
    }

    fn bytes(&self) -> usize;

    fn clear(&mut self);
}

impl Batch<'_> {
    /// Each member's group and its cell at `position`, or else a zero.
    #[inline(always)]
    pub fn cells(&self, position: Option<usize>) -> impl Iterator<Item = (usize, Cell)> {
        let Block { cells, width, .. } = self.block;
        let cell = move |row: u32| position.map_or(Cell::ZERO, |position| cells[row as usize * width + position]);
        self.members.iter().map(move |member| (member.group as usize, cell(member.row)))
    }
}

/// `resources` are for an aggregate that needs all its values.
pub fn accumulator(aggregate: &Aggregate, resources: Resources) -> Box<dyn Accumulator> {
    fn framed<F: Fold>(aggregate: &Aggregate) -> Box<dyn Accumulator> {
        let aggregate = aggregate.clone();
        match aggregate.frame {
            Frame::Moving(rows) => Box::new(Moving::<F> { aggregate, rows, windows: Vec::new(), states: 0 }),
            Frame::Whole | Frame::Running => Box::new(Folded::<F> { aggregate, states: Vec::new(), heap_bytes: 0 }),
        }
    }
    match (aggregate.function, aggregate.argument.is_floating()) {
        (Function::CountDistinct | Function::Median | Function::Concat, _) => {
            Box::new(Ranked::new(aggregate, resources))
        }
        (Function::Count, _) => framed::<Count>(aggregate),
        (Function::Sum | Function::Avg, false) => framed::<ExactTotal>(aggregate),
        (Function::Sum | Function::Avg, true) => framed::<FloatingTotal>(aggregate),
        (Function::StdDev | Function::Variance, false) => framed::<ExactSpread>(aggregate),
        (Function::StdDev | Function::Variance, true) => framed::<FloatingSpread>(aggregate),
        _ if aggregate.argument.is_held_as_text() => framed::<ChosenText>(aggregate),
        _ => framed::<Chosen>(aggregate),
    }
}

/// A whole or running aggregate.
struct Folded<F> {
    aggregate: Aggregate,
    states: Vec<F>,
    heap_bytes: usize,
}

impl<F: Fold> Folded<F> {
    #[inline(always)]
    fn update(&mut self, group: usize, change: impl FnOnce(&mut F, &Aggregate)) {
        let state = &mut self.states[group];
        let before = state.heap_bytes();
        change(state, &self.aggregate);
        self.heap_bytes += state.heap_bytes() - before;
    }
}

impl<F: Fold> Accumulator for Folded<F> {
    fn add(&mut self, batch: Batch<'_>, results: &mut BlockBuffer) -> Result<(), Failure> {
        self.states.resize_with(batch.groups, F::default);
        let is_running = self.aggregate.frame == Frame::Running;
        for (group, cell) in batch.cells(self.aggregate.column) {
            self.update(group, |state, aggregate| state.add(cell, &batch.block, aggregate));
            if is_running {
                let result = self.result(group, results);
                results.cells.push(result);
            }
        }
        Ok(())
    }

    fn merge(&mut self, twin: &dyn Accumulator, batch: Batch<'_>) {
        let twin: &Self = (twin as &dyn Any).downcast_ref().expect("twins are made from one aggregate");
        self.states.resize_with(batch.groups, F::default);
        for (member, later) in batch.members.iter().zip(&twin.states) {
            self.update(member.group as usize, |state, aggregate| state.merge(later, aggregate));
        }
    }

    fn result(&self, group: usize, out: &mut BlockBuffer) -> Cell {
        self.states[group].result(&self.aggregate, out)
    }

    fn bytes(&self) -> usize {
        size_of_val(self.states.as_slice()) + self.heap_bytes
    }

    fn clear(&mut self) {
        self.states.clear();
        self.heap_bytes = 0;
    }
}

/// An aggregate of each group's last `rows` rows.
struct Moving<F> {
    aggregate: Aggregate,
    rows: usize,
    windows: Vec<Window<F>>,
    /// How many states the windows hold.
    states: usize,
}

/// A queue as two stacks, so that a row costs the same for any length, and nothing is ever subtracted.
#[derive(Default)]
struct Window<F> {
    /// The top one covers all the older rows, the one below it all but the oldest, and so on.
    older: Vec<F>,
    /// One for each newer row.
    newer: Vec<F>,
    all_newer: F,
}

impl<F: Fold> Window<F> {
    fn drop_oldest(&mut self, aggregate: &Aggregate) {
        if self.older.is_empty() {
            while let Some(mut state) = self.newer.pop() {
                if let Some(later) = self.older.last() {
                    state.merge(later, aggregate);
                }
                self.older.push(state);
            }
            self.all_newer = F::default();
        }
        self.older.pop();
    }
}

impl<F: Fold> Accumulator for Moving<F> {
    fn add(&mut self, batch: Batch<'_>, results: &mut BlockBuffer) -> Result<(), Failure> {
        let aggregate = &self.aggregate;
        self.windows.resize_with(batch.groups, Window::default);
        for (group, cell) in batch.cells(aggregate.column) {
            let window = &mut self.windows[group];
            if window.older.len() + window.newer.len() == self.rows {
                window.drop_oldest(aggregate);
            } else {
                self.states += 1;
            }
            let mut state = F::default();
            state.add(cell, &batch.block, aggregate);
            window.all_newer.merge(&state, aggregate);
            window.newer.push(state);

            let mut all = window.older.last().cloned().unwrap_or_default();
            all.merge(&window.all_newer, aggregate);
            let result = all.result(aggregate, results);
            results.cells.push(result);
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        /// Each of the two stacks may have room for twice the window.
        const ROOM: usize = 4;
        size_of_val(self.windows.as_slice()) + self.states * ROOM * size_of::<F>()
    }

    fn clear(&mut self) {
        self.windows.clear();
        self.states = 0;
    }
}
