//! Rows in the text form of `COPY`.
//!
//! The server would round a value to fit its column, so each is first converted as a declared column's is, or refused.

use tokio_postgres::Column as ServerColumn;
use tokio_postgres::types::Type as ServerType;

use super::types::type_of;
use crate::flow::Failure;
use crate::formats::table::datum::{Buffers, Datum, DatumReader};
use crate::formats::table::sink::{Encoder, Written};
use crate::formats::table::sql::Load;
use crate::options::Options;
use crate::rows::Block;
use crate::value::spell::{self, Ascii};
use crate::value::{Cell, Column, Conversion, Fault, Type};

pub struct CopyText {
    load: std::sync::Arc<Load>,
    fits: Vec<Fit>,
}

/// What makes a value fit its column of the table.
struct Fit {
    reader: Option<DatumReader>,
    /// How many decimals of a second a column of times keeps.
    decimals: Option<u32>,
}

impl CopyText {
    /// `table` has the server's column for each that is written.
    pub fn new(load: std::sync::Arc<Load>, table: &[ServerColumn]) -> Result<Self, Failure> {
        let fits = load
            .columns
            .iter()
            .zip(table)
            .map(|(written, column)| Fit::new(written, column))
            .collect::<Result<_, _>>()?;
        Ok(Self { load, fits })
    }
}

impl Fit {
    fn new(written: &Written, column: &ServerColumn) -> Result<Self, Failure> {
        let from = written.column.ty;
        let changes = |&to: &Type| match to {
            // The server reads more of these than xfm does: a zone, `t`, `yes`.
            _ if from.is_text() && [ServerType::TIMESTAMPTZ, ServerType::BOOL].contains(column.type_()) => false,
            Type::Binary(_) => !matches!(from, Type::Binary(_)),
            _ => !Conversion::new(from, to).is_some_and(|conversion| conversion.changes_nothing()),
        };
        let reader =
            |to| DatumReader::new(&Column::new(column.name(), to), from, &Options::default(), &Options::default());
        let is_time = matches!(type_of(column), Some(Type::Time(_) | Type::Timestamp(_)));
        Ok(Self {
            reader: type_of(column).filter(changes).map(reader).transpose()?.map(DatumReader::strict),
            decimals: is_time.then(|| u32::try_from(column.type_modifier()).map_or(6, |decimals| decimals.min(6))),
        })
    }

    #[inline]
    fn would_round(&self, ty: Type, cell: Cell, text: &str) -> bool {
        self.decimals.is_some_and(|decimals| match text.rsplit_once('.') {
            Some((_, fraction)) => {
                fraction.bytes().take_while(u8::is_ascii_digit).skip(decimals as usize).any(|digit| digit != b'0')
            }
            None => !ty.is_text() && cell.int() % 10_i64.pow(6 - decimals) != 0,
        })
    }

    #[inline]
    fn write(
        &self,
        out: &mut Vec<u8>,
        mut ty: Type,
        mut cell: Cell,
        text: &str,
        buffers: &mut Buffers,
    ) -> Result<(), Fault> {
        let mut text = text;
        if let Some(reader) = &self.reader {
            buffers.text.clear();
            cell =
                reader.read(if ty.is_held_as_text() { Datum::Text(text) } else { Datum::Typed(ty, cell) }, buffers)?;
            (ty, text) = (reader.column().ty, &buffers.text);
        }
        match ty {
            _ if cell.is_null() => out.put(r"\N"),
            Type::Binary(_) => out.extend([r"\\x", text].into_iter().flat_map(str::bytes)),
            _ if self.would_round(ty, cell, text) => {
                let shown = spell::describe(ty, cell, text);
                return Err(Fault::invalid(format!("{shown} has more decimals than the table's column holds")));
            }
            _ if ty.is_text() => escape(out, text)?,
            _ => spell::write(out, ty, cell),
        }
        Ok(())
    }
}

fn escape(out: &mut Vec<u8>, text: &str) -> Result<(), Fault> {
    let mut rest = text.as_bytes();
    while let Some(at) = rest.iter().position(|&byte| byte < b' ' || byte == b'\\') {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            0 => return Err(Fault::invalid("PostgreSQL cannot hold text with the character NUL in it")),
            b'\\' => out.put(r"\\"),
            b'\n' => out.put(r"\n"),
            b'\r' => out.put(r"\r"),
            b'\t' => out.put(r"\t"),
            other => out.push(other),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    Ok(())
}

impl Encoder for CopyText {
    fn encode(&self, block: Block<'_>, out: &mut Vec<u8>) -> Result<(), Failure> {
        let mut buffers = Buffers::default();
        for row in block.rows() {
            self.load.check_key(row)?;
            for (written, fit) in self.load.columns.iter().zip(&self.fits) {
                let ty = written.column.ty;
                match written.value(row)? {
                    Some(cell) => {
                        let text = if ty.is_held_as_text() { block.text(cell) } else { "" };
                        fit.write(out, ty, cell, text, &mut buffers).map_err(|fault| {
                            written.refuse(row, format!("cannot write {}: {}", self.load.name, fault.message()))
                        })?;
                    }
                    None => out.put(r"\N"),
                }
                out.push(b'\t');
            }
            out.pop();
            out.push(b'\n');
        }
        Ok(())
    }
}
