//! `xfm import`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::Error;
use crate::import::{Report, Unreadable, import};
use clap::Args;

use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
Examples:
  xfm import Payroll.dsx --out-dir jobs
  xfm import exports/ --out-dir jobs --report jobs/report.json

Exit status: 0 done, even if some jobs are partial; 1 an export could not be read.")]
pub struct Arguments {
    /// Exports (.dsx, XML, .isx, Cloud Pak JSON or zip), or folders of them
    #[arg(required = true, value_name = "EXPORT")]
    exports: Vec<PathBuf>,
    /// The folder for the scripts, one for each job
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Also write each job's status, gaps and notes to this file
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let report_file = arguments.report.as_deref().and_then(|path| path.canonicalize().ok());
    if report_file.is_some() && arguments.exports.iter().any(|export| export.canonicalize().ok() == report_file) {
        return Err(Error::Usage("--report names one of the exports, and would replace it".into()));
    }
    let cannot_write = |path: &Path, error| Error::io(format_args!("write {}", path.display()), &error);
    let report =
        import(&arguments.exports, &arguments.out_dir).map_err(|error| cannot_write(&error.path, error.source))?;
    if report.unreadable.is_empty() || !report.jobs.is_empty() {
        terminal::note(&report);
    }
    for Unreadable { export, reason } in &report.unreadable {
        terminal::note(format_args!("error: cannot import {export}: {reason}\n"));
    }
    if let Some(path) = &arguments.report {
        write_report(path, &report).map_err(|error| cannot_write(path, error))?;
    }
    Ok(if report.unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_report(path: &Path, report: &Report) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    serde_json::to_writer_pretty(&mut file, report)?;
    writeln!(file)?;
    file.flush()
}
