//! `xfm lsp`.

use std::process::ExitCode;

use crate::Error;
use clap::Args;

use super::Outcome;

#[derive(Args)]
pub struct Arguments {
    /// Speak over standard input and output, which is the only way. Some editors always pass this
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub fn run(_: &Arguments) -> Outcome {
    crate::lsp::serve().map_err(|error| Error::io("go on serving", &error))?;
    Ok(ExitCode::SUCCESS)
}
