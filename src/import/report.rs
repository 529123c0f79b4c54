//! What an import did, job by job, and the summary that sizes a migration.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::convert::{Script, Site};
use super::model::{Design, Skipped, Stage};

/// How many names or blockers the summary lists of one kind. The report has them all.
const LISTED: usize = 20;

/// It is serialized as the JSON report, and displayed as the summary.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub jobs: Vec<JobReport>,
    pub unreadable: Vec<Unreadable>,
    /// The new names of the files that stood where scripts were written.
    #[serde(skip)]
    pub backups: Vec<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Unreadable {
    pub export: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The script compiles, and nothing is left out.
    Complete,
    /// Something is marked `unsupported` in the script.
    Partial,
    /// It is not a parallel job, and has no script.
    Skipped,
}

#[derive(Debug, Serialize)]
pub struct JobReport {
    pub name: String,
    /// Relative to the output folder.
    pub script: Option<String>,
    pub status: Status,
    pub transformers: usize,
    /// Those with nothing marked in them.
    pub transformers_converted: usize,
    pub unsupported: Vec<String>,
    /// The kinds of thing that are unsupported, worded alike for all jobs.
    pub blockers: BTreeSet<String>,
    /// Where a result may differ from DataStage's.
    pub notes: Vec<String>,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    pub export: String,
}

impl JobReport {
    pub(super) fn converted(design: &Design, script: &Script, export: &str) -> Self {
        let marked: BTreeSet<_> = (script.gaps.iter())
            .filter_map(|(site, _)| match site {
                Site::Stage(stage) | Site::Expression(stage, _) => Some(*stage),
                Site::Job | Site::Parameter(_) => None,
            })
            .collect();
        let transformers = || design.stages.iter().enumerate().filter(|(_, stage)| stage.kind == Stage::TRANSFORMER);
        Self {
            name: design.name.clone(),
            script: None,
            status: if script.gaps.is_empty() { Status::Complete } else { Status::Partial },
            transformers: transformers().count(),
            transformers_converted: transformers().filter(|(index, _)| !marked.contains(index)).count(),
            unsupported: script.gaps.iter().map(|(_, gap)| gap.detail.clone()).collect(),
            blockers: script.gaps.iter().map(|(_, gap)| gap.blocker.clone()).collect(),
            notes: script.notes.clone(),
            reason: None,
            export: export.to_owned(),
        }
    }

    pub(super) fn skipped(skipped: &Skipped, export: &str) -> Self {
        let nothing = Self::converted(&Design::default(), &Script::default(), export);
        Self { name: skipped.name.clone(), status: Status::Skipped, reason: Some(skipped.reason), ..nothing }
    }
}

/// One kind of thing that keeps jobs from being complete.
#[derive(Debug, PartialEq, Eq)]
pub struct Blocker<'a> {
    pub what: &'a str,
    pub jobs: usize,
    /// The jobs that nothing else blocks.
    pub alone: usize,
}

impl Report {
    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &JobReport> {
        self.jobs.iter().filter(move |job| job.status == status)
    }

    /// The commonest first.
    pub fn blockers(&self) -> Vec<Blocker<'_>> {
        let mut blockers = BTreeMap::new();
        for job in &self.jobs {
            for what in &job.blockers {
                let blocker = blockers.entry(what).or_insert(Blocker { what, jobs: 0, alone: 0 });
                blocker.jobs += 1;
                blocker.alone += usize::from(job.blockers.len() == 1);
            }
        }
        let mut blockers: Vec<_> = blockers.into_values().collect();
        blockers.sort_by_key(|blocker| Reverse((blocker.jobs, blocker.alone)));
        blockers
    }
}

fn names<'a>(jobs: impl Iterator<Item = &'a JobReport>) -> String {
    let mut names: Vec<_> = jobs.map(|job| job.name.replace(char::is_control, " ")).collect();
    if names.len() > LISTED {
        let more = format!("and {} more", names.len() - LISTED);
        names.splice(LISTED.., [more]);
    }
    names.join(", ")
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [complete, partial, skipped] =
            [Status::Complete, Status::Partial, Status::Skipped].map(|status| self.with_status(status).count());
        let total = |count: fn(&JobReport) -> usize| self.jobs.iter().map(count).sum::<usize>();
        writeln!(formatter, "Jobs:         {complete} complete, {partial} partial, {skipped} skipped")?;
        let (converted, transformers) = (total(|job| job.transformers_converted), total(|job| job.transformers));
        writeln!(formatter, "Transformers: {converted} of {transformers} converted")?;
        if let notes @ 1.. = total(|job| job.notes.len()) {
            writeln!(formatter, "Notes:        {notes}, in the scripts, on where a result may differ")?;
        }

        let blockers = self.blockers();
        if !blockers.is_empty() {
            writeln!(formatter, "\n jobs  alone  blocked by")?;
            for Blocker { what, jobs, alone } in blockers.iter().take(LISTED) {
                writeln!(formatter, "{jobs:>5}  {alone:>5}  {what}")?;
            }
            if blockers.len() > LISTED {
                writeln!(formatter, "{:14}and {} more, which --report lists", "", blockers.len() - LISTED)?;
            }
            writeln!(formatter, "\nPartial: {}", names(self.with_status(Status::Partial)))?;
        }
        for reason in self.jobs.iter().filter_map(|job| job.reason).collect::<BTreeSet<_>>() {
            writeln!(
                formatter,
                "Skipped ({reason}): {}",
                names(self.jobs.iter().filter(|job| job.reason == Some(reason)))
            )?;
        }
        for backup in &self.backups {
            writeln!(formatter, "Kept the script that was there as {}", backup.display())?;
        }
        Ok(())
    }
}
