//! Numbers as text: the form that files get, and the forms that DataStage gives inside an expression.

use std::fmt::Write;

use super::Fault;
use super::decimal::power_of_ten;
use super::spell::Ascii;

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The eight decimal digits of a number below 10^8, one a byte, with the first in the lowest.
#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    static FOURS: [u32; 10_000] = {
        let (mut fours, mut value) = ([0; 10_000], 0);
        while value < 10_000 {
            fours[value as usize] =
                (value / 1000) | (value / 100 % 10) << 8 | (value / 10 % 10) << 16 | (value % 10) << 24;
            value += 1;
        }
        fours
    };
    u64::from(FOURS[value as usize / 10_000]) | u64::from(FOURS[value as usize % 10_000]) << 32
}

/// Writes a number below 10^8 with at least `width` digits, from 1 to 8.
#[inline(always)]
fn write_short(out: &mut impl Ascii, value: u64, width: usize) {
    let digits = eight_digits(value);
    let skipped = (digits.trailing_zeros() as usize / 8).min(8 - width);
    out.put_prefix(((digits | ZEROS) >> (skipped * 8)).to_le_bytes(), 8 - skipped);
}

/// Writes at least `width` digits, and at least one.
#[inline]
pub fn write_digits(out: &mut impl Ascii, value: u128, width: usize) {
    if value < u128::from(EIGHT_DIGITS) && width <= 8 {
        write_short(out, value as u64, width.max(1));
    } else {
        write_long(out, value, width);
    }
}

fn write_long(out: &mut impl Ascii, value: u128, width: usize) {
    let (high, low) = match u64::try_from(value) {
        Ok(value) => (u128::from(value / EIGHT_DIGITS), value % EIGHT_DIGITS),
        Err(_) => (value / u128::from(EIGHT_DIGITS), (value % u128::from(EIGHT_DIGITS)) as u64),
    };
    write_digits(out, high, width.saturating_sub(8));
    write_short(out, low, 8);
}

#[inline]
pub fn write_int(out: &mut impl Ascii, value: i128) {
    if value < 0 {
        out.put_byte(b'-');
    }
    write_digits(out, value.unsigned_abs(), 1);
}

/// Writes what [`write_decimal`] would if that has at most eight digits, and tells whether it did. Most numbers are so
/// short, and their point can be placed without dividing.
#[inline(always)]
pub fn write_short_decimal(out: &mut impl Ascii, value: i128, scale: u8) -> bool {
    let short = value as i64;
    if i128::from(short) != value || short.unsigned_abs() >= EIGHT_DIGITS || scale >= 8 {
        return false;
    }
    out.put_prefix([b'-'], usize::from(short < 0));
    let (digits, whole) = (eight_digits(short.unsigned_abs()), 8 - usize::from(scale));
    let skipped = (digits | 1 << (whole * 8 - 1)).trailing_zeros() as usize / 8;
    out.put_prefix(((digits | ZEROS) >> (skipped * 8)).to_le_bytes(), whole - skipped);
    if scale > 0 {
        let fraction = (digits | ZEROS) >> (whole * 8) << 8 | u64::from(b'.');
        out.put_prefix(fraction.to_le_bytes(), usize::from(scale) + 1);
    }
    true
}

/// Writes exactly `scale` decimals and no padding: `-12.50`.
#[inline]
pub fn write_decimal(out: &mut impl Ascii, value: i128, scale: u8) {
    if write_short_decimal(out, value, scale) {
        return;
    }
    if value < 0 {
        out.put_byte(b'-');
    }
    let (whole, fraction) = split(value.unsigned_abs(), scale);
    write_digits(out, whole, 1);
    if scale > 0 {
        out.put_byte(b'.');
        write_digits(out, fraction, scale.into());
    }
}

/// Writes no trailing zeros, and no point when nothing follows it: `-12.5`, `3`.
pub fn write_trimmed_decimal(out: &mut impl Ascii, value: i128, scale: u8) {
    if value < 0 {
        out.put_byte(b'-');
    }
    let (whole, mut fraction) = split(value.unsigned_abs(), scale);
    write_digits(out, whole, 1);
    if fraction != 0 {
        let mut width = usize::from(scale);
        while fraction % 10 == 0 {
            (fraction, width) = (fraction / 10, width - 1);
        }
        out.put_byte(b'.');
        write_digits(out, fraction, width);
    }
}

/// Writes DataStage's padded form: a space or `-`, zeros to fill the precision, and always a point: ` 0012.50`.
pub fn write_padded_decimal(out: &mut impl Ascii, value: i128, precision: u16, scale: u8) {
    out.put_byte(if value < 0 { b'-' } else { b' ' });
    let (whole, fraction) = split(value.unsigned_abs(), scale);
    let width = usize::from(precision.saturating_sub(scale.into()));
    if width > 0 || whole > 0 {
        write_digits(out, whole, width);
    }
    out.put_byte(b'.');
    if scale > 0 {
        write_digits(out, fraction, scale.into());
    }
}

#[inline]
fn split(magnitude: u128, scale: u8) -> (u128, u128) {
    let unit = power_of_ten(scale) as u128;
    match (u64::try_from(magnitude), u64::try_from(unit)) {
        (Ok(magnitude), Ok(unit)) => ((magnitude / unit).into(), (magnitude % unit).into()),
        _ => (magnitude / unit, magnitude % unit),
    }
}

/// Writes the shortest text that reads back the same: `3`, `3.5`, `1e+21`.
pub fn write_shortest(out: &mut impl Ascii, value: impl zmij::Float) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    out.put(text.strip_suffix(".0").unwrap_or(text));
}

/// Writes as C's `%.*g` does, with this many significant digits.
pub fn write_general(out: &mut String, value: f64, significant: usize) {
    if !value.is_finite() || value == 0.0 {
        return write_shortest(out, value);
    }
    let start = out.len();
    if (1e-4..1e7).contains(&value.abs()) {
        // The shortest text is the answer whenever it is short enough, and is far quicker to find.
        write_shortest(out, value);
        if out[start..].bytes().filter(u8::is_ascii_digit).count() <= significant {
            return;
        }
        out.truncate(start);
    }
    // Writing to a String cannot fail.
    let _ = write!(out, "{value:.*e}", significant - 1);
    let mark = out.rfind('e').unwrap_or(start);
    let exponent: i32 = out[mark + 1..].parse().unwrap_or(0);
    let plain = (-4..significant as i32).contains(&exponent);
    out.truncate(if plain { start } else { mark });
    if plain {
        let _ = write!(out, "{value:.*}", (significant as i32 - 1 - exponent) as usize);
    }
    out.truncate(start + without_trailing_zeros(&out[start..]).len());
    if !plain {
        let _ = write!(out, "e{exponent:+03}");
    }
}

/// The text of a number without the zeros that end its decimals, and without a point that nothing follows.
pub fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Reads a finite number with an optional exponent and spaces around it. Words such as `inf` are not numbers.
pub fn parse_double(text: &str) -> Option<f64> {
    text.trim_ascii().parse().ok().filter(|value: &f64| value.is_finite())
}

/// As [`parse_double`], for text that must be a number.
pub fn read_double(text: &str) -> Result<f64, Fault> {
    parse_double(text).ok_or_else(|| Fault::not_a_number(text))
}
