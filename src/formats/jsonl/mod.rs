//! JSON Lines: one object on each line, whose keys are the columns.

mod read;
mod scan;
mod write;

pub use read::open;
pub use write::create;
