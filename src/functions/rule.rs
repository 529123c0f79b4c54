//! The call that a stage makes for a row that breaks one of its rules. No script can name it.

use super::Builtin;
use super::builtin::native;
use super::kinds::{Int, Text};
use crate::value::{Fault, FaultKind};

pub static BROKEN_RULE: Builtin = Builtin::new("validate", native!(broken(reason: Text) -> Int));

fn broken(reason: &str) -> Result<i64, Fault> {
    Err(Fault::new(FaultKind::Rule, reason))
}
