//! Dates, times and timestamps, from 0001-01-01 to 9999-12-31. This is the only module that names chrono.

use chrono::{Datelike, Local, TimeDelta, Timelike};
pub use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// The number that chrono gives to 1970-01-01, counting 0001-01-01 as 1.
const EPOCH_FROM_CE: i32 = 719_163;
/// The days from 0000-03-01 to 1970-01-01.
const EPOCH_FROM_MARCH: i32 = 719_468;

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(i32);

/// Microseconds since midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

/// Microseconds since 1970-01-01 00:00:00, in no time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Date {
    pub const FIRST: Self = Self(1 - EPOCH_FROM_CE);
    pub const LAST: Self = Self(2_932_896);
    pub const EPOCH: Self = Self(0);

    #[inline]
    pub fn from_days(days: i64) -> Option<Self> {
        (i64::from(Self::FIRST.0)..=i64::from(Self::LAST.0)).contains(&days).then_some(Self(days as i32))
    }

    /// This and [`parts`](Self::parts) run for every date in a file, so they do their own arithmetic: that of Neri and
    /// Schneider, in years that start on 1 March. A test compares them with chrono.
    #[inline(always)]
    pub fn from_parts(year: i32, month: u32, day: u32) -> Option<Self> {
        const DAYS_IN_MONTH: [u8; 16] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0];
        const DAYS_SINCE_MARCH: [u16; 16] = [0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 0, 0, 0];
        let is_leap_day = || (month, day) == (2, 29) && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let is_in_month = day.wrapping_sub(1) < (*DAYS_IN_MONTH.get(month as usize)?).into();
        if !(1..=9999).contains(&year) || !(is_in_month || is_leap_day()) {
            return None;
        }
        let years = year as u32 - u32::from(month < 3);
        let days =
            years * 1461 / 4 - years / 100 + years / 100 / 4 + u32::from(DAYS_SINCE_MARCH[month as usize]) + day - 1;
        Some(Self(days as i32 - EPOCH_FROM_MARCH))
    }

    pub fn from_day_of_year(year: i32, day: u32) -> Option<Self> {
        Self::from_chrono(NaiveDate::from_yo_opt(year, day)?)
    }

    #[inline]
    pub fn days(self) -> i64 {
        self.0.into()
    }

    /// The year, month and day.
    #[inline(always)]
    pub fn parts(self) -> (i32, u32, u32) {
        let quarter_days = 4 * (self.0 + EPOCH_FROM_MARCH) as u32 + 3;
        let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
        let (year, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
        let month_and_day = 2141 * day_of_year + 197_913;
        let next_year = u32::from(day_of_year >= 306);
        ((year + next_year) as i32, (month_and_day >> 16) - 12 * next_year, (month_and_day & 0xFFFF) / 2141 + 1)
    }

    /// From 0 for Monday to 6 for Sunday.
    #[inline]
    pub fn weekday(self) -> u32 {
        // 0001-01-01 was a Monday.
        self.0.abs_diff(Self::FIRST.0) % 7
    }

    /// From 1 to 366.
    pub fn day_of_year(self) -> u32 {
        self.to_chrono().ordinal()
    }

    pub fn iso_week(self) -> u32 {
        self.to_chrono().iso_week().week()
    }

    pub fn days_in_month(self) -> u32 {
        self.to_chrono().num_days_in_month().into()
    }

    pub fn is_in_leap_year(self) -> bool {
        self.to_chrono().leap_year()
    }

    #[inline]
    pub fn plus_days(self, days: i64) -> Option<Self> {
        Self::from_days(self.days().checked_add(days)?)
    }

    /// A day that the new month lacks becomes its last.
    #[inline]
    pub fn plus_months(self, months: i64) -> Option<Self> {
        let (year, month, day) = self.parts();
        let months = u32::try_from(months.checked_add(i64::from(year) * 12 + i64::from(month) - 1)?).ok()?;
        let on_day = |day| Self::from_parts((months / 12) as i32, months % 12 + 1, day);
        on_day(day).or_else(|| (28..day).rev().find_map(on_day))
    }

    #[inline]
    pub fn from_chrono(date: NaiveDate) -> Option<Self> {
        Self::from_days((date.num_days_from_ce() - EPOCH_FROM_CE).into())
    }

    #[inline]
    pub fn to_chrono(self) -> NaiveDate {
        NaiveDate::from_num_days_from_ce_opt(self.0 + EPOCH_FROM_CE).unwrap_or_default()
    }
}

impl Time {
    pub const MIDNIGHT: Self = Self(0);

    #[inline]
    pub fn from_micros(micros: i64) -> Option<Self> {
        (0..MICROS_PER_DAY).contains(&micros).then_some(Self(micros))
    }

    #[inline]
    pub fn from_parts(hour: u32, minute: u32, second: u32, micro: u32) -> Option<Self> {
        (hour < 24 && minute < 60 && second < 60 && i64::from(micro) < MICROS_PER_SECOND)
            .then(|| Self(i64::from((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + i64::from(micro)))
    }

    #[inline]
    pub fn micros(self) -> i64 {
        self.0
    }

    /// `None` for one with nanoseconds, or in a leap second.
    pub fn from_chrono(time: NaiveTime) -> Option<Self> {
        let micro = time.nanosecond().is_multiple_of(1000).then(|| time.nanosecond() / 1000)?;
        Self::from_parts(time.hour(), time.minute(), time.second(), micro)
    }

    pub fn to_chrono(self) -> NaiveTime {
        NaiveTime::MIN + TimeDelta::microseconds(self.0)
    }

    /// The hour, minute, second and microsecond.
    #[inline]
    pub fn parts(self) -> (u32, u32, u32, u32) {
        let seconds = (self.0 / MICROS_PER_SECOND) as u32;
        (seconds / 3600, seconds / 60 % 60, seconds % 60, (self.0 % MICROS_PER_SECOND) as u32)
    }
}

impl Timestamp {
    #[inline]
    pub fn new(date: Date, time: Time) -> Self {
        Self(date.days() * MICROS_PER_DAY + time.0)
    }

    #[inline]
    pub fn from_micros(micros: i64) -> Option<Self> {
        Date::from_days(micros.div_euclid(MICROS_PER_DAY)).map(|_| Self(micros))
    }

    pub fn from_chrono(timestamp: NaiveDateTime) -> Option<Self> {
        Some(Self::new(Date::from_chrono(timestamp.date())?, Time::from_chrono(timestamp.time())?))
    }

    pub fn to_chrono(self) -> NaiveDateTime {
        self.date().to_chrono().and_time(self.time().to_chrono())
    }

    /// The local time.
    pub fn now() -> Self {
        Self(Local::now().naive_local().and_utc().timestamp_micros())
    }

    #[inline]
    pub fn micros(self) -> i64 {
        self.0
    }

    pub fn without_fraction(self) -> Self {
        Self(whole_seconds(self.0))
    }

    #[inline]
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(MICROS_PER_DAY) as i32)
    }

    #[inline]
    pub fn time(self) -> Time {
        Time(self.0.rem_euclid(MICROS_PER_DAY))
    }
}

/// Drops the fraction of a second from a time or a timestamp.
#[inline]
pub fn whole_seconds(micros: i64) -> i64 {
    micros - micros.rem_euclid(MICROS_PER_SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_of_400_years_agrees_with_chrono() {
        for year in (0..=405).chain(1895..=2105).chain(9995..=10_000) {
            for (month, day) in (0..=17).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let date = Date::from_parts(year, month, day);
                assert_eq!(date, NaiveDate::from_ymd_opt(year, month, day).and_then(Date::from_chrono));
                assert!(date.is_none_or(|date| date.parts() == (year, month, day)));
                let later = |date: Date| date.to_chrono().checked_add_months(chrono::Months::new(day + month));
                assert_eq!(
                    date.and_then(|date| date.plus_months((day + month).into())),
                    date.and_then(later).and_then(Date::from_chrono)
                );
            }
        }
    }
}
