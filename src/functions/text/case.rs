//! Letter case.

use std::sync::LazyLock;

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Out, Scanned};
use crate::value::Excerpt;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("UpCase", native!(scanned_upper(text: Scanned, out: Out) -> Built))
        .doc("In upper case, by Unicode's rules for no particular language.")
        .unconfirmed("letters beyond ASCII")
        .examples(&[(r#"UpCase("Flat 2b")"#, "FLAT 2B"), (r#"UpCase("Zürich")"#, "ZÜRICH")]),
    Builtin::new("DownCase", native!(scanned_lower(text: Scanned, out: Out) -> Built))
        .doc("In lower case, by Unicode's rules for no particular language.")
        .unconfirmed("letters beyond ASCII")
        .examples(&[
            (r#"DownCase("Flat 2B")"#, "flat 2b"),
            (r#"DownCase("ÉCOLE")"#, "école"),
            (r#"DownCase("ΟΔΟΣ")"#, "οδος"),
        ]),
];

/// What each character of the commonest alphabets becomes, if that is one character. The standard library searches for it.
type Table = LazyLock<[Option<char>; 0x600]>;

static UPPER: Table = LazyLock::new(|| table(char::to_uppercase));
static LOWER: Table = LazyLock::new(|| table(char::to_lowercase));

fn table<const N: usize, Changed: ExactSizeIterator<Item = char>>(change: fn(char) -> Changed) -> [Option<char>; N] {
    std::array::from_fn(|code| char::from_u32(code as u32).map(change).filter(|changed| changed.len() == 1)?.next())
}

#[inline(always)]
fn change_each<Changed: Iterator<Item = char>>(
    text: &str,
    table: &Table,
    change: fn(char) -> Changed,
    out: &mut String,
) {
    let table = &**table;
    for character in text.chars() {
        match table.get(character as usize) {
            Some(&Some(changed)) => out.push(changed),
            _ => out.extend(change(character)),
        }
    }
}

#[inline(always)]
fn is_ascii(text: Excerpt<'_>) -> bool {
    text.short().map_or_else(|| text.bytes().is_ascii(), |short| short.is_ascii())
}

#[inline(always)]
pub(super) fn scanned_upper(text: Excerpt<'_>, out: &mut String) {
    if is_ascii(text) { text.append_edited(out, str::make_ascii_uppercase) } else { upper(text.text(), out) }
}

#[inline(always)]
pub(super) fn scanned_lower(text: Excerpt<'_>, out: &mut String) {
    if is_ascii(text) { text.append_edited(out, str::make_ascii_lowercase) } else { lower(text.text(), out) }
}

pub fn upper(text: &str, out: &mut String) {
    change_each(text, &UPPER, char::to_uppercase, out);
}

pub fn lower(text: &str, out: &mut String) {
    // The one letter whose lower case depends on its neighbours.
    if text.contains('Σ') {
        out.push_str(&text.to_lowercase())
    } else {
        change_each(text, &LOWER, char::to_lowercase, out)
    }
}
