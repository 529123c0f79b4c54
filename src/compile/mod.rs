//! Turns checked expressions and transformers into bytecode, once the run's parameters and layouts are known.
//!
//! Constants are folded by running them on the VM. A value that was already computed on the way to an instruction is
//! used again, and one that a loop does not change is computed only the first time it is reached. Neither moves a
//! computation out of its branch, so no row fails that would not have.

mod builder;
mod conditions;
mod demand;
mod transformer;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub use demand::demand;
pub use transformer::transformer;

use self::builder::Builder;
use crate::check::graph::Settings;
use crate::check::typed::Expr;
use crate::functions::RunFacts;
use crate::options::Options;
use crate::value::Value;
use crate::vm::{Exit, Op};

/// What a run fixes before anything is compiled.
pub struct Bindings {
    /// By the index of the parameter. While defaults are computed, only the earlier ones are here.
    pub params: Vec<Value>,
    pub job_name: String,
    pub facts: Arc<RunFacts>,
}

/// An expression that has no value, or an option that cannot have the one it got.
#[derive(Debug)]
pub struct BadConstant {
    pub message: String,
    pub script: Range<usize>,
}

/// Computes an expression that reads no row.
pub fn evaluate(expr: &Expr, bindings: &Bindings) -> Result<Value, BadConstant> {
    if let Some(literal) = expr.literal() {
        return Ok(literal.clone());
    }
    let mut builder = Builder::new(bindings, 0);
    let result = builder.value(expr);
    builder.emit(Op::Stop, expr.span);
    builder.machine.catch_up(&builder.program);
    match builder.machine.run(&builder.program, 0, &["", ""], &mut []) {
        Exit::Fault(op, fault) => {
            Err(BadConstant { message: fault.message().to_owned(), script: builder.program.sites[op].script.clone() })
        }
        Exit::Done | Exit::Full(_) => Ok(builder.read(result, expr.ty)),
    }
}

pub fn evaluate_settings(settings: &Settings, bindings: &Bindings) -> Result<Options, BadConstant> {
    let mut options = Options::default();
    for (declaration, expr) in settings {
        let accepted = declaration.accept(&evaluate(expr, bindings)?);
        options.set(declaration.name, accepted.map_err(|message| BadConstant { message, script: expr.span.range() })?);
    }
    Ok(options)
}
