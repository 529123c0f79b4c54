//! Stage and loop variables: their types, which may depend on each other in any order, and their derivations.

use std::collections::BTreeSet;

use xfm_grammar::ast;

use super::expression::Destination;
use super::scope::{Place, Rows, Scope};
use super::typed::{Expr, Kind, Requirement};
use super::types::{common_type, with_any_fraction};
use super::{Checker, Diagnostic};
use crate::value::{Type, Value};

/// A type widens a step at a time: an integer, ten scales, a Double, text.
const MAX_WIDENINGS: usize = 16;

impl Checker<'_> {
    /// Declares and checks a transformer's variables, which get the indexes that they have in `written`.
    pub(super) fn variables(&mut self, rows: &mut Rows, written: &[(&ast::Variable, bool)]) {
        for (variable, in_loop) in written {
            if let Some(first) = rows.variable(&variable.name.text) {
                self.report_twice("a variable", &variable.name, rows.variables[first].variable.span);
            }
            if variable.ty.is_none() && variable.initial.is_none() && variable.derivation.is_none() {
                let error =
                    Diagnostic::error(variable.span, format!("`{}` has no type and no value", variable.name.text));
                self.report(error.help(format!("write `{} = ...;`", variable.name.text)));
            }
            let ty = variable.ty.as_ref().map_or(Type::Null, |ty| self.declared_type(ty));
            rows.declare(&variable.name.text, ty, variable.name.span, *in_loop);
        }
        // What inference reports is dropped, so it needs no suggestions.
        let suggestions_left = self.suggestions_left.take();
        self.infer_types(rows, written);
        self.suggestions_left.set(suggestions_left);
        for (index, (variable, in_loop)) in written.iter().enumerate() {
            self.derive(rows, index, variable, *in_loop);
        }
    }

    fn infer_types(&mut self, rows: &mut Rows, written: &[(&ast::Variable, bool)]) {
        let mut pending: BTreeSet<usize> = (0..written.len()).filter(|&index| written[index].0.ty.is_none()).collect();
        let mut readers = vec![BTreeSet::new(); written.len()];
        let mut steps_left = pending.len() * MAX_WIDENINGS;
        while let Some(index) = pending.pop_first().filter(|_| steps_left > 0) {
            steps_left -= 1;
            let before = (rows.variables[index].variable.ty, rows.variables[index].untyped);
            // Starting afresh keeps a type that rested on a half-inferred variable from sticking.
            rows.variables[index].variable.ty = Type::Null;
            for _ in 0..MAX_WIDENINGS {
                let assumed = rows.variables[index].variable.ty;
                let read = self.infer_once(rows, index, written[index].0, written[index].1);
                for &other in read.iter().filter(|&&other| other != index && other < written.len()) {
                    readers[other].insert(index);
                }
                if rows.variables[index].variable.ty == assumed || !read.contains(&index) {
                    break;
                }
            }
            if (rows.variables[index].variable.ty, rows.variables[index].untyped) != before {
                pending.extend(&readers[index]);
            }
        }
    }

    /// Sets a variable's type from those of the others as they stand, and gives the variables that it reads.
    fn infer_once(&mut self, rows: &mut Rows, index: usize, variable: &ast::Variable, in_loop: bool) -> Vec<usize> {
        let (said, declared, groupings) = (self.diagnostics.len(), rows.variables.len(), rows.groupings.len());
        let (initial_place, place) = places(in_loop);
        let initial = variable.initial.as_ref().map(|value| Scope::over(self, rows, initial_place).whole(value, None));
        let derived = variable.derivation.as_ref().map(|value| Scope::over(self, rows, place).whole(value, None));
        rows.variables[index].untyped = derived.as_ref().is_some_and(|value| rows.is_untyped(value));
        self.diagnostics.truncate(said);
        rows.variables.truncate(declared);
        rows.groupings.truncate(groupings);
        rows.memory.clear();

        let derived_type = derived.as_ref().map_or(Type::Null, |value| value.ty.widened());
        let ty = match &initial {
            // Dates have no literal but text.
            Some(initial)
                if derived_type.is_temporal()
                    && initial.literal().is_some_and(|text| text.convert(derived_type).is_ok()) =>
            {
                with_any_fraction(derived_type)
            }
            Some(initial) => common_type(derived_type, initial.ty.widened()).unwrap_or(derived_type),
            None => derived_type,
        };
        rows.variables[index].variable.ty = ty;
        initial.iter().chain(&derived).flat_map(Expr::variables).collect()
    }

    fn derive(&mut self, rows: &mut Rows, index: usize, variable: &ast::Variable, in_loop: bool) {
        let (ty, span) = (rows.variables[index].variable.ty, variable.name.span);
        let (initial_place, place) = places(in_loop);
        let requirement = if variable.not_null {
            Some(Requirement::NotNull)
        } else {
            rows.legacy_nulls.then_some(Requirement::Legacy)
        };
        let mut assign = |written: &ast::Expr, place| {
            let mut scope = Scope::over(self, rows, place);
            let value = scope.whole(written, variable.ty.as_ref().map(|_| Destination::assigned(ty)));
            let value = scope.convert(value, ty);
            if let Some(requirement) = requirement { value.required(requirement) } else { value }
        };
        let initial = variable.initial.as_ref().map(|value| assign(value, initial_place));
        let derivation = variable.derivation.as_ref().map(|value| assign(value, place));
        let checked = &mut rows.variables[index].variable;
        checked.initial = initial.unwrap_or_else(|| Expr::constant(default_value(ty), span));
        checked.derivation = derivation;
    }
}

fn places(in_loop: bool) -> (Place, Place) {
    if in_loop { (Place::LoopInitial, Place::LoopVariable) } else { (Place::StageInitial, Place::StageVariable) }
}

/// What DataStage gives a variable that has no initial value.
fn default_value(ty: Type) -> Value {
    let text = match ty {
        Type::Binary(_) => return Value::new(ty, crate::value::Cell::EMPTY_TEXT, ""),
        Type::Date | Type::Timestamp(_) => "2001-01-01 00:00:01",
        Type::Time(_) => "00:00:01",
        _ if ty.is_number() => "0",
        _ => "",
    };
    Value::from(text).convert(ty).unwrap_or_else(|_| Value::null(ty))
}

impl Rows {
    /// Marks the variables of one list, in the order in which they are computed, that keep a value for the next time.
    /// `read_first` is what is computed before any of them.
    pub(super) fn mark_carried(&mut self, order: &[usize], read_first: Option<&Expr>) {
        let mut unassigned = vec![false; self.variables.len()];
        order.iter().for_each(|&index| unassigned[index] = true);
        let mut carried: Vec<usize> =
            read_first.iter().flat_map(|value| value.variables()).filter(|&read| unassigned[read]).collect();
        for &index in order {
            match &self.variables[index].variable.derivation {
                Some(derivation) => carried.extend(derivation.variables().filter(|&read| unassigned[read])),
                None => carried.push(index),
            }
            unassigned[index] = false;
        }
        carried.into_iter().for_each(|index| self.variables[index].variable.carried = true);
    }

    /// Marks the variables that add to, or join onto, their own earlier value.
    pub(super) fn mark_accumulators(&mut self, order: &[usize]) {
        let derivations = || self.variables.iter().map(|declared| &declared.variable.derivation);
        let reads: Vec<Vec<usize>> =
            derivations().map(|derivation| derivation.iter().flat_map(Expr::variables).collect()).collect();
        let builds_on = |kind: &Kind| matches!(kind, Kind::Arithmetic(..) | Kind::Concat(_));
        for &index in order {
            // Directly, or through the one other variable that holds its last value.
            let feeds_itself = reads[index].iter().any(|&other| other == index || reads[other].contains(&index));
            let variable = &mut self.variables[index].variable;
            variable.accumulates = feeds_itself && variable.derivation.iter().any(|value| value.contains(builds_on));
        }
    }
}
