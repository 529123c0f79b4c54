//! Ordinary files give the clean file's result, and ambiguous ones a message that names the cause.

use std::io::Write;

use super::{printed, refused};
use crate::workdir::{Ran, Workdir};

const CLEAN: &str = "Id,Item,Price\n1,Crème,2.50\n2,nut,0.10\n";
const DECLARED: &str = "source stock { Id Integer; Item VarChar; Price Decimal(6,2); }";
const UNDECLARED: &str = "source stock;";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn ordinary_files_give_the_clean_result_with_or_without_a_column_block() {
    let marked = format!("\u{FEFF}{CLEAN}");
    let texts = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("0\n", "0,\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("Id,Item,", " Id ,Item ,"),
        CLEAN.replace(',', "\",\"").lines().map(|line| format!("\"{line}\"\n")).collect(),
        CLEAN.replace(',', "\", \"").lines().map(|line| format!("\"{line}\"\n")).collect(),
        format!("{CLEAN}\x1A"),
        format!("Stock report\n{CLEAN}"),
        format!("Stock report,,\n,,\n{CLEAN}"),
        format!("Stock, north depot\nPrinted 2024-03-01\n\n{}", CLEAN.replace(',', ";")),
        format!("sep=;\r\n{}", CLEAN.replace(',', ";")),
    ];
    let others = [
        utf16(&marked.replace(',', "\t"), u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        [gzip(&CLEAN[..9]), gzip(&CLEAN[9..])].concat(),
        zstd::encode_all(marked.as_bytes(), 1).unwrap(),
        marked.into_bytes(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain(others) {
        for script in [DECLARED, UNDECLARED] {
            assert_eq!(printed(script, &file), CLEAN, "{script} on {:?}", String::from_utf8_lossy(&file));
        }
    }
    assert_eq!(printed(DECLARED, CLEAN.replace("Id,Item", "ID,item")), CLEAN);
}

#[test]
fn spaces_are_kept_unless_the_header_and_every_row_have_them() {
    assert_eq!(printed(UNDECLARED, "a,b\n1, x\n"), "a,b\n1, x\n");
    assert_eq!(printed(UNDECLARED, "\"a\",\"b\"\n\"1\", 02.5\n"), "a,b\n1, 02.5\n");
    assert_eq!(printed(UNDECLARED, "a, b\n1, x\n2,y\n"), "a,b\n1, x\n2,y\n");
    assert_eq!(printed(UNDECLARED, "a\n x\n"), "a\n x\n");
    assert_eq!(printed("source s with (delimiter = ',');", "a, b\n1, x\n"), "a,b\n1, x\n");
    assert_eq!(printed(UNDECLARED, "a, b\n1, \"x,y\"\n2,\n"), "a,b\n1,\"x,y\"\n2,\n");
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    refused(UNDECLARED, "Stock, north\n\nId,Price\n1,2\n", &["line 1 or line 3", "skip = 2"]);
    refused(UNDECLARED, "Goods,,Money\nId,Item,Price\n1,nut,2\n", &["line 1 or line 2", "skip = 1"]);
    refused(UNDECLARED, "Exported,2024-01-31\nId,Price\n1,2\n", &["line 1 or line 2"]);
    refused(UNDECLARED, "Staff, north\n\nName,City\nAda,Paris\n", &["line 1 or line 3"]);
    assert_eq!(printed(UNDECLARED, "Region,2024\nNorth,5\n"), "Region,2024\nNorth,5\n");
    refused(UNDECLARED, "a,b;c\n1,2;3\n", &["`delimiter`"]);
    refused(UNDECLARED, b"Item\ntea\ncr\xE8me\n", &["line 3", "`encoding`"]);
    refused(UNDECLARED, utf16(CLEAN, u16::to_le_bytes), &["utf-16le"]);
    refused(DECLARED, "Id;Item;Price\n1;nut;1,250\n", &["line 2", "`Price`", "1,250", "`decimal_mark`"]);
    refused(DECLARED, "Id,Item,Price\n1,nut,n/a\n", &["null = \"n/a\""]);
    refused("source s { Day Date; }", "Day\n03/04/2024\n", &["03/04/2024", "`format`"]);
    assert_eq!(printed("source s with (skip = 2);", "Stock, north\n\nId,Price\n1,2\n"), "Id,Price\n1,2\n");
}

#[test]
fn a_damaged_file_is_refused_at_its_line() {
    refused(DECLARED, "", &["no header line"]);
    refused(DECLARED, "Id,Itme,Price\n", &["no column `Item`", "`Itme`"]);
    refused(UNDECLARED, "Id,id\n1,2\n", &["two columns named"]);
    refused(DECLARED, format!("{CLEAN}3,\"bolt,1\n4,pin,2\n"), &["line 4", "never closed"]);
    refused(DECLARED, format!("{CLEAN}3,bolt, zinc,1\n"), &["line 4", "4 fields"]);
    refused(DECLARED, format!("{CLEAN}3,bolt\n"), &["line 4", "2 fields"]);
    refused(DECLARED, format!("{CLEAN}3,bolt,0.125\n"), &["line 4", "0.125"]);
    for whole in [gzip(CLEAN), zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()] {
        refused(DECLARED, &whole[..whole.len() - 3], &["cannot read in.csv"]);
    }
}

#[test]
fn a_number_with_one_reading_is_read_and_a_rounded_one_is_not() {
    let script = "source s { N Decimal(20,2); }";
    let spellings = "N\n+007\n 02450.00\n 7782.\n12.5-\n(12.50)\n1 234.5\n1.205E+02\n5E-02\n";
    assert_eq!(printed(script, spellings), "N\n7.00\n2450.00\n7782.00\n-12.50\n-12.50\n1234.50\n120.50\n0.05\n");
    refused(script, "N\n9.40011E+17\n", &["9.40011E+17", "lost its last digits"]);
    refused(script, "N\n5E-03\n", &["5E-03", "more decimals"]);
}

#[test]
fn legacy_code_pages_are_read() {
    assert_eq!(printed("source s with (encoding = 'windows-1252');", b"a\ncr\xE8me \x80\n"), "a\ncrème €\n");
    // The second byte of this character is that of `|`.
    assert_eq!(printed("source s with (encoding = 'shift_jis');", b"a|b\n\x83\x7C|1\n"), "a,b\nポ,1\n");
}

#[test]
fn a_pattern_reads_its_files_in_order_by_column_name() {
    let folder = Workdir::new();
    folder.write("job.xfm", "source s from 'in/*.csv*' with (file_column = 'File') { Id Integer; }");
    folder.write("in/b.csv.gz", gzip("item;ID\nnut;2")).write("in/a.csv", "Id,Item\n1,bolt").write("in/.c.csv", "x");
    let run = || folder.xfm(&["run", "job.xfm"]);
    assert_eq!(run().ends(0, &[]).stdout.replace('\\', "/"), "Id,Item,File\n1,bolt,in/a.csv\n2,nut,in/b.csv.gz\n");

    folder.write("in/c.csv", "Id,Item\n3,pin\nx,cap\n");
    run().ends(1, &["c.csv, line 3"]);
    folder.write("in/c.csv", "Id,Item,Extra\n3,pin,lost\n");
    run().ends(1, &["c.csv has a column `Extra`"]);
    folder.xfm(&["run", "job.xfm", "in/*.txt"]).ends(1, &["no file matches"]);
}

#[test]
fn standard_input_may_be_compressed() {
    let folder = Workdir::with_job(DECLARED, gzip(CLEAN));
    let input = std::fs::File::open(folder.path("in.csv")).unwrap();
    assert_eq!(Ran::of(folder.command(&["run", "job.xfm", "-"]).stdin(input)).ends(0, &[]).stdout, CLEAN);
}

#[test]
fn an_option_from_a_parameter_is_vetted_before_any_file_is_opened() {
    for (script, complaint) in [
        ("source s with (delimiter = P);", "cannot be a `delimiter`"),
        ("source s { Day Date with (format = '%dd/%mm/%yy' : P); }", "two-digit year"),
        ("source s with (skip = P);", "`skip` is a whole number"),
        ("source s; target s with (encoding = P);", "not a known `encoding`"),
        ("source s; target s with (line_end = P);", "`line_end` is"),
    ] {
        let folder = Workdir::new();
        folder.write("job.xfm", format!("param P VarChar; {script}")).run_job(&["-p", "P=x"]).ends(2, &[complaint]);
    }
}

#[test]
fn between_semicolons_a_point_before_three_digits_needs_a_decimal_mark() {
    let script = |options: &str| format!("source s {options} {{ N Integer; Pay Decimal(9,2); }}");
    for row in ["45.000;1", "1;2.500", "1;-2.500", "1;(2.500)", "1;1.234"] {
        refused(&script(""), format!("N;Pay\n{row}\n"), &["line 2", "`decimal_mark`"]);
    }
    let both = "N;Pay\n45.000;2.500\n";
    assert_eq!(printed(&script("with (decimal_mark = ',')"), both), "N,Pay\n45000,2500.00\n");
    assert_eq!(printed(&script("with (decimal_mark = '.')"), both), "N,Pay\n45,2.50\n");
    assert_eq!(printed(&script(""), both.replace(';', "|")), "N,Pay\n45,2.50\n");
    assert_eq!(printed(&script(""), "N;Pay\n1234.000;0.500\n"), "N,Pay\n1234,0.50\n");
    assert_eq!(printed("source s { Pay Decimal(9,3); }", "N;Pay\n1;2.500\n"), "N,Pay\n1,2.500\n");
}

#[test]
fn an_unreadable_line_is_shown_with_the_remedy() {
    refused(DECLARED, format!("{CLEAN}Total 2.60\n"), &["line 4", "\"Total 2.60\"", "reject = "]);
    refused(DECLARED, format!("{CLEAN}two,pin,1\n"), &["line 4", "\"two\"", "reject = "]);
    refused(UNDECLARED, format!("{CLEAN}Total 2.60\n"), &["`skip` or `delimiter`"]);
}

#[test]
fn a_reject_names_its_file_if_there_are_several() {
    let folder = Workdir::new();
    folder.write("job.xfm", "source s with (reject = 'bad') { N Integer; } target s to 'good.txt'; target bad to '-';");
    folder.write("a.csv", "N\n1\n").write("b.csv", "N\nx\n");
    let rejects = |files: &str| folder.xfm(&["run", "job.xfm", files]).ends(0, &[]).stdout.clone();
    assert!(rejects("*.csv").contains("x,2,\"b.csv: N: "));
    assert!(rejects("b.csv").contains("x,2,\"N: "));
}
