//! The formats of `Fmt`, `[width][fill]justification[edit][mask]`, and the number codes that share their parts.

use super::Scanner;
use super::edit::{DECIMAL_SIGNS, Edit, MASK_SIGNS};
use crate::functions::kinds::Prepare;
use crate::functions::text::layout::Measure;
use crate::functions::text::{append, append_repeated};
use crate::value::{Fault, quoted};

const TEXT_MARK: &str = "\u{FB}";

pub struct Format {
    width: Option<usize>,
    fill: char,
    justification: Justification,
    has_exponent: bool,
    edit: Edit,
    mask: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq)]
enum Justification {
    Left,
    Right,
    /// Left, and broken at spaces.
    Words,
    /// Right, with the fill after the currency sign, and never broken.
    Amount,
}

enum Slot {
    Places { count: usize, fill: char },
    Literal(char),
}

/// Each word, and whether it asks for an exponent.
const JUSTIFICATIONS: &[(&str, (Justification, bool))] = &[
    ("L", (Justification::Left, false)),
    ("U", (Justification::Left, false)),
    ("R", (Justification::Right, false)),
    ("T", (Justification::Words, false)),
    ("QL", (Justification::Left, true)),
    ("QR", (Justification::Right, true)),
    ("Q", (Justification::Right, true)),
];

impl Prepare for Format {
    fn prepare(text: &str) -> Result<Self, Fault> {
        let unreadable = || Fault::invalid(format!("{} is not a format like \"10R2\" or \"L##-##\"", quoted(text)));
        Self::parse(Scanner(text)).ok_or_else(unreadable)
    }
}

fn parse_fill(scanner: &mut Scanner<'_>) -> Option<char> {
    if let Some(fill) = scanner.quoted() {
        return fill.chars().next();
    }
    let justifies = |text| Scanner(text).choose(JUSTIFICATIONS).is_some();
    let text = scanner.0;
    scanner.character_if(|fill| !justifies(text) && justifies(&text[fill.len_utf8()..]))
}

/// `None` for a mask with no place in it, which would lose the text.
fn parse_mask(Scanner(mask): Scanner<'_>, fill: char) -> Option<Vec<Slot>> {
    let is_enclosed = |inside: &&str| inside.chars().find(|&character| "()".contains(character)) != Some(')');
    let inside = mask.strip_prefix('(').and_then(|mask| mask.strip_suffix(')')).filter(is_enclosed);
    let mut scanner = Scanner(inside.unwrap_or(mask));
    let slot = || match scanner.choose(&[("#", fill), ("%", '0'), ("*", '*')]) {
        Some(fill) => Some(Slot::Places { count: scanner.number().unwrap_or(1), fill }),
        None => {
            scanner.take("\\");
            scanner.character_if(|_| true).map(Slot::Literal)
        }
    };
    let mut mask = Vec::new();
    for slot in std::iter::from_fn(slot) {
        // Joined, so that a wide character can take two places.
        match (mask.last_mut(), slot) {
            (Some(Slot::Places { count, fill }), Slot::Places { count: more, fill: same }) if *fill == same => {
                *count = more.saturating_add(*count);
            }
            (_, slot) => mask.push(slot),
        }
    }
    (mask.is_empty() || mask.iter().any(|slot| slot.places() > 0)).then_some(mask)
}

impl Slot {
    fn places(&self) -> usize {
        if let Self::Places { count, .. } = self { *count } else { 0 }
    }
}

fn pad(out: &mut String, fill: char, count: usize) -> Result<(), Fault> {
    append_repeated(out, fill.encode_utf8(&mut [0; 4]), count)
}

impl Format {
    fn parse(mut scanner: Scanner<'_>) -> Option<Self> {
        let (width, fill) = (scanner.number().filter(|&width| width > 0), parse_fill(&mut scanner).unwrap_or(' '));
        let (justification, has_exponent) = scanner.choose(JUSTIFICATIONS).unwrap_or((Justification::Left, false));
        let edit = Edit::of_format(&mut scanner);
        Some(Self { width, fill, justification, has_exponent, edit, mask: parse_mask(scanner, fill)? })
    }

    /// Reads what follows the `M` of `MD`, `ML` or `MR`.
    pub fn parse_code(mut scanner: Scanner<'_>) -> Option<Self> {
        let justification =
            scanner.choose(&[("D", Justification::Amount), ("L", Justification::Left), ("R", Justification::Right)])?;
        let is_masked = justification != Justification::Amount;
        let edit = Edit::of_code(&mut scanner, if is_masked { MASK_SIGNS } else { DECIMAL_SIGNS });
        let format = Self { width: None, fill: ' ', justification, has_exponent: false, edit, mask: Vec::new() };
        if is_masked {
            return Some(Self { mask: parse_mask(scanner, ' ')?, ..format });
        }
        let width = scanner.number();
        let fill = width.and_then(|_| scanner.character_if(|_| true)).unwrap_or(' ');
        scanner.finish(Self { width, fill, ..format })
    }

    /// `out` must be empty.
    pub fn write(&self, text: &str, measure: Measure, work: &mut String, out: &mut String) -> Result<(), Fault> {
        work.clear();
        let edited =
            if self.has_exponent { self.edit.write_with_exponent(text, work) } else { self.edit.write(text, work) };
        let mut text = edited.map_or(text, |()| work);
        if !self.mask.is_empty() {
            self.write_masked(text, measure, out)?;
            if self.width.is_none() {
                return Ok(());
            }
            work.clone_from(out);
            out.clear();
            text = work;
        }
        match self.width {
            Some(width) if self.justification == Justification::Amount => {
                let signs = self.edit.currency().and_then(|sign| text.find(sign)).map_or(0, |place| place + 1);
                out.push_str(&text[..signs]);
                pad(out, self.fill, width.saturating_sub(text.len()))?;
                append(out, &text[signs..])
            }
            Some(width) => self.write_justified(text, width, measure, out),
            None => append(out, text),
        }
    }

    /// Writes the whole number that a displayed amount stands for.
    pub fn read(&self, text: &str, work: &mut String, out: &mut String) -> Option<()> {
        self.edit.read(text, self.fill, work, out)
    }

    fn write_masked(&self, mut text: &str, measure: Measure, out: &mut String) -> Result<(), Fault> {
        let mut unused = 0;
        if self.justification == Justification::Right {
            let places = self.mask.iter().map(Slot::places).fold(0, usize::saturating_add);
            text = &text[text.len() - measure.fitting(text.chars().rev(), places)..];
            unused = places - measure.of(text);
        }
        for slot in &self.mask {
            match *slot {
                Slot::Literal(character) => out.push(character),
                Slot::Places { count, fill } => {
                    let leading = unused.min(count);
                    let part;
                    (part, text) = text.split_at(measure.fitting(text.chars(), count - leading));
                    unused -= leading;
                    pad(out, fill, leading)?;
                    out.push_str(part);
                    pad(out, fill, count - leading - measure.of(part))?;
                }
            }
        }
        Ok(())
    }

    fn write_justified(&self, text: &str, width: usize, measure: Measure, out: &mut String) -> Result<(), Fault> {
        let is_right = self.justification == Justification::Right;
        for piece in measure.pieces(text, width, self.justification == Justification::Words) {
            let spare = width.saturating_sub(measure.of(piece));
            out.push_str(if out.is_empty() { "" } else { TEXT_MARK });
            pad(out, self.fill, if is_right { spare } else { 0 })?;
            out.push_str(piece);
            pad(out, self.fill, if is_right { 0 } else { spare })?;
        }
        Ok(())
    }
}
