//! A Sequential File's format as the options of a source or a target. A setting that is not known is a gap.

use super::script::{Gap, With};
use super::settings::{Settings, unquoted};
use crate::import::model::Link;
use crate::import::properties::Properties;
use crate::value::{Column, IntType, Type};

/// Settings that change nothing for text that is read or written by xfm.
const HARMLESS: &[&str] = &["text", "ascii", "fill", "fix_zero", "nofix_zero", "intact", "print_field"];
/// Settings of a generator, which columns keep as they travel through a design.
const FOR_GENERATORS: &[&str] = &["cycle", "random", "alphabet", "nulls", "nullseed", "epoch", "invalids", "zeros"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

pub struct FileFormat {
    pub options: With,
    /// For each column.
    pub columns: Vec<With>,
    /// For each column, whether the format has a text for its NULL.
    pub spells_null: Vec<bool>,
    /// Whether a `Char` column of a delimited file has a pad character of its own.
    pub may_pad: bool,
}

fn gap(name: &str, value: &str) -> Gap {
    let setting = if value.is_empty() { name.to_owned() } else { format!("{name}={value}") };
    Gap::new(format!("the file format setting {name}"), format!("xfm has no counterpart to the format {setting}"))
}

fn is_space(value: &str) -> bool {
    matches!(&*unquoted(value), " " | "space")
}

fn delimiter(name: &str, value: &str) -> Result<String, Gap> {
    let text = match value {
        "none" | "end" => String::new(),
        "tab" => "\t".into(),
        "comma" => ",".into(),
        "null" => "\0".into(),
        quoted => unquoted(quoted),
    };
    if text.chars().count() > 1 { Err(gap(name, value)) } else { Ok(text) }
}

impl FileFormat {
    /// `pin` is the file's own end of `link`, and `columns` are those of the file.
    pub fn of(pin: &Properties, link: &Link, columns: &[Column], direction: Direction) -> Result<Self, Gap> {
        let file = Settings::parse(pin.get("SchemaFormat").unwrap_or_default());
        let own: Vec<_> = columns.iter().map(|column| Settings::parse(link.format_of(&column.name))).collect();
        let given = ["delim", "delim_string"].iter().find_map(|name| Some((*name, file.get(name)?)));
        let between = given.map_or(Ok(",".to_owned()), |(name, value)| delimiter(name, value))?;
        let is_fixed =
            between.is_empty() && (columns.len() > 1 || matches!(columns, [Column { ty: Type::Char(_), .. }]));

        let mut options = With::default();
        match between.as_str() {
            _ if is_fixed => {}
            "," if direction == Direction::Write => {}
            "\t" => drop(options.text("delimiter", "tab")),
            other => drop(options.text("delimiter", other)),
        }
        match file.get("quote").unwrap_or("none") {
            _ if is_fixed => {}
            "double" => {}
            "none" => drop(options.text("quote", "")),
            "single" => drop(options.text("quote", "'")),
            other => drop(options.text("quote", &unquoted(other))),
        }
        for (name, value) in file.iter() {
            file_setting(name, value, &between, direction, &mut options)?;
        }
        // The text for NULL is a plain value in a column that is not nullable.
        let null = file.get("null_field").map(unquoted);
        let is_changed_by_null = |column: &Column| column.ty.is_text() || null.as_deref() != Some("");
        let is_for_some =
            direction == Direction::Read && columns.iter().any(|column| !column.nullable && is_changed_by_null(column));
        if let Some(null) = null.as_deref().filter(|_| !is_for_some) {
            options.text("null", null);
        }
        let has_header = pin.flag("firstLineColumnNames");
        if direction == Direction::Read {
            // DataStage reads by position, and never looks at the names in a header.
            options.set("header", false);
            if has_header {
                options.set("skip", 1);
            }
            options.text("blank_lines", "rows");
            let can_be_too_long = |column: &Column| matches!(column.ty, Type::Char(_) | Type::VarChar(Some(_)));
            if columns.iter().any(can_be_too_long) {
                options.set("lossy", true);
            }
        } else {
            if !has_header {
                options.set("header", false);
            }
            let is_quoted =
                |settings: &Settings| settings.get("quote").or(file.get("quote")).is_some_and(|quote| quote != "none");
            if !is_fixed && !own.is_empty() && own.iter().all(is_quoted) {
                options.set("quote_all", true);
            }
            if columns.iter().any(|column| matches!(column.ty, Type::Decimal(_))) {
                options.set("padded", true);
            }
        }

        let mut format = Self { options, columns: Vec::new(), spells_null: Vec::new(), may_pad: false };
        for (index, (column, settings)) in columns.iter().zip(&own).enumerate() {
            let (is_last, has_own_null) = (index + 1 == columns.len(), settings.get("null_field").is_some());
            let mut options = column_options(column, settings, &between, is_last)?;
            let needs_null = is_for_some && column.nullable && !has_own_null && is_changed_by_null(column);
            if let Some(null) = null.as_deref().filter(|_| needs_null) {
                options.text("null", null);
            }
            if is_fixed {
                options.set("width", width(column, settings)?);
            }
            if let Some(pad) = settings.get("padchar").or(file.get("padchar")).filter(|pad| !is_space(pad)) {
                if is_fixed || settings.get("width").is_some() {
                    return Err(gap("padchar", pad));
                }
                format.may_pad |= matches!(column.ty, Type::Char(_));
            }
            format.columns.push(options);
            format.spells_null.push(has_own_null || null.is_some());
        }
        Ok(format)
    }
}

fn file_setting(name: &str, value: &str, between: &str, direction: Direction, options: &mut With) -> Result<(), Gap> {
    match (name, unquoted(value).as_str()) {
        ("delim" | "delim_string" | "quote" | "null_field" | "padchar", _) | ("final_delim", "end" | "none") => {}
        ("final_delim" | "final_delim_string", text) if direction == Direction::Read && text == between => {}
        ("record_delim" | "record_delim_string", "\n") => {}
        ("record_delim_string", "\r\n") | ("final_delim" | "final_delim_string", "\r") => {
            if direction == Direction::Write {
                options.text("line_end", "crlf");
            }
        }
        ("date_format" | "time_format" | "timestamp_format", text) => drop(options.text(name, text)),
        ("decimal_separator", text @ ("." | ",")) => drop(options.text("decimal_mark", text)),
        _ if HARMLESS.contains(&name) => {}
        _ => return Err(gap(name, value)),
    }
    Ok(())
}

fn column_options(column: &Column, settings: &Settings, between: &str, is_last: bool) -> Result<With, Gap> {
    let mut options = With::default();
    for (name, value) in settings.iter() {
        match (name, unquoted(value).as_str()) {
            ("null_field", _) if !column.nullable => {}
            ("null_field", text) => drop(options.text("null", text)),
            ("date_format" | "time_format" | "timestamp_format", text) if column.ty.is_temporal() => {
                options.text("format", text);
            }
            ("date_format" | "time_format" | "timestamp_format", _) => {}
            ("decimal_separator", text @ ("." | ",")) => drop(options.text("decimal_mark", text)),
            ("delim", _) if delimiter(name, value).is_ok_and(|own| own == between || (is_last && own.is_empty())) => {}
            ("width", _) if between.is_empty() => {}
            ("quote" | "max_width" | "default" | "padchar", _) => {}
            _ if HARMLESS.contains(&name) || FOR_GENERATORS.contains(&name) => {}
            _ => return Err(gap(name, &format!("{value} of the column {}", column.name))),
        }
    }
    Ok(options)
}

/// The width of a column in a file with no delimiters.
fn width(column: &Column, settings: &Settings) -> Result<u32, Gap> {
    let has_format = settings.iter().any(|(name, _)| name.ends_with("_format"));
    let usual = match column.ty {
        Type::Char(length) => Some(length),
        Type::Int(IntType::Bit) => Some(1),
        // A sign and a point.
        Type::Decimal(decimal) => Some(u32::from(decimal.digits()) + 2),
        Type::Date if !has_format => Some(10),
        _ => None,
    };
    settings.get("width").and_then(|width| width.parse().ok()).or(usual).ok_or_else(|| {
        Gap::new(
            "a fixed-width column with no width",
            format!("the file has no delimiter, and {} has no width", column.name),
        )
    })
}
