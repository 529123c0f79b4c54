//! Builds small .dsx exports, so that a test shows a design and not its hundreds of lines.

use std::fmt::Write;

/// Properties that a .dsx keeps on the pin's record itself.
const OWN_FIELDS: &[&str] = &[
    "Constraint",
    "Reject",
    "RowLimit",
    "ErrorPin",
    "LinkType",
    "LookupFail",
    "ConditionNotMet",
    "Condition",
    "InnerLinkName",
];

#[derive(Default)]
pub struct Design {
    name: String,
    root: String,
    stages: Vec<Stage>,
    pins: Vec<String>,
    /// Sections that follow the job.
    rest: String,
}

#[derive(Default)]
struct Stage {
    name: String,
    body: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

fn field(name: &str, value: &str) -> String {
    format!("{name} \"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\(A)"))
}

fn member(collection: &str, fields: &[(&str, &str)]) -> String {
    let fields: String = fields.iter().map(|(name, value)| field(name, value)).collect();
    format!("{collection} \"C\"\nBEGIN DSSUBRECORD\n{fields}END DSSUBRECORD\n")
}

/// A value with `;` is a list. Each item may have details after `|`, as in `Pay|asc\desc=desc; Id`.
fn property(name: &str, value: &str) -> String {
    if OWN_FIELDS.contains(&name) {
        return field(name, value);
    }
    if !value.contains([';', '|']) {
        return member("Properties", &[("Name", name), ("Value", value)]);
    }
    let mut list = String::from("\u{2}\u{2}0");
    for mut parts in value.split(';').map(|item| item.trim().split('|')) {
        write!(list, "\u{1}\u{3}{name}\u{2}{}\u{2}0", parts.next().unwrap()).unwrap();
        parts.for_each(|detail| write!(list, "\u{1}\u{3}\u{3}{}\u{2}0", detail.replacen('=', "\u{2}", 1)).unwrap());
    }
    member("Properties", &[("Name", name), ("Value", &list)])
}

/// `Name type[(length[,scale])][?] [{format}] [<- key expression] [= derivation]`, where `?` is nullable.
fn column(collection: &str, text: &str) -> String {
    let (text, derivation) = text.split_once(" = ").unwrap_or((text, ""));
    let (text, key) = text.split_once(" <- ").unwrap_or((text, ""));
    let (text, format) = text.strip_suffix('}').and_then(|text| text.split_once(" {")).unwrap_or((text, ""));
    let mut words = text.trim_end_matches(['?', ')']).split([' ', '(', ',']);
    let [name, ty, length, scale] = [(); 4].map(|()| words.next().unwrap_or("0"));
    let codes =
        [("char", "1"), ("decimal", "3"), ("int", "4"), ("double", "8"), ("date", "9"), ("text", "12"), ("raw", "-3")];
    let code = codes.iter().find(|(known, _)| *known == ty).unwrap().1;
    let common = [("Name", name), ("SqlType", code), ("Precision", length)];
    let own = match collection {
        "Columns" => vec![
            ("Scale", scale),
            ("Nullable", if text.ends_with('?') { "1" } else { "0" }),
            ("APTFieldProp", format),
            ("KeyExpression", key),
            ("Derivation", derivation),
        ],
        _ => vec![("ColScale", scale), ("InitialValue", key), ("Expression", derivation)],
    };
    member(collection, &[&common[..], &own].concat())
}

impl Design {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn job_field(mut self, name: &str, value: &str) -> Self {
        self.root += &field(name, value);
        self
    }

    pub fn parameter(mut self, name: &str, code: &str, default: &str) -> Self {
        self.root += &member("Parameters", &[("Name", name), ("ParamType", code), ("Default", default)]);
        self
    }

    /// Each member is a name, a type code and a default.
    pub fn parameter_set(mut self, name: &str, members: &[[&str; 3]]) -> Self {
        let member = |[name, code, default]: &[&str; 3]| {
            member("Parameters", &[("Name", name), ("ParamType", code), ("Default", default)])
        };
        let members: String = members.iter().map(member).collect();
        self.rest += &format!(
            "BEGIN DSPARAMETERSETS\nBEGIN DSRECORD\nIdentifier \"{name}\"\n{members}END DSRECORD\nEND DSPARAMETERSETS\n"
        );
        self.parameter(name, "13", "(As pre-defined)")
    }

    pub fn shared_container(mut self, container: Self) -> Self {
        self.rest += &container.section("DSSHAREDCONTAINER");
        self
    }

    /// `Container` stands for a container, and `View` for its edge.
    pub fn stage(mut self, name: &str, kind: &str, properties: &[(&str, &str)]) -> Self {
        let mut body = match kind {
            "Container" => field("OLEType", "CContainerStage"),
            "View" => field("OLEType", "CContainerView"),
            _ => field("OLEType", "CCustomStage") + &field("StageType", kind),
        };
        for (name, value) in properties {
            body += &match name.strip_prefix("argument ") {
                Some(name) => member("ParamValues", &[("Name", name), ("Description", value)]),
                None if kind == "Container" => field(name, value),
                None => property(name, value),
            };
        }
        self.stages.push(Stage { name: name.to_owned(), body, ..Stage::default() });
        self
    }

    /// Variables are written like columns, with the initial value after `<-`.
    pub fn transformer(self, name: &str, variables: &[&str]) -> Self {
        self.stage(name, "CTransformerStage", &[]).variables("StageVars", variables)
    }

    pub fn looping(mut self, condition: &str, variables: &[&str]) -> Self {
        self.stages.last_mut().unwrap().body +=
            &member("LoopCondition", &[("Name", "$LoopCondition"), ("Expression", condition)]);
        self.variables("LoopVars", variables)
    }

    fn variables(mut self, collection: &str, variables: &[&str]) -> Self {
        self.stages.last_mut().unwrap().body.extend(variables.iter().map(|text| column(collection, text)));
        self
    }

    /// `route` is `Sender > link > Receiver`. An end that names no stage gets a Data Set, and so `link.csv`.
    pub fn link(mut self, route: &str, columns: &[&str]) -> Self {
        let [from, name, to] = route.split(" > ").collect::<Vec<_>>()[..] else { panic!("not a route: {route}") };
        let number = self.pins.len();
        for (stage, own, partner) in [(from, number, number + 1), (to, number + 1, number)] {
            if self.stages.iter().all(|known| known.name != stage) {
                self = self.stage(stage, "PxDataSet", &[]);
            }
            let stage = self.stages.iter_mut().find(|known| known.name == stage).unwrap();
            if own == number { &mut stage.outputs } else { &mut stage.inputs }.push(format!("P{own}"));
            self.pins.push(
                field("Identifier", &format!("P{own}"))
                    + &field("Name", name)
                    + &field("Partner", &format!("S|P{partner}")),
            );
        }
        self.pins[number].extend(columns.iter().map(|text| column("Columns", text)));
        self
    }

    /// A property of the last link's output pin.
    pub fn sending(mut self, name: &str, value: &str) -> Self {
        *self.pins.iter_mut().nth_back(1).unwrap() += &property(name, value);
        self
    }

    /// A property of the last link's input pin.
    pub fn receiving(mut self, name: &str, value: &str) -> Self {
        *self.pins.last_mut().unwrap() += &property(name, value);
        self
    }

    fn section(&self, kind: &str) -> String {
        let root = field("Identifier", "ROOT") + &field("JobType", "3") + &self.root;
        let stages = self.stages.iter().enumerate().map(|(number, Stage { name, body, inputs, outputs })| {
            let pins = field("InputPins", &inputs.join("|")) + &field("OutputPins", &outputs.join("|"));
            field("Identifier", &format!("V{number}")) + &field("Name", name) + &pins + body
        });
        let records = [root].into_iter().chain(stages).chain(self.pins.iter().cloned());
        let records: String = records.map(|record| format!("BEGIN DSRECORD\n{record}END DSRECORD\n")).collect();
        format!("BEGIN {kind}\n{}{records}END {kind}\n", field("Identifier", &self.name))
    }

    pub fn dsx(&self) -> String {
        format!(
            "BEGIN HEADER\nCharacterSet \"CP1252\"\nServerVersion \"11.7\"\nEND HEADER\n{}{}",
            self.section("DSJOB"),
            self.rest
        )
    }
}
