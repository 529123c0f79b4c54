//! Feeds a source from streams of record batches.
//!
//! Each column may come from a stream of its own. Threads then decode different columns' next batches at the same time,
//! between blocks, so that memory holds two batches however large a Parquet row group is.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Schema};

use super::values::{Visitor, text_bytes, type_of, visit};
use crate::flow::{Failure, Flow, Stop, lock};
use crate::formats::Input;
use crate::formats::table::datum::Datum;
use crate::formats::table::rows::{Rows, Slots, Wanted, describe_field};
use crate::formats::table::source::{Chunk, Declared, Feed, Found, ReadAhead, Table, TableInput, Typing};
use crate::options::Options;
use crate::value::{Cell, Type};

/// The most text in a block of more than one row.
const BLOCK_TEXT_BYTES: usize = 8 << 20;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// Where rows get their lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    Counted,
    /// From the last column, which is then not one of the table's.
    Given,
}

/// The index that stands for the column of [`Lines::Given`].
const LINE_FIELD: usize = usize::MAX;

/// A source over record batches, which messages call `name`. Its options and column block are a script's.
pub fn input(
    name: &str,
    batches: impl RecordBatchReader + Send + 'static,
    lines: Lines,
    options: &Options,
    declared: Option<&Declared>,
) -> Result<Box<dyn Input>, Failure> {
    let (schema, shown) = (batches.schema(), name.to_owned());
    let mut columns = columns(&schema);
    if lines == Lines::Given && columns.pop().is_none_or(|last| last.ty != Type::BIGINT) {
        return Err(Failure::new(format!("the last column of {name} must be its lines, as Int64")));
    }
    let line_column = (lines == Lines::Given).then_some(columns.len());
    let start = Box::new(move |mut fields: Vec<usize>, _: &Flow| {
        let needed: Vec<usize> = fields.iter().copied().chain(line_column).collect();
        fields.extend(line_column.map(|_| LINE_FIELD));
        let projected = batches.map(move |batch| batch?.project(&needed));
        Ok(feed(shown, fields, vec![Box::new(projected)], 0.0))
    });
    Ok(Box::new(TableInput::new(Table { name: name.to_owned(), columns, start }, options, declared)?))
}

/// A column of a type that xfm lacks is a failure only if the job reads it.
pub fn columns(schema: &Schema) -> Vec<Found> {
    let found = |field: &arrow_schema::FieldRef| {
        let ty = type_of(field.data_type());
        let typing = if ty.is_some_and(|ty| !ty.is_temporal()) { Typing::Enforced } else { Typing::Claimed };
        Found { name: field.name().clone(), ty: ty.unwrap_or(Type::TEXT), typing }
    };
    schema.fields().iter().map(found).collect()
}

/// The streams give the columns `fields` between them, in order and in batches of equal lengths. Each row counts as
/// `row_bytes` of progress.
pub fn feed(name: String, fields: Vec<usize>, streams: Vec<Batches>, row_bytes: f64) -> Box<dyn Feed> {
    let lanes = streams.into_iter().map(|batches| Mutex::new(batches.peekable())).collect();
    Box::new(BatchFeed { name, fields, lanes, row_bytes, arrays: Arc::new([]), left: 0..0, rows_given: 0 })
}

struct BatchFeed {
    name: String,
    fields: Vec<usize>,
    lanes: Arc<[Mutex<std::iter::Peekable<Batches>>]>,
    row_bytes: f64,
    /// The current batch, with the table's index of each column.
    arrays: Arc<[(usize, ArrayRef)]>,
    left: Range<usize>,
    rows_given: u64,
}

impl BatchFeed {
    /// Whether there was another batch.
    fn advance(&mut self) -> Result<bool, ArrowError> {
        decode_ahead(&self.lanes);
        let batches: Vec<_> = self.lanes.iter().map(|lane| lock(lane).next().transpose()).collect::<Result<_, _>>()?;
        let mut lengths = batches.iter().map(|batch| batch.as_ref().map(RecordBatch::num_rows));
        let length = lengths.next().flatten();
        if lengths.any(|other| other != length) {
            return Err(ArrowError::InvalidArgumentError("its columns have different numbers of rows".into()));
        }
        let plain = |array: &ArrayRef| match array.as_any_dictionary_opt() {
            Some(dictionary) => arrow_select::take::take(dictionary.values(), dictionary.keys(), None),
            None => Ok(array.clone()),
        };
        let arrays = batches.iter().flatten().flat_map(RecordBatch::columns).map(plain);
        self.arrays = self
            .fields
            .iter()
            .zip(arrays)
            .map(|(&field, array)| Ok((field, array?)))
            .collect::<Result<_, ArrowError>>()?;
        self.left = 0..length.unwrap_or(0);
        Ok(length.is_some())
    }
}

/// Decodes the next batch of each lane that lacks one and that no other thread is at.
fn decode_ahead(lanes: &[Mutex<std::iter::Peekable<Batches>>]) {
    for mut lane in lanes.iter().filter_map(|lane| lane.try_lock().ok()) {
        lane.peek();
    }
}

/// Each array has a cost of its own, going in and coming out, so a wide table gets larger blocks to keep up its rows.
fn rows_in_a_block(block_bytes: usize, columns: usize) -> usize {
    let rows_of = |cells: usize| block_bytes / (cells * size_of::<Cell>());
    rows_of(4).clamp(rows_of(columns + 1) * 2, rows_of(columns + 1) * 16).max(1)
}

impl Feed for BatchFeed {
    fn next(&mut self, flow: &Flow) -> Result<Option<Box<dyn Chunk>>, Stop> {
        while self.left.is_empty() {
            if !self.advance().map_err(|error| Failure::cannot(format_args!("read {}", self.name), error))? {
                return Ok(None);
            }
        }
        let most_rows = rows_in_a_block(flow.resources.block_bytes, self.fields.len());
        let mut rows = self.left.start..self.left.end.min(self.left.start + most_rows);
        let text_in =
            |rows: &Range<usize>| self.arrays.iter().map(|(_, array)| text_bytes(array, rows.clone())).sum::<usize>();
        while rows.len() > 1 && text_in(&rows) > BLOCK_TEXT_BYTES {
            rows.end -= rows.len() / 2;
        }
        let (before, progress) = (self.rows_given, |rows: u64| (rows as f64 * self.row_bytes) as u64);
        self.rows_given += rows.len() as u64;
        flow.bytes_read.fetch_add(progress(self.rows_given) - progress(before), Relaxed);
        self.left.start = rows.end;
        Ok(Some(Box::new(Slice { arrays: self.arrays.clone(), rows, first_line: before + 2 })))
    }

    fn read_ahead(&self) -> Option<ReadAhead> {
        let lanes = self.lanes.clone();
        Some(Arc::new(move || decode_ahead(&lanes)))
    }
}

struct Slice {
    arrays: Arc<[(usize, ArrayRef)]>,
    rows: Range<usize>,
    first_line: u64,
}

impl Slice {
    fn columns(&self) -> impl Iterator<Item = &(usize, ArrayRef)> {
        self.arrays.iter().filter(|(field, _)| *field != LINE_FIELD)
    }
}

impl Chunk for Slice {
    fn decode(&self, wanted: &[Option<Wanted>], rows: &mut Rows) {
        match self
            .arrays
            .last()
            .filter(|(field, _)| *field == LINE_FIELD)
            .and_then(|(_, lines)| lines.as_primitive_opt::<Int64Type>())
        {
            Some(lines) => rows
                .add(lines.slice(self.rows.start, self.rows.len()).iter().map(|line| line.unwrap_or(0).max(0) as u64)),
            None => rows.add((0..self.rows.len()).map(|row| self.first_line + row as u64)),
        };
        for (field, array) in self.columns() {
            if let Some(wanted) = &wanted[*field] {
                visit(array, self.rows.clone(), &mut Filling { wanted, rows });
            }
        }
    }

    fn describe(&self, row: usize, out: &mut String) {
        let row = self.rows.start + row;
        for (index, (_, array)) in self.columns().enumerate() {
            visit(array, row..row + 1, &mut Describing { index, out });
        }
    }
}

struct Filling<'a> {
    wanted: &'a Wanted,
    rows: &'a mut Rows,
}

impl Visitor for Filling<'_> {
    #[inline(always)]
    fn value(&mut self, index: usize, datum: Datum<'_>) {
        self.rows.set(index, self.wanted, datum);
    }

    fn slots(&mut self, stored: Type) -> Option<Slots<'_>> {
        self.rows.slots(self.wanted, stored)
    }
}

struct Describing<'a> {
    index: usize,
    out: &'a mut String,
}

impl Visitor for Describing<'_> {
    #[inline(never)]
    fn value(&mut self, _: usize, datum: Datum<'_>) {
        describe_field(self.index, &datum, self.out);
    }
}
