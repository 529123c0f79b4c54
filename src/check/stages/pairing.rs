//! `join` and `lookup`.
//!
//! Transformers before the operator compute keys and bounds that are more than columns, and one after it computes a
//! field block that does more than copy.

use xfm_grammar::ast::{self, StageKind};

use super::criteria::Criteria;
use super::nodes::Branch;
use crate::check::graph::{LinkId, NodeKind, Output, PairCondition, Pairing, Transformer};
use crate::check::scope::Rows;
use crate::check::settings::literal_options;
use crate::check::transformer::reject_fields;
use crate::check::typed::{Expr, Kind, System};
use crate::check::{Checker, Diagnostic, Schema};
use crate::operations::{Matches, Missing, Pick, Rule};
use crate::options;
use crate::value::{SortKey, Type};

impl Checker<'_> {
    pub(super) fn pairing(
        &mut self,
        stage: &ast::Stage,
        written: &ast::Pairing,
        inputs: &[LinkId],
        outputs: &[LinkId],
    ) {
        let rule = self.rule(stage, outputs.len() > 1);
        if !self.vet_pairing(stage, written, inputs) {
            return;
        }
        let (mut pair, left_columns) = (self.rows(stage, inputs), self.schema(inputs[0]).columns().len());
        pair.columns.iter_mut().for_each(|input| input.column.nullable |= rule.may_lack(input.link));
        if rule.may_lack(0) {
            pair.order.clear();
        }
        let criteria = self.criteria(stage, written, inputs, &mut pair);
        let (prepared, mut pairing) = self.prepare(stage, inputs, &criteria, rule);
        pairing.condition = pair_condition(criteria.conditions, &pair, left_columns);

        let mut links = outputs.to_vec();
        let (fields, copies) = self.paired_fields(stage, written, &criteria.keys, &pairing.rule, &mut pair);
        let mut after = None;
        let (schema, picks) = match copies {
            Some(copies) => (fields.finish(&pair.order).0, copies),
            None => {
                (links[0], after) = (self.inner_link(stage, Schema::default()), Some(fields));
                let picks = (0..pair.columns.len()).map(|column| Pick::of_pair(column, left_columns));
                (Schema::of(pair.columns.iter().map(|input| input.column.clone())), picks.collect())
            }
        };
        self.graph.links[links[0]].schema = schema;
        pairing.ports.push(picks);
        pairing.ports.extend(outputs.get(1).map(|&rejects| self.rejected_rows(stage, inputs[0], rejects)));
        self.add_pairing(stage, prepared, &links, pairing);
        if let Some(fields) = after {
            self.add_transformer(stage, links[0], pair, vec![Branch::all(outputs[0], fields)], None);
        }
    }

    /// Adds the node, with its keys in the order that lets it merge if the left link has one.
    pub(super) fn add_pairing(
        &mut self,
        stage: &ast::Stage,
        inputs: [LinkId; 2],
        outputs: &[LinkId],
        mut pairing: Pairing,
    ) {
        let [left, right] = inputs.map(|input| &self.schema(input).order);
        let mut unplaced = pairing.keys.clone();
        let place = |sorted: &SortKey| {
            let index =
                unplaced.iter().position(|[key, _]| (key.column, key.nocase) == (sorted.column, sorted.nocase))?;
            Some(unplaced.remove(index).map(|key| SortKey { column: key.column, ..*sorted }))
        };
        let in_left_order: Vec<[SortKey; 2]> = left.iter().map_while(place).collect();
        if unplaced.is_empty() {
            let right_keys: Vec<SortKey> = in_left_order.iter().map(|[_, key]| *key).collect();
            (pairing.in_order, pairing.keys) = ([true, right.starts_with(&right_keys)], in_left_order);
        }
        self.add_node(stage, &inputs, outputs, NodeKind::Pairing(Box::new(pairing)));
    }

    fn rule(&mut self, stage: &ast::Stage, has_rejects: bool) -> Rule {
        if matches!(stage.kind, StageKind::Join(_)) {
            let options = literal_options(&self.settings(&stage.options, options::Place::Join));
            let keeps = |side| options.text("type").is_some_and(|kind| kind == side || kind == "full");
            return Rule::Join { keeps_left: keeps("left"), keeps_right: keeps("right") };
        }
        let options = literal_options(&self.settings(&stage.options, options::Place::Lookup));
        let missing = match options.text("missing") {
            Some(_) if has_rejects => {
                let error = Diagnostic::error(
                    stage.name.span,
                    "`missing` and `reject` both say what happens to a row with no match",
                );
                self.report(error.help("remove one of them"));
                Missing::Reject
            }
            None if has_rejects => Missing::Reject,
            Some("null") => Missing::Null,
            Some("drop") => Missing::Drop,
            _ => Missing::Fail,
        };
        let matches = match options.text("matches") {
            Some("first") => Matches::First,
            Some("last") => Matches::Last,
            Some("all") => Matches::All,
            _ => Matches::One,
        };
        Rule::Lookup { missing, matches }
    }

    /// Whether its expressions can be checked.
    fn vet_pairing(&mut self, stage: &ast::Stage, written: &ast::Pairing, inputs: &[LinkId]) -> bool {
        let (left, right) = (&stage.inputs[0].text, &stage.inputs[1].text);
        let error = if inputs[0] == inputs[1] {
            Diagnostic::error(
                stage.inputs[1].span,
                format!("`{left}` is on both sides, so its columns cannot be told apart"),
            )
            .help(format!("give one side another name: `funnel other from {left};`"))
        } else if written.on.is_none() && written.condition.is_none() {
            Diagnostic::error(stage.name.span, format!("`{}` does not say which rows belong together", stage.name.text))
                .help(format!("add `on {left}.Id = {right}.Id`, or `where true` to pair every row with every row"))
        } else {
            return true;
        };
        self.report(error);
        false
    }

    /// Gives each input a column for each key and bound.
    fn prepare(
        &mut self,
        stage: &ast::Stage,
        inputs: &[LinkId],
        criteria: &Criteria,
        rule: Rule,
    ) -> ([LinkId; 2], Pairing) {
        let all = || criteria.keys.iter().map(|key| &key.sides).chain(&criteria.low).chain(&criteria.high);
        let [(left, on_left), (right, on_right)] = [0, 1].map(|side| {
            let rows = self.rows(stage, &[inputs[side]]);
            self.with_values(stage, inputs[side], rows, all().map(|sides| sides[side].clone()).collect())
        });
        let mut columns = on_left.into_iter().zip(on_right).map(<[usize; 2]>::from);
        let keys = columns.by_ref().take(criteria.keys.len()).map(|key| key.map(SortKey::ascending)).collect();
        let [low, high] = [&criteria.low, &criteria.high].map(|bound| bound.as_ref().and_then(|_| columns.next()));
        ([left, right], Pairing { low, high, ..Pairing::new(rule, keys, &stage.inputs[1].text) })
    }

    fn rejected_rows(&mut self, stage: &ast::Stage, left: LinkId, link: LinkId) -> Vec<Pick> {
        let rows = self.rows(stage, &[left]);
        let (schema, values) = reject_fields(&rows, stage.name.span).finish(&rows.order);
        self.graph.links[link].schema = schema;
        let pick = |(_, value): (String, Expr)| match value.kind {
            Kind::Column(column) => Pick::Left(column),
            Kind::System(System::RejectLine) => Pick::Line,
            _ => Pick::Note,
        };
        values.into_iter().map(pick).collect()
    }
}

fn pair_condition(conditions: Vec<Expr>, pair: &Rows, left_columns: usize) -> Option<PairCondition> {
    let span = conditions.first()?.span.to(conditions.last()?.span);
    let constraint = Some(Expr::new(Kind::And(conditions), Type::TRUTH, span));
    let output = Output { link_name: pair.stage_name.clone(), span, constraint, ..Output::default() };
    Some(PairCondition {
        test: Transformer { outputs: vec![output], ..Transformer::default() },
        columns: pair.columns.iter().map(|input| input.column.clone()).collect(),
        left_columns,
    })
}
