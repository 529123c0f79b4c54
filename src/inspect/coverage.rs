//! Which branches, constraints, loops, rules and links a set of runs reached.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::HashMap;
use xfm_grammar::ast::Item;
use xfm_grammar::{Span, TokenKind, tokens};

use super::excerpt;
use super::points::{Points, children};
use crate::check::graph::{LinkId, Node, NodeKind, Role, Transformer};
use crate::check::typed::{Expr, Kind, System, UserFunction};
use crate::check::{Graph, Module, Modules, same_name, with_stack};
use crate::flow::lock;
use crate::functions::{Call, Observer};
use crate::job::Inspector;
use crate::value::{Fault, Type};
use crate::{Error, Job, Run, Summary};

/// What runs have reached, added up. Files with the same text count as one, so that each case may have its own copy of
/// a job. It displays as a list of what was never reached, and the totals.
#[derive(Debug, Default)]
pub struct Coverage {
    files: Vec<File>,
}

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    reached: BTreeMap<Goal, bool>,
}

/// Something that a thorough set of cases makes happen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Goal {
    offset: usize,
    kind: GoalKind,
    /// What is said if it did not.
    missed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum GoalKind {
    Branch,
    Condition,
    Link,
}

/// A goal, and the module that it stands in.
type Placed = (usize, Goal);

#[derive(Debug)]
struct Meter {
    modules: Arc<Modules>,
    counter: OnceLock<Arc<Counter>>,
    links: Mutex<Vec<(String, Goal, bool)>>,
}

#[derive(Debug)]
struct Counter(Vec<(Placed, AtomicBool)>);

struct Instrumenter<'a> {
    modules: &'a Modules,
    points: Points<Placed>,
    functions: HashMap<*const UserFunction, (Arc<UserFunction>, Arc<UserFunction>)>,
}

impl Coverage {
    /// Runs the job as [`Job::run`] does, and adds what it reached, even if it failed.
    pub fn run(&mut self, job: &Job, run: Run) -> Result<Summary, Error> {
        let meter = Arc::new(Meter { modules: job.modules.clone(), counter: OnceLock::new(), links: Mutex::default() });
        let outcome = job.run_inspected(run, meter.clone());
        for ((module, goal), reached) in meter.counter.get().into_iter().flat_map(|counter| &counter.0) {
            self.add(&job.modules.files[*module], goal, reached.load(Relaxed));
        }
        lock(&meter.links).iter().for_each(|(_, goal, reached)| self.add(&job.modules.files[0], goal, *reached));
        outcome
    }

    fn add(&mut self, module: &Module, goal: &Goal, reached: bool) {
        let file = self.files.iter().rposition(|file| file.text == module.text).unwrap_or_else(|| {
            self.files.push(File { name: module.name.clone(), text: module.text.clone(), reached: BTreeMap::new() });
            self.files.len() - 1
        });
        *self.files[file].reached.entry(goal.clone()).or_default() |= reached;
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            let (mut line, mut counted) = (1, 0);
            for (goal, _) in file.reached.iter().filter(|(_, reached)| !**reached) {
                line += file.text[std::mem::replace(&mut counted, goal.offset)..goal.offset].matches('\n').count();
                writeln!(f, "{}:{line}: {}", file.name, goal.missed)?;
            }
        }
        let kinds =
            [(GoalKind::Branch, "branches"), (GoalKind::Condition, "condition outcomes"), (GoalKind::Link, "links")];
        let totals = kinds.map(|(kind, noun)| {
            let all = || self.files.iter().flat_map(|file| &file.reached).filter(|(goal, _)| goal.kind == kind);
            format!("{} of {} {noun}", all().filter(|(_, reached)| **reached).count(), all().count())
        });
        writeln!(f, "reached {}", totals.join(", "))
    }
}

impl Observer for Counter {
    fn reached(&self, point: usize, _: &[(u32, Type)], _: &Call<'_>) -> Result<(), Fault> {
        self.0[point].1.store(true, Relaxed);
        Ok(())
    }
}

impl Inspector for Meter {
    fn checked(&self, graph: &mut Graph) -> Result<Vec<LinkId>, Error> {
        let mut instrumenter =
            Instrumenter { modules: &self.modules, points: Points::default(), functions: HashMap::new() };
        for node in &mut graph.nodes {
            let keyword = node.keyword;
            transformer_of(node).into_iter().for_each(|transformer| instrumenter.transformer(transformer, keyword));
        }
        let goals = instrumenter.points.meanings.into_iter().map(|goal| (goal, AtomicBool::new(false)));
        let counter = self.counter.get_or_init(|| Arc::new(Counter(goals.collect())));
        graph.nodes.iter_mut().filter_map(transformer_of).for_each(|found| found.observer = Some(counter.clone()));

        let named = graph.links.iter().filter(|link| link.role != Role::Internal);
        lock(&self.links).extend(named.map(|link| {
            let missed = format!("the link `{}` never had a row", link.name);
            (link.name.clone(), Goal { offset: link.span.start, kind: GoalKind::Link, missed }, false)
        }));
        Ok(Vec::new())
    }

    fn ended(&self, summary: &Summary) {
        lock(&self.links).iter_mut().for_each(|(name, _, reached)| *reached = summary.rows(name) > Some(0));
    }
}

fn transformer_of(node: &mut Node) -> Option<&mut Transformer> {
    if let NodeKind::Transformer(transformer) = &mut node.kind { Some(transformer) } else { None }
}

fn goal(module: usize, span: Span, kind: GoalKind, missed: String) -> Placed {
    (module, Goal { offset: span.start, kind, missed })
}

impl Instrumenter<'_> {
    fn transformer(&mut self, transformer: &mut Transformer, keyword: &str) {
        for variable in &mut transformer.variables {
            self.branches(&mut variable.initial, 0);
            let Some(derivation) = &mut variable.derivation else { continue };
            self.branches(derivation, 0);
            if let ("validate", Kind::If(rule, _)) = (keyword, &mut derivation.kind) {
                rule.iter_mut().for_each(|(condition, _)| self.outcomes(condition, "the rule"));
            }
        }
        if let Some(looping) = &mut transformer.looping {
            self.branches(&mut looping.condition, 0);
            self.outcomes(&mut looping.condition, "the loop's condition");
        }
        for output in &mut transformer.outputs {
            output.fields.iter_mut().for_each(|(_, value)| self.branches(value, 0));
            let Some(constraint) = &mut output.constraint else { continue };
            self.branches(constraint, 0);
            if matches!(keyword, "transformer" | "filter") {
                self.constraint(constraint);
            }
        }
    }

    /// Being an otherwise link is no condition: the link has rows or it has none.
    fn constraint(&mut self, constraint: &mut Expr) {
        let is_untaken = |part: &Expr| matches!(part.kind, Kind::System(System::Untaken));
        match &mut constraint.kind {
            Kind::System(System::Untaken) => {}
            Kind::And(parts) if parts.first().is_some_and(is_untaken) => {
                parts[1..].iter_mut().for_each(|part| self.constraint(part));
            }
            _ => self.outcomes(constraint, "the constraint"),
        }
    }

    fn outcomes(&mut self, condition: &mut Expr, what: &str) {
        let (span, text) = (condition.span, excerpt(&self.modules.files[0].text, condition.span));
        let [holds, fails] = ["true", "false"]
            .map(|truth| goal(0, span, GoalKind::Condition, format!("{what} `{text}` was never {truth}")));
        self.points.verdict(condition, holds, fails);
    }

    fn branches(&mut self, part: &mut Expr, module: usize) {
        with_stack(|| children(part).into_iter().for_each(|inner| self.branches(inner, module)));
        let (span, text) = (part.span, &self.modules.files[module].text);
        match &mut part.kind {
            Kind::If(branches, otherwise) if is_written_if(text, span, otherwise) => {
                let values = branches.iter_mut().map(|(_, value)| ("Then", value)).chain([("Else", &mut **otherwise)]);
                for (word, value) in values {
                    let missed = format!("the branch `{word} {}` was never taken", excerpt(text, value.span));
                    self.points.before(value, goal(module, value.span, GoalKind::Branch, missed), Vec::new());
                }
            }
            Kind::Inline(function, _) => *function = self.function(function),
            _ => {}
        }
    }

    /// The standard library has its own tests.
    fn function(&mut self, function: &Arc<UserFunction>) -> Arc<UserFunction> {
        if let Some((_, done)) = self.functions.get(&Arc::as_ptr(function)) {
            return done.clone();
        }
        let defines = |item: &Item| {
            matches!(item, Item::Function(written)
                if same_name(&written.name.text, &function.name) && written.span.range().contains(&function.body.span.start))
        };
        let is_own = |module: &Module| module.name.ends_with(".xfm") || !module.name.starts_with("std/");
        let home = self.modules.files.iter().position(|it| is_own(it) && it.script.items.iter().any(defines));
        let Some(home) = home else { return function.clone() };
        let (name, arguments, mut body) = (function.name.clone(), function.arguments.clone(), function.body.clone());
        self.branches(&mut body, home);
        let done = Arc::new(UserFunction { name, arguments, body, size: function.size, depth: function.depth });
        // The original is kept, so that no other function can come to have its address.
        self.functions.insert(Arc::as_ptr(function), (function.clone(), done.clone()));
        done
    }
}

/// The checker makes an `If` of its own for `NullToZero` and the like.
fn is_written_if(text: &str, span: Span, otherwise: &Expr) -> bool {
    let mut words = tokens(text.get(span.range()).unwrap_or_default()).map(|token| token.kind);
    otherwise.span != span
        && words.find(|word| !word.is_comment() && *word != TokenKind::OpenRound) == Some(TokenKind::If)
}
