//! What the grammar's rules do: build nodes, keep their nesting within [`MAX_DEPTH`], and report
//! the mistakes that are better accepted by the grammar and refused with a reason.

use crate::MAX_DEPTH;
use crate::ast::*;
use crate::error::{ErrorKind, MAX_ERRORS, SyntaxError};
use crate::explain::{Failure, Finding};
use crate::parse::{Interruption, ParseError};
use crate::token::{Keyword, Token, TokenKind};

pub(crate) struct Block<Lines> {
    pub lines: Lines,
    /// The closing `}`, or the `;` that stands for a block.
    pub end: Span,
}

pub(crate) enum VariableLine {
    Variable(Box<Variable>),
    Unsupported(Unsupported),
}

pub(crate) enum Part {
    Stage(Vec<VariableLine>),
    Loop { condition: Expr, lines: Vec<VariableLine>, span: Span },
    Output(Output),
    Reject(Name),
}

/// The state of one attempt to parse one item or expression.
pub(crate) struct Builder<'s> {
    source: &'s str,
    tokens: &'s [Token],
    may_repair: bool,
    pub errors: Vec<SyntaxError>,
    /// How many times the parser has been stuck.
    failures: usize,
    /// Where each level of nesting that is still open began.
    open: Vec<usize>,
    /// The start and the height of each finished nesting that is not yet part of a larger one.
    heights: Vec<(usize, usize)>,
}

type Nested = Result<Expr, Interruption>;

impl<'s> Builder<'s> {
    pub fn new(source: &'s str, tokens: &'s [Token], may_repair: bool) -> Self {
        Self { source, tokens, may_repair, errors: Vec::new(), failures: 0, open: Vec::new(), heights: Vec::new() }
    }

    /// Reports why the parser is stuck and gives the place, unless it is better to start again.
    pub fn recover(&mut self, error: ParseError) -> Result<Span, Interruption> {
        let (at, expected) = match error {
            ParseError::UnrecognizedToken { token: (at, _, _), expected } => (at, expected),
            ParseError::UnrecognizedEof { expected, .. } => (self.tokens.len(), expected),
            ParseError::ExtraToken { token: (at, _, _) } | ParseError::InvalidToken { location: at } => (at, vec![]),
            ParseError::User { error } => return Err(error),
        };
        self.open.clear();
        self.failures += 1;
        // An earlier recovery may have skipped the token that would have ended the item.
        if self.failures > MAX_ERRORS || (self.failures > 1 && at == self.tokens.len()) {
            return Err(Interruption::GiveUp);
        }
        let failure = Failure::new(self.source, self.tokens, at, &expected);
        match failure.explain() {
            Some(Finding { error, repair: Some(repair) }) if self.may_repair => {
                return Err(Interruption::Repair(Box::new(error), repair));
            }
            finding => self.errors.extend(finding.map(|finding| finding.error)),
        }
        Ok(failure.span())
    }

    pub fn enter(&mut self, opener: Token) -> Result<Token, Interruption> {
        self.open.push(opener.span.start);
        self.limit_depth(self.open.len(), opener.span)?;
        Ok(opener)
    }

    /// Makes a node that counts as a level. Its height can pass the number of levels ever open at
    /// once, as in `s[1][1][1]`.
    fn nest(&mut self, kind: ExprKind, span: Span) -> Nested {
        while self.open.pop_if(|start| *start >= span.start).is_some() {}
        let inner = std::iter::from_fn(|| self.heights.pop_if(|(start, _)| *start >= span.start));
        let height = 1 + inner.map(|(_, height)| height).max().unwrap_or(0);
        self.limit_depth(height, span)?;
        self.heights.push((span.start, height));
        Ok(Expr { kind, span })
    }

    fn limit_depth(&mut self, depth: usize, span: Span) -> Result<(), Interruption> {
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("this expression is nested more than {MAX_DEPTH} levels deep");
        let help = "move inner parts into stage variables; a chain of `Else If` may be any length";
        self.errors.push(SyntaxError::new(span, message, "too deep").help(help).of_kind(ErrorKind::TooDeep));
        Err(Interruption::GiveUp)
    }

    pub fn name(&self, token: Token) -> Name {
        Name { text: token.name(self.source), span: token.span }
    }

    pub fn text(&self, token: Token) -> Text {
        // By characters, since typographic quotes are wider than a byte.
        let mut inside = token.text(self.source).chars();
        inside.next();
        inside.next_back();
        Text { value: inside.as_str().to_owned(), span: token.span }
    }

    pub fn number(&self, token: Token) -> Expr {
        Expr { kind: ExprKind::Number(token.text(self.source).to_owned()), span: token.span }
    }

    pub fn system_variable(&self, token: Token) -> Expr {
        let name = Name { text: token.text(self.source)[1..].to_owned(), span: token.span };
        Expr { kind: ExprKind::System(name), span: token.span }
    }

    pub fn bare_name(&self, token: Token) -> Expr {
        let written = token.text(self.source);
        let kind = match is_truth(written) {
            true => ExprKind::System(Name { text: written.to_ascii_uppercase(), span: token.span }),
            false => ExprKind::Name(self.name(token)),
        };
        Expr { kind, span: token.span }
    }

    pub fn call(&mut self, name: Name, arguments: Option<Vec<Expr>>, close: Token) -> Nested {
        let span = name.span.to(close.span);
        self.nest(ExprKind::Call { name, arguments: arguments.unwrap_or_default() }, span)
    }

    pub fn bracketed(&mut self, open: Token, inner: Expr, close: Token) -> Nested {
        self.nest(ExprKind::Bracketed(Box::new(inner)), open.span.to(close.span))
    }

    pub fn substring(&mut self, subject: Expr, mut arguments: Vec<Expr>, close: Token) -> Nested {
        if let Some(extra) = arguments.get(3) {
            self.errors.push(
                SyntaxError::new(extra.span, "substring brackets hold at most three values", "a fourth value")
                    .help("write `s[start, length]`, `s[last]` or `s[delimiter, occurrence, count]`"),
            );
            arguments.truncate(3);
        }
        let span = subject.span.to(close.span);
        self.nest(ExprKind::Substring { subject: Box::new(subject), arguments }, span)
    }

    pub fn membership(&mut self, subject: Expr, list: Vec<Expr>, close: Token) -> Nested {
        let span = subject.span.to(close.span);
        self.nest(ExprKind::In { subject: Box::new(subject), list }, span)
    }

    pub fn unary(&mut self, token: Token, operand: Expr) -> Nested {
        let operator = match token.kind.operator() {
            Some(OperatorKind::Add) => UnaryOperator::Plus,
            Some(OperatorKind::Subtract) => UnaryOperator::Minus,
            _ => UnaryOperator::Not,
        };
        let span = token.span.to(operand.span);
        self.nest(ExprKind::Unary { operator, operand: Box::new(operand) }, span)
    }

    pub fn conditional(&mut self, word: Token, branches: Vec<(Expr, Expr)>, otherwise: Expr) -> Nested {
        let span = word.span.to(otherwise.span);
        self.nest(ExprKind::If { branches, otherwise: Box::new(otherwise) }, span)
    }

    /// Applies an operator, lengthening `left` if that is a run of the same level.
    pub fn chain(&mut self, mut left: Expr, token: Token, right: Expr) -> Expr {
        let Some(kind) = token.kind.operator() else { unreachable!("the grammar passes only operators") };
        let (operator, span) = (Operator { kind, span: token.span }, left.span.to(right.span));
        if let ExprKind::Chain { rest, .. } = &mut left.kind
            && let Some(&(Operator { kind: previous, .. }, _)) = rest.last()
            && level(previous) == level(kind)
        {
            if (previous, kind) == (OperatorKind::Or, OperatorKind::And) {
                self.errors.push(needs_brackets(left.span));
            }
            rest.push((operator, right));
            return Expr { kind: left.kind, span };
        }
        Expr { kind: ExprKind::Chain { first: Box::new(left), rest: vec![(operator, right)] }, span }
    }

    pub fn ty(&mut self, word: Token, brackets: Option<(Vec<Token>, Token)>, unsigned: Option<Token>) -> Type {
        let (numbers, close) = brackets.unzip();
        let arguments = numbers.into_iter().flatten().filter_map(|number| self.type_argument(number)).collect();
        let span = word.span.to(unsigned.or(close).unwrap_or(word).span);
        Type { name: self.name(word), arguments, unsigned: unsigned.is_some(), span }
    }

    fn type_argument(&mut self, number: Token) -> Option<TypeArgument> {
        let value = number.text(self.source).parse().ok();
        if value.is_none() {
            let message = format!("a type's size is a whole number up to {}", u32::MAX);
            let help = "a comma stands between precision and scale: `Decimal(8,2)`";
            self.errors.push(SyntaxError::new(number.span, message, "not such a number").help(help));
        }
        value.map(|value| TypeArgument { value, span: number.span })
    }

    pub fn transformer(&mut self, parts: Vec<Option<(Token, Part)>>) -> Transformer {
        let mut transformer = Transformer::default();
        let mut latest: Option<(usize, Token)> = None;
        for (word, part) in intact(parts) {
            let (place, may_repeat) = match part {
                Part::Stage(lines) => {
                    let variables = variables(lines, &mut transformer.unsupported);
                    transformer.stage_variables.extend(variables);
                    (0, false)
                }
                Part::Loop { condition, lines, span } => {
                    let variables = variables(lines, &mut transformer.unsupported);
                    transformer.looping.get_or_insert(Loop { condition, variables, span });
                    (1, false)
                }
                Part::Output(output) => {
                    transformer.outputs.push(output);
                    (2, true)
                }
                Part::Reject(link) => {
                    transformer.reject.get_or_insert(link);
                    (3, false)
                }
            };
            match latest {
                Some((reached, before)) if place < reached || (place == reached && !may_repeat) => {
                    self.errors.push(out_of_order(self.source, word, before));
                }
                _ => latest = Some((place, word)),
            }
        }
        transformer
    }
}

pub(crate) fn is_truth(word: &str) -> bool {
    word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false")
}

pub(crate) fn pushed<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}

/// The lines of a block that were not broken.
pub(crate) fn intact<T>(lines: Vec<Option<T>>) -> Vec<T> {
    lines.into_iter().flatten().collect()
}

pub(crate) fn stage(
    word: Token,
    name: Name,
    inputs: Vec<Name>,
    options: Vec<Setting>,
    kind: StageKind,
    end: Span,
) -> Item {
    Item::Stage(Box::new(Stage { name, inputs, options, kind, span: word.span.to(end) }))
}

pub(crate) fn key(column: Name, direction: Option<Token>, nocase: Option<Token>) -> Key {
    let span = nocase.or(direction).map_or(column.span, |last| column.span.to(last.span));
    let descending = direction.is_some_and(|word| word.kind == TokenKind::Keyword(Keyword::Desc));
    Key { column, descending, nocase: nocase.is_some(), nulls: None, span }
}

fn variables(lines: Vec<VariableLine>, unsupported: &mut Vec<Unsupported>) -> Vec<Variable> {
    let mut variables = Vec::new();
    for line in lines {
        match line {
            VariableLine::Variable(variable) => variables.push(*variable),
            VariableLine::Unsupported(mark) => unsupported.push(mark),
        }
    }
    variables
}

fn level(operator: OperatorKind) -> u8 {
    use OperatorKind::*;
    match operator {
        Power => 0,
        Multiply | Divide => 1,
        Add | Subtract => 2,
        Concatenate => 3,
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Matches => 4,
        And | Or => 5,
    }
}

fn needs_brackets(before_and: Span) -> SyntaxError {
    SyntaxError::new(before_and, "`Or` followed by `And` needs brackets", "DataStage works this out before the `And`")
        .help("write `(a Or b) And c` for DataStage's reading, or `a Or (b And c)` for SQL's")
        .of_kind(ErrorKind::NeedsBrackets)
}

fn out_of_order(source: &str, word: Token, before: Token) -> SyntaxError {
    let [this, that] = [word, before].map(|token| token.text(source).to_ascii_lowercase());
    let error = match this == that {
        true => SyntaxError::new(word.span, format!("a transformer has only one `{this}`"), "the second one"),
        false => SyntaxError::new(word.span, format!("`{this}` must come before `{that}`"), "too late"),
    };
    error.help("a transformer holds `stage`, then `loop`, then any number of `output`, then `reject`")
}
