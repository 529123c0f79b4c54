//! Reads and writes one column's values as text, under the column's options and its file's.

use super::dates::{self, Unclear};
use super::numbers;
use crate::flow::Failure;
use crate::options::Options;
use crate::value::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND, Timestamp};
use crate::value::excerpt::same_bytes;
use crate::value::{
    Cell, Column, Conversion, Converted, Fault, FaultKind, Fraction, Precision, TemporalFormat, Type, number, quoted,
    spell,
};

const USUAL_NULLS: [&str; 8] = ["null", "n/a", "#n/a", "na", "nan", "none", "\\n", "-"];

/// Whether files often have this text where there is no value.
pub fn is_usual_null(text: &str) -> bool {
    USUAL_NULLS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

#[derive(Clone, Debug)]
pub struct FieldReader {
    pub column: Column,
    null: Option<String>,
    decimal_mark: Option<char>,
    format: Option<TemporalFormat>,
    /// From text, with no rounding.
    conversion: Option<Conversion>,
    lossy: bool,
    /// Whether the point of `45.000` may group thousands.
    doubts_point: bool,
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// NULL, or a value that is not held as text.
    Cell(Cell),
    /// The first so many bytes of the field.
    Text(usize),
    /// The text that was appended to the buffer.
    Built,
}

impl FieldReader {
    /// `own` are the column's options, and `file` the source's.
    pub fn new(column: &Column, own: &Options, file: &Options) -> Result<Self, Failure> {
        let option = |name| own.text(name).or(file.text(name));
        let from = if matches!(column.ty, Type::Binary(_)) { Type::Binary(None) } else { Type::TEXT };
        let format = format_of(column, own, file)?;
        format.iter().try_for_each(|format| check_readable(format, column))?;
        Ok(Self {
            column: column.clone(),
            format,
            null: option("null").map(str::to_owned),
            decimal_mark: option("decimal_mark").and_then(|mark| mark.chars().next()),
            conversion: Conversion::new(from, column.ty).map(|conversion| conversion.rounding(None)),
            lossy: file.flag("lossy") == Some(true),
            doubts_point: false,
        })
    }

    /// For a file with this delimiter. Semicolons part fields where a comma stands before decimals.
    pub fn parted_by(self, delimiter: &str) -> Self {
        let has_few_decimals = self.column.ty.scale().is_some_and(|scale| scale < 3);
        Self { doubts_point: delimiter == ";" && self.decimal_mark.is_none() && has_few_decimals, ..self }
    }

    /// The part of a text that `lossy` keeps, if that is not all of it.
    pub fn cut<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self.column.ty {
            Type::Char(length) | Type::VarChar(Some(length)) if self.lossy && self.null_text() != Some(text) => {
                text.char_indices().nth(length as usize).map(|(end, _)| &text[..end])
            }
            _ => None,
        }
    }

    pub fn null_text(&self) -> Option<&str> {
        self.null.as_deref()
    }

    pub fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub fn decimal_mark(&self) -> u8 {
        if self.decimal_mark == Some(',') { b',' } else { b'.' }
    }

    /// The value of `text`. Text is copied to the end of `kept`, which is the buffer with the number `buffer`.
    pub fn read_into(&self, text: &str, buffer: u32, kept: &mut String) -> Result<Cell, Fault> {
        let start = kept.len();
        match self.read(text, kept)? {
            Field::Cell(cell) => return Ok(cell),
            Field::Text(bytes) => kept.push_str(&text[..bytes]),
            Field::Built => {}
        }
        Ok(Cell::from_text(buffer, start..kept.len()))
    }

    /// Nothing but a [`Field::Built`] is left in `out`.
    pub fn read(&self, text: &str, out: &mut String) -> Result<Field, Fault> {
        let ty = self.column.ty;
        let bare = if ty.is_text() { text } else { text.trim() };
        if (bare.is_empty() && !ty.is_text())
            || self
                .null
                .as_deref()
                .is_some_and(|null| [text, bare].iter().any(|it| same_bytes(it.as_bytes(), null.as_bytes())))
        {
            return self.null().map(Field::Cell);
        }
        match ty {
            _ if ty.is_temporal() => self.temporal(bare).map(Field::Cell),
            _ if ty.is_number() => self.number(bare, out).map(Field::Cell),
            Type::Binary(_) => self.binary(bare, out),
            _ => Ok(match self.convert(text, out)? {
                Converted::Cell(cell) => Field::Text(cell.text().len as usize),
                Converted::Built => Field::Built,
            }),
        }
    }

    /// NULL, if the column allows it.
    pub fn null(&self) -> Result<Cell, Fault> {
        if self.column.nullable {
            return Ok(Cell::NULL);
        }
        Err(Fault::new(FaultKind::Null, "there is no value, and the column is declared `not null`"))
    }

    fn convert(&self, text: &str, out: &mut String) -> Result<Converted, Fault> {
        let cell = Cell::from_text(0, 0..text.len());
        self.conversion.map_or(Ok(Converted::Cell(cell)), |conversion| conversion.apply(cell, text, out))
    }

    fn number(&self, text: &str, scratch: &mut String) -> Result<Cell, Fault> {
        let convert = |text: &str| match self.convert(text, &mut String::new())? {
            Converted::Cell(cell) => Ok(cell),
            Converted::Built => Err(Fault::invalid(format!("{} is not a number", quoted(text)))),
        };
        if self.doubts_point && numbers::may_be_grouped(text) {
            return Err(Fault::invalid(format!(
                "{} could be read in two ways; set `decimal_mark` to \",\" if the point groups thousands, or to \".\" \
                 if it stands before decimals",
                quoted(text)
            )));
        }
        let plain =
            |byte: u8| matches!(byte, b'0'..=b'9' | b'-' | b'+') || byte == b'.' && self.decimal_mark != Some(',');
        if text.bytes().all(plain) && !text.ends_with('-') {
            return convert(text);
        }
        if self.column.ty == Type::TRUTH
            && let Some(truth) = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word))
        {
            return Ok(Cell::from_bool(truth == 1));
        }
        let start = scratch.len();
        let result = match numbers::write_plain(scratch, text, self.decimal_mark, self.column.ty.is_floating()) {
            Ok(()) => convert(&scratch[start..]).map_err(|fault| {
                Fault::new(fault.kind(), fault.message().replacen(&quoted(&scratch[start..]), &quoted(text), 1))
            }),
            Err(numbers::Unclear::Invalid) => Err(self.not_a_number(text)),
            Err(numbers::Unclear::Rounded) => Err(Fault::invalid(format!(
                "{} has lost its last digits, as a long number does in a spreadsheet; export the column as text",
                quoted(text)
            ))),
        };
        scratch.truncate(start);
        result
    }

    #[cold]
    fn not_a_number(&self, text: &str) -> Fault {
        let advice = match self.decimal_mark {
            _ if is_usual_null(text) => {
                format!("; if it means no value, set `null = \"{text}\"`")
            }
            _ if text.contains(char::is_alphabetic) || !text.contains([',', '.']) => String::new(),
            None if text.contains(',') => {
                "; set `decimal_mark` to \",\" if the comma stands before decimals, or to \".\" if it groups thousands"
                    .into()
            }
            None => String::new(),
            Some(mark) => format!(" with `decimal_mark = \"{mark}\"`"),
        };
        Fault::invalid(format!("{} is not a number{advice}", quoted(text)))
    }

    fn temporal(&self, text: &str) -> Result<Cell, Fault> {
        let ty = self.column.ty;
        let micros = match (self.format.as_ref().map(|format| (format, format.parse(text))), ty) {
            (Some((_, Some((moment, rest)))), _) if same_bytes(rest.as_bytes(), b"") => moment.micros(),
            (Some((format, _)), _) => {
                let (text, format) = (quoted(text), quoted(format.source()));
                return Err(Fault::invalid(format!("{text} is not a valid {ty} in the `format` {format}")));
            }
            (None, Type::Time(_)) => dates::time(text).map_err(|why| unclear(text, ty, why))?.micros(),
            (None, _) => dates::timestamp(text).map_err(|why| unclear(text, ty, why))?.micros(),
        };
        let lost = |what: &str, wider: &str| {
            Fault::invalid(format!("{} has {what}, which {ty} cannot hold; declare the column {wider}", quoted(text)))
        };
        match ty {
            Type::Date if micros % MICROS_PER_DAY != 0 => Err(lost("a time of day", "Timestamp")),
            Type::Date => Ok(Cell::from_int(micros / MICROS_PER_DAY)),
            Type::Time(Fraction::None) | Type::Timestamp(Fraction::None) if micros % MICROS_PER_SECOND != 0 => {
                Err(lost("a fraction of a second", &format!("{ty}(6)")))
            }
            _ => Ok(Cell::from_int(micros)),
        }
    }

    fn binary(&self, text: &str, out: &mut String) -> Result<Field, Fault> {
        if !text.len().is_multiple_of(2) || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Fault::invalid(format!("{} is not pairs of hexadecimal digits", quoted(text))));
        }
        self.convert(text, out)?;
        out.extend(text.chars().map(|digit| digit.to_ascii_lowercase()));
        Ok(Field::Built)
    }
}

#[derive(Clone, Debug)]
pub struct FieldWriter {
    pub column: Column,
    null: String,
    decimal_comma: bool,
    format: Option<TemporalFormat>,
    /// The precision to pad a decimal to.
    padded: Option<u16>,
}

impl FieldWriter {
    /// `own` are the column's options, and `file` the target's.
    pub fn new(column: &Column, own: &Options, file: &Options) -> Result<Self, Failure> {
        let option = |name| own.text(name).or(file.text(name));
        let padded = match column.ty {
            Type::Decimal(decimal) if own.flag("padded").or(file.flag("padded")) == Some(true) => {
                Some(if let Precision::Declared(digits) = decimal.precision { digits } else { decimal.digits().into() })
            }
            _ => None,
        };
        Ok(Self {
            column: column.clone(),
            null: option("null").unwrap_or_default().to_owned(),
            decimal_comma: option("decimal_mark") == Some(",") && column.ty.is_number() && !column.ty.is_int(),
            format: format_of(column, own, file)?,
            padded,
        })
    }

    /// Whether its options change nothing.
    pub fn is_standard(&self) -> bool {
        self.null.is_empty() && !self.decimal_comma && self.format.is_none() && self.padded.is_none()
    }

    pub fn null_text(&self) -> &str {
        &self.null
    }

    /// Appends a value that is neither NULL nor held as text.
    pub fn write(&self, out: &mut String, cell: Cell) {
        let (ty, start) = (self.column.ty, out.len());
        let moment =
            || Timestamp::from_micros(cell.small()?.checked_mul(if ty == Type::Date { MICROS_PER_DAY } else { 1 })?);
        match (self.format.as_ref().and_then(|format| Some((format, moment()?))), self.padded) {
            (Some((format, moment)), _) => format.write(out, moment),
            (_, Some(precision)) => number::write_padded_decimal(out, cell.exact(), precision, ty.scale().unwrap_or(0)),
            _ => spell::write(out, ty, cell),
        }
        if let Some(point) = self.decimal_comma.then(|| out[start..].find('.')).flatten() {
            out.replace_range(start + point..=start + point, ",");
        }
    }
}

/// Checks the formats that a source or target gives all its columns.
pub fn vet_formats(file: &Options, columns: &[(Column, Options)]) -> Result<(), Failure> {
    for name in ["date_format", "time_format", "timestamp_format"] {
        file.text(name).map(compile).transpose()?;
    }
    let Some(format) = file.text("format").map(compile).transpose()? else { return Ok(()) };
    let mut temporal = columns.iter().map(|(column, _)| column).filter(|column| column.ty.is_temporal());
    match temporal.clone().next() {
        Some(column) if !temporal.any(|column| suits(&format, column.ty)) => {
            let failure = Failure::new(format!("the `format` {} suits no column", quoted(format.source())));
            Err(failure.help(format!("`{}` is a {}; give it a `format` of its own", column.name, column.ty)))
        }
        _ => Ok(()),
    }
}

fn compile(format: &str) -> Result<TemporalFormat, Failure> {
    TemporalFormat::compile(format).map_err(|fault| Failure::new(fault.message()))
}

fn suits(format: &TemporalFormat, ty: Type) -> bool {
    (format.has_date(), format.has_time()) == (!matches!(ty, Type::Time(_)), ty != Type::Date)
}

/// The column's own format, or else the file's for its type, or else the file's `format` if that suits it.
fn format_of(column: &Column, own: &Options, file: &Options) -> Result<Option<TemporalFormat>, Failure> {
    let refuse = |what: &str| Err(Failure::new(format!("`{}` is a {}, so {what}", column.name, column.ty)));
    let for_type = match column.ty {
        Type::Date => "date_format",
        Type::Time(_) => "time_format",
        Type::Timestamp(_) => "timestamp_format",
        _ if own.text("format").is_some() => return refuse("it takes no `format`, which is for dates and times"),
        _ => return Ok(None),
    };
    match (own.text("format").or(file.text(for_type)).map(compile).transpose()?, column.ty) {
        (Some(format), Type::Time(_)) if format.has_date() || !format.has_time() => {
            refuse("its format must be a time's")
        }
        (Some(format), Type::Date) if !format.has_date() => refuse("its format must have a date"),
        (Some(format), _) => Ok(Some(format)),
        (None, ty) => Ok(file.text("format").map(compile).transpose()?.filter(|format| suits(format, ty))),
    }
}

/// Refuses a format that leaves part of a value to be guessed.
fn check_readable(format: &TemporalFormat, column: &Column) -> Result<(), Failure> {
    let refuse =
        |what: &str| Failure::new(format!("the `format` {} of `{}` {what}", quoted(format.source()), column.name));
    if format.has_plain_short_year() {
        let help = "give the first year that it can mean: `%1950yy` reads 50 as 1950 and 49 as 2049";
        return Err(refuse("does not say the century of a two-digit year").help(help));
    }
    if format.has_ambiguous_hour() {
        return Err(refuse("cannot tell morning from afternoon").help("add `%aa`, or use `%hh` for a 24-hour clock"));
    }
    match column.ty {
        Type::Time(_) => Ok(()),
        _ => format.check_reads_date().map_err(|fault| Failure::new(fault.message())),
    }
}

#[cold]
fn unclear(text: &str, ty: Type, why: Unclear) -> Fault {
    let text = quoted(text);
    Fault::invalid(match (why, ty) {
        (Unclear::DayOrMonthFirst(mark), _) => {
            let clock = if text.contains(':') { " %hh:%nn:%ss" } else { "" };
            format!(
                "{text} could have the day or the month first; set `format` to \"%d{mark}%m{mark}%yyyy{clock}\" \
                 or \"%m{mark}%d{mark}%yyyy{clock}\""
            )
        }
        (Unclear::Century, _) => {
            format!("{text} does not say its century; set `format` with a cutoff year, such as \"%dd/%mm/%1950yy\"")
        }
        (Unclear::TimeZone, _) => format!("{text} has a time zone, which {ty} cannot hold; read the column as text"),
        (_, Type::Date) => format!("{text} is not a valid date; a form unlike 2024-01-31 may need `format`"),
        (_, Type::Time(_)) => format!("{text} is not a valid time; a form unlike 09:05:00 may need `format`"),
        _ => format!("{text} is not a valid timestamp; a form unlike 2024-01-31 09:05:00 may need `format`"),
    })
}
