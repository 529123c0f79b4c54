//! The instructions that write to a buffer: joining and keeping text, converting, and writing a row.

use std::mem::take;

use super::machine::State;
use super::{Converter, Emitter, Program, Reg};
use crate::functions::{Texts, split_buffers};
use crate::rows::{BlockBuffer, OWN_TEXT, SHARED_TEXT};
use crate::value::excerpt::SLACK;
use crate::value::{Cell, Converted, Fault, FaultKind};

/// Keeps every offset in a block's text within 32 bits, with room to spare.
const MAX_BLOCK_TEXT: usize = 1 << 30;

/// Whether `cell` is the start of one of a variable's two buffers.
fn heads_own_buffer(cell: Cell, buffer: u32) -> bool {
    cell.text().start == 0 && cell.text().buffer.wrapping_sub(buffer) < 2
}

/// The one of a variable's two buffers that its value is not in.
fn spare_buffer(value: Cell, buffer: u32) -> u32 {
    buffer + u32::from(value.text().buffer == buffer)
}

/// The size of the parts together, unless one is NULL.
#[inline(always)]
fn joined_size(registers: &[Cell], parts: &[Reg]) -> Option<usize> {
    let cells = parts.iter().map(|&part| registers[part]);
    let (size, null) = cells.fold((0, false), |(size, null), it| (size + it.text().len as usize, null | it.is_null()));
    (!null).then_some(size)
}

impl State {
    /// Runs `write` on the first `kept` bytes of a variable's buffer, while all the others can be read.
    #[inline(always)]
    fn extending(
        &mut self,
        buffer: u32,
        kept: usize,
        input: &[&str; 2],
        write: impl FnOnce(Texts<'_>, &mut String),
    ) -> Cell {
        let mut out = take(&mut self.workspace.buffers[buffer as usize]);
        out.truncate(kept);
        write(self.texts(input), &mut out);
        let cell = Cell::from_text(buffer, 0..out.len());
        self.copied += out.len() - kept;
        out.push_str(SLACK);
        // What it replaces is the empty string that `take` left.
        std::mem::forget(std::mem::replace(&mut self.workspace.buffers[buffer as usize], out));
        cell
    }

    #[inline(never)]
    pub(super) fn keep(&mut self, old: Cell, new: Cell, buffer: u32, input: &[&str; 2]) -> Cell {
        if new.is_null() || new.text().buffer == Program::CONSTANTS || heads_own_buffer(new, buffer) {
            return new;
        }
        self.extending(spare_buffer(old, buffer), 0, input, |texts, out| texts.excerpt(new).append_to(out))
    }

    #[inline(never)]
    pub(super) fn concat(
        &mut self,
        registers: &[Cell],
        parts: &[Reg],
        buffer: u32,
        input: &[&str; 2],
    ) -> Result<Cell, Fault> {
        let Some(size) = joined_size(registers, parts) else { return Ok(Cell::NULL) };
        Fault::check_text_size(size)?;
        let (texts, out) = split_buffers(&mut self.workspace.buffers, buffer, input);
        for &part in parts {
            texts.excerpt(registers[part]).append_to(out);
        }
        out.push_str(SLACK);
        Ok(Cell::from_text(buffer, 0..size))
    }

    #[inline(never)]
    pub(super) fn append(
        &mut self,
        value: Cell,
        registers: &[Cell],
        parts: &[Reg],
        buffer: u32,
        input: &[&str; 2],
    ) -> Result<Cell, Fault> {
        let Some(added) = joined_size(registers, parts).filter(|_| !value.is_null()) else { return Ok(Cell::NULL) };
        let (size, in_place) = (value.text().len as usize, heads_own_buffer(value, buffer));
        Fault::check_text_size(size + added)?;
        let (buffer, kept) = if in_place { (value.text().buffer, size) } else { (spare_buffer(value, buffer), 0) };
        Ok(self.extending(buffer, kept, input, |texts, out| {
            if !in_place {
                texts.excerpt(value).append_to(out);
            }
            for cell in parts.iter().map(|&part| registers[part]) {
                if cell.text().buffer == buffer {
                    out.extend_from_within(cell.text().range());
                } else {
                    texts.excerpt(cell).append_to(out);
                }
            }
        }))
    }

    #[inline(never)]
    pub(super) fn convert(&mut self, converter: &Converter, cell: Cell, input: &[&str; 2]) -> Result<Cell, Fault> {
        self.converting(converter, cell, input, |text, out| converter.conversion.apply(cell, text, out))
    }

    /// Gives `convert` the text of `cell` and the converter's buffer, and makes a cell of what it returns.
    #[inline(always)]
    pub(super) fn converting<E>(
        &mut self,
        converter: &Converter,
        cell: Cell,
        input: &[&str; 2],
        convert: impl FnOnce(&str, &mut String) -> Result<Converted, E>,
    ) -> Result<Cell, E> {
        let (texts, out) = split_buffers(&mut self.workspace.buffers, converter.buffer, input);
        let text = if converter.conversion.from.is_held_as_text() { texts.get(cell) } else { "" };
        Ok(match convert(text, out)? {
            Converted::Cell(cell) => cell,
            Converted::Built => {
                out.push_str(SLACK);
                Cell::from_text(converter.buffer, 0..out.len() - SLACK.len())
            }
        })
    }

    /// Text that the source holds outlives the row, and any other is copied.
    #[inline(never)]
    pub(super) fn emit(
        &mut self,
        emitter: &Emitter,
        registers: &[Cell],
        input: &[&str; 2],
        link: &mut BlockBuffer,
    ) -> Result<(), Fault> {
        let (start, text_before) = (link.cells.len(), link.text.len());
        link.cells.extend(emitter.cells.iter().map(|&register| registers[register]));
        let (row, texts) = (&mut link.cells[start..], self.texts(input));
        for &position in &emitter.texts {
            let cell = &mut row[position];
            if cell.text().buffer != SHARED_TEXT {
                let at = link.text.len();
                if at > MAX_BLOCK_TEXT {
                    link.cells.truncate(start);
                    return Err(Fault::new(FaultKind::Fatal, "one row's text is past the limit of 1 GiB"));
                }
                texts.excerpt(*cell).append_to(&mut link.text);
                *cell = Cell::from_text(OWN_TEXT, at..link.text.len());
            }
        }
        let copied = link.text.len() - text_before;
        self.room -= (size_of_val(row) + copied) as isize;
        self.copied += copied;
        self.accounted = true;
        Ok(())
    }
}
