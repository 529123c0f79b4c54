//! Exact decimals of up to 38 digits, as integers scaled by a power of ten.
//!
//! The scale belongs to the type, so it is an argument here. `None` means that the result needs more than 38 digits.

use ethnum::I256;

pub const MAX_DIGITS: u8 = 38;
/// The scale of a quotient, and the most that a product gains: DataStage computes in Decimal(38,10).
pub const COMPUTED_SCALE: u8 = 10;
pub const LARGEST: i128 = POWERS_OF_TEN[MAX_DIGITS as usize] - 1;

const POWERS_OF_TEN: [i128; MAX_DIGITS as usize + 1] = {
    let mut powers = [1; MAX_DIGITS as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// What happens to digits that a smaller scale has no room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearest, with halves away from zero. Every assignment to a scale rounds this way.
    Nearest,
    TowardZero,
    Floor,
    Ceiling,
    /// An inexact result is made odd, so that it never equals a number with one decimal fewer.
    ToOdd,
}

/// Why text is not a decimal of the wanted scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    NotANumber,
    TooLarge,
    /// It has more non-zero decimals than the scale.
    TooPrecise,
}

impl Rounding {
    /// Whether a magnitude that lost a non-zero remainder grows by one.
    #[inline]
    fn rounds_away(self, negative: bool, half_or_more: bool, odd: bool) -> bool {
        match self {
            Self::Nearest => half_or_more,
            Self::TowardZero => false,
            Self::Floor => negative,
            Self::Ceiling => !negative,
            Self::ToOdd => !odd,
        }
    }
}

/// Ten to the power of at most 38.
#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

#[inline]
pub fn within_38_digits(value: i128) -> Option<i128> {
    (value.unsigned_abs() <= LARGEST as u128).then_some(value)
}

#[inline]
pub fn add(left: i128, right: i128) -> Option<i128> {
    within_38_digits(left.checked_add(right)?)
}

/// `left * right`, less its last `dropped` digits.
#[inline]
pub fn multiply(left: i128, right: i128, dropped: u8) -> Option<i128> {
    match product(left, right) {
        Some(product) if dropped == 0 => within_38_digits(product),
        Some(product) => within_38_digits(quotient(product, power_of_ten(dropped), Rounding::Nearest)),
        None => wide_quotient(I256::from(left) * I256::from(right), power_of_ten(dropped).into(), Rounding::Nearest),
    }
}

/// `left / right`, with `gained` more decimals than the scale of `left` less that of `right`. `right` is not zero.
pub fn divide(left: i128, right: i128, gained: u8, rounding: Rounding) -> Option<i128> {
    if gained <= MAX_DIGITS
        && let Some(dividend) = product(left, power_of_ten(gained))
    {
        return within_38_digits(quotient(dividend, right, rounding));
    }
    // A dividend past 256 bits over a divisor of 38 digits has more than 38 digits.
    let dividend = I256::from(left).checked_mul(I256::from(10).checked_pow(gained.into())?)?;
    wide_quotient(dividend, right.into(), rounding)
}

#[inline]
pub fn rescale(value: i128, from: u8, to: u8, rounding: Rounding) -> Option<i128> {
    if to >= from {
        within_38_digits(product(value, power_of_ten(to - from))?)
    } else {
        Some(quotient(value, power_of_ten(from - to), rounding))
    }
}

#[inline]
fn product(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

#[inline]
fn quotient(dividend: i128, divisor: i128, rounding: Rounding) -> i128 {
    let negative = (dividend < 0) != (divisor < 0);
    let (dividend, divisor) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let whole = match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => u128::from(dividend / divisor),
        _ => dividend / divisor,
    };
    let rest = dividend - whole * divisor;
    let away = rest != 0 && rounding.rounds_away(negative, rest >= divisor - rest, whole % 2 == 1);
    signed(whole + u128::from(away), negative)
}

fn wide_quotient(dividend: I256, divisor: I256, rounding: Rounding) -> Option<i128> {
    let negative = dividend.is_negative() != divisor.is_negative();
    let divisor = divisor.unsigned_abs();
    let (whole, rest) = dividend.unsigned_abs().div_rem(divisor);
    let whole = u128::try_from(whole).ok().filter(|&whole| whole <= LARGEST as u128)?;
    let away = rest != 0 && rounding.rounds_away(negative, rest >= divisor - rest, whole % 2 == 1);
    within_38_digits(signed(whole + u128::from(away), negative))
}

#[inline]
fn signed(magnitude: u128, negative: bool) -> i128 {
    if negative { (magnitude as i128).wrapping_neg() } else { magnitude as i128 }
}

/// Reads a sign, digits and a point, with spaces around them. With no `rounding`, lost decimals are an error.
pub fn parse(text: &str, scale: u8, rounding: Option<Rounding>) -> Result<i128, Unreadable> {
    parse_shifted(text.trim_ascii().as_bytes(), scale.into(), rounding)
}

/// Reads a number and moves its point `shift` places to the right.
fn parse_shifted(text: &[u8], shift: i64, rounding: Option<Rounding>) -> Result<i128, Unreadable> {
    let (negative, digits) = match text {
        [b'-', digits @ ..] => (true, digits),
        [b'+', digits @ ..] | digits => (false, digits),
    };
    let point = digits.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(digits.len());
    let (whole, fraction) = match digits.split_at(point) {
        (whole, [b'.', fraction @ ..] | fraction @ []) => (whole, fraction),
        _ => return Err(Unreadable::NotANumber),
    };
    if whole.len() + fraction.len() == 0 || !fraction.iter().all(u8::is_ascii_digit) {
        return Err(Unreadable::NotANumber);
    }

    let kept = whole.len() as i64 + shift;
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
    let mut magnitude = 0_u128;
    for _ in 0..kept {
        if magnitude > LARGEST as u128 / 10 {
            return Err(Unreadable::TooLarge);
        }
        magnitude = magnitude * 10 + u128::from(digits.next().unwrap_or(0));
    }
    let first_lost = if kept < 0 { 0 } else { digits.next().unwrap_or(0) };
    if first_lost != 0 || digits.any(|digit| digit != 0) {
        let rounding = rounding.ok_or(Unreadable::TooPrecise)?;
        magnitude += u128::from(rounding.rounds_away(negative, first_lost >= 5, magnitude % 2 == 1));
    }
    within_38_digits(signed(magnitude, negative)).ok_or(Unreadable::TooLarge)
}

/// Rounds the shortest text of a Double, so that 2.675 becomes 2.68 although its binary value is a little less.
pub fn from_double(value: f64, scale: u8, rounding: Rounding) -> Option<i128> {
    value.is_finite().then(|| from_shortest(zmij::Buffer::new().format_finite(value), scale, rounding))?
}

/// As [`from_double`], from the shortest text of a Float.
pub fn from_float(value: f32, scale: u8, rounding: Rounding) -> Option<i128> {
    value.is_finite().then(|| from_shortest(zmij::Buffer::new().format_finite(value), scale, rounding))?
}

fn from_shortest(text: &str, scale: u8, rounding: Rounding) -> Option<i128> {
    parse_scientific(text, scale, Some(rounding)).ok()
}

/// As [`parse`], for a number that may have an exponent, and has no spaces.
pub fn parse_scientific(text: &str, scale: u8, rounding: Option<Rounding>) -> Result<i128, Unreadable> {
    let (digits, exponent) = split_exponent(text)?;
    // Moving the point any further changes nothing but the time that it takes.
    let reach = digits.len() as i64 + 2 * i64::from(MAX_DIGITS);
    parse_shifted(digits.as_bytes(), i64::from(scale) + exponent.clamp(-reach, reach), rounding)
}

/// The number in `text`, and as its scale the decimals that it is written with.
pub fn parse_unscaled(text: &str) -> Result<(i128, u8), Unreadable> {
    at_own_scale(text.trim_ascii(), 0)
}

/// As [`parse_unscaled`], from the shortest text of a Double or a Float.
pub fn from_shortest_unscaled(value: impl zmij::Float) -> Result<(i128, u8), Unreadable> {
    let mut buffer = zmij::Buffer::new();
    let (digits, exponent) = split_exponent(buffer.format(value))?;
    at_own_scale(digits.strip_suffix(".0").unwrap_or(digits), exponent)
}

fn split_exponent(text: &str) -> Result<(&str, i64), Unreadable> {
    let Some(mark) = text.bytes().position(|byte| matches!(byte, b'e' | b'E')) else { return Ok((text, 0)) };
    Ok((&text[..mark], text[mark + 1..].parse().map_err(|_| Unreadable::NotANumber)?))
}

/// Decimals past the 38th digit are rounded to odd, so that a later rounding still goes the right way.
fn at_own_scale(digits: &str, exponent: i64) -> Result<(i128, u8), Unreadable> {
    let (whole, fraction) = digits.split_once(['.']).unwrap_or((digits, ""));
    let whole_digits = (whole.trim_start_matches(['+', '-', '0']).len() as i64 + exponent).max(0);
    let scale = (fraction.len() as i64 - exponent).min(i64::from(MAX_DIGITS) - whole_digits).max(0);
    parse_shifted(digits.as_bytes(), scale + exponent, Some(Rounding::ToOdd)).map(|scaled| (scaled, scale as u8))
}

/// The nearest Double.
pub fn to_double(value: i128, scale: u8) -> f64 {
    // Both operands are exact here, so the one division rounds correctly.
    if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS && scale <= 18 {
        return value as i64 as f64 / power_of_ten(scale) as i64 as f64;
    }
    let mut text = smallvec::SmallVec::<[u8; 64]>::new();
    text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    text.extend_from_slice(b"e-");
    text.extend_from_slice(itoa::Buffer::new().format(scale).as_bytes());
    str::from_utf8(&text).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
}
