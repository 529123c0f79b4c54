//! Writes a job as rough script text, one stage at a time.
//!
//! A stage either converts or is marked `unsupported`. Files then stand in for its links, so that the stages after
//! it still compile and can be tested.

mod aggregator;
mod change_capture;
mod connector;
mod environment;
mod file_format;
mod filter;
mod generator;
mod join;
mod lookup;
mod mapping;
mod modify;
mod ordering;
mod outputs;
mod parameters;
mod paths;
mod plan;
mod routing;
mod rows;
mod script;
mod sequential_file;
mod settings;
mod transformer;
mod unknown;
mod where_clause;

use std::fmt::Display;

pub use paths::file_name;
pub use script::{Gap, Names, Refusals, Script, Site};

use super::model::{Design, Link, LinkId, ParameterSet, Role, Stage};
use parameters::Parameters;
use plan::Plan;
use rows::Rows;
use script::Name;

/// Matching columns by name takes time that grows with the square of this.
const MAX_COLUMNS: usize = 10_000;

type Converted = Result<(), Gap>;

/// Whatever is in `refusals` is marked as unsupported, and not tried again.
pub fn convert(design: &Design, sets: &[&ParameterSet], refusals: &Refusals) -> Script {
    let plan = Plan::of(design);
    let mut link_names = Names::default();
    let mut transformer_names = Names::default();
    let mut name_transformer =
        |stage: &Stage| (stage.kind == Stage::TRANSFORMER).then(|| transformer_names.unique(&stage.name));
    let mut converter = Converter {
        design,
        plan: &plan,
        refusals,
        script: Script::default(),
        parameters: Parameters::of(design, sets),
        files: paths::Files::default(),
        names: design.links.iter().map(|link| link_names.unique(&link.name)).collect(),
        written_names: Vec::new(),
        link_names,
        original_transformers: design.stages.iter().map(&mut name_transformer).collect(),
        transformer_names,
        rows: vec![None; design.links.len()],
        index: 0,
        expressions: 0,
    };
    converter.name_unsorted_links();
    plan.stages.iter().for_each(|&index| converter.convert_stage(index));

    let mut script = Script::default();
    script.comment(&format!("{}, imported from DataStage.\n{}", design.name, design.description));
    script.blank_line();
    mark_job_settings(design, &mut script);
    converter.parameters.all().for_each(|parameter| environment::report(parameter, &mut script));
    script.blank_line();
    converter.parameters.declare(refusals, &mut script);
    script.append(converter.script);
    script
}

fn mark_job_settings(design: &Design, script: &mut Script) {
    let mut mark = |blocker: &str, detail: String| script.unsupported(Site::Job, "the job", Gap::new(blocker, detail));
    if design.stages.is_empty() {
        mark("an unfinished design", "it has no stages".into());
    }
    for routine in &design.subroutines {
        mark("a routine before or after the job", format!("it calls {routine} before or after it runs"));
    }
    for (property, usual, what) in [
        ("PXDateFormat=", "%yyyy-%mm-%dd", "date format"),
        ("PXTimeFormat=", "%hh:%nn:%ss", "time format"),
        ("PXTimeStampFormat=", "%yyyy-%mm-%dd %hh:%nn:%ss", "timestamp format"),
        ("PXDecimalSeparator=", ".", "decimal separator"),
    ] {
        if let Some(own) = design.properties.get(property).filter(|own| own.trim_matches(['\'', '"']) != usual) {
            mark("a job's own default format", format!("its default {what} is {own}; give it in each file and call"));
        }
    }
}

struct Converter<'a> {
    design: &'a Design,
    plan: &'a Plan,
    refusals: &'a Refusals,
    script: Script,
    parameters: Parameters,
    files: paths::Files,
    /// The script's name for each link of the design.
    names: Vec<Name>,
    /// The name that its stage writes each link under, which differs where a sort on the link takes the name.
    written_names: Vec<Name>,
    link_names: Names,
    /// For each Transformer of the design, its name in the script.
    original_transformers: Vec<Option<Name>>,
    transformer_names: Names,
    /// What each link carries, once its stage is written.
    rows: Vec<Option<Rows>>,
    /// The stage being converted, and how many of its expressions are done.
    index: usize,
    expressions: usize,
}

impl<'a> Converter<'a> {
    fn convert_stage(&mut self, index: usize) {
        (self.index, self.expressions) = (index, 0);
        self.script.blank_line();
        let mark = self.script.mark();
        let outcome = match self.refusals.get(&self.site()) {
            Some(gap) => Err(gap.clone()),
            None => self.inputs().and_then(|inputs| self.dispatch(inputs)),
        };
        if let Err(gap) = outcome {
            self.script.go_back(mark);
            self.stand_in(gap);
        }
    }

    fn dispatch(&mut self, inputs: Vec<Rows>) -> Converted {
        let stage = self.stage();
        let only = || match inputs.as_slice() {
            [input] => Ok(input.clone()),
            _ => Err(Gap::unfinished(format!("it has {} input links, not one", inputs.len()))),
        };
        let needs_links = stage.kind != Stage::CONTAINER && !stage.kind.starts_with("PxSurrogateKey");
        if stage.inputs.is_empty() && stage.outputs.is_empty() && needs_links {
            return Err(Gap::new("a stage with no links", "it has no links"));
        }
        for (_, link) in self.outputs() {
            if link.columns.len() > MAX_COLUMNS {
                return Err(Gap::new("too many columns", format!("{} has more than {MAX_COLUMNS} columns", link.name)));
            }
            if link.sending.flag("unordered") {
                self.note(&format!("the export does not give the order of the columns of {}", link.name));
            }
        }
        self.report_unknown_properties();
        match stage.kind.as_str() {
            Stage::TRANSFORMER => self.transformer(&only()?),
            Stage::COPY => self.copy(&only()?),
            "PxPeek" => self.peek(&only()?),
            Stage::SEQUENTIAL_FILE if inputs.is_empty() => self.read_file(),
            Stage::SEQUENTIAL_FILE => self.write_file(&only()?),
            "PxSort" => self.sort_stage(&only()?),
            "PxRemDup" => self.remove_duplicates(only()?),
            "PxHead" => self.head(&only()?),
            "PxSample" => self.sample(&only()?),
            "PxFunnel" => self.funnel(inputs),
            "PxFilter" => self.filter(&only()?),
            "PxSwitch" => self.switch(&only()?),
            "PxJoin" => self.join(inputs),
            "PxMerge" => self.merge(inputs),
            "PxLookup" => self.lookup(inputs),
            "PxAggregator" => self.aggregator(only()?),
            "PxChangeCapture" => self.change_capture(&inputs),
            "PxModify" => self.modify(&only()?),
            "PxRowGenerator" => self.row_generator(),
            "PxColumnGenerator" => self.column_generator(&only()?),
            "PxSurrogateKeyGenerator" | "PxSurrogateKeyGeneratorN" => self.surrogate_keys(only().ok()),
            Stage::CONTAINER => {
                let [name, problem] = ["container", "problem"].map(|name| stage.properties.get(name));
                let problem = problem.unwrap_or_default();
                let detail = format!("the container {} {problem}", name.unwrap_or(&stage.name));
                Err(Gap::new(format!("a container that {problem}"), detail))
            }
            _ if connector::is_connector(stage) => self.connector(&inputs),
            kind => Err(Gap::new(format!("the stage {kind}"), format!("xfm has no {kind} stage"))),
        }
    }

    fn stand_in(&mut self, gap: Gap) {
        let stage = self.stage();
        self.script.unsupported(self.site(), &stage.name, gap);
        if !stage.inputs.is_empty() || !stage.outputs.is_empty() {
            self.script.comment("Files stand in for its links.");
        }
        if stage.kind == Stage::TRANSFORMER {
            plan::expressions(stage, self.design).for_each(|text| self.script.comment(&format!("  {text}")));
        }
        for &id in &stage.inputs {
            let written = self.rows[id].clone().filter(|rows| rows.link == self.written_names[id]);
            written.inspect(|rows| self.csv_target(rows));
        }
        stage.outputs.iter().for_each(|&id| self.csv_source(id));
    }

    /// The rows that the stage receives, after any sorts on its links.
    fn inputs(&mut self) -> Result<Vec<Rows>, Gap> {
        let mut inputs = Vec::new();
        for &id in &self.stage().inputs {
            let link = &self.design.links[id];
            let rows = self.rows[id].clone();
            let rows = rows.ok_or_else(|| Gap::unfinished(format!("no stage before it writes {}", link.name)))?;
            inputs.push(Rows { origin: link.name.clone(), ..self.sort_on_link(id, rows)? });
        }
        Ok(inputs)
    }

    fn stage(&self) -> &'a Stage {
        &self.design.stages[self.index]
    }

    fn outputs(&self) -> impl Iterator<Item = (LinkId, &'a Link)> + use<'a> {
        let design = self.design;
        self.stage().outputs.iter().map(move |&id| (id, &design.links[id]))
    }

    /// The stage's one output link that is not for rejects, and its reject links.
    fn main_output(&self) -> Result<(LinkId, Vec<LinkId>), Gap> {
        let mut outputs = self.stage().outputs.clone();
        let main = outputs.iter().position(|&id| self.design.links[id].role != Role::Reject).unwrap_or(0);
        match outputs.is_empty() {
            true => Err(Gap::unfinished("it has no output link")),
            false => Ok((outputs.remove(main), outputs)),
        }
    }

    fn only_output(&self) -> Result<LinkId, Gap> {
        match self.main_output()? {
            (main, others) if others.is_empty() => Ok(main),
            _ => Err(self.no_counterpart("a second output link")),
        }
    }

    fn reader_of(&self, id: LinkId) -> Option<&'a Stage> {
        self.plan.readers[id].map(|index| &self.design.stages[index])
    }

    /// A new link between two statements that one stage needs.
    fn helper_link(&mut self, base: &str, purpose: &str) -> Name {
        self.link_names.unique(&format!("{base}_{purpose}"))
    }

    fn site(&self) -> Site {
        Site::Stage(self.index)
    }

    fn line(&mut self, text: impl Display) {
        self.script.line(self.site(), text);
    }

    fn note(&mut self, text: &str) {
        self.script.note(&self.stage().name, text);
    }

    /// Makes a note, unless the stage was set to run in one partition.
    fn note_partitioning(&mut self, what: &str) {
        if !self.stage().properties.is("Execmode", "seq") {
            self.note(&format!("DataStage {what} in each partition; xfm gives the result of one partition"));
        }
    }

    fn no_counterpart(&self, what: impl Display) -> Gap {
        Gap::setting(&self.stage().kind, what)
    }

    /// Fails if the stage has any of these properties.
    fn refuse_settings(&self, properties: &super::properties::Properties, names: &[&str]) -> Converted {
        match names.iter().find(|name| properties.flag(name)) {
            Some(name) => Err(self.no_counterpart(format_args!("its property {name}"))),
            None => Ok(()),
        }
    }
}
