//! Characters and their numbers.

use super::{at_least_zero, characters};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Bookmark, Built, Int, Out, Resume, Text};
use crate::value::Fault;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Char", native!(byte_character(code: Int, allow_8_bits: Int = "0", out: Out) -> Built))
        .doc(
            "The ASCII character with that code. Codes 128 to 255 give Latin-1 if `allow_8_bits` is true. Any other \
             code gives \"\"; `UniChar` takes them all.",
        )
        .unconfirmed("That codes from 128 are Latin-1.")
        .examples(&[("Char(90)", "Z"), ("Char(233)", ""), ("Char(233, @TRUE)", "é")]),
    Builtin::new("UniChar", native!(unicode_character(code: Int, out: Out) -> Built))
        .doc("The character with that Unicode code point.")
        .examples(&[("UniChar(8364)", "€"), ("UniChar(55296)", "fails")]),
    Builtin::new("Seq", native!(first_code(text: Text) -> Int))
        .aliases(&["UniSeq"])
        .doc("The Unicode code point of the first character, or 0 for \"\".")
        .unconfirmed("Text that is not one character long.")
        .examples(&[(r#"Seq("Z")"#, "90"), (r#"Seq("€5")"#, "8364")]),
    Builtin::new("SeqAt", native!(code_at(text: Text, position: Int, bookmark: Resume) -> Int))
        .doc("The code point at `position`, counted from 0, or 0 outside the text.")
        .examples(&[(r#"SeqAt("éa", 1)"#, "97"), (r#"SeqAt("éa", -1)"#, "0")]),
];

fn byte_character(code: i64, allow_8_bits: i64, out: &mut String) {
    out.extend(u8::try_from(code).ok().filter(|byte| byte.is_ascii() || allow_8_bits != 0).map(char::from));
}

fn unicode_character(code: i64, out: &mut String) -> Result<(), Fault> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    out.push(character.ok_or_else(|| Fault::invalid(format!("{code} is not the code point of a character")))?);
    Ok(())
}

fn first_code(text: &str) -> i64 {
    text.chars().next().map_or(0, |character| u32::from(character).into())
}

fn code_at(text: &str, position: i64, bookmark: Option<&mut Bookmark>) -> i64 {
    if position < 0 { 0 } else { first_code(characters::skip(text, at_least_zero(position), bookmark)) }
}
