//! Standard output and standard error, without the panic that `println!` gives on a closed pipe.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use crate::{Error, Report};

/// Writes data to standard output.
pub fn print(text: impl Display) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Error::OutputClosed,
        _ => Error::io("write to standard output", &error),
    })
}

/// Writes to standard error. If that fails there is nobody left to tell.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

pub fn show_report(report: &Report) {
    if !report.is_empty() {
        note(report.render(has_colour()));
    }
}

pub fn show_error(error: &Error) {
    if !matches!(error, Error::OutputClosed) {
        note(error.render(has_colour()));
    }
}

pub fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
