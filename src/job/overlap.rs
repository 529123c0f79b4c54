//! Refuses the ways of writing to an input that nobody means. Naming one file as both source and target is fine.

use std::path::{Path, PathBuf};

use super::bind::Endpoint;
use super::{Error, Job};
use crate::formats::Location;

impl Job {
    /// Refuses to write `what` over the script, or over a file that it uses.
    pub(crate) fn protect_scripts(&self, what: &str, location: Location<'_>) -> Result<(), Error> {
        let Some(written) = location.path().canonicalize().ok().filter(|path| path.is_file()) else { return Ok(()) };
        // The standard modules have bare names, and no files.
        let names = self.modules.files.iter().map(|module| &module.name).enumerate();
        let mut scripts = names.filter(|(index, name)| *index == 0 || name.ends_with(".xfm"));
        match scripts.find(|(_, name)| Path::new(name).canonicalize().is_ok_and(|script| script == written)) {
            Some((_, name)) => {
                Err(Error::Usage(format!("{what} would replace the script {name}; write it somewhere else")))
            }
            None => Ok(()),
        }
    }
}

pub fn refuse(
    job: &Job,
    sources: &[Endpoint],
    targets: &[Endpoint],
    summary: Option<Location<'_>>,
) -> Result<(), Error> {
    summary.into_iter().try_for_each(|summary| job.protect_scripts("the summary", summary))?;
    targets.iter().try_for_each(|target| job.protect_scripts(&format!("`{}`", target.name), target.location()))?;
    let existing = |location: Location<'_>| location.path().canonicalize().ok();
    let summary = summary.and_then(existing);
    let written: Vec<_> = targets.iter().filter_map(|target| Some((existing(target.location())?, target))).collect();
    for source in sources.iter().filter(|_| summary.is_some() || !written.is_empty()) {
        // A location that gives no files is reported when it is opened.
        let files = source.location().files().unwrap_or_default();
        let files: Vec<PathBuf> = files.iter().flatten().filter_map(|file| file.canonicalize().ok()).collect();
        if summary.as_ref().is_some_and(|summary| summary.is_file() && files.contains(summary)) {
            return Err(Error::Usage(format!("the summary would replace the file that `{}` reads", source.name)));
        }
        if let Some((_, target)) = written.iter().find(|(path, _)| files.len() > 1 && files.contains(path)) {
            return Err(Error::Usage(format!(
                "`{}` is written to {}, which the pattern of `{}` matches, so each run would read the last one's rows \
                 again; write it somewhere else",
                target.name,
                target.location(),
                source.name
            )));
        }
    }
    Ok(())
}
