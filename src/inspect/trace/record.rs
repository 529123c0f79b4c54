//! Follows a running transformer from point to point, and keeps the lines that were asked for.

use std::ops::Range;
use std::sync::Mutex;

use super::plan::{Plan, Point, Subject};
use super::table::Trace;
use crate::Error;
use crate::flow::lock;
use crate::functions::{Call, Observer};
use crate::rows::Origin;
use crate::value::{Cell, Fault, FaultKind, Type, Value};
use crate::vm::Reg;

/// How much of a text is kept: more than a table shows of it.
const KEPT_BYTES: usize = 400;

#[derive(Clone, Debug, Default)]
pub enum Entry {
    /// It was not computed for this line.
    #[default]
    Blank,
    Value(Value),
    Verdict(&'static str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// What the variables held before a row.
    Inherited,
    #[default]
    Row,
    Pass(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub step: Step,
    pub row: u64,
    /// In the source's file, or 0.
    pub file_line: u64,
    pub entries: Vec<Entry>,
    /// The indexes of the links that took it.
    pub links: Vec<usize>,
    pub failure: Option<String>,
}

#[derive(Debug)]
pub struct Recorder {
    plan: Plan,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    lines: Vec<Line>,
    inherited: Line,
    row: Line,
    /// The row's passes that are to be shown, and last the one that is running, if one is.
    passes: Vec<Line>,
    pass: u64,
    in_pass: bool,
    in_stage_variables: bool,
    /// Whether the row may yet be shown.
    recording: bool,
    row_chosen: bool,
    pass_chosen: bool,
    met_null: bool,
    /// A row is rejected once, however many of its passes fail.
    row_has_failed: bool,
    cached: i64,
    cached_before_row: i64,
    end: Option<End>,
}

#[derive(Debug)]
enum End {
    LastRow,
    Full,
    ConditionFailed(String),
}

impl Observer for Recorder {
    fn reached(&self, point: usize, values: &[(u32, Type)], call: &Call<'_>) -> Result<(), Fault> {
        let (plan, state) = (&self.plan, &mut *lock(&self.state));
        let first = || values.first().map_or(Cell::NULL, |(register, _)| call.registers[*register as usize]);
        let file_line = Origin::of(call.registers[Reg::ROW]).line;
        match &plan.points[point] {
            _ if state.end.is_some() => {}
            Point::Row => state.start_row(plan, first().int() as u64, file_line),
            Point::StageVariablesDone => state.in_stage_variables = false,
            Point::Saved => state.cached = first().int(),
            Point::Restored => {
                state.cached -= 1;
                state.line().file_line = file_line;
            }
            _ if !state.recording => {}
            Point::Inherited(columns) => fill(&mut state.inherited, columns, values, call),
            Point::Values(columns) => fill(state.line(), columns, values, call),
            Point::LoopTest => state.end_pass(plan),
            Point::Pass => state.start_pass(plan),
            Point::LoopEnd => {}
            Point::Test => state.met_null |= first().is_null(),
            &Point::Verdict(port, holds) => state.verdict(plan, port, holds),
            &Point::Chosen(holds) if state.in_pass => state.pass_chosen = holds,
            &Point::Chosen(holds) => (state.row_chosen, state.recording) = (holds, holds),
        }
        state.note_cache(plan);
        if state.end.is_some() { Err(Fault::new(FaultKind::Fatal, "the trace is complete")) } else { Ok(()) }
    }

    fn failed(&self, subject: &str, script: Range<usize>, fault: &Fault) {
        let (plan, state) = (&self.plan, &mut *lock(&self.state));
        if state.end.is_some() {
            return;
        }
        if plan.condition.is_some_and(|span| script.start >= span.start) {
            let message = format!("--where fails on row {}: {}", state.row.row, fault.message());
            state.end = Some(End::ConditionFailed(message));
            return;
        }
        if state.in_stage_variables {
            state.cached = state.cached_before_row;
            state.note_cache(plan);
        }
        let fate = match std::mem::replace(&mut state.row_has_failed, true) {
            _ if fault.kind() == FaultKind::Fatal => "the job stops",
            true => "fails again",
            false => &plan.fate,
        };
        state.line().failure.get_or_insert_with(|| format!("{fate}: {subject}: {}", fault.message()));
    }
}

fn fill(line: &mut Line, columns: &[usize], values: &[(u32, Type)], call: &Call<'_>) {
    for (&column, &(register, ty)) in columns.iter().zip(values) {
        let cell = call.registers[register as usize];
        let text = if ty.is_held_as_text() && !cell.is_null() { call.texts.get(cell) } else { "" };
        line.entries[column] = Entry::Value(Value::new(ty, cell, &text[..text.floor_char_boundary(KEPT_BYTES)]));
    }
}

impl Recorder {
    pub fn new(plan: Plan) -> Self {
        Self { plan, state: Mutex::default() }
    }

    /// `error` is what ended the run, which is of no interest if the trace had ended first.
    pub fn finish(&self, error: Option<Error>) -> Result<Trace, Error> {
        let mut state = std::mem::take(&mut *lock(&self.state));
        let is_last = state.row.row == *self.plan.request.rows.end() && state.line().failure.is_none();
        let error = match &state.end {
            Some(End::ConditionFailed(message)) => return Err(Error::Usage(message.clone())),
            Some(End::LastRow | End::Full) => None,
            // A line that cannot be read may come straight after the last row that is wanted.
            None => error.filter(|error| !(is_last && is_past(error, state.row.file_line))),
        };
        state.end_row(&self.plan);
        let is_cut = matches!(state.end, Some(End::Full));
        match error {
            Some(error) if state.lines.is_empty() => Err(error),
            error => Ok(Trace::new(&self.plan, &state.lines, state.row.row, is_cut, error)),
        }
    }
}

fn is_past(error: &Error, line: u64) -> bool {
    matches!(error, Error::Run(failure) if line > 0 && failure.line.is_some_and(|failed| failed > line))
}

impl Line {
    fn restart(&mut self, step: Step, row: u64, file_line: u64, columns: usize) {
        (self.step, self.row, self.file_line, self.failure) = (step, row, file_line, None);
        self.links.clear();
        self.entries.clear();
        self.entries.resize(columns, Entry::Blank);
    }
}

impl State {
    fn line(&mut self) -> &mut Line {
        self.passes.last_mut().filter(|_| self.in_pass).unwrap_or(&mut self.row)
    }

    fn start_row(&mut self, plan: &Plan, row: u64, file_line: u64) {
        self.end_row(plan);
        if row > *plan.request.rows.end() {
            self.end.get_or_insert(End::LastRow);
        }
        self.recording = self.end.is_none() && plan.request.rows.contains(&row);
        let columns = if self.recording { plan.headings.len() } else { 0 };
        self.inherited.restart(Step::Inherited, row, 0, columns);
        self.row.restart(Step::Row, row, file_line, columns);
        (self.pass, self.in_stage_variables, self.cached_before_row) = (0, true, self.cached);
        (self.row_chosen, self.row_has_failed) = (plan.condition.is_none(), false);
    }

    fn end_row(&mut self, plan: &Plan) {
        self.end_pass(plan);
        if !std::mem::take(&mut self.recording) || (!self.row_chosen && self.passes.is_empty()) {
            return;
        }
        if self.lines.len() >= plan.request.max_lines {
            self.end = Some(End::Full);
            return;
        }
        let follows_gap = self.lines.last().is_none_or(|last| last.row + 1 < self.row.row);
        if follows_gap && self.inherited.entries.iter().any(|entry| !matches!(entry, Entry::Blank)) {
            self.lines.push(self.inherited.clone());
        }
        self.lines.push(self.row.clone());
        self.lines.append(&mut self.passes);
    }

    fn start_pass(&mut self, plan: &Plan) {
        self.pass += 1;
        let mut line = Line::default();
        line.restart(Step::Pass(self.pass), self.row.row, 0, plan.headings.len());
        self.passes.push(line);
        (self.in_pass, self.pass_chosen) = (true, self.row_chosen);
    }

    fn end_pass(&mut self, plan: &Plan) {
        if !std::mem::take(&mut self.in_pass) {
            return;
        }
        // The row's own line takes one place.
        let is_over = self.pass_chosen && self.lines.len() + self.passes.len() >= plan.request.max_lines;
        if is_over || !self.pass_chosen {
            self.passes.pop();
        }
        if is_over {
            self.end = Some(End::Full);
        }
    }

    fn verdict(&mut self, plan: &Plan, port: usize, holds: bool) {
        let met_null = std::mem::take(&mut self.met_null);
        let line = self.line();
        line.links.extend(holds.then_some(port));
        if let Some(column) = plan.headings.iter().position(|heading| heading.subject == Subject::Constraint(port)) {
            line.entries[column] = Entry::Verdict(match (holds, met_null) {
                (true, _) => "true",
                (false, true) => "NULL",
                (false, false) => "false",
            });
        }
    }

    fn note_cache(&mut self, plan: &Plan) {
        if let (true, Some(column)) = (self.recording, plan.cache_column)
            && (self.in_pass || self.pass == 0)
        {
            self.line().entries[column] = Entry::Value(self.cached.into());
        }
    }
}
