//! Decides which cells the rows of each link carry.
//!
//! First, from the sources down, it finds the columns that are only copied from a CSV file, and which of them are still
//! side by side. Then, from the outputs up, each stage says what it needs of its inputs.

use std::mem::discriminant;

use super::bind::Endpoint;
use super::{compared, groups, pairings};
use crate::check::Graph;
use crate::check::graph::{LinkId, Node, NodeKind};
use crate::compile;
use crate::operations::Pick;
use crate::rows::{Layout, Slot};
use crate::value::SortKey;

/// Whether a column can travel as the text that its source had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spelling {
    No,
    Alone,
    /// In one piece with the column before it.
    Joined,
}

pub struct Layouts {
    /// By link.
    pub links: Vec<Layout>,
    /// By target: the places of the cells that hold its columns, from left to right.
    pub target_cells: Vec<Vec<usize>>,
    /// By a delta's output link: the cells of its two inputs that are equal in an unchanged row.
    pub compared: Vec<Vec<[Slot; 2]>>,
    /// The links that carry every value, for an inspector to see.
    pub watched: Vec<LinkId>,
}

/// `spelled` has the links of the sources that can give their own text.
pub fn plan(graph: &Graph, spelled: &[LinkId], targets: &[Endpoint], watched: Vec<LinkId>) -> Layouts {
    let mut spellings: Vec<Vec<Spelling>> =
        graph.links.iter().map(|link| vec![Spelling::No; link.schema.columns().len()]).collect();
    spelled.iter().for_each(|&link| spellings[link].fill(Spelling::Joined));
    graph.nodes.iter().for_each(|node| pass_spellings(node, &mut spellings));

    let mut links: Vec<Layout> = graph.links.iter().map(|link| Layout::new(link.schema.stored_columns())).collect();
    for node in graph.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Source(_))) {
        node.outputs[1..]
            .iter()
            .for_each(|&unreadable| links[unreadable] = Layout::complete(links[unreadable].columns.clone()));
    }
    let target_cells = targets.iter().map(|target| {
        let slots = slots_to_write(&spellings[target.link], target.takes_spelled());
        links[target.link].require_all(slots)
    });
    let target_cells = target_cells.collect();
    for &link in &watched {
        links[link].require_all((0..graph.links[link].schema.columns().len()).map(Slot::Value));
    }
    let compared = compared::cells(graph, &spellings);
    graph.nodes.iter().rev().for_each(|node| demand(node, &compared, &mut links));
    Layouts { links, target_cells, compared, watched }
}

fn pass_spellings(node: &Node, spellings: &mut [Vec<Spelling>]) {
    match &node.kind {
        NodeKind::Source(_) | NodeKind::Generate(_) | NodeKind::Profile(_) => {}
        NodeKind::Transformer(transformer) => {
            for (output, &link) in transformer.all_outputs().zip(&node.outputs) {
                spellings[link] = copied_spellings(
                    output.fields.iter().map(|(_, value)| value.copied_column()),
                    &spellings[node.inputs[0]],
                );
            }
        }
        NodeKind::OrderCheck(_) | NodeKind::Sort(_) => spellings[node.outputs[0]] = spellings[node.inputs[0]].clone(),
        NodeKind::Funnel => {
            let shared =
                |column: usize| node.inputs.iter().map(|&link| spellings[link][column]).min().unwrap_or(Spelling::No);
            spellings[node.outputs[0]] = (0..spellings[node.outputs[0]].len()).map(shared).collect();
        }
        NodeKind::Group(group) => {
            let carried = spellings[node.outputs[0]].len() - group.aggregates.len();
            let input = spellings[node.inputs[0]][..carried].to_vec();
            spellings[node.outputs[0]][..carried].copy_from_slice(&input);
        }
        NodeKind::Pairing(pairing) => {
            for (picks, &link) in pairing.ports.iter().zip(&node.outputs) {
                spellings[link] = picked_spellings(picks, [0, 1].map(|side| &spellings[node.inputs[side]][..]));
            }
        }
    }
}

/// The spellings of columns that are each a copy of an input column, or not.
fn copied_spellings(sources: impl Iterator<Item = Option<usize>>, input: &[Spelling]) -> Vec<Spelling> {
    let mut next_in_line = None;
    let spelling = |source: Option<usize>| {
        let follows = source == std::mem::replace(&mut next_in_line, source.map(|column| column + 1));
        match source.map_or(Spelling::No, |column| input[column]) {
            Spelling::Joined if !follows => Spelling::Alone,
            spelling => spelling,
        }
    };
    sources.map(spelling).collect()
}

/// The spellings of columns that each come from the left link, the right, or either.
fn picked_spellings(picks: &[Pick], inputs: [&[Spelling]; 2]) -> Vec<Spelling> {
    let of_one_kind = |picks: &[Pick]| {
        let [left, right] =
            [0, 1].map(|side| copied_spellings(picks.iter().map(|pick| pick.sources()[side]), inputs[side]));
        match picks[0] {
            Pick::Either(..) => left.into_iter().zip(right).map(|(left, right)| left.min(right)).collect(),
            Pick::Right(_) => right,
            _ => left,
        }
    };
    picks.chunk_by(|one, next| discriminant(one) == discriminant(next)).flat_map(of_one_kind).collect()
}

fn slots_to_write(spellings: &[Spelling], takes_spelled: bool) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (column, &spelling) in spellings.iter().enumerate() {
        match (slots.last_mut(), spelling) {
            (Some(Slot::Spelled(run)), Spelling::Joined) => run.end = column + 1,
            (_, Spelling::Joined | Spelling::Alone) if takes_spelled => slots.push(Slot::Spelled(column..column + 1)),
            _ => slots.push(Slot::Value(column)),
        }
    }
    slots
}

/// Adds to the layouts of a node's inputs. Those of its outputs are settled, since all their readers come after it.
fn demand(node: &Node, compared: &[Vec<[Slot; 2]>], links: &mut [Layout]) {
    let values = |keys: &[SortKey]| keys.iter().map(|key| Slot::Value(key.column)).collect::<Vec<_>>();
    match &node.kind {
        NodeKind::Source(_) | NodeKind::Generate(_) => {}
        NodeKind::Transformer(transformer) => {
            let outputs: Vec<&Layout> = node.outputs.iter().map(|&link| &links[link]).collect();
            let slots = compile::demand(transformer, &outputs);
            links[node.inputs[0]].require_all(slots);
        }
        NodeKind::OrderCheck(keys) => {
            links[node.outputs[0]].require_all(values(keys));
            links[node.inputs[0]] = links[node.outputs[0]].clone();
        }
        NodeKind::Sort(keys) => {
            let slots = [links[node.outputs[0]].slots.clone(), values(keys)].concat();
            links[node.inputs[0]].require_all(slots);
        }
        NodeKind::Funnel => {
            let slots = links[node.outputs[0]].slots.clone();
            node.inputs.iter().for_each(|&link| drop(links[link].require_all(slots.iter().cloned())));
        }
        NodeKind::Profile(_) => {
            let input = &mut links[node.inputs[0]];
            input.require_all((0..input.columns.len()).map(Slot::Value));
        }
        NodeKind::Group(group) => {
            let slots = groups::demand(group, &links[node.outputs[0]]);
            links[node.inputs[0]].require_all(slots);
        }
        NodeKind::Pairing(pairing) => {
            let outputs: Vec<&Layout> = node.outputs.iter().map(|&link| &links[link]).collect();
            for (side, slots) in [0, 1].map(|side| pairings::demand(pairing, side, &outputs)).into_iter().enumerate() {
                let compared = compared[node.outputs[0]].iter().map(|cells| cells[side].clone());
                links[node.inputs[side]].require_all(slots.into_iter().chain(compared));
            }
        }
    }
}
