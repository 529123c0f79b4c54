//! Aggregates of each group's last few rows.

use super::accumulate::{Accumulator, Batch};
use super::folds::Fold;
use super::states::States;
use crate::flow::Failure;
use crate::operations::Aggregate;
use crate::rows::BlockBuffer;

/// An aggregate of each group's last `rows` rows.
pub struct Moving<F> {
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

impl<F> Moving<F> {
    pub fn new(aggregate: &Aggregate, rows: usize) -> Self {
        Self { aggregate: aggregate.clone(), rows, windows: Vec::new(), states: 0 }
    }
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
    fn add(&mut self, batch: Batch<'_>, _: &mut States, results: &mut BlockBuffer) -> Result<(), Failure> {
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
