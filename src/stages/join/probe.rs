//! Finds each left row's matches in the hash table. It takes no turn.

use std::ops::Range;

use super::RightInput;
use super::build::Table;
use super::pairer::Pairer;
use crate::flow::{End, Outlet, Stop, Ticket, Worker};
use crate::rows::Block;
use crate::stages::key_table::Keys;
use crate::stages::memory::FETCHED_AT_ONCE;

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
        self.table.find_all(&self.keys, &mut self.found);
        let mut rows = block.rows();
        for keys in self.found.chunks(FETCHED_AT_ONCE) {
            rights.fetch(keys);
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
