//! A file that is written beside its target and takes its place in one step.
//!
//! On Linux it has no name until the commit, so that not even a kill leaves it behind.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use tempfile::{NamedTempFile, TempPath};

use super::leftovers::Leftover;
use crate::flow::Failure;

/// What a writer and the commit share.
pub struct Draft {
    file: File,
    complete: AtomicBool,
    written: AtomicU64,
    /// How far room has been set aside on the disk, or [`NO_RESERVING`].
    reserved: AtomicU64,
}

const NO_RESERVING: u64 = u64::MAX;
/// A file gets room set aside, this much at a time, once it is this large.
const RESERVED_BYTES: u64 = 4 << 20;

impl Draft {
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let start = self.written.load(SeqCst);
        if start >= self.reserved.load(SeqCst) {
            platform::reserve(&self.file, start, RESERVED_BYTES);
            self.reserved.store(start + RESERVED_BYTES, SeqCst);
        }
        let written = (&self.file).write(bytes)?;
        self.written.store(start + written as u64, SeqCst);
        Ok(written)
    }

    pub fn finish(&self) -> io::Result<()> {
        if (RESERVED_BYTES + 1..NO_RESERVING).contains(&self.reserved.load(SeqCst)) {
            // This gives back the room that was not needed.
            self.file.set_len(self.written.load(SeqCst))?;
        }
        self.complete.store(true, SeqCst);
        Ok(())
    }
}

pub struct StagedFile {
    name: String,
    target: PathBuf,
    draft: Arc<Draft>,
    temporary: Option<Leftover>,
    /// When appending: the target as it was when its content was copied.
    appended_to: Option<Option<Metadata>>,
}

/// A target that has been replaced. Dropping this removes the old file.
pub struct Replaced {
    target: PathBuf,
    old: Option<TempPath>,
}

impl StagedFile {
    pub fn new(name: String, target: PathBuf, existing: Option<Metadata>, append: bool) -> io::Result<Self> {
        // A rename would replace a read-only file, which its owner means to keep.
        let old = existing.as_ref().map(|_| File::options().read(append).write(true).open(&target)).transpose()?;
        let (mut file, temporary) = match platform::create_unnamed(&target) {
            Some(file) => (file, None),
            None => {
                let (file, path) = Leftover::create(|| Ok(beside(&target, |path| File::create_new(path))?.keep()?))?;
                (file, Some(path))
            }
        };
        old.iter().try_for_each(|old| copy_access(old, &file))?;
        if let Some(mut old) = old.filter(|_| append) {
            io::copy(&mut old, &mut file)?;
        }
        // Ext4 writes a file out before it replaces another, but not if its room was set aside.
        let reserved = AtomicU64::new(if existing.is_some() { NO_RESERVING } else { RESERVED_BYTES });
        let draft = Arc::new(Draft { file, complete: AtomicBool::new(false), written: AtomicU64::new(0), reserved });
        Ok(Self { name, target, draft, temporary, appended_to: append.then_some(existing) })
    }

    pub fn draft(&self) -> Arc<Draft> {
        self.draft.clone()
    }

    /// Does all that can be done without touching the target.
    pub fn prepare(&mut self) -> Result<(), Failure> {
        if !self.draft.complete.load(SeqCst) {
            return Err(self.cannot("not all of its rows were written"));
        }
        let version = |found: &Metadata| (found.len(), found.modified().ok());
        if let Some(before) = &self.appended_to
            && before.as_ref().map(version) != fs::metadata(&self.target).ok().as_ref().map(version)
        {
            return Err(self.cannot("another program changed it while this job was appending to it"));
        }
        if self.temporary.is_none() {
            let link = || Ok(beside(&self.target, |path| platform::link(&self.draft.file, path))?.keep()?);
            self.temporary = Some(Leftover::create(link).map_err(|error| self.cannot(error))?.1);
        }
        Ok(())
    }

    /// Call it after [`prepare`](Self::prepare). With `undoable`, the old file is kept under another name.
    pub fn replace(&mut self, undoable: bool) -> Result<Replaced, Failure> {
        let old = if undoable { self.set_old_aside().map_err(|error| self.cannot(error))? } else { None };
        if let Some(temporary) = &self.temporary {
            fs::rename(temporary.path(), &self.target).map_err(|error| self.cannot(error))?;
        }
        Ok(Replaced { target: self.target.clone(), old })
    }

    /// The target keeps its name meanwhile, so that a kill cannot leave it missing.
    fn set_old_aside(&self) -> io::Result<Option<TempPath>> {
        match beside(&self.target, |path| fs::hard_link(&self.target, path)) {
            Ok(old) => Ok(Some(old.into_temp_path())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // Some file systems have no hard links.
            Err(_) if self.target.exists() => {
                let copy = beside(&self.target, |path| File::create_new(path))?.into_temp_path();
                fs::copy(&self.target, &copy).map(|_| Some(copy))
            }
            Err(_) => Ok(None),
        }
    }

    fn cannot(&self, error: impl std::fmt::Display) -> Failure {
        Failure::cannot(format_args!("write {}", self.name), error)
    }
}

impl Replaced {
    /// Puts the old file back, or adds to `failure` where it is.
    pub fn undo(self, failure: &mut Failure) {
        let target = self.target.display();
        match self.old.map(|old| old.persist(&self.target)) {
            Some(Ok(())) => {}
            Some(Err(mut stranded)) => {
                stranded.path.disable_cleanup(true);
                failure.message += &format!("; the old {target} is now {}", stranded.path.display());
            }
            None if fs::remove_file(&self.target).is_ok() => {}
            None => failure.message += &format!("; {target} has been written"),
        }
    }
}

/// Makes something under an unused, hidden name in the folder of `target`.
fn beside<T>(target: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".xfm-").suffix(".tmp").make_in(target.parent().unwrap_or(target), make)
}

/// Lets nobody read the new file who could not read the old one.
fn copy_access(old: &File, new: &File) -> io::Result<()> {
    platform::copy_access_list(old, new)?;
    let old = old.metadata()?;
    let permissions = cfg_select! {
        unix => {{
            use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
            const GROUP: u32 = 0o070;
            // Only root can give a file away, and only a member of a group can give it to that group.
            let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
            let group_may = if new.metadata()?.gid() == old.gid() { GROUP } else { old.mode() << 3 };
            fs::Permissions::from_mode(old.mode() & (!GROUP | group_may))
        }}
        _ => { old.permissions() }
    };
    if new.metadata()?.permissions() == permissions { Ok(()) } else { new.set_permissions(permissions) }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, FallocateFlags, Mode, OFlags, XattrFlags};

    /// `None` where the file system has no such files, or /proc is not there to name them later.
    pub fn create_unnamed(target: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = rustix::fs::open(target.parent()?, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Where a file has such a list, the group's bits of its mode only say the most that the list may grant.
    pub fn copy_access_list(old: &File, new: &File) -> std::io::Result<()> {
        const NAME: &str = "system.posix_acl_access";
        let mut list = vec![0; 64 << 10];
        match rustix::fs::fgetxattr(old, NAME, &mut list[..]) {
            Ok(len) => rustix::fs::fsetxattr(new, NAME, &list[..len], XattrFlags::empty())?,
            // The new file may have one from its folder.
            Err(_) => _ = rustix::fs::fremovexattr(new, NAME),
        }
        Ok(())
    }

    /// Ext4 takes a quarter less time to write where it already has blocks. Others gain nothing, or stop compressing.
    pub fn reserve(file: &File, start: u64, bytes: u64) {
        const EXT4: rustix::fs::FsWord = 0xEF53;
        if rustix::fs::fstatfs(file).is_ok_and(|system| system.f_type == EXT4) {
            // A disk without this much room may still have enough.
            let _ = rustix::fs::fallocate(file, FallocateFlags::KEEP_SIZE, start, bytes);
        }
    }

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::fs::File;
    use std::path::Path;

    pub fn create_unnamed(_: &Path) -> Option<File> {
        None
    }

    pub fn copy_access_list(_: &File, _: &File) -> std::io::Result<()> {
        Ok(())
    }

    pub fn reserve(_: &File, _: u64, _: u64) {}

    pub fn link(_: &File, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
