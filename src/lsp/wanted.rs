//! What kind of word may be typed at the cursor.

use xfm_grammar::{Keyword, Token, TokenKind};

use super::cursor::{Cursor, keyword};
use crate::options::{self, Declaration, Place};

pub enum Wanted {
    /// A new name, or something that cannot be foreseen.
    Nothing,
    Items,
    Words(&'static [&'static str]),
    /// After a value: an operator, or one of these clauses.
    Operators(&'static [&'static str]),
    Modules,
    Types,
    Links,
    /// Of these links.
    Columns(Vec<String>),
    /// What starts a line of a field block.
    Fields,
    /// What follows this name and a dot.
    Members(String),
    Options(Place),
    OptionValue(&'static Declaration),
    Value,
}

pub fn at(cursor: &Cursor<'_>) -> Wanted {
    let line = cursor.statement();
    let wanted = in_brackets(cursor, line).unwrap_or_else(|| match (cursor.block(), line) {
        (_, [.., qualifier, dot]) if dot.kind == TokenKind::Dot => Wanted::Members(cursor.name(*qualifier)),
        (None, []) => Wanted::Items,
        (Some(Keyword::Transformer), []) => Wanted::Words(&["stage", "loop while", "output", "reject"]),
        (None | Some(Keyword::Transformer), _) => in_head(cursor, line),
        (Some(block), _) => in_block(cursor, block, line),
    });
    match (cursor.typed().chars().next(), &wanted) {
        (Some('"' | '\''), Wanted::Modules | Wanted::OptionValue(_)) => wanted,
        (Some('"' | '\'' | '.' | '0'..='9'), _) => Wanted::Nothing,
        _ => wanted,
    }
}

/// Inside `with (...)` or `except (...)`.
fn in_brackets(cursor: &Cursor<'_>, line: &[Token]) -> Option<Wanted> {
    let (opener, _) = xfm_grammar::open_call(line)?;
    if keyword(&line[opener])? == Keyword::Except {
        return Some(Wanted::Columns(vec![cursor.name(line[0])]));
    }
    let place = match cursor.block() {
        None | Some(Keyword::Transformer) => option_place(keyword(&line[0])?, false),
        Some(block) => option_place(block, true),
    };
    let place = place.filter(|_| keyword(&line[opener]) == Some(Keyword::With))?;
    match line {
        [.., last] if matches!(last.kind, TokenKind::OpenRound | TokenKind::Comma) => Some(Wanted::Options(place)),
        [.., name, last] if last.kind == TokenKind::Equals => {
            options::find(&cursor.name(*name), place).map(Wanted::OptionValue)
        }
        _ => Some(in_expression(line, &[])),
    }
}

/// In the line that starts an item, or a part of a transformer.
fn in_head(cursor: &Cursor<'_>, line: &[Token]) -> Wanted {
    use Keyword::*;
    let (Some(lead), Some(last)) = (line.first().and_then(keyword), line.last()) else { return Wanted::Nothing };
    let starts_clause = |word: &Keyword| matches!(word, From | To | By | On | Where | Rows | With);
    let clause = line.iter().skip(2).filter_map(keyword).rfind(starts_clause);
    let starts_entry = last.kind == TokenKind::Comma || (clause.is_some() && keyword(last) == clause);
    match (lead, line.len(), clause) {
        (Use, 1, _) => Wanted::Modules,
        (Target, 1, _) => Wanted::Links,
        (Loop, 1, _) => Wanted::Words(&["while"]),
        (_, 1, _) => Wanted::Nothing,
        (Loop, ..) => in_expression(line, &[]),
        (Param | Function, ..) if has(line, TokenKind::Equals) => in_expression(line, &[]),
        (Param, 2, _) => Wanted::Types,
        (Param, 4, _) if line[2].kind == TokenKind::Dot => Wanted::Types,
        (Function, 3.., _) if last.kind == TokenKind::CloseRound => Wanted::Types,
        (Function, length @ 4.., _) if matches!(line[length - 2].kind, TokenKind::OpenRound | TokenKind::Comma) => {
            Wanted::Types
        }
        (Source | Generate, _, Some(From)) | (_, _, Some(To | On | Where | Rows)) => in_expression(line, clauses(lead)),
        (_, _, Some(From)) if starts_entry => Wanted::Links,
        (Source, _, Some(By)) if starts_entry => Wanted::Columns(vec![cursor.item_name()]),
        (_, _, Some(By)) if starts_entry => Wanted::Columns(cursor.inputs()),
        (_, _, Some(By)) => Wanted::Words(&["asc", "desc", "nocase", "nulls first", "nulls last", "with"]),
        (Param | Function | Use | Reject, ..) | (_, _, Some(With)) => Wanted::Nothing,
        (Source, _, None) => Wanted::Words(&["from", "sorted by", "with"]),
        (Target | Output, ..) | (_, _, Some(_)) => Wanted::Words(clauses(lead)),
        _ => Wanted::Words(&["from"]),
    }
}

fn in_block(cursor: &Cursor<'_>, block: Keyword, line: &[Token]) -> Wanted {
    use Keyword::*;
    match (block, line) {
        (Validate, [.., last]) if keyword(last) == Some(Set) => Wanted::Columns(cursor.inputs()),
        (Validate, _) => in_expression(line, &[]),
        (Target, []) => Wanted::Columns(vec![cursor.item_name()]),
        (Target, _) => Wanted::Words(&["with"]),
        (Source | Stage | Loop, []) => Wanted::Nothing,
        (_, []) => Wanted::Fields,
        (Source, [_, _, ..]) => Wanted::Words(&["not null", "unsigned", "with"]),
        _ if has(line, TokenKind::Equals) || has(line, TokenKind::Keyword(Initial)) => in_expression(line, &[]),
        (_, [_]) => Wanted::Types,
        (_, [.., last]) if last.kind == TokenKind::Star => Wanted::Words(&["except"]),
        (Stage | Loop, _) => Wanted::Words(&["not null", "unsigned", "initial"]),
        _ => Wanted::Words(&["not null", "unsigned"]),
    }
}

fn in_expression(line: &[Token], clauses: &'static [&'static str]) -> Wanted {
    use Keyword::{From, In, Initial, On, Rows, To, Where, While};
    use TokenKind::{CloseRound, CloseSquare, Number, QuotedName, System, Text, Word};
    match line.last().map(|last| last.kind) {
        Some(TokenKind::Keyword(From | In | Initial | On | Rows | To | Where | While)) => Wanted::Value,
        Some(TokenKind::Keyword(_) | Word | QuotedName | Number | Text | System | CloseRound | CloseSquare) => {
            Wanted::Operators(clauses)
        }
        _ => Wanted::Value,
    }
}

fn has(line: &[Token], kind: TokenKind) -> bool {
    line.iter().any(|token| token.kind == kind)
}

/// The clauses that may follow a line's inputs.
fn clauses(lead: Keyword) -> &'static [&'static str] {
    match lead {
        Keyword::Source => &["sorted by", "with"],
        Keyword::Target | Keyword::Generate => &["to", "with"],
        Keyword::Output => &["where", "otherwise", "with"],
        Keyword::Sort | Keyword::Distinct | Keyword::Group | Keyword::Delta => &["by", "with"],
        Keyword::Filter => &["where"],
        Keyword::Head => &["rows", "with"],
        Keyword::Join | Keyword::Lookup => &["on", "where", "with"],
        _ => &["with"],
    }
}

/// Whose options follow this keyword, or stand on a column in its block.
pub fn option_place(lead: Keyword, on_column: bool) -> Option<Place> {
    Some(match lead {
        Keyword::Source if on_column => Place::SourceColumn,
        Keyword::Target if on_column => Place::TargetColumn,
        _ if on_column => return None,
        Keyword::Source => Place::Source,
        Keyword::Target => Place::Target,
        Keyword::Transformer => Place::Transformer,
        Keyword::Output => Place::Output,
        Keyword::Sort => Place::Sort,
        Keyword::Filter => Place::Filter,
        Keyword::Funnel => Place::Funnel,
        Keyword::Distinct => Place::Distinct,
        Keyword::Head => Place::Head,
        Keyword::Generate => Place::Generate,
        Keyword::Join => Place::Join,
        Keyword::Lookup => Place::Lookup,
        Keyword::Group => Place::Group,
        Keyword::Validate => Place::Validate,
        Keyword::Profile => Place::Profile,
        Keyword::Delta => Place::Delta,
        _ => return None,
    })
}
