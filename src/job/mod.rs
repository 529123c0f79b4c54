//! A compiled job, and all that it takes to run one: binding it to data, planning its rows, and scheduling its stages.

mod alone;
#[cfg(feature = "arrow")]
mod batches;
mod bind;
mod bundle;
mod calculator;
mod compared;
mod ends;
mod error;
mod eval;
mod execute;
mod groups;
mod inspector;
mod layouts;
mod limit;
mod memory;
mod overlap;
mod pairings;
#[cfg(feature = "arrow")]
mod partitioning;
mod reformat;
mod rows;
mod run;
mod schedule;
pub(crate) mod script;
mod stages;
mod summary;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "arrow")]
pub use batches::{Event, Stream};
pub use calculator::Calculator;
pub use ends::{Input, Output};
pub use error::{Error, RunError};
pub use eval::eval;
pub(crate) use inspector::Inspector;
#[cfg(feature = "arrow")]
pub use partitioning::{PartitionBy, PartitionedLink, Partitioning};
pub use reformat::Reformatted;
pub use rows::{Collected, Row};
pub use run::{Progress, Run};
pub(crate) use summary::with_commas;
pub use summary::{Counted, LinkSummary, StageSummary, Summary};
pub use values::{FromValue, ValueError};

use crate::check::{self, Diagnostic, Graph, Loader, Modules, Open, Shape, same_name};
use crate::formats;
use crate::functions::Functions;
use crate::report::Report;
use crate::value::Type;

/// A script that has been checked. It can be run any number of times, on any data that fits it.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) name: String,
    /// Where the script's relative paths start.
    folder: PathBuf,
    pub(crate) modules: Arc<Modules>,
    /// As far as it is known without data.
    pub(crate) graph: Graph,
    warnings: Report,
}

impl Job {
    /// Reads and checks a script file. Paths in it are relative to its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &Functions::new())
    }

    /// As [`load`](Self::load), for a script that may call the program's own functions.
    pub fn load_with(path: impl AsRef<Path>, functions: &Functions) -> Result<Self, Error> {
        let path = path.as_ref();
        let text =
            script::read(path).map_err(|error| Error::Usage(format!("cannot read {}: {error}", path.display())))?;
        Self::compile_with(&text, path, functions)
    }

    /// Checks a script. Paths in it are relative to the working folder.
    pub fn compile(text: &str) -> Result<Self, Error> {
        Self::compile_as(text, "job.xfm")
    }

    /// Checks a script as if it had been read from `path`.
    pub fn compile_as(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::compile_with(text, path, &Functions::new())
    }

    /// As [`compile_as`](Self::compile_as), for a script that may call the program's own functions.
    pub fn compile_with(text: &str, path: impl AsRef<Path>, functions: &Functions) -> Result<Self, Error> {
        Self::assemble(text, path.as_ref(), functions, &script::load_module)
    }

    fn assemble(text: &str, path: &Path, functions: &Functions, loader: Loader<'_>) -> Result<Self, Error> {
        let mut modules = Modules::load(&path.display().to_string(), text, loader);
        modules.declare(functions);
        Self::of_modules(modules, path)
    }

    fn of_modules(modules: Modules, path: &Path) -> Result<Self, Error> {
        let modules = Arc::new(modules);
        // A source with no column block may yet be given a table, whose columns have types.
        let (graph, mut diagnostics) = check::check_job(&modules, &|_, _| Shape::Unread(Open::Anything));
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(bind::vet_literal_options(&graph));
        }
        let warnings = Report::new(&modules, diagnostics);
        if warnings.has_errors() {
            return Err(Error::Script(warnings));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, folder: path.parent().unwrap_or(Path::new("")).to_owned(), modules, graph, warnings })
    }

    /// The names of its sources.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        bind::sources(&self.graph).map(|(node, _)| node.name.as_str())
    }

    /// The names of the links that leave it: those with a `target`, and those that no stage reads.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.graph.outputs().into_iter().map(|link| self.graph.links[link].name.as_str())
    }

    /// The name and type of each parameter.
    pub fn params(&self) -> impl Iterator<Item = (&str, Type)> {
        self.graph.params.iter().map(|param| (param.name.as_str(), param.ty))
    }

    /// The outputs that go to the program, in a run that keeps or streams them.
    fn outputs_left_by(&self, run: &Run) -> Vec<String> {
        let targets = self.graph.targets.iter().filter(|target| run.writes_targets && target.path.is_some());
        let written = targets.map(|target| &self.graph.links[target.link].name);
        let placed: Vec<&String> = written.chain(run.outputs.iter().map(|(link, _)| link)).collect();
        let is_left = |link: &&str| run.out_dir.is_none() && !placed.iter().any(|placed| same_name(placed, link));
        let is_kept = |link: &&str| run.kept.iter().any(|kept| same_name(kept, link));
        let outputs = self.outputs().filter(|link| is_left(link) && !is_kept(link));
        run.kept.iter().cloned().chain(outputs.map(str::to_owned)).collect()
    }

    /// What the compiler said about a script that it accepted.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// All that can be said without data. Beyond the warnings, it lists what is `unsupported`, and takes the columns of a
    /// source with no column block to be text, unless its path names a table.
    pub fn check(&self) -> Report {
        Report::new(&self.modules, diagnose(&self.modules).1)
    }

    /// Whether this run would write rows to standard output.
    pub fn prints_rows(&self, run: &Run) -> bool {
        let targets = bind::Binder::new(self, run).and_then(|binder| binder.targets(&self.graph));
        targets.is_ok_and(|targets| targets.iter().any(|target| target.location().is_standard_stream()))
    }

    /// Runs the job. Outputs appear only if all of it succeeds.
    pub fn run(&self, run: Run) -> Result<Summary, Error> {
        execute::execute(self, &run)
    }
}

/// What [`Job::check`] says, for a script that need not compile.
pub(crate) fn diagnose(modules: &Modules) -> (Graph, Vec<Diagnostic>) {
    let shape = |_: &str, path: Option<&str>| {
        Shape::Unread(if path.is_some_and(formats::is_typed) { Open::Anything } else { Open::AnyText })
    };
    let (graph, mut diagnostics) = check::check_job(modules, &shape);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(bind::vet_literal_options(&graph));
    }
    let gaps = graph
        .unsupported
        .iter()
        .map(|gap| Diagnostic::warning(gap.span, format!("unsupported: {}", gap.reason)).label("a run stops here"));
    diagnostics.extend(gaps);
    (graph, diagnostics)
}
