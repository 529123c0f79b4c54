//! A compiled transformer: its program, and what the code around the program has to know.

use std::ops::Range;

use super::{GroupKey, Program, Reg};
use crate::rows::Layout;

#[derive(Debug)]
pub struct Routine {
    /// Its first instruction starts the code that gives the stage variables their initial values.
    pub program: Program,
    pub input: Layout,
    /// The first instruction of the code for one row.
    pub row: usize,
    /// That of the code which writes the current row to the reject link.
    pub reject: Option<usize>,
    /// What a message tells the user to add for a reject link, if the stage can have one.
    pub reject_syntax: Option<&'static str>,
    pub looping: Option<LoopPlan>,
    /// The stage variables that a failed row must give their old values back.
    pub carried: Vec<Reg>,
    pub groups: Vec<GroupKey>,
    /// What a failure names a row by, if it has no line.
    pub row_key: Option<GroupKey>,
    /// For `NextValue`: a place in the next row, and its register.
    pub next_values: Vec<(usize, Reg)>,
    pub reads_last_row: bool,
    pub reads_row_number: bool,
    /// Where `SaveInputRecord` is called, if it is.
    pub saves: Option<Range<usize>>,
    /// Whether a row's result depends on the rows before it, so that they must take turns.
    pub serial: bool,
    pub first_key: Option<i64>,
    pub observer: Option<std::sync::Arc<dyn crate::functions::Observer>>,
    /// Where the script reads each column, so that a message can name those that a failed expression read.
    pub column_reads: Vec<(Range<usize>, usize)>,
}

/// What is needed to carry a loop on after a pass has failed.
#[derive(Debug)]
pub struct LoopPlan {
    /// The instruction that ends a pass.
    pub next_pass: usize,
    /// Empty if no failed row goes on.
    pub variables: Vec<LoopVariable>,
}

#[derive(Debug)]
pub struct LoopVariable {
    /// The code that computes this variable and then stops.
    pub alone: usize,
    /// The places of the loop variables that it reads.
    pub reads: Vec<usize>,
    pub in_condition: bool,
}

impl Routine {
    /// Whether a row can run only once the next has been seen.
    pub fn looks_ahead(&self) -> bool {
        self.reads_last_row || !self.next_values.is_empty() || self.groups.iter().any(|group| group.last.is_some())
    }

    /// Whether the job goes on after a row has failed.
    pub fn survives_failures(&self) -> bool {
        self.program.rejects || self.program.lossy
    }
}
