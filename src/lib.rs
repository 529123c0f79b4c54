//! IBM DataStage's Transformer stage as a small language.

pub mod flow;
pub mod formats;
pub mod functions;
pub mod import;
pub mod options;
pub mod rows;
pub mod stages;
pub mod value;
