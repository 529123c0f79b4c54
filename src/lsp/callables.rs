//! What can be called: its signature and its description, for hover, completion and signature help.

use std::sync::LazyLock;

use lsp_types::{
    Documentation, MarkupContent, MarkupKind, ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams,
    SignatureInformation,
};
use xfm_grammar::{TokenKind, ast};

use super::Answer;
use super::analysis::Analysis;
use super::cursor::Cursor;
use super::workspace::{Workspace, is_standard};
use crate::check::same_name;
use crate::operations::Function;
use crate::reference::{self, Entry};

/// The built-ins, and then the standard library.
pub static REFERENCE: LazyLock<Vec<Entry>> =
    LazyLock::new(|| reference::sections().into_iter().flat_map(|section| section.entries).collect());

pub struct Callable {
    pub name: String,
    pub signature: String,
    /// In Markdown.
    pub description: String,
}

impl Callable {
    /// `in_group` is the number of arguments, if the call is in a `group` stage.
    pub fn find(analysis: &Analysis, name: &str, in_group: Option<usize>) -> Option<Self> {
        let own = || analysis.functions(0).find(|(_, function)| same_name(&function.name.text, name));
        in_group
            .and_then(|arguments| aggregate(name, arguments))
            .or_else(|| own().map(|(file, function)| Self::declared(analysis, file, function)))
            .or_else(|| REFERENCE.iter().find(|entry| entry.is_called(name)).map(Self::listed))
    }

    pub fn declared(analysis: &Analysis, file: usize, function: &ast::Function) -> Self {
        let (name, module) = (&function.name.text, analysis.name(file));
        let is_it = |entry: &&Entry| entry.module == Some(module) && entry.is_called(name);
        match is_standard(module).then(|| REFERENCE.iter().find(is_it)).flatten() {
            Some(entry) => Self::listed(entry),
            None => Self {
                name: name.clone(),
                signature: reference::signature_of(function, analysis.text(file)),
                description: super::hover::plain(&analysis.comment_on(file, function.name.span)),
            },
        }
    }

    pub fn listed(entry: &Entry) -> Self {
        let examples = (!entry.examples.is_empty()).then(|| format!("```text\n{}```", entry.example_lines()));
        let description = entry.paragraphs.iter().cloned().chain(examples).collect::<Vec<_>>().join("\n\n");
        Self { name: entry.names[0].clone(), signature: entry.signature.clone(), description }
    }
}

pub fn aggregates() -> impl Iterator<Item = Callable> {
    let framings = [
        ("Running", "Running(aggregate)", "The aggregate of the group's rows so far. Needs `keep_rows = true`."),
        ("Moving", "Moving(aggregate, rows)", "The aggregate of the group's latest rows. Needs `keep_rows = true`."),
    ];
    let framing = |(name, signature, description): (&str, &str, &str)| Callable {
        name: name.into(),
        signature: signature.into(),
        description: description.into(),
    };
    let plain = |function: Function| Callable {
        name: function.name(),
        signature: function.signature(),
        description: describe(function).into(),
    };
    Function::ALL.into_iter().map(plain).chain(framings.map(framing))
}

/// What a call in a `group` stage means, if that is an aggregate.
pub fn aggregate(name: &str, arguments: usize) -> Option<Callable> {
    let is_ordinary = arguments > 1 && crate::functions::find(name).is_some();
    aggregates().find(|aggregate| same_name(&aggregate.name, name) && !is_ordinary)
}

fn describe(function: Function) -> &'static str {
    match function {
        Function::Count => "The number of the group's values that are not NULL, or with no argument, of its rows.",
        Function::CountDistinct => "The number of different values in the group.",
        Function::Sum => "The total of the group's values.",
        Function::Min => "The least of the group's values.",
        Function::Max => "The greatest of the group's values.",
        Function::Avg => "The mean of the group's values.",
        Function::Median => "The middle one of the group's values.",
        Function::StdDev => "The standard deviation of the group's values, as a sample.",
        Function::Variance => "The variance of the group's values, as a sample.",
        Function::First => "The value in the group's first row, even NULL.",
        Function::Last => "The value in the group's last row, even NULL.",
        Function::Concat => "The group's values as one text, with the separator, or a comma, between them.",
    }
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn signature_help(workspace: &Workspace, params: SignatureHelpParams) -> Answer<SignatureHelp> {
    let at = params.text_document_position_params;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    let help = |cursor: Cursor<'_>| {
        let (name, commas) = xfm_grammar::open_call(cursor.statement())?;
        let name = cursor.name(cursor.statement()[name]);
        let callable = Callable::find(analysis, &name, cursor.is_in_group().then_some(commas + 1))?;
        let arguments = argument_ranges(&callable.signature);
        let repeats = callable.signature.contains(", ...)");
        let active = if repeats { commas.min(arguments.len().saturating_sub(1)) } else { commas };
        let parameter =
            |range| ParameterInformation { label: ParameterLabel::LabelOffsets(range), documentation: None };
        let signature = SignatureInformation {
            label: callable.signature,
            documentation: Some(Documentation::MarkupContent(markdown(callable.description))),
            parameters: Some(arguments.into_iter().map(parameter).collect()),
            active_parameter: None,
        };
        Some(SignatureHelp {
            signatures: vec![signature],
            active_signature: Some(0),
            active_parameter: Some(active as u32),
        })
    };
    Ok(Cursor::new(analysis.text(0), analysis.offset(at.position)).and_then(help))
}

/// Where each argument stands in a signature, in UTF-16 units.
fn argument_ranges(signature: &str) -> Vec<[u32; 2]> {
    let units = |offset: usize| signature[..offset].encode_utf16().count() as u32;
    let (mut ranges, mut depth, mut start) = (Vec::new(), 0_usize, None);
    for token in xfm_grammar::tokens(signature) {
        match (token.kind, depth) {
            (TokenKind::Comma | TokenKind::CloseRound, 1) => {
                ranges.extend(start.take().map(|start| [units(start), units(token.span.start)]));
            }
            (_, 1..) => _ = start.get_or_insert(token.span.start),
            _ => {}
        }
        match token.kind {
            TokenKind::OpenRound => depth += 1,
            TokenKind::CloseRound if depth <= 1 => break,
            TokenKind::CloseRound => depth -= 1,
            _ => {}
        }
    }
    ranges
}
