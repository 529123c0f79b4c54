//! Takes a checked group from columns to cells.

use crate::check::graph::Group;
use crate::operations::Aggregate;
use crate::rows::{Layout, Slot};
use crate::stages::Keyed;
use crate::stages::group::{GroupSpec, Take};

/// What it needs of its input.
pub fn demand(group: &Group, output: &Layout) -> Vec<Slot> {
    let copied = output.slots.iter().filter(|slot| aggregate_in(slot, group, output).is_none()).cloned();
    let arguments = group.aggregates.iter().filter_map(|aggregate| aggregate.column);
    copied.chain(group.keys.iter().map(|key| key.column).chain(arguments).map(Slot::Value)).collect()
}

pub fn spec(group: &Group, input: &Layout, output: &Layout) -> GroupSpec {
    let take = |slot| aggregate_in(slot, group, output).map_or_else(|| Take::Input(input.place(slot)), Take::Aggregate);
    let placed = |aggregate: &Aggregate| Aggregate {
        column: aggregate.column.map(|column| input.place(&Slot::Value(column))),
        ..aggregate.clone()
    };
    GroupSpec {
        input: Keyed::new(input, &group.keys),
        in_order: group.in_order,
        keep: group.keep,
        aggregates: group.aggregates.iter().map(placed).collect(),
        output: output.clone(),
        takes: output.slots[1..].iter().map(take).collect(),
    }
}

fn aggregate_in(slot: &Slot, group: &Group, output: &Layout) -> Option<usize> {
    let Slot::Value(column) = slot else { return None };
    column.checked_sub(output.columns.len() - group.aggregates.len())
}
