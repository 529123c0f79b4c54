//! Arithmetic and comparison on cells. Each has a short path for 64-bit values, which NULL never takes.

use std::cmp::Ordering;

use super::Mask;
use crate::functions::Texts;
use crate::value::decimal::{self, Rounding};
use crate::value::excerpt::same_bytes;
use crate::value::{Cell, Fault};

type Outcome = Result<Cell, Problem>;

/// It is given its message only once the row has failed.
#[derive(Clone, Copy, Debug)]
pub enum Problem {
    Overflow,
    ZeroDivisor,
}

impl Problem {
    /// `sum` is the computation with its values, and `room` says what the result had to fit.
    #[cold]
    pub fn fault(self, sum: &str, room: &str) -> Fault {
        match self {
            Self::Overflow => Fault::overflow(format!("{sum} does not fit {room}")),
            Self::ZeroDivisor => Fault::new(crate::value::FaultKind::ZeroDivisor, format!("{sum} divides by zero")),
        }
    }
}

#[inline(always)]
fn either_null(left: Cell, right: Cell) -> bool {
    left.is_null() | right.is_null()
}

#[inline(always)]
pub fn int(left: Cell, right: Cell, compute: impl Fn(i64, i64) -> Option<i64>) -> Outcome {
    if either_null(left, right) {
        return Ok(Cell::NULL);
    }
    compute(left.int(), right.int()).map(Cell::from_int).ok_or(Problem::Overflow)
}

#[inline(always)]
pub fn divide_int(left: Cell, right: Cell) -> Outcome {
    if right == Cell::ZERO && !left.is_null() { Err(Problem::ZeroDivisor) } else { int(left, right, i64::checked_div) }
}

#[inline(always)]
pub fn add_decimal(left: Cell, right: Cell) -> Outcome {
    match (left.small(), right.small()) {
        (Some(left), Some(right)) => Ok(Cell::from_exact(i128::from(left) + i128::from(right))),
        _ => wide(left, right, decimal::add),
    }
}

#[inline(always)]
pub fn subtract_decimal(left: Cell, right: Cell) -> Outcome {
    match (left.small(), right.small()) {
        (Some(left), Some(right)) => Ok(Cell::from_exact(i128::from(left) - i128::from(right))),
        _ => wide(left, right, |left, right| decimal::add(left, -right)),
    }
}

#[inline(always)]
pub fn multiply_decimal(left: Cell, right: Cell, dropped: u8) -> Outcome {
    match (left.small(), right.small()) {
        // Two 64-bit factors give at most 2^126, which has 38 digits.
        (Some(left), Some(right)) if dropped == 0 => Ok(Cell::from_exact(i128::from(left) * i128::from(right))),
        _ => wide(left, right, |left, right| decimal::multiply(left, right, dropped)),
    }
}

pub fn divide_decimal(left: Cell, right: Cell, gained: u8, rounding: Rounding) -> Outcome {
    dividing(left, right, |left, right| decimal::divide(left, right, gained, rounding))
}

pub fn remainder(left: Cell, right: Cell) -> Outcome {
    match (left.small(), right.small()) {
        (Some(left), Some(right @ 1..)) => Ok(Cell::from_int(left % right)),
        _ => dividing(left, right, i128::checked_rem),
    }
}

fn dividing(left: Cell, right: Cell, compute: impl Fn(i128, i128) -> Option<i128>) -> Outcome {
    if right == Cell::ZERO && !left.is_null() { Err(Problem::ZeroDivisor) } else { wide(left, right, compute) }
}

#[inline(always)]
fn wide(left: Cell, right: Cell, compute: impl Fn(i128, i128) -> Option<i128>) -> Outcome {
    /// A bare cell comes back in registers.
    #[inline(never)]
    fn or_invalid(left: Cell, right: Cell, compute: impl Fn(i128, i128) -> Option<i128>) -> Cell {
        if either_null(left, right) {
            return Cell::NULL;
        }
        compute(left.exact(), right.exact()).map_or(Cell::INVALID, Cell::from_exact)
    }
    Some(or_invalid(left, right, compute)).filter(|&cell| cell != Cell::INVALID).ok_or(Problem::Overflow)
}

#[inline(always)]
pub fn double(left: Cell, right: Cell, compute: impl Fn(f64, f64) -> f64) -> Outcome {
    // Adding zero turns -0 into 0.
    match compute(left.double(), right.double()) + 0.0 {
        _ if either_null(left, right) => Ok(Cell::NULL),
        result if result.is_finite() => Ok(Cell::from_double(result)),
        _ if right.double() == 0.0 => Err(Problem::ZeroDivisor),
        _ => Err(Problem::Overflow),
    }
}

#[inline(always)]
pub fn upscale(cell: Cell, digits: u8) -> Cell {
    if cell.is_null() {
        return cell;
    }
    let beyond = || cell.exact().signum() * (decimal::LARGEST + 1);
    Cell::from_exact(decimal::rescale(cell.exact(), 0, digits, Rounding::Nearest).unwrap_or_else(beyond))
}

#[inline(always)]
pub fn compare_exact(left: Cell, right: Cell) -> Option<Ordering> {
    (!either_null(left, right)).then_some(left.exact().cmp(&right.exact()))
}

#[inline(always)]
pub fn compare_double(left: Cell, right: Cell) -> Option<Ordering> {
    left.double().partial_cmp(&right.double()).filter(|_| !either_null(left, right))
}

/// Where `mask` asks only whether they are equal, any other outcome may come back as greater.
#[inline(always)]
pub fn compare_text(left: Cell, right: Cell, mask: Mask, texts: Texts<'_>) -> Option<Ordering> {
    if either_null(left, right) {
        None
    } else if mask.orders() {
        Some(texts.bytes(left).cmp(texts.bytes(right)))
    } else if left.text().len == right.text().len && same_bytes(texts.bytes(left), texts.bytes(right)) {
        Some(Ordering::Equal)
    } else {
        Some(Ordering::Greater)
    }
}
