//! Gathers rows by key: `group` and `distinct`.
//!
//! Groups leave in the order of their first rows, and kept rows in their own. Each group's rows are added in order, so
//! no result depends on threads. Input in key order is taken one stretch of keys at a time. Otherwise groups are found
//! by hash; once they fill the memory, rows with new keys make a [`Detour`](super::detour::Detour).

mod accumulate;
mod folds;
mod groups;
mod hashed;
mod in_order;
mod moving;
mod ranked;
mod states;

use self::hashed::Hashed;
use self::in_order::InOrder;
use super::Stage;
use super::keyed::Keyed;
use crate::flow::Resources;
use crate::operations::{Aggregate, Frame, Keep};
use crate::rows::{Layout, Packing, Slot};
use crate::value::{Cell, Column, Type};

/// Stands for a result that does not fit its type, until its row is reached.
const TOO_LARGE: Cell = Cell::from_exact(i128::MAX);

pub struct GroupSpec {
    pub input: Keyed,
    /// Whether the rows of each key are known to be side by side.
    pub in_order: bool,
    pub keep: Keep,
    pub aggregates: Vec<Aggregate>,
    pub output: Layout,
    /// One for each cell of the output after the origin.
    pub takes: Vec<Take>,
}

/// Where a cell of the output comes from.
#[derive(Clone, Copy, Debug)]
pub enum Take {
    Input(usize),
    Aggregate(usize),
}

/// A stage's spec, and what follows from it.
struct Plan {
    spec: GroupSpec,
    resources: Resources,
    /// For a draft: a row of the output that lacks the results of whole groups, and then its group's number.
    draft: Packing,
    /// Whether a draft is complete as it is.
    is_immediate: bool,
    /// For a running or moving aggregate, its place among those.
    result_columns: Vec<Option<usize>>,
}

impl GroupSpec {
    pub fn into_stage(self, resources: Resources) -> Box<dyn Stage> {
        let mut draft = self.output.clone();
        draft.columns.push(Column::new("", Type::BIGINT));
        draft.require(Slot::Value(draft.columns.len() - 1));
        let is_immediate = match self.keep {
            Keep::Summary => self.aggregates.is_empty() && self.input.has_key(),
            Keep::All => self.aggregates.iter().all(|aggregate| aggregate.frame != Frame::Whole),
            Keep::First | Keep::Unique => true,
            Keep::Last => false,
        };
        let mut columns = 0..;
        let result_column = |aggregate: &Aggregate| (aggregate.frame != Frame::Whole).then(|| columns.next())?;
        let result_columns = self.aggregates.iter().map(result_column).collect();
        let draft = Packing::new(&draft).keeping_arrival();
        let plan = Plan { spec: self, resources, draft, is_immediate, result_columns };
        if plan.spec.in_order && plan.spec.input.has_key() {
            Box::new(InOrder::new(plan))
        } else {
            Box::new(Hashed::new(plan))
        }
    }
}
