//! The block that a table's values are read into, by row or by column, and the rows in it that cannot be read.

use super::datum::{Buffers, Datum, DatumReader};
use super::source::Chunk;
use crate::flow::{Count, Failure, Outlet, Stop, Ticket};
use crate::formats::UNREADABLE_ADVICE;
use crate::rows::{Block, Origin, SHARED_TEXT};
use crate::value::{Cell, Fault, FaultKind, Type};

/// A column that has to be read.
pub struct Wanted {
    pub reader: DatumReader,
    /// Its place in a row. One that has none is read only because a bad value must refuse its row.
    pub position: Option<usize>,
    /// Its place in the table, which decides which of a row's faults is reported.
    pub field: usize,
    /// Whether its type was guessed from the first rows.
    pub guessed: bool,
}

struct Refusal {
    row: usize,
    field: usize,
    column: Option<String>,
    guessed: bool,
    fault: Fault,
}

/// What a reject link is told of the rows that it takes.
#[derive(Clone, Copy)]
pub struct Rejecting<'a> {
    pub chunk: &'a dyn Chunk,
    /// The file's name, if the source reads several.
    pub file: Option<&'a str>,
}

/// One column of [`Rows`], to be filled all at once, and what it may hold.
pub struct Slots<'a> {
    pub cells: &'a mut [Cell],
    pub width: usize,
    pub position: usize,
    pub text: &'a mut String,
    pub nullable: bool,
    pub longest_text: usize,
}

#[derive(Default)]
pub struct Rows {
    cells: Vec<Cell>,
    buffers: Buffers,
    width: usize,
    count: usize,
    file: u32,
    refusals: Vec<Refusal>,
    /// What has been passed over, by reason.
    pub skipped: Vec<(&'static str, Count)>,
}

impl Rows {
    pub fn start(&mut self, width: usize, file: u32) {
        (self.width, self.file, self.count) = (width, file, 0);
        self.cells.clear();
        self.buffers.text.clear();
    }

    /// Adds a row of NULLs for each line, and gives the index of the first.
    #[inline]
    pub fn add(&mut self, lines: impl ExactSizeIterator<Item = u64>) -> usize {
        let (first, start) = (self.count, self.cells.len());
        self.count += lines.len();
        self.cells.resize(self.count * self.width, Cell::NULL);
        for (index, line) in lines.enumerate() {
            let origin = Origin { file: self.file, line, arrival: (first + index) as u64 };
            self.cells[start + index * self.width] = origin.cell();
        }
        first
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, wanted: &Wanted, datum: Datum<'_>) {
        match (wanted.reader.read(datum, &mut self.buffers), wanted.position) {
            (Ok(cell), Some(position)) => self.cells[row * self.width + position] = cell,
            (Ok(_), None) => {}
            (Err(fault), _) => self.refuse_value(row, wanted, fault),
        }
    }

    /// The column's cells, if values of type `stored` need no conversion to go in them.
    pub fn slots(&mut self, wanted: &Wanted, stored: Type) -> Option<Slots<'_>> {
        Some(Slots {
            position: wanted.position.filter(|_| wanted.reader.keeps(stored))?,
            cells: &mut self.cells,
            width: self.width,
            text: &mut self.buffers.text,
            nullable: wanted.reader.column().nullable,
            longest_text: wanted.reader.longest_kept_text().unwrap_or(0),
        })
    }

    #[cold]
    fn refuse_value(&mut self, row: usize, wanted: &Wanted, fault: Fault) {
        let column = Some(wanted.reader.column().name.clone());
        self.refusals.push(Refusal { row, field: wanted.field + 1, column, guessed: wanted.guessed, fault });
    }

    /// Refuses a row for a reason that is no column's.
    #[cold]
    pub fn refuse(&mut self, row: usize, fault: Fault) {
        self.refusals.push(Refusal { row, field: 0, column: None, guessed: false, fault });
    }

    /// Gives every row the same text at `position`.
    pub fn fill(&mut self, position: usize, text: &str) {
        let cell = keep(&mut self.buffers.text, text);
        self.cells.chunks_exact_mut(self.width).for_each(|row| row[position] = cell);
    }

    /// Pushes the rows. With `rejecting`, the refused ones go to port 1; without, the first of them
    /// is a failure. It gives the number refused under each reason.
    pub fn push(
        &mut self,
        ticket: Ticket,
        rejecting: Option<Rejecting<'_>>,
        out: &mut Outlet<'_>,
    ) -> Result<Vec<(String, u64)>, Stop> {
        let mut refusals = std::mem::take(&mut self.refusals);
        refusals.sort_by_key(|refusal| (refusal.row, refusal.fault.kind() != FaultKind::Fatal, refusal.field));
        refusals.dedup_by_key(|refusal| refusal.row);
        let fatal = refusals.iter().position(|it| rejecting.is_none() || it.fault.kind() == FaultKind::Fatal);
        let (rejected, rest) = refusals.split_at(fatal.unwrap_or(refusals.len()));
        let failure = rest.first().map(|refusal| refusal.failure(self.origin(refusal.row)));
        let end = rest.first().map_or(self.count, |refusal| refusal.row);

        let (mut cells, mut text, mut reasons) = (Vec::new(), String::new(), Vec::new());
        for (refusal, Rejecting { chunk, file }) in rejected.iter().zip(rejecting.into_iter().cycle()) {
            let (origin, start) = (self.origin(refusal.row), text.len());
            chunk.describe(refusal.row, &mut text);
            cells.extend([origin.cell(), Cell::from_text(SHARED_TEXT, start..text.len())]);
            let reason =
                file.map_or(String::new(), |file| format!("{file}: ")) + &refusal.about(refusal.fault.message());
            cells.extend([Cell::from_int(origin.line as i64), keep(&mut text, &reason)]);
            reasons.push((refusal.about(refusal.fault.kind().label()), origin.line));
        }
        self.remove(rejected, end);

        let ticket = if failure.is_some() { ticket.partial() } else { ticket };
        let rows = Block { cells: &self.cells, width: self.width, shared_text: &self.buffers.text, own_text: "" };
        out.push(0, ticket, rows);
        if rejecting.is_some() {
            out.push(1, ticket, Block { cells: &cells, width: 4, shared_text: &text, own_text: "" });
        }
        failure.map_or(Ok(reasons), |failure| Err(failure.into()))
    }

    fn origin(&self, row: usize) -> Origin {
        Origin::of(self.cells[row * self.width])
    }

    /// Drops the refused rows, and all from `end` on.
    fn remove(&mut self, refusals: &[Refusal], end: usize) {
        for (removed, refusal) in refusals.iter().enumerate() {
            let next = refusals.get(removed + 1).map_or(end, |next| next.row);
            let kept = (refusal.row + 1) * self.width..next * self.width;
            self.cells.copy_within(kept, (refusal.row - removed) * self.width);
        }
        self.cells.truncate((end - refusals.len()) * self.width);
    }
}

impl Refusal {
    fn about(&self, what: &str) -> String {
        self.column.as_ref().map_or_else(|| what.to_owned(), |column| format!("{column}: {what}"))
    }

    fn failure(&self, origin: Origin) -> Failure {
        let help = (self.fault.kind() != FaultKind::Fatal).then(|| UNREADABLE_ADVICE.to_owned());
        let failure = Failure { help, ..Failure::new(self.fault.message()).at(origin) };
        match &self.column {
            Some(column) if self.guessed => failure
                .in_column(column)
                .help("the column's type was taken from its first values; declare it in the source's column block"),
            Some(column) => failure.in_column(column),
            None => failure,
        }
    }
}

fn keep(buffer: &mut String, text: &str) -> Cell {
    buffer.push_str(text);
    Cell::from_text(SHARED_TEXT, buffer.len() - text.len()..buffer.len())
}

/// Appends the field with this index to a line of CSV, for a reject link's `reject_text`.
pub fn describe_field(index: usize, datum: &Datum<'_>, out: &mut String) {
    out.push_str(if index > 0 { "," } else { "" });
    let start = out.len();
    datum.spell(out);
    if out[start..].contains([',', '"', '\n', '\r']) {
        let field = out.split_off(start);
        out.extend(["\"", &field.replace('"', "\"\""), "\""]);
    }
}
