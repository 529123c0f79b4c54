//! `xfm explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::run::Data;
use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
It reads no row. It opens the sources only for --bytecode, if an input is given, or if one has no column block.")]
pub struct Arguments {
    /// The script
    job: PathBuf,
    /// List the instructions that a run would execute
    #[arg(long)]
    bytecode: bool,
    /// Draw the stages and links, as a Mermaid flowchart
    #[arg(long, conflicts_with = "bytecode")]
    graph: bool,
    #[command(flatten)]
    data: Data,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (job, run) = arguments.data.prepare(&arguments.job, str::to_owned)?;
    terminal::show_report(job.warnings());
    terminal::print(match arguments {
        Arguments { graph: true, .. } => job.to_mermaid(),
        Arguments { bytecode: true, .. } => job.bytecode(run)?,
        _ => job.explain(run)?,
    })?;
    Ok(ExitCode::SUCCESS)
}
