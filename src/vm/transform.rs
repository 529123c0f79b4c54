//! Takes a transformer's program through the rows of a block: look-ahead, failed rows, and the end of the input.

use std::sync::Arc;

use super::cache::{Mark, RowCache};
use super::groups::KeysSeen;
use super::{Exit, Machine, Phase, Program, Reg, Routine};
use crate::flow::{Count, Event, Failure, Resources, Stop, Tally};
use crate::functions::{Environment, RunFacts};
use crate::rows::{Block, BlockBuffer, Origin};
use crate::value::{Cell, Fault, FaultKind};

/// The passes that a loop may make for one row, besides those that take a saved row, unless `max_iterations` says.
const DEFAULT_MAX_PASSES: i64 = 10_000_000;

/// Passes on what the links hold, and empties them.
pub type Flush<'f> = &'f mut dyn FnMut(&mut [BlockBuffer]) -> Result<(), Stop>;

pub struct Transform<'a> {
    routine: &'a Routine,
    machine: Machine,
    started: bool,
    /// Whether some group's key must not come back.
    is_guarded: bool,
    /// The bytes of rows that the links may hold.
    room: isize,
    pass_limit: i64,
    /// The last row of the block before, which waits for the row after it.
    held: Vec<Cell>,
    keys: Vec<KeysSeen>,
    /// The carried variables as they were before this row.
    before: Vec<Cell>,
    cache_before: Option<Mark>,
    /// The number of the row that was last rejected.
    rejected: Option<u64>,
}

/// What one call of [`Transform::block`] works with.
struct Job<'j, 'f> {
    input: &'j [&'j str; 2],
    links: &'j mut [BlockBuffer],
    flush: Flush<'f>,
}

#[inline(always)]
pub(super) fn load(registers: &mut [Cell], row: &[Cell]) {
    registers[Reg::ROW.index()..][..row.len()].copy_from_slice(row);
}

impl<'a> Transform<'a> {
    pub fn new(routine: &'a Routine, facts: Arc<RunFacts>, resources: Resources) -> Self {
        let mut machine = Machine::new(&routine.program, Environment::new(facts));
        // Partitions take keys in turn, so that no two give the same.
        let (first_key, environment) = (routine.first_key.unwrap_or(1), &mut machine.state.workspace.environment);
        environment.surrogate_key = Some(first_key - environment.run.partitions + environment.run.partition);
        machine.state.cache = routine.saves.as_ref().map(|_| RowCache::new(&routine.input, resources));
        machine.state.workspace.environment.observer.clone_from(&routine.observer);
        machine.state.accounted = false;
        Self {
            routine,
            machine,
            started: false,
            is_guarded: routine.groups.iter().any(|group| group.guarded),
            room: resources.block_bytes.saturating_mul(8) as isize,
            pass_limit: routine.program.max_passes.map_or(DEFAULT_MAX_PASSES, |passes| passes as i64),
            held: Vec::new(),
            keys: routine.groups.iter().map(|_| KeysSeen::default()).collect(),
            before: vec![Cell::NULL; routine.carried.len()],
            cache_before: None,
            rejected: None,
        }
    }

    /// Says how many rows came before the next block, where other threads ran them.
    pub fn skip_to(&mut self, rows: u64) {
        self.machine.set(Reg::IN_ROW_NUM, Cell::from_int(rows as i64));
    }

    /// Runs the rows of `block`, leaving in `links` what was not flushed. `is_last` says that no more will come.
    pub fn block(
        &mut self,
        block: Block<'_>,
        is_last: bool,
        links: &mut [BlockBuffer],
        flush: Flush<'_>,
        tally: &Tally,
    ) -> Result<(), Stop> {
        let mut job = Job { input: &[block.shared_text, block.own_text], links, flush };
        self.start(&mut job)?;
        self.machine.state.room = self.room;
        let looks_ahead = self.routine.looks_ahead();
        let mut rows = block.rows().peekable();
        let held = std::mem::take(&mut self.held);
        let is_due = !held.is_empty() && (is_last || !block.is_empty());

        let mut waiting = is_due.then_some(held.as_slice()).into_iter();
        let mut unfinished = None;
        while let Some(row) = waiting.next().or_else(|| rows.next()) {
            if !looks_ahead {
                load(&mut self.machine.registers, row);
            } else if rows.peek().is_some() || is_last {
                self.load_with_next(row, rows.peek().copied(), job.input);
            } else {
                unfinished = Some(row);
                break;
            }
            self.row(&mut job)?;
        }

        let state = &mut self.machine.state;
        if let Some(mut cache) = state.cache.take() {
            cache.end_block(state.texts(job.input))?;
            state.cache = Some(cache);
        }
        state.report(&self.routine.program, tally);
        match unfinished {
            Some(row) => self.hold(row, block),
            None if is_due => {}
            None => self.held = held,
        }
        if is_last { self.finish(tally) } else { Ok(()) }
    }

    /// Runs one row of a transformer that does not look ahead, and counts nothing.
    #[inline]
    pub fn single_row(&mut self, row: &[Cell], input: &[&str; 2], links: &mut [BlockBuffer]) -> Result<(), Stop> {
        let mut job = Job { input, links, flush: &mut |_| Ok(()) };
        self.start(&mut job)?;
        self.machine.state.room = self.room;
        load(&mut self.machine.registers, row);
        self.row(&mut job)
    }

    fn start(&mut self, job: &mut Job<'_, '_>) -> Result<(), Stop> {
        if !std::mem::replace(&mut self.started, true)
            && let Exit::Fault(op, fault) = self.machine.run(&self.routine.program, 0, job.input, job.links)
        {
            return Err(Failure { origin: None, ..self.failure(op, &fault) }.into());
        }
        Ok(())
    }

    fn hold(&mut self, row: &[Cell], block: Block<'_>) {
        let text = &mut self.machine.state.workspace.buffers[Program::HELD_ROW as usize];
        text.clear();
        row.clone_into(&mut self.held);
        for position in self.routine.input.text_positions().into_iter().filter(|&position| !row[position].is_null()) {
            let start = text.len();
            text.push_str(block.text(row[position]));
            self.held[position] = Cell::from_text(Program::HELD_ROW, start..text.len());
        }
    }

    #[inline(always)]
    fn load_with_next(&mut self, row: &[Cell], next: Option<&[Cell]>, input: &[&str; 2]) {
        let (registers, texts) = (self.machine.registers.as_mut_slice(), self.machine.state.texts(input));
        load(registers, row);
        // The row is set off by the one after it, which may be in a later block.
        registers[Reg::ROW] = Origin::arriving(row[0], next.map_or(0, |next| Origin::of(next[0]).arrival));
        registers[Reg::LAST_ROW] = Cell::from_bool(next.is_none());
        for (group, seen) in self.routine.groups.iter().zip(&mut self.keys) {
            if let Some(last) = group.last {
                registers[last] = Cell::from_bool(next.is_none_or(|next| group.differs(row, next, texts, seen)));
            }
        }
        for &(position, register) in &self.routine.next_values {
            registers[register] = next.map_or(Cell::NULL, |next| next[position]);
        }
    }

    /// Runs the row that has been loaded.
    #[inline(always)]
    fn row(&mut self, job: &mut Job<'_, '_>) -> Result<(), Stop> {
        let routine = self.routine;
        self.machine.set(Reg::IN_ROW_NUM, Cell::from_int(self.machine.get(Reg::IN_ROW_NUM).int() + 1));
        self.machine.state.pass_limit = self.pass_limit;
        let is_guarded = self.is_guarded;
        if is_guarded {
            self.guard_groups(job.input)?;
        }
        if routine.survives_failures() {
            self.mark();
        }

        let (mut next, mut leaves_trace) = (routine.row, true);
        loop {
            match self.machine.run(&routine.program, next, job.input, job.links) {
                Exit::Done => break,
                Exit::Full(resume) => next = self.flush(job).map(|()| resume)?,
                Exit::Fault(op, fault) => {
                    leaves_trace = routine.program.sites[op].phase != Phase::StageVariables;
                    let Some(resume) = self.fail_row(op, &fault, job)? else { break };
                    next = resume;
                }
            }
        }

        if is_guarded && leaves_trace {
            self.keys.iter_mut().for_each(KeysSeen::accept);
        }
        self.machine.state.close_row(self.machine.registers[Reg::ROW.index()]);
        if self.machine.state.room < 0 { self.flush(job) } else { Ok(()) }
    }

    #[cold]
    fn flush(&mut self, job: &mut Job<'_, '_>) -> Result<(), Stop> {
        self.machine.state.room = self.room;
        (job.flush)(job.links)
    }

    fn guard_groups(&mut self, input: &[&str; 2]) -> Result<(), Stop> {
        let (row, texts) = (&self.machine.registers[Reg::ROW.index()..], self.machine.state.texts(input));
        for (group, seen) in self.routine.groups.iter().zip(&mut self.keys) {
            if group.guarded && group.comes_back(row, texts, seen) {
                let help = format!(
                    "sort the rows by {} first. If they are in order of a longer key, say so with `sorted by`; if each run of a key is a group, set `groups = \"runs\"`",
                    group.names()
                );
                let failure =
                    Failure::new(format!("{} comes back after its group has ended", group.describe(row, texts)));
                return Err(failure.help(help).at(Origin::of(row[0])).in_script(group.script.clone()).into());
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self) {
        for (before, &register) in self.before.iter_mut().zip(&self.routine.carried) {
            *before = self.machine.get(register);
        }
        if let Some(cache) = &mut self.machine.state.cache {
            (self.cache_before, cache.restored_row) = (Some(cache.mark()), None);
        }
    }

    /// Rejects the current row if it may be, and says where the program goes on, if it does.
    #[cold]
    fn fail_row(&mut self, op: usize, fault: &Fault, job: &mut Job<'_, '_>) -> Result<Option<usize>, Stop> {
        if let Some(observer) = &self.routine.observer {
            let site = &self.routine.program.sites[op];
            observer.failed(&site.subject, site.script.clone(), fault);
        }
        if fault.kind() == FaultKind::Fatal {
            return Err(self.failure(op, fault).into());
        }
        if !self.routine.survives_failures() {
            let mut failure = self.failure(op, fault).help(advice(fault.kind(), self.routine.reject_syntax));
            if let Some(key) = &self.routine.row_key {
                let key =
                    key.describe(&self.machine.registers[Reg::ROW.index()..], self.machine.state.texts(job.input));
                failure.columns =
                    Some(format!("column `{}` of the group {key}", self.routine.program.sites[op].subject));
            }
            return Err(failure.into());
        }
        let next_pass = self.routine.looping.as_ref().map(|looping| looping.next_pass);
        let cache_in_use = self.machine.state.cache.as_ref().is_some_and(|cache| cache.held() > 0);
        let resume = match self.routine.program.sites[op].phase {
            Phase::Start | Phase::StageVariables if self.ends_a_group() => {
                let help = "this row ends a group, which cannot be closed without it; check the value in an earlier transformer, and reject it there";
                return Err(self.failure(op, fault).help(help).into());
            }
            Phase::Start | Phase::StageVariables => {
                self.roll_back();
                None
            }
            Phase::LoopControl if cache_in_use => {
                return Err(self
                    .failure(op, fault)
                    .help("without the loop, the saved rows of this group would be lost")
                    .into());
            }
            Phase::LoopControl => None,
            Phase::LoopVariable(failed) => {
                if self.finish_pass(failed, job)? {
                    next_pass
                } else {
                    None
                }
            }
            Phase::Links => next_pass,
        };
        if self.routine.saves.is_none() && self.ends_a_group() {
            self.machine.state.note(op, Event::GroupEndFailed, "", self.machine.origin());
        }
        self.reject(op, fault, job)?;
        Ok(resume)
    }

    fn ends_a_group(&self) -> bool {
        let ends = self
            .routine
            .groups
            .iter()
            .filter_map(|group| group.last)
            .chain(self.routine.reads_last_row.then_some(Reg::LAST_ROW));
        ends.map(|register| self.machine.get(register)).any(Cell::is_true)
    }

    fn roll_back(&mut self) {
        for (&before, &register) in self.before.iter().zip(&self.routine.carried) {
            self.machine.set(register, before);
        }
        if let Some((cache, mark)) = self.machine.state.cache.as_mut().zip(self.cache_before) {
            cache.roll_back(mark);
        }
    }

    /// Computes the later loop variables that do not need the failed one, so that counters move on and the pass takes
    /// its saved row. It says whether the loop can go on, which it cannot if its condition needs a failed variable.
    fn finish_pass(&mut self, first_failed: usize, job: &mut Job<'_, '_>) -> Result<bool, Stop> {
        let variables = self.routine.looping.as_ref().map_or(&[][..], |looping| &looping.variables);
        let mut failed = vec![first_failed];
        for (place, variable) in variables.iter().enumerate().skip(first_failed + 1) {
            if variable.reads.iter().any(|read| failed.contains(read)) {
                failed.push(place);
            } else if let Exit::Fault(op, fault) =
                self.machine.run(&self.routine.program, variable.alone, job.input, job.links)
            {
                if fault.kind() == FaultKind::Fatal {
                    return Err(self.failure(op, &fault).into());
                }
                failed.push(place);
            }
        }
        Ok(!failed.iter().any(|&place| variables[place].in_condition))
    }

    fn reject(&mut self, op: usize, fault: &Fault, job: &mut Job<'_, '_>) -> Result<(), Stop> {
        let (program, origin) = (&self.routine.program, self.machine.origin());
        self.machine.state.accounted = true;
        let Some(write) = self.routine.reject else {
            self.machine.state.note(op, Event::Dropped, fault.kind().label(), origin);
            return Ok(());
        };
        let restored = self.machine.state.cache.as_ref().and_then(|cache| cache.restored_row);
        let row = restored.or(Some(self.machine.get(Reg::IN_ROW_NUM).int() as u64));
        if std::mem::replace(&mut self.rejected, row) == row {
            return Ok(());
        }
        self.machine.state.note(op, Event::Rejected, fault.kind().label(), origin);
        let reason = &mut self.machine.state.workspace.buffers[Program::REJECT_REASON as usize];
        reason.clear();
        if fault.kind() != FaultKind::Rule {
            reason.extend([&program.sites[op].subject, ": "]);
        }
        reason.push_str(fault.message());
        let reason = Cell::from_text(Program::REJECT_REASON, 0..reason.len());
        self.machine.set(Reg::REJECT_REASON, reason);
        self.machine
            .set(Reg::REJECT_LINE, if origin.line == 0 { Cell::NULL } else { Cell::from_int(origin.line as i64) });
        match self.machine.run(program, write, job.input, job.links) {
            Exit::Fault(op, fault) => Err(self.failure(op, &fault).into()),
            Exit::Done | Exit::Full(_) => Ok(()),
        }
    }

    fn failure(&self, op: usize, fault: &Fault) -> Failure {
        let site = &self.routine.program.sites[op];
        let is_inside = |read: &std::ops::Range<usize>| site.script.start <= read.start && read.end <= site.script.end;
        let mut columns: Vec<usize> =
            self.routine.column_reads.iter().filter(|(read, _)| is_inside(read)).map(|(_, column)| *column).collect();
        columns.sort_unstable();
        columns.dedup();
        // What a stage adds for its own use has no name.
        columns.retain(|&column| !self.routine.input.columns[column].name.is_empty());
        let names: Vec<String> =
            columns.iter().map(|&column| format!("`{}`", self.routine.input.columns[column].name)).collect();
        Failure {
            columns: (1..=4)
                .contains(&names.len())
                .then(|| format!("column{} {}", if names.len() > 1 { "s" } else { "" }, names.join(", "))),
            label: (!matches!(fault.kind(), FaultKind::Fatal | FaultKind::Rule) && !site.subject.is_empty())
                .then(|| format!("while computing `{}`", site.subject)),
            ..Failure::new(fault.message()).at(self.machine.origin()).in_script(site.script.clone())
        }
    }

    fn finish(&mut self, tally: &Tally) -> Result<(), Stop> {
        let left = self.machine.state.cache.as_ref().map_or(0, RowCache::held) as u64;
        if left == 0 || self.routine.program.lossy {
            tally.add(Event::Dropped, "saved and never taken back", Count { times: left, first_line: None });
            return Ok(());
        }
        let failure = Failure::new(format!(
            "the input ended with {left} saved row{} still in the cache",
            if left == 1 { "" } else { "s" }
        ));
        let help = "`GetSavedInputRecord` must take them back: make the loop run on the last row of each group, once for each saved row";
        Err(failure.help(help).in_script(self.routine.saves.clone().unwrap_or_default()).into())
    }
}

fn advice(kind: FaultKind, reject_syntax: Option<&str>) -> String {
    let fix = match kind {
        FaultKind::Invalid => "correct the data, or test it first with `IsValid`",
        FaultKind::Overflow | FaultKind::TooLong => "declare a larger type, or correct the data",
        FaultKind::ZeroDivisor => "test the divisor with `If`",
        FaultKind::Null => "give a fallback with `NullToValue`",
        FaultKind::Rule | FaultKind::Limit | FaultKind::Fatal => "correct the data",
    };
    reject_syntax.map_or(fix.to_owned(), |syntax| format!("{fix}; or add {syntax}, to set such rows aside"))
}
