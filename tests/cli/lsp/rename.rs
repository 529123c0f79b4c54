use serde_json::json;

use super::{Editor, edited};

fn renamed(editor: &mut Editor, marked: &str, name: &str) -> Result<String, String> {
    let changes = editor.ask("rename", marked, json!({ "newName": name }))?;
    Ok(edited(&marked.replace('¦', ""), &changes["changes"][editor.uri("job.xfm")]))
}

/// `§` stands for the name: in each case, every mention is renamed and nothing else. The cursor is tried on each.
#[test]
fn every_mention_is_renamed_from_any_of_them() {
    let mut editor = Editor::new();
    for script in [
        "source a; transformer T from a { stage { § = § + a.old; } output o where § { old = §; } }
         transformer U from a { stage { old = 1; } output p { X = old; } }",
        "param § VarChar; source a from '#§#/old/#§#' : §; filter f from a where #§# = a.old; function F(old Date) = old;",
        "param old Date; function F(§ Date) = §; function G(old Date) = old;",
        "function §() = 1; param old Integer = §();",
        "source § { old Date; } transformer old from § { output o { §.*; X = §.old; } } target §;",
        "source a with (reject = '§'); target §;",
        "source a sorted by § { § Date; B Date; } sort b from a by §; transformer T from b { output c { §; } output d {
         old = B; } output e { b.*; § = b.§; } output f { b.* except (§); old = 1; } reject r; } sort s from r by §;
         target c { § with (format = '%yyyy%mm%dd'); } sort t from e by §; sort u from d by old; sort v from f by old;",
        "source a { § Date; } source b { § Date; } source c { old Date; } funnel f from a, b; distinct d from f by §;",
        "source a { § Date; } source b { § Date; } join j from a, b on a.§ = b.§; sort s from j by §;",
        "source a { § Date; } source b { old Date; } lookup j from a, b on a.§ = b.old { a.*; } sort s from j by §;",
        "source a { K Date; § Double; } group g from a by K { old = Sum(§); } sort s from g by old;",
        "source a { § Date; } group g from a by § { N = Count(); } sort s from g by §;",
        "source a { § Double; } validate v from a { § > 0 else set § = 0; a.§ < 9 else 'old'; } sort s from v by §;",
        "source a { K Date; J Date; § Date; } source b { K Date; J Date; § Date; }
         delta d from a, b by K with (compare = 'J, §'); sort s from d by §;",
        "generate g from 1 to 2 with (column = '§'); filter f from g where § > 1;",
    ] {
        for (place, _) in script.match_indices('§') {
            let marked = format!("{}¦OLD{}", &script[..place], &script[place + '§'.len_utf8()..]).replace('§', "Old");
            assert_eq!(renamed(&mut editor, &marked, "größe"), Ok(script.replace('§', "größe")), "{marked}");
        }
    }
}

#[test]
fn backticks_come_and_go_as_needed() {
    let mut editor = Editor::new();
    for (name, written) in [("Net", "Net"), ("Net Pay", "`Net Pay`"), ("`If`", "`If`"), ("a`b", "`a``b`")] {
        let result = renamed(&mut editor, "source a { `Unit ¦Price` Date; } sort s from a by `unit price`;", name);
        assert_eq!(result, Ok(format!("source a {{ {written} Date; }} sort s from a by {written};")));
    }
    let result = renamed(&mut editor, "param ¦A.B Date; param C Date = a.b;", "Set.My Day");
    assert_eq!(result.unwrap(), "param Set.`My Day` Date; param C Date = Set.`My Day`;");
}

#[test]
fn a_name_that_would_change_the_meaning_is_refused() {
    let mut editor = Editor::new();
    for (marked, name, reason) in [
        ("source a { ¦X Date; Y Date; }", "y", "already a column"),
        ("source a { X Date; } transformer T from a { stage { ¦v = X; } output o { X; W = v; } }", "x", "ambiguous"),
        ("source a; transformer T from a { stage { ¦v = 1; } output o { W = X; } }", "X", "would change"),
        ("source a { ¦X Date; } transformer T from a { output o { a.*; Y = 1; } }", "Y", "would change"),
        ("source a { ¦X Date; } transformer T from a { output o { X; } reject r; }", "reject_line", "would change"),
        ("function ¦F(t VarChar) = 1; param P Integer = Len('a');", "Len", "would change"),
        ("param ¦P Date; function F(n Date) = P;", "n", "would change"),
        ("param ¦P VarChar; source a from '#P#';", "My Path", "would change"),
        ("source a; filter f from a where ¦X;", "Y", "the data or a stage"),
        ("source a; transformer T from a { output o { a.*; ¦X = X + 1; } }", "Y", "the data or a stage"),
        ("param P Integer = ¦Len('a');", "Y", "only a name that a script declares"),
        ("use 'std/dates'; param P Integer = ¦Quarter('2024-01-01');", "Y", "standard library"),
        ("param ¦P Integer;\nsort s by P;", "Y", "line 2"),
        ("param ¦P Integer;", " ", "not empty"),
    ] {
        let result = renamed(&mut editor, marked, name);
        assert!(result.as_ref().is_err_and(|refusal| refusal.contains(reason)), "{marked}: {result:?}");
    }
}

#[test]
fn a_function_is_renamed_in_every_script_that_uses_its_file() {
    let mut editor = Editor::new();
    let files = [("lib/a.xfm", "function §() = 1;"), ("other/b.xfm", "use '../lib/a.xfm'; param P Integer = §();")];
    for (name, text) in files.into_iter().chain([("own.xfm", "function §() = 2;")]) {
        editor.folder.write(name, text.replace('§', "F"));
    }
    let answer = editor.ask("rename", "use 'lib/a.xfm'; param P Integer = ¦f();", json!({ "newName": "G" })).unwrap();
    for (name, text) in files {
        assert_eq!(edited(&editor.folder.read(name), &answer["changes"][editor.uri(name)]), text.replace('§', "G"));
    }
    assert_eq!(answer["changes"].as_object().unwrap().len(), 3);
}
