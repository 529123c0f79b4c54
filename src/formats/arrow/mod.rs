//! Rows from and to Arrow record batches, for Parquet and for programs that embed xfm.

mod copy;
mod keys;
mod read;
mod values;
mod write;

pub use keys::encode_keys;
pub use read::{Batches, Lines, columns, feed, input};
pub use write::{BatchMaker, step};
