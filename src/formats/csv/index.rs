//! Where the records and fields of a piece of text lie.
//!
//! Two scanners fill an [`Index`] alike: [`masks`](super::masks) for regular quoting, and the state machine in
//! [`plain`](super::plain) for everything.

use std::ops::Range;

use super::dialect::Dialect;
use super::{masks, plain};

/// Bytes of any content that follow the text in its buffer, so that loads of a fixed size stay inside.
pub const PADDING: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its first field's place in [`Index::starts`].
    pub first: u32,
    pub fields: u32,
    /// The number of line ends before it.
    pub line: u32,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Each field's text is its bytes, less the quotes around them if it has any.
    Simple,
    /// A field has a doubled quote or padding: see [`content`].
    Escaped,
    /// Text follows a closing quote, or a fixed-width record has the wrong length.
    Malformed,
}

/// A quote that has swallowed the lines below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenQuote {
    pub line: u32,
    /// The line of a later quote that cannot be its end, as text follows. `None` if the text ran out first.
    pub false_end: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Index {
    /// Where each field starts. It ends one [gap](Dialect::gap) before the next entry. Entries that no record covers
    /// mean nothing.
    pub starts: Vec<u32>,
    /// The whole records.
    pub records: Vec<Record>,
    /// The bytes and the lines that they take.
    pub bytes: usize,
    pub lines: u32,
    /// Whether it is known that fields are quoted exactly when they must be.
    pub minimal_quotes: bool,
    /// Only [`plain`] sets it.
    pub open_quote: Option<OpenQuote>,
    /// The places of doubled quotes and of line ends inside quotes.
    pub marks: Vec<u32>,
}

impl Index {
    /// Indexes the whole records among the first `len` bytes of `padded`. Most should have `usual_fields`.
    pub fn scan(&mut self, padded: &[u8], len: usize, dialect: &Dialect, usual_fields: usize) {
        let len = whole_lines(&padded[..len]);
        if dialect.spaced || !masks::scan(self, padded, len, dialect, usual_fields) {
            plain::scan(self, &padded[..len], dialect, usize::MAX);
        }
    }

    /// Forgets the record at `count` and those after it.
    pub fn keep_records(&mut self, count: usize) {
        if let Some(record) = self.records.get(count) {
            (self.bytes, self.lines) = (self.starts[record.first as usize] as usize, record.line);
            self.records.truncate(count);
        }
    }

    /// A field with its quotes.
    #[inline(always)]
    pub fn field(&self, record: &Record, field: usize, gap: usize) -> Range<usize> {
        self.fields(record, field..field + 1, gap)
    }

    /// Neighbouring fields with the delimiters between them.
    #[inline(always)]
    pub fn fields(&self, record: &Record, fields: Range<usize>, gap: usize) -> Range<usize> {
        let first = record.first as usize;
        self.starts[first + fields.start] as usize..self.starts[first + fields.end] as usize - gap
    }

    /// A record without its line end.
    #[inline(always)]
    pub fn span(&self, record: &Record, gap: usize) -> Range<usize> {
        self.fields(record, 0..record.fields as usize, gap)
    }
}

#[inline(always)]
pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The length of `text` up to its last line end. A final CR does not count, since an LF may yet follow it.
pub fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)).map_or(0, |end| end + 1)
}

/// The text of a field in a [simple](Shape::Simple) record.
#[inline(always)]
pub fn unquoted(text: &[u8], field: Range<usize>, quote_code: u8) -> Range<usize> {
    let quotes = usize::from((text[field.start] == quote_code) & (field.end - field.start > 1));
    field.start + quotes..field.end - quotes
}

/// The text of a field: a range of `text`, or `None` when it has been put in `unescaped`.
#[inline]
pub fn content(text: &[u8], field: Range<usize>, dialect: &Dialect, unescaped: &mut Vec<u8>) -> Option<Range<usize>> {
    let spaces = text[field.clone()].iter().take_while(|&&byte| dialect.spaced && byte == b' ').count();
    let field = field.start + spaces..field.end;
    let bytes = &text[field.clone()];
    if dialect.is_fixed_width() {
        return Some(field.start..field.end - bytes.iter().rev().take_while(|&&byte| byte == b' ').count());
    }
    let Some(quote) = dialect.quote.filter(|quote| bytes.first() == Some(quote)) else { return Some(field) };
    let inner = &bytes[1..bytes.iter().rposition(|&byte| byte == quote).unwrap_or(0).max(1)];
    if !inner.contains(&quote) {
        return Some(field.start + 1..field.start + 1 + inner.len());
    }
    unescaped.clear();
    let mut rest = inner;
    while let Some(doubled) = rest.iter().position(|&byte| byte == quote) {
        unescaped.extend_from_slice(&rest[..=doubled]);
        rest = rest.get(doubled + 2..).unwrap_or_default();
    }
    unescaped.extend_from_slice(rest);
    None
}
