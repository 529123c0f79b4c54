//! The one standard spelling of each value: what a CSV file gets, and what messages show.

use super::calendar::{Date, Time, Timestamp};
use super::{Cell, DecimalType, Precision, Type, iso, number, vector};

/// A buffer that takes ASCII: the bytes of a file, or the text of a register.
pub trait Ascii {
    fn put(&mut self, text: &str);
    fn put_byte(&mut self, byte: u8);
    /// Appends the first `len` of `bytes`. A copy of fixed size is much cheaper than one of any size.
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize);
}

impl Ascii for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    fn put_byte(&mut self, byte: u8) {
        self.push(byte);
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        let end = self.len() + len;
        self.extend_from_slice(&bytes);
        self.truncate(end);
    }
}

impl Ascii for String {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.push_str(text);
    }

    #[inline(always)]
    fn put_byte(&mut self, byte: u8) {
        self.push(char::from(byte & 0x7F));
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        let end = self.len() + len;
        self.push_str(vector::as_ascii(&bytes.map(|byte| byte & 0x7F)).unwrap_or_default());
        self.truncate(end);
    }
}

/// Writes a value that is neither NULL nor held as text. An invalid date or time is asterisks, as in DataStage.
#[inline]
pub fn write(out: &mut impl Ascii, ty: Type, cell: Cell) {
    match ty {
        Type::Int(_) => number::write_int(out, cell.exact()),
        Type::Decimal(DecimalType { precision: Precision::Loose, scale }) => {
            number::write_trimmed_decimal(out, cell.exact(), scale);
        }
        Type::Decimal(decimal) => number::write_decimal(out, cell.exact(), decimal.scale),
        Type::Float => number::write_shortest(out, cell.double() as f32),
        Type::Double => number::write_shortest(out, cell.double()),
        Type::Date => match cell.small().and_then(Date::from_days) {
            Some(date) => iso::write_date(out, date),
            None => out.put("**********"),
        },
        Type::Time(fraction) => match cell.small().and_then(Time::from_micros) {
            Some(time) => iso::write_time(out, time, fraction),
            None => out.put("********"),
        },
        Type::Timestamp(fraction) => match cell.small().and_then(Timestamp::from_micros) {
            Some(timestamp) => iso::write_timestamp(out, timestamp, fraction),
            None => out.put("*******************"),
        },
        Type::Char(_) | Type::VarChar(_) | Type::Binary(_) | Type::Null => {}
    }
}

/// Writes a number or a date as DataStage does when an expression uses it as text.
pub fn write_in_expression(out: &mut String, ty: Type, cell: Cell) {
    match ty {
        Type::Decimal(DecimalType { precision: Precision::Declared(precision), scale }) => {
            number::write_padded_decimal(out, cell.exact(), precision, scale);
        }
        Type::Double => number::write_general(out, cell.double(), 15),
        Type::Float => number::write_general(out, cell.double(), 7),
        _ => write(out, ty, cell),
    }
}

/// Any value as a message shows it: text in quotes, and NULL by name. `text` is what a text cell points to.
pub fn describe(ty: Type, cell: Cell, text: &str) -> String {
    let mut shown = String::new();
    match ty {
        _ if cell.is_null() => shown.push_str("NULL"),
        _ if ty.is_held_as_text() => shown = super::quoted(text),
        _ => write(&mut shown, ty, cell),
    }
    shown
}
