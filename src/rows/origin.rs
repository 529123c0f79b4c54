//! Where a row came from.

use crate::value::Cell;

const LINE_BITS: u32 = 40;

/// The first cell of every row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// A number from [`Flow::name_file`](crate::flow::Flow::name_file).
    pub file: u32,
    /// The row's line in that file, from 1. It is 0 for a row that has none, such as a group's total.
    pub line: u64,
    /// The place, in the block that the pipeline's source made, of the row that set this one off. Of two failures in
    /// one block the earlier arrival is reported, so the size of a block never decides which.
    pub arrival: u64,
}

impl Origin {
    #[inline(always)]
    pub const fn cell(self) -> Cell {
        Cell::from_exact((self.line | (self.file as u64) << LINE_BITS) as i128 | (self.arrival as i128) << 64)
    }

    #[inline(always)]
    pub const fn of(cell: Cell) -> Self {
        let place = cell.exact() as u64;
        Self {
            file: (place >> LINE_BITS) as u32,
            line: place & ((1 << LINE_BITS) - 1),
            arrival: (cell.exact() >> 64) as u64,
        }
    }

    /// The origin in `cell` with another arrival.
    #[inline(always)]
    pub const fn arriving(cell: Cell, arrival: u64) -> Cell {
        Cell::from_exact(cell.exact() as u64 as i128 | (arrival as i128) << 64)
    }
}
