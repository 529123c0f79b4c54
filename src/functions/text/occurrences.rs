//! Finds text in text. Most searches are for one byte in a few dozen, so nothing is set up before one starts, and
//! yet no needle makes a search quadratic.
//!
//! Offsets are in bytes. A needle is never empty.

use memchr::memmem;

use crate::functions::kinds::{Bookmark, Place};

/// Up to this size a needle is compared wherever its first byte stands.
const SHORT_NEEDLE: usize = 32;
/// Past this size a vector search repays the call.
const SHORT_HAYSTACK: usize = 64;
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The top bit of each byte of `word` that equals `byte`.
#[inline(always)]
fn equal_bytes(word: [u8; 8], byte: u8) -> u64 {
    let (difference, low_bits) = (u64::from_le_bytes(word) ^ (ONES * u64::from(byte)), ONES * 0x7F);
    !(((difference & low_bits) + low_bits) | difference | low_bits)
}

/// [`equal_bytes`] for what is left of `bytes` after its whole words.
#[inline(always)]
fn equal_bytes_of_tail(bytes: &[u8], byte: u8) -> u64 {
    match bytes.last_chunk() {
        Some(&word) => equal_bytes(word, byte) >> 8 >> (56 - bytes.len() % 8 * 8),
        None => bytes.iter().rev().fold(0, |found, &other| found << 8 | u64::from(other == byte) << 7),
    }
}

/// Where `byte` stands after `skipped` earlier ones.
#[inline(always)]
fn nth_byte(bytes: &[u8], byte: u8, mut skipped: usize) -> Option<usize> {
    if bytes.len() > SHORT_HAYSTACK {
        return memchr::memchr_iter(byte, bytes).nth(skipped);
    }
    let mut within = |mut found: u64| {
        while found != 0 && skipped > 0 {
            (found, skipped) = (found & (found - 1), skipped - 1);
        }
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    let words = bytes.as_chunks().0;
    for (index, &word) in words.iter().enumerate() {
        if let Some(offset) = within(equal_bytes(word, byte)) {
            return Some(index * 8 + offset);
        }
    }
    Some(words.len() * 8 + within(equal_bytes_of_tail(bytes, byte))?)
}

#[inline]
fn count_byte(bytes: &[u8], byte: u8) -> usize {
    if bytes.len() > SHORT_HAYSTACK {
        return memchr::memchr_iter(byte, bytes).count();
    }
    let tail = equal_bytes_of_tail(bytes, byte) >> 7;
    let lanes = bytes.as_chunks().0.iter().fold(tail, |lanes, &word| lanes + (equal_bytes(word, byte) >> 7));
    (lanes.wrapping_mul(ONES) >> 56) as usize
}

/// The first occurrence at or after `from`.
#[inline]
pub fn find(text: &str, needle: &str, mut from: usize) -> Option<usize> {
    let (text, needle) = (text.as_bytes(), needle.as_bytes());
    if needle.len() > SHORT_NEEDLE {
        return Some(from + memmem::find(text.get(from..)?, needle)?);
    }
    let (&first, rest) = needle.split_first()?;
    loop {
        from += nth_byte(text.get(from..)?, first, 0)? + 1;
        if text.get(from..from + rest.len())?.iter().zip(rest).all(|(left, right)| left == right) {
            return Some(from - 1);
        }
    }
}

/// The occurrences that remain when the search resumes after each.
#[inline]
pub fn separate(text: &str, needle: &str) -> impl Iterator<Item = usize> {
    let mut from = 0;
    std::iter::from_fn(move || find(text, needle, from).inspect(|found| from = found + needle.len()))
}

/// Every occurrence at or after `from`.
fn overlapping(text: &str, needle: &str, from: usize) -> impl Iterator<Item = usize> {
    // Two close occurrences reveal the needle's period. One more period of text then proves the next occurrence,
    // where searching again would compare the whole needle.
    let (mut previous, mut period) = (None::<usize>, &[][..]);
    std::iter::from_fn(move || {
        let found = match previous {
            None => find(text, needle, from)?,
            Some(start) if !period.is_empty() && text.as_bytes()[start + needle.len()..].starts_with(period) => {
                start + period.len()
            }
            Some(start) => {
                let found = find(text, needle, start + 1)?;
                if found - start <= needle.len() / 2 {
                    period = &needle.as_bytes()[needle.len() - (found - start)..];
                }
                found
            }
        };
        previous = Some(found);
        previous
    })
}

#[inline]
pub fn count(text: &str, needle: &str, may_overlap: bool) -> usize {
    match needle.as_bytes() {
        &[byte] => count_byte(text.as_bytes(), byte),
        _ if may_overlap => overlapping(text, needle, 0).count(),
        _ => separate(text, needle).count(),
    }
}

/// The occurrence that follows `skipped` others at or after `from`. They may overlap.
#[inline]
pub fn nth_from(text: &str, needle: &str, from: usize, skipped: usize) -> Option<usize> {
    match needle.as_bytes() {
        &[byte] => Some(from + nth_byte(text.as_bytes().get(from..)?, byte, skipped)?),
        _ => overlapping(text, needle, from).nth(skipped),
    }
}

/// The occurrence that follows `skipped` others. They may overlap.
#[inline]
pub fn nth(text: &str, needle: &str, skipped: usize, bookmark: Option<&mut Bookmark>) -> Option<usize> {
    match bookmark {
        None => nth_from(text, needle, 0, skipped),
        Some(bookmark) => nth_near(text, needle, skipped, bookmark.occurrence_of(needle)),
    }
}

/// Walks from the occurrence that `place` holds, in either direction.
fn nth_near(text: &str, needle: &str, skipped: usize, place: &mut Place) -> Option<usize> {
    if skipped < place.count && (skipped < place.count / 2 || needle.len() > SHORT_NEEDLE) {
        *place = Place::default();
    }
    while skipped < place.count {
        let earlier = &text.as_bytes()[..place.offset + needle.len() - 1];
        let offset = earlier.windows(needle.len()).rposition(|window| window == needle.as_bytes())?;
        *place = Place { count: place.count - 1, offset };
    }
    *place = Place { count: skipped, offset: nth_from(text, needle, place.offset, skipped - place.count)? };
    Some(place.offset)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn searches_agree_with_trying_every_offset(
            text in "[ab]{0,20}|[abé]{0,90}|(a{0,50}b){0,4}|((ab){0,30}a){0,4}",
            needle in "[abé]{1,3}|a{1,40}|(ab){1,20}a?",
            wanted in prop::collection::vec(0..12_usize, 1..8),
        ) {
            let starts = text.char_indices().map(|(start, _)| start);
            let expected: Vec<usize> = starts.filter(|&start| text[start..].starts_with(&needle)).collect();
            prop_assert_eq!(count(&text, &needle, true), expected.len());
            prop_assert_eq!(count(&text, &needle, false), text.matches(&needle).count());
            let mut bookmark = Bookmark::default();
            for skipped in wanted {
                prop_assert_eq!(nth(&text, &needle, skipped, None), expected.get(skipped).copied());
                prop_assert_eq!(nth(&text, &needle, skipped, Some(&mut bookmark)), expected.get(skipped).copied());
            }
        }
    }

    #[test]
    fn a_long_needle_that_overlaps_itself_is_counted_in_one_pass() {
        assert_eq!(count(&"a".repeat(2_000_000), &"a".repeat(1_000_000), true), 1_000_001);
    }
}
