//! What the compiler has to say about a script, as data. `report` draws it.

use xfm_grammar::{Span, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// What is wrong, in the user's words.
    pub message: String,
    /// 0 is the job's script; the files that it uses follow.
    pub file: usize,
    pub span: Span,
    pub label: String,
    /// Other places in the same file that explain it.
    pub related: Vec<(Span, String)>,
    /// What to do.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(span: Span, message: impl Into<String>) -> Self {
        let (message, label) = (message.into(), String::new());
        Self { severity: Severity::Error, message, file: 0, span, label, related: Vec::new(), help: None }
    }

    pub(crate) fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub(crate) fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the nearest of `known`, or else lists them after `introduction`.
    pub(crate) fn suggest<'a>(self, name: &str, introduction: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { help: suggestion(name, introduction, known).or(self.help), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl From<SyntaxError> for Diagnostic {
    fn from(error: SyntaxError) -> Self {
        Self { help: error.help, ..Self::error(error.span, error.message).label(error.label) }
    }
}

/// "did you mean ...?", or else `introduction` and the known names, unless that is empty.
pub fn suggestion<'a>(name: &str, introduction: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known: Vec<&str> = known.into_iter().collect();
    match closest(name, known.iter().copied()) {
        Some(near) => Some(format!("did you mean `{near}`?")),
        None => (!introduction.is_empty() && !known.is_empty()).then(|| format!("{introduction} {}", list(known))),
    }
}

/// The name that is fewest edits away, if it is near enough to be a slip.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let name = fold(name);
    let limit = (name.chars().count() / 3).clamp(1, 3);
    let comparable = |known: &&str| name.len() <= LONGEST && known.len().abs_diff(name.len()) <= 4 * limit;
    let (letters, mut nearest, mut to_beat) = (letter_counts(&name), None, limit + 1);
    for known in known.into_iter().filter(comparable) {
        // An edit adds at most one letter and drops at most one, which rules most names out cheaply.
        let unshared: usize = letter_counts(known).iter().zip(letters).map(|(a, b)| usize::from(a.abs_diff(b))).sum();
        if (unshared.div_ceil(2) < to_beat || !known.is_ascii())
            && let distance = strsim::osa_distance(&name, &fold(known))
            && distance < to_beat
        {
            (nearest, to_beat) = (Some(known), distance);
        }
    }
    nearest
}

fn letter_counts(name: &str) -> [u8; 64] {
    let mut counts = [0_u8; 64];
    for place in name.chars().map(|letter| letter.to_ascii_uppercase() as usize % 64) {
        counts[place] = counts[place].saturating_add(1);
    }
    counts
}

/// "`a`, `b` and `c`", cut short when there are many.
pub fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.len() > SHOWN + 1 {
        let more = format!("{} more", names.len() - SHOWN);
        names.splice(SHOWN.., [more]);
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// The form in which names are compared, since they ignore letter case.
pub fn fold(name: &str) -> String {
    name.to_lowercase()
}

pub fn same_name(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right) || (!left.is_ascii() && fold(left) == fold(right))
}
