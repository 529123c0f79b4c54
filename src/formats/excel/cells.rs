//! Walks the rows of one sheet without holding it, and says what each cell holds.

use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::{EPOCH_SERIAL, FIRST_TRUE_SERIAL, NUMBER_DIGITS};
use crate::flow::Failure;
use crate::formats::header::fold;
use crate::formats::table::datum::Datum;
use crate::value::calendar::{MICROS_PER_DAY, Timestamp};
use crate::value::{Cell, Fault, Fraction, Type, iso, number};

const MILLIS_PER_DAY: i64 = MICROS_PER_DAY / 1000;
const SERIAL_OF_1904: i64 = 1462;

pub struct Sheet {
    workbook: Xlsx<BufReader<File>>,
    path: String,
    title: String,
    /// How messages name it.
    pub name: String,
}

/// A cell that is not empty.
pub struct Filled<'a> {
    pub column: usize,
    value: DataRef<'a>,
    counts_from_1904: bool,
}

/// The titles of the sheets at `path`, or none if no workbook is there.
pub fn titles(path: &Path) -> Vec<String> {
    let workbook = path.is_file().then(|| calamine::open_workbook::<Xlsx<_>, _>(path).ok());
    workbook.flatten().map(|workbook| workbook.sheet_names()).unwrap_or_default()
}

/// The help for a message about which sheet to read.
pub fn choose_from<'a>(titles: impl Iterator<Item = &'a String>) -> String {
    format!("set `sheet` to one of {}", titles.map(|title| format!("`{title}`")).collect::<Vec<_>>().join(", "))
}

impl Sheet {
    /// Also gives the titles to choose from: the sheet called `title`, or else every visible one. It is at the first.
    pub fn open(path: &Path, title: Option<&str>) -> Result<(Self, Vec<String>), Failure> {
        let cannot = |error: &dyn std::fmt::Display| Failure::cannot(format_args!("read {}", path.display()), error);
        let file = File::open(path).map_err(|error| cannot(&error))?;
        let workbook = Xlsx::new(BufReader::new(file))
            .map_err(|error| cannot(&error).help("save it as an .xlsx workbook, with no password"))?;
        let sheets = || workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let is_meant = |sheet: &&calamine::Sheet| {
            title.map_or(sheet.visible == SheetVisible::Visible, |title| fold(title) == fold(&sheet.name))
        };
        let choices: Vec<_> = sheets().filter(is_meant).map(|sheet| sheet.name.clone()).collect();
        let Some(first) = choices.first() else {
            let why = title.map_or("it has no visible sheet".into(), |title| format!("it has no sheet `{title}`"));
            return Err(cannot(&why).help(choose_from(sheets().map(|sheet| &sheet.name))));
        };
        let mut sheet = Self { workbook, path: path.display().to_string(), title: String::new(), name: String::new() };
        sheet.turn_to(first);
        Ok((sheet, choices))
    }

    pub fn turn_to(&mut self, title: &str) {
        let is_only = self.workbook.sheets_metadata().len() == 1;
        self.name = if is_only { self.path.clone() } else { format!("{}?sheet={title}", self.path) };
        self.title = title.to_owned();
    }

    /// Whether the row with this number has a merged cell. It takes a pass over the whole sheet.
    pub fn has_merged_cell(&mut self, line: u64) -> bool {
        let merged = self.workbook.merge_cells_by_sheet_name(&self.title).unwrap_or_default();
        merged.iter().any(|cells| (u64::from(cells.start.0)..=u64::from(cells.end.0)).contains(&(line - 1)))
    }

    /// Gives `take` each row that has a filled cell, with its number and its cells from left to right.
    pub fn walk(&mut self, mut take: impl FnMut(u64, &[Filled<'_>]) -> ControlFlow<()>) -> Result<(), Failure> {
        let cannot = |error: &dyn std::fmt::Display| Failure::cannot(format_args!("read {}", self.name), error);
        let counts_from_1904 = self.workbook.has_1904_epoch();
        let mut cells = self.workbook.worksheet_cells_reader(&self.title).map_err(|error| cannot(&error))?;
        let (mut row, mut last) = (Vec::new(), None);
        loop {
            let cell = cells.next_cell_with_formula_metadata().map_err(|error| cannot(&error))?;
            let place = cell.as_ref().map(|cell| cell.pos);
            if let Some((line, _)) = last.filter(|(line, _)| place.is_none_or(|(next, _)| next != *line)) {
                if !row.is_empty() && take(u64::from(line) + 1, &row).is_break() {
                    return Ok(());
                }
                row.clear();
            }
            let Some(cell) = cell else { return Ok(()) };
            if std::mem::replace(&mut last, place) >= place || cell.pos.1 as usize >= super::write::MAX_COLUMNS {
                return Err(cannot(&format_args!("the cells of row {} are out of order", u64::from(cell.pos.0) + 1)));
            }
            if cell.value != DataRef::Empty || cell.formula.is_some() {
                row.push(Filled { column: cell.pos.1 as usize, value: cell.value, counts_from_1904 });
            }
        }
    }
}

impl Filled<'_> {
    /// With `as_shown`, a fraction has only the digits that Excel shows, so that 0.1 + 0.2 is 0.3.
    pub fn datum<'a>(&'a self, as_shown: bool, scratch: &'a mut String) -> Datum<'a> {
        scratch.clear();
        match &self.value {
            DataRef::String(text) | DataRef::DurationIso(text) => Datum::Text(text),
            DataRef::SharedString(text) => Datum::Text(text),
            &DataRef::Int(value) => Datum::Typed(Type::BIGINT, Cell::from_int(value)),
            &DataRef::Bool(truth) => Datum::Truth(truth, if truth { "TRUE" } else { "FALSE" }),
            &DataRef::Float(value) if !value.is_finite() => Datum::Typed(Type::Double, Cell::from_double(value)),
            &DataRef::Float(value) => {
                number::write_shortest(scratch, value);
                if as_shown && value.fract() != 0.0 && scratch.len() > NUMBER_DIGITS {
                    scratch.clear();
                    number::write_general(scratch, value, NUMBER_DIGITS);
                }
                Datum::Number(scratch)
            }
            DataRef::DateTime(moment) => self.moment(moment, scratch),
            DataRef::DateTimeIso(text) => iso::parse_timestamp(text.as_bytes()).map_or(Datum::Text(text), timestamp),
            DataRef::Error(error) => Datum::Bad(Fault::invalid(format!("the cell holds the error {error}"))),
            DataRef::Empty => Datum::Bad(Fault::invalid(
                "the cell's formula has no stored result; open the workbook in a spreadsheet and save it",
            )),
        }
    }

    /// Whether it shows nothing, as a stray space does, or a formula that was filled down past the data.
    pub fn is_blank(&self) -> bool {
        match &self.value {
            DataRef::String(text) => text.trim().is_empty(),
            DataRef::SharedString(text) => text.trim().is_empty(),
            _ => false,
        }
    }

    /// The text of an error such as `#N/A`.
    pub fn error(&self) -> Option<String> {
        if let DataRef::Error(error) = &self.value { Some(error.to_string()) } else { None }
    }

    /// Excel's times are days with a fraction, and are good to the millisecond.
    fn moment<'a>(&self, moment: &ExcelDateTime, scratch: &'a mut String) -> Datum<'a> {
        let millis = (moment.as_f64() * MILLIS_PER_DAY as f64).round() as i64;
        let days = match millis.div_euclid(MILLIS_PER_DAY) {
            0 => return Datum::Typed(Type::Time(Fraction::WhenPresent), Cell::from_int(millis * 1000)),
            _ if moment.is_duration() => {
                let (sign, seconds) = (if millis < 0 { "-" } else { "" }, millis.unsigned_abs() / 1000);
                *scratch += &format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
                scratch.extend((millis % 1000 != 0).then(|| format!(".{:03}", millis.unsigned_abs() % 1000)));
                return Datum::Text(scratch);
            }
            ..0 => None,
            serial if self.counts_from_1904 => Some(serial + SERIAL_OF_1904),
            serial if serial >= FIRST_TRUE_SERIAL => Some(serial),
            serial => Some(serial + 1).filter(|&serial| serial < FIRST_TRUE_SERIAL),
        };
        let midnight = days.and_then(|days| (days - EPOCH_SERIAL).checked_mul(MICROS_PER_DAY));
        match midnight.and_then(|micros| Timestamp::from_micros(micros.saturating_add(millis % MILLIS_PER_DAY * 1000)))
        {
            Some(found) => timestamp(found),
            None => Datum::Bad(Fault::invalid(format!("{} is formatted as a date, but is no day", moment.as_f64()))),
        }
    }
}

/// Midnight is a date.
fn timestamp<'a>(found: Timestamp) -> Datum<'a> {
    match found.time().micros() {
        0 => Datum::Typed(Type::Date, Cell::from_int(found.date().days())),
        _ => Datum::Typed(Type::Timestamp(Fraction::WhenPresent), Cell::from_int(found.micros())),
    }
}
