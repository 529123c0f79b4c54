//! Diagnostics, hover, signature help, definitions and formatting.

use serde_json::json;

use super::{Editor, ORDERS, bytes_of, edited};

#[test]
fn an_error_in_a_used_file_shows_on_the_use_line_until_it_is_mended_in_the_editor() {
    let (mut editor, job) = (Editor::new(), "use 'std/geo'; use 'lib/a.xfm'; param P Integer = F();");
    editor.folder.write("lib/a.xfm", "function F() = Nope;");
    editor.open("job.xfm", job);
    let [error] = &editor.diagnostics("job.xfm")[..] else { panic!() };
    assert_eq!(&job[bytes_of(job, &error["range"])], "'lib/a.xfm'");
    assert_eq!(error["relatedInformation"][0]["location"]["uri"], editor.uri("lib/a.xfm"));
    editor.open("lib/a.xfm", "function F() = 1;");
    assert!(editor.diagnostics("job.xfm").is_empty());
}

#[test]
fn hover_gives_types_and_descriptions() {
    let mut editor = Editor::new();
    for (marked, expected) in [
        ("sort s from orders by i¦d;", "Id Integer not null"),
        ("sort s from ord¦ers by Id;", "    `Unit Price` Double;"),
        ("transformer T from orders { stage { s¦v = sv + Amount; } }", "sv Decimal(38,2)"),
        ("transformer T from orders { stage { a = ¦b; b = Id; } }", "read before it is assigned"),
        ("transformer T from orders { output o { ¦X = Id / 2.0; Bad = } }", "X Decimal(38,10)"),
        (
            "// In *cents*.\nparam Top Integer = 5; head h from orders rows #To¦p#;",
            "Integer = 5;\n```\n\n\nIn \\*cents\\*.",
        ),
        ("function Ha¦lf(n Double) = n / 2;", "function Half(n Double) Double"),
        ("function Left(n Double) = n; param P Double = Le¦ft(1);", "function Left(n Double)"),
        ("filter f from orders where le¦ft(Id, 1);", "Left(text VarChar, length BigInt) VarChar"),
        ("use 'std/dates'; param P Date = Month¦End('2024-01-01');", "The last day of the date's month."),
        ("group g from orders { X = Ma¦x(Id); }", "greatest of the group"),
        ("group g from orders { X = Ma¦x(Count(), 1); }", "greater of two"),
        ("validate v from orders { 1 else set Id = 1; I¦d else 'no'; }", "Id Integer"),
        ("filter f from orders where @inrow¦num;", "number of the input row"),
        ("target orders with (hea¦der = false);", "Whether a line names"),
    ] {
        let hover = editor.at("hover", &format!("{ORDERS}{marked}"));
        assert!(hover["contents"]["value"].as_str().is_some_and(|text| text.contains(expected)), "{marked}: {hover}");
    }
}

#[test]
fn signature_help_marks_the_argument_being_typed() {
    let mut editor = Editor::new();
    for (marked, expected) in [
        ("param P Date = Left(¦", "text VarChar"),
        ("param P Date = Left(Trim('a,b')[1, 2], (1 + ¦", "length BigInt"),
        ("function F(größe Decimal(8,2), n Date) = 1; param P Date = f(1, ¦", "n Date"),
        ("group g from orders { X = Moving(Sum(Id), ¦ }", "rows"),
    ] {
        let help = editor.at("signatureHelp", marked);
        let signature = &help["signatures"][0];
        let range = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
        let [start, end] = [0, 1].map(|side| json!({ "line": 0, "character": range[side] }));
        let label = signature["label"].as_str().unwrap();
        assert_eq!(&label[bytes_of(label, &json!({ "start": start, "end": end }))], expected);
    }
}

/// `»` marks the definition.
#[test]
fn a_name_leads_to_its_declaration() {
    let mut editor = Editor::new();
    for marked in [
        "source a { »Id Date; } sort b from a by Id; transformer T from b { output c { b.*; } } sort d from c by ¦ID;",
        "source a { Id Date; } transformer T from a { output c { a.*; »Id = 1; } } sort d from c by ¦Id;",
        "source a { X Date; } source b { »Y Date; } join j from a, b on X = Y; group g from j { Z = Max(¦Y); }",
        "source a with (reject = '»bad'); target ba¦d;",
        "param »In.Dir VarChar; source a from 'x#In.D¦ir#/a.csv';",
        "param n Date; function F(»n Date) = ¦n;",
        "source a; transformer T from a { stage { v = 1; } } transformer U from a { stage { w = ¦v; »v = 2; } }",
    ] {
        let found = editor.at("definition", &marked.replace('»', ""));
        let start = bytes_of(&marked.replace(['»', '¦'], ""), &found["range"]).start;
        assert_eq!(Some(start), marked.replace('¦', "").find('»'), "{marked}");
    }
}

#[test]
fn a_call_leads_into_a_used_file_and_into_the_standard_library() {
    let mut editor = Editor::new();
    editor.folder.write("a.xfm", "// é\nfunction Quarter() = 1;");
    for module in ["a.xfm", "std/dates"] {
        let found = editor.at("definition", &format!("use '{module}'; param P Integer = qua¦rter();"));
        let text = std::fs::read_to_string(&found["uri"].as_str().unwrap()["file://".len()..]).unwrap();
        assert!(text[..bytes_of(&text, &found["range"]).end].ends_with("function Quarter"));
    }
}

#[test]
fn formatting_leaves_a_broken_script_alone() {
    let mut editor = Editor::new();
    let mut format =
        |marked| editor.ask("formatting", marked, json!({ "options": { "tabSize": 2, "insertSpaces": true } }));
    assert_eq!(edited("source  é ;", &format("source  é ;¦").unwrap()), "source é;\n");
    assert_eq!([format("source é;\n¦"), format("source  é¦")], [Ok(json!([])), Ok(json!(null))]);
}
