//! Copies text into a field, with quotes only if it needs them.
//!
//! Short text is loaded and stored sixteen bytes at a time, whatever its length, where its buffer goes on far enough.

use std::ops::Range;

use super::vector;
use crate::value::spell::Ascii;

/// Appends a range of `buffer` as it is.
#[inline(always)]
pub fn write_raw(out: &mut Vec<u8>, buffer: &[u8], text: Range<usize>) {
    match buffer[text.start..].first_chunk::<32>() {
        Some(&window) if text.len() <= 32 => out.put_prefix(window, text.len()),
        _ => out.extend_from_slice(&buffer[text]),
    }
}

/// Appends a range of `buffer` as one field, in double quotes if it holds one, a line end or `delimiter`.
#[inline(always)]
pub fn write_field(out: &mut Vec<u8>, buffer: &[u8], text: Range<usize>, delimiter: u8) {
    let len = text.end - text.start;
    if len <= 32
        && let Some(&window) = buffer.get(text.start..).and_then(<[u8]>::first_chunk::<32>)
        && let [low, high] = window.as_chunks().0
    {
        let special = [b'"', b'\n', b'\r', delimiter];
        let found = u64::from(vector::any_of(low, special) | vector::any_of(high, special) << 16);
        if (found | 1 << 32).trailing_zeros() as usize >= len {
            return out.put_prefix(window, len);
        }
    }
    write_any_field(out, &buffer[text], delimiter);
}

#[inline(never)]
fn write_any_field(out: &mut Vec<u8>, text: &[u8], delimiter: u8) {
    let special = [b'"', b'\n', b'\r', delimiter];
    let needs_quotes = match text.last_chunk() {
        Some(last) => text.as_chunks().0.iter().chain([last]).any(|part| vector::any_of(part, special) != 0),
        None => text.iter().any(|byte| special.contains(byte)),
    };
    if needs_quotes { write_quoted(out, text, b'"') } else { out.extend_from_slice(text) }
}

pub fn write_quoted(out: &mut Vec<u8>, mut text: &[u8], quote: u8) {
    out.push(quote);
    while let Some(found) = memchr::memchr(quote, text) {
        out.extend_from_slice(&text[..=found]);
        out.push(quote);
        text = &text[found + 1..];
    }
    out.extend_from_slice(text);
    out.push(quote);
}
