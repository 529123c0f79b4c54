//! A script in the standard layout, in the encoding that it came in.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::{Error, script};
use crate::check::{Diagnostic, Module, Modules};
use crate::flow::Failure;
use crate::formats::{Location, Outputs};
use crate::report::Report;

/// A script before and after formatting. Only its white space differs.
pub struct Reformatted {
    pub before: String,
    pub after: String,
    /// What the byte order mark said, if there was one.
    marked: Option<&'static Encoding>,
}

impl Reformatted {
    /// Reads and formats a script, which messages call `name`. It needs to parse, but not to compile.
    pub fn read(name: &str, reader: io::Result<impl Read>) -> Result<Self, Error> {
        let unreadable = |error| Error::Usage(format!("cannot read {name}: {error}"));
        let bytes = reader.and_then(script::read_bytes).map_err(unreadable)?;
        let before = script::decode(&bytes).map_err(unreadable)?;
        match xfm_grammar::format_script(&before) {
            Ok(after) => Ok(Self { before, after, marked: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding) }),
            Err(errors) => {
                let module = Module { name: name.to_owned(), text: before, script: Default::default(), uses: vec![] };
                let modules = Arc::new(Modules { files: vec![module], ..Modules::default() });
                Err(Error::Script(Report::new(&modules, errors.into_iter().map(Diagnostic::from).collect())))
            }
        }
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }

    /// Replaces the file in one step, keeping its permissions and any link to it. `-` is standard output.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let unnamed = || Failure::cannot(format_args!("write {}", path.display()), "its name is not UTF-8");
        let location = Location { text: path.to_str().ok_or_else(unnamed)?, base: Path::new("") };
        let mut outputs = Outputs::default();
        let mut file = outputs.create(location.text, location, false)?;
        file.write_all(&self.encoded()).map_err(|error| file.failure(error))?;
        file.finish()?;
        Ok(outputs.commit()?)
    }

    fn encoded(&self) -> Vec<u8> {
        let text = format!("{}{}", if self.marked.is_some() { "\u{FEFF}" } else { "" }, self.after);
        match self.marked {
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}
