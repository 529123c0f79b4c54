//! Keeps the first few rows of a reject link for each kind of reason.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hashbrown::HashMap;

use crate::check::graph::LinkId;
use crate::check::same_name;
use crate::flow::{Outlet, Step, Stop, Ticket, Turn, Worker, lock};
use crate::rows::{Block, Layout, Slot};
use crate::value::Value;

const ROWS_FOR_A_REASON: usize = 3;
const ROWS_FOR_A_LINK: usize = 50;
const KEPT_BYTES: usize = 500;

/// By link: rows with a value for each of its columns.
pub type Samples = BTreeMap<LinkId, Vec<Vec<Value>>>;

pub struct Sampler<'a> {
    link: LinkId,
    layout: &'a Layout,
    /// The place in a row of each column's value.
    positions: Vec<usize>,
    reason: usize,
    samples: &'a Mutex<Samples>,
    /// How many rows of each kind have been kept.
    kept: Turn<HashMap<Vec<u8>, usize>>,
}

impl<'a> Sampler<'a> {
    pub fn new(link: LinkId, layout: &'a Layout, samples: &'a Mutex<Samples>) -> Self {
        let positions = layout.clone().require_all((0..layout.columns.len()).map(Slot::Value));
        let reason = layout.columns.iter().position(|column| same_name(&column.name, "reject_reason"));
        Self {
            link,
            layout,
            reason: reason.map_or(0, |column| positions[column]),
            positions,
            samples,
            kept: Turn::default(),
        }
    }
}

impl Step for Sampler<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Sampler<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut kept = self.kept.take(ticket, out.flow())?;
        let mut samples = lock(self.samples);
        let (rows, mut kind) = (samples.entry(self.link).or_default(), Vec::new());
        for row in block.rows() {
            if rows.len() == ROWS_FOR_A_LINK {
                break;
            }
            write_kind(block.bytes(row[self.reason]), &mut kind);
            let count = kept.entry_ref(kind.as_slice()).or_insert(0);
            if *count < ROWS_FOR_A_REASON {
                *count += 1;
                let value = |&position: &usize| {
                    let (ty, cell) = (self.layout.type_at(position), row[position]);
                    let text = if ty.is_held_as_text() { block.text(cell) } else { "" };
                    Value::new(ty, cell, &text[..text.floor_char_boundary(KEPT_BYTES)])
                };
                rows.push(self.positions.iter().map(value).collect());
            }
        }
        Ok(())
    }
}

/// A reason without the values in it, which are quoted or are numbers.
fn write_kind(reason: &[u8], kind: &mut Vec<u8>) {
    let quote = |byte: &u8| *byte == b'"';
    let (first, last) = (reason.iter().position(quote), reason.iter().rposition(quote));
    let (before, after) = (&reason[..first.unwrap_or(reason.len())], &reason[last.unwrap_or(reason.len())..]);
    let (subject, rest) = before.split_at(before.iter().position(|&byte| byte == b':').unwrap_or(0));
    kind.clear();
    kind.extend_from_slice(subject);
    kind.extend(rest.iter().chain(after).filter(|byte| byte.is_ascii_alphabetic()));
}
