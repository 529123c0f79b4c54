//! Respells the parameters of a Cloud Pak node or port as the properties that a .dsx would have.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;

use crate::import::properties::Properties;

/// The parameters that a .dsx keeps together in `SchemaFormat`.
const FILE_FORMAT: &[&str] = &[
    "delim",
    "delim_string",
    "final_delim",
    "final_delim_string",
    "record_delim",
    "record_delim_string",
    "record_length",
    "record_prefix",
    "record_format",
    "quote",
    "null_field",
    "padchar",
    "date_format",
    "time_format",
    "timestamp_format",
    "decimal_separator",
];

/// Text, a number or a truth value as text, since Cloud Pak mixes them. Anything else is "".
pub fn scalar(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Number(_) | Value::Bool(_) => value.to_string().into(),
        _ => "".into(),
    }
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn properties(parameters: &Value) -> Properties {
    let mut properties = Properties::default();
    let mut format = String::new();
    for (name, value) in members(parameters) {
        add_structure(&mut properties, name, value);
        match (name.as_str(), value) {
            (name, Value::String(text)) if FILE_FORMAT.contains(&name) => add_format(&mut format, name, text),
            (name, Value::Array(list)) => list.iter().for_each(|item| add_item(&mut properties, name, item)),
            ("runtime_column_propagation", _) => properties.add("RTColumnProp", &scalar(value)),
            ("TransformerConstraint", _) => properties.add("Constraint", &scalar(value)),
            ("nls_map_name", _) => properties.add("NLSMapName", &scalar(value)),
            ("part_type", _) => properties.add("Part/Col", &scalar(value)),
            (name, _) => properties.add(name, &scalar(value)),
        }
    }
    properties.add("SchemaFormat", &format);
    if properties.flag("perform_sort") || properties.flag("perform_sort_coll") {
        properties.add("Sort", &link_sort(parameters, &properties));
    }
    properties
}

/// Properties hold text alone, so this is all that is left of an object that no reader knows.
fn add_structure(properties: &mut Properties, name: &str, value: &Value) {
    let (mut inside, mut waiting) = (Vec::new(), vec![value]);
    while let Some(value) = waiting.pop() {
        inside.extend(members(value).map(|(name, _)| name.as_str()));
        waiting.extend(members(value).map(|(_, value)| value).chain(items(value)));
    }
    if !inside.is_empty() {
        let mut details = Properties::default();
        details.add("members", &inside.join(" "));
        properties.add_with(Properties::STRUCTURE, name, details);
    }
}

fn add_format(format: &mut String, name: &str, value: &str) {
    let is_bare_text = (name == "null_field" || name.ends_with("_format")) && !value.starts_with(['\'', '"']);
    let _ = match value {
        "" | " " => Ok(()),
        _ if is_bare_text => write!(format, "{name}='{value}', "),
        _ => write!(format, "{name}={value}, "),
    };
}

/// An item of `keyProperties` is an object, or a list of objects, whose member `key` is the value.
fn add_item(properties: &mut Properties, list: &str, item: &Value) {
    let Some(name) = list.strip_suffix("Properties") else { return properties.add(list, &scalar(item)) };
    let mut details = Properties::default();
    members(item).chain(items(item).flat_map(members)).for_each(|(key, value)| details.add(key, &scalar(value)));
    if let Some(value) = details.get(name).map(str::to_owned) {
        properties.add_with(name, &value, details);
    }
}

/// The sort on an input link, as the arguments of `tsort`.
fn link_sort(parameters: &Value, properties: &Properties) -> String {
    let lists = match properties.get("part_coll") {
        Some("part_type") => ["keyColsPart", "keyColsNone", "keyColsColl"],
        Some("coll_type") => ["keyColsColl", "keyColsNone", "keyColsPart"],
        _ => ["keyColsNone", "keyColsPart", "keyColsColl"],
    };
    let keys = lists.iter().map(|list| &parameters[list]).find(|keys| items(keys).next().is_some());
    let mut sort = String::from("tsort");
    for key in keys.into_iter().flat_map(items).filter(|key| scalar(&key["sorting"]) != "false") {
        let [column, case, direction, nulls] = ["keyCol", "ci-cs", "asc-desc", "nulls"].map(|name| scalar(&key[name]));
        let _ = write!(sort, " -key {column} -{case} -{direction} -nulls {nulls}");
    }
    if properties.flag("part_unique") || properties.flag("part_unique_coll") {
        sort.push_str(" -unique");
    }
    sort
}
