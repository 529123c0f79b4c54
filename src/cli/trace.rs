//! `xfm trace`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::inspect::TraceRequest;
use clap::Args;

use super::run::Data;
use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
Examples:
  xfm trace totals.xfm --rows 3-8
  xfm trace totals.xfm --where 'Cust_Id = 7' --show Units,svSum,svTotal")]
pub struct Arguments {
    /// The script
    job: PathBuf,
    /// The transformer to trace, if the job has several
    #[arg(short, long, value_name = "NAME")]
    transformer: Option<String>,
    /// Show these of its input rows: 5, 3-8 or 100-
    #[arg(long, value_name = "RANGE", value_parser = range, default_value = "1-", hide_default_value = true)]
    rows: RangeInclusive<u64>,
    /// Show the rows for which this is true. It may read columns and variables
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// Show these columns, variables and links, or * for everything
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    show: Vec<String>,
    /// Stop after this many lines
    #[arg(long, value_name = "LINES", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print each value on a line of its own
    #[arg(short = 'x', long)]
    vertical: bool,
    #[command(flatten)]
    data: Data,
}

fn range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), if last.trim().is_empty() { Ok(u64::MAX) } else { last.trim().parse() }) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write 5, 3-8 or 100-; the first row is 1"),
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (job, run) = arguments.data.prepare(&arguments.job, str::to_owned)?;
    terminal::show_report(job.warnings());
    let request = TraceRequest {
        transformer: arguments.transformer.clone(),
        rows: arguments.rows.clone(),
        condition: arguments.condition.clone(),
        shown: arguments.show.iter().map(|name| name.trim().to_owned()).collect(),
        max_lines: arguments.limit as usize,
    };
    let trace = job.trace(run, request)?;
    terminal::print(if arguments.vertical { trace.vertical() } else { trace.to_string() })?;
    trace.error.map_or(Ok(ExitCode::SUCCESS), Err)
}
