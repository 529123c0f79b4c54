//! Asking whether text can be read as a type.

use super::Builtin;
use super::builtin::native;
use super::dates::formatted::read_start;
use super::kinds::{Prepare, Prepared, Text, Truth};
use crate::value::decimal::{self, MAX_DIGITS, Rounding, power_of_ten};
use crate::value::number::parse_double;
use crate::value::{Fault, IntType, TemporalFormat, quoted};

pub const BUILTINS: &[Builtin] = &[Builtin::new(
    "IsValid",
    native!(is_valid(kind: Prepared<Kind>, text: Text, format: Prepared<Format> = "") -> Truth),
)
.doc(
    "Whether the text can be read as `kind`: \"int8\" to \"int64\", \"uint8\" to \"uint64\", \"sfloat\", \
             \"dfloat\", \"decimal\", \"decimal[p,s]\", \"date\", \"time\", \"timestamp\", \"string\", \"ustring\" or \
             \"raw\". A date or time is read as `StringToDate` reads it, by `format` if there is one.",
)
.unconfirmed("the exact rule for each kind, and the name \"decimal[p,s]\"")
.examples(&[
    (r#"IsValid("uint8", " +255 ")"#, "1"),
    (r#"IsValid("int8", "128")"#, "0"),
    (r#"IsValid("int32", "1.0")"#, "0"),
    (r#"IsValid("decimal[4,2]", "99.999")"#, "1"),
    (r#"IsValid("Decimal(4,2)", "100")"#, "0"),
    (r#"IsValid("sfloat", "1e39")"#, "0"),
    (r#"IsValid("Date", "29.02.2024", "%dd.%mm.%yyyy")"#, "1"),
    (r#"IsValid("timestamp", "2024-02-29")"#, "0"),
])];

const INTEGERS: &[(&str, IntType)] = &[
    ("int8", IntType::I8),
    ("int16", IntType::I16),
    ("int32", IntType::I32),
    ("int64", IntType::I64),
    ("uint8", IntType::U8),
    ("uint16", IntType::U16),
    ("uint32", IntType::U32),
    ("uint64", IntType::U64),
];

enum Kind {
    Integer(IntType),
    Decimal {
        whole_digits: u8,
    },
    Float,
    Double,
    /// With its default format.
    Temporal(TemporalFormat),
    Text,
}

/// `None` stands for the default.
struct Format(Option<TemporalFormat>);

impl Prepare for Kind {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let name = text.trim_ascii().to_ascii_lowercase();
        let temporal = |format| TemporalFormat::compile(format).map(Self::Temporal);
        match name.as_str() {
            "date" => temporal("%yyyy-%mm-%dd"),
            "time" | "time[microseconds]" => temporal("%hh:%nn:%ss"),
            "timestamp" | "timestamp[microseconds]" => temporal("%yyyy-%mm-%dd %hh:%nn:%ss"),
            "sfloat" => Ok(Self::Float),
            "dfloat" => Ok(Self::Double),
            "decimal" => Ok(Self::Decimal { whole_digits: MAX_DIGITS }),
            "string" | "ustring" | "raw" => Ok(Self::Text),
            name => Self::integer(name).or_else(|| Self::sized_decimal(name)).ok_or_else(|| {
                let usual = "int32, int64, dfloat, decimal, decimal[9,2], date, time or timestamp";
                Fault::invalid(format!("{} is not a kind that IsValid knows, such as {usual}", quoted(text)))
            }),
        }
    }
}

impl Kind {
    fn integer(name: &str) -> Option<Self> {
        INTEGERS.iter().find(|(known, _)| *known == name).map(|&(_, int)| Self::Integer(int))
    }

    fn sized_decimal(name: &str) -> Option<Self> {
        let size = name.strip_prefix("decimal")?.trim_ascii().strip_prefix(['[', '('])?.strip_suffix([']', ')'])?;
        let (precision, scale) = size.split_once(',').unwrap_or((size, "0"));
        let whole_digits = precision.trim_ascii().parse::<u8>().ok()?.checked_sub(scale.trim_ascii().parse().ok()?)?;
        Some(Self::Decimal { whole_digits: whole_digits.min(MAX_DIGITS) })
    }
}

impl Prepare for Format {
    fn prepare(text: &str) -> Result<Self, Fault> {
        (!text.is_empty()).then(|| TemporalFormat::compile(text)).transpose().map(Self)
    }
}

fn is_valid(kind: &Kind, text: &str, format: &Format) -> bool {
    match kind {
        Kind::Integer(int) => {
            let (least, most) = int.range();
            text.trim_ascii().parse::<i128>().is_ok_and(|value| (least..=most).contains(&value))
        }
        Kind::Decimal { whole_digits } => decimal::parse(text, 0, Some(Rounding::TowardZero))
            .is_ok_and(|whole| whole.abs() < power_of_ten(*whole_digits)),
        Kind::Float => parse_double(text).is_some_and(|value| (value as f32).is_finite()),
        Kind::Double => parse_double(text).is_some(),
        Kind::Temporal(default) => read_start(text, format.0.as_ref().unwrap_or(default)).is_some(),
        Kind::Text => true,
    }
}
