//! `validate`: a transformer with a stage variable for each rule.

use hashbrown::HashMap;
use xfm_grammar::ast::{self, ExprKind, Remedy};

use super::nodes::{Branch, choice};
use super::rewrite::{rewritten, unspellable};
use crate::check::expression::Destination;
use crate::check::fields::Fields;
use crate::check::graph::LinkId;
use crate::check::scope::{Place, Rows, Scope};
use crate::check::transformer::reject_fields;
use crate::check::typed::{Expr, Kind, Requirement};
use crate::check::{Access, Checker, same_name};
use crate::options;
use crate::value::Type;

/// For each repaired column, the variable that has its latest value.
type Repairs = HashMap<usize, usize>;

impl Checker<'_> {
    pub(super) fn validate(&mut self, stage: &ast::Stage, rules: &[ast::Rule], input: LinkId, outputs: &[LinkId]) {
        self.settings(&stage.options, options::Place::Validate);
        let (mut rows, mut repairs, span) = (self.rows(stage, &[input]), Repairs::new(), stage.name.span);
        for rule in rules {
            let condition = repaired(&rule.condition, &rows, &repairs);
            let condition = Scope::over(self, &mut rows, Place::StageVariable).whole_condition(&condition);
            match &rule.remedy {
                Remedy::Reject(reason) => {
                    let mut message = vec![Expr::constant(reason.value.as_str().into(), rule.span)];
                    // A rejected row is written whole, so only a job that stops needs to show the values.
                    if outputs.len() == 1 {
                        message.extend(self.values_read(&condition, &rows));
                    }
                    let check = self.assertion(condition, message, rule.span);
                    declare(&mut rows, &reason.value, check);
                }
                Remedy::Set { column, value } => self.repair(&mut rows, &mut repairs, condition, column, value),
            }
        }
        let mut fields = Fields::whole_row(&rows, span);
        repairs.into_iter().for_each(|(column, variable)| fields.replace(column, rows.read_variable(variable, span)));
        let reject = outputs.get(1).map(|&link| Branch::all(link, reject_fields(&rows, span)));
        self.add_transformer(stage, input, rows, vec![Branch::all(outputs[0], fields)], reject);
    }

    /// The parts of a text such as ` (Amount = -1, Limit = NULL)`.
    fn values_read(&mut self, condition: &Expr, rows: &Rows) -> Vec<Expr> {
        let name = |part: &Expr| match part.kind {
            Kind::Column(column) => Some(&rows.columns[column].column.name),
            Kind::Variable(variable) => Some(&rows.variables[variable].variable.name),
            _ => None,
        };
        let mut read: Vec<_> = condition.descendants().filter_map(|part| Some((name(part)?, part))).collect();
        read.retain(|(name, part)| !name.is_empty() && !matches!(part.ty, Type::Binary(_)));
        read.sort_by_key(|(name, _)| *name);
        read.dedup_by_key(|(name, _)| *name);
        let text = |text: &str| Expr::constant(text.into(), condition.span);
        let mut parts = Vec::new();
        for (name, value) in read {
            let label = text(&format!("{}{name} = ", if parts.is_empty() { " (" } else { ", " }));
            let shown = self.plain_text(value.clone());
            parts.extend([label, choice(value.clone().is_null(), Expr { ty: Type::TEXT, ..text("NULL") }, shown)]);
        }
        parts.extend((!parts.is_empty()).then(|| text(")")));
        parts
    }

    fn repair(&mut self, rows: &mut Rows, repairs: &mut Repairs, condition: Expr, name: &ast::Name, value: &ast::Expr) {
        let value = repaired(value, rows, repairs);
        let Some(index) = Scope::over(self, rows, Place::StageVariable).link_column(0, name) else { return };
        let column = rows.columns[index].column.clone();
        let value = Scope::over(self, rows, Place::StageVariable).whole(&value, Some(Destination::assigned(column.ty)));
        let value = if column.nullable { value } else { value.required(Requirement::NotNull) };
        let current = match repairs.get(&index) {
            Some(&variable) => rows.read_variable(variable, name.span),
            None => rows.read_column(index, name.span),
        };
        let variable = declare(rows, &column.name, choice(condition, current, value));
        rows.variables[variable].untyped = rows.columns[index].access == Access::Untyped;
        repairs.insert(index, variable);
    }
}

/// Adds a variable that messages call `name`.
fn declare(rows: &mut Rows, name: &str, value: Expr) -> usize {
    let index = rows.declare(&unspellable(rows.variables.len()), value.ty, value.span, false);
    let variable = &mut rows.variables[index].variable;
    (variable.name, variable.derivation) = (name.to_owned(), Some(value));
    index
}

/// The expression, reading what earlier rules have made of each column.
fn repaired(written: &ast::Expr, rows: &Rows, repairs: &Repairs) -> ast::Expr {
    rewritten(written, &mut |part| {
        let name = match &part.kind {
            ExprKind::Name(name) => name,
            ExprKind::Qualified { qualifier, name } if same_name(&qualifier.text, &rows.links[0].name) => name,
            _ => return None,
        };
        repairs.get(&rows.column(0, &name.text)?).copied().map(unspellable)
    })
}
