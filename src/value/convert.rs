//! The implicit conversions: what happens when a value meets a column, variable or argument of another type.

use super::calendar::{MICROS_PER_DAY, whole_seconds};
use super::decimal::{self, Rounding, Unreadable};
use super::{Cell, Fault, FaultKind, Fraction, Type, iso, number, quoted, spell};

/// A conversion between two types that allow one. It never sees NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub from: Type,
    pub to: Type,
    /// `None` fails a value that would lose decimals.
    rounding: Option<Rounding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Converted {
    /// The value itself. Text is the original, or the start of it.
    Cell(Cell),
    /// The result is the text that was written to the buffer.
    Built,
}

/// What DataStage does to a value, without a word, where xfm would fail the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Cut,
    Wrapped,
    Defaulted,
}

impl Conversion {
    /// The conversion that an assignment makes, if there is one.
    pub fn new(from: Type, to: Type) -> Option<Self> {
        let allowed = match (from, to) {
            (Type::Null, _) | (Type::Binary(_), Type::Binary(_)) => true,
            (Type::Binary(_), _) | (_, Type::Binary(_) | Type::Null) => false,
            _ if from.is_text() || to.is_text() => true,
            (Type::Date, Type::Time(_)) | (Type::Time(_), Type::Date | Type::Timestamp(_)) => false,
            _ => from.is_number() == to.is_number(),
        };
        let rounding = match to {
            Type::Int(_) if from.is_text() => None,
            Type::Int(_) if from.is_floating() => Some(Rounding::TowardZero),
            _ => Some(Rounding::Nearest),
        };
        allowed.then_some(Self { from, to, rounding })
    }

    /// From a number or text to an integer or a decimal, which is always allowed.
    pub fn rounded(from: Type, to: Type, rounding: Rounding) -> Self {
        Self { from, to, rounding: Some(rounding) }
    }

    pub fn rounding(self, rounding: Option<Rounding>) -> Self {
        Self { rounding, ..self }
    }

    /// Whether every cell is already the converted one.
    pub fn changes_nothing(&self) -> bool {
        match (self.from, self.to) {
            (from, to) if from == to => true,
            (Type::Null, _) | (Type::Float, Type::Double) => true,
            (Type::VarChar(from), Type::VarChar(to)) | (Type::Binary(from), Type::Binary(to)) => {
                from.unwrap_or(u32::MAX) <= to.unwrap_or(u32::MAX)
            }
            (Type::Time(from), Type::Time(to)) | (Type::Timestamp(from), Type::Timestamp(to)) => {
                from == Fraction::None || to != Fraction::None
            }
            (from, to) => match (from.range(), to.range()) {
                (Some(have), Some(room)) => from.scale() == to.scale() && room.0 <= have.0 && have.1 <= room.1,
                _ => false,
            },
        }
    }

    /// Converts `cell`, whose content is `text` if it is held as text. New text is appended to `out`.
    pub fn apply(&self, cell: Cell, text: &str, out: &mut String) -> Result<Converted, Fault> {
        let cell = match self.to {
            Type::Int(_) | Type::Decimal(_) => Cell::from_exact(self.exact(cell, text)?),
            Type::Double => Cell::from_double(self.to_double(cell, text)?),
            Type::Float => Cell::from_double(self.to_float(cell, text)?.into()),
            Type::Date | Type::Time(_) | Type::Timestamp(_) => self.to_temporal(cell, text)?,
            Type::Char(_) | Type::VarChar(_) => return self.to_text(cell, text, out, false),
            Type::Binary(Some(length)) if text.len() / 2 > length as usize => {
                let message = format!("{} bytes do not fit {}", text.len() / 2, self.to);
                return Err(Fault::new(FaultKind::TooLong, message));
            }
            Type::Binary(_) | Type::Null => cell,
        };
        Ok(Converted::Cell(cell))
    }

    /// As [`apply`](Self::apply), for a conversion to an integer or a decimal.
    #[inline]
    pub fn exact(&self, cell: Cell, text: &str) -> Result<i128, Fault> {
        let fits = |value: &i128| self.to.range().is_some_and(|(least, most)| (least..=most).contains(value));
        self.to_exact(cell, text, self.rounding)?.filter(fits).ok_or_else(|| self.out_of_range(cell, text))
    }

    /// DataStage's result for a value that [`apply`](Self::apply) refused.
    pub fn salvage(&self, cell: Cell, text: &str, out: &mut String) -> (Converted, Loss) {
        let (cell, loss) = match self.to {
            Type::Char(_) | Type::VarChar(_) => {
                return (self.to_text(cell, text, out, true).unwrap_or(Converted::Built), Loss::Cut);
            }
            Type::Binary(length) => (prefix(cell, length.unwrap_or(0) as usize * 2), Loss::Cut),
            Type::Int(int) => {
                let (least, most) = int.range();
                match self.to_exact(cell, text, self.rounding.or(Some(Rounding::TowardZero))) {
                    Ok(Some(value)) if self.from.is_text() || (least..=most).contains(&value) => {
                        (Cell::from_exact(value.clamp(least, most)), Loss::Cut)
                    }
                    Ok(Some(value)) => {
                        (Cell::from_exact((value - least).rem_euclid(most - least + 1) + least), Loss::Wrapped)
                    }
                    Ok(None) if self.from.is_text() => {
                        (Cell::from_exact(if text.contains('-') { least } else { most }), Loss::Cut)
                    }
                    Ok(None) | Err(_) => (Cell::ZERO, Loss::Defaulted),
                }
            }
            to => (to.lossy_default(), Loss::Defaulted),
        };
        (Converted::Cell(cell), loss)
    }

    /// The number at the target's scale, or `None` when that needs more than 38 digits.
    fn to_exact(self, cell: Cell, text: &str, rounding: Option<Rounding>) -> Result<Option<i128>, Fault> {
        let scale = self.to.scale().unwrap_or(0);
        let mode = rounding.unwrap_or(Rounding::TowardZero);
        let (value, exact) = match self.from {
            Type::Double | Type::Float if self.to.is_int() => {
                let value = cell.double();
                let whole = match mode {
                    Rounding::Floor => value.floor(),
                    Rounding::Ceiling => value.ceil(),
                    _ => value,
                };
                ((value.abs() < 1e38).then_some(whole as i128), value.fract() == 0.0)
            }
            Type::Double | Type::Float => {
                let rounded = |mode| match self.from {
                    Type::Float => decimal::from_float(cell.double() as f32, scale, mode),
                    _ => decimal::from_double(cell.double(), scale, mode),
                };
                (rounded(mode), rounding.is_some() || rounded(Rounding::Floor) == rounded(Rounding::Ceiling))
            }
            Type::Char(_) | Type::VarChar(_) => match decimal::parse(text, scale, rounding) {
                Ok(value) => (Some(value), true),
                Err(Unreadable::TooLarge) => (None, true),
                Err(Unreadable::TooPrecise) => (Some(0), false),
                Err(Unreadable::NotANumber) => return Err(Fault::not_a_number(text)),
            },
            from => {
                let own = from.scale().unwrap_or(0);
                let value = decimal::rescale(cell.exact(), own, scale, mode);
                let restored = || value.and_then(|value| decimal::rescale(value, scale, own, mode));
                (value, rounding.is_some() || restored() == Some(cell.exact()))
            }
        };
        if value.is_some() && !exact && rounding.is_none() {
            let shown = spell::describe(self.from, cell, text);
            return Err(Fault::invalid(match scale {
                0 => format!("{shown} is not a whole number"),
                _ if self.to == Type::LOOSE_DECIMAL => {
                    format!("{shown} has more than {scale} decimals; declare its column with a type that holds them")
                }
                _ => format!("{shown} has more decimals than {} holds", self.to),
            }));
        }
        Ok(value)
    }

    fn to_double(self, cell: Cell, text: &str) -> Result<f64, Fault> {
        match self.from.scale() {
            Some(scale) => Ok(decimal::to_double(cell.exact(), scale)),
            None if self.from.is_text() => number::read_double(text),
            None => Ok(cell.double()),
        }
    }

    fn to_float(self, cell: Cell, text: &str) -> Result<f32, Fault> {
        let double = self.to_double(cell, text)?;
        // Text is read again, because rounding twice can miss the nearest Float.
        let float = if self.from.is_text() { text.trim_ascii().parse().unwrap_or(f32::NAN) } else { double as f32 };
        if double.is_finite() && !float.is_finite() { Err(self.out_of_range(cell, text)) } else { Ok(float) }
    }

    fn to_temporal(self, cell: Cell, text: &str) -> Result<Cell, Fault> {
        let unreadable = |what: &str, example: &str| {
            Fault::invalid(format!("{} is not a {what} in the form {example}", quoted(text)))
        };
        let iso = text.trim_ascii().as_bytes();
        let micros = match (self.from, self.to) {
            (from, _) if from.is_temporal() && cell == Cell::INVALID => return Ok(cell),
            (Type::Date, _) => cell.int() * MICROS_PER_DAY,
            (Type::Time(_) | Type::Timestamp(_), _) => cell.int(),
            (_, Type::Time(_)) => iso::parse_time(iso).ok_or_else(|| unreadable("time", "09:05:00"))?.micros(),
            (_, Type::Date) => iso::parse_timestamp(iso).ok_or_else(|| unreadable("date", "2024-01-31"))?.micros(),
            _ => iso::parse_timestamp(iso).ok_or_else(|| unreadable("timestamp", "2024-01-31 09:05:00"))?.micros(),
        };
        Ok(Cell::from_int(match self.to {
            Type::Date => micros.div_euclid(MICROS_PER_DAY),
            Type::Time(Fraction::None) => whole_seconds(micros.rem_euclid(MICROS_PER_DAY)),
            Type::Time(_) => micros.rem_euclid(MICROS_PER_DAY),
            Type::Timestamp(Fraction::None) => whole_seconds(micros),
            _ => micros,
        }))
    }

    fn to_text(self, cell: Cell, text: &str, out: &mut String, cut: bool) -> Result<Converted, Fault> {
        if !self.from.is_text() {
            let start = out.len();
            spell::write_in_expression(out, self.from, cell);
            let (kept, padding) = self.fit(&out[start..], cut)?;
            out.truncate(start + kept);
            out.extend(std::iter::repeat_n(' ', padding));
            return Ok(Converted::Built);
        }
        let all_padding = matches!(self.from, Type::Char(_)) && text.bytes().all(|byte| byte == b' ');
        let (kept, padding) = self.fit(if all_padding { "" } else { text }, cut)?;
        if padding == 0 {
            return Ok(Converted::Cell(prefix(cell, kept)));
        }
        out.push_str(&text[..kept]);
        out.extend(std::iter::repeat_n(' ', padding));
        Ok(Converted::Built)
    }

    /// How many bytes of `text` the target keeps, and how many spaces follow them.
    fn fit(&self, text: &str, cut: bool) -> Result<(usize, usize), Fault> {
        let (limit, padded) = match self.to {
            Type::Char(length) => (length as usize, true),
            Type::VarChar(Some(length)) if text.len() > length as usize => (length as usize, false),
            _ => return Ok((text.len(), 0)),
        };
        let length = text.chars().count();
        if length <= limit {
            return Ok((text.len(), if padded { limit - length } else { 0 }));
        }
        let end = text.char_indices().nth(limit).map_or(text.len(), |(end, _)| end);
        let only_padding =
            (padded || matches!(self.from, Type::Char(_))) && text[end..].bytes().all(|byte| byte == b' ');
        if cut || only_padding {
            return Ok((end, 0));
        }
        let message = format!("{} has {length} characters, too many for {}", quoted(text), self.to);
        Err(Fault::new(FaultKind::TooLong, message))
    }

    #[cold]
    fn out_of_range(&self, cell: Cell, text: &str) -> Fault {
        Fault::overflow(format!("{} does not fit {}", spell::describe(self.from, cell, text), self.to))
    }
}

impl Type {
    /// What DataStage carries on with after an invalid value: 0, "", or a date that prints as asterisks.
    pub(crate) fn lossy_default(self) -> Cell {
        if self.is_temporal() { Cell::INVALID } else { Cell::ZERO }
    }
}

impl Loss {
    /// The words under which a summary counts this loss.
    pub fn label(self) -> &'static str {
        match self {
            Self::Cut => "cut to fit",
            Self::Wrapped => "wrapped",
            Self::Defaulted => "replaced by a default",
        }
    }
}

fn prefix(text: Cell, len: usize) -> Cell {
    let whole = text.text();
    Cell::from_text(whole.buffer, whole.start as usize..whole.start as usize + len)
}
