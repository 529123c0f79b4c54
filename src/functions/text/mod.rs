//! The text functions. They count characters, not bytes, take time in proportion to their text, and return a part of
//! their argument rather than a copy wherever they can.

pub mod basic;
pub mod case;
mod characters;
pub mod codes;
pub mod compare;
pub mod crypto;
pub mod cut;
pub mod encodings;
pub mod json;
pub mod layout;
pub mod lookup;
pub mod mask;
mod occurrences;
pub mod pattern;
pub mod regex;
pub mod replace;
pub mod search;
#[cfg(test)]
mod tests;
pub mod trim;
pub mod xml;

use crate::value::Fault;

/// The most steps in a path into JSON or XML.
const MOST_PATH_STEPS: usize = 128;

/// A count or a length from a script, where anything below 0 means none.
#[inline]
fn at_least_zero(count: i64) -> usize {
    usize::try_from(count).unwrap_or(0)
}

/// The number that `text` starts with, and what follows it. One too large to hold is as large as can be.
fn leading_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    (!digits.is_empty()).then(|| (digits.parse().unwrap_or(usize::MAX), rest))
}

/// Adds to a result whose size the data decides.
#[inline]
fn append(out: &mut String, text: &str) -> Result<(), Fault> {
    Fault::check_text_size(out.len() + text.len())?;
    out.push_str(text);
    Ok(())
}

fn append_repeated(out: &mut String, text: &str, times: usize) -> Result<(), Fault> {
    let size = text.len().saturating_mul(times);
    Fault::check_text_size(size.saturating_add(out.len()))?;
    let start = out.len();
    if size > 0 {
        out.push_str(text);
    }
    while out.len() - start < size {
        let written = out.len() - start;
        out.extend_from_within(start..start + written.min(size - written));
    }
    Ok(())
}
