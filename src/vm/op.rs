//! The instructions.

use std::cmp::Ordering;
use std::ops::{Index, IndexMut};

use crate::value::Cell;
use crate::value::decimal::Rounding;

/// A register. Each holds one type for the whole run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);

impl std::fmt::Debug for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Reg {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const IN_ROW_NUM: Self = Self(2);
    pub const ITERATION: Self = Self(3);
    /// 1 until a link takes the row.
    pub const UNTAKEN: Self = Self(4);
    pub const LAST_ROW: Self = Self(5);
    pub const REJECT_LINE: Self = Self(6);
    pub const REJECT_REASON: Self = Self(7);
    /// The input row's cells start here, with its origin.
    pub const ROW: Self = Self(8);

    pub const fn of_cell(position: usize) -> Self {
        Self(Self::ROW.0 + position as u32)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<Reg> for [Cell] {
    type Output = Cell;

    #[inline(always)]
    fn index(&self, register: Reg) -> &Cell {
        &self[register.index()]
    }
}

impl IndexMut<Reg> for [Cell] {
    #[inline(always)]
    fn index_mut(&mut self, register: Reg) -> &mut Cell {
        &mut self[register.index()]
    }
}

/// How two cells are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Integers, decimals of one scale, dates and times.
    Exact,
    Double,
    Text,
}

/// A set of the four outcomes of a comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask(u8);

impl std::fmt::Debug for Mask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let held =
            ["less", "equal", "greater", "null"].into_iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 == 1);
        f.write_str(&held.map(|(_, outcome)| outcome).collect::<Vec<_>>().join("|"))
    }
}

impl Mask {
    /// Either side is NULL.
    pub const NULL: Self = Self(0b1000);
    pub const EQUAL: Self = Self::of(false, true, false);

    pub const fn of(less: bool, equal: bool, greater: bool) -> Self {
        Self(less as u8 | (equal as u8) << 1 | (greater as u8) << 2)
    }

    pub const fn complement(self) -> Self {
        Self(!self.0 & 0b1111)
    }

    /// `None` is NULL.
    #[inline(always)]
    pub fn holds(self, outcome: Option<Ordering>) -> bool {
        self.0 >> outcome.map_or(3, |ordering| ordering as i8 + 1) & 1 == 1
    }

    /// Whether less and greater come out differently, so that knowing two texts differ is not enough.
    #[inline(always)]
    pub fn orders(self) -> bool {
        (self.0 ^ self.0 >> 2) & 1 == 1
    }
}

/// An instruction. Unless it says otherwise, a NULL operand gives NULL. A `target` is an instruction's index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Move {
        to: Reg,
        from: Reg,
    },
    /// Moves text into a variable's own buffers, `buffer` and the next. They take turns, so the old value stays whole.
    Keep {
        to: Reg,
        from: Reg,
        buffer: u32,
    },

    /// `to = left + right` in 64 bits. The row fails on overflow, as in all arithmetic.
    AddInt {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    SubtractInt {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    MultiplyInt {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    /// Cuts toward zero.
    DivideInt {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    /// The operands have one scale.
    AddDecimal {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    SubtractDecimal {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    /// Rounds off the product's last `dropped` digits.
    MultiplyDecimal {
        to: Reg,
        left: Reg,
        right: Reg,
        dropped: u8,
    },
    /// Gives the dividend `gained` more digits first.
    DivideDecimal {
        to: Reg,
        left: Reg,
        right: Reg,
        gained: u8,
        rounding: Rounding,
    },
    /// For integers, or decimals of one scale.
    Remainder {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    AddDouble {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    SubtractDouble {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    MultiplyDouble {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    DivideDouble {
        to: Reg,
        left: Reg,
        right: Reg,
        whole: bool,
    },
    RemainderDouble {
        to: Reg,
        left: Reg,
        right: Reg,
    },
    /// Adds decimals for a comparison. What outgrows 38 digits stays larger than all that does not.
    Upscale {
        to: Reg,
        from: Reg,
        digits: u8,
    },
    /// Applies the program's converter with this index.
    Convert {
        to: Reg,
        from: Reg,
        converter: u32,
    },

    /// Joins the program's list of registers with the index `parts`, in `buffer`.
    Concat {
        to: Reg,
        parts: u32,
        buffer: u32,
    },
    /// Joins `parts` onto a variable's text where it lies, in the buffers that `Keep` uses for it.
    Append {
        to: Reg,
        variable: Reg,
        parts: u32,
        buffer: u32,
    },
    Call {
        to: Reg,
        site: u32,
    },

    /// 1 if the outcome is in `mask`, else 0.
    Compare {
        to: Reg,
        left: Reg,
        right: Reg,
        class: Class,
        mask: Mask,
    },
    /// Never NULL.
    IsNull {
        to: Reg,
        value: Reg,
    },
    /// `then` if exact `left` and `right` compare as `mask` says, else `otherwise`. It has no branch to mispredict.
    Select {
        to: Reg,
        left: Reg,
        right: Reg,
        mask: Mask,
        then: Reg,
        otherwise: Reg,
    },
    /// One operand of `And` or `Or`. NULL makes `to` NULL; a truth equal to `decisive` becomes `to`, and jumps.
    Decide {
        to: Reg,
        value: Reg,
        decisive: bool,
        target: u32,
    },
    Jump {
        target: u32,
    },
    /// Jumps if the outcome is in `mask`.
    JumpExact {
        left: Reg,
        right: Reg,
        mask: Mask,
        target: u32,
    },
    /// Jumps if "`value` is neither zero nor NULL" comes out as `truth`.
    JumpTruth {
        value: Reg,
        truth: bool,
        target: u32,
    },
    JumpDouble {
        left: Reg,
        right: Reg,
        mask: Mask,
        target: u32,
    },
    JumpText {
        left: Reg,
        right: Reg,
        mask: Mask,
        target: u32,
    },
    /// Fails the row on NULL.
    Require {
        value: Reg,
        legacy: bool,
    },
    /// Notes that `value` has become NULL. `before` holds what it last was.
    Watch {
        value: Reg,
        before: Reg,
    },

    /// Adds the input row to the cache; `to` is the number held.
    Save {
        to: Reg,
    },
    /// Makes the oldest saved row the input row; `to` is its place among those saved.
    Restore {
        to: Reg,
    },
    /// Writes a row to the link on this port.
    Emit {
        port: u32,
    },
    /// Counts a row that was just written, and stops the job if it is number `limit`.
    Count {
        counter: Reg,
        limit: Reg,
    },
    /// Ends a pass of the loop, whose condition is at `target`.
    NextPass {
        target: u32,
    },
    Stop,
}

impl Op {
    /// The register that an instruction sets, if that is all that it does to the registers.
    pub fn result_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Self::AddInt { to, .. }
            | Self::SubtractInt { to, .. }
            | Self::MultiplyInt { to, .. }
            | Self::AddDecimal { to, .. }
            | Self::SubtractDecimal { to, .. }
            | Self::MultiplyDecimal { to, .. }
            | Self::Convert { to, .. }
            | Self::Concat { to, .. }
            | Self::Call { to, .. } => Some(to),
            _ => None,
        }
    }

    pub fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Jump { target }
            | Self::JumpExact { target, .. }
            | Self::JumpTruth { target, .. }
            | Self::JumpDouble { target, .. }
            | Self::JumpText { target, .. }
            | Self::Decide { target, .. }
            | Self::NextPass { target } => Some(target),
            _ => None,
        }
    }
}
