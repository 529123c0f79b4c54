//! Dates and times as people spell them, read only where the spelling has one meaning.

use crate::value::calendar::{Date, MONTH_NAMES, Time, Timestamp, WEEKDAY_NAMES};
use crate::value::iso;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unclear {
    Invalid,
    /// With the character between the numbers.
    DayOrMonthFirst(char),
    Century,
    TimeZone,
}

/// A date, which a time may follow.
pub fn timestamp(text: &str) -> Result<Timestamp, Unclear> {
    if let Some(timestamp) = iso::parse_timestamp(text.as_bytes()) {
        return Ok(timestamp);
    }
    let Some(colon) = text.find(':') else { return Ok(Timestamp::new(date(text)?, Time::MIDNIGHT)) };
    let day = text[..colon].trim_end_matches(|it: char| it.is_ascii_digit());
    Ok(Timestamp::new(date(day.trim_end_matches([' ', 'T', ',']))?, time(&text[day.len()..])?))
}

/// `9:05`, `09:05:00.25` or `9:05 PM`. A zone may follow only if it is UTC, since any other would be lost.
pub fn time(text: &str) -> Result<Time, Unclear> {
    let clock_end = text.find(|it: char| !matches!(it, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len());
    let (clock, suffix) = text.split_at(clock_end);
    let (clock, micro) = match clock.split_once(['.', ',']) {
        Some((clock, digits)) if clock.len() > 5 => (clock, iso::parse_micros(digits.as_bytes())),
        _ => (clock, Some(0)),
    };
    let mut parts = clock.split(':');
    let hour = parts.next().and_then(|part| number(part, 1..=2));
    let minute = parts.next().and_then(|part| number(part, 2..=2));
    let second = parts.next().map_or(Some(0), |part| number(part, 2..=2));
    let (Some(hour), Some(minute), Some(second), Some(micro), None) = (hour, minute, second, micro, parts.next())
    else {
        return Err(Unclear::Invalid);
    };
    let suffix = suffix.trim_start();
    let is = |words: &[&str]| words.iter().any(|word| suffix.eq_ignore_ascii_case(word));
    let hour = match hour {
        _ if is(&["", "Z", "UTC", "GMT", "+00", "+0000", "+00:00"]) => hour,
        1..=12 if is(&["AM", "a.m."]) => hour % 12,
        1..=12 if is(&["PM", "p.m."]) => hour % 12 + 12,
        _ if suffix.starts_with(['+', '-']) => return Err(Unclear::TimeZone),
        _ => return Err(Unclear::Invalid),
    };
    Time::from_parts(hour, minute, second, micro).ok_or(Unclear::Invalid)
}

fn date(text: &str) -> Result<Date, Unclear> {
    let is_separator = |it: char| matches!(it, '-' | '/' | '.' | ',' | ' ');
    if !text.starts_with(|it: char| it.is_ascii_alphanumeric()) {
        return Err(Unclear::Invalid);
    }
    let mut words = text.split(is_separator).filter(|word| !word.is_empty()).peekable();
    words.next_if(|word| position_of(word, &WEEKDAY_NAMES).is_some());
    let words = match [words.next(), words.next(), words.next(), words.next()] {
        [Some(first), Some(second), Some(third), None] => [first, second, third],
        // With the year last, its century would stand where the month does, and no month is 19 or 20.
        [Some(word), None, ..] if word.len() == 8 && number(word, 8..=8).is_some_and(|it| it / 1_000_000 >= 19) => {
            [&word[..4], &word[4..6], &word[6..]]
        }
        [Some(word), None, ..]
            if word.len() == 9 && word.is_ascii() && position_of(&word[2..5], &MONTH_NAMES).is_some() =>
        {
            [&word[..2], &word[2..5], &word[5..]]
        }
        _ => return Err(Unclear::Invalid),
    };
    let short = |word: &str| number(word, 1..=2);
    let day = |word: &str| short(["st", "nd", "rd", "th"].iter().find_map(|it| word.strip_suffix(it)).unwrap_or(word));
    let named = |word: &str| position_of(word, &MONTH_NAMES);
    let (year, month, day) = match (words, words.map(|word| number(word, 4..=4))) {
        ([_, second, third], [Some(year), ..]) => (year, short(second).or_else(|| named(second)), day(third)),
        ([first, second, _], [.., Some(year)]) => match (short(first), short(second)) {
            (Some(first @ 1..=12), Some(second @ 1..=12)) if first != second => {
                return Err(Unclear::DayOrMonthFirst(text.chars().find(|&it| is_separator(it)).unwrap_or('/')));
            }
            (Some(first), Some(second)) => (year, Some(first.min(second)), Some(first.max(second))),
            _ if named(first).is_some() => (year, named(first), day(second)),
            _ => (year, named(second), day(first)),
        },
        _ if words.iter().all(|word| short(word).or_else(|| named(word)).is_some()) => return Err(Unclear::Century),
        _ => return Err(Unclear::Invalid),
    };
    month.zip(day).and_then(|(month, day)| Date::from_parts(year as i32, month, day)).ok_or(Unclear::Invalid)
}

fn number(word: &str, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
    word.parse().ok().filter(|_| digits.contains(&word.len()) && !word.starts_with('+'))
}

/// The place, from 1, of the name that `word` is or abbreviates.
fn position_of(word: &str, names: &[&str]) -> Option<u32> {
    let abbreviates = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.iter().position(abbreviates).filter(|_| word.len() >= 3).map(|index| index as u32 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_with_one_reading() {
        let read = |text: &str| iso::parse_timestamp(text.as_bytes()).ok_or(Unclear::Invalid);
        for text in ["2024/1/31", "31 Jan 2024", "Wed, January 31st, 2024", "31.01.2024", "1/31/2024", "20240131"] {
            assert_eq!(timestamp(text), read("2024-01-31"), "{text}");
        }
        for text in ["2024-01-31T21:05", "31JAN2024 9:05 pm", "2024-01-31T21:05:00.000Z", "31-jan-2024, 21:05:00"] {
            assert_eq!(timestamp(text), read("2024-01-31 21:05:00"), "{text}");
        }
        assert_eq!(time("12:30 AM"), time("0:30"));
    }

    #[test]
    fn spellings_in_doubt() {
        assert_eq!(timestamp("03/04/2024"), Err(Unclear::DayOrMonthFirst('/')));
        assert_eq!(timestamp("31-Jan-24"), Err(Unclear::Century));
        assert_eq!(timestamp("2024-01-31T09:05:00+02:00"), Err(Unclear::TimeZone));
        for text in ["2023-02-29", "13/13/2024", "2024-01", "01022024", "-2024-01-31", "2024-01-31 24:00", "é:é"] {
            assert_eq!(timestamp(text), Err(Unclear::Invalid), "{text}");
        }
    }
}
