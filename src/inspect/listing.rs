//! A routine's instructions, each beside the part of the script that it came from.

use std::fmt::Write;

use hashbrown::HashMap;
use xfm_grammar::{Span, quote_name};

use super::columns::{Align, aligned};
use super::secrets::Secrets;
use crate::check::graph::{Node, NodeKind};
use crate::rows::Slot;
use crate::vm::{Op, Reg, Routine};

/// `secrets` has the text that the routine's sites point into.
pub fn listing(node: &Node, routine: &Routine, secrets: &Secrets) -> String {
    let (program, names) = (&routine.program, register_names(routine));
    let threads = if routine.serial { "one row after another" } else { "rows on all threads" };
    let mut text =
        format!("{} {}: {} instructions, {threads}\n", node.keyword, quote_name(&node.name), program.ops.len());
    let links: Vec<_> = match &node.kind {
        NodeKind::Transformer(transformer) => transformer.all_outputs().map(|output| output.span.range()).collect(),
        _ => Vec::new(),
    };
    let starts = [(Some(0), "start:"), (Some(routine.row), "row:"), (routine.reject, "reject:")];
    let line = |(index, op): (usize, &Op)| {
        let (site, label) = (&program.sites[index], starts.iter().find(|(start, _)| *start == Some(index)));
        let (name, operands) = spelled(op, routine, &names);
        let source = secrets.excerpt(Span::new(site.script.start, site.script.end));
        let remark = match op {
            Op::Stop => String::new(),
            _ if links.contains(&site.script) => format!("; {source}"),
            _ if source.is_empty() || *source == *site.subject => format!("; {}", site.subject),
            _ => format!("; {}: {source}", site.subject),
        };
        vec![label.map_or("", |(_, label)| label).to_owned(), index.to_string(), name, operands, remark]
    };
    let lines: Vec<Vec<String>> = program.ops.iter().enumerate().map(line).collect();
    let _ = write!(text, "{}", aligned(&lines, &[Align::Left, Align::Right, Align::Left, Align::Left, Align::Left]));
    text
}

/// By how a register is spelled without one.
fn register_names(routine: &Routine) -> HashMap<String, String> {
    let fixed = [(Reg::ZERO, "0"), (Reg::ONE, "1"), (Reg::IN_ROW_NUM, "@INROWNUM"), (Reg::ITERATION, "@ITERATION")];
    let name = |column: usize| routine.input.columns[column].name.replace('`', "#");
    let cells = routine.input.slots.iter().enumerate().map(|(position, slot)| {
        let name = match slot {
            Slot::Origin => "origin".to_owned(),
            Slot::Value(column) => name(*column),
            Slot::Spelled(columns) if columns.len() == 1 => format!("text({})", name(columns.start)),
            Slot::Spelled(columns) => format!("text({}..{})", name(columns.start), name(columns.end - 1)),
        };
        (Reg::of_cell(position), name)
    });
    let all = fixed.into_iter().map(|(register, name)| (register, name.to_owned())).chain(cells);
    all.map(|(register, name)| (format!("{register:?}"), name)).collect()
}

/// The name and the operands of an instruction. They are taken from its `Debug` form, so that none can be forgotten.
fn spelled(op: &Op, routine: &Routine, names: &HashMap<String, String>) -> (String, String) {
    let (program, whole) = (&routine.program, format!("{op:?}"));
    let (name, fields) = whole.split_once(" { ").unwrap_or((&whole, ""));
    let named = |operand: &str| names.get(operand).map_or(operand, String::as_str).to_owned();
    let list = |registers: &mut dyn Iterator<Item = Reg>| {
        format!("({})", registers.map(|register| named(&format!("{register:?}"))).collect::<Vec<_>>().join(", "))
    };
    let operand = |field: &str| {
        let (field, value) = field.split_once(": ")?;
        let value = match (field, value.parse::<usize>()) {
            ("site", Ok(site)) => {
                let call = program.calls.get(site)?;
                return Some(
                    call.name.to_owned() + &list(&mut call.arguments.iter().map(|(register, _)| Reg(*register))),
                );
            }
            ("converter", Ok(converter)) => {
                return Some(format!("as {}", program.converters.get(converter)?.conversion.to));
            }
            ("parts", Ok(parts)) => list(&mut program.lists.get(parts)?.iter().copied()),
            ("port", Ok(port)) => format!("{port} {}", list(&mut program.emitters.get(port)?.cells.iter().copied())),
            _ => named(value),
        };
        Some(format!("{field}={value}"))
    };
    (name.to_owned(), fields.trim_end_matches(" }").split(", ").filter_map(operand).collect::<Vec<_>>().join(" "))
}
