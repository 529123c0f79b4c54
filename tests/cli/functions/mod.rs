//! The function library as a whole.

mod extremes;
mod jobs;
mod sample;

use xfm::internals::{Body, Builtin};
use xfm::{Error, Run};

use self::sample::Sample;
use crate::workdir::{Workdir, project_root};

/// Golden cases test the functions of rows and groups, since an expression on its own has no rows.
fn runs_on_one_row(builtin: &Builtin) -> bool {
    let of_rows = xfm::internals::TOPICS.iter().find(|topic| topic.title == "Rows and groups").unwrap().builtins;
    !matches!(builtin.body, Body::Unavailable { .. }) && of_rows.iter().all(|other| other.name != builtin.name)
}

fn entries() -> impl Iterator<Item = xfm::internals::Entry> {
    xfm::internals::sections().into_iter().flat_map(|section| section.entries)
}

fn evaluate(expression: &str) -> String {
    match xfm::eval(expression, &Run::new().now(xfm::internals::EXAMPLE_CLOCK)) {
        Ok((value, _)) if value.is_null() => "NULL".to_owned(),
        Ok((value, _)) => value.to_string(),
        Err(Error::Run(_)) => "fails".to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_example_holds() {
    let examples = entries().flat_map(|entry| entry.examples);
    let outcomes = examples.map(|(expression, expected)| (expression, expected, evaluate(expression)));
    let wrong: Vec<_> = outcomes.filter(|(_, expected, got)| expected != got).collect();
    assert!(wrong.is_empty(), "(example, expected, got): {wrong:#?}");
}

#[test]
fn every_function_has_a_description_and_an_example() {
    for entry in entries() {
        let excused = xfm::internals::builtin(&entry.names[0]).is_some_and(|builtin| !runs_on_one_row(builtin));
        assert!(excused || !entry.examples.is_empty(), "{} has no example", entry.signature);
        assert!(!entry.paragraphs[0].is_empty(), "{} has no description", entry.signature);
    }
}

#[test]
fn every_name_of_datastage_is_known() {
    let unknown: Vec<&str> =
        include_str!("datastage-names.txt").lines().filter(|name| xfm::internals::builtin(name).is_none()).collect();
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn no_name_is_declared_twice() {
    let entries: Vec<_> = entries().collect();
    for name in entries.iter().flat_map(|entry| &entry.names) {
        assert_eq!(entries.iter().filter(|entry| entry.is_called(name)).count(), 1, "{name}");
    }
}

#[test]
fn an_unavailable_function_says_what_to_use() {
    for builtin in xfm::internals::builtins() {
        if let Body::Unavailable { instead } = builtin.body {
            assert!(evaluate(&format!("{}(1)", builtin.name)).contains(instead), "{}", builtin.name);
        }
    }
}

#[test]
fn the_reference_pages_are_current() {
    for (page, path) in [("builtins", "docs/functions.md"), ("stdlib", "docs/stdlib.md")] {
        let written = std::fs::read_to_string(project_root().join(path)).unwrap();
        let is_current = written == Workdir::new().xfm(&["functions", "--page", page]).stdout;
        assert!(is_current, "run `cargo run -- functions --page {page} > {path}`");
    }
}

#[test]
fn the_command_describes_lists_and_suggests() {
    let functions = |name| Workdir::new().xfm(&["functions", name]);
    let by_alias = functions("stringnumcopy").stdout;
    assert!(by_alias.starts_with("Left(text VarChar, length BigInt) VarChar\n\nThe first"), "{by_alias}");
    assert_eq!(functions("urle").stdout, "Encodings and raw values\n  UrlEncode(text VarChar) VarChar\n");
    functions("Feild").ends(2, &["did you mean `Field`?"]);
}

#[test]
fn few_builtins_allocate_for_each_row() {
    const ROWS: usize = 100;
    let folder = tempfile::tempdir().unwrap();
    let allocations = |sample: &Sample, rows| {
        let (job, run) = (sample.job(true), sample::run_over(rows, folder.path()).unwrap());
        allocation_counter::measure(|| drop(job.run(run).unwrap())).count_total
    };
    let allocates = |sample: &Sample| allocations(sample, 2 * ROWS) >= allocations(sample, ROWS) + ROWS as u64;
    let builtins = Sample::all().into_iter().filter(|sample| sample.module.is_none());
    let allocating: Vec<String> = builtins.filter(allocates).map(|sample| sample.name).collect();
    assert_eq!(allocating, ["JsonValue", "XmlValue"]);
}
