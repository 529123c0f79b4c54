//! Copies a script's tokens and comments into pieces, in order, as the layout asks for them.
//!
//! A comment that shared a line with the token before it stays on that token's line. Any other
//! comment starts a line. So a second formatting finds each comment as the first did.

use super::print::{Piece, print};
use crate::ast::Span;
use crate::token::{Token, TokenKind, tokens};

pub(super) struct Stream<'s> {
    source: &'s str,
    /// Comments included.
    tokens: Vec<Token>,
    /// The first token that has not been copied.
    next: usize,
    /// Whether the next token touches the last.
    glued: bool,
    /// Whether the last thing copied was a comment above or before the next token.
    after_leading_comment: bool,
    pieces: Vec<Piece<'s>>,
}

/// A place where spaces can be added later.
#[derive(Clone, Copy)]
pub(super) struct Stop(usize);

impl<'s> Stream<'s> {
    pub fn new(source: &'s str) -> Self {
        let tokens = tokens(source).collect();
        Self { source, tokens, next: 0, glued: false, after_leading_comment: false, pieces: Vec::new() }
    }

    pub fn finish(self) -> String {
        let after_last = self.tokens.last().map_or("", |last| &self.source[last.span.end..]);
        let mut gaps = (0..self.tokens.len()).map(|index| self.gap_before(index)).chain([after_last]);
        let is_crlf = gaps.find(|gap| gap.contains('\n')).is_some_and(|gap| gap.contains("\r\n"));
        print(&self.pieces, if is_crlf { "\r\n" } else { "\n" })
    }

    /// The next token that is no comment.
    pub fn peek(&self) -> Option<Token> {
        self.tokens[self.next..].iter().copied().find(|token| !token.kind.is_comment())
    }

    /// Copies the next token, and the comments before it.
    pub fn token(&mut self) {
        use TokenKind::*;
        self.comments();
        let Some(&token) = self.tokens.get(self.next) else { return };
        let previous = self.next.checked_sub(1).map(|index| self.tokens[index].kind);
        let touches = match (previous, token.kind) {
            (_, Comma | Semicolon | CloseRound | CloseSquare) => true,
            (Some(BlockComment), _) => false,
            (_, Dot | OpenSquare) | (Some(Dot | OpenRound | OpenSquare), _) | (Some(OpenBrace), CloseBrace) => true,
            _ => self.glued,
        };
        self.copy(!touches);
        (self.glued, self.after_leading_comment) = (false, false);
    }

    /// Copies the tokens that start before `position`. A line that is full breaks after a comma.
    pub fn until(&mut self, position: usize) {
        while let Some(token) = self.peek().filter(|token| token.span.start < position) {
            self.token();
            if token.kind == TokenKind::Comma {
                self.break_if_needed(|_| {});
            }
        }
    }

    /// Copies the tokens that start before `position`, with no space between them.
    pub fn until_glued(&mut self, position: usize) {
        self.token();
        while self.peek().is_some_and(|token| token.span.start < position) {
            self.glue();
            self.token();
        }
    }

    /// Where the token starts that stands `count` places before `span`.
    pub fn start_before(&self, span: Span, count: usize) -> usize {
        let index = self.tokens.partition_point(|token| token.span.start < span.start);
        let mut earlier = self.tokens[..index].iter().rev().filter(|token| !token.kind.is_comment());
        earlier.nth(count - 1).map_or(0, |token| token.span.start)
    }

    pub fn glue(&mut self) {
        self.glued = true;
    }

    /// A place where the line breaks if the group round it is not on one line.
    pub fn soft_break(&mut self) {
        self.trailing_comments();
        // Such a comment keeps the line end that it had after it, or the lack of one.
        self.pieces.extend((!self.after_leading_comment).then_some(Piece::Break(1)));
    }

    /// A soft break that keeps a blank line. Tells whether there was one.
    pub fn break_between_lines(&mut self) -> bool {
        self.trailing_comments();
        let line_ends = self.line_ends_kept().max(1);
        self.pieces.push(Piece::Break(line_ends));
        line_ends > 1
    }

    pub fn forced_break(&mut self) {
        self.trailing_comments();
        self.pieces.push(Piece::ForcedBreak(1));
    }

    /// Whether the script has a line end between the last token and the next.
    pub fn is_at_line_end(&self) -> bool {
        let last = self.next.checked_sub(1).map_or(0, |index| self.tokens[index].span.end);
        self.peek().is_some_and(|next| self.source[last..next.span.start].contains(['\r', '\n']))
    }

    /// What `content` copies goes on one line if it can.
    pub fn group(&mut self, content: impl FnOnce(&mut Self)) {
        self.comments();
        self.between(Piece::Begin, Piece::End, content);
    }

    /// Starts a new line unless what `content` copies fits on this one.
    pub fn break_if_needed(&mut self, content: impl FnOnce(&mut Self)) {
        self.trailing_comments();
        self.between(Piece::Begin, Piece::End, |stream| {
            stream.soft_break();
            content(stream);
        });
    }

    pub fn indented(&mut self, content: impl FnOnce(&mut Self)) {
        self.between(Piece::Indent, Piece::Dedent, content);
    }

    pub fn stop(&mut self) -> Stop {
        self.pieces.push(Piece::Padding(0));
        Stop(self.pieces.len() - 1)
    }

    pub fn width_between(&self, from: Stop, to: Stop) -> usize {
        let width = |piece: &Piece| if let Piece::Padding(width) = piece { *width } else { piece.width() };
        self.pieces[from.0..to.0].iter().map(width).sum()
    }

    pub fn pad(&mut self, stop: Stop, width: usize) {
        self.pieces[stop.0] = Piece::Padding(width);
    }

    /// Copies all the comments before the next token.
    pub fn comments(&mut self) {
        self.trailing_comments();
        if !self.is_at_comment() {
            return;
        }
        self.pieces.push(Piece::ForcedBreak(1));
        self.after_leading_comment = true;
        while self.is_at_comment() {
            self.copy(true);
            let line_ends = self.line_ends_kept();
            self.pieces.extend((line_ends > 0).then_some(Piece::ForcedBreak(line_ends)));
        }
    }

    /// Copies the comments on the line of the last token. That is put off until the next break,
    /// token or group, so that they do not break the groups which end with that token.
    fn trailing_comments(&mut self) {
        while self.is_at_comment() && self.next > 0 && self.line_ends_before(self.next) == 0 {
            self.copy(true);
            if self.tokens[self.next - 1].kind == TokenKind::LineComment {
                self.pieces.push(Piece::ForcedBreak(1));
            }
        }
    }

    fn between(&mut self, first: Piece<'s>, last: Piece<'s>, content: impl FnOnce(&mut Self)) {
        self.pieces.push(first);
        content(self);
        self.pieces.push(last);
    }

    fn copy(&mut self, after_space: bool) {
        self.pieces.extend(after_space.then_some(Piece::Space));
        self.pieces.push(Piece::Text(self.tokens[self.next].text(self.source).trim_end()));
        self.next += 1;
    }

    fn is_at_comment(&self) -> bool {
        self.tokens.get(self.next).is_some_and(|token| token.kind.is_comment())
    }

    fn gap_before(&self, index: usize) -> &'s str {
        let start = index.checked_sub(1).map_or(0, |previous| self.tokens[previous].span.end);
        self.tokens.get(index).map_or("", |token| &self.source[start..token.span.start])
    }

    /// Several blank lines count as one, and a blank line before `}` as none.
    fn line_ends_kept(&self) -> usize {
        match self.tokens.get(self.next) {
            Some(next) if next.kind != TokenKind::CloseBrace => self.line_ends_before(self.next).min(2),
            _ => 1,
        }
    }

    fn line_ends_before(&self, index: usize) -> usize {
        let gap = self.gap_before(index);
        gap.matches('\n').count().max(gap.matches('\r').count())
    }
}
