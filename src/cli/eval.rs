//! `xfm eval`.

use std::process::ExitCode;

use crate::{Error, Run, Value};
use clap::Args;

use super::{Outcome, repl, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The expression. It may call the standard library. With none, expressions are read from a prompt or a pipe
    #[arg(allow_hyphen_values = true)]
    expression: Option<String>,
    /// Fix the clock, as in "2024-01-31 09:05:00"
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let run = arguments.now.iter().fold(Run::new(), Run::now).on_log(|line| terminal::note(format_args!("{line}\n")));
    let Some(expression) = &arguments.expression else { return repl::run(run) };
    let (value, warnings) = crate::eval(expression, &run)?;
    terminal::show_report(&warnings);
    print(&value)?;
    Ok(ExitCode::SUCCESS)
}

pub fn print(value: &Value) -> Result<(), Error> {
    terminal::print(if value.is_null() { "NULL\n".to_owned() } else { format!("{value}\n") })
}
