//! One of the two files, read by the product's own readers on a thread of its own.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::Scope;

use super::canonical;
use super::row::{CELL_END, Row};
use crate::flow::{Failure, Flow, Link, Node, Outlet, Pipeline, Resources, Step, Stop, Tally, Ticket, Worker};
use crate::formats::{self, Input, Location, SourceSpec, header};
use crate::options::Options;
use crate::rows::{Block, Layout, Origin};
use crate::value::{Column, Value, spell};

/// How many blocks a file may be read ahead.
const BATCHES_WAITING: usize = 4;

/// A file whose columns are known, and whose rows are still to be read.
pub struct Side {
    /// As messages name it.
    pub name: String,
    input: Box<dyn Input>,
    flow: Flow,
}

impl Side {
    /// A job with no rows may write a file of no bytes. Such a file is given the other's columns.
    pub fn open_both(paths: [&str; 2], options: &[Options; 2]) -> Result<[Self; 2], Failure> {
        let is_empty = |side: usize| fs::metadata(paths[side]).is_ok_and(|file| file.is_file() && file.len() == 0);
        let open = |side: usize| (!is_empty(side)).then(|| Self::open(paths[side], &options[side], None)).transpose();
        let [first, second] = [open(0)?, open(1)?];
        let columns = match first.as_ref().or(second.as_ref()) {
            Some(side) => side.input.columns().iter().map(|column| (column.clone(), Options::default())).collect(),
            None => vec![header::unnamed(0)],
        };
        let mut no_header = Options::default();
        no_header.set("header", Value::from(0));
        let or_empty = |side: Option<Self>, path| side.map_or_else(|| Self::open(path, &no_header, Some(&columns)), Ok);
        Ok([or_empty(first, paths[0])?, or_empty(second, paths[1])?])
    }

    fn open(path: &str, options: &Options, declared: Option<&[(Column, Options)]>) -> Result<Self, Failure> {
        let mut options = options.clone();
        options.set("blank_lines", "fit".into());
        let options = &options;
        formats::vet_source(options, &[])?;
        let flow = Flow::new(Resources { threads: 1, ..Resources::default() }, Arc::default());
        let location = Location { text: path, base: Path::new("") };
        let input = formats::open(&SourceSpec { link: "diff", location, options, declared, parameters: &[] }, &flow);
        let name = if location.is_standard_stream() { "standard input".into() } else { location.to_string() };
        Ok(Self { name, input: input.map_err(|failure| placed(failure, &flow))?, flow })
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.input.columns().iter().map(|column| column.name.as_str())
    }

    /// Reads the columns at `places`. The thread ends when the file does, or when the result is dropped.
    pub fn read<'scope>(self, places: Vec<usize>, scope: &'scope Scope<'scope, '_>) -> Rows {
        let (Self { input, flow, .. }, (sender, batches)) = (self, sync_channel(BATCHES_WAITING));
        scope.spawn(move || {
            let layout = Layout::complete(input.columns().to_vec());
            let (tally, rows) = (Tally::default(), AtomicU64::new(0));
            let step = Packer { columns: &layout.columns, places: &places, sender: &sender };
            let source = input.into_source(&layout, &tally);
            let readers = vec![Node { step: &step, script: 0..0, ports: Vec::new() }];
            let ports = vec![Link { width: layout.width(), rows: &rows, readers }];
            if let Err(Stop::Failed(failure)) = (Pipeline { source: &*source, script: 0..0, ports }).run(&flow) {
                let _ = sender.send(Err(placed(*failure, &flow)));
            }
        });
        Rows { batches, batch: Batch::default(), index: 0, number: 0 }
    }
}

/// Puts the file and line of a failure into its message.
fn placed(failure: Failure, flow: &Flow) -> Failure {
    match failure.origin.and_then(|origin| Some((flow.file_name(origin.file)?, origin.line))) {
        Some((file, line)) => {
            Failure { message: format!("{file}, line {line}: {}", failure.message), origin: None, ..failure }
        }
        None => failure,
    }
}

/// The rows of one block.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    /// Each row's line, and where its values start, its spelling starts, and that ends.
    rows: Vec<(u64, [usize; 3])>,
}

pub struct Rows {
    batches: Receiver<Result<Batch, Failure>>,
    batch: Batch,
    index: usize,
    number: u64,
}

impl Rows {
    pub fn next(&mut self) -> Result<Option<Row<'_>>, Failure> {
        while self.index == self.batch.rows.len() {
            let Ok(batch) = self.batches.recv() else { return Ok(None) };
            (self.batch, self.index) = (batch?, 0);
        }
        let ((line, [start, middle, end]), bytes) = (self.batch.rows[self.index], &self.batch.bytes);
        (self.index, self.number) = (self.index + 1, self.number + 1);
        Ok(Some(Row { number: self.number, line, values: &bytes[start..middle], spelling: &bytes[middle..end] }))
    }
}

#[derive(Clone)]
struct Packer<'a> {
    columns: &'a [Column],
    places: &'a [usize],
    sender: &'a SyncSender<Result<Batch, Failure>>,
}

impl Step for Packer<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self.clone())
    }
}

impl Worker for Packer<'_> {
    fn push(&mut self, _: Ticket, block: Block<'_>, _: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut bytes = Vec::with_capacity(2 * (block.shared_text.len() + block.own_text.len()));
        let mut rows = Vec::with_capacity(block.len());
        let (mut spelling, mut typed) = (Vec::new(), String::new());
        for cells in block.rows() {
            let start = bytes.len();
            spelling.clear();
            for &place in self.places {
                let (ty, cell) = (self.columns[place].ty, cells[place + 1]);
                let text = if ty.is_held_as_text() {
                    block.text(cell)
                } else {
                    typed.clear();
                    if !cell.is_null() {
                        spell::write(&mut typed, ty, cell);
                    }
                    &typed
                };
                canonical::write(text, &mut bytes);
                bytes.push(CELL_END);
                spelling.extend_from_slice(text.as_bytes());
                spelling.push(CELL_END);
            }
            let middle = bytes.len();
            if bytes[start..] != spelling {
                bytes.extend_from_slice(&spelling);
            }
            rows.push((Origin::of(cells[0]).line, [start, middle, bytes.len()]));
        }
        self.sender.send(Ok(Batch { bytes, rows })).map_err(|_| Stop::Cancelled)
    }
}
