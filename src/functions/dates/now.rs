//! The clock, which is read once when a job starts.

use crate::functions::builtin::native;
use crate::functions::kinds::{self, Built, Env, Optional, Out, Text, TimeMicros, TimestampMicros};
use crate::functions::{Builtin, Environment};
use crate::value::calendar::Timestamp;
use crate::value::{Fault, TemporalFormat};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("CurrentDate", native!((|job| now(job).date())(job: Env) -> kinds::Date))
        .doc("The local date when the job started. `--now` sets the clock.")
        .examples(&[("CurrentDate()", "2024-03-01")]),
    Builtin::new(
        "CurrentTime",
        native!((|_, job| now(job).without_fraction().time())(ignored: Optional<Text>, job: Env) -> kinds::Time),
    )
    .doc("The local time when the job started, in whole seconds. It is the same on every row.")
    .unconfirmed("that it does not move between rows, and that the argument changes nothing")
    .examples(&[("CurrentTime()", "09:05:00")]),
    Builtin::new("CurrentTimeMS", native!((|job| now(job).time())(job: Env) -> TimeMicros))
        .doc("As `CurrentTime`, with microseconds.")
        .examples(&[("CurrentTimeMS()", "09:05:00.250000")]),
    Builtin::new(
        "CurrentTimestamp",
        native!((|_, job| now(job).without_fraction())(ignored: Optional<Text>, job: Env) -> kinds::Timestamp),
    )
    .doc("As `CurrentTime`, with the date.")
    .examples(&[("CurrentTimestamp()", "2024-03-01 09:05:00")]),
    Builtin::new("CurrentTimestampMS", native!(now(job: Env) -> TimestampMicros))
        .doc("As `CurrentTimestamp`, with microseconds.")
        .examples(&[("CurrentTimestampMS()", "2024-03-01 09:05:00.250000")]),
    Builtin::new("TimeDate", native!(time_and_date(job: Env, out: Out) -> Built))
        .doc("The time and date when the job started, as text.")
        .examples(&[("TimeDate()", "09:05:00 01 Mar 2024")]),
];

fn now(job: &Environment) -> Timestamp {
    job.run.now
}

fn time_and_date(job: &Environment, out: &mut String) -> Result<(), Fault> {
    TemporalFormat::compile("%hh:%nn:%ss %dd %mmm %yyyy").map(|format| format.write(out, now(job)))
}
