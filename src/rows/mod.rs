//! Rows as they travel between stages.

mod block;
mod failure;
mod key;
mod layout;
mod origin;
mod pack;
mod spill;
mod spool;

pub use block::{Block, BlockBuffer, OWN_TEXT, SHARED_TEXT};
pub use failure::{Failure, Stop, lock};
pub use key::{KeyEncoding, append_count, key_prefix};
pub use layout::{Layout, Slot, unreadable_columns};
pub use origin::Origin;
pub use pack::{Packing, packed_text};
pub use spill::SpillFile;
pub use spool::Spool;
