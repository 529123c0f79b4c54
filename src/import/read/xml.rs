//! Reads an XML export, which holds the records of a .dsx, and hands the XML of an .isx to its own reader.

use std::io::BufRead;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::Event;

use super::element::{Element, ElementReader};
use super::escapes::{Escapes, unescape};
use super::records::{self, Record, Section};
use super::{ReadError, pjb};
use crate::import::model::Export;

/// The character set that a document's first bytes declare, unless that is UTF-8.
pub fn declared_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(start).read_event() else { return None };
    let label = declaration.encoding()?.ok()?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).filter(|&encoding| encoding != UTF_8 && encoding.is_ascii_compatible())
}

pub fn read(input: impl BufRead, export: &mut Export) -> Result<(), ReadError> {
    let mut reader = ElementReader::new(input);
    let root = reader.open()?.ok_or(ReadError::NotAnExport)?;
    if root.name.starts_with("DS") && root.name.ends_with("SDO") {
        return pjb::read(root, reader, export);
    }
    if root.name != "DSExport" {
        return Err(ReadError::NotAnExport);
    }
    let mut version = String::new();
    while let Some(element) = reader.open()? {
        let section = match element.name.as_str() {
            "Job" => Section::Job,
            "SharedContainer" => Section::SharedContainer,
            "ParameterSets" => Section::ParameterSets,
            other => {
                if other == "Header" {
                    element.attribute("ServerVersion").clone_into(&mut version);
                }
                reader.skip(&element)?;
                continue;
            }
        };
        records::add(section, &record(&reader.fill(element)?), &version, export);
    }
    Ok(())
}

fn record(element: &Element) -> Record<'_> {
    let fields =
        vec![("Identifier", element.attribute("Identifier").into()), ("OLEType", element.attribute("Type").into())];
    let mut this = Record { fields, children: Vec::new() };
    for child in &element.children {
        let name = child.attribute("Name");
        match child.name.as_str() {
            "Property" => this.fields.push((name, unescape(&child.text, Escapes::HexOnly))),
            "Collection" => this.children.extend(child.children.iter().map(|member| (name, record(member)))),
            _ => this.children.push(("", record(child))),
        }
    }
    this
}
