//! One value out of XML text, in one pass. Only XML's own five entities are expanded, so a document can neither read
//! a file nor grow.

use std::error::Error;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::QName;
use quick_xml::{Reader, XmlVersion};

use super::MOST_PATH_STEPS;
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Nullable, Out, Prepare, Prepared, Scratch, Text};
use crate::value::{Fault, quoted};

pub const BUILTINS: &[Builtin] = &[Builtin::new(
    "XmlValue",
    native!(value(text: Text, path: Prepared<Path>, seen: Scratch<Vec<usize>>, out: Out) -> Nullable<Built>),
)
.doc(
    "The text of the first element or attribute at `path`, such as `/order/line[2]/@sku`. The path starts at the root \
     element, positions count from 1, `*` is any name, and a name without a prefix matches in any namespace. NULL for \
     a path that leads nowhere, and for empty text. The row fails if `text` is not XML. DataStage does not have it.",
)
.examples(&[
    (r#"XmlValue("<a><b>R&amp;D</b><b>HR</b></a>", "/a/b")"#, "R&D"),
    (r#"XmlValue("<a><b id='1'/><b id='2'/></a>", "/a/b[2]/@id")"#, "2"),
    (r#"XmlValue("<a><b/></a>", "/a/c")"#, "NULL"),
    (r#"XmlValue("<a><b>1</b>", "/a/b")"#, "fails"),
])];

struct Path {
    /// Each name, and its position among the siblings of that name.
    elements: Vec<(String, Option<usize>)>,
    attribute: Option<String>,
}

impl Prepare for Path {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let unreadable = || Fault::invalid(format!("{} is not an XML path like /order/line[2]/@sku", quoted(text)));
        parse_path(text).ok_or_else(unreadable)
    }
}

fn parse_path(text: &str) -> Option<Path> {
    let name = |name: &str| {
        let is_name =
            !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_-.:".contains(letter));
        (name == "*" || is_name && !name.starts_with('.')).then(|| name.to_owned())
    };
    let element = |step: &str| match step.split_once('[') {
        Some((step, position)) => {
            Some((name(step)?, Some(position.strip_suffix(']')?.parse().ok().filter(|&n| n > 0)?)))
        }
        None => Some((name(step)?, None)),
    };
    let text = text.strip_prefix('/').unwrap_or(text);
    let (text, attribute) = match text.split_once("/@") {
        Some((text, attribute)) => (text, Some(name(attribute)?)),
        None => (text, None),
    };
    let elements: Vec<_> = text.split('/').map(element).collect::<Option<_>>()?;
    (elements.len() <= MOST_PATH_STEPS).then_some(Path { elements, attribute })
}

fn is_named(name: QName<'_>, wanted: &str) -> bool {
    wanted == "*" || name.as_ref() == wanted || name.local_name().as_ref() == wanted
}

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Follows a path down and up as elements open and close.
struct Search<'a> {
    path: &'a Path,
    /// For the document and each open element that is on the path, how many children had the next step's name.
    seen: &'a mut Vec<usize>,
    depth: usize,
    found: bool,
    out: &'a mut String,
}

impl Search<'_> {
    fn is_in_target(&self) -> bool {
        self.seen.len() > self.path.elements.len() && self.path.attribute.is_none()
    }

    fn open(&mut self, element: &BytesStart<'_>) -> Outcome<()> {
        let level = self.depth;
        self.depth += 1;
        let on_path = !self.found && self.seen.len() == self.depth;
        let step = self.path.elements.get(level).filter(|(name, _)| on_path && is_named(element.name(), name));
        let Some((_, position)) = step else { return Ok(()) };
        self.seen[level] += 1;
        if position.is_some_and(|position| position != self.seen[level]) {
            return Ok(());
        }
        self.seen.push(0);
        self.found = self.is_in_target();
        let Some(wanted) = self.path.attribute.as_ref().filter(|_| self.depth == self.path.elements.len()) else {
            return Ok(());
        };
        for attribute in element.attributes() {
            let attribute = attribute?;
            if !self.found && is_named(attribute.key, wanted) {
                self.out.push_str(&attribute.normalized_value(XmlVersion::Implicit1_0)?);
                self.found = true;
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        self.seen.truncate(self.depth);
        self.depth -= 1;
    }

    fn expand(&mut self, entity: &BytesRef<'_>) -> Outcome<()> {
        match entity.resolve_char_ref()? {
            Some(character) => self.out.push(character),
            None => self.out.push_str(resolve_xml_entity(entity).ok_or("it uses an entity that XML does not define")?),
        }
        Ok(())
    }

    fn read(&mut self, text: &str) -> Outcome<()> {
        let mut reader = Reader::from_str(text);
        loop {
            match reader.read_event()? {
                Event::Start(element) => self.open(&element)?,
                Event::Empty(element) => self.open(&element).map(|()| self.close())?,
                Event::End(_) => self.close(),
                Event::Text(text) if self.is_in_target() => self.out.push_str(&text.xml10_content()),
                Event::CData(text) if self.is_in_target() => self.out.push_str(&text.xml10_content()),
                Event::GeneralRef(entity) if self.is_in_target() => self.expand(&entity)?,
                Event::Text(text) if self.depth == 0 && !text.trim_ascii().is_empty() => {
                    return Err("it has text outside any element".into());
                }
                Event::Eof if self.depth > 0 => return Err("an element is not closed".into()),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

fn value(text: &str, path: &Path, seen: &mut Vec<usize>, out: &mut String) -> Result<Option<()>, Fault> {
    seen.clear();
    seen.push(0);
    let mut search = Search { path, seen, depth: 0, found: false, out };
    search.read(text).map_err(|error| Fault::invalid(format!("{} is not XML: {error}", quoted(text))))?;
    Ok(search.found.then_some(()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str, path: &str) -> Result<Option<String>, Fault> {
        let mut out = String::new();
        Ok(value(text, &Path::prepare(path)?, &mut Vec::new(), &mut out)?.map(|()| out))
    }

    #[test]
    fn the_first_match_in_document_order_gives_all_its_text() {
        let text = "<?xml version='1.0'?>\n<n:a xmlns:n='u'>\
                    <x><b>no</b></x><b/><b><c>1<d>&#50;</d><![CDATA[<]]></c><c>3</c></b></n:a>";
        assert_eq!(at(text, "a/b"), Ok(Some(String::new())));
        assert_eq!(at(text, "/n:a/b/c"), Ok(Some("12<".to_owned())));
        assert_eq!(at(text, "/*/b/c[2]"), Ok(Some("3".to_owned())));
        assert_eq!(at(text, "/a/b[1]/c"), Ok(None));
    }

    #[test]
    fn what_is_not_plain_xml_is_refused() {
        for text in ["<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "</a>", "<a></b>", "plain"] {
            assert!(at(text, "a").is_err(), "{text}");
        }
    }
}
