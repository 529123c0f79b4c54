//! Says why the parser is stuck, in the user's words, and how the tokens might be repaired.
//!
//! Each known mistake is one function that looks at the tokens round the place and at what the
//! parser could have taken. The first that recognises the scene speaks.

mod expected;
mod expression;
mod frame;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::ast::Span;
use crate::error::SyntaxError;
use crate::scan::unclosed_quote;
use crate::token::{Slip, Token, TokenKind, first_line};

/// In a script with no `;` at all, each statement would otherwise be searched to the end of the file.
const MAX_TOKENS_AHEAD: usize = 500;

/// A change to the tokens of an item, by their indexes.
#[derive(Debug)]
pub(crate) enum Repair {
    Replace(Range<usize>, Vec<Token>),
    /// The quoted token at this index lacks its closing quote, and ran on to the next text's.
    CutQuote(usize),
}

pub(crate) struct Finding {
    pub error: SyntaxError,
    pub repair: Option<Repair>,
}

impl From<SyntaxError> for Finding {
    fn from(error: SyntaxError) -> Self {
        Self { error, repair: None }
    }
}

impl Finding {
    /// An error that is put right by replacing some tokens with others, which stand at `span`.
    fn repaired(error: SyntaxError, old: Range<usize>, new: &[TokenKind], span: Span) -> Self {
        let tokens = new.iter().map(|&kind| Token { kind, span }).collect();
        Self { error, repair: Some(Repair::Replace(old, tokens)) }
    }
}

const KNOWN_MISTAKES: &[fn(&Failure) -> Option<Finding>] = &[
    frame::foreign_comment,
    frame::unclosed_brace,
    expression::foreign_if,
    expression::foreign_operator,
    frame::missing_semicolon_in_block,
    frame::misspelt_keyword,
    frame::missing_open_brace,
    frame::missing_semicolon,
    frame::no_item,
    frame::wrong_separator,
    frame::no_part,
    frame::qualified_key,
    frame::comparison_in_initial,
    frame::unquoted_name,
    expression::unfinished_if,
    expression::unmatched_bracket,
    expression::misplaced_word,
    expression::missing_operator,
];

/// The scene where the parser got stuck.
pub(crate) struct Failure<'s> {
    source: &'s str,
    /// The tokens of the item or the expression.
    tokens: &'s [Token],
    /// The index of the token that could not be taken, which is one past the last at the end.
    at: usize,
    /// The tokens round `at` that lie between two of `;`, `{` and `}`.
    statement: Range<usize>,
    /// The grammar's names for what could have been taken.
    expected: Vec<&'s str>,
}

impl<'s> Failure<'s> {
    pub fn new(source: &'s str, tokens: &'s [Token], at: usize, expected: &'s [String]) -> Self {
        let is_boundary = |token: &Token| token.kind.bounds_statement();
        let start = tokens[..at].iter().rposition(is_boundary).map_or(0, |boundary| boundary + 1);
        let limit = tokens.len().min(at + MAX_TOKENS_AHEAD);
        let end = tokens[at..limit].iter().position(is_boundary).map_or(limit, |ahead| at + ahead);
        let expected = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
        Self { source, tokens, at, statement: start..end, expected }
    }

    /// Finds nothing when the scan has already reported the mistake.
    pub fn explain(&self) -> Option<Finding> {
        if let Some(index) = self.statement.clone().find(|&index| self.is_runaway_quote(index)) {
            let error = unclosed_quote(self.source, self.tokens[index].span.start);
            return Some(Finding { error, repair: Some(Repair::CutQuote(index)) });
        }
        if self.statement.clone().any(|index| matches!(self.kind(index), Some(TokenKind::Slip(_)))) {
            return None;
        }
        let known = KNOWN_MISTAKES.iter().find_map(|recognise| recognise(self));
        let Finding { error, repair } = known.unwrap_or_else(|| expected::unexpected(self).into());
        Some(Finding { error, repair: repair.or_else(|| self.ended_before_brace()) })
    }

    /// Skipping a broken line that has no `;` yet would skip its block's `}` too, and lose the whole item. The slip
    /// marks the line as reported.
    fn ended_before_brace(&self) -> Option<Repair> {
        let Range { start, end } = self.statement;
        let is_last_line = self.in_block() && start < end && self.kind(end) == Some(TokenKind::CloseBrace);
        let place = self.tokens.get(end.checked_sub(1)?)?.span.end;
        let token = |kind| Token { kind, span: Span::new(place, place) };
        is_last_line.then(|| match self.expects("output") && !self.expects("word") {
            true => Repair::Replace(start..end, Vec::new()),
            false => {
                Repair::Replace(end..end, vec![token(TokenKind::Slip(Slip::Unknown)), token(TokenKind::Semicolon)])
            }
        })
    }

    /// The token that could not be taken, or the last one if there are no more.
    pub fn span(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map(|token| token.span).unwrap_or_default()
    }

    /// Text may span lines, so only in a statement that cannot be read is such text suspected.
    fn is_runaway_quote(&self, index: usize) -> bool {
        let text = self.text(index);
        let line = first_line(text);
        matches!(self.kind(index), Some(TokenKind::Text | TokenKind::QuotedName))
            && line.len() < text.len()
            && (line.trim_end().ends_with([';', '{', '}'])
                || self.source[self.tokens[index].span.end..].starts_with(|next: char| next.is_alphanumeric()))
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.contains(&terminal)
    }

    fn expects_value(&self) -> bool {
        self.expects("system variable")
    }

    fn expects_operator(&self) -> bool {
        self.expects("^")
    }

    fn found(&self) -> Option<TokenKind> {
        self.kind(self.at)
    }

    /// The index before `at`; at the very start, one that has no token.
    fn previous(&self) -> usize {
        self.at.wrapping_sub(1)
    }

    fn kind(&self, index: usize) -> Option<TokenKind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    fn text(&self, index: usize) -> &'s str {
        self.tokens.get(index).map_or("", |token| token.text(self.source))
    }

    fn spells(&self, index: usize, word: &str) -> bool {
        self.text(index).eq_ignore_ascii_case(word)
    }

    /// What lies between a token and the one before it.
    fn gap_before(&self, index: usize) -> Option<&'s str> {
        let (before, token) = (self.tokens.get(index.checked_sub(1)?)?, self.tokens.get(index)?);
        self.source.get(before.span.end..token.span.start)
    }

    fn starts_line(&self, index: usize) -> bool {
        self.gap_before(index).is_some_and(|gap| gap.contains(['\r', '\n']))
    }

    /// The nearest `open` in `range` that no `close` in it answers.
    fn unanswered(&self, range: Range<usize>, open: &[TokenKind], close: &[TokenKind]) -> Option<usize> {
        let mut closed = 0_usize;
        for index in range.rev() {
            let kind = self.tokens[index].kind;
            if close.contains(&kind) {
                closed += 1;
            } else if open.contains(&kind) {
                let Some(fewer) = closed.checked_sub(1) else { return Some(index) };
                closed = fewer;
            }
        }
        None
    }

    fn in_block(&self) -> bool {
        self.statement.start > 0
    }

    /// An error at the token that could not be taken.
    fn error(&self, message: impl Into<String>, label: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.span(), message, label)
    }
}
