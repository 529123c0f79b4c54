//! What a profile says about one column.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::likely::Likely;
use crate::rows::BlockBuffer;
use crate::value::{Cell, Column, number, quoted};

const PATTERN_CHARACTERS: usize = 40;

/// `A` for a capital, `a` for any other letter, `9` for a digit, and anything else as it is.
pub fn write_pattern(value: &str, pattern: &mut String) {
    let mut characters = value.chars();
    pattern.clear();
    pattern.extend(characters.by_ref().take(PATTERN_CHARACTERS).map(|character| match character {
        _ if character.is_uppercase() => 'A',
        _ if character.is_alphabetic() => 'a',
        _ if character.is_numeric() => '9',
        other => other,
    }));
    pattern.extend(characters.next().map(|_| '…'));
}

pub struct Summary<'a> {
    column: &'a Column,
    rows: u64,
    nulls: u64,
    empty: u64,
    distinct: u64,
    lengths: Option<(usize, usize)>,
    likely: Likely,
    as_text: Range,
    as_numbers: Range,
    values: Commonest,
    patterns: Commonest,
}

#[derive(Default)]
struct Range(Option<[String; 2]>);

/// The heap's top is the first to go: the rarest, and of those the last by its text.
struct Commonest {
    room: usize,
    heap: BinaryHeap<(Reverse<u64>, String)>,
}

impl<'a> Summary<'a> {
    pub fn new(column: &'a Column, top: usize) -> Self {
        let commonest = || Commonest { room: top, heap: BinaryHeap::new() };
        Self {
            column,
            rows: 0,
            nulls: 0,
            empty: 0,
            distinct: 0,
            lengths: None,
            likely: Likely::Unknown,
            as_text: Range::default(),
            as_numbers: Range::default(),
            values: commonest(),
            patterns: commonest(),
        }
    }

    /// Each value comes once.
    pub fn add_value(&mut self, value: Option<&str>, count: u64) {
        self.rows += count;
        let Some(value) = value else { return self.nulls += count };
        self.distinct += 1;
        self.values.add(value, count);
        if value.trim_ascii().is_empty() {
            return self.empty += count;
        }
        let length = value.chars().count();
        self.lengths =
            Some(self.lengths.map_or((length, length), |(least, most)| (least.min(length), most.max(length))));
        self.as_text.add(value, str::cmp);
        if self.likely != Likely::Text {
            self.likely = self.likely.and(Likely::of(value));
        }
        if self.likely.is_number() {
            self.as_numbers.add(value, compare_numbers);
        }
    }

    pub fn add_pattern(&mut self, pattern: &str, count: u64) {
        self.patterns.add(pattern, count);
    }

    /// One for each of a profile's columns. Their text is kept in `out`.
    pub fn cells(self, out: &mut BlockBuffer) -> [Cell; 12] {
        let count = |count: u64| Cell::from_exact(count.into());
        let mut text = |text: Option<String>| text.map_or(Cell::NULL, |text| out.keep(&text));
        let range = if self.likely.is_number() { self.as_numbers } else { self.as_text };
        let [min, max] = range.0.map_or([None, None], |ends| ends.map(Some));
        let likely = match self.column.ty {
            ty if ty.is_text() => self.lengths.and_then(|(_, longest)| self.likely.ty(longest)),
            declared => Some(declared),
        };
        [
            text(Some(self.column.name.clone())),
            count(self.rows),
            count(self.nulls),
            count(self.empty),
            count(self.distinct),
            text(min),
            text(max),
            self.lengths.map_or(Cell::NULL, |(least, _)| count(least as u64)),
            self.lengths.map_or(Cell::NULL, |(_, most)| count(most as u64)),
            text(likely.map(|ty| ty.to_string())),
            text(self.values.list()),
            text(self.patterns.list()),
        ]
    }
}

/// Numbers that are one Double have the same sign and size, so their digits tell them apart.
fn compare_numbers(left: &str, right: &str) -> Ordering {
    let [one, other] = [left, right].map(|text| number::parse_double(text).unwrap_or(0.0));
    let by_digits = left.trim_ascii().cmp(right.trim_ascii());
    one.total_cmp(&other).then(if one < 0.0 { by_digits.reverse() } else { by_digits })
}

impl Range {
    fn add(&mut self, value: &str, compare: impl Fn(&str, &str) -> Ordering) {
        let ends = self.0.get_or_insert_with(|| [value.to_owned(), value.to_owned()]);
        for (end, beyond) in ends.iter_mut().zip([Ordering::Less, Ordering::Greater]) {
            if compare(value, end) == beyond {
                value.clone_into(end);
            }
        }
    }
}

impl Commonest {
    fn add(&mut self, text: &str, count: u64) {
        if self.heap.len() < self.room {
            self.heap.push((Reverse(count), text.to_owned()));
        } else if let Some(mut last) = self.heap.peek_mut().filter(|last| (Reverse(count), text) < (last.0, &last.1)) {
            last.0 = Reverse(count);
            text.clone_into(&mut last.1);
        }
    }

    /// Such as `us (6); gb (2)`. Text that would be unclear there is quoted and shortened.
    fn list(self) -> Option<String> {
        let entry = |(Reverse(count), text): (Reverse<u64>, String)| {
            let shown = quoted(&text);
            let is_plain = !text.is_empty()
                && text.trim() == text
                && !text.contains([';', '"'])
                && shown.trim_matches('"') == text;
            format!("{} ({count})", if is_plain { text } else { shown })
        };
        let entries: Vec<String> = self.heap.into_sorted_vec().into_iter().map(entry).collect();
        (!entries.is_empty()).then(|| entries.join("; "))
    }
}
