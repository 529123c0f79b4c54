//! Byte offsets, and the protocol's positions: lines that end in LF, CRLF or CR, and columns in UTF-16 units.

use line_index::{LineIndex, TextSize, WideEncoding};
use lsp_types::Position;

pub struct Lines(LineIndex);

impl Lines {
    pub fn new(text: &str) -> Self {
        // The index knows only LF, so each line end becomes one that ends in LF and is as long.
        match text.contains('\r') {
            true => Self(LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n"))),
            false => Self(LineIndex::new(text)),
        }
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let place = self.0.line_col(TextSize::new(text.floor_char_boundary(offset) as u32));
        Position::new(place.line, self.0.to_wide(WideEncoding::Utf16, place).map_or(place.col, |wide| wide.col))
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, text: &str, position: Position) -> usize {
        let Some(line) = self.0.line(position.line) else { return text.len() };
        let (content, mut units) = (text[line].trim_end_matches(['\r', '\n']), 0);
        let reached = content.char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > position.character as usize
        });
        usize::from(line.start()) + reached.map_or(content.len(), |(offset, _)| offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_counts_and_columns_are_utf16_units() {
        let text = "a\r\né😀b\rc\nd";
        let lines = Lines::new(text);
        for (letter, position) in [('b', (1, 3)), ('c', (2, 0)), ('d', (3, 0))] {
            let (offset, position) = (text.find(letter).unwrap(), Position::new(position.0, position.1));
            assert_eq!((lines.position(text, offset), lines.offset(text, position)), (position, offset));
        }
        let clamped = [(0, 9), (1, 2), (9, 0)].map(|(line, column)| lines.offset(text, Position::new(line, column)));
        assert_eq!(clamped, [1, text.find('😀').unwrap(), text.len()]);
    }
}
