//! Replacing parts of a text, or single characters.

use hashbrown::HashMap;

use super::{append, at_least_zero, occurrences};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Int, OtherText, Out, Scanned, Scratch, Text, TextOrBuilt};
use crate::value::excerpt::same_bytes;
use crate::value::spell::Ascii;
use crate::value::{Excerpt, Fault};

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "Change",
        native!(scanned_change(text: Scanned, old: Scanned, new: Scanned, count: Int = "0", first: Int = "1", out: Out) -> TextOrBuilt),
    )
    .aliases(&["FindReplace"])
    .doc(
        "Replaces `old` by `new`, `count` times, starting with occurrence number `first`. A `count` below 1 replaces \
         all. An empty `old` changes nothing.",
    )
    .unconfirmed("that occurrences do not overlap, and that `new` is not searched again")
    .examples(&[
        (r#"Change("a-b-c-d", "-", ", ")"#, "a, b, c, d"),
        (r#"Change("a-b-c-d", "-", "+", 1, 2)"#, "a-b+c-d"),
        (r#"Change("aaa", "aa", "a")"#, "aa"),
    ]),
    Builtin::new(
        "Ereplace",
        native!(change_or_prefix(
            text: Text, old: Text, new: Text, count: Int = "0", first: Int = "1", out: Out
        ) -> TextOrBuilt),
    )
    .aliases(&["EEReplace", "EEEReplace"])
    .doc("As `Change`, except that an empty `old` puts `new` in front.")
    .unconfirmed("that `EEReplace` and `EEEReplace` are the same function")
    .examples(&[(r#"Ereplace("a-b-c", "-", "+", 1)"#, "a+b-c"), (r#"Ereplace("42", "", "No. ")"#, "No. 42")]),
    Builtin::new(
        "SubstituteString",
        native!(substitute(
            text: Text, old: Text, new: Text, occurrence: Int, from_end: Int, match_case: Int,
            folded: Scratch<[String; 2]>, out: Out
        ) -> TextOrBuilt),
    )
    .doc(
        "Replaces one occurrence of `old`, counted from the end if `from_end` is true, or all of them if `occurrence` \
         is 0. With `match_case` false, A to Z match in either case.",
    )
    .unconfirmed("the meaning of the last argument")
    .examples(&[
        (r#"SubstituteString("a-b-c", "-", "+", 1, 1, 1)"#, "a-b+c"),
        (r#"SubstituteString("Ltd LTD", "ltd", "plc", 0, 0, 0)"#, "plc plc"),
    ]),
    Builtin::new(
        "Convert",
        native!(convert(
            from: OtherText, to: OtherText, text: Text, table: Scratch<Translation>, out: Out
        ) -> TextOrBuilt),
    )
    .doc(
        "Turns each character of `text` that is in `from` into the character at the same place in `to`, or deletes it \
         if `to` is too short. The text comes last.",
    )
    .unconfirmed("that the first place counts when `from` repeats a character")
    .examples(&[
        (r#"Convert(",.", ".", "1.234,50")"#, "1234.50"),
        (r#"Convert("éèa", "eeà", "élève a")"#, "eleve à"),
        (r#"Convert("aa", "xy", "banana")"#, "bxnxnx"),
    ]),
];

/// Writes `text` with `new` in place of the `size` bytes at each of `starts`, unless there are none.
#[inline]
fn splice<'a>(
    text: &'a str,
    starts: impl Iterator<Item = usize>,
    size: usize,
    new: &str,
    out: &mut String,
) -> Result<Option<&'a str>, Fault> {
    let mut copied = 0;
    for start in starts {
        out.push_str(&text[copied..start]);
        append(out, new)?;
        copied = start + size;
    }
    if copied == 0 {
        return Ok(Some(text));
    }
    out.push_str(&text[copied..]);
    Ok(None)
}

#[inline(always)]
pub(super) fn scanned_change<'a>(
    text: Excerpt<'a>,
    old: Excerpt<'_>,
    new: Excerpt<'_>,
    count: i64,
    first: i64,
    out: &mut String,
) -> Result<Option<&'a str>, Fault> {
    let Some(short) = text.short().filter(|_| old.len > 0 && new.short().is_some() && count < 1 && first <= 1) else {
        return change(text.text(), old.text(), new.text(), count, first, out);
    };
    let (mut starts, mut copied) = (short.occurrences(old.bytes()), 0);
    while starts != 0 {
        let start = short.first_of(starts);
        text.part(copied..start).append_to(out);
        new.append_to(out);
        copied = start + old.len;
        starts = starts >> copied << copied;
    }
    text.part(copied..text.len).append_to(out);
    Ok(None)
}

pub fn change<'a>(
    text: &'a str,
    old: &str,
    new: &str,
    count: i64,
    first: i64,
    out: &mut String,
) -> Result<Option<&'a str>, Fault> {
    let count = if count < 1 { usize::MAX } else { at_least_zero(count) };
    let starts = occurrences::separate(text, old).skip(at_least_zero(first).saturating_sub(1)).take(count);
    splice(text, starts, old.len(), new, out)
}

fn change_or_prefix<'a>(
    text: &'a str,
    old: &str,
    new: &str,
    count: i64,
    first: i64,
    out: &mut String,
) -> Result<Option<&'a str>, Fault> {
    if !old.is_empty() {
        return change(text, old, new, count, first, out);
    }
    out.push_str(new);
    append(out, text).map(|()| None)
}

#[expect(clippy::too_many_arguments, reason = "DataStage's function has six")]
fn substitute<'a>(
    text: &'a str,
    old: &str,
    new: &str,
    occurrence: i64,
    from_end: i64,
    match_case: i64,
    folded: &mut [String; 2],
    out: &mut String,
) -> Result<Option<&'a str>, Fault> {
    let (mut searched, mut old) = (text, old);
    if match_case == 0 {
        for (copy, original) in folded.iter_mut().zip([text, old]) {
            original.clone_into(copy);
            copy.make_ascii_lowercase();
        }
        (searched, old) = (&folded[0], &folded[1]);
    }
    let mut starts = occurrences::separate(searched, old);
    let start = match at_least_zero(occurrence).checked_sub(1) {
        None => return splice(text, starts, old.len(), new, out),
        Some(skipped) if from_end == 0 || old.is_empty() => starts.nth(skipped),
        Some(skipped) => searched.rmatch_indices(old).nth(skipped).map(|(start, _)| start),
    };
    splice(text, start.into_iter(), old.len(), new, out)
}

/// What becomes of each character. It is refilled in place, because `from` is often computed from the row.
struct Translation {
    from: String,
    to: String,
    /// `None` for a character that stays, and `Some(None)` for one that is deleted.
    ascii: [Option<Option<char>>; 128],
    others: HashMap<char, Option<char>>,
    /// Whether ASCII stays ASCII, so that `bytes` says the same as `ascii`, and needs no branch.
    keeps_ascii: bool,
    bytes: [u8; 128],
}

const DELETED: u8 = 0x80;
const CHUNK: usize = 32;

impl Default for Translation {
    fn default() -> Self {
        Self {
            from: String::new(),
            to: String::new(),
            ascii: [None; 128],
            others: HashMap::new(),
            keeps_ascii: true,
            bytes: std::array::from_fn(|byte| byte as u8),
        }
    }
}

impl Translation {
    fn refill(&mut self, from: &str, to: &str) {
        for byte in self.from.bytes().filter(u8::is_ascii) {
            (self.ascii[usize::from(byte)], self.bytes[usize::from(byte)]) = (None, byte);
        }
        self.others.clear();
        from.clone_into(&mut self.from);
        to.clone_into(&mut self.to);
        let mut replacements = to.chars();
        for character in from.chars() {
            let replacement = replacements.next();
            match self.ascii.get_mut(character as usize) {
                Some(entry) => entry.get_or_insert(replacement),
                None => self.others.entry(character).or_insert(replacement),
            };
        }
        self.keeps_ascii = to.is_ascii();
        for byte in from.bytes().filter(u8::is_ascii) {
            self.bytes[usize::from(byte)] = self.ascii[usize::from(byte)].flatten().map_or(DELETED, |it| it as u8);
        }
    }

    #[inline]
    fn of(&self, character: char) -> Option<Option<char>> {
        self.ascii.get(character as usize).copied().unwrap_or_else(|| self.others.get(&character).copied())
    }
}

fn convert<'a>(from: &str, to: &str, text: &'a str, table: &mut Translation, out: &mut String) -> Option<&'a str> {
    if !same_bytes(table.from.as_bytes(), from.as_bytes()) || !same_bytes(table.to.as_bytes(), to.as_bytes()) {
        table.refill(from, to);
    }
    if table.keeps_ascii && text.is_ascii() {
        for chunk in text.as_bytes().chunks(CHUNK) {
            let (mut converted, mut len) = ([0; CHUNK], 0);
            for &byte in chunk {
                let replacement = table.bytes[usize::from(byte & 0x7F)];
                converted[len % CHUNK] = replacement;
                len += usize::from(replacement != DELETED);
            }
            out.put_prefix(converted, len);
        }
        return None;
    }
    if text.chars().all(|character| table.of(character).is_none()) {
        return Some(text);
    }
    for character in text.chars() {
        if let Some(converted) = table.of(character).unwrap_or(Some(character)) {
            out.push(converted);
        }
    }
    None
}
