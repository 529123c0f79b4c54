//! What became of every row of a run.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;

use super::bind::Endpoint;
use crate::check::graph::{LinkId, Node, NodeKind, Role};
use crate::check::{Graph, literal_options};
use crate::flow::{Event, Tally};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// In the order that rows flow.
    pub stages: Vec<StageSummary>,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StageSummary {
    pub name: String,
    /// `source`, `transformer`, `sort` and so on.
    pub kind: &'static str,
    /// For a source, its rows with those it could not read.
    pub rows_read: u64,
    pub links: Vec<LinkSummary>,
    /// Lines of a file that hold no row.
    pub skipped: Vec<Counted>,
    /// Rows that no link took.
    pub unmatched: u64,
    pub rejected: Vec<Counted>,
    /// Failed rows that `lossy` let go.
    pub dropped: Vec<Counted>,
    /// Values that were changed to let their row through.
    pub altered: Vec<Counted>,
    /// Variables that add to themselves, and were made NULL.
    pub became_null: Vec<Counted>,
    /// Failed rows that were the last of a group, or of the input, so that no link got a total from them.
    pub failed_group_ends: Vec<Counted>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LinkSummary {
    pub name: String,
    pub rows: u64,
    /// Where an output of the job went.
    pub written_to: Option<String>,
    /// Whether it has `log = true`, so that its rows deserve a warning.
    #[serde(skip)]
    logged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counted {
    pub reason: String,
    pub count: u64,
    pub first_line: Option<u64>,
}

impl Summary {
    pub(super) fn new(graph: &Graph, rows: &[AtomicU64], tallies: &[Tally], targets: &[Endpoint]) -> Self {
        let mut stages: Vec<(&Node, StageSummary)> = Vec::new();
        for (node, tally) in graph.nodes.iter().zip(tallies) {
            // The nodes that stand for one stage are neighbours.
            if stages.last().is_none_or(|(first, _)| first.span != node.span) {
                stages.push((
                    node,
                    StageSummary { name: node.name.clone(), kind: node.keyword, ..StageSummary::default() },
                ));
            }
            let Some((_, stage)) = stages.last_mut() else { continue };
            let is_named = |link: &&LinkId| graph.links[**link].role != Role::Internal;
            let read: Vec<&LinkId> = if node.inputs.is_empty() {
                node.outputs.iter().collect()
            } else {
                node.inputs.iter().filter(is_named).collect()
            };
            stage.rows_read += read.into_iter().map(|&link| rows[link].load(Relaxed)).sum::<u64>();
            stage.links.extend(node.outputs.iter().enumerate().filter(|(_, link)| is_named(link)).map(
                |(port, &link)| LinkSummary {
                    name: graph.links[link].name.clone(),
                    rows: rows[link].load(Relaxed),
                    written_to:
                        targets.iter().find(|target| target.link == link).map(|target| target.location().to_string()),
                    logged: is_logged(node, port),
                },
            ));
            stage.add(tally);
            let rejects = node.outputs.iter().filter(|&&link| graph.links[link].role == Role::Rejects);
            stage.add_implied(rejects.map(|&link| rows[link].load(Relaxed)).sum());
        }
        Self { stages: stages.into_iter().map(|(_, stage)| stage).collect(), seconds: 0.0 }
    }

    /// The number of rows that a link had.
    pub fn rows(&self, link: &str) -> Option<u64> {
        self.links().find(|known| crate::check::same_name(&known.name, link)).map(|link| link.rows)
    }

    pub fn links(&self) -> impl Iterator<Item = &LinkSummary> {
        self.stages.iter().flat_map(|stage| &stage.links)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

fn is_logged(node: &Node, port: usize) -> bool {
    let NodeKind::Transformer(transformer) = &node.kind else { return false };
    transformer.outputs.get(port).is_some_and(|output| literal_options(&output.settings).flag("log") == Some(true))
}

impl StageSummary {
    fn add(&mut self, tally: &Tally) {
        for (event, reason, count) in tally.counts() {
            let list = match event {
                Event::Unmatched => {
                    // Any other stage that lets rows go is there to do so.
                    self.unmatched += if self.kind == "transformer" { count.times } else { 0 };
                    continue;
                }
                Event::Skipped => &mut self.skipped,
                Event::Rejected => &mut self.rejected,
                Event::Dropped => &mut self.dropped,
                Event::Altered => &mut self.altered,
                Event::BecameNull => &mut self.became_null,
                Event::GroupEndFailed => &mut self.failed_group_ends,
            };
            list.push(Counted { reason, count: count.times, first_line: count.first_line });
        }
    }

    /// What a stage does not count as it runs, since the numbers of rows on its links tell it.
    fn add_implied(&mut self, rejects: u64) {
        match (self.kind, self.links.as_slice()) {
            ("filter", [kept]) => self.unmatched = self.rows_read.saturating_sub(kept.rows),
            ("lookup", _) if rejects > 0 && self.rejected.is_empty() => {
                self.rejected.push(Counted { reason: "no match".to_owned(), count: rejects, first_line: None });
            }
            _ => {}
        }
    }

    /// Each line of the table: what is counted, how many, and a remark.
    fn lines(&self) -> Vec<(String, u64, String)> {
        let destination =
            |link: &LinkSummary| link.written_to.as_ref().map(|place| format!(" → {place}")).unwrap_or_default();
        let mut lines = match self.links.as_slice() {
            [only] if only.name == self.name && only.rows == self.rows_read => {
                vec![(format!("{} {}", self.kind, self.name), only.rows, destination(only))]
            }
            links => {
                let heading = (format!("{} {}", self.kind, self.name), self.rows_read, " in".to_owned());
                let links = links
                    .iter()
                    .map(|link| (format!("  {}", link.name), link.rows, format!(" out{}", destination(link))));
                std::iter::once(heading).chain(links).collect()
            }
        };
        if self.unmatched > 0 {
            lines.push(("  (no link)".to_owned(), self.unmatched, " matched no constraint".to_owned()));
        }
        for (word, list) in [
            ("skipped", &self.skipped),
            ("rejected", &self.rejected),
            ("dropped", &self.dropped),
            ("altered", &self.altered),
        ] {
            lines.extend(list.iter().map(|counted| {
                (format!("  ({word})"), counted.count, format!(" {}{}", counted.reason, counted.place()))
            }));
        }
        lines
    }
}

impl Counted {
    fn place(&self) -> String {
        match (self.first_line, self.count) {
            (Some(line), 1) => format!(", on line {line}"),
            (Some(line), _) => format!(", first on line {line}"),
            (None, _) => String::new(),
        }
    }
}

/// The table that ends a run, followed by its warnings.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self
            .stages
            .iter()
            .flat_map(StageSummary::lines)
            .map(|(what, count, remark)| (what, with_commas(count), remark))
            .collect();
        let left = lines.iter().map(|(what, ..)| what.chars().count()).max().unwrap_or(0);
        let right = lines.iter().map(|(_, count, _)| count.len()).max().unwrap_or(0);
        for (what, count, remark) in &lines {
            writeln!(f, "{what:left$}  {count:>right$}{remark}")?;
        }
        for stage in &self.stages {
            for failed in &stage.failed_group_ends {
                let (name, place) = (&failed.reason, failed.place());
                writeln!(
                    f,
                    "warning: `{name}` in {} failed the last row of a group{place}, so any total that this row was to write is missing; reject such rows in an earlier transformer",
                    stage.name
                )?;
            }
            for variable in &stage.became_null {
                let (name, place) = (&variable.reason, variable.place());
                writeln!(
                    f,
                    "warning: `{name}` in {} became NULL{place}, and so did all that was added to it; guard with `NullToZero` or `NullToEmpty`",
                    stage.name
                )?;
            }
        }
        for link in self.links().filter(|link| link.logged && link.rows > 0) {
            writeln!(
                f,
                "warning: `{}` had {} row{}",
                link.name,
                with_commas(link.rows),
                if link.rows == 1 { "" } else { "s" }
            )?;
        }
        Ok(())
    }
}

pub fn with_commas(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", with_commas(count / 1000), count % 1000) }
}
