//! One spelling for each value, so that DataStage's files and xfm's can be compared as text.

use std::borrow::Cow;

/// Padding goes, and a number loses its needless zeros. Bare digits keep theirs, since `00501` may be a postcode.
pub fn value(cell: &str) -> Cow<'_, str> {
    let text = cell.trim_matches([' ', '\0']);
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return text.into();
    }
    let (mantissa, exponent) =
        unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(left, right)| (left, Some(right)));
    let (whole, fraction) = mantissa.split_once('.').map_or((mantissa, None), |(left, right)| (left, Some(right)));
    let decimals = fraction.unwrap_or_default();
    if !is_digits(whole) || !is_digits(decimals) || whole.len() + decimals.len() == 0 {
        return without_zero_fraction(text).into();
    }
    match exponent {
        Some(exponent) if fraction.is_some() || exponent.starts_with(['-', '+']) => floating(text, decimals.len()),
        Some(_) => text.into(),
        // DataStage leaves a space for the sign of a padded number.
        None if fraction.is_none() && unsigned == text && !cell.starts_with(' ') => text.into(),
        None => {
            let (whole, decimals) = (whole.trim_start_matches('0'), decimals.trim_end_matches('0'));
            let sign = if text.starts_with('-') && whole.len() + decimals.len() > 0 { "-" } else { "" };
            let (zero, point) = (if whole.is_empty() { "0" } else { "" }, if decimals.is_empty() { "" } else { "." });
            [sign, zero, whole, point, decimals].concat().into()
        }
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// DataStage writes a Float with 8 decimals and a Double with 17, and xfm the fewest digits that read back the same.
fn floating(text: &str, decimals: usize) -> Cow<'_, str> {
    match (text.parse::<f64>(), text.parse::<f32>()) {
        (Ok(0.0), _)
            if text
                .split(['e', 'E'])
                .next()
                .is_some_and(|digits| !digits.contains(|digit| ('1'..='9').contains(&digit))) =>
        {
            "0".into()
        }
        (_, Ok(single)) if decimals == 8 && single.is_normal() && spells(single, text) => single.to_string().into(),
        (Ok(double), _) if double.is_normal() => double.to_string().into(),
        _ => text.into(),
    }
}

/// Whether the text is all that a Float can say of itself, so that no digit is lost by taking it for one.
fn spells(single: f32, text: &str) -> bool {
    format!("{single:.8e}").parse::<f64>() == text.parse()
}

/// A time or timestamp without the zeros that end its fraction of a second.
fn without_zero_fraction(text: &str) -> &str {
    match text.rsplit_once('.') {
        Some((clock, fraction)) if matches!(clock.as_bytes(), [.., b':', _, _, b':', _, _]) && is_digits(fraction) => {
            let kept = fraction.trim_end_matches('0').len();
            &text[..clock.len() + kept + usize::from(kept > 0)]
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::value;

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
