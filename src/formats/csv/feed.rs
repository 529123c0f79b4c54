//! Hands out the bytes of a source's files in numbered chunks.
//!
//! A chunk of a regular file is only a range, which its thread reads for itself. A pipe, or text that must be
//! decompressed or decoded, is read while the feed is locked.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::cut::MAX_RECORD_BYTES;
use super::encoding::TextReader;
use super::index::PADDING;
use super::plan::Plan;
use super::top::Top;
use crate::flow::{Failure, Flow};

/// Some bytes of one file, at the start of a thread's buffer.
pub struct Chunk {
    pub plan: Arc<Plan>,
    /// How many of the bytes repeat the end of the chunk before.
    pub overlap: usize,
    pub len: usize,
    pub is_first: bool,
    pub is_last: bool,
    /// Why no bytes follow these.
    pub failure: Option<Failure>,
    unread: Option<(Arc<File>, u64)>,
}

/// The rest of one file.
pub struct Feed {
    plan: Arc<Plan>,
    supply: Supply,
    chunk_bytes: usize,
    started: bool,
    pub ended: bool,
}

enum Supply {
    File { file: Arc<File>, rows: Range<u64>, next: u64 },
    Stream { start: Cursor<Vec<u8>>, rest: Option<Box<TextReader>>, tail: Vec<u8> },
}

impl Feed {
    pub fn new(top: Top, plan: Plan, flow: &Flow) -> Self {
        let (bytes, has_ended) = (&top.reader.bytes, top.has_ended());
        // For a small file, touching a whole block's buffers for the first time would take longer than the work.
        let block_bytes = flow.resources.block_bytes;
        let is_small = bytes.plain_file().and(bytes.size).is_some_and(|size| size / 2 < block_bytes as u64);
        let chunk_bytes = if is_small { block_bytes / 8 } else { block_bytes }.clamp(1, MAX_RECORD_BYTES);
        let supply = match bytes.plain_file().zip(bytes.size).filter(|_| top.reader.charset.is_utf8() && !has_ended) {
            Some((file, size)) => {
                let next = size.min(top.consumed + top.reader.mark_bytes as u64);
                flow.bytes_read.fetch_add(next, Relaxed);
                Supply::File { file, rows: next..size, next }
            }
            None => {
                bytes.report_progress(flow);
                let rest = (!has_ended).then(|| Box::new(top.reader));
                Supply::Stream { start: Cursor::new(top.unread), rest, tail: Vec::new() }
            }
        };
        Self { plan: Arc::new(plan), supply, chunk_bytes, started: false, ended: false }
    }

    /// The next chunk, which the caller must [complete](Chunk::complete).
    pub fn next(&mut self, buffer: &mut Vec<u8>, flow: &Flow) -> Chunk {
        let wanted = self.chunk_bytes;
        // Enough to hold the start of a usual record that the chunk before left unfinished.
        let wanted_overlap = (1024 + 32 * self.plan.usual_fields).min(wanted);
        let is_first = !std::mem::replace(&mut self.started, true);
        let (overlap, fresh, failure, unread);
        match &mut self.supply {
            Supply::File { file, rows, next } => {
                overlap = (*next - rows.start).min(wanted_overlap as u64) as usize;
                fresh = (rows.end - *next).min(wanted as u64) as usize;
                (failure, unread) = (None, Some((file.clone(), *next - overlap as u64)));
                *next += fresh as u64;
                self.ended = *next == rows.end;
                flow.bytes_read.fetch_add(fresh as u64, Relaxed);
            }
            Supply::Stream { start, rest, tail } => {
                overlap = tail.len();
                let room = if rest.is_some() { wanted } else { wanted.min(start.get_ref().len() + 1) };
                make_room(buffer, overlap + room);
                buffer[..overlap].copy_from_slice(tail);
                let error;
                (fresh, error) = match rest {
                    Some(rest) => fill(&mut start.chain(&mut **rest), &mut buffer[overlap..][..room]),
                    None => fill(start, &mut buffer[overlap..][..room]),
                };
                rest.iter().for_each(|rest| rest.bytes.report_progress(flow));
                (failure, unread) = (error.map(|error| self.plan.cannot_read(error)), None);
                tail.clear();
                tail.extend_from_slice(&buffer[(overlap + fresh).saturating_sub(wanted_overlap)..overlap + fresh]);
                self.ended = fresh < room;
            }
        }
        let is_last = self.ended && failure.is_none();
        Chunk { plan: self.plan.clone(), overlap, len: overlap + fresh, is_first, is_last, failure, unread }
    }
}

impl Chunk {
    /// Reads what the feed did not, and ends the file's last line.
    pub fn complete(&mut self, buffer: &mut Vec<u8>) {
        make_room(buffer, self.len + 1);
        if let Some((file, offset)) = self.unread.take() {
            let (read, error) = fill(&mut FileAt(&file, offset), &mut buffer[..self.len]);
            if read < self.len {
                let error = error.unwrap_or_else(|| io::Error::other("it has become shorter while being read"));
                (self.failure, self.is_last) = (Some(self.plan.cannot_read(error)), false);
                (self.overlap, self.len) = (self.overlap.min(read), read);
            }
        }
        if self.is_last && buffer[..self.len].last().is_some_and(|&last| last != b'\n') {
            buffer[self.len] = b'\n';
            self.len += 1;
        }
    }
}

/// Buffers only grow, so that they are not cleared for every chunk.
pub fn make_room(buffer: &mut Vec<u8>, len: usize) {
    if buffer.len() < len + PADDING {
        buffer.resize(len + PADDING, 0);
    }
}

/// Reads until `buffer` is full or nothing is left, and gives how much it read even after an error.
fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> (usize, Option<io::Error>) {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(bytes) => filled += bytes,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (filled, Some(error)),
        }
    }
    (filled, None)
}

struct FileAt<'a>(&'a File, u64);

impl Read for FileAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = cfg_select! {
            windows => { std::os::windows::fs::FileExt::seek_read(self.0, buffer, self.1)? }
            _ => { std::os::unix::fs::FileExt::read_at(self.0, buffer, self.1)? }
        };
        self.1 += bytes as u64;
        Ok(bytes)
    }
}
