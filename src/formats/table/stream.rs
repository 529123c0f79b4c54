//! Rows from a library that hands them out one at a time, and so is driven by a thread of its own.
//!
//! That thread runs only a few chunks ahead of the job, and ends when the stream is dropped.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use super::datum::Datum;
use super::guess::Guess;
use super::rows::{Rows, Wanted, describe_field};
use super::source::{Chunk, Declared, Feed, Found, Table, Typing};
use crate::flow::{Count, Failure, Flow, Stop};
use crate::formats::header::fold;
use crate::value::{Cell, Fault, Type};

const CHUNKS_AHEAD: usize = 4;
/// How often a wait for a slow query looks whether the run has ended.
const PATIENCE: Duration = Duration::from_millis(50);
/// How much of a query's result decides the types that it does not state.
const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_BYTES: usize = 16 << 20;

enum Held {
    Null,
    Typed(Type, Cell),
    Text(Range<usize>),
    Number(Range<usize>),
    Truth(bool, &'static str),
    Bytes(Range<usize>),
    Bad(Fault),
}

#[derive(Default)]
struct Stored {
    /// The table's index of each value in a row.
    fields: Vec<usize>,
    lines: Vec<u64>,
    values: Vec<Held>,
    text: String,
    bytes: Vec<u8>,
    refused: Vec<(usize, Fault)>,
    skipped: Vec<(&'static str, Count)>,
}

impl Stored {
    #[inline(always)]
    fn datum(&self, held: &Held) -> Datum<'_> {
        match held {
            Held::Null => Datum::Null,
            Held::Typed(ty, cell) => Datum::Typed(*ty, *cell),
            Held::Text(range) => Datum::Text(&self.text[range.clone()]),
            Held::Number(range) => Datum::Number(&self.text[range.clone()]),
            Held::Truth(truth, word) => Datum::Truth(*truth, word),
            Held::Bytes(range) => Datum::Bytes(&self.bytes[range.clone()]),
            Held::Bad(fault) => Datum::Bad(fault.clone()),
        }
    }

    fn row(&self, row: usize) -> &[Held] {
        &self.values[row * self.fields.len()..][..self.fields.len()]
    }
}

impl Chunk for Stored {
    fn decode(&self, wanted: &[Option<Wanted>], rows: &mut Rows) {
        rows.add(self.lines.iter().copied());
        rows.skipped.extend_from_slice(&self.skipped);
        self.refused.iter().for_each(|(row, fault)| rows.refuse(*row, fault.clone()));
        for (index, &field) in self.fields.iter().enumerate() {
            let Some(wanted) = &wanted[field] else { continue };
            for (row, held) in self.values.iter().skip(index).step_by(self.fields.len()).enumerate() {
                rows.set(row, wanted, self.datum(held));
            }
        }
    }

    fn describe(&self, row: usize, out: &mut String) {
        self.row(row).iter().enumerate().for_each(|(index, held)| describe_field(index, &self.datum(held), out));
    }
}

/// `None` says that the rows ended as they should.
type Message = Result<Option<Stored>, Failure>;

/// The reading thread's end of a stream.
pub struct Sender {
    stored: Stored,
    block_bytes: usize,
    channel: SyncSender<Message>,
}

impl Sender {
    /// Adds the row's next value.
    #[inline]
    pub fn push(&mut self, datum: Datum<'_>) {
        let Stored { values, text, bytes, .. } = &mut self.stored;
        let mut keep = |content: &str| {
            text.push_str(content);
            text.len() - content.len()..text.len()
        };
        values.push(match datum {
            Datum::Null => Held::Null,
            Datum::Typed(ty, cell) => Held::Typed(ty, cell),
            Datum::Text(content) => Held::Text(keep(content)),
            Datum::Number(content) => Held::Number(keep(content)),
            Datum::Truth(truth, word) => Held::Truth(truth, word),
            Datum::Bytes(content) => {
                bytes.extend_from_slice(content);
                Held::Bytes(bytes.len() - content.len()..bytes.len())
            }
            Datum::Bad(fault) => Held::Bad(fault),
        });
    }

    pub fn refuse_row(&mut self, fault: Fault) {
        self.stored.refused.push((self.stored.lines.len(), fault));
    }

    pub fn skip(&mut self, reason: &'static str, lines: Range<u64>) {
        if !lines.is_empty() {
            self.stored.skipped.push((reason, Count { times: lines.end - lines.start, first_line: Some(lines.start) }));
        }
    }

    /// Whether more rows are wanted.
    #[inline]
    #[must_use]
    pub fn end_row(&mut self, line: u64) -> bool {
        let stored = &mut self.stored;
        stored.lines.push(line);
        let cells = stored.values.len() + stored.lines.len();
        cells * size_of::<Cell>() + stored.text.len() + stored.bytes.len() < self.block_bytes || self.flush()
    }

    fn flush(&mut self) -> bool {
        let next = Stored {
            fields: self.stored.fields.clone(),
            values: Vec::with_capacity(self.stored.values.len()),
            ..Stored::default()
        };
        self.channel.send(Ok(Some(std::mem::replace(&mut self.stored, next)))).is_ok()
    }
}

pub struct Stream {
    name: String,
    channel: Receiver<Message>,
    sampled: VecDeque<Message>,
}

impl Stream {
    /// Runs `read`, which sends the values of `fields` for each row of the table called `name`.
    pub fn spawn(
        name: &str,
        fields: Vec<usize>,
        flow: &Flow,
        read: impl FnOnce(&[usize], &mut Sender) -> Result<(), Failure> + Send + 'static,
    ) -> Result<Self, Failure> {
        let (channel, receiver) = sync_channel(CHUNKS_AHEAD);
        let stored = Stored { fields: fields.clone(), ..Stored::default() };
        let mut sender = Sender { stored, block_bytes: flow.resources.block_bytes, channel };
        let run = move || {
            let outcome = read(&fields, &mut sender);
            sender.stored.values.truncate(sender.stored.lines.len() * fields.len());
            let _ = sender.flush() && sender.channel.send(outcome.map(|()| None)).is_ok();
        };
        std::thread::Builder::new().spawn(run).map_err(|error| Failure::cannot(format_args!("read {name}"), error))?;
        Ok(Self { name: name.to_owned(), channel: receiver, sampled: VecDeque::new() })
    }

    fn receive(&self, flow: &Flow) -> Message {
        let cannot = |why| Err(Failure::cannot(format_args!("read {}", self.name), why));
        loop {
            match self.channel.recv_timeout(PATIENCE) {
                Ok(message) => return message,
                Err(RecvTimeoutError::Timeout) if flow.is_unwanted(0) => return cannot("the run was interrupted"),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return cannot("its reader stopped before the end"),
            }
        }
    }

    /// The types of the first rows, which stay in the stream.
    fn sample(&mut self, columns: usize, flow: &Flow) -> Result<Vec<Guess>, Failure> {
        let (mut guesses, mut rows, mut bytes) = (vec![Guess::default(); columns], 0, 0);
        while rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
            let Some(stored) = self.receive(flow)? else {
                self.sampled.push_back(Ok(None));
                break;
            };
            for row in 0..stored.lines.len() {
                if rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
                    for (guess, held) in guesses.iter_mut().zip(stored.row(row)) {
                        guess.add(&stored.datum(held));
                        bytes += size_of::<Held>();
                        bytes += if let Held::Text(range) | Held::Bytes(range) = held { range.len() } else { 0 };
                    }
                    rows += 1;
                }
            }
            self.sampled.push_back(Ok(Some(stored)));
        }
        Ok(guesses)
    }
}

impl Feed for Stream {
    fn next(&mut self, flow: &Flow) -> Result<Option<Box<dyn Chunk>>, Stop> {
        match self.sampled.pop_front().unwrap_or_else(|| self.receive(flow)) {
            Ok(stored) => Ok(stored.map(|stored| Box::new(stored) as _)),
            Err(_) if flow.is_unwanted(0) => Err(Stop::Cancelled),
            Err(failure) => Err(failure.into()),
        }
    }
}

/// The table that `read` streams. If the type of an undeclared column is still to be [`Typing::Guessed`], the reading
/// starts at once, with every column.
pub fn table(
    name: String,
    mut columns: Vec<Found>,
    declared: Option<&Declared>,
    flow: &Flow,
    read: impl FnOnce(&[usize], &mut Sender) -> Result<(), Failure> + Send + 'static,
) -> Result<Table, Failure> {
    let declared: Vec<_> = declared.into_iter().flatten().map(|(column, _)| fold(&column.name)).collect();
    let is_open = |found: &Found| found.typing == Typing::Guessed && !declared.contains(&fold(&found.name));
    if !columns.iter().any(is_open) {
        return Ok(lazy_table(name, columns, read));
    }
    let mut stream = Stream::spawn(&name, (0..columns.len()).collect(), flow, read)?;
    for (guess, found) in stream.sample(columns.len(), flow)?.into_iter().zip(&mut columns) {
        found.ty = if is_open(found) { guess.ty() } else { found.ty };
    }
    Ok(Table { name, columns, start: Box::new(|_, _| Ok(Box::new(stream))) })
}

/// The table that `read` streams, once the job has said which columns it needs.
pub fn lazy_table(
    name: String,
    columns: Vec<Found>,
    read: impl FnOnce(&[usize], &mut Sender) -> Result<(), Failure> + Send + 'static,
) -> Table {
    let shown = name.clone();
    Table {
        name,
        columns,
        start: Box::new(move |fields, flow| Ok(Box::new(Stream::spawn(&shown, fields, flow, read)?))),
    }
}
