//! Sources and targets, behind one reader and one writer interface.

use std::path::Path;

use crate::flow::{Failure, Flow, Source, Step, Tally};
use crate::options::Options;
use crate::rows::Layout;
use crate::value::{Column, Type};

/// Where rows are read or written.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// A path, a glob, a URL, or `-` for standard input or output.
    pub text: &'a str,
    /// The folder that a relative path starts from.
    pub base: &'a Path,
}

pub struct SourceSpec<'a> {
    pub link: &'a str,
    pub location: Location<'a>,
    pub options: &'a Options,
    /// The script's column block, if it has one.
    pub declared: Option<&'a [(Column, Options)]>,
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
    /// layout of [`unreadable_columns`].
    fn into_source<'a>(self: Box<Self>, layout: &'a Layout, tally: &'a Tally) -> Box<dyn Source + 'a>;
}

/// The columns of a source's reject link.
pub fn unreadable_columns() -> Vec<Column> {
    vec![
        Column::new("reject_text", Type::TEXT),
        Column::new("reject_line", Type::BIGINT),
        Column::new("reject_reason", Type::TEXT),
    ]
}

pub fn open(spec: &SourceSpec<'_>, flow: &Flow) -> Result<Box<dyn Input>, Failure> {
    let _ = flow;
    Err(Failure::new(format!("no format reads {}", spec.location.text)))
}

impl TargetSpec<'_> {
    /// Whether this target writes the default CSV spelling, so that it can take a [`Slot::Spelled`](crate::rows::Slot).
    pub fn takes_spelled(&self) -> bool {
        false
    }
}

/// All the targets of a run. Nothing that they write is visible until [`commit`](Self::commit); dropping them leaves
/// everything as it was.
#[derive(Default)]
pub struct Outputs {}

impl Outputs {
    /// The step that writes a link. `cells` gives the places in `layout` that hold its columns, from left to right.
    /// The step finishes its file when it gets [`End::Input`](crate::flow::End).
    pub fn open(&mut self, spec: &TargetSpec<'_>, layout: &Layout, cells: &[usize]) -> Result<Box<dyn Step>, Failure> {
        let _ = (layout, cells);
        Err(Failure::new(format!("no format writes {}", spec.location.text)))
    }

    /// Call it once every step has been dropped.
    pub fn commit(self) -> Result<(), Failure> {
        Ok(())
    }
}
