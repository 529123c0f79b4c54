//! Converts a job until its script compiles: what the checker refuses is marked as unsupported on the next try.

use xfm_grammar::format_script;

use super::convert::{Gap, Refusals, Script, Site, convert};
use super::model::{Column, Design, ParameterSet};
use crate::{Diagnostic, Error, Job};

const DOES_NOT_COMPILE: &str = "something that xfm does not compile";
/// Each try marks at least one more site.
const MAX_TRIES: usize = 50;

/// The formatted script of a job.
pub fn script(design: &mut Design, sets: &[&ParameterSet]) -> Script {
    let mut refusals = Refusals::new();
    let mut tries = 0;
    let mut script = loop {
        let mut script = convert(design, sets, &refusals);
        if declare_demands(design, &script) {
            continue;
        }
        let errors = errors(&script.text);
        let Some((_, first)) = errors.first().cloned() else { break script };
        let known = refusals.len();
        for (offset, gap) in errors {
            let site = script.site_at(offset).unwrap_or(Site::Job);
            let is_new = site != Site::Job && refusals.try_insert(site, gap).is_ok();
            // The errors after one in a whole stage may only follow from it.
            if is_new && matches!(site, Site::Stage(_)) {
                break;
            }
        }
        tries += 1;
        if refusals.len() == known || tries == MAX_TRIES {
            script.unsupported(Site::Job, "the job", first);
            break script;
        }
    };
    if let Ok(formatted) = format_script(&script.text) {
        script.text = formatted;
    }
    script
}

/// Expressions see only the columns that a source declares, if it declares any. Gives whether the design changed.
fn declare_demands(design: &mut Design, script: &Script) -> bool {
    let mut has_changed = false;
    for (id, wanted) in &script.demands {
        let columns = &mut design.links[*id].columns;
        let is_new = columns.iter().all(|column| !column.name.eq_ignore_ascii_case(&wanted.name));
        if is_new && !columns.is_empty() {
            columns.push(Column {
                name: wanted.name.clone(),
                ty: Some(wanted.ty),
                nullable: true,
                ..Column::default()
            });
            has_changed = true;
        }
    }
    has_changed
}

/// What `xfm check` would refuse, each with the place where it starts, in order.
fn errors(text: &str) -> Vec<(usize, Gap)> {
    let report = match Job::compile(text) {
        Ok(job) => job.check(),
        Err(Error::Script(report)) => report,
        Err(other) => return vec![(0, Gap::new(DOES_NOT_COMPILE, other.to_string()))],
    };
    let gap = |error: &Diagnostic| match error.message.strip_prefix("there is no function ") {
        Some(name) => Gap::new(format!("the function {}", name.trim_matches('`')), &error.message),
        None => Gap::new(DOES_NOT_COMPILE, &error.message),
    };
    let errors = report.diagnostics().iter().filter(|diagnostic| diagnostic.is_error());
    errors.map(|error| (error.span.start, gap(error))).collect()
}
