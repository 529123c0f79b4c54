//! Files as people save them, and runs that lose nothing.

mod accounting;
mod headers;
mod large;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod outputs;
mod properties;
mod reading;
mod writing;

use crate::workdir::{Ran, Workdir};

impl Workdir {
    /// A folder with `job.xfm` and `in.csv`.
    fn with_job(script: &str, input: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("job.xfm", script).write("in.csv", input);
        folder
    }

    /// Runs `job.xfm` on `in.csv`.
    fn run_job(&self, arguments: &[&str]) -> Ran {
        self.xfm(&[&["run", "job.xfm", "in.csv"], arguments].concat())
    }

    /// Runs a line of the shell, in which `xfm` is the binary.
    #[cfg(target_os = "linux")]
    fn run_line(&self, line: &str) -> Ran {
        let line = format!("xfm() {{ \"$0\" \"$@\"; }}; {line}");
        Ran::of(std::process::Command::new("bash").args(["-c", &line, crate::workdir::XFM]).current_dir(self.path("")))
    }
}

/// What a script prints for an input.
#[track_caller]
fn printed(script: &str, input: impl AsRef<[u8]>) -> String {
    Workdir::with_job(script, input).run_job(&[]).ends(0, &[]).stdout.clone()
}

#[track_caller]
fn refused(script: &str, input: impl AsRef<[u8]>, fragments: &[&str]) {
    Workdir::with_job(script, input).run_job(&[]).ends(1, fragments);
}
