use proptest::prelude::*;
use rust_decimal::Decimal;

use super::scaled;
use crate::value::{decimal, number};

/// What `write` appends, which must leave the text before it alone.
fn written(write: impl FnOnce(&mut String)) -> String {
    let mut out = String::from("e1.0");
    write(&mut out);
    out.strip_prefix("e1.0").expect("earlier text is kept").to_owned()
}

#[test]
fn every_four_digits_are_written_in_both_halves_of_a_word() {
    for value in (0..10_000).flat_map(|four| [four, four * 10_000, four * 10_000 + 9_999]) {
        let mut bytes = Vec::new();
        number::write_int(&mut bytes, value);
        assert_eq!(bytes, value.to_string().as_bytes());
    }
}

/// The expected texts are C's.
#[test]
fn general_form() {
    for (value, expected) in [
        (0.0, "0"),
        (100.0, "100"),
        (0.1 + 0.2, "0.3"),
        (-2.0 / 3.0, "-0.666666666666667"),
        (0.0001, "0.0001"),
        (0.00001234, "1.234e-05"),
        (0.000_099_999_999_999_999_99, "0.0001"),
        (999_999_999_999_999.0, "999999999999999"),
        (999_999_999_999_999.9, "1e+15"),
        (1e100, "1e+100"),
        (f64::MAX, "1.79769313486232e+308"),
        (5e-324, "4.94065645841247e-324"),
    ] {
        assert_eq!(written(|out| number::write_general(out, value, 15)), expected);
    }
}

#[test]
fn a_double_is_finite() {
    for text in ["inf", "-Infinity", "NaN", "1e999", "", "1d3", "1,5"] {
        assert_eq!(number::parse_double(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn integers_match_the_standard_library(value in scaled(38), width in 0..60_usize) {
        prop_assert_eq!(written(|out| number::write_int(out, value)), value.to_string());
        let magnitude = value.unsigned_abs();
        prop_assert_eq!(written(|out| number::write_digits(out, magnitude, width)), format!("{magnitude:0width$}"));
    }

    #[test]
    fn decimals_match_rust_decimal(value in prop_oneof![scaled(9), scaled(28)], scale in prop_oneof![0..9_u8, 0..=28_u8]) {
        let expected = Decimal::from_i128_with_scale(value, scale.into());
        prop_assert_eq!(written(|out| number::write_decimal(out, value, scale)), expected.to_string());
        prop_assert_eq!(written(|out| number::write_trimmed_decimal(out, value, scale)), expected.normalize().to_string());
    }

    #[test]
    fn every_form_of_a_decimal_reads_back(value in scaled(38), scale in 0..=38_u8, precision in 38..=255_u16) {
        let padded = written(|out| number::write_padded_decimal(out, value, precision, scale));
        prop_assert_eq!(padded.len(), usize::from(precision) + 2);
        let plain = written(|out| number::write_decimal(out, value, scale));
        for text in [padded, plain, written(|out| number::write_trimmed_decimal(out, value, scale))] {
            prop_assert_eq!(decimal::parse(&text, scale, None), Ok(value));
        }
    }

    #[test]
    fn doubles_read_back(value in prop_oneof![prop::num::f64::NORMAL, -1e16..1e16, -1e-3..1e-3]) {
        prop_assert_eq!(number::parse_double(&written(|out| number::write_shortest(out, value))), Some(value));
        let general = written(|out| number::write_general(out, value, 15));
        let rounded: f64 = format!("{value:.14e}").parse()?;
        prop_assert_eq!(general.parse(), Ok(rounded));
        prop_assert_eq!(general.contains('e'), !(1e-4..1e15).contains(&rounded.abs()));
    }
}
