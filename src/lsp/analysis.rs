//! All that is known of one version of a script and the files that it uses.

use std::cell::OnceCell;

use lsp_types::{Position, Range};
use xfm_grammar::ast::{self, Item};
use xfm_grammar::{Keyword, Span};

use super::lines::Lines;
use super::links::Links;
use super::mentions::{self, Mention, Symbol};
use crate::check::graph::{NodeKind, Variable};
use crate::check::{Diagnostic, Graph, Modules};

pub struct Analysis {
    pub modules: Modules,
    pub graph: Graph,
    pub diagnostics: Vec<Diagnostic>,
    lines: Vec<OnceCell<Lines>>,
    mentions: OnceCell<Vec<Mention>>,
}

impl Analysis {
    pub fn new(modules: Modules) -> Self {
        let (graph, diagnostics) = crate::job::diagnose(&modules);
        let lines = modules.files.iter().map(|_| OnceCell::new()).collect();
        Self { modules, graph, diagnostics, lines, mentions: OnceCell::new() }
    }

    pub fn name(&self, file: usize) -> &str {
        &self.modules.files[file].name
    }

    pub fn text(&self, file: usize) -> &str {
        &self.modules.files[file].text
    }

    pub fn items(&self, file: usize) -> &[Item] {
        &self.modules.files[file].script.items
    }

    pub fn stages(&self) -> impl Iterator<Item = &ast::Stage> {
        self.items(0).iter().filter_map(|item| if let Item::Stage(stage) = item { Some(&**stage) } else { None })
    }

    /// The word that a stage starts with, unless that is misspelt.
    pub fn keyword(&self, stage: &ast::Stage) -> Option<Keyword> {
        xfm_grammar::tokens(&self.text(0)[stage.span.range()]).next().as_ref().and_then(super::cursor::keyword)
    }

    /// The functions that a file can call, with their files: its own first.
    pub fn functions(&self, file: usize) -> impl Iterator<Item = (usize, &ast::Function)> {
        let files = std::iter::once(file).chain(self.modules.files[file].uses.iter().copied());
        let items = files.flat_map(|file| self.items(file).iter().map(move |item| (file, item)));
        items.filter_map(|(file, item)| if let Item::Function(function) = item { Some((file, function)) } else { None })
    }

    /// Where the script names each file that it uses.
    pub fn uses(&self) -> impl Iterator<Item = (Span, usize)> {
        let paths = self
            .items(0)
            .iter()
            .filter_map(|item| if let Item::Use(line) = item { Some(line.path.span) } else { None });
        let was_read =
            |path: &Span| !self.modules.diagnostics.iter().any(|error| (error.file, error.span) == (0, *path));
        paths.filter(was_read).zip(self.modules.files[0].uses.iter().copied())
    }

    /// Every variable, with the name of its stage.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.graph.nodes.iter().flat_map(|node| {
            let variables = if let NodeKind::Transformer(found) = &node.kind { &found.variables[..] } else { &[] };
            variables.iter().map(|variable| (node.name.as_str(), variable))
        })
    }

    pub fn range(&self, file: usize, span: Span) -> Range {
        let position = |offset| self.lines(file).position(self.text(file), offset);
        Range::new(position(span.start), position(span.end))
    }

    pub fn offset(&self, position: Position) -> usize {
        self.lines(0).offset(self.text(0), position)
    }

    fn lines(&self, file: usize) -> &Lines {
        self.lines[file].get_or_init(|| Lines::new(self.text(file)))
    }

    pub fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| mentions::find(self))
    }

    /// The name in the script that the cursor touches.
    pub fn mention_at(&self, position: Position) -> Option<&Mention> {
        let offset = self.offset(position);
        let touches =
            |mention: &&Mention| mention.file == 0 && (mention.span.start..=mention.span.end).contains(&offset);
        self.mentions().iter().filter(touches).max_by_key(|mention| mention.span.start)
    }

    /// The indexes of the mentions that must be renamed together. A column is followed through every link it travels on.
    pub fn mentions_of(&self, symbol: &Symbol) -> Vec<usize> {
        let family = match symbol {
            Symbol::Column { link, name } => Links::new(self).family(*link, name),
            _ => Default::default(),
        };
        let is_same = |other: &Symbol| match (symbol, other) {
            (Symbol::Column { name, .. }, Symbol::Column { link, name: other }) => {
                name == other && family.contains(link)
            }
            _ => symbol == other,
        };
        (0..self.mentions().len()).filter(|&index| is_same(&self.mentions()[index].symbol)).collect()
    }

    /// For a column, that is the nearest source column or derivation upstream.
    pub fn declaration(&self, symbol: &Symbol) -> Option<&Mention> {
        let mut declarations = self.mentions().iter().filter(|mention| mention.declares);
        let Symbol::Column { link, name } = symbol else { return declarations.find(|found| found.symbol == *symbol) };
        let upstream = Links::new(self).upstream(*link, name);
        let distance = |found: &Mention| match &found.symbol {
            Symbol::Column { link, name: other } if other == name => upstream.iter().position(|near| near == link),
            _ => None,
        };
        let nearest = declarations.filter_map(|found| Some((distance(found)?, found))).min_by_key(|(steps, _)| *steps);
        nearest.map(|(_, found)| found)
    }

    /// The `//` lines straight above a declaration's line, or else the comment at its end.
    pub fn comment_on(&self, file: usize, name: Span) -> String {
        let (text, comments) = (self.text(file), &self.modules.files[file].script.comments);
        let (above, before) = text[..name.start].rsplit_once('\n').unwrap_or(("", &text[..name.start]));
        if before.contains(['{', ';', '(']) {
            return String::new();
        }
        let mut lines: Vec<&str> = above.rsplit('\n').map_while(|line| line.trim().strip_prefix("//")).collect();
        lines.reverse();
        let next = comments.get(comments.partition_point(|comment| comment.span.start < name.end));
        let beside = next.filter(|comment| lines.is_empty() && !text[name.end..comment.span.start].contains('\n'));
        lines.extend(beside.and_then(|comment| comment.text.strip_prefix("//")));
        lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n")
    }
}
