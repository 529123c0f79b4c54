//! Respells the Filter stage's SQL-like `where` clauses as expressions.
//!
//! The two languages agree on comparisons and on `and`, `or` and `not`, so only names, parameters, `is`, `like`
//! and `between` change.

use xfm_grammar::{quote_name, quote_text, tokens};

use crate::import::expression::{Piece, interpolated, pieces};

/// `link` goes before each column's name. The error says what could not be converted.
pub fn translate(clause: &str, link: &str) -> Result<String, String> {
    if matches!(pieces(clause).as_slice(), [Piece::Parameter(_)]) {
        return Err("a parameter gives the whole clause".into());
    }
    let mut reader = Reader { words: tokens(clause).map(|token| &clause[token.span.range()]).collect(), link };
    reader.words.reverse();
    let mut parts = Vec::new();
    while let Some(&word) = reader.words.last() {
        let joint = [("and", "And"), ("or", "Or"), ("not", "Not"), ("(", "("), (")", ")")];
        match joint.iter().find(|(own, _)| own.eq_ignore_ascii_case(word)) {
            Some((_, spelling)) => parts.extend(reader.words.pop().map(|_| (*spelling).to_owned())),
            // The lexer takes `not (` for one token.
            None if word.ends_with('(') => parts.extend(reader.words.pop().map(|_| "Not(".to_owned())),
            None => parts.push(reader.test()?),
        }
    }
    Ok(parts.join(" "))
}

struct Reader<'a> {
    /// Those not yet read, last first.
    words: Vec<&'a str>,
    link: &'a str,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<&'a str, String> {
        self.words.pop().ok_or_else(|| "it ends too soon".into())
    }

    fn accept(&mut self, word: &str) -> bool {
        self.words.pop_if(|next| next.eq_ignore_ascii_case(word)).is_some()
    }

    fn test(&mut self) -> Result<String, String> {
        let subject = self.operand()?;
        let is = self.accept("is");
        let is_negated = self.accept("not");
        let test = if is && self.accept("null") {
            return Ok(format!("{}({subject})", if is_negated { "IsNotNull" } else { "IsNull" }));
        } else if is {
            format!("{subject} = {}", self.operand()?)
        } else if self.accept("between") {
            let low = self.operand()?;
            self.accept("and");
            format!("({subject} >= {low} And {subject} <= {})", self.operand()?)
        } else if self.accept("like") {
            like(&subject, self.next()?)?
        } else if let Some(operator) = self.words.pop_if(|next| next.starts_with(['=', '<', '>', '!'])) {
            format!("{subject} {operator} {}", self.operand()?)
        } else {
            subject
        };
        Ok(if is_negated { format!("Not({test})") } else { test })
    }

    fn operand(&mut self) -> Result<String, String> {
        let word = self.next()?;
        Ok(match word {
            "#" => {
                let name: String = std::iter::from_fn(|| self.words.pop().filter(|word| *word != "#")).collect();
                interpolated(&format!("#{name}#"))
            }
            "-" | "+" => format!("{word}{}", self.next()?),
            _ if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') => word.to_owned(),
            _ if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") => word.to_owned(),
            _ if crate::import::expression::is_word(word) => format!("{}.{}", self.link, quote_name(word)),
            _ => interpolated(literal(word)?),
        })
    }
}

fn literal(word: &str) -> Result<&str, String> {
    let inner = ['\'', '"'].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
    inner.ok_or_else(|| format!("`{word}` is not expected"))
}

/// IBM describes the pattern both as SQL's and as a regular expression, so only what cannot be the latter converts.
fn like(subject: &str, pattern: &str) -> Result<String, String> {
    let pattern = literal(pattern)?;
    if pattern.contains(['*', '?', '[', '^', '$', '\\', '|', '#']) {
        return Err("its `like` pattern may be a regular expression".into());
    }
    if !pattern.contains(['%', '_']) {
        return Ok(format!("{subject} = {}", quote_text(pattern)));
    }
    Ok(format!("RegexMatch({subject}, {})", quote_text(&regex::escape(pattern).replace('%', ".*").replace('_', "."))))
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn each_kind_of_test_is_respelled() {
        for (clause, expression) in [
            ("A > -1 AND b<>'x'", r#"x.A > -1 And x.b <> "x""#),
            ("not (A is null) or B IS NOT NULL", "Not( IsNull(x.A) ) Or IsNotNull(x.B)"),
            ("A not between 1 and #S.Top#", "Not((x.A >= 1 And x.A <= #S.Top#))"),
            ("A like 'a.%' and B like \"c\"", r#"RegexMatch(x.A, "a\..*") And x.B = "c""#),
            ("A = '#Day#'", "x.A = #Day#"),
        ] {
            assert_eq!(translate(clause, "x").unwrap().replace("Not (", "Not("), expression);
        }
    }

    #[test]
    fn what_is_unsure_is_refused() {
        for clause in ["#Clause#", "A like '^a.*'", "A =", "A = 1; target"] {
            assert!(translate(clause, "x").is_err(), "{clause}");
        }
    }
}
