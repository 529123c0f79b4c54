//! The static types of the language.

use std::fmt;

use super::decimal;

/// The type of a column, variable or expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int(IntType),
    Decimal(DecimalType),
    Float,
    Double,
    /// Text padded with spaces to this many characters.
    Char(u32),
    /// Text of at most this many characters.
    VarChar(Option<u32>),
    /// At most this many bytes. They are held as lower-case hexadecimal text, which sorts the same way.
    Binary(Option<u32>),
    Date,
    Time(Fraction),
    Timestamp(Fraction),
    /// The type of a bare `SetNull()`, which converts to every other.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntType {
    Bit,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecimalType {
    pub precision: Precision,
    pub scale: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Written in the script. It may exceed the 38 digits that a value can have.
    Declared(u16),
    /// Inferred: 38 digits.
    Wide,
    /// Computed from text, whose scale nobody stated: 38 digits, written without trailing zeros.
    Loose,
}

/// How much of a second a time keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fraction {
    None,
    /// Inferred: microseconds are kept, and written only when there are any.
    WhenPresent,
    Micros,
}

/// One column of a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, nullable: true }
    }
}

impl Type {
    pub const TEXT: Self = Self::VarChar(None);
    pub const BIGINT: Self = Self::Int(IntType::I64);
    /// What a comparison gives: 1, 0 or NULL.
    pub const TRUTH: Self = Self::Int(IntType::Bit);
    /// What text becomes in arithmetic.
    pub const LOOSE_DECIMAL: Self =
        Self::Decimal(DecimalType { precision: Precision::Loose, scale: decimal::COMPUTED_SCALE });

    pub const fn wide_decimal(scale: u8) -> Self {
        Self::Decimal(DecimalType { precision: Precision::Wide, scale })
    }

    pub const fn decimal(precision: u16, scale: u8) -> Self {
        Self::Decimal(DecimalType { precision: Precision::Declared(precision), scale })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Char(_) | Self::VarChar(_))
    }

    /// Whether a cell of this type points into a text buffer.
    pub fn is_held_as_text(self) -> bool {
        self.is_text() || matches!(self, Self::Binary(_))
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_number(self) -> bool {
        self.scale().is_some() || self.is_floating()
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time(_) | Self::Timestamp(_))
    }

    /// The number of decimals of an exact number.
    pub fn scale(self) -> Option<u8> {
        match self {
            Self::Int(_) => Some(0),
            Self::Decimal(decimal) => Some(decimal.scale),
            _ => None,
        }
    }

    /// The least and greatest scaled value of an exact number.
    pub fn range(self) -> Option<(i128, i128)> {
        match self {
            Self::Int(int) => Some(int.range()),
            Self::Decimal(decimal) => Some((-decimal.largest(), decimal.largest())),
            _ => None,
        }
    }

    /// The type that is inferred for a variable or column given a value of this type.
    pub fn widened(self) -> Self {
        match self {
            Self::Int(IntType::U64) => self,
            Self::Int(_) => Self::BIGINT,
            Self::Decimal(DecimalType { precision: Precision::Declared(_), scale }) => Self::wide_decimal(scale),
            Self::VarChar(_) => Self::TEXT,
            Self::Binary(_) => Self::Binary(None),
            _ => self,
        }
    }
}

impl IntType {
    pub fn range(self) -> (i128, i128) {
        match self {
            Self::Bit => (0, 1),
            Self::I8 => (i8::MIN.into(), i8::MAX.into()),
            Self::I16 => (i16::MIN.into(), i16::MAX.into()),
            Self::I32 => (i32::MIN.into(), i32::MAX.into()),
            Self::I64 => (i64::MIN.into(), i64::MAX.into()),
            Self::U8 => (0, u8::MAX.into()),
            Self::U16 => (0, u16::MAX.into()),
            Self::U32 => (0, u32::MAX.into()),
            Self::U64 => (0, u64::MAX.into()),
        }
    }
}

impl DecimalType {
    /// How many digits a value may have.
    pub fn digits(self) -> u8 {
        match self.precision {
            Precision::Declared(digits) => digits.min(decimal::MAX_DIGITS.into()) as u8,
            Precision::Wide | Precision::Loose => decimal::MAX_DIGITS,
        }
    }

    pub fn largest(self) -> i128 {
        decimal::power_of_ten(self.digits()) - 1
    }
}

/// Writes the type as a script would declare it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(int) => f.write_str(match int {
                IntType::Bit => "Bit",
                IntType::I8 => "TinyInt",
                IntType::I16 => "SmallInt",
                IntType::I32 => "Integer",
                IntType::I64 => "BigInt",
                IntType::U8 => "TinyInt unsigned",
                IntType::U16 => "SmallInt unsigned",
                IntType::U32 => "Integer unsigned",
                IntType::U64 => "BigInt unsigned",
            }),
            Self::Decimal(DecimalType { precision: Precision::Declared(digits), scale }) => {
                write!(f, "Decimal({digits},{scale})")
            }
            Self::Decimal(decimal) => write!(f, "Decimal({},{})", decimal.digits(), decimal.scale),
            Self::Float => f.write_str("Float"),
            Self::Double => f.write_str("Double"),
            Self::Char(length) => write!(f, "Char({length})"),
            Self::VarChar(Some(length)) => write!(f, "VarChar({length})"),
            Self::VarChar(None) | Self::Null => f.write_str("VarChar"),
            Self::Binary(Some(length)) => write!(f, "VarBinary({length})"),
            Self::Binary(None) => f.write_str("VarBinary"),
            Self::Date => f.write_str("Date"),
            Self::Time(Fraction::Micros) => f.write_str("Time(6)"),
            Self::Time(_) => f.write_str("Time"),
            Self::Timestamp(Fraction::Micros) => f.write_str("Timestamp(6)"),
            Self::Timestamp(_) => f.write_str("Timestamp"),
        }
    }
}

/// One key of a sort, or of the order that a link is known to be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    /// The column's index in its link.
    pub column: usize,
    pub descending: bool,
    pub nocase: bool,
    /// Whether NULLs come first in the output, whatever the direction.
    pub nulls_first: bool,
}

impl SortKey {
    pub const fn ascending(column: usize) -> Self {
        Self { column, descending: false, nocase: false, nulls_first: true }
    }
}
