//! Every line of the input is accounted for.

use serde_json::{Value, json};

use crate::workdir::Workdir;

const JOB: &str = "
    source pay with (reject = 'unreadable') { Id Integer; Amount VarChar; }
    transformer Route from pay { output paid where Id > 1 { Id; Whole Integer = Amount; } reject failed; }";
const LINES: &str = "Payroll\n\nId,Amount\n1,2\n2,x\n\n3,4\nz,1\n5\n6,7\n";

#[test]
fn the_summary_accounts_for_every_line() {
    let folder = Workdir::with_job(JOB, LINES);
    let shown = ["above the header", "blank line", "matched no constraint", "too few fields, on line 9"];
    folder.run_job(&["--out-dir", "out", "--summary", "summary.json"]).ends(0, &shown);
    let summary: Value = serde_json::from_str(&folder.read("summary.json")).unwrap();
    let (source, route) = (&summary["stages"][0], &summary["stages"][1]);
    let counted = |reason: &str, count: u64, line: u64| json!({ "reason": reason, "count": count, "first_line": line });
    let rows = |stage: &Value| Value::from_iter(stage["links"].as_array().unwrap().iter().map(|it| it["rows"].clone()));

    assert_eq!(source["skipped"], json!([counted("above the header", 2, 1), counted("blank line", 1, 6)]));
    assert_eq!(source["rejected"], json!([counted("Id: invalid value", 1, 8), counted("too few fields", 1, 9)]));
    assert_eq!(json!([source["rows_read"], rows(source)]), json!([6, [4, 2]]));
    assert_eq!(route["rejected"], json!([counted("Whole: invalid value", 1, 5)]));
    assert_eq!(json!([route["rows_read"], rows(route), route["unmatched"]]), json!([4, [2, 1], 1]));
    assert_eq!(folder.read("out/paid.csv"), "Id,Whole\n3,4\n6,7\n");
}

#[test]
fn filters_and_lookups_say_what_they_left_out() {
    let script = "
        source s { Id Integer; }
        generate known from 1 to 2 with (column = 'Id');
        filter positive from s where Id > 0;
        lookup found from positive, known on positive.Id = known.Id with (reject = 'unknown');";
    Workdir::with_job(script, "Id\n-1\n0\n1\n7\n8\n9\n")
        .run_job(&["--out-dir", "out"])
        .ends(0, &["2 matched no constraint", "3 no match"]);
}

#[test]
fn max_rejects_counts_every_reject_link() {
    let folder = Workdir::with_job(JOB, LINES);
    let run = |most| folder.run_job(&["--out-dir", "out", "--summary", "summary.json", "--max-rejects", most]);
    run("2").ends(1, &["the 2 that --max-rejects allows"]);
    assert!(!folder.path("out").exists() && !folder.path("summary.json").exists());
    run("3").ends(0, &[]);
}

#[test]
fn the_summary_cannot_replace_an_input() {
    let folder = Workdir::with_job(JOB, LINES);
    folder.run_job(&["--out-dir", "out", "--summary", "./in.csv"]).ends(2, &["summary would replace"]);
    assert_eq!(folder.read("in.csv"), LINES);
}
