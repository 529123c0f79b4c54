//! Where rows are read or written, and the files that a pattern stands for.

use std::path::{Path, PathBuf};

use super::table::address;
use crate::flow::Failure;

/// Where rows are read or written.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// A path, a glob, a URL, or `-` for standard input or output.
    pub text: &'a str,
    /// The folder that a relative path starts from.
    pub base: &'a Path,
}

impl Location<'_> {
    pub fn is_standard_stream(&self) -> bool {
        self.text == "-" || self.text.eq_ignore_ascii_case("jsonl:-")
    }

    pub fn path(&self) -> PathBuf {
        self.base.join(self.text)
    }

    /// The files to read, in the order of their names; `None` is standard input. There is at least one. A file whose
    /// own name looks like a pattern is that file.
    pub fn files(&self) -> Result<Vec<Option<PathBuf>>, Failure> {
        if self.is_standard_stream() {
            return Ok(vec![None]);
        }
        let path = self.path();
        if !self.text.contains(['*', '?', '[']) || path.exists() {
            return Ok(vec![Some(path)]);
        }
        let cannot = |error: &dyn std::fmt::Display| Failure::cannot(format_args!("read {}", path.display()), error);
        let pattern = Path::new(&glob::Pattern::escape(&self.base.to_string_lossy())).join(self.text);
        let rules = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let mut files = Vec::new();
        for found in glob::glob_with(&pattern.to_string_lossy(), rules).map_err(|error| cannot(&error))? {
            files.extend(Some(found.map_err(|error| cannot(&error))?).filter(|file| !file.is_dir()).map(Some));
        }
        if files.is_empty() { Err(cannot(&"no file matches")) } else { Ok(files) }
    }
}

/// How messages and summaries name it. No password shows.
impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match address::scheme(self.text) {
            _ if self.is_standard_stream() => f.write_str("standard output"),
            Some(_) => f.write_str(&address::redact(self.text)),
            None => self.path().display().fmt(f),
        }
    }
}
