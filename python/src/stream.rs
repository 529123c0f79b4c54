//! A run in progress. Its threads do not hold the interpreter's lock, and the thread that waits for it handles signals.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use arrow_pyarrow::{IntoPyArrow, ToPyArrow};
use pyo3::prelude::*;
use xfm::arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use xfm::arrow_schema::SchemaRef;
use xfm::{Error, Event, Summary};

use crate::error::exception;

/// How often a wait looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// A run that is blocked on its input is then left to end by itself. It has been interrupted, so it commits nothing.
const STOPPING_TIME: Duration = Duration::from_secs(2);

#[pyclass(module = "xfm._native")]
pub struct Stream {
    /// Python's own borrow of the object keeps threads apart; this only makes it `Sync`.
    events: Mutex<Option<xfm::Stream>>,
    links: usize,
    schemas: Vec<(Arc<str>, SchemaRef)>,
    summary: Option<Summary>,
}

type Batch = (Arc<str>, RecordBatch);

impl Stream {
    pub fn new(events: xfm::Stream) -> Self {
        Self { links: events.links().len(), events: Mutex::new(Some(events)), schemas: Vec::new(), summary: None }
    }

    /// Takes events until there are `enough` or the run has ended, and gives the batches among them.
    fn advance(&mut self, py: Python<'_>, enough: fn(&Self, &[Batch]) -> bool) -> PyResult<Vec<Batch>> {
        let mut batches = Vec::new();
        while !py.detach(|| self.advance_briefly(&mut batches, enough)).map_err(exception)? {
            py.check_signals().inspect_err(|_| self.close(py))?;
        }
        Ok(batches)
    }

    /// Whether it got there in the time.
    fn advance_briefly(
        &mut self,
        batches: &mut Vec<Batch>,
        enough: fn(&Self, &[Batch]) -> bool,
    ) -> Result<bool, Error> {
        let start = Instant::now();
        while !enough(self, batches) {
            let Some(events) = self.events() else { break };
            if start.elapsed() > SIGNAL_INTERVAL || !events.wait(SIGNAL_INTERVAL) {
                return Ok(false);
            }
            match events.next().transpose()? {
                Some(Event::Schema(link, schema)) => self.schemas.push((link, schema)),
                Some(Event::Batch(link, batch)) => batches.push((link, batch)),
                Some(Event::Done(summary)) => self.summary = Some(summary),
                None => break,
            }
        }
        Ok(true)
    }

    fn events(&mut self) -> &mut Option<xfm::Stream> {
        self.events.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Stream {
    fn schemas<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        self.advance(py, |stream, _| stream.schemas.len() == stream.links)?;
        self.schemas.iter().map(|(link, schema)| Ok((link.to_string(), schema.to_pyarrow(py)?))).collect()
    }

    fn next_batch<'py>(&mut self, py: Python<'py>) -> PyResult<Option<(String, Bound<'py, PyAny>)>> {
        let batch = self.advance(py, |_, batches| !batches.is_empty())?.pop();
        batch.map(|(link, batch)| Ok((link.to_string(), batch.to_pyarrow(py)?))).transpose()
    }

    /// Runs to the end, and gives a `RecordBatchReader` for each link.
    fn read_all<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        let mut batches = self.advance(py, |_, _| false)?;
        let reader = |(link, schema): &(Arc<str>, SchemaRef)| {
            let own: Vec<_> = batches.extract_if(.., |(other, _)| other == link).map(|(_, batch)| Ok(batch)).collect();
            let reader: Box<dyn RecordBatchReader + Send> = Box::new(RecordBatchIterator::new(own, schema.clone()));
            Ok((link.to_string(), reader.into_pyarrow(py)?))
        };
        self.schemas.iter().map(reader).collect()
    }

    /// As the command prints it, and as JSON, once the run has succeeded.
    fn summary(&self) -> Option<(String, String)> {
        self.summary.as_ref().map(|summary| (summary.to_string(), summary.to_json()))
    }

    fn close(&mut self, py: Python<'_>) {
        let Some(events) = self.events().take() else { return };
        // The run may need the interpreter in order to end.
        py.detach(|| {
            let (stopping, stopped) = mpsc::channel::<()>();
            let _ = std::thread::Builder::new().spawn(move || drop((events, stopping)));
            let _ = stopped.recv_timeout(STOPPING_TIME);
        });
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        Python::attach(|py| self.close(py));
    }
}
