//! The syntax of the xfm language: its tokens, its tree, its parser and its formatter.
//!
//! Parsing always gives a tree, along with every error that one pass can find. It takes time in
//! proportion to the text, and no text makes it panic or overflow the stack.
//!
//! ```
//! let parsed = xfm_grammar::parse_script("source orders; sort by_day from orders by Day");
//! assert_eq!(parsed.script.items.len(), 2);
//! assert_eq!(parsed.errors[0].message, "missing `;`");
//! ```

pub mod ast;
mod call;
mod error;
mod explain;
mod format;
mod parse;
mod quote;
mod scan;
#[cfg(test)]
mod testing;
mod token;
mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::unwrap_used, reason = "generated code")]
    grammar
);

pub use ast::Span;
pub use call::open_call;
pub use error::{ErrorKind, SyntaxError};
pub use format::format_script;
pub use parse::{Parsed, ParsedExpression, parse_expression, parse_script};
pub use quote::{quote_name, quote_text};
pub use token::{Keyword, Slip, Token, TokenKind, tokens};

/// How deeply an expression may nest. Brackets, calls, substrings, `In`, signs, `Not` and `If` are a
/// level each; `Else If` and binary operators are not.
pub const MAX_DEPTH: usize = 200;
