//! Indexes regularly quoted text 64 bytes at a time, with one bit for each byte.
//!
//! Quoting is regular when every quote opens a field, closes one or is doubled inside one. Only then does counting
//! quotes tell what is inside them, so anything else is left to [`plain`](super::plain).

use super::dialect::Dialect;
use super::index::{Index, Record, Shape, is_line_end};
use crate::value::vector::{self, Lanes, Vectorized};

/// Indexes the first `len` bytes of `padded`, which are whole lines. It gives false if it cannot.
pub fn scan(index: &mut Index, padded: &[u8], len: usize, dialect: &Dialect, usual_fields: usize) -> bool {
    let &[delimiter] = dialect.delimiter.as_bytes() else { return false };
    let Some(found) = vector::run(Separators { index, padded, len, delimiter, quote: dialect.quote }) else {
        return false;
    };
    // Trusting each record to be as long as usual is right if no line end is left over.
    if gather_records(index, padded, found.starts, usual_fields) != found.line_end_bytes {
        gather_records(index, padded, found.starts, 1);
    }
    true
}

/// Fills [`Index::starts`] with the place after each delimiter, CR and LF that is outside quotes.
struct Separators<'a> {
    index: &'a mut Index,
    padded: &'a [u8],
    len: usize,
    delimiter: u8,
    quote: Option<u8>,
}

struct Found {
    starts: usize,
    line_end_bytes: usize,
}

impl Vectorized for Separators<'_> {
    type Output = Option<Found>;

    #[inline(always)]
    fn run(self, lanes: impl Lanes) -> Option<Found> {
        let Self { index, padded, len, delimiter, quote } = self;
        index.marks.clear();
        index.starts.resize(index.starts.len().max(1), 0);
        index.starts[0] = 0;
        let (quote, quotes_count) = quote.map_or((0, 0), |quote| (quote, u64::MAX));
        let (mut quoting, mut found) = (Quoting::default(), Found { starts: 1, line_end_bytes: 0 });
        let mut after_separator = 1;
        for (word, bytes) in padded.as_chunks::<64>().0[..len.div_ceil(64)].iter().enumerate() {
            let base = word * 64;
            let in_text = if base + 64 <= len { u64::MAX } else { (1 << (len - base)) - 1 };
            let mut line_ends = (lanes.equal(bytes, b'\n') | lanes.equal(bytes, b'\r')) & in_text;
            let mut separators = lanes.equal(bytes, delimiter) & in_text | line_ends;
            let quotes = lanes.equal(bytes, quote) & in_text & quotes_count;
            if quotes | quoting.inside | quoting.closed != 0 {
                let inside = lanes.running_parity(quotes) ^ quoting.inside;
                let mut marks = quoting.advance(quotes, inside, separators, after_separator)? | line_ends & inside;
                while marks != 0 {
                    index.marks.push(base as u32 + marks.trailing_zeros());
                    marks &= marks - 1;
                }
                (separators, line_ends) = (separators & !inside, line_ends & !inside);
            }
            after_separator = separators >> 63;
            found.line_end_bytes += line_ends.count_ones() as usize;
            if index.starts.len() < found.starts + 64 {
                index.starts.resize(found.starts + 1024, 0);
            }
            found.starts += list_bits(separators, base as u32 + 1, index.starts[found.starts..].first_chunk_mut()?);
        }
        (index.minimal_quotes, index.open_quote) = (quoting.needless == 0, None);
        Some(found)
    }
}

/// What one word of quotes hands to the next.
#[derive(Default)]
struct Quoting {
    /// All ones if the last byte was inside quotes.
    inside: u64,
    /// 1 if it was a closing quote.
    closed: u64,
    /// Whether the open field has held nothing yet that needs quotes.
    harmless_so_far: bool,
    /// 1 if the last byte closed such a field.
    closed_harmless: u64,
    /// Not zero once any field has had quotes that it did not need.
    needless: u64,
}

impl Quoting {
    /// Gives the doubled quotes, or `None` if a quote is irregular. `inside` covers opening quotes but not closing ones.
    #[inline(always)]
    fn advance(&mut self, quotes: u64, inside: u64, special: u64, after_separator: u64) -> Option<u64> {
        let (opening, closing, separators) = (quotes & inside, quotes & !inside, special & !inside);
        let (field_starts, after_closing) = (separators << 1 | after_separator, closing << 1 | self.closed);
        if opening & !(field_starts | after_closing) | after_closing & !(separators | opening) != 0 {
            return None;
        }
        // A carry that starts at the opening quote runs on to the closing one unless a special byte stops it.
        let reached;
        (reached, self.harmless_so_far) =
            (inside & !special).carrying_add(opening & field_starts, self.harmless_so_far);
        self.needless |= ((reached & closing) << 1 | self.closed_harmless) & separators;
        self.closed_harmless = (reached & closing) >> 63;
        (self.inside, self.closed) = ((inside as i64 >> 63) as u64, closing >> 63);
        Some(opening & after_closing)
    }
}

/// Writes `base` plus the place of each set bit, and counts them. Writing some too many is cheaper than a branch.
#[inline(always)]
fn list_bits(mut bits: u64, base: u32, out: &mut [u32; 64]) -> usize {
    let count = bits.count_ones() as usize;
    let mut write = |places: &mut [u32]| {
        for place in places {
            *place = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
    };
    let (usual, rest) = out.split_at_mut(12);
    write(usual);
    for more in rest.as_chunks_mut::<4>().0.iter_mut().take(count.saturating_sub(12).div_ceil(4)) {
        write(more);
    }
    count
}

/// Groups fields into records of at least `least_fields`, and counts the bytes of their line ends.
fn gather_records(index: &mut Index, text: &[u8], starts: usize, least_fields: usize) -> usize {
    let Index { records, marks, .. } = index;
    let starts = &index.starts[..starts];
    records.clear();
    let (mut first, mut lines, mut line_end_bytes) = (0, 0, 0);
    let mut marks = marks.iter().map(|&mark| mark as usize);
    let mut mark = marks.next().unwrap_or(usize::MAX);
    let mut last = least_fields;
    while let Some(&next) = starts.get(last) {
        let end = next as usize - 1;
        if !is_line_end(text[end]) {
            last += 1;
            continue;
        }
        let mut record =
            Record { first: first as u32, fields: (last - first) as u32, line: lines, shape: Shape::Simple };
        while mark < end {
            match text[mark..] {
                [b'\r', b'\n', ..] => {}
                [b'\r' | b'\n', ..] => lines += 1,
                _ => record.shape = Shape::Escaped,
            }
            mark = marks.next().unwrap_or(usize::MAX);
        }
        records.push(record);
        let is_crlf = usize::from(text[end] == b'\r' && text[end + 1] == b'\n');
        (first, lines, line_end_bytes) = (last + is_crlf, lines + 1, line_end_bytes + 1 + is_crlf);
        last = first + least_fields;
    }
    (index.bytes, index.lines) = (starts[first] as usize, lines);
    line_end_bytes
}
