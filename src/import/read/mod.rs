//! Reads each export format into the one job model. The format is told by content, never by the file's name.

mod archive;
mod dsx;
pub(super) mod element;
mod escapes;
mod flow;
mod flow_properties;
mod pjb;
mod records;
mod sql_type;
mod xml;

use std::io::{BufRead, BufReader, Cursor, Read, Seek};

use encoding_rs::{Encoding, UTF_8};

pub use dsx::code_page;

use super::model::Export;

/// The most bytes of one job's design, in any format.
const MAX_DESIGN_BYTES: u64 = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a DataStage export (.dsx, XML, .isx, or a Cloud Pak flow or zip)")]
    NotAnExport,
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Malformed(String),
}

impl ReadError {
    fn malformed(problem: impl ToString) -> Self {
        Self::Malformed(problem.to_string())
    }

    fn too_large(what: &str) -> Self {
        Self::Malformed(format!("{what} is larger than the limit of {} MiB", MAX_DESIGN_BYTES >> 20))
    }
}

/// `name` is for a Cloud Pak flow, which does not hold its own.
pub fn read(input: impl Read + Seek, name: &str, export: &mut Export) -> Result<(), ReadError> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    if input.fill_buf()?.starts_with(b"PK") {
        return archive::read(input, export);
    }
    read_unzipped(input, name, export)
}

fn read_unzipped(mut input: impl BufRead, name: &str, export: &mut Export) -> Result<(), ReadError> {
    match Encoding::for_bom(input.fill_buf()?) {
        None => match xml::declared_encoding(input.fill_buf()?) {
            Some(encoding) => read_decoded(input, encoding, name, export),
            None => read_text(input, None, name, export),
        },
        Some((encoding, length)) if encoding == UTF_8 => {
            input.consume(length);
            read_text(input, Some(UTF_8), name, export)
        }
        Some((encoding, _)) => read_decoded(input, encoding, name, export),
    }
}

fn read_decoded(
    input: impl Read,
    encoding: &'static Encoding,
    name: &str,
    export: &mut Export,
) -> Result<(), ReadError> {
    let what = format!("an export in {}", encoding.name());
    let bytes = read_whole(input, &what)?;
    match encoding.decode(&bytes) {
        (text, _, false) => read_text(Cursor::new(text.as_bytes()), Some(UTF_8), name, export),
        _ => Err(ReadError::Malformed(format!("it is {what}, but has bytes that are not in that character set"))),
    }
}

fn read_text(
    mut input: impl BufRead,
    encoding: Option<&'static Encoding>,
    name: &str,
    export: &mut Export,
) -> Result<(), ReadError> {
    match input.fill_buf()?.trim_ascii_start() {
        start if start.starts_with(b"BEGIN HEADER") || start.starts_with(b"BEGIN DS") => {
            dsx::read(input, encoding, export)
        }
        [b'<', ..] => xml::read(input, export),
        [b'{', ..] => flow::read(&parse_json(input)?, name, export),
        _ => Err(ReadError::NotAnExport),
    }
}

fn parse_json(input: impl Read) -> Result<serde_json::Value, ReadError> {
    serde_json::from_slice(&read_whole(input, "the JSON document")?)
        .map_err(|error| ReadError::Malformed(format!("its JSON is broken: {error}")))
}

fn read_whole(input: impl Read, what: &str) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    match input.take(MAX_DESIGN_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        0..=MAX_DESIGN_BYTES => Ok(bytes),
        _ => Err(ReadError::too_large(what)),
    }
}

/// Sorts pins or ports by an order given as identifiers joined by bars. Any that it leaves out come last.
fn sort_by_order<T>(items: &mut [T], order: &str, id: impl Fn(&T) -> &str) {
    items.sort_by_cached_key(|item| order.split('|').position(|listed| listed == id(item)).unwrap_or(usize::MAX));
}
