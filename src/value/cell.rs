//! The sixteen bytes that hold one value, in a register or in a block of rows.

use std::ops::Range;

/// One value. It carries no tag: the compiler knows its type.
///
/// | type | content |
/// | --- | --- |
/// | integers, truth | the number |
/// | decimal | the number times ten to its scale |
/// | Float, Double | the bits of an `f64` |
/// | date | days since 1970-01-01 |
/// | time, timestamp | microseconds since midnight, or since 1970-01-01 |
/// | text, binary | a [`TextRef`] |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    // Halves, since the optimiser would widen a test of one half of an `i128` to both.
    low: u64,
    high: i64,
}

/// Where a text value lies: a range of bytes in a numbered buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextRef {
    pub buffer: u32,
    pub start: u32,
    pub len: u32,
}

impl Cell {
    /// Far outside 38 digits, so that the upper half alone tells it from every value.
    pub const NULL: Self = Self::from_exact(i128::MIN);
    /// DataStage's invalid date, time or timestamp. Only `lossy` lets one reach a column.
    pub const INVALID: Self = Self::from_exact(i128::MIN + (1 << 64));
    pub const ZERO: Self = Self::from_int(0);
    /// An empty range is valid in any buffer.
    pub const EMPTY_TEXT: Self = Self::from_int(0);

    #[inline(always)]
    pub const fn from_exact(value: i128) -> Self {
        Self { low: value as u64, high: (value >> 64) as i64 }
    }

    #[inline(always)]
    pub const fn from_int(value: i64) -> Self {
        Self { low: value as u64, high: value >> 63 }
    }

    #[inline(always)]
    pub const fn from_bool(value: bool) -> Self {
        Self { low: value as u64, high: 0 }
    }

    #[inline(always)]
    pub const fn from_double(value: f64) -> Self {
        Self { low: value.to_bits(), high: 0 }
    }

    /// Buffers are kept far below 4 GiB, so a range in one fits.
    #[inline(always)]
    pub const fn from_text(buffer: u32, range: Range<usize>) -> Self {
        let place = range.start as u32 as u64 | ((range.end - range.start) as u64) << 32;
        Self { low: place, high: buffer as i64 }
    }

    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.high == i64::MIN
    }

    /// Whether a truth value or an exact number is neither zero nor NULL.
    #[inline(always)]
    pub const fn is_true(self) -> bool {
        self.low | (self.high << 1) as u64 != 0
    }

    #[inline(always)]
    pub const fn exact(self) -> i128 {
        self.low as i128 | (self.high as i128) << 64
    }

    /// The value of a type that is known to fit 64 bits.
    #[inline(always)]
    pub const fn int(self) -> i64 {
        self.low as i64
    }

    /// The value if it fits 64 bits, which NULL never does.
    #[inline(always)]
    pub const fn small(self) -> Option<i64> {
        if self.int() >> 63 == self.high { Some(self.int()) } else { None }
    }

    #[inline(always)]
    pub const fn double(self) -> f64 {
        f64::from_bits(self.low)
    }

    /// NULL reads as empty text.
    #[inline(always)]
    pub const fn text(self) -> TextRef {
        TextRef { buffer: self.high as u32, start: self.low as u32, len: (self.low >> 32) as u32 }
    }
}

impl TextRef {
    #[inline(always)]
    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}
