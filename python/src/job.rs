//! A compiled job, and the settings of one run.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_pyarrow::{FromPyArrow, PyArrowType};
use pyo3::prelude::*;
use xfm::arrow_array::ffi_stream::RecordBatchStreamReader;
use xfm::arrow_schema::Schema;
use xfm::{Error, Input, PartitionBy, Run};

use crate::error::exception;
use crate::partitioning::Partitioning;
use crate::stream::Stream;
use crate::values::{Function, functions};

#[pyclass(frozen, module = "xfm._native")]
pub struct Job(xfm::Job);

/// An `xfm._settings.Settings`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    inputs: Vec<(Option<String>, Bound<'py, PyAny>)>,
    outputs: Vec<(String, PathBuf)>,
    params: Vec<(String, String)>,
    keep: Vec<String>,
    write_targets: bool,
    now: Option<String>,
    max_rejects: Option<u64>,
    threads: Option<usize>,
    memory: Option<usize>,
    block_bytes: Option<usize>,
    log: Py<PyAny>,
    partition: Option<(u32, u32)>,
    /// The input whose last column is its rows' lines.
    numbered: Option<String>,
}

impl Settings<'_> {
    fn into_run(self) -> PyResult<Run> {
        let mut run = Run::new();
        for (link, data) in self.inputs {
            let input = match data.extract::<PathBuf>() {
                Ok(path) => path.into(),
                Err(_) if link.is_some() && link == self.numbered => {
                    Input::numbered_batches(RecordBatchStreamReader::from_pyarrow_bound(&data)?)
                }
                Err(_) => Input::batches(RecordBatchStreamReader::from_pyarrow_bound(&data)?),
            };
            run = match link {
                Some(link) => run.input(link, input),
                None => run.only_input(input),
            };
        }
        run = self.outputs.into_iter().fold(run, |run, (link, path)| run.output(link, path));
        run = self.params.into_iter().fold(run, |run, (name, value)| run.param(name, value));
        run = self.keep.into_iter().fold(run, Run::keep);
        run = self.block_bytes.into_iter().fold(run, Run::block_bytes);
        run = self.now.into_iter().fold(run, Run::now);
        run = self.max_rejects.into_iter().fold(run, Run::max_rejects);
        run = self.threads.into_iter().fold(run, Run::threads);
        run = self.memory.into_iter().fold(run, Run::memory);
        run = self.partition.into_iter().fold(run, |run, (number, count)| run.partition(number, count));
        run = if self.write_targets { run.write_targets() } else { run };
        let log = self.log;
        Ok(run.on_log(move |line| {
            Python::attach(|py| {
                log.call1(py, (line,)).err().into_iter().for_each(|error| error.write_unraisable(py, None))
            });
        }))
    }
}

fn compiled(py: Python<'_>, compile: impl FnOnce() -> Result<xfm::Job, Error> + Send) -> PyResult<Job> {
    py.detach(compile).map(Job).map_err(exception)
}

#[pymethods]
impl Job {
    #[staticmethod]
    fn compile(py: Python<'_>, text: &str, path: PathBuf, custom: Vec<Function>) -> PyResult<Self> {
        compiled(py, || xfm::Job::compile_with(text, path, &functions(custom)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, custom: Vec<Function>) -> PyResult<Self> {
        compiled(py, || xfm::Job::load_with(path, &functions(custom)))
    }

    #[staticmethod]
    fn from_bundle(py: Python<'_>, bundle: &str, custom: Vec<Function>) -> PyResult<Self> {
        compiled(py, || xfm::Job::from_bundle(bundle, &functions(custom)))
    }

    fn only(&self, py: Python<'_>, transformer: &str) -> PyResult<Self> {
        compiled(py, || self.0.only(transformer))
    }

    fn to_bundle(&self) -> String {
        self.0.to_bundle()
    }

    fn sources(&self) -> Vec<&str> {
        self.0.sources().collect()
    }

    fn outputs(&self) -> Vec<&str> {
        self.0.outputs().collect()
    }

    fn params(&self) -> Vec<(&str, String)> {
        self.0.params().map(|(name, ty)| (name, ty.to_string())).collect()
    }

    fn warnings(&self) -> String {
        self.0.warnings().to_string()
    }

    fn stream(&self, settings: Settings<'_>) -> PyResult<Stream> {
        self.0.stream(settings.into_run()?).map(Stream::new).map_err(exception)
    }

    fn partitioning(
        &self,
        py: Python<'_>,
        settings: Settings<'_>,
        distributed: Vec<(String, PyArrowType<Schema>)>,
        columns: Option<Vec<String>>,
        single: bool,
    ) -> PyResult<Partitioning> {
        let by = if single { PartitionBy::Nothing } else { columns.map_or(PartitionBy::Script, PartitionBy::Columns) };
        let distributed: Vec<_> = distributed.into_iter().map(|(link, schema)| (link, Arc::new(schema.0))).collect();
        let run = settings.into_run()?;
        py.detach(|| self.0.partitioning(run, &distributed, &by)).map(Partitioning).map_err(exception)
    }
}
