//! Matches the columns of several links by name.

use hashbrown::HashMap;
use xfm_grammar::ast;

use crate::check::diagnostic::closest;
use crate::check::graph::LinkId;
use crate::check::types::{common_type, noun};
use crate::check::{Access, Checker, Diagnostic, Open, Schema, fold};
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

impl Checker<'_> {
    /// The column that can take the values at `places` in the stage's inputs, or `None` after an error.
    pub(super) fn shared_column(
        &mut self,
        stage: &ast::Stage,
        inputs: &[LinkId],
        places: &[Option<usize>],
        is_required: bool,
    ) -> Option<(Column, Access)> {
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
        let lacking = (0..inputs.len()).filter(|&input| places[input].is_none());
        for input in lacking.collect::<Vec<_>>() {
            column.nullable = true;
            if is_required && self.schema(inputs[input]).open == Open::Closed {
                self.report_lacking(&stage.inputs[input], inputs[input], &column.name, &stage.inputs[first]);
                return None;
            }
        }
        Some((column, access))
    }

    pub(super) fn report_lacking(&mut self, name: &ast::Name, link: LinkId, column: &str, holder: &ast::Name) {
        let names = self.schema(link).columns().iter().map(|column| column.name.as_str());
        let help = match closest(column, names) {
            Some(near) => format!("if that is `{near}`, rename it in a transformer"),
            None => format!(
                "declare it in both sources, add it in a transformer (`{column} = SetNull();`), or drop it there"
            ),
        };
        let error = Diagnostic::error(name.span, format!("`{}` has no column `{column}`", name.text));
        self.report(error.also(holder.span, "this link has it").help(help));
    }
}
