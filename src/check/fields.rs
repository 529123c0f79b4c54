//! The columns of an output link.

use hashbrown::HashMap;
use xfm_grammar::Span;
use xfm_grammar::ast::{self, FieldKind, Name};

use super::expression::Destination;
use super::graph::Gap;
use super::scope::{Rows, Scope};
use super::typed::{Expr, Requirement};
use super::{Access, Diagnostic, Open, Schema, fold};
use crate::value::{Column, SortKey};

/// An output's columns as they are gathered.
#[derive(Default)]
pub struct Fields {
    list: Vec<Field>,
    by_name: HashMap<String, usize>,
    open: Open,
}

struct Field {
    column: Column,
    access: Access,
    value: Expr,
    /// Where the script names it. One that came with `link.*` has no such place, and gives way to one that has.
    named_at: Option<Span>,
}

impl Fields {
    /// Every input column, unchanged.
    pub fn whole_row(rows: &Rows, span: Span) -> Self {
        Self::of_all_links(rows, 0..rows.columns.len(), span)
    }

    /// These input columns, and any more that the data turns out to have.
    pub fn of_all_links(rows: &Rows, columns: impl IntoIterator<Item = usize>, span: Span) -> Self {
        let open = rows.links.iter().map(|link| link.open).max().unwrap_or_default();
        Self { open, ..Self::of_columns(rows, columns, span) }
    }

    /// These input columns, unchanged.
    pub fn of_columns(rows: &Rows, columns: impl IntoIterator<Item = usize>, span: Span) -> Self {
        let mut fields = Self::default();
        columns.into_iter().for_each(|column| fields.put(copy(rows, column, span)));
        fields
    }

    /// Every column of one input link, unchanged.
    pub fn whole_link(rows: &Rows, link: usize, span: Span) -> Self {
        let columns = (0..rows.columns.len()).filter(|&column| rows.columns[column].link == link);
        Self { open: rows.links[link].open, ..Self::of_columns(rows, columns, span) }
    }

    /// Adds the columns of `other`. One that has the name of an earlier column takes its place.
    pub fn overlay(&mut self, other: Self) {
        self.open = self.open.max(other.open);
        other.list.into_iter().for_each(|field| self.put(field));
    }

    /// Gives the column at `place` another value, and that value's type.
    pub fn replace(&mut self, place: usize, value: Expr) {
        if let Some(field) = self.list.get_mut(place) {
            (field.column.ty, field.value) = (value.ty, value);
        }
    }

    /// Adds a column that no expression can see, whatever its name, and gives its place.
    pub fn append_hidden(&mut self, name: &str, value: Expr) -> usize {
        self.list.push(Field { column: Column::new(name, value.ty), access: Access::Hidden, value, named_at: None });
        self.list.len() - 1
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(&fold(name)).copied()
    }

    pub fn values(&self) -> impl Iterator<Item = &Expr> {
        self.list.iter().map(|field| &field.value)
    }

    /// Adds a column, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: Expr) {
        self.put(Field { column: Column::new(name, value.ty), access: Access::Typed, value, named_at: None });
    }

    fn put(&mut self, field: Field) {
        match *self.by_name.entry(fold(&field.column.name)).or_insert(self.list.len()) {
            place if place < self.list.len() => self.list[place] = field,
            _ => self.list.push(field),
        }
    }

    fn get(&self, name: &str) -> Option<&Field> {
        self.place_of(name).map(|place| &self.list[place])
    }

    /// The link's schema and its columns' values. `order` is that of the input, if the rows stay in it.
    pub fn finish(self, order: &[SortKey]) -> (Schema, Vec<(String, Expr)>) {
        let mut schema = Schema::default();
        let copy_of =
            |key: &SortKey| self.list.iter().position(|field| field.value.passed_column() == Some(key.column));
        schema.order = order.iter().map_while(|key| Some(SortKey { column: copy_of(key)?, ..*key })).collect();
        schema.open = self.open;
        let values = self.list.into_iter().map(|field| {
            let name = field.column.name.clone();
            schema.push(field.column, field.access);
            (name, field.value)
        });
        let values = values.collect();
        (schema, values)
    }
}

fn copy(rows: &Rows, column: usize, span: Span) -> Field {
    let input = &rows.columns[column];
    Field { column: input.column.clone(), access: input.access, value: rows.read_column(column, span), named_at: None }
}

impl Scope<'_, '_> {
    pub(super) fn fields(&mut self, written: &[ast::Field]) -> Fields {
        let mut fields = Fields::default();
        for field in written {
            match &field.kind {
                FieldKind::Derived { name, ty, not_null, value } => {
                    let derived = self.derived_field(name, ty.as_ref(), *not_null, value);
                    self.add_named(&mut fields, name, derived);
                    self.derived.push(name.text.clone());
                }
                FieldKind::Copy { link, name } => {
                    let copied = self.copied_field(link.as_ref(), name, field.span);
                    self.add_named(&mut fields, name, copied);
                }
                FieldKind::CopyAll { link, except } => self.copy_all(&mut fields, link, except, field.span),
                FieldKind::Unsupported(gap) => {
                    self.checker.graph.unsupported.push(Gap { reason: gap.reason.value.clone(), span: gap.span });
                    fields.open = Open::Anything;
                }
            }
        }
        fields
    }

    fn derived_field(&mut self, name: &Name, ty: Option<&ast::Type>, not_null: bool, written: &ast::Expr) -> Field {
        let declared = ty.map(|ty| self.checker.declared_type(ty));
        let value = self.whole(written, declared.map(Destination::assigned));
        let untyped = declared.is_none() && self.rows.as_ref().is_some_and(|rows| rows.is_untyped(&value));
        let ty = declared.unwrap_or(value.ty.widened());
        let value = self.convert(value, ty);
        Field {
            column: Column { name: name.text.clone(), ty, nullable: !not_null },
            access: if untyped { Access::Untyped } else { Access::Typed },
            value: if not_null { value.required(Requirement::NotNull) } else { value },
            named_at: None,
        }
    }

    fn copied_field(&mut self, link: Option<&Name>, name: &Name, span: Span) -> Field {
        let column = match link {
            Some(link) => self.input_link(link).and_then(|link| self.link_column(link, name)),
            None => self.bare_column(name),
        };
        match self.rows.as_ref().zip(column) {
            Some((rows, column)) => copy(rows, column, span),
            None => Field {
                column: Column::new(&name.text, crate::value::Type::Null),
                access: Access::Typed,
                value: Expr::null(span),
                named_at: None,
            },
        }
    }

    fn bare_column(&mut self, name: &Name) -> Option<usize> {
        let rows = self.rows.as_ref()?;
        let holders: Vec<usize> =
            (0..rows.links.len()).filter(|&link| rows.column(link, &name.text).is_some()).collect();
        let error = match holders.as_slice() {
            [] if rows.variable(&name.text).is_some() || self.checker.param(&name.text).is_some() => {
                Diagnostic::error(name.span, format!("`{}` is not an input column, so it cannot be copied", name.text))
                    .help(format!("name the column that takes it: `Result = {};`", name.text))
            }
            [] => {
                return self
                    .link_column(rows.links.iter().position(|link| link.open != Open::Closed).unwrap_or(0), name);
            }
            &[link] if rows.variable(&name.text).is_some() || self.checker.param(&name.text).is_some() => {
                let columns = Vec::from_iter(rows.column(link, &name.text));
                self.ambiguous(name, &columns);
                return None;
            }
            &[link] => return rows.column(link, &name.text),
            &[first, ..] => Diagnostic::error(name.span, format!("both links have a column `{}`", name.text))
                .help(format!("say which: `{}.{}`", rows.links[first].name, name.text)),
        };
        self.checker.report(error);
        None
    }

    fn add_named(&mut self, fields: &mut Fields, name: &Name, field: Field) {
        match fields.get(&name.text).and_then(|first| first.named_at) {
            Some(first) => self.checker.report_twice("a column", name, first),
            None => fields.put(Field { named_at: Some(name.span), ..field }),
        }
    }

    fn copy_all(&mut self, fields: &mut Fields, link_name: &Name, except: &[Name], span: Span) {
        let Some(link) = self.input_link(link_name) else {
            fields.open = Open::Anything;
            return;
        };
        let left_out: Vec<usize> = except.iter().filter_map(|name| self.link_column(link, name)).collect();
        let Some(rows) = &self.rows else { return };
        fields.open = fields.open.max(rows.links[link].open);
        for column in
            (0..rows.columns.len()).filter(|column| rows.columns[*column].link == link && !left_out.contains(column))
        {
            let name = &rows.columns[column].column.name;
            match fields.get(name) {
                None => fields.put(copy(rows, column, span)),
                Some(Field { named_at: Some(_), .. }) => {}
                Some(_) => {
                    let error = Diagnostic::error(span, format!("this gives the link a second column `{name}`"));
                    self.checker.report(error.help(format!("write `{}.* except ({name});`", link_name.text)));
                }
            }
        }
    }
}
