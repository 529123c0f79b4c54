//! Compares two files of rows by value, to show that a migrated job gives what the old one gave.
//!
//! Both files are read at once, and a row is forgotten as soon as its twin is found. So memory grows with the
//! differences and with how far apart the two orders are, and not with the files.

mod canonical;
mod difference;
mod side;

use std::collections::VecDeque;

use hashbrown::HashMap;

pub use difference::{Changed, Comparison, Difference};

use crate::check::same_name;
use crate::flow::Failure;
use crate::options::Options;
use side::{Row, Side};

/// How the rows of the two files are paired.
#[derive(Clone, Debug, Default)]
pub enum Pairing {
    /// The first with the first, and so on.
    #[default]
    InOrder,
    /// Each with an equal row, anywhere.
    Unordered,
    /// Each with a row that has the same values in these columns, anywhere.
    Key(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub pairing: Pairing,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Pair columns by their place, and not by name.
    pub by_position: bool,
    /// A source's options, for both files.
    pub options: Options,
    /// How many differences to keep. All are counted.
    pub limit: usize,
}

/// A path is anything that a source can read. It fails if a file cannot be read, or lacks a column that is named.
pub fn compare(paths: [&str; 2], settings: &Settings) -> Result<Comparison, Failure> {
    std::thread::scope(|scope| {
        let mut sides =
            [Side::open(paths[0], &settings.options, scope)?, Side::open(paths[1], &settings.options, scope)?];
        let mut comparison =
            Comparison { paths: paths.map(str::to_owned), limit: settings.limit, ..Comparison::default() };
        let columns = Columns::pair(&sides, settings, &mut comparison)?;
        match &settings.pairing {
            Pairing::InOrder => in_order(&mut sides, &columns, &mut comparison)?,
            _ => pair_leftovers(cancel_twins(&mut sides, &columns, &mut comparison)?, &columns, &mut comparison),
        }
        Ok(comparison)
    })
}

/// The columns that are compared, each with its place in the two files.
struct Columns {
    names: Vec<String>,
    places: Vec<[usize; 2]>,
    /// Indexes into `names`.
    keys: Vec<usize>,
}

impl Columns {
    fn pair(sides: &[Side; 2], settings: &Settings, comparison: &mut Comparison) -> Result<Self, Failure> {
        let find = |side: usize, name: &str| sides[side].columns.iter().position(|own| same_name(own, name));
        let lacking = |side: usize, name: &str| {
            let help =
                crate::check::suggestion(name, "its columns are", sides[side].columns.iter().map(String::as_str));
            Failure { help, ..Failure::new(format!("{} has no column `{name}`", sides[side].path)) }
        };
        if let Some(name) = settings.ignore.iter().find(|name| find(0, name).or(find(1, name)).is_none()) {
            return Err(lacking(0, name));
        }
        let is_ignored = |name: &str| settings.ignore.iter().any(|ignored| same_name(ignored, name));

        let mut columns = Self { names: Vec::new(), places: Vec::new(), keys: Vec::new() };
        for side in 0..2 {
            for (place, name) in sides[side].columns.iter().enumerate().filter(|(_, name)| !is_ignored(name)) {
                let others = &sides[1 - side].columns;
                match if settings.by_position { (place < others.len()).then_some(place) } else { find(1 - side, name) }
                {
                    None => comparison.lone_columns[side].push(name.clone()),
                    Some(other) if side == 0 && !is_ignored(&others[other]) => {
                        columns.names.push(name.clone());
                        columns.places.push([place, other]);
                    }
                    Some(_) => {}
                }
            }
        }
        if let Pairing::Key(keys) = &settings.pairing {
            for key in keys {
                let index = columns.names.iter().position(|name| same_name(name, key));
                columns.keys.push(index.ok_or_else(|| match is_ignored(key) {
                    true => Failure::new(format!("`{key}` cannot be both a key and ignored")),
                    false => lacking(usize::from(find(0, key).is_some()), key),
                })?);
            }
        }
        Ok(columns)
    }

    fn cell<'a>(&self, row: &'a Row, side: usize, column: usize) -> &'a str {
        row.cell(self.places[column][side])
    }

    /// Bytes that are the same for two rows only if their values in these columns are.
    fn identify(&self, row: &Row, side: usize, columns: impl Iterator<Item = usize>, identity: &mut Vec<u8>) {
        identity.clear();
        for column in columns {
            identity.extend(canonical::value(self.cell(row, side, column)).as_bytes());
            // Text never holds this byte.
            identity.push(0xFF);
        }
    }

    fn compare(&self, rows: [&Row; 2], comparison: &mut Comparison) {
        let cells = |column| [0, 1].map(|side| self.cell(rows[side], side, column));
        let differs =
            |column: &usize| matches!(cells(*column), [a, b] if a != b && canonical::value(a) != canonical::value(b));
        let mut changed = (0..self.names.len()).filter(differs).peekable();
        if changed.peek().is_none() {
            comparison.equal += 1;
            return;
        }
        let key = self.keys.iter().map(|&key| (self.names[key].clone(), cells(key)[0].to_owned())).collect();
        let cells = changed.map(|column| (self.names[column].clone(), cells(column).map(str::to_owned))).collect();
        comparison.add(Difference::Changed(Changed { lines: rows.map(|row| row.line), key, cells }));
    }

    fn lone(&self, row: &Row, side: usize) -> Difference {
        let cells = (0..self.names.len()).map(|column| self.cell(row, side, column).to_owned()).collect();
        Difference::Lone { side, line: row.line, cells }
    }
}

fn in_order(sides: &mut [Side; 2], columns: &Columns, comparison: &mut Comparison) -> Result<(), Failure> {
    loop {
        let [first, second] = sides;
        match (first.next_row()?, second.next_row()?) {
            (None, None) => return Ok(()),
            (Some(first), Some(second)) => columns.compare([&first, &second], comparison),
            (Some(row), None) => comparison.add(columns.lone(&row, 0)),
            (None, Some(row)) => comparison.add(columns.lone(&row, 1)),
        }
    }
}

/// Reads both files, and gives the rows of each that have no equal row in the other, in the order of their lines.
fn cancel_twins(
    sides: &mut [Side; 2],
    columns: &Columns,
    comparison: &mut Comparison,
) -> Result<[Vec<Row>; 2], Failure> {
    // The rows that wait under one identity are all from the same side.
    let mut waiting: HashMap<Vec<u8>, (usize, VecDeque<Row>)> = HashMap::new();
    let mut identity = Vec::new();
    let mut is_done = [false; 2];
    while is_done != [true; 2] {
        for side in 0..2 {
            let Some(row) = sides[side].next_row()? else {
                is_done[side] = true;
                continue;
            };
            columns.identify(&row, side, 0..columns.names.len(), &mut identity);
            match waiting.get_mut(&identity) {
                None => drop(waiting.insert(identity.clone(), (side, VecDeque::from([row])))),
                Some((owner, rows)) if *owner == side => rows.push_back(row),
                Some((_, rows)) => {
                    comparison.equal += 1;
                    rows.pop_front();
                    if rows.is_empty() {
                        waiting.remove(&identity);
                    }
                }
            }
        }
    }
    let mut leftovers = [Vec::new(), Vec::new()];
    waiting.into_values().for_each(|(side, rows)| leftovers[side].extend(rows));
    leftovers.iter_mut().for_each(|rows| rows.sort_unstable_by_key(|row| row.number));
    Ok(leftovers)
}

/// Rows with one key are paired in the order of their lines.
fn pair_leftovers([first, second]: [Vec<Row>; 2], columns: &Columns, comparison: &mut Comparison) {
    let mut identity = Vec::new();
    let mut by_key: HashMap<Vec<u8>, VecDeque<usize>> = HashMap::new();
    for (index, row) in second.iter().enumerate().filter(|_| !columns.keys.is_empty()) {
        columns.identify(row, 1, columns.keys.iter().copied(), &mut identity);
        by_key.entry(identity.clone()).or_default().push_back(index);
    }
    let mut second: Vec<_> = second.into_iter().map(Some).collect();
    for row in &first {
        columns.identify(row, 0, columns.keys.iter().copied(), &mut identity);
        match by_key.get_mut(&identity).and_then(|indexes| second[indexes.pop_front()?].take()) {
            Some(partner) => columns.compare([row, &partner], comparison),
            None => comparison.add(columns.lone(row, 0)),
        }
    }
    second.iter().flatten().for_each(|row| comparison.add(columns.lone(row, 1)));
}
