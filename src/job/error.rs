//! The ways in which a job does not succeed.

use std::fmt;
use std::sync::Arc;

use xfm_grammar::Span;

use crate::check::{Diagnostic, Modules};
use crate::compile::BadConstant;
use crate::flow::{Failure, Flow};
use crate::report::Report;

/// Why a job did not compile or did not succeed. Its text is what the command prints.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The script does not compile.
    #[error("{0}")]
    Script(Report),
    /// The run was asked for wrongly: a parameter with no value, an output with no place.
    #[error("error: {0}")]
    Usage(String),
    /// The data or the machine failed the run. No output was created or replaced.
    #[error("{0}")]
    Run(Box<RunError>),
    /// The run was interrupted. No output was created or replaced.
    #[error("interrupted")]
    Interrupted,
    /// The only output was a pipe, and its reader wanted no more.
    #[error("the output was closed")]
    OutputClosed,
}

/// What failed a run.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunError {
    /// One line: the place in the data, the value, and what is wrong with it.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The data file or table of the row that failed.
    pub file: Option<String>,
    /// That row's line. A table's first row is line 2.
    pub line: Option<u64>,
    /// The whole message, on the part of the script that was running.
    excerpt: Option<Report>,
}

impl Error {
    /// What the command exits with.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::OutputClosed => 0,
            Self::Run(_) => 1,
            Self::Script(_) | Self::Usage(_) => 2,
            Self::Interrupted => 130,
        }
    }

    /// The text for a terminal, ending in a line end.
    pub fn render(&self, colour: bool) -> String {
        match self {
            Self::Script(report) => report.render(colour),
            Self::Run(error) if let Some(excerpt) = &error.excerpt => excerpt.render(colour),
            _ => format!("{self}\n"),
        }
    }

    /// "cannot `action`: `error`", as a failed run.
    pub fn io(action: impl fmt::Display, error: &std::io::Error) -> Self {
        Failure::cannot(action, error).into()
    }

    pub(crate) fn in_script(modules: &Arc<Modules>, bad: BadConstant) -> Self {
        Self::Script(Report::new(
            modules,
            vec![Diagnostic::error(Span::new(bad.script.start, bad.script.end), bad.message)],
        ))
    }

    /// `flow` knows the names of the files that rows came from.
    pub(crate) fn from_failure(failure: Failure, modules: Option<&Arc<Modules>>, flow: Option<&Flow>) -> Self {
        if failure.output_closed {
            return Self::OutputClosed;
        }
        if failure.is_misuse {
            return Self::Usage(failure.help.iter().fold(failure.message, |message, help| message + "; " + help));
        }
        let file = failure.origin.zip(flow).and_then(|(origin, flow)| flow.file_name(origin.file));
        let line = failure.origin.map(|origin| origin.line).filter(|&line| line > 0);
        let place: Vec<String> =
            [file.clone(), line.map(|line| format!("line {line}")), failure.columns].into_iter().flatten().collect();
        let message =
            if place.is_empty() { failure.message } else { format!("{}: {}", place.join(", "), failure.message) };
        let excerpt = failure.script.zip(modules).map(|(script, modules)| {
            let error = Diagnostic::error(Span::new(script.start, script.end), &message)
                .label(failure.label.unwrap_or_default());
            Report::new(modules, vec![Diagnostic { help: failure.help.clone(), ..error }])
        });
        Self::Run(Box::new(RunError { message, help: failure.help, file, line, excerpt }))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::from_failure(failure, None, None)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.excerpt, &self.help) {
            (Some(excerpt), _) => excerpt.fmt(f),
            (None, Some(help)) => write!(f, "error: {}\n  Help: {help}", self.message),
            (None, None) => write!(f, "error: {}", self.message),
        }
    }
}
