//! Shares a run's memory out among the stages that hold rows, so that together they keep within it.

use crate::check::Graph;
use crate::check::graph::NodeKind;
use crate::flow::Resources;
use crate::stages::Room;

/// Rows that only wait go to disk and back at little cost, so they all get this fraction, on top of the shares.
const WAITING_PARTS: usize = 8;

pub struct Shares {
    /// For a sort, a group or a profile.
    pub stage: Resources,
    /// For a pairing that has to spill. All pairings together have one share, since most need little.
    pub pairing: Resources,
    /// For the pairings' hash tables, which take what they need of it as they come.
    pub tables: Room,
    /// For a funnel, or a link that waits for a stage's other inputs.
    pub waiting: Resources,
}

impl Shares {
    pub fn new(graph: &Graph, resources: Resources) -> Self {
        let pairings = count(graph, |kind| matches!(kind, NodeKind::Pairing(_)));
        let others = count(graph, |kind| match kind {
            NodeKind::Group(group) => !group.in_order,
            kind => matches!(kind, NodeKind::Sort(_) | NodeKind::Profile(_)),
        });
        let stage = resources.divided((others + pairings.min(1)).max(1));
        let waiters = pairings + count(graph, |kind| matches!(kind, NodeKind::Funnel));
        Self {
            stage,
            pairing: stage.divided(pairings.max(1)),
            tables: Room::new(stage.memory / 4 * 3),
            waiting: resources.divided(WAITING_PARTS * waiters.max(1)),
        }
    }
}

fn count(graph: &Graph, wanted: impl Fn(&NodeKind) -> bool) -> usize {
    graph.nodes.iter().filter(|node| wanted(&node.kind)).count()
}
