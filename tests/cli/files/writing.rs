//! The forms that a target can write.

use std::fs;
use std::io::Read;

use super::{printed, refused};
use crate::workdir::Workdir;

const SOURCE: &str = "source s { Name VarChar; Pay Decimal(6,2); Day Date; }";
const ROWS: &str = "Name,Pay,Day\nZoë,12.50,2024-01-31\n\"a,b\",-7.00,\n";

fn with(options: &str) -> String {
    format!("{SOURCE} target s with ({options});")
}

fn written(options: &str) -> Vec<u8> {
    let folder = Workdir::with_job(&with(options), ROWS);
    folder.run_job(&["-o", "s=out.txt"]).ends(0, &[]);
    fs::read(folder.path("out.txt")).unwrap()
}

#[test]
fn what_is_written_with_options_is_read_back_with_them() {
    for (options, expected) in [
        ("delimiter = '|', quote = ''", &b"Name|Pay|Day\nZo\xC3\xAB|12.50|2024-01-31\na,b|-7.00|\n"[..]),
        (
            "delimiter = ';', decimal_mark = ',', format = '%dd.%mm.%yyyy', null = '?', encoding = 'windows-1252'",
            b"Name;Pay;Day\nZo\xEB;12,50;31.01.2024\na,b;-7,00;?\n",
        ),
    ] {
        assert_eq!(written(options), expected, "{options}");
        assert_eq!(printed(&SOURCE.replace('{', &format!("with ({options}) {{")), expected), ROWS);
    }
    assert_eq!(written("encoding = 'utf-16'")[..6], *b"\xFF\xFEN\0a\0");
    assert_eq!(printed(SOURCE, written("encoding = 'utf-16'")), ROWS);
}

#[test]
fn decimals_are_padded_and_fields_quoted_on_request() {
    assert_eq!(printed(&with("padded = true, header = false"), ROWS), "Zoë, 0012.50,2024-01-31\n\"a,b\",-0007.00,\n");
    assert_eq!(
        printed(&with("quote_all = true, header = false, line_end = 'crlf'"), ROWS),
        "\"Zoë\",\"12.50\",\"2024-01-31\"\r\n\"a,b\",\"-7.00\",\r\n"
    );
}

#[test]
fn a_value_that_the_file_cannot_hold_stops_the_job() {
    refused(&with("quote = ''"), ROWS, &["line 3", "\"a,b\"", "no quotes"]);
    refused(&with("encoding = 'ascii'"), ROWS, &["line 2", "U+00EB"]);
    refused("source s; target s { a with (width = 2); }", "a\nabc\n", &["line 2", "\"abc\" is wider"]);
}

#[test]
fn fixed_width_records_count_characters() {
    let widths = "{ Name with (width = 4); Pay with (width = 8, padded = true); Day with (width = 10); }";
    let records = printed(&format!("{SOURCE} target s {widths}"), ROWS);
    assert_eq!(records, "Name     PayDay       \nZoë  0012.502024-01-31\na,b -0007.00          \n");

    let reader =
        "source s { Name VarChar with (width = 4); Pay Decimal(6,2) with (width = 8); Day Date with (width = 10); }";
    assert_eq!(printed(reader, &records), ROWS);
    refused(reader, records + "Bob  0012\n", &["line 4", "9 characters"]);
}

#[test]
fn a_name_chooses_compression() {
    let folder = Workdir::with_job(SOURCE, ROWS);
    let bytes = |name: &str| {
        folder.run_job(&["-o", &format!("s={name}")]).ends(0, &[]);
        fs::File::open(folder.path(name)).unwrap()
    };
    let mut text = String::new();
    flate2::read::GzDecoder::new(bytes("out.csv.gz")).read_to_string(&mut text).unwrap();
    assert_eq!(text, ROWS);
    assert_eq!(zstd::decode_all(bytes("out.csv.zst")).unwrap(), ROWS.as_bytes());
}

#[test]
fn appending_writes_one_header_and_is_all_or_nothing() {
    let folder = Workdir::with_job("source s { N Integer; } target s with (append = true);", "N\n2\n");
    let append = |name: &str| folder.run_job(&["-o", &format!("s={name}")]);
    for name in ["log.csv", "log.csv.gz", "log.csv.zst"] {
        append(name).ends(0, &[]);
        append(name).ends(0, &[]);
        assert_eq!(printed("source s;", fs::read(folder.path(name)).unwrap()), "N\n2\n2\n");
    }

    folder.write("unended.csv", "n\n1").write("other.csv", "M\n1\n");
    append("unended.csv").ends(0, &[]);
    append("other.csv").ends(1, &["its header"]);
    folder.write("in.csv", "N\n3\nx\n");
    append("unended.csv").ends(1, &["line 3"]);
    assert_eq!([folder.read("unended.csv"), folder.read("other.csv")], ["n\n1\n2\n", "M\n1\n"]);
}

#[test]
fn for_a_spreadsheet_formulas_stay_text_and_numbers_stay_numbers() {
    let script = "source s { N Integer; } target s with (spreadsheet = true);";
    assert_eq!(
        printed(script, "N,=A\n-1,=1+2\n2,@SUM(A1)\n3,-2+3\n4,+44 20\n5,-2.5\n6,\"\t=x,y\"\n7,a=b\n"),
        "\u{FEFF}N,'=A\n-1,'=1+2\n2,'@SUM(A1)\n3,'-2+3\n4,'+44 20\n5,-2.5\n6,\"'\t=x,y\"\n7,a=b\n"
    );
}

#[test]
fn appended_rows_can_be_read_back_with_the_old_ones() {
    let append = |options: &str, old: &[u8]| {
        let folder =
            Workdir::with_job(&format!("source s; target s to 'log.csv' with (append = true{options});"), "A\né\n");
        let ran = folder.write("log.csv", old).run_job(&[]);
        (ran, fs::read(folder.path("log.csv")).unwrap())
    };
    let legacy = ", encoding = 'windows-1252'";
    assert_eq!(append("", b"A\r\nx").1, "A\r\nx\r\né\r\n".as_bytes());
    assert_eq!(append("", b"A").1, "A\né\n".as_bytes());
    assert_eq!(append(", line_end = 'lf'", b"A\r\n").1, "A\r\né\n".as_bytes());
    assert_eq!(append(legacy, b"A\n\xE8\n").1, b"A\n\xE8\n\xE9\n");
    let long = format!("A\n{}", "\"x\ny\"\n".repeat(300_000));
    assert!(append("", long.as_bytes()).1 == format!("{long}é\n").as_bytes());

    for (options, old, complaint) in [
        ("", &b"A\n\xE8\n"[..], "`encoding`"),
        (legacy, "A\nè\n".as_bytes(), "it is in UTF-8"),
        ("", b"A\nx\n\"open\n", "line 3: the quote"),
    ] {
        let (ran, now) = append(options, old);
        ran.ends(1, &["cannot append", complaint]);
        assert_eq!(now, old);
    }
}

#[test]
fn no_output_replaces_a_script() {
    let (script, module) = ("use \"rules.xfm\"; source s;", "// Shared rules.\n");
    let folder = Workdir::with_job(script, "A\n1\n");
    folder.write("rules.xfm", module);
    for arguments in
        [["--summary", "job.xfm"], ["--summary", "rules.xfm"], ["-o", "s=./job.xfm"], ["-o", "s=rules.xfm"]]
    {
        folder.run_job(&arguments).ends(2, &["would replace the script"]);
    }
    folder.run_job(&["--report", "job.xfm"]).ends(2, &[]);
    assert_eq!([folder.read("job.xfm"), folder.read("rules.xfm")], [script, module]);
    folder.write("job.xfm", "source s; target s to 'job.xfm';").run_job(&[]).ends(2, &["would replace the script"]);
}
