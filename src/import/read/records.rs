//! Turns the records that .dsx and XML exports share into the job model.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::sql_type::{SqlType, is_nested, parameter_type};
use crate::import::model::{
    Column, Design, Export, Link, LinkId, Parameter, ParameterSet, Role, Skipped, Stage, Variable, filled,
};
use crate::import::properties::Properties;
use crate::value::Type;

#[derive(Clone, Copy)]
pub enum Section {
    Job,
    SharedContainer,
    ParameterSets,
}

#[derive(Default)]
pub struct Record<'a> {
    pub fields: Vec<(&'a str, Cow<'a, str>)>,
    /// Each with the name of its collection.
    pub children: Vec<(&'a str, Record<'a>)>,
}

impl Record<'_> {
    /// "" when there is no such field.
    pub fn get(&self, name: &str) -> &str {
        self.fields.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }

    fn collection(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |(collection, _)| *collection == name).map(|(_, record)| record)
    }

    fn records(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().map(|(_, record)| record)
    }

    /// Whether its `OLEType` ends so. An XML export drops the leading C.
    fn is(&self, kind: &str) -> bool {
        self.get("OLEType").ends_with(kind)
    }

    fn pins(&self, side: &str) -> impl Iterator<Item = &str> {
        self.get(side).split('|').filter(|pin| !pin.is_empty())
    }

    /// The named fields of its own, then its `Properties` and `MetaBag`.
    fn properties(&self, own: &[&str]) -> Properties {
        let mut properties = Properties::default();
        own.iter().for_each(|name| properties.add(name, self.get(name)));
        for entry in self.collection("Properties").chain(self.collection("MetaBag")) {
            properties.add(entry.get("Name"), entry.get("Value"));
        }
        properties
    }

    fn sql_type(&self, scale: &str) -> Option<Type> {
        let extended = self.get("ExtendedPrecision") == "1";
        let (name, length, scale) = (self.get("SqlType"), self.get("Precision"), self.get(scale));
        SqlType { name, length, scale, unsigned: extended, microseconds: extended }.resolve()
    }
}

/// `version` is the header's `ServerVersion`.
pub fn add(section: Section, record: &Record, version: &str, export: &mut Export) {
    let name = record.get("Identifier");
    let root = record.records().find(|record| record.get("Identifier") == "ROOT");
    match (section, root) {
        (Section::ParameterSets, _) => export.parameter_sets.extend(
            record.records().map(|set| ParameterSet { name: set.get("Identifier").into(), members: parameters(set) }),
        ),
        (_, None) => export.skip(name, "incomplete: it has no ROOT record; export it again with its design"),
        (Section::SharedContainer, Some(root)) => export.add_container(design(record, root, version)),
        (Section::Job, Some(root)) => match root.get("JobType") {
            "3" => export.jobs.push(design(record, root, version)),
            "2" => export.skip(name, Skipped::SEQUENCE),
            "1" => export.skip(name, "a mainframe job"),
            _ => export.skip(name, Skipped::SERVER_JOB),
        },
    }
}

const PARAMETER_SET: &str = "13";

fn parameters(owner: &Record) -> Vec<Parameter> {
    let plain = owner.collection("Parameters").filter(|record| record.get("ParamType") != PARAMETER_SET);
    plain
        .map(|record| {
            let code = record.get("ParamType");
            Parameter::new(record.get("Name"), parameter_type(code), record.get("Default"), code == "1")
        })
        .collect()
}

fn design(job: &Record, root: &Record, version: &str) -> Design {
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    let sets = root.collection("Parameters").filter(|record| record.get("ParamType") == PARAMETER_SET);
    let mut design = Design {
        name: job.get("Identifier").to_owned(),
        description: root.get("Description").to_owned(),
        properties: root.properties(&["NLSMapName"]),
        parameters: parameters(root),
        parameter_sets: sets.map(|record| record.get("Name").to_owned()).collect(),
        subroutines: (["BeforeSubr", "AfterSubr"].iter())
            .filter_map(|when| root.get(when).split('\\').next().and_then(filled))
            .collect(),
        legacy_nulls: numbers.next().flatten().is_some_and(|major| (major, numbers.next().flatten()) < (8, Some(5))),
        ..Design::default()
    };
    let mut wiring = Wiring {
        records: job.records().map(|record| (record.get("Identifier"), record)).collect(),
        by_pin: HashMap::new(),
        by_name: HashMap::new(),
        links: Vec::new(),
    };
    let is_stage = |record: &&Record| record.is("Stage") || !record.get("StageType").is_empty();
    let owners = || job.records().filter(|record| is_stage(record) || record.is("ContainerView"));
    let outputs: Vec<_> = owners().map(|owner| wiring.send(owner)).collect();
    for (owner, outputs) in owners().zip(outputs) {
        let inputs = wiring.receive(owner);
        if is_stage(&owner) {
            design.stages.push(Stage { inputs, outputs, ..stage(owner, job) });
        }
    }
    design.links = wiring.links;
    design
}

/// Pairs output pins with input pins. A pin belongs to one link, however often it is listed.
struct Wiring<'a> {
    records: HashMap<&'a str, &'a Record<'a>>,
    by_pin: HashMap<&'a str, LinkId>,
    /// By the sending stage and the link's name, since version 7 names no partner pin.
    by_name: HashMap<(&'a str, &'a str), LinkId>,
    links: Vec<Link>,
}

impl<'a> Wiring<'a> {
    fn send(&mut self, owner: &'a Record) -> Vec<LinkId> {
        let mut outputs = Vec::new();
        for id in owner.pins("OutputPins") {
            let Some(pin) = self.records.remove(id) else { continue };
            self.by_pin.insert(id, self.links.len());
            self.by_name.insert((owner.get("Identifier"), pin.get("Name")), self.links.len());
            outputs.push(self.links.len());
            self.links.push(Link {
                name: pin.get("Name").to_owned(),
                role: if pin.get("ErrorPin") == "1" { Role::Reject } else { Role::Stream },
                columns: pin.collection("Columns").map(column).collect(),
                sending: pin_properties(pin, owner, &["Constraint", "Reject", "RowLimit"]),
                receiving: Properties::default(),
            });
        }
        outputs
    }

    fn receive(&mut self, owner: &'a Record) -> Vec<LinkId> {
        let mut inputs = Vec::new();
        for id in owner.pins("InputPins") {
            let Some(pin) = self.records.remove(id) else { continue };
            let partner = match pin.get("Partner").split_once('|') {
                Some((_, partner)) => self.by_pin.remove(partner),
                None => self.by_name.remove(&(pin.get("Partner"), pin.get("Name"))),
            };
            let id = partner.unwrap_or_else(|| {
                self.links.push(Link { name: pin.get("Name").to_owned(), ..Link::default() });
                self.links.len() - 1
            });
            let link = &mut self.links[id];
            link.receiving = pin_properties(pin, owner, &["LookupFail", "ConditionNotMet", "Condition"]);
            if link.role == Role::Stream {
                link.role = Role::parse(pin.get("LinkType"));
            }
            inputs.push(id);
        }
        inputs
    }
}

fn pin_properties(pin: &Record, owner: &Record, own: &[&str]) -> Properties {
    let mut properties = pin.properties(own);
    if owner.is("ContainerView") {
        properties.add("view", owner.get("Identifier"));
    } else if owner.is("ContainerStage") {
        let mapped = pin.fields.iter().filter(|(name, _)| name.contains("Link") && name.ends_with("Name"));
        mapped.for_each(|(_, name)| properties.add("inner", name));
    }
    properties
}

fn stage(record: &Record, job: &Record) -> Stage {
    let variables = |collection| record.collection(collection).map(variable).collect();
    let mut stage = Stage {
        name: record.get("Name").to_owned(),
        kind: filled(record.get("StageType")).unwrap_or_else(|| record.get("OLEType").to_owned()),
        properties: record.properties(&["NLSMapName", "SKKeySourceType", "InitialValue"]),
        stage_variables: variables("StageVars"),
        loop_condition: record.collection("LoopCondition").find_map(|record| filled(record.get("Expression"))),
        loop_variables: variables("LoopVars"),
        ..Stage::default()
    };
    for trigger in record.collection("Triggers") {
        stage.properties.add("trigger", trigger.get("Name"));
    }
    if record.is("ContainerStage") {
        stage.kind = Stage::CONTAINER.to_owned();
        describe_container(record, job, &mut stage.properties);
    }
    stage
}

fn describe_container(record: &Record, job: &Record, properties: &mut Properties) {
    properties.add("container", record.get("ContainerName"));
    let mentions = |view: &&Record| {
        view.get("Name") == record.get("Name") || record.fields.iter().any(|(_, value)| value == view.get("Identifier"))
    };
    if let Some(view) = job.records().filter(|view| view.is("ContainerView")).find(mentions) {
        properties.add("view", view.get("Identifier"));
    }
    for (_, argument) in record.children.iter().filter(|(collection, _)| collection.starts_with("Param")) {
        let mut details = Properties::default();
        ["Value", "Description", "Default"].iter().for_each(|field| details.add("value", argument.get(field)));
        properties.add_with("argument", argument.get("Name"), details);
    }
}

fn variable(record: &Record) -> Variable {
    Variable {
        name: record.get("Name").to_owned(),
        ty: record.sql_type("ColScale"),
        initial: filled(record.get("InitialValue")),
        derivation: filled(record.get("Expression")),
    }
}

fn column(record: &Record) -> Column {
    let is_nested = is_nested(record.get("LevelNo"), record.get("Occurs")) || record.get("OccursVarying") == "1";
    Column {
        name: record.get("Name").to_owned(),
        ty: record.sql_type("Scale").filter(|_| !is_nested),
        nullable: record.get("Nullable") != "0",
        derivation: filled(record.get("Derivation")),
        key_expression: filled(record.get("KeyExpression")),
        format: record.get("APTFieldProp").to_owned(),
    }
}
