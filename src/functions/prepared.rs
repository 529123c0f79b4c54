//! Arguments that are parsed once and used on many rows: formats, patterns and option words.

use std::marker::PhantomData;

use hashbrown::HashMap;

use super::ParamKind;
use super::call::Reader;
use super::kinds::{Parameter, Text};
use crate::value::Fault;

/// How many earlier arguments a call site keeps, for a format or a pattern that comes from a column.
const MOST_KEPT: usize = 64;
const LONGEST_KEPT: usize = 1024;

pub trait Prepare: Sized + Send + 'static {
    /// Words that may be written without quotes.
    const BARE_WORDS: &'static [&'static str] = &[];

    /// The fault is a compile error for a literal, and fails the row otherwise.
    fn prepare(text: &str) -> Result<Self, Fault>;

    /// What the compiler should say about a literal that is valid but risky.
    fn warning(&self) -> Option<String> {
        None
    }
}

/// A text argument as `&P`, parsed only when the text is new.
pub struct Prepared<P>(PhantomData<P>);

impl<P: Prepare> Parameter for Prepared<P> {
    type Value<'a> = &'a P;
    const KIND: ParamKind =
        ParamKind { vet: Some(|text| Ok(P::prepare(text)?.warning())), bare_words: P::BARE_WORDS, ..Text::KIND };

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a P>, Fault> {
        let is_constant = reader.constant >> reader.position & 1 == 1;
        let (Some(memo), Some(cell)) = (reader.memos.next(), reader.cell()) else { return Ok(None) };
        let kept = memo.get::<Kept<P>>()?;
        if !kept.current.as_ref().is_some_and(|(text, _)| is_constant || text == reader.texts.get(cell)) {
            kept.change_to(reader.texts.get(cell))?;
        }
        Ok(kept.current.as_ref().map(|(_, prepared)| prepared))
    }
}

struct Kept<P> {
    current: Option<(String, P)>,
    earlier: HashMap<String, P>,
}

impl<P> Default for Kept<P> {
    fn default() -> Self {
        Self { current: None, earlier: HashMap::new() }
    }
}

impl<P: Prepare> Kept<P> {
    #[inline(never)]
    fn change_to(&mut self, text: &str) -> Result<(), Fault> {
        let next = match self.earlier.remove_entry(text) {
            Some(known) => known,
            None => (text.to_owned(), P::prepare(text)?),
        };
        if self.earlier.len() == MOST_KEPT {
            self.earlier.clear();
        }
        self.earlier.extend(self.current.replace(next).filter(|(text, _)| text.len() <= LONGEST_KEPT));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(static PARSED: Cell<usize> = const { Cell::new(0) });

    struct Counted(String);

    impl Prepare for Counted {
        fn prepare(text: &str) -> Result<Self, Fault> {
            PARSED.set(PARSED.get() + 1);
            Ok(Self(text.to_owned()))
        }
    }

    #[test]
    fn arguments_that_take_turns_are_parsed_once_and_others_do_not_pile_up() {
        let mut kept = Kept::<Counted>::default();
        for number in (0..10).cycle().take(100).chain(10..1000) {
            kept.change_to(&number.to_string()).unwrap();
            assert_eq!(kept.current.as_ref().unwrap().1.0, number.to_string());
            assert!(kept.earlier.len() <= MOST_KEPT);
        }
        assert_eq!(PARSED.get(), 1000);
    }
}
