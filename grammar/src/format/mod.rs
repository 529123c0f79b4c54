//! The formatter. It changes only white space, and formatting twice is the same as once.
//!
//! [`frame`] and [`expression`] walk the tree and say where lines may break. They never write
//! text: [`stream`] copies the tokens and comments in order, so none can be lost or respelled.
//! [`mod@print`] then chooses which of the breaks to take.

mod align;
mod expression;
mod frame;
mod print;
mod stream;
#[cfg(test)]
mod tests;

use crate::error::SyntaxError;
use crate::parse::{Parsed, parse_script};
use stream::Stream;

/// Lays a script out in the standard style, or gives its syntax errors.
///
/// Single blank lines and the kind of line end are kept. A block stays on one line if it fits
/// there and its first entry was on the line of its `{`.
///
/// ```
/// let formatted = xfm_grammar::format_script("source orders{\nId Integer;Amount Decimal(8, 2);}");
/// assert_eq!(formatted.unwrap(), "source orders {\n    Id     Integer;\n    Amount Decimal(8,2);\n}\n");
/// ```
pub fn format_script(source: &str) -> Result<String, Vec<SyntaxError>> {
    let Parsed { script, errors } = parse_script(source);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut stream = Stream::new(source);
    frame::script(&mut stream, &script);
    Ok(stream.finish())
}
