//! Code that computes an expression into a register.

use std::sync::Arc;

use smallvec::SmallVec;
use xfm_grammar::Span;

use super::builder::{Builder, Label, Operation};
use super::conditions::{class_of, mask_of};
use crate::check::typed::{Arithmetic, Expr, Kind, Local, Macro, Requirement, System, UserFunction};
use crate::check::with_stack;
use crate::functions::{Builtin, CallSite, Effect, Native};
use crate::value::decimal::Rounding;
use crate::value::{Cell, Conversion, Fraction, Type, Value};
use crate::vm::{Class, Converter, Exit, Mask, Op, Program, Reg};

/// Longer constant text is made when it is needed, so that a script cannot fill memory by being compiled.
const MAX_FOLDED_TEXT: u32 = 4 << 10;

/// A text variable that is being assigned, so that `sv = sv : x` can extend it where it lies.
#[derive(Clone, Copy)]
pub struct Growing {
    pub variable: Reg,
    pub buffer: u32,
}

impl Builder<'_> {
    pub fn value(&mut self, expr: &Expr) -> Reg {
        self.value_for(expr, None)
    }

    pub fn value_for(&mut self, expr: &Expr, growing: Option<Growing>) -> Reg {
        let (start, mark, unknowns) = (self.here(), self.mark(), self.unknowns);
        let result = with_stack(|| {
            if self.is_worth_hoisting(expr) { self.once_per_row(expr) } else { self.unfolded(expr, growing) }
        });
        if self.unknowns == unknowns
            && self.here() > start
            && let Some(folded) = self.fold(start, result, expr)
        {
            self.truncate(start);
            self.forget(mark);
            return self.constant(&folded);
        }
        self.unknowns += usize::from(!self.traits(result).constant);
        result
    }

    pub fn value_into(&mut self, to: Reg, expr: &Expr, growing: Option<Growing>) {
        let start = self.here();
        let from = self.value_for(expr, growing);
        if self.here() == start || !self.redirect(from, to) {
            self.emit(Op::Move { to, from }, expr.span);
        }
    }

    /// Runs the code from `start`, which reads only constants. If it fails, it is left to fail when a row reaches it.
    fn fold(&mut self, start: usize, result: Reg, expr: &Expr) -> Option<Value> {
        self.emit(Op::Stop, expr.span);
        self.machine.catch_up(&self.program);
        let exit = self.machine.run(&self.program, start, &["", ""], &mut []);
        self.truncate(self.here() - 1);
        let is_small = !expr.ty.is_held_as_text() || self.machine.get(result).text().len <= MAX_FOLDED_TEXT;
        let value = (matches!(exit, Exit::Done) && is_small).then(|| self.read(result, expr.ty));
        if !is_small {
            self.machine.state.workspace.buffers[Program::FIRST_FREE_BUFFER as usize..].fill(String::new());
        }
        value
    }

    fn is_worth_hoisting(&self, expr: &Expr) -> bool {
        let is_costly = match &expr.kind {
            Kind::Call(..) | Kind::Concat(_) | Kind::Inline(..) => true,
            Kind::Convert(value, _) => value.ty.is_text() != expr.ty.is_text(),
            _ => false,
        };
        let register = |kind: &Kind| match kind {
            Kind::Column(column) => self.row.columns.get(column).copied(),
            Kind::Variable(variable) => Some(self.row.variables[*variable]),
            Kind::System(system) => self.row.systems.get(system).copied(),
            Kind::Local(local) => self.locals.get(local).copied(),
            _ => None,
        };
        let varies = |kind: &Kind| match kind {
            Kind::Restore => true,
            Kind::Call(builtin, ..) => !self.is_pure(builtin),
            _ => register(kind).is_some_and(|register| self.is_varying(register)),
        };
        self.row.in_loop && self.row.may_hoist && !self.site.probe && is_costly && !expr.contains(varies)
    }

    /// Computes a value the first time that a row's loop reaches it.
    fn once_per_row(&mut self, expr: &Expr) -> Reg {
        let (start, stamp, mut done) = (self.here(), self.register(), Label::default());
        self.emit_jump(
            Op::JumpExact { left: stamp, right: Reg::IN_ROW_NUM, mask: Mask::EQUAL, target: 0 },
            &mut done,
            expr.span,
        );
        self.row.in_loop = false;
        let result = self.branch(|builder| builder.value(expr));
        self.row.in_loop = true;
        if self.here() == start + 1 {
            self.truncate(start);
        } else {
            self.unknowns += 1;
            self.emit(Op::Move { to: stamp, from: Reg::IN_ROW_NUM }, expr.span);
            self.place(done);
        }
        result
    }

    fn unfolded(&mut self, expr: &Expr, growing: Option<Growing>) -> Reg {
        let span = expr.span;
        match &expr.kind {
            Kind::Constant(value) => self.constant(value),
            Kind::Param(param) => self.constant(&self.bindings.params[*param]),
            Kind::Macro(which) => self.constant(&self.macro_value(*which)),
            Kind::Column(column) => self.column(*column, expr),
            Kind::Variable(variable) => self.row.variables[*variable],
            Kind::System(system) => self.system(*system),
            Kind::Local(local) => self.locals[local],
            Kind::Let(bindings, body) => {
                self.bind(bindings);
                self.value_for(body, growing)
            }
            Kind::Inline(function, arguments) => self.inline(function, arguments, span),
            Kind::Convert(value, conversion) => {
                let from = self.value_for(
                    value,
                    growing.filter(|_| matches!(conversion.to, Type::VarChar(_)) && value.ty.is_text()),
                );
                self.convert(from, *conversion, span)
            }
            Kind::Upscale(value, digits) => {
                let from = self.value(value);
                self.compute(Operation::Upscale(*digits), &[from], span, |_, to| Op::Upscale {
                    to,
                    from,
                    digits: *digits,
                })
            }
            Kind::Arithmetic(arithmetic, pair) => self.arithmetic(*arithmetic, pair, expr),
            Kind::Compare(outcomes, pair) => {
                let (left, right) = (self.value(&pair[0]), self.value(&pair[1]));
                self.compare(left, right, class_of(pair), mask_of(*outcomes), span)
            }
            Kind::IsNull(value) => {
                let value = self.value(value);
                self.compute(Operation::IsNull, &[value], span, |_, to| Op::IsNull { to, value })
            }
            Kind::Not(value) => {
                let value = self.value(value);
                self.compare(value, Reg::ZERO, Class::Exact, Mask::EQUAL, span)
            }
            Kind::And(operands) => self.logic(operands, false, span),
            Kind::Or(operands) => self.logic(operands, true, span),
            Kind::If(branches, otherwise) => self.choice(branches, otherwise, growing, span),
            Kind::Concat(parts) => self.concat(parts, growing, span),
            Kind::Call(builtin, native, arguments) => {
                let registers = self.values(arguments);
                self.call(builtin, native, arguments, &registers, expr)
            }
            Kind::Probe(conversion) => self.probe(conversion),
            Kind::Require(value, requirement) => {
                let (value, legacy) = (self.value_for(value, growing), *requirement == Requirement::Legacy);
                self.compute(Operation::Require, &[value], span, |_, _| Op::Require { value, legacy });
                value
            }
            Kind::Save => self.effect(span, |_, to| Op::Save { to }),
            Kind::Restore => {
                self.row.restores_ahead = self.row.restores_ahead.saturating_sub(1);
                self.row.columns.clone().into_values().for_each(|register| self.reassign(register));
                self.effect(span, |_, to| Op::Restore { to })
            }
        }
    }

    fn values(&mut self, all: &[Expr]) -> SmallVec<[Reg; 4]> {
        all.iter().map(|expr| self.value(expr)).collect()
    }

    pub fn bind(&mut self, bindings: &[(Local, Expr)]) {
        for (local, value) in bindings {
            let register = self.value(value);
            self.locals.insert(*local, register);
        }
    }

    /// An operation that runs every time it is reached.
    fn effect(&mut self, span: Span, op: impl FnOnce(&mut Self, Reg) -> Op) -> Reg {
        let to = self.register();
        let op = op(self, to);
        self.emit(op, span);
        self.unknowns += 1;
        to
    }

    fn macro_value(&self, which: Macro) -> Value {
        let facts = &self.bindings.facts;
        let start = |ty: Type| {
            let now = Value::of(Type::Timestamp(Fraction::Micros), Cell::from_int(facts.now.micros()));
            now.convert(ty).map(|part| part.to_string()).unwrap_or_default().as_str().into()
        };
        match which {
            Macro::StartDate => start(Type::Date),
            Macro::StartTime => start(Type::Time(Fraction::None)),
            Macro::StartTimestamp => start(Type::Timestamp(Fraction::None)),
            Macro::JobName => self.bindings.job_name.as_str().into(),
            Macro::HostName => (&*gethostname::gethostname().to_string_lossy()).into(),
            Macro::Partition => facts.partition.into(),
            Macro::Partitions => facts.partitions.into(),
        }
    }

    /// A column that a later `GetSavedInputRecord` would replace is copied.
    fn column(&mut self, column: usize, expr: &Expr) -> Reg {
        self.row.column_reads.push((expr.span.range(), column));
        self.unknowns += 1;
        let from = self.row.columns[&column];
        match self.row.restores_ahead {
            0 => from,
            _ if expr.ty.is_held_as_text() => self.join(&[from], expr.span),
            _ => self.effect(expr.span, |_, to| Op::Move { to, from }),
        }
    }

    pub fn system(&mut self, system: System) -> Reg {
        if let Some(&register) = self.row.systems.get(&system) {
            return register;
        }
        let register = self.register();
        self.traits(register).varying = false;
        self.row.systems.insert(system, register);
        register
    }

    fn inline(&mut self, function: &Arc<UserFunction>, arguments: &[Expr], span: Span) -> Reg {
        let registers = self.values(arguments);
        self.locals.extend(function.arguments.iter().map(|(local, _)| *local).zip(registers));
        let outer = self.call_span;
        self.call_span = outer.or(Some(span));
        let result = self.value(&function.body);
        self.call_span = outer;
        result
    }

    fn convert(&mut self, from: Reg, conversion: Conversion, span: Span) -> Reg {
        if conversion.changes_nothing() {
            return from;
        }
        self.compute(Operation::Convert(conversion), &[from], span, |builder, to| {
            let buffer = if conversion.to.is_text() { builder.buffer() } else { Program::SPARE };
            builder.program.converters.push(Converter::new(conversion, buffer));
            Op::Convert { to, from, converter: builder.program.converters.len() as u32 - 1 }
        })
    }

    fn arithmetic(&mut self, arithmetic: Arithmetic, pair: &[Expr; 2], expr: &Expr) -> Reg {
        let (left, right, ty) = (self.value(&pair[0]), self.value(&pair[1]), expr.ty);
        self.site.operands = [Some(pair[0].ty), Some(pair[1].ty)];
        self.compute(Operation::Arithmetic(arithmetic, ty), &[left, right], expr.span, |_, to| match (arithmetic, ty) {
            (Arithmetic::Add, Type::Double) => Op::AddDouble { to, left, right },
            (Arithmetic::Subtract, Type::Double) => Op::SubtractDouble { to, left, right },
            (Arithmetic::Multiply { .. }, Type::Double) => Op::MultiplyDouble { to, left, right },
            (Arithmetic::Divide { rounding, .. }, Type::Double) => {
                Op::DivideDouble { to, left, right, whole: rounding == Rounding::TowardZero }
            }
            (Arithmetic::Remainder, Type::Double) => Op::RemainderDouble { to, left, right },
            (Arithmetic::Add, Type::Int(_)) => Op::AddInt { to, left, right },
            (Arithmetic::Subtract, Type::Int(_)) => Op::SubtractInt { to, left, right },
            (Arithmetic::Multiply { .. }, Type::Int(_)) => Op::MultiplyInt { to, left, right },
            (Arithmetic::Divide { .. }, Type::Int(_)) => Op::DivideInt { to, left, right },
            (Arithmetic::Add, _) => Op::AddDecimal { to, left, right },
            (Arithmetic::Subtract, _) => Op::SubtractDecimal { to, left, right },
            (Arithmetic::Multiply { dropped }, _) => Op::MultiplyDecimal { to, left, right, dropped },
            (Arithmetic::Divide { gained, rounding }, _) => Op::DivideDecimal { to, left, right, gained, rounding },
            (Arithmetic::Remainder, _) => Op::Remainder { to, left, right },
        })
    }

    fn compare(&mut self, left: Reg, right: Reg, class: Class, mask: Mask, span: Span) -> Reg {
        self.compute(Operation::Compare(class, mask), &[left, right], span, |_, to| Op::Compare {
            to,
            left,
            right,
            class,
            mask,
        })
    }

    fn concat(&mut self, parts: &[Expr], growing: Option<Growing>, span: Span) -> Reg {
        let registers = self.values(parts);
        match (growing, registers.split_first()) {
            (Some(Growing { variable, buffer }), Some((&first, rest))) if first == variable => {
                self.effect(span, |builder, to| Op::Append { to, variable, parts: builder.list(rest), buffer })
            }
            _ => self.join(&registers, span),
        }
    }

    fn join(&mut self, parts: &[Reg], span: Span) -> Reg {
        self.compute(Operation::Concat, parts, span, |builder, to| Op::Concat {
            to,
            parts: builder.list(parts),
            buffer: builder.buffer(),
        })
    }

    fn is_pure(&self, builtin: &Builtin) -> bool {
        builtin.effect == Effect::Pure || (builtin.effect == Effect::SetsStatus && !self.row.reads_status)
    }

    fn call(
        &mut self,
        builtin: &'static Builtin,
        native: &'static Native,
        arguments: &[Expr],
        registers: &[Reg],
        expr: &Expr,
    ) -> Reg {
        let is_steady = self.row.in_loop && registers.first().is_some_and(|&first| !self.is_varying(first));
        let op = |builder: &mut Self, to| {
            let site = CallSite {
                name: builtin.name,
                native,
                arguments: registers
                    .iter()
                    .zip(arguments)
                    .map(|(register, argument)| (register.0, argument.ty))
                    .collect(),
                constant: registers
                    .iter()
                    .rev()
                    .fold(0, |bits, &register| bits << 1 | u32::from(builder.traits(register).constant)),
                epoch: if is_steady { Reg::IN_ROW_NUM } else { Reg::ZERO }.0,
                index: builder.program.calls.len(),
                result: expr.ty,
                buffer: if expr.ty.is_held_as_text() { builder.buffer() } else { Program::SPARE },
            };
            builder.program.calls.push(site);
            Op::Call { to, site: builder.program.calls.len() as u32 - 1 }
        };
        // An exact argument's scale is in its type, which its register does not show.
        let is_shareable = self.is_pure(builtin)
            && !native.params.iter().any(|param| param.kind.takes == crate::functions::Takes::Exact);
        match (is_shareable, self.is_pure(builtin)) {
            (true, _) => self.compute(Operation::Call(builtin.name, expr.ty), registers, expr.span, op),
            (false, is_pure) => {
                let result = self.effect(expr.span, op);
                self.unknowns -= usize::from(is_pure);
                result
            }
        }
    }

    /// Only the conversion itself is a test: its arguments fail as anywhere else.
    fn probe(&mut self, conversion: &Expr) -> Reg {
        let operands: SmallVec<[Reg; 4]> = conversion.children().map(|operand| self.value(operand)).collect();
        self.site.probe = true;
        let result = match &conversion.kind {
            Kind::Call(builtin, native, arguments) => self.call(builtin, native, arguments, &operands, conversion),
            Kind::Convert(_, converting) => self.convert(operands[0], *converting, conversion.span),
            _ => self.value(conversion),
        };
        self.site.probe = false;
        result
    }
}
