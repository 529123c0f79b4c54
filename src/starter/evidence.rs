//! What a column's values say about its type, whatever order they come in.
//!
//! Standard spellings are judged as `profile` judges them. For any other, the reader that a source would use is tried,
//! and a column gets a type only if just one way of reading fits every value.

use crate::formats::field::FieldReader;
use crate::formats::numbers;
use crate::options::Options;
use crate::rows::Origin;
use crate::stages::Likely;
use crate::value::decimal::MAX_DIGITS;
use crate::value::{Column, DecimalType, Fraction, Precision, Type};

/// Words for NULL that are seen among numbers and dates.
const NULL_WORDS: [&str; 8] = ["NULL", "null", "NA", "N/A", "n/a", "#N/A", "\\N", "None"];
const MARKS: [char; 2] = ['.', ','];
/// The most digits that any number keeps in a Double.
const DOUBLE_DIGITS: usize = 15;
/// Decimals get this precision if they can, which leaves room for larger values in the next file.
const ROOMY_DIGITS: u16 = 18;

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    standard: Likely,
    /// As numbers with grouped thousands, under each of [`MARKS`].
    marked: [Likely; 2],
    /// A bit for each of the date readers that has failed.
    ruled_out: u64,
    /// A bit for each of [`NULL_WORDS`].
    null_words: u8,
    has_point: bool,
    has_comma: bool,
    /// Whether a Double would lose digits, or take a code such as 12E3 for a number.
    needs_more_than_double: bool,
    has_padded_number: bool,
    has_other_text: bool,
    /// The first row with a number or a date in its standard spelling, and whether that is a number.
    first_standard: Option<(Origin, bool)>,
    first_text: Option<Origin>,
}

/// How a column is declared.
pub struct Declaration {
    /// `None` if it cannot be.
    pub ty: Option<Type>,
    pub options: Vec<(&'static str, String)>,
    pub remark: Option<String>,
}

/// The ways to read a date or a time, the narrowest first.
#[derive(Clone)]
pub struct Readers {
    dates: Vec<(Option<String>, FieldReader)>,
    finds_null: bool,
    mark: Option<char>,
}

impl Evidence {
    pub fn merge(&mut self, other: Self) {
        self.standard = self.standard.and(other.standard);
        self.marked = [0, 1].map(|mark| self.marked[mark].and(other.marked[mark]));
        self.ruled_out |= other.ruled_out;
        self.null_words |= other.null_words;
        self.has_point |= other.has_point;
        self.has_comma |= other.has_comma;
        self.needs_more_than_double |= other.needs_more_than_double;
        self.has_padded_number |= other.has_padded_number;
        self.has_other_text |= other.has_other_text;
        self.first_standard = earlier(self.first_standard, other.first_standard);
        self.first_text = earlier(self.first_text, other.first_text);
    }

    /// For a column that is left as text.
    fn remark(&self) -> Option<String> {
        match (self.first_standard, self.first_text) {
            _ if self.has_padded_number && !self.has_other_text => Some("a number would lose the leading zeros".into()),
            (Some((first, is_number)), Some(odd)) if first < odd => {
                Some(format!("line {} has no {}", odd.line, if is_number { "number" } else { "valid date or time" }))
            }
            _ => None,
        }
    }

    fn has_decimal_comma(&self) -> bool {
        self.has_comma && self.marked[1].is_number() && !self.marked[0].is_number()
    }
}

impl Readers {
    /// `null` and `decimal_mark` are the source's own options.
    pub fn new(null: Option<&str>, decimal_mark: Option<&str>) -> Self {
        let mut ways = Vec::new();
        for clock in ["", " %h:%nn:%ss", " %h:%nn", " %H:%nn:%ss %aa", " %H:%nn %aa"] {
            let ty = if clock.is_empty() { Type::Date } else { Type::Timestamp(Fraction::None) };
            for (first, second) in [("%d", "%m"), ("%m", "%d")] {
                ways.extend(['/', '.', '-'].map(|mark| (ty, Some(format!("{first}{mark}{second}{mark}%yyyy{clock}")))));
            }
        }
        let fractions = [Fraction::None, Fraction::Micros];
        let unformatted =
            [Type::Date].into_iter().chain(fractions.map(Type::Timestamp)).chain(fractions.map(Type::Time));
        ways.extend(unformatted.map(|ty| (ty, None)));
        let reader = |(ty, format): (Type, Option<String>)| {
            let mut own = Options::default();
            format.iter().for_each(|format| own.set("format", format.as_str().into()));
            Some((format, FieldReader::new(&Column::new("", ty), &own, &Options::default()).ok()?))
        };
        let mark = decimal_mark.and_then(|mark| mark.chars().next());
        Self { dates: ways.into_iter().filter_map(reader).collect(), finds_null: null.is_none(), mark }
    }

    /// Takes one more value, and says whether any further one could matter.
    pub fn add(&self, seen: &mut Evidence, text: &str, origin: Origin, scratch: &mut String) -> bool {
        let text = text.trim_ascii();
        let null_word = || NULL_WORDS.iter().position(|word| *word == text).filter(|_| self.finds_null);
        if text.is_empty() {
            return true;
        } else if !text.starts_with(|it: char| it.is_ascii_digit())
            && let Some(word) = null_word()
        {
            seen.null_words |= 1 << word;
            return true;
        }

        let own = Likely::of(text);
        seen.standard = seen.standard.and(own);
        seen.needs_more_than_double |= match own {
            Likely::Exact { whole, scale, .. } => whole + scale > DOUBLE_DIGITS && significant(text) > DOUBLE_DIGITS,
            Likely::Double => significant(text) > DOUBLE_DIGITS || !text.contains(['.', '-', '+']),
            _ => false,
        };
        if own == Likely::Text {
            let is_padded = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && text.starts_with('0');
            seen.has_padded_number |= is_padded;
            seen.has_other_text |= !is_padded;
            seen.first_text = earlier(seen.first_text, Some(origin));
        } else {
            seen.first_standard = earlier(seen.first_standard, Some((origin, own.is_number())));
        }
        self.add_as_number(seen, text, own, scratch);
        let mut left = self.all_dates() & !seen.ruled_out;
        while left != 0 {
            let way = left.trailing_zeros();
            left &= left - 1;
            let fits = match &self.dates[way as usize] {
                // Eight digits may be a date, but are safe as a number.
                _ if own.is_number() => false,
                (None, reader) if own == Likely::Date => !matches!(reader.column.ty, Type::Time(_)),
                (_, reader) => reader.read(text, scratch).is_ok(),
            };
            seen.ruled_out |= u64::from(!fits) << way;
        }
        let is_text = seen.has_other_text && seen.marked == [Likely::Text; 2] && seen.ruled_out == self.all_dates();
        !is_text || seen.first_text > Some(origin)
    }

    fn all_dates(&self) -> u64 {
        (1 << self.dates.len()) - 1
    }

    fn add_as_number(&self, seen: &mut Evidence, text: &str, own: Likely, scratch: &mut String) {
        let is_whole = matches!(own, Likely::Exact { scale: 0, .. });
        for (known, mark) in seen.marked.iter_mut().zip(MARKS).filter(|(known, _)| **known != Likely::Text) {
            *known = known.and(if is_whole || (mark == '.' && own.is_number()) {
                own
            } else {
                scratch.clear();
                let may_be_code = text.starts_with(['+', '(']) || text.contains(['e', 'E']);
                let plain = numbers::write_plain(scratch, text, Some(mark), false).ok().filter(|()| !may_be_code);
                plain.map_or(Likely::Text, |()| Likely::of(scratch.trim_end_matches('.')))
            });
        }
        if !is_whole && seen.marked != [Likely::Text; 2] {
            seen.has_point |= text.contains('.');
            seen.has_comma |= text.contains(',');
        }
    }

    /// Whether a column would have a type even with `text` among its values.
    pub fn could_be_value(&self, text: &str, seen: &Evidence) -> bool {
        let mut with_it = Evidence { null_words: 0, ..*seen };
        self.add(&mut with_it, text, Origin::default(), &mut String::new());
        let is_figures = with_it.has_padded_number && !with_it.has_other_text;
        with_it.null_words == 0
            && (is_figures || self.number(&with_it, false).or_else(|| self.moment(&with_it)).is_some())
    }

    pub fn declarations(&self, columns: &[Evidence]) -> Vec<Declaration> {
        let among_commas = columns.iter().any(Evidence::has_decimal_comma);
        columns.iter().map(|seen| self.declaration(seen, among_commas)).collect()
    }

    /// `among_commas` says that another column has decimal commas, so that a point may well group thousands.
    fn declaration(&self, seen: &Evidence, among_commas: bool) -> Declaration {
        let mut declaration = match seen.standard {
            Likely::Unknown if seen.null_words == 0 => return Declaration::text("always empty"),
            Likely::Unknown => return Declaration::of(Type::TEXT),
            _ if seen.null_words.count_ones() > 1 => return Declaration::of(Type::TEXT),
            _ => (self.number(seen, among_commas).or_else(|| self.moment(seen)))
                .unwrap_or_else(|| Declaration { remark: seen.remark(), ..Declaration::of(Type::TEXT) }),
        };
        if seen.null_words != 0 && declaration.ty != Some(Type::TEXT) {
            declaration.options.push(("null", NULL_WORDS[seen.null_words.trailing_zeros() as usize].to_owned()));
        }
        declaration
    }

    fn number(&self, seen: &Evidence, among_commas: bool) -> Option<Declaration> {
        let [with_point, with_comma] = seen.marked.map(Likely::is_number);
        let (likely, mark) = match self.mark {
            Some(mark) => (seen.marked[usize::from(mark == ',')], None),
            None if with_point && with_comma && (seen.has_comma || (seen.has_point && among_commas)) => {
                let remark = "a number, once `decimal_mark` says whether \",\" or \".\" stands before the decimals";
                return Some(Declaration::text(remark));
            }
            None if seen.has_comma && with_point => (seen.marked[0], Some(".")),
            None if seen.has_comma => (seen.marked[1], Some(",")),
            None if seen.has_point => (seen.marked[0], None),
            None => (seen.standard, None),
        };
        Some(match likely.ty(0).filter(|_| likely.is_number())? {
            Type::Double if seen.needs_more_than_double => {
                Declaration::text("a Double would not give every value back")
            }
            Type::VarChar(_) => Declaration::text(&format!("a number has at most {MAX_DIGITS} digits")),
            ty => Declaration {
                options: mark.map(|mark| ("decimal_mark", mark.to_owned())).into_iter().collect(),
                ..Declaration::of(with_room(ty))
            },
        })
    }

    fn moment(&self, seen: &Evidence) -> Option<Declaration> {
        let mut left = self.dates.iter().enumerate().filter(|(way, _)| seen.ruled_out >> way & 1 == 0);
        // Timestamps that are all at midnight are still timestamps.
        let is_wide_enough = |ty: Type| ty != Type::Date || !matches!(seen.standard, Likely::Timestamp(_));
        let (_, (format, reader)) = left.find(|(_, (_, reader))| is_wide_enough(reader.column.ty))?;
        let ty = reader.column.ty;
        Some(match (format, left.next()) {
            (Some(one), Some((_, (Some(other), _)))) => {
                Declaration::text(&format!("day or month first? {ty} with (format = \"{one}\"), or \"{other}\""))
            }
            _ => {
                Declaration { options: format.iter().map(|it| ("format", it.clone())).collect(), ..Declaration::of(ty) }
            }
        })
    }
}

fn earlier<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

fn significant(number: &str) -> usize {
    let digits = number.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit);
    digits.skip_while(|&digit| digit == b'0').count()
}

fn with_room(ty: Type) -> Type {
    match ty {
        Type::Decimal(decimal) => {
            let fits = u16::from(decimal.digits()) + 3 <= ROOMY_DIGITS;
            Type::decimal(if fits { ROOMY_DIGITS } else { MAX_DIGITS.into() }, decimal.scale)
        }
        _ => ty,
    }
}

impl Declaration {
    fn of(ty: Type) -> Self {
        Self { ty: Some(ty), options: Vec::new(), remark: None }
    }

    pub fn text(remark: &str) -> Self {
        Self { remark: Some(remark.to_owned()), ..Self::of(Type::TEXT) }
    }

    pub fn left_out() -> Self {
        Self { ty: None, options: Vec::new(), remark: None }
    }

    /// For the type that a table states, which may be one that no script can write.
    pub fn stated(ty: Type) -> Self {
        Self::of(match ty {
            Type::Time(Fraction::WhenPresent) => Type::Time(Fraction::Micros),
            Type::Timestamp(Fraction::WhenPresent) => Type::Timestamp(Fraction::Micros),
            Type::Decimal(DecimalType { precision: Precision::Declared(_), .. }) => ty,
            Type::Decimal(decimal) => Type::decimal(MAX_DIGITS.into(), decimal.scale),
            _ => ty,
        })
    }
}
