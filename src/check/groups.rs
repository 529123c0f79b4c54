//! The calls that look beyond the current row: at its neighbours, its group and the row cache.

use xfm_grammar::Span;
use xfm_grammar::ast::{self, Name};

use super::Diagnostic;
use super::graph::Grouping;
use super::scope::{Place, Rows, Scope};
use super::typed::{Expr, Kind, Outcomes, System};
use crate::functions::Intrinsic;
use crate::value::{SortKey, Type, Value};

impl Scope<'_, '_> {
    pub(super) fn cache_call(&mut self, intrinsic: Intrinsic, span: Span) -> Expr {
        self.rows.iter_mut().for_each(|rows| rows.uses_cache = true);
        let error = match (intrinsic, self.place) {
            (Intrinsic::SaveInputRecord, Place::StageVariable) => return Expr::new(Kind::Save, Type::BIGINT, span),
            (Intrinsic::GetSavedInputRecord, Place::LoopVariable) => {
                return Expr::new(Kind::Restore, Type::BIGINT, span);
            }
            (Intrinsic::SaveInputRecord, _) => {
                Diagnostic::error(span, "`SaveInputRecord` can be called only in a stage variable")
                    .help("write `stage { svSaved = SaveInputRecord(); }`")
            }
            _ => Diagnostic::error(span, "`GetSavedInputRecord` can be called only in a loop variable")
                .help("write `loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); }`"),
        };
        self.fail(error)
    }

    pub(super) fn neighbour_call(
        &mut self,
        intrinsic: Intrinsic,
        name: &Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Expr {
        if matches!(self.place, Place::Constant | Place::Function | Place::StageInitial) {
            let error = Diagnostic::error(span, format!("`{}` needs an input row, and there is none here", name.text));
            return self.fail(error.help("call it in the derivation of a stage variable"));
        }
        let columns: Option<Vec<usize>> = arguments.iter().map(|argument| self.input_column(name, argument)).collect();
        let (Some(columns), Some(rows)) = (columns, self.rows.as_deref_mut()) else { return Expr::null(span) };
        match intrinsic {
            Intrinsic::LastRow => Expr::new(Kind::System(System::LastRow), Type::TRUTH, span),
            Intrinsic::NextValue => {
                Expr::new(Kind::System(System::NextValue(columns[0])), rows.columns[columns[0]].column.ty, span)
            }
            Intrinsic::PreviousValue => rows.previous(rows.read_column(columns[0], span)),
            Intrinsic::LastRowInGroup => {
                Expr::new(Kind::System(System::LastInGroup(rows.grouping(&columns, span))), Type::TRUTH, span)
            }
            _ => {
                let grouping = rows.grouping(&columns, span);
                self.first_in_group(grouping, span)
            }
        }
    }

    fn input_column(&mut self, function: &Name, argument: &ast::Expr) -> Option<usize> {
        let said = self.checker.diagnostics.len();
        let value = self.expression(argument, None).unguarded();
        if let Kind::Column(column) = value.kind {
            return Some(column);
        }
        if self.checker.diagnostics.len() == said {
            let error = Diagnostic::error(argument.span, format!("`{}` takes an input column", function.text))
                .label("not a column");
            self.checker.report(error.help("derive this value as a column in an earlier transformer"));
        }
        None
    }

    fn first_in_group(&mut self, grouping: usize, span: Span) -> Expr {
        let Some(rows) = &self.rows else { return Expr::null(span) };
        let keys: Vec<(Expr, bool)> =
            rows.groupings[grouping].keys.iter().map(|key| (rows.read_column(key.column, span), key.nocase)).collect();
        let fold_case = |(key, nocase): (Expr, bool)| {
            if nocase && key.ty.is_text() {
                ["UpCase", "DownCase"].iter().fold(key, |key, name| self.call_builtin(name, vec![key], span))
            } else {
                key
            }
        };
        let keys: Vec<Expr> = keys.into_iter().map(fold_case).collect();
        let Some(rows) = &mut self.rows else { return Expr::null(span) };

        let mut reasons = vec![rows.previous(Expr::constant(Value::from(1), span)).is_null()];
        for key in keys {
            let (before, differs) = (rows.previous(key.clone()), Outcomes::EQUAL.opposite());
            reasons.push(Expr::compare(differs, before.clone().is_null(), key.clone().is_null(), span));
            reasons.push(Expr::compare(differs, before, key, span));
        }
        let [yes, no] = [1, 0].map(|truth| Expr::constant(Value::from(truth), span));
        let is_first = Kind::If(vec![(Expr::new(Kind::Or(reasons), Type::TRUTH, span), yes)], Box::new(no));
        rows.groupings[grouping].first_row_flags.push(rows.variables.len());
        rows.remember(Expr::new(is_first, Type::TRUTH, span))
    }
}

impl Rows {
    /// The index of the grouping by these columns. A sort key brings the keys before it along.
    fn grouping(&mut self, columns: &[usize], span: Span) -> usize {
        let place_in_order = |column: &usize| self.order.iter().position(|key| key.column == *column);
        let places: Option<Vec<usize>> = columns.iter().map(place_in_order).collect();
        let leading = places.and_then(|places| {
            let last = places.iter().copied().max()?;
            (columns.len() == 1 || (0..last).all(|place| places.contains(&place))).then_some(last + 1)
        });
        let key = |column: &usize| {
            let unsorted = SortKey { column: *column, descending: false, nocase: false, nulls_first: true };
            place_in_order(column).map_or(unsorted, |place| self.order[place])
        };
        let keys: Vec<SortKey> =
            leading.map_or_else(|| columns.iter().map(key).collect(), |count| self.order[..count].to_vec());
        self.groupings.iter().position(|grouping| grouping.keys == keys).unwrap_or_else(|| {
            self.groupings.push(Grouping {
                keys,
                guarded: leading.is_none() && !self.keys_may_return,
                first_row_flags: Vec::new(),
                span,
            });
            self.groupings.len() - 1
        })
    }

    /// Keeps `value` in a nameless variable, computed ahead of the stage variables and so before any row is restored.
    fn remember(&mut self, value: Expr) -> Expr {
        let (span, untyped) = (value.span, self.is_untyped(&value));
        let index = self.declare("", value.ty, span, false);
        self.variables[index].variable.derivation = Some(value);
        self.variables[index].untyped = untyped;
        self.memory.push(index);
        self.read_variable(index, span)
    }

    /// What `value` was on the row before. Being variables, it rolls back with a failed row.
    fn previous(&mut self, value: Expr) -> Expr {
        let held = self.remember(value);
        let before = self.remember(held);
        let last = self.memory.len() - 1;
        self.memory.swap(last - 1, last);
        before
    }
}
