//! The bytecode, and the machine that runs it a row at a time.
//!
//! Types are settled before the run, so an instruction tests no tag. Text is a range of the input block or of a buffer
//! that is used again, so nothing is allocated per row.

mod arithmetic;
mod cache;
mod execute;
mod groups;
mod machine;
mod op;
mod predicate;
mod program;
mod recover;
mod routine;
mod step;
mod text;
mod transform;

pub use groups::GroupKey;
pub use machine::{Exit, Machine};
pub use op::{Class, Mask, Op, Reg};
pub use predicate::{Predicate, Tester};
pub use program::{Converter, Emitter, Phase, Program, Site};
pub use routine::{LoopPlan, LoopVariable, Routine};
pub use step::Transformer;
