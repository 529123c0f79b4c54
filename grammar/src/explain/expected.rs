//! The last resort: what could have stood here, boiled down from the parser's list of terminals.

use super::Failure;
use crate::error::SyntaxError;
use crate::token::{TokenKind, classify_word, first_line};

pub(super) fn unexpected(failure: &Failure) -> SyntaxError {
    let found = describe_found(failure);
    let wanted = describe_expected(failure);
    match wanted.split_last() {
        None => failure.error(format!("the expression should end before {found}"), "not part of the expression"),
        Some((last, others)) => {
            let wanted = if others.is_empty() { last.clone() } else { format!("{} or {last}", others.join(", ")) };
            let label = match failure.found() {
                Some(_) => format!("expected {wanted}"),
                None => format!("expected {wanted} after this"),
            };
            failure.error(format!("expected {wanted}, found {found}"), label)
        }
    }
}

/// The words that could be taken as keywords, rather than as names or operators.
pub(super) fn keywords<'s>(failure: &Failure<'s>) -> impl Iterator<Item = &'s str> {
    let any_name = failure.expects("quoted name");
    failure.expected.iter().copied().filter(move |&terminal| match classify_word(terminal) {
        TokenKind::Keyword(_) => !any_name && terminal != "in",
        TokenKind::Then | TokenKind::Else => true,
        _ => false,
    })
}

fn describe_expected(failure: &Failure) -> Vec<String> {
    if failure.expects_value() {
        return vec!["a value".to_owned()];
    }
    let mut wanted = Vec::new();
    if failure.expects("word") {
        wanted.push(if failure.expects("quoted name") { "a name" } else { "a type" }.to_owned());
    }
    for (terminal, words) in [("number", "a number"), ("text", "text in quotes"), ("Not", "`not null`")] {
        wanted.extend(failure.expects(terminal).then(|| words.to_owned()));
    }
    // After an operand, the marks that would go on with the expression are beside the point.
    let marks: &[&str] = match failure.expects_operator() {
        true => &[",", ")", "]", ";", "{"],
        false => &["=", "*", "#", "(", ",", ")", "]", ";", "{", "}"],
    };
    let marks = marks.iter().copied().filter(|mark| failure.expects(mark));
    wanted.extend(keywords(failure).chain(marks).map(|terminal| format!("`{terminal}`")));
    // A long list is mostly optional clauses. What must come in the end says more.
    let is_ending = |choice: &String| ["`=`", "`)`", "`;`", "`{`"].contains(&choice.as_str());
    if wanted.len() > 3 && wanted.iter().any(is_ending) {
        wanted.retain(is_ending);
    }
    wanted
}

pub(super) fn describe_found(failure: &Failure) -> String {
    const LONGEST: usize = 40;
    let text = failure.text(failure.at);
    match failure.found() {
        None => "nothing more".to_owned(),
        Some(TokenKind::Text) => "text".to_owned(),
        Some(_) if text.len() > LONGEST || first_line(text) != text => "a long word".to_owned(),
        Some(TokenKind::QuotedName) => text.to_owned(),
        Some(_) => format!("`{text}`"),
    }
}
