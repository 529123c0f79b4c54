//! Characters and their numbers.

use super::{at_least_zero, characters};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Bookmark, Built, Int, Out, Resume, Text};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Char", native!(byte_character(code: Int, allow_8_bits: Int = "0", out: Out) -> Built))
        .doc(
            "The ASCII character with that code. Codes 128 to 255 give Latin-1 if `allow_8_bits` is true. Any other \
             code gives \"\"; `UniChar` takes them all.",
        )
        .unconfirmed("that codes from 128 are Latin-1")
        .examples(&[("Char(90)", "Z"), ("Char(233)", ""), ("Char(233, @TRUE)", "é")]),
    Builtin::new("UniChar", native!(unicode_character(code: Int, out: Out) -> Built))
        .doc("The character with that Unicode code point.")
        .examples(&[("UniChar(8364)", "€"), ("UniChar(55296)", "fails")]),
    Builtin::new("Seq", native!(first_code(text: Text) -> Int))
        .aliases(&["UniSeq"])
        .doc("The Unicode code point of the first character, or 0 for \"\".")
        .unconfirmed("text that is not one character long")
        .examples(&[(r#"Seq("Z")"#, "90"), (r#"Seq("€5")"#, "8364")]),
    Builtin::new("SeqAt", native!(code_at(text: Text, position: Int, bookmark: Resume) -> Int))
        .doc("The code point at `position`, counted from 0, or 0 outside the text.")
        .examples(&[(r#"SeqAt("éa", 1)"#, "97"), (r#"SeqAt("éa", -1)"#, "0")]),
    Builtin::new("Ebcdic", native!((|text, out| recode(text, &TO_EBCDIC, out))(text: Text, out: Out) -> Built))
        .doc("Turns each Latin-1 character into the one whose code is its byte in EBCDIC.")
        .unconfirmed("that the code page is 037")
        .examples(&[(r#"Seq(Ebcdic("0"))"#, "240"), (r#"Ebcdic("€")"#, "fails")]),
    Builtin::new("Ascii", native!((|text, out| recode(text, &FROM_EBCDIC, out))(text: Text, out: Out) -> Built))
        .doc("The reverse of `Ebcdic`. For the code of a character, use `Seq`.")
        .unconfirmed("that the code page is 037")
        .examples(&[("Ascii(UniChar(200) : UniChar(137))", "Hi")]),
];

/// Code page 037, indexed by Latin-1.
const TO_EBCDIC: [u8; 256] = [
    0x00, 0x01, 0x02, 0x03, 0x37, 0x2D, 0x2E, 0x2F, 0x16, 0x05, 0x25, 0x0B, 0x0C, 0x0D, 0x0E, 0x0F, 0x10, 0x11, 0x12,
    0x13, 0x3C, 0x3D, 0x32, 0x26, 0x18, 0x19, 0x3F, 0x27, 0x1C, 0x1D, 0x1E, 0x1F, 0x40, 0x5A, 0x7F, 0x7B, 0x5B, 0x6C,
    0x50, 0x7D, 0x4D, 0x5D, 0x5C, 0x4E, 0x6B, 0x60, 0x4B, 0x61, 0xF0, 0xF1, 0xF2, 0xF3, 0xF4, 0xF5, 0xF6, 0xF7, 0xF8,
    0xF9, 0x7A, 0x5E, 0x4C, 0x7E, 0x6E, 0x6F, 0x7C, 0xC1, 0xC2, 0xC3, 0xC4, 0xC5, 0xC6, 0xC7, 0xC8, 0xC9, 0xD1, 0xD2,
    0xD3, 0xD4, 0xD5, 0xD6, 0xD7, 0xD8, 0xD9, 0xE2, 0xE3, 0xE4, 0xE5, 0xE6, 0xE7, 0xE8, 0xE9, 0xBA, 0xE0, 0xBB, 0xB0,
    0x6D, 0x79, 0x81, 0x82, 0x83, 0x84, 0x85, 0x86, 0x87, 0x88, 0x89, 0x91, 0x92, 0x93, 0x94, 0x95, 0x96, 0x97, 0x98,
    0x99, 0xA2, 0xA3, 0xA4, 0xA5, 0xA6, 0xA7, 0xA8, 0xA9, 0xC0, 0x4F, 0xD0, 0xA1, 0x07, 0x20, 0x21, 0x22, 0x23, 0x24,
    0x15, 0x06, 0x17, 0x28, 0x29, 0x2A, 0x2B, 0x2C, 0x09, 0x0A, 0x1B, 0x30, 0x31, 0x1A, 0x33, 0x34, 0x35, 0x36, 0x08,
    0x38, 0x39, 0x3A, 0x3B, 0x04, 0x14, 0x3E, 0xFF, 0x41, 0xAA, 0x4A, 0xB1, 0x9F, 0xB2, 0x6A, 0xB5, 0xBD, 0xB4, 0x9A,
    0x8A, 0x5F, 0xCA, 0xAF, 0xBC, 0x90, 0x8F, 0xEA, 0xFA, 0xBE, 0xA0, 0xB6, 0xB3, 0x9D, 0xDA, 0x9B, 0x8B, 0xB7, 0xB8,
    0xB9, 0xAB, 0x64, 0x65, 0x62, 0x66, 0x63, 0x67, 0x9E, 0x68, 0x74, 0x71, 0x72, 0x73, 0x78, 0x75, 0x76, 0x77, 0xAC,
    0x69, 0xED, 0xEE, 0xEB, 0xEF, 0xEC, 0xBF, 0x80, 0xFD, 0xFE, 0xFB, 0xFC, 0xAD, 0xAE, 0x59, 0x44, 0x45, 0x42, 0x46,
    0x43, 0x47, 0x9C, 0x48, 0x54, 0x51, 0x52, 0x53, 0x58, 0x55, 0x56, 0x57, 0x8C, 0x49, 0xCD, 0xCE, 0xCB, 0xCF, 0xCC,
    0xE1, 0x70, 0xDD, 0xDE, 0xDB, 0xDC, 0x8D, 0x8E, 0xDF,
];

const FROM_EBCDIC: [u8; 256] = {
    let (mut table, mut code) = ([0; 256], 0);
    while code < table.len() {
        table[TO_EBCDIC[code] as usize] = code as u8;
        code += 1;
    }
    table
};

fn byte_character(code: i64, allow_8_bits: i64, out: &mut String) {
    out.extend(u8::try_from(code).ok().filter(|byte| byte.is_ascii() || allow_8_bits != 0).map(char::from));
}

pub fn character(code: i64) -> Result<char, Fault> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character.ok_or_else(|| Fault::invalid(format!("{code} is not the code point of a character")))
}

fn unicode_character(code: i64, out: &mut String) -> Result<(), Fault> {
    character(code).map(|character| out.push(character))
}

fn first_code(text: &str) -> i64 {
    text.chars().next().map_or(0, |character| u32::from(character).into())
}

fn code_at(text: &str, position: i64, bookmark: Option<&mut Bookmark>) -> i64 {
    if position < 0 { 0 } else { first_code(characters::skip(text, at_least_zero(position), bookmark)) }
}

fn recode(text: &str, table: &[u8; 256], out: &mut String) -> Result<(), Fault> {
    for character in text.chars() {
        let beyond = || Fault::invalid(format!("{} has a character that EBCDIC lacks: {character}", quoted(text)));
        out.push(char::from(*table.get(character as usize).ok_or_else(beyond)?));
    }
    Ok(())
}
