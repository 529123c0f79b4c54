//! DataStage's formats for dates, times and timestamps, such as `%dd/%mm/%yyyy %hh:%nn`.
//!
//! A format is compiled once. Reading and writing with it allocate nothing.

mod read;
mod shuffle;
mod tags;
mod write;

use self::shuffle::Shuffle;
use super::calendar::{MONTH_NAMES, WEEKDAY_NAMES};
use super::{Fault, quoted};

/// A compiled format. It works on timestamps: a date is its midnight, and a time may be on any day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemporalFormat {
    source: String,
    items: Vec<Item>,
    /// A bit for each [`Field`] that some item holds.
    fields: u16,
    shuffle: Option<Shuffle>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Item {
    /// One ASCII character, which is what most separators are.
    Byte(u8),
    Literal(String),
    Number(Number),
    Name(Name),
    /// What follows the seconds in `%ss.N`. Only a decimal's digits have no mark.
    Fraction {
        digits: u8,
        mark: Option<u8>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Year,
    YearOfCentury,
    Month,
    Day,
    DayOfYear,
    WeekdayFromSunday,
    WeekdayFromMonday,
    Week,
    Hour,
    HourOfHalfDay,
    HalfDay,
    Minute,
    Second,
    Millisecond,
    Microsecond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Number {
    field: Field,
    width: u8,
    padding: Padding,
    /// The first of the hundred years that a two-digit year covers, if the tag gives it.
    century: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Padding {
    Zeros,
    /// Zeros are written, but need not be there to read.
    OptionalZeros,
    Spaces,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Name {
    field: Field,
    short: bool,
    case: Case,
    /// The exact width, and whether the name stands at its right.
    width: Option<(u8, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Case {
    Title,
    Upper,
    Lower,
}

impl TemporalFormat {
    pub fn compile(source: &str) -> Result<Self, Fault> {
        let items = tags::items(source)
            .map_err(|why| Fault::invalid(format!("{} is not a date or time format: {why}", quoted(source))))?;
        let fields = items.iter().filter_map(Item::field).fold(0, |fields, field| fields | 1 << field as u16);
        Ok(Self { source: source.to_owned(), shuffle: Shuffle::of(&items), items, fields })
    }

    /// The format as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline]
    pub fn has_date(&self) -> bool {
        self.fields & ((1 << Field::Hour as u16) - 1) != 0
    }

    #[inline]
    pub fn has_time(&self) -> bool {
        self.fields >> Field::Hour as u16 != 0
    }

    /// Whether it has a two-digit year that does not say its century.
    pub fn has_plain_short_year(&self) -> bool {
        let is_plain =
            |item: &Item| matches!(item, Item::Number(Number { field: Field::YearOfCentury, century: None, .. }));
        self.items.iter().any(is_plain)
    }

    /// Whether it has the 12-hour clock, and nothing to tell morning from afternoon.
    pub fn has_ambiguous_hour(&self) -> bool {
        self.has(Field::HourOfHalfDay) && !self.has(Field::HalfDay) && !self.has(Field::Hour)
    }

    /// Refuses a format that would have to make up the date that it reads. A missing month or day is the first.
    pub fn check_reads_date(&self) -> Result<(), Fault> {
        let why = if !self.has(Field::Year) && !self.has(Field::YearOfCentury) {
            "it has no year"
        } else if self.has(Field::Week) && !self.has(Field::Day) && !self.has(Field::DayOfYear) {
            "a week does not stand in for the month and day"
        } else if self.has(Field::Day) && !self.has(Field::Month) && !self.has(Field::DayOfYear) {
            "it has a day but no month, which is %mm"
        } else {
            return Ok(());
        };
        Err(Fault::invalid(format!("{} cannot read a date: {why}", quoted(&self.source))))
    }

    /// Makes it the format for the digits of a decimal, where a fraction has no point, and says how many there are.
    pub fn reduce_to_digits(&mut self) -> Result<usize, Fault> {
        let mut width = 0;
        for item in &mut self.items {
            width += match item {
                Item::Byte(b'0'..=b'9') => 1,
                Item::Literal(text) if text.bytes().all(|byte| byte.is_ascii_digit()) => text.len(),
                Item::Number(number @ Number { padding: Padding::Zeros, .. }) => number.width.into(),
                Item::Fraction { digits, mark } => {
                    *mark = None;
                    (*digits).into()
                }
                _ => {
                    let allowed = "digits and tags of fixed width, as in \"%yyyy%mm%dd\"";
                    return Err(Fault::invalid(format!("{} may hold only {allowed}", quoted(&self.source))));
                }
            };
        }
        Ok(width)
    }

    #[inline]
    fn has(&self, field: Field) -> bool {
        self.fields >> field as u16 & 1 == 1
    }
}

impl Item {
    fn field(&self) -> Option<Field> {
        match self {
            Self::Byte(_) | Self::Literal(_) => None,
            Self::Number(Number { field, .. }) | Self::Name(Name { field, .. }) => Some(*field),
            Self::Fraction { .. } => Some(Field::Microsecond),
        }
    }
}

impl Name {
    /// How each value of the field is spelled, from 1 up, before its case is set.
    fn spellings(self) -> impl Iterator<Item = &'static str> {
        let names: &[&str] = match self.field {
            Field::Month => &MONTH_NAMES,
            Field::HalfDay => &["am", "pm"],
            _ => &WEEKDAY_NAMES,
        };
        let longest = if self.short { 3 } else { self.width.map_or(usize::MAX, |(width, _)| width.into()) };
        names.iter().map(move |name| &name[..name.len().min(longest)])
    }
}
