//! Fills [`Slot::Spelled`](crate::rows::Slot): with a span of the input where that is already right, and otherwise with
//! the fields spelled again.

use std::ops::Range;

use super::decode::{Records, Row};
use super::index::{self, Shape};
use super::pen::{Page, Pen};
use super::plan::SpelledPlan;
use crate::rows::SHARED_TEXT;
use crate::value::Cell;
use crate::value::excerpt::same_bytes;
use crate::value::spell::Ascii;

/// The standard spellings of fields whose values are spelled otherwise.
#[derive(Default)]
pub struct Replacements {
    /// The start and end in `text`, by the field's place in [`Index::starts`](super::index::Index::starts).
    places: Vec<[u32; 2]>,
    text: Page,
}

/// An end that no replacement has, since the text starts with a byte that is not part of any.
const NO_REPLACEMENT: u32 = 0;

impl Replacements {
    pub fn clear(&mut self) {
        self.places.clear();
        self.text.len = 0;
        self.text.append(|pen| pen.put_byte(b' '));
    }

    /// Notes the spelling that `spell` writes for a field of `row`, unless the row can still be copied as it stands.
    #[inline(always)]
    pub fn offer(&mut self, row: &mut Row, field: usize, original: &[u8], spell: impl FnOnce(&mut Pen<'_>)) {
        let (entry, start) = (row.record.first as usize + field, self.text.len);
        self.text.append(spell);
        let spelled = &self.text.written()[start..];
        if row.has_replacements || !same_bytes(spelled, original) {
            if self.places.len() <= entry {
                self.places.resize(entry + 1024, [NO_REPLACEMENT; 2]);
            }
            self.places[entry] = [start as u32, self.text.len as u32];
            row.has_replacements = true;
        }
    }
}

pub struct Respeller<'a> {
    pub records: Records<'a>,
    pub replacements: &'a Replacements,
    pub unescaped: &'a mut Vec<u8>,
}

impl Respeller<'_> {
    pub fn fill(&mut self, spelled: &SpelledPlan, rows: &[Row], cells: &mut [Cell], made: &mut Page) {
        let Records { plan, index, text, .. } = self.records;
        let is_standard = |span: &Range<usize>| {
            index.minimal_quotes || text[span.start] != b'"' && memchr::memchr(b'"', &text[span.clone()]).is_none()
        };
        for (row, cells) in rows.iter().zip(cells.chunks_exact_mut(plan.width)) {
            let span = spelled.span.clone().filter(|_| !row.has_replacements);
            cells[spelled.position] = match span.map(|it| index.fields(&row.record, it, 1)).filter(is_standard) {
                Some(span) => Cell::from_text(SHARED_TEXT, span),
                None => {
                    let start = made.len;
                    match (row.has_replacements, row.record.shape) {
                        (false, Shape::Simple) => self.respell::<false>(spelled, row, made),
                        _ => self.respell::<true>(spelled, row, made),
                    }
                    self.records.made_text(start..start.max(made.len.saturating_sub(1)))
                }
            };
        }
    }

    /// Writes each field and a comma. Only with `CHANGES` may a field need more than having its quotes reconsidered.
    #[inline(never)]
    fn respell<const CHANGES: bool>(&mut self, spelled: &SpelledPlan, row: &Row, made: &mut Page) {
        let Records { plan, index, text, .. } = self.records;
        let (dialect, first) = (&plan.heading.dialect, row.record.first as usize);
        let (starts, places) = (&index.starts[first..], self.replacements.places.get(first..).unwrap_or_default());
        let (gap, quote) = (dialect.gap(), dialect.quote_code());
        made.append(
            #[inline(always)]
            |pen| {
                for &field in &spelled.fields {
                    let whole = starts[field] as usize..starts[field + 1] as usize - gap;
                    match places.get(field) {
                        Some(&[start, end]) if CHANGES && end != NO_REPLACEMENT => {
                            pen.copy(self.replacements.text.padded(), start as usize..end as usize);
                        }
                        _ if !CHANGES || row.record.shape == Shape::Simple => {
                            pen.field(text, index::unquoted(text, whole, quote), b',');
                        }
                        _ => pen.aside(|pen| match index::content(text, whole, dialect, self.unescaped) {
                            Some(place) => pen.field(text, place, b','),
                            None => pen.quoted_if_needed(self.unescaped, b','),
                        }),
                    }
                    pen.put_byte(b',');
                }
                if spelled.has_name {
                    pen.aside(|pen| pen.quoted_if_needed(plan.short_name.as_bytes(), b','));
                    pen.put_byte(b',');
                }
            },
        );
    }
}
