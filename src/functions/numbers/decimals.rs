//! Rounding to a decimal, and taking numbers apart.

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{
    DecimalWithPlaces, Double, Exact, Int, Nullable, Optional, Prepare, Prepared, ResultType, TargetDecimal, Text,
};
use crate::value::decimal::{self, COMPUTED_SCALE, MAX_DIGITS, Rounding, power_of_ten};
use crate::value::{Cell, Conversion, DecimalType, Fault, IntType, Type, quoted};

type Rounded = TargetDecimal<COMPUTED_SCALE>;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "DecimalToDecimal",
        native!(from_decimal(number: Exact, mode: Prepared<Rounding> = "trunc_zero", to: ResultType) -> Rounded),
    )
    .doc(
        "Rounds to the scale of the column or variable that receives the result, or to 10 decimals inside a larger \
         expression. `mode` is \"round_inf\" (to the nearest), \"trunc_zero\", \"ceil\" or \"floor\".",
    )
    .unconfirmed("the default mode, and the 10 decimals")
    .examples(&[
        (r#"DecimalToDecimal(0.12345678905, "round_inf")"#, "0.1234567891"),
        ("DecimalToDecimal(-0.12345678909)", "-0.1234567890"),
        (r#"DecimalToDecimal(1e-50, "ceil")"#, "0.0000000001"),
    ]),
    Builtin::new(
        "DFloatToDecimal",
        native!(from_double(number: Double, mode: Prepared<Rounding> = "trunc_zero", to: ResultType) -> Rounded),
    )
    .doc("As `DecimalToDecimal`, from a Double. It rounds the Double's shortest text, so 0.3 is not cut to 0.29.")
    .unconfirmed("that it is the shortest text, and not the binary value")
    .examples(&[("DFloatToDecimal(3e-1)", "0.3000000000"), ("DFloatToDecimal(1e30)", "fails")]),
    Builtin::new(
        "StringToDecimal",
        native!(from_text(text: Text, mode: Prepared<Rounding> = "trunc_zero", to: ResultType) -> Rounded),
    )
    .doc("As `DecimalToDecimal`, from text: a sign, digits and a point, with any spaces around them.")
    .unconfirmed("which text is accepted")
    .examples(&[(r#"StringToDecimal(" -012.5 ")"#, "-12.5000000000"), (r#"StringToDecimal("12,5")"#, "fails")]),
    Builtin::new(
        "StrToDecimalOrNull",
        native!((|text, _, scale, to| from_text_or_null(text, scale, to))(
            text: Text, precision: Int, scale: Int, to: ResultType
        ) -> Nullable<DecimalWithPlaces<2>>),
    )
    .doc("The text as a decimal, rounded to `scale` decimals, or NULL if it is none. `precision` is not enforced.")
    .unconfirmed("the meaning of `precision` and `scale`")
    .examples(&[(r#"StrToDecimalOrNull("2.675", "9", "2")"#, "2.68"), (r#"StrToDecimalOrNull("n/a", 9, 2)"#, "NULL")]),
    Builtin::new(
        "DecimalToDFloat",
        native!((|number: Exact, _| decimal::to_double(number.scaled, number.scale))(
            number: Exact, fix_zero: Optional<Text>
        ) -> Double),
    )
    .doc("The nearest Double. `fix_zero` concerns packed decimals, and changes nothing.")
    .examples(&[("DecimalToDFloat(12.500)", "12.5")]),
    Builtin::new(
        "Int32FromDecimal",
        native!(to_integer(number: Exact, mode: Prepared<Rounding> = "trunc_zero") -> Int),
    )
    .doc("Rounds to an Integer, by a mode as in `DecimalToDecimal`.")
    .examples(&[
        (r#"Int32FromDecimal(-2.5, "round_inf")"#, "-3"),
        (r#"Int32FromDecimal(-2.5, "ceil")"#, "-2"),
        (r#"Int32FromDecimal(2147483647.5, "ceil")"#, "fails"),
    ]),
    Builtin::new(
        "Fix",
        native!(fix(number: Exact, places: Int = "4", cut: Int = "0", to: ResultType) -> DecimalWithPlaces<1>),
    )
    .doc("Rounds to so many decimals, or cuts the rest off if `cut` is not 0. With -1 places it rounds to tens.")
    .unconfirmed("that a half goes away from zero, and negative `places`")
    .examples(&[
        ("Fix(2.675, 2)", "2.68"),
        ("Fix(-2.679, 2, 1)", "-2.67"),
        ("Fix(2.5)", "2.5000"),
        ("Fix(1250, -2)", "1300"),
        ("Fix(0.12499999999996e0, 2)", "0.12"),
        (r#"Fix("0.123456789012345", 14)"#, "0.12345678901235"),
    ]),
    Builtin::new("MantissaFromDecimal", native!(digits_after_point(number: Exact) -> Double))
        .doc("The digits after the point, as a whole number without a sign.")
        .unconfirmed("all but IBM's one example")
        .examples(&[("MantissaFromDecimal(-3.250)", "250")]),
    Builtin::new("MantissaFromDFloat", native!(first_digit(number: Double) -> Double))
        .doc("The digit before the point when the number is written with an exponent.")
        .unconfirmed("the rule, which is a guess that fits IBM's one example")
        .examples(&[("MantissaFromDFloat(0.0725)", "7")]),
];

impl Prepare for Rounding {
    const BARE_WORDS: &'static [&'static str] = &["round_inf", "trunc_zero", "ceil", "floor"];

    fn prepare(text: &str) -> Result<Self, Fault> {
        let modes = [Self::Nearest, Self::TowardZero, Self::Ceiling, Self::Floor];
        let found = Self::BARE_WORDS.iter().position(|word| word.eq_ignore_ascii_case(text.trim_ascii()));
        found.map(|index| modes[index]).ok_or_else(|| {
            Fault::invalid(format!("{} is not a rounding mode: {}", quoted(text), Self::BARE_WORDS.join(", ")))
        })
    }
}

/// Converts as an assignment does, but by another way of rounding.
#[inline]
fn round(from: Type, cell: Cell, text: &str, mode: Rounding, to: Type) -> Result<i128, Fault> {
    Conversion::rounded(from, to, mode).exact(cell, text)
}

#[inline]
fn from_decimal(number: Exact, mode: &Rounding, to: DecimalType) -> Result<i128, Fault> {
    round(number.ty, Cell::from_exact(number.scaled), "", *mode, Type::Decimal(to))
}

fn from_double(number: f64, mode: &Rounding, to: DecimalType) -> Result<i128, Fault> {
    round(Type::Double, Cell::from_double(number), "", *mode, Type::Decimal(to))
}

#[inline]
fn from_text(text: &str, mode: &Rounding, to: DecimalType) -> Result<i128, Fault> {
    round(Type::TEXT, Cell::EMPTY_TEXT, text, *mode, Type::Decimal(to))
}

fn to_integer(number: Exact, mode: &Rounding) -> Result<i64, Fault> {
    round(number.ty, Cell::from_exact(number.scaled), "", *mode, Type::Int(IntType::I32)).map(|whole| whole as i64)
}

/// Gives a number that is already rounded the scale of the result.
fn widen(scaled: i128, scale: u8, to: DecimalType) -> Result<i128, Fault> {
    let conversion = Conversion::rounded(Type::wide_decimal(scale), Type::Decimal(to), Rounding::Nearest);
    conversion.rounding(None).exact(Cell::from_exact(scaled), "")
}

/// A number of decimals that a script gives.
pub(super) fn checked_places(places: i64) -> Result<u8, Fault> {
    let valid = u8::try_from(places).ok().filter(|&places| places <= MAX_DIGITS);
    valid.ok_or_else(|| Fault::invalid(format!("a number has 0 to {MAX_DIGITS} decimals, not {places}")))
}

fn from_text_or_null(text: &str, scale: i64, to: DecimalType) -> Result<Option<i128>, Fault> {
    let scale = checked_places(scale)?;
    match decimal::parse(text, scale, Some(Rounding::Nearest)) {
        Ok(scaled) => widen(scaled, scale, to).map(Some),
        Err(_) => Ok(None),
    }
}

fn fix(number: Exact, places: i64, cut: i64, to: DecimalType) -> Result<i128, Fault> {
    let mode = if cut == 0 { Rounding::Nearest } else { Rounding::TowardZero };
    let places = places.clamp(-i64::from(MAX_DIGITS) - 1, number.scale.into());
    let dropped = u8::try_from(i64::from(number.scale) - places).ok().filter(|&dropped| dropped <= MAX_DIGITS);
    let kept = dropped.and_then(|dropped| decimal::rescale(number.scaled, dropped, 0, mode)).unwrap_or(0);
    if places >= 0 || kept == 0 {
        return widen(kept, places.max(0) as u8, to);
    }
    let whole = decimal::rescale(kept, 0, -places as u8, mode);
    widen(whole.ok_or_else(|| Fault::overflow("the rounded number has more than 38 digits"))?, 0, to)
}

fn digits_after_point(number: Exact) -> f64 {
    decimal::to_double((number.scaled % power_of_ten(number.scale)).abs(), 0)
}

fn first_digit(number: f64) -> f64 {
    let first = zmij::Buffer::new().format(number).bytes().find(|byte| matches!(byte, b'1'..=b'9'));
    first.map_or(0.0, |digit| (digit - b'0').into())
}
