//! Where the frame of a script may break: items, their clauses and their blocks.

use super::align::{Lines, Row};
use super::expression::{bracketed_list, hanging, standing};
use super::stream::Stream;
use crate::ast::*;
use crate::token::{Keyword, Token, TokenKind};

pub(super) fn script(stream: &mut Stream, script: &Script) {
    let mut lines = Lines::default();
    script.items.iter().for_each(|content| lines.add(stream, |stream| item(stream, content)));
    lines.finish(stream);
}

/// A part of a heading that can have a line of its own.
#[derive(Clone, Copy)]
enum Clause<'t> {
    /// An expression that stays on the line of its keyword, which is the line of the name.
    Inline(&'t Expr),
    Condition(&'t Expr),
    /// Keys, and how many keywords stand before them.
    Keys(&'t [Key], usize),
    Options(&'t [Setting]),
}

#[derive(Clone, Copy)]
enum Line<'t> {
    Column(&'t Column),
    TargetColumn(&'t TargetColumn),
    Variable(&'t Variable),
    Field(&'t Field),
    Rule(&'t Rule),
}

fn item(stream: &mut Stream, item: &Item) -> Option<Row> {
    match item {
        Item::Use(_) | Item::Unsupported(_) => plain(stream),
        Item::Param(param) => {
            let family = stream.peek().map(|keyword| keyword.kind);
            let row = declaration(stream, &param.name, Some(&param.ty), None, param.default.as_ref(), param.span);
            Some(Row { family, ..row })
        }
        Item::Function(function) => {
            stream.until(function.name.span.end);
            stream.glue();
            bracketed_list(stream, &function.arguments, |stream, argument| ty(stream, &argument.ty));
            function.result.iter().for_each(|result| ty(stream, result));
            stream.indented(|stream| derivation(stream, &function.body));
            plain(stream)
        }
        Item::Target(target) => {
            let clauses = target.path.iter().map(Clause::Inline).chain([Clause::Options(&target.options)]);
            let row = heading(stream, &target.link, clauses);
            ending(stream, target.columns.iter().map(Line::TargetColumn), row)
        }
        Item::Stage(content) => stage(stream, content),
    }
}

fn stage(stream: &mut Stream, stage: &Stage) -> Option<Row> {
    use Clause::{Condition, Inline, Keys};
    let (clauses, lines): (Vec<Clause>, Vec<Line>) = match &stage.kind {
        StageKind::Source(Source { path, sorted_by, columns }) => (
            path.iter().map(Inline).chain([Keys(sorted_by, 2)]).collect(),
            columns.iter().flatten().map(Line::Column).collect(),
        ),
        StageKind::Join(pairing) | StageKind::Lookup(pairing) => (
            pairing.on.iter().chain(&pairing.condition).map(Condition).collect(),
            pairing.fields.iter().flatten().map(Line::Field).collect(),
        ),
        StageKind::Sort { keys } | StageKind::Distinct { keys } | StageKind::Delta { keys } => {
            (vec![Keys(keys, 1)], vec![])
        }
        StageKind::Group { keys, fields } => (vec![Keys(keys, 1)], fields.iter().map(Line::Field).collect()),
        StageKind::Filter { condition } => (vec![Condition(condition)], vec![]),
        StageKind::Head { rows } => (vec![Inline(rows)], vec![]),
        StageKind::Generate { from, to } => (vec![Inline(from), Inline(to)], vec![]),
        StageKind::Validate { rules } => (vec![], rules.iter().map(Line::Rule).collect()),
        StageKind::Transformer(_) | StageKind::Funnel | StageKind::Profile => (vec![], vec![]),
    };
    let row = heading(stream, &stage.name, clauses.into_iter().chain([Clause::Options(&stage.options)]));
    match &stage.kind {
        StageKind::Transformer(content) => {
            transformer(stream, content);
            None
        }
        _ => ending(stream, lines.into_iter(), row),
    }
}

/// The parts are in order, so each keyword that comes up says which part is next.
fn transformer(stream: &mut Stream, transformer: &Transformer) {
    let mut outputs = transformer.outputs.iter();
    block(stream, false, |stream, keyword| match (keyword.kind, &transformer.looping) {
        (TokenKind::Keyword(Keyword::Stage), _) => {
            stream.token();
            ending(stream, transformer.stage_variables.iter().map(Line::Variable), None)
        }
        (TokenKind::Keyword(Keyword::Loop), Some(looping)) => {
            stream.group(|stream| {
                stream.until(looping.condition.span.start);
                hanging(stream, &looping.condition);
                break_before_brace(stream);
            });
            ending(stream, looping.variables.iter().map(Line::Variable), None)
        }
        _ => {
            let Some(output) = outputs.next() else { return plain(stream) };
            let clauses = output.constraint.iter().map(Clause::Condition).chain([Clause::Options(&output.options)]);
            heading(stream, &output.link, clauses);
            ending(stream, output.fields.iter().map(Line::Field), None)
        }
    });
}

/// All that comes before a `{` or the closing `;`: on one line, or with a line for each clause.
fn heading<'t>(stream: &mut Stream, name: &Name, clauses: impl Iterator<Item = Clause<'t>>) -> Option<Row> {
    let (family, start) = (stream.peek().map(|keyword| keyword.kind), stream.stop());
    stream.token();
    stream.indented(|stream| stream.until(name.span.end));
    let after_name = stream.peek().is_some_and(|next| next.kind.is_name()).then(|| stream.stop());
    stream.group(|stream| {
        stream.indented(|stream| {
            clauses.for_each(|content| clause(stream, content));
            up_to_ending(stream);
        });
        break_before_brace(stream);
    });
    Some(Row { family, start, after_name, before_equals: None })
}

fn clause(stream: &mut Stream, clause: Clause) {
    let start_line = |stream: &mut Stream, first: Span, tokens_before: usize| {
        stream.until(stream.start_before(first, tokens_before));
        stream.soft_break();
        stream.token();
    };
    match clause {
        Clause::Inline(expression) => {
            stream.until(expression.span.start);
            standing(stream, expression);
        }
        Clause::Condition(condition) => {
            start_line(stream, condition.span, 1);
            hanging(stream, condition);
        }
        Clause::Keys(keys @ [first, ..], keywords) => {
            start_line(stream, first.span, keywords);
            stream.indented(|stream| keys.iter().for_each(|key| stream.until(key.span.end)));
        }
        Clause::Options(options @ [first, ..]) => {
            start_line(stream, first.span, 2);
            bracketed_list(stream, options, |stream, setting| {
                stream.until(setting.value.span.start);
                hanging(stream, &setting.value);
            });
        }
        Clause::Keys([], _) | Clause::Options([]) => {}
    }
}

fn up_to_ending(stream: &mut Stream) {
    let is_ending = |kind| matches!(kind, TokenKind::Semicolon | TokenKind::OpenBrace);
    while let Some(token) = stream.peek().filter(|token| !is_ending(token.kind)) {
        stream.until(token.span.end);
    }
}

/// Sets a block apart from a heading of several lines.
fn break_before_brace(stream: &mut Stream) {
    if is_at(stream, TokenKind::OpenBrace) {
        stream.soft_break();
    }
}

fn is_at(stream: &Stream, kind: TokenKind) -> bool {
    stream.peek().is_some_and(|token| token.kind == kind)
}

/// The `;` or the block after a heading, whose row is lined up only if there is no block.
fn ending<'t>(stream: &mut Stream, lines: impl Iterator<Item = Line<'t>>, heading: Option<Row>) -> Option<Row> {
    if is_at(stream, TokenKind::Semicolon) {
        stream.token();
        return heading;
    }
    let mut lines = lines.peekable();
    block(stream, true, |stream, first| match lines.next_if(|line| line.span().start == first.span.start) {
        Some(content) => line(stream, content),
        // An `unsupported` among variables, which the tree lists apart.
        None => plain(stream),
    });
    None
}

/// Braces and the lines between them. `line` is given the first token of each.
fn block(stream: &mut Stream, may_share_line: bool, mut line: impl FnMut(&mut Stream, Token) -> Option<Row>) {
    stream.group(|stream| {
        stream.token();
        stream.indented(|stream| {
            let is_empty = is_at(stream, TokenKind::CloseBrace);
            if is_empty || (may_share_line && !stream.is_at_line_end()) {
                stream.soft_break();
            } else {
                stream.forced_break();
            }
            let mut lines = Lines::default();
            while let Some(first) = stream.peek().filter(|token| token.kind != TokenKind::CloseBrace) {
                lines.add(stream, |stream| line(stream, first));
            }
            lines.finish(stream);
        });
        stream.token();
    });
}

impl Line<'_> {
    fn span(self) -> Span {
        match self {
            Line::Column(Column { span, .. })
            | Line::TargetColumn(TargetColumn { span, .. })
            | Line::Variable(Variable { span, .. })
            | Line::Field(Field { span, .. })
            | Line::Rule(Rule { span, .. }) => *span,
        }
    }
}

fn line(stream: &mut Stream, line: Line) -> Option<Row> {
    let span = line.span();
    match line {
        Line::Variable(Variable { name, ty, initial, derivation, .. }) => {
            Some(declaration(stream, name, ty.as_ref(), initial.as_ref(), derivation.as_ref(), span))
        }
        Line::Field(Field { kind: FieldKind::Derived { name, ty, value, .. }, .. }) => {
            Some(declaration(stream, name, ty.as_ref(), None, Some(value), span))
        }
        Line::Field(_) => plain(stream),
        Line::Column(column) => Some(column_line(stream, Some(&column.ty), &column.options, span)),
        Line::TargetColumn(column) => Some(column_line(stream, None, &column.options, span)),
        Line::Rule(rule) => {
            match rule.condition.kind {
                ExprKind::If { .. } => standing(stream, &rule.condition),
                _ => hanging(stream, &rule.condition),
            }
            stream.indented(|stream| {
                stream.break_if_needed(|stream| match &rule.remedy {
                    Remedy::Reject(reason) => stream.until(reason.span.end),
                    Remedy::Set { value, .. } => derivation(stream, value),
                });
            });
            plain(stream)
        }
    }
}

fn column_line(stream: &mut Stream, declared: Option<&Type>, options: &[Setting], span: Span) -> Row {
    let start = stream.stop();
    stream.token();
    let after_name = Some(stream.stop());
    stream.indented(|stream| {
        declared.into_iter().for_each(|declared| ty(stream, declared));
        stream.group(|stream| clause(stream, Clause::Options(options)));
        stream.until(span.end);
    });
    Row { family: None, start, after_name, before_equals: None }
}

/// `name type initial value = value;`, with any of the parts after the name.
fn declaration(
    stream: &mut Stream,
    name: &Name,
    declared: Option<&Type>,
    initial: Option<&Expr>,
    value: Option<&Expr>,
    span: Span,
) -> Row {
    let mut row = Row { family: None, start: stream.stop(), after_name: None, before_equals: None };
    stream.token();
    stream.indented(|stream| {
        stream.until(name.span.end);
        row.after_name = (declared.is_some() || initial.is_some()).then(|| stream.stop());
        declared.into_iter().for_each(|declared| ty(stream, declared));
        if let Some(initial) = initial {
            clause(stream, Clause::Inline(initial));
        }
        if let Some(value) = value {
            stream.until(stream.start_before(value.span, 1));
            // Lining up with an initial value would push the neighbours' derivations far out.
            row.before_equals = initial.is_none().then(|| stream.stop());
            derivation(stream, value);
        }
        stream.until(span.end);
    });
    row
}

/// A value that does not fit after its `=` starts a new line.
fn derivation(stream: &mut Stream, value: &Expr) {
    stream.until(value.span.start);
    stream.break_if_needed(|stream| standing(stream, value));
}

/// Copies up to the end of a type, which is written `Decimal(8,2) unsigned`.
fn ty(stream: &mut Stream, ty: &Type) {
    stream.until(ty.span.start);
    stream.until_glued(ty.arguments.last().map_or(ty.name.span, |last| last.span).end);
    stream.until(ty.span.end);
}

/// Copies the rest of a line that has nothing to line up.
fn plain(stream: &mut Stream) -> Option<Row> {
    let is_finished = is_at(stream, TokenKind::Semicolon);
    stream.token();
    if !is_finished {
        stream.indented(|stream| {
            up_to_ending(stream);
            stream.token();
        });
    }
    None
}
