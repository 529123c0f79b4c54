//! Takes a checked join, lookup or delta from columns to cells.

use crate::check::graph::{PairCondition, Pairing};
use crate::compile;
use crate::operations::Pick;
use crate::rows::{Layout, Slot};
use crate::stages::Keyed;
use crate::stages::join::{Bounds, JoinSpec, Port};
use crate::vm::Predicate;

/// What it needs of its left input (side 0) or its right (side 1).
pub fn demand(pairing: &Pairing, side: usize, outputs: &[&Layout]) -> Vec<Slot> {
    let keys = pairing.keys.iter().map(|key| key[side].column);
    let bounds = pairing.low.iter().chain(&pairing.high).map(|columns| columns[side]);
    let mut slots: Vec<Slot> = keys.chain(bounds).map(Slot::Value).collect();

    let tested = pairing.condition.as_ref().map(|condition| (tested_picks(condition), tested_layout(condition)));
    let rows =
        pairing.ports.iter().zip(outputs.iter().copied()).chain(tested.iter().map(|(picks, layout)| (picks, layout)));
    for (picks, layout) in rows {
        slots.extend(layout.slots[1..].iter().filter_map(|slot| source(picks, slot, side)));
    }
    slots
}

/// That of the row which a condition is tested on.
pub fn tested_layout(condition: &PairCondition) -> Layout {
    let mut layout = Layout::new(condition.columns.clone());
    layout.require_all(compile::demand(&condition.test, &[&Layout::new(Vec::new())]));
    layout
}

pub fn spec<'a>(
    pairing: &Pairing,
    inputs: [&Layout; 2],
    outputs: &[&Layout],
    compared: &[[Slot; 2]],
    predicate: Option<Predicate<'a>>,
) -> JoinSpec<'a> {
    let placed = |picks: &[Pick], layout: &Layout| -> Vec<Pick> {
        let pick =
            |slot: &Slot| match [0, 1].map(|side| source(picks, slot, side).map(|slot| inputs[side].place(&slot))) {
                [Some(left), Some(right)] => Pick::Either(left, right),
                [Some(left), None] => Pick::Left(left),
                [None, Some(right)] => Pick::Right(right),
                [None, None] => picks[slot.columns().start],
            };
        layout.slots[1..].iter().map(pick).collect()
    };
    let [left, right] =
        [0, 1].map(|side| Keyed::new(inputs[side], &pairing.keys.iter().map(|key| key[side]).collect::<Vec<_>>()));
    let tested =
        pairing.condition.as_ref().map(|condition| placed(&tested_picks(condition), &tested_layout(condition)));
    let port = |(picks, &layout): (&Vec<Pick>, &&Layout)| Port { layout: layout.clone(), picks: placed(picks, layout) };
    JoinSpec {
        left,
        right,
        left_in_order: pairing.in_order[0],
        right_in_order: pairing.in_order[1],
        right_name: pairing.right_name.clone(),
        rule: pairing.rule,
        compared: compared.iter().map(|cells| [0, 1].map(|side| inputs[side].place(&cells[side]))).collect(),
        condition: predicate.zip(tested),
        bounds: Bounds::new(inputs[0], inputs[1], pairing.low, pairing.high),
        ports: pairing.ports.iter().zip(outputs).map(port).collect(),
    }
}

fn tested_picks(condition: &PairCondition) -> Vec<Pick> {
    (0..condition.columns.len()).map(|column| Pick::of_pair(column, condition.left_columns)).collect()
}

/// The cell of one side that a cell of the output may be.
fn source(picks: &[Pick], slot: &Slot, side: usize) -> Option<Slot> {
    picks[slot.columns().start].sources()[side].map(|first| slot.starting_at(first))
}
