//! Converts a job until its script compiles: what the checker refuses is marked as unsupported on the next try.

use xfm_grammar::format_script;

use super::convert::{Gap, Refusals, Script, Site, convert};
use super::model::{Design, ParameterSet};

/// Each try marks at least one more site.
const MAX_TRIES: usize = 50;

/// The formatted script of a job.
pub fn script(design: &Design, sets: &[&ParameterSet]) -> Script {
    let mut refusals = Refusals::new();
    let mut tries = 0;
    let mut script = loop {
        let mut script = convert(design, sets, &refusals);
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

/// Where each error starts, in order.
fn errors(text: &str) -> Vec<(usize, Gap)> {
    xfm_grammar::parse_script(text)
        .errors
        .into_iter()
        .map(|error| (error.span.start, Gap::new("syntax", error.message)))
        .collect()
}
