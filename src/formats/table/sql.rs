//! What SQLite and PostgreSQL share: the settings of a source or target, and statements made safely from them.
//!
//! A name reaches a statement only in quotes, and a parameter only as a placeholder.

use super::address::Address;
use super::sink::Written;
use crate::flow::Failure;
use crate::formats::header::fold;
use crate::formats::{SourceSpec, TargetSpec};
use crate::value::{Value, quoted};

pub const SETTINGS: [&str; 4] = ["table", "query", "mode", "key"];

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn list<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// What a source reads.
pub enum Selection {
    Table(String),
    /// With the value of each placeholder.
    Query(String, Vec<Value>),
}

impl Selection {
    /// The location's settings win over the script's options. The table is by default the link's namesake.
    pub fn new(spec: &SourceSpec<'_>, address: &Address<'_>, placeholder: char) -> Result<Self, Failure> {
        let given = match (address.setting("table"), address.setting("query")) {
            (None, None) => (spec.options.text("table"), spec.options.text("query")),
            given => given,
        };
        match given {
            (Some(_), Some(_)) => Err(Failure::new(format!("`{}` has both a `table` and a `query`", spec.link))),
            (None, Some(query)) => bind(query, spec.parameters, placeholder),
            (table, None) => Ok(Self::Table(table.unwrap_or(spec.link).to_owned())),
        }
    }

    /// How messages name it.
    pub fn name(&self, database: &str) -> String {
        match self {
            Self::Table(table) => format!("{database}?table={table}"),
            Self::Query(..) => format!("{database} (query)"),
        }
    }
}

/// Turns each `#Name#` into a placeholder, and drops a final semicolon. One in a text literal is joined to the rest.
fn bind(query: &str, parameters: &[(String, Value)], placeholder: char) -> Result<Selection, Failure> {
    let parameter_at = |text: &str| {
        let name = text.strip_prefix('#')?.split_once('#')?.0;
        let (_, value) = parameters.iter().find(|(known, _)| fold(known) == name.to_lowercase())?;
        Some((name.len() + 2, value))
    };
    let next_parameter =
        |text: &str| text.match_indices('#').find_map(|(at, _)| Some((at, parameter_at(&text[at..])?)));
    let mut values = Vec::new();
    let mut place = |value: Value| {
        values.push(value);
        format!("{placeholder}{}", values.len())
    };
    let (mut sql, mut rest) = (String::new(), query);
    while !rest.is_empty() {
        let parameter = parameter_at(rest);
        let length = parameter.map_or_else(|| token_length(rest, &sql), |(length, _)| length);
        let (token, after) = rest.split_at(length);
        rest = after;
        match (parameter, token.strip_prefix('\'').and_then(|text| text.strip_suffix('\''))) {
            (Some((_, value)), _) => sql += &place(value.clone()),
            _ if token.starts_with("--") || token.starts_with("/*") => sql.push(' '),
            _ if next_parameter(token).is_none() => sql += token,
            (_, Some(mut text)) => {
                check_plain_literal(&sql, token)?;
                let mut parts = Vec::new();
                while let Some((at, (length, value))) = next_parameter(text) {
                    parts.extend((at > 0).then(|| format!("'{}'", &text[..at])));
                    parts.push(place(value.to_string().as_str().into()));
                    text = &text[at + length..];
                }
                parts.extend((!text.is_empty()).then(|| format!("'{text}'")));
                sql += &format!("({})", parts.join(" || "));
            }
            (_, None) => {
                let failure = Failure::new(format!("a parameter cannot stand inside {token} in a query"));
                return Err(failure.help("a parameter is a value; to choose a table with one, use the option `table`"));
            }
        }
    }
    Ok(Selection::Query(sql.trim_end_matches(|it: char| it == ';' || it.is_whitespace()).to_owned(), values))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The word that `sql` ends with, which may be empty.
fn last_word(sql: &str) -> &str {
    &sql[sql.trim_end_matches(is_in_word).len()..]
}

/// Refuses a literal with a parameter in it if what stands `before` it allows only a constant there.
fn check_plain_literal(before: &str, literal: &str) -> Result<(), Failure> {
    const TYPES: &str = "interval date time timetz timestamp timestamptz numeric decimal integer int bigint boolean \
                         text varchar uuid json jsonb inet money";
    let is_among = |words: &str, word: &str| words.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let (prefix, word) = (last_word(before.strip_suffix('&').unwrap_or(before)), last_word(before.trim_end()));
    let (start, help) = if is_among("e b x n u", prefix) {
        let start = &before[before.len() - prefix.len() - usize::from(before.ends_with('&'))..];
        (start.to_owned(), format!("join the parameter to the rest with ||, as in {start}'…' || #Name#"))
    } else if is_among(TYPES, word) {
        (format!("{word} "), format!("write CAST({literal} AS {word})"))
    } else {
        return Ok(());
    };
    Err(Failure::new(format!("a parameter cannot stand inside {start}{literal} in a query")).help(help))
}

/// The length of the literal, quoted name or comment at the start of `sql`, or else of its first character.
fn token_length(sql: &str, before: &str) -> usize {
    let through = |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    match sql.as_bytes() {
        [b'\'', ..] if last_word(before).eq_ignore_ascii_case("e") => {
            let mut end = 1;
            loop {
                match sql.as_bytes()[end..] {
                    [] => break end,
                    [b'\\', _, ..] | [b'\'', b'\'', ..] => end += 2,
                    [b'\'', ..] => break end + 1,
                    _ => end += 1,
                }
            }
        }
        [b'\'' | b'"' | b'`', ..] => {
            let (quote, mut end) = (&sql[..1], 0);
            while sql[end..].starts_with(quote) {
                end = through(end + 1, quote);
            }
            end
        }
        [b'-', b'-', ..] => through(2, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'$', ..] if last_word(before).is_empty() => match sql[1..].split_once('$') {
            Some((tag, _)) if tag.chars().all(is_in_word) => through(tag.len() + 2, &sql[..tag.len() + 2]),
            _ => 1,
        },
        _ => sql.chars().next().map_or(0, char::len_utf8),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Create,
    Append,
    Replace,
    Upsert,
}

/// What a target writes.
pub struct Load {
    /// How messages name the table.
    pub name: String,
    pub table: String,
    pub mode: Mode,
    pub columns: Vec<Written>,
    /// Indexes of columns.
    pub key: Vec<usize>,
}

impl Load {
    pub fn new(
        spec: &TargetSpec<'_>,
        address: &Address<'_>,
        database: &str,
        columns: Vec<Written>,
    ) -> Result<Self, Failure> {
        let given = |name| address.setting(name).or(spec.options.text(name));
        let table = given("table").unwrap_or(spec.link).to_owned();
        let name = Selection::Table(table.clone()).name(database);
        let cannot = |why: &str| Failure::cannot(format_args!("write {name}"), why);
        if address.setting("query").is_some() {
            return Err(cannot("only a source can have a `query`"));
        }
        let mode = match address.mode(spec).as_deref() {
            None if spec.options.flag("append") == Some(true) => Mode::Append,
            None | Some("create") => Mode::Create,
            Some("append") => Mode::Append,
            Some("replace") => Mode::Replace,
            Some("upsert") => Mode::Upsert,
            Some(other) => {
                return Err(
                    cannot(&format!("{} is not a mode", quoted(other))).help("use create, append, replace or upsert")
                );
            }
        };
        let index_of = |key: &str| {
            let index = columns.iter().position(|written| fold(&written.column.name) == fold(key));
            index.ok_or_else(|| cannot(&format!("its key `{}` is not a column of `{}`", key.trim(), spec.link)))
        };
        let key: Vec<_> =
            given("key").into_iter().flat_map(|key| key.split(',')).map(index_of).collect::<Result<_, _>>()?;
        if mode == Mode::Upsert && key.is_empty() {
            return Err(cannot("an upsert needs a key").help("name its columns, as in `key = \"Id, Day\"`"));
        }
        Ok(Self { name, table, mode, columns, key })
    }

    pub fn cannot(&self, why: impl std::fmt::Display) -> Failure {
        Failure::cannot(format_args!("write {}", self.name), why)
    }

    /// Notes that this load has its table. The rows of two links would be mixed in no fixed order.
    pub fn claim(&self, identity: String, claimed: &mut Vec<String>) -> Result<(), Failure> {
        if claimed.contains(&identity) {
            return Err(self.cannot("two links would both be written to it").help("combine them with `funnel`"));
        }
        claimed.push(identity);
        Ok(())
    }

    /// Whether the load makes its table, given whether there is one.
    pub fn creates(&self, exists: bool) -> Result<bool, Failure> {
        if exists && self.mode == Mode::Create {
            return Err(self.cannot("the table already exists").help("set `mode` to append, replace or upsert"));
        }
        Ok(!exists || self.mode == Mode::Replace)
    }

    /// The index, among the names of an existing table's columns, of each column that is written.
    pub fn locate(&self, existing: &[&str]) -> Result<Vec<usize>, Failure> {
        let locate = |written: &Written| {
            let name = &written.column.name;
            let index = existing.iter().position(|other| other == name);
            index.or_else(|| existing.iter().position(|other| fold(other) == fold(name))).ok_or_else(|| {
                let failure = self.cannot(format_args!("the table has no column `{name}`"));
                failure.help(format!("its columns are {}", list(existing, |name| format!("`{name}`"))))
            })
        };
        self.columns.iter().map(locate).collect()
    }

    /// The columns of a new table, without its key.
    pub fn definitions(&self, type_name: impl Fn(crate::value::Type) -> String) -> String {
        list(self.columns.iter().enumerate(), |(index, Written { column, .. })| {
            let required = !column.nullable || self.key.contains(&index);
            format!("{} {}{}", quote(&column.name), type_name(column.ty), if required { " NOT NULL" } else { "" })
        })
    }

    /// The key's columns, given the quoted name of each column.
    pub fn key_list(&self, names: &[String]) -> String {
        list(&self.key, |&index| names[index].clone())
    }

    /// What follows an INSERT, given the quoted name of each column.
    pub fn on_conflict(&self, names: &[String]) -> String {
        match self.updates(names, "excluded") {
            _ if self.mode != Mode::Upsert => String::new(),
            none if none.is_empty() => format!("ON CONFLICT ({}) DO NOTHING", self.key_list(names)),
            updates => format!("ON CONFLICT ({}) DO UPDATE SET {updates}", self.key_list(names)),
        }
    }

    /// Whether this is an upsert of only some of a table's columns. An INSERT is checked as a new row before its key is
    /// looked for, so such an upsert takes [`Self::update_then_insert`].
    pub fn is_partial_upsert(&self, table_columns: usize) -> bool {
        self.mode == Mode::Upsert && self.columns.len() < table_columns
    }

    /// The statements that upsert the `rows` of a query, in which no key stands twice. `starts` are those of an UPDATE
    /// and of an INSERT, up to its rows.
    pub fn update_then_insert(&self, table: &str, names: &[String], starts: [&str; 2], rows: &str) -> Vec<String> {
        let ([update, insert], incoming) = (starts, format!("({rows}) AS incoming"));
        let same_key = self.key.iter().map(|&index| format!("stored.{0} = incoming.{0}", names[index]));
        let same_key = same_key.collect::<Vec<_>>().join(" AND ");
        let updates = self.updates(names, "incoming");
        let update = format!("{update} {table} AS stored SET {updates} FROM {incoming} WHERE {same_key}");
        let insert = format!(
            "{insert} SELECT * FROM {incoming} WHERE NOT EXISTS (SELECT 1 FROM {table} AS stored WHERE {same_key}) {}",
            self.on_conflict(names)
        );
        if updates.is_empty() { vec![insert] } else { vec![update, insert] }
    }

    /// Sets each column outside the key to that of `row`.
    fn updates(&self, names: &[String], row: &str) -> String {
        let others = (0..names.len()).filter(|index| !self.key.contains(index));
        list(others, |index| format!("{0} = {row}.{0}", names[index]))
    }

    /// Refuses a NULL in an upsert's key. It would match no row, so that each run would add the row again.
    pub fn check_key(&self, row: &[crate::value::Cell]) -> Result<(), Failure> {
        match self.key.iter().map(|&index| &self.columns[index]).find(|key| row[key.position].is_null()) {
            Some(key) if self.mode == Mode::Upsert => {
                Err(key.refuse(row, format!("a key of {} cannot be NULL", self.name)))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(query: &str) -> Result<(String, Vec<String>), Failure> {
        let parameters = [("Name".to_owned(), Value::from("O'Brien")), ("N".to_owned(), Value::from(7))];
        match bind(query, &parameters, '$')? {
            Selection::Query(sql, values) => Ok((sql, values.iter().map(Value::to_string).collect())),
            Selection::Table(_) => unreachable!(),
        }
    }

    #[test]
    fn parameters_become_placeholders() {
        for (query, sql, values) in [
            ("select 1 # 2 where n > #n#; ", "select 1 # 2 where n > $1", &["7"][..]),
            ("a = '#Name#' -- #N#\n", "a = ($1)", &["O'Brien"]),
            ("like 'it''s #Name#%' /* ' */ or #N#", "like ('it''s ' || $1 || '%')   or $2", &["O'Brien", "7"]),
            ("'#other# -- ;'", "'#other# -- ;'", &[]),
        ] {
            let (got_sql, got_values) = bound(query).unwrap();
            assert_eq!((got_sql.as_str(), got_values), (sql, values.iter().map(|it| it.to_string()).collect()));
        }
    }

    #[test]
    fn a_parameter_is_refused_where_only_a_constant_can_stand() {
        for inside in ["\"#Name#\"", "interval '#N# days'", "DATE '#N#'", r"E'\'#Name#'", "U&'#N#'", "$a$ #N# $a$"] {
            let message = bound(&format!("select {inside}")).unwrap_err().message;
            assert_eq!(message, format!("a parameter cannot stand inside {inside} in a query"));
        }
        assert_eq!(bound(r"E'\'' || #N# like'#N#'").unwrap().0, r"E'\'' || $1 like($2)");
    }
}
