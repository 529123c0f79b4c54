//! The one key encoding: bytes that compare as the rows' keys do.
//!
//! Two keys are equal exactly when their bytes are, and no key is the start of another, so more may be appended to one.
//! An exact number takes one byte more than its magnitude needs, and text one more than its length.

use super::{Layout, Slot};
use crate::value::{Cell, SortKey, Type};

const NULL_FIRST: u8 = 0x00;
const NULL_LAST: u8 = 0xFF;
const TEXT_END: u8 = 0x01;
/// Added to each byte of text to make room below it. UTF-8 has no byte above 0xF4.
const TEXT_SHIFT: u8 = 2;
/// The tag of zero. A magnitude of n bytes is n further from it.
const ZERO: u8 = 0x80;

#[derive(Clone, Debug, Default)]
pub struct KeyEncoding(Vec<Part>);

#[derive(Clone, Copy, Debug)]
struct Part {
    position: usize,
    form: Form,
    /// All ones for a descending key.
    flip: u8,
    null: u8,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Exact,
    Floating,
    Text,
    FoldedText,
}

impl KeyEncoding {
    /// # Panics
    /// If `layout` does not carry the value of each key.
    pub fn new(layout: &Layout, keys: &[SortKey]) -> Self {
        Self::of_cells(keys.iter().map(|&key| {
            let position = layout.place(&Slot::Value(key.column));
            (position, layout.columns[key.column].ty, key)
        }))
    }

    /// Each part is a place in the row, the type of the cell there and its order, whose `column` is not looked at.
    pub fn of_cells(parts: impl IntoIterator<Item = (usize, Type, SortKey)>) -> Self {
        let part = |(position, ty, key): (usize, Type, SortKey)| Part {
            position,
            form: match ty {
                _ if ty.is_text() && key.nocase => Form::FoldedText,
                _ if ty.is_held_as_text() => Form::Text,
                _ if ty.is_floating() => Form::Floating,
                _ => Form::Exact,
            },
            flip: if key.descending { 0xFF } else { 0 },
            null: if key.nulls_first { NULL_FIRST } else { NULL_LAST },
        };
        Self(parts.into_iter().map(part).collect())
    }

    /// Appends the key of `row`. `text` gives what a text cell points to.
    #[inline]
    pub fn encode<'t>(&self, row: &[Cell], text: impl Fn(Cell) -> &'t str, out: &mut Vec<u8>) {
        for part in &self.0 {
            let cell = row[part.position];
            match part.form {
                _ if cell.is_null() => out.push(part.null),
                Form::Exact => put_exact(out, cell, part.flip),
                Form::Floating => put_floating(out, cell.double(), part.flip),
                Form::Text => put_text(out, text(cell).bytes(), part.flip),
                Form::FoldedText => put_folded(out, text(cell), part.flip),
            }
        }
    }

    #[inline]
    pub fn has_null(&self, row: &[Cell]) -> bool {
        self.positions().any(|position| row[position].is_null())
    }

    /// The places of the key's cells in a row.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|part| part.position)
    }
}

/// Appends a count to a key, as one more ascending part.
#[inline]
pub fn append_count(out: &mut Vec<u8>, count: u64) {
    put_exact(out, Cell::from_exact(count.into()), 0);
}

/// The first sixteen bytes of a key, with zeros after a shorter one. A smaller prefix means a smaller key.
#[inline(always)]
pub fn key_prefix(key: &[u8]) -> u128 {
    let len = key.len() as u32;
    // Two reads that overlap cost less than a copy of any size.
    if let Some(bytes) = key.first_chunk() {
        u128::from_be_bytes(*bytes)
    } else if let (Some(head), Some(tail)) = (key.first_chunk(), key.last_chunk()) {
        u128::from(u64::from_be_bytes(*head)) << 64 | u128::from(u64::from_be_bytes(*tail)) << (128 - 8 * len)
    } else if let (Some(head), Some(tail)) = (key.first_chunk(), key.last_chunk()) {
        u128::from(u64::from(u32::from_be_bytes(*head)) << 32 | u64::from(u32::from_be_bytes(*tail)) << (64 - 8 * len))
            << 64
    } else {
        key.iter().zip([120, 112, 104]).fold(0, |prefix, (&byte, shift)| prefix | u128::from(byte) << shift)
    }
}

#[inline(always)]
fn put_exact(out: &mut Vec<u8>, cell: Cell, flip: u8) {
    let start = out.len();
    match cell.small() {
        // The tag and seven bytes make one word.
        Some(value) if (value ^ value >> 63) < 1 << 56 => {
            let len = (71 - (value ^ value >> 63).leading_zeros()) / 8;
            let tag = (ZERO + len as u8) ^ (value >> 63) as u8;
            let word = u64::from(tag) << 56 | (value as u64) << (56 - 8 * len) & u64::MAX >> 8;
            out.extend_from_slice(&(word ^ u64::from_ne_bytes([flip; 8])).to_be_bytes());
            out.truncate(start + 1 + len as usize);
        }
        _ => put_wide(out, cell.exact(), flip),
    }
}

fn put_wide(out: &mut Vec<u8>, value: i128, flip: u8) {
    let len = 16 - (value ^ value >> 127).leading_zeros() as usize / 8;
    out.push((ZERO + len as u8) ^ (value >> 127) as u8 ^ flip);
    out.extend(value.to_be_bytes()[16 - len..].iter().map(|byte| byte ^ flip));
}

fn put_floating(out: &mut Vec<u8>, value: f64, flip: u8) {
    // Adding zero turns -0 into 0.
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits();
    let ordered = if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
    out.push(ZERO);
    out.extend(ordered.to_be_bytes().map(|byte| byte ^ flip));
}

#[inline(always)]
fn put_text(out: &mut Vec<u8>, bytes: impl Iterator<Item = u8>, flip: u8) {
    out.extend(bytes.map(|byte| byte.wrapping_add(TEXT_SHIFT) ^ flip));
    out.push(TEXT_END ^ flip);
}

fn put_folded(out: &mut Vec<u8>, text: &str, flip: u8) {
    if text.is_ascii() {
        return put_text(out, text.bytes().map(|byte| byte.to_ascii_lowercase()), flip);
    }
    // Going through upper case brings together letters with two lower-case forms, such as σ and ς.
    let folded = text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    let bytes = folded.flat_map(|character| {
        let mut bytes = [0; 4];
        let len = character.encode_utf8(&mut bytes).len();
        bytes.into_iter().take(len)
    });
    put_text(out, bytes, flip);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ASCENDING: SortKey = SortKey { column: 0, descending: false, nocase: false, nulls_first: true };

    fn key(ty: Type, order: SortKey, cell: Cell, text: &str) -> Vec<u8> {
        let mut out = Vec::new();
        KeyEncoding::of_cells([(0, ty, order)]).encode(&[cell], |_| text, &mut out);
        out
    }

    fn assert_ordered(ty: Type, values: [(Cell, &str); 2], expected: std::cmp::Ordering) {
        for descending in [false, true] {
            let order = SortKey { descending, ..ASCENDING };
            let [left, right] = values.map(|(cell, text)| key(ty, order, cell, text));
            assert_eq!(left.cmp(&right), if descending { expected.reverse() } else { expected });
            assert!(left == right || !left.starts_with(&right));
            assert!(key(ty, order, Cell::NULL, "") < left);
            assert!(key(ty, SortKey { nulls_first: false, ..order }, Cell::NULL, "") > left);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn exact_numbers_keep_their_order(left: i128, right: i128, shift in 1..128_u32, gap in 0..2_u32) {
            let (left, right) = (left >> shift, right >> shift >> gap);
            let cells = [left, right].map(|value| (Cell::from_exact(value), ""));
            assert_ordered(Type::wide_decimal(0), cells, left.cmp(&right));
        }

        #[test]
        fn doubles_keep_their_order(left: f64, right: f64) {
            let cells = [left, right].map(|value| (Cell::from_double(value), ""));
            assert_ordered(Type::Double, cells, left.partial_cmp(&right).unwrap());
        }

        #[test]
        fn text_keeps_its_order(left in "[\0\u{1}aé\u{10FFFF}]{0,3}", right in "[\0\u{1}aé\u{10FFFF}]{0,3}") {
            assert_ordered(Type::TEXT, [(Cell::EMPTY_TEXT, &left), (Cell::EMPTY_TEXT, &right)], left.cmp(&right));
        }
    }

    #[test]
    fn a_prefix_is_padded_with_zeros() {
        let key: Vec<u8> = (1..=20).collect();
        for len in 0..key.len() {
            let padded = std::array::from_fn(|index| if index < len { key[index] } else { 0 });
            assert_eq!(key_prefix(&key[..len]), u128::from_be_bytes(padded));
        }
    }

    #[test]
    fn equal_values_have_one_key() {
        let double = |value| key(Type::Double, ASCENDING, Cell::from_double(value), "");
        assert_eq!(double(-0.0), double(0.0));
        let folded = |text| key(Type::TEXT, SortKey { nocase: true, ..ASCENDING }, Cell::EMPTY_TEXT, text);
        assert_eq!(folded("ΟΔΟΣ Ab"), folded("οδος aB"));
        assert_ne!(folded("é"), folded("e"));
    }
}
