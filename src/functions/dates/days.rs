//! Making dates, taking them apart, and counting in days, weeks and months.

use super::in_calendar;
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{self, Built, Int, Out, Prepare, Prepared, Text};
use crate::value::calendar::{Date, WEEKDAY_NAMES};
use crate::value::{Fault, iso, quoted};

/// The astronomers' number for 1970-01-01.
const JULIAN_EPOCH: i64 = 2_440_588;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("DateFromComponents", native!(from_parts(year: Int, month: Int, day: Int) -> kinds::Date))
        .doc("The date with these parts. One that does not exist fails the row.")
        .unconfirmed("that such a date is invalid")
        .examples(&[("DateFromComponents(2024, 2, 29)", "2024-02-29"), ("DateFromComponents(2023, 2, 29)", "fails")]),
    Builtin::new(
        "DateFromDaysSince",
        native!((|days, base| plus_days(base, days))(days: Int, base: kinds::Date = "1970-01-01") -> kinds::Date),
    )
    .aliases(&["DateFromDaysSince2"])
    .doc("The date that is `days` after `base`, or before it if `days` is negative.")
    .unconfirmed("the default of `base`")
    .examples(&[(r#"DateFromDaysSince(-1, "2024-03-01")"#, "2024-02-29"), ("DateFromDaysSince(365)", "1971-01-01")]),
    Builtin::new("DateOffsetByDays", native!(plus_days(date: kinds::Date, days: Int) -> kinds::Date))
        .doc("The date that is `days` later, or earlier if `days` is negative.")
        .examples(&[
            (r#"DateOffsetByDays("2023-12-25", 7)"#, "2024-01-01"),
            (r#"DateOffsetByDays("9999-12-31", 1)"#, "fails"),
        ]),
    Builtin::new(
        "DateOffsetByComponents",
        native!(plus_parts(date: kinds::Date, years: Int, months: Int, days: Int) -> kinds::Date),
    )
    .doc("Adds the years and months, and then the days. A day that the new month lacks becomes its last.")
    .unconfirmed("the order; releases before 9.1 may run on into the next month")
    .examples(&[
        (r#"DateOffsetByComponents("2024-01-31", 0, 1, 0)"#, "2024-02-29"),
        (r#"DateOffsetByComponents("2024-02-29", 1, 1, -1)"#, "2025-03-28"),
    ]),
    Builtin::new("DaysSinceFromDate", native!(days_since(date: kinds::Date, base: kinds::Date) -> Int))
        .aliases(&["DaysSinceFromDate2"])
        .doc("The days from `base` to `date`, which is negative when `date` is the earlier.")
        .examples(&[(r#"DaysSinceFromDate("2024-03-01", "2024-02-01")"#, "29")]),
    Builtin::new(
        "DateFromJulianDay",
        native!((|day: i64| plus_days(Date::EPOCH, day.saturating_sub(JULIAN_EPOCH)))(day: Int) -> kinds::Date),
    )
    .doc("The date with this number in the astronomers' count of days.")
    .examples(&[("DateFromJulianDay(2451545)", "2000-01-01")]),
    Builtin::new("JulianDayFromDate", native!((|date: Date| date.days() + JULIAN_EPOCH)(date: kinds::Date) -> Int))
        .doc("The number of the date in the astronomers' count of days.")
        .examples(&[(r#"JulianDayFromDate("2000-01-01")"#, "2451545")]),
    Builtin::new("YearFromDate", native!((|date: Date| i64::from(date.parts().0))(date: kinds::Date) -> Int))
        .doc("The year.")
        .examples(&[(r#"YearFromDate("1999-12-31")"#, "1999")]),
    Builtin::new("MonthFromDate", native!((|date: Date| i64::from(date.parts().1))(date: kinds::Date) -> Int))
        .doc("The month, from 1 to 12.")
        .examples(&[(r#"MonthFromDate("1999-12-31")"#, "12")]),
    Builtin::new("MonthDayFromDate", native!((|date: Date| i64::from(date.parts().2))(date: kinds::Date) -> Int))
        .doc("The day of the month, from 1 to 31.")
        .examples(&[(r#"MonthDayFromDate("1999-12-31")"#, "31")]),
    Builtin::new("YeardayFromDate", native!((|date: Date| i64::from(date.day_of_year()))(date: kinds::Date) -> Int))
        .doc("The day of the year, from 1 to 366.")
        .examples(&[(r#"YeardayFromDate("2024-03-01")"#, "61")]),
    Builtin::new(
        "YearweekFromDate",
        native!((|date: Date| i64::from(date.day_of_year().div_ceil(7)))(date: kinds::Date) -> Int),
    )
    .doc("The week of the year, where week 1 is January 1 to 7. For the ISO week, see `IsoWeek` in `std/dates`.")
    .unconfirmed("the rule, which is a guess that fits IBM's one example")
    .examples(&[(r#"YearweekFromDate("2023-01-07")"#, "1"), (r#"YearweekFromDate("2023-01-08")"#, "2")]),
    Builtin::new("DaysInMonth", native!((|date: Date| i64::from(date.days_in_month()))(date: kinds::Date) -> Int))
        .doc("How many days the date's month has.")
        .examples(&[(r#"DaysInMonth("2024-02-10")"#, "29"), (r#"DaysInMonth("1900-02-10")"#, "28")]),
    Builtin::new(
        "DaysInYear",
        native!((|date: Date| 365 + i64::from(date.is_in_leap_year()))(date: kinds::Date) -> Int),
    )
    .doc("How many days the date's year has.")
    .examples(&[(r#"DaysInYear("2000-06-01")"#, "366"), (r#"DaysInYear("2100-06-01")"#, "365")]),
    Builtin::new(
        "WeekdayFromDate",
        native!(days_since_weekday(date: kinds::Date, first: Prepared<Weekday> = "Sunday") -> Int),
    )
    .doc("The day of the week, from 0 for `first` to 6. A weekday is an English name, or its first three letters.")
    .examples(&[(r#"WeekdayFromDate("2024-03-01")"#, "5"), (r#"WeekdayFromDate("2024-03-01", "mon")"#, "4")]),
    Builtin::new(
        "NextWeekdayFromDate",
        native!((|date, weekday| nth_weekday(date, weekday, 1))(
            date: kinds::Date, weekday: Prepared<Weekday>
        ) -> kinds::Date),
    )
    .doc("The first such weekday on or after the date.")
    .unconfirmed("that a date on that weekday is its own result")
    .examples(&[
        (r#"NextWeekdayFromDate("2024-03-01", "Monday")"#, "2024-03-04"),
        (r#"NextWeekdayFromDate("2024-03-01", "Friday")"#, "2024-03-01"),
    ]),
    Builtin::new(
        "PreviousWeekdayFromDate",
        native!((|date, weekday| nth_weekday(date, weekday, -1))(
            date: kinds::Date, weekday: Prepared<Weekday>
        ) -> kinds::Date),
    )
    .doc("The last such weekday on or before the date.")
    .unconfirmed("that a date on that weekday is its own result")
    .examples(&[(r#"PreviousWeekdayFromDate("2024-03-01", "Monday")"#, "2024-02-26")]),
    Builtin::new(
        "NthWeekdayFromDate",
        native!(nth_weekday(date: kinds::Date, weekday: Prepared<Weekday>, number: Int) -> kinds::Date),
    )
    .doc("Counts such weekdays forward from the date, or backward if `number` is negative. The date itself counts.")
    .unconfirmed("that the date itself counts, and that 0 acts as 1")
    .examples(&[
        (r#"NthWeekdayFromDate("2024-11-01", "Thu", 4)"#, "2024-11-28"),
        (r#"NthWeekdayFromDate("2024-05-31", "Mon", -2)"#, "2024-05-20"),
    ]),
    Builtin::new("NextValidDate", native!(next_valid(text: Text, out: Out) -> Built))
        .doc("Takes text in the form 2024-01-31. A day past the end of its month becomes the first of the next.")
        .unconfirmed("any day but the one right after the month's last")
        .examples(&[
            (r#"NextValidDate("2023-02-30")"#, "2023-03-01"),
            (r#"NextValidDate("2023-02-28")"#, "2023-02-28"),
        ]),
];

/// From 0 for Monday.
struct Weekday(u32);

impl Prepare for Weekday {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let word = text.trim_ascii();
        let is_named = |name: &&str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
        let unknown = || Fault::invalid(format!("{} is not a weekday, such as \"Monday\" or \"Mon\"", quoted(text)));
        WEEKDAY_NAMES.iter().position(is_named).map(|index| Self(index as u32)).ok_or_else(unknown)
    }
}

pub(super) fn from_parts(year: i64, month: i64, day: i64) -> Result<Date, Fault> {
    let date = || Date::from_parts(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    date().ok_or_else(|| Fault::invalid(format!("there is no date with year {year}, month {month} and day {day}")))
}

#[inline]
fn plus_days(date: Date, days: i64) -> Result<Date, Fault> {
    in_calendar(date.plus_days(days))
}

pub(super) fn plus_parts(date: Date, years: i64, months: i64, days: i64) -> Result<Date, Fault> {
    let months = years.checked_mul(12).and_then(|whole| whole.checked_add(months));
    in_calendar(months.and_then(|months| date.plus_months(months)?.plus_days(days)))
}

#[inline]
fn days_since(date: Date, base: Date) -> i64 {
    date.days() - base.days()
}

#[inline]
fn days_since_weekday(date: Date, weekday: &Weekday) -> i64 {
    ((date.weekday() + 7 - weekday.0) % 7).into()
}

fn nth_weekday(date: Date, weekday: &Weekday, number: i64) -> Result<Date, Fault> {
    let since = days_since_weekday(date, weekday);
    let (nearest, weeks) = if number < 0 { (-since, number + 1) } else { ((7 - since) % 7, number.max(1) - 1) };
    plus_days(date, weeks.saturating_mul(7).saturating_add(nearest))
}

fn next_valid(text: &str, out: &mut String) -> Result<(), Fault> {
    let month_and_day = || {
        let mut first: [u8; 10] = text.trim_ascii().as_bytes().try_into().ok()?;
        let day = iso::pair(first[8], first[9]).filter(|&day| day > 0)?;
        first[8..].copy_from_slice(b"01");
        Some((iso::parse_date(&first)?, day))
    };
    let unreadable = || Fault::invalid(format!("{} is not in the form 2024-01-31", quoted(text)));
    let (first, day) = month_and_day().ok_or_else(unreadable)?;
    plus_days(first, (day - 1).min(first.days_in_month()).into()).map(|date| iso::write_date(out, date))
}
