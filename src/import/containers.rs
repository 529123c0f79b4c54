//! Puts the stages of local and shared containers in place of the stages that stand for them.
//!
//! Where a link crosses a container's edge, a Copy stage joins its outer and inner halves, and later collapses.
//! A container that cannot be put in place stays, with the property `problem`.

use std::collections::VecDeque;

use super::expression::{self, Piece, Reference};
use super::model::{Design, Link, LinkId, Stage};
use super::properties::Properties;

/// A container that uses itself would otherwise grow for ever.
const MAX_EXPANSIONS: usize = 500;

pub fn flatten<'a>(job: &mut Design, find: impl Fn(&str) -> Option<&'a Design>) {
    if job.stages.iter().all(|stage| stage.kind != Stage::CONTAINER) {
        return;
    }
    let job_edges = Edges::of(job, 0);
    let mut waiting: VecDeque<_> = job.stages.drain(..).map(|stage| (stage, 0)).collect();
    // The loose links of the job, then of each container that was put in place.
    let mut scopes = vec![job_edges];
    while let Some((mut stage, scope)) = waiting.pop_front() {
        if stage.kind != Stage::CONTAINER {
            job.stages.push(stage);
            continue;
        }
        let outcome = match stage.properties.values("container").find_map(&find) {
            _ if scopes.len() > MAX_EXPANSIONS => Err("is nested too deeply"),
            Some(shared) => {
                let mut inner = with_arguments(shared, &stage.properties);
                let mut edges = Edges::of(&inner, job.links.len());
                job.links.append(&mut inner.links);
                edges.splice(&stage, &job.links, None).inspect(|_| {
                    waiting.extend(inner.stages.into_iter().map(|stage| (edges.moved(stage), scopes.len())));
                    job.parameter_sets.extend(inner.parameter_sets);
                    scopes.push(edges);
                })
            }
            None if stage.properties.get("container").is_some() => Err("is not in the export"),
            None => scopes[scope].splice(&stage, &job.links, stage.properties.get("view")),
        };
        match outcome {
            Ok(copies) => {
                for output in copies.iter().flat_map(|copy| &copy.outputs) {
                    job.links[*output].columns.iter_mut().for_each(|column| column.derivation = None);
                }
                job.stages.extend(copies);
            }
            Err(problem) => {
                stage.properties.add("problem", problem);
                job.stages.push(stage);
            }
        }
    }
}

/// The links of a design that lack a stage at one end.
struct Edges {
    /// Where the design's links start among the job's.
    offset: LinkId,
    entries: Vec<LinkId>,
    exits: Vec<LinkId>,
}

impl Edges {
    fn of(design: &Design, offset: LinkId) -> Self {
        let without = |side: fn(&Stage) -> &Vec<LinkId>| {
            let mut is_loose = vec![true; design.links.len()];
            design.stages.iter().flat_map(side).for_each(|&id| is_loose[id] = false);
            (offset..).zip(is_loose).filter_map(|(id, is_loose)| is_loose.then_some(id)).collect()
        };
        Self { offset, entries: without(|stage| &stage.outputs), exits: without(|stage| &stage.inputs) }
    }

    fn moved(&self, mut stage: Stage) -> Stage {
        stage.inputs.iter_mut().chain(&mut stage.outputs).for_each(|id| *id += self.offset);
        stage
    }

    /// The Copy stages that join a container's outer links to its inner ones.
    fn splice(&mut self, container: &Stage, links: &[Link], view: Option<&str>) -> Result<Vec<Stage>, &'static str> {
        let copy = |input, output| Stage {
            name: container.name.clone(),
            kind: Stage::COPY.to_owned(),
            inputs: vec![input],
            outputs: vec![output],
            ..Stage::default()
        };
        let mut copies = Vec::new();
        for &outer in &container.inputs {
            let inner = take_match(&mut self.entries, links, view, outer, |link| &link.receiving, |link| &link.sending);
            copies.push(copy(outer, inner?));
        }
        for &outer in &container.outputs {
            let inner = take_match(&mut self.exits, links, view, outer, |link| &link.sending, |link| &link.receiving);
            copies.push(copy(inner?, outer));
        }
        Ok(copies)
    }
}

/// The inner link that the outer one is mapped to, or else has its name, or else is the only one.
fn take_match(
    loose: &mut Vec<LinkId>,
    links: &[Link],
    view: Option<&str>,
    outer: LinkId,
    outer_pin: fn(&Link) -> &Properties,
    inner_pin: fn(&Link) -> &Properties,
) -> Result<LinkId, &'static str> {
    let outer = &links[outer];
    let in_view = |id: &LinkId| view.is_none() || inner_pin(&links[*id]).get("view") == view;
    let candidates: Vec<_> = loose.iter().copied().filter(in_view).collect();
    let is_mapped = |inner: &Link| {
        outer_pin(outer).values("inner").any(|name| name == inner.name || inner_pin(inner).get("edge") == Some(name))
    };
    let found = *(candidates.iter().find(|&&id| is_mapped(&links[id])))
        .or_else(|| candidates.iter().find(|&&id| links[id].name == outer.name))
        .or_else(|| candidates.first().filter(|_| candidates.len() == 1))
        .ok_or("has a link that matches none inside it")?;
    loose.retain(|&id| id != found);
    Ok(found)
}

/// A copy of a shared container, with the values that one use gives its parameters.
fn with_arguments(shared: &Design, stage: &Properties) -> Design {
    let value = |name: &str| {
        let own = shared.parameters.iter().find(|parameter| parameter.name == name)?;
        let given = stage.all("argument").find(|argument| argument.value == name);
        match given.and_then(|argument| argument.details.get("value")) {
            // A password stays a parameter, for the run to give.
            Some(literal) if own.default.is_none() && !literal.starts_with('#') => None,
            given => given.or(own.default.as_deref()),
        }
    };
    let in_expression = |text: &mut String| {
        let rewritten = expression::rewrite(text, |reference| match reference {
            Reference::Bare(name) if shared.parameters.iter().any(|parameter| parameter.name == name) => {
                Some(value(name).map_or_else(|| format!("#{name}#"), expression::interpolated))
            }
            _ => None,
        });
        if let Ok(rewritten) = rewritten {
            *text = rewritten;
        }
    };
    let in_property = |name: &str, text: &mut String| match name {
        "Constraint" | "Condition" => in_expression(text),
        _ => {
            let fill = |piece| match piece {
                Piece::Text(text) => String::from(text),
                Piece::Parameter(name) => value(name).map_or_else(|| format!("#{name}#"), str::to_owned),
            };
            *text = expression::pieces(text).into_iter().map(fill).collect();
        }
    };

    let mut design = shared.clone();
    for stage in &mut design.stages {
        stage.properties.change_values(&in_property);
        let variables = stage.stage_variables.iter_mut().chain(&mut stage.loop_variables);
        let expressions = variables.flat_map(|variable| variable.initial.iter_mut().chain(&mut variable.derivation));
        expressions.chain(&mut stage.loop_condition).for_each(in_expression);
    }
    for link in &mut design.links {
        link.sending.change_values(&in_property);
        link.receiving.change_values(&in_property);
        let columns = link.columns.iter_mut();
        columns
            .flat_map(|column| column.derivation.iter_mut().chain(&mut column.key_expression))
            .for_each(in_expression);
    }
    design
}
