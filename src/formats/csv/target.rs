//! A CSV target. Each thread spells its own block, and only the writing takes turns.

use std::io::Write;

use super::append;
use super::pen::{Page, Pen};
use super::style::Style;
use crate::flow::{End, Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::formats::{OutputFile, Outputs, TargetSpec};
use crate::rows::{Block, Layout, Origin, Slot};
use crate::value::calendar::Date;
use crate::value::spell::{self, Ascii};
use crate::value::{Cell, DecimalType, Precision, Type, iso, number, quoted};

pub fn open(
    outputs: &mut Outputs,
    spec: &TargetSpec<'_>,
    layout: &Layout,
    cells: &[usize],
) -> Result<Box<dyn Step>, Failure> {
    let mut style = Style::new(spec.options, spec.columns)?;
    let file = outputs.create(spec.link, spec.location, spec.options.flag("append") == Some(true))?;
    let has_header = spec.options.flag("header") != Some(false);
    let mut start = Page::default();
    start.append(|pen| {
        if !file.continues() {
            pen.put(if style.charset.wants_mark { "\u{FEFF}" } else { "" });
            has_header.then(|| write_header(pen, &style)).transpose()?;
        } else if !append::continue_file(spec, &mut style, has_header)? {
            pen.put_bytes(style.line_end);
        }
        encode(pen, &style, 0, &mut Vec::new())
    })?;

    let (simple_delimiter, mut column) = (style.simple_delimiter(), 0);
    let piece = |&position: &usize| {
        let (first, writer) = (column, &style.columns[column]);
        column += if let Slot::Spelled(columns) = &layout.slots[position] { columns.len() } else { 1 };
        let form = match (&layout.slots[position], layout.type_at(position)) {
            (Slot::Spelled(columns), _) => Form::Spelled { commas: columns.len() - 1 },
            _ if simple_delimiter.is_none() || !writer.is_standard() => Form::Styled { column: first },
            (_, ty) if ty.is_held_as_text() => Form::Text,
            (_, Type::Int(_)) => Form::Integer,
            (_, Type::Decimal(DecimalType { precision: Precision::Declared(_) | Precision::Wide, scale })) => {
                Form::Decimal { scale }
            }
            (_, Type::Date) => Form::Date,
            (_, ty) => Form::Other(ty),
        };
        (position, form)
    };
    let pieces = cells.iter().map(piece).collect();
    Ok(Box::new(CsvTarget { style, pieces, sink: Turn::new(Sink { file, start }) }))
}

fn write_header(pen: &mut Pen<'_>, style: &Style) -> Result<(), Failure> {
    for (index, writer) in style.columns.iter().enumerate() {
        pen.put(if index > 0 { &style.dialect.delimiter } else { "" });
        let apostrophe = style.needs_apostrophe(&writer.column.name).then_some('\'');
        let width = style.dialect.widths.get(index).copied().unwrap_or(usize::MAX);
        let name: String = apostrophe.into_iter().chain(writer.column.name.chars()).take(width).collect();
        style.write(pen, index, &name, false)?;
    }
    pen.put_bytes(style.line_end);
    Ok(())
}

struct CsvTarget {
    style: Style,
    /// The place of each cell to write, and how.
    pieces: Vec<(usize, Form)>,
    sink: Turn<Sink>,
}

#[derive(Clone, Copy)]
enum Form {
    Spelled { commas: usize },
    Text,
    Integer,
    Decimal { scale: u8 },
    Date,
    Other(Type),
    Styled { column: usize },
}

struct Sink {
    file: OutputFile,
    /// What precedes the first row, until it is written.
    start: Page,
}

impl Step for CsvTarget {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(CsvWorker { target: self, page: Page::default(), scratch: Scratch::default() })
    }
}

struct CsvWorker<'a> {
    target: &'a CsvTarget,
    page: Page,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    text: String,
    encoded: Vec<u8>,
}

impl Worker for CsvWorker<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.page.len = 0;
        self.page.append(|pen| self.target.write_rows(pen, block, &mut self.scratch))?;
        let mut sink = self.target.sink.take(ticket, out.flow())?;
        let result = sink.write(self.page.written(), ticket.end == End::Input);
        if result.is_err() {
            sink.withhold();
        }
        Ok(result?)
    }
}

impl Sink {
    /// The header waits for the first row, so that a job which fails before one prints nothing.
    fn write(&mut self, bytes: &[u8], is_last: bool) -> Result<(), Failure> {
        if !bytes.is_empty() || is_last {
            let start = std::mem::take(&mut self.start);
            [start.written(), bytes]
                .iter()
                .try_for_each(|it| self.file.write_all(it))
                .map_err(|error| self.file.failure(error))?;
        }
        if is_last { self.file.finish() } else { Ok(()) }
    }
}

impl CsvTarget {
    #[inline(always)]
    fn write_rows(&self, pen: &mut Pen<'_>, block: Block<'_>, scratch: &mut Scratch) -> Result<(), Failure> {
        let (style, delimiter) = (&self.style, self.style.dialect.delimiter.as_bytes());
        let (lead, is_utf8) = (delimiter.first().copied().unwrap_or(0), style.charset.is_utf8());
        let (line_end, line_end_len) = ([style.line_end[0], b'\n'], style.line_end.len());
        let bare_delimiters = style.columns.len() * delimiter.len();
        for row in block.rows() {
            let (start, at_row) = (pen.at, |failure: Failure| failure.at(Origin::of(row[0])));
            for (position, form) in &self.pieces {
                let cell = row[*position];
                match *form {
                    Form::Text => pen.field(block.buffer_of(cell).as_bytes(), cell.text().range(), lead),
                    Form::Spelled { commas } if cell.is_null() => pen.aside(|pen| pen.repeat(b',', commas)),
                    Form::Spelled { .. } => pen.copy(block.buffer_of(cell).as_bytes(), cell.text().range()),
                    Form::Integer if write_short(pen, cell, 0) => {}
                    Form::Decimal { scale } if write_short(pen, cell, scale) => {}
                    Form::Date if let Some(date) = cell.small().and_then(Date::from_days) => iso::write_date(pen, date),
                    Form::Styled { column } => {
                        pen.aside(|pen| write_styled(pen, style, column, cell, block, &mut scratch.text))
                            .map_err(at_row)?;
                        continue;
                    }
                    _ if cell.is_null() => {}
                    _ => pen.aside(|pen| write_standard(pen, *form, cell)),
                }
                pen.put_byte(lead);
            }
            if pen.at - start == bare_delimiters {
                pen.aside(|pen| write_empty_row(pen, style, start));
            }
            pen.at = start.max(pen.at.saturating_sub(delimiter.len()));
            pen.put_prefix(line_end, line_end_len);
            if !is_utf8 {
                pen.aside(|pen| encode(pen, style, start, &mut scratch.encoded)).map_err(at_row)?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn write_short(pen: &mut Pen<'_>, cell: Cell, scale: u8) -> bool {
    pen.short(
        #[inline(always)]
        |room| number::write_short_decimal(room, cell.exact(), scale),
    )
}

#[inline(never)]
fn write_standard(pen: &mut Pen<'_>, form: Form, cell: Cell) {
    let ty = match form {
        Form::Decimal { scale } => Type::wide_decimal(scale),
        Form::Date => Type::Date,
        Form::Other(ty) => ty,
        _ => Type::BIGINT,
    };
    spell::write(pen, ty, cell);
}

/// Writes a row of bare delimiters again with its first field quoted, since it would be read as a blank line.
#[cold]
fn write_empty_row(pen: &mut Pen<'_>, style: &Style, start: usize) {
    if let Some(quote) = style.dialect.quote {
        pen.at = start;
        pen.repeat(quote, 2);
        style.columns.iter().for_each(|_| pen.put(&style.dialect.delimiter));
    }
}

#[inline(never)]
fn write_styled(
    pen: &mut Pen<'_>,
    style: &Style,
    column: usize,
    cell: Cell,
    block: Block<'_>,
    scratch: &mut String,
) -> Result<(), Failure> {
    let writer = &style.columns[column];
    scratch.clear();
    let text = if cell.is_null() {
        writer.null_text()
    } else if !writer.column.ty.is_held_as_text() {
        writer.write(scratch, cell);
        scratch
    } else if style.needs_apostrophe(block.text(cell)) {
        scratch.extend(["'", block.text(cell)]);
        scratch
    } else {
        block.text(cell)
    };
    style.write(pen, column, text, cell.is_null())?;
    pen.put(&style.dialect.delimiter);
    Ok(())
}

/// Turns the UTF-8 from `start` on into the target's character set.
#[inline(never)]
fn encode(pen: &mut Pen<'_>, style: &Style, start: usize, encoded: &mut Vec<u8>) -> Result<(), Failure> {
    let text = str::from_utf8(pen.since(start)).map_err(|error| Failure::cannot("encode a row", error))?;
    encoded.clear();
    style.charset.encode(text, encoded).map_err(|character| {
        let (code, charset) = (u32::from(character), style.charset.name());
        Failure::new(format!("{charset} has no {} (U+{code:04X})", quoted(&character.to_string())))
            .help("choose an `encoding` that has it, or replace it with `Convert`")
    })?;
    pen.at = start;
    pen.put_bytes(encoded);
    Ok(())
}
