//! One spelling for each value, so that DataStage's files and xfm's can be compared as text.

use std::io::Write;

/// Padding goes, and a number loses its needless zeros. Bare digits keep theirs, since `00501` may be a postcode.
#[inline]
pub fn write(cell: &str, out: &mut Vec<u8>) {
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\r' | 0);
    let start = cell.as_bytes().iter().take_while(is_padding).count();
    let text = &cell[start..cell.len() - cell.as_bytes()[start..].iter().rev().take_while(is_padding).count()];
    match text.as_bytes().first() {
        Some(b'0'..=b'9' | b'.' | b'-' | b'+') => write_figure(text, cell.starts_with(' '), out),
        _ => write_text(text, out),
    }
}

/// A line break inside a cell changes with the file's line ends.
#[inline]
fn write_text(text: &str, out: &mut Vec<u8>) {
    match text.bytes().any(|byte| byte == b'\r') {
        true => out.extend_from_slice(text.replace("\r\n", "\n").as_bytes()),
        false => out.extend_from_slice(text.as_bytes()),
    }
}

/// DataStage leaves a space for the sign of a padded number.
fn write_figure(text: &str, follows_space: bool, out: &mut Vec<u8>) {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, rest) = split_digits(unsigned);
    let (decimals, exponent) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let has_point = rest.starts_with('.');
    match exponent.as_bytes() {
        _ if whole.is_empty() && decimals.is_empty() => write_text(text, out),
        [] if has_point || follows_space || unsigned.len() < text.len() => {
            let (whole, decimals) = (whole.trim_start_matches('0'), decimals.trim_end_matches('0'));
            let sign = if text.starts_with('-') && whole.len() + decimals.len() > 0 { "-" } else { "" };
            let (zero, point) = (if whole.is_empty() { "0" } else { "" }, if decimals.is_empty() { "" } else { "." });
            [sign, zero, whole, point, decimals].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        }
        [b'e' | b'E', next, ..] if has_point || matches!(next, b'-' | b'+') => {
            let is_zero = whole.bytes().chain(decimals.bytes()).all(|digit| digit == b'0');
            // DataStage writes a Float with 8 decimals and a Double with 17, and xfm the fewest that read back.
            let _ = match (text.parse::<f64>(), text.parse::<f32>()) {
                (Ok(_), _) if is_zero => write!(out, "0"),
                (_, Ok(single)) if decimals.len() == 8 && single.is_normal() && spells(single, text) => {
                    write!(out, "{single}")
                }
                (Ok(double), _) if double.is_normal() => write!(out, "{double}"),
                _ => write!(out, "{text}"),
            };
        }
        [b'-' | b':', ..] => write_text(without_zero_fraction(text), out),
        [] => out.extend_from_slice(text.as_bytes()),
        _ => write_text(text, out),
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Whether the text is all that a Float can say of itself, so that no digit is lost by taking it for one.
fn spells(single: f32, text: &str) -> bool {
    format!("{single:.8e}").parse::<f64>() == text.parse()
}

/// A time or timestamp without the zeros that end its fraction of a second.
fn without_zero_fraction(text: &str) -> &str {
    let before_digits = text.trim_end_matches(|last: char| last.is_ascii_digit());
    match before_digits.as_bytes() {
        [.., b':', _, _, b':', _, _, b'.'] => text.trim_end_matches('0').trim_end_matches('.'),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    fn value(cell: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        super::write(cell, &mut bytes);
        bytes
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (datastage, xfm) in [
            (" 02450.00", "2450"),
            (" 7782.", "7782"),
            ("-0012.50", "-12.5"),
            ("-000.00", "0"),
            (" 00042", "42"),
            (" .50", "0.50"),
            ("Ann\0\0 ", "Ann"),
            (" 1.00000000000000006E-01", "0.1"),
            (" 1.00000001E-01", "0.1"),
            (" 0.00000000E+00", "0"),
            ("2.5e+07", "25000000"),
            ("2024-01-31 09:05:00.000000", "2024-01-31 09:05:00"),
            ("09:05:10.500", "09:05:10.5"),
            ("  \0", ""),
            ("1 Main St\r\nYork\r", "1 Main St\nYork"),
        ] {
            assert_eq!(value(datastage), value(xfm), "{datastage:?}");
        }
    }

    #[test]
    fn different_values_stay_different() {
        for (one, other) in [
            ("00501", "501"),
            ("1E5", "100000"),
            ("10", "1"),
            ("", "0"),
            (".", "0"),
            ("-1.0", "1.0"),
            ("ann", "Ann"),
            ("1.2.0", "1.2"),
            ("1.0e-999", "0"),
            ("1.23456789E+08", "1.23456788E+08"),
            ("12345678901234567890.01", "12345678901234567890.02"),
        ] {
            assert_ne!(value(one), value(other), "{one:?}");
        }
    }
}
