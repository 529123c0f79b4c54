//! Takes apart the `on` and `where` of a join or a lookup: keys to match, bounds to search by, and a condition to test.

use xfm_grammar::ast::{self, ExprKind, OperatorKind};

use super::matching::like_type;
use crate::check::graph::LinkId;
use crate::check::scope::{Place, Rows, Scope};
use crate::check::typed::{Expr, Kind, Outcomes};
use crate::check::types::noun;
use crate::check::{Checker, Diagnostic, Open};
use crate::value::Type;

/// A value of the left row and one of the right, each in terms of its own link, and both of one representation.
pub type Sides = [Expr; 2];

#[derive(Default)]
pub struct Criteria {
    pub keys: Vec<Key>,
    /// The right value is at most the left.
    pub low: Option<Sides>,
    /// The right value is at least the left.
    pub high: Option<Sides>,
    /// In terms of the pair. It includes the bounds.
    pub conditions: Vec<Expr>,
}

pub struct Key {
    pub sides: Sides,
    /// The two columns of the pair, if the key is nothing more.
    pub columns: Option<[usize; 2]>,
}

impl Checker<'_> {
    /// `pair` has the columns of both inputs.
    pub(super) fn criteria(
        &mut self,
        stage: &ast::Stage,
        written: &ast::Pairing,
        inputs: &[LinkId],
        pair: &mut Rows,
    ) -> Criteria {
        let mut criteria = Criteria::default();
        // A part that comes after a test may rely on it, so it is not computed ahead of time unless it cannot fail.
        let mut is_guarded = false;
        let parts = [(&written.on, true), (&written.condition, false)];
        for (part, is_on) in
            parts.iter().flat_map(|(clause, is_on)| clause.iter().flat_map(conjuncts).map(|part| (part, *is_on)))
        {
            let said = self.diagnostics.len();
            let condition = Scope::over(self, pair, Place::Constraint).whole_condition(part);
            self.vet_stateless(&condition);
            let is_sound = !self.diagnostics[said..].iter().any(Diagnostic::is_error);
            let compared = is_sound.then(|| self.comparison_of_sides(stage, part, inputs, pair)).flatten();
            let Some((operator, Key { sides, columns })) = compared else {
                if is_on && is_sound && reads_one_link_twice(&condition, pair) {
                    let warning = Diagnostic::warning(part.span, "both sides of this key are from the same link");
                    self.report(warning.help("a key compares a value of one link with a value of the other"));
                }
                criteria.conditions.push(condition);
                is_guarded = true;
                continue;
            };

            let is_key = operator == OperatorKind::Equal && (is_on || columns.is_some());
            if is_key && is_on {
                self.vet_key_types(part, &sides);
            }
            let sides = self.aligned(sides).filter(|_| is_key || columns.is_some() || !is_guarded);
            let bound = match (operator, sides) {
                (_, Some(sides)) if is_key => {
                    criteria.keys.push(Key { sides, columns });
                    continue;
                }
                (OperatorKind::Greater | OperatorKind::GreaterOrEqual, Some(sides)) => {
                    Some(criteria.low.get_or_insert(sides))
                }
                (OperatorKind::Less | OperatorKind::LessOrEqual, Some(sides)) => {
                    Some(criteria.high.get_or_insert(sides))
                }
                _ => None,
            };
            is_guarded |= bound.is_none();
            criteria.conditions.push(condition);
        }
        criteria
    }

    /// A comparison of the two links, turned round if need be so that the left comes first.
    fn comparison_of_sides(
        &mut self,
        stage: &ast::Stage,
        part: &ast::Expr,
        inputs: &[LinkId],
        pair: &mut Rows,
    ) -> Option<(OperatorKind, Key)> {
        let ExprKind::Chain { first, rest } = &part.kind else { return None };
        let [(operator, second)] = rest.as_slice() else { return None };
        let turned = match operator.kind {
            OperatorKind::Equal => OperatorKind::Equal,
            OperatorKind::Less | OperatorKind::LessOrEqual => OperatorKind::GreaterOrEqual,
            OperatorKind::Greater | OperatorKind::GreaterOrEqual => OperatorKind::LessOrEqual,
            _ => return None,
        };
        let [one, other] = [&**first, second].map(|operand| (operand, self.quietly(pair, operand)));
        let (operator, operands) = match (only_link(&one.1, pair)?, only_link(&other.1, pair)?) {
            (0, 1) => (operator.kind, [one, other]),
            (1, 0) => (turned, [other, one]),
            _ => return None,
        };
        let columns = operands[0].1.copied_column().zip(operands[1].1.copied_column()).map(Into::into);
        let sides = [0, 1].map(|side| self.quietly(&mut self.rows(stage, &[inputs[side]]), operands[side].0));
        Some((operator, Key { sides, columns }))
    }

    /// Checks again what has been reported on.
    fn quietly(&mut self, rows: &mut Rows, written: &ast::Expr) -> Expr {
        let said = self.diagnostics.len();
        let value = Scope::over(self, rows, Place::Constraint).whole(written, None);
        self.diagnostics.truncate(said);
        value
    }

    /// Both as `=` would compare them, if they are of like types.
    fn aligned(&mut self, [left, right]: Sides) -> Option<Sides> {
        like_type(left.ty, right.ty)?;
        let said = self.diagnostics.len();
        let comparison = Scope::new(self, Place::Constant).comparison(Outcomes::EQUAL, left, right);
        self.diagnostics.truncate(said);
        if let Kind::Compare(_, sides) = comparison.kind { Some(*sides) } else { None }
    }

    fn vet_key_types(&mut self, part: &ast::Expr, [left, right]: &Sides) {
        if like_type(left.ty, right.ty).is_none() {
            let (text, other) = if left.ty.is_text() { (left, right) } else { (right, left) };
            let help =
                format!("declare `{}` as {} in its source, or convert one side", self.excerpt(text.span), other.ty);
            let error = Diagnostic::error(part.span, format!("this key matches text with {}", noun(other.ty)));
            self.report(
                error.label("one value can be spelled in several ways").also(text.span, "this is text").help(help),
            );
        }
    }

    fn vet_stateless(&mut self, condition: &Expr) {
        let has_state =
            |part: &&Expr| matches!(part.kind, Kind::System(_) | Kind::Variable(_)) || part.kind.is_stateful_call();
        if let Some(part) = condition.descendants().find(has_state) {
            let error =
                Diagnostic::error(part.span, "rows are paired by their own columns, and this depends on other rows");
            self.report(error.help("derive it as a column in an earlier transformer"));
        }
    }
}

/// The parts of `a And b And c`.
fn conjuncts(whole: &ast::Expr) -> Vec<&ast::Expr> {
    let (mut pending, mut parts) = (vec![whole], Vec::new());
    while let Some(part) = pending.pop() {
        match &part.kind {
            ExprKind::Bracketed(inner) => pending.push(inner),
            ExprKind::Chain { first, rest } if rest.iter().all(|(operator, _)| operator.kind == OperatorKind::And) => {
                pending.extend(rest.iter().rev().map(|(_, operand)| operand).chain([&**first]));
            }
            _ => parts.push(part),
        }
    }
    parts
}

/// The link whose columns a value reads, if it reads those of just one.
fn only_link(value: &Expr, pair: &Rows) -> Option<usize> {
    let mut links = value.descendants().filter_map(|part| match part.kind {
        Kind::Column(column) => Some(pair.columns[column].link),
        _ => None,
    });
    let first = links.next()?;
    links.all(|link| link == first).then_some(first)
}

fn reads_one_link_twice(condition: &Expr, pair: &Rows) -> bool {
    let Kind::Compare(Outcomes::EQUAL, sides) = &condition.kind else { return false };
    let [one, other] = [0, 1].map(|side| only_link(&sides[side], pair).filter(|_| sides[side].ty != Type::Null));
    // A bare name is taken for a column of an open link that may turn out not to have it.
    one.is_some() && one == other && pair.links.iter().all(|link| link.open == Open::Closed)
}
