//! How `join`, `lookup` and `delta` pair rows. A number here is a column in a checked job, and a cell in a running one.

/// Where a cell of the output comes from. A side that is missing gives NULL.
#[derive(Clone, Copy, Debug)]
pub enum Pick {
    Left(usize),
    Right(usize),
    /// From the left row if there is one, and else from the right.
    Either(usize, usize),
    /// The row's line in its file.
    Line,
    /// A delta's code, or the reason for a rejection.
    Note,
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Join {
        keeps_left: bool,
        keeps_right: bool,
    },
    Lookup {
        missing: Missing,
        matches: Matches,
    },
    /// NULL keys match each other.
    Delta {
        codes: Codes,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Fail,
    Null,
    Drop,
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matches {
    One,
    First,
    Last,
    All,
}

/// The code of each kind of change that is kept.
#[derive(Clone, Copy, Debug)]
pub struct Codes {
    pub copy: Option<i64>,
    pub insert: Option<i64>,
    pub delete: Option<i64>,
    pub edit: Option<i64>,
}

impl Pick {
    /// For a column of a pair, which has the left link's columns and then the right's.
    pub fn of_pair(column: usize, left_columns: usize) -> Self {
        column.checked_sub(left_columns).map_or(Self::Left(column), Self::Right)
    }

    /// What it may copy from the left row, and from the right.
    pub fn sources(self) -> [Option<usize>; 2] {
        match self {
            Self::Left(left) => [Some(left), None],
            Self::Right(right) => [None, Some(right)],
            Self::Either(left, right) => [Some(left), Some(right)],
            Self::Line | Self::Note => [None, None],
        }
    }
}

impl Rule {
    /// Whether an output row may have no left row (side 0), or no right row (side 1).
    pub fn may_lack(&self, side: usize) -> bool {
        match self {
            _ if side == 0 => self.keeps_right(),
            Self::Join { keeps_left, .. } => *keeps_left,
            Self::Lookup { missing, .. } => *missing == Missing::Null,
            Self::Delta { codes } => codes.insert.is_some(),
        }
    }

    pub fn keeps_right(&self) -> bool {
        match self {
            Self::Join { keeps_right, .. } => *keeps_right,
            Self::Lookup { .. } => false,
            Self::Delta { codes } => codes.delete.is_some(),
        }
    }

    pub fn matches(&self) -> Matches {
        match self {
            Self::Join { .. } => Matches::All,
            Self::Lookup { matches, .. } => *matches,
            Self::Delta { .. } => Matches::One,
        }
    }
}
