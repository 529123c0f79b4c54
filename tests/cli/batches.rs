//! Arrow batches into and out of a job.

use std::sync::Arc;

use xfm::arrow_array::cast::AsArray;
use xfm::arrow_array::types::Int64Type;
use xfm::arrow_array::{
    ArrayRef, Int64Array, LargeStringArray, RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray,
    StringViewArray,
};
use xfm::{Error, Event, Input, Job, Run};

use crate::workdir::Workdir;

const DIVIDE: &str = "source i { N Integer; } transformer T from i { output o { X = Div(100, N); } }";

fn batches(columns: &[(&str, &[i64])], times: usize) -> impl RecordBatchReader + Send + use<> {
    let arrays = columns.iter().map(|(name, values)| (name, Arc::new(Int64Array::from(values.to_vec())) as ArrayRef));
    let batch = RecordBatch::try_from_iter(arrays).unwrap();
    RecordBatchIterator::new(std::iter::repeat_n(batch.clone(), times).map(Ok), batch.schema())
}

#[test]
fn a_stream_gives_schemas_then_batches_then_the_summary() {
    let run = Run::new().only_input(Input::batches(batches(&[("n", &[5, 50])], 2)));
    let show = |event| match event {
        Event::Schema(link, schema) => format!("{link} {}", schema.field(0).data_type()),
        Event::Batch(link, batch) => {
            format!("{link} {:?}", batch.column(0).as_primitive::<Int64Type>().values().to_vec())
        }
        Event::Done(summary) => format!("{:?}", summary.rows("o")),
    };
    let events: Vec<String> =
        Job::compile(DIVIDE).unwrap().stream(run).unwrap().map(Result::unwrap).map(show).collect();
    assert_eq!(events, ["o Int64", "o [20, 2]", "o [20, 2]", "Some(4)"]);
}

#[test]
fn a_failure_ends_a_stream_and_names_the_line_that_was_given() {
    let line_of = |input| match Job::compile(DIVIDE).unwrap().stream(Run::new().only_input(input)).unwrap().last() {
        Some(Err(Error::Run(error))) => error.line,
        other => panic!("{other:?}"),
    };
    assert_eq!(line_of(Input::batches(batches(&[("N", &[1, 0])], 1))), Some(3));
    assert_eq!(line_of(Input::numbered_batches(batches(&[("N", &[1, 0]), ("N", &[70, 41])], 1))), Some(41));
}

#[test]
fn dropping_a_stream_stops_its_run_and_commits_nothing() {
    let folder = Workdir::new();
    let run =
        Run::new().only_input(Input::batches(batches(&[("N", &[1])], usize::MAX))).output("i", folder.path("i.csv"));
    assert_eq!(Job::compile(DIVIDE).unwrap().stream(run).unwrap().take(100).count(), 100);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

/// Each row's `T`, or the line of the failure, when every kind of text array is read from its fourth value on.
fn texts_through(script: &str, texts: &[Option<String>]) -> [Result<Vec<Option<String>>, Option<u64>>; 3] {
    let arrays: [ArrayRef; 3] = [
        Arc::new(StringArray::from_iter(texts)),
        Arc::new(LargeStringArray::from_iter(texts)),
        Arc::new(StringViewArray::from_iter(texts.iter().map(Option::as_deref))),
    ];
    arrays.map(|array| {
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..texts.len() as i64));
        let batch = RecordBatch::try_from_iter([("T", array), ("N", numbers)]).unwrap().slice(3, texts.len() - 3);
        let input = Input::batches(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()));
        let mut found = Vec::new();
        for event in Job::compile(script).unwrap().stream(Run::new().only_input(input).block_bytes(4200)).unwrap() {
            match event {
                Ok(Event::Batch(_, batch)) => {
                    found.extend(batch["T"].as_string::<i32>().iter().map(|text| text.map(str::to_owned)));
                }
                Ok(_) => {}
                Err(Error::Run(error)) => return Err(error.line),
                Err(other) => panic!("{other}"),
            }
        }
        Ok(found)
    })
}

#[test]
fn a_column_that_is_copied_whole_keeps_its_values_and_its_checks() {
    let text = |row: usize| (row % 7 != 6).then(|| "é".repeat(row % 2) + &"x".repeat(row % 40));
    let texts: Vec<_> = (0..400).map(text).collect();
    let even = "source i; transformer X from i { output o where Mod(N, 2) = 0 { T; } }";
    for (script, expected) in [
        ("source i;", Ok(texts[3..].to_vec())),
        (even, Ok(texts[4..].iter().step_by(2).cloned().collect())),
        ("source i { T VarChar(40); }", Ok(texts[3..].to_vec())),
        ("source i { T VarChar(39); }", Err(Some(38))),
        ("source i { T VarChar not null; }", Err(Some(5))),
    ] {
        texts_through(script, &texts).iter().for_each(|found| assert_eq!(*found, expected, "{script}"));
    }
}
