//! Every option that a script can give in `with (...)`, declared once for the checker, the run and the editor.

use crate::value::{Type, Value};

/// What an option stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Source,
    SourceColumn,
    Target,
    TargetColumn,
    Transformer,
    Output,
    Sort,
    Filter,
    Funnel,
    Distinct,
    Head,
    Generate,
    Join,
    Lookup,
    Group,
    Validate,
    Profile,
    Delta,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    /// A whole number, not negative.
    Count,
    /// Any whole number.
    Integer,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
}

#[derive(Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub places: &'static [Place],
    pub kind: Kind,
    /// Whether it shapes the job, so that the checker must know it: it is then a literal, and not a parameter.
    pub literal: bool,
    pub doc: &'static str,
}

const fn option(name: &'static str, places: &'static [Place], kind: Kind, doc: &'static str) -> Declaration {
    Declaration { name, places, kind, literal: false, doc }
}

const fn literal(name: &'static str, places: &'static [Place], kind: Kind, doc: &'static str) -> Declaration {
    Declaration { name, places, kind, literal: true, doc }
}

const DELTA: &[Place] = &[Place::Delta];
const FILES: &[Place] = &[Place::Source, Place::Target];
const FILES_AND_COLUMNS: &[Place] = &[Place::Source, Place::Target, Place::SourceColumn, Place::TargetColumn];

pub const DECLARATIONS: &[Declaration] = &[
    // Transformers
    literal(
        "nulls",
        &[Place::Transformer],
        Kind::Choice(&["propagate", "legacy"]),
        "`legacy` fails a row that computes with NULL, as DataStage did before 8.5.",
    ),
    literal(
        "lossy",
        &[Place::Transformer],
        Kind::Flag,
        "Cut, wrap, default and drop as DataStage does, and count each kind.",
    ),
    literal(
        "groups",
        &[Place::Transformer],
        Kind::Choice(&["whole", "runs"]),
        "With `runs`, a key may come back, and starts a new group.",
    ),
    option(
        "first_key",
        &[Place::Transformer],
        Kind::Count,
        "The first key that `NextSurrogateKey()` gives; 1 if not set.",
    ),
    option("max_iterations", &[Place::Transformer], Kind::Count, "The most loop passes for one input row."),
    option(
        "abort_after",
        &[Place::Output],
        Kind::Count,
        "Stop the job when this link gets its n-th row; 0 is no limit.",
    ),
    literal(
        "log",
        &[Place::Output],
        Kind::Flag,
        "Warn at the end if this link had rows, as DataStage's Otherwise/Log does.",
    ),
    // Files
    option("delimiter", FILES, Kind::Text, "The character between fields; \"tab\" for a tab, \"\" for whole lines."),
    option("quote", FILES, Kind::Text, "The character around a field that needs it; \"\" for none."),
    option("header", FILES, Kind::Flag, "Whether a line names the columns."),
    option("encoding", FILES, Kind::Text, "The character set, such as \"windows-1252\"."),
    option("null", FILES_AND_COLUMNS, Kind::Text, "The text that means NULL."),
    option("format", FILES_AND_COLUMNS, Kind::Text, "The form of dates and times, in DataStage's tags."),
    option("decimal_mark", FILES_AND_COLUMNS, Kind::Choice(&[".", ","]), "The character before a number's decimals."),
    literal("reject", &[Place::Source], Kind::Text, "The link that takes the lines that cannot be read."),
    literal(
        "file_column",
        &[Place::Source],
        Kind::Text,
        "The name of an added column that holds each row's file name.",
    ),
    option("lossy", &[Place::Source], Kind::Flag, "Cut text to its declared length as DataStage does, and count it."),
    option("date_format", FILES, Kind::Text, "The `format` of every Date column that has none."),
    option("time_format", FILES, Kind::Text, "The `format` of every Time column that has none."),
    option("timestamp_format", FILES, Kind::Text, "The `format` of every Timestamp column that has none."),
    option(
        "blank_lines",
        &[Place::Source],
        Kind::Choice(&["skip", "fit", "rows"]),
        "`rows` reads blank lines and bare delimiters like any line; `fit` does if they have a field for each column.",
    ),
    option("skip", &[Place::Source], Kind::Count, "How many lines to drop at the top of each file."),
    option(
        "width",
        &[Place::SourceColumn, Place::TargetColumn],
        Kind::Count,
        "The column's characters in a fixed-width record. Every column needs one.",
    ),
    option(
        "padded",
        &[Place::Target, Place::TargetColumn],
        Kind::Flag,
        "Write decimals as DataStage does, with a sign's place and leading zeros.",
    ),
    option("quote_all", &[Place::Target], Kind::Flag, "Quote every field that is not NULL."),
    option("line_end", &[Place::Target], Kind::Choice(&["lf", "crlf"]), "What ends each line."),
    option("append", &[Place::Target], Kind::Flag, "Add the rows to those that the file already has."),
    option(
        "spreadsheet",
        &[Place::Target],
        Kind::Flag,
        "Make the file safe to open in a spreadsheet, where text such as `=1+2` would run as a formula.",
    ),
    // Tables
    option("sheet", FILES, Kind::Text, "The sheet of a workbook."),
    option("table", FILES, Kind::Text, "The table of a database; the link's name if not set."),
    option("query", &[Place::Source], Kind::Text, "The SQL that gives the rows. `#Name#` in it is a bound parameter."),
    option(
        "mode",
        &[Place::Target],
        Kind::Choice(&["create", "append", "replace", "upsert"]),
        "What to do with a database table that exists; `create` refuses it.",
    ),
    option("key", &[Place::Target], Kind::Text, "The columns, with commas between them, that identify a table's row."),
    option("scan", &[Place::Source], Kind::Flag, "Take the keys and types of JSON Lines from the whole file."),
    option(
        "compression",
        &[Place::Target],
        Kind::Choice(&["snappy", "zstd", "gzip", "none"]),
        "How a Parquet file is compressed.",
    ),
    // Other stages
    literal("keep", &[Place::Distinct], Kind::Choice(&["first", "last"]), "Which row of each key is kept."),
    option("skip", &[Place::Head], Kind::Count, "How many rows to pass over first."),
    option("step", &[Place::Generate], Kind::Integer, "What is added each time; a negative step counts down."),
    literal("column", &[Place::Generate], Kind::Text, "The name of the column."),
    literal(
        "type",
        &[Place::Join],
        Kind::Choice(&["inner", "left", "right", "full"]),
        "Whose rows are kept without a match.",
    ),
    literal(
        "missing",
        &[Place::Lookup],
        Kind::Choice(&["fail", "null", "drop"]),
        "What happens to a row with no match.",
    ),
    literal(
        "matches",
        &[Place::Lookup],
        Kind::Choice(&["one", "first", "last", "all"]),
        "Which of several matches to take.",
    ),
    literal("reject", &[Place::Lookup], Kind::Text, "The link that takes the rows with no match."),
    literal("keep_rows", &[Place::Group], Kind::Flag, "Keep every row, with its group's results."),
    literal("reject", &[Place::Validate], Kind::Text, "The link that takes the rows that break a rule."),
    option("top", &[Place::Profile], Kind::Count, "How many of the commonest values and patterns to list."),
    literal("compare", DELTA, Kind::Text, "The columns whose change is an edit, with commas between them."),
    literal("keep", DELTA, Kind::Text, "Which of copy, insert, edit and delete to give, with commas between them."),
    literal("code_column", DELTA, Kind::Text, "The name of the column for the code."),
    literal("copy_code", DELTA, Kind::Integer, "The code of an unchanged row."),
    literal("insert_code", DELTA, Kind::Integer, "The code of a new row."),
    literal("delete_code", DELTA, Kind::Integer, "The code of a row that has gone."),
    literal("edit_code", DELTA, Kind::Integer, "The code of a changed row."),
    literal("history", DELTA, Kind::Flag, "Give the next state of a type 2 dimension."),
    literal("surrogate_key", DELTA, Kind::Text, "The dimension's column that numbers its versions."),
    literal("valid_from", DELTA, Kind::Text, "The dimension's column for when a version began."),
    literal("valid_to", DELTA, Kind::Text, "The dimension's column for when a version ended."),
    literal("current_flag", DELTA, Kind::Text, "The dimension's column that marks the current versions."),
    option("current_value", DELTA, Kind::Text, "The flag of a current version."),
    option("expired_value", DELTA, Kind::Text, "The flag of a version that has ended."),
    option("effective", DELTA, Kind::Text, "The date or timestamp of the changes."),
    option("open_end", DELTA, Kind::Text, "The `valid_to` of a current version."),
];

impl Declaration {
    /// The value in the form that [`Options`] holds, or why this option cannot have it.
    pub fn accept(&self, value: &Value) -> Result<Value, String> {
        let whole = || value.convert(Type::BIGINT).ok().filter(|whole| !whole.is_null() && whole.cell().int() >= 0);
        let (accepted, wanted) = match self.kind {
            Kind::Text => (value.convert(Type::TEXT).ok().filter(|text| !text.is_null()), "text".to_owned()),
            Kind::Flag => (whole().filter(|flag| flag.cell().int() <= 1), "true or false".to_owned()),
            Kind::Count => (
                whole().filter(|_| value.ty().scale().is_none_or(|scale| scale == 0)),
                "a whole number, not negative".to_owned(),
            ),
            Kind::Integer => (
                value
                    .convert(Type::BIGINT)
                    .ok()
                    .filter(|whole| !whole.is_null() && value.ty().scale().is_none_or(|scale| scale == 0)),
                "a whole number".to_owned(),
            ),
            Kind::Choice(words) => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(value.text()));
                (word.map(|&word| word.into()), format!("\"{}\"", words.join("\" or \"")))
            }
        };
        accepted.ok_or_else(|| format!("`{}` is {wanted}, not {}", self.name, value.describe()))
    }
}

/// The declaration of the option with this name at this place.
pub fn find(name: &str, place: Place) -> Option<&'static Declaration> {
    at(place).find(|option| option.name.eq_ignore_ascii_case(name))
}

pub fn at(place: Place) -> impl Iterator<Item = &'static Declaration> {
    DECLARATIONS.iter().filter(move |option| option.places.contains(&place))
}

/// The options of one source, target, column or stage, with their values. Each is of its declared kind.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<(&'static str, Value)>);

impl Options {
    pub fn set(&mut self, name: &'static str, value: Value) {
        self.0.retain(|(given, _)| *given != name);
        self.0.push((name, value));
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// Text, or a choice in its declared spelling.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).map(Value::text)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| value.cell().is_true())
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        self.get(name).map(|value| value.cell().int().unsigned_abs())
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name).map(|value| value.cell().int())
    }

    fn get(&self, name: &str) -> Option<&Value> {
        debug_assert!(DECLARATIONS.iter().any(|option| option.name == name), "no option is called {name}");
        self.0.iter().find(|(given, _)| *given == name).map(|(_, value)| value)
    }
}
