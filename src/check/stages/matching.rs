//! Matches the columns of several links by name.

use hashbrown::HashMap;
use xfm_grammar::{ast, quote_name};

use crate::check::diagnostic::closest;
use crate::check::graph::LinkId;
use crate::check::types::{common_type, noun};
use crate::check::{Access, Checker, Diagnostic, Open, Schema, fold, list};
use crate::value::{Column, Type};

/// For each name, in the order of first appearance, its place in each link. Columns that only travel count too.
pub fn same_columns<'s>(schemas: impl ExactSizeIterator<Item = &'s Schema>) -> Vec<Vec<Option<usize>>> {
    let (links, mut by_name, mut all) = (schemas.len(), HashMap::new(), Vec::new());
    for (link, schema) in schemas.enumerate() {
        for (place, column) in schema.columns().iter().enumerate() {
            let index = *by_name.entry(fold(&column.name)).or_insert(all.len());
            all.resize(all.len().max(index + 1), vec![None; links]);
            all[index][link] = Some(place);
        }
    }
    all
}

/// The type that holds the values of both, unless one would have to be read from text or written as text.
pub fn like_type(one: Type, other: Type) -> Option<Type> {
    common_type(one, other).filter(|_| one.is_text() == other.is_text() || one == Type::Null || other == Type::Null)
}

/// Whether every value of an exact type stays itself, and equal to its like, among values of a floating type.
fn survives_among(exact: Type, floating: Type) -> bool {
    let is_short = exact.range().is_some_and(|(_, most)| most < 10_i128.pow(f64::DIGITS));
    is_short && (floating == Type::Double || exact.scale() == Some(0))
}

impl Checker<'_> {
    /// The error for a column that is floating in one input, and exact with more digits in another.
    fn loss_of_digits(&self, stage: &ast::Stage, inputs: &[LinkId], places: &[Option<usize>]) -> Option<Diagnostic> {
        let found = || {
            let all = stage.inputs.iter().zip(inputs).zip(places);
            all.filter_map(|((name, &link), place)| Some((name, &self.schema(link).columns()[(*place)?])))
        };
        let (one, floating) = found().find(|(_, column)| column.ty.is_floating())?;
        let (other, exact) = found().find(|(_, it)| it.ty.scale().is_some() && !survives_among(it.ty, floating.ty))?;
        let message =
            format!("`{}` is {} in `{}` and {} in `{}`", exact.name, exact.ty, other.text, floating.ty, one.text);
        let help = format!(
            "declare it with the same type in both sources, or convert one in a transformer: `{0} {1} = {0};`",
            quote_name(&exact.name),
            exact.ty
        );
        Some(Diagnostic::error(one.span, message).label(format!("a {} would lose digits", floating.ty)).help(help))
    }

    /// The column that can take the values at `places` in the stage's inputs, or `None` after an error.
    pub(super) fn shared_column(
        &mut self,
        stage: &ast::Stage,
        inputs: &[LinkId],
        places: &[Option<usize>],
    ) -> Option<(Column, Access)> {
        if let Some(error) = self.loss_of_digits(stage, inputs, places) {
            self.report(error);
            return None;
        }
        let mut found = places.iter().enumerate().filter_map(|(input, place)| Some((input, (*place)?)));
        let (first, place) = found.next()?;
        let (mut column, mut access) =
            (self.schema(inputs[first]).columns()[place].clone(), self.schema(inputs[first]).access(place));
        for (input, place) in found {
            let (other, other_access) =
                (&self.schema(inputs[input]).columns()[place], self.schema(inputs[input]).access(place));
            let Some(ty) = like_type(column.ty, other.ty) else {
                let [one, another] = [first, input].map(|input| &stage.inputs[input]);
                let message = format!(
                    "`{}` is {} in `{}` and {} in `{}`",
                    column.name,
                    noun(column.ty),
                    one.text,
                    noun(other.ty),
                    another.text
                );
                let help = "declare it with the same type in both sources, or convert one in a transformer";
                self.report(Diagnostic::error(another.span, message).help(help));
                return None;
            };
            (column.ty, column.nullable) = (ty, column.nullable || other.nullable);
            access = if access == Access::Typed { other_access } else { access };
        }
        column.nullable |= places.contains(&None);
        Some((column, access))
    }

    /// Reports each input that lacks some of these columns, which are given by their places in all the inputs.
    pub(super) fn vet_presence(&mut self, stage: &ast::Stage, inputs: &[LinkId], required: &[Vec<Option<usize>>]) {
        for (input, name) in stage.inputs.iter().enumerate() {
            let schema = self.schema(inputs[input]);
            let elsewhere = |places: &Vec<Option<usize>>| {
                let (holder, place) =
                    places.iter().enumerate().find_map(|(holder, place)| Some((holder, (*place)?)))?;
                Some((holder, self.schema(inputs[holder]).columns()[place].name.as_str()))
            };
            let (holders, lacking): (Vec<usize>, Vec<&str>) =
                required.iter().filter(|places| places[input].is_none()).filter_map(elsewhere).unzip();
            let Some(&first) = lacking.first().filter(|_| schema.open == Open::Closed) else { continue };
            let help = match closest(first, schema.columns().iter().map(|column| column.name.as_str())) {
                Some(near) => format!("if `{first}` is `{near}`, rename it in a transformer"),
                None => format!(
                    "declare the same columns in both sources, or use a transformer to add (`{} = SetNull();`) or drop them",
                    quote_name(first)
                ),
            };
            let error = Diagnostic::error(name.span, format!("`{}` lacks {}", name.text, list(lacking)));
            let error = error.also(stage.inputs[holders[0]].span, format!("this link has `{first}`")).help(help);
            self.report(error);
        }
    }
}
