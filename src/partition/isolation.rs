//! Proves that a transformer treats each group of rows alike, whatever rows came before it.
//!
//! It runs the transformer on symbols. A group's first row is run twice, from the initial values and from what the end of
//! any group leaves behind, and must give the same terms. Later rows must read nothing that still differs.

use hashbrown::HashMap;
use xfm_grammar::Span;

use crate::check::graph::{Grouping, Transformer};
use crate::check::typed::{Expr, Kind, Local, Macro, Outcomes, System};
use crate::check::with_stack;
use crate::value::{Cell, Type, Value};

/// Their results are the same in every partition, though each call matters.
const REPORTS: &[&str] = &["ForceError", "PrintMessage", "PrintWarning", "SetUserStatus"];
const PARTITION_FACTS: &[&str] = &["GetPartitionNum", "GetNumOfPartitions"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Symbol {
    Constant(Value),
    Param(usize),
    /// Computed from the rows of this group. Equal numbers stand for equal values.
    Term(usize),
    /// It may depend on other groups, because of this part of the script.
    Foreign(Span),
}

/// A row's place in its group.
#[derive(Clone, Copy)]
struct Place {
    first: bool,
    last: bool,
}

struct Prover<'a> {
    transformer: &'a Transformer,
    /// With none, each row is a group.
    grouping: Option<&'a Grouping>,
    /// By the address of an expression, and its operands.
    terms: HashMap<(usize, Vec<Symbol>), usize>,
    locals: HashMap<Local, Symbol>,
    place: Place,
    variables: Vec<Symbol>,
    /// What the row's `SaveInputRecord` gave.
    saved: Option<Symbol>,
    /// All that decides what the row writes.
    seen: Vec<(Symbol, Span)>,
}

/// The error is the part of the script that carries something from one group to the next.
pub fn prove(transformer: &Transformer, grouping: Option<&Grouping>) -> Result<(), Span> {
    vet_cache(transformer)?;
    let (terms, locals, place) = (HashMap::new(), HashMap::new(), Place { first: true, last: true });
    let variables = transformer.variables.iter().map(|variable| Symbol::Foreign(variable.span)).collect();
    Prover { transformer, grouping, terms, locals, place, variables, saved: None, seen: Vec::new() }.prove()
}

/// Only a cache that takes every row once, and gives one back on every pass, can be shown to end a group empty.
fn vet_cache(transformer: &Transformer) -> Result<(), Span> {
    let derivations = transformer.variables.iter().filter_map(|variable| variable.derivation.as_ref());
    for wanted in [(|kind| matches!(kind, Kind::Save)) as fn(&Kind) -> bool, |kind| matches!(kind, Kind::Restore)] {
        let calls: Vec<&Expr> = transformer.computed().filter(|expr| wanted(&expr.kind)).collect();
        match calls[..] {
            [] => {}
            [_] if derivations.clone().any(|value| wanted(&unconverted(value).kind)) => {}
            [.., last] => return Err(last.span),
        }
    }
    Ok(())
}

/// The expression inside the conversions that leave a count as it is.
fn unconverted(expr: &Expr) -> &Expr {
    let holds_counts = |ty: Type| ty.is_int() && ty.range().is_some_and(|(_, most)| most >= i128::from(i32::MAX));
    match &expr.kind {
        Kind::Convert(inner, to) if to.changes_nothing() || (inner.ty.is_int() && holds_counts(to.to)) => {
            unconverted(inner)
        }
        Kind::Require(inner, _) => unconverted(inner),
        _ => expr,
    }
}

impl Symbol {
    fn truth(truth: bool) -> Self {
        Self::Constant(truth.into())
    }

    /// The cell of a constant exact number that is not NULL.
    fn number(&self) -> Option<Cell> {
        let Self::Constant(value) = self else { return None };
        (value.ty().scale().is_some() && !value.is_null()).then(|| value.cell())
    }

    fn is(&self, truth: bool) -> bool {
        self.number().is_some_and(|cell| cell.is_true() == truth)
    }

    fn is_foreign(&self) -> bool {
        matches!(self, Self::Foreign(_))
    }
}

impl Prover<'_> {
    fn prove(&mut self) -> Result<(), Span> {
        let transformer = self.transformer;
        let mut unknown = self.variables.clone();
        self.initialise(&transformer.stage_order);
        let initial = self.variables.clone();
        for (index, _) in transformer.variables.iter().enumerate().filter(|(_, it)| it.derivation.is_none()) {
            unknown[index] = initial[index].clone();
        }
        let [alone, after_others] = [true, false].map(|first| self.row(&unknown, Place { first, last: true }).0);
        let left_behind = self.merged(&alone, &after_others, |symbol| {
            matches!(symbol, Symbol::Constant(_) | Symbol::Param(_)).then(|| symbol.clone())
        });

        self.first_row(&initial, &left_behind, true)?;
        if self.grouping.is_none() {
            return Ok(());
        }
        let mut midway = self.first_row(&initial, &left_behind, false)?;
        loop {
            self.later_row(&midway, true)?;
            let after = self.later_row(&midway, false)?;
            let spreads = |(before, after): &(&mut Symbol, Symbol)| after.is_foreign() && !before.is_foreign();
            if midway.iter_mut().zip(after).filter(spreads).map(|(before, after)| *before = after).count() == 0 {
                return Ok(());
            }
        }
    }

    /// What `keep` makes of each variable that has one value in both lists. Any other is foreign.
    fn merged(&self, one: &[Symbol], other: &[Symbol], keep: impl Fn(&Symbol) -> Option<Symbol>) -> Vec<Symbol> {
        let merge = |((one, other), span)| Some(one).filter(|&one| one == other).and_then(&keep).unwrap_or(span);
        one.iter()
            .zip(other)
            .zip(self.transformer.variables.iter().map(|it| Symbol::Foreign(it.span)))
            .map(merge)
            .collect()
    }

    /// Gives the variables as they may be after any row of the group, as far as this one shows.
    fn first_row(&mut self, initial: &[Symbol], left_behind: &[Symbol], last: bool) -> Result<Vec<Symbol>, Span> {
        let place = Place { first: true, last };
        let (fresh, seen_fresh) = self.row(initial, place);
        let (used, seen_used) = self.row(left_behind, place);
        refuse_foreign(&seen_used)?;
        if let Some(((_, span), _)) = seen_fresh.iter().zip(&seen_used).find(|(fresh, used)| fresh != used) {
            return Err(*span);
        }
        let mut merged = self.merged(&fresh, &used, |symbol| Some(symbol.clone()));
        for (variable, symbol) in self.transformer.variables.iter().zip(&mut merged) {
            if variable.derivation.is_some() && !symbol.is_foreign() {
                *symbol = self.term(&variable.initial, Vec::new());
            }
        }
        Ok(merged)
    }

    fn later_row(&mut self, before: &[Symbol], last: bool) -> Result<Vec<Symbol>, Span> {
        let (after, seen) = self.row(before, Place { first: false, last });
        refuse_foreign(&seen).map(|()| after)
    }

    /// Gives the variables after the row, and what it saw.
    fn row(&mut self, before: &[Symbol], place: Place) -> (Vec<Symbol>, Vec<(Symbol, Span)>) {
        let transformer = self.transformer;
        (self.variables, self.place, self.saved) = (before.to_vec(), place, None);
        self.derive(&transformer.stage_order);
        match &transformer.looping {
            None => self.write(),
            Some(looping) => {
                self.initialise(&looping.variables);
                self.empty_cache(&looping.condition);
                // By then whatever a loop variable carries has reached every other.
                for _ in 0..=looping.variables.iter().filter(|&&index| transformer.variables[index].carried).count() {
                    if !self.may_hold(&looping.condition) {
                        break;
                    }
                    self.derive(&looping.variables);
                    self.write();
                }
            }
        }
        (self.variables.clone(), std::mem::take(&mut self.seen))
    }

    fn initialise(&mut self, variables: &[usize]) {
        for &index in variables {
            self.variables[index] = self.value(&self.transformer.variables[index].initial);
        }
    }

    fn derive(&mut self, variables: &[usize]) {
        let transformer = self.transformer;
        for &index in variables {
            let Some(derivation) = &transformer.variables[index].derivation else { continue };
            let starts = transformer.groupings.iter().find(|grouping| grouping.first_row_flags.contains(&index));
            self.variables[index] = match starts {
                Some(grouping) => self.boundary(grouping, self.place.first, derivation),
                // A variable that nothing reads may still stop the job, or log.
                None if derivation.contains(Kind::is_stateful_call) => self.see(derivation),
                None => self.value(derivation),
            };
        }
    }

    /// On a group's last row, the loop must be `@ITERATION <= n` for the number of rows saved.
    fn empty_cache(&mut self, condition: &Expr) {
        let Some(saved) = self.saved.clone().filter(|_| self.place.last) else { return };
        let counts = |expr: &Expr| matches!(unconverted(expr).kind, Kind::System(System::Iteration));
        let passes = match &unconverted(condition).kind {
            Kind::Compare(outcomes, pair) if *outcomes == Outcomes::GREATER.opposite() && counts(&pair[0]) => {
                Some(&pair[1])
            }
            Kind::Compare(outcomes, pair) if *outcomes == Outcomes::LESS.opposite() && counts(&pair[1]) => {
                Some(&pair[0])
            }
            _ => None,
        };
        let is_saved = |passes: Symbol| passes == saved || passes.number().is_some_and(|it| saved.number() == Some(it));
        if !passes.is_some_and(|passes| passes.ty.is_int() && is_saved(self.value(passes))) {
            self.seen.push((Symbol::Foreign(condition.span), condition.span));
        }
    }

    fn write(&mut self) {
        for output in &self.transformer.outputs {
            if output.constraint.as_ref().is_none_or(|constraint| self.may_hold(constraint)) {
                output.fields.iter().for_each(|(_, value)| _ = self.see(value));
            }
        }
    }

    fn may_hold(&mut self, condition: &Expr) -> bool {
        !self.see(condition).is(false)
    }

    fn see(&mut self, expr: &Expr) -> Symbol {
        let symbol = self.value(expr);
        self.seen.push((symbol.clone(), expr.span));
        symbol
    }

    fn term(&mut self, expr: &Expr, operands: Vec<Symbol>) -> Symbol {
        if let Some(foreign) = operands.iter().find(|operand| operand.is_foreign()) {
            return foreign.clone();
        }
        let next = self.terms.len();
        Symbol::Term(*self.terms.entry((std::ptr::from_ref(expr).addr(), operands)).or_insert(next))
    }

    /// Whether a row starts, or ends, a group of `other`. `at_edge` says whether it does so to the group in hand.
    fn boundary(&mut self, other: &Grouping, at_edge: bool, expr: &Expr) -> Symbol {
        let holds = |all: &Grouping, some: &Grouping| {
            some.keys.iter().all(|key| all.keys.iter().any(|it| (it.column, it.nocase) == (key.column, key.nocase)))
        };
        match self.grouping {
            Some(own) if at_edge && holds(other, own) => Symbol::truth(true),
            Some(own) if !at_edge && holds(own, other) => Symbol::truth(false),
            _ if at_edge => Symbol::Foreign(expr.span),
            _ => self.term(expr, Vec::new()),
        }
    }

    fn value(&mut self, expr: &Expr) -> Symbol {
        match with_stack(|| self.untyped_value(unconverted(expr))) {
            Symbol::Constant(value) => Symbol::Constant(Value::new(expr.ty, value.cell(), value.text())),
            symbol => symbol,
        }
    }

    fn untyped_value(&mut self, expr: &Expr) -> Symbol {
        let foreign = Symbol::Foreign(expr.span);
        match &expr.kind {
            Kind::Constant(value) => Symbol::Constant(value.clone()),
            Kind::Param(index) => Symbol::Param(*index),
            Kind::Variable(index) => self.variables[*index].clone(),
            Kind::Local(local) => self.locals.get(local).cloned().unwrap_or(foreign),
            Kind::Macro(Macro::Partition | Macro::Partitions | Macro::HostName)
            | Kind::System(System::InRowNum | System::OutRowNum | System::LastRow) => foreign,
            Kind::System(System::NextValue(_)) if self.place.last => foreign,
            Kind::System(System::LastInGroup(other)) => {
                self.boundary(&self.transformer.groupings[*other], self.place.last, expr)
            }
            Kind::Call(builtin, ..) if PARTITION_FACTS.contains(&builtin.name) => foreign,
            Kind::Call(builtin, ..) if expr.kind.is_stateful_call() && !REPORTS.contains(&builtin.name) => foreign,
            Kind::Save => {
                let count = if self.place.first { Symbol::Constant(1_i64.into()) } else { self.term(expr, Vec::new()) };
                self.saved.insert(count).clone()
            }
            Kind::Let(bindings, body) => {
                for (local, value) in bindings {
                    let value = self.value(value);
                    self.locals.insert(*local, value);
                }
                self.value(body)
            }
            Kind::Inline(function, arguments) => {
                let values: Vec<Symbol> = arguments.iter().map(|argument| self.value(argument)).collect();
                self.locals.extend(function.arguments.iter().map(|(local, _)| *local).zip(values));
                match self.value(&function.body) {
                    // Its place in the script is the call: the function may be in another file.
                    Symbol::Foreign(_) => foreign,
                    value => value,
                }
            }
            Kind::If(branches, otherwise) => self.choice(expr, branches, otherwise),
            _ => {
                let operands: Vec<Symbol> = expr.children().map(|operand| self.value(operand)).collect();
                folded(&expr.kind, &operands).unwrap_or_else(|| self.term(expr, operands))
            }
        }
    }

    fn choice(&mut self, expr: &Expr, branches: &[(Expr, Expr)], otherwise: &Expr) -> Symbol {
        let (mut operands, mut is_open, mut last) = (Vec::new(), false, otherwise);
        for (condition, value) in branches {
            let condition = self.value(condition);
            operands.push(condition.clone());
            if condition.is(true) {
                last = value;
                break;
            } else if !condition.is(false) {
                is_open = true;
                operands.push(self.value(value));
            }
        }
        let last = self.value(last);
        if is_open { self.term(expr, [operands, vec![last]].concat()) } else { last }
    }
}

/// What constant operands settle.
fn folded(kind: &Kind, operands: &[Symbol]) -> Option<Symbol> {
    Some(Symbol::truth(match (kind, operands) {
        (Kind::Convert(_, conversion), [Symbol::Constant(value)]) => {
            return value.converted(*conversion).ok().map(Symbol::Constant);
        }
        (Kind::IsNull(_), [Symbol::Constant(value)]) => value.is_null(),
        (Kind::Not(_), [value]) => !value.number()?.is_true(),
        (Kind::And(_) | Kind::Or(_), _) => {
            let decisive = matches!(kind, Kind::Or(_));
            let otherwise = || operands.iter().all(|operand| operand.is(!decisive)).then_some(!decisive);
            operands.iter().any(|operand| operand.is(decisive)).then_some(decisive).or_else(otherwise)?
        }
        (Kind::Compare(outcomes, _), [left, right]) => match left.number()?.exact().cmp(&right.number()?.exact()) {
            std::cmp::Ordering::Less => outcomes.less,
            std::cmp::Ordering::Equal => outcomes.equal,
            std::cmp::Ordering::Greater => outcomes.greater,
        },
        _ => return None,
    }))
}

fn refuse_foreign(seen: &[(Symbol, Span)]) -> Result<(), Span> {
    seen.iter().try_for_each(|(symbol, _)| if let Symbol::Foreign(cause) = symbol { Err(*cause) } else { Ok(()) })
}
