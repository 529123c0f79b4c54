//! `xfm._native`: a thin front on the library. The classes that users see are in Python, beside it.

mod error;
mod job;
mod partitioning;
mod stream;
mod values;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{job::Job, partitioning::Partitioning, stream::Stream};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `xfm` command, and gives its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| xfm::command(arguments));
        // An `ExitCode` can only be compared.
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
    }
}
