//! Turns chunks into blocks of whole records that know their first line.
//!
//! Where a chunk's first record starts depends on all that came before it. So each thread guesses, from the overlap,
//! and indexes its chunk from there while the others index theirs. In its turn it only checks the guess and hands on
//! the unfinished record; a wrong guess costs a second scan. The result is the same for any chunk size.

use super::feed::{Chunk, make_room};
use super::index::{Index, OpenQuote, Shape, whole_lines};
use super::plain;
use crate::flow::{Failure, Flow, Stop, Ticket, Turn};
use crate::rows::Origin;
use crate::value::MAX_TEXT_BYTES;

pub const MAX_RECORD_BYTES: usize = MAX_TEXT_BYTES;
pub const TEXT_AFTER_QUOTE: &str =
    "text follows the quote that ends a field; double a quote inside quotes, or set `quote = \"\"` if quotes are text";
/// How many line ends a guess may pass over, as lying inside a quoted field.
const GUESSES: usize = 4;

/// What one chunk leaves to the next.
#[derive(Default)]
pub struct Carry {
    /// From the start of a record to the end of the last chunk.
    bytes: Vec<u8>,
    /// How many of them are known to hold no whole record.
    scanned: usize,
    line: u64,
}

/// One thread's buffer, and the index of the records in it.
#[derive(Default)]
pub struct Cutter {
    pub buffer: Vec<u8>,
    pub index: Index,
    probe: Index,
}

pub struct Cut {
    /// Where in the buffer the indexed text starts.
    pub start: usize,
    pub first_line: u64,
    /// Why no record can follow these.
    pub failure: Option<Failure>,
}

impl Cutter {
    pub fn cut(&mut self, chunk: &mut Chunk, ticket: Ticket, turn: &Turn<Carry>, flow: &Flow) -> Result<Cut, Stop> {
        chunk.complete(&mut self.buffer);
        let (heading, usual_fields) = (&chunk.plan.heading, chunk.plan.usual_fields);
        let guess = if chunk.is_first { Some(0) } else { self.guess_start(chunk) };
        let (mut start, mut end) = (guess.unwrap_or(0), chunk.len);
        if guess.is_some() {
            self.index.scan(&self.buffer[start..], end - start, &heading.dialect, usual_fields);
        }

        let mut carry = turn.take(ticket, flow)?;
        let first_line = if chunk.is_first { heading.first_line } else { carry.line };
        if guess.map(|start| chunk.overlap - start) != Some(carry.bytes.len()) {
            carry.bytes.extend_from_slice(&self.buffer[chunk.overlap..chunk.len]);
            // Scanning a long record only when it has doubled keeps the cost linear.
            if carry.bytes.len() < (2 * carry.scanned).min(MAX_RECORD_BYTES)
                && !chunk.is_last
                && chunk.failure.is_none()
            {
                self.index.scan(&self.buffer, 0, &heading.dialect, usual_fields);
                return Ok(Cut { start: 0, first_line, failure: None });
            }
            (start, end) = (0, carry.bytes.len());
            make_room(&mut self.buffer, end);
            self.buffer[..end].copy_from_slice(&carry.bytes);
            self.index.scan(&self.buffer, end, &heading.dialect, usual_fields);
        }
        if let Some(failure) = self.flaw(chunk, start..end, first_line).or(chunk.failure.take()) {
            carry.withhold();
            return Ok(Cut { start, first_line, failure: Some(failure) });
        }
        carry.bytes.clear();
        carry.bytes.extend_from_slice(&self.buffer[start + self.index.bytes..end]);
        (carry.scanned, carry.line) = (carry.bytes.len(), first_line + u64::from(self.index.lines));
        Ok(Cut { start, first_line, failure: None })
    }

    /// The last line start in the overlap that a sound record follows.
    fn guess_start(&mut self, chunk: &Chunk) -> Option<usize> {
        let text = &self.buffer[..whole_lines(&self.buffer[..chunk.len])];
        let line_start_before = |end: usize| Some(whole_lines(&self.buffer[..end])).filter(|&start| start > 0);
        let latest = line_start_before(chunk.overlap)?;
        let earlier = |&start: &usize| line_start_before(start - 1);
        let sound = std::iter::successors(Some(latest), earlier).take(GUESSES).find(|&start| {
            plain::scan(&mut self.probe, text.get(start..).unwrap_or_default(), &chunk.plan.heading.dialect, 1);
            let first = self.probe.records.first();
            first.is_some_and(|it| it.fields as usize == chunk.plan.usual_fields && it.shape != Shape::Malformed)
        });
        sound.or(Some(latest))
    }

    /// What keeps the indexed text from being read to its end. The index then holds only the records before it.
    fn flaw(&mut self, chunk: &Chunk, text: std::ops::Range<usize>, first_line: u64) -> Option<Failure> {
        let (heading, index) = (&chunk.plan.heading, &mut self.index);
        let gap = heading.dialect.gap();
        if index.bytes > MAX_RECORD_BYTES
            && let Some(long) = index.records.iter().position(|it| index.span(it, gap).len() > MAX_RECORD_BYTES)
        {
            index.keep_records(long);
        }
        let leftover = text.len() - index.bytes;
        let (failure, line) = if leftover > MAX_RECORD_BYTES + 1 {
            (too_long(), index.lines)
        } else {
            if chunk.is_last && leftover > 0 {
                plain::scan(index, &self.buffer[text], &heading.dialect, usize::MAX);
            }
            let open = index.open_quote.filter(|open| chunk.is_last || open.false_end.is_some())?;
            (unclosed(open, first_line), open.line)
        };
        let (line, arrival) = (first_line + u64::from(line), index.records.len() as u64);
        Some(failure.at(Origin { file: heading.file, line, arrival }))
    }
}

pub fn too_long() -> Failure {
    Failure::new(format!("the record that starts here is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
        .help("look for a quote that is never closed")
}

/// `first_line` is the line from which those of `open` count.
pub fn unclosed(open: OpenQuote, first_line: u64) -> Failure {
    let end = match open.false_end {
        Some(line) => format!("not closed: text follows the next one, on line {}", first_line + u64::from(line)),
        None => "never closed".into(),
    };
    Failure::new(format!("the quote that opens a field here is {end}"))
        .help("close it, or set `quote = \"\"` if quotes in this file are ordinary text")
}
