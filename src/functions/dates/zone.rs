//! Time zones, as fixed offsets from UTC. A place's changes of clock are not known.

use super::{clock, days};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Int, Out, Prepare, Prepared};
use crate::value::calendar::{MICROS_PER_SECOND, Timestamp};
use crate::value::{Fault, Fraction, iso, quoted};

pub const BUILTINS: &[Builtin] = &[Builtin::new(
    "ConvertTimeZone",
    native!((|year, month, day, hour, minute, second, from, to, out| {
        convert(Timestamp::new(days::from_parts(year, month, day)?, clock::from_parts(hour, minute, second, 0)?), from, to, out)
    })(
        year: Int, month: Int, day: Int, hour: Int, minute: Int, second: Int,
        from: Prepared<Zone>, to: Prepared<Zone>, out: Out
    ) -> Built),
)
.doc(
    "The same instant in the zone `to`, as text. A zone is an offset such as \"+05:30\", or an abbreviation such as \
     \"UTC\", \"CET\" or \"PDT\", which is the same offset all year. AST and CST are North America's, BST is \
     Britain's and IST is India's.",
)
.unconfirmed("which abbreviations there are, and that they are fixed; offsets are xfm's own")
.examples(&[
    (r#"ConvertTimeZone(2024, 12, 31, 18, 0, 0, "EST", "CET")"#, "2025-01-01 00:00:00"),
    (r#"ConvertTimeZone(2024, 7, 1, 12, 0, 0, "+05:45", "utc")"#, "2024-07-01 06:15:00"),
    (r#"ConvertTimeZone(2024, 7, 1, 12, 0, 0, "UTC", "-03:30")"#, "2024-07-01 08:30:00"),
])];

/// Each offset, and the abbreviations that stand for it.
const ZONES: &[(&str, &[&str])] = &[
    ("-10:00", &["HST"]),
    ("-09:00", &["AKST"]),
    ("-08:00", &["PST", "AKDT"]),
    ("-07:00", &["MST", "PDT"]),
    ("-06:00", &["CST", "MDT"]),
    ("-05:00", &["EST", "CDT"]),
    ("-04:00", &["AST", "EDT"]),
    ("-03:30", &["NST"]),
    ("-03:00", &["ADT", "BRT"]),
    ("-02:30", &["NDT"]),
    ("+00:00", &["UTC", "GMT", "WET", "Z"]),
    ("+01:00", &["CET", "BST", "WEST", "WAT"]),
    ("+02:00", &["EET", "CEST", "SAST", "CAT"]),
    ("+03:00", &["EEST", "MSK", "EAT"]),
    ("+05:00", &["PKT"]),
    ("+05:30", &["IST"]),
    ("+07:00", &["ICT", "WIB"]),
    ("+08:00", &["HKT", "SGT", "AWST"]),
    ("+09:00", &["JST", "KST"]),
    ("+09:30", &["ACST"]),
    ("+10:00", &["AEST"]),
    ("+10:30", &["ACDT"]),
    ("+11:00", &["AEDT"]),
    ("+12:00", &["NZST"]),
    ("+13:00", &["NZDT"]),
];

struct Zone {
    minutes_east: i64,
}

impl Prepare for Zone {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let name = text.trim_ascii();
        let known = ZONES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        Self::from_offset(known.map_or(name, |(offset, _)| offset)).ok_or_else(|| {
            let advice = "write an abbreviation such as \"CET\", or an offset such as \"+01:00\"";
            Fault::invalid(format!("{} is not a known time zone; {advice}", quoted(text)))
        })
    }
}

impl Zone {
    fn from_offset(text: &str) -> Option<Self> {
        let &[sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] = text.as_bytes() else { return None };
        let (hours, minutes) = (iso::pair(h1, h2)?, iso::pair(m1, m2)?);
        let size = i64::from(hours * 60 + minutes);
        (hours < 24 && minutes < 60).then_some(Self { minutes_east: if sign == b'-' { -size } else { size } })
    }
}

fn convert(local: Timestamp, from: &Zone, to: &Zone, out: &mut String) -> Result<(), Fault> {
    let moved = clock::plus_micros(local, (to.minutes_east - from.minutes_east) * 60 * MICROS_PER_SECOND)?;
    iso::write_timestamp(out, moved, Fraction::None);
    Ok(())
}
