//! The one spill mechanism: a temporary file for the bytes that do not fit in memory.
//!
//! The file is made when it is first needed. It has no name and only this user can read it, so the system takes it back
//! however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Mutex;

use super::{Failure, lock};

#[derive(Debug, Default)]
pub struct SpillFile(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    file: Option<File>,
    end: u64,
}

impl SpillFile {
    /// Sets aside `len` bytes, and gives their start.
    pub fn reserve(&self, len: usize) -> u64 {
        let mut state = lock(&self.0);
        state.end += len as u64;
        state.end - len as u64
    }

    pub fn write_at(&self, start: u64, bytes: &[u8]) -> Result<(), Failure> {
        self.at(start, |file| file.write_all(bytes))
    }

    /// Appends what was written at `range` to `out`.
    pub fn read(&self, range: Range<u64>, out: &mut Vec<u8>) -> Result<(), Failure> {
        let start = out.len();
        out.resize(start + (range.end - range.start) as usize, 0);
        self.at(range.start, |file| file.read_exact(&mut out[start..]))
    }

    /// Lets all the space be used again.
    pub fn clear(&mut self) {
        lock(&self.0).end = 0;
    }

    fn at(&self, start: u64, action: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Failure> {
        let attempt = || {
            let file = &mut lock(&self.0).file;
            let file = match file {
                Some(file) => file,
                None => file.insert(tempfile::tempfile()?),
            };
            file.seek(SeekFrom::Start(start))?;
            action(file)
        };
        attempt().map_err(|error| {
            Failure::cannot(format_args!("use a temporary file in {}", tempfile::env::temp_dir().display()), error)
                .help("set TMPDIR to a folder with room, or give the job more with `--memory`")
        })
    }
}
