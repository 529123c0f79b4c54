//! `xfm import`: designs are imported, and their scripts are run.

mod design;
mod exports;
mod files;
mod settings;
mod stages;
mod transformer;

use serde_json::Value;

use crate::workdir::Workdir;
use design::Design;

/// One job after its import.
struct Imported {
    folder: Workdir,
    script: String,
    report: Value,
    summary: String,
}

impl Imported {
    /// Even a partial job's script must compile.
    #[track_caller]
    fn new(design: &Design) -> Self {
        let folder = Workdir::new();
        let ran = folder.write("job.dsx", design.dsx()).xfm(&[
            "import",
            "job.dsx",
            "--out-dir",
            ".",
            "--report",
            "report.json",
        ]);
        ran.ends(0, &[]);
        folder.xfm(&["check", "job.xfm"]).ends(0, &[]);
        let report = reported_jobs(&folder).swap_remove(0);
        Self { script: folder.read("job.xfm"), report, summary: ran.stderr, folder }
    }

    #[track_caller]
    fn complete(design: &Design) -> Self {
        let job = Self::new(design);
        assert_eq!(job.report["status"], "complete", "{}", job.script);
        job
    }

    /// Gives the exit status and standard error.
    fn try_run(&self, files: &[(&str, &str)], options: &[&str]) -> (i32, String) {
        files.iter().for_each(|(name, content)| _ = self.folder.write(name, content));
        let ran = self.folder.xfm(&[&["run", "job.xfm"], options].concat());
        (ran.status.unwrap(), ran.stderr)
    }

    #[track_caller]
    fn run(self, files: &[(&str, &str)]) -> Self {
        let (status, message) = self.try_run(files, &[]);
        assert_eq!(status, 0, "{message}\n{}", self.script);
        self
    }

    fn read(&self, name: &str) -> String {
        self.folder.read(name)
    }
}

fn reported_jobs(folder: &Workdir) -> Vec<Value> {
    serde_json::from_str::<Value>(&folder.read("report.json")).unwrap()["jobs"].as_array().unwrap().clone()
}
