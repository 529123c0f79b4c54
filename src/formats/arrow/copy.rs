//! Copies a column that needs no conversion into a block, with one check for all its rows.
//!
//! Every value is copied, and the NULLs are then put over theirs, so that no loop branches on the data. Where a check
//! fails, the column is read again value by value, which also words what is wrong.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_array::{GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::NullBuffer;

use crate::formats::csv::pen::joined;
use crate::formats::table::rows::Slots;
use crate::rows::SHARED_TEXT;
use crate::value::{Cell, MAX_TEXT_BYTES};

/// A view holds text of up to this length itself, after the four bytes of the length.
const INLINE_BYTES: usize = 12;

/// `cell` gives a value's cell, and whether it is valid. Each of these functions says whether it took the whole column.
#[inline(always)]
pub fn values<T>(
    slots: &mut Slots<'_>,
    values: impl Iterator<Item = T>,
    mut cell: impl FnMut(T) -> (Cell, bool),
) -> bool {
    let (mut all_valid, position) = (true, slots.position);
    for (row, value) in slots.cells.chunks_exact_mut(slots.width).zip(values) {
        let (cell, is_valid) = cell(value);
        row[position] = cell;
        all_valid &= is_valid;
    }
    all_valid
}

pub fn nulls(slots: &mut Slots<'_>, nulls: Option<&NullBuffer>, rows: Range<usize>) -> bool {
    let Some(nulls) = nulls else { return true };
    let words = nulls.buffer().bit_chunks(nulls.offset() + rows.start, rows.len());
    for (first, valid) in (0..rows.len()).step_by(64).zip(words.iter_padded()) {
        let mut missing = !valid & u64::MAX >> (first + 64).saturating_sub(rows.len());
        if missing != 0 && !slots.nullable {
            return false;
        }
        while missing != 0 {
            slots.cells[(first + missing.trailing_zeros() as usize) * slots.width + slots.position] = Cell::NULL;
            missing &= missing - 1;
        }
    }
    true
}

pub fn strings<O: OffsetSizeTrait>(slots: &mut Slots<'_>, array: &GenericStringArray<O>, rows: Range<usize>) -> bool {
    let offsets = &array.value_offsets()[rows.start..=rows.end];
    let bytes = &array.value_data()[offsets[0].as_usize()..offsets[rows.len()].as_usize()];
    texts(slots, bytes, offsets.windows(2).map(|pair| (pair[1] - pair[0]).as_usize()))
}

pub fn views(slots: &mut Slots<'_>, array: &StringViewArray, rows: Range<usize>) -> bool {
    let (all, buffers) = (array.views().inner().as_slice(), &array.data_buffers()[..]);
    let views = &array.views()[rows.clone()];
    let lengths = views.iter().map(|&view| view as u32 as usize);
    let total: usize = lengths.clone().sum();
    if total > MAX_TEXT_BYTES {
        return false;
    }
    let piece = |(row, &view): (usize, &u128)| {
        let (len, buffer, offset) = (view as u32 as usize, (view >> 64) as u32 as usize, (view >> 96) as usize);
        let is_inline = len <= INLINE_BYTES;
        let outside = buffers.get(select_unpredictable(is_inline, 0, buffer)).map_or(&[][..], |it| it.as_slice());
        let source = select_unpredictable(is_inline, all, outside);
        let start = select_unpredictable(is_inline, (row + 1) * size_of::<u128>() - INLINE_BYTES, offset);
        // The view of a NULL may point anywhere.
        (start + len <= source.len()).then_some((source, start..start + len))
    };
    let bytes = joined(total, rows.zip(views).map_while(piece));
    bytes.len() == total && texts(slots, &bytes, lengths)
}

/// Values that lie one after another in `bytes`.
#[inline(always)]
fn texts(slots: &mut Slots<'_>, bytes: &[u8], lengths: impl Iterator<Item = usize>) -> bool {
    let (mut end, longest) = (slots.text.len(), slots.longest_text);
    if end + bytes.len() > MAX_TEXT_BYTES {
        return false;
    }
    let Ok(text) = simdutf8::basic::from_utf8(bytes) else { return false };
    let all_fit = values(slots, lengths, |len| {
        end += len;
        (Cell::from_text(SHARED_TEXT, end - len..end), len <= longest)
    });
    slots.text.push_str(if all_fit { text } else { "" });
    all_fit
}
