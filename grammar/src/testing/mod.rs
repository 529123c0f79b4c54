//! What the tests of this crate share.

use proptest::test_runner::{Config, RngSeed};

/// A script that uses every rule of the grammar, laid out as the formatter would.
pub const EVERY_FORM: &str = include_str!("every_form.xfm");

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The text of each token, comments included.
pub fn spellings(source: &str) -> Vec<&str> {
    crate::tokens(source).map(|token| token.text(source).trim_end()).collect()
}
