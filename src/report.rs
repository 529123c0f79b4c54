//! Draws diagnostics, with the lines of the script that they point to.

use std::fmt::{self, Write};
use std::sync::Arc;

use ariadne::{Color, Config, IndexType, Label, ReportKind};

use crate::check::{Diagnostic, Modules, Severity};

/// More would only hide the first, which is the one to fix.
const MAX_SHOWN: usize = 30;
/// A generated script may be one huge line, which is of no use to see.
const MAX_EXCERPT_BYTES: usize = 2000;

/// Errors and warnings, with the scripts that they are about.
#[derive(Clone)]
pub struct Report {
    modules: Arc<Modules>,
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub(crate) fn new(modules: &Arc<Modules>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { modules: modules.clone(), diagnostics }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The file, line and column of a diagnostic, from 1.
    pub fn position(&self, diagnostic: &Diagnostic) -> (&str, usize, usize) {
        let module = &self.modules.files[diagnostic.file];
        let before = &module.text[..module.text.floor_char_boundary(diagnostic.span.start)];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        (&module.name, before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }

    /// The text for a terminal. Errors come before warnings.
    pub fn render(&self, colour: bool) -> String {
        let mut ordered: Vec<&Diagnostic> = self.diagnostics.iter().collect();
        ordered.sort_by_key(|diagnostic| diagnostic.severity);
        let mut text = String::new();
        for diagnostic in ordered.iter().take(MAX_SHOWN) {
            text.push_str(&self.drawn(diagnostic, colour).unwrap_or_else(|| self.plain(diagnostic)));
        }
        if let Some(more @ 1..) = ordered.len().checked_sub(MAX_SHOWN) {
            let _ = writeln!(text, "... and {more} more");
        }
        text
    }

    fn drawn(&self, diagnostic: &Diagnostic, colour: bool) -> Option<String> {
        let module = &self.modules.files[diagnostic.file];
        let spans = || diagnostic.related.iter().map(|(span, _)| *span).chain([diagnostic.span]);
        let excerpt_bytes = |span: xfm_grammar::Span| {
            let (before, after) = (module.text.get(..span.start)?, module.text.get(span.end..)?);
            Some(span.end + after.find('\n').unwrap_or(after.len()) - before.rfind('\n').unwrap_or(0))
        };
        if module.text.is_empty()
            || !spans().all(|span| excerpt_bytes(span).is_some_and(|bytes| bytes <= MAX_EXCERPT_BYTES))
        {
            return None;
        }

        let (word, hue) = heading(diagnostic.severity);
        let (kind, name) = (
            if colour { ReportKind::Custom(word, hue) } else { ReportKind::Custom(word, Color::Primary) },
            module.name.as_str(),
        );
        let config = Config::default().with_color(colour).with_index_type(IndexType::Byte);
        let own = Label::new((name, diagnostic.span.range())).with_message(if diagnostic.label.is_empty() {
            "here"
        } else {
            &diagnostic.label
        });
        let related = diagnostic
            .related
            .iter()
            .map(|(span, text)| Label::new((name, span.range())).with_message(text).with_color(Color::Blue));
        let mut labels: Vec<_> = spans().zip(related.chain([own.with_color(hue)])).collect();
        labels.sort_by_key(|(span, _)| *span);
        let mut report = ariadne::Report::build(kind, (name, diagnostic.span.range()))
            .with_config(config)
            .with_message(&diagnostic.message);
        report.add_labels(labels.into_iter().map(|(_, label)| label));
        diagnostic.help.iter().for_each(|help| report.set_help(help));

        let mut bytes = Vec::new();
        let shown = crate::formats::redact_in_place(&module.text);
        report.finish().write((name, ariadne::Source::from(shown)), &mut bytes).ok()?;
        let text = String::from_utf8(bytes).ok()?;
        // ariadne colours a heading of its caller's own even when it is told not to.
        let text = if colour {
            text
        } else {
            format!(
                "{word}: {}\n{}",
                diagnostic.message,
                &text[text.find(&diagnostic.message)? + diagnostic.message.len() + 1..]
            )
        };
        Some(text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect())
    }

    fn plain(&self, diagnostic: &Diagnostic) -> String {
        let (file, line, column) = self.position(diagnostic);
        let help = diagnostic.help.as_ref().map(|help| format!("  Help: {help}\n")).unwrap_or_default();
        format!("{}: {}\n  at {file}:{line}:{column}\n{help}", heading(diagnostic.severity).0, diagnostic.message)
    }
}

fn heading(severity: Severity) -> (&'static str, Color) {
    match severity {
        Severity::Error => ("error", Color::Red),
        Severity::Warning => ("warning", Color::Yellow),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.render(false).trim_end())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
