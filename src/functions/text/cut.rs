//! Taking a part of a text, by position or by delimiter.

use super::{append, append_repeated, at_least_zero, characters, occurrences};
use crate::functions::builtin::native;
use crate::functions::kinds::{Bookmark, Built, Int, Out, Resume, Scanned, Text};
use crate::functions::{Body, Builtin};
use crate::value::excerpt::skip_bits;
use crate::value::{Excerpt, Fault};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Left", native!(left(text: Scanned, length: Int) -> Scanned))
        .aliases(&["StringNumCopy"])
        .doc("The first `length` characters of `text`, or all of it when it is shorter.")
        .unconfirmed("that a `length` below 1 gives \"\"")
        .examples(&[(r#"Left("Zürich", 3)"#, "Zür"), (r#"Left("ab", 5)"#, "ab"), (r#"Left("ab", -1)"#, "")]),
    Builtin::new("Right", native!(right(text: Scanned, length: Int) -> Scanned))
        .doc("The last `length` characters of `text`, or all of it when it is shorter. Also written `text[length]`.")
        .unconfirmed("that a `length` below 1 gives \"\"")
        .examples(&[(r#"Right("Genève", 3)"#, "ève"), (r#"Right("ab", 5)"#, "ab")]),
    Builtin::new("Substring", native!(substring(text: Scanned, start: Int, length: Int, bookmark: Resume) -> Scanned))
        .aliases(&["Substrings1"])
        .doc(
            "Up to `length` characters from position `start`. The first position is 1, and a lower one counts as 1. \
             Also written `text[start, length]`.",
        )
        .examples(&[
            (r#"Substring("Zürich", 2, 3)"#, "üri"),
            (r#"Substring("abc", 0, 2)"#, "ab"),
            (r#"Substring("abc", 4, 1)"#, ""),
        ]),
    Builtin::new(
        "Substrings",
        native!(substring_from_zero(text: Scanned, start: Int, length: Int, bookmark: Resume) -> Scanned),
    )
    .doc("As `Substring`, but the first position is 0.")
    .unconfirmed("that a `start` past the end gives \"\"")
    .examples(&[(r#"Substrings("Zürich", 2, 9)"#, "rich")]),
    Builtin::new(
        "Field",
        native!(scanned_field(text: Scanned, delimiter: Scanned, number: Int, count: Int = "1", bookmark: Resume) -> Scanned),
    )
    .doc(
        "Field `number`, from 1, or `count` fields with the delimiters between them. Only the first character of \
             `delimiter` is used. A `number` or `count` below 1 counts as 1, and a field past the last is \"\". Also \
             written `text[delimiter, number, count]`.",
    )
    .unconfirmed("that too great a `count` stops at the end")
    .examples(&[
        (r#"Field("red/green/blue", "/", 2)"#, "green"),
        (r#"Field("red/green/blue", "/", 2, 5)"#, "green/blue"),
        (r#"Field("red→green", "→", 2)"#, "green"),
        (r#"Field("red", "/", 2)"#, ""),
    ]),
    Builtin::new(
        "FieldStore",
        native!(store_fields(text: Text, delimiter: Text, start: Int, count: Int, new: Text, out: Out) -> Built),
    )
    .doc(
        "Replaces `count` fields, from field `start`, by the first `count` fields of `new`, adding empty fields where \
         either runs short. A `count` of 0 inserts all of `new` before field `start`. A negative one deletes that \
         many fields and inserts all of `new`.",
    )
    .unconfirmed("a `count` below 1")
    .examples(&[
        (r#"FieldStore("a/b/c", "/", 2, 1, "X/Y")"#, "a/X/c"),
        (r#"FieldStore("a", "/", 3, 2, "X")"#, "a//X/"),
        (r#"FieldStore("a/b/c", "/", 2, 0, "X/Y")"#, "a/X/Y/b/c"),
        (r#"FieldStore("a/b/c/d", "/", 2, -2, "X")"#, "a/X/d"),
    ]),
    Builtin::new("Cats", native!(join(first: Text, second: Text, out: Out) -> Built))
        .doc("The same as `first : second`.")
        .examples(&[(r#"Cats("pay", "roll")"#, "payroll")]),
    Builtin::new(
        "StringNumConcatenate",
        native!((|first, second, length, out| join(first, characters::first(second, at_least_zero(length)), out))(
            first: Text, second: Text, length: Int, out: Out
        ) -> Built),
    )
    .doc("The same as `first : Left(second, length)`.")
    .examples(&[(r#"StringNumConcatenate("pay", "rolled", 4)"#, "payroll")]),
    Builtin::new("Remove", Body::Unavailable { instead: "use `Field(list, delimiter, @ITERATION)` in a loop" })
        .doc("Steps through a BASIC dynamic array by a hidden pointer, which IBM does not describe for a Transformer."),
];

#[inline(always)]
fn left(text: Excerpt<'_>, length: i64) -> Excerpt<'_> {
    substring_from_zero(text, 0, length, None)
}

#[inline(always)]
pub(super) fn right(text: Excerpt<'_>, length: i64) -> Excerpt<'_> {
    match text.short() {
        Some(short) if short.is_ascii() => text.part(text.len.saturating_sub(at_least_zero(length))..text.len),
        _ => text.narrowed_to(characters::last(text.text(), at_least_zero(length))),
    }
}

#[inline(always)]
fn substring<'a>(text: Excerpt<'a>, start: i64, length: i64, bookmark: Option<&mut Bookmark>) -> Excerpt<'a> {
    substring_from_zero(text, start.saturating_sub(1), length, bookmark)
}

#[inline(always)]
pub(super) fn substring_from_zero<'a>(
    text: Excerpt<'a>,
    start: i64,
    length: i64,
    bookmark: Option<&mut Bookmark>,
) -> Excerpt<'a> {
    let (start, length) = (at_least_zero(start), at_least_zero(length));
    match text.short() {
        Some(short) if short.is_ascii() => text.part(start.min(text.len)..start.saturating_add(length).min(text.len)),
        Some(short) => {
            let from_start = skip_bits(short.characters(), start);
            text.part(short.first_of(from_start)..short.first_of(skip_bits(from_start, length)))
        }
        None => text.narrowed_to(characters::first(characters::skip(text.text(), start, bookmark), length)),
    }
}

#[inline(always)]
pub(super) fn scanned_field<'a>(
    text: Excerpt<'a>,
    delimiter: Excerpt<'_>,
    number: i64,
    count: i64,
    bookmark: Option<&mut Bookmark>,
) -> Excerpt<'a> {
    let (Some(short), &[delimiter]) = (text.short(), delimiter.bytes()) else {
        return text.narrowed_to(field(text.text(), delimiter.text(), number, count, bookmark));
    };
    let starts = skip_bits(short.any_of([delimiter]) << 1 | 1, at_least_zero(number).saturating_sub(1));
    text.part(short.first_of(starts)..short.first_of(skip_bits(starts, at_least_zero(count).max(1)) >> 1))
}

pub fn field<'a>(text: &'a str, delimiter: &str, number: i64, count: i64, bookmark: Option<&mut Bookmark>) -> &'a str {
    let delimiter = characters::first(delimiter, 1);
    if delimiter.is_empty() {
        return text;
    }
    let start = match at_least_zero(number).checked_sub(2) {
        None => Some(0),
        Some(skipped) => occurrences::nth(text, delimiter, skipped, bookmark).map(|found| found + delimiter.len()),
    };
    let Some(start) = start else { return "" };
    let end = occurrences::nth_from(text, delimiter, start, at_least_zero(count).saturating_sub(1));
    &text[start..end.unwrap_or(text.len())]
}

/// Writes exactly `count` fields, which is at least 1: those of `text`, and then empty ones.
fn append_fields(out: &mut String, text: &str, delimiter: &str, count: i64) -> Result<(), Fault> {
    let fields = field(text, delimiter, 1, count, None);
    append(out, fields)?;
    append_repeated(out, delimiter, at_least_zero(count - 1) - occurrences::count(fields, delimiter, false))
}

fn store_fields(text: &str, delimiter: &str, start: i64, count: i64, new: &str, out: &mut String) -> Result<(), Fault> {
    let delimiter = characters::first(delimiter, 1);
    if delimiter.is_empty() {
        return Err(Fault::invalid("the delimiter of FieldStore is empty"));
    }
    let kept = start.max(1) - 1;
    if kept > 0 {
        append_fields(out, text, delimiter, kept)?;
        out.push_str(delimiter);
    }
    if count > 0 { append_fields(out, new, delimiter, count) } else { append(out, new) }?;
    let passed = kept.saturating_add(count.saturating_abs());
    if !text.is_empty() && at_least_zero(passed) <= occurrences::count(text, delimiter, false) {
        out.push_str(delimiter);
        append(out, field(text, delimiter, passed + 1, i64::MAX, None))?;
    }
    Ok(())
}

fn join(first: &str, second: &str, out: &mut String) -> Result<(), Fault> {
    append(out, first)?;
    append(out, second)
}
