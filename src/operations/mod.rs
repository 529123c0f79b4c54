//! What the stages that hold or pair rows can be asked to do: the words that the checker and those stages share.

mod aggregate;
mod pairing;

pub use aggregate::{Aggregate, Frame, Function, Keep};
pub use pairing::{Codes, Matches, Missing, Pick, Rule};

use crate::value::{Column, Type};

/// The columns of a profile.
pub fn profile_columns() -> Vec<Column> {
    let (text, count) = (Type::TEXT, Type::BIGINT);
    let columns = [
        ("column", text),
        ("rows", count),
        ("nulls", count),
        ("empty", count),
        ("distinct", count),
        ("min", text),
        ("max", text),
        ("min_length", count),
        ("max_length", count),
        ("likely_type", text),
        ("top_values", text),
        ("top_patterns", text),
    ];
    columns.into_iter().map(|(name, ty)| Column::new(name, ty)).collect()
}
