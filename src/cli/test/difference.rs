//! Shows how an output differs from what was expected, also where the eye would not see it.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

const MAX_LINES_SHOWN: usize = 40;
const REASON: &str = "reject_reason";

/// The output as it is to be compared: without its last column, if that is a `reject_reason` which the case leaves out.
pub fn comparable<'a>(actual: &'a [u8], expected: &[u8]) -> Cow<'a, [u8]> {
    let header = |file: &[u8]| {
        String::from_utf8_lossy(file.split(|&byte| byte == b'\n').next().unwrap_or_default())
            .trim_end()
            .replace('"', "")
    };
    let delimiter = header(actual).strip_suffix(REASON).and_then(|before| before.bytes().next_back());
    let Some(delimiter) = delimiter.filter(|_| !header(expected).ends_with(REASON)) else { return actual.into() };

    // xfm wrote this file, so every quote in it is one of a pair.
    let (mut kept, mut last_field, mut quoted) = (Vec::new(), 0, false);
    for &byte in actual {
        quoted ^= byte == b'"';
        if byte == delimiter && !quoted {
            last_field = kept.len();
        } else if byte == b'\n' && !quoted {
            let carriage_return = kept.last().copied().filter(|&last| last == b'\r');
            kept.truncate(last_field);
            kept.extend(carriage_return);
        }
        kept.push(byte);
    }
    kept.into()
}

pub fn describe(name: &str, expected: &[u8], actual: &[u8]) -> String {
    let (expected, actual) = (String::from_utf8_lossy(expected), String::from_utf8_lossy(actual));
    let plain =
        |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end_matches('\n').to_owned();
    if plain(&expected) == plain(&actual) {
        return format!(
            "{name} differs only in its line ends, its last line end or a byte order mark; `xfm test --bless` rewrites it\n"
        );
    }

    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*expected, &*actual);
    let groups = diff.grouped_ops(1);
    let mut changes = groups.iter().flatten().flat_map(|op| diff.iter_changes(op)).peekable();
    let mut text = format!("{name} differs (- expected, + actual)\n");
    if changes.peek().is_some_and(|first| first.old_index().or(first.new_index()) != Some(0)) {
        let _ = writeln!(text, "{:5}   {}", 1, visible(expected.lines().next().unwrap_or_default()));
    }
    for change in changes.by_ref().take(MAX_LINES_SHOWN) {
        let _ = writeln!(
            text,
            "{:5} {} {}",
            change.old_index().or(change.new_index()).unwrap_or(0) + 1,
            change.tag(),
            visible(change.value())
        );
    }
    if let more @ 1.. = changes.filter(|change| change.tag() != ChangeTag::Equal).count() {
        let _ = writeln!(text, "... and {more} more changed lines");
    }
    text
}

/// A line with its control characters, odd spaces and trailing spaces made visible.
fn visible(line: &str) -> String {
    let line = line.strip_suffix('\n').unwrap_or(line);
    let kept = line.trim_end_matches(' ');
    let is_hidden = |character: char| character.is_control() || matches!(character, '\u{a0}' | '\u{feff}' | '\u{200b}');
    let shown = kept.chars().map(|character| {
        if is_hidden(character) { character.escape_default().to_string() } else { character.to_string() }
    });
    shown.collect::<String>() + &"·".repeat(line.len() - kept.len())
}
