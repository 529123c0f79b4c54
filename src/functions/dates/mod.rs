//! The functions of dates, times and timestamps. A result outside the years 1 to 9999 fails its row.

pub mod clock;
pub mod days;
pub mod formatted;
pub mod now;
pub mod zone;

use crate::value::Fault;

/// Explains a date or timestamp that the calendar does not reach.
#[inline]
fn in_calendar<T>(result: Option<T>) -> Result<T, Fault> {
    result.ok_or_else(|| Fault::overflow("the result is outside the years 1 to 9999"))
}
