//! One value out of JSON text. No tree is built, and a number keeps its digits.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{MOST_PATH_STEPS, leading_number};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Nullable, Out, Prepare, Prepared, Text, TextOrBuilt};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] =
    &[Builtin::new("JsonValue", native!(value(text: Text, path: Prepared<Path>, out: Out) -> Nullable<TextOrBuilt>))
        .doc(
            "The value at `path`, such as `$.lines[0].sku` or `$['a.b']`; elements count from 0, and `$.` may be left \
             out. A string loses its quotes and escapes, and any other value is as written. NULL for `null`, for a \
             path that leads nowhere, and for empty text. The row fails if `text` is not JSON. \
             DataStage does not have it.",
        )
        .examples(&[
            (r#"JsonValue('{"lines": [{"price": 1.50}]}', "$.lines[0].price")"#, "1.50"),
            (r#"JsonValue('{"a.b": "Zo\u00eb"}', "$['a.b']")"#, "Zoë"),
            (r#"JsonValue('{"a": [1, 2]}', "a")"#, "[1, 2]"),
            (r#"JsonValue('{"a": [1, 2]}', "a[2]")"#, "NULL"),
            (r#"JsonValue('{"a": 1', "a")"#, "fails"),
        ])];

struct Path(Vec<Step>);

enum Step {
    Member(String),
    Element(usize),
}

impl Prepare for Path {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let unreadable = || Fault::invalid(format!("{} is not a JSON path like $.lines[0].sku", quoted(text)));
        parse_path(text).map(Self).ok_or_else(unreadable)
    }
}

fn parse_path(text: &str) -> Option<Vec<Step>> {
    let mut rest =
        text.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).unwrap_or(text);
    let mut steps = Vec::new();
    while !rest.is_empty() && steps.len() < MOST_PATH_STEPS {
        let step;
        (step, rest) = parse_step(rest)?;
        steps.push(step);
    }
    rest.is_empty().then_some(steps)
}

fn parse_step(text: &str) -> Option<(Step, &str)> {
    let Some(inside) = text.strip_prefix('[') else {
        let text = text.strip_prefix('.').unwrap_or(text);
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        return (!matches!(name, "" | "*")).then(|| (Step::Member(name.to_owned()), rest));
    };
    let (step, rest) = match inside.chars().next()? {
        quote @ ('\'' | '"') => inside[1..].split_once(quote).map(|(name, rest)| (Step::Member(name.to_owned()), rest)),
        _ => leading_number(inside).map(|(index, rest)| (Step::Element(index), rest)),
    }?;
    Some((step, rest.strip_prefix(']')?))
}

/// Reads an object or an array to its end, and gives the part that the step names.
impl<'de> Visitor<'de> for &Step {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some((key, value)) = members.next_entry::<&RawValue, _>()? {
            let key = unquoted(key.get()).map_err(A::Error::custom)?;
            if matches!(self, Step::Member(name) if *name == key) {
                found = Some(value);
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
        let (mut found, mut index) = (None, 0);
        while let Some(value) = elements.next_element()? {
            if matches!(self, Step::Element(wanted) if *wanted == index) {
                found = Some(value);
            }
            index += 1;
        }
        Ok(found)
    }
}

/// The content of a valid string, and any other value as it is.
fn unquoted(json: &str) -> serde_json::Result<Cow<'_, str>> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(content) if content.contains('\\') => serde_json::from_str(json).map(Cow::Owned),
        content => Ok(Cow::Borrowed(content.unwrap_or(json))),
    }
}

fn follow<'a>(mut json: &'a str, steps: &[Step]) -> serde_json::Result<Option<Cow<'a, str>>> {
    let is_container = |json: &str| json.trim_ascii_start().starts_with(['{', '[']);
    if steps.is_empty() || !is_container(json) {
        json = serde_json::from_str::<&RawValue>(json)?.get();
    }
    for step in steps {
        if !is_container(json) {
            return Ok(None);
        }
        let mut reader = serde_json::Deserializer::from_str(json);
        let found = reader.deserialize_any(step)?;
        reader.end()?;
        json = found.map_or("null", RawValue::get);
    }
    (json != "null").then(|| unquoted(json)).transpose()
}

fn value<'a>(text: &'a str, path: &Path, out: &mut String) -> Result<Option<Option<&'a str>>, Fault> {
    if text.trim_ascii().is_empty() {
        return Ok(None);
    }
    let found =
        follow(text, &path.0).map_err(|error| Fault::invalid(format!("{} is not JSON: {error}", quoted(text))))?;
    Ok(found.map(|value| match value {
        Cow::Borrowed(part) => Some(part),
        Cow::Owned(unescaped) => {
            out.push_str(&unescaped);
            None
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_does_not_use_the_stack() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        let steps = parse_path("[0][0]").unwrap();
        assert_eq!(follow(&nested(100_000), &steps).unwrap().unwrap(), nested(99_998));
    }

    #[test]
    fn paths_that_would_select_several_values_are_refused() {
        for path in ["$..a", "$.a[*]", "$.*", "a[-1]", "a[0", "a['b]"] {
            assert!(parse_path(path).is_none(), "{path}");
        }
    }
}
