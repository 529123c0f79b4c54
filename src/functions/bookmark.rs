//! Lets a function go on from where its last call ended, so that a loop over a list reads the list once.

use super::call::Reader;
use crate::value::Fault;

/// Text up to this many bytes is as quick to read from its start.
const SHORT_TEXT: usize = 64;

/// A byte offset in a text, and how many things come before it.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub count: usize,
    pub offset: usize,
}

#[derive(Default)]
pub struct Bookmark {
    epoch: u64,
    /// Counts characters.
    pub characters: Place,
    needle: String,
    occurrence: Place,
}

impl Bookmark {
    #[inline(always)]
    pub(super) fn resume<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a mut Self>, Fault> {
        let is_long = reader.subject.is_some_and(|(_, text)| text.len > SHORT_TEXT);
        let Some(memo) = reader.memos.next().filter(|_| is_long && reader.epoch != 0) else { return Ok(None) };
        let bookmark = memo.get::<Self>()?;
        if bookmark.epoch != reader.epoch {
            (bookmark.epoch, bookmark.characters, bookmark.occurrence) =
                (reader.epoch, Place::default(), Place::default());
        }
        Ok(Some(bookmark))
    }

    /// Counts occurrences of `needle`.
    pub fn occurrence_of(&mut self, needle: &str) -> &mut Place {
        if self.needle != needle {
            needle.clone_into(&mut self.needle);
            self.occurrence = Place::default();
        }
        &mut self.occurrence
    }
}
