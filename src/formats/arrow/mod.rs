//! Rows from and to Arrow record batches, for Parquet and for programs that embed xfm.

mod read;
mod values;
mod write;

pub use read::{Batches, columns, feed, input};
pub use write::{BatchMaker, step};
