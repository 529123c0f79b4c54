//! A DataStage job as stages joined by links, whichever format it was read from.
//!
//! The model holds no password: readers drop those values before they get here.

use super::properties::Properties;
use crate::value::Type;

const ENDS_IN_FILE: &str = "ends_in_file";

/// An index into [`Design::links`].
pub type LinkId = usize;

/// What one export holds.
#[derive(Debug, Default)]
pub struct Export {
    pub jobs: Vec<Design>,
    pub skipped: Vec<Skipped>,
    pub containers: Vec<Design>,
    pub parameter_sets: Vec<ParameterSet>,
}

impl Export {
    pub fn skip(&mut self, name: &str, reason: &'static str) {
        self.skipped.push(Skipped { name: name.to_owned(), reason });
    }

    pub fn add_container(&mut self, container: Design) {
        self.skip(&container.name, "a shared container, converted inside the jobs that use it");
        self.containers.push(container);
    }
}

/// A job that gets no script.
#[derive(Debug)]
pub struct Skipped {
    pub name: String,
    pub reason: &'static str,
}

impl Skipped {
    pub const SEQUENCE: &'static str = "a job sequence";
    pub const SERVER_JOB: &'static str = "a server job";
}

/// A parallel job or a container.
#[derive(Clone, Debug, Default)]
pub struct Design {
    pub name: String,
    /// What Cloud Pak calls a container by.
    pub id: String,
    pub description: String,
    pub properties: Properties,
    pub parameters: Vec<Parameter>,
    /// The names of the parameter sets that it uses.
    pub parameter_sets: Vec<String>,
    /// The routines that run before and after it, without their arguments.
    pub subroutines: Vec<String>,
    /// Whether it dates from before version 8.5.
    pub legacy_nulls: bool,
    pub stages: Vec<Stage>,
    pub links: Vec<Link>,
}

impl Design {
    /// A Sequential File writes the columns that its link declares, whatever else has come along.
    pub fn end_propagation_at_files(&mut self) {
        for stage in self.stages.iter().filter(|stage| stage.kind == Stage::SEQUENTIAL_FILE) {
            stage.inputs.iter().for_each(|&id| self.links[id].receiving.add(ENDS_IN_FILE, "1"));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub name: String,
    /// DataStage's name for the stage type, such as `PxSort`.
    pub kind: String,
    pub properties: Properties,
    /// In link order.
    pub inputs: Vec<LinkId>,
    /// In link order.
    pub outputs: Vec<LinkId>,
    pub stage_variables: Vec<Variable>,
    pub loop_condition: Option<String>,
    pub loop_variables: Vec<Variable>,
}

impl Stage {
    pub const TRANSFORMER: &'static str = "CTransformerStage";
    pub const SEQUENTIAL_FILE: &'static str = "PxSequentialFile";
    pub const COPY: &'static str = "PxCopy";
    /// Its property `container` names a shared container, or `view` a local one. Each `argument` has a `value`.
    pub const CONTAINER: &'static str = "Container";
}

/// A link that crosses the edge of a container has no stage at one end.
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub name: String,
    pub role: Role,
    pub columns: Vec<Column>,
    /// The properties of the output pin.
    pub sending: Properties,
    /// The properties of the input pin.
    pub receiving: Properties,
}

impl Link {
    pub fn format_of(&self, column: &str) -> &str {
        self.columns.iter().find(|own| own.name == column).map_or("", |own| &own.format)
    }

    /// Whether columns that it does not declare flow along it too.
    pub fn propagates(&self) -> bool {
        (self.fills_by_name() && !self.receiving.flag(ENDS_IN_FILE)) || self.columns.is_empty()
    }

    /// Whether runtime column propagation fills a column that has no derivation.
    pub fn fills_by_name(&self) -> bool {
        self.receiving.flag("RTColumnProp")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Stream,
    Reference,
    Reject,
}

impl Role {
    /// From a number or a word, as the formats differ.
    pub fn parse(text: &str) -> Self {
        match text.to_ascii_lowercase().as_str() {
            "2" | "reference" => Self::Reference,
            "3" | "reject" => Self::Reject,
            _ => Self::Stream,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub name: String,
    /// `None` for a vector, a subrecord or a type that xfm lacks.
    pub ty: Option<Type>,
    pub nullable: bool,
    pub derivation: Option<String>,
    /// What a lookup matches this column with.
    pub key_expression: Option<String>,
    /// How a file or a generator treats it, as `quote=none, null_field=''`.
    pub format: String,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: String,
    pub ty: Option<Type>,
    pub initial: Option<String>,
    pub derivation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    /// `None` when the value is secret, is kept outside the export, or is left for the run to give.
    pub default: Option<String>,
}

impl Parameter {
    pub fn new(name: &str, ty: Type, default: &str, encrypted: bool) -> Self {
        let elsewhere = matches!(default, "$PROJDEF" | "PROJDEF" | "$ENV" | "$UNSET");
        let secret = encrypted || super::secrets::is_secret_name(name) || super::secrets::holds_secret(default);
        let is_unset = !ty.is_text() && default.trim().is_empty();
        Self { name: name.to_owned(), ty, default: (!elsewhere && !secret && !is_unset).then(|| default.to_owned()) }
    }

    /// Without the name of its set.
    pub fn own_name(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(_, member)| member)
    }
}

#[derive(Clone, Debug)]
pub struct ParameterSet {
    pub name: String,
    pub members: Vec<Parameter>,
}

/// The text, unless it is blank.
pub fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
