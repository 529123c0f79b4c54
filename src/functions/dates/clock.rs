//! Making times and timestamps, taking them apart, and counting in seconds.
//!
//! An argument in seconds is an exact number, since a Double cannot hold the microseconds of several centuries.

use super::{days, in_calendar};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{self, Double, Exact, Int};
use crate::value::calendar::{Date, MICROS_PER_DAY, MICROS_PER_SECOND, Time, Timestamp};
use crate::value::decimal::{self, Rounding};
use crate::value::{Cell, Fault, spell};

const MICRO_SCALE: u8 = 6;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "TimeFromComponents",
        native!(from_parts(hour: Int, minute: Int, second: Int, microsecond: Int) -> kinds::Time),
    )
    .doc("The time with these parts. A part that is out of range fails the row.")
    .unconfirmed("that such a time is invalid")
    .examples(&[
        ("TimeFromComponents(9, 5, 0, 0)", "09:05:00"),
        ("TimeFromComponents(9, 5, 0, 25)", "09:05:00.000025"),
        ("TimeFromComponents(24, 0, 0, 0)", "fails"),
    ]),
    Builtin::new("HoursFromTime", native!((|time: Time| i64::from(time.parts().0))(time: kinds::Time) -> Int))
        .doc("The hour, from 0 to 23.")
        .examples(&[(r#"HoursFromTime("17:45:09")"#, "17")]),
    Builtin::new("MinutesFromTime", native!((|time: Time| i64::from(time.parts().1))(time: kinds::Time) -> Int))
        .doc("The minute, from 0 to 59.")
        .examples(&[(r#"MinutesFromTime("17:45:09")"#, "45")]),
    Builtin::new(
        "SecondsFromTime",
        native!((|time: Time| seconds(time.micros() % (60 * MICROS_PER_SECOND)))(time: kinds::Time) -> Double),
    )
    .doc("The second, with its fraction.")
    .unconfirmed("the fraction")
    .examples(&[(r#"SecondsFromTime("17:45:09.5")"#, "9.5")]),
    Builtin::new("MicroSecondsFromTime", native!((|time: Time| i64::from(time.parts().3))(time: kinds::Time) -> Int))
        .doc("The fraction of the second, in millionths.")
        .examples(&[(r#"MicroSecondsFromTime("17:45:09.5")"#, "500000")]),
    Builtin::new(
        "MidnightSecondsFromTime",
        native!((|time: Time| seconds(time.micros()))(time: kinds::Time) -> Double),
    )
    .doc("The seconds since midnight, with their fraction.")
    .unconfirmed("the fraction")
    .examples(&[(r#"MidnightSecondsFromTime("01:01:01.25")"#, "3661.25")]),
    Builtin::new("TimeFromMidnightSeconds", native!(from_midnight(seconds: Exact) -> kinds::Time))
        .doc("The time so many seconds after midnight. Less than 0, or a whole day or more, fails the row.")
        .unconfirmed("that those are invalid")
        .examples(&[("TimeFromMidnightSeconds(3661)", "01:01:01"), ("TimeFromMidnightSeconds(86400)", "fails")]),
    Builtin::new(
        "TimeOffsetByComponents",
        native!(time_plus(time: kinds::Time, hours: Int, minutes: Int, seconds: Exact) -> kinds::Time),
    )
    .doc("Adds hours, minutes and seconds, any of which may be negative. The clock wraps at midnight.")
    .unconfirmed("the wrapping")
    .examples(&[(r#"TimeOffsetByComponents("23:00:00", 2, -30, 0.5)"#, "00:30:00.500000")]),
    Builtin::new(
        "TimeOffsetBySeconds",
        native!((|time, seconds| time_plus(time, 0, 0, seconds))(time: kinds::Time, seconds: Exact) -> kinds::Time),
    )
    .doc("As `TimeOffsetByComponents`, with seconds alone.")
    .examples(&[(r#"TimeOffsetBySeconds("00:00:10", -20)"#, "23:59:50")]),
    Builtin::new(
        "TimestampFromDateTime",
        native!((Timestamp::new)(date: kinds::Date, time: kinds::Time) -> kinds::Timestamp),
    )
    .aliases(&["TimestampFromDate"])
    .doc("The timestamp with this date and time.")
    .examples(&[(r#"TimestampFromDateTime("2024-02-29", "17:45:09")"#, "2024-02-29 17:45:09")]),
    Builtin::new(
        "TimestampFromTime",
        native!((|time, date| Timestamp::new(date, time))(time: kinds::Time, date: kinds::Date) -> kinds::Timestamp),
    )
    .aliases(&["TimestampFromTime2"])
    .doc("As `TimestampFromDateTime`, with the time first. A timestamp may stand for its date.")
    .examples(&[(r#"TimestampFromTime2("06:00:00", CurrentTimestamp())"#, "2024-03-01 06:00:00")]),
    Builtin::new("TimestampToDate", native!((Timestamp::date)(timestamp: kinds::Timestamp) -> kinds::Date))
        .doc("The date of the timestamp.")
        .examples(&[(r#"TimestampToDate("1969-12-31 23:59:59")"#, "1969-12-31")]),
    Builtin::new("TimestampToTime", native!((Timestamp::time)(timestamp: kinds::Timestamp) -> kinds::Time))
        .doc("The time of the timestamp.")
        .examples(&[(r#"TimestampToTime("1969-12-31 23:59:59")"#, "23:59:59")]),
    Builtin::new(
        "TimestampOffsetBySeconds",
        native!(plus_seconds(timestamp: kinds::Timestamp, seconds: Exact) -> kinds::Timestamp),
    )
    .doc("Adds seconds, which may be negative or have a fraction.")
    .examples(&[(r#"TimestampOffsetBySeconds("2024-03-01 00:00:00", -0.25)"#, "2024-02-29 23:59:59.750000")]),
    Builtin::new(
        "TimestampOffsetByComponents",
        native!(plus_parts(
            timestamp: kinds::Timestamp, years: Int, months: Int, days: Int, hours: Int, minutes: Int, seconds: Exact
        ) -> kinds::Timestamp),
    )
    .doc("Moves the date as `DateOffsetByComponents` does, and then adds the rest, which may carry into the date.")
    .unconfirmed("the order")
    .examples(&[(r#"TimestampOffsetByComponents("2024-01-31 23:00:00", 0, 1, 0, 1, 0, 0)"#, "2024-03-01 00:00:00")]),
    Builtin::new(
        "TimestampFromSecondsSince",
        native!((|seconds, base| plus_seconds(base, seconds))(
            seconds: Exact, base: kinds::Timestamp = "0001-01-01 00:00:00"
        ) -> kinds::Timestamp),
    )
    .aliases(&["TimestampFromSecondsSince2"])
    .doc("The timestamp so many seconds after `base`.")
    .unconfirmed("the default of `base`")
    .examples(&[(r#"TimestampFromSecondsSince(90, "2024-12-31 23:59:00")"#, "2025-01-01 00:00:30")]),
    Builtin::new(
        "SecondsSinceFromTimestamp",
        native!(seconds_since(timestamp: kinds::Timestamp, base: kinds::Timestamp) -> Double),
    )
    .aliases(&["SecondsSinceFromTimestamp2"])
    .doc("The seconds from `base` to `timestamp`, which is negative when `timestamp` is the earlier.")
    .examples(&[(r#"SecondsSinceFromTimestamp("2024-03-01 00:01:00.5", "2024-03-01 00:00:00")"#, "60.5")]),
    Builtin::new("TimestampFromTimet", native!(from_unix(seconds: Int) -> kinds::Timestamp))
        .doc("The timestamp, in UTC, so many seconds after the start of 1970.")
        .examples(&[("TimestampFromTimet(1000000000)", "2001-09-09 01:46:40")]),
    Builtin::new("TimetFromTimestamp", native!(to_unix(timestamp: kinds::Timestamp) -> Int))
        .doc("The whole seconds from the start of 1970 to the timestamp, which is taken to be in UTC.")
        .unconfirmed("that a fraction is dropped")
        .examples(&[(r#"TimetFromTimestamp("2001-09-09 01:46:40.9")"#, "1000000000")]),
];

pub(super) fn from_parts(hour: i64, minute: i64, second: i64, micro: i64) -> Result<Time, Fault> {
    let part = |value| u32::try_from(value).unwrap_or(u32::MAX);
    Time::from_parts(part(hour), part(minute), part(second), part(micro)).ok_or_else(|| {
        let parts = format!("hour {hour}, minute {minute}, second {second} and microsecond {micro}");
        Fault::invalid(format!("there is no time with {parts}"))
    })
}

#[inline]
fn seconds(micros: i64) -> f64 {
    decimal::to_double(micros.into(), MICRO_SCALE)
}

fn seconds_since(timestamp: Timestamp, base: Timestamp) -> f64 {
    seconds(timestamp.micros() - base.micros())
}

/// A length of time in microseconds, rounded to the nearest.
#[inline]
fn span(hours: i64, minutes: i64, seconds: Exact) -> Result<i64, Fault> {
    let whole_minutes = (i128::from(hours) * 60 + i128::from(minutes)) * i128::from(60 * MICROS_PER_SECOND);
    let micros = decimal::rescale(seconds.scaled, seconds.scale, MICRO_SCALE, Rounding::Nearest);
    let span = micros.and_then(|micros| (whole_minutes + micros).try_into().ok());
    span.ok_or_else(|| Fault::overflow("the hours, minutes and seconds come to far more than the calendar holds"))
}

fn from_midnight(seconds: Exact) -> Result<Time, Fault> {
    Time::from_micros(span(0, 0, seconds)?).ok_or_else(|| {
        let shown = spell::describe(seconds.ty, Cell::from_exact(seconds.scaled), "");
        Fault::invalid(format!("{shown} seconds after midnight is not in the same day"))
    })
}

fn time_plus(time: Time, hours: i64, minutes: i64, seconds: Exact) -> Result<Time, Fault> {
    plus_micros(Timestamp::new(Date::EPOCH, time), span(hours, minutes, seconds)? % MICROS_PER_DAY).map(Timestamp::time)
}

#[inline]
pub(super) fn plus_micros(timestamp: Timestamp, micros: i64) -> Result<Timestamp, Fault> {
    in_calendar(timestamp.micros().checked_add(micros).and_then(Timestamp::from_micros))
}

fn plus_seconds(timestamp: Timestamp, seconds: Exact) -> Result<Timestamp, Fault> {
    plus_micros(timestamp, span(0, 0, seconds)?)
}

fn plus_parts(
    timestamp: Timestamp,
    years: i64,
    months: i64,
    days: i64,
    hours: i64,
    minutes: i64,
    seconds: Exact,
) -> Result<Timestamp, Fault> {
    let date = days::plus_parts(timestamp.date(), years, months, days)?;
    plus_micros(Timestamp::new(date, timestamp.time()), span(hours, minutes, seconds)?)
}

fn from_unix(seconds: i64) -> Result<Timestamp, Fault> {
    in_calendar(seconds.checked_mul(MICROS_PER_SECOND).and_then(Timestamp::from_micros))
}

pub(super) fn to_unix(timestamp: Timestamp) -> i64 {
    timestamp.micros().div_euclid(MICROS_PER_SECOND)
}
