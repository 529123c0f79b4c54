//! Delimited and fixed-width text files.
//!
//! Reading: [`top`] finds the header; [`feed`] hands out chunks; [`cut`] makes them whole records, with an [`index`];
//! [`decode`] fills the cells that the [`plan`] asks for; [`source`] runs all that on each thread. Writing is
//! [`target`]. Rows, counts and messages are the same for any number of threads and any block size.

mod append;
mod cut;
mod decode;
mod dialect;
mod encoding;
mod feed;
mod index;
mod masks;
pub(super) mod pen;
mod plain;
mod plan;
mod quick;
mod respell;
mod source;
mod style;
mod target;
#[cfg(test)]
mod tests;
mod top;

pub use source::{open as open_source, vet as vet_source};
pub use style::Style;
pub use target::open as open_target;
