//! Makes the running form of each node.

use super::bind::Binder;
use crate::check::graph::{Node, NodeKind};
use crate::compile::{self, BadConstant};
use crate::flow::{Resources, Source, Step, Tally};
use crate::formats::Input;
use crate::rows::Layout;
use crate::stages::{OrderCheck, Sort, Stage};
use crate::vm::{self, Routine};

/// What a node is before the run, and which its running form borrows.
pub enum Prepared {
    Nothing,
    Routine(Box<Routine>),
}

/// What the running forms share.
pub struct Builder<'a> {
    pub binder: &'a Binder<'a>,
    pub layouts: &'a [Layout],
    pub resources: Resources,
}

impl Stage for vm::Transformer<'_> {
    fn input(&self, _: usize) -> &dyn Step {
        self
    }
}

pub enum Running<'a> {
    Source(Box<dyn Source + 'a>),
    Stage(Box<dyn Stage + 'a>),
}

impl<'a> Builder<'a> {
    pub fn prepare(&self, node: &Node) -> Result<Prepared, BadConstant> {
        let NodeKind::Transformer(transformer) = &node.kind else { return Ok(Prepared::Nothing) };
        let outputs: Vec<&Layout> = node.outputs.iter().map(|&link| &self.layouts[link]).collect();
        let routine =
            compile::transformer(transformer, &self.layouts[node.inputs[0]], &outputs, &self.binder.bindings)?;
        Ok(Prepared::Routine(Box::new(routine)))
    }

    /// `inputs` gives each source's data, in the order of the nodes.
    pub fn start(
        &self,
        node: &Node,
        prepared: &'a Prepared,
        inputs: &mut dyn Iterator<Item = Box<dyn Input>>,
        tally: &'a Tally,
    ) -> Option<Running<'a>> {
        let (input, output) =
            (|index: usize| &self.layouts[node.inputs[index]], |index: usize| &self.layouts[node.outputs[index]]);
        Some(Running::Stage(match (&node.kind, prepared) {
            (NodeKind::Source(_), _) => return Some(Running::Source(inputs.next()?.into_source(output(0), tally))),
            (NodeKind::Transformer(_), Prepared::Routine(routine)) => {
                Box::new(vm::Transformer::new(routine, self.binder.bindings.facts.clone(), self.resources, tally))
            }
            (NodeKind::Transformer(_), Prepared::Nothing) => return None,
            (NodeKind::OrderCheck(keys), _) => Box::new(OrderCheck::new(input(0), keys)),
            (NodeKind::Sort(keys), _) => Box::new(Sort::new(input(0), output(0), keys, self.resources)),
        }))
    }
}
