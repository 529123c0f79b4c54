//! Reads the usual spellings of values eight bytes at a time.
//!
//! Each function gives `None` for any other field, valid or not, which then goes to the [`FieldReader`]. All but
//! [`Number::loosely`] take only the standard spelling, so a field that they read can also be copied as it stands.

use crate::formats::field::FieldReader;
use crate::value::calendar::{Date, Time, Timestamp};
use crate::value::decimal::power_of_ten;
use crate::value::{DecimalType, Fraction, Precision, Type, iso, vector};

/// A field and whatever follows it. One check that it lies in the text covers every load.
pub type Window = [u8; 48];

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const MAX_DIGITS: usize = 19;

/// The quick way to read a column.
#[derive(Clone, Copy, Debug)]
pub enum Quick {
    None,
    /// Text of so many bytes needs no more checking. For `Char` they must also be ASCII.
    Text {
        least: usize,
        most: usize,
    },
    Number(Number),
    Double,
    Date,
    Time(Fraction),
    Timestamp(Fraction),
}

/// An integer or a decimal, as far as 64 bits hold it.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// The largest magnitude of a positive value, and of a negative one.
    most: [u64; 2],
    pub scale: usize,
    pub mark: u8,
}

impl Quick {
    pub fn new(reader: &FieldReader) -> Self {
        let ty = reader.column.ty;
        match ty {
            Type::VarChar(most) => Self::Text { least: 0, most: most.map_or(usize::MAX, |most| most as usize) },
            Type::Char(length) => Self::Text { least: length as usize, most: length as usize },
            // The NULL text might pass for a value.
            _ if reader.null_text().is_some_and(|null| null.contains(|it: char| it.is_ascii_digit())) => Self::None,
            _ if reader.has_format() => Self::None,
            Type::Int(_)
            | Type::Decimal(DecimalType { precision: Precision::Declared(_) | Precision::Wide, scale: ..=18 }) => {
                let (least, most) = ty.range().unwrap_or_default();
                let most = [most, -least].map(|magnitude| magnitude.min(i64::MAX.into()) as u64);
                Self::Number(Number { most, scale: ty.scale().unwrap_or(0).into(), mark: reader.decimal_mark() })
            }
            Type::Double if reader.decimal_mark() == b'.' => Self::Double,
            Type::Date => Self::Date,
            Type::Time(fraction) => Self::Time(fraction),
            Type::Timestamp(fraction) => Self::Timestamp(fraction),
            _ => Self::None,
        }
    }
}

impl Number {
    #[inline(always)]
    pub fn integer(&self, field: &Window, len: usize) -> Option<i64> {
        let sign = usize::from(field[0] == b'-');
        self.signed(field, sign, len - sign, digits(field, sign, len - sign)?)
    }

    /// For a column whose mark is a point.
    #[inline(always)]
    pub fn decimal(&self, field: &Window, len: usize) -> Option<i64> {
        let (sign, scale) = (usize::from(field[0] == b'-'), self.scale);
        let point = len.wrapping_sub(scale + 1);
        if *field.get(point)? != b'.' || point <= sign {
            return None;
        }
        let magnitude = if len - sign <= 8 {
            let word = digit_values(field, sign)? << (64 - 8 * (len - sign));
            let fraction = u64::MAX.wrapping_shl(scale.wrapping_mul(8).wrapping_neg() as u32);
            combine(word & fraction | word << 8 & !fraction)?
        } else {
            self.scaled(digits(field, sign, point - sign)?, digits(field, point + 1, scale)?, scale)?
        };
        self.signed(field, sign, point - sign, magnitude)
    }

    /// Allows a space or a plus in the sign's place, leading zeros, the column's own mark, and too few decimals.
    #[inline]
    pub fn loosely(&self, field: &Window, len: usize) -> Option<i64> {
        let (negative, sign) = (field[0] == b'-', usize::from(matches!(field[0], b'-' | b'+' | b' ')));
        let point = field.get(..len)?.iter().position(|&byte| byte == self.mark).unwrap_or(len);
        let decimals = len.saturating_sub(point + 1);
        let fraction = if decimals == 0 { 0 } else { digits(field, point + 1, decimals)? };
        let magnitude = self.scaled(digits(field, sign, point.checked_sub(sign)?)?, fraction, decimals)?;
        let value = i64::try_from(magnitude).ok().filter(|_| magnitude <= self.most[usize::from(negative)])?;
        Some(if negative { -value } else { value })
    }

    #[inline(always)]
    fn scaled(&self, whole: u64, fraction: u64, decimals: usize) -> Option<u64> {
        let unit = |exponent: usize| power_of_ten(exponent as u8) as u64;
        let fraction = fraction.checked_mul(unit(self.scale.checked_sub(decimals)?))?;
        whole.checked_mul(unit(self.scale))?.checked_add(fraction)
    }

    /// Refuses a leading zero, `-0`, and what is out of range.
    #[inline(always)]
    fn signed(&self, field: &Window, sign: usize, whole_digits: usize, magnitude: u64) -> Option<i64> {
        let leading_zero = (field[sign] == b'0') & (whole_digits > 1);
        let value = (magnitude as i64 ^ -(sign as i64)).wrapping_add(sign as i64);
        (!leading_zero & (magnitude >= sign as u64) & (magnitude <= self.most[sign])).then_some(value)
    }
}

/// Eight bytes, in which each digit has become its value.
#[inline(always)]
fn digit_values(field: &Window, start: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*field.get(start..)?.first_chunk()?) ^ ZEROS)
}

/// The number that eight values make, the first in the lowest byte, if none is above nine.
#[inline(always)]
fn combine(values: u64) -> Option<u64> {
    let pairs = values.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    let above_nine = (values.wrapping_add(u64::from_le_bytes([0x76; 8])) | values) & u64::from_le_bytes([0x80; 8]);
    (above_nine == 0).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

#[inline(always)]
fn digits(field: &Window, start: usize, len: usize) -> Option<u64> {
    let leading = |count: usize| combine(digit_values(field, start)? << (64 - 8 * count));
    let then_eight = |value: u64, at: usize| Some(value * 100_000_000 + combine(digit_values(field, start + at)?)?);
    if len.wrapping_sub(1) < 8 {
        return leading(len);
    }
    match len {
        9..=16 => then_eight(leading(len - 8)?, len - 8),
        17..=MAX_DIGITS => then_eight(then_eight(leading(len - 16)?, len - 16)?, len - 8),
        _ => None,
    }
}

/// Takes up to 15 digits with no needless zero. One division then gives the nearest double, and no text is shorter.
#[inline(always)]
pub fn double(field: &Window, len: usize) -> Option<f64> {
    const MAX_LEN: usize = 15;
    let sign = usize::from(field[0] == b'-');
    let point = ((vector::any_of(field.first_chunk()?, [b'.']) | 1 << MAX_LEN).trailing_zeros() as usize).min(len);
    let decimals = len.saturating_sub(point + 1);
    // Below 0.001 the standard spelling may have an exponent.
    let is_needless = match field[sign..] {
        [b'0', b'.', b'0', b'0', b'0', ..] => true,
        [b'0', ..] => point > sign + 1 || point == len && sign == 1,
        _ => false,
    };
    if len > MAX_LEN || is_needless || point < len && matches!(field[len - 1], b'0' | b'.') {
        return None;
    }
    let unit = power_of_ten(decimals as u8) as u64;
    let fraction = if decimals == 0 { 0 } else { digits(field, point + 1, decimals)? };
    let magnitude =
        (digits(field, sign, point.checked_sub(sign)?)? * unit + fraction) as i64 as f64 / unit as i64 as f64;
    Some(if sign == 1 { -magnitude } else { magnitude })
}

#[inline(always)]
pub fn date(field: &Window, len: usize) -> Option<i64> {
    iso::parse_date(&field[..10]).filter(|_| len == 10).map(Date::days)
}

#[inline(always)]
pub fn time(field: &[u8], len: usize, fraction: Fraction) -> Option<i64> {
    match (fraction, len) {
        (Fraction::Micros, 15) | (Fraction::None, 8) => iso::parse_time(field.get(..len)?).map(Time::micros),
        _ => None,
    }
}

#[inline(always)]
pub fn timestamp(field: &Window, len: usize, fraction: Fraction) -> Option<i64> {
    let time = Time::from_micros(time(&field[11..], len.wrapping_sub(11), fraction).filter(|_| field[10] == b' ')?)?;
    Some(Timestamp::new(iso::parse_date(&field[..10])?, time).micros())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::number::write_shortest;

    proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn a_double_that_is_read_quickly_is_exact_and_spelled_as_it_would_be_written(
            text in "-?[0019]{0,9}(\\.[0017]{0,9})?|-?[0-9]{1,16}|[0-9.e-]{1,5}",
            after in "[0.,5]{48}",
        ) {
            let quick = double(format!("{text}{after}").as_bytes().first_chunk().unwrap(), text.len());
            if let Some(value) = quick {
                let mut spelled = String::new();
                write_shortest(&mut spelled, value + 0.0);
                prop_assert_eq!((value, spelled), (text.parse().unwrap(), text));
            }
            prop_assert_eq!(double(format!("-12.25{after}").as_bytes().first_chunk().unwrap(), 6), Some(-12.25));
        }
    }
}
