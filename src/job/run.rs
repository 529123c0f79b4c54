//! What one run of a job is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Error;
use crate::flow::Resources;
use crate::functions::RunFacts;
use crate::value::calendar::Timestamp;
use crate::value::iso;

/// The inputs, outputs, parameters and resources of a run. What it leaves out comes from the script.
#[derive(Clone, Default)]
#[must_use]
pub struct Run {
    /// A link with no name is the job's only source.
    pub(crate) inputs: Vec<(Option<String>, String)>,
    pub(super) outputs: Vec<(String, String)>,
    pub(crate) out_dir: Option<PathBuf>,
    pub(crate) params: Vec<(String, String)>,
    pub(super) resources: Resources,
    pub(super) max_rejects: Option<u64>,
    pub(super) summary_file: Option<String>,
    pub(super) interrupt: Arc<AtomicBool>,
    pub(super) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(super) inspector: Option<Arc<dyn super::Inspector>>,
    now: Option<String>,
    log: Option<Log>,
}

type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// How far a run has read.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub bytes_read: u64,
    /// Unknown for a pipe.
    pub bytes_in_all: Option<u64>,
}

impl Run {
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a source from a path, a glob, a URL, or `-` for standard input.
    pub fn input(mut self, link: impl Into<String>, location: impl Into<String>) -> Self {
        self.inputs.push((Some(link.into()), location.into()));
        self
    }

    /// As [`input`](Self::input), for a job with one source.
    pub fn only_input(mut self, location: impl Into<String>) -> Self {
        self.inputs.push((None, location.into()));
        self
    }

    /// Writes a link to a path, a URL, or `-` for standard output.
    pub fn output(mut self, link: impl Into<String>, location: impl Into<String>) -> Self {
        self.outputs.push((link.into(), location.into()));
        self
    }

    /// Writes every output that [`output`](Self::output) does not name into this folder, as `LINK.csv`.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { out_dir: Some(folder.into()), ..self }
    }

    /// Gives a parameter its value, as text.
    pub fn param(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.params.push((name.into(), value.into()));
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

    pub(super) fn facts(&self) -> Result<Arc<RunFacts>, Error> {
        let now = match &self.now {
            None => Timestamp::now(),
            Some(text) => iso::parse_timestamp(text.trim().as_bytes()).ok_or_else(|| {
                Error::Usage(format!("the clock cannot be set to \"{text}\"; write it as \"2024-01-31 09:05:00\""))
            })?,
        };
        let log = self.log.clone();
        Ok(Arc::new(RunFacts {
            now,
            partition: 0,
            partitions: 1,
            log: Box::new(move |line| log.iter().for_each(|log| log(line))),
        }))
    }
}
