use num_bigint::BigInt;
use proptest::prelude::*;
use rust_decimal::{Decimal, RoundingStrategy};

use super::scaled;
use crate::value::decimal::{self, LARGEST, Rounding, Unreadable};

const MODES: [(Rounding, RoundingStrategy); 4] = [
    (Rounding::Nearest, RoundingStrategy::MidpointAwayFromZero),
    (Rounding::TowardZero, RoundingStrategy::ToZero),
    (Rounding::Floor, RoundingStrategy::ToNegativeInfinity),
    (Rounding::Ceiling, RoundingStrategy::ToPositiveInfinity),
];

fn any_mode() -> impl Strategy<Value = Rounding> {
    prop::sample::select(&[
        Rounding::Nearest,
        Rounding::TowardZero,
        Rounding::Floor,
        Rounding::Ceiling,
        Rounding::ToOdd,
    ])
}

fn ten_to(exponent: u8) -> BigInt {
    BigInt::from(10).pow(exponent.into())
}

/// Chooses between the two integers around the quotient, or `None` past 38 digits.
fn reference(dividend: BigInt, divisor: BigInt, mode: Rounding) -> Option<i128> {
    let (dividend, divisor) = if divisor < BigInt::ZERO { (-dividend, -divisor) } else { (dividend, divisor) };
    let rest = (&dividend % &divisor + &divisor) % &divisor;
    let (below, negative) = ((&dividend - &rest) / &divisor, dividend < BigInt::ZERO);
    let up = rest != BigInt::ZERO
        && match mode {
            Rounding::Floor => false,
            Rounding::Ceiling => true,
            Rounding::TowardZero => negative,
            Rounding::Nearest => &rest * 2 > divisor || (&rest * 2 == divisor && !negative),
            Rounding::ToOdd => !below.bit(0),
        };
    i128::try_from(below + u8::from(up)).ok().filter(|value| (-LARGEST..=LARGEST).contains(value))
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn sums_match_big_integers(left in scaled(38), right in scaled(38)) {
        prop_assert_eq!(decimal::add(left, right), reference(BigInt::from(left) + right, 1.into(), Rounding::Nearest));
    }

    #[test]
    fn products_match_big_integers(left in scaled(38), right in scaled(38), dropped in 0..=38_u8) {
        let expected = reference(BigInt::from(left) * right, ten_to(dropped), Rounding::Nearest);
        prop_assert_eq!(decimal::multiply(left, right, dropped), expected);
    }

    #[test]
    fn quotients_match_big_integers(left in scaled(38), right in scaled(38), gained in 0..=76_u8, mode in any_mode()) {
        let right = if right == 0 { 3 } else { right };
        prop_assert_eq!(decimal::divide(left, right, gained, mode), reference(left * ten_to(gained), right.into(), mode));
    }

    #[test]
    fn rescaling_and_reading_match_big_integers(value in scaled(38), from in 0..=38_u8, to in 0..=38_u8, mode in any_mode()) {
        let expected = reference(value * ten_to(to), ten_to(from), mode);
        prop_assert_eq!(decimal::rescale(value, from, to, mode), expected);

        let digits = format!("{:040}", value.unsigned_abs());
        let (whole, fraction) = digits.split_at(40 - usize::from(from));
        let text = format!(" {}{whole}.{fraction} ", if value < 0 { '-' } else { '+' });
        prop_assert_eq!(decimal::parse(&text, to, Some(mode)), expected.ok_or(Unreadable::TooLarge));
        let is_exact = value * ten_to(to) % ten_to(from) == BigInt::ZERO;
        prop_assert_eq!(decimal::parse(&text, to, None).ok(), expected.filter(|_| is_exact));
    }

    #[test]
    fn money_matches_rust_decimal(left in scaled(12), right in scaled(9), which in 0..MODES.len()) {
        let (amount, rate) = (Decimal::from_i128_with_scale(left, 4), Decimal::from_i128_with_scale(right, 4));
        let (mode, strategy) = MODES[which];
        let cents = |scaled: Option<i128>| scaled.map(|scaled| Decimal::from_i128_with_scale(scaled, 2));
        prop_assert_eq!(decimal::add(left, right).map(|sum| Decimal::from_i128_with_scale(sum, 4)), Some(amount + rate));
        prop_assert_eq!(cents(decimal::multiply(left, right, 6)), Some((amount * rate).round_dp_with_strategy(2, MODES[0].1)));
        let rounded = Some(amount.round_dp_with_strategy(2, strategy));
        prop_assert_eq!(cents(decimal::rescale(left, 4, 2, mode)), rounded);
        prop_assert_eq!(cents(decimal::parse(&amount.to_string(), 2, Some(mode)).ok()), rounded);
        if right != 0 {
            prop_assert_eq!(cents(decimal::divide(left, right, 2, mode)), Some((amount / rate).round_dp_with_strategy(2, strategy)));
        }
    }

    #[test]
    fn a_number_without_a_scale_keeps_its_decimals(value in scaled(15), scale in 0..=38_u8) {
        let mut text = String::new();
        crate::value::number::write_decimal(&mut text, value, scale);
        prop_assert_eq!(decimal::parse_unscaled(&text), Ok((value, scale)));
        let (scaled, own) = decimal::from_shortest_unscaled(text.parse::<f64>().unwrap()).unwrap();
        prop_assert_eq!(BigInt::from(scaled) * ten_to(scale), BigInt::from(value) * ten_to(own));
    }

    #[test]
    fn the_nearest_double_is_found(value in scaled(38), scale in 0..=38_u8) {
        prop_assert_eq!(Ok(decimal::to_double(value, scale)), format!("{value}e-{scale}").parse());
    }

    #[test]
    fn fifteen_digits_survive_a_double(value in scaled(15), scale in 0..=38_u8, mode in any_mode()) {
        prop_assert_eq!(decimal::from_double(decimal::to_double(value, scale), scale, mode), Some(value));
    }
}

#[test]
fn only_plain_numbers_are_read() {
    for text in ["", " ", "-", ".", "+.", "1.2.3", "1e3", "1 000", "--1", "- 1", "1-", "0x1", "１"] {
        assert_eq!(decimal::parse(text, 2, Some(Rounding::Nearest)), Err(Unreadable::NotANumber), "{text:?}");
    }
    assert_eq!(decimal::parse("-.5", 2, None), Ok(-50));
}

#[test]
fn doubles_at_the_extremes() {
    assert_eq!(decimal::from_double(2.675, 2, Rounding::Nearest), Some(268));
    assert_eq!(decimal::from_double(5e-324, 38, Rounding::Ceiling), Some(1));
    assert_eq!(decimal::from_double(-5e-324, 0, Rounding::Nearest), Some(0));
    for value in [1e38, f64::MAX, f64::INFINITY, f64::NAN] {
        assert_eq!(decimal::from_double(value, 0, Rounding::Nearest), None);
    }
}
