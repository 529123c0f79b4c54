//! The conversion codes and layouts that the Transformer inherits from DataStage BASIC.

mod code;
mod date;
mod edit;
mod format;
mod time;

use self::code::{Codes, Direction, Status};
use self::format::Format;
use super::layout::Measure;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Env, Int, Optional, Out, Prepared, Scratch, Text};
use crate::functions::{Builtin, Effect, Environment};
use crate::value::Fault;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "Oconv",
        native!(to_display(text: Text, code: Prepared<Codes>, work: Scratch<[String; 2]>, env: Env, out: Out) -> Built),
    )
    .effect(Effect::SetsStatus)
    .doc(
        "Turns BASIC's internal form into one for display, and leaves text that does not fit the code as it is. The \
         codes: `D` a date, where day 0 is 1967-12-31; `MT` a time, from seconds; `MD`, `ML` and `MR` a scaled \
         number; `MX`, `MO`, `MB`, `MCD` and `MCX` another radix; `MX0C`, `MO0C`, `MB0C`, `MU0C` and `MY` character \
         codes; `MCU`, `MCL`, `MCT` letter case; `MCA`, `MCN`, `MCM` keep letters, digits or non-ASCII, and `MC/A`, \
         `MC/N`, `MC/M` drop them; `MCP` marks control characters; `MCW` full width; `G` fields; `L` length. \
         `UniChar(253)` separates codes that apply in turn. A code that BASIC has and xfm lacks is an error.",
    )
    .unconfirmed("most codes, which are documented only for server jobs")
    .examples(&[
        (r#"Oconv(20485, "D")"#, "31 JAN 2024"),
        (r#"Oconv(20485, "D-YMD[4,2,2]")"#, "2024-01-31"),
        (r#"Oconv(20485, "DWA")"#, "WEDNESDAY"),
        (r#"Oconv(47100, "MTHS")"#, "01:05:00pm"),
        (r#"Oconv(123456789, "MD2,$")"#, "$1,234,567.89"),
        (r#"Oconv("o'neil, ann-marie", "MCT")"#, "O'neil, Ann-marie"),
        (r#"Oconv("soon", "D")"#, "soon"),
    ]),
    Builtin::new(
        "Iconv",
        native!(to_internal(
            text: Text, code: Prepared<Codes>, work: Scratch<[String; 2]>, env: Env, out: Out
        ) -> Built),
    )
    .effect(Effect::SetsStatus)
    .doc("The reverse of `Oconv`. Text that does not fit the code gives \"\". Two-digit years are 1930 to 2029.")
    .unconfirmed("most codes, which are documented only for server jobs")
    .examples(&[
        (r#"Iconv("31/1/2024", "D/E")"#, "20485"),
        (r#"Iconv("1:05 PM", "MT")"#, "47100"),
        (r#"Iconv("$1,234.5", "MD2")"#, "123450"),
        (r#"Iconv("soon", "D")"#, ""),
    ]),
    Builtin::new(
        "Conversion",
        native!(convert(
            text: Text, code: Prepared<Codes>, mode: Prepared<Direction>, work: Scratch<[String; 2]>, env: Env, out: Out
        ) -> Built),
    )
    .effect(Effect::SetsStatus)
    .doc("`Iconv` when `mode` is \"I\", and `Oconv` when it is \"O\" or \"E\".")
    .examples(&[(r#"Conversion("FF", "MX", "I")"#, "255"), (r#"Conversion("5", "MB", "O")"#, "101")]),
    Builtin::new("StatusCode", native!((|env: &mut Environment| env.status)(env: Env) -> Int))
        .effect(Effect::ReadsStatus)
        .doc(
            "How the last `Iconv`, `Oconv` or `Conversion` went: 0 well, 1 the text did not fit, 2 the code is \
             unknown, 3 a day past the month's end ran into the next month.",
        )
        .unconfirmed(
            "the numbers, which are BASIC's; one example for the Transformer gives 3 for text that does not fit",
        )
        .examples(&[
            (r#"Iconv("soon", "D") : StatusCode()"#, "1"),
            (r#"Iconv("30 FEB 2024", "D") : " " : StatusCode()"#, "20515 3"),
        ]),
    Builtin::new(
        "Fmt",
        native!(format_characters(text: Text, format: Prepared<Format>, work: Scratch<String>, out: Out) -> Built),
    )
    .doc(
        "Lays out text or a number by `[width][fill]justification[edit][mask]`. The justification is `L`, `R`, `T` \
         (left, breaking at spaces) or `Q` (with an exponent). Text wider than `width` is broken by `UniChar(251)`. \
         In the edit, a digit gives the decimals, `$` a dollar sign, `,` thousands, and `Z` drops leading zeros. In \
         the mask, `#`, `%` and `*` are places that the fill, `0` or `*` takes when the text runs out, a number \
         repeats one, and text that finds no place is cut.",
    )
    .unconfirmed("the character at a break, `Z`, and `*` in a mask")
    .examples(&[
        (r#"Fmt(42, "6'0'R")"#, "000042"),
        (r#"Fmt(1234.5, "12*R2$,")"#, "***$1,234.50"),
        (r#"Fmt("200415", "L##-##-##")"#, "20-04-15"),
        (r#"Fmt(42, "R%5")"#, "00042"),
    ]),
    Builtin::new(
        "FmtDP",
        native!(format_display(
            text: Text, format: Prepared<Format>, map: Optional<Text>, work: Scratch<String>, out: Out
        ) -> Built),
    )
    .doc("As `Fmt`, measuring as `LenDP` does.")
    .examples(&[(r#"FmtDP("東京", "6.L")"#, "東京..")]),
];

/// Reads a code or a format from left to right.
struct Scanner<'a>(&'a str);

impl Scanner<'_> {
    /// Takes `word` if it comes next, in any letter case.
    fn take(&mut self, word: &str) -> bool {
        let found = self.0.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// Takes the first of `choices` whose word comes next.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(word, _)| self.take(word)).map(|&(_, choice)| choice)
    }

    fn character_if(&mut self, wanted: impl FnOnce(char) -> bool) -> Option<char> {
        let character = self.0.chars().next().filter(|&character| wanted(character))?;
        self.0 = &self.0[character.len_utf8()..];
        Some(character)
    }

    fn digit(&mut self) -> Option<u8> {
        self.character_if(|character| character.is_ascii_digit()).map(|digit| digit as u8 - b'0')
    }

    fn number(&mut self) -> Option<usize> {
        let number;
        (number, self.0) = super::leading_number(self.0)?;
        Some(number)
    }

    fn quoted(&mut self) -> Option<String> {
        let quote = self.0.chars().next()?;
        let text;
        (text, self.0) = self.0.strip_prefix(['\'', '"'])?.split_once(quote)?;
        Some(text.to_owned())
    }

    /// `value`, if nothing is left.
    fn finish<T>(self, value: T) -> Option<T> {
        self.0.is_empty().then_some(value)
    }
}

fn convert(
    text: &str,
    codes: &Codes,
    &direction: &Direction,
    work: &mut [String; 2],
    env: &mut Environment,
    out: &mut String,
) -> Result<(), Fault> {
    let status = codes.apply(text, direction, env.run.now.date(), work, out)?;
    if matches!(status, Status::BadText | Status::BadCode) {
        (if direction == Direction::ToDisplay { text } else { "" }).clone_into(out);
    }
    env.status = status as i64;
    Ok(())
}

fn to_display(
    text: &str,
    codes: &Codes,
    work: &mut [String; 2],
    env: &mut Environment,
    out: &mut String,
) -> Result<(), Fault> {
    convert(text, codes, &Direction::ToDisplay, work, env, out)
}

fn to_internal(
    text: &str,
    codes: &Codes,
    work: &mut [String; 2],
    env: &mut Environment,
    out: &mut String,
) -> Result<(), Fault> {
    convert(text, codes, &Direction::ToInternal, work, env, out)
}

fn format_characters(text: &str, format: &Format, work: &mut String, out: &mut String) -> Result<(), Fault> {
    format.write(text, Measure::Characters, work, out)
}

fn format_display(
    text: &str,
    format: &Format,
    _map: Option<&str>,
    work: &mut String,
    out: &mut String,
) -> Result<(), Fault> {
    format.write(text, Measure::DisplayPositions, work, out)
}

#[cfg(test)]
mod tests;
