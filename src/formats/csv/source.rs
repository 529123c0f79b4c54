//! A CSV source: the files of a location, read by every thread at once.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::cut::{Carry, Cut, Cutter};
use super::decode::{Decoder, Records, Unreadable};
use super::dialect::Dialect;
use super::encoding::{self, Charset};
use super::feed::{Chunk, Feed, make_room};
use super::index::{Index, PADDING};
use super::plain;
use super::plan::Plan;
use super::top::{Heading, Settings, Top};
use crate::flow::{Count, Event, Failure, Flow, Outlet, Source, Stop, Tally, Ticket, Turn, lock};
use crate::formats::bytes::ByteReader;
use crate::formats::field::{FieldReader, vet_formats};
use crate::formats::header::fold;
use crate::formats::{Input, SourceSpec, UNREADABLE_ADVICE};
use crate::options::Options;
use crate::rows::{Block, BlockBuffer, Layout, OWN_TEXT, Origin, SHARED_TEXT};
use crate::value::{Cell, Column, Loss, Type, quoted};

/// Cells in a row of the reject link.
const REJECT_WIDTH: usize = 4;

pub fn vet(options: &Options, declared: &[(Column, Options)]) -> Result<(Dialect, Charset), Failure> {
    vet_formats(options, declared)?;
    declared.iter().try_for_each(|(column, own)| FieldReader::new(column, own, options).map(drop))?;
    Ok((Dialect::new(options, declared)?, Charset::new(options)?))
}

/// `given` is read in place of the location.
pub fn open(spec: &SourceSpec<'_>, given: Option<ByteReader>, flow: &Flow) -> Result<Box<dyn Input>, Failure> {
    let (dialect, charset) = vet(spec.options, spec.declared.unwrap_or_default())?;
    let settings =
        Settings { options: spec.options.clone(), declared: spec.declared.map(<[_]>::to_vec), dialect, charset };
    let paths = if given.is_some() { Vec::new() } else { spec.location.files()? };
    let size = |path: &Option<PathBuf>| Some(path.as_ref()?.metadata().ok().filter(|it| it.is_file())?.len());
    let later_bytes = paths.iter().skip(1).map(size).sum::<Option<u64>>();
    let mut files = Files { settings, base: spec.location.base.to_owned(), paths: paths.into_iter(), first: None };
    let first = given.map(|bytes| files.start(bytes, None, flow)).or_else(|| files.open_next(flow));
    let first = first.unwrap_or_else(|| Err(Failure::new("there is no file to read")))?;

    let mut columns: Vec<_> = first.heading.columns.iter().map(|(column, _)| column.clone()).collect();
    if let Some(name) = spec.options.text("file_column") {
        if columns.iter().any(|column| fold(&column.name) == fold(name)) {
            let failure = Failure::new(format!("{} already has a column `{name}`", first.top.reader.bytes.name));
            return Err(failure.help("give `file_column` another name"));
        }
        columns.push(Column { nullable: false, ..Column::new(name, Type::TEXT) });
    }
    let reader = &first.top.reader.bytes;
    let bytes = reader.size.zip(later_bytes).map(|(first, later)| first + later);
    // A thread is worth starting for a second block. How far a file will expand is not known.
    let blocks =
        bytes.filter(|_| reader.plain_file().is_some()).map(|it| it / flow.resources.block_bytes.max(1) as u64);
    let is_tiny =
        first.top.has_ended() && files.paths.len() == 0 && first.top.unread.len() < flow.resources.block_bytes;
    let useful_threads = if is_tiny { 1 } else { blocks.map_or(usize::MAX, |blocks| blocks.max(1) as usize) };
    files.first = Some(first);
    Ok(Box::new(CsvInput { files, columns, bytes, useful_threads }))
}

struct CsvInput {
    files: Files,
    columns: Vec<Column>,
    bytes: Option<u64>,
    useful_threads: usize,
}

/// The files that have not been started.
struct Files {
    settings: Settings,
    base: PathBuf,
    first: Option<Opened>,
    paths: std::vec::IntoIter<Option<PathBuf>>,
}

struct Opened {
    top: Top,
    heading: Heading,
    short_name: String,
}

impl Files {
    fn open_next(&mut self, flow: &Flow) -> Option<Result<Opened, Failure>> {
        self.first.take().map(Ok).or_else(|| self.paths.next().map(|path| self.open(path.as_deref(), flow)))
    }

    fn open(&self, path: Option<&Path>, flow: &Flow) -> Result<Opened, Failure> {
        self.start(ByteReader::open(path)?, path, flow)
    }

    fn start(&self, bytes: ByteReader, path: Option<&Path>, flow: &Flow) -> Result<Opened, Failure> {
        let file = flow.name_file(&bytes.name);
        let mut top = Top::new(bytes, self.settings.charset, file)?;
        let heading = top.read_heading(&self.settings)?;
        let short_name = path.map_or("-".into(), |it| it.strip_prefix(&self.base).unwrap_or(it).display().to_string());
        Ok(Opened { top, heading, short_name })
    }
}

impl Input for CsvInput {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn is_typed(&self) -> bool {
        false
    }

    fn can_spell(&self) -> bool {
        true
    }

    fn bytes(&self) -> Option<u64> {
        self.bytes
    }

    fn into_source<'a>(self: Box<Self>, layout: &'a Layout, tally: &'a Tally) -> Box<dyn Source + 'a> {
        let has_several_files = self.files.paths.len() > 0;
        let queue = Mutex::new(Queue { files: self.files, feed: None, tickets: 0, failed: false });
        Box::new(CsvSource {
            layout,
            tally,
            queue,
            carry: Turn::default(),
            useful_threads: self.useful_threads,
            has_several_files,
        })
    }
}

struct CsvSource<'a> {
    layout: &'a Layout,
    tally: &'a Tally,
    queue: Mutex<Queue>,
    carry: Turn<Carry>,
    useful_threads: usize,
    has_several_files: bool,
}

struct Queue {
    files: Files,
    feed: Option<Feed>,
    tickets: u64,
    failed: bool,
}

impl Source for CsvSource<'_> {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let (mut cutter, mut decoder, mut rejects) = (Cutter::default(), Decoder::default(), BlockBuffer::default());
        while let Some((ticket, chunk)) = self.next_chunk(&mut cutter.buffer, out.flow()) {
            let mut chunk = chunk.inspect_err(|_| out.push_nothing(0, ticket.partial()))?;
            let mut cut = cutter.cut(&mut chunk, ticket, &self.carry, out.flow())?;
            let plan = &*chunk.plan;
            let (text, index) = match decode(plan, &mut cutter, &cut, &mut decoder) {
                Ok(decoded) => decoded,
                Err(invalid_at) => {
                    cut.failure = Some(stop_before(invalid_at, plan, &mut cutter, &cut));
                    decode(plan, &mut cutter, &cut, &mut decoder).map_err(|_| Stop::Cancelled)?
                }
            };
            if let Some(first) = decoder.unreadable.first().filter(|_| !plan.rejects) {
                cut.failure = Some(failure_of(first, plan, &text[span_of(first, plan, index)]));
            }

            let ticket = if cut.failure.is_some() { ticket.partial() } else { ticket };
            self.tally.add(Event::Skipped, "blank line", decoder.blank);
            for (field, &count) in plan.fields.iter().zip(&decoder.cut).filter(|(_, count)| count.times > 0) {
                self.tally.add(Event::Altered, &format!("{}: {}", field.reader.column.name, Loss::Cut.label()), count);
            }
            out.push(0, ticket, Block { cells: &decoder.cells, width: plan.width, shared_text: text, own_text: "" });
            if plan.rejects {
                self.reject(&decoder.unreadable, plan, index, &mut rejects);
                out.push(1, ticket, rejects.block(REJECT_WIDTH, text));
            }
            cut.failure.map_or(Ok(()), Err)?;
            out.check()?;
        }
        Ok(())
    }

    fn useful_threads(&self) -> usize {
        self.useful_threads
    }
}

impl CsvSource<'_> {
    fn next_chunk(&self, buffer: &mut Vec<u8>, flow: &Flow) -> Option<(Ticket, Result<Chunk, Failure>)> {
        let queue = &mut *lock(&self.queue);
        if queue.failed || flow.is_unwanted(queue.tickets) {
            return None;
        }
        let feed = match queue.feed.as_mut().filter(|feed| !feed.ended) {
            Some(feed) => Ok(feed),
            None => queue.files.open_next(flow)?.and_then(|Opened { top, heading, short_name }| {
                self.tally.add(Event::Skipped, "above the header", heading.skipped);
                let names = (top.reader.bytes.name.clone(), short_name);
                let plan = Plan::new(heading, names, self.layout, &queue.files.settings.options)?;
                Ok(queue.feed.insert(Feed::new(top, plan, flow)))
            }),
        };
        let chunk = feed.map(|feed| feed.next(buffer, flow));
        queue.failed = !chunk.as_ref().is_ok_and(|chunk| chunk.failure.is_none());
        queue.tickets += 1;
        Some((Ticket::whole(queue.tickets - 1), chunk))
    }

    /// Makes the rows of the reject link, and counts them.
    fn reject(&self, unreadable: &[Unreadable], plan: &Plan, index: &Index, rows: &mut BlockBuffer) {
        rows.clear();
        let mut counts = hashbrown::HashMap::new();
        for record @ &Unreadable { origin, field, label, ref fault } in unreadable {
            let text = span_of(record, plan, index);
            rows.cells.extend([origin.cell(), Cell::from_text(SHARED_TEXT, text), Cell::from_int(origin.line as i64)]);
            let start = rows.text.len();
            if self.has_several_files {
                rows.text.extend([&*plan.short_name, ": "]);
            }
            rows.text.extend(field.into_iter().flat_map(|field| [&*plan.fields[field].reader.column.name, ": "]));
            rows.text.push_str(fault.message());
            rows.cells.push(Cell::from_text(OWN_TEXT, start..rows.text.len()));
            counts.entry((field, label)).or_insert(Count::NEVER).note(origin.line);
        }
        for ((field, label), count) in counts {
            let column = field.map_or(String::new(), |field| format!("{}: ", plan.fields[field].reader.column.name));
            self.tally.add(Event::Rejected, &(column + label), count);
        }
    }
}

fn span_of(unreadable: &Unreadable, plan: &Plan, index: &Index) -> Range<usize> {
    index.span(&index.records[unreadable.origin.arrival as usize], plan.heading.dialect.gap())
}

/// For a record that no reject link takes.
fn failure_of(unreadable: &Unreadable, plan: &Plan, record: &str) -> Failure {
    let failure = Failure::new(unreadable.fault.message()).at(unreadable.origin);
    if let Some(field) = unreadable.field {
        return failure.in_column(&plan.fields[field].reader.column.name).help(UNREADABLE_ADVICE);
    }
    let doubt = if plan.heading.is_guessed { "; if the header was mistaken, set `skip` or `delimiter`" } else { "" };
    failure.help(format!("the line is {}: {UNREADABLE_ADVICE}{doubt}", quoted(record)))
}

/// Decodes the records, and gives the text that the cells point into, or the place of a byte that is not UTF-8.
fn decode<'a>(
    plan: &Plan,
    cutter: &'a mut Cutter,
    cut: &Cut,
    decoder: &mut Decoder,
) -> Result<(&'a str, &'a Index), usize> {
    let Cutter { buffer, index, .. } = cutter;
    decoder.decode(Records { plan, index, text: &buffer[cut.start..], first_line: cut.first_line });
    // The padding lets a writer load a fixed number of bytes from any field.
    let (made_start, made_end) = (cut.start + index.bytes, cut.start + index.bytes + decoder.made.len);
    make_room(buffer, made_end);
    buffer[made_start..made_end].copy_from_slice(decoder.made.written());
    buffer[made_end..][..PADDING].fill(b' ');
    let text = &buffer[cut.start..made_end + PADDING];
    match simdutf8::basic::from_utf8(text) {
        Ok(text) => Ok((text, index)),
        Err(_) => Err(str::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len)),
    }
}

/// Drops the record that holds an invalid byte, with those after it, and gives the failure for it.
fn stop_before(invalid_at: usize, plan: &Plan, cutter: &mut Cutter, cut: &Cut) -> Failure {
    let (index, before) = (&mut cutter.index, &cutter.buffer[cut.start..][..invalid_at]);
    let sound = index.records.partition_point(|it| index.span(it, plan.heading.dialect.gap()).end <= invalid_at);
    index.keep_records(sound);
    let line = cut.first_line + u64::from(plain::count_lines(before));
    encoding::undecodable(plan.heading.charset, before).at(Origin {
        file: plan.heading.file,
        line,
        arrival: sound as u64,
    })
}
