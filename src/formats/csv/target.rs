//! A CSV target. Each thread spells its own block, and only the writing takes turns.

use std::io::{Read, Write};

use super::encoding::TextReader;
use super::index::is_line_end;
use super::quoting::{write_field, write_raw};
use super::style::Style;
use super::top::Top;
use crate::flow::{End, Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::formats::bytes::ByteReader;
use crate::formats::header::fold;
use crate::formats::{OutputFile, Outputs, TargetSpec};
use crate::rows::{Block, Layout, Origin, Slot};
use crate::value::spell::{self, Ascii};
use crate::value::{Cell, DecimalType, Precision, Type, number, quoted};

pub fn open(
    outputs: &mut Outputs,
    spec: &TargetSpec<'_>,
    layout: &Layout,
    cells: &[usize],
) -> Result<Box<dyn Step>, Failure> {
    let style = Style::new(spec.options, spec.columns)?;
    let file = outputs.create(spec.link, spec.location, spec.options.flag("append") == Some(true))?;
    let mut start = Vec::new();
    if style.charset.wants_mark && !file.continues() {
        start.extend_from_slice("\u{FEFF}".as_bytes());
    }
    let header = if spec.options.flag("header") == Some(false) { None } else { Some(header(&style)?) };
    if !file.continues() {
        start.extend(header.into_iter().flatten());
    } else if !check_continued(spec, &style, header)? {
        start.extend_from_slice(style.line_end);
    }
    encode(&style, &mut start, 0, &mut String::new())?;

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
            (_, ty) => Form::Other(ty),
        };
        (position, form)
    };
    let pieces = cells.iter().map(piece).collect();
    Ok(Box::new(CsvTarget { style, pieces, sink: Turn::new(Sink { file, start }) }))
}

fn header(style: &Style) -> Result<Vec<u8>, Failure> {
    let mut line = Vec::new();
    for (index, writer) in style.columns.iter().enumerate() {
        line.extend(style.dialect.delimiter.bytes().filter(|_| index > 0));
        let apostrophe = style.needs_apostrophe(&writer.column.name).then_some('\'');
        let width = style.dialect.widths.get(index).copied().unwrap_or(usize::MAX);
        let name: String = apostrophe.into_iter().chain(writer.column.name.chars()).take(width).collect();
        style.write(&mut line, index, &name, false)?;
    }
    line.extend_from_slice(style.line_end);
    Ok(line)
}

/// Checks that a file which is being appended to has this header and encoding, and tells whether its last line is ended.
fn check_continued(spec: &TargetSpec<'_>, style: &Style, header: Option<Vec<u8>>) -> Result<bool, Failure> {
    let path = spec.location.path();
    let refuse = |why: String| Err(Failure::cannot(format_args!("append to {}", path.display()), why));
    let mut top = Top::new(ByteReader::open(Some(&path))?, style.charset, 0)?;
    if top.reader.charset.name() != style.charset.name() {
        return refuse(format!("it is in {}, so `encoding` must be too", top.reader.charset.name()));
    }
    if header.is_some() {
        let first = top.lines(&style.dialect, 1)?.pop().map_or(Vec::new(), |line| line.fields);
        let names = |(field, (column, _)): (&String, &(crate::value::Column, _))| {
            let (field, name) = (fold(field), fold(&column.name));
            field == name || style.dialect.is_fixed_width() && name.starts_with(&field)
        };
        if first.len() != spec.columns.len() || !first.iter().zip(spec.columns).all(names) {
            let found = quoted(&first.join(&style.dialect.delimiter));
            return refuse(format!("its header, {found}, does not name the columns of `{}` in their order", spec.link));
        }
    }
    let mut reader = TextReader::new(ByteReader::open(Some(&path))?, style.charset)?;
    let (mut buffer, mut last) = (vec![0; 64 << 10], b'\n');
    while let read @ 1.. = reader.read(&mut buffer).map_err(|error| reader.bytes.failure(error))? {
        last = buffer[read - 1];
    }
    Ok(is_line_end(last))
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
    Other(Type),
    Styled { column: usize },
}

struct Sink {
    file: OutputFile,
    /// What precedes the first row, until it is written.
    start: Vec<u8>,
}

impl Step for CsvTarget {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(CsvWorker { target: self, bytes: Vec::new(), scratch: String::new() })
    }
}

struct CsvWorker<'a> {
    target: &'a CsvTarget,
    bytes: Vec<u8>,
    scratch: String,
}

impl Worker for CsvWorker<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.bytes.clear();
        for row in block.rows() {
            self.write_row(block, row).map_err(|failure| failure.at(Origin::of(row[0])))?;
        }
        let mut sink = self.target.sink.take(ticket, out.flow())?;
        let result = sink.write(&self.bytes, ticket.end == End::Input);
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
            [&start, bytes]
                .iter()
                .try_for_each(|it| self.file.write_all(it))
                .map_err(|error| self.file.failure(error))?;
        }
        if is_last { self.file.finish() } else { Ok(()) }
    }
}

impl CsvWorker<'_> {
    #[inline(always)]
    fn write_row(&mut self, block: Block<'_>, row: &[Cell]) -> Result<(), Failure> {
        let CsvTarget { style, pieces, .. } = self.target;
        let (out, delimiter) = (&mut self.bytes, style.dialect.delimiter.as_bytes());
        let (start, lead) = (out.len(), delimiter.first().copied().unwrap_or(0));
        for &(position, form) in pieces {
            let cell = row[position];
            match form {
                Form::Styled { column } => {
                    write_styled(out, style, column, cell, block, &mut self.scratch)?;
                    out.extend_from_slice(delimiter);
                    continue;
                }
                Form::Spelled { commas } if cell.is_null() => out.resize(out.len() + commas, b','),
                Form::Spelled { .. } => write_raw(out, block.buffer_of(cell).as_bytes(), cell.text().range()),
                Form::Text => write_field(out, block.buffer_of(cell).as_bytes(), cell.text().range(), lead),
                _ if cell.is_null() => {}
                Form::Integer => number::write_int(out, cell.exact()),
                Form::Decimal { scale } => number::write_decimal(out, cell.exact(), scale),
                Form::Other(ty) => spell::write(out, ty, cell),
            }
            out.put_byte(lead);
        }
        // A line of bare delimiters would be read as a blank one.
        if out.len() - start == style.columns.len() * delimiter.len()
            && let Some(quote) = style.dialect.quote
        {
            out.splice(start..start, [quote; 2]);
        }
        out.truncate(start.max(out.len().saturating_sub(delimiter.len())));
        out.put_prefix([style.line_end[0], b'\n'], style.line_end.len());
        if style.charset.is_utf8() { Ok(()) } else { encode(style, out, start, &mut self.scratch) }
    }
}

#[inline(never)]
fn write_styled(
    out: &mut Vec<u8>,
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
    style.write(out, column, text, cell.is_null())
}

/// Turns the UTF-8 from `start` on into the target's character set.
#[inline(never)]
fn encode(style: &Style, out: &mut Vec<u8>, start: usize, scratch: &mut String) -> Result<(), Failure> {
    scratch.clear();
    scratch
        .push_str(simdutf8::basic::from_utf8(&out[start..]).map_err(|error| Failure::cannot("encode a row", error))?);
    out.truncate(start);
    style.charset.encode(scratch, out).map_err(|character| {
        let (code, charset) = (u32::from(character), style.charset.name());
        Failure::new(format!("{charset} has no {} (U+{code:04X})", quoted(&character.to_string())))
            .help("choose an `encoding` that has it, or replace it with `Convert`")
    })
}
