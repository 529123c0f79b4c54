//! Seeded comparisons of whole jobs: with the `csv` crate as a reader, and with themselves.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use xfm::{Job, Run};

use crate::workdir::{Workdir, seeded};

const TYPED: &str = "{ N BigInt; D Decimal(30,3); F Double; Day Date; At Timestamp(6); Note VarChar; }";
const STYLES: &[&str] = &[
    "delimiter = ';', decimal_mark = ',', date_format = '%dd.%mm.%yyyy', encoding = 'iso-8859-15'",
    "decimal_mark = ',', null = 'NULL', timestamp_format = '%yyyy%mm%dd %hh%nn%ss.6'",
    "delimiter = '-', encoding = 'utf-16'",
];

fn copy(script: &str, input: &[u8]) -> Vec<u8> {
    let folder = Workdir::new();
    let path = |name| folder.path(name).display().to_string();
    folder.write("in.csv", input);
    Job::compile(script).unwrap().run(Run::new().only_input(path("in.csv")).output("s", path("out.csv"))).unwrap();
    fs::read(folder.path("out.csv")).unwrap()
}

fn records(bytes: &[u8]) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(bytes).into_records().collect::<Result<_, _>>().unwrap()
}

/// Three fields as a person might type them: bare with stray quotes, or quoted around anything.
fn untidy_line() -> impl Strategy<Value = String> {
    let field = || "[aé][a \"]{0,4}|\"([a,é \r\n]|\"\"){0,5}\"";
    (field(), prop_oneof![field(), ""], field(), select(&["\n", "\r\n", "\r", "\n\n"][..]))
        .prop_map(|(first, second, third, end)| format!("{first},{second},{third}{end}"))
}

/// A row of [`TYPED`] in the standard spelling.
fn standard_row() -> impl Strategy<Value = String> {
    const DAY: &str = "[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])";
    let text = |pattern: String| prop::string::string_regex(&pattern).unwrap();
    let rest = text(format!(
        "(-?[1-9][0-9]{{0,26}}\\.[0-9]{{3}})?,(-?[1-9][0-9]{{0,5}}\\.[0-9]{{0,5}}[1-9])?,({DAY})?,\
         ({DAY} [01][0-9]:[0-5][0-9]:[0-5][0-9]\\.[0-9]{{6}})?,[-a;€ ]{{0,5}}"
    ));
    (any::<i64>(), rest).prop_map(|(number, rest)| format!("{number},{rest}\n"))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn fields_are_those_that_the_csv_crate_reads(lines in prop::collection::vec(untidy_line(), 0..20)) {
        let input = "x,y,z\n".to_owned() + &lines.concat();
        prop_assert_eq!(records(&copy("source s { x VarChar; }", input.as_bytes())), records(input.as_bytes()));
    }

    #[test]
    fn typed_values_come_back_from_any_style(rows in prop::collection::vec(standard_row(), 0..20), style in select(STYLES)) {
        let standard = "N,D,F,Day,At,Note\n".to_owned() + &rows.concat();
        let written = copy(&format!("source s {TYPED} target s with ({style}, padded = true);"), standard.as_bytes());
        let read = copy(&format!("source s with ({style}) {TYPED}"), &written);
        prop_assert_eq!(String::from_utf8(read).unwrap(), standard);
    }
}
