//! `xfm check`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::{Error, Job};
use clap::Args;

use super::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The scripts
    #[arg(required = true)]
    jobs: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut failed = 0;
    for path in &arguments.jobs {
        match Job::load(path)
            .map(|job| job.check())
            .and_then(|report| if report.has_errors() { Err(Error::Script(report)) } else { Ok(report) })
        {
            Ok(warnings) => terminal::show_report(&warnings),
            Err(error) => {
                terminal::show_error(&error);
                failed += 1;
            }
        }
    }
    if arguments.jobs.len() > 1 {
        terminal::note(format_args!(
            "{} checked, {failed} with errors\n",
            terminal::counted(arguments.jobs.len(), "job")
        ));
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::from(2) })
}
