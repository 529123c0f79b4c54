//! Letter case.

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Out, Text};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("UpCase", native!(upper(text: Text, out: Out) -> Built))
        .doc("In upper case, by Unicode's rules for no particular language.")
        .unconfirmed("letters beyond ASCII")
        .examples(&[(r#"UpCase("Flat 2b")"#, "FLAT 2B"), (r#"UpCase("Zürich")"#, "ZÜRICH")]),
    Builtin::new("DownCase", native!(lower(text: Text, out: Out) -> Built))
        .doc("In lower case, by Unicode's rules for no particular language.")
        .unconfirmed("letters beyond ASCII")
        .examples(&[
            (r#"DownCase("Flat 2B")"#, "flat 2b"),
            (r#"DownCase("ÉCOLE")"#, "école"),
            (r#"DownCase("ΟΔΟΣ")"#, "οδος"),
        ]),
];

/// `out` must be empty.
#[inline]
pub fn upper(text: &str, out: &mut String) {
    if text.is_ascii() {
        out.push_str(text);
        out.make_ascii_uppercase();
    } else {
        text.chars().for_each(|character| out.extend(character.to_uppercase()));
    }
}

/// `out` must be empty.
#[inline]
pub fn lower(text: &str, out: &mut String) {
    if text.is_ascii() {
        out.push_str(text);
        out.make_ascii_lowercase();
    } else if text.contains('Σ') {
        // The one letter whose lower case depends on its neighbours.
        out.push_str(&text.to_lowercase());
    } else {
        text.chars().for_each(|character| out.extend(character.to_lowercase()));
    }
}
