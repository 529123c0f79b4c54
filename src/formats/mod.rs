//! Sources and targets, behind one reader and one writer interface.

#[cfg(feature = "arrow")]
pub mod arrow;
pub mod bytes;
mod csv;
mod dates;
#[cfg(feature = "excel")]
mod excel;
pub mod field;
pub mod header;
mod jsonl;
mod location;
pub mod numbers;
mod outputs;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;
pub mod table;

pub use location::Location;
pub use outputs::{OutputFile, Outputs, Transaction, abandon_outputs};
use table::address::Format;
pub use table::address::{is_typed, redact, redact_in_place, without_password};

use crate::flow::{Failure, Flow, Source, Step, Tally};
use crate::options::Options;
use crate::rows::Layout;
use crate::value::{Column, Value};

/// What to do about a row that a source cannot read.
const UNREADABLE_ADVICE: &str =
    "correct the data, or give the source `with (reject = \"unreadable\")` to set such rows aside";

pub struct SourceSpec<'a> {
    pub link: &'a str,
    pub location: Location<'a>,
    pub options: &'a Options,
    /// The script's column block, if it has one.
    pub declared: Option<&'a [(Column, Options)]>,
    /// The job's parameters by name, for a query to bind.
    pub parameters: &'a [(String, Value)],
}

pub struct TargetSpec<'a> {
    pub link: &'a str,
    pub location: Location<'a>,
    pub options: &'a Options,
    /// Every column of the link, with the options that the target gives it.
    pub columns: &'a [(Column, Options)],
}

/// A source that has been opened far enough to know its columns.
pub trait Input: Send {
    /// In the data's order. A declared column has its declared name and type; `file_column` comes last.
    fn columns(&self) -> &[Column];

    /// Whether the data states its own types. If not, an undeclared column is text.
    fn is_typed(&self) -> bool;

    /// Whether it can fill a [`Slot::Spelled`](crate::rows::Slot).
    fn can_spell(&self) -> bool;

    /// What [`Flow::bytes_read`] will have grown by at the end, if that is known.
    fn bytes(&self) -> Option<u64>;

    /// Rows go to port 0 in `layout`. With the `reject` option, what cannot be read goes to port 1, in the complete
    /// layout of [`unreadable_columns`](crate::rows::unreadable_columns).
    fn into_source<'a>(self: Box<Self>, layout: &'a Layout, tally: &'a Tally) -> Box<dyn Source + 'a>;
}

pub fn open(spec: &SourceSpec<'_>, flow: &Flow) -> Result<Box<dyn Input>, Failure> {
    match Format::of(spec.location.text) {
        Some(format) => table::open(format, spec, flow),
        None => csv::open_source(spec, None, flow),
    }
}

/// Reads text from the program's own reader, whatever the location.
pub fn open_reader(
    reader: Box<dyn std::io::Read + Send>,
    spec: &SourceSpec<'_>,
    flow: &Flow,
) -> Result<Box<dyn Input>, Failure> {
    csv::open_source(spec, Some(bytes::ByteReader::of_reader(spec.link, reader)?), flow)
}

/// Checks the values of a source's options and of its columns', with no I/O. A failure is a mistake in the script.
pub fn vet_source(options: &Options, declared: &[(Column, Options)]) -> Result<(), Failure> {
    csv::vet_source(options, declared).map(drop)
}

/// The same for a target. `columns` are all those of its link, or none if they are not yet known.
pub fn vet_target(options: &Options, columns: &[(Column, Options)]) -> Result<(), Failure> {
    csv::Style::new(options, columns).map(drop)
}

impl TargetSpec<'_> {
    /// Whether this target writes the default CSV spelling, so that it can take a [`Slot::Spelled`](crate::rows::Slot).
    pub fn takes_spelled(&self) -> bool {
        !is_typed(self.location.text)
            && csv::Style::new(self.options, self.columns).is_ok_and(|style| style.is_standard())
    }
}

impl Outputs {
    /// As [`open`](Self::open), for text that goes to the program's own writer.
    pub fn open_writer(
        &mut self,
        writer: Box<dyn std::io::Write + Send>,
        spec: &TargetSpec<'_>,
        layout: &Layout,
        cells: &[usize],
    ) -> Result<Box<dyn Step>, Failure> {
        self.writers.push((spec.link.to_owned(), writer));
        csv::open_target(self, spec, layout, cells)
    }

    /// The step that writes a link. `cells` gives the places in `layout` that hold its columns, from left to right.
    /// The step finishes its file when it gets [`End::Input`](crate::flow::End). A folder that is missing is an error:
    /// see [`create_folder`](Self::create_folder). Open every target before the first row is written.
    pub fn open(&mut self, spec: &TargetSpec<'_>, layout: &Layout, cells: &[usize]) -> Result<Box<dyn Step>, Failure> {
        match Format::of(spec.location.text) {
            Some(format) => table::create(format, self, spec, cells),
            None => table::address::Address::parse(spec.location.text, &[])
                .and_then(|_| table::check_mode(spec, spec.options.text("mode"), spec.location))
                .and_then(|()| csv::open_target(self, spec, layout, cells)),
        }
    }
}
