//! Removing spaces and other unwanted characters.

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Optional, Out, Prepare, Prepared, Scanned, Text, TextOrBuilt};
use crate::value::{Excerpt, Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "Trim",
        native!(trim(
            text: Scanned, character: Optional<Text>, option: Optional<Prepared<Trimming>>, out: Out
        ) -> TextOrBuilt),
    )
    .doc(
        "Removes spaces and tabs at both ends, and shrinks each inner run of them to one. Given `character`, it does \
         so for that instead. `option` chooses what goes: `A` every `character`, `L` those at the start, `T` at the \
         end, `B` at both ends, `R` at both ends and repeats; `F` spaces and tabs at the start, `E` at the end, `D` at \
         both ends and repeats.",
    )
    .unconfirmed("that only the first character of `character` is used, and that a mixed run keeps its first")
    .examples(&[
        (r#"Trim("  Ada   Lovelace ")"#, "Ada Lovelace"),
        (r#"Trim("--a--b-", "-")"#, "a-b"),
        (r#"Trim("00120", "0", "L")"#, "120"),
        (r#"Trim("00120", "0", "T")"#, "0012"),
        (r#"Trim("·a··b·", "·", "B")"#, "a··b"),
        (r#"Trim("1 234 567", " ", "A")"#, "1234567"),
    ]),
    Builtin::new("TrimF", native!(without_leading_blanks(text: Text) -> Text))
        .doc("Removes spaces and tabs at the start.")
        .examples(&[(r#"TrimF("  a b ") : "|""#, "a b |")]),
    Builtin::new("TrimB", native!(without_trailing_blanks(text: Text) -> Text))
        .doc("Removes spaces and tabs at the end.")
        .examples(&[(r#""|" : TrimB(" a b  ") : "|""#, "| a b|")]),
    Builtin::new("TrimLeadingTrailing", native!(without_outer_blanks(text: Text) -> Text))
        .doc("Removes spaces and tabs at both ends, and leaves the inside alone.")
        .examples(&[(r#"TrimLeadingTrailing(" a  b ")"#, "a  b")]),
    Builtin::new("CompactWhiteSpace", native!(compact_white_space(text: Text, out: Out) -> TextOrBuilt))
        .doc("Turns each run of white space, line breaks included, into one space.")
        .unconfirmed("that a run at either end is shrunk and not removed, and that line breaks count")
        .examples(&[(r#""|" : CompactWhiteSpace("  a" : Char(9) : "b") : "|""#, "| a b|")]),
    Builtin::new(
        "StripWhiteSpace",
        native!((|text, out| without(text, char::is_whitespace, out))(text: Text, out: Out) -> TextOrBuilt),
    )
    .doc("Removes all white space, inside too.")
    .examples(&[(r#"StripWhiteSpace(" GB29 NWBK 6016 ")"#, "GB29NWBK6016")]),
    Builtin::new(
        "RmUnprint",
        native!((|text, out| without(text, char::is_control, out))(text: Text, out: Out) -> TextOrBuilt),
    )
    .doc("Removes control characters.")
    .unconfirmed("which characters are unprintable")
    .examples(&[(r#"RmUnprint("a" : Char(7) : "é" : Char(10))"#, "aé")]),
];

#[derive(Clone, Copy)]
pub(super) enum Trimming {
    All,
    Leading,
    Trailing,
    Outer,
    Redundant,
    LeadingBlanks,
    TrailingBlanks,
    RedundantBlanks,
}

impl Prepare for Trimming {
    fn prepare(text: &str) -> Result<Self, Fault> {
        Ok(match text.trim_ascii() {
            "A" | "a" => Self::All,
            "L" | "l" => Self::Leading,
            "T" | "t" => Self::Trailing,
            "B" | "b" => Self::Outer,
            "R" | "r" | "" => Self::Redundant,
            "F" | "f" => Self::LeadingBlanks,
            "E" | "e" => Self::TrailingBlanks,
            "D" | "d" => Self::RedundantBlanks,
            _ => {
                return Err(Fault::invalid(format!(
                    "{} is not an option of Trim: use A, B, D, E, F, L, R or T",
                    quoted(text)
                )));
            }
        })
    }
}

#[inline(always)]
pub(super) fn trim<'a>(
    text: Excerpt<'a>,
    character: Option<&str>,
    option: Option<&Trimming>,
    out: &mut String,
) -> Option<&'a str> {
    if let Some(character) = character {
        return trim_character(text.text(), character, option.unwrap_or(&Trimming::Redundant), out);
    }
    if let Some(short) = text.short() {
        let blanks = short.any_of(*b" \t");
        let (solid, repeats) = (short.all() & !blanks, blanks & blanks >> 1);
        let (start, end) = (short.first_of(solid), (u64::BITS - solid.leading_zeros()) as usize);
        if short.first_of(repeats >> start << start) >= end {
            return Some(text.part(start.min(end)..end).text());
        }
    }
    without_redundant_blanks(text.text(), out)
}

fn trim_character<'a>(text: &'a str, character: &str, option: &Trimming, out: &mut String) -> Option<&'a str> {
    match (option, character.chars().next()) {
        (Trimming::RedundantBlanks, _) => without_redundant_blanks(text, out),
        (Trimming::LeadingBlanks, _) => Some(without_leading_blanks(text)),
        (Trimming::TrailingBlanks, _) => Some(without_trailing_blanks(text)),
        (_, None) => Some(text),
        (Trimming::All, Some(unwanted)) => without(text, |character| character == unwanted, out),
        (Trimming::Leading, Some(unwanted)) => Some(text.trim_start_matches([unwanted])),
        (Trimming::Trailing, Some(unwanted)) => Some(text.trim_end_matches([unwanted])),
        (Trimming::Outer, Some(unwanted)) => Some(text.trim_matches([unwanted])),
        (Trimming::Redundant, Some(unwanted)) => {
            without_repeats(text.trim_matches([unwanted]), |character| character == unwanted, out)
        }
    }
}

#[inline(always)]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

#[inline]
fn without_leading_blanks(text: &str) -> &str {
    &text[text.bytes().take_while(|&byte| is_blank(byte)).count()..]
}

#[inline]
fn without_trailing_blanks(text: &str) -> &str {
    &text[..text.len() - text.bytes().rev().take_while(|&byte| is_blank(byte)).count()]
}

#[inline]
fn without_outer_blanks(text: &str) -> &str {
    without_trailing_blanks(without_leading_blanks(text))
}

fn without_redundant_blanks<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    let text = without_outer_blanks(text);
    if may_repeat_a_blank(text.as_bytes()) {
        return without_repeats(text, |character| u8::try_from(character).is_ok_and(is_blank), out);
    }
    Some(text)
}

/// Whether two neighbours are both at most a space. It looks at eight bytes at a time, and is never wrong to say no.
#[inline]
fn may_repeat_a_blank(bytes: &[u8]) -> bool {
    let in_word = |word: &[u8; 8]| {
        let (word, ones) = (u64::from_le_bytes(*word), u64::from_le_bytes([1; 8]));
        let low = !(((word & (ones * 0x7F)) + ones * 0x5F) | word) & (ones * 0x80);
        low & (low >> 8) != 0
    };
    match bytes.last_chunk() {
        Some(last) => bytes.array_windows().step_by(7).any(in_word) || in_word(last),
        None => bytes.array_windows().any(|&[left, right]| left.max(right) <= b' '),
    }
}

/// Keeps only the first character of each run of those that `belongs` picks.
fn without_repeats<'a>(text: &'a str, belongs: impl Fn(char) -> bool, out: &mut String) -> Option<&'a str> {
    let mut in_run = false;
    without(text, |character| std::mem::replace(&mut in_run, belongs(character)) && in_run, out)
}

/// Writes `text` less the characters that `unwanted` picks, unless there are none.
#[inline]
fn without<'a>(text: &'a str, mut unwanted: impl FnMut(char) -> bool, out: &mut String) -> Option<&'a str> {
    let mut copied = 0;
    for (start, character) in text.char_indices() {
        if unwanted(character) {
            if start > copied {
                out.push_str(&text[copied..start]);
            }
            copied = start + character.len_utf8();
        }
    }
    if out.is_empty() {
        return Some(&text[copied..]);
    }
    out.push_str(&text[copied..]);
    None
}

fn compact_white_space<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    if text.chars().all(|character| character == ' ' || !character.is_whitespace()) {
        return without_repeats(text, |character| character == ' ', out);
    }
    for character in text.chars() {
        if !character.is_whitespace() {
            out.push(character);
        } else if !out.ends_with(' ') {
            out.push(' ');
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn trim_keeps_the_words_and_the_first_blank_between_them(
            text in "[ \t]{0,2}([a\u{A0}!\n]{1,9}[ \t]{1,2}){0,4}a?",
        ) {
            let mut expected: Vec<char> = text.trim_matches([' ', '\t']).chars().collect();
            expected.dedup_by(|next, kept| " \t".contains(*next) && " \t".contains(*kept));
            let mut out = String::new();
            let trimmed = trim(text.as_str().into(), None, None, &mut out);
            prop_assert_eq!(trimmed.unwrap_or(&out), String::from_iter(expected));
        }
    }
}
