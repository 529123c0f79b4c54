//! Every message, as `marked text | message | help`.

use crate::{SyntaxError, parse_expression, parse_script};

fn check(source: &str, errors: &[SyntaxError], expected: &str) {
    let show = |error: &SyntaxError| {
        let help = error.help.as_ref().map(|help| format!(" | {help}")).unwrap_or_default();
        format!("{} | {}{help}", &source[error.span.range()], error.message)
    };
    assert_eq!(errors.iter().map(show).collect::<Vec<_>>().join("\n"), expected, "{source}");
}

/// A table has a blank line between cases, and `=> ` before each error that a case must give.
fn cases(table: &str) -> impl Iterator<Item = (&str, String)> {
    table.trim_end().split("\n\n").map(|case| {
        let (source, errors) = case.split_once("\n=> ").unwrap();
        (source, errors.replace("\n=> ", "\n"))
    })
}

#[test]
fn mistakes_in_expressions() {
    for (source, expected) in cases(include_str!("expression_mistakes.txt")) {
        check(source, &parse_expression(source).errors, &expected);
    }
}

#[test]
fn mistakes_in_scripts() {
    for (source, expected) in cases(include_str!("script_mistakes.txt")) {
        check(source, &parse_script(source).errors, &expected);
    }
}

#[test]
fn an_empty_expression_asks_for_a_value() {
    check("", &parse_expression("").errors, " | expected a value, found nothing more");
}
