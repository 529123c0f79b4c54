//! Finds each left row's matches in the hash table. It takes no turn.

use std::ops::Range;

use super::RightInput;
use super::build::Table;
use super::pairer::Pairer;
use crate::flow::{End, Outlet, Stop, Ticket, Worker};
use crate::rows::Block;
use crate::stages::key_table::Keys;

/// Right rows are touched this many at a time before they are used, so that their cache misses overlap.
const TOUCHED_ROWS: usize = 64;

pub struct Prober<'a> {
    right: &'a RightInput<'a>,
    table: &'a Table,
    pairer: Pairer<'a>,
    keys: Keys,
    found: Vec<Range<u32>>,
}

impl<'a> Prober<'a> {
    pub fn new(right: &'a RightInput<'a>, table: &'a Table) -> Self {
        Self { right, table, pairer: Pairer::new(right, None), keys: Keys::default(), found: Vec::new() }
    }

    fn pair(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let rights = &self.table.rights;
        self.keys.fill(&self.right.spec.left.encoding, block);
        self.found.clear();
        self.found.extend(self.keys.iter().map(|key| self.table.find(key)));
        let mut rows = block.rows();
        for keys in self.found.chunks(TOUCHED_ROWS) {
            let firsts = keys.iter().filter(|key| !key.is_empty()).map(|key| rights.packed(rights.row_at(key.start)));
            std::hint::black_box(firsts.filter_map(|packed| packed.bytes().next_back()).max());
            for (key, row) in keys.iter().zip(&mut rows) {
                self.pairer.pair(&block, row, rights, key.clone(), ticket, out)?;
            }
        }
        if ticket.end == End::Input {
            for row in rights.unmatched() {
                self.pairer.add_unmatched(rights.packed(row), row.into(), ticket, out)?;
            }
        }
        Ok(())
    }
}

impl Worker for Prober<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.pairer.begin(&block);
        let outcome = self.pair(ticket, block, out);
        self.pairer.end(&block, outcome, ticket, out)
    }
}
