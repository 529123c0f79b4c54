//! What one run of a job is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Error, Input, Output};
use crate::flow::Resources;
use crate::functions::{Functions, RunFacts};
use crate::value::calendar::Timestamp;
use crate::value::iso;

/// The inputs, outputs, parameters and resources of a run. What it leaves out comes from the script.
#[derive(Clone, Default)]
#[must_use]
pub struct Run {
    /// A link with no name is the job's only source.
    pub(crate) inputs: Vec<(Option<String>, Input)>,
    pub(super) outputs: Vec<(String, Output)>,
    pub(super) writes_targets: bool,
    pub(super) kept: Vec<String>,
    pub(crate) out_dir: Option<PathBuf>,
    pub(crate) params: Vec<(String, String)>,
    pub(super) resources: Resources,
    pub(super) max_rejects: Option<u64>,
    pub(super) summary_file: Option<String>,
    pub(super) interrupt: Arc<AtomicBool>,
    pub(super) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(super) inspector: Option<Arc<dyn super::Inspector>>,
    now: Option<String>,
    partition: Option<(u32, u32)>,
    log: Option<Log>,
}

type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// How far a run has read.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Of all the sources' files.
    pub bytes_read: u64,
    /// Unknown for a pipe.
    pub bytes_in_all: Option<u64>,
}

impl Run {
    /// A run that adds nothing to the script.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a source from a path, a glob, a URL, `-` for standard input, or any other [`Input`].
    pub fn input(mut self, link: impl Into<String>, input: impl Into<Input>) -> Self {
        self.inputs.push((Some(link.into()), input.into()));
        self
    }

    /// As [`input`](Self::input), for a job with one source.
    pub fn only_input(mut self, input: impl Into<Input>) -> Self {
        self.inputs.push((None, input.into()));
        self
    }

    /// Writes a link to a path, a URL, `-` for standard output, or any other [`Output`]. It may be any link of the job.
    pub fn output(mut self, link: impl Into<String>, output: impl Into<Output>) -> Self {
        self.outputs.push((link.into(), output.into()));
        self
    }

    /// Makes [`Job::collect`](super::Job::collect) and `Job::stream` give a link that is not an output as well.
    pub fn keep(mut self, link: impl Into<String>) -> Self {
        self.kept.push(link.into());
        self
    }

    /// Makes [`Job::collect`](super::Job::collect) and `Job::stream` write to the paths of the script's targets, as
    /// [`Job::run`](super::Job::run) always does.
    pub fn write_targets(self) -> Self {
        Self { writes_targets: true, ..self }
    }

    /// Writes every output that [`output`](Self::output) does not name into this folder, as `LINK.csv`.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { out_dir: Some(folder.into()), ..self }
    }

    /// Gives a parameter its value, which is read from its text as the parameter's type.
    pub fn param(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.params.push((name.into(), value.to_string()));
        self
    }

    /// The default is one for each core. It never changes a result.
    pub fn threads(mut self, threads: usize) -> Self {
        const MAX_THREADS: usize = 256;
        self.resources.threads = threads.clamp(1, MAX_THREADS);
        self
    }

    /// The bytes of rows that the job holds before it spills to disk. It never changes a result.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.resources.memory = bytes;
        self
    }

    /// The size of the blocks that input is cut into, for tests that show that it never changes a result.
    #[doc(hidden)]
    pub fn block_bytes(mut self, bytes: usize) -> Self {
        self.resources.block_bytes = bytes.max(1);
        self
    }

    /// Fixes the clock, at a timestamp such as `2024-01-31 09:05:00`.
    pub fn now(self, timestamp: impl Into<String>) -> Self {
        Self { now: Some(timestamp.into()), ..self }
    }

    /// Makes this run partition `number`, from 0, of `count`: what `@PARTITIONNUM` and `@NUMPARTITIONS` give. The
    /// partitions' surrogate keys then never meet.
    pub fn partition(self, number: u32, count: u32) -> Self {
        Self { partition: Some((number, count)), ..self }
    }

    /// Fails the job once its reject links have had more than this many rows.
    pub fn max_rejects(self, rows: u64) -> Self {
        Self { max_rejects: Some(rows), ..self }
    }

    /// Writes the summary as JSON, together with the outputs.
    pub fn summary_file(self, path: impl Into<String>) -> Self {
        Self { summary_file: Some(path.into()), ..self }
    }

    /// Setting the flag ends the run with [`Error::Interrupted`].
    pub fn interrupt(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: flag, ..self }
    }

    /// Calls `report` several times a second, from another thread.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Takes the lines that `PrintMessage` and its kin write. Without it they go nowhere.
    pub fn on_log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Some(Arc::new(log)), ..self }
    }

    /// Each input's link, and its location as a report shows it.
    pub(crate) fn input_locations(&self) -> Vec<(Option<String>, String)> {
        self.inputs
            .iter()
            .map(|(link, input)| (link.clone(), input.0.location().unwrap_or_default().to_owned()))
            .collect()
    }

    pub(super) fn facts(&self, functions: &Functions) -> Result<Arc<RunFacts>, Error> {
        let now = match &self.now {
            None => Timestamp::now(),
            Some(text) => iso::parse_timestamp(text.trim().as_bytes()).ok_or_else(|| {
                Error::Usage(format!("the clock cannot be set to \"{text}\"; write it as \"2024-01-31 09:05:00\""))
            })?,
        };
        let (partition, partitions) = self.partition.unwrap_or((0, 1));
        if partition >= partitions {
            return Err(Error::Usage(format!("there is no partition {partition} among {partitions}; the first is 0")));
        }
        let log = self.log.clone();
        Ok(Arc::new(RunFacts {
            now,
            partition: partition.into(),
            partitions: partitions.into(),
            functions: functions.clone(),
            log: Box::new(move |line| log.iter().for_each(|log| log(line))),
        }))
    }
}
