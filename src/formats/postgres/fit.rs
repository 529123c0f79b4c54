//! The server would round or cut a value to fit its column, so each is first converted as a declared column's is, or
//! refused.

use std::sync::LazyLock;

use regex::Regex;
use tokio_postgres::types::{Kind, Type as ServerType};

use super::MAX_NAME_BYTES;
use super::types::modified_type;
use crate::formats::table::datum::{Buffers, Datum, DatumReader};
use crate::options::Options;
use crate::value::{Cell, Column, Conversion, Fault, Fraction, Type, quoted, spell};

/// The bit of an interval's modifier which says that it keeps seconds.
const KEEPS_SECONDS: i32 = 1 << 28;
const MICRO_DECIMALS: u32 = 6;

/// What makes a value fit its column of the table.
#[derive(Default)]
pub struct Fit {
    reader: Option<DatumReader>,
    limit: Option<Limit>,
}

enum Limit {
    /// Of a second, or of money.
    Decimals(u32),
    /// An interval's decimals of a second.
    Interval(u32),
    Bytes(usize),
    /// For each value in an array, and each bound of a range.
    Elements(Box<Fit>),
}

impl Fit {
    /// `None` if there is no telling which values the column would alter. `no_money` is how the server writes 0 as money.
    pub fn new(from: Type, to: &ServerType, modifier: i32, no_money: &str) -> Option<Self> {
        let limited = |limit| Some(Self { reader: None, limit: Some(limit) });
        let decimals = u32::try_from(modifier).map_or(MICRO_DECIMALS, |bits| (bits & 0xFFFF).min(MICRO_DECIMALS));
        match (to, to.kind()) {
            (_, Kind::Array(element) | Kind::Range(element) | Kind::Multirange(element)) => {
                match Self::new(Type::TEXT, element, modifier, no_money)? {
                    _ if *element == ServerType::BYTEA => Some(Self::default()),
                    Self { reader: None, limit: None } => Some(Self::default()),
                    fit => limited(Limit::Elements(Box::new(fit))),
                }
            }
            // The server does not say what precision the parts of these have.
            (_, Kind::Composite(_) | Kind::Domain(_)) => (!could_round(to)).then(Self::default),
            (&ServerType::MONEY, _) if no_money.contains(',') => None,
            (&ServerType::MONEY, _) => {
                limited(Limit::Decimals(fractions(no_money).map(|digits| digits.len() as u32).sum()))
            }
            (&ServerType::INTERVAL, _) if modifier & KEEPS_SECONDS == 0 => None,
            (&ServerType::INTERVAL, _) => limited(Limit::Interval(decimals)),
            (&ServerType::TIMETZ, _) => limited(Limit::Decimals(decimals)),
            (&ServerType::NAME, _) => limited(Limit::Bytes(MAX_NAME_BYTES)),
            (&ServerType::CHAR, _) => limited(Limit::Bytes(1)),
            _ => match modified_type(to, modifier) {
                // Its scale is negative, or is one that no Decimal has.
                None if *to == ServerType::NUMERIC && modifier >= 0 => None,
                None => Some(Self::default()),
                Some(ty) => Self::converting(from, to, ty, decimals),
            },
        }
    }

    /// For a column of a type that xfm has, as `ty`.
    fn converting(from: Type, to: &ServerType, ty: Type, decimals: u32) -> Option<Self> {
        let (ty, limit) = match ty {
            Type::Time(_) => (Type::Time(Fraction::WhenPresent), Some(Limit::Decimals(decimals))),
            Type::Timestamp(_) => (Type::Timestamp(Fraction::WhenPresent), Some(Limit::Decimals(decimals))),
            _ => (ty, None),
        };
        let changes = match ty {
            // The server reads more of these than xfm does: a zone, `t`, `yes`.
            _ if from.is_text() && [ServerType::TIMESTAMPTZ, ServerType::BOOL].contains(to) => false,
            Type::Binary(_) => !matches!(from, Type::Binary(_)),
            _ => !Conversion::new(from, ty).is_some_and(|conversion| conversion.changes_nothing()),
        };
        let reader = DatumReader::new(&Column::new("", ty), from, &Options::default(), &Options::default()).ok()?;
        Some(Self { reader: changes.then(|| reader.strict()), limit })
    }

    /// The value as it is to be sent. `text` is what the cell points to.
    #[inline]
    pub fn apply<'a>(
        &self,
        mut ty: Type,
        mut cell: Cell,
        mut text: &'a str,
        buffers: &'a mut Buffers,
    ) -> Result<(Type, Cell, &'a str), Fault> {
        if let Some(reader) = &self.reader {
            buffers.text.clear();
            let datum = if ty.is_held_as_text() { Datum::Text(text) } else { Datum::Typed(ty, cell) };
            cell = reader.read(datum, buffers).map_err(without_advice)?;
            (ty, text) = (reader.column().ty, &buffers.text);
        }
        match (&self.limit, ty) {
            (None, _) => {}
            _ if cell.is_null() => {}
            (Some(Limit::Decimals(decimals)), Type::Time(_) | Type::Timestamp(_))
                if cell.int() % 10_i64.pow(MICRO_DECIMALS.saturating_sub(*decimals)) == 0 => {}
            (Some(limit), _) if ty.is_held_as_text() => limit.check(text)?,
            (Some(limit), _) => {
                let mut spelled = String::new();
                spell::write(&mut spelled, ty, cell);
                limit.check(&spelled)?;
            }
        }
        Ok((ty, cell, text))
    }
}

impl Limit {
    fn check(&self, text: &str) -> Result<(), Fault> {
        static ELEMENT: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(?s)"((?:[^"\\]|\\.)*)"|([^\[\](){},"]+)"#).ok());
        let refuse =
            |what: &str| Err(Fault::invalid(format!("{} has {what} than the table's column holds", quoted(text))));
        let exceeds = |decimals| fractions(text).any(|digits| digits.trim_end_matches('0').len() > decimals as usize);
        match *self {
            Self::Decimals(decimals) | Self::Interval(decimals) if exceeds(decimals) => refuse("more decimals"),
            Self::Interval(decimals) if has_finer_units(text, decimals) => refuse("finer units"),
            Self::Bytes(most) if text.len() > most => refuse("more bytes"),
            Self::Elements(ref fit) => {
                // An array may start with its bounds, as in `[0:1]={5,6}`.
                let text = text.split_once("]=").filter(|_| text.starts_with('[')).map_or(text, |(_, rest)| rest);
                let mut buffers = Buffers::default();
                for found in ELEMENT.iter().flat_map(|pattern| pattern.captures_iter(text)) {
                    let element = match found.get(1) {
                        Some(in_quotes) => in_quotes.as_str().replace(r#"\""#, "\"").replace(r"\\", r"\"),
                        None => found[2].trim().to_owned(),
                    };
                    let words = ["null", "empty", "nan", "infinity", "-infinity"];
                    if !words.iter().any(|word| word.eq_ignore_ascii_case(&element)) {
                        fit.apply(Type::TEXT, Cell::EMPTY_TEXT, &element, &mut buffers)?;
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// The digits after each point.
fn fractions(text: &str) -> impl Iterator<Item = &str> {
    text.split('.').skip(1).filter_map(|rest| rest.split(|it: char| !it.is_ascii_digit()).next())
}

/// Whether an interval counts in parts of a second that might not be kept, or has a fraction of a year, which the server
/// rounds to months.
fn has_finer_units(interval: &str, decimals: u32) -> bool {
    let interval = interval.to_ascii_lowercase();
    let after_fractions = interval.split('.').skip(1);
    let mut units = after_fractions.map(|rest| rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' '));
    units.any(|unit| ["y", "dec", "c", "mil", "ms", "mic", "us"].iter().any(|start| unit.starts_with(start)))
        || (decimals < 3 && (interval.contains("ms") || interval.contains("millis")))
        || (decimals < MICRO_DECIMALS && (interval.contains("us") || interval.contains("micros")))
}

/// Whether the type, or some part of it, is one that rounds.
fn could_round(ty: &ServerType) -> bool {
    match ty.kind() {
        Kind::Array(inner) | Kind::Range(inner) | Kind::Multirange(inner) | Kind::Domain(inner) => could_round(inner),
        Kind::Composite(fields) => fields.iter().any(|field| could_round(field.type_())),
        _ => {
            [ServerType::NUMERIC, ServerType::MONEY, ServerType::INTERVAL, ServerType::TIMETZ].contains(ty)
                || modified_type(ty, -1).is_some_and(|ty| ty.is_floating() || ty.is_temporal())
        }
    }
}

/// The reader's advice to declare a wider type is meant for a source. Here no declaration would help.
#[cold]
fn without_advice(fault: Fault) -> Fault {
    match fault.message().rsplit_once("; declare the column") {
        Some((what, _)) => Fault::new(fault.kind(), what.to_owned()),
        None => fault,
    }
}
