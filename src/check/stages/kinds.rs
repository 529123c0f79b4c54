//! What the nodes of the stages that make, gather and pair rows say.

use crate::check::graph::Transformer;
use crate::check::typed::Expr;
use crate::operations::{Aggregate, Keep, Pick, Rule};
use crate::value::{Column, SortKey};

/// Each is a BigInt that reads no row.
#[derive(Clone, Debug)]
pub struct Generate {
    pub first: Expr,
    pub last: Expr,
    pub step: Expr,
}

/// Its link has the input's leading columns, and then one for each aggregate.
#[derive(Clone, Debug)]
pub struct Group {
    pub keys: Vec<SortKey>,
    /// Whether the rows of each key are known to be side by side.
    pub in_order: bool,
    pub keep: Keep,
    pub aggregates: Vec<Aggregate>,
}

/// A join, a lookup or a delta. Whatever comes in twos here is the left link's and then the right's.
#[derive(Clone, Debug)]
pub struct Pairing {
    pub rule: Rule,
    pub keys: Vec<[SortKey; 2]>,
    /// Whether the link is known to be in the order of the keys.
    pub in_order: [bool; 2],
    /// The columns in which a delta looks for a change.
    pub compared: Vec<[usize; 2]>,
    pub condition: Option<PairCondition>,
    /// Columns of which the condition needs the right to be at most the left.
    pub low: Option<[usize; 2]>,
    /// Columns of which it needs the right to be at least the left.
    pub high: Option<[usize; 2]>,
    /// For each output link, where each of its columns comes from.
    pub ports: Vec<Vec<Pick>>,
    pub right_name: String,
}

#[derive(Clone, Debug)]
pub struct PairCondition {
    /// It has one output, with no columns, which takes the pairs that match.
    pub test: Transformer,
    /// Those that it reads: the left link's, and then the right's.
    pub columns: Vec<Column>,
    pub left_columns: usize,
}

impl Generate {
    pub const ZERO_STEP: &str = "a step of 0 never gets to the end";
}

impl Pairing {
    pub(super) fn new(rule: Rule, keys: Vec<[SortKey; 2]>, right_name: &str) -> Self {
        let (compared, ports, right_name) = (Vec::new(), Vec::new(), right_name.to_owned());
        Self { rule, keys, in_order: [false; 2], compared, condition: None, low: None, high: None, ports, right_name }
    }
}
