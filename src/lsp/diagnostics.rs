//! The checker's diagnostics, as the protocol has them.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Uri};
use xfm_grammar::Span;

use super::analysis::Analysis;
use super::workspace::{Workspace, is_standard};
use crate::check::Diagnostic;

/// One mistake in a source can make an error of every line that follows.
const MAX_PUBLISHED: usize = 300;

/// There are none for a document that has been closed.
pub fn of(workspace: &Workspace, uri: Uri) -> PublishDiagnosticsParams {
    let diagnostics = workspace.analysis(&uri).map(|analysis| {
        let mut found: Vec<&Diagnostic> = analysis.diagnostics.iter().collect();
        found.retain(|diagnostic| diagnostic.file == 0 || diagnostic.is_error());
        // Syntax errors come first, since the others may follow from them.
        found.sort_by_cached_key(|found| (!analysis.modules.diagnostics.contains(found), found.severity));
        found.iter().take(MAX_PUBLISHED).map(|diagnostic| convert(workspace, analysis, diagnostic)).collect()
    });
    PublishDiagnosticsParams { diagnostics: diagnostics.unwrap_or_default(), version: workspace.version(&uri), uri }
}

/// An error in a used file is shown on the `use` line.
fn convert(workspace: &Workspace, analysis: &Analysis, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let Diagnostic { file, span, message, .. } = diagnostic;
    let mut related = diagnostic.related.clone();
    let (span, message) = match &diagnostic.help {
        _ if *file > 0 => {
            related.insert(0, (*span, message.clone()));
            (use_line(analysis, *file), format!("in {}: {message}", analysis.name(*file)))
        }
        Some(help) => (*span, format!("{message}\n{help}")),
        None => (*span, message.clone()),
    };
    let related = related.into_iter().filter_map(|(span, message)| {
        Some(DiagnosticRelatedInformation { location: workspace.location(analysis, *file, span)?, message })
    });
    lsp_types::Diagnostic {
        range: analysis.range(0, span),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        source: Some("xfm".into()),
        message,
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

/// The line that names the file or, if it is used only by another, the first that might lead to it.
fn use_line(analysis: &Analysis, file: usize) -> Span {
    let nearest = analysis.uses().min_by_key(|&(_, used)| (used != file, is_standard(analysis.name(used))));
    nearest.map(|(span, _)| span).unwrap_or_default()
}
