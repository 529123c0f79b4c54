use proptest::prelude::*;

use crate::value::calendar::{Date, MICROS_PER_DAY, Timestamp};
use crate::value::{Fraction, TemporalFormat, iso};

const DATES: &[&str] = &[
    "%yyyy-%mm-%dd",
    "%dd%mm%yyyy",
    "%d.%m.%yyyy",
    "%(d,s)/%(m,s)/%yyyy",
    "%(m,v)/%(d,v)/%yyyy",
    "%yyyy%ddd",
    "%yyyy %(ddd,s)",
    "%(ddd,v) of %yyyy",
    "%yyyy年%mm月%dd日",
    "%eee %mmm %dd %yyyy",
    "%eeee, %d %mmmm %yyyy",
    "%(eee,u)%(mmm,w)%dd%yyyy",
    "%(mmmm,-9)%(eeee, +10, u)%dd%yyyy",
    "%(mmmm,+4,t)%dd%%%yyyy",
    "%yyyy%mm%dd %e %E W%WW %(W,s) %W",
];

/// Each with the microseconds in its smallest step.
const TIMES: &[(&str, i64)] = &[
    ("%hh:%nn:%ss", 1_000_000),
    ("%h.%n.%s", 1_000_000),
    ("%(h,s):%(n,s):%(s,s)", 1_000_000),
    ("%HH%nn %aa", 60_000_000),
    ("%(aa,u) %(H,v):%nn:%s.1", 100_000),
    ("%hh%nn%(ss.4,c)", 100),
    ("%hh:%nn:%(ss.6,s,C)", 1),
    ("%hh%nn%ss%SSS", 1000),
    ("%hh%nn%ss+%(SSSSSS,v)", 1),
];

fn format(source: &str) -> TemporalFormat {
    TemporalFormat::compile(source).expect("the format is valid")
}

fn moment(text: &str) -> Timestamp {
    iso::parse_timestamp(text.as_bytes()).expect("the timestamp is valid")
}

fn written(format: &TemporalFormat, moment: Timestamp) -> String {
    let mut out = String::new();
    format.write(&mut out, moment);
    out
}

fn any_moment() -> impl Strategy<Value = Timestamp> {
    (Date::FIRST.days() * MICROS_PER_DAY..(Date::LAST.days() + 1) * MICROS_PER_DAY)
        .prop_filter_map("in the calendar", Timestamp::from_micros)
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn every_format_reads_what_it_writes(
        moment in any_moment(),
        date in prop::sample::select(DATES),
        (time, step) in prop::sample::select(TIMES),
    ) {
        let format = format(&format!("{date} {time}"));
        let text = written(&format, moment);
        let expected = Timestamp::from_micros(moment.micros() - moment.micros().rem_euclid(step));
        prop_assert_eq!(format.parse(&text), expected.zip(Some("")), "{}", text);
    }

    #[test]
    fn the_default_form_agrees_with_its_format(moment in any_moment()) {
        let mut text = String::new();
        iso::write_timestamp(&mut text, moment, Fraction::Micros);
        prop_assert_eq!(&text, &written(&format("%yyyy-%mm-%dd %hh:%nn:%ss.6"), moment));
        prop_assert_eq!(iso::parse_timestamp(text.as_bytes()), Some(moment));
    }

    #[test]
    fn a_short_year_falls_in_its_hundred(first in 1..9900_i32, offset in 0..100_i32) {
        let (format, moment) = (format(&format!("%{first:04}yy")), moment(&format!("{:04}-01-01", first + offset)));
        let text = written(&format, moment);
        prop_assert_eq!(format.parse(&text), Some((moment, "")));
    }

    #[test]
    fn what_is_left_over_is_the_end_of_the_text(
        source in r"(%\(?(1950)?[ymdehHnsSaW]{1,4}(\.[0-7])?(,[svuc]|,[-+][0-9])?\)?|[é :%]){1,3}",
        text in "[0-2 é:JanM]{0,9}",
        moment in any_moment(),
    ) {
        let Ok(format) = TemporalFormat::compile(&source) else { return Ok(()) };
        for text in [text, written(&format, moment)] {
            prop_assert!(format.parse(&text).is_none_or(|(_, rest)| text.ends_with(rest)));
        }
    }
}

#[test]
fn each_tag_is_written() {
    let sunday = moment("2021-01-03 00:05:09.012999");
    for (source, expected) in [
        ("%d %dd %ddd|%(d,s)|%(ddd,s)|%(ddd,v)", "03 03 003| 3|  3|3"),
        ("%m %mm %mmm %mmmm %(mmm,u) %(mmmm,w)", "01 01 Jan January JAN january"),
        ("%(mmmm,-9)|%(mmmm,+9)|%(mmmm,-4)", "January  |  January|Janu"),
        ("%yy %1950yy %yyyy", "21 21 2021"),
        ("%e %E %eee %eeee %W %WW", "1 7 Sun Sunday 53 53"),
        ("%h %hh %H %HH %aa %(aa,u)", "00 00 12 12 am AM"),
        ("%hhh%nn %s %ss.3 %(ss.2,c) %ss.0 %SSS %SSSSSS 100%%", "00h05 09 09.012 09,01 09 012 012999 100%"),
    ] {
        assert_eq!(written(&format(source), sunday), expected);
    }
}

#[test]
fn reading_fills_in_and_leaves_over() {
    for (source, text, expected, rest) in [
        ("%yyyy%mm", "202402", "2024-02-01", ""),
        ("%dd%mmm%yy", "09feb24", "1924-02-09", ""),
        ("%yyyy-%mm-%dd", "2024-02-09 17:45", "2024-02-09", " 17:45"),
        ("%yyyy%(h,s)", "1958 20", "1958-01-01 20:00:00", ""),
        ("%hh:%nn:%ss.3", "17:45:09", "1970-01-01 17:45:09", ""),
        ("%hh:%nn:%ss.3", "17:45:09.5Z", "1970-01-01 17:45:09.5", "Z"),
        ("%hh:%nn %aa", "05:45 PM", "1970-01-01 17:45:00", ""),
        ("%H:%nn %aa", "12:00 am", "1970-01-01 00:00:00", ""),
    ] {
        assert_eq!(format(source).parse(text), Some((moment(expected), rest)), "{text}");
    }
}

#[test]
fn text_that_does_not_fit() {
    for (source, texts) in [
        ("%yyyy-%mm-%dd", &["2007-8-9", "0000-01-01", "2023-02-29", "2024-13-01", "2024/01/01", "2024-01", ""][..]),
        ("%yyyy%ddd", &["2023366", "2024000"]),
        ("%hh:%nn:%ss", &["24:00:00", "23:60:00", "23:59:60"]),
        ("%HH %aa", &["00 am", "13 pm", "11 xm"]),
        ("%hh %aa", &["13 am", "00 pm"]),
        ("%(yyyy,s)", &["24"]),
        ("%(mmmm,-2)", &["Ju"]),
    ] {
        for text in texts {
            assert_eq!(format(source).parse(text), None, "{text}");
        }
    }
}

#[test]
fn a_rest_that_changes_the_meaning_is_noticed() {
    assert!(format("%dd/%mm/%yy").stops_too_early("24"));
    assert!(format("%hh:%nn").stops_too_early(" PM"));
    assert!(!format("%yyyy%mm%dd").stops_too_early("174509"));
    assert!(!format("%yyyy-%mm-%dd").stops_too_early(" 17:45:09"));
}

#[test]
fn mistakes_are_explained() {
    for (source, advice) in [
        ("YYYY-MM-DD", "%yyyy-%mm-%dd"),
        ("%Y-%m-%d", "write %yyyy"),
        ("%yyy%mm", "write %yyyy"),
        ("%yyyy-%MM-%dd", "%mm for the month"),
        ("%yyyy-%mm-%dd %hh:%mm:%ss", "minutes are %nn"),
        ("%hh24:%nn", "write %hh"),
        ("%ss.9", "at most 6"),
        ("%(dd,u)", "no option `u`"),
        ("%(dd", "no `)`"),
        ("%2000mm", "only yy"),
        ("%dd%", "%%"),
    ] {
        let fault = TemporalFormat::compile(source).expect_err(source);
        assert!(fault.message().contains(advice), "{}", fault.message());
    }
    for source in ["%dd/%mm", "%yyyy-W%WW-%E", "%yyyy-%nn-%dd"] {
        assert!(format(source).check_reads_date().is_err(), "{source}");
    }
}
