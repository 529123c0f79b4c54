//! Replaces parts of an expression by names that no script can spell, before it is checked.

use xfm_grammar::ast::{Expr, ExprKind, Name};

use crate::check::with_stack;

/// A name with a backtick in it.
pub fn unspellable(number: usize) -> String {
    format!("`{number}")
}

/// A copy of `written` in which each outermost part that `name_for` has a name for is that name.
pub fn rewritten(written: &Expr, name_for: &mut impl FnMut(&Expr) -> Option<String>) -> Expr {
    let mut copy = written.clone();
    rewrite(&mut copy, name_for);
    copy
}

fn rewrite(part: &mut Expr, name_for: &mut impl FnMut(&Expr) -> Option<String>) {
    if let Some(text) = name_for(part) {
        part.kind = ExprKind::Name(Name { text, span: part.span });
        return;
    }
    let inner: Vec<&mut Expr> = match &mut part.kind {
        ExprKind::Call { arguments, .. } => arguments.iter_mut().collect(),
        ExprKind::Bracketed(operand) | ExprKind::Unary { operand, .. } => vec![operand],
        ExprKind::Substring { subject, arguments: rest } | ExprKind::In { subject, list: rest } => {
            std::iter::once(&mut **subject).chain(rest).collect()
        }
        ExprKind::Chain { first, rest } => {
            std::iter::once(&mut **first).chain(rest.iter_mut().map(|(_, operand)| operand)).collect()
        }
        ExprKind::If { branches, otherwise } => {
            branches.iter_mut().flat_map(|(condition, value)| [condition, value]).chain([&mut **otherwise]).collect()
        }
        _ => Vec::new(),
    };
    with_stack(|| inner.into_iter().for_each(|inner| rewrite(inner, name_for)));
}
