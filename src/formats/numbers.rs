//! Numbers as people and spreadsheets spell them, rewritten with a plain sign and point and no grouping.

/// A spreadsheet shows a whole number of this many digits rounded, as `1.23457E+11`, and saves what it shows.
const ROUNDED_DIGITS: usize = 12;
/// No exact type has so many digits.
const MAX_EXPONENT: u8 = 99;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unclear {
    Invalid,
    /// The exponent stands for digits that were probably not zeros.
    Rounded,
}

/// Points and commas group thousands only once the decimal `mark` is known to be the other; spaces and apostrophes
/// always may. An exponent is kept for a `floating` type, and worked into the digits for any other.
pub fn write_plain(out: &mut String, text: &str, mark: Option<char>, floating: bool) -> Result<(), Unclear> {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negative = text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(bracketed);
    let digits = negative.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let (digits, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
    let (whole, fraction) = digits.split_once(mark.unwrap_or('.')).unwrap_or((digits, ""));
    if !are_digits(fraction) || whole.is_empty() && fraction.is_empty() {
        return Err(Unclear::Invalid);
    }
    out.push_str(if negative.is_some() { "-" } else { "" });
    let start = out.len();
    write_ungrouped(out, whole, mark.is_some()).ok_or(Unclear::Invalid)?;
    if floating || exponent.is_empty() {
        out.extend([".", fraction, exponent]);
        return Ok(());
    }
    // `12E3` is more often a code than a number, but no program leaves out both the point and the exponent's sign.
    let is_scientific = digits.len() > whole.len() || exponent.contains(['+', '-']);
    let exponent = exponent[1..].parse::<i8>().ok().filter(|it| is_scientific && it.unsigned_abs() <= MAX_EXPONENT);
    let point = (out.len() - start) as isize + isize::from(exponent.ok_or(Unclear::Invalid)?);
    out.push_str(fraction);
    place_point(out, start, point)
}

/// Whether a number's one point stands where it would between thousands.
pub fn may_be_grouped(text: &str) -> bool {
    text.trim_matches(['+', '-', '−', '(', ')']).split_once('.').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && are_digits(whole)
            && are_digits(rest)
    })
}

fn write_ungrouped(out: &mut String, whole: &str, is_mark_known: bool) -> Option<()> {
    let groups =
        |it: char| matches!(it, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '’') || is_mark_known && ".,".contains(it);
    let separator = whole.chars().find(|&it| groups(it));
    whole.split(|it| Some(it) == separator).enumerate().try_for_each(|(index, group)| {
        let fits = if index > 0 { group.len() == 3 } else { (1..=3).contains(&group.len()) && !group.starts_with('0') };
        (are_digits(group) && (fits || separator.is_none())).then(|| out.push_str(group))
    })
}

/// Puts the point so many places into the digits that stand from `start` on, with any zeros that it takes.
fn place_point(out: &mut String, start: usize, point: isize) -> Result<(), Unclear> {
    let digits = out.len() - start;
    match usize::try_from(point) {
        Err(_) => out.insert_str(start, &format!("0.{}", "0".repeat(point.unsigned_abs()))),
        Ok(point) if point <= digits => out.insert(start + point, '.'),
        Ok(ROUNDED_DIGITS..) => return Err(Unclear::Rounded),
        Ok(point) => out.extend(std::iter::repeat_n('0', point - digits)),
    }
    Ok(())
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str, mark: Option<char>) -> Result<String, Unclear> {
        let mut out = String::new();
        write_plain(&mut out, text, mark, false).map(|()| out)
    }

    #[test]
    fn spellings_with_one_reading() {
        for text in ["−1234.5", "1234.5-", "(1234.5)", "-1 234.5", "-1'234.5", "-1.2345E+03", "-12345e-1"] {
            assert_eq!(plain(text, None).as_deref(), Ok("-1234.5"), "{text}");
        }
        assert_eq!(plain("1.234,5", Some(',')).as_deref(), Ok("1234.5"));
        assert_eq!(plain("1,5E+02", Some(',')).as_deref(), Ok("150"));
        assert_eq!(plain("2.5E-03", None).as_deref(), Ok("0.0025"));
        assert_eq!(plain("1.23456789012E+11", None).as_deref(), Ok("123456789012."));
    }

    #[test]
    fn spellings_in_doubt() {
        assert_eq!(plain("1.23457E+11", None), Err(Unclear::Rounded));
        for text in ["1,234", "12 34", "12E3", "1E", "E+1", "1E+999", "(-1)", "(1", "-", "1.2.3"] {
            assert_eq!(plain(text, None), Err(Unclear::Invalid), "{text}");
        }
    }
}
