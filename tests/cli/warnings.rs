//! What the summary says when a total may be wrong though the job has succeeded.

use crate::workdir::{Ran, Workdir};

fn run(transformer: &str, rows: &str) -> Ran {
    let dir = Workdir::new();
    dir.write("data.csv", format!("Key,Value,Text\n{rows}"));
    let source = "source data from 'data.csv' { Key VarChar; Value Integer; Text VarChar; }";
    dir.write("job.xfm", format!("{source} transformer T from data {{ {transformer} }}"));
    dir.xfm(&["run", "job.xfm", "--out-dir", "out"])
}

#[test]
fn a_loop_variable_that_null_empties_is_named() {
    let transformer = "stage { svSaved = SaveInputRecord(); svRows = If LastRowInGroup(Key) Then svSaved Else 0; }
        loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); lvSum = lvSum + Value; }
        output sums { Sum = lvSum; }";
    run(transformer, "a,1,\na,,\na,3,\nb,,\n").ends(0, &["`lvSum` in T became NULL, first on line 3"]);
    assert!(!run(transformer, "a,1,\nb,2,\n").ends(0, &[]).stderr.contains("warning"));
}

#[test]
fn a_total_that_a_rejected_row_was_to_write_is_reported_missing() {
    let transformer = "stage { svSum = If FirstRowInGroup(Key) Then Value Else svSum + Value; }
        output details { Number Integer = Text; }
        output totals where LastRowInGroup(Key) { Key; Sum = svSum; }
        reject failed;";
    run(transformer, "a,1,1\na,2,x\nb,5,1\n").ends(0, &["`Number` in T failed the last row of a group, on line 3"]);
    assert!(!run(transformer, "a,1,x\na,2,2\n").ends(0, &[]).stderr.contains("warning"));
}
