//! BASIC's match patterns, such as `3N'-'0A`.
//!
//! One pass, in which each element takes the length that it prefers, settles most texts. For the others a table says
//! from which positions the rest of the pattern can still match, so nothing is ever tried twice.

use std::ops::Range;

use super::{at_least_zero, characters};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Int, Nullable, Prepare, Prepared, Scratch, Text, Truth};
use crate::value::{Fault, FaultKind, quoted};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "Matches",
        native!(matches(text: Nullable<Text>, pattern: Nullable<Prepared<Pattern>>, work: Scratch<Work>) -> Truth),
    )
    .doc(
        "Whether `pattern` covers all of `text`; 0 if either is NULL. Also written `text Matches pattern`. `3N`, `3A` \
         and `3X` are three digits, letters, or characters of any kind. `0N`, `0A` and `0X` (or `...`) are any number \
         of them. Other text stands for itself, and may be quoted. `~` before an element asks for the same length but \
         not that. `UniChar(253)` separates alternatives.",
    )
    .unconfirmed("that unquoted text stands for itself")
    .examples(&[
        (r#"Matches("AB-123", "2A'-'0N")"#, "1"),
        (r#""AB-12x" Matches "2A'-'0N""#, "0"),
        (r#""12x" Matches "~3N""#, "1"),
        (r#""abc" Matches "3N" : UniChar(253) : "3A""#, "1"),
    ]),
    Builtin::new(
        "MatchField",
        native!(match_field(text: Text, pattern: Prepared<Pattern>, element: Int, work: Scratch<Work>) -> Text),
    )
    .doc(
        "The part of `text` that one element of the pattern covers, counting from 1, or \"\" if the pattern does not \
         cover all of it. See `Matches`.",
    )
    .unconfirmed("that `0A` and `0N` take as much as they can, and `0X` as little")
    .examples(&[
        (r#"MatchField("Zoë1984x", "0A0N0X", 2)"#, "1984"),
        (r#"MatchField("a-b-c", "0X'-'0X", 3)"#, "b-c"),
        (r#"MatchField("abc", "2A", 1)"#, ""),
    ]),
];

/// BASIC's value mark, which separates alternatives.
pub const VALUE_MARK: char = '\u{FD}';
/// The most that the length of a text times the length of a pattern may be, when one pass does not settle it.
const MOST_STEPS: usize = 1 << 26;

struct Pattern {
    alternatives: Vec<Vec<Element>>,
}

struct Element {
    shape: Shape,
    negated: bool,
}

enum Shape {
    Exactly(usize, Class),
    AnyNumber(Class),
    Literal(Vec<char>),
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Digit,
    Letter,
    Anything,
}

#[derive(Default)]
struct Work {
    decoded: Vec<char>,
    table: Vec<u32>,
}

impl Prepare for Pattern {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let unclosed = || Fault::invalid(format!("the pattern {} has a quote that is not closed", quoted(text)));
        let alternatives = text.split(VALUE_MARK).map(parse_elements).collect::<Option<_>>().ok_or_else(unclosed)?;
        Ok(Self { alternatives })
    }
}

fn parse_elements(mut rest: &str) -> Option<Vec<Element>> {
    let mut elements = Vec::new();
    while !rest.is_empty() {
        let negation = rest.strip_prefix('~').filter(|after| !after.is_empty());
        let shape;
        (shape, rest) = parse_shape(negation.unwrap_or(rest))?;
        elements.push(Element { shape, negated: negation.is_some() });
    }
    Some(elements)
}

fn parse_shape(text: &str) -> Option<(Shape, &str)> {
    let (literal, rest) = if let Some(quote) = text.chars().next().filter(|first| matches!(first, '\'' | '"')) {
        text[1..].split_once(quote)?
    } else if let Some(code) = parse_code(text) {
        return Some(code);
    } else {
        let starts_element = |&(start, character): &(usize, char)| {
            let within_number = character.is_ascii_digit() && text.as_bytes()[start - 1].is_ascii_digit();
            matches!(character, '\'' | '"' | '~') || !within_number && parse_code(&text[start..]).is_some()
        };
        text.split_at(text.char_indices().skip(1).find(starts_element).map_or(text.len(), |(start, _)| start))
    };
    Some((Shape::Literal(literal.chars().collect()), rest))
}

fn parse_code(text: &str) -> Option<(Shape, &str)> {
    if let Some(rest) = text.strip_prefix("...") {
        return Some((Shape::AnyNumber(Class::Anything), rest));
    }
    let (count, rest) = super::leading_number(text)?;
    let class = match rest.bytes().next()?.to_ascii_uppercase() {
        b'N' => Class::Digit,
        b'A' => Class::Letter,
        b'X' => Class::Anything,
        _ => return None,
    };
    Some((if count == 0 { Shape::AnyNumber(class) } else { Shape::Exactly(count, class) }, &rest[1..]))
}

impl Element {
    /// Whether a character can continue this element's run.
    #[inline]
    fn admits(&self, character: char) -> bool {
        match self.shape {
            Shape::Exactly(_, class) | Shape::AnyNumber(class) => match class {
                Class::Digit => character.is_ascii_digit(),
                Class::Letter => character.is_alphabetic(),
                Class::Anything => true,
            },
            Shape::Literal(_) => false,
        }
    }

    /// How many characters at the start of `rest` it admits, as far as that matters.
    #[inline]
    fn run<C: Copy + Into<char>>(&self, rest: &[C]) -> usize {
        let most = if let Shape::Exactly(count, _) = self.shape { count } else { usize::MAX };
        rest.iter().take(most).take_while(|&&character| self.admits(character.into())).count()
    }

    /// The lengths that it can cover at the start of `rest`.
    #[inline]
    fn lengths<C: Copy + Into<char>>(&self, rest: &[C], run: usize) -> Range<usize> {
        let (length, agrees) = match &self.shape {
            Shape::AnyNumber(_) => return if self.negated { run + 1..rest.len() + 1 } else { 0..run + 1 },
            Shape::Exactly(count, _) => (*count, run >= *count),
            Shape::Literal(literal) => (literal.len(), literal.iter().zip(rest).all(|(&a, &b)| a == b.into())),
        };
        if length <= rest.len() && agrees != self.negated { length..length + 1 } else { 0..0 }
    }

    fn prefers_short(&self) -> bool {
        matches!(self.shape, Shape::AnyNumber(Class::Anything))
    }
}

/// Gives each element the length that it prefers among those whose end `may_end` allows, and returns the characters
/// that element `wanted` covers. The error says whether any element had a choice.
#[inline]
fn walk<C: Copy + Into<char>>(
    elements: &[Element],
    text: &[C],
    wanted: usize,
    may_end: impl Fn(usize, usize) -> bool,
) -> Result<Range<usize>, bool> {
    let (mut start, mut covered, mut had_choice) = (0, 0..0, false);
    for (index, element) in elements.iter().enumerate() {
        let rest = &text[start..];
        let mut lengths = element.lengths(rest, element.run(rest));
        let length = if index + 1 == elements.len() {
            lengths.contains(&rest.len()).then_some(rest.len())
        } else {
            had_choice |= lengths.len() > 1;
            let fits = |length: &usize| may_end(index, start + length);
            if element.prefers_short() { lengths.find(fits) } else { lengths.rfind(fits) }
        };
        let end = start + length.ok_or(had_choice)?;
        if index == wanted {
            covered = start..end;
        }
        start = end;
    }
    if start == text.len() { Ok(covered) } else { Err(false) }
}

/// Fills a row for each element: at each position, from how many positions at or after it the later elements match.
fn fill_table<C: Copy + Into<char>>(elements: &[Element], text: &[C], table: &mut Vec<u32>) -> Result<(), Fault> {
    let width = text.len() + 2;
    let cost = |element: &Element| if let Shape::Literal(literal) = &element.shape { 1 + literal.len() / 8 } else { 1 };
    if width.saturating_mul(elements.iter().map(cost).sum()) > MOST_STEPS {
        let message = format!("a text of {} characters is too long for a pattern of this length", text.len());
        return Err(Fault::new(FaultKind::Limit, message));
    }
    table.clear();
    table.resize(width * elements.len(), 0);
    table[width * (elements.len() - 1)..][..width - 1].fill(1);
    for (index, element) in elements.iter().enumerate().skip(1).rev() {
        let (row, later) = table[width * (index - 1)..].split_at_mut(width);
        let mut run = 0;
        for start in (0..=text.len()).rev() {
            run = if text.get(start).is_some_and(|&character| element.admits(character.into())) { run + 1 } else { 0 };
            let lengths = element.lengths(&text[start..], run);
            row[start] = row[start + 1] + u32::from(later[start + lengths.start] > later[start + lengths.end]);
        }
    }
    Ok(())
}

impl Pattern {
    /// The characters that element `wanted` covers, if the pattern matches.
    #[inline]
    fn cover(&self, text: &str, wanted: usize, work: &mut Work) -> Result<Option<Range<usize>>, Fault> {
        if text.is_ascii() {
            return self.cover_decoded(text.as_bytes(), wanted, &mut work.table);
        }
        work.decoded.clear();
        work.decoded.extend(text.chars());
        self.cover_decoded(&work.decoded, wanted, &mut work.table)
    }

    fn cover_decoded<C: Copy + Into<char>>(
        &self,
        text: &[C],
        wanted: usize,
        table: &mut Vec<u32>,
    ) -> Result<Option<Range<usize>>, Fault> {
        for elements in &self.alternatives {
            let mut covered = walk(elements, text, wanted, |_, _| true);
            if covered == Err(true) {
                fill_table(elements, text, table)?;
                covered = walk(elements, text, wanted, |index, end| {
                    let row = &table[index * (text.len() + 2)..];
                    row[end] > row[end + 1]
                });
            }
            if let Ok(covered) = covered {
                return Ok(Some(covered));
            }
        }
        Ok(None)
    }
}

fn matches(text: Option<&str>, pattern: Option<&Pattern>, work: &mut Work) -> Result<bool, Fault> {
    let (Some(text), Some(pattern)) = (text, pattern) else { return Ok(false) };
    Ok(pattern.cover(text, 0, work)?.is_some())
}

fn match_field<'a>(text: &'a str, pattern: &Pattern, element: i64, work: &mut Work) -> Result<&'a str, Fault> {
    let covered = pattern.cover(text, at_least_zero(element).saturating_sub(1), work)?.unwrap_or(0..0);
    Ok(characters::first(characters::skip(text, covered.start, None), covered.len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Elements, each with the regular expression that means the same.
    const ELEMENTS: &[(&str, &str)] = &[
        ("0X", ".*?"),
        ("0N", "1*"),
        ("0A", "[aé]*"),
        ("2X", ".."),
        ("1N", "1"),
        ("2A", "[aé]{2}"),
        ("'-'", "-"),
        ("'a1'", "a1"),
        ("~2N", "[^1].|.[^1]"),
        ("~'a'", "[^a]"),
    ];

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn elements_cover_what_a_regular_expression_captures(
            elements in prop::collection::vec(prop::sample::select(ELEMENTS), 0..5),
            texts in prop::collection::vec("[aé1-]{0,6}", 30),
        ) {
            let pattern = Pattern::prepare(&String::from_iter(elements.iter().map(|element| element.0))).unwrap();
            let groups = String::from_iter(elements.iter().map(|element| format!("({})", element.1)));
            let (regex, work) = (regex::Regex::new(&format!("^{groups}$")).unwrap(), &mut Work::default());
            for text in &texts {
                let captures = regex.captures(text);
                prop_assert_eq!(matches(Some(text), Some(&pattern), work).unwrap(), captures.is_some());
                for number in 1..=elements.len() {
                    let expected = captures.as_ref().map_or("", |captures| &captures[number]);
                    prop_assert_eq!(match_field(text, &pattern, number as i64, work).unwrap(), expected);
                }
            }
        }
    }

    #[test]
    fn many_open_elements_do_not_backtrack() {
        let pattern = Pattern::prepare(&("0X'a'".repeat(20) + "1N")).unwrap();
        assert_eq!(matches(Some(&"a".repeat(5_000)), Some(&pattern), &mut Work::default()), Ok(false));
    }
}
