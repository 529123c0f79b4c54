//! The state machine that defines what a record is, in every dialect.
//!
//! A quote opens a quoted field only at the field's start, so the one in `12" pipe` is ordinary text.

use super::dialect::Dialect;
use super::index::{Index, OpenQuote, Record, Shape, is_line_end};

/// Indexes up to `limit` records of `text`, which is [whole lines](super::index::whole_lines).
pub fn scan(index: &mut Index, text: &[u8], dialect: &Dialect, limit: usize) {
    index.starts.clear();
    index.records.clear();
    (index.bytes, index.lines, index.minimal_quotes, index.open_quote) = (0, 0, false, None);
    while index.bytes < text.len() && index.records.len() < limit {
        let first = index.starts.len();
        let mut scanner = Scanner { text, at: index.bytes, line: index.lines, shape: Shape::Simple };
        if dialect.is_fixed_width() {
            scanner.fixed_width_record(&dialect.widths, &mut index.starts);
        } else if let Err(open) = scanner.record(dialect, &mut index.starts) {
            index.open_quote = Some(open);
            return;
        }
        let fields = (index.starts.len() - first - 1) as u32;
        index.records.push(Record { first: first as u32, fields, line: index.lines, shape: scanner.shape });
        index.bytes = scanner.at + if text[scanner.at..].starts_with(b"\r\n") { 2 } else { 1 };
        index.lines = scanner.line + 1;
    }
}

/// The lines that end in `text`, which does not stop between a CR and its LF.
pub fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&end| !text[end..].starts_with(b"\r\n")).count() as u32
}

/// Each method that reads a record leaves it at the record's line end.
struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
    shape: Shape,
}

impl Scanner<'_> {
    fn record(&mut self, dialect: &Dialect, starts: &mut Vec<u32>) -> Result<(), OpenQuote> {
        let delimiter = dialect.delimiter.as_bytes();
        starts.push(self.at as u32);
        loop {
            while dialect.spaced && self.text[self.at] == b' ' {
                (self.at, self.shape) = (self.at + 1, self.shape.max(Shape::Escaped));
            }
            if Some(self.text[self.at]) == dialect.quote {
                self.quoted_field(delimiter)?;
            } else {
                self.skip_to_field_end(delimiter);
            }
            starts.push((self.at + delimiter.len()) as u32);
            if is_line_end(self.text[self.at]) {
                return Ok(());
            }
            self.at += delimiter.len();
        }
    }

    #[inline(always)]
    fn skip_to_field_end(&mut self, delimiter: &[u8]) {
        let (&lead, rest) = delimiter.split_first().unwrap_or((&b'\n', &[]));
        while let byte = self.text[self.at]
            && !is_line_end(byte)
            && !(byte == lead && (rest.is_empty() || self.text[self.at + 1..].starts_with(rest)))
        {
            self.at += 1;
        }
    }

    fn quoted_field(&mut self, delimiter: &[u8]) -> Result<(), OpenQuote> {
        let (quote, line) = (self.text[self.at], self.line);
        loop {
            let rest = &self.text[self.at + 1..];
            let found = memchr::memchr3(quote, b'\n', b'\r', rest).ok_or(OpenQuote { line, false_end: None })?;
            self.at += 1 + found;
            match rest[found..] {
                [b'\r', b'\n', ..] => {}
                [b'\r' | b'\n', ..] => self.line += 1,
                [_, next, ..] if next == quote => (self.at, self.shape) = (self.at + 1, self.shape.max(Shape::Escaped)),
                _ => break,
            }
        }
        self.at += 1;
        let closed = self.at;
        self.skip_to_field_end(delimiter);
        match &self.text[closed..self.at] {
            [] => {}
            after if after.iter().all(|&byte| byte == b' ') => self.shape = self.shape.max(Shape::Escaped),
            _ if self.line == line => self.shape = Shape::Malformed,
            _ => return Err(OpenQuote { line, false_end: Some(self.line) }),
        }
        Ok(())
    }

    /// A record may lack the end of its last field, or have spaces after it: editors trim and pad lines.
    fn fixed_width_record(&mut self, widths: &[usize], starts: &mut Vec<u32>) {
        let (start, first) = (self.at, starts.len());
        self.at += memchr::memchr2(b'\n', b'\r', &self.text[start..]).unwrap_or(0);
        let (mut rest, mut shortfall) = (&self.text[start..self.at], 0);
        let is_ascii = rest.is_ascii();
        for &width in widths {
            starts.push((self.at - rest.len()) as u32);
            let (mut characters, mut bytes) = (width.min(rest.len()), width.min(rest.len()));
            if !is_ascii {
                let mut leads = (0..rest.len()).filter(|&at| rest[at] & 0xC0 != 0x80);
                characters = leads.by_ref().take(width).count();
                bytes = leads.next().unwrap_or(rest.len());
            }
            (rest, shortfall) = (&rest[bytes..], shortfall + width - characters);
        }
        starts.push((self.at - rest.len()) as u32);
        self.shape = Shape::Escaped;
        if Some(&shortfall) > widths.last() || rest.iter().any(|&byte| byte != b' ') {
            starts.truncate(first + 1);
            starts.push(self.at as u32);
            self.shape = Shape::Malformed;
        }
    }
}
