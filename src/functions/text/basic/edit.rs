//! How `Fmt` and the `MD`, `ML` and `MR` codes scale, round and punctuate a number.

use std::fmt::Write;

use super::Scanner;
use crate::value::decimal::{self, Rounding, power_of_ten};
use crate::value::number;

/// BASIC's default precision. `Fmt` counts its scale from here, and writes an exponent form with this many decimals.
const PRECISION: u8 = 4;

#[derive(Default)]
pub struct Edit {
    decimals: Option<u8>,
    /// How many places the point moves to the left for display.
    shift: i8,
    flags: Vec<Flag>,
    /// What stands around a negative number, and around any other.
    signs: Option<Signs>,
}

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Thousands,
    Currency(char),
    /// No leading zeros, and nothing at all for zero.
    NoZeros,
    Truncate,
    /// A number that has a point is not scaled.
    KeepPoint,
}

type Signs = [[&'static str; 2]; 2];

const FLAGS: &[(&str, Flag)] = &[
    (",", Flag::Thousands),
    ("$", Flag::Currency('$')),
    ("F", Flag::Currency('F')),
    ("Z", Flag::NoZeros),
    ("T", Flag::Truncate),
    ("P", Flag::KeepPoint),
];
const LEADING_MINUS: Signs = [["-", ""], ["", ""]];
const TRAILING_MINUS: Signs = [["", "-"], ["", " "]];
const BRACKETS: Signs = [["<", ">"], [" ", " "]];
const CREDIT: Signs = [["", "CR"], ["", "  "]];
/// The sign options of `MD`.
pub const DECIMAL_SIGNS: &[(&str, Signs)] =
    &[("-", TRAILING_MINUS), ("<", BRACKETS), ("C", CREDIT), ("D", [["", "DB"], ["", "  "]])];
/// The sign options of `ML`, `MR` and `Fmt`.
pub const MASK_SIGNS: &[(&str, Signs)] = &[
    ("M", TRAILING_MINUS),
    ("E", BRACKETS),
    ("C", CREDIT),
    ("D", [["", "  "], ["", "DB"]]),
    ("N", [["", ""], ["", ""]]),
];

impl Edit {
    /// Reads the edit of a conversion code, where the scale is the number of decimals unless a second digit gives it.
    pub fn of_code(scanner: &mut Scanner<'_>, signs: &[(&str, Signs)]) -> Self {
        let decimals = scanner.digit().unwrap_or(0);
        let shift = scanner.digit().unwrap_or(decimals) as i8;
        Self { decimals: Some(decimals), shift, ..Self::default() }.with_options(scanner, signs)
    }

    pub fn of_format(scanner: &mut Scanner<'_>) -> Self {
        let decimals = scanner.digit();
        let shift = scanner.digit().map_or(0, |scale| scale as i8 - PRECISION as i8);
        Self { decimals, shift, ..Self::default() }.with_options(scanner, MASK_SIGNS)
    }

    fn with_options(mut self, scanner: &mut Scanner<'_>, signs: &[(&str, Signs)]) -> Self {
        loop {
            if let Some(flag) = scanner.choose(FLAGS) {
                self.flags.extend((!self.has(flag)).then_some(flag));
            } else if let Some(signs) = scanner.choose(signs) {
                self.signs = Some(signs);
            } else {
                return self;
            }
        }
    }

    pub fn currency(&self) -> Option<char> {
        self.flags.iter().find_map(|flag| if let Flag::Currency(sign) = flag { Some(*sign) } else { None })
    }

    fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    /// `text` with its point moved `places` to the right, as a whole number.
    fn scaled(&self, text: &str, places: i8) -> Option<i128> {
        let rounding = if self.has(Flag::Truncate) { Rounding::TowardZero } else { Rounding::Nearest };
        match u8::try_from(places) {
            Ok(places) => decimal::parse(text, places, Some(rounding)).ok(),
            Err(_) => {
                let whole = decimal::parse(text, 0, Some(Rounding::TowardZero)).ok()?;
                decimal::rescale(whole, places.unsigned_abs(), 0, rounding)
            }
        }
    }

    /// Writes nothing and gives `None` if there is nothing to edit, or `text` is not a number.
    pub fn write(&self, text: &str, out: &mut String) -> Option<()> {
        if self.decimals.is_none() && self.flags.is_empty() && self.signs.is_none() {
            return None;
        }
        let fraction = text.trim_ascii().split_once('.').map(|(_, fraction)| fraction.len());
        let decimals = self.decimals.unwrap_or(fraction.unwrap_or(0).min(decimal::MAX_DIGITS.into()) as u8);
        let shift = if self.has(Flag::KeepPoint) && fraction.is_some() { 0 } else { self.shift };
        let value = self.scaled(text, decimals as i8 - shift)?;
        if value == 0 && self.has(Flag::NoZeros) {
            return Some(());
        }
        let [before, after] = self.signs.unwrap_or(LEADING_MINUS)[usize::from(value >= 0)];
        out.push_str(before);
        out.extend(self.currency());
        let (start, unit) = (out.len(), power_of_ten(decimals) as u128);
        number::write_digits(out, value.unsigned_abs() / unit, 1);
        if self.has(Flag::Thousands) {
            (start + 1..=out.len()).rev().step_by(3).skip(1).for_each(|position| out.insert(position, ','));
        }
        if decimals > 0 {
            out.push('.');
            number::write_digits(out, value.unsigned_abs() % unit, decimals.into());
        }
        out.push_str(after);
        Some(())
    }

    /// Writes `1.2346E3`.
    pub fn write_with_exponent(&self, text: &str, out: &mut String) -> Option<()> {
        write!(out, "{:.*E}", usize::from(self.decimals.unwrap_or(PRECISION)), number::parse_double(text)?).ok()
    }

    /// Writes the whole number that a displayed amount stands for. `fill` may stand in front of its digits.
    pub fn read(&self, text: &str, fill: char, digits: &mut String, out: &mut String) -> Option<()> {
        let is_filler = |character| character == fill && !"-.".contains(fill) && !fill.is_ascii_digit();
        let text = text.trim_ascii().trim_start_matches(is_filler);
        let own = self.signs.map(|[negative, _]| negative.map(str::trim_ascii)).filter(|marks| *marks != ["", ""]);
        let mut marks = own.into_iter().chain([LEADING_MINUS, TRAILING_MINUS, BRACKETS, CREDIT].map(|signs| signs[0]));
        let negated = marks.find_map(|[before, after]| {
            let (amount, end) = text.split_at_checked(text.len().checked_sub(after.len())?)?;
            amount.strip_prefix(before).filter(|_| end.eq_ignore_ascii_case(after))
        });
        let is_ornament = |character| character == '$' || Some(character) == self.currency() || is_filler(character);
        let amount = negated.unwrap_or(text).trim_start_matches(is_ornament);
        digits.clear();
        digits.extend(amount.chars().filter(|character| !matches!(character, ',' | '$')));
        let value = self.scaled(digits, self.shift).filter(|&value| value >= 0 || negated.is_none())?;
        number::write_int(out, if negated.is_some() { -value } else { value });
        Some(())
    }
}
