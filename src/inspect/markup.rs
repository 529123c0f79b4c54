//! Keeps text from being taken for markup.

use std::fmt::{self, Write};

/// Displays as the same text in HTML, SVG or XML, inside an element or a quoted attribute. A character that XML does
/// not allow is shown by its code.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        quick_xml::escape::escape(self.0).chars().try_for_each(|character| match character {
            '\n' | '\t' => f.write_char(character),
            '\u{fffe}' | '\u{ffff}' => write!(f, "{}", character.escape_default()),
            _ if character.is_control() => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}
