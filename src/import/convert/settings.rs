//! The engine's notation for file formats and generators: `delim=',', quote=double, cycle={init=1, incr=2}`.

/// A value is as it was written, with its quotes or braces. A setting with no value has "".
pub struct Settings<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Settings<'a> {
    /// Outer braces are ignored.
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let text = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
        let settings = split_outside_quotes(text, ',');
        let pairs = settings.map(|setting| setting.split_once('=').unwrap_or((setting, "")));
        Self(pairs.map(|(name, value)| (name.trim(), value.trim())).filter(|(name, _)| !name.is_empty()).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }
}

/// A separator inside quotes or brackets does not split.
pub fn split_outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut quote, mut is_escaped, mut depth) = (None, false, 0);
    text.split(move |character| {
        match (character, quote) {
            _ if is_escaped => is_escaped = false,
            ('\\', Some(_)) => is_escaped = true,
            (_, Some(open)) if character == open => quote = None,
            ('\'' | '"', None) => quote = Some(character),
            ('{' | '[', None) => depth += 1,
            ('}' | ']', None) => depth -= 1,
            (_, None) => return character == separator && depth == 0,
            _ => {}
        }
        false
    })
}

/// The text of a value, without its quotes and escapes.
pub fn unquoted(value: &str) -> String {
    let inner = ['\'', '"'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let mut characters = inner.unwrap_or(value).chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        text.push(match escaped {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('0') => '\0',
            Some('x') => {
                let digits: String = characters.by_ref().take(2).collect();
                u8::from_str_radix(&digits, 16).map_or(char::REPLACEMENT_CHARACTER, char::from)
            }
            other => other.unwrap_or(character),
        });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_in_quotes_and_braces_do_not_split() {
        let settings = Settings::parse(r"delim=',', text, null_field='\'', cycle={value='}', value=2},");
        let pairs: Vec<_> = settings.iter().collect();
        assert_eq!(pairs, [("delim", "','"), ("text", ""), ("null_field", r"'\''"), ("cycle", "{value='}', value=2}")]);
        assert_eq!([r"'\t'", r#""\x7C""#, "''", "-1"].map(unquoted), ["\t", "|", "", "-1"]);
    }
}
