//! What an expression can see from where it stands.

use hashbrown::HashMap;
use xfm_grammar::{Span, ast};

use super::graph::{Grouping, Variable};
use super::typed::{Expr, Kind, Local};
use super::{Access, Checker, Diagnostic, Open, Schema, fold};
use crate::value::{Column, SortKey, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A parameter's default, a path or an option.
    Constant,
    Function,
    StageInitial,
    StageVariable,
    LoopInitial,
    LoopCondition,
    LoopVariable,
    Constraint,
    Derivation,
}

pub struct Scope<'s, 'a> {
    pub checker: &'s mut Checker<'a>,
    pub place: Place,
    pub rows: Option<&'s mut Rows>,
    /// Those of the user function whose body this is.
    pub arguments: Vec<(ast::Name, Local, Type)>,
    /// The output columns above this one, which a derivation may try to read.
    pub derived: Vec<String>,
}

/// The columns and variables of one transformer.
#[derive(Default)]
pub struct Rows {
    pub stage_name: String,
    /// More than one where a row pairs the columns of several links.
    pub links: Vec<InputLink>,
    pub columns: Vec<InputColumn>,
    pub order: Vec<SortKey>,
    pub variables: Vec<Declared>,
    variable_names: HashMap<String, usize>,
    /// The variables that remember the row before, in the order in which they are computed.
    pub memory: Vec<usize>,
    pub groupings: Vec<Grouping>,
    /// Whether an expression saves or restores a row. Looking for one again would be slow.
    pub uses_cache: bool,
    pub lossy: bool,
    pub legacy_nulls: bool,
    pub keys_may_return: bool,
    /// Whether arithmetic refuses text that it would have to round, as a total must: the roundings would add up.
    pub reads_text_exactly: bool,
}

pub struct InputLink {
    pub name: String,
    pub open: Open,
    by_name: HashMap<String, usize>,
}

pub struct InputColumn {
    pub link: usize,
    pub column: Column,
    pub access: Access,
}

pub struct Declared {
    pub variable: Variable,
    pub in_loop: bool,
    /// Whether it holds a column whose type nobody stated.
    pub untyped: bool,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(checker: &'s mut Checker<'a>, place: Place) -> Self {
        Self { checker, place, rows: None, arguments: Vec::new(), derived: Vec::new() }
    }

    pub fn over(checker: &'s mut Checker<'a>, rows: &'s mut Rows, place: Place) -> Self {
        Self { rows: Some(rows), ..Self::new(checker, place) }
    }

    /// Reports an error, and gives an expression that causes no more.
    pub fn fail(&mut self, error: Diagnostic) -> Expr {
        let span = error.span;
        self.checker.report(error);
        Expr::null(span)
    }

    pub fn is_lossy(&self) -> bool {
        self.rows.as_ref().is_some_and(|rows| rows.lossy)
    }

    /// Gives a value a name, so that it can be read several times and is computed once.
    pub fn bind(&mut self, value: Expr, bindings: &mut Vec<(Local, Expr)>) -> Expr {
        if matches!(value.kind, Kind::Constant(_) | Kind::Column(_) | Kind::Variable(_) | Kind::Local(_)) {
            return value;
        }
        let local = self.checker.new_local();
        let read = Expr::new(Kind::Local(local), value.ty, value.span);
        bindings.push((local, value));
        read
    }
}

impl Rows {
    /// The columns are those of each link in turn.
    pub fn new<'l>(stage_name: &str, links: impl IntoIterator<Item = (&'l str, &'l Schema)>) -> Self {
        let mut rows = Self { stage_name: stage_name.to_owned(), ..Self::default() };
        for (link, (name, schema)) in links.into_iter().enumerate() {
            rows.links.push(InputLink { name: name.to_owned(), open: schema.open, by_name: HashMap::new() });
            for (index, column) in schema.columns().iter().enumerate() {
                rows.add_column(link, column.clone(), schema.access(index));
            }
            if link == 0 {
                rows.order.clone_from(&schema.order);
            }
        }
        rows
    }

    fn add_column(&mut self, link: usize, column: Column, access: Access) -> usize {
        if access != Access::Hidden {
            self.links[link].by_name.insert(fold(&column.name), self.columns.len());
        }
        self.columns.push(InputColumn { link, column, access });
        self.columns.len() - 1
    }

    pub fn column(&self, link: usize, name: &str) -> Option<usize> {
        self.links[link].by_name.get(&fold(name)).copied()
    }

    /// As [`column`](Self::column), but an open link gains the column.
    pub fn column_or_assumed(&mut self, link: usize, name: &str) -> Option<usize> {
        self.column(link, name).or_else(|| {
            self.links[link].open.assumed(name).map(|(column, access)| self.add_column(link, column, access))
        })
    }

    /// The names that expressions can see, of one link or of all.
    pub fn column_names(&self, link: Option<usize>) -> impl Iterator<Item = &str> {
        let visible =
            move |column: &&InputColumn| column.access != Access::Hidden && link.is_none_or(|link| column.link == link);
        self.columns.iter().filter(visible).map(|input| input.column.name.as_str())
    }

    pub fn read_column(&self, column: usize, span: Span) -> Expr {
        Expr::new(Kind::Column(column), self.columns[column].column.ty, span)
    }

    pub fn variable(&self, name: &str) -> Option<usize> {
        self.variable_names.get(&fold(name)).copied()
    }

    pub fn read_variable(&self, index: usize, span: Span) -> Expr {
        Expr::new(Kind::Variable(index), self.variables[index].variable.ty, span)
    }

    /// Adds a variable that holds NULL until it is given more. One with no name cannot be read by a script.
    pub fn declare(&mut self, name: &str, ty: Type, span: Span, in_loop: bool) -> usize {
        if !name.is_empty() {
            self.variable_names.entry(fold(name)).or_insert(self.variables.len());
        }
        let variable = Variable {
            name: name.to_owned(),
            ty,
            span,
            initial: Expr::null(span),
            derivation: None,
            carried: false,
            accumulates: false,
        };
        self.variables.push(Declared { variable, in_loop, untyped: false });
        self.variables.len() - 1
    }

    /// Whether a value is text only because nobody stated its column's type.
    pub fn is_untyped(&self, value: &Expr) -> bool {
        value.ty.is_text()
            && match &value.kind {
                Kind::Column(column) => self.columns[*column].access == Access::Untyped,
                Kind::Variable(variable) => self.variables[*variable].untyped,
                Kind::Require(value, _) | Kind::Convert(value, _) | Kind::Let(_, value) => self.is_untyped(value),
                Kind::If(branches, otherwise) => {
                    branches.iter().any(|(_, value)| self.is_untyped(value)) || self.is_untyped(otherwise)
                }
                _ => false,
            }
    }
}
