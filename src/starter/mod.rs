//! Writes a first job for a data file, with column types that lose nothing of any of its rows.
//!
//! The file is read by running a job that is only a source, so all that a run finds or refuses, this does too.

mod evidence;

use std::fmt::Write;
use std::mem::take;
use std::path::Path;
use std::sync::{Arc, Mutex};

use xfm_grammar::{format_script, quote_name, quote_text};

use self::evidence::{Declaration, Evidence, Readers};
use crate::check::graph::LinkId;
use crate::check::{Graph, same_name};
use crate::flow::{Failure, Outlet, Step, Stop, Ticket, Worker, lock};
use crate::formats::table::address::Format;
use crate::formats::{self, header};
use crate::job::{Inspector, with_commas};
use crate::options::{self, Place};
use crate::rows::{Block, Layout, Origin, Slot};
use crate::value::{Column, Type, quoted};
use crate::{Error, Job, Run};

/// The start of a script's `source`.
struct Source<'a> {
    link: String,
    location: &'a str,
    options: &'a [(String, String)],
}

/// How far a source is read.
enum Depth {
    Columns,
    Rows,
    /// Every row, gathering evidence of each column's type.
    Values(Readers),
}

struct Survey {
    depth: Depth,
    columns: Mutex<Vec<Column>>,
    evidence: Mutex<Vec<Evidence>>,
}

/// What reading a source has shown.
struct Findings {
    rows: u64,
    columns: Vec<Column>,
    evidence: Vec<Evidence>,
}

/// The script of a job that reads `location` and copies it. `options` are those of the source, as names and plain text.
pub fn starter_job(location: &str, options: &[(String, String)]) -> Result<String, Error> {
    if location == "-" {
        return Err(Error::Usage("a starter job names its file, so save standard input to one first".to_owned()));
    }
    let source = Source { link: link_name(location), location, options };
    let (found, declarations) =
        if formats::is_typed(location) { source.table_types()? } else { source.text_types()? };
    let remark = match found.rows {
        0 => "There are no rows to tell the types from.".to_owned(),
        1 => "The types hold the one row.".to_owned(),
        rows => format!("The types hold all {} rows.", with_commas(rows)),
    };
    let source = Source { location: &formats::without_password(location), ..source };
    Ok(source.script(&remark, &column_block(&found.columns, &declarations)))
}

/// Refuses a first line that would do as well for a row, since a job that took it for names would lose it.
fn vet_header(location: &str, columns: &[Column], evidence: &[Evidence], readers: &Readers) -> Result<(), Error> {
    let Some((column, _)) =
        columns.iter().zip(evidence).find(|(column, seen)| readers.could_be_value(&column.name, seen))
    else {
        return Ok(());
    };
    let message = format!("{location} may have no header: {} looks like the values below it", quoted(&column.name));
    let help = "give `--with header=false` if that line is a row, or `--with header=true` if it names the columns";
    Err(Failure::new(message).help(help).into())
}

/// A plain word made of the file's name.
fn link_name(location: &str) -> String {
    let file = Path::new(location).file_name().unwrap_or_default().to_string_lossy();
    let stem = file.split(['.', '?']).next().unwrap_or_default();
    let words: Vec<&str> = stem.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_").to_lowercase();
    let is_fit = quote_name(&name) == name && name != "result" && !location.contains(':');
    if is_fit { name } else { "data".to_owned() }
}

impl Source<'_> {
    fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|(given, _)| same_name(given, name)).map(|(_, value)| value.as_str())
    }

    fn head(&self) -> String {
        let setting = |(name, value): &(String, String)| {
            let is_text = options::find(name, Place::Source)
                .is_none_or(|option| matches!(option.kind, options::Kind::Text | options::Kind::Choice(_)));
            let is_word = !value.is_empty() && value.chars().all(|it| it.is_ascii_alphanumeric());
            format!("{} = {}", quote_name(name), if is_text || !is_word { quote_text(value) } else { value.clone() })
        };
        // Two `#` in one piece of a path would name a parameter.
        let path: Vec<String> = self.location.split_inclusive('#').map(quote_text).collect();
        let path = if path.is_empty() { quote_text("") } else { path.join(" : ") };
        format!("source {} from {path}{}", self.link, with(self.options.iter().map(setting).collect()))
    }

    /// Runs the source alone. `rest` is its column block, or `;`.
    fn read(&self, rest: &str, depth: Depth) -> Result<Findings, Error> {
        let survey = Arc::new(Survey { depth, columns: Mutex::default(), evidence: Mutex::default() });
        let rows = match Job::compile_as(&(self.head() + rest), "init")?.run_inspected(Run::new(), survey.clone()) {
            Ok(summary) => summary.rows(&self.link).unwrap_or(0),
            Err(Error::Interrupted) => 0,
            Err(Error::Run(error)) => return Err(Failure { help: error.help, ..Failure::new(error.message) }.into()),
            Err(error) => return Err(error),
        };
        Ok(Findings { rows, columns: take(&mut lock(&survey.columns)), evidence: take(&mut lock(&survey.evidence)) })
    }

    fn text_types(&self) -> Result<(Findings, Vec<Declaration>), Error> {
        let readers = Readers::new(self.option("null"), self.option("decimal_mark"));
        let found = self.read(";", Depth::Values(readers.clone()))?;
        if self.option("header").is_none() {
            vet_header(self.location, &found.columns, &found.evidence, &readers)?;
        }
        let mut declarations = readers.declarations(&found.evidence);
        self.leave_out_unnamed(&found.columns, &mut declarations);
        Ok((found, declarations))
    }

    /// A table's reader may have guessed a type from the first rows, so the types are tried on all of them.
    fn table_types(&self) -> Result<(Findings, Vec<Declaration>), Error> {
        let mut options = self.options.to_vec();
        if Format::of(self.location) == Some(Format::JsonLines) && self.option("scan").is_none() {
            options.push(("scan".to_owned(), "true".to_owned()));
        }
        let scanned = Source { link: self.link.clone(), location: self.location, options: &options };
        let columns = scanned.read(";", Depth::Columns)?.columns;
        let mut declarations: Vec<_> = columns.iter().map(|column| Declaration::stated(column.ty)).collect();
        self.leave_out_unnamed(&columns, &mut declarations);
        loop {
            let error = match self.read(&column_block(&columns, &declarations), Depth::Rows) {
                Ok(found) => return Ok((Findings { columns, ..found }, declarations)),
                Err(error) => error,
            };
            let is_blamed = |column: &Column| error.to_string().contains(&format!("column `{}`: ", column.name));
            match columns.iter().zip(&mut declarations).find(|(column, _)| is_blamed(column)) {
                Some((_, misfit)) if misfit.ty.is_some_and(|ty| ty != Type::TEXT) => {
                    *misfit = Declaration::text("its values are not all of one type");
                }
                _ => return Err(error),
            }
        }
    }

    /// A column that the header does not name cannot be declared, nor can one that an option adds.
    fn leave_out_unnamed(&self, columns: &[Column], declarations: &mut [Declaration]) {
        for (index, (column, declaration)) in columns.iter().zip(declarations).enumerate() {
            let is_added = self.option("file_column").is_some_and(|name| same_name(name, &column.name));
            let is_unknown = || self.read(&format!(" {{ {} VarChar; }}", column.name), Depth::Columns).is_err();
            if is_added || (column.name == header::unnamed(index).0.name && is_unknown()) {
                *declaration = Declaration::left_out();
            }
        }
    }

    fn script(&self, remark: &str, column_block: &str) -> String {
        let (link, mut script) = (&self.link, format!("// {remark}\n{}{column_block}", self.head()));
        let _ = writeln!(script, "\ntransformer Transform from {link} {{\noutput result {{\n{link}.*;\n}}\n}}");
        if let Some(rejects) = self.option("reject") {
            let _ =
                writeln!(script, "\ntarget {} to {};", quote_name(rejects), quote_text(&format!("{link}_rejects.csv")));
        }
        format_script(&script).unwrap_or(script)
    }
}

fn column_block(columns: &[Column], declarations: &[Declaration]) -> String {
    let line = |(column, Declaration { ty, options, remark }): (&Column, &Declaration)| {
        let settings = options.iter().map(|(option, value)| format!("{option} = {}", quote_text(value)));
        let comment = remark.as_ref().map(|remark| format!(" // {remark}")).unwrap_or_default();
        match ty {
            Some(ty) => format!("{} {ty}{};{comment}\n", quote_name(&column.name), with(settings.collect())),
            None => format!("// {} is not named in the data, and travels undeclared.\n", quoted(&column.name)),
        }
    };
    format!(" {{\n{}}}\n", columns.iter().zip(declarations).map(line).collect::<String>())
}

fn with(settings: Vec<String>) -> String {
    if settings.is_empty() { String::new() } else { format!(" with ({})", settings.join(", ")) }
}

impl Inspector for Survey {
    fn wants_outputs(&self) -> bool {
        false
    }

    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error> {
        let link = graph.nodes[0].outputs[0];
        let columns = graph.links[link].schema.stored_columns();
        *lock(&self.evidence) = vec![Evidence::default(); columns.len()];
        *lock(&self.columns) = columns;
        if matches!(self.depth, Depth::Columns) { Err(Error::Interrupted) } else { Ok(vec![link]) }
    }

    fn watch<'a>(&'a self, _: LinkId, layout: &'a Layout) -> Option<Box<dyn Step + 'a>> {
        let Depth::Values(readers) = &self.depth else { return None };
        Some(Box::new(Surveyor { readers, evidence: &self.evidence, layout }))
    }
}

#[derive(Clone, Copy)]
struct Surveyor<'a> {
    readers: &'a Readers,
    evidence: &'a Mutex<Vec<Evidence>>,
    layout: &'a Layout,
}

impl Step for Surveyor<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(*self)
    }
}

impl Worker for Surveyor<'_> {
    fn push(&mut self, _: Ticket, block: Block<'_>, _: &mut Outlet<'_>) -> Result<(), Stop> {
        // Starting from what all threads know spares testing what has been ruled out.
        let (mut evidence, mut scratch) = (lock(self.evidence).clone(), String::new());
        for (position, slot) in self.layout.slots.iter().enumerate() {
            let &Slot::Value(column) = slot else { continue };
            for row in block.rows() {
                if !self.readers.add(&mut evidence[column], block.text(row[position]), Origin::of(row[0]), &mut scratch)
                {
                    break;
                }
            }
        }
        lock(self.evidence).iter_mut().zip(evidence).for_each(|(known, new)| known.merge(new));
        Ok(())
    }
}
