//! What a command that looks inside a run, such as `trace`, can see and change of it.

use std::path::Path;
use std::sync::Arc;

use super::{Error, Job, Run, Summary};
use crate::check::graph::LinkId;
use crate::check::{Graph, Modules};
use crate::flow::Step;
use crate::rows::Layout;
use crate::vm::Routine;

/// Its methods are called in this order. One that has seen enough ends the run with [`Error::Interrupted`].
pub trait Inspector: Send + Sync {
    /// If not, the run opens no target.
    fn wants_outputs(&self) -> bool {
        true
    }

    /// Gets the job as it is with its sources' columns, and gives the links whose values it wants to see.
    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error>;

    /// `routines` has the code of each node that has any.
    fn compiled(&self, _graph: &Graph, _routines: &[Option<&Routine>]) -> Result<(), Error> {
        Ok(())
    }

    /// The step that gets the rows of a link that it asked for.
    fn watch<'a>(&'a self, _link: LinkId, _layout: &'a Layout) -> Option<Box<dyn Step + 'a>> {
        None
    }

    /// The rows have stopped moving, whether or not the job has failed.
    fn ended(&self, _summary: &Summary) {}
}

impl Job {
    /// The same job, with the relative paths of its sources and targets starting at another folder.
    #[must_use]
    pub fn in_folder(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().to_owned(), ..self }
    }

    pub(crate) fn run_inspected(&self, mut run: Run, inspector: Arc<dyn Inspector>) -> Result<Summary, Error> {
        run.inspector = Some(inspector);
        self.run(run)
    }

    /// A job in the same place, of a script that has been made from this one's.
    pub(crate) fn remade(&self, modules: Modules) -> Result<Self, Error> {
        Ok(Self::of_modules(modules, Path::new(&self.modules.files[0].name))?.in_folder(&self.folder))
    }
}
