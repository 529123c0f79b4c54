//! Every name in a script, with what it stands for. A name that stands for nothing is left out.

use hashbrown::{HashMap, HashSet};
use xfm_grammar::Span;
use xfm_grammar::ast::{self, Expr, ExprKind, FieldKind, Item, Name, Remedy, StageKind};

use super::analysis::Analysis;
use super::links::Links;
use super::wanted::option_place;
use crate::check::graph::LinkId;
use crate::check::{fold, is_path_parameter, reject_option, same_name, with_stack};
use crate::options::{self, Place};

/// Options whose text gives a new column its name.
const NAMING_OPTIONS: &[&str] = &["column", "file_column", "code_column"];
/// Options whose text lists columns.
const COLUMN_OPTIONS: &[&str] = &["key", "compare", "surrogate_key", "valid_from", "valid_to", "current_flag"];

/// Names are folded, and spans are those of the declarations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbol {
    Param(String),
    Function {
        module: String,
        name: String,
    },
    Argument {
        file: usize,
        span: Span,
    },
    Variable(Span),
    Transformer(Span),
    Link(LinkId),
    Column {
        link: LinkId,
        name: String,
    },
    /// A function that no script declares, with its number of arguments.
    Builtin {
        arguments: usize,
        in_group: bool,
    },
    System,
    Option(Place),
    Module(usize),
}

#[derive(Debug)]
pub struct Mention {
    pub file: usize,
    pub span: Span,
    pub symbol: Symbol,
    pub declares: bool,
    /// Inside quotes, as in `reject = "bad"` or `"#Folder#/in.csv"`, where a name has no backticks.
    pub in_text: bool,
}

/// In an order that depends only on the shape of the tree, and not on the names.
pub fn find(analysis: &Analysis) -> Vec<Mention> {
    let mut finder = Finder {
        analysis,
        links: Links::new(analysis),
        file: 0,
        params: analysis.graph.params.iter().map(|param| fold(&param.name)).collect(),
        functions: HashMap::new(),
        scope: Scope::default(),
        found: Vec::new(),
    };
    analysis.uses().for_each(|(span, file)| finder.add(span, Symbol::Module(file)));
    for file in 0..analysis.modules.files.len() {
        finder.file = file;
        finder.functions.clear();
        for (home, function) in analysis.functions(file) {
            finder.functions.entry(fold(&function.name.text)).or_insert(home);
        }
        let items = analysis.items(file).iter().filter(|item| file == 0 || matches!(item, Item::Function(_)));
        items.for_each(|item| finder.item(item));
        finder.params.clear();
    }
    finder.found
}

struct Finder<'a> {
    analysis: &'a Analysis,
    links: Links<'a>,
    file: usize,
    params: HashSet<String>,
    /// With their files.
    functions: HashMap<String, usize>,
    scope: Scope,
    found: Vec<Mention>,
}

/// What one item adds to the names.
#[derive(Default)]
struct Scope {
    /// Arguments or variables.
    locals: HashMap<String, Symbol>,
    inputs: Vec<LinkId>,
    in_group: bool,
}

impl Finder<'_> {
    fn add(&mut self, span: Span, symbol: Symbol) {
        self.found.push(Mention { file: self.file, span, symbol, declares: false, in_text: false });
    }

    fn declare(&mut self, span: Span, symbol: Symbol) {
        self.found.push(Mention { file: self.file, span, symbol, declares: true, in_text: false });
    }

    /// `part` is a slice of `text`, the content of the literal at `literal`.
    fn add_in_text(&mut self, literal: Span, text: &str, part: &str, symbol: Symbol, declares: bool) {
        let quote = self.analysis.text(0)[literal.range()].chars().next().map_or(0, char::len_utf8);
        let start = literal.start + quote + (part.as_ptr().addr() - text.as_ptr().addr());
        self.found.push(Mention {
            file: 0,
            span: Span::new(start, start + part.len()),
            symbol,
            declares,
            in_text: true,
        });
    }

    fn item(&mut self, item: &Item) {
        self.scope = Scope::default();
        match item {
            Item::Param(param) => {
                self.declare(param.name.span, Symbol::Param(fold(&param.name.text)));
                self.expressions(&param.default);
            }
            Item::Function(function) => {
                let module = self.analysis.name(self.file).to_owned();
                self.declare(function.name.span, Symbol::Function { module, name: fold(&function.name.text) });
                for argument in &function.arguments {
                    self.declare_local(&argument.name, Symbol::Argument { file: self.file, span: argument.span });
                }
                self.expression(&function.body);
            }
            Item::Stage(stage) => self.stage(stage),
            Item::Target(target) => {
                let link = self.link(&target.link);
                target.path.iter().for_each(|path| self.path(path));
                self.settings(&target.options, Place::Target, link);
                for column in &target.columns {
                    self.column(link.as_slice(), &column.name);
                    self.settings(&column.options, Place::TargetColumn, None);
                }
            }
            Item::Use(_) | Item::Unsupported(_) => {}
        }
    }

    fn stage(&mut self, stage: &ast::Stage) {
        let made = match stage.kind {
            StageKind::Transformer(_) => {
                self.declare(stage.name.span, Symbol::Transformer(stage.name.span));
                None
            }
            _ => self.declare_link(&stage.name),
        };
        if let Some((reject, link)) =
            reject_option(stage).and_then(|name| self.links.find(&name.text).map(|link| (name, link)))
        {
            self.add_in_text(reject.span, &reject.text, &reject.text, Symbol::Link(link), true);
        }
        let inputs: Vec<LinkId> = stage.inputs.iter().filter_map(|input| self.link(input)).collect();
        if let Some(place) = self.analysis.keyword(stage).and_then(|keyword| option_place(keyword, false)) {
            self.settings(&stage.options, place, made);
        }
        self.scope.inputs.clone_from(&inputs);
        match &stage.kind {
            StageKind::Source(source) => {
                source.path.iter().for_each(|path| self.path(path));
                self.keys(made.as_slice(), &source.sorted_by);
                for column in source.columns.iter().flatten() {
                    self.declare_column(made, &column.name);
                    self.settings(&column.options, Place::SourceColumn, None);
                }
            }
            StageKind::Transformer(transformer) => self.transformer(transformer),
            StageKind::Sort { keys } | StageKind::Distinct { keys } | StageKind::Delta { keys } => {
                self.keys(&inputs, keys);
            }
            StageKind::Filter { condition } => self.expression(condition),
            StageKind::Head { rows } => self.expression(rows),
            StageKind::Generate { from, to } => self.expressions([from, to]),
            StageKind::Join(pairing) | StageKind::Lookup(pairing) => {
                self.expressions(pairing.on.iter().chain(&pairing.condition));
                self.fields(made, pairing.fields.as_deref().unwrap_or_default());
            }
            StageKind::Group { keys, fields } => {
                self.scope.in_group = true;
                self.keys(&inputs, keys);
                self.fields(made, fields);
            }
            StageKind::Validate { rules } => {
                for rule in rules {
                    self.expression(&rule.condition);
                    if let Remedy::Set { column, value } = &rule.remedy {
                        self.column(&inputs, column);
                        self.expression(value);
                    }
                }
            }
            StageKind::Funnel | StageKind::Profile => {}
        }
    }

    fn transformer(&mut self, transformer: &ast::Transformer) {
        let looping = transformer.looping.iter();
        let variables =
            transformer.stage_variables.iter().chain(looping.clone().flat_map(|looping| &looping.variables));
        for variable in variables.clone() {
            self.declare_local(&variable.name, Symbol::Variable(variable.name.span));
        }
        self.expressions(variables.flat_map(|variable| variable.initial.iter().chain(&variable.derivation)));
        self.expressions(looping.map(|looping| &looping.condition));
        for output in &transformer.outputs {
            let link = self.declare_link(&output.link);
            self.expressions(&output.constraint);
            self.settings(&output.options, Place::Output, None);
            self.fields(link, &output.fields);
        }
        transformer.reject.iter().for_each(|reject| _ = self.declare_link(reject));
    }

    fn fields(&mut self, made: Option<LinkId>, fields: &[ast::Field]) {
        for field in fields {
            match &field.kind {
                FieldKind::Derived { name, value, .. } => {
                    self.declare_column(made, name);
                    self.expression(value);
                }
                FieldKind::Copy { link: None, name } => self.column(&self.scope.inputs.clone(), name),
                FieldKind::Copy { link: Some(link), name } => self.columns_of(link, std::slice::from_ref(name)),
                FieldKind::CopyAll { link, except } => self.columns_of(link, except),
                FieldKind::Unsupported(_) => {}
            }
        }
    }

    /// `made` is the link whose columns the options' texts may name.
    fn settings(&mut self, settings: &[ast::Setting], place: Place, made: Option<LinkId>) {
        for ast::Setting { name, value, .. } in settings {
            self.expression(value);
            let Some(option) = options::find(&name.text, place) else { continue };
            self.add(name.span, Symbol::Option(place));
            let (ExprKind::Text(text), Some(link)) = (&value.kind, made) else { continue };
            let declares = NAMING_OPTIONS.contains(&option.name);
            let parts = match declares {
                true => vec![text.as_str()],
                false if COLUMN_OPTIONS.contains(&option.name) => text.split(',').map(str::trim).collect(),
                false => Vec::new(),
            };
            for part in parts {
                self.add_in_text(value.span, text, part, Symbol::Column { link, name: fold(part) }, declares);
            }
        }
    }

    fn path(&mut self, path: &Expr) {
        match &path.kind {
            ExprKind::Text(text) => {
                let mut pieces = text.split('#').skip(1);
                while let Some(piece) = pieces.next() {
                    if is_path_parameter(piece) && self.params.contains(&fold(piece)) && pieces.next().is_some() {
                        self.add_in_text(path.span, text, piece, Symbol::Param(fold(piece)), false);
                    }
                }
            }
            ExprKind::Chain { .. } => path.parts().into_iter().for_each(|part| self.path(part)),
            _ => self.expression(path),
        }
    }

    fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            ExprKind::Name(name) => match self.scope.locals.get(&fold(&name.text)).cloned() {
                Some(local) => self.add(name.span, local),
                None if self.param(&name.text, name.span) => {}
                None => self.column(&self.scope.inputs.clone(), name),
            },
            ExprKind::Qualified { qualifier, name } => {
                let is_param = self.param(&format!("{}.{}", qualifier.text, name.text), expression.span);
                if !is_param {
                    self.columns_of(qualifier, std::slice::from_ref(name));
                }
            }
            ExprKind::Parameter(name) => _ = self.param(&name.text, name.span),
            ExprKind::System(name) => self.add(name.span, Symbol::System),
            ExprKind::Call { name, arguments } => self.call(name, arguments.len()),
            _ => {}
        }
        with_stack(|| self.expressions(expression.parts()));
    }

    fn call(&mut self, name: &Name, arguments: usize) {
        let (folded, in_group) = (fold(&name.text), self.scope.in_group);
        let symbol = match self.functions.get(&folded) {
            Some(&home) if !in_group || super::callables::aggregate(&name.text, arguments).is_none() => {
                Symbol::Function { module: self.analysis.name(home).to_owned(), name: folded }
            }
            _ => Symbol::Builtin { arguments, in_group },
        };
        self.add(name.span, symbol);
    }

    /// Whether there is such a parameter.
    fn param(&mut self, name: &str, span: Span) -> bool {
        let found = self.params.get(&fold(name)).cloned();
        found.map(|name| self.add(span, Symbol::Param(name))).is_some()
    }

    fn declare_local(&mut self, name: &Name, symbol: Symbol) {
        self.declare(name.span, symbol.clone());
        self.scope.locals.entry(fold(&name.text)).or_insert(symbol);
    }

    fn link(&mut self, name: &Name) -> Option<LinkId> {
        self.links.find(&name.text).inspect(|&link| self.add(name.span, Symbol::Link(link)))
    }

    fn declare_link(&mut self, name: &Name) -> Option<LinkId> {
        self.links.find(&name.text).inspect(|&link| self.declare(name.span, Symbol::Link(link)))
    }

    fn keys(&mut self, links: &[LinkId], keys: &[ast::Key]) {
        keys.iter().for_each(|key| self.column(links, &key.column));
    }

    fn columns_of(&mut self, link: &Name, columns: &[Name]) {
        let is_input = |&input: &LinkId| same_name(&self.analysis.graph.links[input].name, &link.text);
        let Some(input) = self.scope.inputs.iter().copied().find(is_input) else { return };
        self.add(link.span, Symbol::Link(input));
        columns.iter().for_each(|column| self.column(&[input], column));
    }

    fn column(&mut self, links: &[LinkId], name: &Name) {
        if let Some(&link) = self.links.holders(links, &name.text).first() {
            self.add(name.span, Symbol::Column { link, name: fold(&name.text) });
        }
    }

    fn declare_column(&mut self, link: Option<LinkId>, name: &Name) {
        link.into_iter().for_each(|link| self.declare(name.span, Symbol::Column { link, name: fold(&name.text) }));
    }
}
