//! Fills [`Slot::Spelled`](crate::rows::Slot): with a span of the input where that is already right, and otherwise with
//! the fields spelled again.

use std::ops::Range;

use super::decode::{Records, Row};
use super::index::{self, Shape};
use super::plan::SpelledPlan;
use super::quoting::{write_field, write_raw};
use crate::rows::SHARED_TEXT;
use crate::value::{Cell, Type, spell};

/// The standard spellings of fields whose values are spelled otherwise.
#[derive(Default)]
pub struct Replacements {
    /// By the field's place in [`Index::starts`](super::index::Index::starts).
    places: Vec<Option<Range<u32>>>,
    text: Vec<u8>,
}

impl Replacements {
    pub fn clear(&mut self) {
        self.places.clear();
        self.text.clear();
    }

    /// Spells a value, which is `cell` or else `text`. It is kept, and the result is true, if `original` differs.
    pub fn offer(&mut self, entry: usize, original: &[u8], ty: Type, cell: Option<Cell>, text: &str) -> bool {
        let start = self.text.len();
        match cell {
            Some(Cell::NULL) => {}
            Some(cell) => spell::write(&mut self.text, ty, cell),
            None => write_field(&mut self.text, text.as_bytes(), 0..text.len(), b','),
        }
        if self.text[start..] == *original {
            self.text.truncate(start);
            return false;
        }
        if self.places.len() <= entry {
            self.places.resize(entry + 256, None);
        }
        self.places[entry] = Some(start as u32..self.text.len() as u32);
        true
    }
}

pub struct Respeller<'a> {
    pub records: Records<'a>,
    pub replacements: &'a Replacements,
    pub unescaped: &'a mut Vec<u8>,
    pub made: &'a mut Vec<u8>,
}

impl Respeller<'_> {
    pub fn fill(&mut self, spelled: &SpelledPlan, rows: &[Row], cells: &mut [Cell]) {
        let Records { plan, index, text, .. } = self.records;
        for (row, cells) in rows.iter().zip(cells.chunks_exact_mut(plan.width)) {
            let span =
                spelled.span.clone().filter(|_| !row.has_replacements).map(|it| index.fields(&row.record, it, 1));
            let is_standard =
                |span: &Range<usize>| index.minimal_quotes || memchr::memchr(b'"', &text[span.clone()]).is_none();
            cells[spelled.position] = match span.filter(is_standard) {
                Some(span) => Cell::from_text(SHARED_TEXT, span),
                None => self.respell(spelled, row),
            };
        }
    }

    #[inline(never)]
    fn respell(&mut self, spelled: &SpelledPlan, row: &Row) -> Cell {
        let Records { plan, index, text, .. } = self.records;
        let (dialect, made) = (&plan.heading.dialect, &mut *self.made);
        let (start, gap) = (made.len(), dialect.gap());
        for &field in &spelled.fields {
            let Some(field) = field else {
                write_field(made, plan.short_name.as_bytes(), 0..plan.short_name.len(), b',');
                made.push(b',');
                continue;
            };
            let whole = index.field(&row.record, field, gap);
            if row.has_replacements
                && let Some(Some(place)) = self.replacements.places.get(row.record.first as usize + field)
            {
                write_raw(made, &self.replacements.text, place.start as usize..place.end as usize);
            } else if row.record.shape == Shape::Simple {
                let quotes = usize::from(Some(text[whole.start]) == dialect.quote);
                write_field(made, text, whole.start + quotes..whole.end - quotes, b',');
            } else if let Some(place) = index::content(text, whole, dialect, self.unescaped) {
                write_field(made, text, place, b',');
            } else {
                write_field(made, self.unescaped, 0..self.unescaped.len(), b',');
            }
            made.push(b',');
        }
        self.records.made_text(start..start.max(made.len().saturating_sub(1)))
    }
}
