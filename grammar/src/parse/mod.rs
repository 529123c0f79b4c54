//! Runs the generated parser, one item at a time, so that no mistake spoils more than its item.
//!
//! When what was meant is plain (a missing `;`, a misspelt keyword), the tokens are repaired and
//! the item is read again, and nothing is lost. Otherwise the grammar skips the broken part.

#[cfg(test)]
mod tests;

use crate::ast::{Expr, ExprKind, Item, Script, Span};
use crate::error::{ErrorKind, MAX_ERRORS, SyntaxError};
use crate::explain::Repair;
use crate::grammar::UnitParser;
use crate::scan::Scan;
use crate::token::{Token, TokenKind};
use crate::tree::Builder;

/// Each repair costs another reading, so their number is limited to keep parsing linear.
const MAX_REPAIRS: usize = 32;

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
        if let Some(Unit::Item(item)) = reader.read(Goal::Item) {
            items.push(*item);
        }
    }
    let comments = std::mem::take(&mut reader.scan.comments);
    Parsed { script: Script { items, comments }, errors: reader.into_errors() }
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
    errors: Vec<SyntaxError>,
    malformed: usize,
}

impl<'s> Reader<'s> {
    fn new(source: &'s str) -> Self {
        Self { scan: Scan::new(source), next: 0, repairs: 0, errors: Vec::new(), malformed: 0 }
    }

    fn read(&mut self, goal: Goal) -> Option<Unit> {
        loop {
            let rest = &self.scan.tokens[self.next..];
            let tokens = if goal == Goal::Item { &rest[..item_length(rest)] } else { rest };
            let mut builder = Builder::new(self.scan.source, tokens, self.repairs < MAX_REPAIRS);
            let unit = match UnitParser::new().parse(&mut builder, terminals(tokens, goal)) {
                Ok(unit) => Some(unit),
                Err(error) => match builder.recover(error) {
                    Err(Interruption::Repair(error, repair)) => {
                        self.errors.push(*error);
                        self.apply(repair);
                        continue;
                    }
                    Ok(_) | Err(Interruption::GiveUp) => None,
                },
            };
            self.next += tokens.len();
            self.malformed += builder.errors.iter().filter(|error| error.kind != ErrorKind::NeedsBrackets).count();
            self.errors.append(&mut builder.errors);
            return unit;
        }
    }

    fn apply(&mut self, repair: Repair) {
        self.repairs += 1;
        match repair {
            Repair::Replace(range, tokens) => {
                self.scan.tokens.splice(self.next + range.start..self.next + range.end, tokens);
            }
            Repair::CutQuote(index) => self.scan.cut_quote(self.next + index),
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
