//! Definitions, references and the outline.

use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, DocumentHighlightParams, DocumentSymbol, DocumentSymbolParams,
    GotoDefinitionParams, Location, ReferenceParams, SymbolKind,
};
use xfm_grammar::ast::{Item, Name, StageKind};
use xfm_grammar::{Keyword, Span};

use super::Answer;
use super::analysis::Analysis;
use super::mentions::{Mention, Symbol};
use super::workspace::Workspace;

pub fn definition(workspace: &Workspace, params: GotoDefinitionParams) -> Answer<Location> {
    let at = params.text_document_position_params;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    Ok(analysis.mention_at(at.position).and_then(|mention| match mention.symbol {
        Symbol::Module(file) => workspace.location(analysis, file, Span::default()),
        _ => {
            analysis.declaration(&mention.symbol).and_then(|found| workspace.location(analysis, found.file, found.span))
        }
    }))
}

pub fn references(workspace: &Workspace, params: ReferenceParams) -> Answer<Vec<Location>> {
    let at = params.text_document_position;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    let Some(symbol) = named_symbol(analysis.mention_at(at.position)) else { return Ok(None) };
    let mut found = Vec::new();
    for analysis in std::iter::once(analysis).chain(&other_users(workspace, analysis, symbol)) {
        let mentions = analysis.mentions_of(symbol).into_iter().map(|index| &analysis.mentions()[index]);
        let wanted = mentions.filter(|mention| params.context.include_declaration || !mention.declares);
        found.extend(wanted.filter_map(|mention| workspace.location(analysis, mention.file, mention.span)));
    }
    found.sort_by(|one, other| (&one.uri, one.range.start).cmp(&(&other.uri, other.range.start)));
    found.dedup();
    Ok(Some(found))
}

pub fn highlights(workspace: &Workspace, params: DocumentHighlightParams) -> Answer<Vec<DocumentHighlight>> {
    let at = params.text_document_position_params;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    let highlight = |mention: &Mention| DocumentHighlight {
        range: analysis.range(0, mention.span),
        kind: Some(if mention.declares { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    Ok(named_symbol(analysis.mention_at(at.position)).map(|symbol| {
        let mentions = analysis.mentions_of(symbol).into_iter().map(|index| &analysis.mentions()[index]);
        mentions.filter(|mention| mention.file == 0).map(highlight).collect()
    }))
}

/// The symbol, unless its name is the language's own.
pub fn named_symbol(mention: Option<&Mention>) -> Option<&Symbol> {
    let is_own = |symbol: &&Symbol| {
        matches!(symbol, Symbol::Builtin { .. } | Symbol::System | Symbol::Option(_) | Symbol::Module(_))
    };
    mention.map(|mention| &mention.symbol).filter(|symbol| !is_own(symbol))
}

/// Only a function can be known to another script.
pub fn other_users(workspace: &Workspace, analysis: &Analysis, symbol: &Symbol) -> Vec<Analysis> {
    let Symbol::Function { module, name } = symbol else { return Vec::new() };
    if module == analysis.name(0) && analysis.stages().next().is_some() {
        return Vec::new();
    }
    let mut others = workspace.others_with(name, analysis);
    others.retain(|other| other.modules.files.iter().any(|file| file.name == *module));
    others
}

pub fn outline(workspace: &Workspace, params: DocumentSymbolParams) -> Answer<Vec<DocumentSymbol>> {
    let analysis = workspace.analysis(&params.text_document.uri)?;
    #[allow(deprecated, reason = "the type has no other way to be built")]
    let symbol = |name: &Name, whole: Span, detail: &str, kind| DocumentSymbol {
        name: xfm_grammar::quote_name(&name.text),
        detail: Some(detail.to_owned()),
        kind,
        tags: None,
        deprecated: None,
        range: analysis.range(0, whole),
        selection_range: analysis.range(0, name.span),
        children: None,
    };
    let entry = |item: &Item| match item {
        Item::Param(param) => Some(symbol(&param.name, param.span, "param", SymbolKind::CONSTANT)),
        Item::Function(function) => Some(symbol(&function.name, function.span, "function", SymbolKind::FUNCTION)),
        Item::Target(target) => Some(symbol(&target.link, target.span, "target", SymbolKind::FILE)),
        Item::Stage(stage) => {
            let outputs = if let StageKind::Transformer(found) = &stage.kind { &found.outputs[..] } else { &[] };
            let children = outputs.iter().map(|output| symbol(&output.link, output.span, "output", SymbolKind::STRUCT));
            let keyword = analysis.keyword(stage).map(Keyword::spelling).unwrap_or_default();
            let own = symbol(&stage.name, stage.span, &keyword, SymbolKind::CLASS);
            Some(DocumentSymbol { children: Some(children.collect()), ..own })
        }
        Item::Use(_) | Item::Unsupported(_) => None,
    };
    Ok(Some(analysis.items(0).iter().filter_map(entry).collect()))
}
