//! Builds the nodes that stand for one stage of the script: an operator, and transformers that compute for it.

use xfm_grammar::ast::{self, StageKind};

use crate::check::fields::Fields;
use crate::check::graph::{LinkId, Node, NodeKind, Output, Role, Transformer};
use crate::check::scope::{Place, Rows, Scope};
use crate::check::typed::{Expr, Kind};
use crate::check::{Checker, Schema};
use crate::functions::BROKEN_RULE;
use crate::value::Type;

/// One output of a transformer that the script does not spell out.
pub struct Branch {
    pub link: LinkId,
    pub constraint: Option<Expr>,
    pub fields: Fields,
}

impl Branch {
    pub fn all(link: LinkId, fields: Fields) -> Self {
        Self { link, constraint: None, fields }
    }
}

impl Checker<'_> {
    pub(super) fn schema(&self, link: LinkId) -> &Schema {
        &self.graph.links[link].schema
    }

    pub(super) fn add_node(&mut self, stage: &ast::Stage, inputs: &[LinkId], outputs: &[LinkId], kind: NodeKind) {
        let (name, span, keyword) = (stage.name.text.clone(), stage.name.span, keyword(&stage.kind));
        self.graph.nodes.push(Node { name, keyword, span, inputs: inputs.to_vec(), outputs: outputs.to_vec(), kind });
    }

    /// A link between two nodes of one stage.
    pub(super) fn inner_link(&mut self, stage: &ast::Stage, schema: Schema) -> LinkId {
        let link = self.add_link(&stage.name, Role::Internal);
        self.graph.links[link].schema = schema;
        link
    }

    /// Adds a transformer that has the variables of `rows`, and gives its links their schemas.
    pub(super) fn add_transformer(
        &mut self,
        stage: &ast::Stage,
        input: LinkId,
        mut rows: Rows,
        branches: Vec<Branch>,
        reject: Option<Branch>,
    ) {
        let links: Vec<LinkId> = branches.iter().chain(&reject).map(|branch| branch.link).collect();
        let mut output = |Branch { link, constraint, fields }| {
            let (schema, fields) = fields.finish(&rows.order);
            let link = &mut self.graph.links[link];
            link.schema = schema;
            Output { link_name: link.name.clone(), span: link.span, constraint, fields, settings: Vec::new() }
        };
        let (outputs, reject) = (branches.into_iter().map(&mut output).collect(), reject.map(output));
        let own = (0..rows.variables.len()).filter(|index| !rows.memory.contains(index));
        let stage_order: Vec<usize> = rows.memory.iter().copied().chain(own).collect();
        rows.mark_carried(&stage_order, None);
        let variables = rows.variables.into_iter().map(|declared| declared.variable).collect();
        let transformer = Transformer {
            variables,
            stage_order,
            outputs,
            reject,
            groupings: rows.groupings,
            reject_syntax: matches!(stage.kind, StageKind::Validate { .. }).then_some("`with (reject = \"failed\")`"),
            ..Transformer::default()
        };
        self.add_node(stage, &[input], &links, NodeKind::Transformer(Box::new(transformer)));
    }

    /// A new link that has `fields` for each row of `input`.
    pub(super) fn derived_link(&mut self, stage: &ast::Stage, input: LinkId, rows: Rows, fields: Fields) -> LinkId {
        let link = self.inner_link(stage, Schema::default());
        self.add_transformer(stage, input, rows, vec![Branch::all(link, fields)], None);
        link
    }

    /// A link that has the columns of `input` and then those of `values` that must be computed, and each value's column.
    pub(super) fn with_values(
        &mut self,
        stage: &ast::Stage,
        input: LinkId,
        rows: Rows,
        values: Vec<Expr>,
    ) -> (LinkId, Vec<usize>) {
        let (mut fields, known) = (Fields::whole_row(&rows, stage.name.span), self.schema(input).columns().len());
        let column = |value: Expr| match value.passed_column().filter(|&column| column < known) {
            Some(column) => column,
            None => fields.append_hidden(&self.excerpt(value.span), value),
        };
        let columns: Vec<usize> = values.into_iter().map(column).collect();
        let is_computed = columns.iter().any(|&column| column >= known);
        (if is_computed { self.derived_link(stage, input, rows, fields) } else { input }, columns)
    }

    /// A link that has these columns of `input`, in this order and with these types.
    pub(super) fn conformed(&mut self, stage: &ast::Stage, input: LinkId, columns: &[(usize, Type)]) -> LinkId {
        let own = self.schema(input).columns().iter().map(|column| column.ty).enumerate();
        if own.eq(columns.iter().copied()) {
            return input;
        }
        let rows = self.rows(stage, &[input]);
        let mut fields = Fields::of_columns(&rows, columns.iter().map(|&(column, _)| column), stage.name.span);
        for (place, &(column, ty)) in columns.iter().enumerate() {
            fields.replace(place, self.converted(rows.read_column(column, stage.name.span), ty));
        }
        self.derived_link(stage, input, rows, fields)
    }

    pub(super) fn converted(&mut self, value: Expr, ty: Type) -> Expr {
        Scope::new(self, Place::Constant).convert(value, ty)
    }

    /// The value as a file would have it: a decimal is not padded.
    pub(super) fn plain_text(&mut self, value: Expr) -> Expr {
        let plain = value.ty.widened();
        let value = self.converted(value, plain);
        self.converted(value, Type::TEXT)
    }

    /// A number that fails the row with the joined `message`, unless `condition` is true.
    pub(super) fn assertion(&mut self, condition: Expr, message: Vec<Expr>, span: ast::Span) -> Expr {
        let message = Expr::new(Kind::Concat(message), Type::TEXT, span);
        let failure = Scope::new(self, Place::Constant).call_known(&BROKEN_RULE, vec![message], span);
        choice(condition, Expr::zero(Type::BIGINT, span), failure)
    }
}

/// `If condition Then value Else otherwise`, both of one type.
pub fn choice(condition: Expr, value: Expr, otherwise: Expr) -> Expr {
    let ty = value.ty;
    otherwise.wrap(ty, |otherwise| Kind::If(vec![(condition, value)], otherwise))
}

fn keyword(kind: &StageKind) -> &'static str {
    match kind {
        StageKind::Source(_) => "source",
        StageKind::Transformer(_) => "transformer",
        StageKind::Sort { .. } => "sort",
        StageKind::Filter { .. } => "filter",
        StageKind::Funnel => "funnel",
        StageKind::Distinct { .. } => "distinct",
        StageKind::Head { .. } => "head",
        StageKind::Generate { .. } => "generate",
        StageKind::Join(_) => "join",
        StageKind::Lookup(_) => "lookup",
        StageKind::Group { .. } => "group",
        StageKind::Validate { .. } => "validate",
        StageKind::Profile => "profile",
        StageKind::Delta { .. } => "delta",
    }
}
