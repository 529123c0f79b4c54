//! The exports of one import, which share their parameter sets and containers.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::model::{Design, Export, ParameterSet};
use super::read::{self, ReadError};
use super::report::{JobReport, Unreadable};
use super::{checked, containers};
use crate::walk::files_below;
use hashbrown::HashMap;

#[derive(Default)]
pub struct Project {
    files: Vec<ExportFile>,
    /// What lies beside loose Cloud Pak flows, by the folder of their project.
    neighbours: HashMap<PathBuf, Export>,
}

struct ExportFile {
    path: PathBuf,
    contents: Export,
}

/// Parameter sets and containers by name. The first of a name is the one that counts.
#[derive(Default)]
struct Library<'a> {
    sets: HashMap<&'a str, &'a ParameterSet>,
    containers: HashMap<&'a str, &'a Design>,
}

impl<'a> Library<'a> {
    fn of(exports: impl DoubleEndedIterator<Item = &'a Export>) -> Self {
        let mut library = Self::default();
        for export in exports.rev() {
            library.sets.extend(export.parameter_sets.iter().map(|set| (set.name.as_str(), set)));
            for container in &export.containers {
                library.containers.extend([(container.name.as_str(), container), (&container.id, container)]);
            }
        }
        library
    }
}

/// The project folder of a file in Cloud Pak's `data_intg_flow`.
fn project_folder(flow: &Path) -> Option<&Path> {
    flow.parent().filter(|folder| folder.ends_with("data_intg_flow"))?.parent()
}

/// Other files in a folder are passed over if they are not exports, but one of these is reported.
fn is_named_as_export(path: &Path) -> bool {
    path.extension().is_some_and(|own| ["dsx", "isx", "pjb"].iter().any(|known| own.eq_ignore_ascii_case(known)))
}

fn read_file(path: &Path, export: &mut Export) -> Result<(), ReadError> {
    read::read(File::open(path)?, &path.file_stem().unwrap_or_default().to_string_lossy(), export)
}

impl Project {
    pub fn of(name: &str, contents: Export) -> Self {
        Self { files: vec![ExportFile { path: name.into(), contents }], ..Self::default() }
    }

    pub fn load(paths: &[PathBuf], unreadable: &mut Vec<Unreadable>) -> Self {
        let mut project = Self::default();
        let mut refuse =
            |path: &Path, reason: String| unreadable.push(Unreadable { export: path.display().to_string(), reason });
        for path in paths {
            let mut has_any = false;
            for entry in files_below(path) {
                let outcome = match &entry {
                    Ok(entry) => project.add(entry.path()),
                    Err(error) => {
                        Err(ReadError::Malformed(error.io_error().map_or(error.to_string(), ToString::to_string)))
                    }
                };
                let file = entry.as_ref().map_or_else(|error| error.path().unwrap_or(path), |entry| entry.path());
                match outcome {
                    Err(ReadError::NotAnExport) if file != path && !is_named_as_export(file) => continue,
                    Err(error) => refuse(file, error.to_string()),
                    Ok(()) => {}
                }
                has_any = true;
            }
            if !has_any {
                refuse(path, "the folder holds no DataStage export".into());
            }
        }
        project
    }

    /// The jobs before a fault in the file are kept.
    fn add(&mut self, path: &Path) -> Result<(), ReadError> {
        let mut contents = Export::default();
        let outcome = read_file(path, &mut contents);
        self.files.push(ExportFile { path: path.to_owned(), contents });
        if let Some(folder) = project_folder(path) {
            self.neighbours.entry(folder.to_owned()).or_insert_with(|| {
                let mut found = Export::default();
                for name in ["parameter_set", "data_intg_subflow"] {
                    // One that cannot be read shows in the job that needs it, as missing.
                    files_below(&folder.join(name)).flatten().for_each(|file| drop(read_file(file.path(), &mut found)));
                }
                found
            });
        }
        outcome
    }

    /// Hands over each job's report, and its script unless it is skipped.
    pub fn convert<E>(mut self, mut deliver: impl FnMut(JobReport, Option<String>) -> Result<(), E>) -> Result<(), E> {
        let jobs: Vec<_> = self.files.iter_mut().map(|file| std::mem::take(&mut file.contents.jobs)).collect();
        let everything = Library::of(self.files.iter().map(|file| &file.contents));
        for (file, jobs) in self.files.iter().zip(jobs) {
            let neighbours = project_folder(&file.path).and_then(|folder| self.neighbours.get(folder));
            let libraries = [&Library::of([&file.contents].into_iter().chain(neighbours)), &everything];
            let export = file.path.display().to_string();
            for mut job in jobs {
                containers::flatten(&mut job, |name| {
                    libraries.iter().find_map(|library| library.containers.get(name).copied())
                });
                job.end_propagation_at_files();
                let find_set =
                    |name: &String| libraries.iter().find_map(|library| library.sets.get(name.as_str()).copied());
                let sets: Vec<_> = job.parameter_sets.iter().filter_map(find_set).collect();
                let script = checked::script(&mut job, &sets);
                deliver(JobReport::converted(&job, &script, &export), Some(script.text))?;
            }
            for skipped in &file.contents.skipped {
                deliver(JobReport::skipped(skipped, &export), None)?;
            }
        }
        Ok(())
    }
}
