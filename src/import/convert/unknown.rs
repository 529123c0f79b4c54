//! Finds the properties of a stage that no converter reads, so that none is dropped without a word.

use std::collections::BTreeSet;

use super::Converter;
use super::script::{Gap, list};
use crate::import::model::Stage;
use crate::import::properties::Properties;

/// They are for the designer's screens, the compiler or speed, or are read for every stage and link.
const COMMON: &str = "allow_column_mapping buf_* BufFreeRun BufMode coll_type collation_sequence combinability db2* \
    description disk_write_inc DiskWriteInc enableFlowAcpControl Execmode hide* inner input_count inputcol \
    InputlinkOrderingList inputName is_reject_output isInputLink linkStateProps max_mem_buf_size MaxMemBufSize \
    NLSMapName operator output_count OutputlinkOrderingList outputName Part/Col preserve queue_upper_size \
    QueueUpperSize RTColumnProp Schema show* valueDerivation";

const TRANSFORMER: &str = "BlockSize BlockSizeSelectedType InitialValue JobParameterNames LoopVarsMaximised \
    MaxLoopIterations OldNullHandling SKKeySourceType StageVarsMinimised SurKeyStateFile trigger Triggers TrxClassName \
    ValidationStatus";
const TRANSFORMER_OUTPUT: &str = "Constraint Reject RowLimit SortOrderPreserved";
const FILE_PIN: &str = "append-overwrite currentOutputLinkType dataAssetName dateOption ends_in_file fieldOption file \
    file_format file_location filepattern filter first firstLineColumnNames keepPartitions keyCols* maxFileSize \
    missingFile nocleanup outputAcpShouldHide part_* perform_sort* readers recLevelOption recordNumberField \
    registerDataAsset rejects reportProgress rowNumberField schemafile SchemaFormat selection SeqSort Sort SortAdv \
    sourceNameField timeOption timestampOption writemethod ConditionNotMet LookupFail";
const KEY: &str = "asc-desc ci-cs ebcdic key nulls nullsposition sorted-clustered";

/// The properties that are read, or that change no row. `None` for a stage that is marked whole, or that files stand in for.
fn known(kind: &str) -> Option<&'static str> {
    Some(match kind {
        Stage::TRANSFORMER => TRANSFORMER,
        Stage::SEQUENTIAL_FILE => "",
        Stage::COPY => "force",
        "PxAggregator" => "countField decimal key method nul_res preserveType reduce rereduce selection vardiv weight",
        "PxChangeCapture" => {
            "codeField copyCode deleteCode doStats editCode excludeKey excludeValue insertCode keepCopy-dropCopy \
            keepDelete-dropDelete keepEdit-dropEdit keepInsert-dropInsert key selection value"
        }
        "PxColumnGenerator" => "schemafile selection",
        "PxFilter" => "first reject where",
        "PxFunnel" | "PxJoin" => "key",
        "PxHead" => "all nrecs part period selection skip",
        "PxLookup" => {
            "compileopt hasPrimaryLink keyRfLink* linkopt LookupOperator primaryKey* referenceLinks* RefKeysUsed \
            TrxClassName"
        }
        "PxMerge" => {
            "dropBadMasters-keepBadMasters key nowarnBadMasters-warnBadMasters nowarnBadUpdates-warnBadUpdates"
        }
        "PxModify" => "endingquote modifyspec",
        "PxRemDup" => "keep key",
        "PxRowGenerator" => "records",
        "PxSample" => "maxoutputrows percent sample seed selection",
        "PxSort" => "flagCluster flagKey key memory stable stats unique",
        "PxSwitch" => "case discard ifNotFound key selection",
        _ => return None,
    })
}

/// A name in the list that ends in `*` stands for all that begin so.
fn is_among(names: &str, name: &str) -> bool {
    let name = name.strip_suffix("Properties").unwrap_or(name);
    names
        .split(' ')
        .any(|known| known.strip_suffix('*').map_or(known.eq_ignore_ascii_case(name), |start| name.starts_with(start)))
}

/// Each name that is set, with the names inside it.
fn unknown<'a>(properties: &'a Properties, known: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    // A stage's own `Constraint` says which machines run it.
    let is_placement = |value: &str| ["nodepool", "nodemap", "resourcepool"].iter().any(|word| value.starts_with(word));
    let names =
        properties.iter().filter(move |property| property.is_set() && !is_placement(&property.value)).map(|property| {
            match &*property.name {
                Properties::STRUCTURE => (&*property.value, property.details.get("members").unwrap_or_default()),
                name => (name, ""),
            }
        });
    names.filter(move |(name, _)| !is_among(COMMON, name) && !is_among(known, name))
}

/// Whether the reader found the loop or the variables that a Cloud Pak flow has under this name.
fn is_read(stage: &Stage, name: &str) -> bool {
    match &*name.to_ascii_lowercase().replace('_', "") {
        "stagevariables" => !stage.stage_variables.is_empty(),
        "loopvariables" => stage.loop_condition.is_some() && !stage.loop_variables.is_empty(),
        name => name.contains("loopcondition") && stage.loop_condition.is_some(),
    }
}

fn mentions_logic(names: &str) -> bool {
    let names = names.to_ascii_lowercase();
    ["loop", "variable", "vars", "constraint", "derivation"].iter().any(|word| names.contains(word))
}

impl Converter<'_> {
    /// Only names are repeated, since a value may be a password.
    pub(super) fn report_unknown_properties(&mut self) {
        let stage = self.stage();
        let Some(known) = known(&stage.kind) else { return };
        let mut found: BTreeSet<_> = unknown(&stage.properties, known).collect();
        found.extend(stage.properties.all("key").flat_map(|key| unknown(&key.details, KEY)));
        if stage.kind == Stage::SEQUENTIAL_FILE {
            let written = stage.inputs.first().map(|&id| &self.design.links[id].receiving);
            let pins = written.into_iter().chain(self.outputs().map(|(_, link)| &link.sending));
            found.extend(pins.flat_map(|pin| unknown(pin, FILE_PIN)));
        }
        if stage.kind == Stage::TRANSFORMER {
            found.extend(self.outputs().flat_map(|(_, link)| unknown(&link.sending, TRANSFORMER_OUTPUT)));
            found.retain(|(name, _)| !is_read(stage, name));
            for (name, _) in found.extract_if(.., |(name, members)| mentions_logic(name) || mentions_logic(members)) {
                let detail = format!("xfm cannot read its property {name}, which may hold logic");
                self.script.unsupported(self.site(), &stage.name, Gap::new("an unknown part of a Transformer", detail));
            }
        }
        if !found.is_empty() {
            let names = list(found.iter().map(|(name, _)| name), ", ");
            self.note(&format!("xfm does not know, and has left out, what it sets with {names}"));
        }
    }
}
