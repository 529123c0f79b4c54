//! The lexer. It never fails: every character that is not white space belongs to one token, and
//! what the language does not have becomes a [`Slip`].

use logos::{Lexer, Logos};

use crate::ast::{OperatorKind, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Token {
    /// The token as it is written in `source`.
    pub fn text(self, source: &str) -> &str {
        &source[self.span.range()]
    }

    /// The name that the token spells, without any backticks.
    pub fn name(self, source: &str) -> String {
        let text = self.text(source);
        match self.kind {
            TokenKind::QuotedName => text[1..text.len() - 1].replace("``", "`"),
            _ => text.to_owned(),
        }
    }
}

/// The tokens of a script or an expression, comments included.
///
/// A keyword is reported as one even where it serves as a name; see [`TokenKind::is_name`].
pub fn tokens(source: &str) -> impl Iterator<Item = Token> + '_ {
    tokens_from(source, 0)
}

pub(crate) fn tokens_from(source: &str, offset: usize) -> impl Iterator<Item = Token> + '_ {
    TokenKind::lexer(&source[offset..]).spanned().map(move |(kind, range)| {
        let span = Span::new(offset + range.start, offset + range.end);
        let kind = match kind {
            Ok(TokenKind::Word) => classify_word(&source[span.range()]),
            Ok(kind) => kind,
            Err(()) => TokenKind::Slip(Slip::Unknown),
        };
        Token { kind, span }
    })
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{FEFF}\u{200B}]+")]
pub enum TokenKind {
    /// A name that is no keyword.
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*")]
    Word,
    /// A name in backticks; two backticks inside it stand for one.
    #[regex(r"`([^`]|``)*`")]
    QuotedName,
    /// `@INROWNUM`
    #[regex(r"@[A-Za-z_][A-Za-z0-9_]*")]
    System,
    #[regex(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#""[^"]*"|'[^']*'"#)]
    Text,
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,

    /// A word of the frame. It is a legal name too.
    Keyword(Keyword),
    /// `Cat`, `EQ`, `Matches` and their kin. They are legal names too.
    WordOperator(OperatorKind),
    If,
    Then,
    Else,
    And,
    Or,
    Not,

    /// An operator that has no other use.
    #[token("^", |_| OperatorKind::Power)]
    #[token("**", |_| OperatorKind::Power)]
    #[token("/", |_| OperatorKind::Divide)]
    #[token("+", |_| OperatorKind::Add)]
    #[token("-", |_| OperatorKind::Subtract)]
    #[token(":", |_| OperatorKind::Concatenate)]
    #[token("==", |_| OperatorKind::Equal)]
    #[regex("<>|><|!=", |_| OperatorKind::NotEqual)]
    #[token("<", |_| OperatorKind::Less)]
    #[regex("<=|=<", |_| OperatorKind::LessOrEqual)]
    #[token(">", |_| OperatorKind::Greater)]
    #[regex(">=|=>", |_| OperatorKind::GreaterOrEqual)]
    #[token("&", |_| OperatorKind::And)]
    Operator(OperatorKind),
    #[token("*")]
    Star,
    #[token("=")]
    Equals,
    #[token("#")]
    Hash,
    #[token(".")]
    Dot,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token("(")]
    OpenRound,
    #[token(")")]
    CloseRound,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,

    #[regex(r#"["'`]"#, unclosed_quote)]
    #[regex("[“”„«»″‘’‚′´]", typographic_text)]
    #[regex("[‐‑‒–—−]", |_| Slip::TypographicDash)]
    #[token("%", |_| Slip::Percent)]
    #[regex(r"\|\|?", |_| Slip::Bars)]
    #[token("&&", |_| Slip::DoubleAmpersand)]
    #[token("!", |_| Slip::Exclamation)]
    Slip(Slip),
}

/// Something that people write, but that is no part of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    UnclosedQuote,
    UnclosedComment,
    TypographicText,
    TypographicDash,
    Percent,
    Bars,
    DoubleAmpersand,
    Exclamation,
    Unknown,
}

impl TokenKind {
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }

    /// Whether the token may serve as a name.
    pub fn is_name(self) -> bool {
        matches!(self, Self::Word | Self::QuotedName | Self::Keyword(_) | Self::WordOperator(_))
    }

    /// Whether the token is one of the six words that are never names.
    pub fn is_reserved(self) -> bool {
        matches!(self, Self::If | Self::Then | Self::Else | Self::And | Self::Or | Self::Not)
    }

    /// Whether the token is `;`, `{` or `}`.
    pub fn bounds_statement(self) -> bool {
        matches!(self, Self::Semicolon | Self::OpenBrace | Self::CloseBrace)
    }

    /// What the token means between two operands.
    pub fn operator(self) -> Option<OperatorKind> {
        match self {
            Self::Operator(operator) | Self::WordOperator(operator) => Some(operator),
            Self::Star => Some(OperatorKind::Multiply),
            Self::Equals => Some(OperatorKind::Equal),
            Self::Hash => Some(OperatorKind::NotEqual),
            Self::And => Some(OperatorKind::And),
            Self::Or => Some(OperatorKind::Or),
            _ => None,
        }
    }
}

macro_rules! keywords {
    ($($keyword:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword {
            $($keyword),*
        }

        impl Keyword {
            pub const ALL: &[Keyword] = &[$(Keyword::$keyword),*];

            fn capitalised(self) -> &'static str {
                match self {
                    $(Keyword::$keyword => stringify!($keyword)),*
                }
            }
        }
    };
}

keywords! {
    Use Param Function Source Transformer Target Unsupported
    Sort Filter Funnel Distinct Head Generate Join Lookup Group Validate Profile Delta
    Stage Loop While Initial Output Otherwise Where Except Reject
    From To With Sorted By Asc Desc Nocase Nulls First Last Null Unsigned Rows On Set In
}

impl Keyword {
    /// The keyword in lower case.
    pub fn spelling(self) -> String {
        self.capitalised().to_ascii_lowercase()
    }

    /// Whether a stage or a declaration starts with it.
    pub fn starts_item(self) -> bool {
        use Keyword::*;
        matches!(self, Use | Param | Function | Source | Transformer | Target | Unsupported)
            || matches!(self, Sort | Filter | Funnel | Distinct | Head | Generate)
            || matches!(self, Join | Lookup | Group | Validate | Profile | Delta)
    }

    /// Whether a part of a transformer starts with it.
    pub fn starts_part(self) -> bool {
        matches!(self, Self::Stage | Self::Loop | Self::Output | Self::Reject)
    }
}

const OTHER_WORDS: &[(&str, TokenKind)] = &[
    ("If", TokenKind::If),
    ("Then", TokenKind::Then),
    ("Else", TokenKind::Else),
    ("And", TokenKind::And),
    ("Or", TokenKind::Or),
    ("Not", TokenKind::Not),
    ("Cat", TokenKind::WordOperator(OperatorKind::Concatenate)),
    ("Cats", TokenKind::WordOperator(OperatorKind::Concatenate)),
    ("EQ", TokenKind::WordOperator(OperatorKind::Equal)),
    ("NE", TokenKind::WordOperator(OperatorKind::NotEqual)),
    ("LT", TokenKind::WordOperator(OperatorKind::Less)),
    ("LE", TokenKind::WordOperator(OperatorKind::LessOrEqual)),
    ("GT", TokenKind::WordOperator(OperatorKind::Greater)),
    ("GE", TokenKind::WordOperator(OperatorKind::GreaterOrEqual)),
    ("Match", TokenKind::WordOperator(OperatorKind::Matches)),
    ("Matches", TokenKind::WordOperator(OperatorKind::Matches)),
];

pub(crate) fn classify_word(word: &str) -> TokenKind {
    if let Some(&(_, kind)) = OTHER_WORDS.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(word)) {
        return kind;
    }
    let keyword = Keyword::ALL.iter().find(|keyword| keyword.capitalised().eq_ignore_ascii_case(word));
    keyword.map_or(TokenKind::Word, |&keyword| TokenKind::Keyword(keyword))
}

pub(crate) fn first_line(text: &str) -> &str {
    text.split(['\r', '\n']).next().unwrap_or(text)
}

/// What a quote that is never closed was probably meant to hold, given all that follows it.
pub(crate) fn unclosed_content(rest: &str) -> &str {
    first_line(rest).trim_end_matches([' ', '\t', ';', '{', '}'])
}

fn unclosed_quote(lexer: &mut Lexer<TokenKind>) -> Slip {
    lexer.bump(unclosed_content(lexer.remainder()).len());
    Slip::UnclosedQuote
}

fn block_comment(lexer: &mut Lexer<TokenKind>) -> TokenKind {
    let rest = lexer.remainder();
    let (length, kind) = match rest.find("*/") {
        Some(end) => (end + 2, TokenKind::BlockComment),
        None => (rest.len(), TokenKind::Slip(Slip::UnclosedComment)),
    };
    lexer.bump(length);
    kind
}

/// Runs to the next quote of the same family on the line, straight or not.
fn typographic_text(lexer: &mut Lexer<TokenKind>) -> Slip {
    const DOUBLE: &str = "“”„«»″\"";
    const SINGLE: &str = "‘’‚′´'";
    let family = if DOUBLE.contains(lexer.slice()) { DOUBLE } else { SINGLE };
    let mut rest = lexer.remainder().char_indices().take_while(|&(_, character)| character != '\n');
    if let Some((at, quote)) = rest.find(|&(_, character)| family.contains(character)) {
        lexer.bump(at + quote.len_utf8());
    }
    Slip::TypographicText
}
