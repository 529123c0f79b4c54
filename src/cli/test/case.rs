//! One golden case: running it, and comparing or blessing what it wrote.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::inspect::Coverage;
use clap::Parser;

use super::difference;
use crate::cli::run::Data;

pub const SCRIPT: &str = "job.xfm";

pub struct Case {
    pub folder: PathBuf,
    /// In its folder, or beside the `cases` that its folder is in.
    pub script: PathBuf,
}

pub enum Verdict {
    Passed,
    /// With what changed.
    Blessed(String),
    Failed(String),
}

#[derive(Parser)]
#[command(name = "args.txt", no_binary_name = true, disable_help_flag = true)]
struct ArgsFile {
    #[command(flatten)]
    data: Data,
}

type Files = BTreeMap<OsString, Vec<u8>>;

impl Case {
    pub fn run(&self, bless: bool, coverage: Option<&mut Coverage>) -> Verdict {
        self.judge(bless, coverage).unwrap_or_else(|error| Verdict::Failed(error.to_string()))
    }

    fn judge(&self, bless: bool, coverage: Option<&mut Coverage>) -> io::Result<Verdict> {
        let arguments = self.optional_text("args.txt")?.unwrap_or_default();
        let data =
            ArgsFile::try_parse_from(arguments.lines().filter(|line| !line.is_empty())).map_err(io::Error::other)?.data;
        let out = tempfile::tempdir()?;
        let result = data.prepare(&self.script, |path| self.locate(path)).and_then(|(job, run)| {
            let (job, run) = (job.in_folder(&self.folder), run.out_dir(out.path()));
            match coverage {
                Some(coverage) => coverage.run(&job, run),
                None => job.run(run),
            }
        });

        Ok(match (self.optional_text("expected/error.txt")?, result) {
            (Some(refusal), Err(error)) => self.judge_refusal(&refusal, &error),
            (Some(_), Ok(_)) => {
                Verdict::Failed("the job succeeded, but expected/error.txt says that it is refused".to_owned())
            }
            (None, Err(error)) => Verdict::Failed(error.to_string()),
            (None, Ok(_)) => self.judge_outputs(&csv_files(out.path())?, bless)?,
        })
    }

    /// A path in `args.txt` starts at the case's folder.
    fn locate(&self, path: &str) -> String {
        let is_url = path.split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1);
        if is_url { path.to_owned() } else { self.folder.join(path).display().to_string() }
    }

    fn optional_text(&self, name: &str) -> io::Result<Option<String>> {
        match fs::read(self.folder.join(name)) {
            Ok(bytes) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(io::Error::other(format!("cannot read {name}: {error}"))),
        }
    }

    fn judge_refusal(&self, refusal: &str, error: &Error) -> Verdict {
        let mut lines = refusal.lines();
        // The case's own name must not be what satisfies a fragment.
        let message = error.to_string().replace(&*self.folder.join("").to_string_lossy(), "");
        let mut problems = Vec::new();
        let (wanted, status) = (lines.next().unwrap_or_default().trim(), error.exit_code().to_string());
        if wanted != status {
            problems.push(format!("the exit status is {status}, and expected/error.txt starts with \"{wanted}\"\n"));
        }
        let missing = lines.filter(|fragment| !message.to_lowercase().contains(&fragment.to_lowercase()));
        problems.extend(missing.map(|fragment| format!("the message lacks \"{fragment}\"\n")));
        if problems.is_empty() { Verdict::Passed } else { Verdict::Failed(problems.concat() + &message) }
    }

    fn judge_outputs(&self, actual: &Files, bless: bool) -> io::Result<Verdict> {
        let folder = self.folder.join("expected");
        let expected = if folder.is_dir() { csv_files(&folder)? } else { Files::new() };
        if expected.is_empty() && !bless {
            return Ok(Verdict::Failed(
                "it expects nothing yet: check the job's output, then run `xfm test --bless`".to_owned(),
            ));
        }
        // A case that names only some outputs keeps to those.
        let names = if expected.is_empty() { actual.keys() } else { expected.keys() };
        let (mut report, mut stale) = (String::new(), false);
        for name in names {
            let shown = name.to_string_lossy();
            let Some(actual) = actual.get(name) else {
                report += &format!("expected/{shown} is not an output of the job: rename or remove it\n");
                stale = true;
                continue;
            };
            let actual = match expected.get(name) {
                Some(expected) => difference::comparable(actual, expected),
                None => actual.into(),
            };
            match expected.get(name) {
                Some(expected) if **expected == *actual => continue,
                Some(expected) => report += &difference::describe(&shown, expected, &actual),
                None => report += &format!("expected/{shown} is new\n"),
            }
            if bless {
                replace(&folder.join(name), &actual)?;
            }
        }
        Ok(match report {
            report if report.is_empty() => Verdict::Passed,
            report if bless && !stale => Verdict::Blessed(report),
            report => Verdict::Failed(report),
        })
    }
}

fn csv_files(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "csv") {
            files.insert(entry.file_name(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create(path)?.write_all(content)
}
