//! Lines up the types and the `=` of neighbouring lines.

use super::stream::{Stop, Stream};
use crate::token::TokenKind;

/// The places in one line that are lined up with those of its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Only rows of one family line up: the keyword of an item, or nothing inside a block.
    pub family: Option<TokenKind>,
    pub start: Stop,
    /// Between the name and what qualifies it: a type, or a stage's `from`.
    pub after_name: Option<Stop>,
    pub before_equals: Option<Stop>,
}

/// The lines of a block or of the script. Each run of rows with no blank line in it is lined up.
#[derive(Default)]
pub(super) struct Lines {
    has_begun: bool,
    run: Vec<Row>,
}

impl Lines {
    pub fn add(&mut self, stream: &mut Stream, line: impl FnOnce(&mut Stream) -> Option<Row>) {
        let after_blank_line = std::mem::replace(&mut self.has_begun, true) && stream.break_between_lines();
        stream.comments();
        let row = line(stream);
        if after_blank_line || row.map(|row| row.family) != self.run.last().map(|last| last.family) {
            line_up(stream, &std::mem::take(&mut self.run));
        }
        self.run.extend(row);
    }

    /// Ends the last line, and copies the comments below it.
    pub fn finish(self, stream: &mut Stream) {
        line_up(stream, &self.run);
        if self.has_begun {
            stream.break_between_lines();
        }
        stream.comments();
    }
}

fn line_up(stream: &mut Stream, run: &[Row]) {
    for column in [|row: &Row| row.after_name, |row: &Row| row.before_equals] {
        let measure = |row: &Row| column(row).map(|stop| (stop, stream.width_between(row.start, stop)));
        let stops: Vec<(Stop, usize)> = run.iter().filter_map(measure).collect();
        let widest = stops.iter().map(|&(_, width)| width).max().unwrap_or(0);
        for (stop, width) in stops {
            stream.pad(stop, widest - width);
        }
    }
}
