//! What a transformer needs of its input rows, given what is needed of its output rows.

use crate::check::graph::{Output, Transformer};
use crate::check::typed::{Kind, System};
use crate::rows::{Layout, Slot};

/// `outputs` has the layout of each link, the reject link's last.
pub fn demand(transformer: &Transformer, outputs: &[&Layout]) -> Vec<Slot> {
    let read = transformer.computed().filter_map(|expr| match expr.kind {
        Kind::Column(column) | Kind::System(System::NextValue(column)) => Some(column),
        _ => None,
    });
    let keys = transformer
        .groupings
        .iter()
        .flat_map(|grouping| &grouping.keys)
        .chain(&transformer.row_key)
        .map(|key| key.column);
    let links = transformer.all_outputs().zip(outputs);
    let copied = links.flat_map(|(output, layout)| layout.slots.iter().filter_map(|slot| copied_slot(output, slot)));
    read.chain(keys).map(Slot::Value).chain(copied).collect()
}

/// The cell of the input row that a cell of the output row is, unless it is computed.
pub fn copied_slot(output: &Output, slot: &Slot) -> Option<Slot> {
    let source = |column: usize| output.fields[column].1.copied_column();
    match slot {
        Slot::Origin => Some(Slot::Origin),
        Slot::Value(column) => source(*column).map(Slot::Value),
        Slot::Spelled(columns) => source(columns.start).map(|first| Slot::Spelled(first..first + columns.len())),
    }
}
