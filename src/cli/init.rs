//! `xfm init`.

use std::process::ExitCode;

use clap::Args;

use super::run::assignment;
use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
Examples:
  xfm init sales.csv > job.xfm
  xfm init extract.txt --with header=false --with encoding=latin1
  xfm init shop.db --with table=orders")]
pub struct Arguments {
    /// The data: a file, a glob or a database
    file: String,
    /// Give the source an option, such as header, delimiter, encoding, skip, null, sheet or table
    #[arg(short = 'w', long = "with", value_name = "NAME=VALUE", value_parser = assignment)]
    options: Vec<(String, String)>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    terminal::print(crate::starter::starter_job(&arguments.file, &arguments.options)?)?;
    Ok(ExitCode::SUCCESS)
}
