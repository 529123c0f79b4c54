//! A row as it is compared: its cells in one run of bytes, so that two rows are compared at one go.

use std::borrow::Cow;

/// Follows each cell. Text never holds this byte, so no row's bytes are the start of another's.
pub const CELL_END: u8 = 0xFF;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Its place among the file's rows.
    pub number: u64,
    pub line: u64,
    /// The compared cells, each in the one spelling of its value.
    pub values: &'a [u8],
    /// The same as the file spells them, or nothing if that is no different.
    pub spelling: &'a [u8],
}

pub fn cells(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == CELL_END)
}

impl<'a> Row<'a> {
    /// Its cells as the file spells them.
    pub fn spelled(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let bytes = if self.spelling.is_empty() { self.values } else { self.spelling };
        cells(bytes).map(|cell| String::from_utf8_lossy(&cell[..cell.len() - 1]))
    }
}
