//! One transformer of a job, as a job of its own.

use std::fmt::Write;

use xfm_grammar::ast::{Item, StageKind};
use xfm_grammar::quote_name;

use super::{Error, Job};
use crate::check::graph::Link;
use crate::check::{same_name, suggestion};

impl Job {
    /// The job of just this transformer, whose input link becomes a source with the same columns. The rest of the script
    /// is blanked out, so that messages still point to the right lines.
    pub fn only(&self, transformer: &str) -> Result<Self, Error> {
        let transformers = || self.graph.nodes.iter().filter(|node| node.keyword == "transformer");
        let Some(node) = transformers().find(|node| same_name(&node.name, transformer)) else {
            let hint = suggestion(transformer, "it has", transformers().map(|node| node.name.as_str()))
                .map(|hint| format!("; {hint}"));
            return Err(Error::Usage(format!(
                "the job has no transformer `{transformer}`{}",
                hint.unwrap_or_default()
            )));
        };
        let (script, input) = (&self.modules.files[0], &self.graph.links[node.inputs[0]]);
        let is_output = |name: &str| node.outputs.iter().any(|&link| same_name(&self.graph.links[link].name, name));

        let (mut text, mut has_source) = (script.text.clone(), false);
        for item in &script.script.items {
            let left_out = match item {
                Item::Stage(stage) if matches!(stage.kind, StageKind::Source(_)) && stage.name.span == input.span => {
                    has_source = true;
                    continue;
                }
                Item::Stage(stage) if stage.name.span != node.span => stage.span,
                Item::Target(target)
                    if !is_output(&target.link.text) && !self.rejects_lines_of(&target.link.text, input) =>
                {
                    target.span
                }
                Item::Unsupported(gap) => gap.span,
                _ => continue,
            };
            let blank: String =
                text[left_out.range()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            text.replace_range(left_out.range(), &blank);
        }
        if !has_source {
            text.push_str(&source_for(input));
        }
        Self::compile_with(&text, &script.name, &self.modules.custom)
    }

    /// The first transformer that [`only`](Self::only) can run while the rest is `unsupported`.
    pub(super) fn transformer_without_gaps(&self) -> Option<&str> {
        self.modules.files[0].script.items.iter().find_map(|item| {
            let Item::Stage(stage) = item else { return None };
            let has_gap = self.graph.unsupported.iter().any(|gap| stage.span.range().contains(&gap.span.start));
            (matches!(stage.kind, StageKind::Transformer(_)) && !has_gap).then_some(&*stage.name.text)
        })
    }

    /// Whether `name` is the reject link of the source that makes `link`.
    fn rejects_lines_of(&self, name: &str, link: &Link) -> bool {
        let source = self.graph.nodes.iter().find(|node| node.keyword == "source" && node.span == link.span);
        source
            .and_then(|node| node.outputs.get(1))
            .is_some_and(|&reject| same_name(&self.graph.links[reject].name, name))
    }
}

fn source_for(link: &Link) -> String {
    let schema = &link.schema;
    let keys = schema.order.iter().map(|key| {
        let words = [
            (key.descending, " desc"),
            (key.nocase, " nocase"),
            (key.nulls_first, " nulls first"),
            (!key.nulls_first, " nulls last"),
        ];
        format!(
            "{}{}",
            quote_name(&schema.columns()[key.column].name),
            words.iter().filter(|(used, _)| *used).map(|(_, word)| *word).collect::<String>()
        )
    });
    let mut text = format!("\nsource {}", quote_name(&link.name));
    if schema.open != crate::check::Open::Closed {
        return text + ";\n";
    }
    if !schema.order.is_empty() {
        let _ = write!(text, " sorted by {}", keys.collect::<Vec<_>>().join(", "));
    }
    let columns = schema.columns().iter().map(|column| {
        format!("    {} {}{};\n", quote_name(&column.name), column.ty, if column.nullable { "" } else { " not null" })
    });
    format!("{text} {{\n{}}}\n", columns.collect::<String>())
}
