//! Carries DataStage's expressions into a script as they were written, changing only names that must change.

use std::ops::Range;

use xfm_grammar::ast::{Expr, ExprKind};
use xfm_grammar::{ErrorKind, parse_expression, quote_name, quote_text};

/// A name that an expression reads.
#[derive(Clone, Copy)]
pub enum Reference<'a> {
    Bare(&'a str),
    Qualified(&'a str, &'a str),
    /// `#Name#`
    Parameter(&'a str),
}

/// The expression with each reference replaced by what `rename` gives, if anything, and with the brackets that
/// make `a Or b And c` read from the left. The error is the parser's message.
///
/// What comes back is exactly one expression, so an export cannot slip a statement into a script.
pub fn rewrite(text: &str, mut rename: impl FnMut(Reference) -> Option<String>) -> Result<String, String> {
    if let Some((link, column)) = copied_column(text) {
        return Ok(rename(Reference::Qualified(link, column)).unwrap_or_else(|| text.to_owned()));
    }
    let parsed = parse_expression(text);
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for error in parsed.errors {
        if error.kind != ErrorKind::NeedsBrackets {
            return Err(error.message);
        }
        edits.push((error.span.start..error.span.start, "(".into()));
        edits.push((error.span.end..error.span.end, ")".into()));
    }
    let mut waiting = vec![&parsed.expression];
    while let Some(expression) = waiting.pop() {
        let reference = match &expression.kind {
            ExprKind::Name(name) => Reference::Bare(&name.text),
            ExprKind::Qualified { qualifier, name } => Reference::Qualified(&qualifier.text, &name.text),
            ExprKind::Parameter(name) => Reference::Parameter(&name.text),
            other => {
                push_operands(other, &mut waiting);
                continue;
            }
        };
        edits.extend(rename(reference).map(|replacement| (expression.span.range(), replacement)));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));

    let whole = parsed.expression.span;
    let (mut rewritten, mut copied) = (String::new(), whole.start);
    for (range, replacement) in edits {
        rewritten.push_str(&text[copied..range.start]);
        rewritten.push_str(&replacement);
        copied = range.end;
    }
    Ok(rewritten + &text[copied..whole.end])
}

fn push_operands<'a>(expression: &'a ExprKind, operands: &mut Vec<&'a Expr>) {
    match expression {
        ExprKind::Call { arguments, .. } => operands.extend(arguments),
        ExprKind::Bracketed(operand) | ExprKind::Unary { operand, .. } => operands.push(operand),
        ExprKind::Substring { subject, arguments: rest } | ExprKind::In { subject, list: rest } => {
            operands.push(subject);
            operands.extend(rest);
        }
        ExprKind::Chain { first, rest } => {
            operands.push(first);
            operands.extend(rest.iter().map(|(_, operand)| operand));
        }
        ExprKind::If { branches, otherwise } => {
            operands.extend(branches.iter().flat_map(|(condition, value)| [condition, value]));
            operands.push(otherwise);
        }
        _ => {}
    }
}

/// The expression in brackets, unless it is a single operand.
pub fn operand(text: &str) -> String {
    match parse_expression(text).expression.kind {
        ExprKind::Chain { .. } | ExprKind::If { .. } | ExprKind::In { .. } => format!("({text})"),
        ExprKind::Unary { .. } if !text.starts_with('-') => format!("({text})"),
        _ => text.to_owned(),
    }
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_name_character)
}

/// The two halves of `link.column`. DataStage lets a column's name hold a `#`.
pub fn copied_column(text: &str) -> Option<(&str, &str)> {
    text.split_once('.')
        .filter(|(link, column)| is_word(link) && column.split_terminator('#').all(is_word) && !column.is_empty())
}

/// Every word of an expression, those inside its literals too.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_name_character(character) && character != '@').filter(|word| !word.is_empty())
}

/// A run of a property's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `#Name#` or `#Set.Name#`, without the marks.
    Parameter(&'a str),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut copied, mut searched) = (0, 0);
    while let Some(open) = text[searched..].find('#').map(|found| searched + found) {
        searched = open + 1;
        let Some((name, _)) = text[searched..].split_once('#') else { break };
        if name.split('.').all(is_word) {
            pieces.extend([Piece::Text(&text[copied..open]), Piece::Parameter(name)]);
            searched += name.len() + 1;
            copied = searched;
        }
    }
    pieces.push(Piece::Text(&text[copied..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

/// An operand whose value is a property's text, with its `#Name#` parameters filled in.
pub fn interpolated(text: &str) -> String {
    let parts: Vec<_> = (pieces(text).into_iter())
        .map(|piece| match piece {
            Piece::Text(text) => quote_text(text),
            Piece::Parameter(name) if is_macro(name) => name.to_owned(),
            Piece::Parameter(name) => format!("#{name}#"),
        })
        .collect();
    if parts.is_empty() { quote_text("") } else { operand(&parts.join(" : ")) }
}

/// Whether DataStage itself gives this name a value.
pub fn is_macro(name: &str) -> bool {
    const MACROS: &str = "DSJobStartDate DSJobStartTime DSJobStartTimestamp DSJobName DSFlowName DSHostName \
        DSProjectName DSJobController DSJobInvocationId DSJobWaveNo DSJobId DSJobRunId DSFlowId DSProjectId";
    MACROS.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// `Name`, `Set.Name` or `$NAME` as a script spells it.
pub fn parameter_name(name: &str) -> String {
    let spell = |part: &str| if part.starts_with('$') && is_word(part) { part.to_owned() } else { quote_name(part) };
    name.split('.').map(spell).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed(text: &str) -> Result<String, String> {
        rewrite(text, |reference| match reference {
            Reference::Qualified("old", column) => Some(format!("new.{column}")),
            _ => None,
        })
    }

    #[test]
    fn only_references_change() {
        assert_eq!(renamed("TRIM( old.A ):'old.A':x.old").unwrap(), "TRIM( new.A ):'old.A':x.old");
    }

    #[test]
    fn and_after_or_is_bracketed_from_the_left() {
        assert_eq!(renamed("old.A Or old.B And c Or d And e").unwrap(), "((new.A Or new.B) And c Or d) And e");
    }

    #[test]
    fn nothing_but_one_expression_gets_through() {
        assert!(renamed("1; } } target x to '/etc/x'").is_err());
        assert_eq!(renamed("1 // rest").unwrap(), "1");
    }

    #[test]
    fn a_lone_mark_is_text() {
        use Piece::{Parameter, Text};
        assert_eq!(pieces("a# #S.$P##Q#z#"), [Text("a# "), Parameter("S.$P"), Parameter("Q"), Text("z#")]);
        assert_eq!(interpolated("#DSJobName#_#Day#"), r#"(DSJobName : "_" : #Day#)"#);
    }
}
