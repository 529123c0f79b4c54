//! Where a source's rows come from and where a link's go: a location, or the program itself.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Error;
use crate::flow::{Failure, Flow, Step, lock};
use crate::formats::{self, Outputs, SourceSpec, TargetSpec};
use crate::rows::Layout;

/// What a source reads. A `&str`, `String`, `&Path` or `PathBuf` converts to one: a path, a glob, a URL, or `-` for
/// standard input.
///
/// One that holds a reader or an iterator serves a single run, however often it is cloned.
#[derive(Clone)]
pub struct Input(pub(super) End<Open>);

/// Where a link's rows go. A `&str`, `String`, `&Path` or `PathBuf` converts to one: a path, a URL, or `-` for standard
/// output.
///
/// One that holds a writer or a closure serves a single run, however often it is cloned. It gets rows as they come, so it
/// may have had some when a run fails.
#[derive(Clone)]
pub struct Output(pub(super) End<Create>);

pub(super) type Open = Box<dyn FnOnce(&SourceSpec<'_>, &Flow) -> Result<Box<dyn formats::Input>, Failure> + Send>;

pub(super) enum Create {
    Csv(Box<dyn Write + Send>),
    Values(MakeStep),
}

/// Gets the link, and the place of each of its columns in a row.
type MakeStep = Box<dyn FnOnce(&TargetSpec<'_>, &[usize]) -> Box<dyn Step> + Send>;

pub(super) enum End<T> {
    Location(PathBuf),
    Program(Supplied<T>),
}

/// What the program gave for one run.
pub(super) struct Supplied<T>(Arc<Mutex<Option<T>>>);

impl Input {
    /// CSV or fixed-width text, read by the source's options. It may be compressed.
    pub fn reader(reader: impl Read + Send + 'static) -> Self {
        Self::opened_by(|spec, flow| formats::open_reader(Box::new(reader), spec, flow))
    }

    pub(super) fn opened_by(
        open: impl FnOnce(&SourceSpec<'_>, &Flow) -> Result<Box<dyn formats::Input>, Failure> + Send + 'static,
    ) -> Self {
        Self(End::supplied(Box::new(open)))
    }
}

impl Output {
    /// CSV or fixed-width text, written by the target's options. The writer is flushed at the end.
    pub fn writer(writer: impl Write + Send + 'static) -> Self {
        Self(End::supplied(Create::Csv(Box::new(writer))))
    }

    pub(super) fn values(create: impl FnOnce(&TargetSpec<'_>, &[usize]) -> Box<dyn Step> + Send + 'static) -> Self {
        Self(End::supplied(Create::Values(Box::new(create))))
    }
}

impl<T> End<T> {
    fn supplied(thing: T) -> Self {
        Self::Program(Supplied(Arc::new(Mutex::new(Some(thing)))))
    }

    /// The location, or what stands for one in a summary.
    pub fn location(&self) -> Result<&str, Error> {
        match self {
            Self::Location(path) => {
                path.to_str().ok_or_else(|| Error::Usage(format!("the path {} is not UTF-8", path.display())))
            }
            Self::Program(_) => Ok("the program"),
        }
    }

    pub fn program(&self) -> Option<Supplied<T>> {
        if let Self::Program(supplied) = self { Some(supplied.clone()) } else { None }
    }
}

impl<T> Supplied<T> {
    fn take(&self, link: &str) -> Result<T, Failure> {
        let used = || Failure::new(format!("what was given for `{link}` has been used already"));
        lock(&self.0).take().ok_or_else(|| used().help("a reader, a writer or a closure serves one link of one run"))
    }
}

impl Supplied<Open> {
    pub fn open(&self, spec: &SourceSpec<'_>, flow: &Flow) -> Result<Box<dyn formats::Input>, Failure> {
        self.take(spec.link)?(spec, flow)
    }
}

impl Supplied<Create> {
    pub fn takes_values(&self) -> bool {
        matches!(*lock(&self.0), Some(Create::Values(_)))
    }

    pub fn open(
        &self,
        outputs: &mut Outputs,
        spec: &TargetSpec<'_>,
        layout: &Layout,
        cells: &[usize],
    ) -> Result<Box<dyn Step>, Failure> {
        match self.take(spec.link)? {
            Create::Csv(writer) => outputs.open_writer(writer, spec, layout, cells),
            Create::Values(create) => Ok(create(spec, cells)),
        }
    }
}

impl<T> Clone for End<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Location(path) => Self::Location(path.clone()),
            Self::Program(supplied) => Self::Program(supplied.clone()),
        }
    }
}

impl<T> Clone for Supplied<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(location: P) -> Self {
        Self(End::Location(location.as_ref().to_owned()))
    }
}

impl<P: AsRef<Path>> From<P> for Output {
    fn from(location: P) -> Self {
        Self(End::Location(location.as_ref().to_owned()))
    }
}
