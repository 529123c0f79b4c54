//! One run of a job, from opening its sources to committing its outputs.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::bind::{Binder, Endpoint};
use super::layouts::{self, Layouts};
use super::limit::RejectLimit;
use super::memory::Shares;
use super::schedule::{Schedule, Sink};
use super::stages::{Builder, Prepared};
use super::{Error, Job, Progress, Run, Summary, overlap};
use crate::check::graph::{LinkId, NodeKind, Role};
use crate::check::{self, Diagnostic, Graph, Open, Shape, same_name};
use crate::flow::{Failure, Flow, Stop, Tally};
use crate::formats::{self, Input, Location, Outputs};
use crate::report::Report;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

struct Execution<'a> {
    job: &'a Job,
    run: &'a Run,
    binder: Binder<'a>,
    flow: Flow,
}

pub fn execute(job: &Job, run: &Run) -> Result<Summary, Error> {
    let started = Instant::now();
    let execution = Execution::new(job, run)?;
    let sources = execution.binder.sources()?;
    let summary_file = run.summary_file.as_ref().map(|path| Location { text: path, base: "".as_ref() });
    // A mistake in the command should not wait for the data.
    overlap::refuse(job, &sources, &execution.binder.targets(&job.graph)?, summary_file)?;
    execution.binder.vet_options(&job.graph)?;
    let inputs = sources.iter().map(|source| execution.open(source)).collect::<Result<Vec<_>, _>>()?;
    let mut graph = execution.check_with_data(&sources, &inputs)?;
    let watched = run.inspector.as_ref().map_or(Ok(Vec::new()), |inspector| inspector.checked(&mut graph))?;
    let targets = execution.binder.targets(&graph)?;
    execution.binder.vet_options(&graph)?;

    let source_links =
        graph.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Source(_))).map(|node| node.outputs[0]);
    let spelled: Vec<LinkId> =
        source_links.zip(&inputs).filter(|(_, input)| input.can_spell()).map(|(link, _)| link).collect();
    let layouts = layouts::plan(&graph, &spelled, &targets, watched);
    let mut outputs = Outputs::default();
    run.out_dir.iter().try_for_each(|folder| outputs.create_folder(folder))?;
    let summary_file = summary_file.map(|location| outputs.create("the summary", location, false)).transpose()?;

    let mut summary = execution.move_rows(&graph, &layouts, inputs, &targets, &mut outputs)?;
    summary.seconds = started.elapsed().as_secs_f64();
    if let Some(mut file) = summary_file {
        writeln!(file, "{}", summary.to_json()).map_err(|error| file.failure(error))?;
        file.finish()?;
    }
    if run.interrupt.load(Relaxed) {
        return Err(Error::Interrupted);
    }
    outputs.commit()?;
    Ok(summary)
}

/// The job as it is with this run's data, its sources and its outputs. No row moves.
#[cfg(feature = "arrow")]
pub fn survey(job: &Job, run: &Run) -> Result<(Graph, Vec<Endpoint>, Vec<Endpoint>), Error> {
    let execution = Execution::new(job, run)?;
    let sources = execution.binder.sources()?;
    let inputs = sources.iter().map(|source| execution.open(source)).collect::<Result<Vec<_>, _>>()?;
    let graph = execution.check_with_data(&sources, &inputs)?;
    let targets = execution.binder.targets(&graph)?;
    Ok((graph, sources, targets))
}

fn refuse_gaps(job: &Job) -> Result<(), Error> {
    let mut help = "replace this line with what it stands for".to_owned();
    if let Some(name) = job.transformer_without_gaps() {
        help += &format!("; a transformer with no such line runs by itself, as with `xfm run --only {name}`");
    }
    let error = |gap: &check::graph::Gap| {
        Diagnostic::error(gap.span, format!("this job is not complete: {}", gap.reason))
            .label("unsupported")
            .help(&help)
    };
    let errors: Vec<Diagnostic> = job.graph.unsupported.iter().map(error).collect();
    if errors.is_empty() { Ok(()) } else { Err(Error::Script(Report::new(&job.modules, errors))) }
}

impl<'a> Execution<'a> {
    fn new(job: &'a Job, run: &'a Run) -> Result<Self, Error> {
        refuse_gaps(job)?;
        Ok(Self { job, run, binder: Binder::new(job, run)?, flow: Flow::new(run.resources, run.interrupt.clone()) })
    }

    fn error(&self, failure: Failure, endpoint: Option<&Endpoint>) -> Error {
        let script = failure.script.clone().or(endpoint.map(|endpoint| endpoint.script.clone()));
        Error::from_failure(Failure { script, ..failure }, Some(&self.job.modules), Some(&self.flow))
    }

    fn open(&self, source: &Endpoint) -> Result<Box<dyn Input>, Error> {
        let spec = source.as_source(&self.binder.parameters);
        let input = match &source.reader {
            Some(reader) => reader.open(&spec, &self.flow),
            None => formats::open(&spec, &self.flow),
        };
        input.map_err(|failure| self.error(failure, Some(source)))
    }

    fn check_with_data(&self, sources: &[Endpoint], inputs: &[Box<dyn Input>]) -> Result<Graph, Error> {
        let shape = |link: &str, _: Option<&str>| match sources
            .iter()
            .position(|source| same_name(&source.name, link))
            .map(|index| &inputs[index])
        {
            Some(input) => Shape::Read { columns: input.columns().to_vec(), typed: input.is_typed() },
            None => Shape::Unread(Open::Closed),
        };
        let (graph, mut diagnostics) = check::check_job(&self.job.modules, &shape);
        diagnostics.retain(Diagnostic::is_error);
        if diagnostics.is_empty() { Ok(graph) } else { Err(Error::Script(Report::new(&self.job.modules, diagnostics))) }
    }

    fn move_rows(
        &self,
        graph: &Graph,
        layouts: &Layouts,
        inputs: Vec<Box<dyn Input>>,
        targets: &[Endpoint],
        outputs: &mut Outputs,
    ) -> Result<Summary, Error> {
        let shares = Shares::new(graph, self.run.resources);
        let builder =
            Builder { binder: &self.binder, layouts: &layouts.links, compared: &layouts.compared, shares: &shares };
        let prepared = graph.nodes.iter().map(|node| builder.prepare(node)).collect::<Result<Vec<_>, _>>();
        let prepared = prepared.map_err(|bad| Error::in_script(&self.job.modules, bad))?;
        if let Some(inspector) = &self.run.inspector {
            inspector.compiled(graph, &prepared.iter().map(Prepared::routine).collect::<Vec<_>>())?;
        }
        let tallies: Vec<Tally> = graph.nodes.iter().map(|_| Tally::default()).collect();
        let rows: Vec<AtomicU64> = graph.links.iter().map(|_| AtomicU64::new(0)).collect();
        let bytes_in_all = inputs.iter().map(|input| input.bytes()).sum();
        let mut inputs = inputs.into_iter();
        let nodes = graph.nodes.iter().zip(&prepared).zip(&tallies);
        let nodes: Vec<_> =
            nodes.filter_map(|((node, prepared), tally)| builder.start(node, prepared, &mut inputs, tally)).collect();

        let rejected = AtomicU64::new(0);
        let mut sinks = Vec::new();
        for (link, limit) in (0..graph.links.len())
            .filter(|&link| graph.links[link].role == Role::Rejects)
            .zip(self.run.max_rejects.iter().cycle())
        {
            sinks.push(Sink {
                link,
                step: Box::new(RejectLimit::new(*limit, &rejected)),
                script: graph.links[link].span.range(),
            });
        }
        for &link in &layouts.watched {
            let step = self.run.inspector.as_ref().and_then(|inspector| inspector.watch(link, &layouts.links[link]));
            sinks.extend(step.map(|step| Sink { link, step, script: graph.links[link].span.range() }));
        }
        for (target, cells) in targets.iter().zip(&layouts.target_cells) {
            let (spec, layout) = (target.as_target(), &layouts.links[target.link]);
            let step = match &target.writer {
                Some(writer) => writer.open(outputs, &spec, layout, cells),
                None => outputs.open(&spec, layout, cells),
            };
            let step = step.map_err(|failure| self.error(failure, Some(target)))?;
            sinks.push(Sink { link: target.link, step, script: target.script.clone() });
        }

        let schedule = Schedule::new(graph, &nodes, &sinks, &layouts.links, &rows, &self.flow);
        let outcome = self.with_progress(bytes_in_all, || schedule.run());
        let summary = Summary::new(graph, &rows, &tallies, targets);
        self.run.inspector.iter().for_each(|inspector| inspector.ended(&summary));
        match outcome {
            Ok(()) => Ok(summary),
            Err(Stop::Failed(failure)) => Err(self.error(*failure, None)),
            Err(Stop::Cancelled) => Err(Error::Interrupted),
        }
    }

    fn with_progress<T>(&self, bytes_in_all: Option<u64>, work: impl FnOnce() -> T) -> T {
        let Some(report) = &self.run.progress else { return work() };
        let bytes_read = &self.flow.bytes_read;
        std::thread::scope(|scope| {
            let (_working, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                while finished.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    report(Progress { bytes_read: bytes_read.load(Relaxed), bytes_in_all });
                }
            });
            work()
        })
    }
}
