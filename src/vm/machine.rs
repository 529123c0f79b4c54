//! Everything that changes while a program runs.

use hashbrown::HashMap;

use super::cache::RowCache;
use super::{Program, Reg};
use crate::flow::{Count, Event, Tally};
use crate::functions::{Environment, Memo, Texts, Workspace};
use crate::rows::Origin;
use crate::value::excerpt::SLACK;
use crate::value::{Cell, Fault};

pub struct Machine {
    pub registers: Vec<Cell>,
    pub state: State,
}

/// All but the registers, which the dispatch loop borrows apart so that they stay in the processor's own.
pub struct State {
    pub workspace: Workspace,
    pub(super) cache: Option<RowCache>,
    /// Roughly how many bytes of rows may still be written before they must be passed on.
    pub(super) room: isize,
    /// The last pass that this row's loop may make.
    pub(super) pass_limit: i64,
    /// The bytes of text that this row has copied into variables and links since it last took a saved row.
    pub(super) copied: usize,
    /// Whether the current row has been written, saved or rejected.
    pub(super) accounted: bool,
    pub(super) unmatched: Count,
    /// By instruction.
    events: HashMap<(usize, Event, &'static str), Count>,
}

/// Why a program gave control back.
#[derive(Debug)]
pub enum Exit {
    Done,
    /// The links' buffers must be emptied before it goes on at this instruction.
    Full(usize),
    Fault(usize, Fault),
}

impl Machine {
    pub fn new(program: &Program, environment: Environment) -> Self {
        let state = State {
            workspace: Workspace { buffers: Vec::new(), memos: Vec::new(), environment },
            cache: None,
            room: isize::MAX,
            pass_limit: i64::MAX,
            copied: 0,
            accounted: true,
            unmatched: Count::NEVER,
            events: HashMap::new(),
        };
        let mut machine = Self { registers: Vec::new(), state };
        machine.catch_up(program);
        machine
    }

    /// Makes room for what has been added to the program, so that the compiler can run a part as it writes it.
    pub fn catch_up(&mut self, program: &Program) {
        self.registers.extend_from_slice(&program.registers[self.registers.len()..]);
        let Workspace { buffers, memos, .. } = &mut self.state.workspace;
        buffers.resize_with(program.buffers as usize + 1, String::new);
        let constants = &mut buffers[Program::CONSTANTS as usize];
        constants.truncate(constants.len().saturating_sub(SLACK.len()));
        constants.extend([&program.constants[constants.len()..], SLACK]);
        let new_calls = program.calls[memos.len()..].iter();
        memos.extend(new_calls.map(|call| call.native.params.iter().map(|_| Memo::default()).collect()));
    }

    #[inline(always)]
    pub fn get(&self, register: Reg) -> Cell {
        self.registers[register.index()]
    }

    #[inline(always)]
    pub fn set(&mut self, register: Reg, cell: Cell) {
        self.registers[register.index()] = cell;
    }

    /// That of the current row.
    pub fn origin(&self) -> Origin {
        self.registers.get(Reg::ROW.index()).copied().map(Origin::of).unwrap_or_default()
    }
}

impl State {
    #[inline(always)]
    pub fn texts<'a>(&'a self, input: &'a [&'a str; 2]) -> Texts<'a> {
        Texts { input, buffers: &self.workspace.buffers }
    }

    /// Ends the current row's turn, counting it if nothing took it.
    #[inline(always)]
    pub(super) fn close_row(&mut self, origin: Cell) {
        self.copied = 0;
        if !std::mem::replace(&mut self.accounted, false) {
            self.unmatched.note(Origin::of(origin).line);
        }
    }

    #[cold]
    pub(super) fn note(&mut self, op: usize, event: Event, what: &'static str, origin: Origin) {
        self.events.entry((op, event, what)).or_insert(Count::NEVER).note(origin.line);
    }

    /// Moves the counts so far into `tally`.
    pub(super) fn report(&mut self, program: &Program, tally: &Tally) {
        tally.add(Event::Unmatched, "", std::mem::replace(&mut self.unmatched, Count::NEVER));
        for ((op, event, what), count) in self.events.drain() {
            let subject = &program.sites[op].subject;
            tally.add(event, &if what.is_empty() { subject.to_string() } else { format!("{subject}: {what}") }, count);
        }
    }
}
