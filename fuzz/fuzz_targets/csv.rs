//! Any bytes as a file. Rows, counts and messages must not depend on where the blocks are cut.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;
use xfm::{Job, Run};

const SCRIPTS: &[&str] = &[
    "source rows;",
    r#"source rows with (reject = "bad");"#,
    r#"source rows with (header = false, reject = "bad", delimiter = "||", quote = "'");"#,
    r#"source rows with (header = false, delimiter = "", encoding = "shift_jis");"#,
    "source rows { a Integer; b VarChar(5); c Decimal(5,2); }",
    r#"source rows with (reject = "bad") { a BigInt; b Char(3); c Decimal(38,9); }"#,
    r#"source rows with (header = false, reject = "bad") { a Date; b Time(6); c Timestamp; }"#,
    r#"source rows with (header = false, reject = "bad", null = "-") { a Double; b VarBinary; c Bit not null; }"#,
    r#"source rows with (header = false, reject = "bad", decimal_mark = ",", format = "%d.%m.%1950yy")
       { a TinyInt; b Date; c Decimal(9,2); }"#,
    r#"source rows with (header = false, reject = "bad")
       { a Integer with (width = 3); b VarChar with (width = 2); c Decimal(4,1) with (width = 6); }"#,
];

/// Each script writes its rows as they are, which copies spans of the input, and in another style, which needs values.
static JOBS: LazyLock<Vec<Job>> = LazyLock::new(|| {
    let targets = ["", "target rows with (quote_all = true, spreadsheet = true);"];
    let scripts = SCRIPTS.iter().flat_map(|source| targets.map(|target| format!("{source} {target}")));
    scripts.map(|script| Job::compile(&script).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [script, block_bytes, content @ ..] = data else { return };
    let (job, folder) = (&JOBS[usize::from(*script) % JOBS.len()], tempfile::tempdir().unwrap());
    fs::write(folder.path().join("in.txt"), content).unwrap();
    assert_eq!(outcome(job, &folder, Run::new()), outcome(job, &folder, Run::new().block_bytes((*block_bytes).into())));
});

fn outcome(job: &Job, folder: &TempDir, run: Run) -> Result<String, String> {
    let run = run.only_input(folder.path().join("in.txt").to_str().unwrap()).out_dir(folder.path()).threads(1);
    let summary = job.run(run).map_err(|error| error.to_string())?;
    let written = summary.links().map(|link| fs::read_to_string(link.written_to.as_ref().unwrap()).unwrap());
    Ok(written.chain([summary.to_string()]).collect())
}
