//! Reads JSON Lines. The first lines give the columns and their types; a later key that they lack is never dropped.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use serde_json::value::RawValue;

use super::scan::{Malformed, Scanner, explain};
use crate::flow::{Count, Failure, Flow, Stop};
use crate::formats::bytes::ByteReader;
use crate::formats::header::{MAX_COLUMNS, fold};
use crate::formats::table::STANDARD_INPUT;
use crate::formats::table::datum::Datum;
use crate::formats::table::guess::Guess;
use crate::formats::table::rows::{Rows, Wanted};
use crate::formats::table::source::{Chunk, Declared, Feed, Found, Table, Typing};
use crate::options::Options;
use crate::value::{Fault, MAX_TEXT_BYTES, quoted};

/// How much of a file is looked at for its keys and their types.
const SAMPLE_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub fn open(path: &Path, options: &Options, declared: Option<&Declared>) -> Result<Table, Failure> {
    let mut keys = Keys::default();
    let mut file = LineReader::open(path)?;
    if options.flag("scan") == Some(true) {
        if path == STANDARD_INPUT || !path.is_file() {
            let failure = file.bytes.failure("`scan` reads it twice, which a pipe does not allow");
            return Err(failure.help("declare the columns, or save the lines in a file"));
        }
        while let Some(lines) = file.next(SAMPLE_BYTES)? {
            keys.learn(&lines);
        }
        file = LineReader::open(path)?;
    } else if let Some(lines) = file.next(SAMPLE_BYTES)? {
        keys.learn(&lines);
        file.put_back(lines);
    }
    let name = file.bytes.name.clone();
    let columns = keys.columns(&name, declared)?;
    let feed = LineFeed { file, keys: Arc::new(keys) };
    Ok(Table { name, columns, start: Box::new(|_, _| Ok(Box::new(feed))) })
}

/// Whole lines.
struct Lines {
    bytes: Vec<u8>,
    first_line: u64,
}

impl Lines {
    /// Each line with its number. One that is not UTF-8 is its bytes.
    fn iter(&self) -> impl Iterator<Item = (u64, Result<&str, &[u8]>)> {
        let all = simdutf8::basic::from_utf8(&self.bytes).ok();
        let mut start = 0;
        (self.first_line..).zip(memchr::memchr_iter(b'\n', &self.bytes).map(move |end| {
            let range = std::mem::replace(&mut start, end + 1)..end;
            let bytes = &self.bytes[range.clone()];
            all.map_or_else(|| str::from_utf8(bytes).map_err(|_| bytes), |all| Ok(&all[range]))
        }))
    }
}

fn is_blank(line: Result<&str, &[u8]>) -> bool {
    line.is_ok_and(|line| line.trim_ascii_start().is_empty())
}

struct LineReader {
    bytes: ByteReader,
    /// What has been read and not yet given out, from `start` on.
    held: Vec<u8>,
    start: usize,
    next_line: u64,
}

impl LineReader {
    fn open(path: &Path) -> Result<Self, Failure> {
        let (mut bytes, mut held) = (ByteReader::open(Some(path).filter(|&path| path != STANDARD_INPUT))?, Vec::new());
        bytes
            .by_ref()
            .take(BYTE_ORDER_MARK.len() as u64)
            .read_to_end(&mut held)
            .map_err(|error| bytes.failure(error))?;
        if matches!(held[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, ..] | [_, 0, ..]) {
            return Err(bytes.failure("it is UTF-16, and JSON Lines is UTF-8").help("save it as UTF-8"));
        }
        let start = if held == BYTE_ORDER_MARK { held.len() } else { 0 };
        Ok(Self { bytes, held, start, next_line: 1 })
    }

    /// The lines that end in the next `size` bytes, or else one longer line.
    fn next(&mut self, size: usize) -> Result<Option<Lines>, Failure> {
        let mut bytes = Vec::new();
        let end = loop {
            let (searched, held) = (bytes.len(), &self.held[self.start..]);
            let step = size.max(searched).max(1);
            bytes.reserve(step);
            bytes.extend_from_slice(&held[..held.len().min(step)]);
            self.start += bytes.len() - searched;
            let missing = (searched + step - bytes.len()) as u64;
            self.bytes.by_ref().take(missing).read_to_end(&mut bytes).map_err(|error| self.bytes.failure(error))?;
            if bytes.len() < searched + step {
                bytes.extend(bytes.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
                break bytes.len();
            } else if let Some(end) = memchr::memrchr(b'\n', &bytes[searched..]) {
                break searched + end + 1;
            } else if bytes.len() >= MAX_TEXT_BYTES {
                let why = format!("line {} is longer than the limit of {} MiB", self.next_line, MAX_TEXT_BYTES >> 20);
                return Err(self.bytes.failure(why));
            }
        };
        self.unread(&bytes[end..]);
        bytes.truncate(end);
        let first_line = self.next_line;
        self.next_line += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        Ok((end > 0).then_some(Lines { bytes, first_line }))
    }

    /// Makes `bytes`, which were the last taken, the next.
    fn unread(&mut self, bytes: &[u8]) {
        if self.start < self.held.len() && bytes.len() <= self.start && self.held[..self.start].ends_with(bytes) {
            self.start -= bytes.len();
        } else {
            self.held.splice(..self.start, bytes.iter().copied());
            self.start = 0;
        }
    }

    fn put_back(&mut self, lines: Lines) {
        self.unread(&lines.bytes);
        self.next_line = lines.first_line;
    }
}

#[derive(Default)]
struct Keys {
    keys: Vec<Key>,
    /// By folded name, and by each spelling that the first lines had.
    fields: HashMap<String, usize>,
    /// What is wrong with the first line that is not an object.
    first_fault: Option<(u64, Fault)>,
}

struct Key {
    name: String,
    /// With its quotes and colon.
    spelling: Vec<u8>,
    guess: Guess,
}

impl Keys {
    fn field(&self, name: &str) -> Option<usize> {
        self.fields.get(name).or_else(|| self.fields.get(&fold(name))).copied()
    }

    fn add(&mut self, name: &str) -> usize {
        if let Some(&field) = self.fields.get(name) {
            return field;
        }
        let field = *self.fields.entry(fold(name)).or_insert(self.keys.len());
        self.fields.insert(name.to_owned(), field);
        if field == self.keys.len() {
            let spelling = format!("{}:", serde_json::Value::from(name)).into_bytes();
            self.keys.push(Key { name: name.to_owned(), spelling, guess: Guess::default() });
        }
        field
    }

    /// A line that cannot be read is reported when the job reaches it.
    fn learn(&mut self, lines: &Lines) {
        let mut scratch = String::new();
        for (number, line) in lines.iter().filter(|(_, line)| !is_blank(*line)) {
            let fault = match line {
                Ok(line) => self.learn_line(line, &mut scratch).err().map(|Malformed| explain(line)),
                Err(_) => Some(not_utf8()),
            };
            if let Some(fault) = fault {
                self.first_fault.get_or_insert((number, fault));
            }
        }
    }

    fn learn_line(&mut self, line: &str, scratch: &mut String) -> Result<(), Malformed> {
        let Some(mut scanner) = Scanner::open(line)? else { return Ok(()) };
        let mut checked = false;
        while self.keys.len() <= MAX_COLUMNS {
            let key = scanner.key(scratch)?;
            // The keys of a broken line are not columns.
            if !checked && self.field(key).is_none() {
                serde_json::from_str::<&RawValue>(line).map_err(|_| Malformed)?;
                checked = true;
            }
            let field = self.add(key);
            self.keys[field].guess.add(&scanner.value(scratch)?);
            if !scanner.has_more()? {
                break;
            }
        }
        Ok(())
    }

    /// A declared column that the first lines lack is NULL there, unless it looks like a slip.
    fn columns(&mut self, file: &str, declared: Option<&Declared>) -> Result<Vec<Found>, Failure> {
        let names: Vec<_> = declared.into_iter().flatten().map(|(column, _)| column.name.as_str()).collect();
        if self.keys.is_empty() && names.is_empty() {
            return Err(match &self.first_fault {
                Some((line, fault)) => Failure::cannot(format_args!("read line {line} of {file}"), fault.message()),
                None => Failure::new(format!("{file} has no keys to take columns from")).help("declare the columns"),
            });
        }
        let (present, absent): (Vec<_>, Vec<_>) = names.iter().partition(|name| self.field(name).is_some());
        let present: Vec<_> = present.into_iter().filter_map(|name: &&str| self.field(name)).collect();
        let unclaimed: Vec<_> = (0..self.keys.len()).filter(|field| !present.contains(field)).collect();
        for name in absent {
            let alike = |&field: &usize| {
                strsim::normalized_damerau_levenshtein(&fold(&self.keys[field].name), &fold(name)) >= 0.75
            };
            let is_slip = unclaimed.iter().any(alike) || (present.is_empty() && !unclaimed.is_empty());
            if !is_slip {
                self.add(name);
            }
        }
        let found = |key: &Key| Found { name: key.name.clone(), ty: key.guess.ty(), typing: Typing::Guessed };
        Ok(self.keys.iter().map(found).collect())
    }
}

fn not_utf8() -> Fault {
    Fault::invalid("the line is not UTF-8, as JSON must be")
}

struct LineFeed {
    file: LineReader,
    keys: Arc<Keys>,
}

impl Feed for LineFeed {
    fn next(&mut self, flow: &Flow) -> Result<Option<Box<dyn Chunk>>, Stop> {
        // A line such as `{}` can become any number of cells.
        let size = flow.resources.block_bytes * 2 / (1 + self.keys.keys.len() / 64);
        let lines = self.file.next(size)?;
        self.file.bytes.report_progress(flow);
        Ok(lines
            .map(|lines| Box::new(LineChunk { lines, keys: self.keys.clone(), row_texts: Default::default() }) as _))
    }
}

struct LineChunk {
    lines: Lines,
    keys: Arc<Keys>,
    /// The text of each row, once one has been rejected.
    row_texts: std::cell::OnceCell<Vec<String>>,
}

/// What decoding carries from line to line.
struct Decoder<'a> {
    keys: &'a Keys,
    wanted: &'a [Option<Wanted>],
    /// The last row that had each key.
    seen_in: Vec<usize>,
    scratch: String,
}

impl Decoder<'_> {
    #[inline(always)]
    fn line(&mut self, line: &str, row: usize, rows: &mut Rows) -> Result<(), Fault> {
        let malformed = |Malformed| explain(line);
        let (mut members, mut field) = (0, 0);
        if let Some(mut scanner) = Scanner::open(line).map_err(malformed)? {
            loop {
                if !self.keys.keys.get(field).is_some_and(|key| scanner.skip(&key.spelling)) {
                    let key = scanner.key(&mut self.scratch).map_err(malformed)?;
                    field = self.keys.field(key).ok_or_else(|| unknown_key(key, line))?;
                }
                if std::mem::replace(&mut self.seen_in[field], row) == row {
                    return Err(repeated_key(&self.keys.keys[field].name, line));
                }
                let value = scanner.value(&mut self.scratch).map_err(malformed)?;
                if let Some(wanted) = &self.wanted[field] {
                    rows.set(row, wanted, value);
                }
                (members, field) = (members + 1, field + 1);
                if !scanner.has_more().map_err(malformed)? {
                    break;
                }
            }
        }
        if members < self.wanted.len() {
            let absent = self.wanted.iter().flatten().filter(|wanted| self.seen_in[wanted.field] != row);
            absent.for_each(|wanted| rows.set(row, wanted, Datum::Null));
        }
        Ok(())
    }
}

#[cold]
fn repeated_key(name: &str, line: &str) -> Fault {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(line).unwrap_or_default();
    Fault::invalid(match members.keys().filter(|key| fold(key) == fold(name)).collect::<Vec<_>>()[..] {
        [one, other, ..] => {
            let how = if one.trim() == other.trim() { "outer spaces" } else { "case" };
            format!("the keys {} and {} differ only in {how}, which column names ignore", quoted(one), quoted(other))
        }
        _ => format!("the key {} stands twice", quoted(name)),
    })
}

#[cold]
fn unknown_key(key: &str, line: &str) -> Fault {
    // The keys of a broken line were never learnt.
    if serde_json::from_str::<&RawValue>(line).is_err() {
        return explain(line);
    }
    Fault::invalid(format!(
        "the key {} is not in the file's first lines; declare it as a column, or set `scan = true`",
        quoted(key),
    ))
}

impl Chunk for LineChunk {
    fn decode(&self, wanted: &[Option<Wanted>], rows: &mut Rows) {
        let seen_in = vec![usize::MAX; wanted.len()];
        let mut decoder = Decoder { keys: &self.keys, wanted, seen_in, scratch: String::new() };
        let mut blank = Count::NEVER;
        for (number, line) in self.lines.iter() {
            if is_blank(line) {
                blank.note(number);
                continue;
            }
            let row = rows.add([number].into_iter());
            if let Err(fault) = line.map_err(|_| not_utf8()).and_then(|line| decoder.line(line, row, rows)) {
                rows.refuse(row, fault);
            }
        }
        rows.skipped.push(("blank line", blank));
    }

    fn describe(&self, row: usize, out: &mut String) {
        let shown =
            |line: Result<&str, &[u8]>| line.map_or_else(|bytes| String::from_utf8_lossy(bytes).into(), str::to_owned);
        let rows = self.row_texts.get_or_init(|| {
            self.lines.iter().map(|(_, line)| line).filter(|line| !is_blank(*line)).map(shown).collect()
        });
        out.push_str(rows[row].trim_end_matches('\r'));
    }
}
