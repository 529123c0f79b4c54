//! What a comparison found, and how it is shown.

use std::collections::BTreeMap;
use std::fmt;

use super::columns::Columns;
use super::row::{Row, cells};
use super::waiting::Found;
use crate::check::list;

/// Each pair is the first file's, then the second's. It is displayed as the differences and their totals.
#[derive(Debug, Default)]
pub struct Comparison {
    pub paths: [String; 2],
    /// Each column that was compared, and in how many rows it changed.
    pub columns: Vec<(String, u64)>,
    /// The columns that the other file lacks.
    pub lone_columns: [Vec<String>; 2],
    /// Pairs of rows.
    pub equal: u64,
    pub changed: u64,
    /// Rows with no partner.
    pub lone_rows: [u64; 2],
    /// Whether rows that were compared in order seem to differ only in that order.
    pub is_reordered: bool,
    /// The first `limit`, by file and row.
    differences: BTreeMap<(usize, u64), Difference>,
    limit: usize,
    keys: Vec<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Difference {
    Changed(Changed),
    /// A row of one file, 0 or 1, that has no partner.
    Lone {
        side: usize,
        line: u64,
        cells: Vec<String>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Changed {
    pub lines: [u64; 2],
    /// The name and value of each key column.
    pub key: Vec<(String, String)>,
    /// The name and both values of each column that differs.
    pub cells: Vec<(String, [String; 2])>,
}

/// The indexes of the cells that differ.
fn changed_cells([one, other]: [Row; 2]) -> impl Iterator<Item = usize> {
    cells(one.values).zip(cells(other.values)).enumerate().filter(|(_, (a, b))| a != b).map(|(index, _)| index)
}

impl Comparison {
    pub(super) fn new(paths: [String; 2], columns: &Columns, limit: usize) -> Self {
        Self {
            paths,
            columns: columns.names.iter().map(|name| (name.clone(), 0)).collect(),
            lone_columns: columns.lone.clone(),
            keys: columns.keys.clone(),
            limit,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, found: Found) {
        let place = match found {
            Found::Pair([one, other]) if one.values == other.values => return self.equal += 1,
            Found::Pair(rows) => {
                self.changed += 1;
                changed_cells(rows).for_each(|index| self.columns[index].1 += 1);
                (0, rows[0].number)
            }
            Found::Lone(side, row) => {
                self.lone_rows[side] += 1;
                (side, row.number)
            }
        };
        if self.differences.len() == self.limit {
            match self.differences.last_entry() {
                Some(last) if place < *last.key() => drop(last.remove()),
                _ => return,
            }
        }
        self.differences.insert(place, self.describe(&found));
    }

    fn describe(&self, found: &Found) -> Difference {
        let spelled = |row: Row| row.spelled().map(String::from).collect::<Vec<_>>();
        match *found {
            Found::Lone(side, row) => Difference::Lone { side, line: row.line, cells: spelled(row) },
            Found::Pair(rows) => {
                let ([one, other], name) = (rows.map(spelled), |index: usize| self.columns[index].0.clone());
                let change = |index: usize| (name(index), [one[index].clone(), other[index].clone()]);
                Difference::Changed(Changed {
                    lines: rows.map(|row| row.line),
                    key: self.keys.iter().map(|&index| (name(index), one[index].clone())).collect(),
                    cells: changed_cells(rows).map(change).collect(),
                })
            }
        }
    }

    /// Those that were kept: the first file's rows in their order, then the rows that only the second has.
    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.differences.values()
    }

    fn differing_rows(&self) -> u64 {
        self.changed + self.lone_rows[0] + self.lone_rows[1]
    }

    pub fn is_same(&self) -> bool {
        self.differing_rows() == 0 && self.lone_columns.iter().all(Vec::is_empty)
    }

    /// Cells are in quotes, with anything invisible spelled out.
    fn show(&self, difference: &Difference, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match difference {
            Difference::Lone { side, line, cells } => {
                let cells: Vec<_> = cells.iter().map(|cell| format!("{cell:?}")).collect();
                writeln!(formatter, "Only in {}:{line}: {}", self.paths[*side], cells.join(", "))
            }
            Difference::Changed(Changed { lines, key, cells }) => {
                write!(formatter, "{}:{} and {}:{}", self.paths[0], lines[0], self.paths[1], lines[1])?;
                key.iter().try_for_each(|(name, value)| write!(formatter, ", {name} {value:?}"))?;
                writeln!(formatter)?;
                cells.iter().try_for_each(|(name, [a, b])| writeln!(formatter, "    {name}: {a:?} and {b:?}"))
            }
        }
    }
}

fn rows(count: u64) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_same() {
            return writeln!(formatter, "The files are the same: {}.", rows(self.equal));
        }
        for (path, names) in self.paths.iter().zip(&self.lone_columns).filter(|(_, names)| !names.is_empty()) {
            writeln!(formatter, "Columns only in {path}: {}", list(names.iter().map(String::as_str)))?;
        }
        if self.columns.is_empty() {
            return writeln!(formatter, "The files have no column in common. Try --by-position, or --no-header.");
        }
        self.differences().try_for_each(|difference| self.show(difference, formatter))?;
        if let more @ 1.. = self.differing_rows() - self.differences.len() as u64 {
            writeln!(formatter, "... and {more} more, which --limit shows")?;
            let changed = self.columns.iter().filter(|(_, count)| *count > 0);
            for (name, count) in changed {
                writeln!(formatter, "{name} changed in {}", rows(*count))?;
            }
        }
        let ([first, second], [only_first, only_second]) = (&self.paths, self.lone_rows);
        writeln!(
            formatter,
            "The files differ: {} the same, {} changed, {only_first} only in {first}, {only_second} only in {second}.",
            rows(self.equal),
            self.changed
        )?;
        if self.is_reordered {
            writeln!(formatter, "They seem to hold the same rows in another order, which --unordered allows.")?;
        }
        Ok(())
    }
}
