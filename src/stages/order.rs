//! Checks a source's `sorted by` claim as its rows pass.

use super::Stage;
use crate::flow::{Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::rows::{Block, KeyEncoding, Layout, Origin};
use crate::value::{SortKey, spell};

/// Rows leave in the layout that they came in.
pub struct OrderCheck<'a> {
    layout: &'a Layout,
    encoding: KeyEncoding,
    /// The last row so far: its key, and the key as a message shows it.
    last: Turn<(Vec<u8>, String)>,
}

struct Checker<'s, 'a> {
    stage: &'s OrderCheck<'a>,
    first: Vec<u8>,
    previous: Vec<u8>,
    current: Vec<u8>,
}

impl<'a> OrderCheck<'a> {
    pub fn new(layout: &'a Layout, keys: &[SortKey]) -> Self {
        Self { layout, encoding: KeyEncoding::new(layout, keys), last: Turn::default() }
    }

    fn describe(&self, block: Block<'_>, row: usize) -> String {
        let part = |position: usize| {
            let (cell, ty) = (block.row(row)[position], self.layout.type_at(position));
            spell::describe(ty, cell, if ty.is_held_as_text() { block.text(cell) } else { "" })
        };
        self.encoding.positions().map(part).collect::<Vec<_>>().join(", ")
    }

    fn out_of_order(&self, block: Block<'_>, row: usize, previous: &str) -> Failure {
        let name = |position: usize| self.layout.name_at(position);
        let keys = self.encoding.positions().map(name).collect::<Vec<_>>().join(", ");
        Failure::new(format!("the rows are not sorted by {keys}: {} comes after {previous}", self.describe(block, row)))
            .help("sort them with a `sort` stage in place of `sorted by`; text is in order of character code, so \"Z\" comes before \"a\" unless the key is `nocase`")
            .at(Origin::of(block.row(row)[0]))
    }
}

impl Stage for OrderCheck<'_> {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }
}

impl Step for OrderCheck<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Checker { stage: self, first: Vec::new(), previous: Vec::new(), current: Vec::new() })
    }
}

impl Checker<'_, '_> {
    /// The first row that is below the one before it in this block.
    fn first_descent(&mut self, block: Block<'_>) -> Option<usize> {
        let encoding = &self.stage.encoding;
        let mut before: &[_] = &[];
        self.previous.clear();
        for (index, row) in block.rows().enumerate() {
            // Sorted rows mostly repeat the key before them, which equal cells show without any encoding.
            if index > 0 && encoding.positions().all(|position| row[position] == before[position]) {
                continue;
            }
            self.current.clear();
            encoding.encode(row, |cell| block.text(cell), &mut self.current);
            if index == 0 {
                self.first.clone_from(&self.current);
            } else if self.current < self.previous {
                return Some(index);
            }
            std::mem::swap(&mut self.current, &mut self.previous);
            before = row;
        }
        None
    }
}

impl Worker for Checker<'_, '_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let stage = self.stage;
        let mut descent = self.first_descent(block).map(|row| (row, stage.describe(block, row - 1)));
        let mut last = stage.last.take(ticket, out.flow())?;
        if !block.is_empty() {
            if self.first < last.0 {
                descent = Some((0, last.1.clone()));
            }
            last.0.clone_from(&self.previous);
            last.1 = stage.describe(block, block.len() - 1);
        }
        let Some((row, previous)) = descent else {
            drop(last);
            out.push(0, ticket, block);
            return out.check();
        };
        last.withhold();
        out.push(0, ticket.partial(), block.head(row));
        Err(stage.out_of_order(block, row, &previous).into())
    }
}
