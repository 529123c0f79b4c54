use super::squeezed;
use crate::workdir::Workdir;

const SOURCE: &str = r#"source t from "t.csv" { K VarChar; N Integer; }"#;

fn folder(job: &str, rows: &str) -> Workdir {
    let folder = Workdir::new();
    folder.write("job.xfm", format!("{SOURCE}\n{job}")).write("t.csv", format!("K,N\n{rows}"));
    folder
}

#[track_caller]
fn trace(folder: &Workdir, arguments: &[&str]) -> Vec<String> {
    squeezed(&folder.xfm(&[&["trace", "job.xfm"], arguments].concat()).ends(0, &[]).stdout)
}

const SUMS: &str = r#"transformer T from t {
    stage { svSum initial 0 = svSum + 12 / N; }
    output big where svSum > 5 { K; }
    reject failed;
}
target big to "big.csv";"#;

#[test]
fn it_shows_a_range_with_what_came_before_and_writes_nothing() {
    let folder = folder(&SUMS.replace("12 / N", "N"), "a,1\nb,2\nc,4\nd,not a number\n");
    let expected = ["row line N svSum big? written to", "before 1", "2 3 2 3 false (no link)", "3 4 4 7 true big"];
    assert_eq!(trace(&folder, &["--rows", "2-3"]), expected);
    assert!(!folder.path("big.csv").exists());
    let failed = folder.xfm(&["trace", "job.xfm"]);
    assert_eq!(squeezed(&failed.ends(1, &["line 5", "not a number"]).stdout).len(), 5);
}

#[test]
fn a_rejected_row_says_why_and_leaves_the_variables_alone() {
    let lines = trace(&folder(SUMS, "a,4\nb,0\nc,3\n"), &["--show", "svSum"]);
    assert!(lines[3].starts_with("2 3 rejected to failed: svSum:") && lines[3].contains("zero"), "{lines:?}");
    assert_eq!(lines[4], "3 4 7 big");
}

#[test]
fn a_constraint_stops_at_null_as_it_does_in_a_run() {
    let folder = folder("transformer T from t { output o where N > 0 And AsInteger(K) > 0 { K; } }", "a,\n");
    folder.xfm(&["run", "job.xfm"]).ends(0, &[]);
    assert_eq!(trace(&folder, &[])[1], r#"1 2 "a" NULL NULL (no link)"#);
}

const GROUPS: &str = "transformer T from t {
    stage { svSaved = SaveInputRecord(); svRows = If LastRowInGroup(K) Then svSaved Else 0; }
    loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); }
    output o { N; }
}";

#[test]
fn a_pass_shows_the_row_that_it_restored() {
    let lines = trace(&folder(GROUPS, "a,10\na,20\nb,30\n"), &["--rows", "2", "--show", "N,lvRow,cache"]);
    assert_eq!(lines, ["row pass line N lvRow cache written to", "2 3 20 2", "2 1 2 10 1 1 o", "2 2 3 20 2 0 o"]);
}

#[test]
fn a_condition_chooses_rows_or_passes() {
    let folder = folder(GROUPS, "a,10\na,20\nb,30\n");
    let chosen = |condition| trace(&folder, &["--where", condition, "--show", "N"]).split_off(1);
    assert_eq!(chosen("N = 10"), ["1 2 10"]);
    assert_eq!(chosen("svRows = 1"), ["3 4 30", "3 1 4 30 o"]);
    assert_eq!(chosen("lvRow = 2"), ["2 3 20", "2 2 3 20 o"]);
    assert_eq!(trace(&folder, &["--where", "N = 0"]), ["note: no row meets the condition"]);
    for (condition, message) in
        [("svRow = 1", "svRows"), ("N >", "--where N >"), ("1 / (N - 20) > 0", "fails on row 2")]
    {
        folder.xfm(&["trace", "job.xfm", "--where", condition]).ends(2, &[message]);
    }
}

#[test]
fn it_ends_as_soon_as_it_has_enough() {
    let endless = "generate g from 1 to 1000000000000000; transformer T from g { loop while @ITERATION > N - 9; output o { N; } }";
    let folder = Workdir::new();
    folder.write("job.xfm", endless);
    let lines = trace(&folder, &["--limit", "3"]);
    assert_eq!(lines[1..4], ["1 1", "1 1 o", "1 2 o"]);
    assert!(lines[4].contains("--limit"), "{lines:?}");
    assert_eq!(trace(folder.write("job.xfm", endless.replace("> N - 9", "< 2")), &["--rows", "5"]).len(), 3);
}

#[test]
fn only_the_stages_that_feed_it_run() {
    let job = r#"source other from "missing.csv" { K VarChar; }
        transformer First from t { output o { K; Twice = N * 2; } }
        transformer Second from o { output p { K; Bad = Twice / 0; } }
        join j from p, other on p.K = other.K;"#;
    let folder = folder(job, "a,1\n");
    assert_eq!(trace(&folder, &["-t", "first", "-i", "other=gone.csv"])[1], "1 2 1 2 o");
    folder.xfm(&["trace", "job.xfm"]).ends(2, &["`First`", "`Second`", "--transformer"]);
    assert!(folder.xfm(&["trace", "job.xfm", "-t", "Second"]).ends(1, &["zero"]).stdout.contains("the job stops: Bad"));
}

/// Whatever a job does, a trace must see the rows go where a run sends them.
#[test]
fn it_agrees_with_every_scenario() {
    let mut compared = 0;
    for case in crate::workdir::project_root().join("tests/cases/scenarios").read_dir().unwrap() {
        let (case, out) = (case.unwrap().path(), tempfile::tempdir().unwrap());
        let job = xfm::Job::load(case.join("job.xfm")).unwrap();
        let Ok(summary) = job.run(xfm::Run::new().out_dir(out.path())) else { continue };
        for stage in summary.stages.iter().filter(|stage| stage.kind == "transformer") {
            let (transformer, shown) = (Some(stage.name.clone()), vec!["*".to_owned()]);
            let request = xfm::internals::TraceRequest { transformer, shown, max_lines: 1000, ..Default::default() };
            let lines = squeezed(&job.trace(xfm::Run::new(), request).unwrap().vertical());
            let places = || lines.iter().filter_map(|line| line.strip_prefix("written to "));
            for link in &stage.links {
                let is_there = |place: &&str| match place.strip_prefix("rejected to ") {
                    Some(rest) => rest.starts_with(&format!("{}:", link.name)),
                    None => place.split(", ").any(|name| name == link.name),
                };
                assert_eq!(places().filter(is_there).count() as u64, link.rows, "{} {}", case.display(), link.name);
                compared += 1;
            }
        }
    }
    assert!(compared > 30);
}

#[test]
fn a_row_is_rejected_once_however_many_passes_fail() {
    let job = r#"transformer T from t {
        loop while @ITERATION <= 2 {}
        output out { Share = 12 / N; }
        reject failed;
    }
    target out to "out.csv";"#;
    let lines = trace(&folder(job, "a,0\nb,0\n"), &[]);
    let count = |words| lines.iter().filter(|line| line.contains(words)).count();
    assert_eq!([count("rejected to failed: "), count("fails again: ")], [2, 2], "{lines:?}");
}
