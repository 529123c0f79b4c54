//! Small tables that pair texts with numbers, written `('off' = 0; 'on' = 1;)`.

use hashbrown::HashMap;

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Prepare, Prepared, Text};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("LookupInt16FromString", native!(number_of(text: Text, table: Prepared<Table>) -> Int))
        .aliases(&["LookupUint32FromString"])
        .doc("The number that `table` pairs with `text`, or 0.")
        .unconfirmed("the 0")
        .examples(&[(r#"LookupInt16FromString("high", "('low' = 1; 'high' = 9;)")"#, "9")]),
    Builtin::new("LookupStringFromInt16", native!(text_of(number: Int, table: Prepared<Table>, out: Out) -> Built))
        .aliases(&["LookupStringFromUint32"])
        .doc("The text that `table` pairs with `number`, or \"\".")
        .unconfirmed("the \"\"")
        .examples(&[(r#"LookupStringFromInt16(1, "('low' = 1; 'high' = 9;)")"#, "low")]),
];

/// Where a text or a number stands twice, its first pair counts.
#[derive(Default)]
struct Table {
    numbers: HashMap<String, i64>,
    texts: HashMap<i64, String>,
}

impl Prepare for Table {
    fn prepare(text: &str) -> Result<Self, Fault> {
        parse(text)
            .ok_or_else(|| Fault::invalid(format!("{} is not a table like ('off' = 0; 'on' = 1;)", quoted(text))))
    }
}

fn parse(text: &str) -> Option<Table> {
    let mut table = Table::default();
    let mut rest = text.trim_ascii().strip_prefix('(')?.strip_suffix(')')?.trim_ascii();
    while let Some(quote) = rest.chars().next() {
        let (text, after) = rest.strip_prefix(['\'', '"'])?.split_once(quote)?;
        let (number, after) = after.split_once(';').unwrap_or((after, ""));
        let number = number.trim_ascii().strip_prefix('=')?.trim_ascii().parse().ok()?;
        table.numbers.entry(text.to_owned()).or_insert(number);
        table.texts.entry(number).or_insert_with(|| text.to_owned());
        rest = after.trim_ascii();
    }
    Some(table)
}

fn number_of(text: &str, table: &Table) -> i64 {
    table.numbers.get(text).copied().unwrap_or(0)
}

fn text_of(number: i64, table: &Table, out: &mut String) {
    out.push_str(table.texts.get(&number).map_or("", String::as_str));
}
