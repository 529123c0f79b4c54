//! Follows a column from link to link.

use hashbrown::{HashMap, HashSet};
use xfm_grammar::ast::{ExprKind, Field, FieldKind, Pairing, Stage, StageKind};

use super::analysis::Analysis;
use crate::check::graph::{LinkId, Role};
use crate::check::{Open, Schema, fold, reject_option, same_name};

pub struct Links<'a> {
    analysis: &'a Analysis,
    by_name: HashMap<String, LinkId>,
}

impl<'a> Links<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let named = analysis.graph.links.iter().enumerate().filter(|(_, link)| link.role != Role::Internal);
        Self { analysis, by_name: named.rev().map(|(index, link)| (fold(&link.name), index)).collect() }
    }

    pub fn find(&self, name: &str) -> Option<LinkId> {
        self.by_name.get(&fold(name)).copied()
    }

    pub fn inputs(&self, stage: &Stage) -> Vec<LinkId> {
        stage.inputs.iter().filter_map(|input| self.find(&input.text)).collect()
    }

    pub fn schema(&self, link: LinkId) -> &'a Schema {
        &self.analysis.graph.links[link].schema
    }

    /// Those of `links` that are known to have the column or, if none is, those whose data may have it.
    pub fn holders(&self, links: &[LinkId], column: &str) -> Vec<LinkId> {
        let having = |test: &dyn Fn(&Schema) -> bool| -> Vec<LinkId> {
            links.iter().copied().filter(|&link| test(self.schema(link))).collect()
        };
        let known = having(&|schema| schema.find(column).is_some());
        if known.is_empty() { having(&|schema| schema.open != Open::Closed) } else { known }
    }

    /// The link and those that the column came by, nearest first.
    pub fn upstream(&self, link: LinkId, column: &str) -> Vec<LinkId> {
        reachable(vec![link], self.steps(column).into_iter().map(|(from, to)| (to, from)))
    }

    /// The links and those that the column goes on to.
    pub fn downstream(&self, links: Vec<LinkId>, column: &str) -> HashSet<LinkId> {
        reachable(links, self.steps(column).into_iter()).into_iter().collect()
    }

    /// The links in which the column must have one name.
    pub fn family(&self, link: LinkId, column: &str) -> HashSet<LinkId> {
        reachable(vec![link], self.steps(column).into_iter().flat_map(|(from, to)| [(from, to), (to, from)]))
            .into_iter()
            .collect()
    }

    /// Each input and output of a stage between which the column passes by its name.
    fn steps(&self, column: &str) -> Vec<(LinkId, LinkId)> {
        let mut steps = Vec::new();
        for stage in self.analysis.stages() {
            let mut pass = |from: Vec<LinkId>, to: &str| {
                let to = self.find(to).filter(|&to| !self.holders(&[to], column).is_empty());
                steps.extend(from.into_iter().filter_map(|from| Some((from, to?))));
            };
            let inputs = self.inputs(stage);
            let mut reject = reject_option(stage);
            match &stage.kind {
                StageKind::Source(_) | StageKind::Generate { .. } | StageKind::Profile => {}
                StageKind::Transformer(transformer) => {
                    for output in &transformer.outputs {
                        pass(self.copied(&output.fields, &inputs, column), &output.link.text);
                    }
                    reject.clone_from(&transformer.reject);
                }
                StageKind::Join(Pairing { fields: Some(fields), .. })
                | StageKind::Lookup(Pairing { fields: Some(fields), .. }) => {
                    pass(self.copied(fields, &inputs, column), &stage.name.text);
                }
                StageKind::Group { keys, fields }
                    if !keeps_rows(stage) && !keys.iter().any(|key| same_name(&key.column.text, column)) =>
                {
                    pass(self.copied(fields, &inputs, column), &stage.name.text);
                }
                StageKind::Funnel | StageKind::Delta { .. } => {
                    inputs.iter().for_each(|&input| pass(self.holders(&[input], column), &stage.name.text));
                }
                _ => pass(self.holders(&inputs, column), &stage.name.text),
            }
            if let Some((reject, &first)) = reject.zip(inputs.first()) {
                pass(self.holders(&[first], column), &reject.text);
            }
        }
        steps
    }

    /// A derivation that replaces a column of `link.*` counts, since it does that by having its name.
    fn copied(&self, fields: &[Field], inputs: &[LinkId], column: &str) -> Vec<LinkId> {
        let from = |field: &Field| match &field.kind {
            FieldKind::Copy { link: None, name } if same_name(&name.text, column) => self.holders(inputs, column),
            FieldKind::Copy { link: Some(link), name } if same_name(&name.text, column) => {
                self.holders(self.find(&link.text).as_slice(), column)
            }
            FieldKind::CopyAll { link, except } if !except.iter().any(|name| same_name(&name.text, column)) => {
                self.holders(self.find(&link.text).as_slice(), column)
            }
            _ => Vec::new(),
        };
        fields.iter().flat_map(from).collect()
    }
}

fn keeps_rows(stage: &Stage) -> bool {
    let setting = stage.options.iter().find(|setting| same_name(&setting.name.text, "keep_rows"));
    setting.is_some_and(|setting| match &setting.value.kind {
        ExprKind::System(truth) => same_name(&truth.text, "true"),
        ExprKind::Number(digits) => digits != "0",
        _ => false,
    })
}

/// In the order of their distance.
fn reachable(mut found: Vec<LinkId>, steps: impl Iterator<Item = (LinkId, LinkId)>) -> Vec<LinkId> {
    let mut next: HashMap<LinkId, Vec<LinkId>> = HashMap::new();
    steps.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut seen, mut visited) = (found.iter().copied().collect::<HashSet<_>>(), 0);
    while let Some(link) = found.get(visited).copied() {
        found.extend(next.remove(&link).into_iter().flatten().filter(|&link| seen.insert(link)));
        visited += 1;
    }
    found
}
