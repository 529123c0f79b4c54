//! What is known about a link's columns.

use hashbrown::HashMap;

use super::fold;
use crate::value::{Column, SortKey, Type};

/// How expressions may use a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Typed,
    /// Text that may well be a number or a date, so that it has no order.
    Untyped,
    /// Left out of the source's column block: it only travels with `link.*`.
    Hidden,
}

/// What the data may add to a link's columns, while there is no data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Open {
    #[default]
    Closed,
    /// Any name is a column of text.
    AnyText,
    /// Any name is a column of any type.
    Anything,
}

#[derive(Clone, Debug, Default)]
pub struct Schema {
    columns: Vec<Column>,
    access: Vec<Access>,
    by_name: HashMap<String, usize>,
    pub open: Open,
    /// The order that the rows are known to be in.
    pub order: Vec<SortKey>,
}

impl Schema {
    pub fn of(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut schema = Self::default();
        for column in columns {
            schema.push(column, Access::Typed);
        }
        schema
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns as rows and files have them: one that is always NULL is text.
    pub fn stored_columns(&self) -> Vec<Column> {
        let stored = |column: &Column| Column {
            ty: if column.ty == Type::Null { Type::TEXT } else { column.ty },
            ..column.clone()
        };
        self.columns.iter().map(stored).collect()
    }

    pub fn access(&self, column: usize) -> Access {
        self.access[column]
    }

    pub fn push(&mut self, column: Column, access: Access) -> usize {
        self.by_name.entry(fold(&column.name)).or_insert(self.columns.len());
        self.columns.push(column);
        self.access.push(access);
        self.columns.len() - 1
    }

    /// The column of this name that expressions can see.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(&fold(name)).copied().filter(|&column| self.access[column] != Access::Hidden)
    }

    /// As [`find`](Self::find), but an open schema gains the column.
    pub fn find_or_assume(&mut self, name: &str) -> Option<usize> {
        self.find(name).or_else(|| self.open.assumed(name).map(|(column, access)| self.push(column, access)))
    }

    pub fn visible_names(&self) -> impl Iterator<Item = &str> {
        let visible = self.columns.iter().zip(&self.access).filter(|(_, access)| **access != Access::Hidden);
        visible.map(|(column, _)| column.name.as_str())
    }
}

impl Open {
    pub fn assumed(self, name: &str) -> Option<(Column, Access)> {
        match self {
            Self::Closed => None,
            Self::AnyText => Some((Column::new(name, Type::TEXT), Access::Untyped)),
            Self::Anything => Some((Column::new(name, Type::Null), Access::Typed)),
        }
    }
}
