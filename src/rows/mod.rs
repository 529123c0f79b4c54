//! Rows as they travel between stages.

mod block;
mod layout;
mod origin;

pub use block::{Block, BlockBuffer, OWN_TEXT, SHARED_TEXT};
pub use layout::{Layout, Slot};
pub use origin::Origin;
