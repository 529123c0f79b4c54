//! The functions of numbers. None gives NaN or infinity: the row fails instead.

pub mod bits;
pub mod decimals;
pub mod math;
pub mod random;
pub mod spelled;
pub mod variants;
