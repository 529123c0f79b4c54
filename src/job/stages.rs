//! Makes the running form of each node.

use super::bind::Binder;
use super::memory::Shares;
use super::{groups, pairings};
use crate::check::graph::{self, Node, NodeKind};
use crate::check::typed::Expr;
use crate::compile::{self, BadConstant};
use crate::flow::{Source, Step, Tally};
use crate::formats::Input;
use crate::rows::{Layout, Slot};
use crate::stages::join::Join;
use crate::stages::{Generate, OrderCheck, Profile, Sort, Spool, Stage};
use crate::vm::{self, Predicate, Routine};

/// How many values a profile lists, unless `top` says.
const COMMONEST_VALUES: i64 = 5;

/// What a node is before the run, and which its running form borrows.
pub enum Prepared {
    Nothing,
    Routine(Box<Routine>),
    /// The numbers that its options and arguments come to.
    Numbers(Vec<i64>),
}

impl Prepared {
    pub fn routine(&self) -> Option<&Routine> {
        if let Self::Routine(routine) = self { Some(routine) } else { None }
    }
}

/// What the running forms share.
pub struct Builder<'a> {
    pub binder: &'a Binder<'a>,
    pub layouts: &'a [Layout],
    /// By a delta's output link: the cells that it compares.
    pub compared: &'a [Vec<[Slot; 2]>],
    pub shares: &'a Shares,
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
        let bindings = &self.binder.bindings;
        let routine = |transformer, input: &Layout, outputs: &[&Layout]| {
            compile::transformer(transformer, input, outputs, bindings)
                .map(|routine| Prepared::Routine(Box::new(routine)))
        };
        match &node.kind {
            NodeKind::Transformer(transformer) => {
                routine(transformer, &self.layouts[node.inputs[0]], &self.outputs(node))
            }
            NodeKind::Pairing(pairing) => pairing.condition.as_ref().map_or(Ok(Prepared::Nothing), |condition| {
                routine(&condition.test, &pairings::tested_layout(condition), &[&Layout::new(Vec::new())])
            }),
            NodeKind::Generate(generate) => self.sequence(generate).map(Prepared::Numbers),
            NodeKind::Profile(settings) => {
                let top = compile::evaluate_settings(settings, bindings)?.integer("top");
                Ok(Prepared::Numbers(vec![top.unwrap_or(COMMONEST_VALUES)]))
            }
            _ => Ok(Prepared::Nothing),
        }
    }

    /// The first number, the last and the step.
    fn sequence(&self, generate: &graph::Generate) -> Result<Vec<i64>, BadConstant> {
        let number = |(expr, is_step): (&Expr, bool)| {
            let refuse = |message: &str| Err(BadConstant { message: message.to_owned(), script: expr.span.range() });
            match compile::evaluate(expr, &self.binder.bindings)?.cell().small() {
                None => refuse("`generate` needs a number here, not NULL"),
                Some(0) if is_step => refuse(graph::Generate::ZERO_STEP),
                Some(number) => Ok(number),
            }
        };
        [(&generate.first, false), (&generate.last, false), (&generate.step, true)].into_iter().map(number).collect()
    }

    fn outputs(&self, node: &Node) -> Vec<&'a Layout> {
        node.outputs.iter().map(|&link| &self.layouts[link]).collect()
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
                Box::new(vm::Transformer::new(routine, self.binder.bindings.facts.clone(), self.shares.stage, tally))
            }
            (NodeKind::OrderCheck(keys), _) => Box::new(OrderCheck::new(input(0), keys)),
            (NodeKind::Sort(keys), _) => Box::new(Sort::new(input(0), output(0), keys, self.shares.stage)),
            (NodeKind::Funnel, _) => Box::new(Spool::funnel(
                &(0..node.inputs.len()).map(input).collect::<Vec<_>>(),
                output(0),
                self.shares.waiting,
            )),
            (NodeKind::Generate(_), Prepared::Numbers(numbers)) => {
                let generate = Generate::new(output(0), numbers[0], numbers[1], numbers[2], self.shares.stage);
                return Some(Running::Source(Box::new(generate)));
            }
            (NodeKind::Profile(_), Prepared::Numbers(top)) => {
                Box::new(Profile::new(input(0), output(0), top[0] as usize, self.shares.stage))
            }
            (NodeKind::Group(group), _) => groups::spec(group, input(0), output(0)).into_stage(self.shares.stage),
            (NodeKind::Pairing(pairing), _) => {
                let facts = self.binder.bindings.facts.clone();
                let predicate =
                    if let Prepared::Routine(routine) = prepared { Some(Predicate { routine, facts }) } else { None };
                let compared = &self.compared[node.outputs[0]];
                let spec = pairings::spec(pairing, [input(0), input(1)], &self.outputs(node), compared, predicate);
                Box::new(Join::new(spec, self.shares.pairing, &self.shares.tables))
            }
            (NodeKind::Transformer(_) | NodeKind::Generate(_) | NodeKind::Profile(_), _) => return None,
        }))
    }
}
