//! Reads a sheet as a table. The header is found as in CSV, and the whole sheet decides an undeclared column's type.

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use super::cells::{Filled, Sheet, choose_from};
use super::column_letters;
use crate::flow::Failure;
use crate::formats::header::{self, LINES_SEARCHED, Line, fold};
use crate::formats::table::datum::Datum;
use crate::formats::table::guess::Guess;
use crate::formats::table::source::{Declared, Found, Table, Typing};
use crate::formats::table::stream::{Sender, lazy_table};
use crate::options::Options;
use crate::value::{Column, Fault};

/// Where the table lies in its sheet.
struct Area {
    /// The lines above the header, or above the first row if there is none.
    titles: u64,
    first_line: u64,
    first_column: usize,
    columns: Vec<(Column, Options)>,
}

pub fn open(path: &Path, options: &Options, declared: Option<&Declared>) -> Result<Table, Failure> {
    let (mut sheet, titles) = Sheet::open(path, options.text("sheet"))?;
    let area = find_table(&mut sheet, &titles, options, declared)?;
    let null = options.text("null").map(str::to_owned);
    let is_declared = |column: &Column| declared.into_iter().flatten().any(|(known, _)| known.name == column.name);
    let mut guesses = vec![Guess::default(); area.columns.len()];
    if !area.columns.iter().all(|(column, _)| is_declared(column)) {
        let mut scratch = String::new();
        sheet.walk(|line, cells| {
            for cell in cells.iter().filter(|cell| line >= area.first_line && !cell.is_blank()) {
                let datum = cell.datum(false, &mut scratch);
                if let Some(guess) =
                    area.field_of(cell).filter(|_| null.as_deref().map(Datum::Text).as_ref() != Some(&datum))
                {
                    guesses[guess].add(&datum);
                }
            }
            Continue(())
        })?;
    }
    let found = |((column, _), guess): (&(Column, Options), Guess)| Found {
        name: column.name.clone(),
        ty: guess.ty(),
        typing: Typing::Claimed,
    };
    let columns = area.columns.iter().zip(guesses).map(found).collect();
    let as_shown = area.columns.iter().map(|(column, _)| is_declared(column) && !column.ty.is_floating()).collect();
    let (name, rows) = (sheet.name.clone(), RowReader { area, as_shown, null });
    Ok(lazy_table(name, columns, move |fields, sender| rows.send(&mut sheet, fields, sender)))
}

impl Area {
    fn field_of(&self, cell: &Filled<'_>) -> Option<usize> {
        cell.column.checked_sub(self.first_column).filter(|&field| field < self.columns.len())
    }
}

/// The first sheet's table, unless that sheet is a cover. `sheet` is left at the one that has it.
fn find_table(
    sheet: &mut Sheet,
    titles: &[String],
    options: &Options,
    declared: Option<&Declared>,
) -> Result<Area, Failure> {
    let first = find_area(sheet, options, declared);
    let could_be_cover = first.as_ref().map_or(true, |area| declared.is_none() && area.columns.len() == 1);
    if !could_be_cover || titles.len() == 1 {
        return first;
    }
    let holds_table = |title: &String| {
        sheet.turn_to(title);
        let area = find_area(sheet, options, declared).ok();
        area.filter(|area| declared.is_some() || area.columns.len() > 1).map(|area| (title.clone(), area))
    };
    let mut others: Vec<_> = titles[1..].iter().filter_map(holds_table).take(2).collect();
    let (title, area) = match (first, others.pop()) {
        (Err(_), Some(only)) if declared.is_some() && others.is_empty() => only,
        (Err(failure), _) => return Err(failure.help(choose_from(titles.iter()))),
        (Ok(area), None) => (titles[0].clone(), area),
        (Ok(_), Some((other, _))) => {
            let failure = Failure::new(format!("the table could be on the sheet `{}` or `{other}`", titles[0]));
            return Err(failure.help(choose_from(titles.iter())));
        }
    };
    sheet.turn_to(&title);
    Ok(area)
}

fn find_area(sheet: &mut Sheet, options: &Options, declared: Option<&Declared>) -> Result<Area, Failure> {
    let skipped = options.count("skip").unwrap_or(0);
    let mut lines = top_lines(sheet, skipped)?;
    if options.flag("header") == Some(false) {
        let width = lines.iter().map(Line::extent).max().unwrap_or(0);
        let columns = declared.map_or_else(|| (0..width).map(header::unnamed).collect(), <[_]>::to_vec);
        return Ok(Area { titles: skipped, first_line: skipped.saturating_add(1), first_column: 0, columns });
    }
    // A table may start in any column, below a title that starts further left.
    let start = |line: &Line| line.fields.iter().position(|field| !field.trim().is_empty());
    let margin = |lines: &[Line]| {
        let wide = lines.iter().filter(|line| start(line).is_some_and(|start| start + 1 < line.extent()));
        wide.filter_map(start).min().or_else(|| lines.iter().filter_map(start).min()).unwrap_or(0)
    };
    let (mut aligned, common) = (lines.clone(), margin(&lines));
    aligned.iter_mut().for_each(|line| drop(line.fields.drain(..start(line).unwrap_or(0).min(common))));
    let index = match declared {
        Some(declared) => match header::find_declared(&[&aligned], declared, &sheet.name) {
            Ok((_, index)) => index,
            Err(failure) => {
                let holds = |pair: &[Line], column: &Column| {
                    pair.iter().flat_map(|line| &line.fields).any(|name| fold(name) == fold(&column.name))
                };
                let mut pairs = lines.windows(2).filter(|pair| interlock(&pair[0], &pair[1], 0));
                let pair = pairs.find(|pair| declared.iter().all(|(column, _)| holds(pair, column)));
                return Err(pair.map_or(failure, |pair| two_rows(sheet, &pair[0])));
            }
        },
        None if options.count("skip").is_some() => {
            aligned.iter().position(|line| !line.is_blank()).ok_or_else(|| header::no_header(&sheet.name))?
        }
        None => header::find_undeclared(&aligned, &sheet.name)?,
    };
    let first_column = margin(&lines[index..]).min(start(&lines[index]).unwrap_or(0));
    let named = &lines[index];
    if let Some(above) = lines[..index].last().filter(|above| interlock(above, named, first_column)) {
        return Err(two_rows(sheet, above));
    }
    if let Some(below) = lines.get(index + 1).filter(|below| interlock(named, below, first_column)) {
        let looks_like_names = !below.fields.iter().any(|field| header::is_figure(field));
        if (looks_like_names && options.count("skip").is_none()) || sheet.has_merged_cell(named.number) {
            return Err(two_rows(sheet, named));
        }
    }
    let mut names = lines.swap_remove(index);
    names.fields.truncate(names.extent());
    names.fields.drain(..first_column);
    let columns = header::columns(&names, declared, &sheet.name)?;
    Ok(Area { titles: names.number - 1, first_line: names.number + 1, first_column, columns })
}

/// Whether two lines fill each other's gaps, as `Name, Pay` does above the `Gross, Net` that it groups. A title has
/// only one cell.
fn interlock(upper: &Line, lower: &Line, first_column: usize) -> bool {
    let has = |line: &Line, column: usize| line.fields.get(column).is_some_and(|field| !field.trim().is_empty());
    let columns = || first_column..upper.extent().max(lower.extent());
    let fills_gap = |one: &Line, other: &Line| columns().any(|column| has(one, column) && !has(other, column));
    upper.number + 1 == lower.number
        && columns().filter(|&column| has(upper, column)).count() > 1
        && fills_gap(upper, lower)
        && fills_gap(lower, upper)
}

fn two_rows(sheet: &Sheet, upper: &Line) -> Failure {
    let (name, upper, lower) = (&sheet.name, upper.number, upper.number + 1);
    Failure::new(format!(
        "the header of {name} seems to take rows {upper} and {lower}; declare every column by position with \
         `header = false, skip = {lower}`, or set `skip` to the number of rows above the one that has the names"
    ))
}

/// The first rows below the `skipped` ones, as text.
fn top_lines(sheet: &mut Sheet, skipped: u64) -> Result<Vec<Line>, Failure> {
    let (mut lines, mut scratch) = (Vec::new(), String::new());
    sheet.walk(|number, cells| {
        if number > skipped {
            let mut fields = vec![String::new(); cells.last().map_or(0, |last| last.column + 1)];
            cells.iter().for_each(|cell| cell.datum(true, &mut scratch).spell(&mut fields[cell.column]));
            lines.push(Line { number, fields });
        }
        if lines.len() < LINES_SEARCHED { Continue(()) } else { Break(()) }
    })?;
    Ok(lines)
}

struct RowReader {
    area: Area,
    /// For each column, whether its fractions are taken as Excel shows them.
    as_shown: Vec<bool>,
    null: Option<String>,
}

impl RowReader {
    fn send(&self, sheet: &mut Sheet, fields: &[usize], sender: &mut Sender) -> Result<(), Failure> {
        let (area, mut scratch) = (&self.area, String::new());
        sender.skip("above the header", 1..area.titles.saturating_add(1));
        let mut next_line = area.first_line;
        sheet.walk(|line, cells| {
            // Blank text just beside the table is how xfm says that a row is meant, as `""` does in CSV.
            let is_meant =
                |cell: &Filled<'_>| !cell.is_blank() || cell.column == area.first_column + area.columns.len();
            if line < area.first_line || !cells.iter().any(is_meant) {
                return Continue(());
            }
            sender.skip("blank line", std::mem::replace(&mut next_line, line + 1)..line);
            if let Some(stray) = cells.iter().filter(|cell| area.field_of(cell).is_none()).find(|cell| !cell.is_blank())
            {
                let letters = column_letters(stray.column);
                sender.refuse_row(Fault::invalid(format!(
                    "cell {letters}{line} is filled, but no header names column {letters}"
                )));
            }
            let mut cells = cells.iter().peekable();
            for &field in fields {
                while cells.next_if(|cell| cell.column < area.first_column + field).is_some() {}
                let cell = cells.next_if(|cell| cell.column == area.first_column + field);
                let cell = cell.filter(|cell| self.null.is_none() || cell.error() != self.null);
                sender.push(cell.map_or(Datum::Null, |cell| cell.datum(self.as_shown[field], &mut scratch)));
            }
            if sender.end_row(line) { Continue(()) } else { Break(()) }
        })
    }
}
