//! The narrowest type that a source could declare for some text without losing any of it.

use crate::value::{Fraction, IntType, Type, decimal, iso, number};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Likely {
    /// Nothing but blanks so far.
    #[default]
    Unknown,
    /// The most digits before and after the point, and the bits that an integer needs.
    Exact {
        whole: usize,
        scale: usize,
        bits: u32,
    },
    Double,
    Date,
    Time(Fraction),
    Timestamp(Fraction),
    Text,
}

impl Likely {
    pub fn of(text: &str) -> Self {
        let text = text.trim_ascii();
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let fraction = if decimals.is_empty() { Fraction::None } else { Fraction::Micros };
        if text.is_empty() {
            Self::Unknown
        } else if iso::parse_date(text.as_bytes()).is_some() {
            Self::Date
        } else if iso::parse_time(text.as_bytes()).is_some() {
            Self::Time(fraction)
        } else if iso::parse_timestamp(text.as_bytes()).is_some() {
            Self::Timestamp(fraction)
        } else if text.starts_with('+') || whole.starts_with('0') && whole.len() > 1 {
            // A telephone number or a postcode, which would not come back from a number.
            Self::Text
        } else if unsigned != "."
            && !unsigned.is_empty()
            && whole.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit())
        {
            let bits = text.parse::<i64>().map_or(u32::MAX, |value| 65 - (value ^ value >> 63).leading_zeros());
            Self::Exact { whole: whole.len(), scale: decimals.len(), bits }
        } else if number::parse_double(text).is_some() {
            Self::Double
        } else {
            Self::Text
        }
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => known,
            (Self::Exact { whole, scale, bits }, Self::Exact { whole: more, scale: finer, bits: wider }) => {
                Self::Exact { whole: whole.max(more), scale: scale.max(finer), bits: bits.max(wider) }
            }
            _ if self.is_number() && other.is_number() => Self::Double,
            (Self::Time(one), Self::Time(other)) => Self::Time(one.max(other)),
            (Self::Timestamp(one), Self::Timestamp(other)) => Self::Timestamp(one.max(other)),
            (Self::Date, moment @ (Self::Date | Self::Timestamp(_))) | (moment @ Self::Timestamp(_), Self::Date) => {
                moment
            }
            _ => Self::Text,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Exact { .. } | Self::Double)
    }

    /// `longest` is the length of the longest value.
    pub fn ty(self, longest: usize) -> Option<Type> {
        Some(match self {
            Self::Unknown => return None,
            Self::Exact { bits: ..=32, .. } => Type::Int(IntType::I32),
            Self::Exact { bits: ..=64, .. } => Type::BIGINT,
            Self::Exact { whole, scale, .. } if whole + scale <= decimal::MAX_DIGITS.into() => {
                Type::decimal((whole + scale) as u16, scale as u8)
            }
            Self::Double => Type::Double,
            Self::Date => Type::Date,
            Self::Time(fraction) => Type::Time(fraction),
            Self::Timestamp(fraction) => Type::Timestamp(fraction),
            Self::Exact { .. } | Self::Text => Type::VarChar(Some(longest as u32)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_holds_every_value() {
        for (values, expected) in [
            ("1|-2147483648| 7 |", "Integer"),
            ("1|2147483648", "BigInt"),
            ("1|-120.5|0.25", "Decimal(5,2)"),
            ("99999999999999999999", "Decimal(20,0)"),
            ("1.5|1e9", "Double"),
            ("10115|01067", "VarChar(9)"),
            ("-|.", "VarChar(9)"),
            ("2024-01-31", "Date"),
            ("2024-01-31|2024-02-30", "VarChar(9)"),
            ("2024-01-31|2024-01-31 09:05:00.25", "Timestamp(6)"),
            ("09:05:00", "Time"),
        ] {
            let likely = values.split('|').map(Likely::of).fold(Likely::Unknown, Likely::and);
            assert_eq!(likely.ty(9).unwrap().to_string(), expected, "{values}");
        }
    }
}
