//! Databases, Data Sets and other stores. Each link becomes a typed source or target, bound to `LINK.csv`.
//!
//! Of a connector's properties, only those that name a table, a file or a statement are ever read.

use super::file_format::Direction;
use super::mapping::declared;
use super::outputs::Route;
use super::rows::{Offer, Rows};
use super::script::{Gap, Name, With};
use super::{Converted, Converter};
use crate::import::model::{Link, LinkId, Role, Stage};
use crate::import::properties::Properties;
use crate::import::read::element::Element;
use crate::value::{Column, Type};

const STORES: &str = "PxDataSet PxFileSet PxLookupFileSet PxOracle PxDB2 PxDB2Z Pxsqlsvr PxOdbc PxTeradata PxSybase \
    PxInformix PxInformixXPS PxNetezza PxiWay PxClassicFederation PxSASDataSet";

const WRITE_MODE: &str = "Write mode";

/// The ends of the names of the properties that say what is read or written, in lower case and without `_`.
const DESCRIPTIONS: &[(&str, &str)] = &[
    ("schemaname", "Schema"),
    ("tablename", "Table"),
    ("table", "Table"),
    ("dataset", "Data Set"),
    ("fileset", "File Set"),
    ("filename", "File"),
    ("query", "SQL"),
    ("selectstatement", "SQL"),
    ("insertstatement", "Insert"),
    ("updatestatement", "Update"),
    ("deletestatement", "Delete"),
    ("insert", "Insert"),
    ("update", "Update"),
    ("userdefinedsql", "SQL"),
    ("customstatements", "SQL"),
    ("where", "Where"),
    ("writemode", WRITE_MODE),
    ("tableaction", "Table action"),
    ("beforesql", "Before"),
    ("before", "Before"),
    ("aftersql", "After"),
    ("after", "After"),
];

pub fn is_connector(stage: &Stage) -> bool {
    let kind = stage.kind.as_str();
    let runs_code = ["Java", "XML", "Hierarchical", "WS", "STP", "ILOG"].iter().any(|word| kind.contains(word));
    stage.properties.flag("connector")
        || STORES.split(' ').any(|store| store.eq_ignore_ascii_case(kind))
        || (!runs_code && (kind.ends_with("PX") || kind.contains("Connector")))
}

/// What a property describes, if anything.
fn label(name: &str, value: &str) -> Option<&'static str> {
    let name = name.rsplit('.').next()?.replace('_', "").to_ascii_lowercase();
    let (_, label) = DESCRIPTIONS.iter().find(|(known, _)| *known == name)?;
    // A .dsx numbers the write modes, and only 0 is a plain insert.
    let is_flag = matches!(value, "" | "0" | "true" | "false") || (value == "1" && *label != WRITE_MODE);
    (!is_flag).then_some(label)
}

fn descriptions(properties: &Properties) -> Vec<String> {
    let describe = |name: &str, value: &str| label(name, value).map(|label| format!("{label}: {value}"));
    let mut lines: Vec<_> =
        properties.iter().filter_map(|property| describe(&property.name, &property.value)).collect();
    if let Some(Ok(document)) = properties.get("XMLProperties").map(Element::parse) {
        let usage = document.named("Usage").flat_map(Element::descendants);
        lines.extend(usage.filter_map(|element| describe(&element.name, element.text.trim())));
    }
    lines
}

impl Converter<'_> {
    pub(super) fn connector(&mut self, inputs: &[Rows]) -> Converted {
        let stage = self.stage();
        self.script.comment(&format!("{} ({})", stage.name, stage.kind));
        descriptions(&stage.properties).iter().for_each(|line| self.script.comment(line));
        for (rows, &id) in inputs.iter().zip(&stage.inputs) {
            let (pin, mut options) = (&self.design.links[id].receiving, With::default());
            descriptions(pin).iter().for_each(|line| self.script.comment(line));
            if pin.get("datasetmode").is_some_and(|mode| mode.starts_with(">>")) {
                options.set("append", true);
            }
            self.csv_target_with(rows, &options);
        }
        for (id, link) in self.outputs() {
            descriptions(&link.sending).iter().for_each(|line| self.script.comment(line));
            let is_reject =
                link.role == Role::Reject || link.sending.get("RejectFromLink").is_some_and(|from| from != "-1");
            match inputs {
                [] if link.sending.is("lookup-type", "sparse") => {
                    return Err(Gap::new("a sparse lookup", "it runs a query for each row; make it a normal lookup"));
                }
                [] => {
                    link.columns.iter().try_for_each(|column| declared(column).map(drop))?;
                    self.note_null_text(link);
                    self.csv_source(id);
                }
                [input] if is_reject || link.columns.is_empty() => self.refused_rows(input, id)?,
                _ => return Err(self.no_counterpart("a connector that answers each row it gets")),
            }
        }
        Ok(())
    }

    /// Says once for the job that a file, unlike a table, cannot tell NULL from empty text by itself.
    fn note_null_text(&mut self, link: &Link) {
        const NOTE: &str = "in a file that stands for a table, empty text is not NULL unless the source sets `null`";
        let is_at_stake = link.columns.iter().any(|column| column.nullable && column.ty.is_some_and(Type::is_text));
        if is_at_stake && !self.script.notes.iter().any(|note| note.ends_with(NOTE)) {
            self.note(NOTE);
        }
    }

    /// A database's reject link, which stays empty.
    fn refused_rows(&mut self, input: &Rows, id: LinkId) -> Converted {
        let link = &self.design.links[id];
        self.note(&format!("a file refuses no row, so {} stays empty", link.name));
        let added = link.columns.iter().filter(|column| input.column(&column.name).is_none());
        let added = added.map(|column| Ok(Offer::computed(declared(column)?, "SetNull()".into())));
        let offers = input.offers_with(added.collect::<Result<_, Gap>>()?);
        self.route(input, &offers, &[Route { link: id, clause: " where false".into() }], With::default())
    }

    pub(super) fn csv_source(&mut self, id: LinkId) {
        let link = &self.design.links[id];
        let name = self.written_names[id].clone();
        let mut rows = Rows { link: name, open: link.propagates(), source: Some(id), ..Rows::default() };
        for column in link.columns.iter().take(super::MAX_COLUMNS) {
            if rows.column(&column.name).is_none() {
                rows.columns.push(declared(column).unwrap_or_else(|_| Column::new(&column.name, Type::TEXT)));
            }
        }
        let path = self.csv_path(&self.names[id].clone(), Direction::Read);
        self.write_source(&rows.link, &path, With::default().text("blank_lines", "fit"), &rows.columns, &[]);
        self.rows[id] = Some(rows);
    }

    pub(super) fn write_source(&mut self, link: &Name, path: &str, options: &With, columns: &[Column], own: &[With]) {
        if columns.is_empty() {
            return self.line(format_args!("source {link} from {path}{options};"));
        }
        self.line(format_args!("source {link} from {path}{options} {{"));
        for (index, Column { name, ty, nullable }) in columns.iter().enumerate() {
            let (null, options) =
                (if *nullable { "" } else { " not null" }, own.get(index).cloned().unwrap_or_default());
            self.line(format_args!("{} {ty}{null}{options};", Name::of(name)));
        }
        self.line("}");
    }

    pub(super) fn csv_target(&mut self, rows: &Rows) {
        self.csv_target_with(rows, &With::default());
    }

    fn csv_target_with(&mut self, rows: &Rows, options: &With) {
        let path = self.csv_path(&rows.link, Direction::Write);
        self.line(format_args!("target {} to {path}{options};", rows.link));
    }
}
