//! Joins stages by their links, in whatever order the script has them.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use xfm_grammar::ast::{self, ExprKind, Item, Name, StageKind};

use super::graph::{Gap, Link, LinkId, Role, Target};
use super::{Checker, Diagnostic, Open, Schema, fold, list, same_name};
use crate::options::Place;

/// Rows pass down a chain of stages by nested calls, so its length is limited.
const MAX_STAGES: usize = 2000;

impl Checker<'_> {
    pub(super) fn wire(&mut self) {
        let items = &self.modules.files[0].script.items;
        let stages: Vec<&ast::Stage> =
            items.iter().filter_map(|item| if let Item::Stage(stage) = item { Some(&**stage) } else { None }).collect();
        if let Some(stage) = stages.get(MAX_STAGES) {
            return self.report(
                Diagnostic::error(stage.name.span, format!("a job has at most {MAX_STAGES} stages"))
                    .help("split it in two"),
            );
        }
        let mut links = HashMap::new();
        let outputs: Vec<Vec<LinkId>> = stages.iter().map(|stage| self.declare_links(stage, &mut links)).collect();
        self.vet_transformer_names(&stages);
        let inputs: Vec<Vec<LinkId>> =
            stages.iter().map(|stage| stage.inputs.iter().map(|name| self.link(name, &links)).collect()).collect();

        for stage in self.in_flow_order(&stages, &inputs, &outputs) {
            self.stage(stages[stage], &inputs[stage], &outputs[stage]);
        }
        for item in items {
            match item {
                Item::Target(target) => self.target(target, &links),
                Item::Unsupported(gap) => {
                    self.graph.unsupported.push(Gap { reason: gap.reason.value.clone(), span: gap.span })
                }
                _ => {}
            }
        }
        self.graph.unsupported.sort_by_key(|gap| gap.span);
    }

    /// Adds a link whose columns are not known yet. Until they are, any use of it passes.
    pub(super) fn add_link(&mut self, name: &Name, role: Role) -> LinkId {
        let mut schema = Schema::default();
        schema.open = Open::Anything;
        self.graph.links.push(Link { name: name.text.clone(), span: name.span, role, schema });
        self.graph.links.len() - 1
    }

    fn declare_links(&mut self, stage: &ast::Stage, links: &mut HashMap<String, LinkId>) -> Vec<LinkId> {
        let (names, reject) = match &stage.kind {
            StageKind::Transformer(transformer) => {
                (transformer.outputs.iter().map(|output| output.link.clone()).collect(), transformer.reject.clone())
            }
            _ => (vec![stage.name.clone()], reject_option(stage)),
        };
        let named = names.into_iter().map(|name| (name, Role::Rows)).chain(reject.map(|name| (name, Role::Rejects)));
        let declare = |(name, role): (Name, Role)| {
            let link = self.add_link(&name, role);
            let first = *links.entry(fold(&name.text)).or_insert(link);
            if first != link {
                self.report_twice("a link", &name, self.graph.links[first].span);
            }
            link
        };
        named.map(declare).collect()
    }

    fn vet_transformer_names(&mut self, stages: &[&ast::Stage]) {
        let mut names = HashMap::new();
        for stage in stages.iter().filter(|stage| matches!(stage.kind, StageKind::Transformer(_))) {
            if let Some(first) = names.insert(fold(&stage.name.text), stage.name.span) {
                self.report_twice("a transformer", &stage.name, first);
            }
        }
    }

    /// The link of this name or, after an error, a stand-in.
    fn link(&mut self, name: &Name, links: &HashMap<String, LinkId>) -> LinkId {
        if let Some(&link) = links.get(&fold(&name.text)) {
            return link;
        }
        let error =
            Diagnostic::error(name.span, format!("there is no link `{}`", name.text)).label("no stage makes this link");
        let transformer = self.modules.files[0].script.items.iter().find_map(|item| match item {
            Item::Stage(stage) if same_name(&stage.name.text, &name.text) => {
                if let StageKind::Transformer(found) = &stage.kind { Some(found) } else { None }
            }
            _ => None,
        });
        let error = match transformer {
            Some(found) => error.help(format!(
                "that is a transformer; name one of its links: {}",
                list(found.outputs.iter().map(|output| output.link.text.as_str()))
            )),
            None if self.has_said_enough() => error,
            None => error.suggest(
                &name.text,
                "the links are",
                self.graph.links.iter().filter(|link| link.role != Role::Internal).map(|link| link.name.as_str()),
            ),
        };
        // The stage that makes it may be the one that did not parse.
        if self.modules.diagnostics.is_empty() {
            self.report(error);
        }
        self.add_link(name, Role::Internal)
    }

    /// The stages, each after those it reads from, and otherwise as written. Those in a cycle come last.
    fn in_flow_order(&mut self, stages: &[&ast::Stage], inputs: &[Vec<LinkId>], outputs: &[Vec<LinkId>]) -> Vec<usize> {
        let makers: HashMap<LinkId, usize> = outputs
            .iter()
            .enumerate()
            .flat_map(|(stage, links)| links.iter().map(move |&link| (link, stage)))
            .collect();
        let mut waiting: Vec<BTreeSet<usize>> =
            inputs.iter().map(|links| links.iter().filter_map(|link| makers.get(link).copied()).collect()).collect();
        let mut left: BTreeSet<usize> = (0..stages.len()).collect();
        let mut order = Vec::new();
        while let Some(&ready) = left.iter().find(|&&stage| waiting[stage].is_empty()) {
            left.remove(&ready);
            for &stage in &left {
                waiting[stage].remove(&ready);
            }
            order.push(ready);
        }
        if let Some(&start) = left.first() {
            let upstream = |stage: &usize| waiting[*stage].first().copied();
            let inside = std::iter::successors(Some(start), upstream).nth(stages.len()).unwrap_or(start);
            let mut cycle: Vec<usize> =
                std::iter::successors(upstream(&inside), upstream).take_while(|&stage| stage != inside).collect();
            cycle.push(inside);
            let names: Vec<&str> = [&inside]
                .into_iter()
                .chain(cycle.iter().rev().skip(1))
                .chain([&inside])
                .map(|&stage| stages[stage].name.text.as_str())
                .collect();
            let error = Diagnostic::error(
                stages[inside].name.span,
                format!("`{}` reads its own output: the links form a cycle", names[0]),
            );
            self.report(
                error
                    .label(names.join(" → "))
                    .help("rows flow one way; give the later link another name, or repeat with a `loop`"),
            );
        }
        order.into_iter().chain(left).collect()
    }

    fn target(&mut self, written: &ast::Target, links: &HashMap<String, LinkId>) {
        let link = self.link(&written.link, links);
        if let Some(first) = self.graph.targets.iter().find(|target| target.link == link) {
            let error = Diagnostic::error(written.link.span, format!("`{}` has two targets", written.link.text))
                .also(first.span, "the first");
            self.report(error.help("give the transformer a second output for the second file"));
        }
        let mut columns = Vec::new();
        for column in &written.columns {
            let settings = self.settings(&column.options, Place::TargetColumn);
            columns.extend(self.column_of(link, &column.name).map(|index| (index, settings)));
        }
        let (path, settings) =
            (written.path.as_ref().map(|path| self.path(path)), self.settings(&written.options, Place::Target));
        self.graph.targets.push(Target { link, path, settings, columns, span: written.link.span });
    }

    /// The index of a link's column, or `None` after an error.
    pub(super) fn column_of(&mut self, link: LinkId, name: &Name) -> Option<usize> {
        let found = self.graph.links[link].schema.find_or_assume(&name.text);
        if found.is_none() {
            let link = self.graph.links[link].clone();
            self.no_such_column(&link.name, name, link.schema.visible_names());
        }
        found
    }
}

/// The link that `with (reject = "link")` names.
pub fn reject_option(stage: &ast::Stage) -> Option<Name> {
    let setting = stage.options.iter().find(|setting| same_name(&setting.name.text, "reject"))?;
    if let ExprKind::Text(text) = &setting.value.kind {
        Some(Name { text: text.clone(), span: setting.value.span })
    } else {
        None
    }
}
