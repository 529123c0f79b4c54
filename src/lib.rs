//! IBM DataStage's Transformer stage as a small language. Compile a [`Job`] once, and give it any number of [`Run`]s.
//!
//! ```
//! use xfm::chrono::NaiveDate;
//! use xfm::rust_decimal::Decimal;
//! use xfm::{Functions, Input, Job, Run, Value};
//!
//! let script = r#"
//!     param Floor Decimal(9,2) = 0;
//!     source payments { Payee VarChar; Day Date; Amount Decimal(9,2); }
//!     sort ordered from payments by Payee, Day;
//!
//!     transformer Totals from ordered {
//!         stage { svTotal = If FirstRowInGroup(Payee) Then Amount Else svTotal + Amount; }
//!         output totals where LastRowInGroup(Payee) And svTotal >= Floor {
//!             Code = SiteCode(Payee);
//!             Last = Day;
//!             Total = svTotal;
//!         }
//!     }"#;
//! let functions = Functions::new().pure("SiteCode(payee VarChar) VarChar", |arguments| {
//!     Ok(format!("P-{}", arguments[0].get::<String>()?.to_uppercase()))
//! });
//! let job = Job::compile_with(script, "totals.xfm", &functions)?;
//!
//! // Rows in memory.
//! let day = |day| NaiveDate::from_ymd_opt(2024, 1, day);
//! let rows = [("ann", day(9), 1050), ("bob", day(2), 99), ("ann", day(3), 200)]
//!     .map(|(payee, day, cents)| [Value::from(payee), day.into(), Decimal::new(cents, 2).into()]);
//! let run = Run::new().param("Floor", 1).input("payments", Input::rows(["Payee", "Day", "Amount"], rows));
//! let links = job.collect(run)?;
//! let [ann] = &links["totals"] else { panic!("only ann is above the floor") };
//! assert_eq!(ann.get::<String>("Code")?, "P-ANN");
//! assert_eq!(ann.get::<Option<NaiveDate>>("Last")?, day(9));
//! assert_eq!(ann.get::<Decimal>("Total")?, Decimal::new(1250, 2));
//!
//! // The same job on CSV from any reader. Errors are typed, and say where they are.
//! let csv = "Payee,Day,Amount\nann,2024-01-09,ten\n";
//! match job.collect(Run::new().input("payments", Input::reader(csv.as_bytes()))) {
//!     Err(xfm::Error::Run(error)) => assert_eq!(error.line, Some(2)),
//!     other => panic!("{other:?}"),
//! }
//! # Ok::<(), xfm::BoxError>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | read files, tables, a reader, rows or Arrow batches | [`Input`] |
//! | write files, tables, a writer, rows or Arrow batches | [`Output`], [`Job::run`] |
//! | keep every output in memory | [`Job::collect`] |
//! | take Arrow batches as they come | `Job::stream`, with the feature `arrow` |
//! | port a site's routines | [`Functions`] |
//! | stop a run | [`Run::interrupt`] |
//! | run by partition | `Job::partitioning`, [`Run::partition`] |

#![cfg_attr(
    not(all(feature = "excel", feature = "lsp", feature = "parquet", feature = "postgres", feature = "sqlite")),
    allow(dead_code, unused_imports, reason = "what only a feature uses is checked in the build that has them all")
)]

mod check;
mod cli;
mod compile;
mod diff;
mod flow;
mod formats;
mod functions;
mod import;
mod inspect;
mod job;
#[cfg(feature = "lsp")]
mod lsp;
mod operations;
mod options;
#[cfg(feature = "arrow")]
mod partition;
mod reference;
mod report;
mod rows;
mod stages;
mod starter;
mod value;
mod vm;
mod walk;

pub use check::{Diagnostic, Severity};
pub use cli::command;
pub use functions::{BoxError, Functions};
pub use job::{
    Collected, Counted, Error, FromValue, Input, Job, LinkSummary, Output, Progress, Row, Run, RunError, StageSummary,
    Summary, ValueError, eval,
};
#[cfg(feature = "arrow")]
pub use job::{Event, PartitionBy, PartitionedLink, Partitioning, Stream};
pub use report::Report;
pub use value::{Column, DecimalType, Fraction, IntType, Precision, SortKey, Type, Value};
// The crates whose types the API takes and gives, in the versions that it means.
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
pub use {chrono, rust_decimal};

/// What the tests, benchmarks and fuzz targets need besides. It is no part of the API.
#[doc(hidden)]
pub mod internals {
    pub use crate::functions::{Body, Builtin, Param, TOPICS, Takes, all as builtins, find as builtin};
    pub use crate::import::{Status, convert_export};
    pub use crate::inspect::TraceRequest;
    pub use crate::job::Reformatted;
    pub use crate::reference::{EXAMPLE_CLOCK, Entry, sections};
    pub use crate::walk::scripts_below;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustPage;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
