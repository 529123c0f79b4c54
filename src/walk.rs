//! Finds the files in a folder, passing over hidden ones.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;

/// The files below a folder, in the order of their names, or the path itself if it is no folder.
pub(crate) fn files_below(path: &Path) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let is_file = |entry: &walkdir::DirEntry| entry.path().is_file() || (entry.depth() == 0 && !entry.path().is_dir());
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.filter(move |entry| entry.as_ref().map_or(true, is_file))
}

/// The `.xfm` files below a folder, or the path itself, whatever its name, if it is no folder.
pub fn scripts_below(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_script = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xfm"));
    let found = files_below(path).map(|entry| match entry {
        Ok(entry) => Ok(entry.into_path()),
        Err(error) => Err(Error::io(format_args!("search {}", path.display()), &io::Error::from(error))),
    });
    found.filter(|found| found.as_ref().map_or(true, is_script)).collect()
}
