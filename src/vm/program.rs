//! Instructions, and the tables that they refer to.

use std::ops::Range;
use std::sync::Arc;

use super::{Op, Reg};
use crate::functions::CallSite;
use crate::value::{Cell, Conversion, Fraction, Type, decimal};

#[derive(Debug, Default)]
pub struct Program {
    pub ops: Vec<Op>,
    /// One for each instruction, looked at only when it fails.
    pub sites: Vec<Site>,
    /// What the registers start with.
    pub registers: Vec<Cell>,
    /// The content of the buffer [`CONSTANTS`](Self::CONSTANTS).
    pub constants: String,
    pub buffers: u32,
    pub converters: Vec<Converter>,
    pub calls: Vec<CallSite>,
    pub lists: Vec<Box<[Reg]>>,
    /// By port.
    pub emitters: Vec<Emitter>,
    /// Whether a value that fails gets DataStage's result.
    pub lossy: bool,
    /// Whether a failed row has a link to go to.
    pub rejects: bool,
    /// The transformer's `max_iterations`.
    pub max_passes: Option<u64>,
}

impl Program {
    pub const CONSTANTS: u32 = 2;
    /// The text of the row that is held back until the next one has been seen.
    pub const HELD_ROW: u32 = 3;
    pub const RESTORED_ROWS: u32 = 4;
    pub const REJECT_REASON: u32 = 5;
    pub const FIRST_FREE_BUFFER: u32 = 6;
    /// Stands for the last buffer, in instructions that make no text.
    pub const SPARE: u32 = u32::MAX;
}

/// Where an instruction came from.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub script: Range<usize>,
    /// The variable, column or link that it helps to compute.
    pub subject: Arc<str>,
    pub phase: Phase,
    /// Whether it gives [`Cell::INVALID`] where it would fail.
    pub probe: bool,
    /// The type of its operands, for a message.
    pub operands: [Option<Type>; 2],
}

/// Which part of a transformer is running, which decides what a failure undoes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Before any row.
    #[default]
    Start,
    StageVariables,
    /// The loop variables' initial values, and the condition.
    LoopControl,
    /// By its place among the loop variables.
    LoopVariable(usize),
    Links,
}

#[derive(Debug)]
pub struct Converter {
    pub conversion: Conversion,
    pub buffer: u32,
    /// A value in `quick` needs only to be multiplied by `factor`.
    pub quick: Range<i64>,
    pub factor: i64,
}

impl Converter {
    pub fn new(conversion: Conversion, buffer: u32) -> Self {
        let (from, to) = (conversion.from, conversion.to);
        let gained = from.scale().zip(to.scale()).and_then(|(from, to)| to.checked_sub(from));
        let factor = gained.and_then(|gained| i64::try_from(decimal::power_of_ten(gained)).ok());
        let (quick, factor) = match (factor, to.range()) {
            (Some(factor), Some((least, most))) => {
                let clamped = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64 / factor;
                (clamped(least)..clamped(most), factor)
            }
            _ if from == Type::Date
                && matches!(to, Type::Timestamp(Fraction::None | Fraction::WhenPresent | Fraction::Micros)) =>
            {
                (i32::MIN.into()..i32::MAX.into(), crate::value::calendar::MICROS_PER_DAY)
            }
            _ => (0..0, 1),
        };
        Self { conversion, buffer, quick, factor }
    }
}

/// How a row of one link is made.
#[derive(Debug, Default)]
pub struct Emitter {
    /// The register of each cell.
    pub cells: Box<[Reg]>,
    /// The places of the cells that are text.
    pub texts: Box<[usize]>,
}
