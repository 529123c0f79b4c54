//! Parses a script and the files that it names in `use`.

use xfm_grammar::ast::{Item, Script};

use super::{Diagnostic, stdlib, suggestion};

const MAX_MODULES: usize = 1000;

/// Reads the file that a module, given by its name, refers to by a relative path. It gives the file's own name, which
/// is the same however the file is reached, and its text.
pub type Loader<'a> = &'a dyn Fn(&str, &str) -> Result<(String, String), String>;

#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    pub text: String,
    pub script: Script,
    /// The modules that its `use` lines name.
    pub uses: Vec<usize>,
}

/// A job's script, followed by all that it uses.
#[derive(Clone, Debug, Default)]
pub struct Modules {
    pub files: Vec<Module>,
    /// Syntax errors, and files that could not be read.
    pub diagnostics: Vec<Diagnostic>,
    /// The program's own functions. The last files declare them, one each.
    pub custom: crate::functions::Functions,
}

impl Modules {
    pub fn load(name: &str, text: &str, loader: Loader<'_>) -> Self {
        let mut modules = Self::default();
        modules.add(name, text);
        let mut file = 0;
        while let Some(module) = modules.files.get(file) {
            let paths = module
                .script
                .items
                .iter()
                .filter_map(|item| if let Item::Use(line) = item { Some(line.path.clone()) } else { None });
            for path in paths.collect::<Vec<_>>() {
                match modules.find_or_add(file, &path.value, loader) {
                    Ok(used) => modules.files[file].uses.push(used),
                    Err((message, help)) => {
                        modules.diagnostics.push(Diagnostic { file, help, ..Diagnostic::error(path.span, message) })
                    }
                }
            }
            file += 1;
        }
        modules
    }

    /// For an expression on its own, which may call the standard library without `use`.
    pub fn around_expression(name: &str, text: &str) -> Self {
        let uses = (1..=stdlib::MODULES.len()).collect();
        let mut modules = Self::default();
        modules.files.push(Module { name: name.to_owned(), text: text.to_owned(), script: Script::default(), uses });
        for (name, text) in stdlib::MODULES {
            let added = modules.add(name, text);
            modules.files[added].uses = (1..=stdlib::MODULES.len()).collect();
        }
        modules
    }

    fn find_or_add(&mut self, from: usize, path: &str, loader: Loader<'_>) -> Result<usize, (String, Option<String>)> {
        let (name, text) = match stdlib::MODULES.iter().find(|(name, _)| name.eq_ignore_ascii_case(path)) {
            Some((name, text)) => ((*name).to_owned(), (*text).to_owned()),
            None if path.ends_with(".xfm") => {
                loader(&self.files[from].name, path).map_err(|error| (format!("cannot read {path}: {error}"), None))?
            }
            None => {
                let known = stdlib::MODULES.iter().map(|(name, _)| *name);
                let help = suggestion(path, "a file's path ends in `.xfm`, and the standard modules are", known);
                return Err((format!("there is no module `{path}`"), help));
            }
        };
        match self.files.iter().position(|module| module.name == name) {
            Some(known) => Ok(known),
            None if self.files.len() < MAX_MODULES => Ok(self.add(&name, &text)),
            None => Err((format!("a job may use at most {MAX_MODULES} files"), None)),
        }
    }

    pub(super) fn add(&mut self, name: &str, text: &str) -> usize {
        let (file, parsed) = (self.files.len(), xfm_grammar::parse_script(text));
        self.diagnostics.extend(parsed.errors.into_iter().map(|error| Diagnostic { file, ..error.into() }));
        self.files.push(Module {
            name: name.to_owned(),
            text: text.to_owned(),
            script: parsed.script,
            uses: Vec::new(),
        });
        file
    }
}
