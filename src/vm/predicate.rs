//! A condition that another stage tests on rows of its own making.

use std::sync::Arc;

use super::Routine;
use super::transform::Transform;
use crate::flow::{Failure, Resources, Stop};
use crate::functions::RunFacts;
use crate::rows::BlockBuffer;
use crate::value::Cell;

/// A transformer that has no state, and one output whose constraint is the condition.
pub struct Predicate<'a> {
    pub routine: &'a Routine,
    pub facts: Arc<RunFacts>,
}

/// One thread's machine for a predicate.
pub struct Tester<'a> {
    transform: Transform<'a>,
    passed: [BlockBuffer; 1],
}

impl<'a> Predicate<'a> {
    pub fn tester(&self) -> Tester<'a> {
        Tester {
            transform: Transform::new(self.routine, self.facts.clone(), Resources::default()),
            passed: Default::default(),
        }
    }
}

impl Tester<'_> {
    #[inline]
    pub fn holds(&mut self, row: &[Cell], shared_text: &str, own_text: &str) -> Result<bool, Failure> {
        self.passed[0].clear();
        match self.transform.single_row(row, &[shared_text, own_text], &mut self.passed) {
            Err(Stop::Failed(failure)) => Err(*failure),
            _ => Ok(!self.passed[0].cells.is_empty()),
        }
    }
}
