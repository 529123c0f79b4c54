//! Values from and to Rust's own types, `rust_decimal` and `chrono`. No digit is lost either way.

use rust_decimal::Decimal;

use crate::formats::table::datum::{Datum, bytes_of_hex};
use crate::value::calendar::{Date, NaiveDate, NaiveDateTime, NaiveTime, Time, Timestamp};
use crate::value::{Cell, Conversion, Fault, Fraction, IntType, Type, Value};

/// A value is NULL, or is not one that the Rust type can hold exactly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ValueError(pub(super) String);

/// A Rust type that [`Value::get`] can give.
pub trait FromValue: Sized {
    /// Fails on NULL, unless this is an `Option`.
    fn from_value(value: &Value) -> Result<Self, ValueError>;
}

impl Value {
    /// The value as `String`, `i32`, `i64`, `u64`, `f64`, `bool`, `Vec<u8>`, `Decimal`, `NaiveDate`, `NaiveTime` or
    /// `NaiveDateTime`, or as an `Option` of one if it may be NULL. A fraction is never rounded to an integer.
    pub fn get<T: FromValue>(&self) -> Result<T, ValueError> {
        T::from_value(self)
    }

    fn exactly(&self, ty: Type, wanted: &str) -> Result<Self, ValueError> {
        if self.is_null() {
            return Err(ValueError(format!("the value is NULL; ask for Option<{wanted}>")));
        }
        let conversion = Conversion::new(self.ty(), ty).filter(|_| self.cell() != Cell::INVALID);
        self.converted(conversion.ok_or_else(|| self.is_no(wanted))?.rounding(None)).map_err(ValueError::from)
    }

    fn is_no(&self, wanted: &str) -> ValueError {
        ValueError(format!("{} cannot become {wanted}", self.describe()))
    }
}

impl From<Fault> for ValueError {
    fn from(fault: Fault) -> Self {
        Self(fault.message().to_owned())
    }
}

/// `$make` gets the value once it has the type `$ty`, and gives an `Option`.
macro_rules! from_value {
    ($($rust:ty: $ty:expr, $make:expr;)*) => {$(
        impl FromValue for $rust {
            fn from_value(value: &Value) -> Result<Self, ValueError> {
                let make: fn(&Value) -> Option<Self> = $make;
                make(&value.exactly($ty, stringify!($rust))?).ok_or_else(|| value.is_no(stringify!($rust)))
            }
        }
    )*};
}

from_value! {
    i32: Type::Int(IntType::I32), |value| value.cell().exact().try_into().ok();
    i64: Type::BIGINT, |value| value.cell().small();
    u64: Type::Int(IntType::U64), |value| value.cell().exact().try_into().ok();
    bool: Type::TRUTH, |value| Some(value.cell().is_true());
    f64: Type::Double, |value| Some(value.cell().double());
    Vec<u8>: Type::Binary(None), |value| Some(bytes_of_hex(value.text()).collect());
    NaiveDate: Type::Date, |value| Some(Date::from_days(value.cell().int())?.to_chrono());
    NaiveTime: Type::Time(Fraction::Micros), |value| Some(Time::from_micros(value.cell().int())?.to_chrono());
    NaiveDateTime: Type::Timestamp(Fraction::Micros), |value| Some(Timestamp::from_micros(value.cell().int())?.to_chrono());
}

/// Any value, as a CSV field has it.
impl FromValue for String {
    fn from_value(value: &Value) -> Result<Self, ValueError> {
        Ok(value.exactly(value.ty(), "String")?.to_string())
    }
}

impl FromValue for Decimal {
    fn from_value(value: &Value) -> Result<Self, ValueError> {
        let value = value.exactly(value.ty(), "Decimal")?;
        let Some(scale) = value.ty().scale() else {
            return Self::from_str_exact(value.to_string().trim()).map_err(|_| value.is_no("Decimal"));
        };
        // A wide type has zeros at its end that 28 digits have no room for.
        let shorter = |&(digits, scale): &(i128, u8)| (scale > 0 && digits % 10 == 0).then(|| (digits / 10, scale - 1));
        std::iter::successors(Some((value.cell().exact(), scale)), shorter)
            .find_map(|(digits, scale)| Self::try_from_i128_with_scale(digits, scale.into()).ok())
            .ok_or_else(|| ValueError(format!("{value} has more than a Decimal's 28 digits; ask for String")))
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Result<Self, ValueError> {
        (!value.is_null()).then(|| value.get()).transpose()
    }
}

macro_rules! into_value {
    ($($(#[$doc:meta])* $rust:ty, $make:expr;)*) => {$(
        $(#[$doc])*
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                let make: fn($rust) -> Self = $make;
                make(value)
            }
        }
    )*};
}

into_value! {
    i32, |value| i64::from(value).into();
    u64, |value| Value::of(Type::Int(IntType::U64), Cell::from_exact(value.into()));
    bool, |value| Value::of(Type::TRUTH, Cell::from_bool(value));
    f64, |value| Value::of(Type::Double, Cell::from_double(value));
    String, |text| text.as_str().into();
    Vec<u8>, |bytes| {
        let mut hex = String::new();
        Datum::Bytes(&bytes).spell(&mut hex);
        Value::new(Type::Binary(None), Cell::EMPTY_TEXT, &hex)
    };
    Decimal, |value| Value::of(Type::wide_decimal(value.scale() as u8), Cell::from_exact(value.mantissa()));
    /// A date outside the years 1 to 9999 becomes its text, which no Date column takes.
    NaiveDate, |date| moment(Type::Date, Date::from_chrono(date).map(Date::days), date);
    /// A time with nanoseconds, or in a leap second, becomes its text.
    NaiveTime, |time| moment(Type::Time(Fraction::WhenPresent), Time::from_chrono(time).map(Time::micros), time);
    /// As its date and its time would.
    NaiveDateTime, |timestamp| {
        let micros = Timestamp::from_chrono(timestamp).map(Timestamp::micros);
        moment(Type::Timestamp(Fraction::WhenPresent), micros, timestamp)
    };
}

fn moment(ty: Type, count: Option<i64>, original: impl ToString) -> Value {
    count.map_or_else(|| original.to_string().into(), |count| Value::of(ty, Cell::from_int(count)))
}

/// `None` is NULL.
impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::null(Type::Null), T::into)
    }
}
