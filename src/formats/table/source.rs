//! Makes a source of any table: matches its columns with the declared ones, and reads the files of a glob in turn.
//!
//! A format only cuts its rows into chunks, one thread at a time. Any thread then decodes a chunk.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::datum::DatumReader;
use super::rows::{Rejecting, Rows, Wanted};
use crate::flow::{Count, Event, Failure, Flow, Outlet, Source, Stop, Tally, Ticket, lock};
use crate::formats::Input;
use crate::formats::header::{MAX_COLUMNS, fold};
use crate::options::Options;
use crate::rows::{Layout, Slot};
use crate::value::{Column, Type};

pub type Declared = [(Column, Options)];

/// A column as its table has it.
#[derive(Clone, Debug)]
pub struct Found {
    pub name: String,
    pub ty: Type,
    pub typing: Typing,
}

impl Found {
    /// Whether the reader of a declared column could refuse one of its values.
    pub fn is_checked_by(&self, reader: &DatumReader) -> bool {
        self.typing != Typing::Enforced || reader.can_refuse(self.ty)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// Every value has the type.
    Enforced,
    /// The table names the type, but a value may be anything.
    Claimed,
    /// The first values had the type.
    Guessed,
}

/// A table that has been opened far enough to know its columns.
pub struct Table {
    /// How messages name it. It holds no password.
    pub name: String,
    pub columns: Vec<Found>,
    /// Starts to read, given the indexes of the columns that are needed, in ascending order.
    pub start: Start,
}

pub type Start = Box<dyn FnOnce(Vec<usize>, &Flow) -> Result<Box<dyn Feed>, Failure> + Send>;

/// Work that any thread may do for a feed, while it holds no ticket that others could be waiting for.
pub type ReadAhead = Arc<dyn Fn() + Send + Sync>;

pub trait Feed: Send {
    fn next(&mut self, flow: &Flow) -> Result<Option<Box<dyn Chunk>>, Stop>;

    fn read_ahead(&self) -> Option<ReadAhead> {
        None
    }
}

/// About one block's rows.
pub trait Chunk {
    /// `wanted` has an entry for each column of the table.
    fn decode(&self, wanted: &[Option<Wanted>], rows: &mut Rows);

    /// Writes the row with this index as a reject link shows it.
    fn describe(&self, row: usize, out: &mut String);
}

pub type OpenFile = fn(&Path, &Options, Option<&Declared>) -> Result<Table, Failure>;

pub struct TableInput {
    first: Table,
    later: Option<(OpenFile, VecDeque<PathBuf>)>,
    bytes: Option<u64>,
    options: Options,
    /// The first table's columns, as the link has them.
    bound: Vec<(Column, Options)>,
    is_declared: Vec<bool>,
    columns: Vec<Column>,
}

impl TableInput {
    pub fn new(table: Table, options: &Options, declared: Option<&Declared>) -> Result<Self, Failure> {
        let declared = declared.unwrap_or_default();
        let as_found = |found: &Found| (Column::new(&found.name, found.ty), Options::default());
        let mut bound: Vec<_> = table.columns.iter().map(as_found).collect();
        let mut is_declared = vec![false; bound.len()];
        for (column, field) in declared.iter().zip(locate(&table, declared)?) {
            (bound[field], is_declared[field]) = (column.clone(), true);
        }
        let mut columns: Vec<_> = bound.iter().map(|(column, _)| column.clone()).collect();
        if let Some(name) = options.text("file_column") {
            if columns.iter().any(|column| fold(&column.name) == fold(name)) {
                let failure = Failure::new(format!("{} already has a column `{name}`", table.name));
                return Err(failure.help("give `file_column` another name"));
            }
            columns.push(Column::new(name, Type::TEXT));
        }
        Ok(Self { first: table, later: None, bytes: None, options: options.clone(), bound, is_declared, columns })
    }

    /// The rows of one or more files, which must have the same columns, in any order.
    pub fn of_files(
        open: OpenFile,
        mut paths: VecDeque<PathBuf>,
        options: &Options,
        declared: Option<&Declared>,
    ) -> Result<Self, Failure> {
        let size = |path: &PathBuf| path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        let bytes = paths.iter().map(size).sum();
        let first = open(&paths.pop_front().unwrap_or_default(), options, declared)?;
        Ok(Self { later: Some((open, paths)), bytes, ..Self::new(first, options, declared)? })
    }
}

/// The index in `table` of each of the `named` columns.
fn locate(table: &Table, named: &Declared) -> Result<Vec<usize>, Failure> {
    if table.columns.len() > MAX_COLUMNS {
        return Err(Failure::new(format!("{} has more than the limit of {MAX_COLUMNS} columns", table.name)));
    }
    let mut fields = HashMap::new();
    for (field, found) in table.columns.iter().enumerate() {
        if fields.insert(fold(&found.name), field).is_some() {
            let failure = Failure::new(format!("{} has two columns named `{}`", table.name, found.name));
            return Err(failure.help("names ignore letter case; rename one, with AS in a query"));
        }
    }
    let missing = |column: &Column| {
        let names: Vec<_> = table.columns.iter().take(50).map(|found| format!("`{}`", found.name)).collect();
        let failure = Failure::new(format!("{} has no column `{}`", table.name, column.name));
        failure.help(format!("its columns are {}", names.join(", ")))
    };
    named.iter().map(|(column, _)| fields.get(&fold(&column.name)).copied().ok_or_else(|| missing(column))).collect()
}

impl Input for TableInput {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn is_typed(&self) -> bool {
        true
    }

    fn can_spell(&self) -> bool {
        false
    }

    fn bytes(&self) -> Option<u64> {
        self.bytes
    }

    fn into_source<'a>(self: Box<Self>, layout: &'a Layout, tally: &'a Tally) -> Box<dyn Source + 'a> {
        let Self { first, later, options, bound, is_declared, .. } = *self;
        let has_several_files = later.as_ref().is_some_and(|(_, paths)| !paths.is_empty());
        let progress = Mutex::new(Progress { tickets: 0, current: None, first: Some(first), later });
        Box::new(TableSource { progress, options, bound, is_declared, has_several_files, layout, tally })
    }
}

struct TableSource<'a> {
    progress: Mutex<Progress>,
    options: Options,
    bound: Vec<(Column, Options)>,
    is_declared: Vec<bool>,
    has_several_files: bool,
    layout: &'a Layout,
    tally: &'a Tally,
}

#[derive(Default)]
struct Progress {
    tickets: u64,
    current: Option<(Box<dyn Feed>, Arc<Plan>)>,
    first: Option<Table>,
    later: Option<(OpenFile, VecDeque<PathBuf>)>,
}

/// How one table's chunks are decoded.
struct Plan {
    name: String,
    file: u32,
    wanted: Vec<Option<Wanted>>,
    read_ahead: Option<ReadAhead>,
}

type Planned<T> = (T, Arc<Plan>);

impl TableSource<'_> {
    fn rejects(&self) -> bool {
        self.options.text("reject").is_some()
    }

    fn next_chunk(&self, progress: &mut Progress, flow: &Flow) -> Result<Option<Planned<Box<dyn Chunk>>>, Stop> {
        loop {
            if let Some((feed, plan)) = &mut progress.current
                && let Some(chunk) = feed.next(flow)?
            {
                return Ok(Some((chunk, plan.clone())));
            }
            progress.current = None;
            let mut open_later = || {
                let (open, paths) = progress.later.as_mut()?;
                Some(open(&paths.pop_front()?, &self.options, Some(&self.bound)))
            };
            let Some(table) = progress.first.take().map(Ok).or_else(&mut open_later) else { return Ok(None) };
            progress.current = Some(self.start(table?, flow)?);
        }
    }

    fn start(&self, table: Table, flow: &Flow) -> Result<Planned<Box<dyn Feed>>, Failure> {
        let fields = locate(&table, &self.bound)?;
        if let Some(extra) =
            (0..table.columns.len()).rfind(|field| fields.len() < table.columns.len() && !fields.contains(field))
        {
            let (name, column) = (&table.name, &table.columns[extra].name);
            return Err(Failure::new(format!("{name} has a column `{column}`, which the first file lacks")));
        }
        let mut wanted: Vec<_> = table.columns.iter().map(|_| None).collect();
        for (index, ((column, own), field)) in self.bound.iter().zip(fields).enumerate() {
            let (found, declared) = (&table.columns[field], self.is_declared[index]);
            let reader = DatumReader::new(column, found.ty, own, &self.options)?;
            // A bad value in a declared column refuses its row, whether or not the job goes on to use the column.
            let checked = declared && found.is_checked_by(&reader);
            let position = self.layout.position(&Slot::Value(index));
            let guessed = !declared && found.typing == Typing::Guessed;
            let reader = if declared { reader } else { reader.strict() };
            wanted[field] = (checked || position.is_some()).then_some(Wanted { reader, position, field, guessed });
        }
        // A rejected row is shown whole.
        let needed = (0..wanted.len()).filter(|&field| wanted[field].is_some() || self.rejects()).collect();
        let feed = (table.start)(needed, flow)?;
        let plan = Plan { file: flow.name_file(&table.name), name: table.name, wanted, read_ahead: feed.read_ahead() };
        Ok((feed, Arc::new(plan)))
    }

    fn push(
        &self,
        ticket: Ticket,
        chunk: &dyn Chunk,
        plan: &Plan,
        rows: &mut Rows,
        out: &mut Outlet<'_>,
    ) -> Result<(), Stop> {
        rows.start(self.layout.width(), plan.file);
        chunk.decode(&plan.wanted, rows);
        if let Some(position) = self.layout.position(&Slot::Value(self.bound.len())) {
            rows.fill(position, &plan.name);
        }
        rows.skipped.drain(..).for_each(|(reason, count)| self.tally.add(Event::Skipped, reason, count));
        let rejecting = Rejecting { chunk, file: self.has_several_files.then_some(&plan.name) };
        for (reason, line) in rows.push(ticket, self.rejects().then_some(rejecting), out)? {
            self.tally.add(Event::Rejected, &reason, Count { times: 1, first_line: Some(line) });
        }
        out.check()
    }
}

impl Source for TableSource<'_> {
    fn produce(&self, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let mut rows = Rows::default();
        loop {
            let mut progress = lock(&self.progress);
            let ticket = Ticket::whole(progress.tickets);
            let (chunk, plan) = match self.next_chunk(&mut progress, out.flow()) {
                Ok(Some(next)) => next,
                Ok(None) => return Ok(()),
                Err(stop) => {
                    *progress = Progress::default();
                    drop(progress);
                    out.push_nothing(0, ticket.partial());
                    return Err(stop);
                }
            };
            progress.tickets += 1;
            drop(progress);
            self.push(ticket, &*chunk, &plan, &mut rows, out)?;
            plan.read_ahead.iter().for_each(|read_ahead| read_ahead());
        }
    }
}
