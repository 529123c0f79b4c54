//! The aggregate functions: their names, what they take and the types of their results.

use std::ops::Range;

use crate::value::{Cell, DecimalType, IntType, Precision, Type, decimal};

/// Stands for a result that does not fit its type, until its row is reached.
pub(super) const TOO_LARGE: Cell = Cell::from_exact(i128::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Count,
    CountDistinct,
    Sum,
    Min,
    Max,
    Avg,
    Median,
    StdDev,
    Variance,
    First,
    Last,
    Concat,
}

/// Which of a group's rows a result is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Whole,
    /// Those up to and including the current row.
    Running,
    /// The last so many of those.
    Moving(usize),
}

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub function: Function,
    pub frame: Frame,
    /// The argument's place in a row. `Count()` counts the origin, which is never NULL.
    pub position: usize,
    pub argument: Type,
    /// What `Concat` puts between values.
    pub separator: String,
    /// The call's place in the script.
    pub script: Range<usize>,
}

impl Function {
    pub const ALL: [Self; 12] = [
        Self::Count,
        Self::CountDistinct,
        Self::Sum,
        Self::Min,
        Self::Max,
        Self::Avg,
        Self::Median,
        Self::StdDev,
        Self::Variance,
        Self::First,
        Self::Last,
        Self::Concat,
    ];

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn takes_only_numbers(self) -> bool {
        matches!(self, Self::Sum | Self::Avg | Self::Median | Self::StdDev | Self::Variance)
    }

    /// Whether it needs all of a group's values at once, so that it cannot be running or moving.
    pub fn needs_all_values(self) -> bool {
        matches!(self, Self::CountDistinct | Self::Median | Self::Concat)
    }

    pub fn result(self, argument: Type) -> Type {
        let with_scale = |scale: u8| match argument {
            Type::Int(_) | Type::Decimal(DecimalType { precision: Precision::Loose, .. }) => Type::LOOSE_DECIMAL,
            Type::Decimal(_) => Type::wide_decimal(scale.min(decimal::MAX_DIGITS)),
            _ => Type::Double,
        };
        let scale = argument.scale().unwrap_or(0);
        match self {
            Self::Count | Self::CountDistinct => Type::Int(IntType::I64),
            Self::Sum if argument.is_floating() => Type::Double,
            Self::Sum => argument.widened(),
            Self::Min | Self::Max | Self::First | Self::Last => argument,
            Self::Avg => with_scale(scale.max(decimal::COMPUTED_SCALE)),
            Self::Median => with_scale(scale + 1),
            Self::StdDev | Self::Variance => Type::Double,
            Self::Concat => Type::TEXT,
        }
    }
}

impl Aggregate {
    pub(super) fn result(&self) -> Type {
        self.function.result(self.argument)
    }

    /// Whether adding up the results of blocks gives just what adding up the rows does.
    pub(super) fn is_associative(&self) -> bool {
        let rounds = self.function.takes_only_numbers() && self.argument.is_floating();
        self.frame == Frame::Whole && !self.function.needs_all_values() && !rounds
    }
}
