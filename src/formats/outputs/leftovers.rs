//! The temporary files and new folders of this process, listed so that an interrupt can remove them at any moment.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::{fs, io};

use crate::flow::lock;

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static HAS_COMMITTED: AtomicBool = AtomicBool::new(false);

/// Removes every temporary file and new folder, after waiting for a commit in progress. No output can be created or
/// committed afterwards, so the caller must end the process. It tells whether a run has already put its outputs in place.
pub fn abandon_outputs() -> bool {
    let paths = lock(&PATHS);
    paths.iter().rev().for_each(|path| remove(path));
    std::mem::forget(paths);
    HAS_COMMITTED.load(SeqCst)
}

/// A file or an empty folder that is removed when this is dropped.
pub struct Leftover(PathBuf);

impl Leftover {
    /// `create` makes something at the path that it gives. No interrupt comes between that and the listing.
    pub fn create<T>(create: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut paths = lock(&PATHS);
        let (created, path) = create()?;
        paths.push(path.clone());
        Ok((created, Self(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        let mut list = hold();
        if list.0.contains(&self.0) {
            remove(&self.0);
            list.keep(self);
        }
    }
}

/// The list. An interrupt waits while it is held.
pub struct Held(MutexGuard<'static, Vec<PathBuf>>);

pub fn hold() -> Held {
    Held(lock(&PATHS))
}

impl Held {
    /// Notes a commit, which makes these folders permanent.
    pub fn committed(&mut self, folders: &[Leftover]) {
        folders.iter().for_each(|folder| self.keep(folder));
        HAS_COMMITTED.store(true, SeqCst);
    }

    fn keep(&mut self, leftover: &Leftover) {
        self.0.retain(|path| *path != leftover.0);
    }
}

fn remove(path: &Path) {
    // What cannot be removed has been renamed, or is a folder that someone else has put a file in.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
}
