//! `xfm run`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::{Error, Job, Progress, Run};
use bytesize::ByteSize;
use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Outcome, interrupt, terminal};

/// A run that ends sooner shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(700);

#[derive(Args)]
#[command(after_help = "\
Examples:
  xfm run totals.xfm sales.csv > totals.csv
  xfm run route.xfm -i orders=march.csv --out-dir out -p Limit=500")]
pub struct Arguments {
    /// The script
    job: PathBuf,
    #[command(flatten)]
    data: Data,
    /// Write a link to a file or table, or to - for standard output
    #[arg(short, long = "output", value_name = "LINK=PATH", value_parser = assignment)]
    outputs: Vec<(String, String)>,
    /// Write every other output into this folder, as LINK.csv
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Also write the summary to this file, as JSON
    #[arg(long, value_name = "FILE.json")]
    summary: Option<String>,
    /// Also write a page about the run: the job with its row counts, rejected rows, lineage and the script
    #[arg(long, value_name = "FILE.html")]
    report: Option<String>,
    /// Print no summary, warnings or progress
    #[arg(short, long)]
    quiet: bool,
}

/// The arguments that say what a job runs on. A golden case has them in `args.txt`.
#[derive(Args, Default)]
pub struct Data {
    /// The file for the job's only source, or - for standard input
    file: Option<String>,
    /// Read a source from this file or table
    #[arg(short, long = "input", value_name = "LINK=PATH", value_parser = assignment)]
    inputs: Vec<(String, String)>,
    /// Give a parameter its value
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    params: Vec<(String, String)>,
    /// Run just this transformer, reading its input link from a file
    #[arg(long, value_name = "TRANSFORMER")]
    only: Option<String>,
    /// Fix the clock, as in "2024-01-31 09:05:00"
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
    /// Fail the job once more than N rows have been rejected
    #[arg(long, value_name = "N")]
    max_rejects: Option<u64>,
    /// Use N threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Spill rows to disk beyond this much memory, as in 512MiB [default: 2GiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or("it needs a name, then `=`, then a value")
}

impl Data {
    /// Loads the job and says how to run it. `locate` gives the place of a path on the command line.
    pub fn prepare(&self, script: &std::path::Path, locate: impl Fn(&str) -> String) -> Result<(Job, Run), Error> {
        let job = Job::load(script)?;
        let job = self.only.as_ref().map(|transformer| job.only(transformer)).transpose()?.unwrap_or(job);
        let mut run = self.file.iter().fold(Run::new(), |run, file| run.only_input(locate(file)));
        run = self.inputs.iter().fold(run, |run, (link, path)| run.input(link, locate(path)));
        run = self.params.iter().fold(run, |run, (name, value)| run.param(name, value));
        run = self.now.iter().fold(run, Run::now);
        run = self.max_rejects.into_iter().fold(run, Run::max_rejects);
        run = self.threads.into_iter().map(usize::from).fold(run, Run::threads);
        run = self.memory.into_iter().map(|size| size.as_u64().try_into().unwrap_or(usize::MAX)).fold(run, Run::memory);
        Ok((job, run))
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (job, mut run) = arguments.data.prepare(&arguments.job, str::to_owned)?;
    run = arguments.outputs.iter().fold(run, |run, (link, path)| run.output(link, path));
    run = arguments.out_dir.iter().fold(run, Run::out_dir);
    run = arguments.summary.iter().fold(run, Run::summary_file);
    run = run.on_log(|line| terminal::note(format_args!("{line}\n")));
    if !arguments.quiet {
        terminal::show_report(job.warnings());
    }

    // Rows on the terminal would run into the bar.
    let shows_rows = std::io::stdout().is_terminal() && job.prints_rows(&run);
    let bar = (!arguments.quiet && !shows_rows && std::io::stderr().is_terminal()).then(progress_bar);
    if let Some(bar) = bar.clone() {
        run = run.on_progress(move |progress| advance(&bar, progress));
    }
    let clear_bar = move || bar.iter().for_each(ProgressBar::finish_and_clear);
    run = run.interrupt(interrupt::flag(clear_bar.clone()));
    let result = match &arguments.report {
        Some(page) => job.run_with_report(run, page),
        None => job.run(run),
    };
    clear_bar();

    let summary = result?;
    if !arguments.quiet {
        terminal::note(summary);
    }
    Ok(ExitCode::SUCCESS)
}

fn progress_bar() -> ProgressBar {
    ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden())
}

fn advance(bar: &ProgressBar, progress: Progress) {
    if bar.is_hidden() && bar.elapsed() > QUIET_TIME {
        let template = match progress.bytes_in_all {
            Some(_) => "{wide_bar} {bytes} of {total_bytes}, {elapsed}",
            None => "{spinner} {bytes}, {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_length(progress.bytes_in_all.unwrap_or(0));
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.set_position(progress.bytes_read);
    bar.tick();
}
