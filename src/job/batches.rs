//! Arrow record batches as inputs and as outputs, and a run that gives them as they are asked for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;

use super::{Error, Input, Job, Output, Run, Summary};
use crate::flow::{Failure, THREAD_STACK_BYTES};
use crate::formats::arrow::{self, BatchMaker, Lines};
use crate::formats::table::sink::Written;
use crate::functions::BoxError;

/// The thread that a streamed job runs on.
type Runner = JoinHandle<Result<Summary, Error>>;

/// How far a job may run ahead of the reader of its stream.
const BATCHES_AHEAD: usize = 16;

impl Input {
    /// Record batches. A column that the source declares is converted to its type, and text is read as a CSV field would
    /// be. The first row is line 2, as if it stood under a header.
    pub fn batches(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self::opened_by(|spec, _| arrow::input(spec.link, batches, Lines::Counted, spec.options, spec.declared))
    }

    /// As [`batches`](Self::batches), for one partition of a larger input. The last column is an `Int64` that holds each
    /// row's line in the whole, or NULL. Messages and `reject_line` give that line, and the script does not see it.
    pub fn numbered_batches(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self::opened_by(|spec, _| arrow::input(spec.link, batches, Lines::Given, spec.options, spec.declared))
    }
}

impl Output {
    /// Calls `receive` with each batch, in order. None is empty. Its error fails the run.
    pub fn batches(receive: impl FnMut(RecordBatch) -> Result<(), BoxError> + Send + 'static) -> Self {
        Self::batches_of(|_| receive)
    }

    fn batches_of<F>(start: impl FnOnce(SchemaRef) -> F + Send + 'static) -> Self
    where
        F: FnMut(RecordBatch) -> Result<(), BoxError> + Send + 'static,
    {
        Self::values(|spec, cells| {
            let (maker, link) = (BatchMaker::new(Written::all(spec, cells)), spec.link.to_owned());
            let mut receive = start(maker.schema());
            let cannot = move |error| Failure::cannot(format_args!("write `{link}`"), error);
            arrow::step(maker, move |batch| receive(batch).map_err(&cannot))
        })
    }
}

/// What a [`Stream`] gives, in this order: each link's schema, the batches, and the summary.
#[derive(Debug)]
pub enum Event {
    /// A link's name and columns.
    Schema(Arc<str>, SchemaRef),
    /// A link's name and its next rows.
    Batch(Arc<str>, RecordBatch),
    /// The run has succeeded, and its files are in place.
    Done(Summary),
}

/// A run on threads of its own, which waits while its batches are not taken. It ends with [`Event::Done`] or an error.
/// Dropping it sooner sets the run's [interrupt](Run::interrupt), and waits until it has stopped.
pub struct Stream {
    links: Vec<String>,
    running: Option<(Receiver<Event>, Runner)>,
    next: Option<Event>,
    interrupt: Arc<AtomicBool>,
}

impl Job {
    /// Starts the job, and gives the batches of each output that `run` does not place. The paths of the script's targets
    /// are not written to.
    pub fn stream(&self, mut run: Run) -> Result<Stream, Error> {
        let (sender, events) = sync_channel(BATCHES_AHEAD);
        let links = self.outputs_left_by(&run);
        for link in &links {
            run = run.output(link, events_of(link.as_str().into(), sender.clone()));
        }
        let (job, interrupt) = (self.clone(), run.interrupt.clone());
        let thread = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(move || {
            // The channel closes when the run ends, even if no link sends to it.
            let _open = sender;
            job.run(run)
        });
        let thread = thread.map_err(|error| Error::io("start a thread", &error))?;
        Ok(Stream { links, running: Some((events, thread)), next: None, interrupt })
    }
}

fn events_of(link: Arc<str>, sender: SyncSender<Event>) -> Output {
    Output::batches_of(move |schema| {
        // A stream that has been dropped has interrupted the run as well.
        let _ = sender.send(Event::Schema(link.clone(), schema));
        move |batch| sender.send(Event::Batch(link.clone(), batch)).map_err(|_| "its stream was dropped".into())
    })
}

impl Stream {
    /// The names of the links that it gives.
    pub fn links(&self) -> &[String] {
        &self.links
    }

    /// Waits at most this long, and says whether `next` would now return at once.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let Some((events, _)) = self.running.as_ref().filter(|_| self.next.is_none()) else { return true };
        match events.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => return false,
            event => self.next = event.ok(),
        }
        true
    }
}

impl Iterator for Stream {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(event) = self.next.take().or_else(|| self.running.as_ref()?.0.recv().ok()) {
            return Some(Ok(event));
        }
        let (_, thread) = self.running.take()?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(Event::Done))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some((events, thread)) = self.running.take() {
            self.interrupt.store(true, Relaxed);
            drop(events);
            let _ = thread.join();
        }
    }
}
