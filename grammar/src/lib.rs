//! The syntax of the xfm language.

pub mod ast;
mod error;

pub use ast::Span;
pub use error::{ErrorKind, SyntaxError};

/// How deeply an expression may nest.
pub const MAX_DEPTH: usize = 200;

/// A script's tree, which is there even when the script has errors.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub script: ast::Script,
    pub errors: Vec<SyntaxError>,
}

/// An expression's tree, which is there even when the expression has errors.
#[derive(Clone, Debug)]
pub struct ParsedExpression {
    pub expression: ast::Expr,
    pub errors: Vec<SyntaxError>,
}

pub fn parse_script(source: &str) -> Parsed {
    Parsed { script: ast::Script::default(), errors: parse_expression(source).errors }
}

pub fn parse_expression(source: &str) -> ParsedExpression {
    let span = Span::new(0, source.len());
    let message = "the parser is not built yet".to_owned();
    let error = SyntaxError { kind: ErrorKind::Malformed, span, message, label: String::new(), help: None };
    ParsedExpression { expression: ast::Expr { kind: ast::ExprKind::Error, span }, errors: vec![error] }
}
