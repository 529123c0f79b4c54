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
#[cfg(feature = "arrow")]
mod partition;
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
pub use functions::{BoxError, Functions};
pub use job::{Calculator, Reformatted};
pub use job::{
    Collected, Counted, Error, FromValue, Input, Job, LinkSummary, Output, Progress, Row, Run, RunError, StageSummary,
    Summary, ValueError, eval,
};
#[cfg(feature = "arrow")]
pub use job::{Event, PartitionBy, PartitionedLink, Partitioning, Stream};
pub use report::Report;
pub use starter::starter_job;
pub use value::{Column, DecimalType, Fraction, IntType, Precision, SortKey, Type, Value};
pub use walk::scripts_below;
// The crates whose types the API takes and gives, in the versions that it means.
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
pub use {chrono, rust_decimal};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustPage;
