//! Looks inside a job: what its links carry and where that comes from, what a transformer does with each row, and what
//! a set of runs never reached.
//!
//! Nothing here evaluates a script. A trace and a count of coverage add calls to the checked job, which then runs as
//! any other does.

mod columns;
mod coverage;
mod explain;
mod lineage;
mod listing;
mod markup;
mod outline;
mod page;
mod points;
mod secrets;
mod trace;

pub use coverage::Coverage;
pub(crate) use markup::Escaped;
pub use trace::TraceRequest;

use xfm_grammar::Span;

/// The script's text at `span`, on one line and short enough to stand in a sentence.
fn excerpt(text: &str, span: Span) -> String {
    const SHOWN: usize = 72;
    let words = text.get(span.range()).unwrap_or_default().split_whitespace();
    let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let shown: String = characters.by_ref().take(SHOWN).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}
