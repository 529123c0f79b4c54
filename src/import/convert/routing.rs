//! The stages that only move rows about: Copy, Peek and Funnel.

use super::mapping::Mapping;
use super::outputs::Route;
use super::rows::Rows;
use super::script::{Gap, With, list};
use super::{Converted, Converter};
use crate::import::model::{LinkId, Stage};

impl<'a> Converter<'a> {
    /// An output that changes no column collapses into the input link.
    pub(super) fn copy(&mut self, input: &Rows) -> Converted {
        if self.stage().outputs.is_empty() {
            self.script.comment(&format!("{} discarded these rows.", self.stage().name));
            self.csv_target(input);
        }
        let offers = input.offers();
        let mut routes = Vec::new();
        for (id, link) in self.outputs() {
            let mapping = Mapping::of(link, &offers, std::slice::from_ref(input))?;
            self.rows[id] = self.without_mapping(&mapping, input, id).filter(|_| self.can_collapse(id, input));
            if self.rows[id].is_none() {
                routes.push(Route { link: id, clause: String::new() });
            }
        }
        if routes.is_empty() { Ok(()) } else { self.route(input, &offers, &routes, With::default()) }
    }

    /// A link that ends in a file keeps its name, and no stage may get one link twice.
    fn can_collapse(&self, id: LinkId, input: &Rows) -> bool {
        let carries_input = |other: &LinkId| self.rows[*other].as_ref().is_some_and(|rows| rows.link == input.link);
        let is_fine = |reader: &Stage| !reader.outputs.is_empty() && !reader.inputs.iter().any(carries_input);
        self.reader_of(id).is_some_and(is_fine)
    }

    pub(super) fn peek(&mut self, input: &Rows) -> Converted {
        let stage = self.stage();
        if stage.outputs.is_empty() {
            self.script.comment(&format!("{} logged the first of these rows.", stage.name));
            self.csv_target(input);
            return Ok(());
        }
        if stage.properties.flag("dataset") {
            return Err(self.no_counterpart("writing its log lines to a link"));
        }
        self.script.comment(&format!("{} logged the first rows of {} here.", stage.name, input.link.0));
        self.copy(input)
    }

    pub(super) fn funnel(&mut self, mut inputs: Vec<Rows>) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        let link = &self.design.links[output];
        let first = inputs.first().cloned().ok_or_else(|| Gap::unfinished("it has no input link"))?;
        // xfm's funnel wants the same columns on every link, where DataStage's wants only those that go on.
        let is_like_first = |rows: &Rows| {
            rows.columns.len() == first.columns.len()
                && (rows.columns.iter()).all(|column| first.column(&column.name).is_some_and(|own| own.ty == column.ty))
        };
        let is_mapped = !inputs.iter().all(is_like_first);
        for input in inputs.iter_mut().filter(|_| is_mapped) {
            let mapping = Mapping::of(link, &input.offers(), std::slice::from_ref(input))?;
            if mapping.changes(input) {
                self.open_transformer(input, With::default().set("lossy", true));
                let name = self.helper_link(&input.link.0, "mapped");
                *input = self.write_output(name, "", mapping, input);
                self.line("}");
            }
        }

        let mut rows = Rows { order: Vec::new(), open: inputs.iter().any(|rows| rows.open), ..inputs[0].clone() };
        rows.source = rows.source.filter(|_| inputs.iter().all(|other| other.source == inputs[0].source));
        for column in &mut rows.columns {
            column.nullable = inputs.iter().filter_map(|rows| rows.column(&column.name)).any(|own| own.nullable);
        }
        let links = list(inputs.iter().map(|rows| &rows.link), ", ");
        if !properties.is("operator", "sortfunnel") {
            if self.plan.order_matters[output] && !properties.is("operator", "sequence") {
                self.note("DataStage mixed the links in no fixed order; xfm takes them one after another");
            }
            return self.deliver(&rows, output, |link| format!("funnel {link} from {links};"));
        }
        rows.link = self.helper_link(&link.name, "unsorted");
        self.line(format_args!("funnel {} from {links};", rows.link));
        self.deliver_sorted(&rows, &self.keys(&rows)?, output)
    }

    /// The name that an output link gives a column of the stage's own, whose derivation is like `KeyChange()`.
    pub(super) fn generated_name(&self, output: LinkId, function: &str) -> Option<&'a str> {
        let calls =
            |text: &str| text.split_once('(').is_some_and(|(name, _)| name.trim().eq_ignore_ascii_case(function));
        let mut columns = self.design.links[output].columns.iter();
        columns.find(|column| column.derivation.as_deref().is_some_and(calls)).map(|column| column.name.as_str())
    }
}
