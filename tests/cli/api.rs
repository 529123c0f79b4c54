//! The library as a program embeds it: readers, writers, rows in memory and custom functions.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use xfm::chrono::{NaiveDate, NaiveTime};
use xfm::rust_decimal::Decimal;
use xfm::{Error, FromValue, Functions, Input, Job, Output, Row, Run, Value};

use crate::workdir::Workdir;

const COPY: &str = "source i; transformer T from i { output o { i.*; } }";

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Vec<u8>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn csv(text: &'static str) -> Run {
    Run::new().only_input(Input::reader(text.as_bytes()))
}

fn column<T: FromValue>(rows: &[Row], name: &str) -> Vec<T> {
    rows.iter().map(|row| row.get(name).unwrap()).collect()
}

/// A job that derives `X` from the column `N`.
fn deriving(expression: &str, functions: &Functions) -> Result<Job, Error> {
    let script =
        format!("source i {{ N Integer; }} transformer T from i {{ output o {{ X = {expression}; }} reject r; }}");
    Job::compile_with(&script, "job.xfm", functions)
}

#[test]
fn a_reader_and_a_writer_follow_the_scripts_options() {
    let job = Job::compile(&format!("{COPY} target o to \"unused.csv\" with (delimiter = \"|\");")).unwrap();
    let written = Shared::default();
    let run = csv("\u{FEFF}A;B\r\n1;x|y\r\n").output("o", Output::writer(io::BufWriter::new(written.clone())));
    assert_eq!(job.run(run).unwrap().rows("o"), Some(1));
    assert_eq!(*written.0.lock().unwrap(), b"A|B\n1|\"x|y\"\n");
}

#[test]
fn the_errors_of_readers_writers_and_closures_fail_the_run() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("cable cut"))
        }
    }
    let job = Job::compile(COPY).unwrap();
    let unread = job.collect(Run::new().only_input(Input::reader(b"A\n1\n".chain(Broken)))).unwrap_err();
    assert!(unread.to_string().contains("cannot read i: cable cut"), "{unread}");
    let unwritten = job.run(csv("A\n1\n").output("o", Output::writer(io::Cursor::new([0; 1])))).unwrap_err();
    assert!(unwritten.to_string().contains("cannot write `o`"), "{unwritten}");
    let refused = job.run(csv("A\n1\n").output("o", Output::rows(|_| Err("full".into())))).unwrap_err();
    assert!(
        matches!(&refused, Error::Run(error) if error.line == Some(2) && error.message.ends_with("full")),
        "{refused}"
    );
}

#[test]
fn a_reader_serves_one_run() {
    let (job, run) = (Job::compile(COPY).unwrap(), csv("A\n1\n"));
    job.collect(run.clone()).unwrap();
    assert!(job.collect(run).unwrap_err().to_string().contains("has been used already"));
}

#[test]
fn rust_values_come_back_as_they_went_in() {
    let day = NaiveDate::from_ymd_opt(2024, 2, 29).unwrap();
    let time = NaiveTime::from_hms_micro_opt(23, 59, 59, 999_999).unwrap();
    let names = ["Text", "Int", "Big", "Flag", "Real", "Money", "Day", "Clock", "Stamp", "Bytes"];
    let values: [Value; 10] = [
        "Zürich".into(),
        i64::MIN.into(),
        u64::MAX.into(),
        true.into(),
        0.1.into(),
        Decimal::MAX.into(),
        day.into(),
        time.into(),
        day.and_time(time).into(),
        vec![0_u8, 255].into(),
    ];
    let nulls = names.map(|_| Value::from(None::<i64>));
    let links =
        Job::compile(COPY).unwrap().collect(Run::new().only_input(Input::rows(names, [values, nulls]))).unwrap();
    let rows = &links["o"];
    assert_eq!(column::<Option<String>>(rows, "text"), [Some("Zürich".to_owned()), None]);
    assert_eq!(column::<Option<i64>>(rows, "Int"), [Some(i64::MIN), None]);
    assert_eq!(column::<Option<u64>>(rows, "Big"), [Some(u64::MAX), None]);
    assert_eq!(column::<Option<bool>>(rows, "Flag"), [Some(true), None]);
    assert_eq!(column::<Option<f64>>(rows, "Real"), [Some(0.1), None]);
    assert_eq!(column::<Option<Decimal>>(rows, "Money"), [Some(Decimal::MAX), None]);
    assert_eq!(column::<Option<NaiveDate>>(rows, "Day"), [Some(day), None]);
    assert_eq!(column::<Option<NaiveTime>>(rows, "Clock"), [Some(time), None]);
    assert_eq!(rows[0].get("Stamp"), Ok(day.and_time(time)));
    assert_eq!(column::<Option<Vec<u8>>>(rows, "Bytes"), [Some(vec![0, 255]), None]);
}

#[test]
fn a_value_is_never_rounded_or_invented() {
    let eval = |expression| xfm::eval(expression, &Run::new()).unwrap().0;
    assert!(eval("2.5").get::<i64>().is_err());
    assert!(eval("3000000000").get::<i32>().is_err());
    assert!(eval("2").get::<NaiveDate>().is_err());
    assert!(eval("SetNull()").get::<String>().unwrap_err().to_string().contains("Option<String>"));
    assert!(eval("1234567890123456789012345678901.5").get::<Decimal>().is_err());
    assert_eq!(
        eval("12345678901234567890123456.5000000").get(),
        Decimal::from_str_exact("12345678901234567890123456.5").map_err(|_| unreachable!())
    );
}

#[test]
fn rows_that_do_not_fit_their_columns_are_rejected_with_their_lines() {
    let job = Job::compile("source i with (reject = \"bad\") { Day Date; Cost Decimal(5,2); }").unwrap();
    let row = |year, cost| vec![Value::from(NaiveDate::from_ymd_opt(year, 1, 1)), Decimal::new(cost, 3).into()];
    let rows = [row(2024, 1500), row(10_000, 1500), row(2024, 1501), vec![]];
    let links = job.collect(Run::new().only_input(Input::rows(["Day", "Cost"], rows))).unwrap();
    assert_eq!(column::<String>(&links["i"], "Cost"), ["1.50"]);
    assert_eq!(column::<i64>(&links["bad"], "reject_line"), [3, 4, 5]);
    assert_eq!(column::<String>(&links["bad"], "reject_reason")[2], "the row has 0 values for 2 columns");
}

#[test]
fn collecting_writes_no_target_unless_asked() {
    let folder = Workdir::new();
    let job = Job::compile_as(&format!("{COPY} target o to \"o.csv\";"), folder.path("job.xfm")).unwrap();
    assert_eq!(job.collect(csv("A\n1\n")).unwrap()["O"].len(), 1);
    assert!(!folder.path("o.csv").exists());
    assert!(job.collect(csv("A\n1\n").write_targets()).unwrap().get("o").is_none());
    assert_eq!(std::fs::read_to_string(folder.path("o.csv")).unwrap(), "A\n1\n");
}

#[test]
fn one_job_runs_on_many_threads_with_state_of_its_own() {
    let job = Job::compile(
        "source i { N Integer; } transformer T from i { stage { s = s + N; } output o where LastRow() { Sum = s; } }",
    );
    let sum = |last: i64| {
        let run = Run::new().only_input(Input::rows(["N"], (1..=last).map(|n| [n])));
        column::<i64>(&job.as_ref().unwrap().collect(run).unwrap()["o"], "Sum")[0]
    };
    let sums = std::thread::scope(|scope| {
        [10, 20_000].map(|last| scope.spawn(move || sum(last))).map(|it| it.join().unwrap())
    });
    assert_eq!(sums, [55, 200_010_000]);
}

#[test]
fn an_interrupt_ends_an_endless_run_and_leaves_no_file() {
    let (folder, flag) = (Workdir::new(), Arc::new(AtomicBool::new(false)));
    let stop = flag.clone();
    let rows = (0_i64..).inspect(move |&n| stop.store(n >= 200_000, Relaxed)).map(|n| [n]);
    let run = Run::new().only_input(Input::rows(["N"], rows)).output("o", folder.path("o.csv")).interrupt(flag);
    assert!(matches!(Job::compile(COPY).unwrap().run(run), Err(Error::Interrupted)));
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn partitions_know_their_numbers_and_share_no_surrogate_key() {
    let script = "source i; transformer T from i with (first_key = 10) {
        output o { X = @PARTITIONNUM : \"/\" : @NUMPARTITIONS : \"/\" : NextSurrogateKey(); } }";
    let job = Job::compile(script).unwrap();
    let keys =
        |number| job.collect(csv("A\na\nb\n").partition(number, 3)).map(|links| column::<String>(&links["o"], "X"));
    assert_eq!(keys(0).unwrap(), ["0/3/10", "0/3/13"]);
    assert_eq!(keys(2).unwrap(), ["2/3/12", "2/3/15"]);
    assert!(matches!(keys(3), Err(Error::Usage(_))));
}

#[test]
fn custom_functions_get_typed_arguments_and_fail_their_row() {
    let functions = Functions::new()
        .pure("Half(n Decimal(9,2)) Decimal(9,1)", |arguments| match arguments[0].get::<Option<Decimal>>()? {
            Some(n) if n.is_sign_negative() => Err("it is\nnegative".into()),
            n => Ok(n.map(|n| n / Decimal::from(4) * Decimal::TWO)),
        })
        .pure("Twice(n Decimal(9,2)) VarChar(5)", |arguments| Ok(arguments[0].get::<Option<i64>>()?.map(|n| n * 2)));
    let job =
        deriving("NullToEmpty(Twice(N)) : \" \" : DecimalToString(Half(N), \"suppress_zero\")", &functions).unwrap();
    let links = job.collect(csv("N,Other\n3,a\n,a\n-1,a\n60000,a\n")).unwrap();
    assert_eq!(column::<Option<String>>(&links["o"], "X"), [Some("6 1.5".to_owned()), None]);
    let reasons = column::<String>(&links["r"], "reject_reason");
    assert!(reasons[0].ends_with("Half: it is\\nnegative") && reasons[1].contains("Twice: "), "{reasons:?}");
}

#[test]
fn a_stateful_function_is_called_in_the_order_of_the_rows() {
    let calls = AtomicI64::new(0);
    let functions = Functions::new().stateful("Ticket() BigInt", move |_| Ok(calls.fetch_add(1, Relaxed)));
    let run = Run::new().only_input(Input::rows(["N"], (0..3000).map(|n| [n]))).threads(4).block_bytes(64);
    let links = deriving("Ticket() + Ticket() - 4 * N", &functions).unwrap().collect(run).unwrap();
    assert_eq!(column::<i64>(&links["o"], "X"), [1; 3000]);
}

#[test]
fn calls_and_signatures_of_custom_functions_are_checked() {
    let error = |signatures: &[&str], call: &str| {
        let functions = signatures.iter().fold(Functions::new(), |all, signature| all.pure(*signature, |_| Ok(1)));
        deriving(call, &functions).unwrap_err().to_string()
    };
    assert!(error(&["Rate(day Date) Double"], "Rate()").contains("`Rate` takes one argument"));
    assert!(error(&["Rate(day Date) Double"], "Ratte(1)").contains("`Rate`"));
    assert!(error(&["Rate(day Date)"], "1").contains("the type of its result"));
    assert!(error(&["Rate(day Dat) Double"], "1").contains("custom function 1"));
    assert!(error(&["A() Bit = 1; function B() Bit"], "1").contains("signature"));
    assert!(error(&["A() Bit", "a() Bit"], "A()").contains("both"));
}

#[test]
fn a_bundle_runs_without_the_files_that_it_uses() {
    let (folder, functions) = (Workdir::new(), Functions::new().pure("Seven() Integer", |_| Ok(7)));
    folder.write("lib/a.xfm", "use \"b.xfm\"; function A() = B() + 1;");
    folder.write("lib/b.xfm", "function B() = Seven();");
    folder.write(
        "job.xfm",
        "use \"std/text\"; use \"lib/a.xfm\"; source i; transformer T from i { output o { X = A(); } }",
    );
    let bundle = Job::load_with(folder.path("job.xfm"), &functions).unwrap().only("T").unwrap().to_bundle();
    drop(folder);
    let links = Job::from_bundle(&bundle, &functions).unwrap().collect(csv("A\n1\n")).unwrap();
    assert_eq!(column::<i64>(&links["o"], "X"), [8]);
}
