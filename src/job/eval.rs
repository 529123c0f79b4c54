//! One expression on its own.

use std::sync::Arc;

use super::{Error, Run};
use crate::check::{self, Diagnostic, Modules};
use crate::compile::{self, Bindings};
use crate::flow::Failure;
use crate::report::Report;
use crate::value::Value;

/// Computes an expression that reads no row, and gives its value with any warnings. It may call the standard library.
/// Of `run`, only the clock and the log matter.
pub fn eval(expression: &str, run: &Run) -> Result<(Value, Report), Error> {
    let bindings = Bindings { params: Vec::new(), job_name: String::new(), facts: run.facts(&Default::default())? };
    compute(expression, Modules::around_expression("expression", expression), &bindings)
}

/// The text of the first module starts with the expression.
pub(super) fn compute(expression: &str, mut modules: Modules, bindings: &Bindings) -> Result<(Value, Report), Error> {
    let parsed = xfm_grammar::parse_expression(expression);
    modules.diagnostics.extend(parsed.errors.into_iter().map(Diagnostic::from));
    let modules = Arc::new(modules);
    let (checked, diagnostics) = check::check_expression(&modules, &parsed.expression);
    let report = Report::new(&modules, diagnostics);
    if report.has_errors() {
        return Err(Error::Script(report));
    }
    match compile::evaluate(&checked, bindings) {
        Ok(value) => Ok((value, report)),
        Err(bad) => Err(Error::from_failure(Failure::new(bad.message).in_script(bad.script), Some(&modules), None)),
    }
}
