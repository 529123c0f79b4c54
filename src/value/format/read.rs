//! Reads a date or time by its format.

use super::{Field, Item, Name, Number, Padding, TemporalFormat};
use crate::value::calendar::{Date, Time, Timestamp};

/// Where DataStage puts a two-digit year whose tag does not say.
const DEFAULT_CENTURY: u16 = 1900;

/// The value of each [`Field`].
type Values = [u32; Field::Microsecond as usize + 1];

impl TemporalFormat {
    /// Reads the start of `text`, and gives what is left of it. `None` if it does not fit, or no such moment exists.
    ///
    /// What the format lacks is taken from 1970-01-01 00:00:00. Weekdays and weeks are not checked against the date.
    #[inline]
    pub fn parse<'a>(&self, text: &'a str) -> Option<(Timestamp, &'a str)> {
        let mut values = Values::default();
        [values[Field::Year as usize], values[Field::Month as usize], values[Field::Day as usize]] = [1970, 1, 1];
        let mut rest = text.as_bytes();
        for item in &self.items {
            rest = match item {
                Item::Byte(byte) => rest.split_first().filter(|(first, _)| *first == byte)?.1,
                Item::Literal(literal) => rest.strip_prefix(literal.as_bytes())?,
                Item::Number(number) => number.read(rest, &mut values)?,
                Item::Name(name) => name.read(rest, &mut values)?,
                Item::Fraction { digits, mark } => read_fraction(rest, *digits, *mark, &mut values),
            };
        }
        Some((Timestamp::new(self.date(&values)?, self.time(&values)?), text.get(text.len() - rest.len()..)?))
    }

    /// Whether `rest`, left over by [`parse`](Self::parse), changes the meaning of what was read: it goes on with a
    /// number that a separator began, as "24" does when `%dd/%mm/%yy` reads "31/01/2024", or it says AM or PM.
    #[inline]
    pub fn stops_too_early(&self, rest: &str) -> bool {
        if rest.starts_with(|next: char| next.is_ascii_digit()) {
            return matches!(self.items[..], [.., Item::Byte(_) | Item::Literal(_) | Item::Name(_), Item::Number(_)]);
        }
        self.has_time() && matches!(rest.trim_ascii().as_bytes(), [b'a' | b'A' | b'p' | b'P', b'm' | b'M'])
    }

    #[inline]
    fn date(&self, values: &Values) -> Option<Date> {
        let year = values[Field::Year as usize] as i32;
        if self.has(Field::DayOfYear) {
            return Date::from_day_of_year(year, values[Field::DayOfYear as usize]);
        }
        Date::from_parts(year, values[Field::Month as usize], values[Field::Day as usize])
    }

    #[inline]
    fn time(&self, values: &Values) -> Option<Time> {
        let value = |field| values[field as usize];
        let hour = value(if self.has(Field::Hour) { Field::Hour } else { Field::HourOfHalfDay });
        let hour = match (hour, value(Field::HalfDay)) {
            (_, 0) | (0, 1) | (13.., 2) => hour,
            (1..=12, half) => hour % 12 + (half - 1) * 12,
            _ => return None,
        };
        let micro = value(Field::Microsecond).max(value(Field::Millisecond) * 1000);
        Time::from_parts(hour, value(Field::Minute), value(Field::Second), micro)
    }
}

impl Number {
    #[inline]
    fn read<'a>(self, text: &'a [u8], values: &mut Values) -> Option<&'a [u8]> {
        let text = if self.padding == Padding::Spaces { after_spaces(text) } else { text };
        let (value, count) = leading_digits(text, self.width);
        // A year of fewer than four digits is far more often a mistake than an early date.
        let is_fixed = self.padding == Padding::Zeros || self.field == Field::Year;
        if count < if is_fixed { self.width.into() } else { 1 } {
            return None;
        }
        match (self.field, value) {
            (Field::YearOfCentury, _) => {
                let first = u32::from(self.century.unwrap_or(DEFAULT_CENTURY));
                values[Field::Year as usize] = first + (value + 100 - first % 100) % 100;
            }
            (Field::WeekdayFromSunday | Field::WeekdayFromMonday, 0 | 8..)
            | (Field::Week, 0 | 54..)
            | (Field::HourOfHalfDay, 0 | 13..) => return None,
            (field, _) => values[field as usize] = value,
        }
        text.get(count..)
    }
}

impl Name {
    fn read<'a>(self, text: &'a [u8], values: &mut Values) -> Option<&'a [u8]> {
        let right_aligned = self.width.is_some_and(|(_, right)| right);
        let word = if right_aligned { after_spaces(text) } else { text };
        let starts = |name: &str| word.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()));
        let mut found = self.spellings().zip(1..).filter(|(name, _)| starts(name));
        // Cut to two letters, June and July are the same.
        let (Some((name, value)), None) = (found.next(), found.next()) else { return None };
        values[self.field as usize] = value;
        let rest = &word[name.len()..];
        let room = self.width.filter(|_| !right_aligned).map_or(0, |(width, _)| usize::from(width) - name.len());
        Some(&rest[room.min(rest.len() - after_spaces(rest).len())..])
    }
}

/// A fraction may be shorter than its tag says, or absent.
fn read_fraction<'a>(text: &'a [u8], most: u8, mark: Option<u8>, values: &mut Values) -> &'a [u8] {
    let Some(digits) = text.strip_prefix(mark.as_slice()) else { return text };
    let (value, count) = leading_digits(digits, most);
    values[Field::Microsecond as usize] = value * 10_u32.pow(6 - count as u32);
    if count == 0 { text } else { &digits[count..] }
}

/// The number in the first digits of `text`, and how many those are.
#[inline(always)]
fn leading_digits(text: &[u8], most: u8) -> (u32, usize) {
    let digits = text.iter().take(most.into()).take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, count), digit| (value * 10 + u32::from(digit - b'0'), count + 1))
}

fn after_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b' ').count()..]
}
