//! Types as they are written, and the type that two values share.

use xfm_grammar::ast;

use super::{Checker, Diagnostic, fold};
use crate::value::{DecimalType, Fraction, IntType, MAX_TEXT_BYTES, Precision, Type, decimal};

pub const TYPE_NAMES: &[&str] = &[
    "TinyInt",
    "SmallInt",
    "Integer",
    "BigInt",
    "Bit",
    "Float",
    "Double",
    "Decimal",
    "Char",
    "VarChar",
    "VarBinary",
    "Date",
    "Time",
    "Timestamp",
];
const MAX_DECLARED_PRECISION: u32 = 1000;
/// Every Char value has its full length, so it is limited further than other text.
const MAX_CHAR_LENGTH: u32 = (MAX_TEXT_BYTES / 64) as u32;

impl Checker<'_> {
    pub(super) fn declared_type(&mut self, written: &ast::Type) -> Type {
        resolve(written).unwrap_or_else(|error| {
            self.report(*error);
            Type::Null
        })
    }
}

fn resolve(written: &ast::Type) -> Result<Type, Box<Diagnostic>> {
    let refuse = |message: String, help: &str| Err(Box::new(Diagnostic::error(written.span, message).help(help)));
    let int = |signed, unsigned| Type::Int(if written.unsigned { unsigned } else { signed });
    let name = fold(&written.name.text);
    let arguments: Vec<u32> = written.arguments.iter().map(|argument| argument.value).collect();
    let ty = match (name.as_str(), arguments.as_slice()) {
        ("tinyint", []) => int(IntType::I8, IntType::U8),
        ("smallint", []) => int(IntType::I16, IntType::U16),
        ("integer", []) => int(IntType::I32, IntType::U32),
        ("bigint", []) => int(IntType::I64, IntType::U64),
        ("bit", []) => Type::TRUTH,
        ("float", []) => Type::Float,
        ("double", []) => Type::Double,
        ("date", []) => Type::Date,
        ("time", [] | [0]) => Type::Time(Fraction::None),
        ("time", [6]) => Type::Time(Fraction::Micros),
        ("timestamp", [] | [0]) => Type::Timestamp(Fraction::None),
        ("timestamp", [6]) => Type::Timestamp(Fraction::Micros),
        ("char", &[length @ 1..=MAX_CHAR_LENGTH]) => Type::Char(length),
        ("varchar", [] | [1..=u32::MAX]) => Type::VarChar(arguments.first().copied()),
        ("varbinary", [] | [1..=u32::MAX]) => Type::Binary(arguments.first().copied()),
        ("decimal", &[precision @ 1..=MAX_DECLARED_PRECISION] | &[precision @ 1..=MAX_DECLARED_PRECISION, _]) => {
            let scale = arguments.get(1).copied().unwrap_or(0);
            if scale > precision.min(decimal::MAX_DIGITS.into()) {
                let help = "the first number counts all the digits, and the second those after the point, at most 38";
                return refuse(format!("a Decimal of {precision} digits cannot have {scale} decimals"), help);
            }
            Type::decimal(precision as u16, scale as u8)
        }
        ("decimal", _) => {
            let help = "write `Decimal(12,2)` for 12 digits in all, 2 of them after the point";
            return refuse(format!("a Decimal needs a precision from 1 to {MAX_DECLARED_PRECISION}"), help);
        }
        ("char", _) => {
            let help = "write `Char(10)` for text padded to 10 characters, or `VarChar` for text of any length";
            return refuse(format!("a Char needs a length from 1 to {MAX_CHAR_LENGTH}"), help);
        }
        ("varchar" | "varbinary", _) => {
            return refuse("this type takes one length, from 1".into(), "leave the length out for no limit");
        }
        ("time" | "timestamp", _) => {
            return refuse("a time has no decimals or six".into(), "write `(6)` to keep microseconds");
        }
        _ if TYPE_NAMES.iter().any(|known| fold(known) == name) => {
            return refuse(format!("`{}` takes no length", written.name.text), "remove the brackets");
        }
        _ => return Err(Box::new(unknown_type(&written.name))),
    };
    if written.unsigned && (!ty.is_int() || ty == Type::TRUTH) {
        return refuse(format!("{ty} cannot be unsigned"), "only TinyInt, SmallInt, Integer and BigInt can");
    }
    Ok(ty)
}

fn unknown_type(name: &ast::Name) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("`{}` is not a type", name.text));
    let ours = match fold(&name.text).as_str() {
        "string" | "ustring" | "text" | "nvarchar" | "longvarchar" | "longnvarchar" | "varchar2" => "VarChar",
        "nchar" => "Char(n)",
        "int" | "int32" => "Integer",
        "long" | "int64" => "BigInt",
        "numeric" | "number" | "money" => "Decimal(p,s)",
        "real" | "sfloat" => "Float",
        "dfloat" => "Double",
        "bool" | "boolean" => "Bit",
        "datetime" => "Timestamp",
        "raw" | "binary" | "longvarbinary" => "VarBinary",
        _ => return error.suggest(&name.text, "the types are", TYPE_NAMES.iter().copied()),
    };
    error.help(format!("write `{ours}`"))
}

/// The narrowest type that holds the values of both, as the branches of an `If` need: text if either is.
pub fn common_type(left: Type, right: Type) -> Option<Type> {
    Some(match (left, right) {
        _ if left == right => left,
        (Type::Null, other) | (other, Type::Null) => other,
        (Type::Binary(_), Type::Binary(_)) => Type::Binary(None),
        (Type::Binary(_), _) | (_, Type::Binary(_)) => return None,
        _ if left.is_text() || right.is_text() => Type::TEXT,
        _ if left.is_number() && right.is_number() => {
            computed_type(left, right, left.scale().max(right.scale()).unwrap_or(0))
        }
        (Type::Time(left), Type::Time(right)) => Type::Time(left.max(right)),
        (Type::Timestamp(left), Type::Timestamp(right)) => Type::Timestamp(left.max(right)),
        (Type::Date, timestamp @ Type::Timestamp(_)) | (timestamp @ Type::Timestamp(_), Type::Date) => timestamp,
        _ => return None,
    })
}

/// The type of a result computed from two numbers, with this scale if it is a decimal.
pub fn computed_type(left: Type, right: Type, scale: u8) -> Type {
    let either = |test: fn(Type) -> bool| test(left) || test(right);
    if either(Type::is_floating) {
        Type::Double
    } else if either(|ty| matches!(ty, Type::Decimal(DecimalType { precision: Precision::Loose, .. }))) {
        Type::Decimal(DecimalType { precision: Precision::Loose, scale })
    } else if either(|ty| !ty.is_int() || ty == Type::Int(IntType::U64)) {
        Type::wide_decimal(scale)
    } else {
        Type::BIGINT
    }
}

/// The same type, with room for any fraction of a second.
pub fn with_any_fraction(ty: Type) -> Type {
    match ty {
        Type::Time(Fraction::None) => Type::Time(Fraction::WhenPresent),
        Type::Timestamp(Fraction::None) => Type::Timestamp(Fraction::WhenPresent),
        _ => ty,
    }
}

/// A value of this type, in a message: "a date".
pub fn noun(ty: Type) -> &'static str {
    match ty {
        Type::Int(_) | Type::Decimal(_) | Type::Float | Type::Double => "a number",
        Type::Char(_) | Type::VarChar(_) => "text",
        Type::Binary(_) => "binary data",
        Type::Date => "a date",
        Type::Time(_) => "a time",
        Type::Timestamp(_) => "a timestamp",
        Type::Null => "NULL",
    }
}
