//! Sorting, and the stages that depend on order: Sort, Remove Duplicates and Head.

use std::fmt::{self, Display};

use super::outputs::Route;
use super::rows::{Offer, Rows};
use super::script::{Gap, Name, With, list};
use super::{Converted, Converter};
use crate::import::model::{Link, LinkId, Stage};
use crate::import::properties::Property;
use crate::value::{Column, IntType, Type};

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Key {
    pub column: String,
    pub descending: bool,
    pub nocase: bool,
    pub nulls_last: bool,
}

impl Key {
    fn of(property: &Property) -> Self {
        Self {
            column: property.value.clone(),
            descending: ["desc", "dsc"].iter().any(|word| property.details.is("asc-desc", word)),
            nocase: property.details.is("ci-cs", "ci"),
            nulls_last: property.details.iter().any(|detail| detail.name.contains("nulls") && detail.value == "last"),
        }
    }

    /// The key without its direction, for a stage that only compares.
    pub fn unordered(&self) -> String {
        format!("{}{}", Name::of(&self.column), if self.nocase { " nocase" } else { "" })
    }

    /// What to compare for this key, given the column's value.
    pub fn folded(&self, value: String) -> String {
        if self.nocase { format!("UpCase({value})") } else { value }
    }
}

impl Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.descending { " desc" } else { "" };
        let case = if self.nocase { " nocase" } else { "" };
        // DataStage puts NULLs first in either direction, unless it is told otherwise.
        let nulls = match (self.descending, self.nulls_last) {
            (true, false) => " nulls first",
            (false, true) => " nulls last",
            _ => "",
        };
        write!(formatter, "{}{direction}{case}{nulls}", Name::of(&self.column))
    }
}

/// Drops what cannot matter for these rows: letter case in a number, and NULLs where there are none.
fn fitted(mut keys: Vec<Key>, rows: &Rows) -> Vec<Key> {
    for key in &mut keys {
        let Some(column) = rows.column(&key.column) else { continue };
        key.nocase &= column.ty.is_text();
        key.nulls_last = if column.nullable { key.nulls_last } else { key.descending };
    }
    keys
}

/// Whether a Sort stage takes this key to be in order, or in groups, already.
pub fn is_presorted(key: &Property) -> bool {
    key.details.get("sorted-clustered").is_some()
}

/// The keys in the arguments of an operator such as `tsort` or `hash`.
pub fn parse_keys(arguments: &str) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::new();
    let mut words = arguments.split_whitespace();
    while let Some(word) = words.next() {
        match (word, keys.last_mut()) {
            ("-key", _) => {
                keys.extend(words.next().map(|name| Key { column: name.trim_matches('\'').into(), ..Key::default() }))
            }
            ("-desc", Some(key)) => key.descending = true,
            ("-ci", Some(key)) => key.nocase = true,
            ("last", Some(key)) => key.nulls_last = true,
            _ => {}
        }
    }
    keys
}

fn sorted(rows: &Rows, keys: &[Key]) -> Rows {
    Rows { order: keys.to_vec(), ..rows.clone() }
}

fn sort_statement(link: &Name, input: &Rows, keys: &[Key]) -> String {
    format!("sort {link} from {} by {};", input.link, list(keys, ", "))
}

fn distinct_statement(link: &Name, input: &Rows, keys: &[Key], options: &With) -> String {
    format!("distinct {link} from {} by {}{options};", input.link, list(keys.iter().map(Key::unordered), ", "))
}

impl Converter<'_> {
    /// The stage's keys, of which there is at least one.
    pub(super) fn keys(&self, input: &Rows) -> Result<Vec<Key>, Gap> {
        let properties = &self.stage().properties;
        properties.all("key").try_for_each(|key| self.refuse_settings(&key.details, &["ebcdic"]))?;
        if properties.get("collation_sequence").is_some_and(|locale| !locale.eq_ignore_ascii_case("OFF")) {
            return Err(self.no_counterpart("ordering text by a locale"));
        }
        let keys: Vec<_> = properties.all("key").map(Key::of).collect();
        match keys.iter().find(|key| key.column.starts_with('#')) {
            Some(key) => Err(Gap::new("a key given by a parameter", format!("its key is {}", key.column))),
            None if keys.is_empty() => Err(Gap::unfinished("it has no key")),
            None => Ok(fitted(keys, input)),
        }
    }

    /// A sort on a link leaves the link's name to the side that shows it: derivations, or a file.
    pub(super) fn name_unsorted_links(&mut self) {
        for (id, link) in self.design.links.iter().enumerate() {
            let shows_name = |reader: &Stage| reader.kind == Stage::TRANSFORMER || reader.outputs.is_empty();
            let is_sorted = link.receiving.get("Sort").is_some_and(|sort| sort.contains("-key"));
            let name = match is_sorted && self.reader_of(id).is_some_and(shows_name) {
                true => self.helper_link(&link.name, "unsorted"),
                false => self.names[id].clone(),
            };
            self.written_names.push(name);
        }
    }

    pub(super) fn sort_on_link(&mut self, id: LinkId, mut rows: Rows) -> Result<Rows, Gap> {
        let link = &self.design.links[id];
        self.note_partitioner(link);
        if link.receiving.get("Sort").is_some_and(|sort| sort.contains("-ebcdic")) {
            return Err(self.no_counterpart("sorting as EBCDIC"));
        }
        let keys = fitted(parse_keys(link.receiving.get("Sort").unwrap_or_default()), &rows);
        if keys.is_empty() {
            return Ok(rows);
        }
        if link.receiving.values("Sort").chain(link.receiving.values("SortAdv")).any(|flags| flags.contains("-unique"))
        {
            rows = self.distinct_rows(&rows, &keys);
        }
        let name = match self.written_names[id] == self.names[id] {
            true => self.helper_link(&link.name, "sorted"),
            false => self.names[id].clone(),
        };
        self.line(sort_statement(&name, &rows, &keys));
        self.script.blank_line();
        Ok(sorted(&rows, &keys).renamed(name))
    }

    /// Says so if a link's rows were spread over the partitions in a way that changed the stage's result.
    fn note_partitioner(&mut self, link: &Link) {
        let (properties, kind) = (&self.stage().properties, self.stage().kind.as_str());
        let method = link.receiving.get("Part/Col").unwrap_or_default();
        let needs_keys_together =
            matches!(kind, "PxAggregator" | "PxJoin" | "PxMerge" | "PxRemDup" | "PxChangeCapture");
        let parts_keys = matches!(method, "roundrobin" | "random")
            || parse_keys(method).iter().any(|key| !properties.is("key", &key.column));
        if properties.is("Execmode", "seq") {
            return;
        }
        if method == "entire" && kind != "PxLookup" {
            self.note(&format!("DataStage sent all of {} to each partition; xfm has one partition", link.name));
        } else if needs_keys_together && parts_keys && !properties.is("selection", "allkeys") {
            self.note(&format!("DataStage could send one key of {} to several partitions; xfm has one", link.name));
        }
    }

    fn distinct_rows(&mut self, input: &Rows, keys: &[Key]) -> Rows {
        let rows = input.renamed(self.helper_link(&input.link.0, "unique"));
        self.line(distinct_statement(&rows.link, input, keys, &With::default()));
        rows
    }

    fn sorted_rows(&mut self, input: &Rows, keys: &[Key]) -> Rows {
        if input.order.starts_with(keys) {
            return input.clone();
        }
        let name = self.helper_link(&input.link.0, "sorted");
        self.line(sort_statement(&name, input, keys));
        sorted(input, keys).renamed(name)
    }

    /// DataStage sorts by itself before a stage that has keys. xfm needs that sort only if a later stage relies on it.
    pub(super) fn inserted_sort(&mut self, input: Rows, keys: &[Key], output: LinkId) -> Rows {
        let known = input.order.get(..keys.len()).unwrap_or_default();
        let is_in_order = keys.iter().all(|key| known.iter().any(|own| own.column.eq_ignore_ascii_case(&key.column)));
        let is_forbidden =
            self.design.properties.values("AdvancedRuntimeOptions").any(|all| all.contains("-nosortins"));
        if is_in_order || is_forbidden || !self.plan.order_matters[output] {
            return input;
        }
        self.script
            .comment(&format!("DataStage sorted for {}, and a later stage depends on the order.", self.stage().name));
        self.sorted_rows(&input, keys)
    }

    pub(super) fn deliver_sorted(&mut self, input: &Rows, keys: &[Key], output: LinkId) -> Converted {
        self.deliver(&sorted(input, keys), output, |link| sort_statement(link, input, keys))
    }

    pub(super) fn sort_stage(&mut self, input: &Rows) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        let keys = self.keys(input)?;
        let presorted = properties.all("key").take_while(|key| is_presorted(key)).count();
        let is_grouped = properties.all("key").any(|key| key.details.is("sorted-clustered", "clustered"));
        let input = if properties.flag("unique") { self.distinct_rows(input, &keys) } else { input.clone() };
        let only_flags = is_grouped && presorted == keys.len();
        if is_grouped && !only_flags {
            self.note("DataStage left the groups of its first keys in their order; here they are sorted too");
        }

        let flags = [("flagKey", "keyChange", &keys[..]), ("flagCluster", "clusterKeyChange", &keys[..presorted])];
        let flags: Vec<_> = flags.into_iter().filter(|(property, ..)| properties.flag(property)).collect();
        if flags.is_empty() && (only_flags || input.order.starts_with(&keys)) {
            return self.copy(&input);
        }
        if flags.is_empty() {
            return self.deliver_sorted(&input, &keys, output);
        }
        let rows = if only_flags { input } else { self.sorted_rows(&input, &keys) };
        let flags = flags.into_iter().map(|(_, name, keys)| {
            let value = match keys {
                [] => "@INROWNUM = 1".to_owned(),
                _ => format!("FirstRowInGroup({})", list(keys.iter().map(|key| rows.qualified(&key.column)), ", ")),
            };
            let name = self.generated_name(output, name).unwrap_or(name);
            Offer::computed(Column { name: name.to_owned(), ty: Type::Int(IntType::I8), nullable: false }, value)
        });
        let offers = rows.offers_with(flags.collect());
        let mut options = With::default();
        options.text("groups", "runs");
        self.route(&rows, &offers, &[Route { link: output, clause: String::new() }], options)
    }

    pub(super) fn remove_duplicates(&mut self, input: Rows) -> Converted {
        let (keys, output) = (self.keys(&input)?, self.only_output()?);
        let mut options = With::default();
        if self.stage().properties.is("keep", "last") {
            options.text("keep", "last");
        }
        if input.order.len() <= keys.len() && (input.open || input.columns.len() > keys.len()) {
            self.note_partitioning("chose among duplicates by their order");
        }
        let input = self.inserted_sort(input, &keys, output);
        self.deliver(&input, output, |link| distinct_statement(link, &input, &keys, &options))
    }

    pub(super) fn head(&mut self, input: &Rows) -> Converted {
        let (properties, output) = (&self.stage().properties, self.only_output()?);
        if properties.get("period").is_some_and(|period| period != "1") {
            return Err(self.no_counterpart("its period"));
        }
        let count = match properties.flag("all") {
            true => i64::MAX.to_string(),
            false => self.number_property(properties.get("nrecs").unwrap_or("10"))?,
        };
        let mut options = With::default();
        if let Some(skip) = properties.get("skip") {
            options.set("skip", self.number_property(skip)?);
        }
        self.note_partitioning("counted rows");
        self.deliver(input, output, |link| format!("head {link} from {} rows {count}{options};", input.link))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sort_on_a_link_keeps_direction_case_and_nulls() {
        let keys = parse_keys("tsort -key A -cs -asc -nulls last -key B -ci -desc -key C -desc -nulls last");
        assert_eq!(list(keys, ", "), "A nulls last, B desc nocase nulls first, C desc");
    }
}
