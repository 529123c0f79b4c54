//! The keys of a batch's rows as bytes, for another engine to hash and sort by what a source would read.

use arrow_array::builder::BinaryBuilder;
use arrow_array::{BinaryArray, RecordBatch};

use super::values::{Visitor, visit};
use crate::formats::table::datum::{Buffers, Datum, DatumReader};
use crate::rows::KeyEncoding;
use crate::value::{Cell, SortKey};

/// `keys` has the reader of each key's column. A value that cannot be read counts as NULL: the source refuses its row.
pub fn encode_keys(batch: &RecordBatch, keys: &[(SortKey, &DatumReader)]) -> BinaryArray {
    let (rows, width) = (batch.num_rows(), keys.len());
    let (mut cells, mut buffers) = (vec![Cell::NULL; rows * width], Buffers::default());
    for (position, (key, reader)) in keys.iter().enumerate().filter(|_| rows > 0) {
        let mut column = KeyColumn { reader, cells: &mut cells[position..], width, buffers: &mut buffers };
        visit(batch.column(key.column), 0..rows, &mut column);
    }
    let parts = keys.iter().enumerate().map(|(position, (key, reader))| (position, reader.column().ty, *key));
    let (encoding, mut builder, mut key) = (KeyEncoding::of_cells(parts), BinaryBuilder::new(), Vec::new());
    for row in 0..rows {
        key.clear();
        encoding.encode(&cells[row * width..][..width], |cell| &buffers.text[cell.text().range()], &mut key);
        builder.append_value(&key);
    }
    builder.finish()
}

struct KeyColumn<'a> {
    reader: &'a DatumReader,
    cells: &'a mut [Cell],
    width: usize,
    buffers: &'a mut Buffers,
}

impl Visitor for KeyColumn<'_> {
    #[inline(never)]
    fn value(&mut self, index: usize, datum: Datum<'_>) {
        self.cells[index * self.width] = self.reader.read(datum, self.buffers).unwrap_or(Cell::NULL);
    }
}
