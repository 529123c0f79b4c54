//! Text functions.

use super::Builtin;
use super::builtin::native;
use super::kinds::{Built, Int, Out, Text};
use crate::value::Fault;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Left", native!(left(text: Text, length: Int) -> Text))
        .doc("The first `length` characters of `text`, or all of it when it is shorter.")
        .examples(&[(r#"Left("Zürich", 3)"#, "Zür"), (r#"Left("ab", 5)"#, "ab")]),
    Builtin::new("Str", native!(repeat(text: Text, times: Int, out: Out) -> Built))
        .doc("`text`, `times` times over.")
        .examples(&[(r#"Str("ab", 2)"#, "abab"), (r#"Str("ab", 2147483647)"#, "fails")]),
    Builtin::new("Len", native!((|text: &str| text.chars().count() as i64)(text: Text) -> Int))
        .doc("The number of characters.")
        .examples(&[(r#"Len("Zürich")"#, "6")]),
];

fn left(text: &str, length: i64) -> &str {
    let length = usize::try_from(length).unwrap_or(0);
    text.char_indices().nth(length).map_or(text, |(end, _)| &text[..end])
}

fn repeat(text: &str, times: i64, out: &mut String) -> Result<(), Fault> {
    let times = if text.is_empty() { 0 } else { usize::try_from(times).unwrap_or(0) };
    Fault::check_text_size(text.len().saturating_mul(times))?;
    out.extend(std::iter::repeat_n(text, times));
    Ok(())
}
