//! Refuses the two ways of writing to an input that nobody means. Naming one file as both source and target is fine.

use std::path::PathBuf;

use super::Error;
use super::bind::Endpoint;
use crate::formats::Location;

pub fn refuse(sources: &[Endpoint], targets: &[Endpoint], summary: Option<Location<'_>>) -> Result<(), Error> {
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
