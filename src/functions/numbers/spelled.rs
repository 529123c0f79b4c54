//! Numbers to and from text.

use std::fmt::Write;

use super::decimals::checked_places;
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Double, Exact, Int, Nullable, Out, Prepare, Prepared, Text};
use crate::value::decimal::{self, COMPUTED_SCALE, MAX_DIGITS, Rounding};
use crate::value::number::{self, parse_double};
use crate::value::{Cell, Fault, quoted, spell};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "DecimalToString",
        native!(write_decimal(number: Exact, options: Prepared<Style> = "", out: Out) -> Built),
    )
    .doc(
        "A column or variable of declared precision is padded: 31.5 in a Decimal(6,2) is \" 0031.50\". The option \
             \"suppress_zero\" leaves out the space and every needless zero, and \"fix_zero\" pads to Decimal(38,10).",
    )
    .unconfirmed("the space in front, the point at scale 0, and the zero before the point in \"0.5\"")
    .examples(&[
        (r#"DecimalToString(-0.500, "suppress_zero")"#, "-0.5"),
        (r#"DecimalToString(100.00, "fix_zero, suppress_zero")"#, "100"),
        (r#"DecimalToString(-31.5, "fix_zero")"#, "-0000000000000000000000000031.5000000000"),
    ]),
    Builtin::new("NumToStrFixed", native!(write_fixed(number: Double, places: Int, out: Out) -> Built))
        .aliases(&["DFloatToStringNoExp"])
        .doc("The number with exactly so many decimals, and no exponent. A half is rounded away from zero.")
        .unconfirmed("the rounding, and that `DFloatToStringNoExp` counts decimals and does not pad")
        .examples(&[
            ("NumToStrFixed(2.675, 2)", "2.68"),
            (r#"DFloatToStringNoExp(2.5e7, "1")"#, "25000000.0"),
            ("NumToStrFixed(1e40, 1)", "10000000000000000000000000000000000000000.0"),
        ]),
    Builtin::new("NumToStr", native!(write_trimmed(number: Double, places: Int, out: Out) -> Built))
        .doc("As `NumToStrFixed`, without zeros at the end of the decimals.")
        .unconfirmed("the rounding, and that zeros are dropped")
        .examples(&[("NumToStr(2.5, 3)", "2.5"), ("NumToStr(99.999, 2)", "100")]),
    Builtin::new("StrToNum", native!((number::read_double)(text: Text) -> Double))
        .aliases(&["VarToNum"])
        .doc("The text as a Double. It may have an exponent, and spaces around it.")
        .unconfirmed("that other text is invalid")
        .examples(&[(r#"StrToNum(" 2.5e3")"#, "2500"), (r#"StrToNum("NaN")"#, "fails")]),
    Builtin::new("StrToNumOrNull", native!(parse_double(text: Text) -> Nullable<Double>))
        .aliases(&["VarToNumOrNull"])
        .doc("As `StrToNum`, but NULL for text that is not a number.")
        .examples(&[(r#"StrToNumOrNull("-.5")"#, "-0.5"), (r#"StrToNumOrNull("")"#, "NULL")]),
    Builtin::new("StrToNumOrZero", native!((|text| parse_double(text).unwrap_or(0.0))(text: Text) -> Double))
        .doc("As `StrToNum`, but 0 for text that is not a number.")
        .examples(&[(r#"StrToNumOrZero("12 kg")"#, "0")]),
];

/// A later one wins over an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    AsDeclared,
    Widest,
    Trimmed,
}

impl Prepare for Style {
    const BARE_WORDS: &'static [&'static str] = &["fix_zero", "suppress_zero"];

    fn prepare(text: &str) -> Result<Self, Fault> {
        text.split([',', ' ']).try_fold(Self::AsDeclared, |style, word| match word {
            "" => Ok(style),
            _ if word.eq_ignore_ascii_case("fix_zero") => Ok(style.max(Self::Widest)),
            _ if word.eq_ignore_ascii_case("suppress_zero") => Ok(Self::Trimmed),
            _ => Err(Fault::invalid(format!("{} is neither \"suppress_zero\" nor \"fix_zero\"", quoted(word)))),
        })
    }
}

#[inline]
fn write_decimal(number: Exact, style: &Style, out: &mut String) {
    match style {
        Style::AsDeclared => spell::write_in_expression(out, number.ty, Cell::from_exact(number.scaled)),
        Style::Trimmed => number::write_trimmed_decimal(out, number.scaled, number.scale),
        Style::Widest => {
            let width = u16::from(MAX_DIGITS - COMPUTED_SCALE + number.scale);
            number::write_padded_decimal(out, number.scaled, width, number.scale);
            out.extend((number.scale..COMPUTED_SCALE).map(|_| '0'));
        }
    }
}

pub(super) fn write_fixed(number: f64, places: i64, out: &mut String) -> Result<(), Fault> {
    let places = checked_places(places)?;
    if let Some(scaled) = decimal::from_double(number, places, Rounding::Nearest) {
        number::write_decimal(out, scaled, places);
        return Ok(());
    }
    // Past 38 digits there is nothing to round, as a Double has 17. Writing to a String cannot fail.
    let _ = write!(out, "{number}");
    let written = out.find('.').map(|point| out.len() - point - 1);
    out.extend((written.is_none() && places > 0).then_some('.'));
    out.extend((written.unwrap_or(0)..places.into()).map(|_| '0'));
    Ok(())
}

pub(super) fn write_trimmed(number: f64, places: i64, out: &mut String) -> Result<(), Fault> {
    write_fixed(number, places, out).map(|()| out.truncate(number::without_trailing_zeros(out).len()))
}
