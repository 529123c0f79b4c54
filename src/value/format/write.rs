//! Writes a date or time by its format.

use super::{Case, Field, Item, Name, Number, Padding, TemporalFormat};
use crate::value::calendar::Timestamp;
use crate::value::number::write_digits;
use crate::value::spell::Ascii;

impl TemporalFormat {
    /// A fraction of a second is cut, not rounded, to the digits that the format has.
    #[inline(always)]
    pub fn write(&self, out: &mut impl Ascii, moment: Timestamp) {
        match &self.shuffle {
            Some(shuffle) => shuffle.write(out, moment),
            None => self.write_items(out, moment),
        }
    }

    #[inline(never)]
    fn write_items(&self, out: &mut impl Ascii, moment: Timestamp) {
        let date = moment.date();
        let (year, month, day) = if self.has_date() { date.parts() } else { (1, 1, 1) };
        let (hour, minute, second, micro) = moment.time().parts();
        let value = |field| match field {
            Field::Year => year as u32,
            Field::YearOfCentury => year as u32 % 100,
            Field::Month => month,
            Field::Day => day,
            Field::DayOfYear => date.day_of_year(),
            Field::WeekdayFromSunday => (date.weekday() + 1) % 7 + 1,
            Field::WeekdayFromMonday => date.weekday() + 1,
            Field::Week => date.iso_week(),
            Field::Hour => hour,
            Field::HourOfHalfDay => (hour + 11) % 12 + 1,
            Field::HalfDay => hour / 12 + 1,
            Field::Minute => minute,
            Field::Second => second,
            Field::Millisecond => micro / 1000,
            Field::Microsecond => micro,
        };
        for item in &self.items {
            match *item {
                Item::Byte(byte) => out.put_byte(byte),
                Item::Literal(ref literal) => out.put(literal),
                Item::Number(number) => number.write(out, value(number.field)),
                Item::Name(name) => name.write(out, value(name.field)),
                Item::Fraction { digits, mark } => {
                    mark.into_iter().for_each(|mark| out.put_byte(mark));
                    write_digits(out, (micro / 10_u32.pow(6 - u32::from(digits))).into(), digits.into());
                }
            }
        }
    }
}

impl Number {
    #[inline(always)]
    fn write(self, out: &mut impl Ascii, value: u32) {
        let width = usize::from(self.width);
        match self.padding {
            Padding::Spaces if self.field != Field::Year => {
                write_spaces(out, width - 1 - value.checked_ilog10().unwrap_or(0) as usize);
                write_digits(out, value.into(), 1);
            }
            Padding::None if self.field != Field::Year => write_digits(out, value.into(), 1),
            _ => write_digits(out, value.into(), width),
        }
    }
}

impl Name {
    fn write(self, out: &mut impl Ascii, value: u32) {
        let name = self.spellings().nth(value as usize - 1).unwrap_or_default();
        let (room, right) = self.width.map_or((0, false), |(width, right)| (usize::from(width) - name.len(), right));
        write_spaces(out, if right { room } else { 0 });
        match self.case {
            Case::Title => out.put(name),
            Case::Upper => name.bytes().for_each(|letter| out.put_byte(letter.to_ascii_uppercase())),
            Case::Lower => name.bytes().for_each(|letter| out.put_byte(letter.to_ascii_lowercase())),
        }
        write_spaces(out, if right { 0 } else { room });
    }
}

fn write_spaces(out: &mut impl Ascii, count: usize) {
    (0..count).for_each(|_| out.put_byte(b' '));
}
