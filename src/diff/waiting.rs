//! The rows of both files that still lack a partner. They are sorted, on disk if need be, and then merged.

use std::cmp::Ordering;

use super::row::{Row, cells};
use crate::flow::{Failure, Resources};
use crate::stages::sorter::{Cursor, Feed, Record, Sorter};

/// What a merge finds.
pub enum Found<'a> {
    Pair([Row<'a>; 2]),
    /// A row of one file, 0 or 1.
    Lone(usize, Row<'a>),
}

pub struct Waiting<'a> {
    /// The cells that partners agree in; all of them, if there are none here.
    keys: &'a [usize],
    sides: [(Sorter, Feed); 2],
}

impl<'a> Waiting<'a> {
    pub fn new(keys: &'a [usize], memory: usize) -> Self {
        let side = || {
            let sorter = Sorter::new(Resources { threads: 1, memory: memory / 2, ..Resources::default() });
            (sorter.clone(), sorter.feed())
        };
        Self { keys, sides: [side(), side()] }
    }

    pub fn add(&mut self, side: usize, row: Row) -> Result<(), Failure> {
        let key = |out: &mut Vec<u8>| match self.keys {
            [] => out.extend_from_slice(row.values),
            keys => keys.iter().for_each(|&key| out.extend_from_slice(cells(row.values).nth(key).unwrap_or_default())),
        };
        // Values that are the sort's key need no second copy.
        let values = if self.keys.is_empty() { &[] } else { row.values };
        self.sides[side].1.add(key, row.number, |out| {
            out.extend_from_slice(&row.line.to_le_bytes());
            out.extend_from_slice(&(values.len() as u32).to_le_bytes());
            out.extend_from_slice(values);
            out.extend_from_slice(row.spelling);
        })
    }

    /// Rows that agree are paired in the order of their lines.
    pub fn merge(self, mut take: impl FnMut(Found) -> Result<(), Failure>) -> Result<(), Failure> {
        let [first, second] = self.sides.map(|(sorter, feed)| {
            drop(feed);
            sorter.finish().map(Cursor::new)
        });
        let (mut first, mut second) = (first?, second?);
        loop {
            let (order, found) = match (first.peek()?, second.peek()?) {
                (None, None) => return Ok(()),
                (Some(one), None) => (Ordering::Less, Found::Lone(0, unpack(one))),
                (None, Some(other)) => (Ordering::Greater, Found::Lone(1, unpack(other))),
                (Some(one), Some(other)) => match one.key().cmp(other.key()) {
                    Ordering::Less => (Ordering::Less, Found::Lone(0, unpack(one))),
                    Ordering::Greater => (Ordering::Greater, Found::Lone(1, unpack(other))),
                    Ordering::Equal => (Ordering::Equal, Found::Pair([one, other].map(unpack))),
                },
            };
            take(found)?;
            if order.is_le() {
                first.advance();
            }
            if order.is_ge() {
                second.advance();
            }
        }
    }
}

fn unpack(record: Record) -> Row {
    let (line, rest) = record.payload().split_first_chunk().unwrap_or((&[0; 8], &[]));
    let (length, rest) = rest.split_first_chunk().unwrap_or((&[0; 4], &[]));
    let (values, spelling) = rest.split_at(u32::from_le_bytes(*length) as usize);
    let values = if values.is_empty() { record.key() } else { values };
    Row { number: record.position(), line: u64::from_le_bytes(*line), values, spelling }
}
