//! IBM DataStage's Transformer stage as a small language.

// The command names the library as any other program would.
extern crate self as xfm;

pub mod check;
mod cli;
pub mod compile;
pub mod diff;
pub mod flow;
pub mod formats;
pub mod functions;
pub mod import;
pub mod inspect;
mod job;
#[cfg(feature = "lsp")]
pub mod lsp;
pub mod operations;
pub mod options;
pub mod reference;
mod report;
pub mod rows;
pub mod stages;
mod starter;
pub mod value;
pub mod vm;
mod walk;

pub use check::{Diagnostic, Severity};
pub use cli::command;
pub use formats::abandon_outputs;
pub use job::{Calculator, Reformatted};
pub use job::{Counted, Error, Job, LinkSummary, Progress, Run, RunError, StageSummary, Summary, eval};
pub use report::Report;
pub use starter::starter_job;
pub use value::{Type, Value};
pub use walk::scripts_below;
