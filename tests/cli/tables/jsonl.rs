use std::fs::File;

use crate::workdir::{Ran, Workdir};

fn rows(lines: &str) -> String {
    Workdir::new().write("in.jsonl", lines).rows_at("in.jsonl")
}

#[test]
fn numbers_keep_their_digits_and_null_is_not_empty() {
    let lines = r#"{"id":9007199254740993,"pay":12345678901234567890.10,"note":"","ok":true,"tags":["a", 1]}
{"pay":0.50,"note":null,"id":-1,"tags":{}}
"#;
    let expected =
        "id,pay,note,ok,tags\n9007199254740993,12345678901234567890.10,,1,\"[\"\"a\"\", 1]\"\n-1,0.50,~,~,{}\n";
    assert_eq!(rows(lines), expected);
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    for lines in [
        "\u{FEFF}{\"a\":1}\n{\"a\":2}\n",
        "{\"a\":1}\r\n{\"a\":2}\r\n",
        "\n  { \"a\" : 1 }\t\n \r\n{\"\\u0061\":2}",
        "{\"a\":1}\n{\"A\":2}\n\n",
    ] {
        assert_eq!(rows(lines), "a\n1\n2\n", "{lines:?}");
    }
}

#[test]
fn what_is_not_json_lines_is_named() {
    let folder = Workdir::new();
    for (content, message) in [
        (&b"[\n{\"a\":1},\n{\"a\":2}\n]\n"[..], "one whole object on each line"),
        (b"{\n  \"a\": 1\n}\n", "one whole object on each line"),
        (b"{\"a\":1}\n{\"a\":2,}\n", "line 2"),
        (b"{\"a\":1,\"a\":2}\n", "stands twice"),
        (b"{\"id\":1,\"ID\":2}\n", "\"ID\" and \"id\" differ only in case"),
        (b"{\"a\":1}\n{\"a\":\"\xE9\"}\n", "not UTF-8"),
        (b"{\"a\":1}\n{\"b\":1,\"a\":NaN}\n", "NaN"),
        (b"{\"a\":1}\r{\"a\":2}\r", "CR alone"),
        (b"", "no keys"),
    ] {
        folder.write("in.jsonl", content).convey("source t;", "in.jsonl", "out.csv").ends(1, &[message]);
    }
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn what_the_first_lines_do_not_foretell_is_never_dropped() {
    let (folder, head) = (Workdir::new(), format!("{{\"a\":1,\"b\":\"{}\"}}\n", "x".repeat(1000)).repeat(1100));
    for (last, help, expected) in
        [("{\"a\":1,\"late\":7}", "scan = true", "\n1,,7\n"), ("{\"a\":1.5}", "declare it", "\n1.5,\n")]
    {
        folder.write("in.jsonl", format!("{head}{last}\n"));
        folder.convey("source t;", "in.jsonl", "out.csv").ends(1, &["line 1101", help]);
        assert!(folder.convey("source t with (scan = true);", "in.jsonl", "-").ends(0, &[]).stdout.ends_with(expected));
    }
}

#[test]
fn bad_lines_can_be_rejected() {
    let folder = Workdir::new();
    folder.write("in.jsonl", "{\"n\":1}\n{\"n\":\"x\"}\n\nnonsense\n{}\n{\"n\":\"5\"}\n");
    let script = "source t with (reject = 'bad') { n Integer not null; } target bad to 'bad.jsonl';";
    assert_eq!(folder.convey(script, "in.jsonl", "-").ends(0, &[]).stdout, "n\n1\n5\n");
    let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
    let bad = folder.read("bad.jsonl");
    let bad: Vec<_> =
        bad.lines().map(parse).map(|row| format!("{} {}", row["reject_line"], row["reject_text"])).collect();
    assert_eq!(bad, [r#"2 "{\"n\":\"x\"}""#, r#"4 "nonsense""#, r#"5 "{}""#]);
}

#[test]
fn a_misspelt_column_is_not_taken_for_one_that_is_always_null() {
    let folder = Workdir::new();
    folder.write("in.jsonl", "{\"id\":1,\"amount\":2}\n");
    folder.convey("source t { id Integer; amuont Integer; }", "in.jsonl", "-").ends(1, &["no column `amuont`"]);
    assert_eq!(
        folder.convey("source t { id Integer; note VarChar; }", "in.jsonl", "-").stdout,
        "id,amount,note\n1,2,\n"
    );
}

#[test]
fn appending_ends_an_open_line_first() {
    let folder = Workdir::new();
    folder.write("in.jsonl", "{\"a\":2}\n").write("out.jsonl", "{\"a\":1}");
    folder.convey("source t; target t with (append = true);", "in.jsonl", "out.jsonl").ends(0, &[]);
    assert_eq!(folder.read("out.jsonl"), "{\"a\":1}\n{\"a\":2}\n");
}

#[test]
fn it_can_be_piped_compressed_or_named_freely() {
    let (folder, lines) = (Workdir::new(), "{\"a\":1,\"b\":\"é\\n\"}\n");
    folder.write("events.log", lines).convey("source t;", "jsonl:events.log", "out.jsonl.gz").ends(0, &[]);
    let mut piped = folder.command(&["run", "job.xfm", "jsonl:-", "-o", "t=jsonl:-"]);
    assert_eq!(Ran::of(piped.stdin(File::open(folder.path("out.jsonl.gz")).unwrap())).ends(0, &[]).stdout, lines);
    folder.convey("source t with (scan = true);", "jsonl:-", "-").ends(1, &["twice"]);
}

#[test]
fn the_files_of_a_pattern_are_matched_by_name() {
    let folder = Workdir::new();
    folder.write("a.jsonl", "{\"x\":1,\"y\":\"p\"}\n").write("b.jsonl", "{\"y\":\"q\",\"x\":2}\n").write("c.jsonl", "");
    let ran = folder.convey("source t with (file_column = 'file');", "?.jsonl", "-");
    assert_eq!(ran.ends(0, &[]).stdout, "x,y,file\n1,p,a.jsonl\n2,q,b.jsonl\n");
    folder
        .write("d.jsonl", "{\"x\":3,\"y\":\"r\",\"z\":0}\n")
        .convey("source t;", "?.jsonl", "out.csv")
        .ends(1, &["`z`"]);
}

#[test]
fn a_boolean_that_is_read_as_text_keeps_its_word() {
    assert_eq!(rows("{\"a\":true,\"b\":true}\n{\"a\":\"x\",\"b\":false}\n{\"a\":1}\n"), "a,b\ntrue,1\nx,0\n1,~\n");
    let folder = Workdir::new();
    folder.write("in.jsonl", "{\"a\":false,\"b\":true}\n");
    let ran = folder.convey("source t { a VarChar; b Decimal(2,1); }", "in.jsonl", "-");
    assert_eq!(ran.ends(0, &[]).stdout, "a,b\nfalse,1.0\n");
}
