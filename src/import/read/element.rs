//! Small XML trees, read one at a time out of a document of any size. No entity is ever fetched or expanded.

use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::{MAX_DESIGN_BYTES, ReadError};

const MAX_NESTING: usize = 64;

#[derive(Debug, Default)]
pub struct Element {
    /// Without its prefix.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn parse(document: &str) -> Result<Self, ReadError> {
        let mut reader = ElementReader::new(document.as_bytes());
        let root = reader.open()?.ok_or(ReadError::NotAnExport)?;
        reader.fill(root)
    }

    /// "" when there is no such attribute.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn named(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// Every element below this one, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut waiting: Vec<_> = self.children.iter().rev().collect();
        std::iter::from_fn(move || waiting.pop().inspect(|next| waiting.extend(next.children.iter().rev())))
    }
}

pub struct ElementReader<R> {
    reader: Reader<R>,
    buffer: Vec<u8>,
}

enum Part {
    Start(Element),
    Text(String),
    End,
    EndOfFile,
}

impl<R: BufRead> ElementReader<R> {
    pub fn new(input: R) -> Self {
        let mut reader = Reader::from_reader(input);
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new() }
    }

    /// The next start tag, or `None` where the enclosing element ends. Follow it with `fill`, `skip` or `open`.
    pub fn open(&mut self) -> Result<Option<Element>, ReadError> {
        loop {
            match self.next()? {
                Part::Start(element) => return Ok(Some(element)),
                Part::Text(_) => {}
                Part::End => return Ok(None),
                Part::EndOfFile => return Err(self.problem("it is cut short")),
            }
        }
    }

    /// Reads the content of the element that was just opened.
    pub fn fill(&mut self, mut element: Element) -> Result<Element, ReadError> {
        let start = self.reader.buffer_position();
        let mut parents = Vec::new();
        while self.reader.buffer_position() - start <= MAX_DESIGN_BYTES {
            match self.next()? {
                Part::Start(_) if parents.len() == MAX_NESTING => return Err(self.problem("it is nested too deeply")),
                Part::Start(child) => parents.push(std::mem::replace(&mut element, child)),
                Part::Text(text) => element.text.push_str(&text),
                Part::End => {
                    let Some(parent) = parents.pop() else { return Ok(element) };
                    let child = std::mem::replace(&mut element, parent);
                    element.children.push(child);
                }
                Part::EndOfFile => return Err(self.problem("it is cut short")),
            }
        }
        Err(ReadError::too_large("a job"))
    }

    /// Passes over the content of the element that was just opened.
    pub fn skip(&mut self, element: &Element) -> Result<(), ReadError> {
        let skipped = self.reader.read_to_end_into(quick_xml::name::QName(&element.name), &mut self.buffer);
        skipped.map(drop).map_err(|error| self.problem(error))
    }

    fn next(&mut self) -> Result<Part, ReadError> {
        self.buffer.clear();
        self.reader.read_event_into(&mut self.buffer).and_then(part).map_err(|error| self.problem(error))
    }

    fn problem(&self, what: impl std::fmt::Display) -> ReadError {
        ReadError::Malformed(format!("its XML is broken at byte {}: {what}", self.reader.buffer_position()))
    }
}

fn part(event: Event) -> quick_xml::Result<Part> {
    Ok(match event {
        Event::Start(start) => Part::Start(opened(&start)?),
        Event::End(_) => Part::End,
        Event::Eof => Part::EndOfFile,
        Event::Text(text) => Part::Text(text.xml10_content().into_owned()),
        Event::CData(text) => Part::Text(text.xml10_content().into_owned()),
        Event::GeneralRef(name) => Part::Text(unescape(&format!("&{};", &*name))?.into_owned()),
        _ => Part::Text(String::new()),
    })
}

fn opened(start: &BytesStart) -> quick_xml::Result<Element> {
    let mut element = Element { name: start.local_name().into_inner().to_owned(), ..Element::default() };
    for attribute in start.attributes().with_checks(false) {
        let attribute = attribute?;
        element.attributes.push((attribute.key.0.to_owned(), unescape(&attribute.value)?.into_owned()));
    }
    Ok(element)
}
