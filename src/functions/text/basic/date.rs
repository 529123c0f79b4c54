//! The `D` code: `D[year digits][separator][order[[modifiers]]][E][L]`.

use smallvec::SmallVec;

use super::Scanner;
use super::code::Status;
use crate::value::calendar::{Date, MONTH_NAMES, WEEKDAY_NAMES};
use crate::value::decimal::{self, Rounding};
use crate::value::number;

/// BASIC's number for 1970-01-01.
const UNIX_EPOCH: i64 = 732;
/// A year of two digits below this is in the 2000s.
const CENTURY_PIVOT: u32 = 30;
const WIDEST_PART: usize = 32;

pub struct DateCode {
    parts: Vec<Part>,
    has_order: bool,
    day_first: bool,
    separator: char,
    capitals: bool,
}

struct Part {
    unit: Unit,
    style: Style,
    width: Option<usize>,
    /// Stands after it, in place of the separator.
    suffix: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Year,
    Month,
    Day,
    DayOfYear,
    Weekday,
    Quarter,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Padded,
    Unpadded,
    Name,
}

/// What a word of an order stands for, with its width.
type Meaning = (Unit, Style, Option<usize>);

/// A longer word comes before its first letter.
const ORDER_WORDS: &[(&str, Meaning)] = &[
    ("Y", (Unit::Year, Style::Padded, None)),
    ("MA", (Unit::Month, Style::Name, None)),
    ("MB", (Unit::Month, Style::Name, Some(3))),
    ("M", (Unit::Month, Style::Padded, Some(2))),
    ("D", (Unit::Day, Style::Padded, Some(2))),
    ("J", (Unit::DayOfYear, Style::Padded, Some(3))),
    ("WA", (Unit::Weekday, Style::Name, None)),
    ("WB", (Unit::Weekday, Style::Name, Some(3))),
    ("W", (Unit::Weekday, Style::Padded, None)),
    ("Q", (Unit::Quarter, Style::Padded, None)),
];

fn parse_order(scanner: &mut Scanner<'_>, year_digits: Option<usize>) -> Vec<Part> {
    let part = || {
        let (unit, style, width) = scanner.choose(ORDER_WORDS)?;
        let width = if unit == Unit::Year { scanner.digit().map(usize::from).or(year_digits) } else { width };
        Some(Part { unit, style, width, suffix: None })
    };
    std::iter::from_fn(part).take(ORDER_WORDS.len()).collect()
}

fn parse_modifiers(scanner: &mut Scanner<'_>, parts: &mut [Part]) -> Option<()> {
    for part in parts {
        match scanner.choose(&[("A", Style::Name), ("Z", Style::Unpadded)]) {
            Some(Style::Name) => (part.style, part.width) = (Style::Name, None),
            style => part.style = style.unwrap_or(part.style),
        }
        part.width = scanner.number().map(|width| width.min(WIDEST_PART)).or(part.width);
        part.suffix = scanner.quoted();
        if !scanner.take(",") {
            break;
        }
    }
    scanner.take("]").then_some(())
}

impl DateCode {
    /// Reads what follows the `D`.
    pub fn parse(mut scanner: Scanner<'_>) -> Option<Self> {
        let year_digits = scanner.digit().map(usize::from);
        let separator = scanner.character_if(|character| !character.is_alphanumeric() && character != '[');
        let mut parts = parse_order(&mut scanner, year_digits);
        let has_order = !parts.is_empty();
        let day_first = scanner.0.rsplit(']').next().is_some_and(|flags| flags.contains(['E', 'e']));
        if !has_order {
            let order = separator.map_or("DMBY", |_| if day_first { "DMY" } else { "MDY" });
            parts = parse_order(&mut Scanner(order), year_digits);
        }
        if scanner.take("[") {
            parse_modifiers(&mut scanner, &mut parts)?;
        }
        parts.retain(|part| part.unit != Unit::Year || part.width != Some(0));
        scanner.take("E");
        let capitals = !scanner.take("L");
        scanner.finish(Self { parts, has_order, day_first, separator: separator.unwrap_or(' '), capitals })
    }

    /// Writes the date that has this day number.
    pub fn write(&self, text: &str, out: &mut String) -> Option<()> {
        let days = i64::try_from(decimal::parse(text, 0, Some(Rounding::Floor)).ok()?).ok()?;
        let date = Date::from_days(days.checked_sub(UNIX_EPOCH)?)?;
        let (year, month, day) = date.parts();
        for (index, part) in self.parts.iter().enumerate() {
            let (value, width, names) = match part.unit {
                Unit::Year => {
                    let width = part.width.unwrap_or(4).min(4);
                    (i64::from(year) % 10_i64.pow(width as u32), Some(width), &[][..])
                }
                Unit::Month => (month.into(), part.width, &MONTH_NAMES[..]),
                Unit::Day => (day.into(), part.width, &[][..]),
                Unit::DayOfYear => (date.day_of_year().into(), part.width, &[][..]),
                Unit::Weekday => (i64::from(date.weekday()) + 1, part.width, &WEEKDAY_NAMES[..]),
                Unit::Quarter => (month.div_ceil(3).into(), part.width, &[][..]),
            };
            if part.style == Style::Name && !names.is_empty() {
                let (name, start) = (names[value as usize - 1], out.len());
                out.push_str(width.and_then(|width| name.get(..width)).unwrap_or(name));
                if self.capitals {
                    out[start..].make_ascii_uppercase();
                }
            } else {
                number::write_digits(out, value as u128, width.filter(|_| part.style == Style::Padded).unwrap_or(1));
            }
            match &part.suffix {
                Some(suffix) => out.push_str(suffix),
                None if index + 1 < self.parts.len() => out.push(self.separator),
                None => {}
            }
        }
        Some(())
    }

    /// Writes the day number of a date. One without a year is in that of `today`.
    pub fn read(&self, text: &str, today: Date, out: &mut String) -> Option<Status> {
        let (mut year, mut month, mut day, mut day_of_year) = (today.parts().0, 1, 1, None);
        for (unit, word) in self.assign(&split_words(text))? {
            let value = word.parse::<u32>().ok().filter(|_| word.len() <= 4);
            match unit {
                Unit::Year if word.len() > 2 => year = value? as i32,
                Unit::Year => year = (value? + if value? < CENTURY_PIVOT { 2000 } else { 1900 }) as i32,
                Unit::Month => month = value.or_else(|| month_named(word))?,
                Unit::Day => day = value.filter(|day| (1..=31).contains(day))?,
                Unit::DayOfYear => day_of_year = Some(value.filter(|day| (1..=366).contains(day))?),
                Unit::Weekday | Unit::Quarter => {}
            }
        }
        let first = Date::from_parts(year, month, 1)?;
        let date = first.plus_days(i64::from(day_of_year.unwrap_or(day)) - 1)?;
        number::write_int(out, (date.days() + UNIX_EPOCH).into());
        let spilled = date.parts().0 != year || day_of_year.is_none() && date.parts().1 != month;
        Some(if spilled { Status::Doubtful } else { Status::Converted })
    }

    /// Says which word is which part of the date.
    fn assign<'a>(&self, words: &[&'a str]) -> Option<SmallVec<[(Unit, &'a str); 4]>> {
        use Unit::{Day, DayOfYear, Month, Year};
        let is_name = |word: &str| word.starts_with(char::is_alphabetic);
        let mut units: SmallVec<[Unit; 4]> = self.parts.iter().map(|part| part.unit).collect();
        match *words {
            [digits] if digits.len() > 4 && !is_name(digits) => {
                let usual = if digits.len() % 2 == 0 { &[Year, Month, Day][..] } else { &[Year, DayOfYear] };
                return split_digits(digits, if self.has_order { &units } else { usual });
            }
            _ if self.has_order => {}
            [first, _, _] if first.len() == 4 && !is_name(first) => units = [Year, Month, Day][..].into(),
            [first, second, ..] if is_name(second) || self.day_first && !is_name(first) => {
                units = [Day, Month, Year][..].into()
            }
            _ => units = [Month, Day, Year][..].into(),
        }
        if words.len() == 2 && units.len() == 3 {
            units.retain(|unit| *unit != Year);
        }
        (words.len() == units.len()).then(|| units.into_iter().zip(words.iter().copied()).collect())
    }
}

/// The first few runs of digits or of letters, which is more than any date has.
fn split_words(mut text: &str) -> SmallVec<[&str; 6]> {
    let word = || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let is_number = text.starts_with(char::is_numeric);
        let ends = |character: char| !character.is_alphanumeric() || character.is_numeric() != is_number;
        let word;
        (word, text) = text.split_at(text.find(ends).unwrap_or(text.len()));
        Some(word)
    };
    std::iter::from_fn(word).take(6).collect()
}

/// Cuts digits that have no separators. The year takes what the other parts leave.
fn split_digits<'a>(mut digits: &'a str, units: &[Unit]) -> Option<SmallVec<[(Unit, &'a str); 4]>> {
    let width = |unit: Unit| if unit == Unit::DayOfYear { 3 } else { 2 };
    let spare =
        digits.len().checked_sub(units.iter().map(|&unit| width(unit)).sum()).filter(|spare| matches!(spare, 0 | 2))?;
    let mut assigned = SmallVec::new();
    for &unit in units {
        let word;
        (word, digits) = digits.split_at_checked(width(unit) + if unit == Unit::Year { spare } else { 0 })?;
        assigned.push((unit, word));
    }
    digits.is_empty().then_some(assigned)
}

fn month_named(word: &str) -> Option<u32> {
    let is_short_for =
        |name: &str| word.len() >= 3 && name.get(..word.len()).is_some_and(|name| name.eq_ignore_ascii_case(word));
    (1..).zip(MONTH_NAMES).find(|(_, name)| is_short_for(name)).map(|(number, _)| number)
}
