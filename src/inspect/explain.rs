//! Describes a job without running it: as text, as a Mermaid flowchart, or as bytecode.

use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use xfm_grammar::quote_name;

use super::columns::{Align, aligned};
use super::lineage::{Lineage, lineage};
use super::listing::listing;
use super::outline::{Outline, Place, Stage, Stream};
use super::secrets::Secrets;
use crate::check::graph::{LinkId, NodeKind, Role};
use crate::check::{Graph, Open, Schema};
use crate::job::Inspector;
use crate::value::{Column, Type};
use crate::vm::Routine;
use crate::{Error, Job, Run};

/// Takes the job as a run has it once the sources are open, and ends the run.
#[derive(Default)]
struct Opener(OnceLock<Graph>);

struct Lister {
    secrets: Secrets,
    text: OnceLock<String>,
}

impl Job {
    /// Each link with its columns: their types, their derivations and the source columns that they depend on.
    ///
    /// The sources are opened only if `run` has an input, or if one has no column block.
    pub fn explain(&self, run: Run) -> Result<String, Error> {
        let (secrets, opener) = (Secrets::new(self, &run), Arc::new(Opener::default()));
        let is_open = |kind: &NodeKind| matches!(kind, NodeKind::Source(source) if source.declared.is_none());
        let lacks_columns =
            self.graph.unsupported.is_empty() && self.graph.nodes.iter().any(|node| is_open(&node.kind));
        if lacks_columns || !run.inputs.is_empty() {
            self.run_until_seen(run, opener.clone())?;
        }
        let outline = Outline::new(self, opener.0.get().unwrap_or(&self.graph), secrets);
        let (lineage, leaving) = (lineage(&outline), outline.graph.outputs());
        let mut paragraphs = Vec::new();
        for stage in &outline.stages {
            for (port, &link) in stage.outputs.iter().enumerate() {
                let mut facts = link_facts(&outline, stage, port);
                if leaving.contains(&link) {
                    facts.push(
                        outline.target_path(link).map_or("an output".to_owned(), |path| format!("written to {path}")),
                    );
                }
                let link_name = quote_name(&outline.graph.links[link].name);
                let table = column_table(&outline.graph.links[link].schema, &lineage[link]);
                paragraphs.push(format!("{link_name}: {}\n{table}", facts.join("; ")));
            }
        }
        Ok(paragraphs.join("\n"))
    }

    /// The instructions that this run would execute. The sources are opened, since the code depends on their columns.
    pub fn bytecode(&self, run: Run) -> Result<String, Error> {
        let lister = Arc::new(Lister { secrets: Secrets::new(self, &run), text: OnceLock::new() });
        // Every output needs a place, though the run ends before it opens one.
        self.run_until_seen(run.out_dir("."), lister.clone())?;
        Ok(lister.text.get().cloned().unwrap_or_default())
    }

    /// The stages and links as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let outline = Outline::new(self, &self.graph, Secrets::new(self, &Run::new()));
        let (places, arrows) = outline.drawing(&self.graph.outputs());
        let mut text = "flowchart LR\n".to_owned();
        for (index, place) in places.iter().enumerate() {
            let (kind, name, is_data) = match *place {
                Place::Stage(stage) => {
                    let stage = &outline.stages[stage];
                    let name = outline.source_path(stage).unwrap_or_else(|| stage.written.name.text.clone());
                    (stage.keyword, name, stage.keyword == "source")
                }
                Place::Target(link) => {
                    ("target", outline.target_path(link).unwrap_or_else(|| self.graph.links[link].name.clone()), true)
                }
            };
            let (open, close) = if is_data { ("[(", ")]") } else { ("[", "]") };
            let _ = writeln!(text, "    n{index}{open}\"{kind}<br>{}\"{close}", mermaid_text(&name));
        }
        for arrow in arrows {
            let line = if arrow.stream == Stream::Main { "-->" } else { "-.->" };
            let name = mermaid_text(&self.graph.links[arrow.link].name);
            let _ = writeln!(text, "    n{} {line}|\"{name}\"| n{}", arrow.from, arrow.to);
        }
        text
    }

    fn run_until_seen(&self, run: Run, inspector: Arc<dyn Inspector>) -> Result<(), Error> {
        match self.run_inspected(run, inspector) {
            Ok(_) | Err(Error::Interrupted) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// Mermaid reads HTML and Markdown in a label, so all else is written as a character's number.
fn mermaid_text(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_letter =
        |index: Option<usize>| index.and_then(|index| characters.get(index)).is_some_and(|it| it.is_alphanumeric());
    let written = characters.iter().enumerate().map(|(index, &character)| match character {
        '_' if is_letter(index.checked_sub(1)) && is_letter(Some(index + 1)) => character.to_string(),
        _ if character.is_alphanumeric() || " ./-".contains(character) => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    });
    written.collect()
}

/// What makes a link, which rows it takes, and their order.
pub fn link_facts(outline: &Outline<'_>, stage: &Stage<'_>, port: usize) -> Vec<String> {
    let link = &outline.graph.links[stage.outputs[port]];
    let mut maker = if link.role == Role::Rejects { "rejects of " } else { "" }.to_owned() + stage.keyword;
    if link.span != stage.written.name.span {
        let _ = write!(maker, " {}", quote_name(&stage.written.name.text));
    }
    let inputs = stage.written.inputs.iter().map(|input| quote_name(&input.text)).chain(outline.source_path(stage));
    let inputs: Vec<String> = inputs.collect();
    if !inputs.is_empty() {
        let _ = write!(maker, " from {}", inputs.join(", "));
    }
    let keys = link.schema.order.iter().filter_map(|key| {
        let name = quote_name(&link.schema.columns().get(key.column)?.name);
        Some(name + if key.descending { " desc" } else { "" } + if key.nocase { " nocase" } else { "" })
    });
    let order = keys.reduce(|keys, key| format!("{keys}, {key}")).map(|keys| format!("sorted by {keys}"));
    [Some(maker), outline.constraint(stage, port), order].into_iter().flatten().collect()
}

pub fn type_text(column: &Column) -> String {
    let ty = if column.ty == Type::Null { Type::TEXT } else { column.ty };
    format!("{ty}{}", if column.nullable { "" } else { " not null" })
}

fn column_table(schema: &Schema, lineage: &[Lineage]) -> String {
    let line = |(column, lineage): (&Column, &Lineage)| {
        let (derivation, sources) = (&lineage.derivation, lineage.source_list());
        let says_more = !derivation.is_empty() && !sources.is_empty() && sources != *derivation;
        vec![
            format!("  {}", quote_name(&column.name)),
            type_text(column),
            if derivation.is_empty() { String::new() } else { format!("= {derivation}") },
            if says_more { format!("← {sources}") } else { String::new() },
        ]
    };
    let lines: Vec<Vec<String>> = schema.columns().iter().zip(lineage).map(line).collect();
    aligned(&lines, &[Align::Left; 4])
        + if schema.open == Open::Closed { "" } else { "  and columns that are not known yet\n" }
}

impl Inspector for Opener {
    fn wants_outputs(&self) -> bool {
        false
    }

    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error> {
        self.0.get_or_init(|| std::mem::take(graph));
        Err(Error::Interrupted)
    }
}

impl Inspector for Lister {
    fn checked(&self, _: &mut Graph) -> Result<Vec<LinkId>, Error> {
        Ok(Vec::new())
    }

    fn compiled(&self, graph: &Graph, routines: &[Option<&Routine>]) -> Result<(), Error> {
        let compiled = graph.nodes.iter().zip(routines).filter_map(|(node, routine)| Some((node, (*routine)?)));
        let listings: Vec<String> = compiled.map(|(node, routine)| listing(node, routine, &self.secrets)).collect();
        self.text.get_or_init(|| listings.join("\n"));
        Err(Error::Interrupted)
    }
}
