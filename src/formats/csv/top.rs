//! Reads the top of a file to learn its delimiter, its columns and where its rows start.
//!
//! How much it looks at is fixed, so what it concludes depends on the file alone.

use std::io::Read;

use super::cut::{self, MAX_RECORD_BYTES};
use super::dialect::{Dialect, USUAL_DELIMITERS};
use super::encoding::{self, Charset, TextReader};
use super::index::{self, Index, Shape};
use super::plain;
use crate::flow::{Count, Failure};
use crate::formats::bytes::ByteReader;
use crate::formats::header::{self, LINES_SEARCHED, Line, MAX_COLUMNS};
use crate::options::Options;
use crate::rows::Origin;
use crate::value::Column;

const FIRST_READ_BYTES: usize = 4 << 10;
/// Past this, no more is read just to see more lines.
const SAMPLE_BYTES: usize = 1 << 20;

/// What a script says about all the files of a source.
pub struct Settings {
    pub options: Options,
    pub declared: Option<Vec<(Column, Options)>>,
    pub dialect: Dialect,
    pub charset: Charset,
}

impl Settings {
    fn has_decimal_comma(&self) -> bool {
        let own = self.declared.iter().flatten().map(|(_, own)| own);
        own.chain([&self.options]).any(|options| options.text("decimal_mark") == Some(","))
    }
}

/// What is the same for every row of one file.
pub struct Heading {
    pub file: u32,
    pub dialect: Dialect,
    pub charset: Charset,
    pub columns: Vec<(Column, Options)>,
    /// How many empty fields may follow a row's last column, and how many must.
    pub trailing: std::ops::RangeInclusive<usize>,
    pub first_line: u64,
    /// The lines above the rows, but for the header.
    pub skipped: Count,
    /// Whether only the shape of the lines told which is the header.
    pub is_guessed: bool,
}

pub struct Top {
    pub reader: TextReader,
    /// What has been read and not yet consumed. At the end of the file a line end is added.
    pub unread: Vec<u8>,
    /// The bytes of text before `unread`.
    pub consumed: u64,
    file: u32,
    line: u64,
    ended: bool,
    /// Whether the file has ended in the middle of a line.
    pub lacks_line_end: bool,
}

impl Top {
    pub fn new(bytes: ByteReader, charset: Charset, file: u32) -> Result<Self, Failure> {
        Ok(Self {
            reader: TextReader::new(bytes, charset)?,
            unread: Vec::new(),
            consumed: 0,
            file,
            line: 1,
            ended: false,
            lacks_line_end: false,
        })
    }

    /// Consumes all that is above the rows.
    pub fn read_heading(&mut self, settings: &Settings) -> Result<Heading, Failure> {
        let (options, declared) = (&settings.options, settings.declared.as_deref());
        let mut dialects = self.skip_preamble(settings)?;
        let has_header = options.flag("header").unwrap_or(true);
        for dialect in dialects.iter_mut().filter(|_| has_header && options.text("delimiter").is_none()) {
            dialect.spaced = self.is_spaced(dialect)?;
        }
        let is_guessed = has_header && declared.is_none() && options.count("skip").is_none();
        let (mut dialect, header) = match declared {
            Some(declared) if has_header && !settings.dialect.is_fixed_width() => {
                // Most headers are on the first line, and finding them there spares splitting a hundred more.
                let found = self.find_declared(&dialects, declared, 1);
                let (dialect, header) = found.or_else(|_| self.find_declared(&dialects, declared, LINES_SEARCHED))?;
                (dialect, Some(header))
            }
            _ => {
                let (dialect, mut lines) = self.choose_dialect(&dialects, settings)?;
                let first = lines.iter().position(|line| !line.is_blank());
                let header = match (first, declared) {
                    (_, Some(_)) if !has_header => None,
                    (None, _) => return Err(self.explain(header::no_header(self.name()))),
                    (Some(_), None) if is_guessed && dialect.gap() > 0 && !self.starts_with_empty_row(&lines) => {
                        Some(header::find_undeclared(&lines, self.name())?)
                    }
                    (first, _) => first,
                };
                (dialect, header.map(|index| lines.swap_remove(index)))
            }
        };

        let mut above = self.line - 1;
        if let Some(header) = header.as_ref().filter(|_| has_header) {
            above = header.number - 1;
            self.consume_lines(header.number - self.line)?;
            // Only the header can show that spaces are no part of the values.
            dialect.spaced = dialect.spaced && self.later_field_starts(&dialect, 1)?.contains(&b' ');
            self.consume_header(&dialect)?;
        }
        let (columns, mut trailing) = match (header, declared) {
            (Some(header), Some(declared)) if dialect.is_fixed_width() => {
                (self.fixed_columns(&header, declared)?, 0..=0)
            }
            (Some(mut header), _) if has_header => {
                let spare = header.fields.drain(header.extent()..).len();
                (header::columns(&header, declared, self.name())?, 0..=spare)
            }
            (Some(first), _) => ((0..first.fields.len()).map(header::unnamed).collect(), 0..=0),
            (None, _) => (declared.unwrap_or_default().to_vec(), 0..=0),
        };
        if *trailing.end() == 0 && self.rows_end_in_delimiter(&dialect, columns.len())? {
            trailing = 1..=1;
        }
        let skipped = Count { times: above, first_line: Some(1) };
        let charset = self.reader.charset;
        Ok(Heading { file: self.file, dialect, charset, columns, trailing, first_line: self.line, skipped, is_guessed })
    }

    /// Whether it is one column whose first row is `""`, as xfm writes an empty one. That is no gap below a title.
    fn starts_with_empty_row(&self, lines: &[Line]) -> bool {
        let mut top = self.unread.split(|&byte| index::is_line_end(byte)).filter(|line| !line.is_empty());
        lines.iter().all(|line| line.fields.len() == 1)
            && top.next().is_some_and(|header| !header.starts_with(b"\""))
            && top.next() == Some(b"\"\"")
    }

    fn name(&self) -> &str {
        &self.reader.bytes.name
    }

    /// Consumes Excel's `sep=` line and the lines that `skip` names, and gives the dialects that the file may have.
    fn skip_preamble(&mut self, settings: &Settings) -> Result<Vec<Dialect>, Failure> {
        let (options, dialect) = (&settings.options, &settings.dialect);
        self.read_more()?;
        if self.unread.iter().take(8).filter(|&&byte| byte == 0).count() > 1 {
            let failure = Failure::new(format!("{} is not text in {}", self.name(), self.reader.charset.name()));
            return Err(failure.help(
                "if it is UTF-16, set `encoding` to \"utf-16le\" or \"utf-16be\"; if it is an archive, unpack it",
            ));
        }
        let named = match self.unread.strip_prefix(b"\"").unwrap_or(&self.unread) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named, b'\r' | b'\n' | b'"', ..] if dialect.gap() > 0 => {
                Some(char::from(*named)).filter(|&it| it == '\t' || it.is_ascii_punctuation() && it != '"')
            }
            _ => None,
        };
        self.consume_lines(options.count("skip").unwrap_or(0).max(named.is_some().into()))?;
        let mut dialects = match named {
            _ if options.text("delimiter").is_some() || dialect.is_fixed_width() => Vec::new(),
            Some(named) => vec![dialect.with_delimiter(&named.to_string())],
            None => USUAL_DELIMITERS.map(|delimiter| dialect.with_delimiter(delimiter)).into(),
        };
        dialects.retain(|it| it.quote != it.delimiter.bytes().next());
        // A header of one name fits every delimiter, and then the first is taken.
        dialects.sort_by_key(|it| it.delimiter == "," && settings.has_decimal_comma());
        Ok(if dialects.is_empty() { vec![dialect.clone()] } else { dialects })
    }

    /// Whether a space follows every delimiter near the top, unless a quote or the line's end does.
    fn is_spaced(&mut self, dialect: &Dialect) -> Result<bool, Failure> {
        let spaced = Dialect { spaced: true, ..dialect.clone() };
        let fits = |byte: u8| byte == b' ' || Some(byte) == dialect.quote || index::is_line_end(byte);
        Ok(dialect.gap() > 0 && self.later_field_starts(&spaced, LINES_SEARCHED)?.into_iter().all(fits))
    }

    /// The byte after each delimiter in the next `count` records.
    fn later_field_starts(&mut self, dialect: &Dialect, count: usize) -> Result<Vec<u8>, Failure> {
        let index = self.index(dialect, count)?;
        let later = index.records.iter().flat_map(|it| &index.starts[it.first as usize..][1..it.fields as usize]);
        Ok(later.map(|&start| self.unread[start as usize]).collect())
    }

    fn find_declared(
        &mut self,
        dialects: &[Dialect],
        declared: &[(Column, Options)],
        lines: usize,
    ) -> Result<(Dialect, Line), Failure> {
        let mut readings = self.readings(dialects, lines)?;
        let borrowed: Vec<_> = readings.iter().map(Vec::as_slice).collect();
        let (reading, line) = header::find_declared(&borrowed, declared, self.name()).map_err(|it| self.explain(it))?;
        Ok((dialects[reading].clone(), readings[reading].swap_remove(line)))
    }

    /// The dialect under which most lines agree on their number of fields, or have the declared number.
    fn choose_dialect(&mut self, dialects: &[Dialect], settings: &Settings) -> Result<(Dialect, Vec<Line>), Failure> {
        let declared = settings.declared.as_ref().map(Vec::len);
        let mut readings = self.readings(dialects, LINES_SEARCHED)?;
        let score = |(lines, dialect): (&Vec<Line>, &Dialect)| {
            let filled = || lines.iter().filter(|line| !line.is_blank());
            let fields = declared.unwrap_or_else(|| header::most_common(filled().map(|line| line.fields.len())).0);
            let agrees = |line: &&Line| match declared {
                Some(_) => (line.extent()..=line.fields.len()).contains(&fields),
                None => line.fields.len() == fields,
            };
            let parts_first = filled().next().is_some_and(|first| first.fields.len() > 1);
            let is_number = |line: &Line| line.fields.len() <= 2 && line.fields.iter().all(|it| header::is_figure(it));
            let parts_numbers = dialect.delimiter == "," && settings.has_decimal_comma() && !parts_first;
            if fields <= 1 || (parts_numbers && filled().filter(|line| line.fields.len() > 1).all(is_number)) {
                return (0, false, parts_first);
            }
            // Lines that differ may be a title, but only above the rest.
            let is_unbroken = filled().skip_while(|line| !agrees(line)).all(|line| agrees(&line));
            let agreeing = filled().filter(agrees).count();
            (agreeing, agreeing > 0 && is_unbroken, parts_first)
        };
        let scores: Vec<_> = readings.iter().zip(dialects).map(score).collect();
        let mut best = (0..scores.len()).filter(|&reading| Some(&scores[reading]) == scores.iter().max());
        let reading = best.next().unwrap_or(0);
        if let Some(rival) = best.next().filter(|_| scores[reading].0 > 0) {
            let (one, other) = (&dialects[reading].delimiter, &dialects[rival].delimiter);
            let failure =
                Failure::new(format!("the fields of {} could be parted by {one:?} or {other:?}", self.name()));
            return Err(failure.help("set `delimiter`"));
        }
        let reading = if declared == Some(1) { 0 } else { reading };
        Ok((dialects[reading].clone(), readings.swap_remove(reading)))
    }

    /// A name in a fixed-width header may be cut short.
    fn fixed_columns(&self, header: &Line, declared: &[(Column, Options)]) -> Result<Vec<(Column, Options)>, Failure> {
        let names = |(field, (column, _)): (&String, &(Column, Options))| {
            !field.trim().is_empty() && header::fold(&column.name).starts_with(&header::fold(field))
        };
        if header.fields.len() == declared.len() && header.fields.iter().zip(declared).all(names) {
            return Ok(declared.to_vec());
        }
        let failure = Failure::new(format!("line {} of {} does not name the columns", header.number, self.name()));
        Err(failure.help("set `header = false`, with `skip` for any lines above the rows"))
    }

    fn rows_end_in_delimiter(&mut self, dialect: &Dialect, columns: usize) -> Result<bool, Failure> {
        for count in [1, LINES_SEARCHED] {
            let lines = self.lines(dialect, count)?;
            let filled = || lines.iter().filter(|line| !line.is_blank());
            if filled().any(|line| line.fields.len() == columns) {
                return Ok(false);
            }
            if count > 1 {
                return Ok(filled().any(|line| line.fields.len() == columns + 1 && line.extent() <= columns));
            }
        }
        Ok(false)
    }

    fn readings(&mut self, dialects: &[Dialect], lines: usize) -> Result<Vec<Vec<Line>>, Failure> {
        dialects.iter().map(|dialect| self.lines(dialect, lines)).collect()
    }

    /// Up to `count` of the next records, without consuming them.
    pub fn lines(&mut self, dialect: &Dialect, count: usize) -> Result<Vec<Line>, Failure> {
        let (index, mut unescaped) = (self.index(dialect, count)?, Vec::new());
        let mut text = |field| match index::content(&self.unread, field, dialect, &mut unescaped) {
            Some(range) => String::from_utf8_lossy(&self.unread[range]).into_owned(),
            None => String::from_utf8_lossy(&unescaped).into_owned(),
        };
        let mut room = MAX_COLUMNS * 4;
        let lines = index.records.iter().map_while(|record| {
            let fields = (record.fields as usize).min(MAX_COLUMNS + 1);
            room = room.checked_sub(fields)?;
            let fields = (0..fields).map(|field| text(index.field(record, field, dialect.gap()))).collect();
            Some(Line { number: self.line + u64::from(record.line), fields })
        });
        Ok(lines.collect())
    }

    /// The line end of the next record, if it has one of its own.
    pub fn line_end(&mut self, dialect: &Dialect) -> Result<Option<&'static [u8]>, Failure> {
        let bytes = self.index(dialect, 1)?.bytes;
        let found = [&b"\r\n"[..], b"\n", b"\r"].into_iter().find(|end| self.unread[..bytes].ends_with(end));
        Ok(found.filter(|_| !self.lacks_line_end || bytes < self.unread.len()))
    }

    /// Consumes the rest of the file, which must be text and whole records, and tells whether it was all ASCII.
    pub fn skim(&mut self, dialect: &Dialect) -> Result<bool, Failure> {
        let mut is_ascii = true;
        loop {
            let index = self.index(dialect, usize::MAX)?;
            is_ascii &= self.decoded(index.bytes)?.is_ascii();
            match (index.bytes, index.open_quote) {
                (0, Some(open)) => return Err(cut::unclosed(open, self.line).at(self.origin(open.line))),
                (0, None) if self.ended => return Ok(is_ascii),
                (0, None) => return Err(cut::too_long().at(self.origin(0))),
                _ => self.consume(index.bytes, index.lines),
            }
        }
    }

    /// The next so many bytes, if they are text.
    fn decoded(&self, bytes: usize) -> Result<&str, Failure> {
        str::from_utf8(&self.unread[..bytes]).map_err(|error| {
            let before = &self.unread[..error.valid_up_to()];
            encoding::undecodable(self.reader.charset, before).at(self.origin(plain::count_lines(before)))
        })
    }

    fn index(&mut self, dialect: &Dialect, count: usize) -> Result<Index, Failure> {
        let mut index = Index::default();
        loop {
            plain::scan(&mut index, &self.unread[..index::whole_lines(&self.unread)], dialect, count);
            let enough = if index.records.is_empty() { MAX_RECORD_BYTES } else { SAMPLE_BYTES };
            let is_stuck = index.open_quote.is_some_and(|open| open.false_end.is_some());
            if index.records.len() == count || is_stuck || self.unread.len() > enough || !self.read_more()? {
                return Ok(index);
            }
        }
    }

    fn consume_header(&mut self, dialect: &Dialect) -> Result<(), Failure> {
        let (index, origin) = (self.index(dialect, 1)?, self.origin(0));
        self.decoded(index.bytes)?;
        if !dialect.is_fixed_width() && index.records.iter().any(|record| record.shape == Shape::Malformed) {
            return Err(Failure::new(cut::TEXT_AFTER_QUOTE).at(origin));
        }
        self.consume(index.bytes, index.lines);
        Ok(())
    }

    fn consume_lines(&mut self, count: u64) -> Result<(), Failure> {
        let (whole_lines, goal) = (Dialect::default(), self.line + count);
        while self.line < goal {
            let index = self.index(&whole_lines, (goal - self.line) as usize)?;
            match index.lines {
                0 if self.ended => break,
                0 => return Err(cut::too_long().at(self.origin(0))),
                lines => self.consume(index.bytes, lines),
            }
        }
        Ok(())
    }

    fn consume(&mut self, bytes: usize, lines: u32) {
        self.unread.drain(..bytes);
        (self.consumed, self.line) = (self.consumed + bytes as u64, self.line + u64::from(lines));
    }

    /// Gives false at the end of the file.
    fn read_more(&mut self) -> Result<bool, Failure> {
        if self.ended {
            return Ok(false);
        }
        let wanted = self.unread.len().min(MAX_RECORD_BYTES.saturating_sub(self.unread.len())).max(FIRST_READ_BYTES);
        self.unread.reserve(wanted);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.unread);
        self.ended = read.map_err(|error| self.reader.bytes.failure(error))? < wanted;
        if self.ended && self.unread.last().is_some_and(|&last| last != b'\n') {
            self.lacks_line_end = !self.unread.ends_with(b"\r");
            self.unread.push(b'\n');
        }
        Ok(true)
    }

    /// Whether `unread` is all that is left.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// A header may be missing only because the first line cannot be read, which is then the thing to say.
    fn explain(&mut self, failure: Failure) -> Failure {
        let standard = Dialect { delimiter: ",".into(), quote: Some(b'"'), ..Dialect::default() };
        let Ok(index) = self.index(&standard, 1) else { return failure };
        match (index.open_quote, self.decoded(index.bytes)) {
            (Some(open), _) => cut::unclosed(open, self.line).at(self.origin(open.line)),
            (_, Err(undecodable)) => undecodable,
            _ if index.bytes == 0 && !self.ended => cut::too_long().at(self.origin(0)),
            _ => failure,
        }
    }

    fn origin(&self, lines_down: u32) -> Origin {
        Origin { file: self.file, line: self.line + u64::from(lines_down), arrival: 0 }
    }
}
