//! `xfm test`.

mod case;
mod difference;
mod junit;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use crate::Error;
use crate::inspect::Coverage;
use clap::Args;

use self::case::{Case, Verdict};
use self::junit::Tested;
use super::{Outcome, terminal};

/// The folder beside a job whose folders are cases of that job.
const CASES: &str = "cases";

#[derive(Args)]
#[command(after_help = "\
A case is a folder with job.xfm, its input files, an optional args.txt (one argument a line), and expected/LINK.csv for
each output to compare. One that must be refused has expected/error.txt: the exit status, then one fragment of the
message a line. A job may have many cases: each folder in a cases/ beside it is one, with no job.xfm of its own.")]
pub struct Arguments {
    /// Folders to search for cases
    #[arg(default_value = ".", value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Make each case's present output its expected one
    #[arg(long)]
    bless: bool,
    /// List the branches, conditions and links that no case reached
    #[arg(long)]
    coverage: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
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

    let (mut tested, mut failed) = (Vec::new(), 0);
    let mut coverage = arguments.coverage.then(Coverage::default);
    for case in &cases {
        let (name, started) = (case.folder.display().to_string(), Instant::now());
        let verdict = case.run(arguments.bless, coverage.as_mut());
        let (word, details) = match &verdict {
            Verdict::Passed => ("ok", ""),
            Verdict::Blessed(changes) => ("blessed", changes.as_str()),
            Verdict::Failed(why) => {
                failed += 1;
                ("FAILED", why.as_str())
            }
        };
        let details: String = details.lines().map(|line| format!("    {line}\n")).collect();
        terminal::print(format_args!("{word:7} {name}\n{details}"))?;
        tested.push(Tested { name, verdict, time: started.elapsed() });
    }
    terminal::print(format_args!("{} passed, {failed} failed\n", cases.len() - failed))?;
    coverage.iter().try_for_each(terminal::print)?;
    if let Some(path) = &arguments.junit {
        std::fs::write(path, junit::document(&tested))
            .map_err(|error| Error::io(format_args!("write {}", path.display()), &error))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Hidden folders and links to folders are not searched.
fn find_cases(folder: &Path, cases: &mut Vec<Case>) -> std::io::Result<()> {
    if folder.is_file() && folder.ends_with(case::SCRIPT) {
        let parent = folder.parent().filter(|parent| *parent != Path::new(""));
        return find_cases(parent.unwrap_or(Path::new(".")), cases);
    }
    cases.extend(script_of(folder).map(|script| Case { folder: folder.to_owned(), script }));
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.file_name().to_string_lossy().starts_with('.')
    });
    entries.sort_by_key(std::fs::DirEntry::file_name);
    entries.iter().try_for_each(|entry| find_cases(&entry.path(), cases))
}

/// The job that a folder is a case of, if it is one. A job that has `cases` is itself one only if it expects something.
fn script_of(folder: &Path) -> Option<PathBuf> {
    let own = folder.join(case::SCRIPT);
    if own.is_file() {
        return (!folder.join(CASES).is_dir() || folder.join("expected").is_dir()).then_some(own);
    }
    let is_in_cases = |folder: &Path| folder.parent().is_some_and(|parent| parent.ends_with(CASES));
    let folder = if is_in_cases(folder) { folder.to_owned() } else { folder.canonicalize().ok()? };
    Some(folder.parent()?.with_file_name(case::SCRIPT)).filter(|shared| is_in_cases(&folder) && shared.is_file())
}
