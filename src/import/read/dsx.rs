//! Reads a .dsx export one top-level section at a time, so that its size does not matter.
//!
//! Sections that hold no job are passed over as bytes, without being decoded or kept.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::escapes::{Escapes, unescape};
use super::records::{self, Record, Section};
use super::{MAX_DESIGN_BYTES, ReadError};
use crate::import::model::Export;

/// Opens and closes a value of several lines.
const BLOCK_MARK: &str = "=+=+=+=";
const MAX_NESTING: usize = 16;

/// `certain` is the encoding that a byte order mark gave, which overrules the header's.
pub fn read(input: impl BufRead, certain: Option<&'static Encoding>, export: &mut Export) -> Result<(), ReadError> {
    let mut lines = Lines { input, buffer: Vec::new(), number: 0 };
    let mut encoding = certain.unwrap_or(WINDOWS_1252);
    let mut version = String::new();
    while let Some(name) = lines.next_section()? {
        let section = match name.as_str() {
            "DSJOB" => Some(Section::Job),
            "DSSHAREDCONTAINER" => Some(Section::SharedContainer),
            "DSPARAMETERSETS" => Some(Section::ParameterSets),
            _ => None,
        };
        let is_wanted = section.is_some() || name == "HEADER";
        let first_line = lines.number + 1;
        lines.read_section(&name, is_wanted)?;
        if !is_wanted {
            continue;
        }
        let text = decode(&lines.buffer, encoding, first_line)?;
        let record = parse(&text, first_line)?;
        match section {
            Some(section) => records::add(section, &record, &version, export),
            None => {
                record.get("ServerVersion").clone_into(&mut version);
                encoding = certain.map_or_else(|| header_encoding(record.get("CharacterSet")), Ok)?;
            }
        }
    }
    Ok(())
}

fn header_encoding(name: &str) -> Result<&'static Encoding, ReadError> {
    code_page(name).ok_or_else(|| {
        ReadError::Malformed(format!(
            "its CharacterSet {name:?} is unknown; save it as UTF-8 with a byte order mark, or export it as XML"
        ))
    })
}

/// The encoding that DataStage means by a character set or the name of an NLS map.
pub fn code_page(name: &str) -> Option<&'static Encoding> {
    let name = name.to_ascii_lowercase();
    let name = name.strip_prefix("ascl_").unwrap_or(&name);
    let number = ["cp", "ms", "windows-"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let label = match number.unwrap_or(name) {
        "" | "english" => "windows-1252".into(),
        "932" | "japanese" => "shift_jis".into(),
        "936" => "gbk".into(),
        "949" | "korean" => "euc-kr".into(),
        "950" => "big5".into(),
        "866" => "ibm866".into(),
        "65001" => "utf-8".into(),
        page if number.is_some() => format!("windows-{page}"),
        other => other.to_owned(),
    };
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}

fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding, first_line: usize) -> Result<Cow<'a, str>, ReadError> {
    // Editors and version control re-save exports as UTF-8 and leave the header as it was. Western text that is
    // not ASCII is next to never valid UTF-8 by chance.
    let resaved = (encoding == WINDOWS_1252).then(|| UTF_8.decode_without_bom_handling_and_without_replacement(bytes));
    resaved.flatten().or_else(|| encoding.decode_without_bom_handling_and_without_replacement(bytes)).ok_or_else(|| {
        ReadError::Malformed(format!("the section at line {} is not valid {}", first_line - 1, encoding.name()))
    })
}

struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    /// Appends a line to the buffer, and gives it without its outer white space.
    fn next(&mut self) -> Result<Option<&[u8]>, ReadError> {
        let start = self.buffer.len();
        let room = MAX_DESIGN_BYTES - start as u64;
        let length = self.input.by_ref().take(room).read_until(b'\n', &mut self.buffer)?;
        self.number += 1;
        if length as u64 == room {
            return Err(ReadError::too_large(&format!("the section that reaches line {}", self.number)));
        }
        Ok((length > 0).then(|| self.buffer[start..].trim_ascii()))
    }

    fn next_section(&mut self) -> Result<Option<String>, ReadError> {
        loop {
            self.buffer.clear();
            let Some(line) = self.next()? else { return Ok(None) };
            if let Some(name) = line.strip_prefix(b"BEGIN ") {
                if name.contains(&b'\r') {
                    return Err(ReadError::malformed("its lines end in CR alone; save it with CR LF or LF"));
                }
                return Ok(Some(String::from_utf8_lossy(name).into_owned()));
            }
        }
    }

    /// Reads up to the section's end. With `keep`, its inner lines are left in the buffer.
    fn read_section(&mut self, name: &str, keep: bool) -> Result<(), ReadError> {
        let first_line = self.number;
        let mut in_block = false;
        self.buffer.clear();
        loop {
            let start = self.buffer.len();
            let Some(line) = self.next()? else {
                let name = name.escape_debug();
                return Err(ReadError::Malformed(format!(
                    "it is cut short: the {name:.40} that begins at line {first_line} has no end"
                )));
            };
            let is_end = !in_block && line.strip_prefix(b"END ") == Some(name.as_bytes());
            if let Some(before) = line.strip_suffix(BLOCK_MARK.as_bytes()) {
                in_block = if in_block { !before.is_empty() } else { before.ends_with(b" ") };
            }
            if is_end || !keep {
                self.buffer.truncate(start);
            }
            if is_end {
                return Ok(());
            }
        }
    }
}

/// The inside of a section.
fn parse(text: &str, first_line: usize) -> Result<Record<'_>, ReadError> {
    let mut lines = (first_line..).zip(text.lines());
    let mut parents = Vec::new();
    let mut record = Record::default();
    while let Some((number, line)) = lines.next() {
        let problem = |what: &str| ReadError::Malformed(format!("line {number}: {what}"));
        let Some((key, value)) = line.trim_ascii().split_once(' ') else { continue };
        match (key, value.trim_ascii_start()) {
            ("BEGIN", _) if parents.len() == MAX_NESTING => return Err(problem("records are nested too deeply")),
            ("BEGIN", _) => parents.push(std::mem::take(&mut record)),
            ("END", _) => {
                let mut parent: Record = parents.pop().ok_or_else(|| problem("this END has no BEGIN"))?;
                // The last property before a run of subrecords names their collection.
                let collection = parent.fields.last().map(|(name, _)| *name).unwrap_or_default();
                parent.children.push((collection, record));
                record = parent;
            }
            (_, BLOCK_MARK) => {
                let block = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim_ascii() != BLOCK_MARK);
                let value = block.collect::<Vec<_>>().join("\n");
                record.fields.push((key, unescape(&value, Escapes::All).into_owned().into()));
            }
            (_, value) => {
                let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
                record.fields.push((key, unescape(value, Escapes::All)));
            }
        }
    }
    match parents.is_empty() {
        true => Ok(record),
        false => Err(ReadError::Malformed(format!("a record in the section at line {} has no END", first_line - 1))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(character_set: &str, description: &[u8]) -> Result<Export, ReadError> {
        let head = format!(
            "BEGIN HEADER\r\n CharacterSet \"{character_set}\"\r\nEND HEADER\r\n\
             BEGIN DSROUTINES\nSource =+=+=+=\nEND DSROUTINES\nBEGIN DSJOB\n=+=+=+=\nB0 ff00\nEND DSROUTINES\n\
             BEGIN DSJOB\nIdentifier \"J\"\nBEGIN DSRECORD\nIdentifier \"ROOT\"\nJobType \"3\"\nDescription "
        );
        let bytes = [head.as_bytes(), description, b"\nEND DSRECORD\nEND DSJOB\n"].concat();
        let mut export = Export::default();
        read(bytes.as_slice(), None, &mut export).map(|()| export)
    }

    #[test]
    fn the_header_gives_the_code_page() {
        for (character_set, bytes, text) in [
            ("CP1252", &b"\"\x80 caf\xe9\""[..], "€ café"),
            ("ENGLISH", "\"café\"".as_bytes(), "café"),
            ("CP1251", b"\"\xc4\xe0\"", "Да"),
            // The second byte of this character is a backslash.
            ("CP932", b"\"\x95\x5c\"", "表"),
        ] {
            assert_eq!(job(character_set, bytes).unwrap().jobs[0].description, text);
        }
        assert!(job("CP9999", b"\"\"").unwrap_err().to_string().contains("CP9999"));
    }

    #[test]
    fn a_block_hides_begin_and_end() {
        let export = job("CP1252", b"=+=+=+=\r\nEND DSJOB\r\nsay \"a\\\\b\"\r\n=+=+=+=").unwrap();
        assert_eq!(export.jobs[0].description, "END DSJOB\nsay \"a\\b\"");
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let error = job("CP1252", b"=+=+=+=\nnever closed").unwrap_err();
        assert_eq!(error.to_string(), "it is cut short: the DSJOB that begins at line 11 has no end");
    }
}
