//! The names that types have in a SQLite table, and the form in which each value is stored.

use rusqlite::types::{Value as Stored, ValueRef};

use crate::formats::table::datum::{bytes_of_hex, holds_every_digit};
use crate::formats::table::source::{Found, Typing};
use crate::value::decimal::MAX_DIGITS;
use crate::value::{Cell, Fault, Fraction, IntType, Type, Value, number, spell};

/// What SQLite does to a value that is stored in a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Affinity {
    /// A number becomes text.
    Text,
    /// Text that is a number becomes an integer or a REAL.
    Numeric,
    /// Every number becomes a REAL.
    Real,
    None,
}

impl Affinity {
    /// SQLite's own rules, in their order.
    pub fn of(declared: &str) -> Self {
        let declared = declared.to_ascii_uppercase();
        let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
        match () {
            _ if has(&["INT"]) => Self::Numeric,
            _ if has(&["CHAR", "CLOB", "TEXT"]) => Self::Text,
            _ if has(&["BLOB"]) || declared.is_empty() => Self::None,
            _ if has(&["REAL", "FLOA", "DOUB"]) => Self::Real,
            _ => Self::Numeric,
        }
    }
}

/// A decimal's name has `TEXT` in it, so that SQLite makes no REAL of it.
pub fn type_name(ty: Type) -> String {
    match ty {
        Type::TRUTH => "BOOLEAN".into(),
        Type::Int(IntType::U64) => "DECIMAL_TEXT(20,0)".into(),
        // A lone key of type INTEGER would be the row id, and reorder the rows.
        Type::Int(_) => "BIGINT".into(),
        Type::Decimal(decimal) => format!("DECIMAL_TEXT({},{})", decimal.digits(), decimal.scale),
        Type::Float | Type::Double => "REAL".into(),
        Type::Char(_) | Type::VarChar(_) | Type::Null => "TEXT".into(),
        Type::Binary(_) => "BLOB".into(),
        Type::Date | Type::Time(_) | Type::Timestamp(_) => ty.to_string().to_uppercase(),
    }
}

/// SQLite enforces no length or width, so those of text and integers are not taken over.
pub fn column(name: &str, declared: &str) -> Found {
    let declared = declared.to_ascii_uppercase().replace(' ', "");
    let (word, sizes) = declared.split_once('(').unwrap_or((&declared, ""));
    let sizes: Vec<u16> = sizes.trim_end_matches(')').split(',').filter_map(|size| size.parse().ok()).collect();
    let fraction = if sizes == [6] { Fraction::Micros } else { Fraction::WhenPresent };
    let ty = match (word, &sizes[..], Affinity::of(word)) {
        ("DECIMAL_TEXT" | "DECIMAL" | "NUMERIC", &[digits, scale], _) if scale <= digits.min(MAX_DIGITS.into()) => {
            Some(Type::decimal(digits, scale as u8))
        }
        ("BOOLEAN" | "BOOL", ..) => Some(Type::TRUTH),
        ("DATE", ..) => Some(Type::Date),
        ("TIME", ..) => Some(Type::Time(fraction)),
        ("TIMESTAMP" | "DATETIME", ..) => Some(Type::Timestamp(fraction)),
        ("BLOB", ..) => Some(Type::Binary(None)),
        (_, _, Affinity::Numeric) if word.contains("INT") => Some(Type::BIGINT),
        (_, _, Affinity::Text) => Some(Type::TEXT),
        (_, _, Affinity::Real) => Some(Type::Double),
        _ => None,
    };
    let typing = if ty.is_some() { Typing::Claimed } else { Typing::Guessed };
    Found { name: name.to_owned(), ty: ty.unwrap_or(Type::TEXT), typing }
}

/// A REAL to 15 digits, so that the sum of 1.1 and 2.2 is 3.3, unless a column of this scale has room for what that drops.
pub fn without_noise(value: f64, scale: u8) -> f64 {
    let units = 10_f64.powi(scale.into());
    if (value * units).round() / units == value {
        return value;
    }
    let shown: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    if (shown - value).abs() * units < 0.5 { shown } else { value }
}

/// The form of a value that a column of this affinity leaves unchanged. `text` is what the cell points to.
#[inline]
pub fn stored<'a>(
    ty: Type,
    cell: Cell,
    text: &'a str,
    affinity: Affinity,
    scratch: &'a mut Vec<u8>,
) -> Result<ValueRef<'a>, Fault> {
    let makes_numbers = matches!(affinity, Affinity::Numeric | Affinity::Real);
    scratch.clear();
    match (ty, cell.small()) {
        (Type::Binary(_), _) => {
            scratch.extend(bytes_of_hex(text));
            return Ok(ValueRef::Blob(scratch));
        }
        _ if ty.is_text() && makes_numbers => return as_number(text, affinity),
        _ if ty.is_text() => return Ok(ValueRef::Text(text.as_bytes())),
        (Type::Int(_), Some(value)) if affinity != Affinity::Real => return Ok(ValueRef::Integer(value)),
        (Type::Float | Type::Double, _) if cell.double().is_nan() => {
            return Err(Fault::invalid("SQLite cannot hold NaN"));
        }
        (Type::Double, _) if affinity != Affinity::Text => return Ok(ValueRef::Real(cell.double())),
        _ => spell::write(scratch, ty, cell),
    }
    match str::from_utf8(scratch) {
        Ok(spelled) if ty == Type::Float && affinity != Affinity::Text => {
            Ok(ValueRef::Real(spelled.parse().unwrap_or(cell.double())))
        }
        Ok(spelled) if ty.is_number() && makes_numbers => as_number(spelled, affinity),
        _ => Ok(ValueRef::Text(scratch)),
    }
}

/// Text for a column that makes a number of it if it is one. As in CSV, an empty field there is NULL.
fn as_number(text: &str, affinity: Affinity) -> Result<ValueRef<'_>, Fault> {
    let bare = text.trim_ascii();
    if bare.is_empty() {
        return Ok(ValueRef::Null);
    } else if affinity == Affinity::Numeric
        && let Ok(whole) = bare.parse()
    {
        return Ok(ValueRef::Integer(whole));
    }
    let is_number = bare.contains(|it: char| it.is_ascii_digit()) && bare.parse::<f64>().is_ok();
    // Such a column stores a whole REAL as the integer that it is exactly, which may not be the one it is written as.
    let becomes_other_integer = |value: f64| affinity == Affinity::Numeric && (9e15..1e19).contains(&value.abs());
    match number::parse_double(bare) {
        _ if !is_number => Ok(ValueRef::Text(text.as_bytes())),
        Some(value) if holds_every_digit(Type::Double, value, bare) && !becomes_other_integer(value) => {
            Ok(ValueRef::Real(value))
        }
        _ => Err(Fault::overflow(format!("the table's column would turn {bare:.80} into a REAL and lose digits"))),
    }
}

/// A query's parameter. A decimal is a number where that is exact, since SQLite sorts all text after all numbers.
pub fn parameter(value: &Value) -> Stored {
    let (ty, mut scratch) = (value.ty(), Vec::new());
    let affinity = if ty.is_number() { Affinity::Numeric } else { Affinity::None };
    if value.is_null() {
        return Stored::Null;
    }
    match stored(ty, value.cell(), value.text(), affinity, &mut scratch) {
        Ok(ValueRef::Integer(whole)) => whole.into(),
        Ok(ValueRef::Real(real)) => real.into(),
        Ok(ValueRef::Blob(bytes)) => bytes.to_vec().into(),
        _ => value.to_string().into(),
    }
}
