//! A job as its script has it: the stages and the named links, without the nodes that the checker adds.

use hashbrown::HashMap;
use xfm_grammar::Span;
use xfm_grammar::ast::{self, Item, StageKind};

use super::secrets::Secrets;
use crate::Job;
use crate::check::graph::{LinkId, Role};
use crate::check::{Graph, fold};

pub struct Outline<'a> {
    pub graph: &'a Graph,
    /// In the order that rows flow.
    pub stages: Vec<Stage<'a>>,
    pub secrets: Secrets,
    script: &'a ast::Script,
}

pub struct Stage<'a> {
    pub written: &'a ast::Stage,
    pub keyword: &'static str,
    pub inputs: Vec<LinkId>,
    pub outputs: Vec<LinkId>,
}

/// What a box of a drawing stands for.
#[derive(Clone, Copy)]
pub enum Place {
    Stage(usize),
    Target(LinkId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Main,
    /// The second input of a lookup.
    Reference,
    Rejects,
}

/// A link on its way to one reader. The ends are indexes of boxes, and it starts at the earlier.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub link: LinkId,
    pub stream: Stream,
}

impl<'a> Outline<'a> {
    pub fn new(job: &'a Job, graph: &'a Graph, secrets: Secrets) -> Self {
        let script = &job.modules.files[0].script;
        let written: HashMap<Span, &ast::Stage> = (script.items.iter())
            .filter_map(|item| if let Item::Stage(stage) = item { Some((stage.name.span, &**stage)) } else { None })
            .collect();
        let is_named = |link: &LinkId| graph.links[*link].role != Role::Internal;
        let links: HashMap<String, LinkId> =
            (0..graph.links.len()).filter(is_named).map(|link| (fold(&graph.links[link].name), link)).collect();
        let stages = graph.nodes.chunk_by(|one, next| one.span == next.span).filter_map(|nodes| {
            let written = *written.get(&nodes[0].span)?;
            let inputs = written.inputs.iter().filter_map(|name| links.get(&fold(&name.text)).copied()).collect();
            let mut outputs: Vec<LinkId> =
                nodes.iter().flat_map(|node| node.outputs.clone()).filter(is_named).collect();
            outputs.sort_unstable();
            Some(Stage { written, keyword: nodes[0].keyword, inputs, outputs })
        });
        Self { graph, stages: stages.collect(), secrets, script }
    }

    pub fn text(&self, span: Span) -> String {
        self.secrets.excerpt(span)
    }

    /// The path of a source, as the script writes it.
    pub fn source_path(&self, stage: &Stage<'_>) -> Option<String> {
        let StageKind::Source(source) = &stage.written.kind else { return None };
        source.path.as_ref().map(|path| self.path(path))
    }

    pub fn target_path(&self, link: LinkId) -> Option<String> {
        let span = self.graph.targets.iter().find(|target| target.link == link)?.span;
        self.script.items.iter().find_map(|item| match item {
            Item::Target(target) if target.span.range().contains(&span.start) => Some(self.path(target.path.as_ref()?)),
            _ => None,
        })
    }

    fn path(&self, path: &ast::Expr) -> String {
        let text = self.secrets.part(path.span.range());
        if matches!(path.kind, ast::ExprKind::Text(_)) { text.trim_matches(['"', '\'']).to_owned() } else { text }
    }

    /// Which rows a link takes, in the script's words.
    pub fn constraint(&self, stage: &Stage<'_>, port: usize) -> Option<String> {
        let (otherwise, condition) = match &stage.written.kind {
            StageKind::Transformer(written) => {
                written.outputs.get(port).map(|it| (it.otherwise, it.constraint.as_ref()))?
            }
            StageKind::Filter { condition } => (None, Some(condition)),
            _ => return None,
        };
        let words =
            [otherwise.map(|_| "otherwise".to_owned()), condition.map(|it| format!("where {}", self.text(it.span)))];
        words.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
    }

    /// A box for each stage and for each link in `leaving`, and the arrows between them.
    pub fn drawing(&self, leaving: &[LinkId]) -> (Vec<Place>, Vec<Arrow>) {
        let mut makers = vec![None; self.graph.links.len()];
        for (index, stage) in self.stages.iter().enumerate() {
            stage.outputs.iter().for_each(|&link| makers[link] = Some(index));
        }
        let places: Vec<Place> =
            (0..self.stages.len()).map(Place::Stage).chain(leaving.iter().copied().map(Place::Target)).collect();
        let mut arrows = Vec::new();
        for (to, place) in places.iter().enumerate() {
            let (inputs, is_lookup) = match place {
                Place::Stage(stage) => (&self.stages[*stage].inputs[..], self.stages[*stage].keyword == "lookup"),
                Place::Target(link) => (std::slice::from_ref(link), false),
            };
            arrows.extend(inputs.iter().enumerate().filter_map(|(input, &link)| {
                let stream = match self.graph.links[link].role {
                    Role::Rejects => Stream::Rejects,
                    _ if is_lookup && input == 1 => Stream::Reference,
                    _ => Stream::Main,
                };
                Some(Arrow { from: makers[link]?, to, link, stream })
            }));
        }
        (places, arrows)
    }
}
