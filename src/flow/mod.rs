//! How blocks of rows move through stages on several threads, with the result that one thread would give.
//!
//! A pipeline is a [`Source`] and the tree of [`Step`]s below it. Each thread takes a numbered block from the source
//! and pushes it down the whole tree. A step that needs order takes a [`Turn`], for as short a time as it can. Nothing
//! is queued, so memory is flat, and the lowest number never waits, so nothing deadlocks.

mod pipeline;
mod state;
mod tally;
mod turn;

pub use pipeline::{Link, Node, Outlet, Pipeline, THREAD_STACK_BYTES};
pub use state::{Flow, Resources};
pub use tally::{Count, Event, Tally};
pub use turn::Turn;

use crate::rows::Block;
pub use crate::rows::{Failure, Stop, lock};

/// The number of a source's block, which everything made from it keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// From 0, with no gaps.
    pub number: u64,
    pub end: End,
}

/// What follows a push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// More rows with the same number, or a failure.
    More,
    /// The next number.
    Ticket,
    /// Nothing: the link has had all its rows. The pipeline sends this itself, once, after the source is done.
    Input,
}

impl Ticket {
    pub const fn whole(number: u64) -> Self {
        Self { number, end: End::Ticket }
    }

    /// The same number, for rows that are not its last.
    pub const fn partial(self) -> Self {
        Self { end: End::More, ..self }
    }
}

/// The start of a pipeline.
pub trait Source: Sync {
    /// Pushes blocks until none is left or `out` has stopped. Every thread of the pipeline calls this once.
    ///
    /// Each number goes to every port, with an empty block if need be. Before it fails, a source pushes the rows ahead
    /// of the bad one with [`Ticket::partial`], since one of them may fail first.
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop>;

    /// The most threads that this source can keep busy, so that a small file starts none.
    fn useful_threads(&self) -> usize {
        usize::MAX
    }
}

/// A stage, or one input of a stage, shared by all threads.
pub trait Step: Sync {
    /// The part that one thread owns: its buffers.
    fn worker(&self) -> Box<dyn Worker + '_>;
}

pub trait Worker {
    /// Takes rows, and passes the ticket on to every port with the rows made from them. A failure follows the same
    /// rule as in [`Source::produce`].
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop>;
}
