//! The `MT` code: `MT[H][S][separator]`, for seconds since midnight.

use super::Scanner;
use crate::value::decimal::{self, Rounding};
use crate::value::number;

pub struct TimeCode {
    twelve_hours: bool,
    seconds: bool,
    separator: char,
}

impl TimeCode {
    /// Reads what follows the `MT`.
    pub fn parse(mut scanner: Scanner<'_>) -> Option<Self> {
        let (twelve_hours, seconds) = (scanner.take("H"), scanner.take("S"));
        let separator = scanner.character_if(|character| !character.is_ascii_digit()).unwrap_or(':');
        scanner.finish(Self { twelve_hours, seconds, separator })
    }

    pub fn write(&self, text: &str, out: &mut String) -> Option<()> {
        let seconds = decimal::parse(text, 0, Some(Rounding::Floor)).ok()?.rem_euclid(86_400) as u32;
        let hour = seconds / 3600;
        number::write_digits(out, (if self.twelve_hours { (hour + 11) % 12 + 1 } else { hour }).into(), 2);
        for part in [seconds / 60 % 60].into_iter().chain(self.seconds.then_some(seconds % 60)) {
            out.push(self.separator);
            number::write_digits(out, part.into(), 2);
        }
        if self.twelve_hours {
            out.push_str(if hour < 12 { "am" } else { "pm" });
        }
        Some(())
    }

    /// Every form of the code reads the same texts.
    pub fn read(text: &str, out: &mut String) -> Option<()> {
        let mut scanner = Scanner(text.trim_ascii());
        let mut parts = [scanner.number()?, 0, 0];
        for part in &mut parts[1..] {
            let mut after = Scanner(scanner.0);
            if let Some(number) = after.character_if(|_| true).and_then(|_| after.number()) {
                (*part, scanner) = (number, after);
            }
        }
        let [mut hour, minute, second] = parts;
        scanner.take(" ");
        if let Some(offset) = scanner.choose(&[("AM", 0), ("A", 0), ("PM", 12), ("P", 12)]) {
            hour = (hour <= 12).then_some(hour % 12 + offset)?;
        }
        let is_valid = scanner.finish(hour < 24 && minute < 60 && second < 60)?;
        is_valid.then(|| number::write_int(out, ((hour * 60 + minute) * 60 + second) as i128))
    }
}
