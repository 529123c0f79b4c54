//! A job as one text, for a machine that does not have its files.

use serde::{Deserialize, Serialize};
use xfm_grammar::ast::Item;

use super::{Error, Job};
use crate::Functions;

/// The job's script is the first.
#[derive(Serialize, Deserialize)]
struct File {
    name: String,
    text: String,
    /// The path in each `use` line, and the index of its file.
    uses: Vec<(String, usize)>,
}

impl Job {
    /// The script and every file that it names in `use`, for [`from_bundle`](Self::from_bundle).
    pub fn to_bundle(&self) -> String {
        let scripts = &self.modules.files[..self.modules.files.len() - self.modules.custom.0.len()];
        let files = scripts.iter().map(|module| {
            let path = |item: &Item| if let Item::Use(line) = item { Some(line.path.value.clone()) } else { None };
            let uses = module.script.items.iter().filter_map(path).zip(module.uses.iter().copied()).collect();
            File { name: module.name.clone(), text: module.text.clone(), uses }
        });
        serde_json::to_string(&files.collect::<Vec<_>>()).unwrap_or_default()
    }

    /// Compiles what [`to_bundle`](Self::to_bundle) gave, and reads no file.
    pub fn from_bundle(bundle: &str, functions: &Functions) -> Result<Self, Error> {
        let files: Vec<File> = serde_json::from_str(bundle).unwrap_or_default();
        let script = files.first().ok_or_else(|| Error::Usage("the text is not the bundle of a job".to_owned()))?;
        let loader = |user: &str, path: &str| {
            let mut uses = files.iter().filter(|file| file.name == user).flat_map(|file| &file.uses);
            let file = uses.find(|(used, _)| used == path).and_then(|(_, index)| files.get(*index));
            file.map(|file| (file.name.clone(), file.text.clone())).ok_or_else(|| "the bundle lacks it".to_owned())
        };
        Self::assemble(&script.text, script.name.as_ref(), functions, &loader)
    }
}
