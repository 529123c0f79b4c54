//! Padding, quoting and folding text.

use unicode_width::UnicodeWidthChar;

use super::{append, append_repeated, at_least_zero, characters, replace};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Optional, Out, Text, TextOrBuilt};
use crate::value::Fault;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Str", native!(repeat(text: Text, times: Int, out: Out) -> Built))
        .doc("`text`, `times` times over.")
        .unconfirmed("that `times` below 1 gives \"\"")
        .examples(&[(r#"Str("ab", 3)"#, "ababab"), (r#"Str("ab", 2147483647)"#, "fails")]),
    Builtin::new("Space", native!((|count, out| repeat(" ", count, out))(count: Int, out: Out) -> Built))
        .doc("`count` spaces.")
        .unconfirmed("that a `count` below 1 gives \"\"")
        .examples(&[(r#""a" : Space(3) : "b""#, "a   b")]),
    Builtin::new("PadString", native!(pad(text: Text, character: Text, count: Int, out: Out) -> Built))
        .doc("`text` followed by `character`, `count` times. `count` is not the final length.")
        .unconfirmed("that only the first character of `character` is used, and a `count` below 1 adds nothing")
        .examples(&[(r#"PadString("ab", ".", 3)"#, "ab...")]),
    Builtin::new("Reverse", native!(reverse(text: Text, out: Out) -> Built))
        .doc("The characters in reverse order.")
        .examples(&[(r#"Reverse("Zoë")"#, "ëoZ")]),
    Builtin::new("DQuote", native!((|text, out| enclose(text, '"', out))(text: Text, out: Out) -> Built))
        .doc("`text` between double quotes.")
        .unconfirmed("that quotes inside are left alone")
        .examples(&[(r#"DQuote("a b")"#, r#""a b""#)]),
    Builtin::new("SQuote", native!((|text, out| enclose(text, '\'', out))(text: Text, out: Out) -> Built))
        .doc("`text` between single quotes.")
        .unconfirmed("that quotes inside are left alone")
        .examples(&[(r#"SQuote("a b")"#, "'a b'")]),
    Builtin::new("DQuoteEscape", native!((|text, out| escape(text, "\\\"", out))(text: Text, out: Out) -> TextOrBuilt))
        .doc("Puts a backslash before each double quote.")
        .examples(&[(r#"DQuoteEscape('12" pipe')"#, r#"12\" pipe"#)]),
    Builtin::new("SQuoteEscape", native!((|text, out| escape(text, "\\'", out))(text: Text, out: Out) -> TextOrBuilt))
        .doc("Puts a backslash before each single quote.")
        .examples(&[(r#"SQuoteEscape("O'Neil")"#, r"O\'Neil")]),
    Builtin::new("Fold", native!(fold_characters(text: Text, width: Int, out: Out) -> Built))
        .doc(
            "Breaks `text` into pieces of at most `width` characters, at a space where it can, and joins them with \
             BASIC's field mark, `UniChar(254)`.",
        )
        .unconfirmed("that a `width` below 1 gives \"\"")
        .examples(&[(r#"Fold("to be or otherwise", 5)"#, "to beþorþotherþwise")]),
    Builtin::new("FoldDP", native!(fold_display(text: Text, width: Int, map: Optional<Text>, out: Out) -> Built))
        .doc("As `Fold`, measuring as `LenDP` does.")
        .examples(&[(r#"FoldDP("東京都庁", 5)"#, "東京þ都庁")]),
    Builtin::new("LenDP", native!(display_length(text: Text, map: Optional<Text>) -> Int))
        .doc("The width on a display, where a wide East Asian character takes 2. `map` is ignored.")
        .unconfirmed("that wide characters take 2")
        .examples(&[(r#"LenDP("東京 23")"#, "7")]),
];

const FIELD_MARK: &str = "\u{FE}";

/// What a width counts.
#[derive(Clone, Copy)]
pub enum Measure {
    Characters,
    DisplayPositions,
}

impl Measure {
    fn of_character(self, character: char) -> usize {
        match self {
            Self::Characters => 1,
            Self::DisplayPositions => character.width().unwrap_or(1),
        }
    }

    pub fn of(self, text: &str) -> usize {
        if text.is_ascii() { text.len() } else { text.chars().map(|character| self.of_character(character)).sum() }
    }

    /// The size in bytes of as many of `characters` as fit.
    pub fn fitting(self, characters: impl Iterator<Item = char>, mut width: usize) -> usize {
        let fits =
            |&character: &char| width.checked_sub(self.of_character(character)).map(|left| width = left).is_some();
        characters.take_while(fits).map(char::len_utf8).sum()
    }

    /// Cuts `text` into at least one piece, none wider than `width` unless it is a single character. With `at_spaces`
    /// a piece ends at the last space that lets it fit, and that space is dropped.
    pub fn pieces(self, text: &str, width: usize, at_spaces: bool) -> impl Iterator<Item = &str> {
        let mut remaining = Some(text);
        std::iter::from_fn(move || {
            let text = remaining.take()?;
            let end = self.fitting(text.chars(), width).max(characters::first(text, 1).len());
            let space = text.as_bytes().get(1..=end).filter(|_| at_spaces).and_then(|head| memchr::memrchr(b' ', head));
            let (piece, rest) = space.map_or(text.split_at(end), |space| (&text[..=space], &text[space + 2..]));
            remaining = Some(rest).filter(|rest| !rest.is_empty());
            Some(piece)
        })
    }
}

fn repeat(text: &str, times: i64, out: &mut String) -> Result<(), Fault> {
    append_repeated(out, text, at_least_zero(times))
}

fn pad(text: &str, character: &str, count: i64, out: &mut String) -> Result<(), Fault> {
    out.push_str(text);
    repeat(characters::first(character, 1), count, out)
}

fn reverse(text: &str, out: &mut String) {
    out.extend(text.chars().rev());
}

fn enclose(text: &str, quote: char, out: &mut String) {
    out.push(quote);
    out.push_str(text);
    out.push(quote);
}

/// `escaped` is a backslash and the character that needs it.
fn escape<'a>(text: &'a str, escaped: &str, out: &mut String) -> Result<Option<&'a str>, Fault> {
    replace::change(text, &escaped[1..], escaped, 0, 1, out)
}

fn fold(text: &str, width: i64, measure: Measure, out: &mut String) -> Result<(), Fault> {
    if width < 1 {
        return Ok(());
    }
    measure.pieces(text, at_least_zero(width), true).try_for_each(|piece| {
        out.push_str(if out.is_empty() { "" } else { FIELD_MARK });
        append(out, piece)
    })
}

fn fold_characters(text: &str, width: i64, out: &mut String) -> Result<(), Fault> {
    fold(text, width, Measure::Characters, out)
}

fn fold_display(text: &str, width: i64, _map: Option<&str>, out: &mut String) -> Result<(), Fault> {
    fold(text, width, Measure::DisplayPositions, out)
}

fn display_length(text: &str, _map: Option<&str>) -> i64 {
    Measure::DisplayPositions.of(text) as i64
}
