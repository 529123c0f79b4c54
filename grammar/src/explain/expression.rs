//! Mistakes inside an expression, most of them habits from SQL, BASIC or spreadsheets.

use super::{Failure, Finding, expected};
use crate::error::SyntaxError;
use crate::token::TokenKind;

const IF_FORM: &str = "write `If condition Then a Else b`";

pub(super) fn foreign_if(failure: &Failure) -> Option<Finding> {
    let (at, span) = (failure.at, failure.span());
    if failure.expects("Else") && ["ElseIf", "ElsIf", "Elif"].iter().any(|word| failure.spells(at, word)) {
        let error = failure.error(format!("there is no `{}`", failure.text(at)), "one word");
        let error = error.help("write `Else If`, as two words");
        return Some(Finding::repaired(error, at..at + 1, &[TokenKind::Else, TokenKind::If], span));
    }
    if failure.spells(failure.previous(), "Case") && failure.expects_operator() {
        let error = SyntaxError::new(failure.tokens[failure.previous()].span, "there is no `Case`", "SQL's choice");
        return Some(error.help("write `If a Then x Else If b Then y Else z`").into());
    }
    let length = match failure.spells(at, "End") && failure.kind(at + 1) == Some(TokenKind::If) {
        true => 2,
        false => usize::from(failure.spells(at, "EndIf")),
    };
    (length > 0 && failure.expects_operator()).then(|| {
        let span = span.to(failure.tokens[at + length - 1].span);
        let error = SyntaxError::new(span, "there is no `End If`", "remove this");
        Finding::repaired(error.help("an `If` ends with the value after its `Else`"), at..at + length, &[], span)
    })
}

pub(super) fn foreign_operator(failure: &Failure) -> Option<Finding> {
    let negated = failure.found()? == TokenKind::Not;
    let index = failure.at + usize::from(negated);
    let starts_next_statement = failure.starts_line(failure.at)
        && matches!(failure.kind(index + 1), Some(TokenKind::Equals | TokenKind::Semicolon | TokenKind::Dot));
    if starts_next_statement || !(failure.expects_operator() || negated) {
        return None;
    }
    let (operator, help) = match failure.text(index).to_ascii_lowercase().as_str() {
        "is" if failure.kind(index + 1) == Some(TokenKind::Not) => ("Is Not Null", "write `IsNotNull(x)`"),
        "is" => ("Is Null", "write `IsNull(x)`"),
        "between" => ("Between", "write `x >= low And x <= high`"),
        "like" => ("Like", "write `Index(x, \"part\", 1) > 0`, or `x Matches \"'start'...\"`"),
        "in" if negated => ("Not In", "write `Not(x In (a, b))`"),
        "mod" => ("Mod", "it is a function: write `Mod(a, b)`"),
        "div" => ("Div", "it is a function: write `Div(a, b)`"),
        _ => return None,
    };
    let span = failure.span().to(failure.tokens[index].span);
    Some(SyntaxError::new(span, format!("there is no `{operator}` operator"), "not an operator").help(help).into())
}

pub(super) fn unfinished_if(failure: &Failure) -> Option<Finding> {
    let open_if = |answer| failure.unanswered(failure.statement.start..failure.at, &[TokenKind::If], &[answer]);
    if failure.expects("Then") {
        let message = format!("expected `Then`, found {}", expected::describe_found(failure));
        return Some(failure.error(message, "the condition has ended").help(IF_FORM).into());
    }
    if !failure.expects("Else") || (starts_value(failure.found()) && !failure.starts_line(failure.at)) {
        return None;
    }
    let error = match open_if(TokenKind::Else).filter(|_| failure.expects("Else before If")) {
        Some(word) => {
            let span = failure.tokens[word].span.to(failure.tokens[failure.previous()].span);
            SyntaxError::new(span, "this `If` has no `Else`", "it needs a value for when the condition is false")
                .help("add `Else` and a value; `Else SetNull()` gives NULL")
        }
        None => failure
            .error("this rule does not say what to do when it fails", "expected `else`")
            .help("write `condition else \"reason\";` or `condition else set Column = value;`"),
    };
    Some(error.into())
}

pub(super) fn unmatched_bracket(failure: &Failure) -> Option<Finding> {
    const OPEN: &[TokenKind] = &[TokenKind::OpenRound, TokenKind::OpenSquare];
    const CLOSE: &[TokenKind] = &[TokenKind::CloseRound, TokenKind::CloseSquare];
    let Some(open) = failure.unanswered(failure.statement.start..failure.at, OPEN, CLOSE) else {
        let message = format!("this `{}` closes nothing", failure.text(failure.at));
        let is_stray = CLOSE.contains(&failure.found()?) && !failure.expects_value();
        return is_stray.then(|| failure.error(message, "no bracket is open").into());
    };
    if failure.found() == Some(TokenKind::Comma) && failure.kind(open.wrapping_sub(1)) == Some(TokenKind::If) {
        return Some(failure.error("`If` is not a function", "expected `)` and `Then`").help(IF_FORM).into());
    }
    let close = if failure.text(open) == "(" { ")" } else { "]" };
    let ran_on = starts_value(failure.found()) && !failure.starts_line(failure.at);
    let is_closed_later = failure.unanswered(open..failure.statement.end, OPEN, CLOSE).is_none();
    let is_mismatched = failure.found().is_some_and(|found| CLOSE.contains(&found));
    (failure.expects(close) && !ran_on && (is_mismatched || !is_closed_later)).then(|| {
        let message = format!("this `{}` is never closed", failure.text(open));
        let help = match failure.found() {
            Some(_) => format!("add `{close}` before {}", expected::describe_found(failure)),
            None => format!("add `{close}` at the end"),
        };
        SyntaxError::new(failure.tokens[open].span, message, "opened here").help(help).into()
    })
}

pub(super) fn misplaced_word(failure: &Failure) -> Option<Finding> {
    let error = match failure.found()? {
        TokenKind::Not if failure.expects_value() => {
            failure.error("`Not` needs brackets here", "after an operator").help("write `Not(...)`")
        }
        TokenKind::Then | TokenKind::Else if !failure.expects("word") => {
            failure.error(format!("this `{}` has no `If`", failure.text(failure.at)), "no `If` is open").help(IF_FORM)
        }
        _ => return None,
    };
    Some(error.into())
}

pub(super) fn missing_operator(failure: &Failure) -> Option<Finding> {
    if !failure.expects_operator() || !starts_value(failure.found()) {
        return None;
    }
    let touches = failure.gap_before(failure.at) == Some("");
    let help = match failure.kind(failure.previous()) {
        Some(TokenKind::Text) if touches => "text has no escapes; to hold one kind of quote, put it in the other kind",
        Some(TokenKind::Number) if touches => "a name that starts with a digit goes in backticks: `2nd`",
        _ if failure.expects(",") => "put `,` between the values of a list, or `:` to join text",
        _ => "`:` joins text, and a name with spaces goes in backticks",
    };
    let message = format!("expected an operator before {}", expected::describe_found(failure));
    Some(failure.error(message, "a second value in a row").help(help).into())
}

fn starts_value(kind: Option<TokenKind>) -> bool {
    use TokenKind::{If, Number, OpenRound, QuotedName, System, Text, Word};
    matches!(kind, Some(Word | QuotedName | Number | Text | System | If | OpenRound))
}
