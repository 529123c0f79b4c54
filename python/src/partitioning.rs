//! How a job runs by partition, for `xfm.spark`.

use arrow_pyarrow::{PyArrowType, ToPyArrow};
use pyo3::prelude::*;
use xfm::arrow_array::{Array, RecordBatch};

#[pyclass(frozen, module = "xfm._native")]
pub struct Partitioning(pub xfm::Partitioning);

#[pymethods]
impl Partitioning {
    fn source(&self) -> &str {
        &self.0.source
    }

    fn key_columns(&self) -> Vec<usize> {
        self.0.keys.iter().map(|key| key.column).collect()
    }

    /// Each column, whether it descends, and whether its NULLs come first.
    fn order(&self) -> Vec<(usize, bool, bool)> {
        self.0.order.iter().map(|key| (key.column, key.descending, key.nulls_first)).collect()
    }

    fn keys_are_plain(&self) -> bool {
        self.0.keys_are_plain
    }

    fn columns(&self) -> Vec<usize> {
        self.0.columns.clone()
    }

    fn needs_lines(&self) -> bool {
        self.0.needs_lines
    }

    /// Each link's name and schema, and whether every partition repeats it.
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&str, Bound<'py, PyAny>, bool)>> {
        self.0.outputs.iter().map(|link| Ok((&*link.name, link.schema.to_pyarrow(py)?, link.repeated))).collect()
    }

    fn encode<'py>(&self, py: Python<'py>, batch: PyArrowType<RecordBatch>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        py.detach(|| self.0.encode(&batch.0)).iter().map(|keys| keys.to_data().to_pyarrow(py)).collect()
    }
}
