//! The stages that hold or pair rows. Their expressions run in transformers before and after them.

mod detour;
mod generate;
pub mod group;
pub mod join;
mod key_table;
mod keyed;
mod memory;
mod order;
mod pieces;
mod profile;
mod replay;
mod sort;
pub(crate) mod sorter;

pub use generate::Generate;
pub use keyed::Keyed;
pub use memory::Room;
pub use order::OrderCheck;
pub use profile::{Likely, Profile};
pub use replay::Spool;
pub use sort::Sort;

use crate::flow::{Source, Step};

/// A stage of a running job.
pub trait Stage: Sync {
    /// The step that takes the rows of an input link.
    fn input(&self, index: usize) -> &dyn Step;

    /// The input that gets no row until every other has ended. The job spools it if it has to, so a link that forks
    /// and rejoins cannot deadlock.
    fn last_input(&self) -> usize {
        0
    }

    /// `None` if the last input's step pushes this stage's rows as it goes. Otherwise that step has no ports, and this
    /// source runs once it has ended. It is asked only after the other inputs have ended.
    fn source(&self) -> Option<&dyn Source> {
        None
    }
}
