//! The stages around the transformer, beyond what a golden case can show.

#[cfg(feature = "sqlite")]
mod against_sqlite;
mod refusals;
mod spilling;
