//! Stops a job that rejects too many rows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::flow::{Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, Origin};

/// Watches one reject link.
pub struct RejectLimit<'a> {
    limit: u64,
    /// The rows of all the job's reject links.
    rejected: &'a AtomicU64,
    turn: Turn<()>,
}

impl<'a> RejectLimit<'a> {
    pub fn new(limit: u64, rejected: &'a AtomicU64) -> Self {
        Self { limit, rejected, turn: Turn::default() }
    }
}

impl Step for RejectLimit<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &RejectLimit<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let _turn = self.turn.take(ticket, out.flow())?;
        let room = self.limit.saturating_sub(self.rejected.fetch_add(block.len() as u64, Relaxed));
        let Some(row) = block.rows().nth(room.try_into().unwrap_or(usize::MAX)) else { return Ok(()) };
        let failure =
            Failure::new(format!("more rows were rejected than the {} that --max-rejects allows", self.limit));
        Err(failure.help("run without --max-rejects to see them and their reasons").at(Origin::of(row[0])).into())
    }
}
