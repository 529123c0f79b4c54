//! Writes JSON Lines. A number has all its digits; dates and binary values are text in their CSV spelling.

use std::io::{Read, Write};
use std::path::Path;

use super::scan::plain_length;
use crate::flow::{Failure, Step};
use crate::formats::bytes::ByteReader;
use crate::formats::table::address::{Address, without_scheme};
use crate::formats::table::check_mode;
use crate::formats::table::sink::{self, Encoder, Sink, Written};
use crate::formats::{Location, OutputFile, Outputs, TargetSpec};
use crate::rows::Block;
use crate::value::{Type, spell};

pub fn create(outputs: &mut Outputs, spec: &TargetSpec<'_>, columns: Vec<Written>) -> Result<Box<dyn Step>, Failure> {
    let place = Location { text: without_scheme(Address::parse(spec.location.text, &[])?.place), ..spec.location };
    check_mode(spec, spec.options.text("mode"), place)?;
    let mut file = outputs.create(spec.link, place, spec.options.flag("append") == Some(true))?;
    if file.continues() && !ends_its_last_line(&place.path())? {
        file.write_all(b"\n").map_err(|error| file.failure(error))?;
    }
    let member = |(index, written): (usize, Written)| {
        let comma = if index > 0 { "," } else { "" };
        (format!("{comma}{}:", serde_json::Value::from(written.column.name.as_str())), written)
    };
    Ok(sink::step(Objects(columns.into_iter().enumerate().map(member).collect()), file))
}

fn ends_its_last_line(path: &Path) -> Result<bool, Failure> {
    let (mut bytes, mut buffer, mut last) = (ByteReader::open(Some(path))?, vec![0; 64 << 10], b'\n');
    while let read @ 1.. = bytes.read(&mut buffer).map_err(|error| bytes.failure(error))? {
        last = buffer[read - 1];
    }
    Ok(last == b'\n')
}

/// Each column, with what stands before its value.
struct Objects(Vec<(String, Written)>);

impl Encoder for Objects {
    fn encode(&self, block: Block<'_>, out: &mut Vec<u8>) -> Result<(), Failure> {
        for row in block.rows() {
            out.push(b'{');
            for (key, written) in &self.0 {
                out.extend_from_slice(key.as_bytes());
                match (written.value(row)?, written.column.ty) {
                    (None, _) => out.extend_from_slice(b"null"),
                    (Some(cell), Type::TRUTH) => out.extend_from_slice(if cell.is_true() { b"true" } else { b"false" }),
                    (Some(cell), ty) if ty.is_held_as_text() => write_string(out, block.text(cell)),
                    (Some(cell), ty) if ty.is_temporal() => {
                        out.push(b'"');
                        spell::write(out, ty, cell);
                        out.push(b'"');
                    }
                    (Some(_), ty) if ty.is_floating() => {
                        crate::value::number::write_shortest(out, written.finite(row, "JSON")?)
                    }
                    (Some(cell), ty) => spell::write(out, ty, cell),
                }
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
    }
}

#[inline]
fn write_string(out: &mut Vec<u8>, text: &str) {
    if plain_length(text.as_bytes()) == text.len() {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        // Writing text to memory cannot fail.
        let _ = serde_json::to_writer(out, text);
    }
}

impl Sink for OutputFile {
    fn write(&mut self, _: Block<'_>, encoded: &[u8]) -> Result<(), Failure> {
        self.write_all(encoded).map_err(|error| self.failure(error))
    }

    fn finish(&mut self) -> Result<(), Failure> {
        Self::finish(self)
    }
}
