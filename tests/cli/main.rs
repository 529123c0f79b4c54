//! Tests that run the real binary, as a user would. They are one target, so that they cost one link.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod api;
#[cfg(feature = "arrow")]
mod batches;
mod cases;
mod diagnostics;
mod diff;
mod docs;
mod files;
mod fmt;
mod functions;
mod import;
mod inspect;
mod layers;
#[cfg(all(feature = "lsp", unix))]
mod lsp;
mod model;
#[cfg(feature = "arrow")]
mod partitioning;
mod repl;
mod stages;
mod tables;
mod threads;
mod warnings;
mod workdir;
