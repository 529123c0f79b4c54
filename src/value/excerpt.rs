//! Text that knows what follows it in its buffer.
//!
//! Most text in a row is short, and of no predictable length, so a loop over its bytes mispredicts its end. Where the
//! buffer goes on far enough, such text is searched and copied as one piece of fixed size instead.

use std::ops::Range;

use super::vector;

const WINDOW: usize = 32;

/// Put after the text in a buffer, so that all of it can be [`Short`].
pub const SLACK: &str = "                                ";

#[derive(Clone, Copy, Debug)]
pub struct Excerpt<'a> {
    pub buffer: &'a str,
    pub start: usize,
    pub len: usize,
}

/// An excerpt that fits a window. Bit `n` of each of its masks stands for byte `n`.
#[derive(Clone, Copy)]
pub struct Short<'a> {
    window: &'a [u8; WINDOW],
    len: usize,
}

impl<'a> From<&'a str> for Excerpt<'a> {
    fn from(text: &'a str) -> Self {
        Self { buffer: text, start: 0, len: text.len() }
    }
}

impl<'a> Excerpt<'a> {
    #[inline(always)]
    pub fn text(self) -> &'a str {
        &self.buffer[self.start..self.start + self.len]
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.buffer.as_bytes()[self.start..self.start + self.len]
    }

    /// The range must be of whole characters.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, len: range.end - range.start, ..self }
    }

    /// The excerpt for a slice of [`text`](Self::text).
    #[inline(always)]
    pub fn narrowed_to(self, part: &str) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(self.buffer.as_ptr().addr());
        if part.is_empty() { self.part(0..0) } else { Self { start, len: part.len(), ..self } }
    }

    #[inline(always)]
    pub fn short(self) -> Option<Short<'a>> {
        let window = self.buffer.as_bytes().get(self.start..self.start + WINDOW)?.first_chunk()?;
        (self.len <= WINDOW).then_some(Short { window, len: self.len })
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut String) {
        self.append_edited(out, |_| {});
    }

    /// Appends the text, once `edit` has been given it and perhaps some more.
    #[inline(always)]
    pub fn append_edited(self, out: &mut String, edit: impl Fn(&mut str)) {
        let start = out.len();
        match self.buffer.get(self.start..self.start + WINDOW).filter(|_| self.len <= WINDOW) {
            Some(window) => {
                out.push_str(window);
                out.get_mut(start..start + WINDOW).map(edit);
                out.truncate(start + self.len);
            }
            None => {
                out.push_str(self.text());
                out.get_mut(start..).map(edit);
            }
        }
    }
}

impl Short<'_> {
    #[inline(always)]
    pub fn all(self) -> u64 {
        (1 << self.len) - 1
    }

    /// The place of a mask's lowest bit, or the end of the text if it has none.
    #[inline(always)]
    pub fn first_of(self, mask: u64) -> usize {
        (mask | 1 << self.len).trailing_zeros() as usize
    }

    #[inline(always)]
    fn mask(self, of_half: impl Fn(&[u8; 16]) -> u32) -> u64 {
        let [low, high] = self.window.as_chunks().0 else { return 0 };
        u64::from(of_half(low) | of_half(high) << 16) & self.all()
    }

    #[inline(always)]
    pub fn any_of<const N: usize>(self, wanted: [u8; N]) -> u64 {
        self.mask(|half| vector::any_of(half, wanted))
    }

    /// Where `needle`, which is not empty, starts. Occurrences may overlap.
    #[inline(always)]
    pub fn occurrences(self, needle: &[u8]) -> u64 {
        match *needle {
            [byte] => self.any_of([byte]),
            _ if needle.len() > self.len => 0,
            _ => {
                let mut found = u64::MAX;
                for &byte in needle.iter().rev() {
                    found = self.any_of([byte]) & found >> 1;
                }
                found
            }
        }
    }

    /// The first byte of each character.
    #[inline(always)]
    pub fn characters(self) -> u64 {
        self.mask(|half| vector::signed_above(half, 0xBF_u8.cast_signed()))
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.mask(|half| vector::signed_above(half, -1)) == self.all()
    }
}

/// The mask less its lowest `count` set bits.
#[inline(always)]
pub fn skip_bits(mut mask: u64, mut count: usize) -> u64 {
    while count > 0 && mask != 0 {
        (mask, count) = (mask & (mask - 1), count - 1);
    }
    mask
}

/// `==`, without a call for short text. Some C libraries take 100 ns to compare two empty strings.
#[inline(always)]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
    }
    match left.len() {
        len if len != right.len() => false,
        0 => true,
        len @ 1..4 => (left[0] == right[0]) & (left[len / 2] == right[len / 2]) & (left[len - 1] == right[len - 1]),
        4..8 => same_ends::<4>(left, right),
        8..=16 => same_ends::<8>(left, right),
        _ => left == right,
    }
}
