//! Chooses a trace's columns, and adds to the transformer the calls that fill them.

use std::sync::Arc;

use xfm_grammar::Span;

use super::TraceRequest;
use super::record::Recorder;
use crate::check::graph::{NodeKind, Transformer, Variable};
use crate::check::typed::{Expr, Kind, System};
use crate::check::{Diagnostic, Graph, Modules, same_name, suggestion, with_stack};
use crate::inspect::points::{Points, children};
use crate::value::{Column, Type};
use crate::{Error, Report};

/// What a column of the table shows. Each has the index of that thing in the transformer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Input(usize),
    Variable(usize),
    Cache,
    Constraint(usize),
    Derivation(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub subject: Subject,
    pub name: String,
    pub is_number: bool,
}

/// A moment in the work on a row. Numbers are places among the table's columns, unless they say otherwise.
#[derive(Debug)]
pub enum Point {
    /// Comes with `@INROWNUM`.
    Row,
    /// What the row before left in these variables.
    Inherited(Vec<usize>),
    Values(Vec<usize>),
    StageVariablesDone,
    LoopTest,
    Pass,
    LoopEnd,
    /// Comes with the number of rows in the cache.
    Saved,
    Restored,
    /// Comes with one of the tests that a constraint is made of.
    Test,
    /// Whether the link with this index takes the row.
    Verdict(usize, bool),
    /// Whether the request's condition holds.
    Chosen(bool),
}

#[derive(Debug)]
pub struct Plan {
    pub request: TraceRequest,
    pub headings: Vec<Heading>,
    pub cache_column: Option<usize>,
    pub points: Vec<Point>,
    pub links: Vec<String>,
    /// What is said of a row that has failed.
    pub fate: String,
    pub has_loop: bool,
    /// Where the request's condition stands.
    pub condition: Option<Span>,
    pub notes: Vec<String>,
}

struct Instrumenter<'a> {
    headings: &'a [Heading],
    input: &'a [Column],
    points: Points<Point>,
    span: Span,
}

pub fn instrument(
    graph: &mut Graph,
    stage: Span,
    request: &TraceRequest,
    modules: &Arc<Modules>,
) -> Result<Arc<Recorder>, Error> {
    let node = graph.nodes.iter_mut().find(|node| node.span == stage).ok_or(Error::Interrupted)?;
    let NodeKind::Transformer(transformer) = &mut node.kind else { return Err(Error::Interrupted) };
    let condition = request.condition.as_ref().and_then(|_| {
        node.outputs.remove(transformer.outputs.len() - 1);
        transformer.outputs.pop()?.constraint
    });
    let disturbs = |part: &&Expr| part.kind.is_stateful_call() || matches!(part.kind, Kind::System(System::OutRowNum));
    if let Some(part) = condition.iter().flat_map(Expr::descendants).find(disturbs) {
        let error = Diagnostic::error(part.span, "--where cannot use what depends on the calls or links before it");
        return Err(Error::Script(Report::new(modules, vec![error.help("test a column or a variable")])));
    }

    let input = graph.links[node.inputs[0]].schema.columns();
    let headings = choose(transformer, input, condition.as_ref(), &request.shown)?;
    let notes = order_notes(transformer);
    let mut instrumenter = Instrumenter { headings: &headings, input, points: Points::default(), span: stage };
    instrumenter.derivations(transformer);
    instrumenter.links(transformer);
    let condition_span = condition.as_ref().map(|condition| condition.span);
    condition.into_iter().for_each(|condition| instrumenter.choice(transformer, condition));
    instrumenter.row_start(transformer);
    let (cache_column, points) = (instrumenter.column_of(Subject::Cache), instrumenter.points.meanings);

    let recorder = Arc::new(Recorder::new(Plan {
        request: request.clone(),
        headings,
        cache_column,
        points,
        links: transformer.outputs.iter().map(|output| output.link_name.clone()).collect(),
        fate: match &transformer.reject {
            Some(reject) => format!("rejected to {}", reject.link_name),
            None if transformer.lossy => "dropped".to_owned(),
            None => "the job stops".to_owned(),
        },
        has_loop: transformer.looping.is_some(),
        condition: condition_span,
        notes,
    }));
    transformer.observer = Some(recorder.clone());
    Ok(recorder)
}

/// Every column that the table could have, in the order in which they are computed.
fn all_headings(transformer: &Transformer, input: &[Column]) -> Vec<Heading> {
    let heading = |subject, name: &str, ty: Type| Heading { subject, name: name.to_owned(), is_number: ty.is_number() };
    let mut all: Vec<Heading> = input
        .iter()
        .enumerate()
        .map(|(index, column)| heading(Subject::Input(index), &column.name, column.ty))
        .collect();
    let named = transformer.variables.iter().enumerate().filter(|(_, variable)| !variable.name.is_empty());
    all.extend(named.map(|(index, variable)| heading(Subject::Variable(index), &variable.name, variable.ty)));
    all.extend(
        transformer.find(|kind| matches!(kind, Kind::Save)).map(|_| heading(Subject::Cache, "cache", Type::BIGINT)),
    );
    for (port, output) in transformer.outputs.iter().enumerate() {
        let link = &output.link_name;
        all.extend(
            output.constraint.as_ref().map(|_| heading(Subject::Constraint(port), &format!("{link}?"), Type::TEXT)),
        );
        let derived = output.fields.iter().enumerate().filter(|(_, (_, value))| value.copied_column().is_none());
        all.extend(derived.map(|(field, (name, value))| {
            heading(Subject::Derivation(port, field), &format!("{link}.{name}"), value.ty)
        }));
    }
    all
}

fn choose(
    transformer: &Transformer,
    input: &[Column],
    condition: Option<&Expr>,
    shown: &[String],
) -> Result<Vec<Heading>, Error> {
    let mut all = all_headings(transformer, input);
    let is_called = |heading: &Heading, name: &str| match heading.subject {
        _ if name == "*" || same_name(&heading.name, name) => true,
        Subject::Constraint(port) => same_name(&transformer.outputs[port].link_name, name),
        Subject::Derivation(port, field) => {
            let output = &transformer.outputs[port];
            same_name(&output.link_name, name) || same_name(&output.fields[field].0, name)
        }
        _ => false,
    };
    if let Some(unknown) = shown.iter().find(|name| !all.iter().any(|heading| is_called(heading, name))) {
        let hint = suggestion(unknown, "it can show", all.iter().map(|heading| heading.name.as_str()));
        return Err(Error::Usage(format!("the trace has no `{unknown}`; {}", hint.unwrap_or_default())));
    }

    let mut is_read = vec![false; input.len()];
    for part in transformer.computed().chain(condition.into_iter().flat_map(Expr::descendants)) {
        if let Kind::Column(column) | Kind::System(System::NextValue(column)) = part.kind {
            is_read[column] = true;
        }
    }
    transformer.groupings.iter().flat_map(|grouping| &grouping.keys).for_each(|key| is_read[key.column] = true);
    let has_variables = all.iter().any(|heading| matches!(heading.subject, Subject::Variable(_)));
    all.retain(|heading| match heading.subject {
        _ if !shown.is_empty() => shown.iter().any(|name| is_called(heading, name)),
        Subject::Input(column) => is_read[column],
        Subject::Derivation(..) => !has_variables,
        _ => true,
    });
    Ok(all)
}

/// The mistake that is hardest to see in a script: a variable that reads one which is computed after it.
fn order_notes(transformer: &Transformer) -> Vec<String> {
    let in_loop = |index: usize| is_loop_variable(transformer, index);
    let mut notes = Vec::new();
    for (index, reader) in transformer.variables.iter().enumerate().filter(|(_, reader)| !reader.name.is_empty()) {
        let mut later: Vec<usize> = reader.derivation.iter().flat_map(Expr::variables).collect();
        later.retain(|&read| read > index && in_loop(read) == in_loop(index));
        later.sort_unstable();
        later.dedup();
        let changing = later.iter().map(|&read| &transformer.variables[read]);
        notes.extend(changing.filter(|read| !read.name.is_empty() && read.derivation.is_some()).map(|read| {
            let (reader, read, unit) = (&reader.name, &read.name, if in_loop(index) { "pass" } else { "row" });
            format!("{reader} stands above {read}, so it reads the {read} of the {unit} before")
        }));
    }
    notes
}

fn is_loop_variable(transformer: &Transformer, index: usize) -> bool {
    transformer.looping.as_ref().is_some_and(|looping| looping.variables.contains(&index))
}

impl Instrumenter<'_> {
    fn column_of(&self, subject: Subject) -> Option<usize> {
        self.headings.iter().position(|heading| heading.subject == subject)
    }

    fn show(&mut self, value: &mut Expr, subject: Subject) {
        if let Some(column) = self.column_of(subject) {
            self.points.after(value, Point::Values(vec![column]));
        }
    }

    /// The columns of the table that show the input row, or a variable that `wanted` accepts, and their values.
    fn readings(
        &self,
        transformer: &Transformer,
        row: bool,
        wanted: impl Fn(usize) -> bool,
    ) -> (Vec<usize>, Vec<Expr>) {
        let reading = |(column, heading): (usize, &Heading)| {
            let (kind, ty) = match heading.subject {
                Subject::Input(index) if row => (Kind::Column(index), self.input[index].ty),
                Subject::Variable(index) if wanted(index) => (Kind::Variable(index), transformer.variables[index].ty),
                _ => return None,
            };
            Some((column, Expr::new(kind, ty, self.span)))
        };
        self.headings.iter().enumerate().filter_map(reading).unzip()
    }

    fn derivations(&mut self, transformer: &mut Transformer) {
        for (index, variable) in transformer.variables.iter_mut().enumerate() {
            if let Some(derivation) = &mut variable.derivation {
                self.cache_calls(derivation);
                self.show(derivation, Subject::Variable(index));
            }
        }
        let mut done = Expr::zero(Type::BIGINT, self.span);
        self.points.before(&mut done, Point::StageVariablesDone, Vec::new());
        add_stage_variable(transformer, transformer.stage_order.len(), done);
        if let Some(looping) = &mut transformer.looping {
            self.points.verdict(&mut looping.condition, Point::Pass, Point::LoopEnd);
            self.points.before(&mut looping.condition, Point::LoopTest, Vec::new());
        }
    }

    fn cache_calls(&mut self, part: &mut Expr) {
        match part.kind {
            Kind::Save => self.points.after(part, Point::Saved),
            Kind::Restore => self.points.after(part, Point::Restored),
            _ => with_stack(|| children(part).into_iter().for_each(|inner| self.cache_calls(inner))),
        }
    }

    fn links(&mut self, transformer: &mut Transformer) {
        let restores = transformer.find(|kind| matches!(kind, Kind::Restore)).is_some();
        let is_fixed =
            |index| is_loop_variable(transformer, index) && transformer.variables[index].derivation.is_none();
        let mut at_start = Some(self.readings(transformer, restores, is_fixed));
        for (port, output) in transformer.outputs.iter_mut().enumerate() {
            let constraint = output.constraint.get_or_insert(Expr::constant(1.into(), output.span));
            self.tests(constraint);
            self.points.verdict(constraint, Point::Verdict(port, true), Point::Verdict(port, false));
            if let Some((columns, values)) = at_start.take() {
                self.points.before(constraint, Point::Values(columns), values);
            }
            for (field, (_, value)) in output.fields.iter_mut().enumerate() {
                self.show(value, Subject::Derivation(port, field));
            }
        }
    }

    fn tests(&mut self, condition: &mut Expr) {
        match &mut condition.kind {
            Kind::And(all) | Kind::Or(all) => with_stack(|| all.iter_mut().for_each(|part| self.tests(part))),
            Kind::Not(inner) | Kind::Let(_, inner) => with_stack(|| self.tests(inner)),
            _ => self.points.after(condition, Point::Test),
        }
    }

    /// Tests the condition as early as it can be, so that it also chooses rows that go on to fail.
    fn choice(&mut self, transformer: &mut Transformer, mut condition: Expr) {
        let by_pass = condition.contains(|kind| match kind {
            Kind::Variable(index) => is_loop_variable(transformer, *index),
            _ => matches!(kind, Kind::System(System::Iteration)) && transformer.looping.is_some(),
        });
        let is_computed = |index: &usize| condition.variables().any(|read| read == *index);
        let place = transformer.stage_order.iter().rposition(is_computed).map_or(0, |last| last + 1);
        self.points.verdict(&mut condition, Point::Chosen(true), Point::Chosen(false));
        match transformer.outputs.first_mut().and_then(|output| output.constraint.as_mut()).filter(|_| by_pass) {
            Some(constraint) => self.points.before(constraint, Point::Values(Vec::new()), vec![condition]),
            None => add_stage_variable(transformer, place, condition),
        }
    }

    fn row_start(&mut self, transformer: &mut Transformer) {
        let stage_variable =
            |index: usize| (!is_loop_variable(transformer, index)).then(|| &transformer.variables[index]);
        let (columns, values) =
            self.readings(transformer, true, |index| stage_variable(index).is_some_and(|it| it.derivation.is_none()));
        let (carried, inherited) = self.readings(transformer, false, |index| {
            stage_variable(index).is_some_and(|it| it.carried && it.derivation.is_some())
        });
        let mut start = Expr::zero(Type::BIGINT, self.span);
        self.points.before(&mut start, Point::Values(columns), values);
        self.points.before(&mut start, Point::Inherited(carried), inherited);
        self.points.before(
            &mut start,
            Point::Row,
            vec![Expr::new(Kind::System(System::InRowNum), Type::BIGINT, self.span)],
        );
        add_stage_variable(transformer, 0, start);
    }
}

/// Has `value` computed at this place among the stage variables.
fn add_stage_variable(transformer: &mut Transformer, place: usize, value: Expr) {
    let (ty, span) = (value.ty, value.span);
    transformer.stage_order.insert(place, transformer.variables.len());
    transformer.variables.push(Variable {
        name: String::new(),
        ty,
        span,
        initial: Expr::null(span),
        derivation: Some(value),
        carried: false,
        accumulates: false,
    });
}
