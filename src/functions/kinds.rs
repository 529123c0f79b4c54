//! The kinds that [`native!`](super::builtin::native) names, each with the Rust value that a function gets or gives.

use std::convert::Infallible;
use std::marker::PhantomData;

pub use super::bookmark::{Bookmark, Place};
use super::call::{Finished, Finisher, Reader};
pub use super::prepared::{Prepare, Prepared};
use super::{Environment, ParamKind, Returns, Takes};
use crate::value::decimal::{self, Unreadable};
use crate::value::{self, Cell, DecimalType, Excerpt, Fault, Fraction, IntType, Type, calendar};

pub trait Parameter {
    type Value<'a>;
    const KIND: ParamKind;
    /// `None` makes the whole call NULL.
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Self::Value<'a>>, Fault>;
}

pub trait Output {
    type Value<'a>;
    const RETURNS: Returns;
    fn finish(value: Self::Value<'_>, finisher: Finisher<'_>) -> Result<Finished, Fault>;
}

/// Lets a function that cannot fail return its value bare.
pub trait Outcome<T> {
    fn into_result(self) -> Result<T, Fault>;
}

impl<T> Outcome<T> for T {
    #[inline(always)]
    fn into_result(self) -> Result<T, Fault> {
        Ok(self)
    }
}

impl<T> Outcome<T> for Result<T, Fault> {
    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// Declares a kind whose value is in the cell itself, as a parameter and as a result.
macro_rules! scalar {
    ($(#[$doc:meta])* $kind:ident($value:ty): $ty:expr, $read:expr, $write:expr) => {
        $(#[$doc])*
        pub struct $kind;

        impl Parameter for $kind {
            type Value<'a> = $value;
            const KIND: ParamKind = ParamKind::new(Takes::Type($ty));

            #[inline(always)]
            fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<$value>, Fault> {
                reader.cell().map($read).transpose()
            }
        }

        scalar!(@output $kind($value): $ty, $write);
    };
    ($(#[$doc:meta])* result $kind:ident($value:ty): $ty:expr, $write:expr) => {
        $(#[$doc])*
        pub struct $kind;

        scalar!(@output $kind($value): $ty, $write);
    };
    (@output $kind:ident($value:ty): $ty:expr, $write:expr) => {
        impl Output for $kind {
            type Value<'a> = $value;
            const RETURNS: Returns = Returns::Type($ty);

            #[inline(always)]
            fn finish(value: $value, _: Finisher<'_>) -> Result<Finished, Fault> {
                Ok(Finished::Cell($write(value)))
            }
        }
    };
}

scalar!(Int(i64): Type::BIGINT, |cell| Ok(cell.int()), Cell::from_int);
scalar!(Unsigned(u64): Type::Int(IntType::U64), |cell| Ok(cell.int() as u64), |value: u64| Cell::from_exact(value.into()));
scalar!(Double(f64): Type::Double, |cell| Ok(cell.double()), Cell::from_double);
scalar!(Date(calendar::Date): Type::Date, |cell| valid(cell, calendar::Date::from_days), |date: calendar::Date| Cell::from_int(date.days()));
scalar!(Time(calendar::Time): Type::Time(Fraction::WhenPresent), |cell| valid(cell, calendar::Time::from_micros), time_cell);
scalar!(Timestamp(calendar::Timestamp): Type::Timestamp(Fraction::WhenPresent), |cell| valid(cell, calendar::Timestamp::from_micros), timestamp_cell);
scalar!(result Truth(bool): Type::TRUTH, Cell::from_bool);
scalar!(
    /// A time that is always written with six decimals.
    result TimeMicros(calendar::Time): Type::Time(Fraction::Micros), time_cell
);
scalar!(
    /// A timestamp that is always written with six decimals.
    result TimestampMicros(calendar::Timestamp): Type::Timestamp(Fraction::Micros), timestamp_cell
);

scalar!(
    /// The result of a function that always fails. Like NULL, it fits wherever a value of any type would.
    result Never(Infallible): Type::Null, |_| Cell::NULL
);

#[inline(always)]
fn valid<T>(cell: Cell, make: fn(i64) -> Option<T>) -> Result<T, Fault> {
    cell.small().and_then(make).ok_or_else(|| Fault::invalid("an earlier conversion gave no valid date or time"))
}

fn time_cell(time: calendar::Time) -> Cell {
    Cell::from_int(time.micros())
}

fn timestamp_cell(timestamp: calendar::Timestamp) -> Cell {
    Cell::from_int(timestamp.micros())
}

/// As a parameter, `&str`. As a result, a part of the first text argument, which costs no copy.
pub struct Text;

impl Parameter for Text {
    type Value<'a> = &'a str;
    const KIND: ParamKind = ParamKind::new(Takes::Type(Type::TEXT));

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Fault> {
        Ok(Scanned::read(reader)?.map(Excerpt::text))
    }
}

impl Output for Text {
    type Value<'a> = &'a str;
    const RETURNS: Returns = Returns::Type(Type::TEXT);

    #[inline(always)]
    fn finish(part: &str, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        let whole = finisher.subject.map_or("".into(), |(_, whole)| whole);
        let excerpt = whole.narrowed_to(part);
        let is_inside = excerpt.start.checked_sub(whole.start).is_some_and(|skipped| skipped + part.len() <= whole.len);
        debug_assert!(is_inside, "a `Text` result must be a part of the first text argument");
        Scanned::finish(if is_inside { excerpt } else { whole.part(0..0) }, finisher)
    }
}

/// As [`Text`], but an [`Excerpt`], for the functions that jobs call most.
pub struct Scanned;

impl Parameter for Scanned {
    type Value<'a> = Excerpt<'a>;
    const KIND: ParamKind = Text::KIND;

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Excerpt<'a>>, Fault> {
        let Some(cell) = reader.cell() else { return Ok(None) };
        let text = reader.texts.excerpt(cell);
        reader.subject.get_or_insert((cell.text().buffer, text));
        Ok(Some(text))
    }
}

impl Output for Scanned {
    type Value<'a> = Excerpt<'a>;
    const RETURNS: Returns = Text::RETURNS;

    #[inline(always)]
    fn finish(part: Excerpt<'_>, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        let buffer = finisher.subject.map_or(0, |(buffer, _)| buffer);
        Ok(Finished::Cell(Cell::from_text(buffer, part.start..part.start + part.len)))
    }
}

/// A `&str` that a [`Text`] result is never a part of, for a function whose subject is not its first argument.
pub struct OtherText;

impl Parameter for OtherText {
    type Value<'a> = &'a str;
    const KIND: ParamKind = Text::KIND;

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Fault> {
        Ok(reader.cell().map(|cell| reader.texts.get(cell)))
    }
}

/// The result of a function that wrote its text to [`Out`] and returns `()`.
pub struct Built;

impl Output for Built {
    type Value<'a> = ();
    const RETURNS: Returns = Returns::Type(Type::TEXT);

    #[inline(always)]
    fn finish((): (), _: Finisher<'_>) -> Result<Finished, Fault> {
        Ok(Finished::Built)
    }
}

/// The result of a function that often has nothing to change: `Some` part of its first text argument, or `None` when
/// it wrote to [`Out`].
pub struct TextOrBuilt;

impl Output for TextOrBuilt {
    type Value<'a> = Option<&'a str>;
    const RETURNS: Returns = Returns::Type(Type::TEXT);

    #[inline(always)]
    fn finish(part: Option<&str>, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        part.map_or(Ok(Finished::Built), |part| Text::finish(part, finisher))
    }
}

/// Bytes, as lower-case hexadecimal: a `&str` parameter, or a result written to [`Out`].
pub struct Binary;

impl Parameter for Binary {
    type Value<'a> = &'a str;
    const KIND: ParamKind = ParamKind::new(Takes::Type(Type::Binary(None)));

    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Fault> {
        Text::read(reader)
    }
}

impl Output for Binary {
    type Value<'a> = ();
    const RETURNS: Returns = Returns::Type(Type::Binary(None));

    fn finish((): (), _: Finisher<'_>) -> Result<Finished, Fault> {
        Ok(Finished::Built)
    }
}

/// An integer or a decimal, with the type that it has in the script. It is its own value. Text, a Double and a Float
/// arrive as a decimal with just the decimals that they have, so nothing is rounded before the function sees it.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub scaled: i128,
    pub scale: u8,
    pub ty: Type,
}

impl Parameter for Exact {
    type Value<'a> = Self;
    const KIND: ParamKind = ParamKind::new(Takes::Exact);

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Self>, Fault> {
        let ty = reader.arguments[reader.position].1;
        let Some(cell) = reader.cell() else { return Ok(None) };
        match ty.scale() {
            Some(scale) => Ok(Some(Self { scaled: cell.exact(), scale, ty })),
            None => Self::of_unscaled(ty, cell, if ty.is_text() { reader.texts.get(cell) } else { "" }).map(Some),
        }
    }
}

impl Exact {
    fn of_unscaled(ty: Type, cell: Cell, text: &str) -> Result<Self, Fault> {
        let read = match ty {
            Type::Double => decimal::from_shortest_unscaled(cell.double()),
            Type::Float => decimal::from_shortest_unscaled(cell.double() as f32),
            _ => decimal::parse_unscaled(text),
        };
        let shown = || value::spell::describe(ty, cell, text);
        match read {
            Ok((scaled, scale)) => Ok(Self { scaled, scale, ty: Type::wide_decimal(scale) }),
            Err(Unreadable::TooLarge) => Err(Fault::overflow(format!("{} has more than 38 digits", shown()))),
            Err(_) => Err(Fault::invalid(format!("{} is not a number", shown()))),
        }
    }
}

/// A result at the scale of [`ResultType`], which is the receiver's if there is one, and else `SCALE`.
pub struct TargetDecimal<const SCALE: u8>;

impl<const SCALE: u8> Output for TargetDecimal<SCALE> {
    type Value<'a> = i128;
    const RETURNS: Returns = Returns::TargetDecimal { scale: SCALE };

    fn finish(scaled: i128, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        fit_decimal(scaled, finisher.result)
    }
}

/// A result at the scale of [`ResultType`], which argument number `PLACES` (from 0) gives.
pub struct DecimalWithPlaces<const PLACES: usize>;

impl<const PLACES: usize> Output for DecimalWithPlaces<PLACES> {
    type Value<'a> = i128;
    const RETURNS: Returns = Returns::DecimalWithPlaces { argument: PLACES };

    fn finish(scaled: i128, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        fit_decimal(scaled, finisher.result)
    }
}

fn fit_decimal(scaled: i128, ty: Type) -> Result<Finished, Fault> {
    let cell = Cell::from_exact(scaled);
    if ty.range().is_some_and(|(least, most)| (least..=most).contains(&scaled)) {
        return Ok(Finished::Cell(cell));
    }
    Err(Fault::overflow(format!("{} does not fit {ty}", value::spell::describe(ty, cell, ""))))
}

/// An `Option`: as a parameter the function sees NULL, and as a result it may give it.
pub struct Nullable<K>(PhantomData<K>);

impl<K: Parameter> Parameter for Nullable<K> {
    type Value<'a> = Option<K::Value<'a>>;
    const KIND: ParamKind = ParamKind { nullable: true, ..K::KIND };

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Self::Value<'a>>, Fault> {
        K::read(reader).map(Some)
    }
}

impl<K: Output> Output for Nullable<K> {
    type Value<'a> = Option<K::Value<'a>>;
    const RETURNS: Returns = K::RETURNS;

    #[inline(always)]
    fn finish(value: Self::Value<'_>, finisher: Finisher<'_>) -> Result<Finished, Fault> {
        value.map_or(Ok(Finished::Cell(Cell::NULL)), |value| K::finish(value, finisher))
    }
}

/// An `Option`, which is `None` when the argument is left out. Prefer a default where one says the same.
pub struct Optional<K>(PhantomData<K>);

impl<K: Parameter> Parameter for Optional<K> {
    type Value<'a> = Option<K::Value<'a>>;
    const KIND: ParamKind = ParamKind { optional: true, ..K::KIND };

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Self::Value<'a>>, Fault> {
        if reader.position < reader.arguments.len() { Ok(K::read(reader)?.map(Some)) } else { Ok(Some(None)) }
    }
}

/// A date, time or timestamp that is `None` where `lossy` has let an invalid one through.
pub struct MaybeValid<K>(PhantomData<K>);

impl<K: Parameter> Parameter for MaybeValid<K> {
    type Value<'a> = Option<K::Value<'a>>;
    const KIND: ParamKind = K::KIND;

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<Self::Value<'a>>, Fault> {
        Ok(K::read(reader).map_or(Some(None), |read| read.map(Some)))
    }
}

/// Declares a parameter that the VM supplies, and a script does not.
macro_rules! supplied {
    ($(#[$doc:meta])* $kind:ident$(<$generic:ident>)?($value:ty), |$reader:ident| $read:expr) => {
        $(#[$doc])*
        pub struct $kind$(<$generic>(PhantomData<$generic>))?;

        impl$(<$generic: Default + Send + 'static>)? Parameter for $kind$(<$generic>)? {
            type Value<'a> = $value;
            const KIND: ParamKind = ParamKind::new(Takes::Nothing);

            #[inline(always)]
            fn read<'a>($reader: &mut Reader<'a>) -> Result<Option<$value>, Fault> {
                $read
            }
        }
    };
}

supplied!(
    /// The empty buffer for a [`Built`] result.
    Out(&'a mut String), |reader| Ok(reader.out.take())
);
supplied!(
    /// The clock, the log and the state that a transformer's functions share.
    Env(&'a mut Environment), |reader| Ok(reader.environment.take())
);
supplied!(
    /// Working memory that this call site keeps, so that a call allocates nothing.
    Scratch<T>(&'a mut T), |reader| reader.memos.next().map(|memo| memo.get()).transpose()
);
supplied!(
    /// Where this call site's last call ended, while the first argument stays the same, as in a loop over one row's
    /// list. It is `None` when that is not known, or the text is too short to be worth it.
    Resume(Option<&'a mut Bookmark>), |reader| Bookmark::resume(reader).map(Some)
);
supplied!(
    /// The type that the checker chose for a decimal result.
    ResultType(DecimalType), |reader| Ok(if let Type::Decimal(decimal) = reader.result { Some(decimal) } else { None })
);
