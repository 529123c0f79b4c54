//! Makes the lexer's tokens ready for the parser: comments go to a side list, and each slip is
//! reported and, where its meaning is plain, replaced, so that the parser can go on past it.

use crate::ast::{Comment, OperatorKind, Span};
use crate::error::{MAX_ERRORS, SyntaxError};
use crate::token::{Slip, Token, TokenKind, tokens_from, unclosed_content};

pub(crate) struct Scan<'s> {
    pub source: &'s str,
    /// A slip that is still among these has been reported, and leaves its statement unreadable.
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment>,
    pub errors: Vec<SyntaxError>,
}

impl<'s> Scan<'s> {
    pub fn new(source: &'s str) -> Self {
        let mut scan = Self { source, tokens: Vec::new(), comments: Vec::new(), errors: Vec::new() };
        tokens_from(source, 0).for_each(|token| scan.push(token));
        scan
    }

    /// Reads again from the quoted token at `index`, taking it for one that is never closed.
    pub fn cut_quote(&mut self, index: usize) {
        let start = self.tokens[index].span.start;
        self.tokens.truncate(index);
        self.comments.retain(|comment| comment.span.start < start);
        self.errors.retain(|error| error.span.start < start);
        let span = unclosed_quote(self.source, start).span;
        self.tokens.push(Token { kind: TokenKind::Slip(Slip::UnclosedQuote), span });
        tokens_from(self.source, span.end).for_each(|token| self.push(token));
    }

    fn push(&mut self, token: Token) {
        let text = token.text(self.source);
        match token.kind {
            TokenKind::LineComment | TokenKind::BlockComment => {
                self.comments.push(Comment { text: text.to_owned(), span: token.span });
            }
            TokenKind::Slip(slip) => {
                self.report(describe(slip, self.source, token.span));
                self.tokens.push(Token { kind: meaning(slip), span: token.span });
            }
            TokenKind::Text if self.follows_same_quote(token) => {
                let quote = &text[..1];
                let other = if quote == "'" { '"' } else { '\'' };
                let doubled = Span::new(token.span.start - 1, token.span.start + 1);
                self.report(
                    SyntaxError::new(doubled, "a doubled quote does not put a quote in text", "this ends the text")
                        .help(format!("use the other kind of quote round the text: {other}a{quote}b{other}")),
                );
                if let Some(last) = self.tokens.last_mut() {
                    last.span.end = token.span.end;
                }
            }
            _ => self.tokens.push(token),
        }
    }

    fn follows_same_quote(&self, text: Token) -> bool {
        let bytes = self.source.as_bytes();
        self.tokens.last().is_some_and(|last| {
            last.kind == TokenKind::Text
                && last.span.end == text.span.start
                && bytes[last.span.start] == bytes[text.span.start]
        })
    }

    fn report(&mut self, error: SyntaxError) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }
}

fn meaning(slip: Slip) -> TokenKind {
    match slip {
        Slip::TypographicText => TokenKind::Text,
        Slip::TypographicDash => TokenKind::Operator(OperatorKind::Subtract),
        Slip::DoubleAmpersand => TokenKind::And,
        _ => TokenKind::Slip(slip),
    }
}

fn describe(slip: Slip, source: &str, span: Span) -> SyntaxError {
    let text = &source[span.range()];
    let no_operator = || SyntaxError::new(span, format!("there is no `{text}` operator"), "not an operator");
    match slip {
        Slip::UnclosedQuote => unclosed_quote(source, span.start),
        Slip::UnclosedComment => {
            SyntaxError::new(Span::new(span.start, span.start + 2), "this comment is never closed", "opened here")
                .help("end it with `*/`")
        }
        Slip::TypographicText => {
            SyntaxError::new(span, "typographic quotes cannot hold text", "pasted from a web page or a document?")
                .help("retype them as straight quotes, \" or '")
        }
        Slip::TypographicDash => {
            SyntaxError::new(span, "a typographic dash is not a minus sign", "pasted from a web page or a document?")
                .help("retype it as `-`")
        }
        Slip::Percent => no_operator().help("for a remainder, write `Mod(a, b)`"),
        Slip::Bars => no_operator().help("write `:` to join text, or `Or` between conditions"),
        Slip::DoubleAmpersand => no_operator().help("write `And`"),
        Slip::Exclamation => no_operator().help("write `Not(...)`"),
        Slip::Unknown => {
            let shown = text.chars().next().unwrap_or_default();
            let message = match shown.is_ascii_graphic() {
                true => format!("`{shown}` has no meaning here"),
                false => format!("the character U+{:04X} has no meaning here", u32::from(shown)),
            };
            SyntaxError::new(span, message, "not part of the language").help(match shown {
                '\0' => "is this UTF-16 with no byte order mark? Save the script as UTF-8",
                '\u{1B}' => "it starts a terminal's colour code, which was copied along with the text",
                '?' => "for a choice, write `If condition Then a Else b`",
                '\\' => "text has no escapes; to hold one kind of quote, put it in the other kind",
                '@' => "a system variable has its name straight after the mark: `@INROWNUM`",
                _ => "text goes in quotes, and a name with such a character goes in backticks",
            })
        }
    }
}

pub(crate) fn unclosed_quote(source: &str, start: usize) -> SyntaxError {
    let (quote, rest) = source[start..].split_at(1);
    let text = unclosed_content(rest);
    let span = Span::new(start, start + 1 + text.len());
    let what = if quote == "`" { "name" } else { "text" };
    let help = match text.contains(['“', '”', '‘', '’']) {
        true => format!("a typographic quote does not close it; retype that as {quote}"),
        false if quote == "`" => "add the closing backtick".to_owned(),
        false => format!("add the closing {quote}; a backslash does not escape a quote"),
    };
    SyntaxError::new(span, format!("this {what} is never closed"), "it starts here").help(help)
}
