//! Pairs left rows that come in key order with the sorted right rows, holding those of one key at a time.

use std::cmp::Ordering;

use super::RightInput;
use super::pairer::Pairer;
use super::rights::{Place, Rights};
use crate::flow::{End, Failure, Outlet, Resources, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, packed_text};
use crate::stages::detour::Detour;
use crate::stages::sorter::{Cursor, Feed, Sorted, Sorter};

pub struct Merge {
    cursor: Cursor,
    /// The key whose rows are held. No key is empty.
    key: Vec<u8>,
    rights: Rights,
    positions: Vec<u64>,
    /// Puts the right rows that are kept without a match back in their own order.
    unmatched: Sorter,
    unmatched_feed: Feed,
}

impl Merge {
    pub fn new(right: Sorted, resources: Resources) -> Self {
        let unmatched = Sorter::new(resources);
        Self {
            cursor: Cursor::new(right),
            key: Vec::new(),
            rights: Rights::default(),
            positions: Vec::new(),
            unmatched_feed: unmatched.feed(),
            unmatched,
        }
    }

    /// Moves on to `key`, or past the last row.
    fn advance(&mut self, key: Option<&[u8]>, right: &RightInput<'_>) -> Result<(), Failure> {
        let Self { cursor, rights, positions, unmatched_feed, .. } = self;
        let mut keep = |position, packed: &[u8]| unmatched_feed.add(|_| {}, position, |out| out.extend(packed));
        rights.unmatched().try_for_each(|row| keep(positions[row as usize], rights.packed(row).as_bytes()))?;
        rights.rows.clear();
        rights.chunks.truncate(1);
        rights.chunks.iter_mut().for_each(String::clear);
        positions.clear();

        while let Some(record) = cursor.peek()? {
            match key.map_or(Ordering::Less, |key| record.key().cmp(key)) {
                Ordering::Less if right.spec.rule.keeps_right() => keep(record.position(), record.payload())?,
                Ordering::Less => {}
                Ordering::Equal => {
                    rights.push(packed_text(record.payload())?);
                    positions.push(record.position());
                }
                Ordering::Greater => break,
            }
            cursor.advance();
        }
        rights.seal(right, Vec::new(), std::iter::once(0..positions.len() as u32));
        key.unwrap_or_default().clone_into(&mut self.key);
        Ok(())
    }
}

impl Rights {
    fn push(&mut self, packed: &str) {
        const CHUNK_BYTES: usize = 1 << 20;
        if self.chunks.last().is_none_or(|chunk| chunk.len() >= CHUNK_BYTES) {
            self.chunks.push(String::new());
        }
        let index = self.chunks.len() - 1;
        let start = self.chunks[index].len() as u32;
        self.chunks[index].push_str(packed);
        self.rows.push(Place { chunk: index as u32, start, end: start + packed.len() as u32 });
    }
}

/// The merge in the middle of a detour.
pub struct MergeStep<'a> {
    pub right: &'a RightInput<'a>,
    pub merge: &'a Turn<Merge>,
    pub detour: &'a Detour,
}

impl Step for MergeStep<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Merger::new(self.right, self.merge, Some(self.detour)))
    }
}

pub struct Merger<'a> {
    right: &'a RightInput<'a>,
    merge: &'a Turn<Merge>,
    pairer: Pairer<'a>,
    key: Vec<u8>,
}

impl<'a> Merger<'a> {
    pub fn new(right: &'a RightInput<'a>, merge: &'a Turn<Merge>, detour: Option<&'a Detour>) -> Self {
        Self { right, merge, pairer: Pairer::new(right, detour), key: Vec::new() }
    }

    fn pair(&mut self, merge: &mut Merge, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        for row in block.rows() {
            self.key.clear();
            self.right.spec.left.encode(&block, row, &mut self.key);
            if self.key != merge.key {
                merge.advance(Some(&self.key), self.right)?;
            }
            self.pairer.pair(&block, row, &merge.rights, 0..merge.positions.len() as u32, ticket, out)?;
        }
        if ticket.end == End::Input && self.right.spec.rule.keeps_right() {
            merge.advance(None, self.right)?;
            merge.unmatched_feed.flush()?;
            let mut unmatched = Cursor::new(merge.unmatched.finish()?);
            while let Some(record) = unmatched.peek()? {
                self.pairer.add_unmatched(packed_text(record.payload())?, record.position(), ticket, out)?;
                unmatched.advance();
            }
        }
        Ok(())
    }
}

impl Worker for Merger<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.pairer.begin(&block);
        let outcome = self.merge.in_turn(ticket, out.flow(), |merge| self.pair(merge, ticket, block, out));
        self.pairer.end(&block, outcome, ticket, out)
    }
}
