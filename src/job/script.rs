//! Reads script files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

const MAX_SCRIPT_BYTES: u64 = 16 << 20;

/// The text of a script, which is UTF-8 unless a byte order mark says UTF-16.
pub fn read(path: &Path) -> io::Result<String> {
    decode(&read_bytes(File::open(path)?)?)
}

pub fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SCRIPT_BYTES {
        return Err(io::Error::other(format!("a script may have at most {} MiB", MAX_SCRIPT_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => {
            let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
            Err(io::Error::other(format!("line {line} is not UTF-8; save the script as UTF-8")))
        }
    }
}

/// Finds the file that the script called `user` names in `use`.
pub fn load_module(user: &str, relative: &str) -> Result<(String, String), String> {
    let path = Path::new(user).with_file_name(relative);
    let text = read(&path).map_err(|error| error.to_string())?;
    // One file has one name however it is reached, and that is the short one where no link is in the way.
    let real = path.canonicalize().map_err(|error| error.to_string())?;
    let short = without_dots(&path);
    let name = if short.canonicalize().is_ok_and(|found| found == real) { short } else { real };
    Ok((name.display().to_string(), text))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() => _ = short.pop(),
            _ => short.push(part),
        }
    }
    short
}
