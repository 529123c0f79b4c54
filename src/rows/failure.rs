//! Why a run ends early.

use std::fmt::Display;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Origin;

/// A fault of the data or the machine, which ends the job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    /// What is wrong, with the value. It starts in lower case.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The row. A failure that has none names its file in the message.
    pub origin: Option<Origin>,
    /// The columns concerned, as they should be shown: "column `Units`".
    pub columns: Option<String>,
    /// The bytes of the script that were running. The pipeline fills in the stage's, if there are none.
    pub script: Option<Range<usize>>,
    /// What that part of the script was doing: "while computing `Total`".
    pub label: Option<String>,
    /// The reader of standard output, the run's only target, has closed it, as `head` does. That is no fault to report.
    pub output_closed: bool,
    /// The run was asked for wrongly, and neither the data nor the machine is at fault.
    pub is_misuse: bool,
}

#[derive(Debug)]
pub enum Stop {
    Failed(Box<Failure>),
    /// An earlier row has failed, or the run was interrupted.
    Cancelled,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// "cannot `action`: `error`", as in `Failure::cannot(format_args!("read {path}"), error)`.
    pub fn cannot(action: impl Display, error: impl Display) -> Self {
        Self::new(format!("cannot {action}: {error}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn at(self, origin: Origin) -> Self {
        Self { origin: Some(origin), ..self }
    }

    pub fn in_column(self, name: &str) -> Self {
        Self { columns: Some(format!("column `{name}`")), ..self }
    }

    pub fn in_script(self, bytes: Range<usize>) -> Self {
        Self { script: Some(bytes), ..self }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

/// A thread that panics cancels the run, so what a poisoned lock guards is never used for a result.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
