//! A transformer: its variables, its loop and its links.

use xfm_grammar::{Span, ast};

use super::fields::Fields;
use super::graph::{Gap, Loop, Output, Settings, Transformer};
use super::scope::{Place, Rows, Scope};
use super::settings::literal_options;
use super::typed::{Expr, Kind, System};
use super::{Checker, Diagnostic, Schema};
use crate::options;
use crate::value::Type;

impl Checker<'_> {
    /// Gives the transformer, and the schema of each link that it makes, the reject link's last.
    pub(super) fn transformer(
        &mut self,
        mut rows: Rows,
        written: &ast::Transformer,
        settings: Settings,
    ) -> (Transformer, Vec<Schema>) {
        let options = literal_options(&settings);
        rows.lossy = options.flag("lossy") == Some(true);
        rows.legacy_nulls = options.text("nulls") == Some("legacy");
        rows.keys_may_return = options.text("groups") == Some("runs");
        for gap in &written.unsupported {
            self.graph.unsupported.push(Gap { reason: gap.reason.value.clone(), span: gap.span });
        }

        let said = self.diagnostics.len();
        let stage_variables = written.stage_variables.iter().map(|variable| (variable, false));
        let loop_variables =
            written.looping.iter().flat_map(|looping| &looping.variables).map(|variable| (variable, true));
        let variables: Vec<_> = stage_variables.chain(loop_variables).collect();
        self.variables(&mut rows, &variables);
        let looping = written.looping.as_ref().map(|looping| Loop {
            condition: Scope::over(self, &mut rows, Place::LoopCondition).whole_condition(&looping.condition),
            variables: (written.stage_variables.len()..variables.len()).collect(),
        });

        let order = if !rows.uses_cache || keeps_order(&rows) { rows.order.clone() } else { Vec::new() };
        let (outputs, mut schemas): (Vec<Output>, Vec<Schema>) =
            written.outputs.iter().map(|output| self.output(&mut rows, output, &order)).unzip();
        self.vet_otherwise_links(&written.outputs);
        let reject = written.reject.as_ref().map(|link| {
            let (schema, fields) = reject_fields(&rows, link.span).finish(&[]);
            schemas.push(schema);
            Output { link_name: link.text.clone(), span: link.span, fields, ..Output::default() }
        });

        let stage_order: Vec<usize> = rows.memory.iter().copied().chain(0..written.stage_variables.len()).collect();
        rows.mark_carried(&stage_order, None);
        rows.mark_accumulators(&stage_order);
        if let Some(looping) = &looping {
            rows.mark_carried(&looping.variables, Some(&looping.condition));
            rows.mark_accumulators(&looping.variables);
        }
        let variables = rows.variables.into_iter().map(|declared| declared.variable).collect();
        let checked = Transformer {
            variables,
            stage_order,
            looping,
            outputs,
            reject,
            groupings: rows.groupings,
            row_key: Vec::new(),
            lossy: rows.lossy,
            reject_syntax: Some("`reject failed;` to the transformer"),
            settings,
            observer: None,
        };
        // A broken expression may be the very one that was meant to read the cache or move the loop on.
        if !self.diagnostics[said..].iter().chain(&self.modules.diagnostics).any(Diagnostic::is_error)
            && written.unsupported.is_empty()
        {
            if rows.uses_cache {
                self.vet_cache(&checked);
            }
            self.vet_loop(&checked);
        }
        (checked, schemas)
    }

    fn output(&mut self, rows: &mut Rows, written: &ast::Output, order: &[crate::value::SortKey]) -> (Output, Schema) {
        let condition = written
            .constraint
            .as_ref()
            .map(|constraint| Scope::over(self, rows, Place::Constraint).whole_condition(constraint));
        let untaken = written.otherwise.map(|span| Expr::new(Kind::System(System::Untaken), Type::TRUTH, span));
        let constraint = match (untaken, condition) {
            (Some(untaken), Some(condition)) => {
                Some(condition.wrap(Type::TRUTH, |condition| Kind::And(vec![untaken, *condition])))
            }
            (untaken, condition) => untaken.or(condition),
        };
        if written.fields.is_empty() && self.modules.diagnostics.is_empty() {
            let error = Diagnostic::error(written.link.span, format!("`{}` has no columns", written.link.text));
            self.report(error.help(format!("to copy them all, write `{{ {}.*; }}`", rows.links[0].name)));
        }
        let (schema, fields) = Scope::over(self, rows, Place::Derivation).fields(&written.fields).finish(order);
        let settings = self.settings(&written.options, options::Place::Output);
        (Output { link_name: written.link.text.clone(), span: written.link.span, constraint, fields, settings }, schema)
    }

    fn vet_otherwise_links(&mut self, outputs: &[ast::Output]) {
        let Some(first) = outputs.iter().position(|output| output.constraint.is_none()) else { return };
        for (output, span) in outputs[first + 1..].iter().filter_map(|output| Some((output, output.otherwise?))) {
            let warning = Diagnostic::warning(span, format!("`{}` will never get a row", output.link.text));
            let help = "an otherwise link takes what no link above it took: move it up, or give that link a constraint";
            self.report(warning.also(outputs[first].link.span, "this link leaves nothing over").help(help));
        }
    }

    fn vet_cache(&mut self, transformer: &Transformer) {
        let error = match (transformer.find(|kind| matches!(kind, Kind::Save)), transformer.find(|kind| matches!(kind, Kind::Restore))) {
            (Some(save), None) => Diagnostic::error(save.span, "rows are saved, but `GetSavedInputRecord` never takes them back")
                .help("add `loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); }`, where `svRows` is the number saved on a group's last row and else 0"),
            (None, Some(restore)) => Diagnostic::error(restore.span, "no row is ever saved for `GetSavedInputRecord` to take")
                .help("add the stage variable `svSaved = SaveInputRecord();`"),
            _ => return,
        };
        self.report(error);
    }

    fn vet_loop(&mut self, transformer: &Transformer) {
        let Some(Loop { condition, variables }) = &transformer.looping else { return };
        let restores = transformer.find(|kind| matches!(kind, Kind::Restore)).is_some();
        let can_change = |kind: &Kind| match kind {
            Kind::System(System::Iteration) => true,
            Kind::Variable(index) => variables.contains(index) && transformer.variables[*index].derivation.is_some(),
            Kind::Column(_) => restores,
            _ => kind.is_stateful_call(),
        };
        if !condition.contains(can_change) {
            let error =
                Diagnostic::error(condition.span, "this loop's condition cannot change, so once true it never ends");
            self.report(
                error
                    .label("nothing here differs from pass to pass")
                    .help("test `@ITERATION`, or a loop variable; stage variables stand still during the loop"),
            );
        }
    }
}

/// The input row, followed by where it was and why it failed.
pub fn reject_fields(rows: &Rows, span: Span) -> Fields {
    let mut fields = Fields::whole_row(rows, span);
    fields.set("reject_line", Expr::new(Kind::System(System::RejectLine), Type::BIGINT, span));
    fields.set("reject_reason", Expr::new(Kind::System(System::RejectReason), Type::TEXT, span));
    fields
}

/// The cache is first in, first out, so rows stay in order unless only some passes restore one.
fn keeps_order(rows: &Rows) -> bool {
    let derivations = || rows.variables.iter().filter_map(|declared| declared.variable.derivation.as_ref());
    !derivations().any(|value| value.contains(|kind| matches!(kind, Kind::Restore)))
        || derivations().any(always_restores)
}

fn always_restores(value: &Expr) -> bool {
    match &value.kind {
        Kind::Restore => true,
        Kind::If(..) | Kind::And(_) | Kind::Or(_) => value.children().next().is_some_and(always_restores),
        _ => value.children().any(always_restores),
    }
}
