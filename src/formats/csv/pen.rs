//! Appends fields to a buffer at the cost of a few instructions each.
//!
//! A `Vec` stores its length after every push, and loads it for the next. A [`Pen`] keeps its place in a register, as
//! long as no function that is not inlined borrows it: such calls go through [`Pen::aside`]. Short text is loaded and
//! stored in one piece of fixed size, where its buffer goes on far enough.

use std::ops::Range;

use super::vector;
use crate::value::spell::Ascii;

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
        match window::<32>(buffer, &text) {
            Some(&window) => self.put_prefix(window, text.end - text.start),
            None => self.put_bytes(&buffer[text]),
        }
    }

    /// Appends a range of `buffer` as one field, in double quotes if it holds one, a line end or `delimiter`.
    #[inline(always)]
    pub fn field(&mut self, buffer: &[u8], text: Range<usize>, delimiter: u8) {
        let len = text.end - text.start;
        if let Some(&window) = window::<32>(buffer, &text)
            && let [low, high] = window.as_chunks().0
        {
            let special = [b'"', b'\n', b'\r', delimiter];
            let found = vector::any_of(low, special) | vector::any_of(high, special) << 16;
            if found.trailing_zeros() as usize >= len {
                return self.put_prefix(window, len);
            }
        }
        self.aside(|pen| pen.quoted_if_needed(&buffer[text], delimiter));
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

/// The `N` bytes from the start of `text`, if they cover it.
#[inline(always)]
fn window<'a, const N: usize>(buffer: &'a [u8], text: &Range<usize>) -> Option<&'a [u8; N]> {
    buffer.get(text.start..text.start + N).filter(|_| text.end - text.start <= N)?.first_chunk()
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
        if let Some(room) = self.room(N).first_chunk_mut() {
            *room = bytes;
        }
        self.at += len;
    }
}
