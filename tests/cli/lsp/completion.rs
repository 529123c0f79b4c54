use serde_json::{Value, json};

use super::{Editor, ORDERS, edited};

fn items(editor: &mut Editor, marked: &str) -> Vec<Value> {
    editor.at("completion", marked)["items"].as_array().cloned().unwrap_or_default()
}

/// Each case is what follows the source, words that are offered, and words that are not.
const CASES: &[(&str, &str, &str)] = &[
    ("tr¦", "transformer|sort", "stage|Id"),
    ("sort s from ¦", "orders", "Id"),
    ("sort s from orders ¦", "by", "orders"),
    ("sort s from orders by Id, A¦", "Amount|`Unit Price`", "Left"),
    ("sort s from orders by Id ¦", "desc", "Amount"),
    ("filter f from orders where ¦\nsource b;", "Id|orders|Left|@INROWNUM|If", "transformer"),
    ("filter f from orders where Id > 1 ¦", "And", "Id"),
    ("filter f from orders where orders.¦", "Id|Amount", "Left|orders"),
    ("filter f from orders where Id = \"¦\";", "", "Id"),
    ("// ¦", "", "source"),
    ("param Set.Low Integer; param Top Date; head h from orders rows ¦", "Top|Set.Low", ""),
    ("param Set.Low Integer; param Top Date; head h from orders rows set.¦", "Low", "Top"),
    ("param Low ¦", "Integer", "Id"),
    ("function F(n Decimal(8,2), m ¦", "Date", "n"),
    ("function G() = 1; function F(n Decimal(8,2), m Date) = ¦", "n|m|G", "Id|2"),
    ("use \"¦\";", "\"std/dates\"", ""),
    ("source b with (header = true, ¦", "delimiter|skip", "max_iterations|append"),
    ("source b { D Date with (¦) }", "format", "delimiter"),
    ("target orders with (line_end = \"¦\");", "\"crlf\"", "Id"),
    ("target orders { ¦ }", "Amount", "Left"),
    ("transformer T from orders { ¦ }", "stage|output", "source"),
    ("transformer T from orders { stage { ¦ } }", "", "Id"),
    ("transformer T from orders { stage { a = 1; b = Left(¦ ; c = 2; } loop while 0 { d = 1; } }", "a|c|Id", "d"),
    ("transformer T from orders { stage { a = 1; } loop while 0 { d = 1; } output o { X = ¦ } }", "a|d|Id", "X|Sum"),
    ("transformer T from orders { stage { a = 1; }\n output o where ¦", "a|Id", ""),
    ("transformer T from orders { output o with (¦", "abort_after", "lossy"),
    ("transformer T from orders { output o { ¦ } }", "orders.*|Id", "Left"),
    ("transformer T from orders { output o { orders.* except (¦ } }", "Id", "Left"),
    ("transformer T from orders { output o { New = 1; Bad = } }\nsort s from o by ¦", "New", "Id"),
    ("transformer T from orders { output o { New = 1;\nsort s from o by ¦", "New", "Id"),
    ("source b { Id Integer; Name Date; } join j from orders, b on ¦", "orders.Id|b.Id|Name|Amount", "Id"),
    ("source b { Id Integer; Name Date; } lookup j from orders, b on 1 { X = b.¦ }", "Name", "Amount"),
    ("group g from orders by Id { Total = ¦ }", "Sum|Running|Amount", ""),
    ("group g from orders by Id { Total = Sum(Amount); } sort s from g by ¦", "Id|Total", "Amount"),
    ("validate v from orders { Id > 0 else set ¦ }", "Id", "Left"),
    ("source b { Id Integer; } delta d from orders, b by Id with (¦", "history", "header"),
];

#[test]
fn what_is_offered_fits_the_place_in_a_half_typed_script() {
    let mut editor = Editor::new();
    for (marked, offered, withheld) in CASES {
        let items = items(&mut editor, &format!("{ORDERS}{marked}"));
        let is_offered = |word: &&str| items.iter().any(|item| item["label"] == *word);
        let missing: Vec<&str> = offered.split_terminator('|').filter(|word| !is_offered(word)).collect();
        let unwanted: Vec<&str> = withheld.split_terminator('|').filter(is_offered).collect();
        assert_eq!((missing, unwanted), (vec![], vec![]), "{marked}");
    }
}

#[test]
fn a_choice_replaces_what_was_typed() {
    let mut editor = Editor::new();
    for (typed, label, before, after) in [
        ("uni¦", "`Unit Price`", "", "`Unit Price`"),
        ("`Unit P¦`", "`Unit Price`", "", "`Unit Price`"),
        ("'😀' : @in¦", "@INROWNUM", "", "'😀' : @INROWNUM"),
        ("Quar¦", "Quarter", "use \"std/dates\";\n", "Quarter"),
    ] {
        let script = |condition| format!("{ORDERS}filter f from orders where {condition};");
        let item = items(&mut editor, &script(typed)).into_iter().find(|item| item["label"] == label).unwrap();
        let edits: Vec<_> =
            item["additionalTextEdits"].as_array().into_iter().flatten().chain([&item["textEdit"]]).collect();
        assert_eq!(edited(&script(typed).replace('¦', ""), &json!(edits)), before.to_owned() + &script(after));
    }
}

#[test]
fn among_thousands_of_names_the_one_being_typed_is_offered() {
    let columns: String = (0..1000).map(|number| format!("C{number} Date;")).collect();
    let list = Editor::new().at("completion", &format!("source s {{ {columns} }} sort t from s by c99¦"));
    assert_eq!((&list["isIncomplete"], &list["items"][0]["label"]), (&json!(true), &json!("C99")));
    assert_eq!(list["items"][0]["detail"], "Date");
}
