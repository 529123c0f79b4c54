//! The call that a `validate` stage makes for a row that breaks a rule. No script can name it.

use super::Builtin;
use super::builtin::native;
use super::kinds::{Int, Text};
use crate::value::{Fault, FaultKind};

pub static BROKEN_RULE: Builtin = Builtin::new("validate", native!(broken(reason: Text) -> Int));

fn broken(reason: &str) -> Result<i64, Fault> {
    Err(Fault::new(FaultKind::Rule, reason))
}
