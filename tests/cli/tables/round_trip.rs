//! Rows of every type go from CSV to each format and back, and must return as they were.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use xfm::{Job, Run};

use crate::workdir::Workdir;

const NULL: &str = "<none>";

type Values = BoxedStrategy<String>;

fn integers(least: i128, most: i128) -> Values {
    prop_oneof![Just(least), Just(most), Just(0), least..=most].prop_map(|value| value.to_string()).boxed()
}

fn decimals(digits: u32, scale: usize) -> Values {
    let most = 10_i128.pow(digits) - 1;
    let spell = move |value: i128| {
        let digits = format!("{:01$}", value.abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        format!("{}{whole}{}{fraction}", if value < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
    };
    let of_any_length = (-most..=most, 0..digits).prop_map(|(value, dropped)| value / 10_i128.pow(dropped));
    let round = (-9..=9_i128, 0..digits).prop_map(|(digit, zeros)| digit * 10_i128.pow(zeros));
    prop_oneof![Just(most), Just(-most), of_any_length, round].prop_map(spell).boxed()
}

fn dates() -> Values {
    let any = (prop_oneof![1..=9999, 1899..=1901, 1969..=2040], 1..=12, 1..=28);
    let edges = prop::sample::select(vec![(1, 1, 1), (1900, 2, 28), (1900, 3, 1), (2000, 2, 29), (9999, 12, 31)]);
    prop_oneof![any, edges].prop_map(|(year, month, day)| format!("{year:04}-{month:02}-{day:02}")).boxed()
}

fn times(micros: bool) -> Values {
    let fractions =
        prop_oneof![Just(0), Just(999_999), 0..1_000_000_u32, (0..1000_u32).prop_map(|millis| millis * 1000)];
    let spell = move |(second, fraction): (u32, u32)| {
        let fraction = if micros { format!(".{fraction:06}") } else { String::new() };
        format!("{:02}:{:02}:{:02}{fraction}", second / 3600, second / 60 % 60, second % 60)
    };
    (prop_oneof![Just(0), Just(86_399), 0..86_400_u32], fractions).prop_map(spell).boxed()
}

fn timestamps(micros: bool) -> Values {
    (dates(), times(micros)).prop_map(|(date, time)| format!("{date} {time}")).boxed()
}

fn matching(pattern: &str) -> Values {
    prop::string::string_regex(pattern).unwrap().boxed()
}

fn texts() -> Values {
    let awkward = ["", " ", "007", "1e5", "=1+2", "#N/A", "\\N", "\\.", "null", "_x0041_", "a\r\nb\r", "2024-01-31"];
    prop_oneof![
        prop::sample::select(awkward.to_vec()).prop_map(String::from),
        matching("[^\0]{0,12}"),
        matching("[\x01-\x7F]{0,20}")
    ]
    .boxed()
}

fn columns() -> Vec<(&'static str, Values)> {
    use prop::num::{f32, f64};
    let floats = f32::POSITIVE | f32::NEGATIVE | f32::NORMAL | f32::SUBNORMAL;
    let doubles = f64::POSITIVE | f64::NEGATIVE | f64::NORMAL | f64::SUBNORMAL;
    vec![
        ("Bit", integers(0, 1)),
        ("TinyInt", integers(i8::MIN.into(), i8::MAX.into())),
        ("SmallInt", integers(i16::MIN.into(), i16::MAX.into())),
        ("Integer", integers(i32::MIN.into(), i32::MAX.into())),
        ("BigInt", integers(i64::MIN.into(), i64::MAX.into())),
        ("TinyInt unsigned", integers(0, u8::MAX.into())),
        ("SmallInt unsigned", integers(0, u16::MAX.into())),
        ("Integer unsigned", integers(0, u32::MAX.into())),
        ("BigInt unsigned", integers(0, u64::MAX.into())),
        ("Decimal(1,0)", decimals(1, 0)),
        ("Decimal(9,2)", decimals(9, 2)),
        ("Decimal(18,4)", decimals(18, 4)),
        ("Decimal(38,0)", decimals(38, 0)),
        ("Decimal(38,10)", decimals(38, 10)),
        ("Decimal(38,38)", decimals(38, 38)),
        ("Float", prop_oneof![floats, -1e3..1e3_f32].prop_map(|value| format!("{value:e}")).boxed()),
        ("Double", prop_oneof![doubles, -1e19..1e19, -1e3..1e3].prop_map(|value| format!("{value:e}")).boxed()),
        ("Char(3)", matching("[a-zé][a-z ]{2}")),
        ("VarChar(20)", texts()),
        ("VarChar", texts()),
        ("VarBinary", matching("([0-9a-f]{2}){1,9}")),
        ("Date", dates()),
        ("Time", times(false)),
        ("Time(6)", times(true)),
        ("Timestamp", timestamps(false)),
        ("Timestamp(6)", timestamps(true)),
    ]
}

/// One spelling for each value. With no column block, a time has its decimals only where they are not zero.
fn normal(ty: &str, text: &str) -> String {
    match ty {
        _ if text == NULL => text.to_owned(),
        "Float" => format!("{:e}", text.parse::<f32>().unwrap()),
        "Double" => format!("{:e}", text.parse::<f64>().unwrap()),
        "Time(6)" | "Timestamp(6)" => text.trim_end_matches(".000000").to_owned(),
        _ => text.to_owned(),
    }
}

/// `place` is the location, given a scratch folder. A format that `states_types` is also read with no column block.
fn survives(place: impl Fn(&Workdir) -> String, states_types: bool) {
    let (types, values): (Vec<_>, Vec<_>) = columns().into_iter().unzip();
    let names: Vec<_> = (0..types.len()).map(|index| format!("C{index}")).collect();
    let block: String = names.iter().zip(&types).map(|(name, ty)| format!("{name} {ty}; ")).collect();
    let compile = |script: String| Job::compile(&script).unwrap();
    let write = compile(format!("source t with (null = '{NULL}') {{ {block} }} target t with (mode = 'replace');"));
    let read = |block: &str| compile(format!("source t {block} target t with (null = '{NULL}');"));
    let reads: Vec<_> = [read(&format!("{{ {block} }}"))].into_iter().chain(states_types.then(|| read(";"))).collect();

    let row: Vec<_> = values.into_iter().map(|values| prop_oneof![1 => Just(NULL.to_owned()), 6 => values]).collect();
    let config = Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let cases = (prop::collection::vec(row, 0..60), 1..4_usize, prop::sample::select(vec![1, 3000, 1 << 17]));
    let outcome =
        TestRunner::new(Config { max_shrink_iters: 0, ..config }).run(&cases, |(rows, threads, block_bytes)| {
            let folder = Workdir::new();
            let [before, after] = ["before.csv", "after.csv"].map(|name| folder.path(name).display().to_string());
            let mut file = csv::Writer::from_path(&before).unwrap();
            [&names].into_iter().chain(&rows).for_each(|row| file.write_record(row).unwrap());
            drop(file);
            let run = |from: &str, to: &str| {
                Run::new().only_input(from).output("t", to).threads(threads).block_bytes(block_bytes)
            };
            write.run(run(&before, &place(&folder))).unwrap();
            for read in &reads {
                read.run(run(&place(&folder), &after)).unwrap();
                let returned: Vec<_> =
                    csv::Reader::from_path(&after).unwrap().into_records().map(Result::unwrap).collect();
                prop_assert_eq!(returned.len(), rows.len());
                for (returned, sent) in returned.iter().zip(&rows) {
                    for ((returned, sent), ty) in returned.iter().zip(sent).zip(&types) {
                        prop_assert_eq!(normal(ty, returned), normal(ty, sent), "{}", ty);
                    }
                }
            }
            Ok(())
        });
    // The rows themselves are too many to be of use in the message.
    if let Err(TestError::Fail(why, _) | TestError::Abort(why)) = outcome {
        panic!("{why}");
    }
}

fn file(name: &str) -> impl Fn(&Workdir) -> String {
    move |folder| folder.path(name).display().to_string()
}

#[test]
fn json_lines() {
    survives(file("t.jsonl"), false);
}

#[test]
#[cfg(feature = "parquet")]
fn parquet() {
    survives(file("t.parquet"), true);
}

#[test]
#[cfg(feature = "excel")]
fn excel() {
    survives(file("t.xlsx"), false);
}

#[test]
#[cfg(feature = "sqlite")]
fn sqlite() {
    survives(file("t.sqlite"), true);
}

#[test]
#[cfg(feature = "postgres")]
#[ignore = "needs the server that .ci/checks/tables starts"]
fn postgres() {
    let url = std::env::var("XFM_TEST_POSTGRES").expect("the URL of a scratch database");
    survives(|_| format!("{url}?table=round_trip"), true);
}
