//! IBM DataStage's Transformer stage as a small language.
