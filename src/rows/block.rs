//! A block of rows: cells, row after row, and the text that they point into.
//!
//! Text that a source read stays where it is for the whole way down a pipeline, so that a stage passes it on by copying
//! a cell. Text that a stage makes lies in that stage's own buffer.

use std::slice::ChunksExact;

use crate::value::Cell;

/// The buffer number of the text that the pipeline's source holds.
pub const SHARED_TEXT: u32 = 0;
/// The buffer number of the text that the last stage made.
pub const OWN_TEXT: u32 = 1;

/// Borrowed rows. A [`Layout`](super::Layout) says what each of a row's cells is.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub cells: &'a [Cell],
    /// Cells in a row: at least one, its [`Origin`](super::Origin).
    pub width: usize,
    pub shared_text: &'a str,
    pub own_text: &'a str,
}

impl<'a> Block<'a> {
    pub const fn empty(width: usize) -> Self {
        Self { cells: &[], width, shared_text: "", own_text: "" }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.cells.len() / self.width
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    #[inline]
    pub fn rows(&self) -> ChunksExact<'a, Cell> {
        self.cells.chunks_exact(self.width)
    }

    #[inline]
    pub fn row(&self, index: usize) -> &'a [Cell] {
        &self.cells[index * self.width..][..self.width]
    }

    /// The first `rows` rows.
    pub fn head(&self, rows: usize) -> Self {
        Self { cells: &self.cells[..rows * self.width], ..*self }
    }

    /// What a text cell of this block points to; "" for NULL.
    #[inline(always)]
    pub fn text(&self, cell: Cell) -> &'a str {
        &self.buffer_of(cell)[cell.text().range()]
    }

    #[inline(always)]
    pub fn bytes(&self, cell: Cell) -> &'a [u8] {
        &self.buffer_of(cell).as_bytes()[cell.text().range()]
    }

    /// The whole buffer that a text cell points into.
    #[inline(always)]
    pub fn buffer_of(&self, cell: Cell) -> &'a str {
        if cell.text().buffer == SHARED_TEXT { self.shared_text } else { self.own_text }
    }
}

/// The rows that a stage is making. It is cleared and used again, so that nothing is allocated per row.
#[derive(Clone, Debug, Default)]
pub struct BlockBuffer {
    pub cells: Vec<Cell>,
    pub text: String,
}

impl BlockBuffer {
    /// Copies text into this buffer and gives the cell for it.
    #[inline]
    pub fn keep(&mut self, text: &str) -> Cell {
        let start = self.text.len();
        self.text.push_str(text);
        Cell::from_text(OWN_TEXT, start..self.text.len())
    }

    /// The memory in use.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(self.cells.as_slice()) + self.text.len()
    }

    pub fn clear(&mut self) {
        self.cells.clear();
        self.text.clear();
    }

    /// The rows so far. `shared_text` is that of the block they were made from, or "" if none points there.
    pub fn block<'a>(&'a self, width: usize, shared_text: &'a str) -> Block<'a> {
        Block { cells: &self.cells, width, shared_text, own_text: &self.text }
    }
}
