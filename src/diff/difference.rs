//! What a comparison found, and how it is shown.

use std::fmt;

use crate::check::list;

/// Each pair is the first file's, then the second's. It is displayed as the differences and a line of totals.
#[derive(Debug, Default)]
pub struct Comparison {
    pub paths: [String; 2],
    /// The columns that the other file lacks.
    pub lone_columns: [Vec<String>; 2],
    /// The first `limit` of them.
    pub differences: Vec<Difference>,
    pub limit: usize,
    /// Pairs of rows.
    pub equal: u64,
    pub changed: u64,
    /// Rows with no partner.
    pub lone_rows: [u64; 2],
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

impl Comparison {
    pub(super) fn add(&mut self, difference: Difference) {
        match difference {
            Difference::Changed(_) => self.changed += 1,
            Difference::Lone { side, .. } => self.lone_rows[side] += 1,
        }
        if self.differences.len() < self.limit {
            self.differences.push(difference);
        }
    }

    fn differing_rows(&self) -> u64 {
        self.changed + self.lone_rows[0] + self.lone_rows[1]
    }

    pub fn is_same(&self) -> bool {
        self.differing_rows() == 0 && self.lone_columns.iter().all(Vec::is_empty)
    }
}

/// A cell in quotes, with anything invisible spelled out.
fn shown(cell: &str) -> String {
    format!("{cell:?}")
}

fn rows(count: u64) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_same() {
            return writeln!(formatter, "The files are the same: {}.", rows(self.equal));
        }
        let [first, second] = &self.paths;
        for (path, names) in self.paths.iter().zip(&self.lone_columns).filter(|(_, names)| !names.is_empty()) {
            writeln!(formatter, "Columns only in {path}: {}", list(names.iter().map(String::as_str)))?;
        }
        for difference in &self.differences {
            match difference {
                Difference::Lone { side, line, cells } => {
                    let cells: Vec<_> = cells.iter().map(|cell| shown(cell)).collect();
                    writeln!(formatter, "Only in {}:{line}: {}", self.paths[*side], cells.join(", "))?;
                }
                Difference::Changed(Changed { lines, key, cells }) => {
                    write!(formatter, "{first}:{} and {second}:{}", lines[0], lines[1])?;
                    key.iter().try_for_each(|(name, value)| write!(formatter, ", {name} {}", shown(value)))?;
                    writeln!(formatter)?;
                    for (name, [one, other]) in cells {
                        writeln!(formatter, "    {name}: {} and {}", shown(one), shown(other))?;
                    }
                }
            }
        }
        if let more @ 1.. = self.differing_rows() - self.differences.len() as u64 {
            writeln!(formatter, "... and {more} more, which --limit shows")?;
        }
        let [only_first, only_second] = self.lone_rows;
        writeln!(
            formatter,
            "The files differ: {} the same, {} changed, {only_first} only in {first}, {only_second} only in {second}.",
            rows(self.equal),
            self.changed
        )
    }
}
