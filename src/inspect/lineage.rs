//! Where each column comes from: what its own stage makes it of, and the source columns behind that.
//!
//! A column depends on all that its value is computed from, through variables and conditions. What only chooses rows,
//! such as a constraint or a join's key, does not count.

use std::collections::BTreeSet;
use std::rc::Rc;

use xfm_grammar::{Span, quote_name};

use super::outline::Outline;
use crate::check::graph::{Group, LinkId, Node, NodeKind, Pairing, Role, Transformer};
use crate::check::typed::{Expr, Kind, System};
use crate::operations::{Pick, Rule};

/// For a column that a stage fills in a way of its own, such as a reject's reason.
const BY_THE_STAGE: &str = "(set by the stage)";

#[derive(Clone, Default)]
pub struct Lineage {
    /// In the script's words. It is empty for a column that is read or generated.
    pub derivation: String,
    /// The columns of sources, as `link.Column`, and the parameters, as `#Name#`.
    pub sources: BTreeSet<Rc<str>>,
}

struct Walker<'a> {
    outline: &'a Outline<'a>,
    links: Vec<Vec<Lineage>>,
}

/// By link and column.
pub fn lineage(outline: &Outline<'_>) -> Vec<Vec<Lineage>> {
    let mut walker = Walker { outline, links: vec![Vec::new(); outline.graph.links.len()] };
    for node in &outline.graph.nodes {
        for (port, &link) in node.outputs.iter().enumerate() {
            let mut columns = walker.port(node, port);
            columns.resize(outline.graph.links[link].schema.columns().len(), Lineage::default());
            walker.links[link] = columns;
        }
    }
    walker.links
}

impl Lineage {
    pub fn source_list(&self) -> String {
        self.sources.iter().map(|source| &**source).collect::<Vec<_>>().join(", ")
    }

    fn of(derivation: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        Self { derivation: derivation.to_owned(), sources: parts.into_iter().flat_map(|part| part.sources).collect() }
    }

    fn any_of(parts: Vec<Self>) -> Self {
        let mut ways: Vec<&str> = parts.iter().map(|part| part.derivation.as_str()).collect();
        ways.dedup();
        Self::of(&ways.join(" or "), parts.clone())
    }
}

impl Walker<'_> {
    fn width(&self, link: LinkId) -> usize {
        self.outline.graph.links[link].schema.columns().len()
    }

    fn name(&self, link: LinkId, column: usize) -> String {
        let link = &self.outline.graph.links[link];
        let name = link.schema.columns().get(column).map_or("…".to_owned(), |column| quote_name(&column.name));
        format!("{}.{name}", quote_name(&link.name))
    }

    /// A copy of an input column. Inside a stage, that is whatever the node before made it of.
    fn copy(&self, link: LinkId, column: usize) -> Lineage {
        let known = self.links[link].get(column).cloned().unwrap_or_default();
        match self.outline.graph.links[link].role {
            Role::Internal => known,
            Role::Rows | Role::Rejects => Lineage { derivation: self.name(link, column), ..known },
        }
    }

    fn port(&self, node: &Node, port: usize) -> Vec<Lineage> {
        let (link, inputs) = (node.outputs[port], &node.inputs);
        let columns = 0..self.width(link);
        match &node.kind {
            NodeKind::Source(_) | NodeKind::Generate(_) => {
                let itself =
                    |column| Lineage { sources: [self.name(link, column).into()].into(), ..Lineage::default() };
                columns.map(itself).collect()
            }
            NodeKind::OrderCheck(_) | NodeKind::Sort(_) | NodeKind::Funnel => columns
                .map(|column| Lineage::any_of(inputs.iter().map(|&input| self.copy(input, column)).collect()))
                .collect(),
            NodeKind::Profile(_) => {
                let all = (0..self.width(inputs[0])).map(|column| self.copy(inputs[0], column));
                vec![Lineage::of(BY_THE_STAGE, all); columns.len()]
            }
            NodeKind::Group(group) => self.grouped(group, inputs[0], columns.len()),
            NodeKind::Pairing(pairing) => {
                pairing.ports[port].iter().map(|pick| self.picked(pairing, inputs, *pick)).collect()
            }
            NodeKind::Transformer(transformer) => {
                let fields = transformer.all_outputs().nth(port).into_iter().flat_map(|output| &output.fields);
                fields.map(|(_, value)| self.derived(node, transformer, value)).collect()
            }
        }
    }

    fn grouped(&self, group: &Group, input: LinkId, width: usize) -> Vec<Lineage> {
        let carried = (0..width.saturating_sub(group.aggregates.len())).map(|column| self.copy(input, column));
        let aggregates = group.aggregates.iter().map(|aggregate| {
            let call = self.outline.text(Span::new(aggregate.script.start, aggregate.script.end));
            Lineage::of(&call, aggregate.column.map(|column| self.copy(input, column)))
        });
        carried.chain(aggregates).collect()
    }

    fn picked(&self, pairing: &Pairing, inputs: &[LinkId], pick: Pick) -> Lineage {
        let both = |[left, right]: [usize; 2]| [self.copy(inputs[0], left), self.copy(inputs[1], right)];
        match (pick, &pairing.rule) {
            (Pick::Left(column), _) => self.copy(inputs[0], column),
            (Pick::Right(column), _) => self.copy(inputs[1], column),
            (Pick::Either(left, right), _) => Lineage::any_of(both([left, right]).into()),
            (Pick::Note, Rule::Delta { .. }) => {
                let keys = pairing.keys.iter().map(|[left, right]| [left.column, right.column]);
                Lineage::of(BY_THE_STAGE, keys.chain(pairing.compared.iter().copied()).flat_map(both))
            }
            (Pick::Line | Pick::Note, _) => Lineage::of(BY_THE_STAGE, []),
        }
    }

    fn derived(&self, node: &Node, transformer: &Transformer, value: &Expr) -> Lineage {
        let (input, is_written) = (node.inputs[0], value.span != node.span);
        let mut bare = value;
        while let Kind::Convert(inner, _) | Kind::Require(inner, _) = &bare.kind {
            bare = inner;
        }
        let derivation = match bare.kind {
            // With no data, a link may lack a column that is read from it.
            Kind::Column(column) if column < self.width(input) => return self.copy(input, column),
            Kind::System(System::RejectLine | System::RejectReason) => BY_THE_STAGE.to_owned(),
            _ if is_written => self.outline.text(value.span),
            _ => BY_THE_STAGE.to_owned(),
        };

        let (mut sources, mut columns) = (BTreeSet::new(), BTreeSet::new());
        let (mut pending, mut followed) = (vec![value], BTreeSet::new());
        while let Some(next) = pending.pop() {
            for part in next.descendants() {
                match part.kind {
                    Kind::Column(column) | Kind::System(System::NextValue(column)) => _ = columns.insert(column),
                    Kind::System(System::LastInGroup(grouping)) => {
                        columns.extend(transformer.groupings[grouping].keys.iter().map(|key| key.column));
                    }
                    Kind::Param(param) => {
                        _ = sources.insert(format!("#{}#", self.outline.graph.params[param].name).into())
                    }
                    Kind::Variable(index) if followed.insert(index) => {
                        let variable = &transformer.variables[index];
                        pending.extend(variable.derivation.iter().chain([&variable.initial]));
                    }
                    _ => {}
                }
            }
        }
        let known = columns.into_iter().filter_map(|column| self.links[input].get(column));
        sources.extend(known.flat_map(|column| column.sources.iter().cloned()));
        Lineage { derivation, sources }
    }
}
