//! Describes each column of a link in one row: its NULLs, range, lengths, likely type, commonest values and patterns.
//!
//! Every figure is exact. Values are counted by their standard spelling, and all else is worked out from the counts.

mod counts;
mod likely;
mod summary;

use self::counts::{Counter, each_count};
pub use self::likely::Likely;
use self::summary::Summary;
use super::Stage;
use super::sorter::Sorter;
use crate::flow::{End, Failure, Outlet, Resources, Step, Stop, Ticket, Worker};
use crate::rows::{Block, BlockBuffer, Layout, Origin, Slot};
use crate::value::spell;

pub struct Profile {
    input: Layout,
    output: Layout,
    top: usize,
    resources: Resources,
    values: Sorter,
}

impl Profile {
    /// `input` carries the value of every column, and `output` is a layout of [`profile_columns`](crate::operations::profile_columns). `top` is how many
    /// values and patterns are listed.
    pub fn new(input: &Layout, output: &Layout, top: usize, resources: Resources) -> Self {
        let resources = resources.divided(2);
        Self { input: input.clone(), output: output.clone(), top, resources, values: Sorter::new(resources) }
    }

    fn summarise(&self) -> Result<BlockBuffer, Failure> {
        let mut summaries: Vec<_> = self.input.columns.iter().map(|column| Summary::new(column, self.top)).collect();
        let patterns = Sorter::new(self.resources.divided(2));
        let (mut counter, mut pattern) = (Counter::new(&patterns, self.resources), String::new());
        each_count(&self.values, |column, value, count| {
            summaries[column].add_value(value, count);
            let Some(value) = value else { return Ok(()) };
            summary::write_pattern(value, &mut pattern);
            counter.add(column, Some(&pattern), count)
        })?;
        drop(counter);
        each_count(&patterns, |column, pattern, count| {
            summaries[column].add_pattern(pattern.unwrap_or_default(), count);
            Ok(())
        })?;

        let mut rows = BlockBuffer::default();
        for (summary, arrival) in summaries.into_iter().zip(0..) {
            let cells = summary.cells(&mut rows);
            rows.cells.extend(self.output.slots.iter().map(|slot| match slot {
                Slot::Value(column) => cells[*column],
                _ => Origin { arrival, ..Origin::default() }.cell(),
            }));
        }
        Ok(rows)
    }
}

impl Stage for Profile {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }
}

impl Step for Profile {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Profiler { stage: self, counter: Counter::new(&self.values, self.resources), spelled: String::new() })
    }
}

struct Profiler<'a> {
    stage: &'a Profile,
    counter: Counter,
    spelled: String,
}

impl Worker for Profiler<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let Profile { input, output, .. } = self.stage;
        for (position, slot) in input.slots.iter().enumerate() {
            let Slot::Value(column) = *slot else { continue };
            let ty = input.type_at(position);
            for cell in block.rows().map(|row| row[position]) {
                let value = if cell.is_null() {
                    None
                } else if ty.is_held_as_text() {
                    Some(block.text(cell))
                } else {
                    self.spelled.clear();
                    spell::write(&mut self.spelled, ty, cell);
                    Some(self.spelled.as_str())
                };
                self.counter.add(column, value, 1)?;
            }
        }
        if ticket.end == End::Input {
            self.counter.flush()?;
            out.push(0, ticket, self.stage.summarise()?.block(output.width(), ""));
        } else {
            out.push_nothing(0, ticket);
        }
        Ok(())
    }
}
