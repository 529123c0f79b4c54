//! `sort`, `filter`, `head`, `generate`, `funnel` and `profile`.

use xfm_grammar::ast;

use super::matching::same_columns;
use super::nodes::Branch;
use crate::check::expression::Destination;
use crate::check::fields::Fields;
use crate::check::graph::{Generate, LinkId, NodeKind, Settings};
use crate::check::scope::{Place, Rows, Scope};
use crate::check::settings::literal_options;
use crate::check::typed::{Arithmetic, Expr, Kind, Outcomes, System};
use crate::check::{Checker, Diagnostic, Open, Schema};
use crate::operations::profile_columns;
use crate::options;
use crate::value::{Column, SortKey, Type};

impl Checker<'_> {
    pub(super) fn sort(&mut self, stage: &ast::Stage, keys: &[ast::Key], input: LinkId, link: LinkId) {
        self.settings(&stage.options, options::Place::Sort);
        let keys = self.sort_keys(input, keys, true);
        let mut schema = self.schema(input).clone();
        if schema.order.starts_with(&keys) {
            return self.pass_on(stage, input, self.rows(stage, &[input]), None, link);
        }
        schema.order.clone_from(&keys);
        self.graph.links[link].schema = schema;
        self.add_node(stage, &[input], &[link], NodeKind::Sort(keys));
    }

    /// Adds a transformer that copies the rows which meet `constraint`.
    pub(super) fn pass_on(
        &mut self,
        stage: &ast::Stage,
        input: LinkId,
        rows: Rows,
        constraint: Option<Expr>,
        link: LinkId,
    ) {
        let fields = Fields::whole_row(&rows, stage.name.span);
        self.add_transformer(stage, input, rows, vec![Branch { link, constraint, fields }], None);
    }

    pub(super) fn filter(&mut self, stage: &ast::Stage, condition: &ast::Expr, input: LinkId, link: LinkId) {
        self.settings(&stage.options, options::Place::Filter);
        let mut rows = self.rows(stage, &[input]);
        let constraint = Some(Scope::over(self, &mut rows, Place::Constraint).whole_condition(condition));
        self.pass_on(stage, input, rows, constraint, link);
    }

    pub(super) fn head(&mut self, stage: &ast::Stage, count: &ast::Expr, input: LinkId, link: LinkId) {
        let span = count.span;
        let settings = self.settings(&stage.options, options::Place::Head);
        let skip = self.setting(&settings, "skip", Type::BIGINT).unwrap_or(Expr::zero(Type::BIGINT, span));
        let count = self.whole_number(count);
        if count.literal().is_some_and(|count| count.is_null() || count.cell().int() < 0) && count.ty != Type::Null {
            self.report(Diagnostic::error(span, "the number of rows is a whole number, not negative"));
        }
        let row = Expr::new(Kind::System(System::InRowNum), Type::BIGINT, span);
        let place = Scope::new(self, Place::Constant).at_one_scale(Arithmetic::Subtract, row, skip);
        let tests = vec![
            Expr::compare(Outcomes::GREATER, place.clone(), Expr::zero(Type::BIGINT, span), span),
            Expr::compare(Outcomes::GREATER.opposite(), place, count, span),
        ];
        let constraint = Expr::new(Kind::And(tests), Type::TRUTH, span);
        self.pass_on(stage, input, self.rows(stage, &[input]), Some(constraint), link);
    }

    pub(super) fn generate(&mut self, stage: &ast::Stage, first: &ast::Expr, last: &ast::Expr, link: LinkId) {
        let settings = self.settings(&stage.options, options::Place::Generate);
        let step = self.setting(&settings, "step", Type::BIGINT).unwrap_or(Expr::constant(1.into(), stage.name.span));
        let literal_step = step.literal().map(|step| step.cell().int());
        if literal_step == Some(0) {
            self.report(Diagnostic::error(step.span, Generate::ZERO_STEP).help("a negative step counts down"));
        }
        let options = literal_options(&settings);
        let column = Column { nullable: false, ..Column::new(options.text("column").unwrap_or("N"), Type::BIGINT) };
        let mut schema = Schema::of([column]);
        let order = |step: i64| SortKey { column: 0, descending: step < 0, nocase: false, nulls_first: step > 0 };
        schema.order.extend(literal_step.map(order));
        self.graph.links[link].schema = schema;
        let generate = Generate { first: self.whole_number(first), last: self.whole_number(last), step };
        self.add_node(stage, &[], &[link], NodeKind::Generate(Box::new(generate)));
    }

    pub(super) fn funnel(&mut self, stage: &ast::Stage, inputs: &[LinkId], link: LinkId) {
        self.settings(&stage.options, options::Place::Funnel);
        if let &[input] = inputs {
            return self.pass_on(stage, input, self.rows(stage, inputs), None, link);
        }
        let mut schema = Schema::default();
        schema.open = inputs.iter().map(|&input| self.schema(input).open).max().unwrap_or(Open::Closed);
        let mut columns = vec![Vec::new(); inputs.len()];
        let all_places = same_columns(inputs.iter().map(|&input| self.schema(input)));
        self.vet_presence(stage, inputs, &all_places);
        for places in all_places {
            let Some((column, access)) = self.shared_column(stage, inputs, &places) else { continue };
            for (columns, place) in columns.iter_mut().zip(places) {
                columns.extend(place.map(|place| (place, column.ty)));
            }
            schema.push(column, access);
        }
        let inputs: Vec<LinkId> =
            inputs.iter().zip(columns).map(|(&input, columns)| self.conformed(stage, input, &columns)).collect();
        self.graph.links[link].schema = schema;
        self.add_node(stage, &inputs, &[link], NodeKind::Funnel);
    }

    pub(super) fn profile(&mut self, stage: &ast::Stage, input: LinkId, link: LinkId) {
        let settings = self.settings(&stage.options, options::Place::Profile);
        self.graph.links[link].schema = Schema::of(profile_columns());
        self.add_node(stage, &[input], &[link], NodeKind::Profile(settings));
    }

    /// The value of an option, if it is given.
    pub(super) fn setting(&mut self, settings: &Settings, name: &str, ty: Type) -> Option<Expr> {
        let (_, value) = settings.iter().find(|(declaration, _)| declaration.name == name)?;
        Some(Scope::new(self, Place::Constant).deliver(value.clone(), Some(Destination::argument(ty))))
    }

    fn whole_number(&mut self, written: &ast::Expr) -> Expr {
        Scope::new(self, Place::Constant).whole(written, Some(Destination::argument(Type::BIGINT)))
    }
}
