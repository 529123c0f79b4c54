//! Runs the examples in every Markdown page.
//!
//! A block fenced with `file=NAME` is written to the page's scratch folder, with `examples/` if a block names it. In a
//! `console` block, each `$ ` line is run there by the shell, and must print the lines below it: standard output, then
//! standard error, where a line `...` stands for any lines. Any other `xfm` block must parse. A page that starts with
//! `<!-- needs: FEATURE -->` is left out when that Cargo feature is.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::workdir::{Ran, Workdir, XFM, project_root};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The info string and the content of each fenced block.
fn blocks(page: &str) -> Vec<(&str, String)> {
    let (mut lines, mut blocks) = (page.lines(), Vec::new());
    while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
        blocks.push((info, lines.by_ref().take_while(|line| *line != "```").flat_map(|line| [line, "\n"]).collect()));
    }
    blocks
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        [line, rest @ ..] => {
            actual.first().is_some_and(|first| first.trim_end() == line.trim_end()) && matches(rest, &actual[1..])
        }
    }
}

fn run_session(session: &str, folder: &Workdir) -> Vec<String> {
    let search_path = format!("{}:{}", Path::new(XFM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut problems = Vec::new();
    for step in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let ran = Ran::of(
            Command::new("sh")
                .args(["-c", command])
                .current_dir(folder.path(""))
                .env("PATH", &search_path)
                .stdin(Stdio::null()),
        );
        let printed = ran.stdout + &ran.stderr;
        if !matches(&expected.trim_end().lines().collect::<Vec<_>>(), &printed.trim_end().lines().collect::<Vec<_>>()) {
            problems.push(format!("$ {command}\n{printed}"));
        }
    }
    problems
}

fn run_page(page: &str) -> Vec<String> {
    let folder = Workdir::new();
    let uses_examples = blocks(page).iter().any(|(_, content)| content.contains("examples"));
    for example in files_under(&project_root().join("examples")).into_iter().filter(|_| uses_examples) {
        folder.write(example.strip_prefix(project_root()).unwrap().to_str().unwrap(), fs::read(&example).unwrap());
    }
    let mut problems = Vec::new();
    for (info, content) in blocks(page) {
        match info.split_once("file=") {
            Some((_, name)) => _ = folder.write(name, content),
            None if info == "console" => problems.extend(run_session(&content, &folder)),
            None if info == "xfm" => problems.extend(
                xfm_grammar::parse_script(&content).errors.iter().map(|error| format!("{}\n{content}", error.message)),
            ),
            None => {}
        }
    }
    problems
}

#[test]
#[cfg(unix)]
fn every_example_in_the_docs_holds() {
    let features = [
        ("excel", cfg!(feature = "excel")),
        ("parquet", cfg!(feature = "parquet")),
        ("sqlite", cfg!(feature = "sqlite")),
    ];
    let mut pages: Vec<PathBuf> =
        ["docs", "examples"].iter().flat_map(|folder| files_under(&project_root().join(folder))).collect();
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|name| project_root().join(name)));
    let mut report = String::new();
    for path in pages.iter().filter(|path| path.extension().is_some_and(|extension| extension == "md") && path.exists())
    {
        let page = fs::read_to_string(path).unwrap();
        let needs = page.lines().next().and_then(|line| line.strip_prefix("<!-- needs:")).unwrap_or_default();
        if features.iter().all(|(feature, enabled)| *enabled || !needs.contains(feature)) {
            report.extend(
                run_page(&page).iter().map(|problem| format!("--- {} prints instead:\n{problem}\n", path.display())),
            );
        }
    }
    assert!(report.is_empty(), "{report}");
}
