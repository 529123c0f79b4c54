//! The instructions that write to a buffer: joining and keeping text, converting, calling, and writing a row.

use std::mem::take;

use super::machine::State;
use super::{CallSite, Converter, Emitter, Program, Reg};
use crate::functions::{Call, Texts};
use crate::rows::{BlockBuffer, SHARED_TEXT};
use crate::value::{Cell, Converted, Fault, FaultKind};

/// Keeps every offset in a block's text within 32 bits, with room to spare.
const MAX_BLOCK_TEXT: usize = 1 << 30;

/// Compares slices of one length. Codes and flags are too short to be worth a call.
#[inline(always)]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    match left.len() {
        0 => true,
        len @ 1..4 => (left[0] == right[0]) & (left[len / 2] == right[len / 2]) & (left[len - 1] == right[len - 1]),
        _ => left == right,
    }
}

/// Whether `cell` is the start of one of a variable's two buffers.
fn heads_own_buffer(cell: Cell, buffer: u32) -> bool {
    cell.text().start == 0 && cell.text().buffer.wrapping_sub(buffer) < 2
}

/// The one of a variable's two buffers that its value is not in.
fn spare_buffer(value: Cell, buffer: u32) -> u32 {
    buffer + u32::from(value.text().buffer == buffer)
}

impl State {
    /// Runs `write` on an emptied buffer, while the others can be read.
    #[inline(always)]
    pub(super) fn writing<T>(
        &mut self,
        buffer: u32,
        input: [&str; 2],
        write: impl FnOnce(Texts<'_>, &mut String) -> T,
    ) -> T {
        self.extending(buffer, 0, input, write)
    }

    #[inline(always)]
    fn extending<T>(
        &mut self,
        buffer: u32,
        kept: usize,
        input: [&str; 2],
        write: impl FnOnce(Texts<'_>, &mut String) -> T,
    ) -> T {
        let mut out = take(&mut self.buffers[buffer as usize]);
        out.truncate(kept);
        let result = write(self.texts(input), &mut out);
        // What it replaces is the empty string that `take` left.
        std::mem::forget(std::mem::replace(&mut self.buffers[buffer as usize], out));
        result
    }

    pub(super) fn keep(&mut self, old: Cell, new: Cell, buffer: u32, input: [&str; 2]) -> Cell {
        if new.is_null() || new.text().buffer == Program::CONSTANTS || heads_own_buffer(new, buffer) {
            return new;
        }
        let spare = spare_buffer(old, buffer);
        self.writing(spare, input, |texts, out| out.push_str(texts.get(new)));
        Cell::from_text(spare, 0..new.text().len as usize)
    }

    pub(super) fn concat(
        &mut self,
        registers: &[Cell],
        parts: &[Reg],
        buffer: u32,
        input: [&str; 2],
    ) -> Result<Cell, Fault> {
        self.join(Cell::EMPTY_TEXT, registers, parts, buffer, input)
    }

    pub(super) fn append(
        &mut self,
        value: Cell,
        registers: &[Cell],
        parts: &[Reg],
        buffer: u32,
        input: [&str; 2],
    ) -> Result<Cell, Fault> {
        let buffer = if heads_own_buffer(value, buffer) { value.text().buffer } else { spare_buffer(value, buffer) };
        self.join(value, registers, parts, buffer, input)
    }

    /// Writes `first` and the parts to `buffer`, where `first` may already be.
    #[inline(always)]
    fn join(
        &mut self,
        first: Cell,
        registers: &[Cell],
        parts: &[Reg],
        buffer: u32,
        input: [&str; 2],
    ) -> Result<Cell, Fault> {
        let (mut len, mut null) = (first.text().len as usize, first.is_null());
        for &part in parts {
            (len, null) = (len + registers[part].text().len as usize, null | registers[part].is_null());
        }
        if null {
            return Ok(Cell::NULL);
        }
        Fault::check_text_size(len)?;
        let in_place = first.text().buffer == buffer;
        self.extending(buffer, if in_place { first.text().len as usize } else { 0 }, input, |texts, out| {
            if !in_place && first.text().len > 0 {
                out.push_str(texts.get(first));
            }
            for cell in parts.iter().map(|&part| registers[part]) {
                if cell.text().buffer == buffer {
                    out.extend_from_within(cell.text().range())
                } else {
                    out.push_str(texts.get(cell))
                }
            }
        });
        Ok(Cell::from_text(buffer, 0..len))
    }

    #[inline(never)]
    pub(super) fn convert(&mut self, converter: &Converter, cell: Cell, input: [&str; 2]) -> Result<Cell, Fault> {
        if cell.is_null() {
            return Ok(cell);
        }
        self.converting(converter, cell, input, |text, out| converter.conversion.apply(cell, text, out))
    }

    /// Gives `convert` the text of `cell` and the converter's buffer, and makes a cell of what it returns.
    #[inline(always)]
    pub(super) fn converting<E>(
        &mut self,
        converter: &Converter,
        cell: Cell,
        input: [&str; 2],
        convert: impl FnOnce(&str, &mut String) -> Result<Converted, E>,
    ) -> Result<Cell, E> {
        self.writing(converter.buffer, input, |texts, out| {
            let text = if converter.conversion.from.is_held_as_text() { texts.get(cell) } else { "" };
            Ok(match convert(text, out)? {
                Converted::Cell(cell) => cell,
                Converted::Built => Cell::from_text(converter.buffer, 0..out.len()),
            })
        })
    }

    #[inline(always)]
    pub(super) fn call(
        &mut self,
        site: &CallSite,
        index: usize,
        registers: &[Cell],
        input: [&str; 2],
    ) -> Result<Cell, Fault> {
        let mut out = take(&mut self.buffers[site.buffer as usize]);
        out.clear();
        let result = (site.native.call)(&mut Call {
            registers,
            texts: Texts { input, buffers: &self.buffers },
            arguments: &site.arguments,
            constant: site.constant,
            epoch: if site.steady { registers[Reg::IN_ROW_NUM].int() as u64 } else { 0 },
            result: site.result,
            out: &mut out,
            out_buffer: site.buffer,
            memos: &mut self.memos[index],
            environment: &mut self.environment,
        });
        std::mem::forget(std::mem::replace(&mut self.buffers[site.buffer as usize], out));
        result
    }

    /// Text that the source holds outlives the row, and any other is copied.
    #[inline(always)]
    pub(super) fn emit(
        &mut self,
        emitter: &Emitter,
        registers: &[Cell],
        input: [&str; 2],
        link: &mut BlockBuffer,
    ) -> Result<(), Fault> {
        let start = link.cells.len();
        link.cells.extend(emitter.cells.iter().map(|&register| registers[register]));
        self.room -= size_of::<Cell>() as isize * emitter.cells.len() as isize;
        self.accounted = true;
        for &position in &emitter.texts {
            let cell = link.cells[start + position];
            if cell.text().buffer != SHARED_TEXT {
                if link.text.len() > MAX_BLOCK_TEXT {
                    link.cells.truncate(start);
                    return Err(Fault::new(FaultKind::Fatal, "one row's text is past the limit of 1 GiB"));
                }
                self.room -= cell.text().len as isize;
                link.cells[start + position] = link.keep(self.texts(input).get(cell));
            }
        }
        Ok(())
    }
}
