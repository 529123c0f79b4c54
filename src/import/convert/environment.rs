//! The engine's `$APT_` variables, which a job sets as parameters, and which no script reads.

use super::script::{Gap, Script, Site};
use crate::import::model::Parameter;

pub const LEGACY_NULLS: &str = "$APT_TRANSFORM_COMPILE_OLD_NULL_HANDLING";

const OFF: &[&str] = &["", "0", "false"];

/// How the names that change results begin, and the values under which a script does as DataStage did.
const CHANGE_RESULTS: &[(&str, &[&str])] = &[
    ("COLLATION_", &["", "off"]),
    ("DATE_CENTURY_BREAK_YEAR", &["", "1900"]),
    ("DATE_", OFF),
    ("DECIMAL_INTERM_PRECISION", &["", "38"]),
    ("DECIMAL_INTERM_ROUND_MODE", &["", "round_inf"]),
    ("DECIMAL_INTERM_SCALE", &["", "10"]),
    ("EXPORT_", OFF),
    ("FINAL_DELIM", OFF),
    ("IMPEXP_", OFF),
    ("IMPORT_", OFF),
    ("NO_SORT_INSERTION", OFF),
    ("PREVIOUS_FINAL_DELIM", OFF),
    ("SORT_INSERTION_CHECK_ONLY", OFF),
    ("STRING_PADCHAR", &["", "0x20", "0x0", "0x00"]),
    ("STRING_", OFF),
    ("TRANSFORM_ABORT_ON_CONVERSION_ERROR", OFF),
];

/// Parts of the names that are for logs, speed and connections.
const CHANGE_NOTHING: &str = "BLOCK_SIZE BUFFER COMBINATION CONFIG_FILE DBNAME DUMP_ FLUSH_COUNT MONITOR MSG_ \
    PATTERN_USES_FILESET PM_ READ_SIZE RECORD_COUNTS STARTUP_ TSORT_ WARNING_THRESHOLD";

pub fn may_change_results(name: &str) -> bool {
    name.strip_prefix("$APT_").is_some_and(|name| !CHANGE_NOTHING.split(' ').any(|part| name.contains(part)))
}

pub fn is_on(parameter: &Parameter) -> bool {
    parameter.default.as_deref().is_some_and(|value| !is_among(OFF, value))
}

fn is_among(values: &[&str], value: &str) -> bool {
    values.iter().any(|known| known.eq_ignore_ascii_case(value.trim()))
}

/// Marks a variable that is known to change results, and notes one that may. It may be a member of a set.
pub fn report(parameter: &Parameter, script: &mut Script) {
    let name = parameter.own_name();
    if !may_change_results(name) {
        return;
    }
    let usual = CHANGE_RESULTS.iter().find(|(start, _)| name["$APT_".len()..].starts_with(start));
    match (parameter.default.as_deref(), usual) {
        (None, _) => script.note("the job", &format!("it sets {name} to a value that is not in the export")),
        (Some(value), Some((_, usual))) if !is_among(usual, value) => {
            let detail = format!("it sets {name} to {value}, which changes results and which xfm does not read");
            script.unsupported(Site::Job, "the job", Gap::new(format!("the variable {name}"), detail));
        }
        (Some(_), None) if is_on(parameter) && name != LEGACY_NULLS => {
            script.note("the job", &format!("it sets {name}, which xfm does not read"));
        }
        _ => {}
    }
}
