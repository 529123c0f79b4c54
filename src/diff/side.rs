//! One of the two files, read by the product's own readers on a thread of its own.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::Scope;

use crate::flow::{Failure, Flow, Link, Node, Outlet, Pipeline, Resources, Step, Stop, Tally, Ticket, Worker};
use crate::formats::{self, Input, Location, SourceSpec};
use crate::options::Options;
use crate::rows::{Block, Layout, Origin};
use crate::value::{Column, spell};

/// The rows of one block, as text. NULL is empty.
type Batch = Result<Vec<Row>, Failure>;

pub struct Row {
    /// Its place among the file's rows.
    pub number: u64,
    pub line: u64,
    text: String,
    /// Where each cell starts, and the last one ends.
    bounds: Vec<usize>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        &self.text[self.bounds[column]..self.bounds[column + 1]]
    }
}

pub struct Side {
    pub path: String,
    pub columns: Vec<String>,
    batches: Receiver<Batch>,
    batch: std::vec::IntoIter<Row>,
}

impl Side {
    /// The thread ends when the file does, or when this is dropped.
    pub fn open<'scope>(path: &str, options: &Options, scope: &'scope Scope<'scope, '_>) -> Result<Self, Failure> {
        let flow = Flow::new(Resources { threads: 1, ..Resources::default() }, Arc::default());
        let location = Location { text: path, base: Path::new("") };
        let input = formats::open(&SourceSpec { link: path, location, options, declared: None }, &flow)?;
        let columns = input.columns().iter().map(|column| column.name.clone()).collect();
        let (sender, batches) = sync_channel(2);
        let own_path = path.to_owned();
        scope.spawn(move || {
            if let Err(Stop::Failed(failure)) = read(input, &sender, &flow) {
                let line = failure.origin.map(|origin| format!(", line {}", origin.line));
                let place = line.map(|line| format!("{own_path}{line}: ")).unwrap_or_default();
                let _ = sender.send(Err(Failure { message: format!("{place}{}", failure.message), ..*failure }));
            }
        });
        Ok(Self { path: path.to_owned(), columns, batches, batch: Vec::new().into_iter() })
    }

    pub fn next_row(&mut self) -> Result<Option<Row>, Failure> {
        loop {
            if let Some(row) = self.batch.next() {
                return Ok(Some(row));
            }
            let Ok(batch) = self.batches.recv() else { return Ok(None) };
            self.batch = batch?.into_iter();
        }
    }
}

fn read(input: Box<dyn Input>, sender: &SyncSender<Batch>, flow: &Flow) -> Result<(), Stop> {
    let layout = Layout::complete(input.columns().to_vec());
    let (tally, rows) = (Tally::default(), AtomicU64::new(0));
    let step = Spelling { columns: &layout.columns, sender, rows: 0 };
    let source = input.into_source(&layout, &tally);
    let readers = vec![Node { step: &step, script: 0..0, ports: Vec::new() }];
    Pipeline { source: &*source, script: 0..0, ports: vec![Link { width: layout.width(), rows: &rows, readers }] }
        .run(flow)
}

#[derive(Clone)]
struct Spelling<'a> {
    columns: &'a [Column],
    sender: &'a SyncSender<Batch>,
    rows: u64,
}

impl Step for Spelling<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self.clone())
    }
}

impl Worker for Spelling<'_> {
    fn push(&mut self, _: Ticket, block: Block<'_>, _: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut text = String::new();
        let rows = block.rows().map(|cells| {
            let mut bounds = Vec::with_capacity(cells.len());
            bounds.push(0);
            text.clear();
            for (column, &cell) in self.columns.iter().zip(&cells[1..]) {
                if column.ty.is_held_as_text() {
                    text.push_str(block.text(cell));
                } else if !cell.is_null() {
                    spell::write(&mut text, column.ty, cell);
                }
                bounds.push(text.len());
            }
            self.rows += 1;
            Row { number: self.rows, line: Origin::of(cells[0]).line, text: text.clone(), bounds }
        });
        self.sender.send(Ok(rows.collect())).map_err(|_| Stop::Cancelled)
    }
}
