//! Walks the members of one line's object without allocating, and keeps every digit of a number.
//!
//! Flat objects are scanned here, since a key that stands where it stood on the last line then costs one comparison.
//! Arrays and objects inside them, and the wording of syntax errors, are left to `serde_json`.

use serde_json::value::RawValue;

use crate::formats::table::datum::Datum;
use crate::value::{Fault, quoted};

pub struct Scanner<'a> {
    line: &'a str,
    at: usize,
}

/// The line is not a JSON object. [`explain`] says why.
pub struct Malformed;

impl<'a> Scanner<'a> {
    /// `None` for an object with no members.
    #[inline]
    pub fn open(line: &'a str) -> Result<Option<Self>, Malformed> {
        let mut scanner = Self { line, at: 0 };
        scanner.expect(b'{')?;
        if scanner.peek() == b'}' { scanner.has_more().map(|_| None) } else { Ok(Some(scanner)) }
    }

    /// The next byte that is not a space, or 0 at the end.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        loop {
            match self.byte() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.line.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Malformed> {
        let found = self.peek() == byte;
        self.at += 1;
        if found { Ok(()) } else { Err(Malformed) }
    }

    /// Steps over `spelling` if it comes next.
    #[inline(always)]
    pub fn skip(&mut self, spelling: &[u8]) -> bool {
        self.peek();
        let found = self.line.as_bytes()[self.at..].starts_with(spelling);
        self.at += if found { spelling.len() } else { 0 };
        found
    }

    /// Reads a key and its colon.
    pub fn key<'s>(&mut self, scratch: &'s mut String) -> Result<&'s str, Malformed>
    where
        'a: 's,
    {
        self.expect(b'"')?;
        let key = self.string(scratch)?;
        self.expect(b':').map(|()| key)
    }

    /// An array or an object is its own text.
    #[inline(always)]
    pub fn value<'s>(&mut self, scratch: &'s mut String) -> Result<Datum<'s>, Malformed>
    where
        'a: 's,
    {
        match self.peek() {
            b'"' => {
                self.at += 1;
                self.string(scratch).map(Datum::Text)
            }
            b'-' | b'0'..=b'9' => self.number().map(Datum::Number),
            b'n' if self.skip(b"null") => Ok(Datum::Null),
            b't' if self.skip(b"true") => Ok(Datum::Truth(true, "true")),
            b'f' if self.skip(b"false") => Ok(Datum::Truth(false, "false")),
            b'[' | b'{' => self.nested().map(Datum::Text),
            _ => Err(Malformed),
        }
    }

    /// Steps over what follows a value.
    #[inline(always)]
    pub fn has_more(&mut self) -> Result<bool, Malformed> {
        let next = self.peek();
        self.at += 1;
        match next {
            b',' => Ok(true),
            b'}' if self.peek() == 0 && self.at == self.line.len() => Ok(false),
            _ => Err(Malformed),
        }
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<(), Malformed> {
        let start = self.at;
        while self.byte().is_ascii_digit() {
            self.at += 1;
        }
        if self.at > start { Ok(()) } else { Err(Malformed) }
    }

    #[inline(always)]
    fn number(&mut self) -> Result<&'a str, Malformed> {
        let start = self.at;
        self.at += usize::from(self.byte() == b'-');
        match self.byte() {
            b'0' => self.at += 1,
            _ => self.digits()?,
        }
        if self.byte() == b'.' {
            self.at += 1;
            self.digits()?;
        }
        if matches!(self.byte(), b'e' | b'E') {
            self.at += 1;
            self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
            self.digits()?;
        }
        Ok(&self.line[start..self.at])
    }

    /// Reads from after an opening quote to after the closing one.
    #[inline(always)]
    fn string<'s>(&mut self, scratch: &'s mut String) -> Result<&'s str, Malformed>
    where
        'a: 's,
    {
        let plain = self.plain_text();
        if self.byte() != b'"' {
            return self.escaped_string(plain, scratch);
        }
        self.at += 1;
        Ok(plain)
    }

    #[inline(always)]
    fn plain_text(&mut self) -> &'a str {
        let start = self.at;
        self.at += plain_length(&self.line.as_bytes()[start..]);
        &self.line[start..self.at]
    }

    fn escaped_string<'s>(&mut self, plain: &str, out: &'s mut String) -> Result<&'s str, Malformed> {
        out.clear();
        out.push_str(plain);
        while self.byte() == b'\\' {
            self.at += 1;
            let letter = self.byte();
            self.at += 1;
            out.push(match letter {
                b'"' | b'\\' | b'/' => letter.into(),
                b'b' => '\u{8}',
                b'f' => '\u{C}',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                b'u' => self.unicode_escape().ok_or(Malformed)?,
                _ => return Err(Malformed),
            });
            out.push_str(self.plain_text());
        }
        let closed = self.byte() == b'"';
        self.at += 1;
        if closed { Ok(out) } else { Err(Malformed) }
    }

    /// Reads what follows `\u`, and the second half of a surrogate pair.
    fn unicode_escape(&mut self) -> Option<char> {
        let unit = |at: usize| {
            let digits = self.line.get(at..at + 4)?;
            digits.chars().try_fold(0, |unit, digit| Some(unit << 4 | digit.to_digit(16)? as u16))
        };
        let first = unit(self.at)?;
        let second = self.line[self.at + 4..].starts_with("\\u").then(|| unit(self.at + 6)).flatten();
        let character = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
        self.at += character.len_utf16() * 6 - 2;
        Some(character)
    }

    fn nested(&mut self) -> Result<&'a str, Malformed> {
        let mut values = serde_json::Deserializer::from_str(&self.line[self.at..]).into_iter::<&RawValue>();
        let text = values.next().and_then(Result::ok).ok_or(Malformed)?.get();
        self.at += text.len();
        Ok(text)
    }
}

/// How many bytes come before the first that a JSON string must escape. It looks at eight at a time.
#[inline(always)]
pub fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let special = (below(word, b' ') | equal(b'"') | equal(b'\\')) & (ONES << 7);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
}

#[cold]
pub fn explain(line: &str) -> Fault {
    const FORM: &str = "JSON Lines has one whole object on each line";
    Fault::invalid(match serde_json::from_str::<&RawValue>(line) {
        _ if line.trim_start().starts_with('[') => format!("the line starts an array; {FORM}"),
        Err(_) if line.contains("}\r{") => "the lines end in CR alone; save the file with LF or CRLF".to_owned(),
        _ if !line.trim_start().starts_with('{') => format!("the line does not start with `{{`; {FORM}"),
        Err(error) if error.is_eof() => format!("the line ends inside its object; {FORM}"),
        Err(error) => {
            let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
            let why = error.to_string().replace("line 1 column", "byte");
            format!("the line is not JSON: {why}, where it has {}", quoted(rest.trim_end()))
        }
        Ok(_) => "the line has a \\u escape that is half of a surrogate pair".to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn members(line: &str) -> Result<Vec<(String, Option<String>)>, Malformed> {
        let (mut members, mut scratch) = (Vec::new(), String::new());
        let Some(mut scanner) = Scanner::open(line)? else { return Ok(members) };
        loop {
            let key = scanner.key(&mut scratch)?.to_owned();
            members.push((
                key,
                if let Datum::Text(text) = scanner.value(&mut scratch)? { Some(text.into()) } else { None },
            ));
            if !scanner.has_more()? {
                return Ok(members);
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn it_accepts_what_serde_json_accepts_and_reads_the_same_text(
            value in r#""([a-z é]{0,9}|\\[nt"\\/bx]|\\u00e9|\\ud83d|\\ude00|\\u12|\t){0,4}"?|[-+]?[0-9.]{0,3}([eE][-+]?[0-9]?)?|null|true|fals|\[1,?\]"#,
            end in r#" ?(\}|\}|\} |,\}|\}\}|,"b": 1\}|)"#,
        ) {
            let line = format!(r#"{{"a" : {value}{end}"#);
            match (members(&line), serde_json::from_str::<serde_json::Value>(&line)) {
                (Ok(ours), Ok(theirs)) if !value.starts_with('[') => prop_assert_eq!(ours[0].1.as_deref(), theirs["a"].as_str()),
                (ours, theirs) => prop_assert_eq!(ours.is_ok(), theirs.is_ok(), "{}", line),
            }
        }
    }
}
