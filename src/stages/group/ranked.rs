//! The aggregates that need all of a group's values: `CountDistinct`, `Median` and `Concat`.
//!
//! The values of all groups go through one sort, so they need not fit in memory. NULLs are left out.

use super::TOO_LARGE;
use super::accumulate::{Accumulator, Batch};
use super::folds::exact_mean;
use super::states::States;
use crate::flow::{Failure, Resources};
use crate::operations::{Aggregate, Function};
use crate::rows::{BlockBuffer, KeyEncoding, packed_text};
use crate::stages::sorter::{Cursor, Feed, Record, Sorter};
use crate::value::{Cell, MAX_TEXT_BYTES, SortKey};

pub struct Ranked {
    aggregate: Aggregate,
    encoding: KeyEncoding,
    sorter: Sorter,
    feed: Feed,
    values: u64,
    /// How many values each group has.
    counts: Vec<u64>,
    /// What the joined text will take.
    text_bytes: usize,
    results: Vec<Cell>,
    texts: Vec<String>,
}

impl Ranked {
    pub fn new(aggregate: &Aggregate, resources: Resources) -> Self {
        let order = SortKey { column: 0, descending: false, nocase: false, nulls_first: true };
        let sorter = Sorter::new(Resources { threads: 1, ..resources });
        Self {
            aggregate: aggregate.clone(),
            encoding: KeyEncoding::of_cells([(0, aggregate.argument, order)]),
            feed: sorter.feed(),
            sorter,
            values: 0,
            counts: Vec::new(),
            text_bytes: 0,
            results: Vec::new(),
            texts: Vec::new(),
        }
    }

    fn median(&self, cursor: &mut Cursor, count: u64) -> Result<Cell, Failure> {
        let mut middle = [Cell::NULL; 2];
        take(cursor, count, |index, record| {
            for (cell, wanted) in middle.iter_mut().zip([(count - 1) / 2, count / 2]) {
                if let Some(bytes) = record.payload().first_chunk().filter(|_| index == wanted) {
                    *cell = Cell::from_exact(i128::from_le_bytes(*bytes));
                }
            }
            Ok(())
        })?;
        let [low, high] = middle;
        Ok(match count {
            0 => Cell::NULL,
            _ if self.aggregate.argument.is_floating() => Cell::from_double(low.double().midpoint(high.double())),
            _ => low.exact().checked_add(high.exact()).map_or(TOO_LARGE, |sum| exact_mean(sum, 2, &self.aggregate)),
        })
    }

    fn concat(&mut self, cursor: &mut Cursor, count: u64) -> Result<Cell, Failure> {
        let mut text = String::new();
        take(cursor, count, |index, record| {
            if text.len() <= MAX_TEXT_BYTES {
                text.push_str(if index == 0 { "" } else { &self.aggregate.separator });
                text.push_str(packed_text(record.payload())?);
            }
            Ok(())
        })?;
        let fits = text.len() <= MAX_TEXT_BYTES;
        self.texts.push(if fits { text } else { String::new() });
        Ok(match count {
            0 => Cell::NULL,
            _ if fits => Cell::EMPTY_TEXT,
            _ => TOO_LARGE,
        })
    }
}

fn count_distinct(cursor: &mut Cursor, count: u64, previous: &mut Vec<u8>) -> Result<Cell, Failure> {
    let mut distinct = 0;
    take(cursor, count, |_, record| {
        if record.key() != previous {
            record.key().clone_into(previous);
            distinct += 1;
        }
        Ok(())
    })?;
    Ok(Cell::from_int(distinct))
}

/// Shows the next `count` records to `visit`, each with its index.
fn take(
    cursor: &mut Cursor,
    count: u64,
    mut visit: impl FnMut(u64, Record<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    for index in 0..count {
        if let Some(record) = cursor.peek()? {
            visit(index, record)?;
            cursor.advance();
        }
    }
    Ok(())
}

impl Accumulator for Ranked {
    fn add(&mut self, batch: Batch<'_>, _: &mut States, _: &mut BlockBuffer) -> Result<(), Failure> {
        let (function, block) = (self.aggregate.function, batch.block);
        self.counts.resize(batch.groups, 0);
        for (group, cell) in batch.cells(self.aggregate.column).filter(|(_, cell)| !cell.is_null()) {
            let key = |out: &mut Vec<u8>| {
                crate::rows::append_count(out, group as u64);
                if function != Function::Concat {
                    self.encoding.encode(&[cell], |cell| block.text(cell), out);
                }
            };
            self.feed.add(key, self.values, |out| match function {
                Function::Median => out.extend_from_slice(&cell.exact().to_le_bytes()),
                Function::Concat => {
                    out.extend_from_slice(block.bytes(cell));
                    self.text_bytes += block.bytes(cell).len() + self.aggregate.separator.len();
                }
                _ => {}
            })?;
            self.values += 1;
            self.counts[group] += 1;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.feed.flush()?;
        let (mut cursor, mut previous) = (Cursor::new(self.sorter.finish()?), Vec::new());
        for group in 0..self.counts.len() {
            let count = self.counts[group];
            let result = match self.aggregate.function {
                Function::Median => self.median(&mut cursor, count)?,
                Function::Concat => self.concat(&mut cursor, count)?,
                _ => count_distinct(&mut cursor, count, &mut previous)?,
            };
            self.results.push(result);
        }
        Ok(())
    }

    fn result(&self, group: usize, _: &States, out: &mut BlockBuffer) -> Cell {
        match (self.results[group], self.texts.get(group)) {
            (Cell::EMPTY_TEXT, Some(text)) => out.keep(text),
            (result, _) => result,
        }
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(u64, Cell, String)>() + self.text_bytes
    }

    fn clear(&mut self) {
        self.counts.clear();
        self.results.clear();
        self.texts.clear();
        self.text_bytes = 0;
    }
}
