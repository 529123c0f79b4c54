//! Compares two files of rows by value, to show that a migrated job gives what the old one gave.
//!
//! Both files are read at once, row beside row. Where order does not count, the rows that differ from their neighbour
//! are sorted and merged, so memory is bounded whatever the files hold.

mod canonical;
mod columns;
mod comparison;
mod row;
mod side;
mod waiting;

use std::hash::{BuildHasher, RandomState};

pub use comparison::Comparison;

use crate::flow::Failure;
use crate::options::Options;
use columns::Columns;
use side::{Rows, Side};
use waiting::{Found, Waiting};

/// How the rows of the two files are paired.
#[derive(Clone, Debug)]
pub enum Pairing {
    /// The first with the first, and so on.
    InOrder,
    /// Each with an equal row, anywhere.
    Unordered,
    /// Each with a row that has the same values in these columns, anywhere.
    Key(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub pairing: Pairing,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Pair columns by their place, and not by name.
    pub by_position: bool,
    /// A source's options, for each file.
    pub options: [Options; 2],
    /// How many differences to keep. All are counted.
    pub limit: usize,
    /// The bytes of rows that may be held before they go to disk.
    pub memory: usize,
}

/// A path is anything that a source can read. It fails if a file cannot be read, or lacks a column that is named.
pub fn compare(paths: [&str; 2], settings: &Settings) -> Result<Comparison, Failure> {
    let sides = Side::open_both(paths, &settings.options)?;
    let columns = Columns::pair(&sides, settings)?;
    let mut comparison = Comparison::new(sides.each_ref().map(|side| side.name.clone()), &columns, settings.limit);
    std::thread::scope(|scope| {
        let ([first, second], [first_places, second_places]) = (sides, columns.places);
        let files = [first.read(first_places, scope), second.read(second_places, scope)];
        match settings.pairing {
            Pairing::InOrder => in_order(files, &mut comparison),
            _ => in_any_order(files, &columns.keys, settings.memory, &mut comparison),
        }
    })?;
    Ok(comparison)
}

fn in_order([mut first, mut second]: [Rows; 2], comparison: &mut Comparison) -> Result<(), Failure> {
    // The two sums agree if the files hold the same rows, and otherwise hardly ever.
    let (hasher, mut sums) = (RandomState::new(), [0_u64; 2]);
    loop {
        comparison.add(match (first.next()?, second.next()?) {
            (None, None) => break,
            (Some(one), Some(other)) => {
                if one.values != other.values {
                    sums[0] = sums[0].wrapping_add(hasher.hash_one(one.values));
                    sums[1] = sums[1].wrapping_add(hasher.hash_one(other.values));
                }
                Found::Pair([one, other])
            }
            (Some(row), None) => Found::Lone(0, row),
            (None, Some(row)) => Found::Lone(1, row),
        });
    }
    comparison.is_reordered = comparison.changed > 0 && comparison.lone_rows == [0; 2] && sums[0] == sums[1];
    Ok(())
}

/// Equal rows are set aside first, so that of several rows with one key only those that changed are paired by it.
fn in_any_order(
    [mut first, mut second]: [Rows; 2],
    keys: &[usize],
    memory: usize,
    comparison: &mut Comparison,
) -> Result<(), Failure> {
    let (mut by_value, mut by_key) = (Waiting::new(&[], memory / 2), Waiting::new(keys, memory / 2));
    loop {
        match [first.next()?, second.next()?] {
            [None, None] => break,
            [Some(one), Some(other)] if one.values == other.values => comparison.equal += 1,
            rows => (0..2).try_for_each(|side| rows[side].map_or(Ok(()), |row| by_value.add(side, row)))?,
        }
    }
    let mut count = |found: Found| {
        comparison.add(found);
        Ok(())
    };
    by_value.merge(|found| match found {
        Found::Lone(side, row) if !keys.is_empty() => by_key.add(side, row),
        found => count(found),
    })?;
    by_key.merge(count)
}
