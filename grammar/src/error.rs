//! A syntax error, as data that a terminal or an editor can draw.

use std::fmt;

use crate::ast::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub span: Span,
    /// What is wrong, as a headline.
    pub message: String,
    /// A few words to put under the span.
    pub label: String,
    /// How to put it right.
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// `a Or b And c`. The tree is whole and reads from the left; the span covers `a Or b`, so
    /// putting brackets round the span of each such error keeps that reading.
    NeedsBrackets,
    /// Nested deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).
    TooDeep,
    Malformed,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}
