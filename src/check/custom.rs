//! Declares the embedding program's functions, each in a module of its own that every script of the job uses.

use xfm_grammar::ast::{self, Item};

use super::typed::{Expr, Kind, Local};
use super::{Checker, Diagnostic, Modules, stdlib};
use crate::functions::Functions;
use crate::value::{Type, Value};

impl Modules {
    /// Call it once, after the last module has been loaded.
    pub fn declare(&mut self, functions: &Functions) {
        let first = self.files.len();
        // The standard library means the built-ins that it names.
        let scripts =
            self.files.iter_mut().filter(|module| stdlib::MODULES.iter().all(|(name, _)| *name != module.name));
        scripts.for_each(|module| module.uses.extend(first..first + functions.0.len()));
        for (number, function) in (1..).zip(&functions.0) {
            let said = self.diagnostics.len();
            let text = format!("function {} = SetNull();", function.signature);
            let file = self.add(&format!("custom function {number}"), &text);
            let is_whole =
                matches!(&self.files[file].script.items[..], [Item::Function(only)] if only.result.is_some());
            if !is_whole && self.diagnostics.len() == said {
                let error = Diagnostic::error(
                    ast::Span::new(0, text.len()),
                    "a custom function's signature is its name, its arguments and the type of its result",
                );
                self.diagnostics.push(Diagnostic { file, ..error.help("write `Rate(day Date) Decimal(9,4)`") });
            }
        }
        self.custom = functions.clone();
    }
}

impl Checker<'_> {
    /// The body of the current module's function, if the program supplies it.
    pub(super) fn custom_body(&mut self, function: &ast::Function, arguments: &[(Local, Type)]) -> Option<Expr> {
        let (functions, span) = (&self.modules.custom.0, function.span);
        let number = self.file.checked_sub(self.modules.files.len() - functions.len())?;
        let (builtin, native) = functions[number].builtin();
        let values = arguments.iter().map(|&(local, ty)| Expr::new(Kind::Local(local), ty, span));
        let values = std::iter::once(Expr::constant(Value::from(number as i64), span)).chain(values).collect();
        Some(Expr::new(Kind::Call(builtin, native, values), self.declared_type(function.result.as_ref()?), span))
    }
}
