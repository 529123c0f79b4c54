//! What a script declares outside its stages: parameters and functions.

use std::sync::Arc;

use hashbrown::HashMap;
use xfm_grammar::ast::{self, Item};

use super::expression::Destination;
use super::graph::Param;
use super::scope::{Place, Scope};
use super::typed::{Kind, UserFunction};
use super::{Checker, Diagnostic, fold, same_name};

/// How deeply user functions may call each other.
const MAX_CALL_DEPTH: usize = 64;

#[derive(Default)]
pub struct Library<'a> {
    params: HashMap<String, usize>,
    /// By module and name.
    functions: HashMap<(usize, String), (&'a ast::Function, Progress)>,
    /// The functions whose bodies are being checked, outermost first.
    callers: Vec<&'a str>,
}

#[derive(Clone)]
enum Progress {
    Unchecked,
    Checking,
    Checked(Arc<UserFunction>),
}

impl<'a> Checker<'a> {
    pub(super) fn check_library(&mut self) {
        let mut defaults = Vec::new();
        for (file, module) in self.modules.files.iter().enumerate() {
            self.file = file;
            for item in &module.script.items {
                match item {
                    Item::Function(function) => self.declare_function(function),
                    Item::Param(param) if file == 0 => defaults.extend(self.declare_param(param)),
                    Item::Param(ast::Param { span, .. }) | Item::Target(ast::Target { span, .. }) if file > 0 => {
                        self.only_functions(*span)
                    }
                    Item::Stage(stage) if file > 0 => self.only_functions(stage.name.span),
                    _ => {}
                }
            }
        }
        self.file = 0;
        for (index, default) in defaults {
            self.check_default(index, default);
        }
        // The standard library is tested, so its functions are checked only when they are called.
        for (file, module) in self
            .modules
            .files
            .iter()
            .enumerate()
            .filter(|(_, module)| module.name.ends_with(".xfm") || !module.name.starts_with("std/"))
        {
            for item in &module.script.items {
                if let Item::Function(function) = item {
                    self.checked_function(file, &function.name);
                }
            }
        }
    }

    fn only_functions(&mut self, span: ast::Span) {
        self.report(
            Diagnostic::error(span, "a file that is named in `use` holds only functions")
                .help("move this into the job's script"),
        );
    }

    pub(super) fn report_twice(&mut self, what: &str, name: &ast::Name, first: ast::Span) {
        let error = Diagnostic::error(name.span, format!("there is already {what} called `{}`", name.text));
        self.report(
            error
                .label("declared again here")
                .also(first, "first declared here")
                .help("rename one of them; letter case does not tell names apart"),
        );
    }

    fn declare_param(&mut self, param: &'a ast::Param) -> Option<(usize, &'a ast::Expr)> {
        if let Some(first) = self.param(&param.name.text) {
            self.report_twice("a parameter", &param.name, self.graph.params[first].span);
            return None;
        }
        let (index, ty) = (self.graph.params.len(), self.declared_type(&param.ty));
        self.library.params.insert(fold(&param.name.text), index);
        self.graph.params.push(Param { name: param.name.text.clone(), ty, default: None, span: param.name.span });
        Some((index, param.default.as_ref()?))
    }

    fn check_default(&mut self, index: usize, default: &ast::Expr) {
        let destination = Destination::assigned(self.graph.params[index].ty);
        let value = Scope::new(self, Place::Constant).whole(default, Some(destination));
        if value.contains(|kind| matches!(kind, Kind::Param(other) if *other >= index)) {
            self.report(
                Diagnostic::error(default.span, "a default can read only the parameters above it")
                    .help("move this parameter down"),
            );
        }
        self.graph.params[index].default = Some(value);
    }

    /// The parameter of this name. A used file sees none, so that it means the same in every job.
    pub(super) fn param(&self, name: &str) -> Option<usize> {
        self.library.params.get(&fold(name)).copied().filter(|_| self.file == 0)
    }

    fn declare_function(&mut self, function: &'a ast::Function) {
        let key = (self.file, fold(&function.name.text));
        if let Some((first, _)) = self.library.functions.get(&key) {
            self.report_twice("a function", &function.name, first.name.span);
        } else {
            self.library.functions.insert(key, (function, Progress::Unchecked));
        }
    }

    /// The module whose function a call means: this one, or else the one that it uses.
    pub(super) fn function_home(&mut self, name: &ast::Name) -> Option<usize> {
        let defines = |file: &usize| self.library.functions.contains_key(&(*file, fold(&name.text)));
        if defines(&self.file) {
            return Some(self.file);
        }
        let mut homes = self.modules.files[self.file].uses.iter().copied().filter(defines);
        let home = homes.next()?;
        if let Some(other) = homes.find(|&other| other != home) {
            let (first, second) = (&self.modules.files[home].name, &self.modules.files[other].name);
            let error =
                Diagnostic::error(name.span, format!("both {first} and {second} have a function `{}`", name.text));
            self.report(error.help("rename one of them"));
        }
        Some(home)
    }

    pub(super) fn visible_functions(&self) -> impl Iterator<Item = &'a str> {
        let files = &self.modules.files;
        let items = files[self.file].uses.iter().chain([&self.file]).flat_map(|&file| &files[file].script.items);
        items.filter_map(
            |item| if let Item::Function(function) = item { Some(function.name.text.as_str()) } else { None },
        )
    }

    /// `None` after an error.
    pub(super) fn checked_function(&mut self, home: usize, name: &ast::Name) -> Option<Arc<UserFunction>> {
        let key = (home, fold(&name.text));
        let (function, progress) = self.library.functions.get(&key)?.clone();
        let too_deep =
            Diagnostic::error(name.span, format!("functions call each other more than {MAX_CALL_DEPTH} deep"));
        match progress {
            Progress::Checked(checked) if checked.depth + self.library.callers.len() <= MAX_CALL_DEPTH => {
                return Some(checked);
            }
            Progress::Unchecked if self.library.callers.len() < MAX_CALL_DEPTH => {}
            Progress::Checking => {
                let cycle: Vec<&str> =
                    self.library.callers.iter().copied().skip_while(|caller| !same_name(caller, &name.text)).collect();
                let error =
                    Diagnostic::error(name.span, format!("`{}` calls itself, and recursion is not allowed", name.text));
                self.report(
                    error
                        .label(format!("{} → {}", cycle.join(" → "), name.text))
                        .help("repeat with a transformer's `loop`"),
                );
                return None;
            }
            _ => {
                self.report(too_deep);
                return None;
            }
        }

        self.library.functions.insert(key.clone(), (function, Progress::Checking));
        self.library.callers.push(&function.name.text);
        let caller_file = std::mem::replace(&mut self.file, home);
        let checked = Arc::new(self.function_body(function));
        self.file = caller_file;
        self.library.callers.pop();
        self.library.functions.insert(key, (function, Progress::Checked(checked.clone())));
        Some(checked)
    }

    fn function_body(&mut self, function: &ast::Function) -> UserFunction {
        let mut named = Vec::new();
        for (index, argument) in function.arguments.iter().enumerate() {
            if let Some(first) =
                function.arguments[..index].iter().find(|first| same_name(&first.name.text, &argument.name.text))
            {
                self.report_twice("an argument", &argument.name, first.name.span);
            }
            named.push((argument.name.clone(), self.new_local(), self.declared_type(&argument.ty)));
        }
        let arguments: Vec<_> = named.iter().map(|(_, local, ty)| (*local, *ty)).collect();
        let destination = function.result.as_ref().map(|ty| Destination::assigned(self.declared_type(ty)));
        let body = self.custom_body(function, &arguments).unwrap_or_else(|| {
            Scope { arguments: named, ..Scope::new(self, Place::Function) }.whole(&function.body, destination)
        });
        let (size, depth) = body.inlined_size();
        UserFunction { name: function.name.text.clone(), arguments, body, size, depth: depth + 1 }
    }
}
