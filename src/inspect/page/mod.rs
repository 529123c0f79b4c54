//! One run of a job as one page of HTML, which has no script and loads nothing.

mod drawing;
mod layout;
mod samples;
mod sections;

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use self::samples::{Sampler, Samples};
use super::outline::Outline;
use super::secrets::Secrets;
use crate::check::Graph;
use crate::check::graph::{LinkId, Role};
use crate::flow::{Step, lock};
use crate::formats::{Location, Outputs};
use crate::job::Inspector;
use crate::rows::Layout;
use crate::value::calendar::Timestamp;
use crate::{Error, Job, Run, RunError, Summary};

/// All that the page tells.
struct Page<'a> {
    name: &'a str,
    /// As it was written, to find its words in. What is shown comes from the outline, which has no secrets.
    script: &'a str,
    outline: Outline<'a>,
    /// Empty if the run failed before any row moved.
    summary: Summary,
    failure: Option<&'a RunError>,
    started: Timestamp,
    /// The places that the run gave its sources. One with no name is the only source's.
    inputs: Vec<(Option<String>, String)>,
    samples: Samples,
}

#[derive(Default)]
struct Witness {
    graph: OnceLock<Graph>,
    summary: OnceLock<Summary>,
    samples: Mutex<Samples>,
}

impl Job {
    /// Runs the job as [`run`](Self::run) does, and writes a page about it to `path`, whose name ends in `.html`. The
    /// page is written also if the data fails the run.
    pub fn run_with_report(&self, run: Run, path: &str) -> Result<Summary, Error> {
        let extension = Path::new(path).extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "html" && extension != "htm" {
            return Err(Error::Usage(format!("the report is a web page, and the name {path} does not end in .html")));
        }
        let location = Location { text: path, base: "".as_ref() };
        self.protect_scripts("the report", location)?;
        let mut outputs = Outputs::default();
        run.out_dir.iter().try_for_each(|folder| outputs.create_folder(folder))?;
        let mut file = outputs.create("the report", location, false)?;

        let (secrets, inputs, witness) =
            (Secrets::new(self, &run), run.input_locations(), Arc::new(Witness::default()));
        let (started, clock) = (Timestamp::now(), Instant::now());
        let outcome = self.run_inspected(run, witness.clone());
        let failure = match &outcome {
            Ok(_) => None,
            Err(Error::Run(failure)) => Some(&**failure),
            Err(_) => return outcome,
        };
        let mut summary = witness.summary.get().cloned().unwrap_or_default();
        summary.seconds = clock.elapsed().as_secs_f64();
        let outline = Outline::new(self, witness.graph.get().unwrap_or(&self.graph), secrets);
        let samples = std::mem::take(&mut *lock(&witness.samples));
        let script = &self.modules.files[0].text;
        let page = Page { name: &self.name, script, outline, summary, failure, started, inputs, samples };
        let written = write!(file, "{page}").map_err(|error| file.failure(error)).and_then(|()| file.finish());
        drop(file);
        let written = written.and_then(|()| outputs.commit());
        outcome.and_then(|summary| Ok(written.map(|()| summary)?))
    }
}

impl Inspector for Witness {
    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error> {
        self.graph.get_or_init(|| graph.clone());
        Ok((0..graph.links.len()).filter(|&link| graph.links[link].role == Role::Rejects).collect())
    }

    fn watch<'a>(&'a self, link: LinkId, layout: &'a Layout) -> Option<Box<dyn Step + 'a>> {
        Some(Box::new(Sampler::new(link, layout, &self.samples)))
    }

    fn ended(&self, summary: &Summary) {
        self.summary.get_or_init(|| summary.clone());
    }
}

impl Page<'_> {
    fn rows(&self, link: LinkId) -> Option<u64> {
        self.summary.rows(&self.outline.graph.links[link].name)
    }

    /// Where a link left the job, if it did.
    fn destination(&self, link: LinkId) -> Option<String> {
        let name = &self.outline.graph.links[link].name;
        let place = self.summary.links().find(|known| known.name == *name)?.written_to.as_ref()?;
        Some(self.outline.secrets.hidden_in(place))
    }
}
