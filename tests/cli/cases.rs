//! The golden cases, through `xfm test`.

use std::process::Command;

use crate::workdir::{Ran, XFM, project_root};

fn passes(folder: &str) {
    let ran = Ran::of(Command::new(XFM).args(["test", folder]).current_dir(project_root()));
    assert!(ran.ends(0, &[]).stdout.ends_with(" 0 failed\n"));
}

#[test]
fn the_examples_pass() {
    passes("examples");
}

#[test]
fn the_golden_cases_pass() {
    passes("tests/cases");
}
