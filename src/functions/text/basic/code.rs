//! The codes of `Iconv` and `Oconv`, and the ones that need no file of their own.

use std::ops::RangeInclusive;

use super::Scanner;
use super::date::DateCode;
use super::format::Format;
use super::time::TimeCode;
use crate::functions::kinds::Prepare;
use crate::functions::text::encodings::{change_radix, digit_groups};
use crate::functions::text::layout::Measure;
use crate::functions::text::pattern::VALUE_MARK;
use crate::functions::text::{case, characters, cut};
use crate::value::calendar::Date;
use crate::value::decimal::{self, Rounding};
use crate::value::{Fault, number, quoted};

/// The first letters of all of BASIC's codes. DataStage itself gives status 2 for a code that starts otherwise.
const BASIC_FAMILIES: &str = "ABCDEFGJLMNPQRSTU";
/// How far the full-width forms of `!` to `~` are from ASCII.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToDisplay,
    ToInternal,
}

/// What `StatusCode()` gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Converted = 0,
    BadText = 1,
    BadCode = 2,
    Doubtful = 3,
}

/// Codes that apply in turn.
pub struct Codes(Vec<Code>);

enum Code {
    Date(DateCode),
    Time(TimeCode),
    Number(Format),
    Fields {
        skipped: usize,
        delimiter: String,
        count: usize,
    },
    /// Passes only text of these lengths.
    Length(RangeInclusive<usize>),
    Plain(Plain),
    Unknown,
}

/// A code that is a fixed word.
#[derive(Clone, Copy)]
enum Plain {
    Radix {
        internal: u32,
        display: u32,
    },
    /// Each character as a number. With `is_internal`, the numbers are the internal form.
    CharacterCodes {
        radix: u32,
        digits: usize,
        is_internal: bool,
    },
    Keep(fn(char) -> bool),
    /// The same in both directions.
    Rewrite(fn(&str, &mut String)),
    FullWidth,
}

const PLAIN_CODES: &[(&str, Plain)] = &[
    ("", Plain::Keep(|_| true)),
    ("MX", Plain::Radix { internal: 10, display: 16 }),
    ("MO", Plain::Radix { internal: 10, display: 8 }),
    ("MB", Plain::Radix { internal: 10, display: 2 }),
    ("MCD", Plain::Radix { internal: 10, display: 16 }),
    ("MCDX", Plain::Radix { internal: 10, display: 16 }),
    ("MCX", Plain::Radix { internal: 16, display: 10 }),
    ("MCXD", Plain::Radix { internal: 16, display: 10 }),
    ("MX0C", Plain::CharacterCodes { radix: 16, digits: 2, is_internal: false }),
    ("MO0C", Plain::CharacterCodes { radix: 8, digits: 3, is_internal: false }),
    ("MB0C", Plain::CharacterCodes { radix: 2, digits: 8, is_internal: false }),
    ("MU0C", Plain::CharacterCodes { radix: 16, digits: 4, is_internal: false }),
    ("MY", Plain::CharacterCodes { radix: 16, digits: 2, is_internal: true }),
    ("MCA", Plain::Keep(char::is_alphabetic)),
    ("MC/A", Plain::Keep(|character| !character.is_alphabetic())),
    ("MCN", Plain::Keep(|character| character.is_ascii_digit())),
    ("MC/N", Plain::Keep(|character| !character.is_ascii_digit())),
    ("MCM", Plain::Keep(|character| !character.is_ascii())),
    ("MC/M", Plain::Keep(|character| character.is_ascii())),
    ("MCU", Plain::Rewrite(case::upper)),
    ("MCL", Plain::Rewrite(case::lower)),
    ("MCT", Plain::Rewrite(capitalize_words)),
    ("MCP", Plain::Rewrite(mark_controls)),
    ("MCW", Plain::FullWidth),
    ("L", Plain::Rewrite(write_length)),
    ("L0", Plain::Rewrite(write_length)),
];

impl Prepare for Direction {
    fn prepare(text: &str) -> Result<Self, Fault> {
        match text {
            "I" | "i" => Ok(Self::ToInternal),
            "O" | "o" | "E" | "e" => Ok(Self::ToDisplay),
            _ => Err(Fault::invalid(format!("{} is not a mode of Conversion: use I or O", quoted(text)))),
        }
    }
}

impl Prepare for Codes {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let unsupported =
            |code| format!("xfm has no conversion code {}; `xfm functions Oconv` lists them", quoted(code));
        let parse = |code| Code::parse(code).ok_or_else(|| Fault::invalid(unsupported(code)));
        text.split(VALUE_MARK).map(parse).collect::<Result<_, _>>().map(Self)
    }

    fn warning(&self) -> Option<String> {
        let is_unknown = self.0.iter().any(|code| matches!(code, Code::Unknown));
        is_unknown.then(|| "this is not a conversion code, so nothing is converted and `StatusCode()` is 2".to_owned())
    }
}

impl Codes {
    /// `out` holds nothing of use after a bad text or code.
    pub fn apply(
        &self,
        text: &str,
        direction: Direction,
        today: Date,
        [previous, work]: &mut [String; 2],
        out: &mut String,
    ) -> Result<Status, Fault> {
        let mut status = Status::Converted;
        for (index, code) in self.0.iter().enumerate() {
            if index > 0 {
                std::mem::swap(previous, out);
                out.clear();
            }
            match code.apply(if index > 0 { previous } else { text }, direction, today, work, out)? {
                Status::Converted => {}
                Status::Doubtful => status = Status::Doubtful,
                failed => return Ok(failed),
            }
        }
        Ok(status)
    }
}

impl Code {
    fn parse(text: &str) -> Option<Self> {
        let mut scanner = Scanner(text);
        if let Some(&(_, plain)) = PLAIN_CODES.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
            Some(Self::Plain(plain))
        } else if scanner.take("D") {
            DateCode::parse(scanner).map(Self::Date)
        } else if scanner.take("MT") {
            TimeCode::parse(scanner).map(Self::Time)
        } else if scanner.take("G") {
            let (skipped, delimiter) = (scanner.number().unwrap_or(0), scanner.character_if(|_| true)?.to_string());
            let count = scanner.number()?;
            scanner.finish(Self::Fields { skipped, delimiter, count })
        } else if scanner.take("L") {
            let first = scanner.number()?;
            let lengths = if scanner.take(",") { first..=scanner.number()? } else { 0..=first };
            scanner.finish(Self::Length(lengths))
        } else if scanner.take("M") {
            Format::parse_code(scanner).map(Self::Number)
        } else {
            scanner.character_if(|first| !BASIC_FAMILIES.contains(first.to_ascii_uppercase())).map(|_| Self::Unknown)
        }
    }

    fn apply(
        &self,
        text: &str,
        direction: Direction,
        today: Date,
        work: &mut String,
        out: &mut String,
    ) -> Result<Status, Fault> {
        let converted = match (self, direction) {
            (Self::Unknown, _) => return Ok(Status::BadCode),
            (Self::Plain(plain), _) => plain.apply(text, direction, out)?,
            _ if text.is_empty() => Some(()),
            (Self::Date(code), Direction::ToDisplay) => code.write(text, out),
            (Self::Date(code), Direction::ToInternal) => {
                return Ok(code.read(text, today, out).unwrap_or(Status::BadText));
            }
            (Self::Time(code), Direction::ToDisplay) => code.write(text, out),
            (Self::Time(_), Direction::ToInternal) => TimeCode::read(text, out),
            (Self::Number(format), Direction::ToDisplay) if !is_amount(text) => None,
            (Self::Number(format), Direction::ToDisplay) => Some(format.write(text, Measure::Characters, work, out)?),
            (Self::Number(format), Direction::ToInternal) => format.read(text, work, out),
            (Self::Length(lengths), _) => {
                out.push_str(if lengths.contains(&characters::length(text)) { text } else { "" });
                Some(())
            }
            (Self::Fields { skipped, delimiter, count }, _) => {
                let [number, count] = [skipped.saturating_add(1), *count].map(|n| i64::try_from(n).unwrap_or(i64::MAX));
                out.push_str(if count > 0 { cut::field(text, delimiter, number, count, None) } else { "" });
                Some(())
            }
        };
        Fault::check_text_size(out.len())?;
        Ok(converted.map_or(Status::BadText, |()| Status::Converted))
    }
}

impl Plain {
    /// `None` if the text does not fit the code.
    fn apply(self, text: &str, direction: Direction, out: &mut String) -> Result<Option<()>, Fault> {
        let to_display = direction == Direction::ToDisplay;
        match self {
            Self::Radix { .. } if text.is_empty() => {}
            Self::Radix { internal, display } if to_display => return Ok(change_radix(text, internal, display, out)),
            Self::Radix { internal, display } => return Ok(change_radix(text, display, internal, out)),
            Self::CharacterCodes { radix, digits, is_internal } if to_display != is_internal => {
                Fault::check_text_size(characters::length(text) * digits)?;
                return Ok(text.chars().try_for_each(|character| write_code(character.into(), radix, digits, out)));
            }
            Self::CharacterCodes { radix, digits, .. } => {
                let push = |code: Option<u32>| char::from_u32(code?).map(|character| out.push(character));
                return Ok(digit_groups(text, radix, digits).try_for_each(push));
            }
            Self::Keep(wanted) => out.extend(text.chars().filter(|&character| wanted(character))),
            Self::Rewrite(rewrite) => rewrite(text, out),
            Self::FullWidth => out.extend(text.chars().map(if to_display { full_width } else { half_width })),
        }
        Ok(Some(()))
    }
}

fn is_amount(text: &str) -> bool {
    decimal::parse(text, 0, Some(Rounding::TowardZero)).is_ok()
}

/// `None` if the code needs more digits.
fn write_code(code: u32, radix: u32, digits: usize, out: &mut String) -> Option<()> {
    let places = (0..digits as u32).rev().map(|place| code / radix.pow(place) % radix);
    out.extend(places.filter_map(|digit| Some(char::from_digit(digit, radix)?.to_ascii_uppercase())));
    (code < radix.pow(digits as u32)).then_some(())
}

fn capitalize_words(text: &str, out: &mut String) {
    let mut starts_word = true;
    for character in text.chars() {
        if starts_word {
            out.extend(character.to_uppercase())
        } else {
            out.extend(character.to_lowercase())
        }
        starts_word = character.is_whitespace();
    }
}

fn mark_controls(text: &str, out: &mut String) {
    out.extend(text.chars().map(|character| if character.is_control() { '.' } else { character }));
}

fn write_length(text: &str, out: &mut String) {
    number::write_int(out, characters::length(text) as i128);
}

fn full_width(character: char) -> char {
    match character {
        ' ' => '\u{3000}',
        '!'..='~' => char::from_u32(u32::from(character) + FULL_WIDTH_OFFSET).unwrap_or(character),
        _ => character,
    }
}

fn half_width(character: char) -> char {
    match character {
        '\u{3000}' => ' ',
        '！'..='～' => char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET).unwrap_or(character),
        _ => character,
    }
}
