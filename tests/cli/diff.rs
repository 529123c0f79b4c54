//! `xfm diff`.

use crate::workdir::{Ran, Workdir};

fn diff(a: &str, b: &str, options: &[&str]) -> Ran {
    Workdir::new().write("a.txt", a).write("b.csv", b).xfm(&[&["diff", "a.txt", "b.csv"], options].concat())
}

#[test]
fn spelling_and_the_order_of_columns_do_not_count() {
    let ran = diff("\"ID\"|\"Pay\"|\"Name\"\r\n1|\" 02450.00\"|\"Ann  \"\r\n", "Name,Id,Pay\nAnn,1,2450\n", &[]);
    assert_eq!(ran.ends(0, &[]).stdout, "The files are the same: 1 row.\n");
}

#[test]
fn order_counts_unless_it_is_waived() {
    let (a, b) = ("Id,Pay\n1,5\n2,6\n", "Id,Pay\n2,6\n1,5\n");
    let shown = diff(a, b, &[]).ends(1, &[]).stdout.clone();
    assert!(shown.starts_with("a.txt:2 and b.csv:2\n    Id: \"1\" and \"2\"\n"), "{shown}");
    assert!(shown.contains("the same rows in another order"), "{shown}");
    assert!(!diff(a, "Id,Pay\n2,5\n1,6\n", &[]).ends(1, &[]).stdout.contains("another order"));
    diff(a, b, &["--unordered"]).ends(0, &[]);
    diff(a, b, &["--key", "id"]).ends(0, &[]);
}

#[test]
fn a_repeated_row_must_be_repeated_as_often() {
    let ran = diff("Id\n1\n1\n2\n", "Id\n2\n1\n2\n", &["--unordered"]);
    assert!(ran.ends(1, &[]).stdout.starts_with("Only in a.txt:2: \"1\"\nOnly in b.csv:2: \"2\"\n"), "{}", ran.stdout);
}

#[test]
fn rows_that_share_a_key_are_paired_after_equal_rows_are_set_aside() {
    let ran = diff("Id,Pay\n1,5\n1,6\n", "Id,Pay\n1,6\n1,7\n", &["--key", "Id"]);
    assert!(
        ran.ends(1, &[])
            .stdout
            .starts_with("a.txt:2 and b.csv:3, Id \"1\"\n    Pay: \"5\" and \"7\"\nThe files differ")
    );
}

#[test]
fn a_missing_column_is_a_difference_unless_it_is_ignored() {
    let (a, b) = ("Id,At\n1,noon\n", "Id\n1\n");
    assert!(diff(a, b, &[]).ends(1, &[]).stdout.starts_with("Columns only in a.txt: `At`\n"));
    diff(a, b, &["--ignore", "At"]).ends(0, &[]);
    diff(a, "Number,When\n1,noon\n", &["--by-position"]).ends(0, &[]);
}

#[test]
fn the_first_line_of_a_file_with_no_header_is_a_row() {
    diff("1, 05.\n2,6\n", "2,6\n1,5\n", &["--no-header", "--unordered"]).ends(0, &[]);
    diff("1,5\n", "2,5\n", &["--no-header"]).ends(1, &[]);
}

#[test]
fn a_file_of_no_bytes_has_no_rows() {
    diff("", "", &["--no-header"]).ends(0, &[]);
    diff("", "Id,Pay\n", &["--key", "Id"]).ends(0, &[]);
    assert!(diff("1,5\n", "", &["--no-header"]).ends(1, &[]).stdout.starts_with("Only in a.txt:1: \"1\", \"5\"\n"));
}

#[test]
fn each_file_can_have_its_own_encoding() {
    let folder = Workdir::new();
    folder.write("a.txt", b"Name\nZo\xeb\n").write("b.csv", "Name\nZoë\n");
    folder.xfm(&["diff", "a.txt", "b.csv"]).ends(2, &["a.txt", "encoding"]);
    folder.xfm(&["diff", "a.txt", "b.csv", "--encoding", "windows-1252,utf-8"]).ends(0, &[]);
}

#[test]
fn every_difference_is_counted_across_blocks() {
    let file =
        |step: usize| (0..100_000).fold(String::from("Id,Pay\n"), |text, id| text + &format!("{id},{}\n", id % step));
    let ran = diff(&file(99_997), &file(100_000), &["--limit", "1"]);
    assert!(ran.ends(1, &[]).stdout.contains(
        "... and 2 more, which --limit shows\nPay changed in 3 rows\nThe files differ: 99997 rows the same, 3 changed"
    ));
}

#[test]
fn rows_that_spill_to_disk_give_the_same_answer() {
    let row = |id: usize, pay: usize| format!("{id}, 0{pay}.50\n");
    let a: String = (0..20_000).map(|id| row(id, 7)).collect();
    let b: String = (1..=20_000).rev().map(|id| row(id, if id % 5000 == 1 { 8 } else { 7 })).collect();
    let shown = ["1", "1GiB"].map(|memory| {
        let options = ["--key", "Id", "--limit", "2", "--memory", memory];
        diff(&format!("Id,Pay\n{a}"), &format!("Id,Pay\n{b}"), &options).ends(1, &[]).stdout.clone()
    });
    let expected = "Only in a.txt:2: \"0\", \" 07.50\"\n\
        a.txt:3 and b.csv:20001, Id \"1\"\n    Pay: \" 07.50\" and \" 08.50\"\n\
        ... and 4 more, which --limit shows\nPay changed in 4 rows\n\
        The files differ: 19995 rows the same, 4 changed, 1 only in a.txt, 1 only in b.csv.\n";
    assert_eq!(shown, [expected; 2]);
}

#[test]
fn what_cannot_be_compared_is_not_called_a_difference() {
    diff("Id,Pay\n1,5\n", "Id,Pay\n1,5\n", &["--key", "Pya"]).ends(2, &["a.txt has no column `Pya`", "`Pay`"]);
    diff("Id,Pay\n1,5\n", "Id,Pay\n1,\"5\n", &[]).ends(2, &["b.csv, line 2"]);
    diff("Id\n1\n", "Id\n2\n", &["--ignore", "Id"]).ends(2, &["nothing to compare"]);
    Workdir::new().xfm(&["diff", "gone.csv", "gone.csv"]).ends(2, &["gone.csv"]);
}

#[test]
fn bare_delimiters_are_a_row_and_a_blank_line_is_none() {
    assert!(diff("a,b\n1,x\n,\n", "a,b\n1,x\n", &[]).ends(1, &[]).stdout.starts_with("Only in a.txt:3"));
    let ran = diff("a,b\n1,x\n\"\",\"\"\n", "a,b\n1,x\n\n,\n\n", &[]);
    assert_eq!(ran.ends(0, &[]).stdout, "The files are the same: 2 rows.\n");
    diff("a\n\n1\n", "a\n\"\"\n1\n", &[]).ends(0, &[]);
}
