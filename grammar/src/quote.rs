//! Writes any name or string so that the parser reads it back, for programs that write scripts.

use crate::ast::Span;
use crate::token::tokens;
use crate::tree::is_truth;

/// The name as it is if that is a legal name, and otherwise in backticks.
///
/// ```
/// assert_eq!(xfm_grammar::quote_name("Größe"), "Größe");
/// assert_eq!(xfm_grammar::quote_name("Unit Price"), "`Unit Price`");
/// ```
pub fn quote_name(name: &str) -> String {
    let is_one_word =
        tokens(name).next().is_some_and(|token| token.kind.is_name() && token.span == Span::new(0, name.len()));
    match is_one_word && !name.contains('`') && !is_truth(name) {
        true => name.to_owned(),
        false => format!("`{}`", name.replace('`', "``")),
    }
}

/// An expression whose value is `text`.
///
/// It is one literal unless the text holds both kinds of quote or a control character. Then it is
/// a run of `:`, which cannot follow `use` or `unsupported`, and needs brackets next to arithmetic.
///
/// ```
/// assert_eq!(xfm_grammar::quote_text(r#"12" pipe"#), r#"'12" pipe'"#);
/// assert_eq!(xfm_grammar::quote_text("a\tb"), r#""a" : Char(9) : "b""#);
/// ```
pub fn quote_text(text: &str) -> String {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if first.is_ascii_control() {
            pieces.push(format!("Char({})", u32::from(first)));
            rest = &rest[1..];
            continue;
        }
        let reach = |quote| rest.find(|next: char| next == quote || next.is_ascii_control()).unwrap_or(rest.len());
        let (single, double) = (reach('\''), reach('"'));
        let (quote, length) = if single > double { ('\'', single) } else { ('"', double) };
        pieces.push(format!("{quote}{}{quote}", &rest[..length]));
        rest = &rest[length..];
    }
    if pieces.is_empty() { "\"\"".to_owned() } else { pieces.join(" : ") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ast::{Expr, ExprKind};
    use crate::parse_expression;
    use crate::testing::seeded;

    fn value(expression: &Expr) -> String {
        match &expression.kind {
            ExprKind::Text(text) => text.clone(),
            ExprKind::Number(code) => char::from(code.parse::<u8>().unwrap()).to_string(),
            ExprKind::Call { arguments, .. } => value(&arguments[0]),
            ExprKind::Chain { first, rest } => {
                value(first) + &rest.iter().map(|(_, next)| value(next)).collect::<String>()
            }
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn only_names_that_need_backticks_get_them() {
        for name in ["a", "source", "Cat", "$HOME", "名前", "a_1"] {
            assert_eq!(quote_name(name), name);
        }
        for name in ["If", "not", "TRUE", "2nd", "a.b", "a b", " a", "EMP#", ""] {
            assert_eq!(quote_name(name), format!("`{name}`"));
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_name_and_any_text_read_back(text in "[a1 é`'\"\t\n\0“/*.]{0,8}") {
            let name = parse_expression(&quote_name(&text));
            prop_assert_eq!(name.errors, []);
            prop_assert!(matches!(name.expression.kind, ExprKind::Name(name) if name.text == text));
            let literal = parse_expression(&quote_text(&text));
            prop_assert_eq!(literal.errors, []);
            prop_assert_eq!(value(&literal.expression), text);
        }
    }
}
