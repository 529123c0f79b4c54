//! Rows that the program holds in memory, as inputs and as outputs.

use std::ops::Index;
use std::sync::{Arc, Mutex};

use super::{Error, FromValue, Input, Job, Output, Run, Summary, ValueError};
use crate::check::{list, same_name};
use crate::flow::{Failure, lock};
use crate::formats::table::datum::{Datum, bytes_of_hex};
use crate::formats::table::sink::{self, Sink, Written};
use crate::formats::table::source::{Found, TableInput, Typing};
use crate::formats::table::stream::{self, Sender};
use crate::functions::BoxError;
use crate::rows::{Block, Origin};
use crate::value::{Column, Fault, Type, Value};

/// One row of a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    columns: Arc<[Column]>,
    values: Vec<Value>,
}

/// The rows of each link that [`Job::collect`] kept. Indexing it by a link's name panics if there is no such link.
#[derive(Debug)]
pub struct Collected {
    links: Vec<(String, Vec<Row>)>,
    summary: Summary,
}

impl Input {
    /// Rows with a value for each of `columns`. They are taken as they are needed, on another thread.
    ///
    /// A column that the source declares is converted to its type, and text is read as a CSV field would be. Any other
    /// gets the type of its first 10,000 values. The first row is line 2, as if it stood under a header.
    pub fn rows<R: IntoIterator<Item: Into<Value>>>(
        columns: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item = R> + Send + 'static,
    ) -> Self {
        let found = |name: String| Found { name, ty: Type::TEXT, typing: Typing::Guessed };
        let columns: Vec<Found> = columns.into_iter().map(Into::into).map(found).collect();
        let width = columns.len();
        Self::opened_by(move |spec, flow| {
            let read = move |fields: &[usize], sender: &mut Sender| {
                let mut values: Vec<Value> = Vec::new();
                for (line, row) in (2..).zip(rows) {
                    values.clear();
                    values.extend(row.into_iter().map(Into::into));
                    if values.len() != width {
                        let message = format!("the row has {} values for {width} columns", values.len());
                        sender.refuse_row(Fault::invalid(message));
                        values.resize(width, Value::null(Type::Null));
                    }
                    fields.iter().for_each(|&field| send(&values[field], sender));
                    if !sender.end_row(line) {
                        break;
                    }
                }
                Ok(())
            };
            let table = stream::table(spec.link.to_owned(), columns, spec.declared, flow, read)?;
            Ok(Box::new(TableInput::new(table, spec.options, spec.declared)?))
        })
    }
}

fn send(value: &Value, sender: &mut Sender) {
    match value.ty() {
        _ if value.is_null() => sender.push(Datum::Null),
        Type::Char(_) | Type::VarChar(_) => sender.push(Datum::Text(value.text())),
        Type::Binary(_) => sender.push(Datum::Bytes(&bytes_of_hex(value.text()).collect::<Vec<_>>())),
        // The decimals of one column may each have a scale of their own.
        Type::Decimal(_) => sender.push(Datum::Number(&value.to_string())),
        ty => sender.push(Datum::Typed(ty, value.cell())),
    }
}

impl Output {
    /// Calls `receive` with each row, in order. Its error fails the run.
    pub fn rows(receive: impl FnMut(Row) -> Result<(), BoxError> + Send + 'static) -> Self {
        Self::values(|spec, cells| {
            let columns = spec.columns.iter().map(|(column, _)| column.clone()).collect();
            let (link, written) = (spec.link.to_owned(), Written::all(spec, cells));
            sink::step((), RowSink { link, columns, written, receive })
        })
    }
}

struct RowSink<F> {
    link: String,
    columns: Arc<[Column]>,
    written: Vec<Written>,
    receive: F,
}

impl<F: FnMut(Row) -> Result<(), BoxError> + Send> Sink for RowSink<F> {
    fn write(&mut self, block: Block<'_>, _: &[u8]) -> Result<(), Failure> {
        for row in block.rows() {
            let value = |written: &Written| {
                let ty = written.column.ty;
                let value = |cell| Value::new(ty, cell, if ty.is_held_as_text() { block.text(cell) } else { "" });
                Ok(written.value(row)?.map_or(Value::null(ty), value))
            };
            let values = self.written.iter().map(value).collect::<Result<_, Failure>>()?;
            (self.receive)(Row { columns: self.columns.clone(), values }).map_err(|error| {
                Failure::cannot(format_args!("write `{}`", self.link), error).at(Origin::of(row[0]))
            })?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

impl Row {
    /// The link's columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// One for each column.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The value of the column with this name, in any letter case, as [`Value::get`] gives it.
    pub fn get<T: FromValue>(&self, column: &str) -> Result<T, ValueError> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let missing = || ValueError(format!("there is no column `{column}`; the row has {}", list(names())));
        let index = names().position(|name| same_name(name, column)).ok_or_else(missing)?;
        self.values[index].get().map_err(|error| ValueError(format!("column `{column}`: {error}")))
    }
}

/// So that one job's rows can be another's input.
impl IntoIterator for Row {
    type Item = Value;
    type IntoIter = std::vec::IntoIter<Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.into_iter()
    }
}

impl Job {
    /// Runs the job, and keeps in memory the rows of each output that `run` does not place. The paths of the script's
    /// targets are not written to.
    pub fn collect(&self, mut run: Run) -> Result<Collected, Error> {
        let links: Vec<_> = self.outputs_left_by(&run).into_iter().map(|link| (link, Arc::default())).collect();
        for (link, rows) in &links {
            let rows: Arc<Mutex<Vec<Row>>> = Arc::clone(rows);
            let keep = move |row| {
                lock(&rows).push(row);
                Ok(())
            };
            run = run.output(link, Output::rows(keep));
        }
        let summary = self.run(run)?;
        let links = links.into_iter().map(|(link, rows)| (link, std::mem::take(&mut *lock(&rows)))).collect();
        Ok(Collected { links, summary })
    }
}

impl Collected {
    /// The rows of the link with this name, in any letter case.
    pub fn get(&self, link: &str) -> Option<&[Row]> {
        self.links.iter().find(|(name, _)| same_name(name, link)).map(|(_, rows)| rows.as_slice())
    }

    /// What became of every row.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }
}

impl Index<&str> for Collected {
    type Output = [Row];

    fn index(&self, link: &str) -> &[Row] {
        self.get(link).unwrap_or_else(|| panic!("no link `{link}` was collected"))
    }
}

/// Each link's name and rows.
impl IntoIterator for Collected {
    type Item = (String, Vec<Row>);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.links.into_iter()
    }
}
