//! Turns positions in characters into offsets in bytes, without decoding text that is ASCII.

use crate::functions::kinds::Bookmark;

#[inline]
pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// The size in bytes of the first `count` characters.
#[inline]
fn size_of_first(text: &str, count: usize) -> usize {
    match text.as_bytes().get(..count) {
        None => text.len(),
        Some(head) if head.is_ascii() => count,
        Some(_) => text.char_indices().nth(count).map_or(text.len(), |(end, _)| end),
    }
}

/// The first `count` characters.
#[inline]
pub fn first(text: &str, count: usize) -> &str {
    &text[..size_of_first(text, count)]
}

/// The last `count` characters.
#[inline]
pub fn last(text: &str, count: usize) -> &str {
    let Some(start) = text.len().checked_sub(count) else { return text };
    if text.as_bytes()[start..].is_ascii() {
        return &text[start..];
    }
    text.char_indices().nth_back(count - 1).map_or(text, |(start, _)| &text[start..])
}

/// What follows the first `count` characters.
#[inline]
pub fn skip<'a>(text: &'a str, count: usize, bookmark: Option<&mut Bookmark>) -> &'a str {
    let Some(Bookmark { characters: place, .. }) = bookmark else { return &text[size_of_first(text, count)..] };
    let (before, after) = text.split_at(place.offset);
    if count < place.count {
        place.offset -= last(before, place.count - count).len();
        place.count = count;
    } else {
        let passed = first(after, count - place.count);
        place.offset += passed.len();
        place.count += length(passed);
    }
    &text[place.offset..]
}

/// The number of characters before a byte offset.
#[inline]
pub fn before(text: &str, offset: usize, bookmark: Option<&mut Bookmark>) -> usize {
    let Some(Bookmark { characters: place, .. }) = bookmark else { return length(&text[..offset]) };
    if offset < place.offset {
        place.count -= length(&text[offset..place.offset]);
    } else {
        place.count += length(&text[place.offset..offset]);
    }
    place.offset = offset;
    place.count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn positions_agree_with_decoding(text in "[aé€😀]{0,12}", counts in prop::collection::vec(0..15_usize, 1..8)) {
            let decoded: Vec<char> = text.chars().collect();
            let (mut skipping, mut counting) = (Bookmark::default(), Bookmark::default());
            for count in counts {
                let kept = count.min(decoded.len());
                let (head, tail) = (String::from_iter(&decoded[..kept]), String::from_iter(&decoded[kept..]));
                prop_assert_eq!(first(&text, count), &head);
                prop_assert_eq!(last(&text, count), String::from_iter(&decoded[decoded.len() - kept..]));
                prop_assert_eq!(skip(&text, count, None), &tail);
                prop_assert_eq!(skip(&text, count, Some(&mut skipping)), &tail);
                prop_assert_eq!(before(&text, head.len(), Some(&mut counting)), kept);
            }
        }
    }
}
