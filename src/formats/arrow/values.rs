//! What each Arrow type is in xfm, and the values of an array.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types as arrow;
use arrow_array::{Array, ArrayAccessor, ArrowPrimitiveType, GenericStringArray, OffsetSizeTrait};
use arrow_schema::{DataType, TimeUnit};

use super::copy;
use crate::formats::table::datum::Datum;
use crate::formats::table::rows::Slots;
use crate::value::calendar::{Date, MICROS_PER_DAY, Time, Timestamp};
use crate::value::decimal::{MAX_DIGITS, power_of_ten};
use crate::value::{Cell, Fault, FaultKind, Fraction, IntType, Type, spell};

/// `None` for a type that has no counterpart, such as a list. A timestamp with a zone is its time in UTC.
pub fn type_of(data_type: &DataType) -> Option<Type> {
    Some(match data_type {
        DataType::Boolean => Type::TRUTH,
        DataType::Int8 => Type::Int(IntType::I8),
        DataType::Int16 => Type::Int(IntType::I16),
        DataType::Int32 => Type::Int(IntType::I32),
        DataType::Int64 => Type::BIGINT,
        DataType::UInt8 => Type::Int(IntType::U8),
        DataType::UInt16 => Type::Int(IntType::U16),
        DataType::UInt32 => Type::Int(IntType::U32),
        DataType::UInt64 => Type::Int(IntType::U64),
        DataType::Float16 | DataType::Float32 => Type::Float,
        DataType::Float64 => Type::Double,
        &(DataType::Decimal32(precision, scale)
        | DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale)
        | DataType::Decimal256(precision, scale)) => {
            Type::decimal(precision.into(), u8::try_from(scale).ok().filter(|&scale| scale <= MAX_DIGITS)?)
        }
        DataType::Null | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Type::TEXT,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
            Type::Binary(None)
        }
        DataType::Date32 | DataType::Date64 => Type::Date,
        DataType::Time32(_) | DataType::Time64(_) => Type::Time(Fraction::WhenPresent),
        DataType::Timestamp(..) => Type::Timestamp(Fraction::WhenPresent),
        DataType::Dictionary(_, values) => type_of(values)?,
        _ => return None,
    })
}

/// Takes the values of an array. It is a trait, and not a closure, so that it is inlined into the loop of each type.
pub trait Visitor {
    /// `index` counts from the start of the rows that are visited.
    fn value(&mut self, index: usize, datum: Datum<'_>);

    /// Where values of this type may be put as they are, all at once. If that fails, `value` gets every one of them.
    fn slots(&mut self, _stored: Type) -> Option<Slots<'_>> {
        None
    }
}

/// Visits `rows` of an array that is not a dictionary.
pub fn visit(array: &dyn Array, rows: Range<usize>, visitor: &mut impl Visitor) {
    let mut run = Run { array, rows, visitor };
    let Some(ty) = type_of(array.data_type()) else { return run.refuse_all() };
    let per_second = |unit: &TimeUnit| 1000_i64.pow(*unit as u32);
    match array.data_type() {
        DataType::Null => (0..run.rows.len()).for_each(|index| run.visitor.value(index, Datum::Null)),
        DataType::Boolean => run.each(array.as_boolean(), |truth| Datum::Typed(Type::TRUTH, Cell::from_bool(truth))),
        DataType::Int8 => run.exact::<arrow::Int8Type>(ty),
        DataType::Int16 => run.exact::<arrow::Int16Type>(ty),
        DataType::Int32 => run.exact::<arrow::Int32Type>(ty),
        DataType::Int64 => run.exact::<arrow::Int64Type>(ty),
        DataType::UInt8 => run.exact::<arrow::UInt8Type>(ty),
        DataType::UInt16 => run.exact::<arrow::UInt16Type>(ty),
        DataType::UInt32 => run.exact::<arrow::UInt32Type>(ty),
        DataType::UInt64 => run.exact::<arrow::UInt64Type>(ty),
        DataType::Decimal32(..) => run.exact::<arrow::Decimal32Type>(ty),
        DataType::Decimal64(..) => run.exact::<arrow::Decimal64Type>(ty),
        DataType::Decimal128(..) => run.exact::<arrow::Decimal128Type>(ty),
        DataType::Decimal256(..) => run.exact_from::<arrow::Decimal256Type>(ty, |it| it.to_i128().unwrap_or(i128::MAX)),
        DataType::Float16 => run.floating::<arrow::Float16Type>(ty),
        DataType::Float32 => run.floating::<arrow::Float32Type>(ty),
        DataType::Float64 => run.floating::<arrow::Float64Type>(ty),
        DataType::Utf8 => run.strings(array.as_string::<i32>()),
        DataType::LargeUtf8 => run.strings(array.as_string::<i64>()),
        DataType::Utf8View => {
            if !run.copied(ty, |slots, rows| copy::views(slots, array.as_string_view(), rows)) {
                run.each(array.as_string_view(), Datum::Text);
            }
        }
        DataType::Binary => run.each(array.as_binary::<i32>(), Datum::Bytes),
        DataType::LargeBinary => run.each(array.as_binary::<i64>(), Datum::Bytes),
        DataType::BinaryView => run.each(array.as_binary_view(), Datum::Bytes),
        DataType::FixedSizeBinary(_) => run.each(array.as_fixed_size_binary(), Datum::Bytes),
        DataType::Date32 => run.dates::<arrow::Date32Type>(i64::from),
        DataType::Date64 => run.dates::<arrow::Date64Type>(|millis| millis.div_euclid(MICROS_PER_DAY / 1000)),
        DataType::Time32(unit) => run.moments::<i32>(ty, per_second(unit)),
        DataType::Time64(unit) | DataType::Timestamp(unit, _) => run.moments::<i64>(ty, per_second(unit)),
        _ => run.refuse_all(),
    }
}

struct Run<'a, V> {
    array: &'a dyn Array,
    rows: Range<usize>,
    visitor: &'a mut V,
}

impl<V: Visitor> Run<'_, V> {
    #[inline(always)]
    fn each<'d, A: ArrayAccessor>(&mut self, array: A, datum: impl Fn(A::Item) -> Datum<'d>) {
        let nulls = self.array.nulls().filter(|nulls| nulls.null_count() > 0);
        for (index, row) in self.rows.clone().enumerate() {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                self.visitor.value(index, Datum::Null);
            } else {
                self.visitor.value(index, datum(array.value(row)));
            }
        }
    }

    /// Whether the visitor took all the rows as `fill` copies them.
    #[inline(always)]
    fn copied(&mut self, ty: Type, fill: impl FnOnce(&mut Slots<'_>, Range<usize>) -> bool) -> bool {
        self.visitor.slots(ty).is_some_and(|mut slots| {
            fill(&mut slots, self.rows.clone()) && copy::nulls(&mut slots, self.array.nulls(), self.rows.clone())
        })
    }

    fn strings<O: OffsetSizeTrait>(&mut self, array: &GenericStringArray<O>) {
        if !self.copied(Type::TEXT, |slots, rows| copy::strings(slots, array, rows)) {
            self.each(array, Datum::Text);
        }
    }

    /// `cell` gives a value's cell and whether it is valid, and `fault` says why it is not.
    #[inline(always)]
    fn primitives<T: ArrowPrimitiveType>(
        &mut self,
        ty: Type,
        cell: impl Fn(T::Native) -> (Cell, bool),
        fault: impl Fn(Cell) -> Fault,
    ) {
        let array = self.array.as_primitive::<T>();
        if !self.copied(ty, |slots, rows| copy::values(slots, array.values()[rows].iter().copied(), &cell)) {
            self.each(array, |value| match cell(value) {
                (cell, true) => Datum::Typed(ty, cell),
                (cell, false) => Datum::Bad(fault(cell)),
            });
        }
    }

    fn exact<T: ArrowPrimitiveType<Native: Into<i128>>>(&mut self, ty: Type) {
        self.exact_from::<T>(ty, Into::into);
    }

    /// A decimal array may hold more digits than its type says.
    fn exact_from<T: ArrowPrimitiveType>(&mut self, ty: Type, exact: impl Fn(T::Native) -> i128) {
        let (least, most) = ty.range().unwrap_or((-power_of_ten(MAX_DIGITS), power_of_ten(MAX_DIGITS)));
        let cell = |value| (Cell::from_exact(exact(value)), (least..=most).contains(&exact(value)));
        self.primitives::<T>(ty, cell, |_| {
            Fault::overflow(format!("the value has more digits than xfm holds in {ty}"))
        });
    }

    fn floating<T: ArrowPrimitiveType<Native: Into<f64>>>(&mut self, ty: Type) {
        let (array, cell) = (self.array.as_primitive::<T>(), |value: T::Native| Cell::from_double(value.into()));
        if !self.copied(ty, |slots, rows| copy::values(slots, array.values()[rows].iter(), |&it| (cell(it), true))) {
            self.each(array, |value| Datum::Typed(ty, cell(value)));
        }
    }

    fn dates<T: ArrowPrimitiveType>(&mut self, days: impl Fn(T::Native) -> i64) {
        let cell = |value| (Cell::from_int(days(value)), Date::from_days(days(value)).is_some());
        let fault =
            |day: Cell| Fault::overflow(format!("the day {} from 1970 is outside the years 1 to 9999", day.int()));
        self.primitives::<T>(Type::Date, cell, fault);
    }

    /// Times or timestamps. One with nanoseconds is text, so that only a text column takes it.
    fn moments<T: arrow_buffer::ArrowNativeType + Into<i64>>(&mut self, ty: Type, per_second: i64) {
        let data = self.array.to_data();
        let (counts, mut text) = (data.buffer::<T>(0), String::new());
        let (factor, divisor) = ((1_000_000 / per_second).max(1), (per_second / 1_000_000).max(1));
        let is_valid = |&micros: &i64| match ty {
            Type::Time(_) => Time::from_micros(micros).is_some(),
            _ => Timestamp::from_micros(micros).is_some(),
        };
        let cell = |&count: &T| {
            let micros = Into::<i64>::into(count).saturating_mul(factor);
            (Cell::from_int(micros), is_valid(&micros))
        };
        if divisor == 1 && self.copied(ty, |slots, rows| copy::values(slots, counts[rows].iter(), cell)) {
            return;
        }
        for (index, row) in self.rows.clone().enumerate() {
            let count: i64 = counts[row].into();
            let (whole, nanos) =
                if divisor == 1 { (count, 0) } else { (count.div_euclid(1000), count.rem_euclid(1000)) };
            let datum = match whole.checked_mul(factor).filter(is_valid).map(Cell::from_int) {
                _ if data.is_null(row) => Datum::Null,
                Some(cell) if nanos == 0 => Datum::Typed(ty, cell),
                Some(cell) => {
                    text.clear();
                    let precise = if let Type::Time(_) = ty { Type::Time } else { Type::Timestamp };
                    spell::write(&mut text, precise(Fraction::Micros), cell);
                    crate::value::number::write_digits(&mut text, nanos as u128, 3);
                    Datum::Text(&text)
                }
                None => Datum::Bad(Fault::overflow(format!("the value {count} is outside the range of {ty}"))),
            };
            self.visitor.value(index, datum);
        }
    }

    /// No reject link hides this, since it would take every row.
    #[cold]
    fn refuse_all(&mut self) {
        let message =
            format!("xfm cannot read the type {}; leave the column out, with `except`", self.array.data_type());
        self.visitor.value(0, Datum::Bad(Fault::new(FaultKind::Fatal, message)));
    }
}

/// The bytes of text or binary data in `rows`.
pub fn text_bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    let small = |offsets: &[i32]| (offsets[rows.end] - offsets[rows.start]) as usize;
    let large = |offsets: &[i64]| (offsets[rows.end] - offsets[rows.start]) as usize;
    let viewed = |views: &[u128]| views[rows.clone()].iter().map(|&view| view as u32 as usize).sum();
    match array.data_type() {
        DataType::Utf8 => small(array.as_string::<i32>().value_offsets()),
        DataType::Binary => small(array.as_binary::<i32>().value_offsets()),
        DataType::LargeUtf8 => large(array.as_string::<i64>().value_offsets()),
        DataType::LargeBinary => large(array.as_binary::<i64>().value_offsets()),
        DataType::Utf8View => viewed(array.as_string_view().views()),
        DataType::BinaryView => viewed(array.as_binary_view().views()),
        DataType::FixedSizeBinary(size) => *size as usize * rows.len(),
        _ => 0,
    }
}
