//! Writes a link as a sheet. What Excel would change is written as text, and text is never a formula.

use std::io::Write;
use std::sync::{Arc, Mutex};

use super::cells::titles;
use super::package::{HEADER_STYLE, MAIN, SheetPart, Workbook, XML_START, escape};
use super::{EPOCH_SERIAL, FIRST_TRUE_SERIAL, NUMBER_DIGITS, column_letters};
use crate::flow::{Failure, Step, lock};
use crate::formats::table::address::Address;
use crate::formats::table::create_whole;
use crate::formats::table::sink::{self, Sink, Written};
use crate::formats::{Outputs, TargetSpec};
use crate::rows::{Block, Origin};
use crate::value::calendar::MICROS_PER_DAY;
use crate::value::decimal::power_of_ten;
use crate::value::spell::{self, Ascii};
use crate::value::{Cell, DecimalType, Fraction, Precision, Type, number};

pub const MAX_COLUMNS: usize = 16_384;
const MAX_ROWS: u64 = 1_048_576;
const MAX_CELL_CHARACTERS: usize = 32_767;
/// The most decimals that a number format may have.
const MAX_SHOWN_DECIMALS: u8 = 30;

pub fn create(outputs: &mut Outputs, spec: &TargetSpec<'_>, columns: Vec<Written>) -> Result<Box<dyn Step>, Failure> {
    let address = Address::parse(spec.location.text, &["sheet", "mode"])?;
    let title = address.setting("sheet").or(spec.options.text("sheet"));
    let given = spec.location.base.join(address.place);
    let cannot = |why: &str| Failure::cannot(format_args!("write {}", given.display()), why);
    if columns.len() > MAX_COLUMNS {
        return Err(cannot(&format!("a sheet holds at most {MAX_COLUMNS} columns")));
    } else if given.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsm")) {
        return Err(cannot("xfm writes no macros").help("name the file .xlsx"));
    }
    let path = std::path::absolute(&given).unwrap_or(given);
    let workbook = match outputs.tables.workbooks.iter().find(|(known, _)| *known == path) {
        Some((_, workbook)) => workbook.clone(),
        None => {
            let file = create_whole(outputs, spec, &address)?;
            let mut old_titles = if address.mode(spec).is_some() { Vec::new() } else { titles(&path) };
            // With one sheet on each side and no name given, the file is the table, as a CSV file is.
            if title.is_none() && old_titles.len() == 1 {
                old_titles.clear();
            }
            let workbook = Arc::new(Mutex::new(Workbook::new(file, old_titles)));
            outputs.tables.workbooks.push((path, workbook.clone()));
            workbook
        }
    };
    let link: String = spec.link.chars().take(31).collect();
    let (index, part) = lock(&workbook).add_sheet(title.unwrap_or(&link))?;
    let column = |(index, written): (usize, Written)| {
        let style = number_format(written.column.ty).map_or(0, |format| lock(&workbook).style(&format));
        SheetColumn { letters: column_letters(index), written, style }
    };
    let columns = columns.into_iter().enumerate().map(column).collect();
    let mut sheet = SheetWriter { workbook, index, part: Some(part), columns, rows: 0, xml: Vec::new() };
    sheet.start(spec.options.flag("header") != Some(false));
    Ok(sink::step((), sheet))
}

fn number_format(ty: Type) -> Option<String> {
    let clock = |fraction| if fraction == Fraction::Micros { "hh:mm:ss.000" } else { "hh:mm:ss" };
    Some(match ty {
        Type::TRUTH | Type::Decimal(DecimalType { precision: Precision::Loose, .. }) => return None,
        Type::Date => "yyyy-mm-dd".into(),
        Type::Time(fraction) => clock(fraction).into(),
        Type::Timestamp(fraction) => format!("yyyy-mm-dd {}", clock(fraction)),
        // Editing such a cell then makes no formula or number of it either.
        _ if ty.is_held_as_text() => "@".into(),
        _ => match ty.scale()? {
            0 => "0".into(),
            scale => format!("0.{}", "0".repeat(scale.min(MAX_SHOWN_DECIMALS).into())),
        },
    })
}

struct SheetColumn {
    written: Written,
    letters: String,
    style: usize,
}

struct SheetWriter {
    workbook: Arc<Mutex<Workbook>>,
    index: usize,
    part: Option<SheetPart>,
    columns: Vec<SheetColumn>,
    rows: u64,
    xml: Vec<u8>,
}

impl SheetWriter {
    fn start(&mut self, header: bool) {
        self.xml.put(&format!(r#"{XML_START}<worksheet xmlns="{MAIN}"><cols>"#));
        for (SheetColumn { written: Written { column, .. }, .. }, number) in self.columns.iter().zip(1..) {
            // A date or a number that is wider than its column shows as ####.
            let needed = match column.ty {
                Type::Timestamp(_) => 23,
                Type::Decimal(decimal) => 13 + usize::from(decimal.scale),
                _ => 14,
            };
            let width = column.name.chars().count().clamp(needed, 60) + 2;
            self.xml.put(&format!(r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#));
        }
        self.xml.put("</cols><sheetData>");
        if header {
            self.start_row();
            for column in &self.columns {
                column.start_cell(&mut self.xml, self.rows, HEADER_STYLE);
                write_text(&mut self.xml, |xml| escape(xml, &column.written.column.name));
            }
            self.xml.put("</row>");
        }
    }

    fn start_row(&mut self) {
        self.rows += 1;
        self.xml.put("<row r=\"");
        number::write_int(&mut self.xml, self.rows.into());
        self.xml.put("\">");
    }

    /// A reader skips a row that shows nothing, unless it has empty text. That goes beside the table, to alter no value.
    fn keep_if_blank(&mut self, row: &[Cell], block: Block<'_>) {
        let is_blank = |SheetColumn { written, .. }: &SheetColumn| {
            let cell = row[written.position];
            cell.is_null() || (written.column.ty.is_held_as_text() && block.text(cell).trim().is_empty())
        };
        if self.columns.iter().all(is_blank) && self.columns.len() < MAX_COLUMNS {
            self.xml.put(&format!(r#"<c r="{}{}""#, column_letters(self.columns.len()), self.rows));
            write_text(&mut self.xml, |_| {});
        }
    }

    fn flush(&mut self) -> Result<(), Failure> {
        lock(&self.workbook).check_nothing_is_lost()?;
        let written = self.part.iter_mut().try_for_each(|part| part.write_all(&self.xml));
        self.xml.clear();
        written.map_err(|error| lock(&self.workbook).file.failure(error))
    }
}

impl SheetColumn {
    fn start_cell(&self, xml: &mut Vec<u8>, row: u64, style: usize) {
        xml.put("<c r=\"");
        xml.put(&self.letters);
        number::write_int(xml, row.into());
        xml.put("\" s=\"");
        number::write_int(xml, style as i128);
        xml.put_byte(b'"');
    }

    fn write_cell(&self, xml: &mut Vec<u8>, line: u64, row: &[Cell], block: Block<'_>) -> Result<(), Failure> {
        let (Some(cell), ty) = (self.written.value(row)?, self.written.column.ty) else { return Ok(()) };
        self.start_cell(xml, line, self.style);
        let spelled = |xml: &mut Vec<u8>| spell::write(xml, ty, cell);
        if ty.is_held_as_text() {
            let text = block.text(cell);
            if text.len() > MAX_CELL_CHARACTERS && text.encode_utf16().count() > MAX_CELL_CHARACTERS {
                return Err(self.written.refuse(
                    row,
                    format!("the text is longer than the {MAX_CELL_CHARACTERS} characters of an Excel cell"),
                ));
            }
            write_text(xml, |xml| escape(xml, text));
        } else if ty.is_floating()
            && self.written.finite(row, "Excel").map(|value| value != 0.0 && !value.is_normal())?
        {
            write_text(xml, spelled);
        } else if let Some(serial) = serial(ty, cell) {
            write_number(xml, |xml| number::write_shortest(xml, serial));
        } else if ty.is_temporal() || (!ty.is_floating() && !has_few_digits(cell.exact())) {
            write_text(xml, spelled);
        } else {
            xml.put(if ty == Type::TRUTH { " t=\"b\"" } else { "" });
            write_number(xml, spelled);
        }
        Ok(())
    }
}

fn write_text(xml: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>)) {
    xml.put(r#" t="inlineStr"><is><t xml:space="preserve">"#);
    content(xml);
    xml.put("</t></is></c>");
}

fn write_number(xml: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>)) {
    xml.put("><v>");
    content(xml);
    xml.put("</v></c>");
}

/// Whether Excel keeps every digit of a scaled value. It pads a large number with zeros, as a scale pads a small one.
fn has_few_digits(value: i128) -> bool {
    let (mut digits, limit) = (value.abs(), power_of_ten(NUMBER_DIGITS as u8));
    while digits >= limit && digits % 10 == 0 {
        digits /= 10;
    }
    digits < limit
}

/// Excel's number for a date or time, if it has one that is exact.
fn serial(ty: Type, cell: Cell) -> Option<f64> {
    let micros = match ty {
        Type::Date => (cell.int() + EPOCH_SERIAL) * MICROS_PER_DAY,
        Type::Timestamp(_) => cell.int() + EPOCH_SERIAL * MICROS_PER_DAY,
        Type::Time(_) => cell.int(),
        _ => return None,
    };
    let is_counted = matches!(ty, Type::Time(_)) || micros >= FIRST_TRUE_SERIAL * MICROS_PER_DAY;
    (is_counted && micros % 1000 == 0).then(|| (micros / 1000) as f64 / (MICROS_PER_DAY / 1000) as f64)
}

impl Sink for SheetWriter {
    fn write(&mut self, block: Block<'_>, _: &[u8]) -> Result<(), Failure> {
        for row in block.rows() {
            if self.rows == MAX_ROWS {
                let message = format!("{} is full: a sheet holds {MAX_ROWS} rows", lock(&self.workbook).file.name());
                return Err(Failure::new(message)
                    .at(Origin::of(row[0]))
                    .help("split the link, or write CSV or Parquet"));
            }
            self.start_row();
            self.columns.iter().try_for_each(|column| column.write_cell(&mut self.xml, self.rows, row, block))?;
            self.keep_if_blank(row, block);
            self.xml.put("</row>");
        }
        self.flush()
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.xml.put("</sheetData></worksheet>");
        self.flush()?;
        self.part.take().map_or(Ok(()), |part| lock(&self.workbook).complete_sheet(self.index, part))
    }
}
