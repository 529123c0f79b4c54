//! Without a column block, no row is taken for a title and no title for the header. In the examples, ` / ` stands for a line end.

use super::{printed, refused};

const UNDECLARED: &str = "source s;";

fn file(lines: &str) -> String {
    lines.replace(" / ", "\n") + "\n"
}

#[test]
fn a_table_is_never_skipped_as_a_title() {
    for (lines, doubt) in [
        ("Id,Pay / 1,10 / 2,20 /  / Dept,Staff,Total / HR,1,10 / IT,1,20 / All,2,30", "line 1 or line 5"),
        ("Id,Pay / 1,10 / 2,20 / Ada,x,y / 3,4,5 / 4,5,6 / 5,6,7", "line 1 or line 4"),
        ("Payroll / Name,Dept / Ada,HR /  / Dept,Staff,Total / HR,1,10 / IT,1,20", "line 2 or line 5"),
        ("Id;Pay / 1;10 /  / Dept,Staff / HR,1 / IT,1 / All,2", "line 1 or line 4"),
        ("Id / 1 / 2 /  / Dept,Staff / HR,1 / IT,1 / All,2", "line 1 or line 5"),
    ] {
        refused(UNDECLARED, file(lines), &[doubt, "`skip = "]);
    }
    let labelled = file("Report:,Payroll / Day:,2024-01-31 /  / Id,Name,Pay / 1,A,3 / 2,B,4");
    assert_eq!(printed(UNDECLARED, labelled), file("Id,Name,Pay / 1,A,3 / 2,B,4"));
}

#[test]
fn a_title_as_wide_as_the_table_is_not_taken_for_the_header() {
    for (lines, skip) in [
        ("Payroll,January / Id,Pay / 1,10.50 / 2,20", "skip = 1"),
        ("Payroll,January / Name,Hired / Ada,2024-01-31 / Bob,n/a", "skip = 1"),
        ("HDR|20240131|PAY / Id|Name|Pay / 1|A|3", "skip = 1"),
        ("HDR|20240131|PAY / Id|Name|Pay / 1|A|3 / TRL|1|END", "skip = 1"),
        ("Payroll / Id / 1 / 2", "skip = 1"),
        ("Company,Acme / Period,2024-01 / Id,Pay / 1,10", "skip = 2"),
    ] {
        refused(UNDECLARED, file(lines), &[skip]);
        assert_eq!(printed("source s with (skip = 0);", file(lines)), file(lines).replace('|', ","));
    }
}

#[test]
fn ordinary_rows_are_not_taken_for_a_header() {
    for lines in [
        "Name,Dept / Ada,HR / Bob,IT",
        "Name,Pay / Ada,n/a / Bob,10 / Cy,20",
        "Name,Pay / Ada,? / Bob,10",
        "Name,Score / Ada,1 / Bob,absent / Cy,3",
        "Email / a@x / b@x / c@x / d@x / \"\" / e@x",
        "Name / \"\" / Ada / Bob",
    ] {
        assert_eq!(printed(UNDECLARED, file(lines)), file(lines));
    }
    assert_eq!(printed(UNDECLARED, file("Name / Ada /  / Bob")), file("Name / Ada / Bob"));
    refused(UNDECLARED, file("Staff /  / Name / Ada"), &["skip = 2"]);
}

#[test]
fn a_decimal_comma_is_not_taken_for_the_delimiter() {
    let titled = file("Payroll report, January 2024 / Id;Name;Pay / 1;A;10,5 / 2;B;20,5");
    assert_eq!(printed(UNDECLARED, titled), file("Id,Name,Pay / 1,A,\"10,5\" / 2,B,\"20,5\""));

    let amounts = file("Amount / 1,50 / 2,75");
    for script in [
        "source s with (decimal_mark = ',') { Amount Decimal(6,2); }",
        "source s { Amount Decimal(6,2) with (decimal_mark = ','); }",
        "source s with (decimal_mark = ',', header = false, skip = 1) { Amount Decimal(6,2); }",
    ] {
        assert_eq!(printed(script, &amounts), file("Amount / 1.50 / 2.75"));
    }
    assert_eq!(printed("source s with (decimal_mark = ',');", &amounts), file("Amount / \"1,50\" / \"2,75\""));
}
