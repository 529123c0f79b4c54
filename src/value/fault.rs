//! Why a value could not be computed.

use super::MAX_TEXT_BYTES;

/// A failed computation. It is one pointer wide, so that success stays cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<(FaultKind, String)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FaultKind {
    /// An argument or a text that cannot be read. Under `lossy` a default takes its place.
    Invalid,
    /// A result outside its type. Under `lossy` a function's default takes its place.
    Overflow,
    ZeroDivisor,
    /// Text longer than its declared length.
    TooLong,
    /// NULL where none is allowed.
    Null,
    /// A rule of a `validate` stage does not hold.
    Rule,
    /// Past one of xfm's own limits, which `lossy` does not excuse.
    Limit,
    /// Stops the job, even one that has a reject link.
    Fatal,
}

impl Fault {
    /// The message names the value, and starts in lower case.
    #[cold]
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Invalid, message)
    }

    #[cold]
    pub fn overflow(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Overflow, message)
    }

    #[cold]
    pub fn not_a_number(text: &str) -> Self {
        Self::invalid(format!("{} is not a number", quoted(text)))
    }

    #[cold]
    pub fn zero_divisor() -> Self {
        Self::new(FaultKind::ZeroDivisor, "the divisor is zero")
    }

    /// Refuses text past the limit. Call it before making text whose size the data decides.
    #[inline]
    pub fn check_text_size(bytes: usize) -> Result<(), Self> {
        if bytes <= MAX_TEXT_BYTES { Ok(()) } else { Err(Self::text_limit()) }
    }

    #[cold]
    fn text_limit() -> Self {
        Self::new(FaultKind::Limit, format!("the text would pass the limit of {} MiB", MAX_TEXT_BYTES >> 20))
    }

    pub fn kind(&self) -> FaultKind {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl FaultKind {
    /// The words under which a summary counts this kind.
    pub fn label(self) -> &'static str {
        match self {
            Self::Invalid => "invalid value",
            Self::Overflow => "out of range",
            Self::ZeroDivisor => "division by zero",
            Self::TooLong => "text too long",
            Self::Null => "NULL not allowed",
            Self::Rule => "rule broken",
            Self::Limit => "past a limit",
            Self::Fatal => "stopped",
        }
    }
}

/// Text from the data, fit for a message: quoted, shortened, and with control characters made visible.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 80;
    let mut shown = String::with_capacity(text.len().min(SHOWN) + 2);
    shown.push('"');
    let mut characters = text.chars();
    write_visibly(&mut shown, characters.by_ref().take(SHOWN));
    shown.push_str(if characters.next().is_some() { "…\"" } else { "\"" });
    shown
}

/// Escapes control characters, so that data cannot break a line of the log or command a terminal.
pub fn write_visibly(out: &mut String, characters: impl Iterator<Item = char>) {
    for character in characters {
        if character.is_control() { out.extend(character.escape_default()) } else { out.push(character) }
    }
}
