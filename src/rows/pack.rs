//! Rows as compact bytes, for the stages that hold them.
//!
//! Numbers and lengths are written seven bits to a byte, so packed rows are valid UTF-8 and can serve as a block's text
//! buffer as they are: unpacking copies no text. A row does not state its length; unpacking it finds its end.

use super::{Block, Failure, Layout, Origin, SHARED_TEXT};
use crate::value::Cell;

/// The first byte of a NULL. That of a number is the count of the bytes that follow, and that of text its length.
const NULL: u8 = 0x7F;
/// Text whose length follows as a number.
const LONG_TEXT: u8 = 0x7E;

/// Which cells of a row are packed. They are unpacked side by side, in this order.
#[derive(Clone, Debug)]
pub struct Packing(Vec<(usize, Form)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Origin,
    OriginWithArrival,
    Number,
    Text,
}

impl Packing {
    /// Every cell of the layout.
    pub fn new(layout: &Layout) -> Self {
        Self::of_positions(layout, 0..layout.width())
    }

    /// Packs rows in the layout `input`, to be unpacked in the layout `output`.
    ///
    /// # Panics
    /// If `input` does not carry every slot of `output`.
    pub fn of_slots(input: &Layout, output: &Layout) -> Self {
        Self::of_positions(input, output.slots.iter().map(|slot| input.place(slot)))
    }

    pub fn of_positions(layout: &Layout, positions: impl IntoIterator<Item = usize>) -> Self {
        let form = |position| match position {
            0 => Form::Origin,
            _ if layout.type_at(position).is_held_as_text() => Form::Text,
            _ => Form::Number,
        };
        Self(positions.into_iter().map(|position| (position, form(position))).collect())
    }

    /// Keeps the origin's `arrival` too. Otherwise it comes back as 0.
    pub fn keeping_arrival(mut self) -> Self {
        self.0.iter_mut().filter(|(_, form)| *form == Form::Origin).for_each(|part| part.1 = Form::OriginWithArrival);
        self
    }

    /// The cells in an unpacked row.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// Appends `row`. `text` gives what a text cell points to.
    #[inline]
    pub fn pack<'t>(&self, row: &[Cell], text: impl Fn(Cell) -> &'t str, out: &mut Vec<u8>) {
        for &(position, form) in &self.0 {
            let cell = row[position];
            match form {
                Form::Origin => put_number(out, Origin::arriving(cell, 0)),
                Form::OriginWithArrival => {
                    put_number(out, Origin::arriving(cell, 0));
                    put_number(out, Cell::from_int(Origin::of(cell).arrival as i64));
                }
                _ if cell.is_null() => out.push(NULL),
                Form::Number => put_number(out, cell),
                Form::Text => put_text(out, text(cell)),
            }
        }
    }

    /// Appends every row of `block`.
    pub fn pack_block(&self, block: Block<'_>, out: &mut Vec<u8>) {
        block.rows().for_each(|row| self.pack(row, |cell| block.text(cell), out));
    }

    /// Appends the cells of the row that starts at `at`, and gives its end. Text cells point into `packed`, as the
    /// buffer with the number `buffer`.
    #[inline]
    pub fn unpack_at(&self, packed: &[u8], mut at: usize, buffer: u32, cells: &mut Vec<Cell>) -> usize {
        let start = cells.len();
        cells.resize(start + self.0.len(), Cell::NULL);
        for (cell, &(_, form)) in cells[start..].iter_mut().zip(&self.0) {
            *cell = match form {
                Form::Origin | Form::Number => take_number(packed, &mut at),
                Form::OriginWithArrival => {
                    Origin::arriving(take_number(packed, &mut at), take_number(packed, &mut at).int() as u64)
                }
                Form::Text => take_text(packed, &mut at, buffer),
            };
        }
        at
    }

    /// All the rows of `packed`, which becomes the block's shared text. `cells` is cleared first.
    pub fn unpack_block<'a>(&self, packed: &'a str, cells: &'a mut Vec<Cell>) -> Block<'a> {
        cells.clear();
        let mut at = 0;
        while at < packed.len() {
            at = self.unpack_at(packed.as_bytes(), at, SHARED_TEXT, cells);
        }
        Block { cells, width: self.width(), shared_text: packed, own_text: "" }
    }
}

/// Packed rows as the text that they are. It fails only if a temporary file gave back other bytes than it got.
pub fn packed_text(packed: &[u8]) -> Result<&str, Failure> {
    simdutf8::basic::from_utf8(packed).map_err(|_| Failure::new("a temporary file is damaged"))
}

#[inline(always)]
fn put_number(out: &mut Vec<u8>, cell: Cell) {
    match cell.small().map(|value| (value << 1 ^ value >> 63) as u64) {
        // The count and seven bytes make one word.
        Some(folded) if folded < 1 << 49 => {
            let len = (70 - folded.leading_zeros()) / 7;
            let end = out.len() + 1 + len as usize;
            out.extend_from_slice(&(spread(folded) << 8 | u64::from(len)).to_le_bytes());
            out.truncate(end);
        }
        _ => put_wide(out, cell.exact()),
    }
}

fn put_wide(out: &mut Vec<u8>, value: i128) {
    let folded = (value << 1 ^ value >> 127) as u128;
    let len = (134 - folded.leading_zeros()) / 7;
    out.push(len as u8);
    out.extend((0..len).map(|index| (folded >> (7 * index)) as u8 & 0x7F));
}

#[inline(always)]
fn take_number(packed: &[u8], at: &mut usize) -> Cell {
    match packed[*at..].first_chunk().map(|word| u64::from_le_bytes(*word)) {
        Some(word) if (word as u8) < 8 => {
            let len = word as u8;
            *at += 1 + usize::from(len);
            let folded = gather(word >> 8 & !(u64::MAX << (8 * len)));
            Cell::from_int((folded >> 1) as i64 ^ -((folded & 1) as i64))
        }
        _ => {
            let (cell, len) = wide_number(&packed[*at..]);
            *at += len;
            cell
        }
    }
}

/// The number at the start of `packed`, and the bytes that it takes.
fn wide_number(packed: &[u8]) -> (Cell, usize) {
    if packed[0] == NULL {
        return (Cell::NULL, 1);
    }
    let digits = &packed[1..][..packed[0].into()];
    let folded = digits.iter().rev().fold(0_u128, |folded, &digit| folded << 7 | u128::from(digit));
    (Cell::from_exact((folded >> 1) as i128 ^ -((folded & 1) as i128)), 1 + digits.len())
}

#[inline(always)]
fn put_text(out: &mut Vec<u8>, text: &str) {
    if text.len() < LONG_TEXT.into() {
        out.push(text.len() as u8);
    } else {
        out.push(LONG_TEXT);
        put_number(out, Cell::from_int(text.len() as i64));
    }
    out.extend_from_slice(text.as_bytes());
}

#[inline(always)]
fn take_text(packed: &[u8], at: &mut usize, buffer: u32) -> Cell {
    *at += 1;
    let len = match packed[*at - 1] {
        NULL => return Cell::NULL,
        LONG_TEXT => take_number(packed, at).int() as usize,
        len => len.into(),
    };
    *at += len;
    Cell::from_text(buffer, *at - len..*at)
}

/// Gives each seven of 56 bits a byte.
#[inline(always)]
const fn spread(bits: u64) -> u64 {
    let halves = bits & 0x0FFF_FFFF | (bits & 0x00FF_FFFF_F000_0000) << 4;
    let quarters = halves & 0x0000_3FFF_0000_3FFF | (halves & 0x0FFF_C000_0FFF_C000) << 2;
    quarters & 0x007F_007F_007F_007F | (quarters & 0x3F80_3F80_3F80_3F80) << 1
}

/// The inverse of [`spread`].
#[inline(always)]
const fn gather(bytes: u64) -> u64 {
    let quarters = bytes & 0x007F_007F_007F_007F | (bytes & 0x7F00_7F00_7F00_7F00) >> 1;
    let halves = quarters & 0x0000_3FFF_0000_3FFF | (quarters & 0x3FFF_0000_3FFF_0000) >> 2;
    halves & 0x0FFF_FFFF | (halves & 0x0FFF_FFFF_0000_0000) >> 4
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::{Column, Type};

    fn number() -> impl Strategy<Value = Cell> {
        let any_size = (any::<i128>(), 1..128_u32).prop_map(|(value, shift)| Cell::from_exact(value >> shift));
        prop_oneof![8 => any_size, 1 => Just(Cell::NULL), 1 => Just(Cell::INVALID)]
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn rows_come_back(rows in prop::collection::vec((any::<u64>(), prop::option::of(".{0,90}"), number()), 0..5)) {
            let layout = Layout::complete(vec![Column::new("a", Type::TEXT), Column::new("b", Type::wide_decimal(0))]);
            let packing = Packing::new(&layout).keeping_arrival();
            let origin = |arrival| Origin { file: 3, line: arrival >> 30, arrival }.cell();
            let mut packed = Vec::new();
            for (arrival, text, number) in &rows {
                let row = [origin(*arrival), if text.is_some() { Cell::EMPTY_TEXT } else { Cell::NULL }, *number];
                packing.pack(&row, |_| text.as_deref().unwrap(), &mut packed);
            }

            let mut cells = Vec::new();
            let block = packing.unpack_block(packed_text(&packed).unwrap(), &mut cells);
            prop_assert_eq!(block.len(), rows.len());
            for (row, (arrival, text, number)) in block.rows().zip(&rows) {
                let unpacked = (!row[1].is_null()).then(|| block.text(row[1]));
                prop_assert_eq!((row[0], unpacked, row[2]), (origin(*arrival), text.as_deref(), *number));
            }
        }
    }
}
