//! The library's errors as the package's exceptions.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, import_exception};
use xfm::Error;

import_exception!(xfm._errors, RunError);
import_exception!(xfm._errors, ScriptError);
import_exception!(xfm._errors, UsageError);

pub fn exception(error: Error) -> PyErr {
    let text = error.to_string();
    match error {
        Error::Script(_) => ScriptError::new_err(text),
        Error::Usage(_) => UsageError::new_err(text),
        Error::Run(failure) => RunError::new_err((text, failure.message, failure.file, failure.line)),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => RunError::new_err((text.clone(), text)),
    }
}
