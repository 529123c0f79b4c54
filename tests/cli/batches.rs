//! Arrow batches into and out of a job.

use std::sync::Arc;

use xfm::arrow_array::cast::AsArray;
use xfm::arrow_array::types::Int64Type;
use xfm::arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchIterator, RecordBatchReader};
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
