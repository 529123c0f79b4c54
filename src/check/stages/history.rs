//! `delta` with `history`: the next state of a type 2 dimension.
//!
//! The dimension's current rows are paired with the newer link. One transformer then gives the dimension's rows, closed
//! where they have changed or gone and overwritten where only uncompared columns differ, and the new versions. They are
//! funnelled in that order to another, which has so seen the highest surrogate key before it needs a new one.

use xfm_grammar::{Span, ast};

use super::delta::Comparison;
use super::nodes::{Branch, choice};
use crate::check::fields::Fields;
use crate::check::graph::{LinkId, NodeKind, Pairing, Settings};
use crate::check::scope::{Place, Rows, Scope};
use crate::check::settings::literal_options;
use crate::check::typed::{Arithmetic, Expr, Kind, Macro, Outcomes, Requirement};
use crate::check::{Access, Checker, Diagnostic, Open, Schema};
use crate::operations::{Codes, Keep, Pick, Rule};
use crate::value::{Column, SortKey, Type, Value};

/// The dimension is the left link of the pairing, so that its order is kept.
const SAME: i64 = 0;
const NEW: i64 = 1;
const UNMATCHED: i64 = 2;
const CHANGED: i64 = 3;

type TypeTest = fn(Type) -> bool;

/// The columns that keep a dimension's history, and what goes into them.
struct Bookkeeping {
    surrogate_key: usize,
    valid_from: usize,
    valid_to: usize,
    current_flag: usize,
    current_value: Expr,
    expired_value: Expr,
    opens_at: Expr,
    closes_at: Expr,
    open_end: Expr,
}

impl Bookkeeping {
    fn is_expired(&self, flag: Expr) -> Expr {
        equal(flag, self.expired_value.clone())
    }
}

impl Checker<'_> {
    pub(super) fn history(&mut self, stage: &ast::Stage, comparison: Comparison, dimension: LinkId, link: LinkId) {
        let Some(books) = self.bookkeeping(stage, &comparison, dimension) else { return };
        let (span, schema) = (stage.name.span, self.schema(dimension).clone());
        let (paired, width) = (self.pair_with_current(stage, &comparison, dimension, &books), schema.columns().len());

        let mut rows = self.rows(stage, &[paired]);
        let read = |column| rows.read_column(column, span);
        let any_of = |changes: Vec<(i64, Option<i64>)>| {
            let code = |(code, _): (i64, _)| equal(read(rows.columns.len() - 1), Expr::constant(code.into(), span));
            let tests = changes.into_iter().filter(|(_, kept)| kept.is_some()).map(code);
            Expr::new(Kind::Or(tests.chain([Expr::zero(Type::TRUTH, span)]).collect()), Type::TRUTH, span)
        };
        let Codes { insert, delete, edit, .. } = comparison.codes;
        let is_current = equal(read(books.current_flag), books.current_value.clone());
        let closes = Expr::new(
            Kind::And(vec![is_current, any_of(vec![(CHANGED, edit), (UNMATCHED, delete)])]),
            Type::TRUTH,
            span,
        );

        let [mut old, mut new] = [(); 2].map(|()| Fields::of_columns(&rows, 0..width, span));
        old.replace(books.surrogate_key, read(books.surrogate_key).required(Requirement::NotNull));
        let in_sequence = self.vet_sequence(closes.clone(), read(books.valid_from), books.opens_at.clone());
        old.replace(books.valid_to, choice(closes.clone(), books.closes_at.clone(), read(books.valid_to)));
        old.replace(books.current_flag, choice(closes, books.expired_value.clone(), read(books.current_flag)));
        for (column, place) in
            comparison.in_before.iter().enumerate().filter_map(|(column, place)| Some((column, (*place)?)))
        {
            let value = read(width + column);
            let value = if schema.columns()[place].nullable { value } else { value.required(Requirement::NotNull) };
            if !comparison.compared.contains(&column) && comparison.keys.iter().all(|key| key.column != column) {
                old.replace(place, choice(any_of(vec![(SAME, Some(SAME))]), value.clone(), read(place)));
            }
            new.replace(place, value);
        }
        new.replace(books.surrogate_key, Expr::constant(Value::null(schema.columns()[books.surrogate_key].ty), span));
        new.replace(books.valid_from, books.opens_at.clone());
        new.replace(books.valid_to, books.open_end.clone());
        new.replace(books.current_flag, books.current_value.clone());

        let links = [(); 2].map(|()| self.inner_link(stage, Schema::default()));
        let constraints = [any_of(vec![(NEW, Some(NEW))]).negated(), any_of(vec![(NEW, insert), (CHANGED, edit)])];
        let branches = links.into_iter().zip(constraints).zip([old, new]);
        let branches =
            branches.map(|((link, constraint), fields)| Branch { link, constraint: Some(constraint), fields });
        let check = rows.declare("", in_sequence.ty, span, false);
        rows.variables[check].variable.derivation = Some(in_sequence);
        self.add_transformer(stage, paired, rows, branches.collect(), None);
        self.vet_returns(stage, &comparison, [links[1], dimension], &books);

        let mut all = Schema::default();
        all.open = schema.open;
        for (index, column) in schema.columns().iter().enumerate() {
            all.push(Column { nullable: true, ..column.clone() }, schema.access(index));
        }
        let all = self.inner_link(stage, all);
        self.add_node(stage, &links, &[all], NodeKind::Funnel);
        self.number_versions(stage, all, books.surrogate_key, link);
    }

    /// Fails for a version that would end before it began.
    fn vet_sequence(&mut self, closes: Expr, began: Expr, ends: Expr) -> Expr {
        let span = began.span;
        let is_late = Expr::compare(Outcomes::GREATER, began.clone(), ends.clone(), span);
        let is_wrong = Expr::new(Kind::And(vec![closes, is_late]), Type::TRUTH, span);
        let text = |text: &str| Expr::constant(text.into(), span);
        let message = vec![
            text("this version began on "),
            self.plain_text(began),
            text(", so a change that is effective on "),
            self.plain_text(ends),
            text(" cannot end it"),
        ];
        let is_right = choice(is_wrong, Expr::zero(Type::BIGINT, span), Expr::constant(1.into(), span));
        self.assertion(is_right, message, span)
    }

    /// Fails for a new version that would begin before an expired one of its key has ended.
    fn vet_returns(
        &mut self,
        stage: &ast::Stage,
        comparison: &Comparison,
        [new, dimension]: [LinkId; 2],
        books: &Bookkeeping,
    ) {
        let (span, keys) = (stage.name.span, comparison.keys_in_before());
        let [late, first_late, none] = [(); 3].map(|()| self.inner_link(stage, Schema::default()));
        let rows = self.rows(stage, &[dimension]);
        let ends_later =
            Expr::compare(Outcomes::GREATER, rows.read_column(books.valid_to, span), books.closes_at.clone(), span);
        let is_late = Kind::And(vec![books.is_expired(rows.read_column(books.current_flag, span)), ends_later]);
        self.pass_on(stage, dimension, rows, Some(Expr::new(is_late, Type::TRUTH, span)), late);
        self.add_selection(stage, late, keys.clone(), Keep::First, first_late);

        let codes = Codes { copy: Some(SAME), insert: None, delete: None, edit: None };
        let mut pairing =
            Pairing::new(Rule::Delta { codes }, keys.iter().map(|&key| [key; 2]).collect(), &stage.inputs[1].text);
        pairing.ports.push(vec![Pick::Right(books.valid_to)]);
        let ended = Schema::of([self.schema(dimension).columns()[books.valid_to].clone()]);
        let overlaps = self.inner_link(stage, ended);
        self.add_pairing(stage, [new, first_late], &[overlaps], pairing);

        let rows = self.rows(stage, &[overlaps]);
        let text = |text: &str| Expr::constant(text.into(), span);
        let message = vec![
            text("a version of this key held until "),
            self.plain_text(rows.read_column(0, span)),
            text(", so a change that is effective on "),
            self.plain_text(books.closes_at.clone()),
            text(" cannot start another"),
        ];
        let failure = self.assertion(rows.read_column(0, span).is_null(), message, span);
        self.pass_on(stage, overlaps, rows, Some(failure), none);
    }

    /// 1 for a current row of the dimension and 0 for an expired one. Any other flag fails.
    fn currency(&mut self, flag: Expr, books: &Bookkeeping) -> Expr {
        let span = flag.span;
        let text = |text: &str| Expr::constant(text.into(), span);
        let mut shown = |value: &Expr| {
            let quoted = Kind::Concat(vec![text("\""), self.plain_text(value.clone()), text("\"")]);
            choice(value.clone().is_null(), text("NULL"), Expr::new(quoted, Type::TEXT, span))
        };
        let message = vec![
            text("the flag "),
            shown(&flag),
            text(" is neither the `current_value`, "),
            shown(&books.current_value),
            text(", nor the `expired_value`, "),
            shown(&books.expired_value),
        ];
        let expired = self.assertion(books.is_expired(flag.clone()), message, span);
        choice(equal(flag, books.current_value.clone()), Expr::constant(1.into(), span), expired)
    }

    /// A link with the dimension's columns, the newer link's as the dimension types them, and a code.
    fn pair_with_current(
        &mut self,
        stage: &ast::Stage,
        comparison: &Comparison,
        dimension: LinkId,
        books: &Bookkeeping,
    ) -> LinkId {
        let Comparison { after, keys, compared, in_before, .. } = comparison;
        let (span, columns) = (stage.name.span, self.schema(dimension).columns().to_vec());
        let in_dimension = |key: &SortKey| Some(SortKey { column: in_before[key.column]?, ..*key });
        let one = Expr::constant(1.into(), span);

        let rows = self.rows(stage, &[dimension]);
        let is_current = self.currency(rows.read_column(books.current_flag, span), books);
        let own_types = self.schema(*after).columns().iter().map(|column| column.ty);
        let types = own_types.zip(in_before).map(|(own, place)| place.map_or(own, |place| columns[place].ty));
        let after = self.conformed(stage, *after, &types.enumerate().collect::<Vec<_>>());
        let newer = self.schema(after).columns().to_vec();
        let [(left, on_left), (right, on_right)] = [(dimension, is_current), (after, one)]
            .map(|(link, mark)| self.with_values(stage, link, self.rows(stage, &[link]), vec![mark]));

        let rows = self.rows(stage, &[left]);
        let (is_current, [current, checked]) =
            (rows.read_column(on_left[0], span), [(); 2].map(|()| self.inner_link(stage, Schema::default())));
        self.pass_on(stage, left, rows, Some(is_current), current);
        self.add_selection(stage, current, comparison.keys_in_before(), Keep::Unique, checked);

        let keys = keys.iter().filter_map(|key| Some([in_dimension(key)?, *key]));
        let keys = keys.chain([[on_left[0], on_right[0]].map(SortKey::ascending)]).collect();
        let codes = Codes { copy: Some(SAME), insert: Some(UNMATCHED), delete: Some(NEW), edit: Some(CHANGED) };
        let mut pairing = Pairing::new(Rule::Delta { codes }, keys, &stage.inputs[0].text);
        pairing.compared = compared.iter().filter_map(|&column| Some([in_before[column]?, column])).collect();
        let picks = (0..columns.len()).map(Pick::Left).chain((0..newer.len()).map(Pick::Right));
        pairing.ports.push(picks.chain([Pick::Note]).collect());

        let all = columns.into_iter().chain(newer).chain([Column::new("", Type::BIGINT)]);
        let paired = self.inner_link(stage, Schema::of(all.map(|column| Column { nullable: true, ..column })));
        self.add_pairing(stage, [left, right], &[paired], pairing);
        paired
    }

    /// Gives each row with no surrogate key the next after the highest so far.
    fn number_versions(&mut self, stage: &ast::Stage, input: LinkId, column: usize, link: LinkId) {
        let (span, mut rows): (Span, Rows) = (stage.name.span, self.rows(stage, &[input]));
        let (own, name) = (rows.read_column(column, span), rows.columns[column].column.name.clone());
        let (ty, index) = (own.ty, rows.declare("", own.ty, span, false));
        let highest = rows.read_variable(index, span);
        let next = Scope::new(self, Place::Constant).at_one_scale(
            Arithmetic::Add,
            highest.clone(),
            Expr::constant(1.into(), span),
        );
        let higher =
            choice(Expr::compare(Outcomes::GREATER, own.clone(), highest.clone(), span), own.clone(), highest.clone());
        let variable = &mut rows.variables[index].variable;
        variable.derivation = Some(choice(own.clone().is_null(), self.converted(next, ty), higher));
        (variable.name, variable.initial) = (name, Expr::zero(ty, span));
        let mut fields = Fields::whole_row(&rows, span);
        fields.replace(column, choice(own.clone().is_null(), highest, own));
        self.add_transformer(stage, input, rows, vec![Branch::all(link, fields)], None);
    }

    /// `None` after an error.
    fn bookkeeping(&mut self, stage: &ast::Stage, comparison: &Comparison, dimension: LinkId) -> Option<Bookkeeping> {
        let (settings, span) = (&comparison.settings, stage.name.span);
        let is_flag: TypeTest = |ty| ty.is_int() || ty.is_text();
        let is_moment: TypeTest = |ty| matches!(ty, Type::Date | Type::Timestamp(_));
        let is_whole: TypeTest = |ty| ty.scale() == Some(0);
        let wanted = [
            ("surrogate_key", "surrogate_key", is_whole, "BigInt"),
            ("valid_from", "valid_from", is_moment, "Date or Timestamp"),
            ("valid_to", "valid_to", is_moment, "Date or Timestamp"),
            ("current_flag", "is_current", is_flag, "Bit"),
        ];
        let options = literal_options(settings);
        let columns = wanted.map(|(option, default, fits, example)| {
            let name = options.text(option).unwrap_or(default);
            let schema = &mut self.graph.links[dimension].schema;
            let found = if schema.open == Open::Anything { schema.find_or_assume(name) } else { schema.find(name) };
            let ty = |column: usize| schema.columns()[column].ty;
            let problem = match found.filter(|&column| schema.access(column) == Access::Typed) {
                Some(column) if comparison.in_before.contains(&Some(column)) => Diagnostic::error(
                    stage.inputs[0].span,
                    format!("`{}` has the history column `{name}`", stage.inputs[0].text),
                )
                .help("the newer link comes first and the dimension second; only the dimension has that column"),
                Some(column) if fits(ty(column)) || ty(column) == Type::Null => return Some((column, ty(column))),
                _ => Diagnostic::error(
                    stage.inputs[1].span,
                    format!("a dimension with history needs a column `{name}` of type {example}"),
                )
                .help(format!("declare it in the source, or name another with `{option} = \"...\"`")),
            };
            self.report(problem);
            None
        });
        let [Some((surrogate_key, _)), Some((valid_from, from)), Some((valid_to, to)), Some((current_flag, flag))] =
            columns
        else {
            return None;
        };
        let (yes, no) = if flag.is_text() { ("Y", "N") } else { ("1", "0") };
        let start = Expr::new(Kind::Macro(Macro::StartTimestamp), Type::TEXT, span);
        Some(Bookkeeping {
            surrogate_key,
            valid_from,
            valid_to,
            current_flag,
            current_value: self.setting_or(settings, "current_value", Expr::constant(yes.into(), span), flag),
            expired_value: self.setting_or(settings, "expired_value", Expr::constant(no.into(), span), flag),
            opens_at: self.setting_or(settings, "effective", start.clone(), from),
            closes_at: self.setting_or(settings, "effective", start, to),
            open_end: self.setting_or(settings, "open_end", Expr::null(span), to),
        })
    }

    fn setting_or(&mut self, settings: &Settings, name: &str, default: Expr, ty: Type) -> Expr {
        self.setting(settings, name, ty).unwrap_or_else(|| self.converted(default, ty))
    }
}

fn equal(left: Expr, right: Expr) -> Expr {
    let span = left.span;
    Expr::compare(Outcomes::EQUAL, left, right, span)
}
