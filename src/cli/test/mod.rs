//! `xfm test`.

mod case;
mod difference;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use xfm::Error;

use self::case::{Case, Verdict};
use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
A case is a folder with job.xfm, its input files, an optional args.txt (one argument a line), and expected/LINK.csv for
each output to compare. One that must be refused has expected/error.txt: the exit status, then one fragment of the
message a line.")]
pub struct Arguments {
    /// Folders to search for cases
    #[arg(default_value = ".", value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Make each case's present output its expected one
    #[arg(long)]
    bless: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut cases = Vec::new();
    for folder in &arguments.folders {
        let before = cases.len();
        find_cases(folder, &mut cases)
            .map_err(|error| Error::Usage(format!("cannot search {}: {error}", folder.display())))?;
        if cases.len() == before {
            return Err(Error::Usage(format!(
                "{} has no case: a case is a folder with a job.xfm in it",
                folder.display()
            )));
        }
    }

    let mut failed = 0;
    for case in &cases {
        let (word, details) = match case.run(arguments.bless) {
            Verdict::Passed => ("ok", String::new()),
            Verdict::Blessed(changes) => ("blessed", changes),
            Verdict::Failed(why) => {
                failed += 1;
                ("FAILED", why)
            }
        };
        let details: String = details.lines().map(|line| format!("    {line}\n")).collect();
        terminal::print(format_args!("{word:7} {}\n{details}", case.folder.display()))?;
    }
    terminal::print(format_args!("{} passed, {failed} failed\n", cases.len() - failed))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Hidden folders and links to folders are not searched.
fn find_cases(folder: &Path, cases: &mut Vec<Case>) -> std::io::Result<()> {
    if folder.is_file() && folder.ends_with(case::SCRIPT) {
        cases.push(Case { folder: folder.with_file_name("") });
        return Ok(());
    }
    if folder.join(case::SCRIPT).is_file() {
        cases.push(Case { folder: folder.to_owned() });
    }
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.file_name().to_string_lossy().starts_with('.')
    });
    entries.sort_by_key(std::fs::DirEntry::file_name);
    entries.iter().try_for_each(|entry| find_cases(&entry.path(), cases))
}
