//! Mistakes in the frame of a script: its keywords, separators and braces.

use super::{Failure, Finding, expected};
use crate::ast::Span;
use crate::error::SyntaxError;
use crate::token::{Keyword, TokenKind, classify_word};

pub(super) fn foreign_comment(failure: &Failure) -> Option<Finding> {
    let start = failure.statement.start;
    let rest = &failure.source[failure.tokens.get(start)?.span.start..];
    let mark = ["--", "#"].into_iter().find(|mark| failure.at == start && rest.starts_with(mark))?;
    let length = failure.statement.clone().skip(1).take_while(|&index| !failure.starts_line(index)).count() + 1;
    let error = failure.error(format!("`{mark}` does not start a comment"), "not a comment");
    let error = error.help("write `// comment` or `/* comment */`");
    Some(Finding::repaired(error, start..start + length, &[], failure.span()))
}

/// A block that runs into the next block, the next item or the end.
pub(super) fn unclosed_brace(failure: &Failure) -> Option<Finding> {
    let start = failure.statement.start;
    let starts_something_else = match failure.kind(start) {
        Some(TokenKind::Keyword(keyword)) => starts_item_or_part(keyword),
        other => other.is_none(),
    };
    let open_brace = |end| failure.unanswered(0..end, &[TokenKind::OpenBrace], &[TokenKind::CloseBrace]);
    if !starts_something_else || open_brace(failure.tokens.len()).is_none() {
        return None;
    }
    let brace = failure.tokens[open_brace(start)?].span;
    let help = match failure.text(start) {
        "" => "add `}` at the end".to_owned(),
        word => format!("add `}}` before the next `{word}`"),
    };
    let error = SyntaxError::new(brace, "this `{` is never closed", "opened here").help(help);
    Some(inserted(failure, error, start, TokenKind::CloseBrace))
}

pub(super) fn missing_open_brace(failure: &Failure) -> Option<Finding> {
    let starts_a_line = failure.found()?.is_name() && failure.starts_line(failure.at);
    let is_next_item = matches!(failure.found()?, TokenKind::Keyword(keyword) if starts_item_or_part(keyword));
    let fits = failure.expects("{") && starts_a_line && !(is_next_item && failure.expects(";"));
    fits.then(|| {
        let error = SyntaxError::new(failure.tokens[failure.previous()].span, "missing `{`", "expected `{` after this");
        inserted(failure, error, failure.at, TokenKind::OpenBrace)
    })
}

/// Tried before misspellings, since the next line may well start with `Width` or `Note`.
pub(super) fn missing_semicolon_in_block(failure: &Failure) -> Option<Finding> {
    if !failure.in_block() || failure.expects("{") {
        return None;
    }
    // After a lone name, the first word of the next line is taken for a type.
    let took_next_line = failure.at == failure.statement.start + 2
        && failure.expects("unsigned")
        && failure.expects("=")
        && failure.starts_line(failure.previous());
    if took_next_line { Some(semicolon_before(failure, failure.previous())) } else { missing_semicolon(failure) }
}

pub(super) fn missing_semicolon(failure: &Failure) -> Option<Finding> {
    let statement_has_ended = match failure.found() {
        None | Some(TokenKind::CloseBrace) => true,
        Some(kind) => kind.is_name() && failure.starts_line(failure.at),
    };
    (statement_has_ended && failure.expects(";")).then(|| semicolon_before(failure, failure.at))
}

pub(super) fn misspelt_keyword(failure: &Failure) -> Option<Finding> {
    // A misspelt `initial` is taken for a type, so the parser stops one token later.
    let after_a_type =
        failure.expects("initial") && failure.expects("unsigned") && failure.at == failure.statement.start + 2;
    let as_type = after_a_type.then(|| closest(failure, failure.previous(), ["initial"].into_iter())).flatten();
    let not = (failure.expects("Not") && !failure.expects_value()).then_some("not");
    let (index, keyword) = as_type.or_else(|| closest(failure, failure.at, expected::keywords(failure).chain(not)))?;
    let span = failure.tokens[index].span;
    let error = SyntaxError::new(span, format!("`{}` is not a keyword", failure.text(index)), "unknown word");
    let error = error.help(format!("did you mean `{keyword}`?"));
    Some(Finding::repaired(error, index..index + 1, &[classify_word(keyword)], span))
}

pub(super) fn no_item(failure: &Failure) -> Option<Finding> {
    if !failure.expects("lone expression") {
        return None;
    }
    let error = match failure.found()? {
        TokenKind::Semicolon => failure.error("this `;` ends nothing", "remove it").help("no `;` follows a `}`"),
        TokenKind::CloseBrace => failure.error("this `}` closes nothing", "no `{` is open"),
        TokenKind::Keyword(keyword) if keyword.starts_part() => failure
            .error(format!("`{}` belongs inside a transformer", keyword.spelling()), "outside any transformer")
            .help("put it between the braces of `transformer Name from link { ... }`"),
        _ => failure
            .error(
                format!("expected a stage or a declaration, found {}", expected::describe_found(failure)),
                "starts neither",
            )
            .help("a script is made of `source`, `transformer`, `target`, `param` and the like"),
    };
    Some(error.into())
}

pub(super) fn no_part(failure: &Failure) -> Option<Finding> {
    (failure.expects("output") && !failure.expects("word")).then(|| {
        let help = "variables go inside `stage { ... }`, and columns inside `output link { ... }`";
        expected::unexpected(failure).help(help).into()
    })
}

pub(super) fn qualified_key(failure: &Failure) -> Option<Finding> {
    (failure.found()? == TokenKind::Dot && failure.expects("nocase"))
        .then(|| failure.error("a key is a column's name alone", "remove this and the link before it").into())
}

pub(super) fn wrong_separator(failure: &Failure) -> Option<Finding> {
    let (at, span) = (failure.at, failure.span());
    match failure.found()? {
        TokenKind::Comma if failure.in_block() && failure.expects(";") => {
            let error = failure.error("each line of a block ends in `;`", "write `;` for this `,`");
            let ends_line = failure.starts_line(at + 1) || failure.kind(at + 1) == Some(TokenKind::CloseBrace);
            let repaired = Finding::repaired(error.clone(), at..at + 1, &[TokenKind::Semicolon], span);
            Some(if ends_line { repaired } else { error.into() })
        }
        TokenKind::Semicolon if at == failure.statement.start && failure.expects("}") => {
            Some(Finding::repaired(failure.error("this `;` ends nothing", "remove it"), at..at + 1, &[], span))
        }
        _ => None,
    }
}

pub(super) fn comparison_in_initial(failure: &Failure) -> Option<Finding> {
    let statement = failure.statement.start + 1..failure.at;
    let initial = statement.rev().find(|&index| failure.kind(index) == Some(TokenKind::Keyword(Keyword::Initial)))?;
    let in_derivation = (initial..failure.at).any(|index| failure.kind(index) == Some(TokenKind::Equals));
    let found = failure.found()?;
    let is_condition = matches!(found, TokenKind::If | TokenKind::Not)
        || (found.operator().is_some() && failure.expects(";") && failure.expects("="));
    (is_condition && !in_derivation).then(|| {
        let message = "an initial value with a condition in it needs brackets";
        failure.error(message, "outside brackets").help("write `initial (...)`").into()
    })
}

/// A name with a space or a dash in it, one that starts with a digit, or a reserved word.
pub(super) fn unquoted_name(failure: &Failure) -> Option<Finding> {
    let (found, text) = (failure.found()?, failure.text(failure.at));
    let wants_name = failure.expects("quoted name") && !failure.expects_value();
    if wants_name && found.is_reserved() {
        let error = failure.error(format!("`{text}` is a reserved word"), "expected a name");
        return Some(error.help(format!("to use it as a name, put it in backticks: `{text}`")).into());
    }
    let words_so_far = failure.at - failure.statement.start;
    let breaks_first_name = failure.in_block()
        && ((words_so_far == 2 && found == TokenKind::Word && failure.expects("unsigned"))
            || (words_so_far == 1 && failure.expects("word") && matches!(text, "-" | "/" | "#")));
    let help = match found {
        TokenKind::Text if wants_name => "quotes hold text; a name that needs quoting goes in backticks",
        TokenKind::Number if wants_name => "a name that starts with a digit goes in backticks: `2nd`",
        _ if breaks_first_name => "a name with spaces or signs goes in backticks: `Unit Price`",
        _ => return None,
    };
    Some(expected::unexpected(failure).help(help).into())
}

fn starts_item_or_part(keyword: Keyword) -> bool {
    keyword.starts_item() || keyword.starts_part()
}

fn semicolon_before(failure: &Failure, index: usize) -> Finding {
    let error = SyntaxError::missing_semicolon(failure.tokens[index - 1].span);
    inserted(failure, error, index, TokenKind::Semicolon)
}

fn inserted(failure: &Failure, error: SyntaxError, index: usize, kind: TokenKind) -> Finding {
    let end = failure.tokens[index - 1].span.end;
    Finding::repaired(error, index..index, &[kind], Span::new(end, end))
}

/// The keyword that the word at `index` is a slip of the fingers away from.
fn closest<'k>(failure: &Failure, index: usize, keywords: impl Iterator<Item = &'k str>) -> Option<(usize, &'k str)> {
    if !failure.kind(index)?.is_name() {
        return None;
    }
    let word = failure.text(index).to_ascii_lowercase();
    let near = keywords.filter(|keyword| keyword.len().abs_diff(word.len()) <= 2).filter_map(|keyword| {
        let distance = strsim::osa_distance(&word, &keyword.to_ascii_lowercase());
        (distance <= if keyword.len() > 6 { 2 } else { 1 }).then_some((distance, keyword))
    });
    near.min().map(|(_, keyword)| (index, keyword))
}
