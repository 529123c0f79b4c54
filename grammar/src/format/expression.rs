//! Where an expression may break.

use super::stream::Stream;
use crate::ast::{Expr, ExprKind, Operator, OperatorKind, UnaryOperator};

/// Lays out an expression that starts its line whenever it takes several.
pub(super) fn standing(stream: &mut Stream, expression: &Expr) {
    let span = expression.span;
    match &expression.kind {
        ExprKind::Parameter(_) => stream.until_glued(span.end),
        ExprKind::Call { arguments, .. } => {
            stream.token();
            stream.glue();
            bracketed_list(stream, arguments, standing);
        }
        ExprKind::Bracketed(inner) => bracketed_list(stream, std::slice::from_ref(&**inner), standing),
        ExprKind::Substring { subject, arguments } => {
            standing(stream, subject);
            bracketed_list(stream, arguments, standing);
        }
        ExprKind::Unary { operator, operand } => {
            stream.token();
            // Two signs that touch would look like a comment to a reader who knows SQL.
            let operand_is_signed = matches!(operand.kind, ExprKind::Unary { .. });
            match operator {
                UnaryOperator::Not if !matches!(operand.kind, ExprKind::Bracketed(_)) => {}
                _ if operand_is_signed => {}
                _ => stream.glue(),
            }
            hanging(stream, operand);
        }
        ExprKind::Chain { first, rest } => stream.group(|stream| {
            hanging(stream, first);
            operations(stream, rest);
        }),
        ExprKind::In { subject, list } => {
            hanging(stream, subject);
            stream.token();
            brackets(stream, |stream| filled(stream, list));
        }
        ExprKind::If { branches, otherwise } => stream.group(|stream| conditional(stream, branches, otherwise)),
        _ => stream.until(span.end),
    }
}

/// Lays out an expression that starts within a line, and so indents any further lines.
pub(super) fn hanging(stream: &mut Stream, expression: &Expr) {
    match &expression.kind {
        ExprKind::Chain { first, rest } => stream.group(|stream| {
            hanging(stream, first);
            stream.indented(|stream| operations(stream, rest));
        }),
        ExprKind::If { .. } => stream.indented(|stream| standing(stream, expression)),
        _ => standing(stream, expression),
    }
}

/// A list in brackets, either on one line or with each entry on its own.
pub(super) fn bracketed_list<Entry>(stream: &mut Stream, entries: &[Entry], entry: fn(&mut Stream, &Entry)) {
    if entries.is_empty() {
        stream.token();
        return stream.token();
    }
    brackets(stream, |stream| {
        for (index, content) in entries.iter().enumerate() {
            if index > 0 {
                stream.token();
                stream.soft_break();
            }
            entry(stream, content);
        }
    });
}

fn brackets(stream: &mut Stream, content: impl FnOnce(&mut Stream)) {
    stream.group(|stream| {
        stream.token();
        stream.indented(|stream| {
            stream.soft_break();
            content(stream);
            stream.comments();
        });
        stream.soft_break();
        stream.token();
    });
}

/// A list with as many entries on each line as fit.
fn filled(stream: &mut Stream, list: &[Expr]) {
    let Some((first, rest)) = list.split_first() else { return };
    standing(stream, first);
    for entry in rest {
        stream.token();
        stream.break_if_needed(|stream| standing(stream, entry));
    }
}

/// Conditions go one to a line; other operands fill their lines.
fn operations(stream: &mut Stream, rest: &[(Operator, Expr)]) {
    for (operator, operand) in rest {
        let operation = |stream: &mut Stream| {
            stream.token();
            hanging(stream, operand);
        };
        if matches!(operator.kind, OperatorKind::And | OperatorKind::Or) {
            stream.soft_break();
            operation(stream);
        } else {
            stream.break_if_needed(operation);
        }
    }
}

fn conditional(stream: &mut Stream, branches: &[(Expr, Expr)], otherwise: &Expr) {
    let value = |stream: &mut Stream, value: &Expr| {
        stream.indented(|stream| {
            stream.soft_break();
            standing(stream, value);
        });
    };
    for (condition, result) in branches {
        stream.group(|stream| {
            stream.group(|stream| {
                stream.until(condition.span.start);
                hanging(stream, condition);
                stream.soft_break();
                stream.token();
            });
            value(stream, result);
        });
        stream.soft_break();
    }
    stream.group(|stream| {
        stream.token();
        value(stream, otherwise);
    });
}
