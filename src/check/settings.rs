//! Options in `with (...)`, and paths.

use xfm_grammar::ast::{self, ExprKind};

use super::expression::Destination;
use super::graph::Settings;
use super::scope::{Place, Scope};
use super::typed::{Expr, Kind};
use super::{Checker, Diagnostic};
use crate::options::{self, Options};
use crate::value::Type;

impl Checker<'_> {
    pub(super) fn settings(&mut self, written: &[ast::Setting], place: options::Place) -> Settings {
        let mut settings = Settings::new();
        for setting in written {
            let name = &setting.name;
            let Some(declaration) = options::find(&name.text, place) else {
                let error = Diagnostic::error(name.span, format!("there is no option `{}` here", name.text));
                self.report(error.help("this stage takes no options").suggest(
                    &name.text,
                    "the options are",
                    options::at(place).map(|known| known.name),
                ));
                continue;
            };
            if let Some((_, first)) = settings.iter().find(|(given, _)| given.name == declaration.name) {
                self.report(
                    Diagnostic::error(name.span, format!("`{}` is given twice", name.text))
                        .also(first.span, "first here"),
                );
                continue;
            }
            let said = self.diagnostics.len();
            let value = Scope::new(self, Place::Constant).whole(&setting.value, None);
            match value.literal().map(|literal| declaration.accept(literal)) {
                _ if self.diagnostics[said..].iter().any(Diagnostic::is_error) => {}
                Some(Ok(accepted)) => settings.push((declaration, Expr::constant(accepted, value.span))),
                Some(Err(message)) => self.report(Diagnostic::error(value.span, message).help(declaration.doc)),
                None if declaration.literal => {
                    let error = Diagnostic::error(
                        value.span,
                        format!("`{}` shapes the job, so its value must be written out", declaration.name),
                    );
                    self.report(error.label("not a literal"));
                }
                None => settings.push((declaration, value)),
            }
        }
        settings
    }

    /// A `from` or `to` path, in whose text `#Name#` stands for a parameter.
    pub(super) fn path(&mut self, written: &ast::Expr) -> Expr {
        let mut scope = Scope::new(self, Place::Constant);
        let parts = match &written.kind {
            ExprKind::Text(text) => scope.path_parts(text, written.span),
            ExprKind::Chain { first, rest }
                if rest.iter().all(|(operator, _)| operator.kind == ast::OperatorKind::Concatenate) =>
            {
                std::iter::once(&**first).chain(rest.iter().map(|(_, part)| part)).map(|part| self.path(part)).collect()
            }
            _ => return scope.whole(written, Some(Destination::assigned(Type::TEXT))),
        };
        match <[Expr; 1]>::try_from(parts) {
            Ok([whole]) => whole,
            Err(parts) => Expr::new(Kind::Concat(parts), Type::TEXT, written.span),
        }
    }
}

impl Scope<'_, '_> {
    fn path_parts(&mut self, mut text: &str, span: ast::Span) -> Vec<Expr> {
        let (mut parts, mut searched) = (Vec::new(), 0);
        while let Some(mark) = text[searched..].find('#').map(|offset| searched + offset) {
            searched = mark + 1;
            // A query binds its own parameters, so that none is pasted into SQL.
            if text[..mark]
                .rsplit('&')
                .next()
                .is_some_and(|before| before.starts_with("query=") || before.contains("?query="))
            {
                continue;
            }
            if let Some((name, after)) = text[searched..].split_once('#').filter(|(name, _)| is_path_parameter(name)) {
                let value = self.parameter(name, span);
                let plain = value.ty.widened();
                let value = self.convert(value, plain);
                parts.extend([Expr::constant(text[..mark].into(), span), self.convert(value, Type::TEXT)]);
                (text, searched) = (after, 0);
            }
        }
        parts.push(Expr::constant(text.into(), span));
        parts
    }
}

/// Whether this, between two `#` in a path, is taken for a parameter's name.
pub fn is_path_parameter(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|part| part.is_alphanumeric() || "_.$".contains(part))
}

/// The options whose values are literals, which all that shape a job are.
pub fn literal_options(settings: &Settings) -> Options {
    let mut options = Options::default();
    for (declaration, value) in settings {
        if let Some(literal) = value.literal() {
            options.set(declaration.name, literal.clone());
        }
    }
    options
}
