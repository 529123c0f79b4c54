//! A value that owns its text, for constants, parameters and options.

use std::fmt;

use super::{Cell, Conversion, Converted, Fault, Type, spell};

/// A typed value outside any row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    ty: Type,
    cell: Cell,
    text: String,
}

impl Value {
    /// `text` is what the cell points to, if its type is held as text.
    pub(crate) fn new(ty: Type, cell: Cell, text: &str) -> Self {
        if ty.is_held_as_text() && !cell.is_null() {
            Self { ty, cell: Cell::from_text(0, 0..text.len()), text: text.to_owned() }
        } else {
            Self { ty, cell, text: String::new() }
        }
    }

    pub(crate) fn of(ty: Type, cell: Cell) -> Self {
        Self::new(ty, cell, "")
    }

    pub fn null(ty: Type) -> Self {
        Self::of(ty, Cell::NULL)
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn is_null(&self) -> bool {
        self.cell.is_null()
    }

    /// The content of a text value, and "" for any other.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn cell(&self) -> Cell {
        self.cell
    }

    /// The value as an assignment to `ty` would leave it.
    pub(crate) fn convert(&self, ty: Type) -> Result<Self, Fault> {
        let conversion = Conversion::new(self.ty, ty)
            .ok_or_else(|| Fault::invalid(format!("{} cannot become {ty}", self.describe())))?;
        self.converted(conversion)
    }

    pub(crate) fn converted(&self, conversion: Conversion) -> Result<Self, Fault> {
        let ty = conversion.to;
        if self.is_null() {
            return Ok(Self::null(ty));
        }
        let mut built = String::new();
        Ok(match conversion.apply(self.cell, &self.text, &mut built)? {
            Converted::Cell(cell) => {
                Self::new(ty, cell, &self.text[..if ty.is_held_as_text() { cell.text().len as usize } else { 0 }])
            }
            Converted::Built => Self::new(ty, Cell::EMPTY_TEXT, &built),
        })
    }

    pub(crate) fn describe(&self) -> String {
        spell::describe(self.ty, self.cell, &self.text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::new(Type::TEXT, Cell::EMPTY_TEXT, text)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::of(Type::BIGINT, Cell::from_int(value))
    }
}

/// Writes the value as a CSV field has it before quoting, so NULL is nothing.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.text.clone();
        if !self.is_null() {
            spell::write(&mut text, self.ty, self.cell);
        }
        f.pad(&text)
    }
}
