//! A finished trace, and its two layouts.

use std::fmt::{self, Write};

use super::plan::Plan;
use super::record::{Entry, Line, Step};
use crate::Error;
use crate::inspect::columns::{Align, aligned};

/// A line for each row and each pass of its loop. It displays as a table.
#[derive(Debug)]
pub struct Trace {
    headings: Vec<(String, Align)>,
    lines: Vec<Vec<String>>,
    notes: Vec<String>,
    /// What stopped the job before the trace was complete.
    pub error: Option<Error>,
}

impl Trace {
    pub(super) fn new(plan: &Plan, lines: &[Line], rows_seen: u64, is_cut: bool, error: Option<Error>) -> Self {
        let has_file_lines = lines.iter().any(|line| line.file_line > 0);
        let places = [("row", true), ("pass", plan.has_loop), ("line", has_file_lines)];
        let mut headings: Vec<_> = places
            .iter()
            .filter(|(_, is_shown)| *is_shown)
            .map(|(name, _)| ((*name).to_owned(), Align::Right))
            .collect();
        headings.extend(
            plan.headings.iter().map(|it| (it.name.clone(), if it.is_number { Align::Right } else { Align::Left })),
        );
        headings.push(("written to".to_owned(), Align::Left));

        let cells = |line: &Line| {
            let number = |number: u64| if number == 0 { String::new() } else { number.to_string() };
            let own = match line.step {
                Step::Inherited => ["before".to_owned(), String::new(), String::new()],
                Step::Row => [number(line.row), String::new(), number(line.file_line)],
                Step::Pass(pass) => [number(line.row), number(pass), number(line.file_line)],
            };
            let own = own.into_iter().zip(places).filter(|(_, (_, is_shown))| *is_shown).map(|(cell, _)| cell);
            own.chain(line.entries.iter().map(Entry::text)).chain([outcome(line, plan)]).collect()
        };

        let mut notes = plan.notes.clone();
        if lines.is_empty() {
            notes = vec![match plan.condition {
                Some(_) if rows_seen >= *plan.request.rows.start() => "no row meets the condition".to_owned(),
                _ => format!("there is no row to show: the transformer got {rows_seen}"),
            }];
        }
        if is_cut {
            notes.push("more would follow: choose rows with --rows or --where, or raise --limit".to_owned());
        }
        Self { headings, lines: lines.iter().map(cells).collect(), notes, error }
    }

    /// The trace with a block for each line and a line for each value, which suits many variables.
    pub fn vertical(&self) -> String {
        let mut text = String::new();
        for line in &self.lines {
            let filled = self.headings.iter().zip(line).filter(|(_, cell)| !cell.is_empty());
            let pairs: Vec<_> = filled.map(|((name, _), cell)| vec![name.clone(), cell.clone()]).collect();
            let _ = writeln!(text, "{}", aligned(&pairs, &[Align::Left; 2]));
        }
        self.notes.iter().for_each(|note| _ = writeln!(text, "note: {note}"));
        text
    }
}

fn outcome(line: &Line, plan: &Plan) -> String {
    match (&line.failure, line.step) {
        (Some(failure), _) => failure.clone(),
        (None, Step::Inherited) => String::new(),
        (None, Step::Row) if plan.has_loop => String::new(),
        (None, _) if line.links.is_empty() => "(no link)".to_owned(),
        (None, _) => line.links.iter().map(|&port| plan.links[port].as_str()).collect::<Vec<_>>().join(", "),
    }
}

impl Entry {
    fn text(&self) -> String {
        match self {
            Self::Blank => String::new(),
            Self::Value(value) => value.describe(),
            Self::Verdict(word) => (*word).to_owned(),
        }
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.lines.is_empty() {
            let (names, sides): (Vec<String>, Vec<Align>) = self.headings.iter().cloned().unzip();
            f.write_str(&aligned(&[std::slice::from_ref(&names), &self.lines].concat(), &sides))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "note: {note}"))
    }
}
