//! Excel workbooks.

mod cells;
mod package;
mod read;
mod write;

pub use package::Workbooks;
pub use read::open;
pub use write::create;

/// The day number that Excel gives 1970-01-01, in a workbook that counts from 1900.
const EPOCH_SERIAL: i64 = 25_569;
/// 1900-03-01. Before it, Excel counts a 29 February that never was.
const FIRST_TRUE_SERIAL: i64 = 61;
/// How many digits of a number Excel keeps when it is shown or edited.
const NUMBER_DIGITS: usize = 15;

/// The letters of the column with this index, from 0.
fn column_letters(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    if index < 26 { letter.into() } else { format!("{}{letter}", column_letters(index / 26 - 1)) }
}
