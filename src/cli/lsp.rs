//! `xfm lsp`.

use std::process::ExitCode;

use clap::Args;
use xfm::Error;

use super::Outcome;

#[derive(Args)]
pub struct Arguments {
    /// Speak over standard input and output, which is the only way. Some editors always pass this
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub fn run(_: &Arguments) -> Outcome {
    xfm::lsp::serve().map_err(|error| Error::io("go on serving", &error))?;
    Ok(ExitCode::SUCCESS)
}
