//! Lines up text for a terminal.

use unicode_width::UnicodeWidthStr;

use crate::value::write_visibly;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// A line for each row, with two spaces between columns. A column that is empty throughout takes no room.
pub fn aligned(rows: &[Vec<String>], sides: &[Align]) -> String {
    let visible = |cell: &String| {
        let mut shown = String::new();
        write_visibly(&mut shown, cell.chars());
        shown
    };
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(visible).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..sides.len()).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let mut line = String::new();
        for ((cell, side), width) in row.iter().zip(sides).zip(&widths).filter(|(_, width)| **width > 0) {
            let padding = " ".repeat(width - cell.width());
            line.extend(if *side == Align::Left { [cell, &padding, "  "] } else { [&padding, cell, "  "] });
        }
        text.extend([line.trim_end(), "\n"]);
    }
    text
}
