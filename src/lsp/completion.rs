//! The words that may be typed at the cursor.

use hashbrown::{HashMap, HashSet};
use lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionList, CompletionParams, CompletionTextEdit, Documentation,
    TextEdit,
};
use xfm_grammar::{Keyword, Span, quote_name};

use super::Answer;
use super::analysis::Analysis;
use super::callables::{self, Callable, REFERENCE, markdown};
use super::cursor::Cursor;
use super::hover::SYSTEM_VARIABLES;
use super::links::Links;
use super::wanted::{self, Wanted};
use super::workspace::Workspace;
use crate::check::graph::Role;
use crate::check::{TYPE_NAMES, fold, macro_names, same_name, stdlib};
use crate::functions::{self, Body};
use crate::options::{self, Declaration};
use crate::value::Type;

/// The editor picks from the list as more is typed. With more of the script's names than this, it must ask again.
const MAX_NAMES: usize = 200;

pub fn complete(workspace: &Workspace, params: CompletionParams) -> Answer<CompletionList> {
    let at = params.text_document_position;
    let analysis = workspace.analysis(&at.text_document.uri)?;
    let Some(cursor) = Cursor::new(analysis.text(0), analysis.offset(at.position)) else { return Ok(None) };
    let mut menu =
        Menu { analysis, links: Links::new(analysis), cursor: &cursor, names: Vec::new(), items: Vec::new() };
    menu.fill(wanted::at(&cursor));
    Ok(Some(menu.finish()))
}

struct Menu<'a> {
    analysis: &'a Analysis,
    links: Links<'a>,
    cursor: &'a Cursor<'a>,
    /// The script's own, as they are written. There may be thousands.
    names: Vec<(String, Kind, Type)>,
    items: Vec<CompletionItem>,
}

impl Menu<'_> {
    fn fill(&mut self, wanted: Wanted) {
        match wanted {
            Wanted::Nothing => {}
            Wanted::Items => {
                let words = Keyword::ALL.iter().filter(|keyword| keyword.starts_item());
                self.items.extend(words.map(|keyword| item(keyword.spelling(), Kind::KEYWORD)));
            }
            Wanted::Words(words) => self.words(words, Kind::KEYWORD),
            Wanted::Operators(clauses) => {
                self.words(&[&["Then", "Else", "And", "Or", "In", "Matches"], clauses].concat(), Kind::KEYWORD);
            }
            Wanted::Types => {
                self.words(TYPE_NAMES, Kind::TYPE_PARAMETER);
                if matches!(self.cursor.block(), Some(Keyword::Stage | Keyword::Loop)) {
                    self.words(&["initial"], Kind::KEYWORD);
                }
            }
            Wanted::Modules => self.texts(stdlib::MODULES.iter().map(|(name, _)| *name), Kind::MODULE),
            Wanted::Links => {
                let links = self.analysis.graph.links.iter().filter(|link| link.role != Role::Internal);
                self.link_names(links.map(|link| link.name.clone()).collect());
            }
            Wanted::Columns(links) => self.columns(&links[..links.len().min(1)]),
            Wanted::Fields => {
                let inputs = self.cursor.inputs();
                self.items.extend(inputs.iter().map(|link| item(format!("{}.*", quote_name(link)), Kind::STRUCT)));
                self.columns(&inputs);
                self.link_names(inputs);
            }
            Wanted::Members(qualifier) => self.members(qualifier),
            Wanted::Options(place) => {
                self.items.extend(options::at(place).map(|option| described(option.name, Kind::PROPERTY, option.doc)));
            }
            Wanted::OptionValue(option) => self.option_values(option),
            Wanted::Value => self.values(),
        }
    }

    fn words(&mut self, words: &[&str], kind: Kind) {
        self.items.extend(words.iter().map(|&word| item(word, kind)));
    }

    fn texts<'t>(&mut self, texts: impl Iterator<Item = &'t str>, kind: Kind) {
        let quote = if self.cursor.typed().starts_with('\'') { '\'' } else { '"' };
        self.items.extend(texts.map(|text| item(format!("{quote}{text}{quote}"), kind)));
    }

    fn link_names(&mut self, links: Vec<String>) {
        self.names.extend(links.iter().map(|link| (quote_name(link), Kind::STRUCT, Type::Null)));
    }

    /// A column that two of the links have is offered with its link.
    fn columns(&mut self, links: &[String]) {
        let schemas: Vec<_> =
            links.iter().filter_map(|name| Some((name, self.links.schema(self.links.find(name)?)))).collect();
        for (link, schema) in &schemas {
            for column in
                schema.visible_names().filter_map(|name| schema.find(name)).map(|place| &schema.columns()[place])
            {
                let is_shared =
                    schemas.iter().any(|(other, schema)| other != link && schema.find(&column.name).is_some());
                let qualifier = if is_shared { quote_name(link) + "." } else { String::new() };
                self.names.push((qualifier + &quote_name(&column.name), Kind::FIELD, column.ty));
            }
        }
    }

    fn members(&mut self, qualifier: String) {
        for param in &self.analysis.graph.params {
            if let Some((_, member)) = param.name.split_once('.').filter(|(set, _)| same_name(set, &qualifier)) {
                self.names.push((quote_name(member), Kind::CONSTANT, param.ty));
            }
        }
        if self.cursor.inputs().iter().any(|input| same_name(input, &qualifier)) {
            self.columns(&[qualifier]);
        }
    }

    fn params(&mut self) {
        let spelled = |name: &str| name.splitn(2, '.').map(quote_name).collect::<Vec<_>>().join(".");
        self.names
            .extend(self.analysis.graph.params.iter().map(|param| (spelled(&param.name), Kind::CONSTANT, param.ty)));
    }

    fn option_values(&mut self, option: &Declaration) {
        let in_text = self.cursor.typed().starts_with(['"', '\'']);
        match option.kind {
            options::Kind::Choice(words) => self.texts(words.iter().copied(), Kind::ENUM_MEMBER),
            options::Kind::Flag if !in_text => self.words(&["true", "false"], Kind::KEYWORD),
            _ => {}
        }
        if !option.literal && !in_text {
            self.params();
        }
    }

    fn values(&mut self) {
        let stage = self.cursor.item_name();
        let own = self.analysis.variables().filter(|(owner, _)| *owner == stage);
        let types: HashMap<&str, Type> = own.map(|(_, variable)| (variable.name.as_str(), variable.ty)).collect();
        for (name, ty) in self.cursor.arguments() {
            self.items.push(CompletionItem { detail: Some(ty.into()), ..item(quote_name(&name), Kind::VARIABLE) });
        }
        self.link_names(self.cursor.inputs());
        self.params();
        for name in self.cursor.variables() {
            self.names.push((
                quote_name(&name),
                Kind::VARIABLE,
                types.get(name.as_str()).copied().unwrap_or(Type::Null),
            ));
        }
        self.columns(&self.cursor.inputs());
        self.functions();
        self.items.extend(SYSTEM_VARIABLES.iter().map(|(name, doc)| described(name, Kind::CONSTANT, doc)));
        self.items.extend(macro_names().map(|name| item(name, Kind::CONSTANT)));
        self.words(&["If", "true", "false"], Kind::KEYWORD);
    }

    /// One of the standard library brings its `use` line along.
    fn functions(&mut self) {
        let analysis = self.analysis;
        let aggregates = callables::aggregates().filter(|_| self.cursor.is_in_group());
        let own = analysis.functions(0).map(|(file, function)| Callable::declared(analysis, file, function));
        let is_available =
            |name: &str| !functions::find(name).is_some_and(|found| matches!(found.body, Body::Unavailable { .. }));
        let listed = REFERENCE.iter().filter(|entry| is_available(&entry.names[0]));
        let listed = listed.flat_map(|entry| {
            entry.names.iter().map(|name| (Callable { name: name.clone(), ..Callable::listed(entry) }, entry.module))
        });
        let text = analysis.text(0);
        let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
        let (top, line_end) =
            (analysis.range(0, Span::new(start, start)), if text.contains("\r\n") { "\r\n" } else { "\n" });
        let mut offered = HashSet::new();
        for (callable, module) in aggregates.chain(own).map(|callable| (callable, None)).chain(listed) {
            if offered.insert(fold(&callable.name)) {
                let import = module.map(|module| vec![TextEdit::new(top, format!("use \"{module}\";{line_end}"))]);
                let described = described(&quote_name(&callable.name), Kind::FUNCTION, &callable.description);
                self.items.push(CompletionItem {
                    detail: Some(callable.signature),
                    additional_text_edits: import,
                    ..described
                });
            }
        }
    }

    fn finish(mut self) -> CompletionList {
        let (typed, is_incomplete) = (self.cursor.typed(), self.names.len() > MAX_NAMES);
        if is_incomplete {
            let typed = fold(typed.trim_matches('`'));
            self.names.retain(|(name, ..)| has_in_order(&fold(name), &typed));
            self.names.sort_by_cached_key(|(name, ..)| !fold(name.trim_start_matches('`')).starts_with(&typed));
            self.names.truncate(MAX_NAMES);
        }
        let names = self.names.into_iter().map(|(name, kind, ty)| CompletionItem {
            detail: (ty != Type::Null).then(|| ty.to_string()),
            // Ahead of the functions.
            sort_text: Some(format!("!{name}")),
            ..item(name, kind)
        });
        let range = self.analysis.range(0, self.cursor.word);
        let placed = |item: CompletionItem| {
            let bare = item.label.trim_matches('`');
            // An editor matches this with what is typed, backtick and all.
            let filter = if typed.starts_with('`') { format!("`{bare}`") } else { bare.to_owned() };
            let edit = CompletionTextEdit::Edit(TextEdit::new(range, item.label.clone()));
            CompletionItem { filter_text: (filter != item.label).then_some(filter), text_edit: Some(edit), ..item }
        };
        CompletionList { is_incomplete, items: names.chain(self.items).map(placed).collect() }
    }
}

fn item(label: impl Into<String>, kind: Kind) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(kind), ..CompletionItem::default() }
}

fn described(label: &str, kind: Kind, description: &str) -> CompletionItem {
    CompletionItem {
        documentation: Some(Documentation::MarkupContent(markdown(description.into()))),
        ..item(label, kind)
    }
}

fn has_in_order(name: &str, letters: &str) -> bool {
    let mut name = name.chars();
    letters.chars().all(|letter| name.any(|own| own == letter))
}
