//! Types, the cells that hold their values, and every conversion between them.

pub mod calendar;
mod cell;
mod convert;
pub mod decimal;
pub mod excerpt;
mod fault;
mod format;
pub mod iso;
pub mod number;
mod owned;
pub mod spell;
#[cfg(test)]
mod tests;
mod types;
pub mod vector;

pub use cell::{Cell, TextRef};
pub use convert::{Conversion, Converted, Loss};
pub use excerpt::Excerpt;
pub use fault::{Fault, FaultKind, quoted, write_visibly};
pub use format::TemporalFormat;
pub use owned::Value;
pub use types::{Column, DecimalType, Fraction, IntType, Precision, SortKey, Type};

/// The longest text value, in bytes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
