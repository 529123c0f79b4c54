//! Text as bytes, and bytes as text: raw values, hexadecimal, Base64 and URLs.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{append, append_repeated, at_least_zero};
use crate::functions::builtin::native;
use crate::functions::kinds::{Binary, Built, Int, Out, Scratch, Text, Truth};
use crate::functions::{Body, Builtin};
use crate::value::{Fault, quoted};

const NO_VECTORS: Body =
    Body::Unavailable { instead: "keep the elements in one delimited text, and read them with `Field` and `Dcount`" };

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("StringToBase64", native!(to_base64(text: Text, out: Out) -> Built))
        .doc("The UTF-8 bytes of `text` in standard Base64, padded and on one line.")
        .unconfirmed("the alphabet and the padding")
        .examples(&[(r#"StringToBase64("Zoë")"#, "Wm/Dqw==")]),
    Builtin::new("Base64ToString", native!(from_base64(text: Text, bytes: Scratch<Vec<u8>>, out: Out) -> Built))
        .doc("The reverse of `StringToBase64`.")
        .unconfirmed("that bad input is invalid")
        .examples(&[(r#"Base64ToString("Wm/Dqw==")"#, "Zoë"), (r#"Base64ToString("W")"#, "fails")]),
    Builtin::new("IsBase64", native!(decode_base64(text: Text, bytes: Scratch<Vec<u8>>) -> Truth))
        .doc("Whether `text` is standard, padded Base64.")
        .examples(&[(r#"IsBase64("Wm/Dqw==")"#, "1"), (r#"IsBase64("Zoë")"#, "0")]),
    Builtin::new("UrlEncode", native!(encode_url(text: Text, out: Out) -> Built))
        .doc("Writes every byte as `%XX`, except letters, digits and `-._~`.")
        .unconfirmed("which characters are left alone")
        .examples(&[(r#"UrlEncode("a b&ë.csv")"#, "a%20b%26%C3%AB.csv")]),
    Builtin::new("UrlDecode", native!(decode_url(text: Text, bytes: Scratch<Vec<u8>>, out: Out) -> Built))
        .doc("Turns each `%XX` into its byte. The result must be UTF-8.")
        .unconfirmed("that `+` is left alone")
        .examples(&[(r#"UrlDecode("a%20b+%C3%AB")"#, "a b+ë"), (r#"UrlDecode("%EB")"#, "fails")]),
    Builtin::new("Dtx", native!(to_hexadecimal(number: Text, width: Int = "0", out: Out) -> Built))
        .doc("A whole number from 0 up in hexadecimal, with zeros in front to fill `width`.")
        .examples(&[("Dtx(255)", "FF"), ("Dtx(255, 4)", "00FF"), ("Dtx(-1)", "fails")]),
    Builtin::new("Xtd", native!(from_hexadecimal(text: Text, out: Out) -> Built))
        .doc("The decimal digits of a hexadecimal number.")
        .examples(&[(r#"Xtd("ff")"#, "255"), (r#"Xtd("fg")"#, "fails")]),
    Builtin::new("StringToRaw", native!(to_raw(text: Text, out: Out) -> Binary))
        .doc("The UTF-8 bytes of `text`.")
        .examples(&[(r#"StringToRaw("Zoë")"#, "5a6fc3ab")]),
    Builtin::new("RawToString", native!(from_raw(raw: Binary, bytes: Scratch<Vec<u8>>, out: Out) -> Built))
        .doc("The text that the bytes spell. They must be UTF-8, which DataStage does not check.")
        .examples(&[(r#"RawToString(StringToRaw("Zoë"))"#, "Zoë")]),
    Builtin::new("RawLength", native!((|raw: &str| raw.len() as i64 / 2)(raw: Binary) -> Int))
        .doc("The number of bytes. In all the raw functions, text stands for its UTF-8 bytes.")
        .examples(&[(r#"RawLength(StringToRaw("Zoë"))"#, "4"), (r#"RawLength("abc")"#, "3")]),
    Builtin::new("RawNumAt", native!(byte_at(raw: Binary, position: Int) -> Int))
        .doc("The byte at `position`, counted from 0, or 0 outside the value.")
        .examples(&[(r#"RawNumAt(StringToRaw("Zoë"), 2)"#, "195"), (r#"RawNumAt(StringToRaw("Zoë"), 4)"#, "0")]),
    Builtin::new("ElementAt", NO_VECTORS).doc("Reads an element of a vector column. xfm has no vectors."),
    Builtin::new("GetVectorLength", NO_VECTORS).doc("Counts the elements of a vector column. xfm has no vectors."),
    Builtin::new("SetVectorLength", NO_VECTORS).doc("Resizes a vector column. xfm has no vectors."),
];

const RESERVED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Writes two lower-case digits for each byte.
pub fn append_hexadecimal(out: &mut String, bytes: &[u8]) {
    for byte in bytes {
        for half in [byte >> 4, byte & 0xF] {
            out.push(char::from(b"0123456789abcdef"[usize::from(half)] & 0x7F));
        }
    }
}

/// Writes what `source` was decoded to.
pub fn append_utf8(out: &mut String, bytes: &[u8], source: &str) -> Result<(), Fault> {
    let not_text = |_| Fault::invalid(format!("{} stands for bytes that are not UTF-8 text", quoted(source)));
    append(out, str::from_utf8(bytes).map_err(not_text)?)
}

/// The numbers that `text` spells with `digits` digits each, and `None` for a group that is not one.
pub fn digit_groups(text: &str, radix: u32, digits: usize) -> impl Iterator<Item = Option<u32>> {
    text.as_bytes().chunks(digits).map(move |group| {
        let value = group.iter().try_fold(0, |value, &digit| Some(value * radix + char::from(digit).to_digit(radix)?));
        value.filter(|_| group.len() == digits)
    })
}

/// Writes a whole number from 0 up in another radix: 2, 8, 10 or 16.
pub fn change_radix(text: &str, from: u32, to: u32, out: &mut String) -> Option<()> {
    let text = text.trim_ascii();
    // A decimal column arrives as ` 00255.00`.
    let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    let value = u128::from_str_radix(whole.map_or(text, |(whole, _)| whole), from).ok()?;
    match to {
        2 => write!(out, "{value:b}"),
        8 => write!(out, "{value:o}"),
        16 => write!(out, "{value:X}"),
        _ => write!(out, "{value}"),
    }
    .ok()
}

pub fn append_base64(out: &mut String, bytes: &[u8]) -> Result<(), Fault> {
    Fault::check_text_size(bytes.len().div_ceil(3) * 4)?;
    STANDARD.encode_string(bytes, out);
    Ok(())
}

/// Whether `text` is Base64. If so, `bytes` is what it stands for.
pub fn decode_base64(text: &str, bytes: &mut Vec<u8>) -> bool {
    bytes.clear();
    STANDARD.decode_vec(text, bytes).is_ok()
}

fn to_base64(text: &str, out: &mut String) -> Result<(), Fault> {
    append_base64(out, text.as_bytes())
}

fn from_base64(text: &str, bytes: &mut Vec<u8>, out: &mut String) -> Result<(), Fault> {
    if !decode_base64(text, bytes) {
        return Err(Fault::invalid(format!("{} is not Base64", quoted(text))));
    }
    append_utf8(out, bytes, text)
}

fn encode_url(text: &str, out: &mut String) -> Result<(), Fault> {
    utf8_percent_encode(text, RESERVED_IN_URL).try_for_each(|part| append(out, part))
}

fn decode_url(text: &str, bytes: &mut Vec<u8>, out: &mut String) -> Result<(), Fault> {
    bytes.clear();
    bytes.extend(percent_decode_str(text));
    append_utf8(out, bytes, text)
}

fn to_hexadecimal(number: &str, width: i64, out: &mut String) -> Result<(), Fault> {
    let unreadable = || Fault::invalid(format!("{} is not a whole number from 0 up", quoted(number)));
    change_radix(number, 10, 16, out).ok_or_else(unreadable)?;
    let zeros = at_least_zero(width).saturating_sub(out.len());
    out.clear();
    append_repeated(out, "0", zeros)?;
    change_radix(number, 10, 16, out).ok_or_else(unreadable)
}

fn from_hexadecimal(text: &str, out: &mut String) -> Result<(), Fault> {
    let unreadable = || Fault::invalid(format!("{} is not a hexadecimal number of at most 32 digits", quoted(text)));
    change_radix(text, 16, 10, out).ok_or_else(unreadable)
}

fn to_raw(text: &str, out: &mut String) -> Result<(), Fault> {
    Fault::check_text_size(text.len() * 2).map(|()| append_hexadecimal(out, text.as_bytes()))
}

fn from_raw(raw: &str, bytes: &mut Vec<u8>, out: &mut String) -> Result<(), Fault> {
    bytes.clear();
    bytes.extend(digit_groups(raw, 16, 2).flatten().map(|byte| byte as u8));
    append_utf8(out, bytes, raw)
}

fn byte_at(raw: &str, position: i64) -> i64 {
    let rest = usize::try_from(position).ok().and_then(|position| raw.get(position.checked_mul(2)?..));
    rest.and_then(|rest| digit_groups(rest, 16, 2).next()?).map_or(0, i64::from)
}
