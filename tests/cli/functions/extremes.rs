//! Every built-in, on the ends of every type and on NULL. Each row is either written or rejected, and NULL gives NULL.

use std::path::Path;

use xfm::internals::{Body, Builtin, Takes};
use xfm::{Error, Job, Run, Type};

use super::sample::Sample;

const NULL: &str = "<null>";
const LINKS: [&str; 3] = ["kept", "leaked", "failed"];
/// Past this many combinations of arguments, an even spread of them is tried.
const MOST_ROWS: usize = 400;
/// The same for the types of the arguments.
const MOST_CALLS: usize = 37;

/// The functions that may make something of a NULL argument.
const SEE_NULL: &[&str] =
    &["IsNull", "IsNotNull", "NullToEmpty", "NullToZero", "NullToValue", "MakeNull", "IsValidDecimal", "Matches"];

const TEXTS: &[&str] = &[
    "",
    " ",
    "a",
    "é",
    "😀东\u{301}",
    "\0",
    "\u{FD}\u{FE}",
    "0",
    "-1",
    "2147483648",
    "1e400",
    "NaN",
    ",",
    "%",
    "%yyyy%ddd",
    "'",
    "(",
    "9999-12-31",
    "0001-01-01 00:00:00",
    "23:59:60",
    "99999999999999999999999999999999999999999",
    "ééééééééééééééééééééééééééééééééé,a,,aa, ,ééééééééééééééééééééééééééééééééé",
];

const EXTREMES: &[(&str, &[&str])] = &[
    ("VarChar", TEXTS),
    (
        "BigInt",
        &[
            "0",
            "1",
            "-1",
            "2",
            "39",
            "65",
            "256",
            "10000",
            "2147483647",
            "-2147483648",
            "4294967296",
            "9223372036854775807",
            "-9223372036854775808",
        ],
    ),
    ("BigInt unsigned", &["0", "1", "9223372036854775808", "18446744073709551615"]),
    (
        "Double",
        &["0", "-0", "0.5", "-1", "86400", "1e19", "5e-324", "1.7976931348623157e308", "-1.7976931348623157e308"],
    ),
    (
        "Decimal(38,0)",
        &["0", "-1", "99991231", "99999999999999999999999999999999999999", "-99999999999999999999999999999999999999"],
    ),
    ("Decimal(38,38)", &["0", "0.00000000000000000000000000000000000001", "-0.99999999999999999999999999999999999999"]),
    ("Date", &["0001-01-01", "2024-02-29", "9999-12-31"]),
    ("Time(6)", &["00:00:00", "23:59:59.999999"]),
    ("Timestamp(6)", &["0001-01-01 00:00:00", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999"]),
    ("VarBinary", &["00", "ff", "c3a9"]),
];

/// A column's type, and the fields to try in it.
#[derive(Clone)]
struct Column {
    ty: &'static str,
    fields: Vec<String>,
}

fn columns_where(wanted: impl Fn(&str) -> bool) -> Vec<Column> {
    let column = |&(ty, fields): &(_, &[&str])| Column {
        ty,
        fields: fields.iter().chain([&NULL]).map(|&field| field.to_owned()).collect(),
    };
    EXTREMES.iter().filter(|(ty, _)| wanted(ty)).map(column).collect()
}

/// For each argument, the columns that could be passed.
fn choices(builtin: &Builtin, sample: Option<&Sample>) -> Vec<Vec<Column>> {
    let mut choices: Vec<_> = match &builtin.body {
        Body::Native(native) => {
            let columns = |param: &xfm::internals::Param| match param.kind.takes {
                Takes::Type(ty) => {
                    columns_where(|name| name.trim_end_matches("(6)") == ty.to_string().trim_end_matches("(6)"))
                }
                Takes::Exact | Takes::Nothing => {
                    columns_where(|name| name.starts_with("Decimal") || ["Double", "VarChar"].contains(&name))
                }
            };
            native.arguments().map(columns).collect()
        }
        _ => builtin.argument_labels().iter().map(|_| columns_where(|_| true)).collect(),
    };
    // A call with a bad format or option ends early, so the example's own argument comes up as often as all the others.
    for (columns, argument) in choices.iter_mut().zip(sample.iter().flat_map(|sample| &sample.arguments)) {
        let value =
            xfm::eval(argument.source, &Run::new()).map_or(argument.source.to_owned(), |(value, _)| value.to_string());
        for column in columns.iter_mut().filter(|column| column.ty == Type::TEXT.to_string()) {
            column.fields.extend(vec![value.clone(); TEXTS.len()]);
        }
    }
    choices
}

/// One item from each list, in every way, or in `most` ways.
fn combinations<T: Clone>(lists: &[Vec<T>], most: usize) -> Vec<Vec<T>> {
    const PRIME: u128 = (1 << 61) - 1;
    let total: usize = lists.iter().map(Vec::len).product();
    let combination = |number: usize| {
        let mut rest = (number as u128 * PRIME % total as u128) as usize;
        let pick = |list: &Vec<T>| {
            let item = list[rest % list.len()].clone();
            rest /= list.len();
            item
        };
        lists.iter().map(pick).collect()
    };
    (0..total.min(most)).map(combination).collect()
}

/// Whether the call compiles for these types.
fn try_call(name: &str, columns: &[Column], folder: &Path) -> bool {
    let rows = combinations(&columns.iter().map(|column| column.fields.clone()).collect::<Vec<_>>(), MOST_ROWS);
    let names: Vec<String> = (0..columns.len()).map(|index| format!("c{index}")).collect();
    let declared: String = names.iter().zip(columns).map(|(name, column)| format!("{name} {}; ", column.ty)).collect();
    let mut writer = csv::Writer::from_path(folder.join("in.csv")).unwrap();
    for row in &rows {
        writer.write_record(row.iter().map(String::as_str).chain(["1"])).unwrap();
    }
    writer.flush().unwrap();

    let call = format!("{name}({})", names.join(", "));
    let any_null: String = names.iter().map(|name| format!("IsNull({name}) Or ")).collect();
    ["false", "true"].into_iter().all(|lossy| {
        let script = format!(
            r#"source rows from "in.csv" with (header = false, delimiter = ",", null = "{NULL}") {{ {declared} One Bit; }}
            transformer Call from rows with (lossy = {lossy}) {{
                output kept {{ Result = {call}; }}
                output leaked where ({any_null} 0) And IsNotNull({call}) {{ One; }}
                reject failed;
            }}"#
        );
        let Ok(job) = Job::compile_as(&script, folder.join("job.xfm")) else { return false };
        match job.run(LINKS.into_iter().fold(Run::new().threads(1), |run, link| run.output(link, "/dev/null"))) {
            Ok(summary) => {
                let [kept, leaked, failed] = LINKS.map(|link| summary.rows(link).unwrap());
                assert_eq!(kept + failed, rows.len() as u64, "{script}");
                // Under `lossy` a default stands in for a call that has an invalid argument before its NULL.
                assert!(leaked == 0 || lossy == "true" || SEE_NULL.contains(&name), "{script}");
            }
            Err(Error::Run(_)) if name == "ForceError" => {}
            Err(error) => panic!("{script}\n{error}"),
        }
        true
    })
}

#[test]
fn no_argument_makes_a_function_panic_or_lose_a_row() {
    let (folder, samples) = (tempfile::tempdir().unwrap(), Sample::all());
    for builtin in xfm::internals::builtins().filter(|builtin| super::runs_on_one_row(builtin)) {
        println!("{}", builtin.name);
        let sample = samples.iter().find(|sample| sample.name == builtin.name);
        let compiled = combinations(&choices(builtin, sample), MOST_CALLS)
            .iter()
            .filter(|columns| try_call(builtin.name, columns, folder.path()))
            .count();
        assert!(compiled > 0, "no call of {} compiled", builtin.name);
    }
}
