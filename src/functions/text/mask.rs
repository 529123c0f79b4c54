//! Hiding characters behind a mask, without changing the length.

use super::{at_least_zero, characters, codes};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Text};
use crate::value::Fault;

/// The body of one of the family: which part is masked, which characters of it, and how the mask is given.
macro_rules! masking {
    ($part:ident, $hidden:ident, code $(, $kept:ident)?) => {
        native!((|text, $($kept,)? code, out| $part(text, $($kept,)? Hidden::$hidden, codes::character(code)?, out))(
            text: Text, $($kept: Int,)? code: Int = "42", out: Out
        ) -> Built)
    };
    ($part:ident, $hidden:ident, mask $(, $kept:ident)?) => {
        native!((|text, $($kept,)? mask, out| $part(text, $($kept,)? Hidden::$hidden, first_or_star(mask), out))(
            text: Text, $($kept: Int,)? mask: Text = "*", out: Out
        ) -> Built)
    };
}

const KEEPS_SHORT_TEXT: &str = "that a text of at most `kept` characters is not masked at all";

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("MaskData", masking!(all, Everything, code))
        .doc("Masks all characters with the character that has that `code`.")
        .examples(&[(r#"MaskData("AB-1234")"#, "*******")]),
    Builtin::new("MaskDataKeepFirst", masking!(keep_first, Everything, code, kept))
        .doc("Masks everything after the first `kept` characters with the character that has that `code`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataKeepFirst("AB-1234", 4, 35)"#, "AB-1###")]),
    Builtin::new("MaskDataKeepLast", masking!(keep_last, Everything, code, kept))
        .doc("Masks everything before the last `kept` characters with the character that has that `code`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataKeepLast("AB-1234", 2, 35)"#, "#####34")]),
    Builtin::new("MaskDataWithChar", masking!(all, Everything, mask))
        .doc("Masks all characters with `mask`.")
        .examples(&[(r#"MaskDataWithChar("AB-1234", "x")"#, "xxxxxxx")]),
    Builtin::new("MaskDataWithCharKeepFirst", masking!(keep_first, Everything, mask, kept))
        .doc("Masks everything after the first `kept` characters with `mask`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataWithCharKeepFirst("AB-1234", 4, "x")"#, "AB-1xxx")]),
    Builtin::new("MaskDataWithCharKeepLast", masking!(keep_last, Everything, mask, kept))
        .doc("Masks everything before the last `kept` characters with `mask`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataWithCharKeepLast("AB-1234", 2, "x")"#, "xxxxx34")]),
    Builtin::new("MaskDataFormat", masking!(all, LettersAndDigits, code))
        .doc("Masks all letters and digits with the character that has that `code`.")
        .examples(&[(r#"MaskDataFormat("AB-1234")"#, "**-****")]),
    Builtin::new("MaskDataFormatKeepFirst", masking!(keep_first, LettersAndDigits, code, kept))
        .doc("Masks letters and digits after the first `kept` characters with the character that has that `code`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataFormatKeepFirst("AB-1234", 1, 35)"#, "A#-####")]),
    Builtin::new("MaskDataFormatKeepLast", masking!(keep_last, LettersAndDigits, code, kept))
        .doc("Masks letters and digits before the last `kept` characters with the character that has that `code`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataFormatKeepLast("AB-1234", 2, 35)"#, "##-##34")]),
    Builtin::new("MaskDataFormatWithChar", masking!(all, LettersAndDigits, mask))
        .doc("Masks all letters and digits with `mask`.")
        .examples(&[(r#"MaskDataFormatWithChar("AB-1234", "x")"#, "xx-xxxx")]),
    Builtin::new("MaskDataFormatWithCharKeepFirst", masking!(keep_first, LettersAndDigits, mask, kept))
        .doc("Masks letters and digits after the first `kept` characters with `mask`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataFormatWithCharKeepFirst("AB-1234", 1, "x")"#, "Ax-xxxx")]),
    Builtin::new("MaskDataFormatWithCharKeepLast", masking!(keep_last, LettersAndDigits, mask, kept))
        .doc("Masks letters and digits before the last `kept` characters with `mask`.")
        .unconfirmed(KEEPS_SHORT_TEXT)
        .examples(&[(r#"MaskDataFormatWithCharKeepLast("AB-1234", 2, "x")"#, "xx-xx34")]),
];

#[derive(Clone, Copy, PartialEq)]
enum Hidden {
    Everything,
    LettersAndDigits,
}

fn first_or_star(mask: &str) -> char {
    mask.chars().next().unwrap_or('*')
}

#[inline]
fn all(text: &str, hidden: Hidden, mask: char, out: &mut String) -> Result<(), Fault> {
    let shown =
        |character: char| if hidden == Hidden::Everything || character.is_alphanumeric() { mask } else { character };
    out.extend(text.chars().map(shown));
    Fault::check_text_size(out.len())
}

fn keep_first(text: &str, kept: i64, hidden: Hidden, mask: char, out: &mut String) -> Result<(), Fault> {
    let kept = characters::first(text, at_least_zero(kept));
    out.push_str(kept);
    all(&text[kept.len()..], hidden, mask, out)
}

fn keep_last(text: &str, kept: i64, hidden: Hidden, mask: char, out: &mut String) -> Result<(), Fault> {
    let kept = characters::last(text, at_least_zero(kept));
    all(&text[..text.len() - kept.len()], hidden, mask, out).map(|()| out.push_str(kept))
}
