//! A source of numbers that are evenly spaced.

use super::pieces::Pieces;
use crate::flow::{Outlet, Resources, Source, Stop};
use crate::rows::{Block, Layout, Origin};
use crate::value::Cell;

pub struct Generate {
    first: i64,
    step: i64,
    rows: u128,
    rows_in_a_block: u128,
    width: usize,
    pieces: Pieces,
}

impl Generate {
    /// From `first` up or down to `last`, which is included if a step lands on it. `step` is not zero.
    pub fn new(layout: &Layout, first: i64, last: i64, step: i64, resources: Resources) -> Self {
        let distance = (i128::from(last) - i128::from(first)) * i128::from(step.signum());
        Self {
            first,
            step,
            rows: u128::try_from(distance).map_or(0, |distance| distance / u128::from(step.unsigned_abs()) + 1),
            rows_in_a_block: resources.block_bytes.div_ceil(4 * size_of::<Cell>()) as u128,
            width: layout.width(),
            pieces: Pieces::default(),
        }
    }
}

impl Source for Generate {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut cells = Vec::new();
        self.pieces.produce(self.useful_threads(), out, |piece, ticket, out| {
            let start = piece as u128 * self.rows_in_a_block;
            cells.clear();
            for (index, arrival) in (start..self.rows.min(start + self.rows_in_a_block)).zip(0..) {
                let number = i128::from(self.first) + index as i128 * i128::from(self.step);
                let row = [Origin { arrival, ..Origin::default() }.cell(), Cell::from_exact(number)];
                cells.extend_from_slice(&row[..self.width]);
            }
            out.push(0, ticket, Block { cells: &cells, ..Block::empty(self.width) });
            Ok(())
        })
    }

    fn useful_threads(&self) -> usize {
        self.rows.div_ceil(self.rows_in_a_block).try_into().unwrap_or(usize::MAX)
    }
}
