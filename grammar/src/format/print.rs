//! Turns pieces into lines, in linear time: a group goes on one line if it fits there, along with
//! what follows it up to the next break, and otherwise takes all of its own breaks.

const LINE_WIDTH: usize = 120;
const INDENT_WIDTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Piece<'s> {
    Text(&'s str),
    /// Left out at the start of a line.
    Space,
    /// Spaces that align a column, unless the group is on one line.
    Padding(usize),
    /// This many line ends, unless the group is on one line.
    Break(usize),
    /// This many line ends, so no group round it is on one line.
    ForcedBreak(usize),
    Begin,
    End,
    Indent,
    Dedent,
}

impl Piece<'_> {
    /// The width on one line.
    pub fn width(&self) -> usize {
        match self {
            Piece::Text(text) => text.chars().count(),
            Piece::Space => 1,
            _ => 0,
        }
    }
}

pub(super) fn print(pieces: &[Piece], line_end: &str) -> String {
    let mut output = String::new();
    let mut room_needed = room_needed(pieces).into_iter();
    let (mut column, mut indent) = (0, 0);
    // White space waits for the text after it, so that no line ends in spaces.
    let (mut line_ends_due, mut spaces_due) = (1, 0);
    // How many of the open groups are on one line. They are always the innermost.
    let mut flat_groups = 0_usize;
    for (index, &piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Text(text) => {
                if line_ends_due > 0 {
                    output.extend(std::iter::repeat_n(line_end, if output.is_empty() { 0 } else { line_ends_due }));
                    (column, spaces_due) = (indent, indent);
                }
                output.extend(std::iter::repeat_n(' ', spaces_due));
                (line_ends_due, spaces_due) = (0, 0);
                output.push_str(text);
                column = match text.rsplit_once('\n') {
                    Some((_, last_line)) => last_line.chars().count(),
                    None => column + piece.width(),
                };
            }
            Piece::Padding(_) | Piece::Break(_) if flat_groups > 0 => {}
            Piece::Space => (column, spaces_due) = (column + 1, spaces_due + 1),
            Piece::Padding(width) => (column, spaces_due) = (column + width, spaces_due + width),
            Piece::Break(count) | Piece::ForcedBreak(count) => line_ends_due = line_ends_due.max(count),
            Piece::Begin => {
                let room = match line_ends_due {
                    0 => LINE_WIDTH.saturating_sub(column),
                    _ => LINE_WIDTH.saturating_sub(indent) + usize::from(starts_with_space(&pieces[index..])),
                };
                let fits = room_needed.next().flatten().is_some_and(|needed| needed <= room);
                flat_groups += usize::from(flat_groups > 0 || fits);
            }
            Piece::End => flat_groups = flat_groups.saturating_sub(1),
            Piece::Indent => indent += INDENT_WIDTH,
            Piece::Dedent => indent -= INDENT_WIDTH,
        }
    }
    if !output.is_empty() {
        output.push_str(line_end);
    }
    output
}

fn starts_with_space(pieces: &[Piece]) -> bool {
    pieces.iter().find(|piece| piece.width() > 0) == Some(&Piece::Space)
}

/// For each group in order, the width from its start to the first break after its end; or nothing
/// if it cannot be on one line.
fn room_needed(pieces: &[Piece]) -> Vec<Option<usize>> {
    let mut needs = Vec::new();
    let mut open = Vec::new();
    // The pieces are read backwards, and widths are measured from their end.
    let (mut position, mut next_break, mut forced_breaks) = (0, 0, 0);
    for piece in pieces.iter().rev() {
        match piece {
            Piece::Break(_) => next_break = position,
            Piece::ForcedBreak(_) => (next_break, forced_breaks) = (position, forced_breaks + 1),
            Piece::Text(text) if text.contains('\n') => (next_break, forced_breaks) = (position, forced_breaks + 1),
            // A remark at the end of a line is no reason to break the line.
            Piece::Text(text) if text.starts_with("//") => {}
            Piece::End => open.push((next_break, forced_breaks)),
            Piece::Begin => {
                let unforced = open.pop().filter(|&(_, forced_at_end)| forced_at_end == forced_breaks);
                needs.push(unforced.map(|(reach, _)| position - reach));
            }
            _ => position += piece.width(),
        }
    }
    needs.reverse();
    needs
}
