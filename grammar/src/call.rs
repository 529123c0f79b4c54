//! Finds the call that is being typed, for an editor's hints.

use crate::token::{Token, TokenKind};

/// The innermost bracket that follows a name and is still open at the end of `tokens`: the index of that name, and the
/// number of commas since.
///
/// ```
/// let tokens: Vec<_> = xfm_grammar::tokens("1 + Field(Trim(a), s[1, 2], (3").collect();
/// assert_eq!(xfm_grammar::open_call(&tokens), Some((2, 2)));
/// ```
pub fn open_call(tokens: &[Token]) -> Option<(usize, usize)> {
    let (mut closed, mut commas) = (0_usize, 0);
    for (index, token) in tokens.iter().enumerate().rev() {
        match token.kind {
            TokenKind::CloseRound | TokenKind::CloseSquare => closed += 1,
            TokenKind::OpenRound | TokenKind::OpenSquare if closed > 0 => closed -= 1,
            TokenKind::OpenRound if index > 0 && tokens[index - 1].kind.is_name() => return Some((index - 1, commas)),
            TokenKind::OpenRound | TokenKind::OpenSquare => commas = 0,
            TokenKind::Comma if closed == 0 => commas += 1,
            kind if kind.bounds_statement() => break,
            _ => {}
        }
    }
    None
}
