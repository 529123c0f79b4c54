//! How a target spells its fields when its options ask for more than the standard spelling.

use super::dialect::Dialect;
use super::encoding::Charset;
use super::index::is_line_end;
use super::pen::Pen;
use crate::flow::Failure;
use crate::formats::field::{FieldWriter, vet_formats};
use crate::options::Options;
use crate::value::{Column, quoted};

pub struct Style {
    pub dialect: Dialect,
    pub charset: Charset,
    pub line_end: &'static [u8],
    pub columns: Vec<FieldWriter>,
    pub quote_all: bool,
    pub spreadsheet: bool,
}

impl Style {
    pub fn new(options: &Options, columns: &[(Column, Options)]) -> Result<Self, Failure> {
        vet_formats(options, columns)?;
        let (dialect, mut charset) = (Dialect::new(options, columns)?, Charset::new(options)?);
        let [quote_all, spreadsheet] = ["quote_all", "spreadsheet"].map(|name| options.flag(name) == Some(true));
        if quote_all && dialect.quote.is_none() {
            return Err(Failure::new("`quote_all` needs a `quote`, and this target has none"));
        }
        // Without the mark, Excel reads a file in the machine's own code page.
        charset.wants_mark |= spreadsheet && charset.is_utf8();
        let line_end: &[u8] = if options.text("line_end") == Some("crlf") { b"\r\n" } else { b"\n" };
        let columns =
            columns.iter().map(|(column, own)| FieldWriter::new(column, own, options)).collect::<Result<_, _>>()?;
        Ok(Self { dialect, charset, line_end, columns, quote_all, spreadsheet })
    }

    /// The delimiter, if it is one byte that no standard number or date has, and quoting is standard.
    pub fn simple_delimiter(&self) -> Option<u8> {
        match *self.dialect.delimiter.as_bytes() {
            [delimiter] if !b"+-.: *".contains(&delimiter) && self.dialect.quote == Some(b'"') => {
                Some(delimiter).filter(|_| !self.quote_all && !self.spreadsheet)
            }
            _ => None,
        }
    }

    /// Whether every field is written as it would be with no options.
    pub fn is_standard(&self) -> bool {
        self.simple_delimiter() == Some(b',') && self.columns.iter().all(FieldWriter::is_standard)
    }

    /// Appends the field of one column, whose text is in `text`. A field that is `bare` gets no quotes that it can do without.
    pub fn write(&self, pen: &mut Pen<'_>, column: usize, text: &str, bare: bool) -> Result<(), Failure> {
        let name = &self.columns[column].column.name;
        let refuse =
            |why: &str, help: &str| Err(Failure::new(format!("{} {why}", quoted(text))).in_column(name).help(help));
        let has_line_end = text.bytes().any(is_line_end);
        if let Some(&width) = self.dialect.widths.get(column) {
            let Some(padding) = width.checked_sub(text.chars().count()) else {
                return refuse(
                    &format!("is wider than the {width} characters of its field"),
                    "raise the column's `width`",
                );
            };
            if has_line_end {
                return refuse("has a line end, which a fixed-width record cannot hold", "replace it with `Convert`");
            }
            let before = if self.columns[column].column.ty.is_number() { padding } else { 0 };
            pen.repeat(b' ', before);
            pen.put_bytes(text.as_bytes());
            pen.repeat(b' ', padding - before);
            return Ok(());
        }
        let would_split = has_line_end || self.runs_into_delimiter(text);
        match self.dialect.quote {
            Some(quote) if would_split || self.quote_all && !bare || text.as_bytes().contains(&quote) => {
                pen.quoted(text.as_bytes(), quote);
            }
            None if would_split => {
                let help = "give the target a `quote`, or replace the character with `Convert`";
                return refuse("holds the delimiter or a line end, and the target has no quotes to protect it", help);
            }
            _ => pen.put_bytes(text.as_bytes()),
        }
        Ok(())
    }

    /// Whether a reader would find the delimiter before the end of `text`, as it finds `||` after the `a` of `a|`.
    fn runs_into_delimiter(&self, text: &str) -> bool {
        let delimiter = self.dialect.delimiter.as_bytes();
        let Some(&lead) = delimiter.first() else { return false };
        let text = text.as_bytes();
        (0..text.len())
            .any(|at| text[at] == lead && text[at..].iter().chain(delimiter).take(delimiter.len()).eq(delimiter))
    }

    /// Whether a spreadsheet would take this text for a formula, unless an apostrophe stands before it.
    pub fn needs_apostrophe(&self, text: &str) -> bool {
        let is_number = || text[1..].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',');
        self.spreadsheet
            && (text.starts_with(['\t', '\r'])
                || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']))
            && !(text.starts_with('-') && is_number())
    }
}
