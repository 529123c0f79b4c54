//! The parts of the page. Whatever comes from a script or from data is written through [`Escaped`].

use std::fmt::{self, Formatter};

use xfm_grammar::{TokenKind, tokens};

use super::Page;
use crate::check::graph::{LinkId, Role};
use crate::import::secrets::is_secret_name;
use crate::inspect::Escaped;
use crate::inspect::explain::{link_facts, type_text};
use crate::inspect::lineage::lineage;
use crate::inspect::outline::Stage;
use crate::job::with_commas;
use crate::value::{Cell, Column, Fraction, Type, Value};
use crate::{Counted, StageSummary};

const HEAD: &str = concat!(
    r#"<!doctype html><html lang="en"><head><meta charset="utf-8">"#,
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#,
    r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#,
    "\n<style>\n",
    include_str!("style.css"),
    "</style>\n",
);

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEAD}<title>{}: run report</title></head><body>", Escaped(self.name))?;
        self.header(f)?;
        self.drawing(f)?;
        self.remarks(f)?;
        self.rejected_rows(f)?;
        self.links(f)?;
        self.script(f)?;
        writeln!(f, "<footer>xfm {}</footer></body></html>", env!("CARGO_PKG_VERSION"))
    }
}

impl Page<'_> {
    fn header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let total = |list: fn(&StageSummary) -> &[Counted]| -> u64 {
            self.summary.stages.iter().flat_map(list).map(|counted| counted.count).sum()
        };
        let all_links = || self.outline.stages.iter().flat_map(|stage| &stage.outputs).copied();
        let is_rejects = |link: &LinkId| self.outline.graph.links[*link].role == Role::Rejects;
        let rejected: u64 = all_links().filter(is_rejects).filter_map(|link| self.rows(link)).sum();
        let written = all_links().filter(|link| !is_rejects(link) && self.destination(*link).is_some());
        let written: u64 = if self.failure.is_some() { 0 } else { written.filter_map(|link| self.rows(link)).sum() };
        let sources = self.summary.stages.iter().filter(|stage| matches!(stage.kind, "source" | "generate"));
        let read: u64 = sources.map(|stage| stage.rows_read).sum();
        let (class, status) = match (self.failure, rejected + total(|it| &it.dropped)) {
            (Some(_), _) => ("failed", "Failed"),
            (None, 0) => ("finished", "Finished"),
            (None, _) => ("warned", "Finished with rejects"),
        };
        let started = Value::of(Type::Timestamp(Fraction::None), Cell::from_int(self.started.micros()));
        write!(f, r#"<header><div><h1>{} <span class="status {class}">{status}</span></h1>"#, Escaped(self.name))?;
        write!(f, "<p>Started {started}, took {:.2} s</p></div><dl>", self.summary.seconds)?;
        for (name, rows) in [("rows read", read), ("written", written), ("rejected", rejected)] {
            write!(f, "<div><dt>{name}</dt><dd>{}</dd></div>", with_commas(rows))?;
        }
        writeln!(f, "</dl></header>")?;
        let Some(failure) = self.failure else { return Ok(()) };
        let message = self.message(&failure.message, self.has_secret_column());
        write!(f, r#"<div class="failure"><p><b>{}</b></p>"#, Escaped(&message))?;
        failure.help.iter().try_for_each(|help| write!(f, "<p>Help: {}</p>", Escaped(&self.message(help, false))))?;
        writeln!(f, "<p>No output file was created or replaced. The counts are those when the job stopped.</p></div>")
    }

    /// The reasons for all that happened to rows besides being written.
    fn remarks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for stage in &self.summary.stages {
            let lists = [
                ("rejected", &stage.rejected),
                ("dropped", &stage.dropped),
                ("altered", &stage.altered),
                ("became NULL", &stage.became_null),
                ("failed on a group's last row", &stage.failed_group_ends),
                ("skipped", &stage.skipped),
            ];
            for (what, list) in lists {
                lines.extend(list.iter().map(|it| (stage, what, it.reason.as_str(), it.count, it.first_line)));
            }
            if stage.unmatched > 0 && stage.kind == "transformer" {
                lines.push((stage, "no link", "matched no constraint", stage.unmatched, None));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            r#"<h2>Rejects and other remarks</h2><div class="card"><table><tr><th>Stage<th>What<th>Reason<th class="number">Times<th class="number">First on line"#
        )?;
        for (stage, what, reason, count, line) in lines {
            let (name, reason) = (Escaped(&stage.name), self.outline.secrets.hidden_in(reason));
            write!(
                f,
                r#"<tr><td>{name}<td><span class="tag {0}">{what}</span><td>{1}"#,
                what.replace(' ', "-"),
                Escaped(&reason)
            )?;
            let line = line.map(|line| line.to_string()).unwrap_or_default();
            writeln!(f, r#"<td class="number">{}<td class="number">{line}"#, with_commas(count))?;
        }
        writeln!(f, "</table></div>")
    }

    fn rejected_rows(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (&link, rows) in self.samples.iter().filter(|(_, rows)| !rows.is_empty()) {
            let (all, link) = (with_commas(self.rows(link).unwrap_or(0)), &self.outline.graph.links[link]);
            let columns = link.schema.columns();
            let mut order: Vec<usize> = (0..columns.len()).collect();
            order.sort_by_key(|&column| !matches!(columns[column].name.as_str(), "reject_line" | "reject_reason"));
            write!(f, "<h3>{} <small>{} of {all} rejected</small></h3>", Escaped(&link.name), rows.len())?;
            write!(f, r#"<div class="card"><table class="data"><tr>"#)?;
            let class = |column: usize| if columns[column].ty.is_number() { r#" class="number""# } else { "" };
            order.iter().try_for_each(|&it| write!(f, "<th{}>{}", class(it), Escaped(&columns[it].name)))?;
            for row in rows {
                write!(f, "\n<tr>")?;
                for &column in &order {
                    match self.sample(&columns[column], &row[column]) {
                        Ok(text) => write!(f, "<td{}>{}", class(column), Escaped(&text))?,
                        Err(word) => write!(f, "<td{}><i>{word}</i>", class(column))?,
                    }
                }
            }
            writeln!(f, "</table></div>")?;
        }
        Ok(())
    }

    fn has_secret_column(&self) -> bool {
        self.outline
            .graph
            .links
            .iter()
            .flat_map(|link| link.schema.columns())
            .any(|column| is_secret_name(&column.name))
    }

    /// A rejected row's value, or the word that stands in its place.
    fn sample(&self, column: &Column, value: &Value) -> Result<String, &'static str> {
        match column.name.as_str() {
            _ if value.is_null() => Err("NULL"),
            "reject_reason" => Ok(self.message(value.text(), self.has_secret_column())),
            "reject_text" if self.has_secret_column() => Err("hidden"),
            name if is_secret_name(name) => Err("hidden"),
            _ => Ok(self.message(&value.to_string(), false)),
        }
    }

    /// `may_quote_secret` says that the values which it quotes may be from a column of passwords.
    fn message(&self, text: &str, may_quote_secret: bool) -> String {
        let text = self.outline.secrets.hidden_in(text);
        match text.find('"').zip(text.rfind('"')).filter(|_| may_quote_secret) {
            Some((first, last)) => format!("{}***{}", &text[..=first], &text[last..]),
            None => text,
        }
    }

    fn links(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (graph, lineage) = (self.outline.graph, lineage(&self.outline));
        writeln!(f, r#"<h2>Columns and lineage</h2><div class="card">"#)?;
        for stage in &self.outline.stages {
            for (port, &id) in stage.outputs.iter().enumerate() {
                let (link, destination) = (&graph.links[id], self.destination(id));
                let is_open = destination.is_some() && link.role != Role::Rejects;
                let mut facts = link_facts(&self.outline, stage, port);
                facts.extend(destination.filter(|_| self.failure.is_none()).map(|place| format!("written to {place}")));
                write!(f, "<details{}><summary><b>{}</b>", if is_open { " open" } else { "" }, Escaped(&link.name))?;
                write!(f, " <small>{}</small>", Escaped(&facts.join("; ")))?;
                self.rows(id)
                    .iter()
                    .try_for_each(|rows| write!(f, r#"<span class="number">{}</span>"#, with_commas(*rows)))?;
                write!(
                    f,
                    r#"</summary><table id="link-{id}" class="lineage"><tr><th>Column<th>Type<th>Derivation<th>Depends on"#
                )?;
                for (column, from) in link.schema.columns().iter().zip(&lineage[id]) {
                    let sources = if from.derivation.is_empty() { String::new() } else { from.source_list() };
                    write!(f, "\n<tr><td>{}<td>{}", Escaped(&column.name), type_text(column))?;
                    write!(f, "<td><code>{}</code><td>{}", Escaped(&from.derivation), Escaped(&sources))?;
                }
                writeln!(f, "</table></details>")?;
            }
        }
        writeln!(f, "</div>")
    }

    fn script(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (text, mut written) = (self.script, 0);
        let start = |(index, stage): (usize, &Stage<'_>)| (stage.written.span.start, index);
        let starts: hashbrown::HashMap<usize, usize> = self.outline.stages.iter().enumerate().map(start).collect();
        write!(f, r#"<h2>Script</h2><div class="card script"><pre class="numbers" aria-hidden="true">"#)?;
        (1..=text.lines().count()).try_for_each(|line| writeln!(f, "{line}"))?;
        // HTML drops a line end straight after the tag, so it gets one that is not the script's.
        writeln!(f, "</pre><pre>")?;
        let plain = |range: std::ops::Range<usize>| self.outline.secrets.part(range).replace('\r', "");
        for token in tokens(self.script) {
            let class = match token.kind {
                kind if kind.is_comment() => "comment",
                TokenKind::Text => "text",
                TokenKind::Number | TokenKind::System => "literal",
                TokenKind::Keyword(_) => "keyword",
                kind if kind.is_reserved() => "keyword",
                _ => continue,
            };
            let id = starts.get(&token.span.start).map(|index| format!(r#" id="stage-{index}""#)).unwrap_or_default();
            let (before, word) = (plain(written..token.span.start), plain(token.span.range()));
            write!(f, r#"{}<span class="{class}"{id}>{}</span>"#, Escaped(&before), Escaped(&word))?;
            written = token.span.end;
        }
        writeln!(f, "{}</pre></div>", Escaped(&plain(written..text.len())))
    }
}
