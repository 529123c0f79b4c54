//! Makes a block of rows from indexed records, one column at a time.
//!
//! A loop over one column has one type to read, so its branches are predictable. It tries the [quick](super::quick)
//! reader, and leaves the rest to the column's [`FieldReader`](crate::formats::field::FieldReader).

use std::ops::Range;

use super::cut::TEXT_AFTER_QUOTE;
use super::index::{self, Index, Record, Shape};
use super::pen::Page;
use super::plan::{BlankLines, FieldPlan, Plan};
use super::quick::{self, Quick, Window};
use super::respell::{Replacements, Respeller};
use crate::flow::Count;
use crate::formats::field::Field;
use crate::rows::{Origin, SHARED_TEXT};
use crate::value::excerpt::same_bytes;
use crate::value::{Cell, Fault, spell, vector};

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
    pub made: Page,
    /// In the order of the records.
    pub unreadable: Vec<Unreadable>,
    pub blank: Count,
    /// For each of [`Plan::fields`], the values that `lossy` cut.
    pub cut: Vec<Count>,
    rows: Vec<Row>,
    /// The rows whose field in the current column could not be read quickly.
    missed: Vec<u32>,
    slow: SlowPath,
}

#[derive(Default)]
struct SlowPath {
    replacements: Replacements,
    unescaped: Vec<u8>,
    built: String,
    has_cut: bool,
}

impl Decoder {
    pub fn decode(&mut self, records: Records<'_>) {
        let plan = records.plan;
        self.made.len = 0;
        self.slow.replacements.clear();
        self.cut.clear();
        self.cut.resize(plan.fields.len(), Count::NEVER);
        self.find_rows(records);
        if let Some(position) = plan.name_position {
            self.made.append(|pen| pen.put_bytes(plan.short_name.as_bytes()));
            let name = records.made_text(0..self.made.len);
            self.cells.chunks_exact_mut(plan.width).for_each(|cells| cells[position] = name);
        }
        (0..plan.fields.len()).for_each(|field| self.column(records, field));
        let SlowPath { replacements, unescaped, .. } = &mut self.slow;
        let mut respeller = Respeller { records, replacements, unescaped };
        plan.spelled.iter().for_each(|spelled| respeller.fill(spelled, &self.rows, &mut self.cells, &mut self.made));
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
            if !is_sure && records.is_skipped(record) {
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

    fn column(&mut self, records: Records<'_>, number: usize) {
        let (text, plan) = (records.text, &records.plan.fields[number]);
        match plan.quick {
            Quick::Number(form) if form.scale == 0 => self.typed_column(
                records,
                number,
                #[inline(always)]
                move |it, len| form.integer(it, len).map(Cell::from_int),
            ),
            Quick::Number(form) if form.mark == b'.' => self.typed_column(
                records,
                number,
                #[inline(always)]
                move |it, len| form.decimal(it, len).map(Cell::from_int),
            ),
            Quick::Number(_) | Quick::None => self.typed_column(records, number, |_, _| None),
            Quick::Double => {
                self.typed_column(records, number, |it, len| quick::double(it, len).map(Cell::from_double))
            }
            Quick::Date => self.typed_column(
                records,
                number,
                #[inline(always)]
                move |it, len| quick::date(it, len).map(Cell::from_int),
            ),
            Quick::Time(fraction) => {
                self.typed_column(records, number, |it, len| quick::time(it, len, fraction).map(Cell::from_int))
            }
            Quick::Timestamp(fraction) => {
                self.typed_column(records, number, |it, len| quick::timestamp(it, len, fraction).map(Cell::from_int))
            }
            Quick::Text { least: 0, most } if plan.reader.null_text().is_none() => {
                self.each_row(
                    records,
                    number,
                    true,
                    #[inline(always)]
                    move |at, shape| {
                        (at.len() <= most && shape == Shape::Simple).then(|| Cell::from_text(SHARED_TEXT, at))
                    },
                );
            }
            Quick::Text { least, most } => self.each_row(
                records,
                number,
                true,
                #[inline(always)]
                move |at, shape| {
                    let field = &text[at.clone()];
                    let fits = (least..=most).contains(&field.len()) && (least == 0 || field.is_ascii());
                    let is_null = plan.reader.null_text().is_some_and(|null| same_bytes(null.as_bytes(), field));
                    (fits && !is_null && shape == Shape::Simple).then(|| Cell::from_text(SHARED_TEXT, at))
                },
            ),
        }
    }

    /// An escaped field needs no care here: it keeps a quote, which no typed value has. Nor does a field that needs its
    /// quotes, so they are only taken off where some are needless.
    #[inline(always)]
    fn typed_column(
        &mut self,
        records: Records<'_>,
        number: usize,
        read: impl Fn(&Window, usize) -> Option<Cell> + Copy,
    ) {
        let (text, null) = (records.text, records.plan.fields[number].reader.column.nullable.then_some(Cell::NULL));
        self.each_row(
            records,
            number,
            !records.index.minimal_quotes,
            #[inline(always)]
            move |at, _| {
                let window = text.get(at.start..at.start + size_of::<Window>())?.first_chunk()?;
                if at.start == at.end { null } else { read(window, at.end - at.start) }
            },
        );
    }

    #[inline(always)]
    fn each_row(
        &mut self,
        records: Records<'_>,
        number: usize,
        unquote: bool,
        read: impl Fn(Range<usize>, Shape) -> Option<Cell>,
    ) {
        let (plan, width) = (&records.plan.fields[number], records.plan.width);
        let run = match (unquote, plan.position.is_some()) {
            (false, false) => read_quickly::<false, false>,
            (false, true) => read_quickly::<false, true>,
            (true, false) => read_quickly::<true, false>,
            (true, true) => read_quickly::<true, true>,
        };
        self.missed.resize(self.rows.len(), 0);
        let cells = self.cells.get_mut(plan.position.unwrap_or(0)..).unwrap_or_default();
        let missed = run(records, plan.field, &self.rows, (cells, width), &mut self.missed, read);
        self.read_slowly(records, number, missed);
    }

    /// Reads the fields of the first `count` rows in `missed`.
    fn read_slowly(&mut self, records: Records<'_>, number: usize, count: usize) {
        let (plan, width) = (&records.plan.fields[number], records.plan.width);
        for &missed in &self.missed[..count] {
            let (row, cells) = (&mut self.rows[missed as usize], &mut self.cells[missed as usize * width..]);
            match (!row.is_unreadable).then(|| self.slow.read(records, row, plan, &mut self.made)) {
                Some(Ok(cell)) => plan.position.into_iter().for_each(|position| cells[position] = cell),
                Some(Err(fault)) => {
                    let (origin, label) = (Origin::of(cells[0]), fault.kind().label());
                    self.unreadable.push(Unreadable { origin, field: Some(number), label, fault });
                    row.is_unreadable = true;
                }
                None => {}
            }
            if std::mem::take(&mut self.slow.has_cut) {
                self.cut[number].note(Origin::of(cells[0]).line);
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

/// Reads one field of every row, and gives how many rows it has listed in `missed`. With `KEEP`, values go to every
/// `width`th of `cells`. It calls nothing, so that all it needs stays in registers.
#[inline(never)]
fn read_quickly<const UNQUOTE: bool, const KEEP: bool>(
    records: Records<'_>,
    field: usize,
    rows: &[Row],
    (cells, width): (&mut [Cell], usize),
    missed: &mut [u32],
    read: impl Fn(Range<usize>, Shape) -> Option<Cell>,
) -> usize {
    let dialect = &records.plan.heading.dialect;
    let (gap, quote) = (dialect.gap() as u32, dialect.quote_code());
    let starts = records.index.starts.get(field..).unwrap_or_default();
    let mut misses = 0;
    for (number, row) in rows.iter().enumerate() {
        let first = row.record.first as usize;
        let bounds = &starts[first..first + 2];
        let whole = bounds[0] as usize..(bounds[1] - gap) as usize;
        match read(if UNQUOTE { index::unquoted(records.text, whole, quote) } else { whole }, row.record.shape) {
            Some(cell) if KEEP => cells[number * width] = cell,
            Some(_) => {}
            None => {
                std::hint::cold_path();
                missed[misses] = number as u32;
                misses += 1;
            }
        }
    }
    misses
}

impl SlowPath {
    #[inline(always)]
    fn read(&mut self, records: Records<'_>, row: &mut Row, plan: &FieldPlan, made: &mut Page) -> Result<Cell, Fault> {
        let dialect = &records.plan.heading.dialect;
        let whole = records.index.field(&row.record, plan.field, dialect.gap());
        let place = index::content(records.text, whole.clone(), dialect, &mut self.unescaped);
        let loose_number = match (&plan.quick, &place) {
            (Quick::Number(form), Some(at)) => {
                records.text[at.start..].first_chunk().and_then(|it| form.loosely(it, at.len()))
            }
            _ => None,
        };
        let (value, kept) = if let Some(number) = loose_number {
            (Field::Cell(Cell::from_int(number)), "")
        } else {
            let bytes = place.clone().map_or(&self.unescaped[..], |place| &records.text[place]);
            // The source finds such bytes too, and reports them instead.
            let text = vector::as_ascii(bytes).or_else(|| str::from_utf8(bytes).ok());
            let text = text.ok_or_else(|| Fault::invalid("the field is not UTF-8"))?;
            self.built.clear();
            let cut = plan.reader.cut(text);
            self.has_cut = cut.is_some();
            match cut.map_or_else(|| plan.reader.read(text, &mut self.built), |kept| Ok(Field::Text(kept.len())))? {
                value @ Field::Text(len) => (value, &text[..len]),
                value => (value, &self.built[..]),
            }
        };
        if plan.is_spelled {
            self.replacements.offer(row, plan.field, &records.text[whole], |pen| match value {
                Field::Cell(Cell::NULL) => {}
                Field::Cell(cell) => spell::write(pen, plan.reader.column.ty, cell),
                _ => pen.quoted_if_needed(kept.as_bytes(), b','),
            });
        }
        Ok(match (value, place) {
            (Field::Cell(cell), _) => cell,
            (Field::Text(len), Some(place)) => Cell::from_text(SHARED_TEXT, place.start..place.start + len),
            _ if plan.position.is_none() => Cell::NULL,
            _ => {
                made.append(|pen| pen.put_bytes(kept.as_bytes()));
                records.made_text(made.len - kept.len()..made.len)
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
    fn is_skipped(&self, record: &Record) -> bool {
        let heading = &self.plan.heading;
        let line = &self.text[self.index.span(record, heading.dialect.gap())];
        let is_one_piece = record.fields == 1 && heading.columns.len() > 1 || heading.dialect.is_fixed_width();
        let is_blank = line.len() == (record.fields as usize - 1) * heading.dialect.gap()
            || is_one_piece && line.trim_ascii().is_empty();
        line == [END_OF_FILE_MARK]
            || match self.plan.blank_lines {
                BlankLines::Skip => is_blank,
                BlankLines::Fit => is_blank && self.misshapen(record).is_some(),
                BlankLines::Rows => false,
            }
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
            bytes.trim_ascii_start().is_empty() || heading.dialect.quote.is_some_and(|quote| bytes == [quote; 2])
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
