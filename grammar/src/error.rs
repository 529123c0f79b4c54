//! A syntax error, as data that a terminal or an editor can draw.

use std::fmt;

use crate::ast::Span;

/// A text with this many errors is probably not a script at all, and the rest go unreported.
pub(crate) const MAX_ERRORS: usize = 100;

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

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>, label: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Malformed, span, message: message.into(), label: label.into(), help: None }
    }

    pub(crate) fn missing_semicolon(after: Span) -> Self {
        Self::new(after, "missing `;`", "expected `;` after this")
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}
