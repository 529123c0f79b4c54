//! `xfm functions`.

use std::process::ExitCode;

use crate::Error;
use crate::check::{equivalent, fold, suggestion};
use crate::reference::{self, Entry, Section};
use clap::{Args, ValueEnum};

use super::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// A function to describe, or a part of the names to list
    name: Option<String>,
    /// Print a whole page of the reference, as Markdown
    #[arg(long, conflicts_with = "name")]
    page: Option<Page>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Page {
    Builtins,
    Stdlib,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let text = match (&arguments.name, arguments.page) {
        (Some(name), _) => look_up(&reference::sections(), name)?,
        (None, Some(Page::Builtins)) => reference::builtins_page(),
        (None, Some(Page::Stdlib)) => reference::stdlib_page(),
        (None, None) => listing(&reference::sections(), ""),
    };
    terminal::print(text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn look_up(sections: &[Section], name: &str) -> Result<String, Error> {
    let entries = || sections.iter().flat_map(|section| &section.entries);
    let found = entries().find(|entry| entry.is_called(name));
    let text = found.map_or_else(|| listing(sections, &fold(name)), Entry::plain_text);
    if !text.is_empty() {
        return Ok(text);
    }
    let hint = suggestion(name, "", entries().flat_map(|entry| &entry.names).map(String::as_str));
    let hint = equivalent(name)
        .map(|ours| format!("use {ours}"))
        .or(hint)
        .unwrap_or_else(|| "`xfm functions` lists them all".to_owned());
    Err(Error::Usage(format!("there is no function `{name}`; {hint}")))
}

/// By topic, the functions with `part` in one of their names.
fn listing(sections: &[Section], part: &str) -> String {
    let line = |entry: &Entry| match &entry.names[1..] {
        [] => format!("  {}\n", entry.signature),
        aliases => format!("  {}  (also {})\n", entry.signature, aliases.join(", ")),
    };
    let listed = sections.iter().filter_map(|section| {
        let wanted = section.entries.iter().filter(|entry| entry.names.iter().any(|name| fold(name).contains(part)));
        let lines: String = wanted.map(line).collect();
        (!lines.is_empty()).then(|| format!("{}\n{lines}", section.title))
    });
    listed.collect::<Vec<_>>().join("\n")
}
