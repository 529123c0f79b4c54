//! Makes a block of rows from indexed records, one column at a time.
//!
//! A loop over one column has one type to read, so its branches are predictable. It tries the [quick](super::quick)
//! reader, and leaves the rest to the column's [`FieldReader`](crate::formats::field::FieldReader).

use std::ops::Range;

use super::cut::TEXT_AFTER_QUOTE;
use super::index::{self, Index, Record, Shape};
use super::plan::{FieldPlan, Plan};
use super::quick::{self, Quick};
use super::respell::{Replacements, Respeller};
use crate::flow::Count;
use crate::formats::field::Field;
use crate::rows::{Origin, SHARED_TEXT};
use crate::value::{Cell, Fault};

/// What old Windows programs put at the end of a file.
const END_OF_FILE_MARK: u8 = 0x1A;

/// The records of one block.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub plan: &'a Plan,
    pub index: &'a Index,
    /// Padded, and not yet known to be UTF-8.
    pub text: &'a [u8],
    pub first_line: u64,
}

/// A record with the right number of fields.
#[derive(Clone, Copy)]
pub struct Row {
    pub record: Record,
    pub is_unreadable: bool,
    pub has_replacements: bool,
}

pub struct Unreadable {
    pub origin: Origin,
    /// The index in [`Plan::fields`] of the field at fault, if it is one field.
    pub field: Option<usize>,
    /// What the summary counts it under.
    pub label: &'static str,
    pub fault: Fault,
}

#[derive(Default)]
pub struct Decoder {
    pub cells: Vec<Cell>,
    /// Text that is not in the input. Cells point to it as if it followed the records.
    pub made: Vec<u8>,
    /// In the order of the records.
    pub unreadable: Vec<Unreadable>,
    pub blank: Count,
    rows: Vec<Row>,
    slow: SlowPath,
}

#[derive(Default)]
struct SlowPath {
    replacements: Replacements,
    unescaped: Vec<u8>,
    built: String,
}

impl Decoder {
    pub fn decode(&mut self, records: Records<'_>) {
        let plan = records.plan;
        self.made.clear();
        self.slow.replacements.clear();
        self.find_rows(records);
        if let Some(position) = plan.name_position {
            self.made.extend_from_slice(plan.short_name.as_bytes());
            let name = records.made_text(0..self.made.len());
            self.cells.chunks_exact_mut(plan.width).for_each(|cells| cells[position] = name);
        }
        (0..plan.fields.len()).for_each(|field| self.column(records, field));
        let SlowPath { replacements, unescaped, .. } = &mut self.slow;
        let mut respeller = Respeller { records, replacements, unescaped, made: &mut self.made };
        plan.spelled.iter().for_each(|spelled| respeller.fill(spelled, &self.rows, &mut self.cells));
        if !self.unreadable.is_empty() {
            self.remove_unreadable(plan);
        }
    }

    /// Sorts records into rows, blank lines and those of the wrong shape, and gives each row its origin.
    fn find_rows(&mut self, records: Records<'_>) {
        let Records { plan, index, first_line, .. } = records;
        let (gap, file) = (plan.heading.dialect.gap(), plan.heading.file);
        // One comparison passes nearly all rows; no record has zero fields.
        let sure_fields =
            if plan.usual_fields == plan.heading.columns.len() && gap > 0 { plan.usual_fields } else { 0 };
        self.rows.clear();
        self.unreadable.clear();
        self.blank = Count::NEVER;
        self.cells.resize(index.records.len() * plan.width, Cell::NULL);
        for (arrival, record) in index.records.iter().enumerate() {
            let origin = Origin { file, line: first_line + u64::from(record.line), arrival: arrival as u64 };
            let is_sure = record.fields as usize == sure_fields
                && record.shape != Shape::Malformed
                && index.span(record, gap).len() > sure_fields * gap;
            if !is_sure && records.is_blank(record) {
                self.blank.note(origin.line);
            } else if let Some((label, message)) = (!is_sure).then(|| records.misshapen(record)).flatten() {
                self.unreadable.push(Unreadable { origin, field: None, label, fault: Fault::invalid(message) });
            } else {
                self.cells[self.rows.len() * plan.width] = origin.cell();
                self.rows.push(Row { record: *record, is_unreadable: false, has_replacements: false });
            }
        }
        self.cells.truncate(self.rows.len() * plan.width);
    }

    fn column(&mut self, records: Records<'_>, field: usize) {
        let text = records.text;
        match records.plan.fields[field].quick {
            Quick::None => self.typed_column(records, field, |_| None),
            Quick::Integer(limits) => self.typed_column(records, field, |at| quick::integer(text, at, limits)),
            Quick::Decimal(limits, point) => {
                self.typed_column(records, field, |at| quick::decimal(text, at, limits, point))
            }
            Quick::Date => self.typed_column(records, field, |at| quick::date(text, at)),
            Quick::Time(fraction) => self.typed_column(records, field, |at| quick::time(text, at, fraction)),
            Quick::Timestamp(fraction) => self.typed_column(records, field, |at| quick::timestamp(text, at, fraction)),
            Quick::Text { least, most } => self.each_row(records, field, |at, shape| {
                let fits = at.len() <= most && (least == 0 || at.len() == least && text[at.clone()].is_ascii());
                (fits && shape == Shape::Simple).then(|| Cell::from_text(SHARED_TEXT, at))
            }),
        }
    }

    /// An escaped field needs no care here: it keeps a quote, which no typed value has.
    #[inline(always)]
    fn typed_column(&mut self, records: Records<'_>, field: usize, read: impl Fn(Range<usize>) -> Option<i64>) {
        let null = records.plan.fields[field].reader.column.nullable.then_some(Cell::NULL);
        self.each_row(records, field, |at, _| if at.is_empty() { null } else { read(at).map(Cell::from_int) });
    }

    #[inline(never)]
    fn each_row(&mut self, records: Records<'_>, number: usize, read: impl Fn(Range<usize>, Shape) -> Option<Cell>) {
        let Records { plan, index, text, .. } = records;
        let FieldPlan { field, position, ref reader, .. } = plan.fields[number];
        let (gap, quote) = (plan.heading.dialect.gap(), plan.heading.dialect.quote);
        let null = reader.null_text().map(str::as_bytes);
        for (row, cells) in self.rows.iter_mut().zip(self.cells.chunks_exact_mut(plan.width)) {
            let whole = index.field(&row.record, field, gap);
            let quotes = usize::from(Some(text[whole.start]) == quote);
            let inner = whole.start + quotes..whole.end - quotes;
            let is_null = null.is_some_and(|null| *null == text[inner.clone()]);
            let cell = match (!is_null).then(|| read(inner, row.record.shape)).flatten() {
                Some(cell) => cell,
                None if row.is_unreadable => continue,
                None => self.slow.read(records, row, number, &mut self.made).unwrap_or_else(|fault| {
                    let (origin, label) = (Origin::of(cells[0]), fault.kind().label());
                    self.unreadable.push(Unreadable { origin, field: Some(number), label, fault });
                    row.is_unreadable = true;
                    Cell::NULL
                }),
            };
            if let Some(position) = position {
                cells[position] = cell;
            }
        }
    }

    /// Without a reject link, the first unreadable record also ends the block.
    fn remove_unreadable(&mut self, plan: &Plan) {
        self.unreadable.sort_unstable_by_key(|it| it.origin.arrival);
        let end = if plan.rejects { u64::MAX } else { self.unreadable[0].origin.arrival };
        let mut kept = 0;
        for (start, row) in (0..).step_by(plan.width).zip(&self.rows) {
            if !row.is_unreadable && Origin::of(self.cells[start]).arrival < end {
                self.cells.copy_within(start..start + plan.width, kept);
                kept += plan.width;
            }
        }
        self.cells.truncate(kept);
    }
}

impl SlowPath {
    #[inline(never)]
    fn read(&mut self, records: Records<'_>, row: &mut Row, number: usize, made: &mut Vec<u8>) -> Result<Cell, Fault> {
        let (plan, dialect) = (&records.plan.fields[number], &records.plan.heading.dialect);
        let whole = records.index.field(&row.record, plan.field, dialect.gap());
        let place = index::content(records.text, whole.clone(), dialect, &mut self.unescaped);
        let bytes = place.clone().map_or(&self.unescaped[..], |place| &records.text[place]);
        // The source finds such bytes too, and reports them instead.
        let text = str::from_utf8(bytes).map_err(|_| Fault::invalid("the field is not UTF-8"))?;
        self.built.clear();
        let value = plan.reader.read(text, &mut self.built)?;
        let kept = match value {
            Field::Cell(_) => "",
            Field::Text(len) => &text[..len],
            Field::Built => &self.built,
        };
        if plan.is_spelled && value != Field::Text(text.len()) {
            let cell = if let Field::Cell(cell) = value { Some(cell) } else { None };
            let entry = row.record.first as usize + plan.field;
            row.has_replacements |=
                self.replacements.offer(entry, &records.text[whole], plan.reader.column.ty, cell, kept);
        }
        Ok(match (value, place) {
            (Field::Cell(cell), _) => cell,
            (Field::Text(len), Some(place)) => Cell::from_text(SHARED_TEXT, place.start..place.start + len),
            _ if plan.position.is_none() => Cell::NULL,
            _ => {
                made.extend_from_slice(kept.as_bytes());
                records.made_text(made.len() - kept.len()..made.len())
            }
        })
    }
}

impl Records<'_> {
    /// The cell for a range of [`Decoder::made`].
    #[inline(always)]
    pub fn made_text(&self, range: Range<usize>) -> Cell {
        Cell::from_text(SHARED_TEXT, self.index.bytes + range.start..self.index.bytes + range.end)
    }

    /// Spaces are a value in a file of one column.
    fn is_blank(&self, record: &Record) -> bool {
        let heading = &self.plan.heading;
        let line = &self.text[self.index.span(record, heading.dialect.gap())];
        let is_one_piece = record.fields == 1 && heading.columns.len() > 1 || heading.dialect.is_fixed_width();
        line.len() == (record.fields as usize - 1) * heading.dialect.gap()
            || line == [END_OF_FILE_MARK]
            || is_one_piece && line.trim_ascii().is_empty()
    }

    /// The label and the message for a record that does not fit the columns.
    fn misshapen(&self, record: &Record) -> Option<(&'static str, String)> {
        let heading = &self.plan.heading;
        let (fields, columns, gap) = (record.fields as usize, heading.columns.len(), heading.dialect.gap());
        if heading.dialect.is_fixed_width() {
            let line = &self.text[self.index.span(record, gap)];
            let has_last = record.shape != Shape::Malformed
                && (heading.columns[columns - 1].0.ty.is_text() || {
                    let last = &self.text[self.index.field(record, columns - 1, gap)];
                    last.is_empty() || count_characters(last) == heading.dialect.widths[columns - 1]
                });
            return (!has_last).then(|| {
                let (length, wanted) = (count_characters(line), heading.dialect.widths.iter().sum::<usize>());
                ("wrong length", format!("the line has {length} characters, and the widths add up to {wanted}"))
            });
        }
        if record.shape == Shape::Malformed {
            return Some(("misplaced quote", TEXT_AFTER_QUOTE.into()));
        }
        let is_empty = |field| {
            let bytes = &self.text[self.index.field(record, field, gap)];
            bytes.is_empty() || heading.dialect.quote.is_some_and(|quote| bytes == [quote; 2])
        };
        let counted = |noun: &str, count: usize| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let sizes =
            || format!("the row has {}, and the file has {}", counted("field", fields), counted("column", columns));
        match fields.checked_sub(columns) {
            Some(spare) if heading.trailing.contains(&spare) && (columns..fields).all(is_empty) => None,
            Some(0) => Some(("too few fields", "the row does not end in a delimiter, as the first rows do".into())),
            Some(_) => Some(("too many fields", sizes() + "; a field that holds the delimiter needs quotes")),
            None => Some(("too few fields", sizes())),
        }
    }
}

fn count_characters(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}
