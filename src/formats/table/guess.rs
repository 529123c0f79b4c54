//! The type of a column that nothing declares, from its values: the narrowest that holds each of them unchanged.

use super::datum::{Datum, holds_every_digit};
use crate::value::decimal::{COMPUTED_SCALE, MAX_DIGITS};
use crate::value::{Fraction, Type, number};

#[derive(Clone, Copy, Debug, Default)]
pub enum Guess {
    #[default]
    Nothing,
    Numbers(Numbers),
    Other(Type),
}

#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    whole_digits: u32,
    fewest_decimals: u32,
    most_decimals: u32,
    fit_bigint: bool,
    fit_double: bool,
}

impl Guess {
    pub fn add(&mut self, datum: &Datum<'_>) {
        let seen = match *datum {
            // Empty text is NULL in a column of any other type.
            Datum::Null | Datum::Bad(_) | Datum::Text("") => return,
            Datum::Text(_) => Self::Other(Type::TEXT),
            Datum::Truth(..) => Self::Other(Type::TRUTH),
            Datum::Bytes(_) => Self::Other(Type::Binary(None)),
            Datum::Number(text) => Self::Numbers(Numbers::of(text)),
            Datum::Typed(Type::BIGINT, cell) => Self::Numbers(Numbers::of(itoa::Buffer::new().format(cell.int()))),
            Datum::Typed(Type::Double, _) => Self::Numbers(Numbers::FLOATING),
            Datum::Typed(ty, _) => Self::Other(ty),
        };
        *self = match (*self, seen) {
            (Self::Nothing, _) => seen,
            (Self::Numbers(known), Self::Numbers(seen)) => Self::Numbers(known.and(seen)),
            (Self::Other(known), Self::Other(seen)) if known == seen => return,
            (Self::Other(Type::Date | Type::Timestamp(_)), Self::Other(Type::Date | Type::Timestamp(_))) => {
                Self::Other(Type::Timestamp(Fraction::WhenPresent))
            }
            _ => Self::Other(Type::TEXT),
        };
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Nothing => Type::TEXT,
            Self::Numbers(numbers) => numbers.ty(),
            Self::Other(ty) => ty,
        }
    }
}

impl Numbers {
    const FLOATING: Self =
        Self { whole_digits: u32::MAX, fewest_decimals: 0, most_decimals: 0, fit_bigint: false, fit_double: true };

    fn of(text: &str) -> Self {
        let fit_double = number::parse_double(text).is_some_and(|value| holds_every_digit(Type::Double, value, text));
        if text.contains(['e', 'E']) {
            return Self { fit_double, ..Self::FLOATING };
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let (whole_digits, decimals) = (whole.trim_start_matches(['-', '0']).len() as u32, fraction.len() as u32);
        let fit_bigint = text.parse::<i64>().is_ok();
        Self { whole_digits, fewest_decimals: decimals, most_decimals: decimals, fit_bigint, fit_double }
    }

    fn and(self, other: Self) -> Self {
        Self {
            whole_digits: self.whole_digits.max(other.whole_digits),
            fewest_decimals: self.fewest_decimals.min(other.fewest_decimals),
            most_decimals: self.most_decimals.max(other.most_decimals),
            fit_bigint: self.fit_bigint && other.fit_bigint,
            fit_double: self.fit_double && other.fit_double,
        }
    }

    fn ty(self) -> Type {
        let fit_scale =
            |scale: u32| self.most_decimals <= scale && self.whole_digits.saturating_add(scale) <= MAX_DIGITS.into();
        let decimal = fit_scale(self.most_decimals).then(|| Type::wide_decimal(self.most_decimals as u8));
        match decimal {
            _ if self.fit_bigint => Type::BIGINT,
            Some(decimal) if self.fewest_decimals == self.most_decimals => decimal,
            _ if fit_scale(COMPUTED_SCALE.into()) => Type::LOOSE_DECIMAL,
            _ if self.fit_double => Type::Double,
            decimal => decimal.unwrap_or(Type::TEXT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_a_type_that_keeps_their_digits() {
        for (numbers, ty) in [
            ("1 -20", Type::BIGINT),
            ("1 99999999999999999999", Type::wide_decimal(0)),
            ("12.50 0.10", Type::wide_decimal(2)),
            ("12.5 3 0.125", Type::LOOSE_DECIMAL),
            ("0.5 0.30000000000000004", Type::Double),
            ("1 1e21", Type::Double),
            ("0.5 12.3333333333333333", Type::wide_decimal(16)),
            ("1e21 9007199254740993", Type::TEXT),
        ] {
            let mut guess = Guess::default();
            numbers.split(' ').for_each(|number| guess.add(&Datum::Number(number)));
            assert_eq!(guess.ty(), ty, "{numbers}");
        }
    }
}
