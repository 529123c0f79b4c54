//! The bytes of a file or of standard input, decompressed if they are gzip or Zstandard.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::flow::{Failure, Flow};

const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B, 0x08];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];

pub struct ByteReader {
    /// How messages name it.
    pub name: String,
    /// The size on disk of a regular file.
    pub size: Option<u64>,
    plain_file: Option<Arc<File>>,
    stream: Box<dyn Read + Send>,
    unreported: Arc<AtomicU64>,
}

impl ByteReader {
    /// `None` is standard input. The content says whether it is compressed, whatever the name.
    pub fn open(path: Option<&Path>) -> Result<Self, Failure> {
        let name = path.map_or("standard input".into(), |path| path.display().to_string());
        let opened = path.map(File::open).transpose().and_then(|file| Self::new(name.clone(), file));
        opened.map_err(|error| Failure::cannot(format_args!("read {name}"), error))
    }

    fn new(name: String, file: Option<File>) -> io::Result<Self> {
        let metadata = file.as_ref().map(File::metadata).transpose()?;
        // The files of /proc say that they are empty.
        let size = metadata.filter(|found| found.is_file() && found.len() > 0).map(|found| found.len());
        let file = file.map(Arc::new);
        let source: Box<dyn Read + Send> = match file.clone() {
            // What is added meanwhile may be this job's own output.
            Some(file) => Box::new(file.take(size.unwrap_or(u64::MAX))),
            None => Box::new(io::stdin()),
        };
        Self::decompressing(name, source, size, file)
    }

    pub fn of_reader(name: &str, reader: Box<dyn Read + Send>) -> Result<Self, Failure> {
        Self::decompressing(name.to_owned(), reader, None, None)
            .map_err(|error| Failure::cannot(format_args!("read {name}"), error))
    }

    fn decompressing(
        name: String,
        source: Box<dyn Read + Send>,
        size: Option<u64>,
        file: Option<Arc<File>>,
    ) -> io::Result<Self> {
        let unreported = Arc::new(AtomicU64::new(0));
        let mut source = Counted { source, count: unreported.clone() };
        let mut magic = Vec::new();
        source.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let (gzip, zstd) = (magic.starts_with(GZIP_MAGIC), magic.starts_with(ZSTD_MAGIC));
        let source = Cursor::new(magic).chain(source);
        let stream: Box<dyn Read + Send> = match (gzip, zstd) {
            (true, _) => Box::new(flate2::read::MultiGzDecoder::new(source)),
            (_, true) => Box::new(zstd::Decoder::new(source)?),
            _ => Box::new(source),
        };
        Ok(Self { name, size, plain_file: file.filter(|_| size.is_some() && !gzip && !zstd), stream, unreported })
    }

    /// The file, if these bytes are simply its own and can be read at any offset.
    pub fn plain_file(&self) -> Option<Arc<File>> {
        self.plain_file.clone()
    }

    /// Adds to [`Flow::bytes_read`] what has been taken from the file since the last call.
    pub fn report_progress(&self, flow: &Flow) {
        flow.bytes_read.fetch_add(self.unreported.swap(0, Relaxed), Relaxed);
    }

    pub fn failure(&self, error: impl std::fmt::Display) -> Failure {
        Failure::cannot(format_args!("read {}", self.name), error)
    }
}

impl Read for ByteReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

struct Counted<R> {
    source: R,
    count: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.source.read(buffer)?;
        self.count.fetch_add(bytes as u64, Relaxed);
        Ok(bytes)
    }
}
