//! Runs the generated parser, one item at a time, so that no mistake spoils more than its item.
//!
//! When what was meant is plain (a missing `;`, a misspelt keyword), the tokens are repaired and
//! the item is read again, and nothing is lost. Otherwise the grammar skips the broken part.

mod run_on;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::ast::{Expr, ExprKind, Item, Script, Span};
use crate::error::{ErrorKind, MAX_ERRORS, SyntaxError};
use crate::explain::Repair;
use crate::grammar::UnitParser;
use crate::scan::Scan;
use crate::token::{Token, TokenKind};
use crate::tree::Builder;

/// Each repair costs a pass over its item's tokens. Their number, and the sum of those passes, are limited to keep
/// parsing linear.
const MAX_REPAIRS: usize = MAX_ERRORS;
const MAX_TOKENS_PASSED: usize = 1_500_000;
/// The pass is this much slower when the text is scanned again, or the grammar searches it for a `}`.
const SLOW_PASS: usize = 12;

/// A script's tree, which is there even when the script has errors.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub script: Script,
    /// In the order of their places.
    pub errors: Vec<SyntaxError>,
}

/// An expression's tree, which is there even when the expression has errors.
#[derive(Clone, Debug)]
pub struct ParsedExpression {
    pub expression: Expr,
    /// In the order of their places.
    pub errors: Vec<SyntaxError>,
}

/// Parses a whole script.
pub fn parse_script(source: &str) -> Parsed {
    let mut reader = Reader::new(source);
    let mut items = Vec::new();
    while reader.next < reader.scan.tokens.len() && reader.malformed < MAX_ERRORS {
        if let Some(Unit::Item(mut item)) = reader.read(Goal::Item) {
            run_on::separate_fields(&mut item, source, &mut reader.errors);
            items.push(*item);
        }
    }
    let comments = std::mem::take(&mut reader.scan.comments);
    let mut errors = reader.into_errors();
    errors.truncate(MAX_ERRORS);
    Parsed { script: Script { items, comments }, errors }
}

/// Parses one expression, such as a derivation from DataStage.
pub fn parse_expression(source: &str) -> ParsedExpression {
    let mut reader = Reader::new(source);
    let expression = match reader.read(Goal::Expression) {
        Some(Unit::Expression(expression)) => expression,
        _ => Expr { kind: ExprKind::Error, span: Span::new(0, source.len()) },
    };
    ParsedExpression { expression, errors: reader.into_errors() }
}

/// A token as the grammar sees it, with the one token of look-ahead that LR(1) lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Terminal {
    Plain(TokenKind, Token),
    /// Goes on with a chain of branches, in place of nesting.
    ElseBeforeIf(Token),
    /// A call, which binds tighter than the operator `Not`.
    NotBeforeBracket(Token),
    /// Comes first when the goal is an expression.
    LoneExpression(Token),
}

pub(crate) enum Unit {
    Item(Box<Item>),
    Expression(Expr),
}

/// Ends an attempt early.
#[derive(Debug)]
pub(crate) enum Interruption {
    Repair(Box<SyntaxError>, Repair),
    /// The reason has been reported.
    GiveUp,
}

/// Its locations are indexes of tokens.
pub(crate) type ParseError = lalrpop_util::ParseError<usize, Terminal, Interruption>;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Item,
    Expression,
}

struct Reader<'s> {
    scan: Scan<'s>,
    /// The first token of the next item.
    next: usize,
    repairs: usize,
    tokens_passed: usize,
    errors: Vec<SyntaxError>,
    malformed: usize,
}

impl<'s> Reader<'s> {
    fn new(source: &'s str) -> Self {
        Self { scan: Scan::new(source), next: 0, repairs: 0, tokens_passed: 0, errors: Vec::new(), malformed: 0 }
    }

    /// After a repair, the next is sought with the lines before it left out. So an item is read whole only twice,
    /// however many repairs it needs.
    fn read(&mut self, goal: Goal) -> Option<Unit> {
        let mut repaired_at = 0;
        loop {
            let rest = &self.scan.tokens[self.next..];
            let whole = if goal == Goal::Item { &rest[..item_length(rest)] } else { rest };
            let tokens = without_lines_before(whole, repaired_at);
            let left_out = whole.len() - tokens.len();
            let may_repair = self.repairs < MAX_REPAIRS && self.tokens_passed < MAX_TOKENS_PASSED;
            let mut builder = Builder::new(self.scan.source, &tokens, may_repair);
            let unit = match UnitParser::new().parse(&mut builder, terminals(&tokens, goal)) {
                Ok(unit) => Some(unit),
                Err(error) => match builder.recover(error) {
                    Err(Interruption::Repair(error, repair)) => {
                        self.errors.push(*error);
                        self.repairs += 1;
                        self.tokens_passed += match &repair {
                            Repair::CutQuote(_) => rest.len() * SLOW_PASS,
                            Repair::Replace(_, new) if new.iter().any(|new| new.kind == TokenKind::CloseBrace) => {
                                whole.len() * SLOW_PASS
                            }
                            Repair::Replace(..) => whole.len(),
                        };
                        repaired_at = self.apply(repair, self.next + left_out) - self.next;
                        continue;
                    }
                    Ok(_) | Err(Interruption::GiveUp) => None,
                },
            };
            if left_out > 0 {
                repaired_at = 0;
                continue;
            }
            self.next += whole.len();
            self.malformed += builder.errors.iter().filter(|error| error.kind != ErrorKind::NeedsBrackets).count();
            self.errors.append(&mut builder.errors);
            return unit;
        }
    }

    /// The repair's indexes count from the token `origin`. Gives the index of the first token that it changes.
    fn apply(&mut self, repair: Repair, origin: usize) -> usize {
        match repair {
            Repair::Replace(range, tokens) => {
                self.scan.tokens.splice(origin + range.start..origin + range.end, tokens);
                origin + range.start
            }
            Repair::CutQuote(index) => {
                self.scan.cut_quote(origin + index);
                origin + index
            }
        }
    }

    fn into_errors(mut self) -> Vec<SyntaxError> {
        self.errors.append(&mut self.scan.errors);
        self.errors.sort_by_key(|error| error.span);
        self.errors.dedup();
        self.errors
    }
}

/// An item runs to the first `;` or `}` that leaves no brace open.
fn item_length(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    let last = tokens.iter().position(|token| {
        match token.kind {
            TokenKind::OpenBrace => depth += 1,
            TokenKind::CloseBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(token.kind, TokenKind::Semicolon | TokenKind::CloseBrace)
    });
    last.map_or(tokens.len(), |last| last + 1)
}

/// The item from the statement that holds the token `at`, after the head of each block that is open there.
fn without_lines_before(item: &[Token], at: usize) -> Cow<'_, [Token]> {
    let (mut heads, mut start) = (Vec::new(), 0);
    for (index, token) in item.iter().enumerate().take(at) {
        match token.kind {
            TokenKind::OpenBrace => heads.push(&item[start..=index]),
            TokenKind::CloseBrace => _ = heads.pop(),
            TokenKind::Semicolon => {}
            _ => continue,
        }
        start = index + 1;
    }
    if heads.is_empty() {
        return Cow::Borrowed(item);
    }
    heads.push(&item[start..]);
    Cow::Owned(heads.concat())
}

fn terminals(tokens: &[Token], goal: Goal) -> impl Iterator<Item = (usize, Terminal, usize)> {
    let nothing = Token { kind: TokenKind::Word, span: Span::default() };
    let lead = (goal == Goal::Expression).then_some((0, Terminal::LoneExpression(nothing), 0));
    lead.into_iter().chain(tokens.iter().enumerate().map(|(index, &token)| {
        let terminal = match (token.kind, tokens.get(index + 1).map(|next| next.kind)) {
            (TokenKind::Else, Some(TokenKind::If)) => Terminal::ElseBeforeIf(token),
            (TokenKind::Not, Some(TokenKind::OpenRound)) => Terminal::NotBeforeBracket(token),
            _ => Terminal::Plain(token.kind, token),
        };
        (index, terminal, index + 1)
    }))
}
