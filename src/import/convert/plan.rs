//! The order in which a job's stages are written, and what each link needs to know of the stages after it.

use crate::import::expression::words;
use crate::import::model::{Design, LinkId, Stage};

pub struct Plan {
    /// Sources first and targets last; otherwise each stage comes after those that feed it.
    pub stages: Vec<usize>,
    /// The stage that reads each link.
    pub readers: Vec<Option<usize>>,
    /// Whether the order of a link's rows can change a value further on.
    pub order_matters: Vec<bool>,
}

impl Plan {
    pub fn of(design: &Design) -> Self {
        let mut readers = vec![None; design.links.len()];
        let mut is_written = vec![false; design.links.len()];
        for (index, stage) in design.stages.iter().enumerate() {
            stage.inputs.iter().for_each(|&id| readers[id] = Some(index));
            stage.outputs.iter().for_each(|&id| is_written[id] = true);
        }
        let mut missing: Vec<usize> =
            design.stages.iter().map(|stage| stage.inputs.iter().filter(|&&id| is_written[id]).count()).collect();
        let mut stages: Vec<usize> = (0..design.stages.len()).filter(|&index| missing[index] == 0).collect();
        let mut ready = Vec::new();
        let mut release = |index: usize, ready: &mut Vec<usize>| {
            for reader in design.stages[index].outputs.iter().rev().filter_map(|&id: &LinkId| readers[id]) {
                missing[reader] -= 1;
                ready.extend((missing[reader] == 0).then_some(reader));
            }
        };
        stages.iter().rev().for_each(|&source| release(source, &mut ready));
        // Depth first, so that the stages of one branch stay together.
        while let Some(index) = ready.pop() {
            stages.push(index);
            release(index, &mut ready);
        }
        // What is left is in a cycle, and fails for want of an input.
        stages.extend((0..design.stages.len()).filter(|&index| missing[index] > 0));
        stages.sort_by_key(|&index| design.stages[index].outputs.is_empty());

        let mut order_matters = vec![false; design.links.len()];
        for stage in stages.iter().rev().map(|&index| &design.stages[index]) {
            let passes_order_on = stage.kind != "PxAggregator" && stage.outputs.iter().any(|&id| order_matters[id]);
            let matters = passes_order_on || depends_on_order(stage, design);
            stage.inputs.iter().for_each(|&id| order_matters[id] = matters);
        }
        Self { stages, readers, order_matters }
    }
}

fn depends_on_order(stage: &Stage, design: &Design) -> bool {
    match stage.kind.as_str() {
        Stage::TRANSFORMER => carries_state(stage, design),
        "PxSort" => stage.properties.flag("unique") || stage.properties.all("key").any(super::ordering::is_presorted),
        kind => matches!(kind, "PxHead" | "PxRemDup") || kind.starts_with("PxSurrogateKey"),
    }
}

/// Whether a Transformer's result for one row can depend on other rows, or on the partition.
pub fn carries_state(stage: &Stage, design: &Design) -> bool {
    const STATEFUL: &str = "@INROWNUM @OUTROWNUM @PARTITIONNUM @NUMPARTITIONS GetPartitionNum GetNumOfPartitions \
        LastRow LastRowInGroup SaveInputRecord NextSurrogateKey";
    let mut assigned_later = hashbrown::HashSet::new();
    let reads_last_row = stage.stage_variables.iter().rev().any(|variable| {
        let Some(derivation) = &variable.derivation else { return false };
        assigned_later.insert(variable.name.as_str());
        words(derivation).any(|word| assigned_later.contains(word))
    });
    reads_last_row
        || (expressions(stage, design).filter(|text| text.contains(['@', '('])).flat_map(words))
            .any(|word| STATEFUL.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
}

/// Every expression of a Transformer.
pub fn expressions<'a>(stage: &'a Stage, design: &'a Design) -> impl Iterator<Item = &'a str> {
    let variables = stage.stage_variables.iter().chain(&stage.loop_variables);
    let outputs = || stage.outputs.iter().map(|&id| &design.links[id]);
    (variables.flat_map(|variable| variable.initial.iter().chain(&variable.derivation)))
        .chain(&stage.loop_condition)
        .chain(outputs().flat_map(|link| &link.columns).flat_map(|column| &column.derivation))
        .map(String::as_str)
        .chain(outputs().filter_map(|link| link.sending.get("Constraint")))
}
