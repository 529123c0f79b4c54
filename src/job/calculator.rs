//! Expressions that share parameters and functions, as at the prompt of `xfm eval`.

use std::sync::Arc;

use xfm_grammar::ast::Item;
use xfm_grammar::{Keyword, TokenKind};

use super::{Error, Run, eval, script};
use crate::check::{self, Diagnostic, Modules, Open, Shape, same_name, stdlib};
use crate::compile::{self, Bindings};
use crate::report::Report;
use crate::value::Value;

/// Computes expressions, and remembers the `param`, `function` and `use` lines among them.
pub struct Calculator {
    run: Run,
    declarations: Vec<Declaration>,
    params: Vec<Value>,
}

#[derive(Clone)]
struct Declaration {
    keyword: Keyword,
    name: String,
    text: String,
}

impl Calculator {
    /// Of `run`, only the clock and the log matter.
    pub fn new(run: Run) -> Self {
        Self { run, declarations: Vec::new(), params: Vec::new() }
    }

    /// Gives the value of an expression, or `None` for a declaration, with any warnings. A last `;` is optional.
    /// A declaration replaces an earlier one of its name, and one that fails changes nothing.
    pub fn enter(&mut self, entry: &str) -> Result<(Option<Value>, Report), Error> {
        let mut tokens: Vec<_> = xfm_grammar::tokens(entry).filter(|token| !token.kind.is_comment()).collect();
        tokens.pop_if(|last| last.kind == TokenKind::Semicolon);
        let entry = &entry[..tokens.last().map_or(0, |last| last.span.end)];
        match tokens.iter().map(|token| token.kind).collect::<Vec<_>>()[..] {
            [TokenKind::Keyword(keyword @ (Keyword::Param | Keyword::Function | Keyword::Use)), next, ..]
                if next.is_name() || next == TokenKind::Text =>
            {
                Ok((None, self.declare(keyword, format!("{entry};"))?))
            }
            _ => {
                let bindings = Bindings { params: self.params.clone(), ..self.bindings()? };
                let (value, warnings) = eval::compute(entry, modules(entry, &self.declarations), &bindings)?;
                Ok((Some(value), warnings))
            }
        }
    }

    /// The parameters and functions that have been declared.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.declarations.iter().filter(|declared| declared.keyword != Keyword::Use).map(|declared| &*declared.name)
    }

    fn declare(&mut self, keyword: Keyword, text: String) -> Result<Report, Error> {
        let parsed = xfm_grammar::parse_script(&text);
        let name = match &parsed.script.items[..] {
            [Item::Param(param)] => param.name.text.clone(),
            [Item::Function(function)] => function.name.text.clone(),
            [_, _, ..] => return Err(Error::Usage("enter one declaration at a time".into())),
            _ => text.clone(),
        };
        let mut declarations = self.declarations.clone();
        let earlier = declarations.iter().position(|known| known.keyword == keyword && same_name(&known.name, &name));
        let declaration = Declaration { keyword, name, text };
        match earlier {
            Some(place) => declarations[place] = declaration,
            None => declarations.push(declaration),
        }

        let modules = Arc::new(modules("", &declarations));
        let (graph, mut diagnostics) = check::check_job(&modules, &|_, _| Shape::Unread(Open::Closed));
        let unset = graph.params.iter().filter(|param| param.default.is_none());
        diagnostics.extend(unset.map(|param| Diagnostic::error(param.span, "this needs a value: add `= ...`")));
        let report = Report::new(&modules, diagnostics);
        if report.has_errors() {
            return Err(Error::Script(report));
        }
        let mut bindings = self.bindings()?;
        for default in graph.params.iter().flat_map(|param| &param.default) {
            let value = compile::evaluate(default, &bindings).map_err(|bad| Error::in_script(&modules, bad))?;
            bindings.params.push(value);
        }
        (self.declarations, self.params) = (declarations, bindings.params);
        Ok(report)
    }

    fn bindings(&self) -> Result<Bindings, Error> {
        Ok(Bindings { params: Vec::new(), job_name: String::new(), facts: self.run.facts(&Default::default())? })
    }
}

/// One text holds the expression and then the declarations, so that a message can point into either.
fn modules(expression: &str, declarations: &[Declaration]) -> Modules {
    let standard = stdlib::MODULES.iter().map(|(name, _)| format!("\nuse \"{name}\";"));
    let declared: String = declarations.iter().map(|declared| format!("\n{}", declared.text)).chain(standard).collect();
    let declared = if expression.is_empty() { declared.trim_start() } else { &declared };
    let mut modules = Modules::load("expression", &(" ".repeat(expression.len()) + declared), &script::load_module);
    modules.files[0].text.replace_range(..expression.len(), expression);
    modules
}
