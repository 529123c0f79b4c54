//! Turns DataStage exports into scripts.
//!
//! [`read`] gives one job model for every format, [`containers`] flattens it, [`convert`] writes script text, and
//! [`checked`] compiles that text and marks what fails. So a job that is reported complete compiles, and whatever
//! was left out is named both in its script and in the report.

mod checked;
mod containers;
mod convert;
mod expression;
mod model;
mod project;
mod properties;
mod read;
mod report;
pub(crate) mod secrets;

use std::fs::{self, File};
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

pub use read::ReadError;
pub use report::{JobReport, Report, Status, Unreadable};

use convert::{Names, file_name};
use project::Project;

/// A script could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {source}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub source: io::Error,
}

/// Writes a script into `out_dir` for each parallel job of the exports. A folder stands for every export below it.
///
/// An export that cannot be read is listed in the report, and does not stop the others.
pub fn import(exports: &[PathBuf], out_dir: &Path) -> Result<Report, WriteError> {
    let mut report = Report::default();
    let project = Project::load(exports, &mut report.unreadable);
    let mut names = Names::default();
    let failed = |path: &Path| {
        let path = path.to_owned();
        |source| WriteError { path, source }
    };
    fs::create_dir_all(out_dir).map_err(failed(out_dir))?;
    project.convert(|mut job, text| {
        if let Some(text) = text {
            let name = format!("{}.xfm", names.unique(&file_name(&job.name)).0);
            let path = out_dir.join(&name);
            report.backups.extend(write_script(&path, &text).map_err(failed(&path))?);
            job.script = Some(name);
        }
        report.jobs.push(job);
        Ok(())
    })?;
    Ok(report)
}

/// Converts an export that is in memory, and gives each job with its script, if it has one.
///
/// `name` is for a Cloud Pak flow, which does not hold its own.
pub fn convert_export(export: &[u8], name: &str) -> Result<Vec<(JobReport, Option<String>)>, ReadError> {
    let mut contents = model::Export::default();
    read::read(Cursor::new(export), name, &mut contents)?;
    let mut jobs = Vec::new();
    Project::of(name, contents).convert(|job, text| {
        jobs.push((job, text));
        Ok::<_, ReadError>(())
    })?;
    Ok(jobs)
}

/// A different file in the script's place may hold someone's edits, so it is renamed, and its new path is given.
/// A symbolic link is renamed too, and never written through.
fn write_script(path: &Path, text: &str) -> io::Result<Option<PathBuf>> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let mut backup = None;
    if exists(path) {
        if path.is_file() && fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(None);
        }
        let free = (1..).map(|number| path.with_extension(format!("xfm.{number}.bak"))).find(|path| !exists(path));
        fs::rename(path, backup.insert(free.unwrap_or_default()))?;
    }
    File::create_new(path)?.write_all(text.as_bytes())?;
    Ok(backup)
}
