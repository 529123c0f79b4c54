//! Numbers keys in the order of their first appearance.
//!
//! A short key lies in the table's own entry, so finding it costs one cache miss, and the entries of many keys are
//! fetched at once. A general hash table allows neither. Keys are prepared a block at a time, before the turn in which
//! the table is used.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;

use super::memory::{FETCHED_AT_ONCE, fetch};
use crate::rows::{Block, KeyEncoding, key_prefix};

const FIRST_ENTRIES: usize = 256;
/// A table with no more entries than this stays in the processor's caches.
const CACHED_ENTRIES: usize = 1 << 14;
const SHORT_BYTES: usize = 11;
/// Stands in place of the length of a longer key.
const LONG: u8 = 0xFF;
const LENGTH_BYTES: usize = size_of::<usize>();

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// From the top: eleven bytes of key, one that is one more than their length, and four of number. A long key has four
/// bytes of hash and seven of offset in place of its own. An empty entry is zero.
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

pub struct KeyTable {
    /// A power of two of heads. A key is in the first that is free, from where the top bits of its hash point.
    entries: Vec<Head>,
    len: usize,
    long: Vec<u8>,
}

impl Head {
    const EMPTY: Self = Self(0);

    #[inline(always)]
    fn new(key: &[u8], hasher: &DefaultHashBuilder, long: &mut Vec<u8>) -> Self {
        if key.len() <= SHORT_BYTES {
            return Self(key_prefix(key) | (key.len() as u128 + 1) << 32);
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
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { entries: vec![Head::EMPTY; FIRST_ENTRIES], len: 0, long: Vec::new() }
    }
}

impl KeyTable {
    /// No table is given more memory than this, so that its keys, and rows, can be numbered in 32 bits.
    pub const MAX_BYTES: usize = (u32::MAX as usize).saturating_mul(8);

    pub fn len(&self) -> usize {
        self.len
    }

    /// The memory that it needs, at most.
    pub fn bytes(&self) -> usize {
        self.len * 3 * size_of::<Head>() + self.long.len()
    }

    pub fn clear(&mut self) {
        self.entries.fill(Head::EMPTY);
        self.len = 0;
        self.long.clear();
    }

    /// Appends the number of each key that has one to `out`, as `make` turns it.
    #[inline(always)]
    pub fn find_all<T>(&self, keys: &Keys, out: &mut Vec<T>, make: impl Fn(Option<u32>) -> T) {
        let entries = self.entries.as_slice();
        for batch in keys.heads.chunks(FETCHED_AT_ONCE) {
            self.fetch(batch);
            out.extend(batch.iter().map(|&(head, hash)| {
                let found = entries[place_of(Key { head, hash, long: &keys.long }, entries, &self.long)];
                make((found.0 != 0).then_some(found.0 as u32))
            }));
        }
    }

    /// Gives `take` the index and the number of each key. A new key gets the next.
    #[inline(always)]
    pub fn number_all(&mut self, keys: &Keys, mut take: impl FnMut(u32, u32)) {
        let mut index = 0;
        for batch in keys.heads.chunks(FETCHED_AT_ONCE) {
            self.fetch(batch);
            for &(head, hash) in batch {
                take(index, self.number(Key { head, hash, long: &keys.long }));
                index += 1;
            }
        }
    }

    /// The key's number. A new key gets the next.
    #[inline(always)]
    pub fn number(&mut self, key: Key<'_>) -> u32 {
        let entries = self.entries.as_mut_slice();
        let place = place_of(key, entries, &self.long);
        if entries[place].0 != 0 {
            return entries[place].0 as u32;
        }
        let (mut head, number) = (key.head, self.len as u32);
        if head.is_long() {
            head = Head::long((head.0 >> 96) as u32, head.long_bytes(key.long), &mut self.long);
        }
        entries[place] = Head(head.0 | u128::from(number));
        self.len += 1;
        // Beyond this, keys lie too far from where they should.
        if self.len * 4 > entries.len() * 3 {
            self.grow();
        }
        number
    }

    /// Calls `visit` with each key and its number, in no particular order.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(&[u8], u32) -> Result<(), E>) -> Result<(), E> {
        self.entries.iter().filter(|head| head.0 != 0).try_for_each(|head| {
            let short = head.0.to_be_bytes();
            let key = match head.is_long() {
                true => head.long_bytes(&self.long),
                false => &short[..usize::from(short[SHORT_BYTES]) - 1],
            };
            visit(key, head.0 as u32)
        })
    }

    #[inline(always)]
    fn fetch(&self, keys: &[(Head, u64)]) {
        let entries = self.entries.as_slice();
        if entries.len() > CACHED_ENTRIES {
            // The entry after a key's own is often needed too, and may start the next cache line.
            let pair = |home: usize| entries[home].0 as u8 ^ entries[(home + 1) & (entries.len() - 1)].0 as u8;
            fetch(keys.iter().map(|&(_, hash)| pair(home_of(hash, entries))));
        }
    }

    /// Doubles the table where it is, since fresh memory costs more than moving the keys. Each goes about twice as far
    /// from the start, so a walk from the end only ever puts one behind itself. The few others wait until it is done.
    #[cold]
    fn grow(&mut self) {
        let (old_len, hasher, mut waiting) = (self.entries.len(), &*HASHER, Vec::new());
        self.entries.resize(2 * old_len, Head::EMPTY);
        let entries = self.entries.as_mut_slice();
        for place in (0..old_len).rev() {
            let head = std::mem::replace(&mut entries[place], Head::EMPTY);
            if head.0 != 0 {
                let home = home_of(hasher.hash_one(head.identity()), entries);
                match entries[home..].iter_mut().find(|entry| entry.0 == 0).filter(|_| home >= place) {
                    Some(free) => *free = head,
                    None => waiting.push(head),
                }
            }
        }
        for head in waiting {
            let key = Key { head, hash: hasher.hash_one(head.identity()), long: &self.long };
            entries[place_of(key, entries, &self.long)] = head;
        }
    }
}

#[inline(always)]
fn home_of(hash: u64, entries: &[Head]) -> usize {
    (hash >> (u64::BITS - entries.len().trailing_zeros())) as usize
}

/// The entry that has the key, or the empty one that would take it.
#[inline(always)]
fn place_of(key: Key<'_>, entries: &[Head], long: &[u8]) -> usize {
    let mut place = home_of(key.hash, entries);
    while !entries[place].is(key, long) && entries[place].0 != 0 {
        place = (place + 1) & (entries.len() - 1);
    }
    place
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_every_length_keep_their_numbers() {
        let bytes: Vec<Vec<u8>> =
            (0..600_usize).map(|index| vec![(index / 300) as u8; index % 300 + index / 300]).collect();
        let mut keys = Keys::default();
        bytes.iter().for_each(|key| keys.push(|out| out.extend(key)));
        let (mut table, mut found) = (KeyTable::default(), Vec::new());
        for _ in 0..2 {
            table.find_all(&keys, &mut found, |number| number);
            table.number_all(&keys, |index, number| assert_eq!(index, number));
        }
        assert!(found.into_iter().eq([None; 600].into_iter().chain((0..600).map(Some))));
        let stored = table.try_for_each(|key, number| if key == bytes[number as usize] { Ok(()) } else { Err(number) });
        assert_eq!(stored, Ok(()));
    }
}
