//! Turns each stage of a script into nodes of the graph.

mod criteria;
mod delta;
mod group;
mod history;
mod kinds;
mod matching;
mod nodes;
mod paired;
mod pairing;
mod rewrite;
mod simple;
mod source;
mod validate;

pub use kinds::{Generate, Group, PairCondition, Pairing};

use xfm_grammar::ast::{self, NullsOrder, StageKind};

use super::graph::{LinkId, NodeKind};
use super::scope::Rows;
use super::{Access, Checker, Diagnostic};
use crate::options::Place;
use crate::value::SortKey;

impl Checker<'_> {
    /// Adds the stage's nodes, and gives each of its output links a schema.
    pub(super) fn stage(&mut self, stage: &ast::Stage, inputs: &[LinkId], outputs: &[LinkId]) {
        match &stage.kind {
            StageKind::Source(source) => self.source(stage, source, outputs),
            StageKind::Transformer(written) => {
                if written.outputs.is_empty() && self.modules.diagnostics.is_empty() && written.unsupported.is_empty() {
                    let error = Diagnostic::error(stage.name.span, format!("`{}` has no output", stage.name.text));
                    self.report(
                        error.help(format!("add `output result {{ {}.*; }}`", self.graph.links[inputs[0]].name)),
                    );
                }
                let settings = self.settings(&stage.options, Place::Transformer);
                let (transformer, schemas) = self.transformer(self.rows(stage, inputs), written, settings);
                outputs.iter().zip(schemas).for_each(|(&link, schema)| self.graph.links[link].schema = schema);
                self.add_node(stage, inputs, outputs, NodeKind::Transformer(Box::new(transformer)));
            }
            StageKind::Sort { keys } => self.sort(stage, keys, inputs[0], outputs[0]),
            StageKind::Filter { condition } => self.filter(stage, condition, inputs[0], outputs[0]),
            StageKind::Funnel => self.funnel(stage, inputs, outputs[0]),
            StageKind::Distinct { keys } => self.distinct(stage, keys, inputs[0], outputs[0]),
            StageKind::Head { rows } => self.head(stage, rows, inputs[0], outputs[0]),
            StageKind::Generate { from, to } => self.generate(stage, from, to, outputs[0]),
            StageKind::Join(written) | StageKind::Lookup(written) => self.pairing(stage, written, inputs, outputs),
            StageKind::Group { keys, fields } => self.group(stage, keys, fields, inputs[0], outputs[0]),
            StageKind::Validate { rules } => self.validate(stage, rules, inputs[0], outputs),
            StageKind::Profile => self.profile(stage, inputs[0], outputs[0]),
            StageKind::Delta { keys } => self.delta(stage, keys, inputs, outputs[0]),
        }
    }

    /// The columns of these links, for a stage's expressions to read.
    fn rows(&self, stage: &ast::Stage, links: &[LinkId]) -> Rows {
        Rows::new(
            &stage.name.text,
            links.iter().map(|&link| (self.graph.links[link].name.as_str(), &self.graph.links[link].schema)),
        )
    }

    /// Keys that only tell rows apart.
    fn grouping_keys(&mut self, link: LinkId, written: &[ast::Key]) -> Vec<SortKey> {
        for key in written.iter().filter(|key| key.descending || key.nulls.is_some()) {
            let warning = Diagnostic::warning(key.span, "this stage does not sort, so a key's order has no effect");
            self.report(warning.help("rows leave in the order that they came in; add a `sort` stage for another"));
        }
        self.sort_keys(link, written, false)
    }

    /// `ordered` says that the order of the keys matters, and not only whether they are equal.
    fn sort_keys(&mut self, link: LinkId, written: &[ast::Key], ordered: bool) -> Vec<SortKey> {
        let mut keys: Vec<SortKey> = Vec::new();
        for key in written {
            let Some(column) = self.column_of(link, &key.column) else { continue };
            if ordered && self.graph.links[link].schema.access(column) == Access::Untyped {
                self.needs_a_type(key.column.span);
            }
            if keys.iter().any(|earlier| earlier.column == column && (key.nocase || !earlier.nocase)) {
                self.report(
                    Diagnostic::error(key.span, format!("`{}` is a key twice", key.column.text))
                        .help("remove the second"),
                );
            }
            let nulls_first = key.nulls.map_or(!key.descending, |nulls| nulls == NullsOrder::First);
            keys.push(SortKey { column, descending: key.descending, nocase: key.nocase, nulls_first });
        }
        keys
    }
}
