//! What a location's text says: the format, the settings after its `?`, and where a password stands.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::flow::Failure;
use crate::formats::TargetSpec;
use crate::formats::header::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    JsonLines,
    Parquet,
    Excel,
    Sqlite,
    Postgres,
    /// One that xfm does not have, and that must not be taken for CSV. It comes with advice.
    Foreign(&'static str),
}

impl Format {
    /// `None` is delimited or fixed-width text.
    pub fn of(location: &str) -> Option<Self> {
        let place = split(location).0.to_ascii_lowercase();
        match scheme(location).as_deref() {
            Some("jsonl") => return Some(Self::JsonLines),
            Some("sqlite") => return Some(Self::Sqlite),
            Some("postgres" | "postgresql") => return Some(Self::Postgres),
            Some(_) => return Some(Self::Foreign("the URLs that xfm knows start with `postgres://` or `sqlite:`")),
            None => {}
        }
        let inner = place.strip_suffix(".gz").or(place.strip_suffix(".zst"));
        let format = match inner.unwrap_or(&place).rsplit_once('.')?.1 {
            "jsonl" | "ndjson" | "json" => return Some(Self::JsonLines),
            "parquet" | "pq" => Self::Parquet,
            "xlsx" | "xlsm" => Self::Excel,
            "sqlite" | "sqlite3" | "db" => Self::Sqlite,
            "xls" | "xlsb" | "ods" => Self::Foreign("xfm's workbooks are .xlsx files"),
            "arrow" | "feather" | "avro" | "orc" | "duckdb" => Self::Foreign("use Parquet in place of this format"),
            _ => return None,
        };
        Some(if inner.is_some() {
            Self::Foreign("only CSV and JSON Lines can be in a compressed file")
        } else {
            format
        })
    }
}

/// What a URL starts with, in lower case. A path has none, even with a drive's letter.
pub fn scheme(location: &str) -> Option<String> {
    let (scheme, rest) = location.split_once(':')?;
    let scheme = scheme.trim_start().to_ascii_lowercase();
    let is_url = scheme.len() > 1 && !scheme.contains('/') && rest.starts_with("//");
    (is_url || ["jsonl", "sqlite", "postgres", "postgresql", "jdbc"].contains(&scheme.as_str())).then_some(scheme)
}

/// The path in `sqlite:PATH` or `jsonl:PATH`, or a path as it is.
pub fn without_scheme(place: &str) -> &str {
    let path = scheme(place).and(place.split_once(':')).map(|(_, path)| path.strip_prefix("//").unwrap_or(path));
    path.unwrap_or(place)
}

/// Whether the data at a location states its own types, so that an undeclared column need not be text.
pub fn is_typed(location: &str) -> bool {
    Format::of(location).is_some()
}

/// The part before the settings, and the settings. A `?` that no `name=` follows belongs to a glob or a password.
fn split(location: &str) -> (&str, &str) {
    let starts_settings = |&mark: &usize| {
        let name = location[mark + 1..].split_once('=').map_or("", |(name, _)| name);
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
    };
    let mark = location.match_indices('?').map(|(mark, _)| mark).find(starts_settings);
    mark.map_or((location, ""), |mark| (&location[..mark], &location[mark + 1..]))
}

/// A location with its `?name=value&...` settings decoded.
pub struct Address<'a> {
    pub place: &'a str,
    pub settings: Vec<(String, String)>,
}

impl<'a> Address<'a> {
    /// Refuses a setting that is not `known`.
    pub fn parse(location: &'a str, known: &[&str]) -> Result<Self, Failure> {
        let (place, settings) = split(location);
        let setting = |pair: &str| {
            let setting = pair.split_once('=').filter(|(name, _)| known.contains(name));
            let setting = setting.and_then(|(name, value)| Some((name.to_owned(), decode(value)?)));
            setting.ok_or_else(|| unknown_setting(location, pair, known))
        };
        let settings = settings.split('&').filter(|pair| !pair.is_empty()).map(setting).collect::<Result<_, _>>()?;
        Ok(Self { place, settings })
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    /// The location's own, or else the script's.
    pub fn mode(&self, spec: &TargetSpec<'_>) -> Option<String> {
        self.setting("mode").or(spec.options.text("mode")).map(fold)
    }
}

/// It names the setting, unless that may be the tail of a password.
fn unknown_setting(location: &str, pair: &str, known: &[&str]) -> Failure {
    let hidden = redact(location);
    let shown = hidden.split_inclusive("password=***").next().unwrap_or_default();
    let failure = Failure::new(match pair.split_once('=') {
        _ if !shown.contains(pair) => format!("{shown} has a setting that cannot be understood"),
        Some((name, _)) if !known.contains(&name) => format!("`{name}` is not a setting of {shown}"),
        _ => format!("the setting `{pair}` of {shown} cannot be understood"),
    });
    match known {
        [] => failure.help("this format takes no settings after `?`"),
        _ => failure.help(format!("it takes {}; in a value, write & as %26 and % as %25", known.join(", "))),
    }
}

/// Undoes a URL's `%20` escapes.
pub fn decode(text: &str) -> Option<String> {
    percent_decode_str(text).decode_utf8().ok().map(Cow::into_owned)
}

/// `text` with the password of every URL in it replaced. Whatever prints a location or a command line goes through this.
pub fn redact(text: &str) -> String {
    replace_passwords(text, |_| 3)
}

/// A location with its password left out, so that the password comes from the environment.
pub fn without_password(location: &str) -> String {
    let hidden = redact(location);
    [(":***@", "@"), ("&password=***", ""), ("?password=***&", "?"), ("?password=***", "")]
        .iter()
        .fold(hidden, |location, (password, rest)| location.replace(password, rest))
}

/// As [`redact`], for the text of a script: every byte keeps its place, so that spans stay true.
pub fn redact_in_place(text: &str) -> String {
    replace_passwords(text, |password| password.len())
}

fn replace_passwords(text: &str, stars: impl Fn(&Range<usize>) -> usize) -> String {
    // A password that was not escaped may hold any character, so all up to the line's last `@` counts as one.
    static PASSWORD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?-u:\w)://[^:/\n"]*:([^\n]*)@|[?&;](?i-u:password)=([^&\n]*)"#).ok());
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    if text.contains("://") || text.contains("password=") {
        for found in PASSWORD.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let Some(password) = found.get(1).or(found.get(2)) else { continue };
            let mut hidden = password.range();
            // That `@` may itself lie in a `password=` setting, whose rest must not show.
            if password.as_str().contains("password=") {
                hidden.end += text[hidden.end..].find(['&', '\n']).unwrap_or(text.len() - hidden.end);
            }
            hidden.start = hidden.start.max(copied);
            shown.push_str(&text[copied..hidden.start]);
            shown.extend(std::iter::repeat_n('*', stars(&hidden)));
            copied = hidden.end.max(copied);
        }
    }
    shown + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_comes_from_the_scheme_or_the_extension() {
        for (location, format) in [
            ("a.csv", None),
            ("-", None),
            ("C://data/a.txt.gz", None),
            ("part-?.PARQUET", Some(Format::Parquet)),
            ("a.jsonl.zst", Some(Format::JsonLines)),
            ("a.xlsx?sheet=Q1.csv", Some(Format::Excel)),
            ("sqlite:a.csv?table=t", Some(Format::Sqlite)),
            ("shop.db", Some(Format::Sqlite)),
            ("postgresql://u@h/d?table=t", Some(Format::Postgres)),
        ] {
            assert_eq!(Format::of(location), format, "{location}");
        }
        for location in ["a.xls", "a.parquet.gz", "mysql://h/d"] {
            assert!(matches!(Format::of(location), Some(Format::Foreign(_))), "{location}");
        }
    }

    #[test]
    fn no_spelling_of_a_password_is_shown() {
        for location in [
            "postgres://ann:secret@host/db?table=t",
            "postgres://ann:se@cr/et?x@host:5432/db",
            "postgres://:secret@host",
            "postgres://host/db?table=t&password=secret&mode=append",
            "postgres://host:5432/db?password=se@cret",
            "postgres://ann:secret@host/db?password=secret",
        ] {
            let shown = redact(location);
            assert!(!shown.contains("se") && !shown.contains("cr"), "{shown}");
            assert_eq!(redact_in_place(location).len(), location.len());
        }
        assert_eq!(redact("postgres://ann:secret@host/db?table=t"), "postgres://ann:***@host/db?table=t");
        assert_eq!(without_password("postgres://ann:a@host?password=b&table=t"), "postgres://ann@host?table=t");
        assert_eq!(redact("postgres://ann@host:5432/db"), "postgres://ann@host:5432/db");
    }

    #[test]
    fn settings_are_decoded_and_checked() {
        let address = Address::parse("sqlite:a.db?table=my%20table", &["table"]).unwrap();
        assert_eq!((address.place, address.setting("table")), ("sqlite:a.db", Some("my table")));
        let refusal = |location| Address::parse(location, &["table", "password"]).err().unwrap().message;
        assert_eq!(refusal("a.db?table=t&mod=append"), "`mod` is not a setting of a.db?table=t&mod=append");
        assert_eq!(refusal("a.db?table=R&D"), "the setting `D` of a.db?table=R&D cannot be understood");
        for location in ["postgres://host?password=a&tail=b", "postgres://ann:a?tail=b@host"] {
            assert!(!refusal(location).contains("tail"), "{location}");
        }
    }
}
