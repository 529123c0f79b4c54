use std::fs::File;
use std::io::read_to_string;

use crate::workdir::Workdir;

#[test]
fn text_is_never_a_formula_and_long_numbers_are_text() {
    let folder = Workdir::new();
    folder.load("a VarChar; b BigInt;", "a,b\n=1+2,1234567890123456\n@x,123456789012345\n", "out.xlsx").ends(0, &[]);
    let mut package = zip::ZipArchive::new(File::open(folder.path("out.xlsx")).unwrap()).unwrap();
    let sheet = read_to_string(package.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    for fragment in [">=1+2</t>", ">1234567890123456</t>", "<v>123456789012345</v>"] {
        assert!(sheet.contains(fragment), "no {fragment} in {sheet}");
    }
    assert!(!sheet.contains("<f"));
}

#[test]
fn text_that_a_cell_cannot_hold_is_refused() {
    let folder = Workdir::new();
    folder.load("a VarChar;", &format!("a\n{}\n", "x".repeat(32_768)), "out.xlsx").ends(1, &["line 2", "32767"]);
    assert!(!folder.path("out.xlsx").exists());
}

#[test]
fn a_row_of_nulls_is_still_a_row() {
    let folder = Workdir::new();
    folder.load("a VarChar; b Integer;", "a,b\n~,~\nx,1\n ,~\n~,~\n", "out.xlsx").ends(0, &[]);
    assert_eq!(folder.rows_at("out.xlsx"), "a,b\n~,~\nx,1\n ,~\n~,~\n");
}

#[test]
fn links_share_a_workbook_and_no_sheet_is_lost_unasked() {
    let folder = Workdir::new();
    let script = "source s from 'in.csv' { n Integer; }
        transformer T from s { output small where n < 5 { n; } output large otherwise { n; } }
        target small to 'book.xlsx'; target large to 'book.xlsx' with (sheet = 'Big & bold');";
    folder.write("in.csv", "n\n1\n9\n").write("two.xfm", script);
    for _ in 0..2 {
        folder.xfm(&["run", "two.xfm"]).ends(0, &[]);
    }
    folder.convey("source t;", "book.xlsx", "book.xlsx?sheet=small").ends(1, &["`Big & bold` would be lost"]);
    assert_eq!(folder.rows_at("book.xlsx"), "n\n1\n");
    assert_eq!(folder.rows_at("book.xlsx?sheet=big %26 bold"), "n\n9\n");
    folder.convey("source t;", "book.xlsx?sheet=other", "-").ends(1, &["no sheet `other`", "`small`"]);
    folder.convey("source t;", "book.xlsx", "book.xlsx?mode=replace").ends(0, &[]);
    folder.convey("source t;", "book.xlsx", "book.xlsx?sheet=new").ends(1, &["`t` would be lost"]);
}

#[test]
fn a_file_that_is_no_workbook_is_named() {
    Workdir::new().write("in.xlsx", "a,b\n1,2\n").convey("source t;", "in.xlsx", "-").ends(1, &["cannot read in.xlsx"]);
}

#[test]
fn a_setting_that_a_workbook_lacks_is_named() {
    let folder = Workdir::new();
    let load = |to| folder.load("a Integer;", "a\n1\n", to);
    load("out.xlsx").ends(0, &[]);
    load("out.xlsx?mod=append").ends(1, &["`mod` is not a setting"]);
    load("out.xlsx?mode=append").ends(1, &["`mode = \"append\"` is only for database tables"]);
    folder.convey("source t;", "out.xlsx?mode=append", "-").ends(1, &["`mode` is not a setting"]);
}
