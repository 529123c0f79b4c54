//! Resolves a script's names and types, giving a [`Graph`] and diagnostics. It does no I/O.
//!
//! A script is checked twice: first with no data, and again for a run, when each source's columns are known.

mod calls;
mod custom;
mod diagnostic;
mod expression;
mod fields;
pub mod graph;
mod groups;
mod intrinsics;
mod library;
mod modules;
mod names;
mod operators;
mod schema;
mod scope;
mod settings;
mod stages;
pub mod stdlib;
mod transformer;
pub mod typed;
mod types;
mod variables;
mod wiring;

use std::cell::Cell;

pub use calls::equivalent;
pub use diagnostic::{Diagnostic, Severity, fold, list, same_name, suggestion};
pub use expression::with_stack;
pub use graph::Graph;
pub use modules::{Loader, Module, Modules};
pub use names::macro_names;
pub use schema::{Access, Open, Schema};
pub use settings::{is_path_parameter, literal_options};
pub use types::TYPE_NAMES;
pub use wiring::reject_option;
use xfm_grammar::ast;

use self::library::Library;
use self::scope::{Place, Scope};
use self::typed::{Expr, Local};
use crate::value::Column;

const MAX_SUGGESTIONS: usize = 30;

/// What is known of a source's data.
pub enum Shape {
    Unread(Open),
    Read { columns: Vec<Column>, typed: bool },
}

/// Gives the shape of a source from its link's name and, if that is a literal, its path.
pub type Shapes<'a> = &'a dyn Fn(&str, Option<&str>) -> Shape;

struct Checker<'a> {
    modules: &'a Modules,
    shapes: Shapes<'a>,
    /// The module that spans now refer to.
    file: usize,
    diagnostics: Vec<Diagnostic>,
    library: Library<'a>,
    graph: Graph,
    locals: usize,
    suggestions_left: Cell<usize>,
}

/// The graph can be run only if no diagnostic is an error.
pub fn check_job(modules: &Modules, shapes: Shapes<'_>) -> (Graph, Vec<Diagnostic>) {
    let mut checker = Checker::new(modules, shapes);
    checker.wire();
    (std::mem::take(&mut checker.graph), checker.finish())
}

/// Checks an expression that reads no row. Its spans are in the first module.
pub fn check_expression(modules: &Modules, expression: &ast::Expr) -> (Expr, Vec<Diagnostic>) {
    let mut checker = Checker::new(modules, &|_, _| Shape::Unread(Open::Closed));
    let checked = Scope::new(&mut checker, Place::Constant).whole(expression, None);
    (checked, checker.finish())
}

impl<'a> Checker<'a> {
    fn new(modules: &'a Modules, shapes: Shapes<'a>) -> Self {
        let diagnostics = modules.diagnostics.clone();
        let mut checker = Self {
            modules,
            shapes,
            file: 0,
            diagnostics,
            library: Library::default(),
            graph: Graph::default(),
            locals: 0,
            suggestions_left: Cell::new(MAX_SUGGESTIONS),
        };
        checker.check_library();
        checker
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(Diagnostic { file: self.file, ..diagnostic });
    }

    /// Asked before each search for a suggestion, since those take time and nobody reads many.
    fn has_said_enough(&self) -> bool {
        self.suggestions_left.replace(self.suggestions_left.get().saturating_sub(1)) == 0
    }

    /// The script's text at `span`, on one line and short enough for a message.
    fn excerpt(&self, span: ast::Span) -> String {
        let text = self.modules.files[self.file].text.get(span.range()).unwrap_or("…");
        if text.len() > 40 || text.contains(['\n', '\r']) { "…".to_owned() } else { text.to_owned() }
    }

    fn new_local(&mut self) -> Local {
        self.locals += 1;
        Local(self.locals)
    }

    fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|diagnostic| (diagnostic.file, diagnostic.span.start));
        self.diagnostics.dedup();
        self.diagnostics
    }
}
