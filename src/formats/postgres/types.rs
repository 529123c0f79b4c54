//! PostgreSQL's types as xfm's, xfm's as PostgreSQL's, and the binary form in which values arrive.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::Column as ServerColumn;
use tokio_postgres::types::{Format, FromSql, IsNull, ToSql, Type as ServerType, to_sql_checked};

use crate::formats::table::datum::Datum;
use crate::value::calendar::{Date, MICROS_PER_DAY, Time, Timestamp};
use crate::value::decimal::MAX_DIGITS;
use crate::value::{Cell, Fault, Fraction, IntType, Type, Value};

/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i64 = 10_957;
const MAX_LENGTH: u32 = 10_485_760;
/// The type modifier of text and `numeric` starts at this.
const MODIFIER_BASE: i32 = 4;

pub fn type_name(ty: Type) -> String {
    let digits = |fraction| match fraction {
        Fraction::None => "(0)",
        Fraction::WhenPresent => "",
        Fraction::Micros => "(6)",
    };
    match ty {
        Type::TRUTH => "boolean".into(),
        Type::Int(IntType::I8 | IntType::U8 | IntType::I16) => "smallint".into(),
        Type::Int(IntType::U16 | IntType::I32) => "integer".into(),
        Type::Int(IntType::U32 | IntType::I64) => "bigint".into(),
        Type::Int(IntType::U64) => "numeric(20,0)".into(),
        Type::Decimal(decimal) => format!("numeric({},{})", decimal.digits().max(decimal.scale), decimal.scale),
        Type::Float => "real".into(),
        Type::Double => "double precision".into(),
        Type::Char(length @ 1..=MAX_LENGTH) => format!("char({length})"),
        Type::VarChar(Some(length @ 1..=MAX_LENGTH)) => format!("varchar({length})"),
        Type::Char(_) | Type::VarChar(_) | Type::Null => "text".into(),
        Type::Binary(_) => "bytea".into(),
        Type::Date => "date".into(),
        Type::Time(fraction) => format!("time{}", digits(fraction)),
        Type::Timestamp(fraction) => format!("timestamp{}", digits(fraction)),
    }
}

/// `None` for a `numeric` with no scale, and for types such as `uuid` and `json`, which travel as text.
pub fn type_of(column: &ServerColumn) -> Option<Type> {
    modified_type(column.type_(), column.type_modifier())
}

/// As [`type_of`]. The `modifier` holds a length or a precision, or is -1.
pub fn modified_type(ty: &ServerType, modifier: i32) -> Option<Type> {
    let size = u32::try_from(modifier - MODIFIER_BASE).ok();
    let fraction = match modifier {
        0 => Fraction::None,
        6 => Fraction::Micros,
        _ => Fraction::WhenPresent,
    };
    Some(match *ty {
        ServerType::BOOL => Type::TRUTH,
        ServerType::INT2 => Type::Int(IntType::I16),
        ServerType::INT4 => Type::Int(IntType::I32),
        ServerType::INT8 => Type::BIGINT,
        ServerType::NUMERIC => {
            let (digits, scale) = size.map(|size| ((size >> 16) as u16, size as u16))?;
            (scale <= digits.min(MAX_DIGITS.into())).then_some(Type::decimal(digits, scale as u8))?
        }
        ServerType::FLOAT4 => Type::Float,
        ServerType::FLOAT8 => Type::Double,
        ServerType::BPCHAR => size.map_or(Type::TEXT, Type::Char),
        ServerType::VARCHAR | ServerType::TEXT => Type::VarChar(size),
        ServerType::BYTEA => Type::Binary(None),
        ServerType::DATE => Type::Date,
        ServerType::TIME => Type::Time(fraction),
        ServerType::TIMESTAMP | ServerType::TIMESTAMPTZ => Type::Timestamp(fraction),
        _ => return None,
    })
}

/// How a column's values arrive.
#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Binary(Type),
    /// The digits of a `numeric`, cast to text.
    Digits,
    /// Cast to text.
    Text,
}

impl Wire {
    pub fn of(column: &ServerColumn) -> Self {
        if *column.type_() == ServerType::NUMERIC {
            Self::Digits
        } else {
            type_of(column).map_or(Self::Text, Self::Binary)
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Datum<'_> {
        let ty = match self {
            Self::Binary(Type::Binary(_)) => return Datum::Bytes(bytes),
            Self::Binary(ty) if !ty.is_text() => ty,
            // `NaN` and `Infinity` are text.
            Self::Digits if bytes.last().is_some_and(u8::is_ascii_digit) => {
                return str::from_utf8(bytes).map_or_else(|_| Datum::from_utf8(bytes), Datum::Number);
            }
            _ => return Datum::from_utf8(bytes),
        };
        let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { -1 } else { 0 };
        let bits = bytes.iter().fold(sign, |bits: i64, &byte| bits << 8 | i64::from(byte));
        let cell = match ty {
            Type::Float => Some(Cell::from_double(f32::from_bits(bits as u32).into())),
            Type::Double => Some(Cell::from_double(f64::from_bits(bits as u64))),
            Type::Date => Date::from_days(bits.saturating_add(EPOCH_DAYS)).map(|date| Cell::from_int(date.days())),
            Type::Time(_) => Time::from_micros(bits).map(|time| Cell::from_int(time.micros())),
            Type::Timestamp(_) => Timestamp::from_micros(bits.saturating_add(EPOCH_DAYS * MICROS_PER_DAY))
                .map(|found| Cell::from_int(found.micros())),
            _ => Some(Cell::from_int(bits)),
        };
        cell.map_or_else(|| out_of_range(ty), |cell| Datum::Typed(ty, cell))
    }
}

#[cold]
fn out_of_range(ty: Type) -> Datum<'static> {
    let what = if let Type::Time(_) = ty { "24:00:00" } else { "infinite, or outside the years 1 to 9999" };
    Datum::Bad(Fault::overflow(format!("the value is {what}, which {ty} cannot hold; cast it to text in a `query`")))
}

/// A value of any type, as the server sent it.
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &ServerType, bytes: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &ServerType) -> bool {
        true
    }
}

/// A query's parameter, sent as text beside the statement.
#[derive(Debug)]
pub struct Parameter(pub Value);

impl Parameter {
    /// Text takes the type that its place in the query needs, as a literal would.
    pub fn server_type(&self) -> ServerType {
        match self.0.ty() {
            Type::Int(IntType::U64) | Type::Decimal(_) => ServerType::NUMERIC,
            Type::Int(IntType::U32 | IntType::I64) => ServerType::INT8,
            Type::TRUTH | Type::Char(_) | Type::VarChar(_) | Type::Null => ServerType::UNKNOWN,
            Type::Int(_) => ServerType::INT4,
            Type::Float | Type::Double => ServerType::FLOAT8,
            Type::Binary(_) => ServerType::BYTEA,
            Type::Date => ServerType::DATE,
            Type::Time(_) => ServerType::TIME,
            Type::Timestamp(_) => ServerType::TIMESTAMP,
        }
    }
}

impl ToSql for Parameter {
    fn to_sql(&self, _: &ServerType, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        if self.0.is_null() {
            return Ok(IsNull::Yes);
        }
        let prefix = if let Type::Binary(_) = self.0.ty() { r"\x" } else { "" };
        out.extend_from_slice(format!("{prefix}{}", self.0).as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &ServerType) -> bool {
        true
    }

    fn encode_format(&self, _: &ServerType) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
