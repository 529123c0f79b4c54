//! The aggregates that keep a small state for each group. All but `First` and `Last` pass over NULL.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use ethnum::I256;

use super::TOO_LARGE;
use crate::operations::{Aggregate, Function};
use crate::rows::{Block, BlockBuffer};
use crate::value::decimal::{self, Rounding};
use crate::value::{Cell, Type};

/// The state of one aggregate over a stretch of rows. The default is that of no rows, and all zeros.
pub trait Fold: Clone + Default + Send + Sync + 'static {
    /// Adds the next row's value.
    fn add(&mut self, cell: Cell, block: &Block<'_>, aggregate: &Aggregate);

    /// Adds the stretch that follows.
    fn merge(&mut self, later: &Self, aggregate: &Aggregate);

    /// Text is kept in `out`.
    fn result(&self, aggregate: &Aggregate, out: &mut BlockBuffer) -> Cell;
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Count(u64);

impl Fold for Count {
    #[inline(always)]
    fn add(&mut self, cell: Cell, _: &Block<'_>, _: &Aggregate) {
        self.0 += u64::from(!cell.is_null());
    }

    fn merge(&mut self, later: &Self, _: &Aggregate) {
        self.0 += later.0;
    }

    fn result(&self, _: &Aggregate, _: &mut BlockBuffer) -> Cell {
        Cell::from_exact(self.0.into())
    }
}

/// `Sum` and `Avg` of exact numbers. It counts its own overflows, so only a result can be too large.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ExactTotal {
    sum: i128,
    wraps: i64,
    count: u64,
}

impl Fold for ExactTotal {
    #[inline(always)]
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        let is_value = !cell.is_null();
        self.merge(&Self { sum: if is_value { cell.exact() } else { 0 }, wraps: 0, count: is_value.into() }, aggregate);
    }

    #[inline(always)]
    fn merge(&mut self, later: &Self, _: &Aggregate) {
        let (sum, has_wrapped) = self.sum.overflowing_add(later.sum);
        self.wraps += later.wraps + if has_wrapped { later.sum.signum() as i64 } else { 0 };
        self.sum = sum;
        self.count += later.count;
    }

    fn result(&self, aggregate: &Aggregate, _: &mut BlockBuffer) -> Cell {
        if self.count == 0 {
            return Cell::NULL;
        }
        let sum = (self.wraps == 0).then_some(self.sum);
        match aggregate.function {
            Function::Avg => sum.map_or(TOO_LARGE, |sum| exact_mean(sum, self.count, aggregate)),
            _ => fitted(sum, aggregate.result()),
        }
    }
}

pub fn exact_mean(sum: i128, count: u64, aggregate: &Aggregate) -> Cell {
    let ty = aggregate.result();
    let gained = ty.scale().unwrap_or(0).saturating_sub(aggregate.argument.scale().unwrap_or(0));
    fitted(decimal::divide(sum, count.into(), gained, Rounding::Nearest), ty)
}

fn fitted(value: Option<i128>, ty: Type) -> Cell {
    let fits = |value: &i128| ty.range().is_some_and(|(least, most)| (least..=most).contains(value));
    value.filter(fits).map_or(TOO_LARGE, Cell::from_exact)
}

fn finite(value: f64) -> Cell {
    if value.is_finite() { Cell::from_double(value) } else { TOO_LARGE }
}

/// `Sum` and `Avg` of floating-point numbers, with Neumaier's correction for what each addition loses.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FloatingTotal {
    sum: f64,
    lost: f64,
    count: u64,
}

impl Fold for FloatingTotal {
    #[inline(always)]
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        if !cell.is_null() {
            self.merge(&Self { sum: cell.double(), lost: 0.0, count: 1 }, aggregate);
        }
    }

    #[inline(always)]
    fn merge(&mut self, later: &Self, _: &Aggregate) {
        let (large, small) =
            if self.sum.abs() >= later.sum.abs() { (self.sum, later.sum) } else { (later.sum, self.sum) };
        self.sum = large + small;
        self.lost += large - self.sum + small + later.lost;
        self.count += later.count;
    }

    fn result(&self, aggregate: &Aggregate, _: &mut BlockBuffer) -> Cell {
        let divisor = if aggregate.function == Function::Avg { self.count } else { 1 };
        if self.count == 0 { Cell::NULL } else { finite((self.sum + self.lost) / divisor as f64) }
    }
}

/// `Variance` and `StdDev` of exact numbers: nothing is rounded before the last division.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ExactSpread {
    count: u128,
    /// This and the next are the words of an `I256`.
    sum: [i128; 2],
    /// It stops at the largest value, which no result survives.
    squares: [i128; 2],
}

impl Fold for ExactSpread {
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        if !cell.is_null() {
            let sum = I256::from(cell.exact());
            self.merge(&Self { count: 1, sum: sum.0, squares: sum.wrapping_mul(sum).0 }, aggregate);
        }
    }

    fn merge(&mut self, later: &Self, _: &Aggregate) {
        self.count += later.count;
        self.sum = (I256(self.sum) + I256(later.sum)).0;
        self.squares = I256(self.squares).saturating_add(I256(later.squares)).0;
    }

    fn result(&self, aggregate: &Aggregate, _: &mut BlockBuffer) -> Cell {
        if self.count < 2 {
            return Cell::NULL;
        }
        let Some(scaled_squares) = I256(self.squares).checked_mul(self.count.into()) else { return TOO_LARGE };
        let unit = decimal::power_of_ten(aggregate.argument.scale().unwrap_or(0)) as f64;
        let divisor = self.count as f64 * (self.count - 1) as f64 * unit * unit;
        spread((scaled_squares - I256(self.sum) * I256(self.sum)).as_f64() / divisor, aggregate)
    }
}

fn spread(variance: f64, aggregate: &Aggregate) -> Cell {
    finite(if aggregate.function == Function::StdDev { variance.sqrt() } else { variance })
}

/// `Variance` and `StdDev` of floating-point numbers, by Chan's form of Welford's method.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FloatingSpread {
    count: f64,
    mean: f64,
    squared_distances: f64,
}

impl Fold for FloatingSpread {
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        if !cell.is_null() {
            self.merge(&Self { count: 1.0, mean: cell.double(), squared_distances: 0.0 }, aggregate);
        }
    }

    fn merge(&mut self, later: &Self, _: &Aggregate) {
        let (distance, share) = (later.mean - self.mean, later.count / (self.count + later.count).max(1.0));
        self.squared_distances += later.squared_distances + self.count * share * distance * distance;
        self.mean += distance * share;
        self.count += later.count;
    }

    fn result(&self, aggregate: &Aggregate, _: &mut BlockBuffer) -> Cell {
        if self.count < 2.0 { Cell::NULL } else { spread(self.squared_distances / (self.count - 1.0), aggregate) }
    }
}

/// Whether a later value takes the place of the one chosen so far. `order` is that of the later to the chosen.
#[inline(always)]
fn replaces(function: Function, later_is_null: bool, chosen_is_null: bool, order: impl FnOnce() -> Ordering) -> bool {
    match function {
        Function::Min => !later_is_null && (chosen_is_null || order().is_lt()),
        Function::Max => !later_is_null && (chosen_is_null || order().is_gt()),
        other => other == Function::Last,
    }
}

/// `Max` of exact numbers, dates and times if `SIGN` is 1, and `Min` if it is -1. It has no branch to mispredict.
///
/// The state is how far the signed value lies above NULL, which is the lowest `i128` with either sign.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Extreme<const SIGN: i8>(u128);

impl<const SIGN: i8> Fold for Extreme<SIGN> {
    #[inline(always)]
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        let signed = cell.exact().wrapping_mul(SIGN.into());
        self.merge(&Self((signed ^ Cell::NULL.exact()) as u128), aggregate);
    }

    #[inline(always)]
    fn merge(&mut self, later: &Self, _: &Aggregate) {
        self.0 = std::hint::select_unpredictable(later.0 > self.0, later.0, self.0);
    }

    fn result(&self, _: &Aggregate, _: &mut BlockBuffer) -> Cell {
        Cell::from_exact((self.0 as i128 ^ Cell::NULL.exact()).wrapping_mul(SIGN.into()))
    }
}

/// `First` and `Last` of anything but text, and `Min` and `Max` of floating-point numbers.
///
/// The state is the bits in which the value differs from one that no value has.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Chosen(i128);

impl Chosen {
    #[inline(always)]
    fn value(self) -> Option<Cell> {
        (self.0 != 0).then_some(Cell::from_exact(self.0 ^ TOO_LARGE.exact()))
    }
}

impl Fold for Chosen {
    #[inline(always)]
    fn add(&mut self, cell: Cell, _: &Block<'_>, aggregate: &Aggregate) {
        self.merge(&Self(cell.exact() ^ TOO_LARGE.exact()), aggregate);
    }

    #[inline(always)]
    fn merge(&mut self, later: &Self, aggregate: &Aggregate) {
        let Some(value) = later.value() else { return };
        let gives_way = |chosen: Cell| {
            let order = || (value.double() + 0.0).total_cmp(&(chosen.double() + 0.0));
            replaces(aggregate.function, value.is_null(), chosen.is_null(), order)
        };
        if self.value().is_none_or(gives_way) {
            *self = *later;
        }
    }

    fn result(&self, _: &Aggregate, _: &mut BlockBuffer) -> Cell {
        self.value().unwrap_or(Cell::NULL)
    }
}

/// `Min`, `Max`, `First` and `Last` of text.
#[derive(Clone, Default)]
pub struct ChosenText {
    has_rows: bool,
    is_value: bool,
    text: String,
}

impl ChosenText {
    /// The memory that it has outside itself.
    pub fn heap_bytes(&self) -> usize {
        /// What an allocator adds to a small block.
        const OVERHEAD: usize = 24;
        if self.has_rows { self.text.capacity() + OVERHEAD } else { 0 }
    }

    fn offer(&mut self, is_value: bool, text: &str, function: Function) {
        if !self.has_rows || replaces(function, !is_value, !self.is_value, || text.cmp(&self.text)) {
            (self.has_rows, self.is_value) = (true, is_value);
            text.clone_into(&mut self.text);
        }
    }
}

impl Fold for ChosenText {
    #[inline]
    fn add(&mut self, cell: Cell, block: &Block<'_>, aggregate: &Aggregate) {
        self.offer(!cell.is_null(), block.text(cell), aggregate.function);
    }

    fn merge(&mut self, later: &Self, aggregate: &Aggregate) {
        if later.has_rows {
            self.offer(later.is_value, &later.text, aggregate.function);
        }
    }

    fn result(&self, _: &Aggregate, out: &mut BlockBuffer) -> Cell {
        if self.is_value { out.keep(&self.text) } else { Cell::NULL }
    }
}
