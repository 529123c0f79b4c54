use super::{assert_has_lines, every_stage};
use crate::workdir::Workdir;

#[test]
fn lineage_passes_through_every_kind_of_stage() {
    let explained = every_stage().xfm(&["explain", "job.xfm"]);
    assert_has_lines(
        &explained.ends(0, &[]).stdout,
        &[
            "a: source from a.csv; sorted by Id",
            "Id BigInt = a.Id or made.Id ← a.Id, numbers.N",
            "dirty: rejects of validate valid from once; an output",
            "Price Decimal(6,2) = parts.Price",
            "Cost Decimal(38,2) = Price * N * Tax ← #Tax#, numbers.N, parts.Price",
            "dear: filter from doubled; where Cost > 1",
            "Total Decimal(38,2) = Sum(Cost + 1) ← #Tax#, numbers.N, parts.Price",
            "Part VarChar = best.Part or totals.Part ← a.Part",
            "nulls BigInt = (set by the stage) ← parts.Part, parts.Price",
        ],
    );
}

#[test]
fn lineage_follows_variables_and_a_header_is_read_only_if_it_must_be() {
    let job = r#"source t from "t.csv";
        transformer T from t {
            stage { svOld = svNew; svNew = If LastRowInGroup(K) Then A Else ""; }
            output o where B <> "" { Old = svOld; }
        }"#;
    let folder = Workdir::new();
    folder.write("job.xfm", job).xfm(&["explain", "job.xfm"]).ends(1, &["t.csv"]);
    let explained = folder.write("t.csv", "K,A,B\n").xfm(&["explain", "job.xfm"]);
    assert_has_lines(&explained.stdout, &["Old VarChar = svOld ← t.A, t.K"]);
    folder.write("job.xfm", r#"source t from "gone.csv" { A Date; }"#).xfm(&["explain", "job.xfm"]).ends(0, &[]);
}

#[test]
fn the_graph_has_the_script_s_names_as_text() {
    let graph = every_stage().xfm(&["explain", "job.xfm", "--graph"]).stdout;
    assert_eq!((graph.matches("<br>").count(), graph.matches("->|").count()), (15 + 4, 16 + 4), "{graph}");
    assert_has_lines(&graph, &[r#"n7["lookup<br>priced"]"#, r#"n1 -.->|"parts"| n7"#]);
    let folder = Workdir::new();
    let graph = folder
        .write("job.xfm", r#"source `a"|<b>` from "postgres://me:tiger@db/x";"#)
        .xfm(&["explain", "job.xfm", "--graph"]);
    assert!(graph.stdout.contains(r#"|"a#34;#124;#60;b#62;"|"#) && !graph.stdout.contains("tiger"), "{graph:?}");
}

#[test]
fn the_bytecode_of_a_run_has_no_call_to_an_observer() {
    let folder = every_stage();
    let listing = folder.xfm(&["explain", "job.xfm", "--bytecode"]).ends(0, &[]).stdout.clone();
    assert!(listing.contains("transformer Made:") && listing.contains("; Id: N + 10"), "{listing}");
    assert!(!listing.contains("observe") && !folder.path("stats.csv").exists());
}
