//! The call through which a traced or measured transformer tells what it is doing. No script can name it.
//!
//! It is an ordinary stateful call, so the compiler keeps it where it stands, and a program without it pays nothing.

use std::fmt::Debug;
use std::ops::Range;

use super::call::entry;
use super::{Call, Native, Returns};
use crate::value::{Cell, Fault, Type};

/// Is told, in the order of the rows, what one transformer does.
pub trait Observer: Debug + Send + Sync {
    /// The program has come to the call of [`OBSERVE`] with this number, whose other arguments are `values`.
    fn reached(&self, point: usize, values: &[(u32, Type)], call: &Call<'_>) -> Result<(), Fault>;

    /// The row or the pass has failed in this part of the script, which computes `subject`.
    fn failed(&self, _subject: &str, _script: Range<usize>, _fault: &Fault) {}
}

/// Its first argument is a number, and any values follow.
pub const OBSERVE: Native = Native { params: &[], returns: Returns::Type(Type::BIGINT), call: entry!(observe) };

fn observe(call: &mut Call<'_>) -> Result<Cell, Fault> {
    if let (Some(observer), [(point, _), values @ ..]) = (&call.environment.observer, call.arguments) {
        observer.reached(call.registers[*point as usize].int() as usize, values, call)?;
    }
    Ok(Cell::ZERO)
}
