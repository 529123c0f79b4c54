//! Expressions with every name resolved and every conversion spelled out.

use std::sync::Arc;

use xfm_grammar::Span;

use crate::functions::{Builtin, Effect, Native};
use crate::value::decimal::Rounding;
use crate::value::{Cell, Conversion, Type, Value};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Constant(Value),
    Param(usize),
    Macro(Macro),
    Column(usize),
    Variable(usize),
    System(System),
    Local(Local),
    /// Computes each value once, in order, for the later ones and the body to read. It keeps long chains flat.
    Let(Vec<(Local, Expr)>, Box<Expr>),
    Convert(Box<Expr>, Conversion),
    /// Adds decimals for a comparison. What outgrows 38 digits stays larger than all that does not.
    Upscale(Box<Expr>, u8),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    /// Both sides have the same representation.
    Compare(Outcomes, Box<[Expr; 2]>),
    IsNull(Box<Expr>),
    /// This and the other conditions take exact numbers.
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Concat(Vec<Expr>),
    Call(&'static Builtin, &'static Native, Vec<Expr>),
    Inline(Arc<UserFunction>, Vec<Expr>),
    /// The conversion or call inside gives [`Cell::INVALID`] where it would fail.
    Probe(Box<Expr>),
    /// Fails the row on NULL.
    Require(Box<Expr>, Requirement),
    Save,
    Restore,
}

/// A value that has a name only inside one expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub usize);

/// Something that is fixed when a run starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    StartDate,
    StartTime,
    StartTimestamp,
    JobName,
    HostName,
    Partition,
    Partitions,
}

/// Something that the VM keeps up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    InRowNum,
    OutRowNum,
    Iteration,
    /// Whether no earlier link took the row.
    Untaken,
    LastRow,
    /// Whether the next row starts another group, by the transformer's grouping with this index.
    LastInGroup(usize),
    NextValue(usize),
    RejectLine,
    RejectReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    /// An exact product loses its last `dropped` digits.
    Multiply {
        dropped: u8,
    },
    /// An exact dividend first gains `gained` digits.
    Divide {
        gained: u8,
        rounding: Rounding,
    },
    Remainder,
}

/// A set of the ways in which a comparison can come out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcomes {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    /// The column or variable is declared `not null`.
    NotNull,
    /// Legacy null handling computes with no NULL.
    Legacy,
}

#[derive(Debug)]
pub struct UserFunction {
    pub name: String,
    pub arguments: Vec<(Local, Type)>,
    pub body: Expr,
    /// The number of expressions in the body once every call in it is inlined.
    pub size: usize,
    /// How deeply user functions call each other from here.
    pub depth: usize,
}

impl Outcomes {
    pub const LESS: Self = Self { less: true, equal: false, greater: false };
    pub const EQUAL: Self = Self { less: false, equal: true, greater: false };
    pub const GREATER: Self = Self { less: false, equal: false, greater: true };

    pub const fn opposite(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }

    /// Whether it tells less from greater.
    pub fn orders(self) -> bool {
        self.less != self.greater
    }
}

impl Expr {
    pub fn new(kind: Kind, ty: Type, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub fn constant(value: Value, span: Span) -> Self {
        Self { ty: value.ty(), kind: Kind::Constant(value), span }
    }

    /// NULL of no type. It also stands in for a broken expression, since it goes with everything.
    pub fn null(span: Span) -> Self {
        Self::constant(Value::null(Type::Null), span)
    }

    /// Zero, or empty text.
    pub fn zero(ty: Type, span: Span) -> Self {
        Self::constant(Value::of(ty, Cell::ZERO), span)
    }

    pub fn compare(outcomes: Outcomes, left: Self, right: Self, span: Span) -> Self {
        Self::new(Kind::Compare(outcomes, Box::new([left, right])), Type::TRUTH, span)
    }

    #[expect(clippy::wrong_self_convention, reason = "it builds the call of `IsNull`")]
    pub fn is_null(self) -> Self {
        self.wrap(Type::TRUTH, Kind::IsNull)
    }

    pub fn negated(self) -> Self {
        self.wrap(Type::TRUTH, Kind::Not)
    }

    pub fn required(self, requirement: Requirement) -> Self {
        let ty = self.ty;
        self.wrap(ty, |value| Kind::Require(value, requirement))
    }

    /// Another expression around this one, at the same place in the script.
    pub fn wrap(self, ty: Type, kind: impl FnOnce(Box<Self>) -> Kind) -> Self {
        Self { span: self.span, ty, kind: kind(Box::new(self)) }
    }

    /// This, after the values that it reads have been computed.
    pub fn after(self, bindings: Vec<(Local, Self)>) -> Self {
        let ty = self.ty;
        if bindings.is_empty() { self } else { self.wrap(ty, |body| Kind::Let(bindings, body)) }
    }

    /// A column without the test that legacy null handling puts on it, for a place that may have NULL.
    pub fn unguarded(self) -> Self {
        match self.kind {
            Kind::Require(column, Requirement::Legacy) => *column,
            _ => self,
        }
    }

    pub fn literal(&self) -> Option<&Value> {
        if let Kind::Constant(value) = &self.kind { Some(value) } else { None }
    }

    /// The input column that this is, unchanged and spelled the same.
    pub fn copied_column(&self) -> Option<usize> {
        match &self.kind {
            Kind::Column(column) => Some(*column),
            Kind::Convert(value, conversion)
                if conversion.changes_nothing() && value.ty.widened() == self.ty.widened() =>
            {
                value.copied_column()
            }
            _ => None,
        }
    }

    /// The input column whose value this is on every row that does not fail, so that it keeps that column's order.
    pub fn passed_column(&self) -> Option<usize> {
        match &self.kind {
            Kind::Require(value, _) => value.passed_column(),
            Kind::Convert(value, conversion) if conversion.changes_nothing() => value.passed_column(),
            _ => self.copied_column(),
        }
    }

    /// The expressions directly inside this one, without the body of a user function.
    pub fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match &self.kind {
            Kind::Let(bindings, body) => Box::new(bindings.iter().map(|(_, value)| value).chain([&**body])),
            Kind::If(branches, otherwise) => {
                Box::new(branches.iter().flat_map(|(condition, value)| [condition, value]).chain([&**otherwise]))
            }
            Kind::Convert(value, _)
            | Kind::Upscale(value, _)
            | Kind::IsNull(value)
            | Kind::Not(value)
            | Kind::Probe(value)
            | Kind::Require(value, _) => Box::new(std::iter::once(&**value)),
            Kind::Arithmetic(_, pair) | Kind::Compare(_, pair) => Box::new(pair.iter()),
            Kind::And(all) | Kind::Or(all) | Kind::Concat(all) | Kind::Call(_, _, all) | Kind::Inline(_, all) => {
                Box::new(all.iter())
            }
            Kind::Constant(_)
            | Kind::Param(_)
            | Kind::Macro(_)
            | Kind::Column(_)
            | Kind::Variable(_)
            | Kind::System(_)
            | Kind::Local(_)
            | Kind::Save
            | Kind::Restore => Box::new(std::iter::empty()),
        }
    }

    /// This and everything inside it, with the body of each user function once.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        let mut bodies = hashbrown::HashSet::new();
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children());
            if let Kind::Inline(function, _) = &next.kind
                && bodies.insert(Arc::as_ptr(function))
            {
                pending.push(&function.body);
            }
            Some(next)
        })
    }

    pub fn contains(&self, wanted: impl Fn(&Kind) -> bool) -> bool {
        self.descendants().any(|expr| wanted(&expr.kind))
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.descendants().filter_map(|expr| if let Kind::Variable(index) = expr.kind { Some(index) } else { None })
    }

    /// The number of expressions once user functions are inlined, and how deeply those call each other.
    pub fn inlined_size(&self) -> (usize, usize) {
        let (mut pending, mut size, mut depth) = (vec![self], 0_usize, 0);
        while let Some(next) = pending.pop() {
            pending.extend(next.children());
            size = size.saturating_add(1);
            if let Kind::Inline(function, _) = &next.kind {
                (size, depth) = (size.saturating_add(function.size), depth.max(function.depth));
            }
        }
        (size, depth)
    }
}

impl Kind {
    /// Whether it is a call whose result depends on the calls before it.
    pub fn is_stateful_call(&self) -> bool {
        matches!(self, Self::Call(builtin, ..) if matches!(builtin.effect, Effect::Stateful | Effect::ReadsStatus))
    }
}
