//! State that threads use one at a time, in the order of their tickets.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{End, Flow, Stop, Ticket, lock};

/// A turn usually comes within a block's time, which is less than it takes to sleep and wake.
const SPIN_TIME: Duration = Duration::from_micros(300);
/// How often a sleeping thread looks whether the run has failed.
const NAP: Duration = Duration::from_millis(5);

/// Every ticket must take its turn, even with no rows, or the next one waits for ever.
#[derive(Debug, Default)]
pub struct Turn<T> {
    next: AtomicU64,
    sleepers: AtomicUsize,
    passed: Condvar,
    state: Mutex<T>,
}

/// Dropping it passes the turn on, unless more rows follow with the same ticket.
pub struct Holding<'a, T> {
    turn: &'a Turn<T>,
    ticket: Ticket,
    state: MutexGuard<'a, T>,
}

impl<T> Turn<T> {
    pub fn new(state: T) -> Self {
        Self {
            next: AtomicU64::new(0),
            sleepers: AtomicUsize::new(0),
            passed: Condvar::new(),
            state: Mutex::new(state),
        }
    }

    /// Waits until every earlier ticket has had its turn.
    pub fn take(&self, ticket: Ticket, flow: &Flow) -> Result<Holding<'_, T>, Stop> {
        let is_due = || self.next.load(SeqCst) == ticket.number;
        if !is_due() {
            let start = Instant::now();
            while !is_due() && start.elapsed() < SPIN_TIME {
                std::thread::yield_now();
            }
        }
        let mut state = lock(&self.state);
        while !flow.is_unwanted(ticket.number) {
            if is_due() {
                return Ok(Holding { turn: self, ticket, state });
            }
            self.sleepers.fetch_add(1, SeqCst);
            state = self.passed.wait_timeout(state, NAP).unwrap_or_else(PoisonError::into_inner).0;
            self.sleepers.fetch_sub(1, SeqCst);
        }
        Err(Stop::Cancelled)
    }

    /// Runs `work` in the ticket's turn, which is withheld if it fails.
    pub fn in_turn<R>(
        &self,
        ticket: Ticket,
        flow: &Flow,
        work: impl FnOnce(&mut T) -> Result<R, Stop>,
    ) -> Result<R, Stop> {
        let mut holding = self.take(ticket, flow)?;
        work(&mut holding).inspect_err(|_| holding.withhold())
    }

    /// The state, out of turn: for use between pipelines.
    pub fn state(&self) -> MutexGuard<'_, T> {
        lock(&self.state)
    }
}

impl<T> Holding<'_, T> {
    /// Ends this hold without passing the turn on. After a failure, no later ticket may use the state.
    pub fn withhold(mut self) {
        self.ticket.end = End::More;
    }
}

impl<T> Deref for Holding<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Holding<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

impl<T> Drop for Holding<'_, T> {
    fn drop(&mut self) {
        if self.ticket.end != End::More {
            self.turn.next.store(self.ticket.number + 1, SeqCst);
            if self.turn.sleepers.load(SeqCst) > 0 {
                self.turn.passed.notify_all();
            }
        }
    }
}
