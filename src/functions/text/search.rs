//! Measuring text, and looking for text in it.

use super::{at_least_zero, characters, occurrences};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Bookmark, Int, Resume, Scanned, Text, Truth};
use crate::value::Excerpt;
use crate::value::excerpt::skip_bits;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Len", native!(length(text: Scanned, bookmark: Resume) -> Int))
        .doc("The number of characters.")
        .unconfirmed("that the padding of a Char column counts")
        .examples(&[(r#"Len("Zürich")"#, "6"), (r#"Len("")"#, "0")]),
    Builtin::new("SizeOf", native!((|text: &str| text.len() as i64)(text: Text) -> Int))
        .doc("The number of bytes in UTF-8.")
        .unconfirmed("that the unit is bytes")
        .examples(&[(r#"SizeOf("Zürich")"#, "7")]),
    Builtin::new("Contains", native!(contains(text: Scanned, part: Scanned) -> Truth))
        .doc("Whether `part` occurs in `text`. Letter case matters, and every text contains \"\".")
        .unconfirmed("letter case, and an empty `part`")
        .examples(&[(r#"Contains("payroll", "roll")"#, "1"), (r#"Contains("payroll", "Roll")"#, "0")]),
    Builtin::new("StartsWith", native!((str::starts_with)(text: Text, part: Text) -> Truth))
        .doc("Whether `text` begins with `part`.")
        .examples(&[(r#"StartsWith("GB29", "GB")"#, "1"), (r#"StartsWith("G", "GB")"#, "0")]),
    Builtin::new("EndsWith", native!((str::ends_with)(text: Text, part: Text) -> Truth))
        .doc("Whether `text` ends with `part`.")
        .examples(&[(r#"EndsWith("pay.csv", ".csv")"#, "1"), (r#"EndsWith("pay.csv", "pay")"#, "0")]),
    Builtin::new("Count", native!(count(text: Scanned, part: Scanned, separate: Int = "0") -> Int))
        .doc(
            "How often `part` occurs. Occurrences may overlap unless `separate` is true. An empty `part` gives the \
             length of `text`.",
        )
        .examples(&[
            (r#"Count("banana", "ana")"#, "2"),
            (r#"Count("banana", "ana", 1)"#, "1"),
            (r#"Count("né", "")"#, "2"),
        ]),
    Builtin::new("Dcount", native!(count_fields(text: Scanned, delimiter: Scanned) -> Int))
        .doc("The number of fields: one more than the delimiters, but 0 for \"\". All of `delimiter` must match.")
        .examples(&[
            (r#"Dcount("a,b,,c", ",")"#, "4"),
            (r#"Dcount("a::b:c", "::")"#, "2"),
            (r#"Dcount("", ",")"#, "0"),
        ]),
    Builtin::new("Index", native!(index(text: Scanned, part: Scanned, occurrence: Int, bookmark: Resume) -> Int))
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
            text: Scanned, part: Scanned, occurrence: Int, bookmark: Resume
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

#[inline(always)]
pub(super) fn length(text: Excerpt<'_>, bookmark: Option<&mut Bookmark>) -> i64 {
    match text.short() {
        Some(short) => short.characters().count_ones().into(),
        None => characters::before(text.text(), text.len, bookmark) as i64,
    }
}

#[inline(always)]
fn contains(text: Excerpt<'_>, part: Excerpt<'_>) -> bool {
    index(text, part, 1, None) > 0
}

#[inline(always)]
pub(super) fn count(text: Excerpt<'_>, part: Excerpt<'_>, separate: i64) -> i64 {
    match text.short() {
        _ if part.len == 0 => length(text, None),
        Some(short) if part.len == 1 || separate == 0 => short.occurrences(part.bytes()).count_ones().into(),
        _ => occurrences::count(text.text(), part.text(), separate == 0) as i64,
    }
}

#[inline(always)]
fn count_fields(text: Excerpt<'_>, delimiter: Excerpt<'_>) -> i64 {
    count(text, delimiter, 1) + i64::from(text.len > 0)
}

#[inline(always)]
pub(super) fn index(text: Excerpt<'_>, part: Excerpt<'_>, occurrence: i64, mut bookmark: Option<&mut Bookmark>) -> i64 {
    let Some(skipped) = at_least_zero(occurrence).checked_sub(1) else { return 0 };
    if part.len == 0 {
        return 1;
    }
    if let Some(short) = text.short() {
        let found = skip_bits(short.occurrences(part.bytes()), skipped);
        let through_first = found ^ found.wrapping_sub(1);
        return i64::from((short.characters() & through_first).count_ones()) * i64::from(found != 0);
    }
    let found = occurrences::nth(text.text(), part.text(), skipped, bookmark.as_deref_mut());
    found.map_or(0, |offset| characters::before(text.text(), offset, bookmark) as i64 + 1)
}

fn offset(text: &str, part: &str, from: i64, mut bookmark: Option<&mut Bookmark>) -> i64 {
    let start = text.len() - characters::skip(text, at_least_zero(from), bookmark.as_deref_mut()).len();
    let found = if part.is_empty() { Some(start) } else { occurrences::find(text, part, start) };
    found.map_or(-1, |offset| characters::before(text, offset, bookmark) as i64)
}
