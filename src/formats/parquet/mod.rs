//! Parquet files, by way of Arrow record batches.

mod read;
mod write;

pub use read::open;
pub use write::create;
