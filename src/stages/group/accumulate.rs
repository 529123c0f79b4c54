//! The aggregates' states for all the groups, updated a block at a time.

use std::any::Any;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::folds::{Chosen, ChosenText, Count, ExactSpread, ExactTotal, Extreme, FloatingSpread, FloatingTotal, Fold};
use super::moving::Moving;
use super::ranked::Ranked;
use super::states::States;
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

/// One for each aggregate of a stage.
pub struct Accumulators {
    list: Vec<Box<dyn Accumulator>>,
    states: States,
}

/// A state of a fixed size lies in the shared [`States`], and any other in the accumulator.
pub trait Accumulator: Any + Send + Sync {
    /// A running or moving aggregate appends each member's result to `results`.
    fn add(&mut self, batch: Batch<'_>, states: &mut States, results: &mut BlockBuffer) -> Result<(), Failure>;

    /// Adds what an associative aggregate's twin made of the batch's block. The members stand for the twin's groups.
    fn merge(&mut self, _twin: (&dyn Accumulator, &States), _batch: Batch<'_>, _states: &mut States) {}

    /// No more rows will come before it is cleared.
    fn finish(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    /// The result for a whole group. Text is kept in `out`.
    fn result(&self, _group: usize, _states: &States, _out: &mut BlockBuffer) -> Cell {
        Cell::NULL
    }

    fn bytes(&self) -> usize {
        0
    }

    fn clear(&mut self) {}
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

impl Accumulators {
    /// `resources` are for the aggregates that need all their values.
    pub fn new(aggregates: &[Aggregate], resources: Resources) -> Self {
        let sorting = aggregates.iter().filter(|aggregate| aggregate.function.needs_all_values()).count();
        let mut states = States::default();
        let one = |aggregate| accumulator(aggregate, &mut states, resources.divided(sorting.max(1)));
        Self { list: aggregates.iter().map(one).collect(), states }
    }

    /// Appends the results of running and moving aggregates: all the members' for one, then for the next.
    pub fn add(&mut self, batch: Batch<'_>, results: &mut BlockBuffer) -> Result<(), Failure> {
        self.states.prepare(batch);
        self.list.iter_mut().try_for_each(|accumulator| accumulator.add(batch, &mut self.states, results))
    }

    /// Adds what `twins` made of the batch's block. The members stand for their groups.
    pub fn merge(&mut self, twins: &Self, batch: Batch<'_>) {
        self.states.prepare(batch);
        for (accumulator, twin) in self.list.iter_mut().zip(&twins.list) {
            accumulator.merge((&**twin, &twins.states), batch, &mut self.states);
        }
    }

    pub fn finish(&mut self) -> Result<(), Failure> {
        self.list.iter_mut().try_for_each(|accumulator| accumulator.finish())
    }

    pub fn result(&self, aggregate: usize, group: usize, out: &mut BlockBuffer) -> Cell {
        self.list[aggregate].result(group, &self.states, out)
    }

    pub fn bytes(&self) -> usize {
        self.states.bytes() + self.list.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }

    pub fn clear(&mut self) {
        self.states.clear();
        self.list.iter_mut().for_each(|accumulator| accumulator.clear());
    }
}

fn accumulator(aggregate: &Aggregate, states: &mut States, resources: Resources) -> Box<dyn Accumulator> {
    fn fixed<F: Fold + Pod>(aggregate: &Aggregate, states: &mut States) -> Box<dyn Accumulator> {
        match aggregate.frame {
            Frame::Moving(rows) => Box::new(Moving::<F>::new(aggregate, rows)),
            _ => Box::new(Fixed::<F> { aggregate: aggregate.clone(), offset: states.claim::<F>(), state: PhantomData }),
        }
    }
    match (aggregate.function, aggregate.argument.is_floating()) {
        (Function::CountDistinct | Function::Median | Function::Concat, _) => {
            Box::new(Ranked::new(aggregate, resources))
        }
        (Function::Count, _) => fixed::<Count>(aggregate, states),
        (Function::Sum | Function::Avg, false) => fixed::<ExactTotal>(aggregate, states),
        (Function::Sum | Function::Avg, true) => fixed::<FloatingTotal>(aggregate, states),
        (Function::StdDev | Function::Variance, false) => fixed::<ExactSpread>(aggregate, states),
        (Function::StdDev | Function::Variance, true) => fixed::<FloatingSpread>(aggregate, states),
        _ if aggregate.argument.is_held_as_text() => match aggregate.frame {
            Frame::Moving(rows) => Box::new(Moving::<ChosenText>::new(aggregate, rows)),
            _ => Box::new(Texts { aggregate: aggregate.clone(), states: Vec::new(), heap_bytes: 0 }),
        },
        (Function::Min, false) => fixed::<Extreme<-1>>(aggregate, states),
        (Function::Max, false) => fixed::<Extreme<1>>(aggregate, states),
        _ => fixed::<Chosen>(aggregate, states),
    }
}

/// A whole or running aggregate whose state has a fixed size.
struct Fixed<F> {
    aggregate: Aggregate,
    offset: usize,
    state: PhantomData<F>,
}

impl<F: Fold + Pod> Accumulator for Fixed<F> {
    fn add(&mut self, batch: Batch<'_>, states: &mut States, results: &mut BlockBuffer) -> Result<(), Failure> {
        let (aggregate, mut column) = (&self.aggregate, states.column::<F>(self.offset));
        let mut add = |(group, cell)| column.update(group, |state| state.add(cell, &batch.block, aggregate));
        if aggregate.frame == Frame::Running {
            for member in batch.cells(aggregate.column) {
                let result = add(member).result(aggregate, results);
                results.cells.push(result);
            }
        } else {
            batch.cells(aggregate.column).for_each(|member| _ = add(member));
        }
        Ok(())
    }

    fn merge(&mut self, (_, twins): (&dyn Accumulator, &States), batch: Batch<'_>, states: &mut States) {
        let mut column = states.column::<F>(self.offset);
        for (twin, member) in batch.members.iter().enumerate() {
            column.update(member.group as usize, |state| state.merge(&twins.get(twin, self.offset), &self.aggregate));
        }
    }

    fn result(&self, group: usize, states: &States, out: &mut BlockBuffer) -> Cell {
        states.get::<F>(group, self.offset).result(&self.aggregate, out)
    }
}

/// A whole or running aggregate that chooses a text.
struct Texts {
    aggregate: Aggregate,
    states: Vec<ChosenText>,
    heap_bytes: usize,
}

impl Texts {
    #[inline(always)]
    fn update(&mut self, group: usize, change: impl FnOnce(&mut ChosenText, &Aggregate)) {
        let state = &mut self.states[group];
        let before = state.heap_bytes();
        change(state, &self.aggregate);
        self.heap_bytes += state.heap_bytes() - before;
    }
}

impl Accumulator for Texts {
    fn add(&mut self, batch: Batch<'_>, states: &mut States, results: &mut BlockBuffer) -> Result<(), Failure> {
        self.states.resize_with(batch.groups, ChosenText::default);
        let is_running = self.aggregate.frame == Frame::Running;
        for (group, cell) in batch.cells(self.aggregate.column) {
            self.update(group, |state, aggregate| state.add(cell, &batch.block, aggregate));
            if is_running {
                let result = self.result(group, states, results);
                results.cells.push(result);
            }
        }
        Ok(())
    }

    fn merge(&mut self, (twin, _): (&dyn Accumulator, &States), batch: Batch<'_>, _: &mut States) {
        let twin: &Self = (twin as &dyn Any).downcast_ref().expect("twins are made from one aggregate");
        self.states.resize_with(batch.groups, ChosenText::default);
        for (member, later) in batch.members.iter().zip(&twin.states) {
            self.update(member.group as usize, |state, aggregate| state.merge(later, aggregate));
        }
    }

    fn result(&self, group: usize, _: &States, out: &mut BlockBuffer) -> Cell {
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
