//! The built-in functions, by topic. Each is declared once: the checker reads its signature, the VM calls its adapter,
//! the reference page and the editor print its text, and one test runs its examples.

mod bookmark;
mod builtin;
mod call;
mod custom;
mod dates;
mod intrinsic;
pub mod kinds;
mod numbers;
mod observer;
mod prepared;
mod rule;
mod text;
mod utility;
mod validity;

use std::sync::LazyLock;

use hashbrown::HashMap;

pub use builtin::{Body, Builtin, Effect, Example, Native, Param, ParamKind, Returns, Takes};
pub use call::{Call, CallSite, Environment, Memo, RunFacts, Texts, Workspace, split_buffers};
pub use custom::{BoxError, Functions};
pub use intrinsic::Intrinsic;
pub use observer::{OBSERVE, Observer};
pub use rule::BROKEN_RULE;

pub struct Topic {
    pub title: &'static str,
    pub builtins: &'static [Builtin],
}

pub const TOPICS: &[Topic] = &[
    Topic { title: "Text: measuring and searching", builtins: text::search::BUILTINS },
    Topic { title: "Text: cutting and joining", builtins: text::cut::BUILTINS },
    Topic { title: "Text: replacing", builtins: text::replace::BUILTINS },
    Topic { title: "Text: trimming", builtins: text::trim::BUILTINS },
    Topic { title: "Text: letter case", builtins: text::case::BUILTINS },
    Topic { title: "Text: match patterns", builtins: text::pattern::BUILTINS },
    Topic { title: "Text: regular expressions", builtins: text::regex::BUILTINS },
    Topic { title: "Text: testing and comparing", builtins: text::compare::BUILTINS },
    Topic { title: "Text: layout", builtins: text::layout::BUILTINS },
    Topic { title: "Text: masking", builtins: text::mask::BUILTINS },
    Topic { title: "Character codes", builtins: text::codes::BUILTINS },
    Topic { title: "Encodings and raw values", builtins: text::encodings::BUILTINS },
    Topic { title: "Checksums and encryption", builtins: text::crypto::BUILTINS },
    Topic { title: "JSON", builtins: text::json::BUILTINS },
    Topic { title: "XML", builtins: text::xml::BUILTINS },
    Topic { title: "Lookup tables", builtins: text::lookup::BUILTINS },
    Topic { title: "BASIC conversions and formats", builtins: text::basic::BUILTINS },
    Topic { title: "The clock", builtins: dates::now::BUILTINS },
    Topic { title: "Dates", builtins: dates::days::BUILTINS },
    Topic { title: "Times and timestamps", builtins: dates::clock::BUILTINS },
    Topic { title: "Time zones", builtins: dates::zone::BUILTINS },
    Topic { title: "Dates and times as text and decimals", builtins: dates::formatted::BUILTINS },
    Topic { title: "NULL handling", builtins: intrinsic::NULLS },
    Topic { title: "Numbers of any type", builtins: intrinsic::NUMBERS },
    Topic { title: "Decimals and rounding", builtins: numbers::decimals::BUILTINS },
    Topic { title: "Numbers as text", builtins: numbers::spelled::BUILTINS },
    Topic { title: "Mathematics", builtins: numbers::math::BUILTINS },
    Topic { title: "Random numbers", builtins: numbers::random::BUILTINS },
    Topic { title: "Bits", builtins: numbers::bits::BUILTINS },
    Topic { title: "Variants", builtins: numbers::variants::BUILTINS },
    Topic { title: "Validity of text", builtins: validity::BUILTINS },
    Topic { title: "Validity", builtins: intrinsic::VALIDITY },
    Topic { title: "Rows and groups", builtins: intrinsic::ROWS },
    Topic { title: "The job", builtins: utility::BUILTINS },
];

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    TOPICS.iter().flat_map(|topic| topic.builtins)
}

/// The function with this name or alias, in any letter case.
pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<HashMap<String, &Builtin>> = LazyLock::new(|| {
        all().flat_map(|builtin| builtin.names().map(move |name| (name.to_ascii_lowercase(), builtin))).collect()
    });
    BY_NAME.get(&name.to_ascii_lowercase()).copied()
}
