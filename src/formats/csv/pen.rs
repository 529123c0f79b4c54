//! Appends fields to a buffer at the cost of a few instructions each.
//!
//! A `Vec` stores its length after every push, and loads it for the next. A [`Pen`] keeps its place in a register, as
//! long as no function that is not inlined borrows it: such calls go through [`Pen::aside`]. Short text is loaded and
//! stored in one piece of fixed size, where its buffer goes on far enough.

use std::ops::Range;

use crate::value::spell::Ascii;
use crate::value::vector;

const SHORT: usize = 32;

/// A buffer that is written with a [`Pen`]. It never shrinks, so that it is not cleared again.
#[derive(Default)]
pub struct Page {
    bytes: Vec<u8>,
    pub len: usize,
}

impl Page {
    pub fn written(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// What is written and whatever follows it.
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub fn append<T>(&mut self, write: impl FnOnce(&mut Pen<'_>) -> T) -> T {
        let mut pen = Pen { bytes: &mut self.bytes, at: self.len };
        let result = write(&mut pen);
        self.len = pen.at;
        result
    }
}

/// Ranges of buffers, one after another. `total` is the sum of their lengths.
#[cfg(feature = "arrow")]
#[inline(always)]
pub fn joined<'a>(total: usize, pieces: impl Iterator<Item = (&'a [u8], Range<usize>)>) -> Vec<u8> {
    let mut page = Page { bytes: vec![0; total + SHORT], len: 0 };
    page.append(|pen| {
        for (buffer, range) in pieces {
            pen.copy(buffer, range);
        }
    });
    page.bytes.truncate(page.len);
    page.bytes
}

pub struct Pen<'a> {
    bytes: &'a mut Vec<u8>,
    /// Where the next byte goes. Moving it back takes bytes off.
    pub at: usize,
}

impl Pen<'_> {
    /// Lends a copy of the pen, so that this one can stay in registers.
    #[inline(always)]
    pub fn aside<T>(&mut self, write: impl FnOnce(&mut Pen<'_>) -> T) -> T {
        let mut copy = Pen { bytes: self.bytes, at: self.at };
        let result = write(&mut copy);
        self.at = copy.at;
        result
    }

    /// Lets `write` put a short value, and tells whether it did. The room for it is checked once.
    #[inline(always)]
    pub fn short(&mut self, write: impl FnOnce(&mut Room<'_>) -> bool) -> bool {
        let mut room = Room { bytes: self.fixed_room(), at: 0 };
        let is_written = write(&mut room);
        self.at += room.at;
        is_written
    }

    /// What has been written from `start` on.
    #[inline(always)]
    pub fn since(&self, start: usize) -> &[u8] {
        &self.bytes[start..self.at]
    }

    #[inline(always)]
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.at += bytes.len();
    }

    pub fn repeat(&mut self, byte: u8, count: usize) {
        self.room(count).fill(byte);
        self.at += count;
    }

    /// Appends a range of `buffer` as it is.
    #[inline(always)]
    pub fn copy(&mut self, buffer: &[u8], text: Range<usize>) {
        match window::<SHORT>(buffer, &text) {
            Some(window) => self.put_window(window, text.end - text.start),
            None => self.put_bytes(&buffer[text]),
        }
    }

    /// Appends a range of `buffer` as one field, in double quotes if it holds one, a line end or `delimiter`.
    #[inline(always)]
    pub fn field(&mut self, buffer: &[u8], text: Range<usize>, delimiter: u8) {
        let len = text.end - text.start;
        if let Some(window) = window::<SHORT>(buffer, &text)
            && let [low, high] = window.as_chunks().0
        {
            let special = [b'"', b'\n', b'\r', delimiter];
            let found = vector::any_of(low, special) | vector::any_of(high, special) << 16;
            if found.trailing_zeros() as usize >= len {
                return self.put_window(window, len);
            }
        }
        self.aside(|pen| pen.quoted_if_needed(&buffer[text], delimiter));
    }

    #[inline(always)]
    fn put_window(&mut self, window: &[u8; SHORT], len: usize) {
        let room = self.fixed_room();
        *room = *window;
        self.at += len;
    }

    #[inline(never)]
    pub fn quoted_if_needed(&mut self, text: &[u8], delimiter: u8) {
        let special = [b'"', b'\n', b'\r', delimiter];
        let needs_quotes = match text.last_chunk() {
            Some(last) => text.as_chunks().0.iter().chain([last]).any(|part| vector::any_of(part, special) != 0),
            None => text.iter().any(|byte| special.contains(byte)),
        };
        if needs_quotes { self.quoted(text, b'"') } else { self.put_bytes(text) }
    }

    pub fn quoted(&mut self, mut text: &[u8], quote: u8) {
        self.put_byte(quote);
        while let Some(found) = memchr::memchr(quote, text) {
            self.put_bytes(&text[..=found]);
            self.put_byte(quote);
            text = &text[found + 1..];
        }
        self.put_bytes(text);
        self.put_byte(quote);
    }

    #[inline(always)]
    fn fixed_room<const N: usize>(&mut self) -> &mut [u8; N] {
        if self.bytes.get(self.at..).is_none_or(|rest| rest.len() < N) {
            return grow_for(self.bytes, self.at);
        }
        &mut self.bytes[self.at..].as_chunks_mut().0[0]
    }

    #[inline(always)]
    fn room(&mut self, len: usize) -> &mut [u8] {
        let place = self.at..self.at.wrapping_add(len);
        if self.bytes.get(place.clone()).is_none() {
            return grow(self.bytes, place);
        }
        &mut self.bytes[place]
    }
}

#[cold]
#[inline(never)]
fn grow(bytes: &mut Vec<u8>, place: Range<usize>) -> &mut [u8] {
    bytes.resize(place.end + 4096, 0);
    &mut bytes[place]
}

#[cold]
#[inline(never)]
fn grow_for<const N: usize>(bytes: &mut Vec<u8>, at: usize) -> &mut [u8; N] {
    &mut grow(bytes, at..at + N).as_chunks_mut().0[0]
}

/// The `N` bytes from the start of `text`, if they cover it.
#[inline(always)]
fn window<'a, const N: usize>(buffer: &'a [u8], text: &Range<usize>) -> Option<&'a [u8; N]> {
    if text.end - text.start > N {
        return None;
    }
    buffer.get(text.start..text.start + N)?.first_chunk()
}

/// Space for a value of less than [`SHORT`] bytes, written in pieces of at most that size.
pub struct Room<'a> {
    bytes: &'a mut [u8; 2 * SHORT],
    at: usize,
}

impl Ascii for Room<'_> {
    fn put(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.put_byte(byte));
    }

    #[inline(always)]
    fn put_byte(&mut self, byte: u8) {
        self.put_prefix([byte], 1);
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.bytes[self.at % SHORT..][..N].copy_from_slice(&bytes);
        self.at += len;
    }
}

impl Ascii for Pen<'_> {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    #[inline(always)]
    fn put_byte(&mut self, byte: u8) {
        self.put_prefix([byte], 1);
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        *self.fixed_room() = bytes;
        self.at += len;
    }
}
