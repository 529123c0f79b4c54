//! Renaming. No rule lists the names that would clash: the renamed scripts are checked, and must mean what they did.

use std::collections::{BTreeMap, HashMap};

use lsp_types::{PrepareRenameResponse, RenameParams, TextDocumentPositionParams, TextEdit, WorkspaceEdit};
use xfm_grammar::ast::ExprKind;
use xfm_grammar::{Span, quote_name};

use super::Answer;
use super::analysis::Analysis;
use super::links::Links;
use super::mentions::{Mention, Symbol};
use super::navigation::{named_symbol, other_users};
use super::workspace::{Drafts, Workspace, is_standard};

pub fn prepare(workspace: &Workspace, at: TextDocumentPositionParams) -> Answer<PrepareRenameResponse> {
    let analysis = workspace.analysis(&at.text_document.uri)?;
    let mention = renamable(analysis, &at)?;
    let placeholder = unquoted(&analysis.text(0)[mention.span.range()]);
    Ok(Some(PrepareRenameResponse::RangeWithPlaceholder { range: analysis.range(0, mention.span), placeholder }))
}

#[allow(clippy::mutable_key_type, reason = "the protocol's map has addresses for keys")]
pub fn rename(workspace: &Workspace, params: RenameParams) -> Answer<WorkspaceEdit> {
    let own = workspace.analysis(&params.text_document_position.text_document.uri)?;
    let symbol = &renamable(own, &params.text_document_position)?.symbol;
    let name = unquoted(params.new_name.trim());
    if name.is_empty() || name.contains(char::is_control) {
        return Err("the new name must be one line, and not empty".into());
    }
    let others = other_users(workspace, own, symbol);
    let scripts: Vec<_> =
        std::iter::once(own).chain(&others).map(|script| (script, script.mentions_of(symbol))).collect();

    let mut files: BTreeMap<&str, File<'_>> = BTreeMap::new();
    for (script, mentions) in &scripts {
        refuse_if_broken(script)?;
        for mention in mentions.iter().map(|&index| &script.mentions()[index]) {
            let file = File { script, index: mention.file, edits: BTreeMap::new() };
            files.entry(script.name(mention.file)).or_insert(file).edits.insert(mention.span, spelled(&name, mention));
        }
    }
    let drafts: Drafts = files.iter().map(|(name, file)| ((*name).to_owned(), file.edited())).collect();
    for (before, mentions) in &scripts {
        let text = drafts.get(before.name(0)).map_or(before.text(0), String::as_str);
        vet(before, &workspace.analyse(before.name(0), text, &drafts), mentions, &name)?;
    }

    let mut changes: HashMap<_, Vec<TextEdit>> = HashMap::new();
    for (name, File { script, index, edits }) in files {
        let file = workspace.location(script, index, Span::default()).ok_or_else(|| format!("cannot edit {name}"))?;
        let edit = |(span, text)| TextEdit::new(script.range(index, span), text);
        changes.insert(file.uri, edits.into_iter().map(edit).collect());
    }
    Ok(Some(WorkspaceEdit::new(changes)))
}

struct File<'a> {
    script: &'a Analysis,
    index: usize,
    edits: BTreeMap<Span, String>,
}

impl File<'_> {
    fn edited(&self) -> String {
        let (text, mut edited, mut copied) = (self.script.text(self.index), String::new(), 0);
        for (span, name) in &self.edits {
            edited.extend([&text[copied..span.start], name]);
            copied = span.end;
        }
        edited + &text[copied..]
    }
}

fn renamable<'a>(analysis: &'a Analysis, at: &TextDocumentPositionParams) -> Result<&'a Mention, String> {
    refuse_if_broken(analysis)?;
    let mention = analysis.mention_at(at.position).filter(|mention| named_symbol(Some(mention)).is_some());
    let mention = mention.ok_or("only a name that a script declares can be renamed")?;
    match &mention.symbol {
        Symbol::Function { module, .. } if is_standard(module) => Err("the standard library cannot be changed".into()),
        Symbol::Column { name, .. } if !is_declared_throughout(analysis, &mention.symbol, name) => {
            Err("the data or a stage gives this column its name; derive a new one: `New = Old;`".into())
        }
        _ => Ok(mention),
    }
}

/// Whether each mention of the column is downstream of a declaration.
fn is_declared_throughout(analysis: &Analysis, column: &Symbol, name: &str) -> bool {
    let mentions = analysis.mentions_of(column).into_iter().map(|index| &analysis.mentions()[index]);
    let (declarations, reads): (Vec<_>, Vec<_>) = mentions.partition(|mention| mention.declares);
    let link = |mention: &&Mention| if let Symbol::Column { link, .. } = mention.symbol { Some(link) } else { None };
    let reached = Links::new(analysis).downstream(declarations.iter().filter_map(link).collect(), name);
    reads.iter().filter_map(link).all(|link| reached.contains(&link))
}

fn refuse_if_broken(script: &Analysis) -> Result<(), String> {
    script.modules.diagnostics.first().map_or(Ok(()), |error| {
        let (file, line) = (script.name(error.file), script.range(error.file, error.span).start.line + 1);
        Err(format!("a mention could be missed until this is fixed: {file}, line {line}: {}", error.message))
    })
}

/// `renamed` are the indexes of the mentions that were changed.
fn vet(before: &Analysis, after: &Analysis, renamed: &[usize], name: &str) -> Result<(), String> {
    let errors = |script: &Analysis| script.diagnostics.iter().filter(|found| found.is_error()).count();
    if errors(after) > errors(before) {
        let is_new = |message: &String| before.diagnostics.iter().all(|known| known.message != *message);
        let new = after.diagnostics.iter().find(|found| found.is_error() && is_new(&found.message));
        return Err(format!("`{name}` cannot be used: {}", new.map_or("it adds an error", |error| &error.message)));
    }
    let widths = |script: &Analysis| script.graph.links.iter().map(|link| link.schema.columns().len()).sum::<usize>();
    let is_same = after.mentions().len() == before.mentions().len()
        && widths(after) == widths(before)
        && renamed.first().is_none_or(|&first| after.mentions_of(&after.mentions()[first].symbol) == renamed);
    is_same
        .then_some(())
        .ok_or_else(|| format!("`{name}` cannot be used: it would change what {} means", before.name(0)))
}

/// A name may be typed with its backticks or without.
fn unquoted(typed: &str) -> String {
    let parsed = xfm_grammar::parse_expression(typed);
    match parsed.expression.kind {
        ExprKind::Name(name) if parsed.errors.is_empty() && name.span.range() == (0..typed.len()) => name.text,
        _ => typed.to_owned(),
    }
}

fn spelled(name: &str, mention: &Mention) -> String {
    match (&mention.symbol, name.split_once('.')) {
        _ if mention.in_text => name.to_owned(),
        (Symbol::Param(_), Some((set, member))) => format!("{}.{}", quote_name(set), quote_name(member)),
        _ => quote_name(name),
    }
}
