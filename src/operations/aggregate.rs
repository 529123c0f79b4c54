//! The aggregate functions: their names, what they take and the types of their results.

use std::ops::Range;

use crate::value::{DecimalType, IntType, Precision, Type, decimal};

/// Which rows a group gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// One row that has no line, with cells of the group's first row. With no key, there is one even for no input.
    Summary,
    All,
    First,
    Last,
    /// Every row, each of which must have a key of its own.
    Unique,
}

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
    /// Where the argument is: a column in a checked job, and a cell in a running one. `Count()` has none.
    pub column: Option<usize>,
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

    /// How it is called.
    pub fn signature(self) -> String {
        format!("{self:?}({})", if self == Self::Concat { "value, \", \"" } else { "value" })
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
    pub fn result(&self) -> Type {
        self.function.result(self.argument)
    }

    /// Whether adding up the results of blocks gives just what adding up the rows does.
    pub fn is_associative(&self) -> bool {
        let rounds = self.function.takes_only_numbers() && self.argument.is_floating();
        self.frame == Frame::Whole && !self.function.needs_all_values() && !rounds
    }
}
