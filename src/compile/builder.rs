//! The program being written: its registers, its jumps, and the values that are known to have been computed.

use hashbrown::HashMap;
use smallvec::SmallVec;
use xfm_grammar::Span;

use super::Bindings;
use crate::check::typed::{Arithmetic, Local, System};
use crate::functions::Environment;
use crate::value::{Cell, Conversion, Type, Value};
use crate::vm::{Class, Machine, Mask, Op, Program, Reg, Site};

pub struct Builder<'a> {
    pub bindings: &'a Bindings,
    pub program: Program,
    /// Runs what can be folded.
    pub machine: Machine,
    traits: Vec<Traits>,
    constants: HashMap<(Cell, String), Reg>,
    computed: HashMap<Computation, Reg>,
    /// The keys of `computed`, oldest first, so that those of a branch can be forgotten when it ends.
    history: Vec<Computation>,
    pub locals: HashMap<Local, Reg>,
    /// What the next instructions are part of.
    pub site: Site,
    /// The call of the user function being inlined, whose body may be in another file.
    pub call_span: Option<Span>,
    /// Counts the values that are not known until the run. An expression that adds none can be folded.
    pub unknowns: usize,
    pub row: RowContext,
}

/// What the code of a transformer can read.
#[derive(Default)]
pub struct RowContext {
    /// The register of each input column that is carried as a value.
    pub columns: HashMap<usize, Reg>,
    pub variables: Vec<Reg>,
    pub systems: HashMap<System, Reg>,
    pub column_reads: Vec<(std::ops::Range<usize>, usize)>,
    /// Whether the code is run on every pass of a loop.
    pub in_loop: bool,
    /// Whether a value may be left over from an earlier pass of this row's loop.
    pub may_hoist: bool,
    /// How many calls of `GetSavedInputRecord` are still to come in this pass.
    pub restores_ahead: usize,
    pub reads_status: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub constant: bool,
    /// It may differ from one pass of the loop to the next.
    pub varying: bool,
    /// It is assigned while what was read from it may still be needed.
    pub reassigned: bool,
    version: u32,
}

/// An operation without its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Arithmetic(Arithmetic, Type),
    Convert(Conversion),
    Upscale(u8),
    Compare(Class, Mask),
    IsNull,
    Concat,
    Call(&'static str, Type),
    Require,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Computation {
    operation: Operation,
    /// Each with the number of times it had been assigned.
    operands: SmallVec<[(Reg, u32); 4]>,
    probe: bool,
}

/// The jumps that wait to be told where they go.
#[derive(Default)]
#[must_use]
pub struct Label(SmallVec<[usize; 4]>);

impl<'a> Builder<'a> {
    /// `row_width` is the number of cells in an input row.
    pub fn new(bindings: &'a Bindings, row_width: usize) -> Self {
        let mut program = Program { buffers: Program::FIRST_FREE_BUFFER, ..Program::default() };
        program.registers = vec![Cell::ZERO; Reg::of_cell(row_width).index()];
        let mut traits = vec![Traits::default(); program.registers.len()];
        for register in [Reg::ONE, Reg::ITERATION] {
            program.registers[register.index()] = Cell::from_int(1);
        }
        let constants = [Reg::ZERO, Reg::ONE].map(|register| {
            traits[register.index()].constant = true;
            ((program.registers[register.index()], String::new()), register)
        });
        Self {
            bindings,
            machine: Machine::new(&program, Environment::new(bindings.facts.clone())),
            program,
            traits,
            constants: constants.into_iter().collect(),
            computed: HashMap::new(),
            history: Vec::new(),
            locals: HashMap::new(),
            site: Site::default(),
            call_span: None,
            unknowns: 0,
            row: RowContext::default(),
        }
    }

    pub fn traits(&mut self, register: Reg) -> &mut Traits {
        &mut self.traits[register.index()]
    }

    pub fn is_varying(&self, register: Reg) -> bool {
        self.traits[register.index()].varying
    }

    /// Says that a register gets a new value, so that nothing computed from the old one is used again.
    pub fn reassign(&mut self, register: Reg) {
        let traits = self.traits(register);
        (traits.version, traits.reassigned) = (traits.version + 1, true);
    }

    pub fn register(&mut self) -> Reg {
        self.register_holding(Cell::ZERO)
    }

    pub fn register_holding(&mut self, cell: Cell) -> Reg {
        self.program.registers.push(cell);
        self.traits.push(Traits { varying: self.row.in_loop, ..Traits::default() });
        Reg(self.traits.len() as u32 - 1)
    }

    pub fn buffer(&mut self) -> u32 {
        self.program.buffers += 1;
        self.program.buffers - 1
    }

    pub fn list(&mut self, registers: &[Reg]) -> u32 {
        self.program.lists.push(registers.into());
        self.program.lists.len() as u32 - 1
    }

    pub fn constant(&mut self, value: &Value) -> Reg {
        let key = (value.cell(), value.text().to_owned());
        if let Some(&register) = self.constants.get(&key) {
            return register;
        }
        let start = self.program.constants.len();
        self.program.constants.push_str(value.text());
        let cell = if value.text().is_empty() {
            value.cell()
        } else {
            Cell::from_text(Program::CONSTANTS, start..self.program.constants.len())
        };
        let register = self.register_holding(cell);
        *self.traits(register) = Traits { constant: true, ..Traits::default() };
        self.constants.insert(key, register);
        register
    }

    /// What the compiler's own machine has in a register.
    pub fn read(&self, register: Reg, ty: Type) -> Value {
        let cell = self.machine.get(register);
        Value::new(ty, cell, if ty.is_held_as_text() { self.machine.state.texts(&["", ""]).get(cell) } else { "" })
    }

    pub fn here(&self) -> usize {
        self.program.ops.len()
    }

    pub fn emit(&mut self, op: Op, span: Span) {
        self.program.ops.push(op);
        self.program.sites.push(Site { script: self.call_span.unwrap_or(span).range(), ..self.site.clone() });
    }

    /// Takes back the instructions from `start` on.
    pub fn truncate(&mut self, start: usize) {
        self.program.ops.truncate(start);
        self.program.sites.truncate(start);
    }

    /// Emits an instruction whose target is set when `label` is placed.
    pub fn emit_jump(&mut self, op: Op, label: &mut Label, span: Span) {
        label.0.push(self.here());
        self.emit(op, span);
    }

    pub fn place(&mut self, label: Label) {
        let here = self.here() as u32;
        for jump in label.0 {
            self.program.ops[jump].target_mut().into_iter().for_each(|target| *target = here);
        }
    }

    /// The result of a pure operation, which is emitted unless it has been on every path to here.
    pub fn compute(
        &mut self,
        operation: Operation,
        operands: &[Reg],
        span: Span,
        op: impl FnOnce(&mut Self, Reg) -> Op,
    ) -> Reg {
        let versioned = operands.iter().map(|&operand| (operand, self.traits[operand.index()].version)).collect();
        let computation = Computation { operation, operands: versioned, probe: self.site.probe };
        if let Some(&known) = self.computed.get(&computation) {
            self.unknowns += 1;
            return known;
        }
        let to = self.register();
        let op = op(self, to);
        self.emit(op, span);
        self.history.push(computation.clone());
        self.computed.insert(computation, to);
        to
    }

    /// Makes the last instruction set `to`, if it is the one that computed `from`, so that no move is needed.
    pub fn redirect(&mut self, from: Reg, to: Reg) -> bool {
        let is_newest = self.history.last().is_some_and(|last| self.computed.get(last) == Some(&from));
        let result = self.program.ops.last_mut().and_then(Op::result_mut);
        let Some(result) = result.filter(|result| is_newest && **result == from) else { return false };
        *result = to;
        self.forget(self.mark() - 1);
        true
    }

    /// Writes code that may be skipped, so that what it computes is not counted on afterwards.
    pub fn branch<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let result = write(self);
        self.forget(mark);
        result
    }

    pub fn mark(&self) -> usize {
        self.history.len()
    }

    /// Forgets what has been computed since `mark`.
    pub fn forget(&mut self, mark: usize) {
        for computation in self.history.drain(mark..) {
            self.computed.remove(&computation);
        }
    }
}
