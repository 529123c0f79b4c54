//! Code that chooses: conditions as jumps, `And` and `Or` with NULL, and `If`.

use xfm_grammar::Span;

use super::builder::{Builder, Label};
use super::values::Growing;
use crate::check::typed::{Expr, Kind, Outcomes};
use crate::check::with_stack;
use crate::value::Type;
use crate::vm::{Class, Mask, Op, Reg};

/// Every `Select` of a chain runs, so past this many a jump is cheaper.
const MAX_SELECTS: usize = 4;

/// How a true value compares with zero.
const TRUE: Mask = Mask::of(true, false, true);

/// Two registers, and the outcomes of comparing them for which a condition has some truth value.
#[derive(Clone, Copy)]
struct Test {
    left: Reg,
    right: Reg,
    class: Class,
    mask: Mask,
}

pub fn mask_of(outcomes: Outcomes) -> Mask {
    Mask::of(outcomes.less, outcomes.equal, outcomes.greater)
}

pub fn class_of(pair: &[Expr; 2]) -> Class {
    match pair[0].ty {
        _ if pair[1].ty == Type::Null => Class::Exact,
        ty if ty.is_held_as_text() => Class::Text,
        ty if ty.is_floating() => Class::Double,
        _ => Class::Exact,
    }
}

impl Builder<'_> {
    /// Jumps unless the condition is true. What it computes on the way to being true stays known.
    pub fn jump_unless(&mut self, condition: &Expr, label: &mut Label) {
        self.jump(condition, true, false, label);
    }

    /// Jumps if "the condition is `truth`" comes out as `holds`. NULL is neither true nor false.
    fn jump(&mut self, condition: &Expr, truth: bool, holds: bool, label: &mut Label) {
        with_stack(|| match &condition.kind {
            Kind::Not(inner) => self.jump(inner, !truth, holds, label),
            Kind::Let(bindings, body) => {
                self.bind(bindings);
                self.jump(body, truth, holds, label);
            }
            Kind::And(operands) | Kind::Or(operands) => {
                // An And is true, and an Or false, only if every operand is; otherwise one operand settles it.
                let settled_by = matches!(condition.kind, Kind::And(_)) != truth;
                let (mut settled, mut mark) = (Label::default(), None);
                for (index, operand) in operands.iter().enumerate() {
                    if settled_by == holds || index + 1 == operands.len() {
                        self.jump(operand, truth, holds, label);
                    } else {
                        self.jump(operand, truth, settled_by, &mut settled);
                    }
                    mark.get_or_insert(self.mark());
                }
                self.forget(mark.unwrap_or(self.mark()));
                self.place(settled);
            }
            _ => {
                let Test { left, right, class, mask } = self.test(condition, truth);
                let (mask, target) = (if holds { mask } else { mask.complement() }, 0);
                let op = match class {
                    Class::Exact if right == Reg::ZERO && [TRUE, TRUE.complement()].contains(&mask) => {
                        Op::JumpTruth { value: left, truth: mask == TRUE, target }
                    }
                    Class::Exact => Op::JumpExact { left, right, mask, target },
                    Class::Double => Op::JumpDouble { left, right, mask, target },
                    Class::Text => Op::JumpText { left, right, mask, target },
                };
                self.emit_jump(op, label, condition.span);
            }
        });
    }

    fn test(&mut self, condition: &Expr, truth: bool) -> Test {
        let outcomes = |when_true: Outcomes| mask_of(if truth { when_true } else { when_true.opposite() });
        match &condition.kind {
            Kind::Not(inner) => self.test(inner, !truth),
            Kind::Compare(when_true, pair) => Test {
                left: self.value(&pair[0]),
                right: self.value(&pair[1]),
                class: class_of(pair),
                mask: outcomes(*when_true),
            },
            Kind::IsNull(value) => {
                let value = self.value(value);
                Test {
                    left: value,
                    right: value,
                    class: Class::Exact,
                    mask: if truth { Mask::NULL } else { Mask::EQUAL },
                }
            }
            _ => Test {
                left: self.value(condition),
                right: Reg::ZERO,
                class: Class::Exact,
                mask: outcomes(Outcomes::EQUAL.opposite()),
            },
        }
    }

    /// The value of an `Or`, which a true operand decides, or of an `And`, which a false one does.
    pub fn logic(&mut self, operands: &[Expr], decisive: bool, span: Span) -> Reg {
        let (to, mut decided, mut mark) = (self.register(), Label::default(), None);
        self.emit(Op::Move { to, from: if decisive { Reg::ZERO } else { Reg::ONE } }, span);
        for operand in operands {
            let value = self.value(operand);
            self.emit_jump(Op::Decide { to, value, decisive, target: 0 }, &mut decided, span);
            mark.get_or_insert(self.mark());
        }
        self.forget(mark.unwrap_or(self.mark()));
        self.place(decided);
        to
    }

    pub fn choice(&mut self, branches: &[(Expr, Expr)], otherwise: &Expr, growing: Option<Growing>, span: Span) -> Reg {
        // The first condition of a chain of selects always runs, so only the later ones must be free.
        let is_selectable = |index: usize| {
            let rest = &branches[index..];
            rest.len() <= MAX_SELECTS
                && is_free(otherwise)
                && rest.iter().all(|(condition, value)| is_free(value) && is_one_exact_test(condition))
                && rest[1..].iter().all(|(condition, _)| is_free_test(condition))
        };
        let selected = (0..branches.len()).find(|&index| is_selectable(index)).unwrap_or(branches.len());
        if selected == 0 {
            return self.selects(branches, otherwise, None, span);
        }

        let (to, mut end, mut mark) = (self.register(), Label::default(), None);
        for (condition, value) in &branches[..selected] {
            let mut next = Label::default();
            self.jump_unless(condition, &mut next);
            mark.get_or_insert(self.mark());
            self.branch(|builder| builder.value_into(to, value, growing));
            self.emit_jump(Op::Jump { target: 0 }, &mut end, span);
            self.place(next);
        }
        if selected < branches.len() {
            self.selects(&branches[selected..], otherwise, Some(to), span);
        } else {
            self.value_into(to, otherwise, growing);
        }
        self.forget(mark.unwrap_or(self.mark()));
        self.place(end);
        to
    }

    fn selects(&mut self, branches: &[(Expr, Expr)], otherwise: &Expr, into: Option<Reg>, span: Span) -> Reg {
        let tests: Vec<(Test, Reg)> =
            branches.iter().map(|(condition, value)| (self.test(condition, true), self.value(value))).collect();
        let mut otherwise = self.value(otherwise);
        let to = into.unwrap_or_else(|| self.register());
        for (Test { left, right, mask, .. }, then) in tests.into_iter().rev() {
            self.emit(Op::Select { to, left, right, mask, then, otherwise }, span);
            otherwise = to;
        }
        to
    }
}

/// Whether reading it costs nothing and cannot fail.
fn is_free(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Constant(_)
        | Kind::Param(_)
        | Kind::Macro(_)
        | Kind::Column(_)
        | Kind::Variable(_)
        | Kind::System(_)
        | Kind::Local(_) => true,
        Kind::Convert(value, conversion) => conversion.changes_nothing() && is_free(value),
        Kind::Upscale(value, _) => value.literal().is_some(),
        _ => false,
    }
}

fn is_free_test(condition: &Expr) -> bool {
    match &condition.kind {
        Kind::Not(inner) => is_free_test(inner),
        Kind::Compare(..) | Kind::IsNull(_) => condition.children().all(is_free),
        _ => is_free(condition),
    }
}

fn is_one_exact_test(condition: &Expr) -> bool {
    match &condition.kind {
        Kind::Not(inner) => is_one_exact_test(inner),
        Kind::Compare(_, pair) => class_of(pair) == Class::Exact,
        Kind::And(_) | Kind::Or(_) | Kind::Let(..) => false,
        _ => true,
    }
}
