//! All the targets of a run, which appear together or not at all.

mod file;
mod leftovers;
mod staged;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use file::Destination;
pub use file::OutputFile;
use leftovers::Leftover;
pub use leftovers::abandon_outputs;
use staged::StagedFile;

use super::Location;
use crate::flow::Failure;

const MAX_SYMBOLIC_LINKS: usize = 40;

/// Work in a database, which is committed once every file is in place. Dropping it must roll it back.
pub trait Transaction: Send {
    /// Does all that could still be refused, before any file is replaced.
    fn prepare(&mut self) -> Result<(), Failure>;

    /// How messages name the database.
    fn name(&self) -> String;

    fn commit(self: Box<Self>) -> Result<(), Failure>;
}

/// Nothing that targets write to files is visible until [`commit`](Self::commit); dropping them leaves everything as
/// it was.
#[derive(Default)]
pub struct Outputs {
    files: Vec<StagedFile>,
    transactions: Vec<Box<dyn Transaction>>,
    /// The workbooks and databases that several targets may share.
    #[cfg(any(feature = "excel", feature = "postgres", feature = "sqlite"))]
    pub(super) tables: super::table::Shared,
    /// What stands for the location of a link that is being opened.
    pub(super) writers: Vec<(String, Box<dyn io::Write + Send>)>,
    /// What each link writes to.
    claims: Vec<(Identity, String)>,
    /// How many targets still have a reader.
    wanted: Arc<AtomicUsize>,
    /// New folders and databases: innermost first, and after the rest, so that each is empty or closed when it goes.
    folders: Vec<Leftover>,
}

#[derive(PartialEq)]
enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Outputs {
    /// Makes a folder for outputs, with its parents. Those that are new go again unless the run is committed.
    pub fn create_folder(&mut self, path: &Path) -> Result<(), Failure> {
        let missing: Vec<_> = path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            match Leftover::create(|| fs::create_dir(folder).map(|()| ((), folder.to_owned()))) {
                Ok(((), created)) => self.folders.insert(0, created),
                Err(_) if folder.is_dir() => {}
                Err(error) => return Err(Failure::cannot(format_args!("create {}", folder.display()), error)),
            }
        }
        Ok(())
    }

    /// The bytes that `link` writes, compressed if the name ends in `.gz` or `.zst`. Standard output, a pipe or a device
    /// gets them as they come.
    pub fn create(&mut self, link: &str, location: Location<'_>, append: bool) -> Result<OutputFile, Failure> {
        self.wanted.fetch_add(1, Relaxed);
        if let Some((_, writer)) = self.writers.pop_if(|(own, _)| own == link) {
            return OutputFile::new(format!("`{link}`"), Destination::Stream(writer), 0);
        }
        if location.is_standard_stream() || location.text == "/dev/stdout" {
            let (name, path) = ("standard output", Path::new("/dev/stdout"));
            let found = fs::metadata(path).ok().filter(|found| !is_device(found));
            self.claim(identity(path, found.as_ref()), link, name)?;
            return OutputFile::new(name.into(), Destination::Standard(self.wanted.clone()), 0);
        }
        if location.text.is_empty() {
            return Err(Failure { is_misuse: true, ..Failure::new(format!("the path for `{link}` is empty")) });
        }
        let given = location.path();
        let name = given.display().to_string();
        let cannot = |error: io::Error| Failure::cannot(format_args!("write {name}"), error);
        let existing = match fs::metadata(&given) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found.map_err(cannot)?),
        };
        let path = follow_links(&given).map_err(cannot)?;
        if !existing.as_ref().is_some_and(is_device) {
            self.claim(identity(&path, existing.as_ref()), link, &name)?;
        }
        if is_descriptor(&path) || existing.as_ref().is_some_and(|found| !found.is_file()) {
            let stream = File::options().append(true).open(&given).map_err(cannot)?;
            return OutputFile::new(name, Destination::Stream(Box::new(stream)), 0);
        }
        let kept_bytes = existing.as_ref().filter(|_| append).map_or(0, Metadata::len);
        let staged = StagedFile::new(name.clone(), path, existing, append).map_err(cannot)?;
        let destination = Destination::Staged(staged.draft());
        self.files.push(staged);
        OutputFile::new(name, destination, kept_bytes)
    }

    /// Claims a database's file for `link`, and makes it if it is missing. A new one goes again, with its journal, unless
    /// the run is committed.
    #[cfg(feature = "sqlite")]
    pub(super) fn claim_database(&mut self, link: &str, given: &Path, name: &str) -> Result<(), Failure> {
        let cannot = |error: io::Error| Failure::cannot(format_args!("write {name}"), error);
        let path = follow_links(given).map_err(cannot)?;
        if !path.exists() {
            let mut journal = path.clone().into_os_string();
            journal.push("-journal");
            let file = Leftover::create(|| File::create_new(&path).map(|_| ((), path.clone()))).map_err(cannot)?.1;
            let journal = Leftover::create(|| Ok(((), journal.into()))).map_err(cannot)?.1;
            self.folders.splice(..0, [journal, file]);
        }
        self.claim(identity(&path, fs::metadata(&path).ok().as_ref()), link, name)
    }

    /// Makes a transaction part of the commit. Call it when the target is opened.
    pub fn join(&mut self, transaction: Box<dyn Transaction>) {
        self.wanted.fetch_add(1, Relaxed);
        self.transactions.push(transaction);
    }

    /// Puts every file in place and then commits the transactions. If any of that fails, the files are as they were.
    /// Call it once every step has been dropped.
    pub fn commit(mut self) -> Result<(), Failure> {
        self.files.iter_mut().try_for_each(StagedFile::prepare)?;
        self.transactions.iter_mut().try_for_each(|transaction| transaction.prepare())?;
        let mut leftovers = leftovers::hold();
        let (steps, mut replaced) = (self.files.len() + self.transactions.len(), Vec::new());
        let mut result = self.files.iter_mut().enumerate().try_for_each(|(index, file)| {
            replaced.push(file.replace(index + 1 < steps)?);
            Ok(())
        });
        let mut committed = Vec::new();
        result = result.and_then(|()| {
            self.transactions.drain(..).try_for_each(|transaction| {
                let name = transaction.name();
                transaction.commit().map(|()| committed.push(name))
            })
        });
        if result.is_ok() || !committed.is_empty() {
            leftovers.committed(&self.folders);
        }
        if let Err(failure) = &mut result {
            replaced.drain(..).for_each(|file| file.undo(failure));
            failure.message.extend(committed.iter().map(|name| format!("; {name} has been written")));
        }
        drop(replaced);
        result
    }

    fn claim(&mut self, identity: Identity, link: &str, name: &str) -> Result<(), Failure> {
        if let Some((_, other)) = self.claims.iter().find(|(claimed, _)| *claimed == identity) {
            let failure = Failure::new(format!("`{other}` and `{link}` would both be written to {name}"));
            let failure = failure.help("give each link its own file, or combine them with `funnel`");
            return Err(Failure { is_misuse: true, ..failure });
        }
        self.claims.push((identity, link.to_owned()));
        Ok(())
    }
}

/// The file that a chain of symbolic links ends at, which need not exist, in a folder that must.
fn follow_links(given: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(given)?;
    for _ in 0..MAX_SYMBOLIC_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let folder = folder.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other("its folder does not exist"),
            _ => error,
        })?;
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(next) if !is_descriptor(&path) => path = folder.join(next),
            _ => break,
        }
    }
    Ok(path)
}

/// Whether a path stands for a file that the shell has opened, and that is therefore not ours to replace.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}

/// Any number of links may go to `/dev/null`.
fn is_device(found: &Metadata) -> bool {
    cfg_select! {
        unix => { std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type()) }
        _ => { !found.is_file() && !found.is_dir() }
    }
}

fn identity(path: &Path, existing: Option<&Metadata>) -> Identity {
    match existing {
        #[cfg(unix)]
        Some(found) => {
            use std::os::unix::fs::MetadataExt;
            Identity::Inode(found.dev(), found.ino())
        }
        _ if cfg!(any(windows, target_os = "macos")) => Identity::Path(path.to_string_lossy().to_lowercase().into()),
        _ => Identity::Path(path.to_owned()),
    }
}
