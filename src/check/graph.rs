//! A checked job: stages joined by links, each link with its columns.

use xfm_grammar::Span;

use super::Schema;
pub use super::stages::{Generate, Group, PairCondition, Pairing};
use super::typed::{Expr, Kind};
use crate::options::Declaration;
use crate::value::{Column, SortKey, Type};

pub type LinkId = usize;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub params: Vec<Param>,
    pub links: Vec<Link>,
    /// Each comes after the nodes that make its inputs.
    pub nodes: Vec<Node>,
    pub targets: Vec<Target>,
    pub unsupported: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    /// It reads only earlier parameters.
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub name: String,
    pub span: Span,
    pub role: Role,
    pub schema: Schema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Rows,
    Rejects,
    /// Between two nodes that stand for one stage of the script.
    Internal,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// The name of the stage in the script, which several nodes may share.
    pub name: String,
    /// The word that the stage starts with.
    pub keyword: &'static str,
    /// Where its name stands.
    pub span: Span,
    pub inputs: Vec<LinkId>,
    pub outputs: Vec<LinkId>,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Source(Source),
    Transformer(Box<Transformer>),
    /// Passes rows on, as long as they are in the order that their source claims.
    OrderCheck(Vec<SortKey>),
    Sort(Vec<SortKey>),
    /// Its inputs have the same columns.
    Funnel,
    Generate(Box<Generate>),
    Profile(Settings),
    Group(Group),
    Pairing(Box<Pairing>),
}

/// Options whose values are known once the parameters are.
pub type Settings = Vec<(&'static Declaration, Expr)>;

#[derive(Clone, Debug)]
pub struct Source {
    pub path: Option<Expr>,
    pub settings: Settings,
    pub declared: Option<Vec<(Column, Settings)>>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub link: LinkId,
    pub path: Option<Expr>,
    pub settings: Settings,
    /// By the index of the link's column.
    pub columns: Vec<(usize, Settings)>,
    pub span: Span,
}

/// An `unsupported "why";`.
#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Transformer {
    pub variables: Vec<Variable>,
    /// The stage variables, in the order in which they are computed.
    pub stage_order: Vec<usize>,
    pub looping: Option<Loop>,
    /// One for each of the node's output links, but the reject link.
    pub outputs: Vec<Output>,
    /// The node's last output link, if it has a reject link.
    pub reject: Option<Output>,
    pub groupings: Vec<Grouping>,
    /// The input columns by which a failure names a row that has no line, as a group's has not.
    pub row_key: Vec<SortKey>,
    pub lossy: bool,
    /// How the script can give this stage a reject link, if it can have one.
    pub reject_syntax: Option<&'static str>,
    pub settings: Settings,
    /// For a trace or a count of coverage, which has added calls to it.
    pub observer: Option<std::sync::Arc<dyn crate::functions::Observer>>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub span: Span,
    pub initial: Expr,
    pub derivation: Option<Expr>,
    /// Whether it is read before it is assigned, so that it keeps its value from one row, or pass, to the next.
    pub carried: bool,
    /// Whether it is computed from its own earlier value, so that one NULL spoils all that follow.
    pub accumulates: bool,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub condition: Expr,
    pub variables: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub link_name: String,
    pub span: Span,
    /// An otherwise link's starts with [`System::Untaken`](super::typed::System).
    pub constraint: Option<Expr>,
    /// The name and the value of each of the link's columns.
    pub fields: Vec<(String, Expr)>,
    pub settings: Settings,
}

/// The key of a `LastRowInGroup` or a `FirstRowInGroup`.
#[derive(Clone, Debug)]
pub struct Grouping {
    pub keys: Vec<SortKey>,
    /// Whether finished keys must be remembered, because nothing shows that the input is grouped.
    pub guarded: bool,
    /// The nameless variables that hold its `FirstRowInGroup`.
    pub first_row_flags: Vec<usize>,
    pub span: Span,
}

impl Graph {
    pub fn link_named(&self, name: &str) -> Option<LinkId> {
        self.links.iter().position(|link| link.role != Role::Internal && super::same_name(&link.name, name))
    }

    /// The links that leave the job: those with a target, and those that no stage reads.
    pub fn outputs(&self) -> Vec<LinkId> {
        let mut leaves = vec![true; self.links.len()];
        self.nodes.iter().flat_map(|node| &node.inputs).for_each(|&link| leaves[link] = false);
        self.targets.iter().for_each(|target| leaves[target.link] = true);
        let made = self.nodes.iter().flat_map(|node| node.outputs.iter().copied());
        made.filter(|&link| leaves[link] && self.links[link].role != Role::Internal).collect()
    }
}

impl Transformer {
    pub fn all_outputs(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().chain(&self.reject)
    }

    /// Every expression that is computed, and everything inside it. A column that is only copied is not computed.
    pub fn computed(&self) -> impl Iterator<Item = &Expr> {
        let variables =
            self.variables.iter().flat_map(|variable| variable.derivation.iter().chain([&variable.initial]));
        let constraints = self.outputs.iter().flat_map(|output| &output.constraint);
        let fields = self.all_outputs().flat_map(|output| &output.fields).map(|(_, value)| value);
        let derivations = fields.filter(|value| value.copied_column().is_none());
        let condition = self.looping.iter().map(|looping| &looping.condition);
        variables.chain(condition).chain(constraints).chain(derivations).flat_map(Expr::descendants)
    }

    pub fn find(&self, wanted: impl Fn(&Kind) -> bool) -> Option<&Expr> {
        self.computed().find(|expr| wanted(&expr.kind))
    }
}
