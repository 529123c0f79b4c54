//! Writes the formats that are only the digits of an ISO timestamp, in some order, with signs between. Most are.

use super::{Field, Item, Number, Padding};
use crate::value::calendar::Timestamp;
use crate::value::iso::pair_digits;
use crate::value::spell::Ascii;

const MAX_BYTES: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shuffle {
    /// The text, with gaps for the digits.
    template: [u8; MAX_BYTES],
    len: usize,
    /// For each pair of digits: its place in the text, and in `ccyymmddhhnnss`.
    pairs: Vec<(u8, u8)>,
}

impl Shuffle {
    pub(super) fn of(items: &[Item]) -> Option<Self> {
        let mut shuffle = Self { template: [0; MAX_BYTES], len: 0, pairs: Vec::new() };
        for item in items {
            let pairs: &[u8] = match *item {
                Item::Byte(byte) => {
                    *shuffle.template.get_mut(shuffle.len)? = byte;
                    shuffle.len += 1;
                    continue;
                }
                Item::Number(Number { field, width, padding: Padding::Zeros, .. }) => match (field, width) {
                    (Field::Year, 4) => &[0, 1],
                    (Field::YearOfCentury, 2) => &[1],
                    (Field::Month, 2) => &[2],
                    (Field::Day, 2) => &[3],
                    (Field::Hour, 2) => &[4],
                    (Field::Minute, 2) => &[5],
                    (Field::Second, 2) => &[6],
                    _ => return None,
                },
                _ => return None,
            };
            for &pair in pairs {
                shuffle.pairs.push((shuffle.len as u8, pair));
                shuffle.len += 2;
            }
        }
        (shuffle.len <= MAX_BYTES).then_some(shuffle)
    }

    #[inline(always)]
    pub fn write(&self, out: &mut impl Ascii, moment: Timestamp) {
        let ((year, month, day), (hour, minute, second, _)) = (moment.date().parts(), moment.time().parts());
        let values = [year as u32 / 100, year as u32 % 100, month, day, hour, minute, second];
        let mut text = self.template;
        for &(place, pair) in &self.pairs {
            text[place.into()..][..2].copy_from_slice(&pair_digits(values[usize::from(pair)]));
        }
        out.put_prefix(text, self.len);
    }
}
