//! What `xfm check` says about each script in `tests/diagnostics`, which is kept beside it for a reviewer to read.
//!
//! Run with `BLESS=1` to store the present messages.

use std::fs;
use std::process::Command;

use crate::workdir::{Ran, XFM, project_root};

#[test]
fn every_message_is_as_it_was_reviewed() {
    let folder = project_root().join("tests/diagnostics");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = paths.filter(|path| path.extension().unwrap() == "xfm").collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        let ran = Ran::of(Command::new(XFM).arg("check").arg(script.file_name().unwrap()).current_dir(&folder));
        let (said, stored) = (format!("{}exit {}\n", ran.stderr, ran.status.unwrap()), script.with_extension("txt"));
        if std::env::var_os("BLESS").is_some() {
            fs::write(&stored, &said).unwrap();
        }
        assert!(said == fs::read_to_string(&stored).unwrap(), "{} now gives:\n{said}", script.display());
    }
}
