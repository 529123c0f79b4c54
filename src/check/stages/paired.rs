//! The columns of a join or a lookup. A key that has one name in both links stands once, with the value of either.

use hashbrown::HashSet;
use xfm_grammar::ast::{self, FieldKind};
use xfm_grammar::quote_name;

use super::criteria::Key;
use super::matching::like_type;
use super::nodes::choice;
use crate::check::fields::Fields;
use crate::check::scope::{Place, Rows, Scope};
use crate::check::{Access, Checker, Diagnostic, fold, list, same_name};
use crate::operations::{Pick, Rule};

/// A left and a right column of the pair.
type SharedKey = [usize; 2];

impl Checker<'_> {
    /// Gives the fields and, if they are all copies, where each comes from.
    pub(super) fn paired_fields(
        &mut self,
        stage: &ast::Stage,
        written: &ast::Pairing,
        keys: &[Key],
        rule: &Rule,
        pair: &mut Rows,
    ) -> (Fields, Option<Vec<Pick>>) {
        let name = |column: usize| pair.columns[column].column.name.as_str();
        let mut shared: Vec<SharedKey> = keys.iter().filter_map(|key| key.columns).collect();
        shared.retain(|&[left, right]| same_name(name(left), name(right)));
        shared.sort_unstable();
        shared.dedup();
        let mut fields = match &written.fields {
            None => self.both_links(stage, pair, &shared),
            Some(written) => {
                let mut written = written.clone();
                shared.retain(|&[left, _]| merge_key(&mut written, name(left), &stage.inputs[0]));
                self.field_block(stage, &written, pair)
            }
        };

        let span = stage.name.span;
        let merged =
            shared.into_iter().filter_map(|key| Some((fields.place_of(&pair.columns[key[0]].column.name)?, key)));
        let mut merged: Vec<(usize, SharedKey)> = merged.collect();
        merged.iter().for_each(|&(place, [left, _])| fields.replace(place, pair.read_column(left, span)));
        merged.retain(|_| rule.may_lack(0));

        let left_columns = pair.columns.iter().take_while(|input| input.link == 0).count();
        let mut picks: Option<Vec<Pick>> =
            fields.values().map(|value| Some(Pick::of_pair(value.copied_column()?, left_columns))).collect();
        for (place, [left, right]) in merged {
            let [own, other] = [left, right].map(|column| pair.read_column(column, span));
            match picks.as_mut().filter(|_| own.ty == other.ty).zip(right.checked_sub(left_columns)) {
                Some((picks, right)) => picks[place] = Pick::Either(left, right),
                None => picks = None,
            }
            let ty = like_type(own.ty, other.ty).unwrap_or(own.ty);
            fields.replace(place, choice(own.clone().is_null(), self.converted(other, ty), self.converted(own, ty)));
        }
        (fields, picks)
    }

    fn field_block(&mut self, stage: &ast::Stage, written: &[ast::Field], pair: &mut Rows) -> Fields {
        if written.is_empty() && self.modules.diagnostics.is_empty() {
            let error = Diagnostic::error(stage.name.span, format!("`{}` has no columns", stage.name.text));
            self.report(error.help("to keep those of both links, end the line with `;` in place of `{ }`"));
        }
        Scope::over(self, pair, Place::Derivation).fields(written)
    }

    /// The left columns, and then the right.
    fn both_links(&mut self, stage: &ast::Stage, pair: &Rows, shared: &[SharedKey]) -> Fields {
        let mut names = HashSet::new();
        let (columns, clashes): (Vec<usize>, Vec<usize>) = (0..pair.columns.len())
            .filter(|column| shared.iter().all(|[_, right]| right != column))
            .partition(|&column| names.insert(fold(&pair.columns[column].column.name)));
        if !clashes.is_empty() {
            self.report(clash(stage, pair, &clashes));
        }
        Fields::of_all_links(pair, columns, stage.name.span)
    }
}

/// Makes a block that would have the key twice, or not say whose, copy it once. Whether that copy stands for both links.
fn merge_key(fields: &mut [ast::Field], key: &str, left: &ast::Name) -> bool {
    let (mut wildcards, mut is_bare, mut is_named) = (0, false, false);
    for field in fields {
        match &mut field.kind {
            FieldKind::Copy { link: link @ None, name } if same_name(&name.text, key) => {
                (*link, is_bare) = (Some(left.clone()), true);
            }
            FieldKind::Copy { name, .. } | FieldKind::Derived { name, .. } => is_named |= same_name(&name.text, key),
            FieldKind::CopyAll { except, .. } if except.iter().all(|name| !same_name(&name.text, key)) => {
                wildcards += 1;
                except.extend((wildcards > 1).then(|| ast::Name { text: key.to_owned(), span: field.span }));
            }
            _ => {}
        }
    }
    is_bare || wildcards > 1 && !is_named
}

fn clash(stage: &ast::Stage, pair: &Rows, columns: &[usize]) -> Diagnostic {
    let names = || columns.iter().map(|&column| pair.columns[column].column.name.as_str());
    let [left, right] = [0, 1].map(|side| quote_name(&stage.inputs[side].text));
    let except = names().map(quote_name).collect::<Vec<_>>().join(", ");
    let is_undeclared = columns.iter().any(|&column| pair.columns[column].access == Access::Hidden);
    let first = if is_undeclared {
        format!("declare {} in the source of `{right}`, and ", list(names()))
    } else {
        String::new()
    };
    Diagnostic::error(stage.name.span, format!("both links have {}", list(names())))
        .label("two columns of a link cannot share a name")
        .help(format!("{first}choose the columns in place of the `;`: `{{ {left}.*; {right}.* except ({except}); }}`"))
}
