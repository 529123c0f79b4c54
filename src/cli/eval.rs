//! `xfm eval`.

use std::process::ExitCode;

use clap::Args;
use xfm::Run;

use super::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The expression. It may call the standard library
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// Fix the clock, as in "2024-01-31 09:05:00"
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let run = arguments.now.iter().fold(Run::new(), Run::now).on_log(|line| terminal::note(format_args!("{line}\n")));
    let (value, warnings) = xfm::eval(&arguments.expression, &run)?;
    terminal::show_report(&warnings);
    terminal::print(if value.is_null() { "NULL\n".to_owned() } else { format!("{value}\n") })?;
    Ok(ExitCode::SUCCESS)
}
