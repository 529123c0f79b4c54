//! Counts of what happened to rows besides being written, for the summary.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Event {
    /// A line that holds no row: a title, or a blank line.
    Skipped,
    /// A row that no link took.
    Unmatched,
    /// A row that went to a reject link.
    Rejected,
    /// A failed row that `lossy` let go.
    Dropped,
    /// A value that was changed to let its row through.
    Altered,
    /// A variable that adds to itself has become NULL.
    BecameNull,
    /// The last row of a group has failed, so a link that writes the group's total has missed it.
    GroupEndFailed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub times: u64,
    /// The lowest line on which it happened.
    pub first_line: Option<u64>,
}

/// One stage's counts. Workers add to it once a block, not once a row.
#[derive(Debug, Default)]
pub struct Tally(Mutex<BTreeMap<(Event, String), Count>>);

impl Count {
    pub const NEVER: Self = Self { times: 0, first_line: None };

    /// Counts one more time. Line 0 is no line.
    #[inline]
    pub fn note(&mut self, line: u64) {
        self.merge(Self { times: 1, first_line: (line != 0).then_some(line) });
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        self.times += other.times;
        self.first_line = match (self.first_line, other.first_line) {
            (Some(own), Some(other)) => Some(own.min(other)),
            (own, other) => own.or(other),
        };
    }
}

impl Tally {
    /// `reason` is a short label that many rows share, such as "Units: invalid value"; it holds no data.
    pub fn add(&self, event: Event, reason: &str, count: Count) {
        if count.times > 0 {
            lock(&self.0).entry((event, reason.to_owned())).or_insert(Count::NEVER).merge(count);
        }
    }

    pub fn counts(&self) -> Vec<(Event, String, Count)> {
        lock(&self.0).iter().map(|((event, reason), count)| (*event, reason.clone(), *count)).collect()
    }
}
