//! The command line: a thin front on the library, with a module for each subcommand.

mod check;
mod completions;
mod diff;
mod eval;
mod explain;
mod fmt;
mod functions;
mod import;
mod init;
mod interrupt;
#[cfg(feature = "lsp")]
mod lsp;
mod repl;
mod run;
mod terminal;
mod test;
mod trace;

use std::ffi::OsString;
use std::process::ExitCode;

use crate::Error;
use clap::{Parser, Subcommand};

/// IBM DataStage's Transformer stage as a small language: write, test and run it with no server.
#[derive(Parser)]
#[command(name = "xfm", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  xfm run totals.xfm sales.csv > totals.csv
  xfm eval 'Field(\"a/b/c\", \"/\", 2)'
  xfm test examples

Exit status: 0 done, 1 the data or the run failed, 2 the script or the command line is wrong.";

#[derive(Subcommand)]
enum Command {
    /// Run a job
    Run(run::Arguments),
    /// Compile jobs without reading any data
    Check(check::Arguments),
    /// Lay scripts out in the standard style
    Fmt(fmt::Arguments),
    /// Print the value of an expression, or start a prompt
    Eval(eval::Arguments),
    /// List the functions, or describe one
    Functions(functions::Arguments),
    /// Run golden cases, and compare their output with what is expected
    Test(test::Arguments),
    /// Show what a transformer does with each row
    Trace(trace::Arguments),
    /// Show each link's columns and where they come from
    Explain(explain::Arguments),
    /// Print a starter job for a data file
    Init(init::Arguments),
    /// Turn DataStage exports into scripts
    Import(import::Arguments),
    /// Compare two files of rows by value
    Diff(diff::Arguments),
    /// Serve an editor over the Language Server Protocol
    #[cfg(feature = "lsp")]
    Lsp(lsp::Arguments),
    /// Print the script with which a shell completes these commands
    Completions(completions::Arguments),
}

/// The exit status of a command that has said what it had to, or the error that ended it.
type Outcome = Result<ExitCode, Error>;

/// Runs the `xfm` command. `arguments` start with the program's name.
///
/// It is for a program's `main`: it handles Ctrl-C, and it ends the process on `--help` or a usage error.
pub fn command(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let outcome = match Cli::try_parse_from(&arguments)
        .unwrap_or_else(|error| without_passwords(error, &arguments).exit())
        .command
    {
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Functions(arguments) => functions::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Trace(arguments) => trace::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        #[cfg(feature = "lsp")]
        Command::Lsp(arguments) => lsp::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        terminal::show_error(&error);
        error.exit_code().into()
    })
}

/// A usage error repeats the argument at fault, which may be a URL with a password.
fn without_passwords(error: clap::Error, arguments: &[OsString]) -> clap::Error {
    let hidden = arguments.iter().map(|argument| crate::formats::redact(&argument.to_string_lossy()));
    Cli::try_parse_from(hidden).err().unwrap_or(error)
}
