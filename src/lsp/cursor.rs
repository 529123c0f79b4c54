//! Where the cursor stands among the tokens of its item. It needs no tree, so it works in whatever is half typed.

use xfm_grammar::{Keyword, Slip, Span, Token, TokenKind};

pub struct Cursor<'t> {
    pub text: &'t str,
    /// The tokens of the item, after the cursor too.
    item: Vec<Token>,
    /// What a completion replaces: the word or the text being typed, or nothing.
    pub word: Span,
    /// How many of the item's tokens come before that.
    before: usize,
}

impl<'t> Cursor<'t> {
    /// `None` in a comment.
    pub fn new(text: &'t str, offset: usize) -> Option<Self> {
        let (mut item, mut word) = (Vec::<Token>::new(), Span::new(offset, offset));
        let (mut tokens, mut depth) = (xfm_grammar::tokens(text).peekable(), 0_usize);
        while let Some(token) = tokens.next() {
            let touches = token.span.start < offset && offset <= token.span.end;
            if token.kind.is_comment() || token.kind == TokenKind::Slip(Slip::UnclosedComment) {
                if touches && (offset < token.span.end || token.kind != TokenKind::BlockComment) {
                    return None;
                }
                continue;
            }
            if touches {
                word = word_at(text, token, offset);
            }
            let is_ahead = token.span.start >= offset;
            if starts_item_at_margin(text, token, tokens.peek()) {
                if is_ahead {
                    break;
                }
                (item, depth) = (Vec::new(), 0);
            }
            item.push(token);
            match token.kind {
                TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth == 0 && token.kind.bounds_statement() {
                if is_ahead {
                    break;
                }
                item.clear();
            }
        }
        let before = item.partition_point(|token| token.span.start < word.start);
        Some(Self { text, item, word, before })
    }

    /// What has been typed of the word.
    pub fn typed(&self) -> &'t str {
        &self.text[self.word.range()]
    }

    /// The tokens from the last `;`, `{` or `}` up to the word.
    pub fn statement(&self) -> &[Token] {
        self.item[..self.before].rsplit(|token| token.kind.bounds_statement()).next().unwrap_or_default()
    }

    /// The keyword that starts the item.
    pub fn keyword(&self) -> Option<Keyword> {
        self.item.first().and_then(keyword)
    }

    pub fn is_in_group(&self) -> bool {
        self.keyword() == Some(Keyword::Group)
    }

    /// The word after that keyword.
    pub fn item_name(&self) -> String {
        self.item.get(1).map(|&token| self.name(token)).unwrap_or_default()
    }

    /// The keyword that starts the innermost open block, if there is such a block.
    pub fn block(&self) -> Option<Keyword> {
        lines(&self.item[..self.before]).last().and_then(|(block, _)| block)
    }

    /// The links after `from`.
    pub fn inputs(&self) -> Vec<String> {
        if matches!(self.keyword(), Some(Keyword::Source | Keyword::Generate)) {
            return Vec::new();
        }
        let list = self.item.get(2..).unwrap_or_default().chunks_exact(2);
        let listed =
            list.take_while(|pair| matches!(pair[0].kind, TokenKind::Keyword(Keyword::From) | TokenKind::Comma));
        listed.map(|pair| self.name(pair[1])).collect()
    }

    /// The variables that can be read here.
    pub fn variables(&self) -> Vec<String> {
        let sees_loop = self.block() != Some(Keyword::Stage);
        let declares = |block| block == Some(Keyword::Stage) || (sees_loop && block == Some(Keyword::Loop));
        let names = lines(&self.item).filter(|(block, _)| declares(*block)).filter_map(|(_, line)| line.first());
        let names = names.filter(|name| name.kind.is_name() && keyword(name) != Some(Keyword::Unsupported));
        names.map(|&name| self.name(name)).collect()
    }

    /// Those of the function whose body this is, with their types' names.
    pub fn arguments(&self) -> Vec<(String, &'t str)> {
        let head = self.item.split(|token| token.kind == TokenKind::Equals).next();
        let head = head.filter(|_| self.keyword() == Some(Keyword::Function)).unwrap_or_default();
        let declares = |three: &&[Token]| {
            matches!(three[0].kind, TokenKind::OpenRound | TokenKind::Comma) && three[1].kind.is_name()
        };
        head.windows(3).filter(declares).map(|three| (self.name(three[1]), three[2].text(self.text))).collect()
    }

    pub fn name(&self, token: Token) -> String {
        token.name(self.text)
    }
}

pub fn keyword(token: &Token) -> Option<Keyword> {
    if let TokenKind::Keyword(keyword) = token.kind { Some(keyword) } else { None }
}

/// Each run of tokens between two of `;`, `{` and `}`, with the keyword of the block that it stands in.
fn lines(tokens: &[Token]) -> impl Iterator<Item = (Option<Keyword>, &[Token])> {
    let (mut open, mut end) = (Vec::new(), 0);
    tokens.split(|token| token.kind.bounds_statement()).map(move |line| {
        let block = open.last().copied().flatten();
        end += line.len() + 1;
        match tokens.get(end - 1).map(|bound| bound.kind) {
            Some(TokenKind::OpenBrace) => open.push(line.first().and_then(keyword)),
            Some(TokenKind::CloseBrace) => _ = open.pop(),
            _ => {}
        }
        (block, line)
    })
}

/// This ends an item above that lacks its `;` or its `}`.
fn starts_item_at_margin(text: &str, token: Token, next: Option<&Token>) -> bool {
    keyword(&token).is_some_and(Keyword::starts_item)
        && text[..token.span.start].ends_with(['\n', '\r'])
        && next.is_some_and(|next| next.kind.is_name())
}

fn word_at(text: &str, token: Token, offset: usize) -> Span {
    let written = token.text(text);
    match token.kind {
        TokenKind::Text if offset == token.span.end => Span::new(offset, offset),
        // One that spans lines is being typed, and has taken the next one's opening quote for its own end.
        TokenKind::Text | TokenKind::QuotedName if !written.contains('\n') => token.span,
        TokenKind::Text | TokenKind::Number | TokenKind::System | TokenKind::Slip(_) => {
            Span::new(token.span.start, offset)
        }
        kind if kind.is_name() || kind.is_reserved() => Span::new(token.span.start, offset),
        _ => Span::new(offset, offset),
    }
}
