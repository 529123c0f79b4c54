//! Reads values that are already spelled as xfm writes them, eight bytes at a time.
//!
//! Each function gives `None` for any other field, valid or not, which then goes to the
//! [`FieldReader`](crate::formats::field::FieldReader). So a field that is read here can also be copied as it stands.
//! `text` is padded, and `field` is not empty.

use std::ops::Range;

use crate::formats::field::FieldReader;
use crate::value::calendar::{Date, Time, Timestamp};
use crate::value::decimal::power_of_ten;
use crate::value::{DecimalType, Fraction, Precision, Type, iso};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The quick way to read a column.
#[derive(Clone, Copy, Debug)]
pub enum Quick {
    None,
    /// Text of so many bytes needs no more checking. For `Char` they must also be ASCII.
    Text {
        least: usize,
        most: usize,
    },
    Integer(Limits),
    Decimal(Limits, Point),
    Date,
    Time(Fraction),
    Timestamp(Fraction),
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    least: i64,
    most: i64,
}

/// Where a decimal's point stands.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    scale: usize,
    unit: u64,
}

impl Quick {
    pub fn new(reader: &FieldReader) -> Self {
        let ty = reader.column.ty;
        let narrow = |value: i128| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let (least, most) = ty.range().unwrap_or_default();
        let limits = Limits { least: narrow(least), most: narrow(most) };
        match ty {
            Type::VarChar(most) => Self::Text { least: 0, most: most.map_or(usize::MAX, |most| most as usize) },
            Type::Char(length) => Self::Text { least: length as usize, most: length as usize },
            Type::Int(_) | Type::Decimal(DecimalType { scale: 0, .. }) => Self::Integer(limits),
            _ if !reader.reads_standard_spelling() => Self::None,
            Type::Decimal(DecimalType {
                precision: Precision::Declared(_) | Precision::Wide,
                scale: scale @ 1..=18,
            }) => Self::Decimal(limits, Point { scale: scale.into(), unit: power_of_ten(scale) as u64 }),
            Type::Date => Self::Date,
            Type::Time(fraction) => Self::Time(fraction),
            Type::Timestamp(fraction) => Self::Timestamp(fraction),
            _ => Self::None,
        }
    }
}

#[inline(always)]
fn word_at(text: &[u8], start: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(start..start.wrapping_add(8))?.first_chunk()?))
}

/// Whether no byte is above nine.
#[inline(always)]
fn are_digits(word: u64) -> bool {
    (word.wrapping_add(u64::from_le_bytes([0x76; 8])) | word) & u64::from_le_bytes([0x80; 8]) == 0
}

/// The number that eight digits make, the first in the lowest byte.
#[inline(always)]
fn combine(digits: u64) -> Option<u64> {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    are_digits(digits).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// The number in 1 to 19 digits.
#[inline(always)]
fn digits(text: &[u8], start: usize, len: usize) -> Option<u64> {
    let head = (len.wrapping_sub(1) & 7) + 1;
    let mut value = combine((word_at(text, start)? ^ ZEROS) << (64 - 8 * head))?;
    if len != head {
        if !(9..=19).contains(&len) {
            return None;
        }
        value = value * 100_000_000 + combine(word_at(text, start + head)? ^ ZEROS)?;
        if len > 16 {
            value = value * 100_000_000 + combine(word_at(text, start + head + 8)? ^ ZEROS)?;
        }
    }
    Some(value)
}

/// Reads a sign, then has `magnitude` read the rest, of which the last `fraction_len` bytes are not the whole part.
#[inline(always)]
fn signed(
    text: &[u8],
    field: Range<usize>,
    limits: Limits,
    fraction_len: usize,
    magnitude: impl Fn(usize, usize) -> Option<u64>,
) -> Option<i64> {
    let negative = *text.get(field.start)? == b'-';
    let start = field.start + usize::from(negative);
    let len = field.end - start;
    let magnitude = magnitude(start, len)? as i64;
    let value = if negative { magnitude.wrapping_neg() } else { magnitude };
    let leading_zero = (*text.get(start)? == b'0') & (len > fraction_len + 1);
    (!leading_zero & (magnitude >= i64::from(negative)) & (limits.least <= value) & (value <= limits.most))
        .then_some(value)
}

#[inline(always)]
pub fn integer(text: &[u8], field: Range<usize>, limits: Limits) -> Option<i64> {
    signed(
        text,
        field,
        limits,
        0,
        #[inline(always)]
        |start, len| digits(text, start, len),
    )
}

#[inline(always)]
pub fn decimal(text: &[u8], field: Range<usize>, limits: Limits, Point { scale, unit }: Point) -> Option<i64> {
    signed(
        text,
        field,
        limits,
        scale + 1,
        #[inline(always)]
        |start, len| {
            let whole_len =
                len.checked_sub(scale + 1).filter(|&whole| whole > 0 && text.get(start + whole) == Some(&b'.'))?;
            if len <= 8 {
                let word = (word_at(text, start)? ^ ZEROS) << (64 - 8 * len);
                let fraction = u64::MAX << (64 - 8 * scale);
                return combine(word & fraction | word << 8 & !fraction);
            }
            let fraction = digits(text, start + whole_len + 1, scale)?;
            digits(text, start, whole_len)?.checked_mul(unit)?.checked_add(fraction)
        },
    )
}

#[inline(always)]
pub fn date(text: &[u8], field: Range<usize>) -> Option<i64> {
    iso::parse_date(text.get(field)?).map(Date::days)
}

#[inline(always)]
pub fn time(text: &[u8], field: Range<usize>, fraction: Fraction) -> Option<i64> {
    let len = if fraction == Fraction::Micros { 15 } else { 8 };
    iso::parse_time(text.get(field).filter(|field| field.len() == len)?).map(Time::micros)
}

#[inline(always)]
pub fn timestamp(text: &[u8], field: Range<usize>, fraction: Fraction) -> Option<i64> {
    let (date, [b' ', rest @ ..]) = text.get(field)?.split_at_checked(10)? else { return None };
    let time = Time::from_micros(time(rest, 0..rest.len(), fraction)?)?;
    Some(Timestamp::new(iso::parse_date(date)?, time).micros())
}
