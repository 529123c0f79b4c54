//! DataStage's column types, which exports give as ODBC codes or names.

use crate::value::{Fraction, IntType, Type};

#[derive(Default)]
pub struct SqlType<'a> {
    /// An ODBC code or name, in any letter case.
    pub name: &'a str,
    pub length: &'a str,
    pub scale: &'a str,
    pub unsigned: bool,
    pub microseconds: bool,
}

impl SqlType<'_> {
    pub fn resolve(&self) -> Option<Type> {
        let length = self.length.parse::<u32>().ok().filter(|&length| length > 0);
        let scale = self.scale.parse::<u8>().unwrap_or(0);
        let fraction = if self.microseconds || scale > 0 { Fraction::Micros } else { Fraction::None };
        let integer = |signed, unsigned| Type::Int(if self.unsigned { unsigned } else { signed });
        Some(match self.name.to_ascii_lowercase().as_str() {
            "1" | "-8" | "char" | "wchar" | "nchar" => length.map_or(Type::TEXT, Type::Char),
            "12" | "-1" | "-9" | "-10" | "varchar" | "wvarchar" | "nvarchar" => Type::VarChar(length),
            "longvarchar" | "wlongvarchar" | "longnvarchar" => Type::VarChar(length),
            "2" | "3" | "numeric" | "decimal" => {
                Type::decimal(length.and_then(|digits| digits.try_into().ok()).unwrap_or(38), scale)
            }
            "-7" | "bit" => Type::Int(IntType::Bit),
            "-6" | "tinyint" => integer(IntType::I8, IntType::U8),
            "5" | "smallint" => integer(IntType::I16, IntType::U16),
            "4" | "integer" => integer(IntType::I32, IntType::U32),
            "-5" | "bigint" => integer(IntType::I64, IntType::U64),
            "6" | "7" | "float" | "real" => Type::Float,
            "8" | "double" => Type::Double,
            "9" | "91" | "date" => Type::Date,
            "10" | "92" | "time" => Type::Time(fraction),
            "11" | "93" | "timestamp" => Type::Timestamp(fraction),
            "-2" | "-3" | "-4" | "binary" | "varbinary" | "longvarbinary" => Type::Binary(length),
            // The engine treats a column of type Unknown as text.
            "0" | "unknown" => Type::VarChar(length),
            _ => return None,
        })
    }
}

/// The type of a job parameter, from its .dsx code or its name in the other formats.
pub fn parameter_type(name: &str) -> Type {
    match name.to_ascii_lowercase().as_str() {
        "2" | "int64" | "int32" | "integer" => Type::BIGINT,
        "3" | "sfloat" | "dfloat" | "float" => Type::Double,
        "6" | "date" => Type::Date,
        "7" | "time" => Type::Time(Fraction::None),
        "timestamp" => Type::Timestamp(Fraction::None),
        _ => Type::TEXT,
    }
}

/// Whether a level number or a count of occurrences makes a column a subrecord's member or a vector.
pub fn is_nested(level: &str, occurs: &str) -> bool {
    [level, occurs].iter().any(|number| number.parse::<i64>().is_ok_and(|number| number != 0))
}
