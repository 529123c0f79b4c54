//! Rows in the text form of `COPY`.

use tokio_postgres::Column as ServerColumn;

use super::fit::Fit;
use crate::flow::Failure;
use crate::formats::table::datum::Buffers;
use crate::formats::table::sink::{Encoder, Written};
use crate::formats::table::sql::Load;
use crate::rows::Block;
use crate::value::spell::{self, Ascii};
use crate::value::{Cell, Fault, Type};

pub struct CopyText {
    load: std::sync::Arc<Load>,
    fits: Vec<Fit>,
}

impl CopyText {
    /// `table` has the server's column for each that is written, and `no_money` is how it writes 0 as money.
    pub fn new(load: std::sync::Arc<Load>, table: &[ServerColumn], no_money: &str) -> Result<Self, Failure> {
        let fit = |(written, column): (&Written, &ServerColumn)| {
            Fit::new(written.column.ty, column.type_(), column.type_modifier(), no_money).ok_or_else(|| {
                let why = format!("its column `{}` could round or cut a value without a word", column.name());
                load.cannot(why).help("load the values into a text column, and cast them in SQL")
            })
        };
        let fits = load.columns.iter().zip(table).map(fit).collect::<Result<_, _>>()?;
        Ok(Self { load, fits })
    }
}

#[inline]
fn write(out: &mut Vec<u8>, (ty, cell, text): (Type, Cell, &str)) -> Result<(), Fault> {
    match ty {
        _ if cell.is_null() => out.put(r"\N"),
        Type::Binary(_) => out.extend([r"\\x", text].into_iter().flat_map(str::bytes)),
        _ if ty.is_text() => escape(out, text)?,
        _ => spell::write(out, ty, cell),
    }
    Ok(())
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
                        fit.apply(ty, cell, text, &mut buffers).and_then(|value| write(out, value)).map_err(
                            |fault| {
                                let message = format!("cannot write {}: {}", self.load.name, fault.message());
                                written
                                    .refuse(row, message)
                                    .help("change the value in the job, or the column in the table")
                            },
                        )?;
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
