//! How a file parts and quotes its fields.

use crate::flow::Failure;
use crate::options::Options;
use crate::value::{Column, MAX_TEXT_BYTES, quoted};

/// The delimiters that a header can reveal, the likeliest first.
pub const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// Empty for whole lines and fixed-width records.
    pub delimiter: String,
    pub quote: Option<u8>,
    /// The characters of each field of a fixed-width record. Empty for any other.
    pub widths: Vec<usize>,
    /// Whether spaces before a field are part of the layout, as in `1, Ada, "London"`.
    pub spaced: bool,
}

impl Dialect {
    /// The dialect that the options describe, with a comma if they name no delimiter.
    pub fn new(options: &Options, columns: &[(Column, Options)]) -> Result<Self, Failure> {
        let widths = widths(columns)?;
        let delimiter = match options.text("delimiter") {
            Some(word) if word.eq_ignore_ascii_case("tab") => "\t",
            Some(delimiter) => delimiter,
            None if widths.is_empty() => ",",
            None => "",
        };
        let quote = match options.text("quote").map(str::as_bytes) {
            None => (!delimiter.is_empty()).then_some(b'"'),
            Some([]) => None,
            Some(&[quote]) if quote.is_ascii_punctuation() && !b"+-.:".contains(&quote) => Some(quote),
            Some(_) => {
                let failure =
                    Failure::new(format!("{} cannot be a `quote`", quoted(options.text("quote").unwrap_or(""))));
                return Err(failure.help("give one ASCII sign, such as '\"' or \"'\", or \"\" for none"));
            }
        };
        let is_unfit =
            |it: char| it.is_ascii_alphanumeric() || "\r\n".contains(it) || Some(it) == quote.map(char::from);
        if delimiter.contains(is_unfit) {
            let failure = Failure::new(format!("{} cannot be a `delimiter`", quoted(delimiter)));
            return Err(failure.help("it may hold no letter, digit, quote or line end; for a tab, write \"tab\""));
        }
        if !widths.is_empty() && (!delimiter.is_empty() || quote.is_some()) {
            let failure = Failure::new("fixed-width records have no `delimiter` or `quote`");
            return Err(failure.help("remove that option, or each column's `width`"));
        }
        if widths.is_empty() && delimiter.is_empty() && columns.len() > 1 {
            let failure = Failure::new(format!("`delimiter = \"\"` makes a line one column, not {}", columns.len()));
            return Err(failure.help("for fixed-width records, give every column a `width`"));
        }
        Ok(Self { delimiter: delimiter.to_owned(), quote, widths, spaced: false })
    }

    pub fn with_delimiter(&self, delimiter: &str) -> Self {
        Self { delimiter: delimiter.to_owned(), ..self.clone() }
    }

    /// Whether it is the dialect that xfm writes by default.
    pub fn is_standard(&self) -> bool {
        self.delimiter == "," && self.quote == Some(b'"') && !self.spaced
    }

    pub fn is_fixed_width(&self) -> bool {
        !self.widths.is_empty()
    }

    /// The quote in a form that is quick to compare with: if there is none, a byte that no UTF-8 has.
    pub fn quote_code(&self) -> u8 {
        self.quote.unwrap_or(0xFE)
    }

    /// The bytes between the end of one field and the start of the next.
    pub fn gap(&self) -> usize {
        self.delimiter.len()
    }
}

fn widths(columns: &[(Column, Options)]) -> Result<Vec<usize>, Failure> {
    if columns.iter().all(|(_, options)| options.count("width").is_none()) {
        return Ok(Vec::new());
    }
    let mut room = MAX_TEXT_BYTES as u64;
    let width = |(column, options): &(Column, Options)| match options.count("width") {
        Some(width @ 1..) if width <= room => {
            room -= width;
            Ok(width as usize)
        }
        Some(width) => Err(Failure::new(format!("`{}` cannot have a `width` of {width}", column.name))),
        None => Err(Failure::new(format!("`{}` has no `width`", column.name))
            .help("in a fixed-width record, every column needs one")),
    };
    columns.iter().map(width).collect()
}
