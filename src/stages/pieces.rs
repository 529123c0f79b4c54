//! Stored rows as the source of a pipeline: each thread takes the next piece, and pushes it as one ticket.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::flow::{Outlet, Stop, Ticket};
use crate::rows::Origin;
use crate::value::Cell;

/// The number of pieces that have been handed out.
#[derive(Debug, Default)]
pub struct Pieces(AtomicUsize);

impl Pieces {
    /// Calls `push` for pieces below `count` until none is left. It must pass the ticket on to the one port.
    pub fn produce(
        &self,
        count: usize,
        out: &mut Outlet<'_>,
        mut push: impl FnMut(usize, Ticket, &mut Outlet<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        loop {
            let piece = self.0.fetch_add(1, Relaxed);
            if piece >= count {
                return Ok(());
            }
            let ticket = Ticket::whole(piece as u64);
            // The push tells the pipeline which ticket has failed.
            push(piece, ticket, out).inspect_err(|_| out.push_nothing(0, ticket.partial()))?;
            out.check()?;
        }
    }
}

/// Gives the rows in `cells` the arrivals from `first` on.
pub fn number_arrivals(cells: &mut [Cell], width: usize, first: u64) {
    for (arrival, row) in (first..).zip(cells.chunks_exact_mut(width)) {
        row[0] = Origin::arriving(row[0], arrival);
    }
}
