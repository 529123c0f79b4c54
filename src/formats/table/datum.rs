//! A value as a table holds it, and how it becomes a cell of its column's type. No digit is lost on the way.

use crate::flow::Failure;
use crate::formats::field::FieldReader;
use crate::options::Options;
use crate::rows::SHARED_TEXT;
use crate::value::decimal::{self, Unreadable};
use crate::value::{Cell, Column, Conversion, Converted, Fault, FaultKind, MAX_TEXT_BYTES, Type, iso, number, spell};

/// A block's text must stay within the reach of a cell.
const MAX_BLOCK_TEXT_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub enum Datum<'a> {
    Null,
    /// A value that is not held as text.
    Typed(Type, Cell),
    Text(&'a str),
    /// A sign, digits, a point and an exponent, as in JSON.
    Number(&'a str),
    /// A Bit, and the word that its file has for it.
    Truth(bool, &'static str),
    Bytes(&'a [u8]),
    /// Something that no column can hold.
    Bad(Fault),
}

impl<'a> Datum<'a> {
    pub fn from_utf8(bytes: &'a [u8]) -> Self {
        let bad = |_| Self::Bad(Fault::invalid(format!("\"{:.80}\" is not UTF-8", bytes.escape_ascii().to_string())));
        str::from_utf8(bytes).map_or_else(bad, Self::Text)
    }

    /// Writes it as a CSV field has it before quoting.
    pub fn spell(&self, out: &mut String) {
        match *self {
            Self::Null | Self::Bad(_) => {}
            Self::Typed(ty, cell) => spell::write(out, ty, cell),
            Self::Text(text) | Self::Number(text) | Self::Truth(_, text) => out.push_str(text),
            Self::Bytes(bytes) => out.extend(bytes.iter().flat_map(|byte| [byte >> 4, byte & 15].map(hex_digit))),
        }
    }
}

fn hex_digit(nibble: u8) -> char {
    char::from(b"0123456789abcdef"[usize::from(nibble)])
}

/// The bytes that a binary value's text stands for.
pub fn bytes_of_hex(hex: &str) -> impl Iterator<Item = u8> {
    let nibble = |digit: u8| (digit & 15) + 9 * (digit >> 6);
    hex.as_bytes().chunks_exact(2).map(move |pair| nibble(pair[0]) << 4 | nibble(pair[1]))
}

/// The text of the rows being read, and room to spell a value on its way.
#[derive(Default)]
pub struct Buffers {
    pub text: String,
    scratch: String,
}

#[derive(Clone, Debug)]
pub struct DatumReader {
    /// For text, under the script's options.
    field: FieldReader,
    /// For what has a type already, to which `format` and the like do not apply.
    plain: FieldReader,
    /// A type whose cells need no conversion.
    kept: Type,
    /// Whether no option gives text a meaning.
    optionless: bool,
    /// The scale and range of an exact column.
    exact: Option<(u8, i128, i128)>,
    /// Whether a number that a Float or Double would round is refused.
    strict: bool,
}

impl DatumReader {
    /// `stated` is the type that the table gives the column, `own` are the column's options and `file` the source's.
    pub fn new(column: &Column, stated: Type, own: &Options, file: &Options) -> Result<Self, Failure> {
        let unchanged = Conversion::new(stated, column.ty).is_some_and(|conversion| conversion.changes_nothing());
        let gives_meaning = |name: &str| name == "null" || name == "decimal_mark" || name.ends_with("format");
        Ok(Self {
            field: FieldReader::new(column, own, file)?,
            plain: FieldReader::new(column, &Options::default(), &Options::default())?,
            kept: if unchanged { stated } else { column.ty },
            optionless: !own.names().chain(file.names()).any(gives_meaning),
            exact: column.ty.scale().zip(column.ty.range()).map(|(scale, (least, most))| (scale, least, most)),
            strict: false,
        })
    }

    /// For a column whose type the script did not choose, and so did not agree to have numbers rounded to.
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    pub fn column(&self) -> &Column {
        &self.field.column
    }

    /// Whether a value of this type is its own cell. Text must also be no longer than [`Self::longest_kept_text`].
    pub fn keeps(&self, ty: Type) -> bool {
        if ty == Type::TEXT { self.longest_kept_text().is_some() } else { self.kept == ty }
    }

    /// The most bytes of text that are sure to be a value as they stand.
    #[inline(always)]
    pub fn longest_kept_text(&self) -> Option<usize> {
        match self.column().ty {
            Type::VarChar(length) if self.optionless => Some(length.map_or(usize::MAX, |length| length as usize)),
            _ => None,
        }
    }

    /// Whether some value of the `stated` type could be refused.
    pub fn can_refuse(&self, stated: Type) -> bool {
        self.kept != stated || !self.column().nullable
    }

    #[inline(always)]
    pub fn read(&self, datum: Datum<'_>, out: &mut Buffers) -> Result<Cell, Fault> {
        let ty = self.column().ty;
        match datum {
            Datum::Null if self.column().nullable => return Ok(Cell::NULL),
            Datum::Typed(from, cell) if from == self.kept => return Ok(cell),
            Datum::Truth(truth, _) if self.kept == Type::TRUTH => return Ok(Cell::from_bool(truth)),
            Datum::Typed(Type::Int(_), cell)
                if self
                    .exact
                    .is_some_and(|(scale, least, most)| scale == 0 && (least..=most).contains(&cell.exact())) =>
            {
                return Ok(cell);
            }
            Datum::Text(text) if self.optionless => {
                let start = out.text.len();
                if self.longest_kept_text().is_some_and(|longest| text.len() <= longest)
                    && start + text.len() <= MAX_TEXT_BYTES
                {
                    out.text.push_str(text);
                    return Ok(Cell::from_text(SHARED_TEXT, start..start + text.len()));
                } else if ty == Type::Date
                    && let Some(date) = iso::parse_date(text.as_bytes())
                {
                    return Ok(Cell::from_int(date.days()));
                } else if let Some(cell) = self.short_exact(text) {
                    return Ok(cell);
                }
            }
            Datum::Number(text) => {
                if let Some(cell) = self.short_exact(text) {
                    return Ok(cell);
                }
            }
            _ => {}
        }
        self.convert(datum, out)
    }

    #[inline(always)]
    fn short_exact(&self, text: &str) -> Option<Cell> {
        let (scale, least, most) = self.exact?;
        short_number(text.as_bytes(), scale).filter(|value| (least..=most).contains(value)).map(Cell::from_exact)
    }

    fn convert(&self, datum: Datum<'_>, out: &mut Buffers) -> Result<Cell, Fault> {
        let ty = self.column().ty;
        let binary = matches!(ty, Type::Binary(_));
        if let Datum::Typed(from, cell) = datum
            && let Some(cell) = self.convert_exactly(from, cell)
        {
            return Ok(cell);
        }
        let text = match datum {
            Datum::Null => return self.field.null(),
            Datum::Bad(fault) => return Err(fault),
            // In CSV these would be NULL, but a table has its own.
            Datum::Text("") | Datum::Bytes([]) if binary => return Ok(Cell::EMPTY_TEXT),
            Datum::Bytes(bytes) if !binary => return self.convert(Datum::from_utf8(bytes), out),
            Datum::Truth(truth, _) if !ty.is_text() => {
                return self.read(Datum::Typed(Type::TRUTH, Cell::from_bool(truth)), out);
            }
            Datum::Text(text) | Datum::Number(text) | Datum::Truth(_, text) => text,
            Datum::Typed(..) | Datum::Bytes(_) => {
                out.scratch.clear();
                datum.spell(&mut out.scratch);
                &out.scratch
            }
        };
        Fault::check_text_size(text.len())?;
        if out.text.len() > MAX_BLOCK_TEXT_BYTES {
            return Err(Fault::new(FaultKind::Limit, "the row holds more than 1 GiB of text"));
        }
        let is_number = matches!(datum, Datum::Number(_)) || matches!(datum, Datum::Typed(from, _) if from.is_number());
        let cell = match datum {
            _ if is_number && ty.is_number() => self.number(text)?,
            _ if is_number && ty.is_temporal() => {
                self.field.read_into(text, SHARED_TEXT, &mut out.text).map_err(|fault| {
                    Fault::new(fault.kind(), format!("it is stored as a plain number, and {}", fault.message()))
                })?
            }
            Datum::Typed(from, _) if from.is_temporal() => self.plain.read_into(text, SHARED_TEXT, &mut out.text)?,
            _ => self.field.read_into(text, SHARED_TEXT, &mut out.text)?,
        };
        if self.strict && ty.is_floating() && !cell.is_null() && !holds_every_digit(ty, cell.double(), text) {
            return Err(Fault::invalid(format!("{text:.80} has more digits than {ty} holds")));
        }
        Ok(cell)
    }

    /// `None` leaves the value to be spelled and read, which also words what is wrong with it.
    fn convert_exactly(&self, from: Type, cell: Cell) -> Option<Cell> {
        let convert =
            |from, to, cell| match Conversion::new(from, to)?.rounding(None).apply(cell, "", &mut String::new()) {
                Ok(Converted::Cell(cell)) => Some(cell),
                _ => None,
            };
        match self.column().ty {
            to if to.is_floating() && from.is_floating() && !cell.double().is_finite() => Some(cell),
            to if to.is_floating() && (self.strict || from == Type::Float) => None,
            to if to.is_floating() || (to.is_number() && from.scale().is_some()) => convert(from, to, cell),
            to if to.is_temporal() && from.is_temporal() => {
                convert(from, to, cell).filter(|&converted| convert(to, from, converted) == Some(cell))
            }
            _ => None,
        }
    }

    fn number(&self, text: &str) -> Result<Cell, Fault> {
        let ty = self.column().ty;
        let unfit = || Fault::overflow(format!("{text:.80} does not fit {ty}"));
        let Some((scale, least, most)) = self.exact else {
            let value =
                number::parse_double(text).map(|value| if ty == Type::Float { (value as f32).into() } else { value });
            return value.filter(|value| value.is_finite()).map(Cell::from_double).ok_or_else(unfit);
        };
        match decimal::parse_scientific(text, scale, None) {
            Ok(value) if (least..=most).contains(&value) => Ok(Cell::from_exact(value)),
            Err(Unreadable::TooPrecise) if scale == 0 => {
                Err(Fault::invalid(format!("{text:.80} is not a whole number")))
            }
            Err(Unreadable::TooPrecise) => Err(Fault::invalid(format!("{text:.80} has more decimals than {ty} holds"))),
            _ => Err(unfit()),
        }
    }
}

/// The scaled value of a number of at most 18 characters that has no exponent and no more decimals than `scale`.
#[inline(always)]
fn short_number(text: &[u8], scale: u8) -> Option<i128> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if digits.len() > 18 || scale > 18 || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut value, mut decimals) = (0_i64, 0);
    for (index, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + i64::from(byte - b'0'),
            b'.' if decimals == 0 => decimals = (digits.len() - index - 1) as u8,
            _ => return None,
        }
    }
    let signed = if digits.len() < text.len() { -value } else { value };
    Some(i128::from(signed) * i128::from(decimal::power_of_ten(scale.checked_sub(decimals)?) as i64))
}

/// The digits of a number, from the first to the last that is not zero.
pub fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.trim_matches(|it: char| !matches!(it, '1'..='9')).bytes().filter(u8::is_ascii_digit)
}

/// Whether `value`, which is the Float or Double nearest to the number in `text`, is written with the same digits.
pub fn holds_every_digit(ty: Type, value: f64, text: &str) -> bool {
    let mut buffer = zmij::Buffer::new();
    let shortest = if ty == Type::Float { buffer.format(value as f32) } else { buffer.format(value) };
    significant_digits(shortest).eq(significant_digits(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Fraction;

    fn reader(ty: Type) -> DatumReader {
        DatumReader::new(&Column::new("c", ty), Type::TEXT, &Options::default(), &Options::default()).unwrap()
    }

    fn shown(reader: &DatumReader, datum: Datum<'_>) -> String {
        let mut out = Buffers::default();
        match reader.read(datum, &mut out) {
            Ok(cell) => spell::describe(reader.column().ty, cell, &out.text),
            Err(fault) => fault.message().to_owned(),
        }
    }

    #[test]
    fn a_value_converts_whole_or_is_refused() {
        let double = |value| Datum::Typed(Type::Double, Cell::from_double(value));
        let stamp = |micros| Datum::Typed(Type::Timestamp(Fraction::Micros), Cell::from_int(micros));
        let money = Type::decimal(6, 2);
        for (ty, datum, expected) in [
            (money, Datum::Number("-12.5"), "-12.50"),
            (money, Datum::Number("1.25E2"), "125.00"),
            (money, Datum::Number("1e999999999"), "1e999999999 does not fit Decimal(6,2)"),
            (money, Datum::Number("0e999999999"), "0.00"),
            (money, Datum::Number("10000"), "10000 does not fit Decimal(6,2)"),
            (money, double(2.67), "2.67"),
            (money, double(2.675), "2.675 has more decimals than Decimal(6,2) holds"),
            (money, double(f64::NAN), "NaN does not fit Decimal(6,2)"),
            (Type::BIGINT, Datum::Typed(money, Cell::from_int(150)), "1.50 is not a whole number"),
            (Type::TEXT, Datum::Typed(money, Cell::from_int(150)), "\"1.50\""),
            (Type::Date, stamp(86_400_000_000), "1970-01-02"),
            (Type::Binary(None), Datum::Bytes(&[0, 0xAB]), "\"00ab\""),
            (Type::Binary(None), Datum::Bytes(&[]), "\"\""),
            (Type::TEXT, Datum::Bytes(&[0xFF]), "\"\\xff\" is not UTF-8"),
            (Type::BIGINT, Datum::Text(""), "NULL"),
            (money, Datum::Text("-12.5"), "-12.50"),
            (Type::TRUTH, Datum::Typed(Type::BIGINT, Cell::from_int(2)), "2 does not fit Bit"),
        ] {
            assert_eq!(shown(&reader(ty), datum), expected);
        }
        for text in ["-", ".", "1.2.3", "1..2"] {
            assert!(reader(money).read(Datum::Text(text), &mut Buffers::default()).is_err(), "{text}");
        }
        assert!(shown(&reader(Type::Date), stamp(1)).contains("has a time of day"));
        assert!(shown(&reader(Type::Timestamp(Fraction::None)), stamp(1)).contains("fraction of a second"));
    }

    #[test]
    fn only_a_declared_double_rounds() {
        let (declared, long) = (reader(Type::Double), Datum::Number("9007199254740993"));
        assert_eq!(shown(&declared, long.clone()), "9007199254740992");
        assert_eq!(shown(&declared.strict(), long), "9007199254740993 has more digits than Double holds");
    }
}
