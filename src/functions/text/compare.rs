//! Testing what a text holds, and ordering two texts.

use std::cmp::Ordering;

use super::{append_repeated, at_least_zero, characters};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Prepare, Prepared, Text, Truth};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Alpha", native!((|text| consists_of(text, char::is_alphabetic))(text: Text) -> Truth))
        .doc("Whether `text` is letters and nothing else. \"\" is not.")
        .unconfirmed("that the letters of every script count")
        .examples(&[(r#"Alpha("Zoë")"#, "1"), (r#"Alpha("Mary Ann")"#, "0"), (r#"Alpha("")"#, "0")]),
    Builtin::new("AlNum", native!((|text| consists_of(text, char::is_alphanumeric))(text: Text) -> Truth))
        .doc("Whether `text` is letters and digits and nothing else. \"\" is not.")
        .unconfirmed("the result for \"\", and that the letters and digits of every script count")
        .examples(&[(r#"AlNum("B12")"#, "1"), (r#"AlNum("B-12")"#, "0")]),
    Builtin::new("Num", native!(is_number(text: Text) -> Truth))
        .aliases(&["IsStrNum"])
        .doc(
            "Whether `text` is a number: a sign, digits with a point, and an exponent, with spaces allowed in front. \
             \"\" counts as one, so use `IsValid` to guard a conversion.",
        )
        .unconfirmed("spaces, and the result for \"\"")
        .examples(&[(r#"Num(" -1.5e3")"#, "1"), (r#"Num("12a")"#, "0"), (r#"Num("NaN")"#, "0"), (r#"Num("")"#, "1")]),
    Builtin::new("Compare", native!(compare(left: Text, right: Text, how: Prepared<Justified> = "L") -> Int))
        .aliases(&["StrCmp", "StringCompare"])
        .doc(
            "-1, 0 or 1, as `left` comes before `right`, equals it or comes after it. With `how` as `R`, runs of \
             digits that start at the same place are compared as numbers.",
        )
        .unconfirmed("that the order is that of the character codes")
        .examples(&[(r#"Compare("v9", "v10")"#, "1"), (r#"Compare("v9", "v10", R)"#, "-1")]),
    Builtin::new("CompareNoCase", native!(compare_without_case(left: Text, right: Text) -> Int))
        .doc("As `Compare`, ignoring letter case.")
        .examples(&[(r#"CompareNoCase("ÉCOLE", "école")"#, "0"), (r#"CompareNoCase("a", "B")"#, "-1")]),
    Builtin::new("CompareNum", native!(compare_starts(left: Text, right: Text, length: Int) -> Int))
        .doc("Compares the first `length` characters. It has nothing to do with numbers.")
        .examples(&[(r#"CompareNum("SW1A", "SW1P", 3)"#, "0"), (r#"CompareNum("SW1A", "SW1P", 4)"#, "-1")]),
    Builtin::new("CompareNumNoCase", native!(compare_starts_without_case(left: Text, right: Text, length: Int) -> Int))
        .doc("As `CompareNum`, ignoring letter case.")
        .examples(&[(r#"CompareNumNoCase("sw1a", "SW1P", 3)"#, "0")]),
    Builtin::new("Soundex", native!(soundex(text: Text, length: Int = "4", out: Out) -> Built))
        .doc("The American Soundex code, which names that sound alike share. Only the letters A to Z count.")
        .unconfirmed("the meaning of `length`, and that text without letters gives \"\"")
        .examples(&[
            (r#"Soundex("Rupert")"#, "R163"),
            (r#"Soundex("Ashcraft")"#, "A261"),
            (r#"Soundex("Pfister")"#, "P236"),
            (r#"Soundex("lee", 6)"#, "L00000"),
        ]),
];

#[inline]
fn consists_of(text: &str, belongs: impl Fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(belongs)
}

fn is_number(text: &str) -> bool {
    let is_word = text.ends_with(|last: char| last.is_ascii_alphabetic());
    text.bytes().all(|byte| byte.is_ascii_digit()) || !is_word && text.trim_ascii_start().parse::<f64>().is_ok()
}

enum Justified {
    Left,
    Right,
}

impl Prepare for Justified {
    const BARE_WORDS: &'static [&'static str] = &["L", "R"];

    fn prepare(text: &str) -> Result<Self, Fault> {
        match text {
            "L" | "l" | "" => Ok(Self::Left),
            "R" | "r" => Ok(Self::Right),
            _ => Err(Fault::invalid(format!("{} is not a way to compare: use L or R", quoted(text)))),
        }
    }
}

fn compare(left: &str, right: &str, how: &Justified) -> i64 {
    match how {
        Justified::Left => left.cmp(right) as i64,
        Justified::Right => order_with_numbers(left.as_bytes(), right.as_bytes()) as i64,
    }
}

fn order_with_numbers(mut left: &[u8], mut right: &[u8]) -> Ordering {
    /// Takes the digits at the start, as a key that sorts by their value.
    fn take_number<'a>(rest: &mut &'a [u8]) -> (usize, &'a [u8]) {
        let digits;
        (digits, *rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
        (digits.len(), digits)
    }
    loop {
        let order = match (left.first(), right.first()) {
            (None, None) => return Ordering::Equal,
            (Some(b'0'..=b'9'), Some(b'0'..=b'9')) => take_number(&mut left).cmp(&take_number(&mut right)),
            _ => left.split_off_first().cmp(&right.split_off_first()),
        };
        if order.is_ne() {
            return order;
        }
    }
}

fn compare_without_case(left: &str, right: &str) -> i64 {
    let order = if left.is_ascii() && right.is_ascii() {
        left.bytes().map(|byte| byte.to_ascii_lowercase()).cmp(right.bytes().map(|byte| byte.to_ascii_lowercase()))
    } else {
        left.chars().flat_map(char::to_lowercase).cmp(right.chars().flat_map(char::to_lowercase))
    };
    order as i64
}

fn compare_starts(left: &str, right: &str, length: i64) -> i64 {
    let [left, right] = [left, right].map(|text| characters::first(text, at_least_zero(length)));
    left.cmp(right) as i64
}

fn compare_starts_without_case(left: &str, right: &str, length: i64) -> i64 {
    let [left, right] = [left, right].map(|text| characters::first(text, at_least_zero(length)));
    compare_without_case(left, right)
}

fn soundex(text: &str, length: i64, out: &mut String) -> Result<(), Fault> {
    /// For A to Z. A vowel, `.`, separates two consonants of one class; H and W, `-`, do not.
    const CLASSES: &[u8; 26] = b".123.12-.22455.12623.1-2.2";
    let (length, mut previous) = (at_least_zero(length), b'.');
    for letter in text.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_uppercase()) {
        let class = CLASSES[usize::from(letter - b'A')];
        if out.len() == length {
            break;
        } else if out.is_empty() {
            out.push(letter.into());
        } else if class.is_ascii_digit() && class != previous {
            out.push(class.into());
        }
        if class != b'-' {
            previous = class;
        }
    }
    append_repeated(out, "0", if out.is_empty() { 0 } else { length - out.len() })
}
