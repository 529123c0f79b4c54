//! Which of a link's columns its rows really carry, and in what form.
//!
//! Each stage tells the one before it what it needs, so a column that nothing reads costs no cell, and columns that are
//! only copied from one CSV file to another travel as one piece of text.

use std::ops::Range;

use hashbrown::HashMap;

use crate::value::{Column, Type};

/// What one cell of a row holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The row's [`Origin`](super::Origin). It is always the first cell.
    Origin,
    /// The value of the column with this index.
    Value(usize),
    /// These columns as text, exactly as the default CSV writer would spell them: quoted where needed, with commas
    /// between them. NULL stands for a NULL in each of them.
    Spelled(Range<usize>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// All the columns of the link, carried or not.
    pub columns: Vec<Column>,
    pub slots: Vec<Slot>,
}

impl Slot {
    /// The columns that it holds.
    pub fn columns(&self) -> Range<usize> {
        match self {
            Self::Origin => 0..0,
            Self::Value(column) => *column..column + 1,
            Self::Spelled(columns) => columns.clone(),
        }
    }

    /// The same cell in a link that has its columns from `first` on.
    pub fn starting_at(&self, first: usize) -> Self {
        match self {
            Self::Origin => Self::Origin,
            Self::Value(_) => Self::Value(first),
            Self::Spelled(columns) => Self::Spelled(first..first + columns.len()),
        }
    }
}

impl Layout {
    /// A layout that carries no column yet.
    pub fn new(columns: Vec<Column>) -> Self {
        Self { columns, slots: vec![Slot::Origin] }
    }

    /// A layout that carries the value of every column, in order.
    pub fn complete(columns: Vec<Column>) -> Self {
        let slots = std::iter::once(Slot::Origin).chain((0..columns.len()).map(Slot::Value)).collect();
        Self { columns, slots }
    }

    pub fn width(&self) -> usize {
        self.slots.len()
    }

    /// The place of `slot` in a row. It is added if it is not yet carried.
    pub fn require(&mut self, slot: Slot) -> usize {
        self.position(&slot).unwrap_or_else(|| {
            self.slots.push(slot);
            self.slots.len() - 1
        })
    }

    /// As [`require`](Self::require) for each slot, in a time that suits thousands of them.
    pub fn require_all(&mut self, slots: impl IntoIterator<Item = Slot>) -> Vec<usize> {
        let mut positions: HashMap<Slot, usize> = self.slots.iter().cloned().zip(0..).collect();
        let add = |slot: Slot| {
            *positions.entry(slot).or_insert_with_key(|slot| {
                self.slots.push(slot.clone());
                self.slots.len() - 1
            })
        };
        slots.into_iter().map(add).collect()
    }

    pub fn position(&self, slot: &Slot) -> Option<usize> {
        self.slots.iter().position(|carried| carried == slot)
    }

    /// The position of a slot that a stage has asked for.
    ///
    /// # Panics
    /// If it is not carried.
    pub fn place(&self, slot: &Slot) -> usize {
        self.position(slot).expect("a link carries what its readers need")
    }

    /// The type of the cell at `position`, which is not the origin.
    pub fn type_at(&self, position: usize) -> Type {
        match self.slots[position] {
            Slot::Origin => Type::Null,
            Slot::Value(column) => self.columns[column].ty,
            Slot::Spelled(_) => Type::TEXT,
        }
    }

    /// The name of the column whose value is at `position`, or "" for any other cell.
    pub fn name_at(&self, position: usize) -> &str {
        if let Slot::Value(column) = self.slots[position] { &self.columns[column].name } else { "" }
    }

    /// The places of the cells that point into a text buffer.
    pub fn text_positions(&self) -> Vec<usize> {
        (0..self.width()).filter(|&position| self.type_at(position).is_held_as_text()).collect()
    }
}

/// The columns of a source's reject link.
pub fn unreadable_columns() -> Vec<Column> {
    vec![
        Column::new("reject_text", Type::TEXT),
        Column::new("reject_line", Type::BIGINT),
        Column::new("reject_reason", Type::TEXT),
    ]
}
