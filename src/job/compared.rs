//! Chooses the cells that each delta compares.
//!
//! A value has one standard spelling, so columns that travel as one piece of text are compared as one, and their values
//! need not be held. That fails only where two values share a spelling, or one has two.

use super::layouts::Spelling;
use crate::check::Graph;
use crate::check::graph::{Node, NodeKind, Pairing};
use crate::rows::Slot;

/// By a delta's output link: the cells of its two inputs that are equal in an unchanged row.
pub fn cells(graph: &Graph, spellings: &[Vec<Spelling>]) -> Vec<Vec<[Slot; 2]>> {
    let (mut cells, mut has_null_text) = (vec![Vec::new(); graph.links.len()], vec![false; graph.links.len()]);
    for node in &graph.nodes {
        let gets_null_text = node.inputs.iter().any(|&link| has_null_text[link]);
        node.outputs.iter().for_each(|&link| has_null_text[link] = gets_null_text || makes_null_text(node));
        if let NodeKind::Pairing(pairing) = &node.kind {
            let spelling = |columns: [usize; 2]| match graph.links[node.inputs[0]].schema.columns()[columns[0]].ty {
                // NULL is spelled as empty text is, and 0 is not spelled as -0 is.
                ty if gets_null_text || ty.is_floating() => Spelling::No,
                _ => spellings[node.inputs[0]][columns[0]].min(spellings[node.inputs[1]][columns[1]]),
            };
            cells[node.outputs[0]] = pieces(pairing, spelling);
        }
    }
    cells
}

/// Whether a column that is spelled may be NULL although it is text.
fn makes_null_text(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Source(source) => {
            let own = source.declared.iter().flatten().flat_map(|(_, settings)| settings);
            source.settings.iter().chain(own).any(|(option, _)| option.name == "null")
        }
        NodeKind::Pairing(pairing) => pairing.rule.may_lack(0) || pairing.rule.may_lack(1),
        _ => false,
    }
}

fn pieces(pairing: &Pairing, spelling: impl Fn([usize; 2]) -> Spelling) -> Vec<[Slot; 2]> {
    // The keys are equal anyway. With them, the piece is often the one that the output needs too.
    let keys = pairing.keys.iter().filter(|[key, _]| !key.nocase && !pairing.compared.is_empty());
    let keys = keys.map(|key| key.map(|side| side.column)).filter(|&key| spelling(key) != Spelling::No);
    let mut columns: Vec<[usize; 2]> = pairing.compared.iter().copied().chain(keys).collect();
    columns.sort_unstable();
    let is_joined = |one: &[usize; 2], next: &[usize; 2]| {
        *next == one.map(|column| column + 1) && spelling(*next) == Spelling::Joined && spelling(*one) != Spelling::No
    };
    let slots = |piece: &[[usize; 2]]| match spelling(piece[0]) {
        Spelling::No => piece[0].map(Slot::Value),
        _ => piece[0].map(|first| Slot::Spelled(first..first + piece.len())),
    };
    columns.chunk_by(is_joined).map(slots).collect()
}
