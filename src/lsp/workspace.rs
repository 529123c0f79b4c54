//! The documents that are open in the editor, and the files around them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use lsp_types::{InitializeParams, Location, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tempfile::TempDir;
use xfm_grammar::Span;

use super::analysis::Analysis;
use crate::check::{Modules, fold, stdlib};
use crate::job::script;

/// Texts that stand in for files, by the names that the checker knows them by.
pub type Drafts = HashMap<String, String>;

pub struct Workspace {
    folders: Vec<PathBuf>,
    /// By the name that the checker knows them by: their path, if they have one.
    documents: BTreeMap<String, Document>,
    unpublished: BTreeSet<Uri>,
    /// Freeing a large one takes long enough to be left until nobody waits.
    outdated: Option<Analysis>,
    /// The standard library as files, for an editor to open.
    stdlib: OnceCell<Option<TempDir>>,
}

struct Document {
    uri: Uri,
    version: i32,
    text: String,
    analysis: OnceCell<Analysis>,
}

impl Workspace {
    pub fn new(params: &InitializeParams) -> Self {
        let folders = params.workspace_folders.iter().flatten().map(|folder| name_of(&folder.uri).into()).collect();
        Self {
            folders,
            documents: BTreeMap::new(),
            unpublished: BTreeSet::new(),
            outdated: None,
            stdlib: OnceCell::new(),
        }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        self.files_changed();
        self.unpublished.insert(uri.clone());
        let old = self.documents.insert(name_of(&uri), Document { uri, version, text, analysis: OnceCell::new() });
        if let Some(analysis) = old.and_then(|old| old.analysis.into_inner()) {
            self.outdated = Some(analysis);
        }
    }

    pub fn close(&mut self, uri: Uri) {
        self.documents.remove(&name_of(&uri));
        self.unpublished.insert(uri);
        self.files_changed();
    }

    /// Forgets what is known of each document that uses a file, or tries to.
    pub fn files_changed(&mut self) {
        let is_own_file =
            |item: &_| matches!(item, xfm_grammar::ast::Item::Use(line) if !is_standard(&line.path.value));
        for document in self.documents.values_mut() {
            if document.analysis.get().is_some_and(|analysis| analysis.items(0).iter().any(is_own_file)) {
                document.analysis.take();
                self.unpublished.insert(document.uri.clone());
            }
        }
    }

    /// A document whose diagnostics may have changed since they were sent.
    pub fn next_unpublished(&mut self) -> Option<Uri> {
        self.unpublished.pop_first()
    }

    pub fn tidy(&mut self) {
        self.outdated = None;
    }

    pub fn text(&self, uri: &Uri) -> Option<&str> {
        self.documents.get(&name_of(uri)).map(|document| document.text.as_str())
    }

    pub fn version(&self, uri: &Uri) -> Option<i32> {
        self.documents.get(&name_of(uri)).map(|document| document.version)
    }

    pub fn analysis(&self, uri: &Uri) -> Result<&Analysis, String> {
        let name = name_of(uri);
        let document = self.documents.get(&name).ok_or_else(|| format!("{name} is not open"))?;
        Ok(document.analysis.get_or_init(|| self.analyse(&name, &document.text, &Drafts::new())))
    }

    /// A used file is read from `drafts`, or else as the editor shows it, or else from the disk.
    pub fn analyse(&self, name: &str, text: &str, drafts: &Drafts) -> Analysis {
        let loader = |user: &str, relative: &str| {
            let (name, saved) = script::load_module(user, relative)?;
            let text = drafts.get(&name).or(self.documents.get(&name).map(|open| &open.text)).cloned();
            Ok((name, text.unwrap_or(saved)))
        };
        Analysis::new(Modules::load(name, text, &loader))
    }

    /// The other scripts in which a word stands: those that are open, in the project's folders, or beside this one.
    pub fn others_with(&self, word: &str, analysis: &Analysis) -> Vec<Analysis> {
        let own = analysis.name(0);
        let beside = Path::new(own).parent().filter(|_| self.folders.is_empty() && Path::new(own).is_absolute());
        let folders = self.folders.iter().map(PathBuf::as_path).chain(beside);
        let saved = folders.flat_map(crate::walk::scripts_below).flatten().map(|path| path.display().to_string());
        let names: BTreeSet<String> = saved.chain(self.documents.keys().cloned()).filter(|name| name != own).collect();
        let analyse = |name: &String| {
            let open = self.documents.get(name).map(|document| document.text.clone());
            let text = open.or_else(|| script::read(Path::new(name)).ok())?;
            fold(&text).contains(word).then(|| self.analyse(name, &text, &Drafts::new()))
        };
        names.iter().filter_map(analyse).collect()
    }

    pub fn location(&self, analysis: &Analysis, file: usize, span: Span) -> Option<Location> {
        let name = analysis.name(file);
        let uri = match self.documents.get(name) {
            Some(document) => document.uri.clone(),
            None if is_standard(name) => uri_of(&stdlib_file(self.stdlib.get_or_init(write_stdlib).as_ref()?, name))?,
            None => uri_of(Path::new(name))?,
        };
        Some(Location::new(uri, analysis.range(file, span)))
    }
}

pub fn is_standard(module: &str) -> bool {
    stdlib::MODULES.iter().any(|(name, _)| name.eq_ignore_ascii_case(module))
}

fn stdlib_file(folder: &TempDir, module: &str) -> PathBuf {
    folder.path().join(module.replace('/', "-") + ".xfm")
}

fn write_stdlib() -> Option<TempDir> {
    let folder = tempfile::Builder::new().prefix("xfm-").tempdir().ok()?;
    for (name, text) in stdlib::MODULES {
        std::fs::write(stdlib_file(&folder, name), text).ok()?;
    }
    Some(folder)
}

/// The path of a `file:` address. Any other, such as that of a document never saved, is its own name.
fn name_of(uri: &Uri) -> String {
    let Some(rest) = uri.as_str().strip_prefix("file://") else { return uri.as_str().to_owned() };
    let path = percent_decode_str(rest).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(from_drive) if cfg!(windows) => from_drive.replace('/', "\\"),
        None if cfg!(windows) => format!("//{path}").replace('/', "\\"),
        _ => path.into_owned(),
    }
}

fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let rest = path.strip_prefix("//").map_or_else(|| format!("/{}", path.trim_start_matches('/')), str::to_owned);
    format!("file://{}", utf8_percent_encode(&rest, ESCAPED)).parse().ok()
}
