//! Dates and times to and from text and decimals, by a format.

use std::marker::PhantomData;

use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{
    self, Built, Exact, MaybeValid, Nullable, Out, Prepare, Prepared, Scratch, TargetDecimal, Text,
};
use crate::value::calendar::{Date, Time, Timestamp};
use crate::value::decimal::{self, power_of_ten};
use crate::value::excerpt::same_bytes;
use crate::value::{Fault, TemporalFormat, number, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "StringToDate",
        native!(read(text: Text, format: Prepared<Reading<Date>> = "%yyyy-%mm-%dd") -> kinds::Date),
    )
    .doc(
        "Reads a date by a format. Text after the date is ignored, so the date of a timestamp can be read, but a \
         digit too many fails the row.",
    )
    .unconfirmed("what is ignored, and that a missing month or day is the first")
    .examples(&[
        (r#"StringToDate("29.02.2024", "%dd.%mm.%yyyy")"#, "2024-02-29"),
        (r#"StringToDate("5-mar-49", "%d-%mmm-%1950yy")"#, "2049-03-05"),
        (r#"StringToDate("2024-02-29 17:45:09")"#, "2024-02-29"),
        (r#"StringToDate("31/01/2024", "%dd/%mm/%2000yy")"#, "fails"),
        (r#"StringToDate("2023-02-29")"#, "fails"),
    ]),
    Builtin::new(
        "StringToTime",
        native!(read(text: Text, format: Prepared<Reading<Time>> = "%hh:%nn:%ss") -> kinds::Time),
    )
    .doc("As `StringToDate`, for a time. A fraction of a second is kept if the format has `%ss.N`.")
    .examples(&[
        (r#"StringToTime("5:45 PM", "%H:%nn %aa")"#, "17:45:00"),
        (r#"StringToTime("17:45:09.25", "%hh:%nn:%ss.3")"#, "17:45:09.250000"),
        (r#"StringToTime("05:45:09 PM")"#, "fails"),
    ]),
    Builtin::new(
        "StringToTimestamp",
        native!(read(text: Text, format: Prepared<Reading<Timestamp>> = "%yyyy-%mm-%dd %hh:%nn:%ss") -> kinds::Timestamp),
    )
    .aliases(&["StrToTimestampOrInvalid"])
    .doc("As `StringToTime`, for a timestamp.")
    .examples(&[(r#"StringToTimestamp("20240229T1745", "%yyyy%mm%ddT%hh%nn")"#, "2024-02-29 17:45:00")]),
    Builtin::new(
        "StrToTimestampOrNull",
        native!((|text, format: &Reading<Timestamp>| read_start(text, &format.0))(
            text: Text, format: Prepared<Reading<Timestamp>> = "%yyyy-%mm-%dd %hh:%nn:%ss"
        ) -> Nullable<kinds::Timestamp>),
    )
    .doc("As `StringToTimestamp`, but NULL for text that cannot be read. DataStage's has no `format`.")
    .examples(&[
        (r#"StrToTimestampOrNull("2024-02-29 17:45:09")"#, "2024-02-29 17:45:09"),
        (r#"StrToTimestampOrNull("soon")"#, "NULL"),
    ]),
    Builtin::new(
        "DateToString",
        native!(write(date: MaybeValid<kinds::Date>, format: Prepared<Writing<Date>> = "%yyyy-%mm-%dd", out: Out) -> Built),
    )
    .doc("Writes a date by a format. The invalid date that `lossy` lets through is written as asterisks.")
    .examples(&[(r#"DateToString("2024-03-01", "%eeee, %(d,v) %mmmm %yyyy")"#, "Friday, 1 March 2024")]),
    Builtin::new(
        "TimeToString",
        native!(write(time: MaybeValid<kinds::Time>, format: Prepared<Writing<Time>> = "%hh:%nn:%ss", out: Out) -> Built),
    )
    .doc("Writes a time by a format.")
    .examples(&[(r#"TimeToString("00:45:09", "%HH:%nn %(aa,u)")"#, "12:45 AM")]),
    Builtin::new(
        "TimestampToString",
        native!(write(
            timestamp: MaybeValid<kinds::Timestamp>,
            format: Prepared<Writing<Timestamp>> = "%yyyy-%mm-%dd %hh:%nn:%ss",
            out: Out
        ) -> Built),
    )
    .doc("Writes a timestamp by a format. A fraction of a second is cut to the digits that the format has.")
    .unconfirmed("that it is cut, and not rounded")
    .examples(&[(r#"TimestampToString(CurrentTimestampMS(), "%yyyy%mm%dd-%hh%nn%ss.1")"#, "20240301-090500.2")]),
    Builtin::new(
        "DateToDecimal",
        native!(to_digits(
            date: kinds::Date, format: Prepared<Digits<Writing<Date>>> = "%yyyy%mm%dd", digits: Scratch<String>
        ) -> TargetDecimal<0>),
    )
    .doc(
        "The digits that the format gives, as a decimal. They fill the receiving column from the right and take no \
         notice of its point: in a Decimal(10,2), 2024-02-29 is 202402.29.",
    )
    .unconfirmed("that the scale is 0 inside a larger expression")
    .examples(&[(r#"DateToDecimal("2024-02-29")"#, "20240229"), (r#"DateToDecimal("2024-02-29", "%yy%ddd")"#, "24060")]),
    Builtin::new(
        "TimeToDecimal",
        native!(to_digits(
            time: kinds::Time, format: Prepared<Digits<Writing<Time>>> = "%hh%nn%ss", digits: Scratch<String>
        ) -> TargetDecimal<0>),
    )
    .doc("As `DateToDecimal`, for a time. `%ss.N` gives its digits without a point.")
    .examples(&[(r#"TimeToDecimal("09:05:00.25", "%hh%nn%ss.3")"#, "90500250")]),
    Builtin::new(
        "TimestampToDecimal",
        native!(to_digits(
            timestamp: kinds::Timestamp,
            format: Prepared<Digits<Writing<Timestamp>>> = "%yyyy%mm%dd%hh%nn%ss",
            digits: Scratch<String>
        ) -> TargetDecimal<0>),
    )
    .doc("As `TimeToDecimal`, for a timestamp.")
    .examples(&[("TimestampToDecimal(CurrentTimestamp())", "20240301090500")]),
    Builtin::new(
        "DecimalToDate",
        native!(from_digits(
            number: Exact, format: Prepared<Digits<Reading<Date>>> = "%yyyy%mm%dd", digits: Scratch<String>
        ) -> kinds::Date),
    )
    .doc(
        "Reads a number's digits as a date, without its sign and point. Missing zeros are supplied in front. When \
         there are too many digits and the decimals are all zero, the whole part is read.",
    )
    .unconfirmed("both rules about zeros")
    .examples(&[
        (r#"DecimalToDate(1022024, "%dd%mm%yyyy")"#, "2024-02-01"),
        ("DecimalToDate(202402.29)", "2024-02-29"),
        ("DecimalToDate(20240229.00)", "2024-02-29"),
        ("DecimalToDate(202402291)", "fails"),
    ]),
    Builtin::new(
        "DecimalToTime",
        native!(from_digits(
            number: Exact, format: Prepared<Digits<Reading<Time>>> = "%hh%nn%ss", digits: Scratch<String>
        ) -> kinds::Time),
    )
    .doc("As `DecimalToDate`, for a time.")
    .examples(&[("DecimalToTime(905)", "00:09:05"), (r#"DecimalToTime(90500.25, "%hh%nn%ss.2")"#, "09:05:00.250000")]),
    Builtin::new(
        "DecimalToTimestamp",
        native!(from_digits(
            number: Exact, format: Prepared<Digits<Reading<Timestamp>>> = "%yyyy%mm%dd%hh%nn%ss", digits: Scratch<String>
        ) -> kinds::Timestamp),
    )
    .doc("As `DecimalToDate`, for a timestamp.")
    .examples(&[("DecimalToTimestamp(20240229174509)", "2024-02-29 17:45:09")]),
    Builtin::new("ConvertDatum", native!(year_first(text: Text, form: Prepared<DayFirst>, out: Out) -> Built))
        .doc("Turns `ddmmyyyy` into `yyyymmdd`. `form` must be \"YYYY\", the only one that IBM describes.")
        .unconfirmed("all but IBM's one example")
        .examples(&[(r#"ConvertDatum("29022024", "YYYY")"#, "20240229"), (r#"ConvertDatum("30022024", "YYYY")"#, "fails")]),
];

/// A date, a time or a timestamp, each of which a format treats as a timestamp.
trait Moment: Copy + Send + 'static {
    const NAME: &str;
    const HAS_DATE: bool = true;
    const HAS_TIME: bool = true;
    fn widen(self) -> Timestamp;
    fn narrow(timestamp: Timestamp) -> Self;
}

impl Moment for Date {
    const NAME: &str = "date";
    const HAS_TIME: bool = false;

    fn widen(self) -> Timestamp {
        Timestamp::new(self, Time::MIDNIGHT)
    }

    fn narrow(timestamp: Timestamp) -> Self {
        timestamp.date()
    }
}

impl Moment for Time {
    const NAME: &str = "time";
    const HAS_DATE: bool = false;

    fn widen(self) -> Timestamp {
        Timestamp::new(Date::EPOCH, self)
    }

    fn narrow(timestamp: Timestamp) -> Self {
        timestamp.time()
    }
}

impl Moment for Timestamp {
    const NAME: &str = "timestamp";

    fn widen(self) -> Timestamp {
        self
    }

    fn narrow(timestamp: Timestamp) -> Self {
        timestamp
    }
}

/// A format that says enough to read an `M`.
struct Reading<M>(TemporalFormat, PhantomData<M>);

/// A format that asks for nothing that an `M` lacks.
struct Writing<M>(TemporalFormat, PhantomData<M>);

/// A format of digits alone.
struct Digits<F> {
    format: F,
    width: usize,
}

/// The format that `ConvertDatum` reads.
struct DayFirst(Reading<Date>);

impl<M: Moment> Prepare for Reading<M> {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let format = TemporalFormat::compile(text)?;
        if M::HAS_DATE {
            format.check_reads_date()?;
        } else if !format.has_time() {
            return Err(Fault::invalid(format!("{} cannot read a time: it has no %hh, %nn or %ss", quoted(text))));
        }
        Ok(Self(format, PhantomData))
    }

    fn warning(&self) -> Option<String> {
        let century = "%yy reads 24 as 1924; write %2000yy for 2000 to 2099, or %1950yy for 1950 to 2049";
        (M::HAS_DATE && self.0.has_plain_short_year()).then(|| century.into()).or_else(|| hour_warning(&self.0))
    }
}

impl<M: Moment> Prepare for Writing<M> {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let format = TemporalFormat::compile(text)?;
        if format.has_date() && !M::HAS_DATE || format.has_time() && !M::HAS_TIME {
            let advice = "use `TimestampToString` or `TimestampToDecimal`";
            return Err(Fault::invalid(format!("{} has tags for more than a {}; {advice}", quoted(text), M::NAME)));
        }
        Ok(Self(format, PhantomData))
    }

    fn warning(&self) -> Option<String> {
        hour_warning(&self.0)
    }
}

impl<M> AsMut<TemporalFormat> for Reading<M> {
    fn as_mut(&mut self) -> &mut TemporalFormat {
        &mut self.0
    }
}

impl<M> AsMut<TemporalFormat> for Writing<M> {
    fn as_mut(&mut self) -> &mut TemporalFormat {
        &mut self.0
    }
}

impl<F: Prepare + AsMut<TemporalFormat>> Prepare for Digits<F> {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let mut format = F::prepare(text)?;
        format.as_mut().reduce_to_digits().map(|width| Self { format, width })
    }

    fn warning(&self) -> Option<String> {
        self.format.warning()
    }
}

impl Prepare for DayFirst {
    fn prepare(text: &str) -> Result<Self, Fault> {
        if !text.eq_ignore_ascii_case("YYYY") {
            let advice = "for any other, use `StringToDate` and `DateToString`";
            return Err(Fault::invalid(format!("the form is \"YYYY\", not {}; {advice}", quoted(text))));
        }
        Reading::prepare("%dd%mm%yyyy").map(Self)
    }
}

fn hour_warning(format: &TemporalFormat) -> Option<String> {
    format.has_ambiguous_hour().then(|| "%H and %HH are the 12-hour clock; write %hh, or add %aa for am or pm".into())
}

/// Reads as DataStage does, which ignores what is left over, unless that would give another value than the text means.
#[inline]
pub fn read_start(text: &str, format: &TemporalFormat) -> Option<Timestamp> {
    format.parse(text).filter(|(_, rest)| rest.is_empty() || !format.stops_too_early(rest)).map(|(moment, _)| moment)
}

#[inline]
fn read<M: Moment>(text: &str, format: &Reading<M>) -> Result<M, Fault> {
    read_start(text, &format.0).map(M::narrow).ok_or_else(|| unreadable(text, format))
}

fn read_all<M: Moment>(text: &str, format: &Reading<M>) -> Result<M, Fault> {
    match format.0.parse(text) {
        Some((moment, rest)) if same_bytes(rest.as_bytes(), b"") => Ok(M::narrow(moment)),
        _ => Err(unreadable(text, format)),
    }
}

#[cold]
fn unreadable<M: Moment>(text: &str, format: &Reading<M>) -> Fault {
    Fault::invalid(format!("{} is not a {} in the format {}", quoted(text), M::NAME, quoted(format.0.source())))
}

#[inline]
fn write<M: Moment>(moment: Option<M>, format: &Writing<M>, out: &mut String) {
    format.0.write(out, moment.map_or(Date::EPOCH.widen(), M::widen));
    if moment.is_none() {
        *out = "*".repeat(out.chars().count());
    }
}

fn to_digits<M: Moment>(moment: M, format: &Digits<Writing<M>>, digits: &mut String) -> Result<i128, Fault> {
    digits.clear();
    write(Some(moment), &format.format, digits);
    decimal::parse(digits, 0, None).map_err(|_| Fault::overflow(format!("{digits} has more than 38 digits")))
}

fn from_digits<M: Moment>(number: Exact, format: &Digits<Reading<M>>, digits: &mut String) -> Result<M, Fault> {
    let (all, unit) = (number.scaled.unsigned_abs(), power_of_ten(number.scale).unsigned_abs());
    let too_many = all.checked_ilog10().is_some_and(|highest| highest as usize >= format.width);
    digits.clear();
    number::write_digits(digits, if too_many && all % unit == 0 { all / unit } else { all }, format.width);
    read_all(digits, &format.format)
}

fn year_first(text: &str, form: &DayFirst, out: &mut String) -> Result<(), Fault> {
    let text = text.trim_ascii();
    read_all(text, &form.0).map(|_| out.extend([&text[4..], &text[2..4], &text[..2]]))
}
