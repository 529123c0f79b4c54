//! The backslash escapes in the values of .dsx, XML and .pjb exports.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// `\(hex)`, `\\` and `\"`.
    All,
    /// An XML export does not double its backslashes.
    HexOnly,
}

/// A backslash that starts no escape stands for itself.
pub fn unescape(text: &str, escapes: Escapes) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (character, length) = match after.as_bytes().first() {
            Some(&mark @ (b'\\' | b'"')) if escapes == Escapes::All => (char::from(mark), 1),
            Some(b'(') => hexadecimal(after).unwrap_or(('\\', 0)),
            _ => ('\\', 0),
        };
        plain.push(character);
        rest = &after[length..];
    }
    Cow::Owned(plain + rest)
}

/// The character of a leading `(hex)`, and that text's length.
fn hexadecimal(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(8).position(|byte| byte == b')')?;
    Some((char::from_u32(u32::from_str_radix(&text[1..end], 16).ok()?)?, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone_once() {
        assert_eq!(unescape(r#"a\(9)\"b\\(A)\(zz)\"#, Escapes::All), "a\t\"b\\(A)\\(zz)\\");
        assert_eq!(unescape(r"\\host\x\(20)", Escapes::HexOnly), r"\\host\x ");
    }
}
