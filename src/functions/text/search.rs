//! Measuring text, and looking for text in it.

use super::{at_least_zero, characters, occurrences};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Bookmark, Int, Resume, Text, Truth};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Len", native!(length(text: Text, bookmark: Resume) -> Int))
        .doc("The number of characters.")
        .unconfirmed("that the padding of a Char column counts")
        .examples(&[(r#"Len("Zürich")"#, "6"), (r#"Len("")"#, "0")]),
    Builtin::new("SizeOf", native!((|text: &str| text.len() as i64)(text: Text) -> Int))
        .doc("The number of bytes in UTF-8.")
        .unconfirmed("that the unit is bytes")
        .examples(&[(r#"SizeOf("Zürich")"#, "7")]),
    Builtin::new("Contains", native!(contains(text: Text, part: Text) -> Truth))
        .doc("Whether `part` occurs in `text`. Letter case matters, and every text contains \"\".")
        .unconfirmed("letter case, and an empty `part`")
        .examples(&[(r#"Contains("payroll", "roll")"#, "1"), (r#"Contains("payroll", "Roll")"#, "0")]),
    Builtin::new("StartsWith", native!((str::starts_with)(text: Text, part: Text) -> Truth))
        .doc("Whether `text` begins with `part`.")
        .examples(&[(r#"StartsWith("GB29", "GB")"#, "1"), (r#"StartsWith("G", "GB")"#, "0")]),
    Builtin::new("EndsWith", native!((str::ends_with)(text: Text, part: Text) -> Truth))
        .doc("Whether `text` ends with `part`.")
        .examples(&[(r#"EndsWith("pay.csv", ".csv")"#, "1"), (r#"EndsWith("pay.csv", "pay")"#, "0")]),
    Builtin::new("Count", native!(count(text: Text, part: Text, separate: Int = "0") -> Int))
        .doc(
            "How often `part` occurs. Occurrences may overlap unless `separate` is true. An empty `part` gives the \
             length of `text`.",
        )
        .examples(&[
            (r#"Count("banana", "ana")"#, "2"),
            (r#"Count("banana", "ana", 1)"#, "1"),
            (r#"Count("né", "")"#, "2"),
        ]),
    Builtin::new("Dcount", native!(count_fields(text: Text, delimiter: Text) -> Int))
        .doc("The number of fields: one more than the delimiters, but 0 for \"\". All of `delimiter` must match.")
        .examples(&[
            (r#"Dcount("a,b,,c", ",")"#, "4"),
            (r#"Dcount("a::b:c", "::")"#, "2"),
            (r#"Dcount("", ",")"#, "0"),
        ]),
    Builtin::new("Index", native!(index(text: Text, part: Text, occurrence: Int, bookmark: Resume) -> Int))
        .aliases(&["IndexOfSubstring1"])
        .doc("The position, from 1, at which that occurrence of `part` starts, or 0 if there is none.")
        .unconfirmed("that occurrences may overlap, an `occurrence` below 1 gives 0, and an empty `part` gives 1")
        .examples(&[
            (r#"Index("é-b-c", "-", 2)"#, "4"),
            (r#"Index("banana", "ana", 2)"#, "4"),
            (r#"Index("abc", "x", 1)"#, "0"),
        ]),
    Builtin::new(
        "IndexOfSubstring",
        native!((|text, part, occurrence, bookmark| index(text, part, occurrence, bookmark) - 1)(
            text: Text, part: Text, occurrence: Int, bookmark: Resume
        ) -> Int),
    )
    .doc("As `Index`, but from 0, and -1 if there is none.")
    .unconfirmed("the -1")
    .examples(&[(r#"IndexOfSubstring("a-b-c", "-", 2)"#, "3"), (r#"IndexOfSubstring("abc", "-", 1)"#, "-1")]),
    Builtin::new("OffsetOfSubstring", native!(offset(text: Text, part: Text, from: Int, bookmark: Resume) -> Int))
        .doc("The position, from 0, of the first `part` at or after position `from`, or -1 if there is none.")
        .unconfirmed("that the last argument is a position and not an occurrence, and the -1")
        .examples(&[(r#"OffsetOfSubstring("é-b-c", "-", 2)"#, "3"), (r#"OffsetOfSubstring("a-b", "-", 2)"#, "-1")]),
    Builtin::new(
        "OffsetOfSubstring1",
        native!((|text, part, from, bookmark| offset(text, part, from, bookmark) + 1)(
            text: Text, part: Text, from: Int, bookmark: Resume
        ) -> Int),
    )
    .doc("`OffsetOfSubstring` plus 1.")
    .unconfirmed("the same as for `OffsetOfSubstring`")
    .examples(&[(r#"OffsetOfSubstring1("a-b-c", "-", 2)"#, "4")]),
];

#[inline]
fn length(text: &str, bookmark: Option<&mut Bookmark>) -> i64 {
    characters::before(text, text.len(), bookmark) as i64
}

#[inline]
fn contains(text: &str, part: &str) -> bool {
    part.is_empty() || occurrences::find(text, part, 0).is_some()
}

#[inline]
fn count(text: &str, part: &str, separate: i64) -> i64 {
    (if part.is_empty() { characters::length(text) } else { occurrences::count(text, part, separate == 0) }) as i64
}

#[inline]
fn count_fields(text: &str, delimiter: &str) -> i64 {
    if text.is_empty() { 0 } else { count(text, delimiter, 1) + 1 }
}

#[inline]
fn index(text: &str, part: &str, occurrence: i64, mut bookmark: Option<&mut Bookmark>) -> i64 {
    let Some(skipped) = at_least_zero(occurrence).checked_sub(1) else { return 0 };
    if part.is_empty() {
        return 1;
    }
    let found = occurrences::nth(text, part, skipped, bookmark.as_deref_mut());
    found.map_or(0, |offset| characters::before(text, offset, bookmark) as i64 + 1)
}

fn offset(text: &str, part: &str, from: i64, mut bookmark: Option<&mut Bookmark>) -> i64 {
    let start = text.len() - characters::skip(text, at_least_zero(from), bookmark.as_deref_mut()).len();
    let found = if part.is_empty() { Some(start) } else { occurrences::find(text, part, start) };
    found.map_or(-1, |offset| characters::before(text, offset, bookmark) as i64)
}
