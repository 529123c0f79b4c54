//! Python's callables as custom functions, and the values that they take and give.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDate, PyDateTime, PyFloat, PyInt, PyString, PyTime, PyTuple, PyType};
use xfm::chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use xfm::{BoxError, Functions, Type, Value};

/// An `xfm.Function`.
#[derive(FromPyObject)]
pub struct Function {
    signature: String,
    body: Py<PyAny>,
    pure: bool,
}

pub fn functions(all: Vec<Function>) -> Functions {
    all.into_iter().fold(Functions::new(), |functions, Function { signature, body, pure }| {
        let call = move |arguments: &[Value]| {
            Python::attach(|py| {
                let arguments: Vec<_> = arguments.iter().map(|value| to_python(py, value)).collect::<Result<_, _>>()?;
                Ok(from_python(&body.bind(py).call1(PyTuple::new(py, arguments)?)?)?)
            })
        };
        if pure { functions.pure(signature, call) } else { functions.stateful(signature, call) }
    })
}

fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

fn to_python<'py>(py: Python<'py>, value: &Value) -> Result<Bound<'py, PyAny>, BoxError> {
    Ok(match value.ty() {
        _ if value.is_null() => Ok(py.None().into_bound(py)),
        Type::TRUTH => value.get::<bool>()?.into_bound_py_any(py),
        Type::Int(xfm::IntType::U64) => value.get::<u64>()?.into_bound_py_any(py),
        Type::Int(_) => value.get::<i64>()?.into_bound_py_any(py),
        // Through text, which has room for all 38 digits.
        Type::Decimal(_) => decimal_class(py)?.call1((value.to_string(),)),
        Type::Float | Type::Double => value.get::<f64>()?.into_bound_py_any(py),
        Type::Binary(_) => value.get::<Vec<u8>>()?.into_bound_py_any(py),
        Type::Date => value.get::<NaiveDate>()?.into_bound_py_any(py),
        Type::Time(_) => value.get::<NaiveTime>()?.into_bound_py_any(py),
        Type::Timestamp(_) => value.get::<NaiveDateTime>()?.into_bound_py_any(py),
        Type::Char(_) | Type::VarChar(_) | Type::Null => value.text().into_bound_py_any(py),
    }?)
}

fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if object.is_none() {
        Value::null(Type::Null)
    } else if let Ok(text) = object.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(truth) = object.cast::<PyBool>() {
        truth.is_true().into()
    } else if object.is_instance_of::<PyInt>() {
        object.extract::<i64>().map_or_else(|_| object.to_string().into(), Value::from)
    } else if let Ok(number) = object.cast::<PyFloat>() {
        number.value().into()
    } else if object.is_instance(decimal_class(object.py())?)? {
        object.call_method1("__format__", ("f",))?.extract::<String>()?.into()
    } else if object.is_instance_of::<PyDateTime>() {
        object.extract::<NaiveDateTime>()?.into()
    } else if object.is_instance_of::<PyDate>() {
        object.extract::<NaiveDate>()?.into()
    } else if object.is_instance_of::<PyTime>() {
        object.extract::<NaiveTime>()?.into()
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        bytes.as_bytes().to_vec().into()
    } else {
        return Err(PyTypeError::new_err(format!("xfm has no type for the result, a {}", object.get_type().name()?)));
    })
}
