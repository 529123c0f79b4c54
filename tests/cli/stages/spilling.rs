//! What a job does when its rows do not fit in memory.

use std::fs;

use xfm::{Job, Run};

use crate::workdir::{Ran, Workdir};

/// Each link forks and rejoins, and each stage that can hold rows has to.
const EVERY_STAGE: &str = r#"
generate numbers from 1 to 6000;
transformer Make from numbers {
    output rows { N; K = Mod(N * 7919, 2003); T = "text " : Mod(N * 31, 977); }
}
group totals from rows by K { Middle = Median(N); Texts = Concat(T); }
join back from rows, totals on rows.K = totals.K;
distinct lasts from back by T with (keep = "last");
delta changes from back, lasts by N with (keep = "copy, insert");
funnel twice from changes, changes;
sort ordered from twice by T desc;
profile facts from ordered;
target ordered to "ordered.csv";
target facts to "facts.csv";
"#;

fn run_spilling(folder: &Workdir, script: &str) -> Ran {
    let mut command = folder.write("job.xfm", script).command(&["run", "job.xfm", "--memory", "64KiB"]);
    Ran::of(command.env("TMPDIR", folder.path("spill")))
}

#[test]
#[cfg(unix)]
fn spilling_changes_no_byte_and_leaves_no_file() {
    let folder = Workdir::new();
    let outputs = || ["ordered.csv", "facts.csv"].map(|name| folder.read(name));
    // That it fails without the folder shows that it spills.
    run_spilling(&folder, EVERY_STAGE).ends(1, &["cannot use a temporary file", "TMPDIR"]);
    folder.xfm(&["run", "job.xfm"]).ends(0, &[]);
    let ample = outputs();
    assert_eq!(ample[0].lines().count(), 12_001);

    fs::create_dir(folder.path("spill")).unwrap();
    run_spilling(&folder, EVERY_STAGE).ends(0, &[]);
    assert!(outputs() == ample);
    let failing = format!("{EVERY_STAGE} validate checked from ordered {{ N < 6000 else \"too late\"; }}");
    run_spilling(&folder, &failing).ends(1, &["too late (N = 6000)"]);
    assert_eq!(folder.path("spill").read_dir().unwrap().count(), 0);
}

#[test]
fn the_first_row_that_fails_is_the_same_for_any_memory() {
    let folder = Workdir::new();
    // Keys fall as lines rise, so that a stage which has sorted them meets the later fault first.
    let keys = |key: fn(u32) -> u32| (2..=400).fold("K\n".to_owned(), |file, line| format!("{file}{}\n", key(line)));
    folder.write("known.csv", keys(|line| 1000 - line));
    folder.write("unknown.csv", keys(|line| if line % 150 == 0 { 600 - line } else { 1000 - line }));
    folder.write("repeated.csv", keys(|line| if line % 150 == 0 { 1001 - line } else { 1000 - line }));
    for (left, stage, message) in [
        ("unknown", "lookup result from a, b on a.K = b.K;", "line 150: `b` has no row for K = 450"),
        ("repeated", "delta result from a, b by K;", "line 150: an earlier row has K = 851 too"),
    ] {
        let script = format!(
            r#"source a from "{left}.csv" {{ K Integer; }} source b from "known.csv" {{ K Integer; }}
            {stage} target result to "result.csv";"#
        );
        let job = Job::compile_as(&script, folder.path("job.xfm")).unwrap();
        for memory in [0, 4000, 1 << 30] {
            let error = job.run(Run::new().threads(3).memory(memory).block_bytes(64)).unwrap_err().to_string();
            assert!(error.contains(message), "with {memory} bytes: {error}");
        }
    }
}
