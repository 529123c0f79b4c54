//! Cuts a job into pipelines, and runs them one after another.
//!
//! A pipeline starts at a source, or at a stage that had to see all its rows, and reaches as far as rows can flow. Rows
//! that arrive at a stage before its other inputs have ended are spooled, and start a pipeline of their own later.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use super::memory::Shares;
use super::stages::Running;
use crate::check::Graph;
use crate::check::graph::LinkId;
use crate::flow::{self, Flow, Pipeline, Source, Step, Stop};
use crate::rows::Layout;
use crate::stages::{Spool, Stage};

/// A step that takes a link's rows out of the job, or only watches them.
pub struct Sink<'a> {
    pub link: LinkId,
    pub step: Box<dyn Step + 'a>,
    pub script: Range<usize>,
}

pub struct Schedule<'s, 'a> {
    graph: &'s Graph,
    nodes: &'s [Running<'a>],
    sinks: &'s [Sink<'a>],
    layouts: &'s [Layout],
    /// By link.
    rows: &'s [AtomicU64],
    flow: &'s Flow,
    /// By link: each node that reads it, and as which input.
    readers: Vec<Vec<(usize, usize)>>,
    spools: Vec<OnceLock<Spool>>,
    /// Counts spooled rows, which their link has counted already.
    replayed: AtomicU64,
}

/// How far the nodes have got.
#[derive(Clone)]
struct Progress {
    /// By node and input: whether it has had all its rows.
    fed: Vec<Vec<bool>>,
    spooled: Vec<bool>,
    /// Whether its own rows have gone out.
    drained: Vec<bool>,
}

impl<'s, 'a> Schedule<'s, 'a> {
    pub fn new(
        graph: &'s Graph,
        nodes: &'s [Running<'a>],
        sinks: &'s [Sink<'a>],
        layouts: &'s [Layout],
        rows: &'s [AtomicU64],
        flow: &'s Flow,
    ) -> Self {
        let mut readers = vec![Vec::new(); graph.links.len()];
        for (node, checked) in graph.nodes.iter().enumerate() {
            checked.inputs.iter().enumerate().for_each(|(input, &link)| readers[link].push((node, input)));
        }
        let spools = nodes.iter().map(|_| OnceLock::new()).collect();
        Self { graph, nodes, sinks, layouts, rows, flow, readers, spools, replayed: AtomicU64::new(0) }
    }

    pub fn run(&self) -> Result<(), Stop> {
        let fed = self.graph.nodes.iter().map(|node| vec![false; node.inputs.len()]).collect();
        let mut progress =
            Progress { fed, spooled: vec![false; self.nodes.len()], drained: vec![false; self.nodes.len()] };
        loop {
            let spooled = |progress: &Progress| progress.spooled.iter().filter(|&&spooled| spooled).count();
            let mut ready = (0..self.nodes.len()).filter_map(|node| self.pipeline_from(node, &progress));
            let Some(first) = ready.next() else { return Ok(()) };
            let spools_nothing = |(_, after): &(Pipeline<'_>, Progress)| spooled(after) <= spooled(&progress);
            let (pipeline, after) =
                if spools_nothing(&first) { first } else { ready.find(spools_nothing).unwrap_or(first) };
            pipeline.run(self.flow)?;
            progress = after;
        }
    }

    /// The pipeline that can start at this node now, if there is one, and the progress once it has run.
    fn pipeline_from(&self, node: usize, progress: &Progress) -> Option<(Pipeline<'_>, Progress)> {
        let script = self.graph.nodes[node].span.range();
        let source: &dyn Source = match &self.nodes[node] {
            _ if progress.drained[node] => return None,
            Running::Source(source) => &**source,
            Running::Stage(stage) if progress.spooled[node] && progress.others_fed(node, stage.last_input()) => {
                let mut after = progress.clone();
                after.spooled[node] = false;
                let width = self.layouts[self.graph.nodes[node].inputs[stage.last_input()]].width();
                let readers = self.reader(node, stage.last_input(), progress, &mut after).into_iter().collect();
                let ports = vec![flow::Link { width, rows: &self.replayed, readers }];
                return Some((Pipeline { source: self.spools[node].get()?, script, ports }, after));
            }
            Running::Stage(stage) if progress.fed[node].iter().all(|&fed| fed) => stage.source()?,
            Running::Stage(_) => return None,
        };
        let mut after = progress.clone();
        let ports = self.ports(node, progress, &mut after);
        Some((Pipeline { source, script, ports }, after))
    }

    fn ports(&self, node: usize, before: &Progress, after: &mut Progress) -> Vec<flow::Link<'_>> {
        after.drained[node] = true;
        let port = |&link: &LinkId| {
            let stages = self.readers[link].iter().filter_map(|&(node, input)| self.reader(node, input, before, after));
            let sinks = self.sinks.iter().filter(|sink| sink.link == link);
            let sinks =
                sinks.map(|sink| flow::Node { step: &*sink.step, script: sink.script.clone(), ports: Vec::new() });
            flow::Link {
                width: self.layouts[link].width(),
                rows: &self.rows[link],
                readers: sinks.chain(stages).collect(),
            }
        };
        self.graph.nodes[node].outputs.iter().map(port).collect()
    }

    fn reader(&self, node: usize, input: usize, before: &Progress, after: &mut Progress) -> Option<flow::Node<'_>> {
        let Running::Stage(stage) = &self.nodes[node] else { return None };
        let (script, is_last) = (self.graph.nodes[node].span.range(), input == stage.last_input());
        if is_last && !before.others_fed(node, input) {
            after.spooled[node] = true;
            let layout = &self.layouts[self.graph.nodes[node].inputs[input]];
            let spool = self.spools[node]
                .get_or_init(|| Spool::new(layout, Shares::new(self.graph, self.flow.resources).waiting));
            return Some(flow::Node { step: spool.input(0), script, ports: Vec::new() });
        }
        after.fed[node][input] = true;
        let streams = is_last && stage.source().is_none();
        let ports = if streams { crate::check::with_stack(|| self.ports(node, before, after)) } else { Vec::new() };
        Some(flow::Node { step: stage.input(input), script, ports })
    }
}

impl Progress {
    fn others_fed(&self, node: usize, input: usize) -> bool {
        self.fed[node].iter().enumerate().all(|(other, &fed)| fed || other == input)
    }
}
