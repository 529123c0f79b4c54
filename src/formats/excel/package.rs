//! The zip file around a workbook's sheets. Several links may each write one sheet of it.
//!
//! The parts are written here because `rust_xlsxwriter` cannot store empty text, which would come back as NULL.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::flow::Failure;
use crate::formats::OutputFile;
use crate::formats::header::fold;

pub const XML_START: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
pub const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const MAX_TITLE_CHARACTERS: usize = 31;
/// The number of the first format that a workbook defines itself.
const FIRST_OWN_FORMAT: usize = 164;
/// The style of a header cell. Style 0 is the default, and number formats follow.
pub const HEADER_STYLE: usize = 1;

/// The workbooks of a run, by path.
pub type Workbooks = Vec<(PathBuf, Arc<Mutex<Workbook>>)>;

/// One sheet's XML, compressed into a temporary file as it comes.
pub type SheetPart = ZipWriter<BufWriter<File>>;

pub struct Workbook {
    pub file: OutputFile,
    /// Each sheet's title, and its part once that is complete.
    sheets: Vec<(String, Option<ZipArchive<File>>)>,
    number_formats: Vec<String>,
    /// The sheets of the workbook that this one replaces.
    old_titles: Vec<String>,
}

impl Workbook {
    pub fn new(file: OutputFile, old_titles: Vec<String>) -> Self {
        Self { file, sheets: Vec::new(), number_formats: Vec::new(), old_titles }
    }

    /// Call it once every sheet has been added.
    pub fn check_nothing_is_lost(&mut self) -> Result<(), Failure> {
        self.old_titles.retain(|old| !self.sheets.iter().any(|(title, _)| fold(title) == fold(old)));
        let Some(lost) = self.old_titles.first() else { return Ok(()) };
        let failure = Failure::cannot(
            format_args!("write {}", self.file.name()),
            format_args!("its sheet `{lost}` would be lost"),
        );
        Err(failure.help("xfm writes whole workbooks: name another file, or set `mode = \"replace\"`"))
    }

    /// Gives the sheet's index, and where to write it.
    pub fn add_sheet(&mut self, title: &str) -> Result<(usize, SheetPart), Failure> {
        let cannot = |why: String| Failure::cannot(format_args!("write {}", self.file.name()), why);
        let is_forbidden = |it: char| it.is_control() || r"[]:*?/\".contains(it);
        let fits = (1..=MAX_TITLE_CHARACTERS).contains(&title.encode_utf16().count());
        if !fits || title.contains(is_forbidden) || title.trim_matches('\'') != title {
            let help = r"set `sheet` to at most 31 characters, without [ ] : * ? / \ or an outer '";
            return Err(cannot(format!("`{title}` cannot be the name of a sheet")).help(help));
        }
        if self.sheets.iter().any(|(other, _)| fold(other) == fold(title)) {
            return Err(cannot(format!("two links would both be written to the sheet `{title}`"))
                .help("give each its own `sheet`"));
        }
        self.sheets.push((title.to_owned(), None));
        let start = || {
            let mut part = ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
            part.start_file(format!("xl/worksheets/sheet{}.xml", self.sheets.len()), compressed())?;
            Ok(part)
        };
        Ok((self.sheets.len() - 1, start().map_err(|error| self.file.failure(error))?))
    }

    /// The style that shows a number in this format.
    pub fn style(&mut self, number_format: &str) -> usize {
        let known = self.number_formats.iter().position(|known| known == number_format);
        HEADER_STYLE
            + 1
            + known.unwrap_or_else(|| {
                self.number_formats.push(number_format.to_owned());
                self.number_formats.len() - 1
            })
    }

    /// With the last sheet, the workbook is written.
    pub fn complete_sheet(&mut self, index: usize, part: SheetPart) -> Result<(), Failure> {
        let reopen = || Ok(ZipArchive::new(part.finish()?.into_inner()?)?);
        self.sheets[index].1 = Some(reopen().map_err(|error| self.file.failure(error))?);
        if self.sheets.iter().any(|(_, part)| part.is_none()) {
            return Ok(());
        }
        self.assemble().map_err(|error| self.file.failure(error))?;
        self.file.finish()
    }

    /// A zip file's headers are filled in afterwards, so it is made where seeking is possible.
    fn assemble(&mut self) -> io::Result<()> {
        let mut package = ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
        for (name, xml) in self.fixed_parts() {
            package.start_file(name, compressed())?;
            write!(package, "{XML_START}{xml}")?;
        }
        for part in self.sheets.iter_mut().filter_map(|(_, part)| part.as_mut()) {
            package.raw_copy_file(part.by_index_raw(0)?)?;
        }
        let mut whole = package.finish()?.into_inner()?;
        whole.rewind()?;
        io::copy(&mut whole, &mut self.file).map(drop)
    }

    fn fixed_parts(&self) -> [(&'static str, String); 5] {
        let each_sheet = |xml: &dyn Fn(usize, &str) -> String| -> String {
            self.sheets.iter().zip(1..).map(|((title, _), number)| xml(number, title)).collect()
        };
        let content = |part: &str, kind: &str| {
            format!(r#"<Override PartName="/xl/{part}.xml" ContentType="{CONTENT}.{kind}+xml"/>"#)
        };
        let relation = |id: &str, kind: &str, target: &str| {
            format!(r#"<Relationship Id="{id}" Type="{RELATION}/{kind}" Target="{target}"/>"#)
        };
        let relations =
            |list: String| format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{list}</Relationships>"#);
        let types = [
            format!(r#"<Types xmlns="{PACKAGE}/content-types">"#),
            r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#
                .into(),
            r#"<Default Extension="xml" ContentType="application/xml"/>"#.into(),
            content("workbook", "sheet.main"),
            content("styles", "styles"),
            each_sheet(&|number, _| content(&format!("worksheets/sheet{number}"), "worksheet")),
            "</Types>".into(),
        ];
        let sheets = each_sheet(&|number, title| {
            let mut escaped = Vec::new();
            escape(&mut escaped, title);
            format!(r#"<sheet name="{}" sheetId="{number}" r:id="rId{number}"/>"#, String::from_utf8_lossy(&escaped))
        });
        let parts = each_sheet(&|number, _| {
            relation(&format!("rId{number}"), "worksheet", &format!("worksheets/sheet{number}.xml"))
        });
        let views = "<bookViews><workbookView/></bookViews>";
        [
            ("[Content_Types].xml", types.concat()),
            ("_rels/.rels", relations(relation("rId1", "officeDocument", "xl/workbook.xml"))),
            (
                "xl/workbook.xml",
                format!(r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">{views}<sheets>{sheets}</sheets></workbook>"#),
            ),
            (
                "xl/_rels/workbook.xml.rels",
                relations(parts + &relation(&format!("rId{}", self.sheets.len() + 1), "styles", "styles.xml")),
            ),
            ("xl/styles.xml", self.styles()),
        ]
    }

    fn styles(&self) -> String {
        let style = |format: usize, font: usize, rest: &str| {
            format!(r#"<xf numFmtId="{format}" fontId="{font}" fillId="0" borderId="0"{rest}/>"#)
        };
        let font = |weight: &str| format!(r#"<font>{weight}<sz val="11"/><name val="Calibri"/></font>"#);
        let fill = |pattern: &str| format!(r#"<fill><patternFill patternType="{pattern}"/></fill>"#);
        let list = |tag: &str, items: Vec<String>| match items.len() {
            0 => String::new(),
            count => format!(r#"<{tag} count="{count}">{}</{tag}>"#, items.concat()),
        };
        let formats = || self.number_formats.iter().zip(FIRST_OWN_FORMAT..);
        let mut styles = vec![style(0, 0, r#" xfId="0""#), style(0, 1, r#" xfId="0" applyFont="1""#)];
        styles.extend(formats().map(|(_, number)| style(number, 0, r#" xfId="0" applyNumberFormat="1""#)));
        [
            format!(r#"<styleSheet xmlns="{MAIN}">"#),
            list(
                "numFmts",
                formats()
                    .map(|(code, number)| format!(r#"<numFmt numFmtId="{number}" formatCode="{code}"/>"#))
                    .collect(),
            ),
            list("fonts", vec![font(""), font("<b/>")]),
            list("fills", vec![fill("none"), fill("gray125")]),
            list("borders", vec!["<border><left/><right/><top/><bottom/><diagonal/></border>".into()]),
            list("cellStyleXfs", vec![style(0, 0, "")]),
            list("cellXfs", styles),
            list("cellStyles", vec![r#"<cellStyle name="Normal" xfId="0" builtinId="0"/>"#.into()]),
            "</styleSheet>".into(),
        ]
        .concat()
    }
}

/// With a fixed date, so that the same rows give the same bytes.
fn compressed() -> SimpleFileOptions {
    SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated).compression_level(Some(3))
}

/// Writes text for an XML element or attribute. What XML cannot hold gets Excel's `_x0000_` form.
pub fn escape(out: &mut Vec<u8>, text: &str) {
    let looks_escaped =
        |rest: &[u8]| matches!(rest, [_, b'x', a, b, c, d, ..] if [a, b, c, d].iter().all(|it| it.is_ascii_hexdigit()));
    for (at, character) in text.char_indices() {
        match character {
            '&' => out.extend_from_slice(b"&amp;"),
            '<' => out.extend_from_slice(b"&lt;"),
            '>' => out.extend_from_slice(b"&gt;"),
            '"' => out.extend_from_slice(b"&quot;"),
            '\r' => out.extend_from_slice(b"&#13;"),
            '\t' | '\n' => out.push(character as u8),
            '_' if !looks_escaped(&text.as_bytes()[at..]) => out.push(b'_'),
            // Writing to memory cannot fail.
            '_' | ..' ' | '\u{FFFE}' | '\u{FFFF}' => drop(write!(out, "_x{:04X}_", u32::from(character))),
            _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}
