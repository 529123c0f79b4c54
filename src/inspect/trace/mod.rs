//! What one transformer does with each row: its variables, its loop's passes, its constraints and its links.

mod plan;
mod record;
mod table;

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use xfm_grammar::Span;
use xfm_grammar::ast::{self, Item, StageKind};

use self::record::Recorder;
pub use self::table::Trace;
use crate::check::graph::{LinkId, Node};
use crate::check::{Diagnostic, Graph, list, same_name, suggestion};
use crate::job::Inspector;
use crate::{Error, Job, Run};

/// Which rows of which transformer to trace, and what to show of them.
#[derive(Clone, Debug)]
pub struct TraceRequest {
    /// It may be left out if the job has only one.
    pub transformer: Option<String>,
    /// By `@INROWNUM`.
    pub rows: RangeInclusive<u64>,
    /// An expression, as in a constraint, that chooses among those rows.
    pub condition: Option<String>,
    /// Input columns, variables, links and `link.Column`s, or `*` for all. With none, a usual choice is made.
    pub shown: Vec<String>,
    /// The trace ends once it has this many lines.
    pub max_lines: usize,
}

impl Default for TraceRequest {
    fn default() -> Self {
        Self { transformer: None, rows: 1..=u64::MAX, condition: None, shown: Vec::new(), max_lines: 100 }
    }
}

struct Tracer {
    job: Job,
    stage: Span,
    request: TraceRequest,
    recorder: OnceLock<Arc<Recorder>>,
}

impl Job {
    /// Runs the job as far as one transformer, and only until the rows asked for have passed. It writes no output. If a
    /// row stops the job, the trace leads up to it and has the error.
    pub fn trace(&self, mut run: Run, request: TraceRequest) -> Result<Trace, Error> {
        let stage = self.transformer_to_trace(request.transformer.as_deref())?.span;
        let job = self.leading_to(stage, request.condition.as_deref())?;
        let is_left_out = |name: &str| self.graph.link_named(name).is_some() && job.graph.link_named(name).is_none();
        run.inputs.retain(|(link, _)| !link.as_deref().is_some_and(is_left_out));

        let tracer = Arc::new(Tracer { job, stage, request, recorder: OnceLock::new() });
        let outcome = tracer.job.run_inspected(run, tracer.clone());
        match (tracer.recorder.get(), outcome) {
            (Some(recorder), outcome) => recorder.finish(outcome.err()),
            (None, outcome) => Err(outcome.err().unwrap_or(Error::Interrupted)),
        }
    }

    fn transformer_to_trace(&self, name: Option<&str>) -> Result<&Node, Error> {
        let all: Vec<&Node> = self.graph.nodes.iter().filter(|node| node.keyword == "transformer").collect();
        let names = all.iter().map(|node| node.name.as_str());
        let problem = match (name, all.as_slice()) {
            (_, []) => "the job has no transformer to trace".to_owned(),
            (None, [only]) => return Ok(only),
            (None, _) => format!("the job has the transformers {}: say which with --transformer NAME", list(names)),
            (Some(name), _) => match all.iter().find(|node| same_name(&node.name, name)) {
                Some(node) => return Ok(node),
                None => format!(
                    "the job has no transformer `{name}`; {}",
                    suggestion(name, "it has", names).unwrap_or_default()
                ),
            },
        };
        Err(Error::Usage(problem))
    }

    /// The job of one stage and of those that feed it. The condition becomes the constraint of one more link, so that it
    /// is checked as any other is, and its text a last line of the script, for messages to show.
    fn leading_to(&self, stage: Span, condition: Option<&str>) -> Result<Self, Error> {
        let (mut stages, mut wanted) = (Vec::new(), vec![false; self.graph.links.len()]);
        for node in self.graph.nodes.iter().rev() {
            if node.span == stage || node.outputs.iter().any(|&link| wanted[link]) {
                node.inputs.iter().for_each(|&link| wanted[link] = true);
                stages.push(node.span);
            }
        }
        let mut modules = (*self.modules).clone();
        let script = &mut modules.files[0];
        script.script.items.retain(|item| match item {
            Item::Stage(stage) => stages.contains(&stage.name.span),
            Item::Use(_) | Item::Param(_) | Item::Function(_) => true,
            Item::Target(_) | Item::Unsupported(_) => false,
        });
        if let Some(condition) = condition {
            script.text.push_str("\n--where ");
            let parsed = xfm_grammar::parse_expression(&(" ".repeat(script.text.len()) + condition));
            script.text.push_str(condition);
            modules.diagnostics.extend(parsed.errors.into_iter().map(Diagnostic::from));
            for item in &mut script.script.items {
                if let Item::Stage(found) = item
                    && let (true, StageKind::Transformer(transformer)) = (found.name.span == stage, &mut found.kind)
                {
                    transformer.outputs.push(link_taking(&found.inputs[0], parsed.expression.clone()));
                }
            }
        }
        self.remade(modules)
    }
}

fn link_taking(input: &ast::Name, constraint: ast::Expr) -> ast::Output {
    let span = constraint.span;
    ast::Output {
        link: ast::Name { text: "--where".to_owned(), span },
        otherwise: None,
        constraint: Some(constraint),
        options: Vec::new(),
        fields: vec![ast::Field { kind: ast::FieldKind::CopyAll { link: input.clone(), except: Vec::new() }, span }],
        span,
    }
}

impl Inspector for Tracer {
    fn wants_outputs(&self) -> bool {
        false
    }

    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error> {
        let recorder = plan::instrument(graph, self.stage, &self.request, &self.job.modules)?;
        self.recorder.get_or_init(|| recorder);
        Ok(Vec::new())
    }
}
