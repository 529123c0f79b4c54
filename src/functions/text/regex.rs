//! Regular expressions, in the part of ECMAScript's syntax that can be matched without backtracking.

use std::cell::RefCell;

use regex::{CaptureLocations, Regex};

use super::{append, characters};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Int, Out, Prepare, Prepared, Text, TextOrBuilt, Truth};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("RegexMatch", native!(matches_whole(text: Text, pattern: Prepared<Whole>) -> Truth))
        .doc(
            "Whether the regular expression matches all of `text`. The syntax is that of Rust's `regex` crate, which \
             has no look-around and no back-references. `\\d` and `\\w` match only ASCII.",
        )
        .unconfirmed("that the whole text must match, and that DataStage's syntax is ECMAScript's")
        .examples(&[(r#"RegexMatch("AB12", "[A-Z]+\d+")"#, "1"), (r#"RegexMatch("ab", "a|b")"#, "0")]),
    Builtin::new("RegexSearch", native!(search(text: Text, pattern: Prepared<Anywhere>) -> Int))
        .doc("The position, from 0, of the first match, or -1 if there is none.")
        .unconfirmed("the -1")
        .examples(&[(r#"RegexSearch("né 1984", "\d")"#, "3"), (r#"RegexSearch("né", "\d")"#, "-1")]),
    Builtin::new(
        "RegexReplace",
        native!(replace(text: Text, pattern: Prepared<Anywhere>, new: Text, out: Out) -> TextOrBuilt),
    )
    .doc("Replaces every match. In `new`, `$1` to `$99` are groups, `$&` is the match and `$$` is a dollar sign.")
    .unconfirmed("the `$` forms")
    .examples(&[
        (r#"RegexReplace("Hopper, Grace", "(\w+), (\w+)", "$2_$1")"#, "Grace_Hopper"),
        (r#"RegexReplace("5 or 10", "\d+", "$$$&")"#, "$5 or $10"),
    ]),
];

struct Whole(Regex);

struct Anywhere {
    regex: Regex,
    groups: RefCell<CaptureLocations>,
}

impl Prepare for Whole {
    fn prepare(text: &str) -> Result<Self, Fault> {
        // Compiled alone first, or the brackets around it would make `a)(b` valid.
        let alone = compile(text, &translated(text))?;
        compile(text, &format!("^(?:{alone})$")).map(Self)
    }
}

impl Prepare for Anywhere {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let regex = compile(text, &translated(text))?;
        Ok(Self { groups: RefCell::new(regex.capture_locations()), regex })
    }
}

fn compile(written: &str, pattern: &str) -> Result<Regex, Fault> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let reason = error.rsplit("error: ").next().unwrap_or_default();
        Fault::invalid(format!("{} is not a valid regular expression: {reason}", quoted(written)))
    })
}

/// Respells what ECMAScript reads in one way and the crate in another. Its `\d` takes any script's digits, `\<` is
/// the start of a word, and in brackets `[`, `&&` and `~~` combine classes.
fn translated(pattern: &str) -> String {
    let (mut translated, mut characters, mut in_class) = (String::new(), pattern.chars(), false);
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some('d')) => translated.push_str("[[:digit:]]"),
            (_, Some('D')) => translated.push_str("[[:^digit:]]"),
            (_, Some('w')) => translated.push_str("[[:word:]]"),
            (_, Some('W')) => translated.push_str("[[:^word:]]"),
            (_, Some(angle @ ('<' | '>'))) => translated.push(angle),
            ('[', _) if in_class && characters.as_str().starts_with(':') => {
                translated.push('[');
                translated.extend(characters.by_ref().take_while(|&next| next != ']').chain([']']));
            }
            ('[' | '&' | '~', _) if in_class => translated.extend(['\\', character]),
            (_, escaped) => {
                in_class = character == '[' || in_class && character != ']';
                translated.extend([character].into_iter().chain(escaped));
            }
        }
    }
    translated
}

fn matches_whole(text: &str, pattern: &Whole) -> bool {
    pattern.0.is_match(text)
}

fn search(text: &str, pattern: &Anywhere) -> i64 {
    pattern.regex.find(text).map_or(-1, |found| characters::before(text, found.start(), None) as i64)
}

fn replace<'a>(text: &'a str, pattern: &Anywhere, new: &str, out: &mut String) -> Result<Option<&'a str>, Fault> {
    let (mut copied, names_groups) = (None, new.contains('$'));
    for found in pattern.regex.find_iter(text) {
        out.push_str(&text[copied.unwrap_or(0)..found.start()]);
        if names_groups {
            let groups = &mut pattern.groups.borrow_mut();
            pattern.regex.captures_read_at(groups, text, found.start());
            expand(new, text, groups, out)?;
        } else {
            append(out, new)?;
        }
        copied = Some(found.end());
    }
    let Some(copied) = copied else { return Ok(Some(text)) };
    append(out, &text[copied..]).map(|()| None)
}

/// The crate's own expansion would read `$2_` as a group named `2_`.
fn expand(mut new: &str, text: &str, groups: &CaptureLocations, out: &mut String) -> Result<(), Fault> {
    while let Some((plain, rest)) = new.split_once(['$']) {
        let numbered = |digits: usize| {
            let number = rest.get(..digits).filter(|number| !number.starts_with('+'))?.parse().ok()?;
            (number < groups.len()).then_some((number, digits))
        };
        let group = if rest.starts_with('&') { Some((0, 1)) } else { numbered(2).or_else(|| numbered(1)) };
        let (value, used) = match group {
            Some((number, used)) => (groups.get(number).map_or("", |(start, end)| &text[start..end]), used),
            None => ("$", usize::from(rest.starts_with('$'))),
        };
        out.push_str(plain);
        append(out, value)?;
        new = &rest[used..];
    }
    append(out, new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_pattern_is_refused_with_its_reason() {
        let fault = Whole::prepare("a)(b").err().unwrap();
        assert_eq!(fault.message(), r#""a)(b" is not a valid regular expression: unopened group"#);
    }

    #[test]
    fn patterns_are_read_as_ecmascript_reads_them() {
        for (pattern, text, expected) in [
            (r"[\d.]+\\d", r"1.5\d", true),
            (r"[\d.]+\\d", r"١.5\d", false),
            (r"\<a\>", "<a>", true),
            ("[a[]+]", "a[]", true),
            ("[a&&b~~]+", "a&b~", true),
            ("[[:alpha:][]+&&", "a[&&", true),
        ] {
            assert_eq!(matches_whole(text, &Whole::prepare(pattern).unwrap()), expected, "{pattern}");
        }
    }
}
