//! Numbers keys in the order of their first appearance.
//!
//! A short key lies in the table's own entry, so finding it follows no pointer. Keys are prepared a block at a time,
//! before the turn in which the table is used.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::rows::{Block, KeyEncoding, key_prefix};

const SHORT_BYTES: usize = 11;
/// Stands in place of the length of a longer key.
const LONG: u8 = 0xFF;
const LENGTH_BYTES: usize = size_of::<usize>();

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// From the top: eleven bytes of key, one of length, and four of number. A long key has four bytes of hash and seven of
/// offset in place of its own.
#[derive(Clone, Copy, Debug)]
struct Head(u128);

#[derive(Clone, Copy)]
pub struct Key<'a> {
    head: Head,
    hash: u64,
    long: &'a [u8],
}

/// The keys of one block.
#[derive(Default)]
pub struct Keys {
    heads: Vec<(Head, u64)>,
    long: Vec<u8>,
    encoded: Vec<u8>,
}

#[derive(Default)]
pub struct KeyTable {
    heads: HashTable<Head>,
    long: Vec<u8>,
}

impl Head {
    #[inline(always)]
    fn new(key: &[u8], hasher: &DefaultHashBuilder, long: &mut Vec<u8>) -> Self {
        if key.len() <= SHORT_BYTES {
            return Self(key_prefix(key) | (key.len() as u128) << 32);
        }
        Self::long(hasher.hash_one(key) as u32, key, long)
    }

    fn long(hash: u32, key: &[u8], long: &mut Vec<u8>) -> Self {
        let offset = long.len();
        long.extend_from_slice(&key.len().to_le_bytes());
        long.extend_from_slice(key);
        Self(u128::from(hash) << 96 | (offset as u128) << 40 | u128::from(LONG) << 32)
    }

    #[inline(always)]
    fn is_long(self) -> bool {
        (self.0 >> 32) as u8 == LONG
    }

    /// What equal keys have in common.
    #[inline(always)]
    fn identity(self) -> u128 {
        if self.is_long() { self.0 >> 96 << 96 | u128::from(LONG) } else { self.0 >> 32 }
    }

    #[inline(always)]
    fn long_bytes(self, long: &[u8]) -> &[u8] {
        let stored = &long[((self.0 >> 40) as u64 & u64::MAX >> 8) as usize..];
        &stored[LENGTH_BYTES..][..stored.first_chunk().map_or(0, |len| usize::from_le_bytes(*len))]
    }

    #[inline(always)]
    fn is(self, key: Key<'_>, long: &[u8]) -> bool {
        if key.head.is_long() {
            self.identity() == key.head.identity() && self.long_bytes(long) == key.head.long_bytes(key.long)
        } else {
            self.0 >> 32 == key.head.0 >> 32
        }
    }
}

impl Keys {
    pub fn clear(&mut self) {
        self.heads.clear();
        self.long.clear();
    }

    /// Adds the key that `encode` writes.
    #[inline(always)]
    pub fn push(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        let hasher = &*HASHER;
        self.encoded.clear();
        encode(&mut self.encoded);
        let head = Head::new(&self.encoded, hasher, &mut self.long);
        self.heads.push((head, hasher.hash_one(head.identity())));
    }

    /// Replaces the keys by those of the block's rows.
    pub fn fill(&mut self, encoding: &KeyEncoding, block: Block<'_>) {
        self.clear();
        block.rows().for_each(|row| self.push(|out| encoding.encode(row, |cell| block.text(cell), out)));
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Key<'_> {
        let (head, hash) = self.heads[index];
        Key { head, hash, long: &self.long }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Key<'_>> {
        self.heads.iter().map(|&(head, hash)| Key { head, hash, long: &self.long })
    }
}

impl KeyTable {
    /// No table is given more memory than this, so that its keys, and rows, can be numbered in 32 bits.
    pub const MAX_BYTES: usize = (u32::MAX as usize).saturating_mul(8);

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// The memory that it needs, counting the moment at which it next grows.
    pub fn bytes(&self) -> usize {
        self.heads.len() * 3 * size_of::<Head>() + self.long.len()
    }

    pub fn clear(&mut self) {
        self.heads.clear();
        self.long.clear();
    }

    #[inline(always)]
    pub fn find(&self, key: Key<'_>) -> Option<u32> {
        self.heads.find(key.hash, |head| head.is(key, &self.long)).map(|head| head.0 as u32)
    }

    /// The key's number. A new key gets the next.
    #[inline(always)]
    pub fn number(&mut self, key: Key<'_>) -> u32 {
        let next = self.heads.len() as u32;
        match self.heads.entry(key.hash, |head| head.is(key, &self.long), |head| HASHER.hash_one(head.identity())) {
            Entry::Occupied(found) => found.get().0 as u32,
            Entry::Vacant(place) => {
                let mut head = key.head;
                if head.is_long() {
                    head = Head::long((head.0 >> 96) as u32, head.long_bytes(key.long), &mut self.long);
                }
                place.insert(Head(head.0 | u128::from(next)));
                next
            }
        }
    }

    /// Calls `visit` with each key and its number, in no particular order.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(&[u8], u32) -> Result<(), E>) -> Result<(), E> {
        self.heads.iter().try_for_each(|head| {
            let short = head.0.to_be_bytes();
            let key = if head.is_long() { head.long_bytes(&self.long) } else { &short[..short[SHORT_BYTES].into()] };
            visit(key, head.0 as u32)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_every_length_keep_their_numbers() {
        let bytes: Vec<Vec<u8>> = (0..600_usize).map(|index| vec![(index / 300) as u8; index % 300 + 1]).collect();
        let mut keys = Keys::default();
        bytes.iter().for_each(|key| keys.push(|out| out.extend(key)));
        let mut table = KeyTable::default();
        for (expected, key) in (0..).zip(keys.iter()) {
            assert_eq!(table.find(key), None);
            assert_eq!(table.number(key), expected);
        }
        assert!(keys.iter().map(|key| table.number(key)).eq(0..600));
        let stored = table.try_for_each(|key, number| if key == bytes[number as usize] { Ok(()) } else { Err(number) });
        assert_eq!(stored, Ok(()));
    }
}
