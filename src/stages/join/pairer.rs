//! Makes the output rows for a left row and the right rows of its key, by the stage's rule.

use std::ops::Range;

use super::rights::Rights;
use super::{JoinSpec, RightInput};
use crate::flow::{Failure, Outlet, Stop, Ticket};
use crate::operations::{Matches, Missing, Pick, Rule};
use crate::rows::{Block, BlockBuffer, OWN_TEXT, Origin};
use crate::stages::detour::{Detour, refuse};
use crate::value::{Cell, Type};
use crate::vm::Tester;

const PAIRS: usize = 0;
const REJECTS: usize = 1;
/// Added to an unmatched right row's position to make an arrival that is after every left row's.
const AFTER_THE_LEFT: u64 = 1 << 63;
/// Rows are pushed before their ticket ends once they are this many blocks' worth.
const MAX_BLOCKS_IN_A_PUSH: usize = 16;

pub struct Pairer<'a> {
    right: &'a RightInput<'a>,
    spec: &'a JoinSpec<'a>,
    detour: Option<&'a Detour>,
    tester: Option<(Tester<'a>, &'a [Pick])>,
    tested_row: Vec<Cell>,
    /// One for each port. Its text starts with the left block's own, so that left cells are copied as they are.
    buffers: Vec<BlockBuffer>,
    left_text: usize,
    /// The right row that was unpacked last. Its text is in the buffer of pairs.
    right_row: Vec<Cell>,
    found: Vec<u32>,
    encoded: Vec<u8>,
}

/// The lengths of the buffer of pairs, for taking rows back.
#[derive(Clone, Copy)]
struct Mark(usize, usize);

impl<'a> Pairer<'a> {
    pub fn new(right: &'a RightInput<'a>, detour: Option<&'a Detour>) -> Self {
        let spec = &right.spec;
        Self {
            right,
            spec,
            detour,
            tester: spec.condition.as_ref().map(|(predicate, picks)| (predicate.tester(), picks.as_slice())),
            tested_row: Vec::new(),
            buffers: vec![BlockBuffer::default(); spec.ports.len()],
            left_text: 0,
            right_row: Vec::new(),
            found: Vec::new(),
            encoded: Vec::new(),
        }
    }

    pub fn begin(&mut self, block: &Block<'_>) {
        self.left_text = block.own_text.len();
        for buffer in &mut self.buffers {
            buffer.clear();
            buffer.text.push_str(block.own_text);
        }
    }

    /// Pushes the rows that have been made, and ends the ticket unless there has been a failure.
    pub fn end(
        &mut self,
        block: &Block<'_>,
        outcome: Result<(), Stop>,
        ticket: Ticket,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        self.push(block.shared_text, if outcome.is_ok() { ticket } else { ticket.partial() }, out);
        outcome
    }

    /// Takes a left row, whose key has the stretch `key` of `rights`.
    #[inline]
    pub fn pair(
        &mut self,
        block: &Block<'_>,
        row: &[Cell],
        rights: &Rights,
        key: Range<u32>,
        ticket: Ticket,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        let spec = self.spec;
        let (wanted, start) = (spec.rule.matches(), self.mark());
        let mut matches = 0;
        if !key.is_empty() && (matches!(spec.rule, Rule::Delta { .. }) || !spec.left.encoding.has_null(row)) {
            let limits = spec.bounds.of_left(block, row, &mut self.encoded);
            let mut found = std::mem::take(&mut self.found);
            rights.search(key, limits, wanted == Matches::Last, &mut found, |candidate| {
                if !self.add_pair(block, row, rights.packed(candidate))? {
                    return Ok(true);
                }
                rights.note_match(candidate);
                matches += 1;
                if wanted == Matches::All {
                    self.push_if_full(block.shared_text, ticket, out)?;
                }
                Ok(wanted == Matches::All || wanted == Matches::One && matches == 1)
            })?;
            self.found = found;
        }
        if matches == 0 {
            self.add_miss(block, row)?;
        } else if matches > 1 && wanted == Matches::One {
            self.take_back(start);
            refuse(self.detour, self.ambiguity(block, row))?;
        }
        self.push_if_full(block.shared_text, ticket, out)
    }

    /// Takes a right row that nothing matched.
    pub fn add_unmatched(
        &mut self,
        packed: &str,
        position: u64,
        ticket: Ticket,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        self.unpack(packed);
        self.right_row[0] = Origin::arriving(self.right_row[0], AFTER_THE_LEFT | position);
        let code = if let Rule::Delta { codes } = &self.spec.rule { codes.delete } else { None };
        self.add_row(PAIRS, None, true, code.map_or(Cell::NULL, Cell::from_int));
        self.push_if_full("", ticket, out)
    }

    /// Whether the two rows match.
    #[inline(always)]
    fn add_pair(&mut self, block: &Block<'_>, row: &[Cell], packed: &str) -> Result<bool, Failure> {
        let start = self.mark();
        self.unpack(packed);
        if let Rule::Delta { codes } = &self.spec.rule {
            match if self.is_unchanged(block, row) { codes.copy } else { codes.edit } {
                Some(code) => self.add_row(PAIRS, Some(row), true, Cell::from_int(code)),
                None => self.take_back(start),
            }
            return Ok(true);
        }
        if let Some((tester, picks)) = &mut self.tester {
            self.tested_row.clear();
            pick(picks, Some(row), Some(&self.right_row), Cell::NULL, &mut self.tested_row);
            let verdict = tester.holds(&self.tested_row, block.shared_text, &self.buffers[PAIRS].text);
            if !matches!(verdict, Ok(true)) {
                self.take_back(start);
                return verdict.or_else(|failure| refuse(self.detour, failure).map(|()| false));
            }
        }
        self.add_row(PAIRS, Some(row), true, Cell::NULL);
        Ok(true)
    }

    #[inline]
    fn is_unchanged(&self, block: &Block<'_>, row: &[Cell]) -> bool {
        self.spec.compared.iter().all(|&[on_left, on_right]| {
            let (after, before) = (row[on_left], self.right_row[on_right]);
            match self.spec.left.layout.type_at(on_left) {
                _ if after.is_null() || before.is_null() => after == before,
                Type::Float | Type::Double => after == before || after.double() == before.double(),
                ty if ty.is_held_as_text() => {
                    *block.bytes(after) == self.buffers[PAIRS].text.as_bytes()[before.text().range()]
                }
                _ => after == before,
            }
        })
    }

    fn add_miss(&mut self, block: &Block<'_>, row: &[Cell]) -> Result<(), Failure> {
        match self.spec.rule {
            Rule::Join { keeps_left: false, .. } | Rule::Lookup { missing: Missing::Drop, .. } => {}
            Rule::Join { .. } | Rule::Lookup { missing: Missing::Null, .. } => {
                self.add_row(PAIRS, Some(row), false, Cell::NULL);
            }
            Rule::Lookup { missing: Missing::Reject, .. } => {
                let reason = self.describe("no row", block, row);
                let reason = self.buffers[REJECTS].keep(&reason);
                self.add_row(REJECTS, Some(row), false, reason);
            }
            Rule::Lookup { missing: Missing::Fail, .. } => {
                let help =
                    "say what happens to such a row: `with (missing = \"null\")`, `\"drop\"` or `reject = \"link\"`";
                refuse(
                    self.detour,
                    Failure::new(self.describe("no row", block, row)).help(help).at(Origin::of(row[0])),
                )?;
            }
            Rule::Delta { codes } => {
                if let Some(code) = codes.insert {
                    self.add_row(PAIRS, Some(row), false, Cell::from_int(code));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn ambiguity(&self, block: &Block<'_>, row: &[Cell]) -> Failure {
        let help = match self.spec.rule {
            Rule::Delta { .. } => "a delta needs one row for each key: add to the key, or put a `distinct` before it",
            _ => "choose with `matches = \"first\"`, `\"last\"` or `\"all\"`",
        };
        Failure::new(self.describe("more than one row", block, row)).help(help).at(Origin::of(row[0]))
    }

    fn describe(&self, how_many: &str, block: &Block<'_>, row: &[Cell]) -> String {
        let JoinSpec { left, right_name, condition, .. } = self.spec;
        let key = if left.has_key() { format!(" for {}", left.describe(block, row)) } else { String::new() };
        let condition = if condition.is_some() { " that meets the condition" } else { "" };
        format!("`{right_name}` has {how_many}{key}{condition}")
    }

    #[inline(always)]
    fn unpack(&mut self, packed: &str) {
        let text = &mut self.buffers[PAIRS].text;
        let start = text.len();
        text.push_str(packed);
        self.right_row.clear();
        self.right.packing.unpack_at(text.as_bytes(), start, OWN_TEXT, &mut self.right_row);
    }

    #[inline(always)]
    fn add_row(&mut self, port: usize, left: Option<&[Cell]>, has_right: bool, note: Cell) {
        let right = has_right.then_some(self.right_row.as_slice());
        pick(&self.spec.ports[port].picks, left, right, note, &mut self.buffers[port].cells);
    }

    #[inline(always)]
    fn mark(&self) -> Mark {
        Mark(self.buffers[PAIRS].cells.len(), self.buffers[PAIRS].text.len())
    }

    #[inline(always)]
    fn take_back(&mut self, mark: Mark) {
        self.buffers[PAIRS].cells.truncate(mark.0);
        self.buffers[PAIRS].text.truncate(mark.1);
    }

    #[inline(always)]
    fn push_if_full(&mut self, shared_text: &str, ticket: Ticket, out: &mut Outlet<'_>) -> Result<(), Stop> {
        if self.buffers[PAIRS].bytes() - self.left_text < self.right.resources.block_bytes * MAX_BLOCKS_IN_A_PUSH {
            return Ok(());
        }
        self.push(shared_text, ticket.partial(), out);
        out.check()
    }

    fn push(&mut self, shared_text: &str, ticket: Ticket, out: &mut Outlet<'_>) {
        for (index, (buffer, port)) in self.buffers.iter_mut().zip(&self.spec.ports).enumerate() {
            out.push(index, ticket, buffer.block(port.layout.width(), shared_text));
            buffer.cells.clear();
            buffer.text.truncate(self.left_text);
        }
    }
}

/// Appends a row made of the two, at least one of which is there.
#[inline(always)]
fn pick(picks: &[Pick], left: Option<&[Cell]>, right: Option<&[Cell]>, note: Cell, cells: &mut Vec<Cell>) {
    let cell = |row: Option<&[Cell]>, position: usize| row.map_or(Cell::NULL, |row| row[position]);
    let origin = cell(left.or(right), 0);
    cells.push(origin);
    cells.extend(picks.iter().map(|pick| match *pick {
        Pick::Left(position) => cell(left, position),
        Pick::Either(position, _) if left.is_some() => cell(left, position),
        Pick::Right(position) | Pick::Either(_, position) => cell(right, position),
        Pick::Line => match Origin::of(origin).line {
            0 => Cell::NULL,
            line => Cell::from_exact(line.into()),
        },
        Pick::Note => note,
    }));
}
