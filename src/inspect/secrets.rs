//! Keeps passwords and keys out of what is made to be passed round: a report, a lineage, a drawing.

use std::ops::Range;

use xfm_grammar::{Span, TokenKind, tokens};

use crate::check::graph::NodeKind;
use crate::check::typed::{Expr, Kind};
use crate::check::{Graph, same_name};
use crate::formats;
use crate::import::secrets::{holds_secret, is_secret_name};
use crate::{Job, Run};

/// Hiding a shorter secret wherever it occurs would spoil all other text, and show where it is not.
const SHORTEST_SEARCHED: usize = 4;

pub struct Secrets {
    /// The script with stars for its secrets. Every byte keeps its place.
    script: String,
    written: String,
    values: Vec<String>,
}

impl Secrets {
    pub fn new(job: &Job, run: &Run) -> Self {
        let text = &job.modules.files[0].text;
        let (mut spans, params) = secret_parts(&job.graph);
        spans.sort_unstable();
        let (mut script, mut values) = (formats::redact_in_place(text), Vec::new());
        let (mut spans, mut secret_until, mut after_secret_name) = (spans.into_iter().peekable(), 0, false);
        for token in tokens(text) {
            while let Some(span) = spans.next_if(|span| span.start <= token.span.start) {
                secret_until = secret_until.max(span.end);
            }
            let (word, Span { start, end }) = (token.text(text), token.span);
            let tells = || !word.contains("://") && holds_secret(word);
            let hidden = match token.kind {
                TokenKind::Text if after_secret_name || start < secret_until || tells() => start + 1..end - 1,
                TokenKind::Number if start < secret_until => start..end,
                kind if kind.is_comment() && tells() => start + 2..end,
                TokenKind::Semicolon | TokenKind::OpenBrace => {
                    after_secret_name = false;
                    continue;
                }
                kind => {
                    after_secret_name |= kind.is_name() && is_secret_name(word);
                    continue;
                }
            };
            let stars = text[hidden.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' });
            script.replace_range(hidden.clone(), &stars.collect::<String>());
            values.push(text[hidden].to_owned());
        }
        let is_secret = |name: &str| params.iter().any(|&param| same_name(&job.graph.params[param].name, name));
        values.extend(run.params.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value.clone()));
        values.retain(|value| value.len() >= SHORTEST_SEARCHED);
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { script, written: text.to_string(), values }
    }

    /// A part of the script, with three stars for each secret, whatever its length.
    pub fn part(&self, range: Range<usize>) -> String {
        let (masked, written) = (&self.script.as_bytes()[range.clone()], &self.written.as_bytes()[range]);
        let (mut shown, mut start) = (Vec::new(), 0);
        for run in masked.chunk_by(|one, next| (*one == b'*') == (*next == b'*')) {
            shown.extend_from_slice(if written[start..].starts_with(run) { run } else { b"***" });
            start += run.len();
        }
        String::from_utf8_lossy(&shown).into_owned()
    }

    /// The start of such a part, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let part = if span.end <= self.script.len() { self.part(span.range()) } else { String::new() };
        super::excerpt(&part, Span::new(0, part.len()))
    }

    /// A message, a location or a value, without any secret that it repeats.
    pub fn hidden_in(&self, text: &str) -> String {
        self.values.iter().fold(formats::redact(text), |text, value| text.replace(value, "***"))
    }
}

/// The parts of a script whose literals are secret, and the parameters that are.
fn secret_parts(graph: &Graph) -> (Vec<Span>, Vec<usize>) {
    let mut params: Vec<usize> = (0..graph.params.len()).filter(|&it| is_secret_name(&graph.params[it].name)).collect();
    let read_params = |value: &Expr| -> Vec<usize> {
        value.descendants().filter_map(|it| if let Kind::Param(param) = it.kind { Some(param) } else { None }).collect()
    };
    let mut paths: Vec<&Expr> = graph.targets.iter().flat_map(|target| &target.path).collect();
    paths.extend(graph.params.iter().flat_map(|param| &param.default));
    let mut spans = Vec::new();
    for node in &graph.nodes {
        match &node.kind {
            NodeKind::Source(source) => paths.extend(&source.path),
            NodeKind::Transformer(transformer) => {
                let mut pending: Vec<&Expr> = transformer.computed().filter_map(key_of).collect();
                let mut is_seen = vec![false; transformer.variables.len()];
                while let Some(key) = pending.pop() {
                    spans.push(key.span);
                    params.extend(read_params(key));
                    let unseen = key.variables().filter(|&read| !std::mem::replace(&mut is_seen[read], true));
                    let variables = unseen.map(|read| &transformer.variables[read]);
                    pending
                        .extend(variables.flat_map(|variable| variable.derivation.iter().chain([&variable.initial])));
                }
            }
            _ => {}
        }
    }
    // Any parameter that a URL with a login is built from may be its password.
    let has = |path: &Expr, piece: &str| {
        path.contains(|kind| matches!(kind, Kind::Constant(it) if it.text().contains(piece)))
    };
    let logins = paths.into_iter().filter(|path| has(path, "password=") || (has(path, "://") && has(path, "@")));
    params.extend(logins.flat_map(read_params));
    // A default reads only the parameters above it.
    for (index, param) in graph.params.iter().enumerate().rev() {
        if let Some(default) = param.default.as_ref().filter(|_| params.contains(&index)) {
            spans.push(default.span);
            params.extend(read_params(default));
        }
    }
    (spans, params)
}

/// The argument that a call takes as its key.
fn key_of(call: &Expr) -> Option<&Expr> {
    let Kind::Call(_, native, arguments) = &call.kind else { return None };
    arguments.get(native.arguments().position(|param| param.name == "key")?)
}
