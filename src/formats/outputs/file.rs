//! The bytes of one target, on their way to a staged file, a pipe or standard output.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::staged::Draft;
use crate::flow::Failure;

/// Files get their bytes in pieces of this size. The page cache takes whole, aligned pieces in half the time, and a
/// compressor's output may depend on how its input was cut.
const PIECE_BYTES: usize = 128 << 10;

pub enum Destination {
    Staged(Arc<Draft>),
    Stream(Box<dyn Write + Send>),
    /// With the number of the run's targets that still have a reader.
    Standard(Arc<AtomicUsize>),
    /// Standard output that its reader has closed, while other targets carry on.
    Closed,
}

/// A stream has no buffer: write large pieces. A file that is not [finished](Self::finish) cannot be committed.
pub struct OutputFile {
    name: String,
    kept_bytes: u64,
    draft: Option<Arc<Draft>>,
    encoder: Encoder,
    piece: Vec<u8>,
}

enum Encoder {
    Plain(Destination),
    Gzip(flate2::write::GzEncoder<Destination>),
    Zstd(zstd::Encoder<'static, Destination>),
}

impl OutputFile {
    pub(super) fn new(name: String, destination: Destination, kept_bytes: u64) -> Result<Self, Failure> {
        let draft = if let Destination::Staged(draft) = &destination { Some(draft.clone()) } else { None };
        let encoder = match name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
            Some("gz") => Encoder::Gzip(flate2::write::GzEncoder::new(destination, flate2::Compression::default())),
            Some("zst") => Encoder::Zstd(
                zstd::Encoder::new(destination, zstd::DEFAULT_COMPRESSION_LEVEL)
                    .and_then(|mut encoder| encoder.include_checksum(true).map(|()| encoder))
                    .map_err(|error| Failure::cannot(format_args!("write {name}"), error))?,
            ),
            _ => Encoder::Plain(destination),
        };
        Ok(Self { name, kept_bytes, draft, encoder, piece: Vec::new() })
    }

    /// How messages name it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is being appended to content that was already there.
    pub fn continues(&self) -> bool {
        self.kept_bytes > 0
    }

    /// The failure for an error that writing gave.
    pub fn failure(&self, error: io::Error) -> Failure {
        let output_closed =
            error.kind() == ErrorKind::BrokenPipe && matches!(self.encoder, Encoder::Plain(Destination::Closed));
        Failure { output_closed, ..Failure::cannot(format_args!("write {}", self.name), error) }
    }

    pub fn finish(&mut self) -> Result<(), Failure> {
        let finished = match &mut self.encoder {
            Encoder::Plain(destination) => destination.write_all(&self.piece).and_then(|()| destination.flush()),
            Encoder::Gzip(encoder) => encoder.write_all(&self.piece).and_then(|()| encoder.try_finish()),
            Encoder::Zstd(encoder) => encoder.write_all(&self.piece).and_then(|()| encoder.do_finish()),
        };
        finished.map_err(|error| self.failure(error))?;
        self.draft.iter().try_for_each(|draft| draft.finish()).map_err(|error| self.failure(error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let next: &mut dyn Write = match &mut self.encoder {
            Encoder::Plain(file @ Destination::Staged(_)) => file,
            Encoder::Plain(stream) => return stream.write(bytes),
            Encoder::Gzip(encoder) => encoder,
            Encoder::Zstd(encoder) => encoder,
        };
        if self.piece.len() == PIECE_BYTES {
            next.write_all(&self.piece)?;
            self.piece.clear();
        }
        self.piece.write(&bytes[..bytes.len().min(PIECE_BYTES - self.piece.len())])
    }

    /// Only [`finish`](Self::finish) has anything to flush.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Destination {
    /// A closed standard output is an error only when nothing else is being written.
    fn excuse_closing<T>(&mut self, result: io::Result<T>, discarded: T) -> io::Result<T> {
        match (&*self, result) {
            (Self::Standard(wanted), Err(error)) if error.kind() == ErrorKind::BrokenPipe => {
                let others = wanted.fetch_sub(1, SeqCst) - 1;
                *self = Self::Closed;
                if others == 0 { Err(error) } else { Ok(discarded) }
            }
            (_, result) => result,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Staged(draft) => draft.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
            Self::Standard(_) => self.excuse_closing(io::stdout().write(bytes), bytes.len()),
            Self::Closed => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Standard(_) => self.excuse_closing(io::stdout().flush(), ()),
            Self::Stream(stream) => stream.flush(),
            Self::Staged(_) | Self::Closed => Ok(()),
        }
    }
}
