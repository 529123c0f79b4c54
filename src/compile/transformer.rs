//! Lays out a transformer's code: variables, the loop and the links.

use hashbrown::HashMap;
use xfm_grammar::Span;

use super::builder::{Builder, Label};
use super::demand::copied_slot;
use super::values::Growing;
use super::{BadConstant, Bindings, evaluate_settings};
use crate::check::graph::{Loop, Output, Transformer};
use crate::check::typed::{Expr, Kind, System};
use crate::functions::Effect;
use crate::rows::{Layout, Slot};
use crate::value::Cell;
use crate::vm::{Emitter, GroupKey, LoopPlan, LoopVariable, Mask, Op, Phase, Reg, Routine};

struct Compiler<'a> {
    code: Builder<'a>,
    transformer: &'a Transformer,
    outputs: &'a [&'a Layout],
    /// The place of each cell of the input row.
    positions: HashMap<&'a Slot, usize>,
    /// The first of the two buffers of each text variable that has its own.
    buffers: HashMap<usize, u32>,
    /// For each link that counts its rows: the number of the next, and that at which the job stops.
    counters: Vec<Option<(Reg, Reg)>>,
    survives_failures: bool,
}

/// `input` carries what [`demand`](super::demand) asked for, and `outputs` is as it was there.
pub fn transformer(
    transformer: &Transformer,
    input: &Layout,
    outputs: &[&Layout],
    bindings: &Bindings,
) -> Result<Routine, BadConstant> {
    let options = evaluate_settings(&transformer.settings, bindings)?;
    let mut compiler = Compiler {
        code: Builder::new(bindings, input.width()),
        transformer,
        outputs,
        positions: input.slots.iter().zip(0..).collect(),
        buffers: HashMap::new(),
        counters: Vec::new(),
        survives_failures: transformer.reject.is_some() || transformer.lossy,
    };
    compiler.name_registers(input)?;
    compiler.start();
    let row = compiler.code.here();
    let looping = compiler.row();
    let reject = transformer.reject.as_ref().map(|output| compiler.reject(output));

    let Compiler { code: Builder { mut program, row: context, .. }, positions, counters, .. } = compiler;
    (program.lossy, program.rejects, program.max_passes) =
        (transformer.lossy, reject.is_some(), options.count("max_iterations"));
    let reads =
        |system: System| transformer.find(|kind| matches!(kind, Kind::System(read) if *read == system)).is_some();
    let group = |(index, grouping): (usize, &crate::check::graph::Grouping)| {
        let last = context.systems.get(&System::LastInGroup(index)).copied();
        GroupKey::new(input, &grouping.keys, last, grouping.guarded, grouping.span.range())
    };
    let next_value = |(system, register): (&System, &Reg)| match system {
        System::NextValue(column) => Some((positions[&Slot::Value(*column)], *register)),
        _ => None,
    };
    let is_state =
        |index: &&usize| transformer.variables[**index].carried && transformer.variables[**index].derivation.is_some();
    let mut routine = Routine {
        program,
        input: input.clone(),
        row,
        reject,
        reject_syntax: transformer.reject_syntax,
        looping,
        carried: transformer.stage_order.iter().filter(is_state).map(|&index| context.variables[index]).collect(),
        groups: transformer.groupings.iter().enumerate().map(group).collect(),
        row_key: (!transformer.row_key.is_empty())
            .then(|| GroupKey::new(input, &transformer.row_key, None, false, 0..0)),
        next_values: context.systems.iter().filter_map(next_value).collect(),
        reads_last_row: reads(System::LastRow),
        reads_row_number: reads(System::InRowNum),
        saves: transformer.find(|kind| matches!(kind, Kind::Save)).map(|save| save.span.range()),
        serial: counters.iter().any(Option::is_some) || transformer.find(Kind::is_stateful_call).is_some(),
        first_key: options.count("first_key").map(u64::cast_signed),
        observer: transformer.observer.clone(),
        column_reads: context.column_reads,
    };
    routine.serial |= !routine.carried.is_empty() || routine.saves.is_some() || routine.looks_ahead();
    Ok(routine)
}

impl Compiler<'_> {
    fn name_registers(&mut self, input: &Layout) -> Result<(), BadConstant> {
        let code = &mut self.code;
        for (position, slot) in input.slots.iter().enumerate() {
            if let Slot::Value(column) = slot {
                code.row.columns.insert(*column, Reg::of_cell(position));
            }
        }
        code.row.systems.extend([
            (System::InRowNum, Reg::IN_ROW_NUM),
            (System::Iteration, Reg::ITERATION),
            (System::Untaken, Reg::UNTAKEN),
            (System::LastRow, Reg::LAST_ROW),
            (System::RejectLine, Reg::REJECT_LINE),
            (System::RejectReason, Reg::REJECT_REASON),
        ]);
        code.traits(Reg::ITERATION).varying = true;
        code.traits(Reg::UNTAKEN).varying = true;
        code.row.variables = vec![Reg::ZERO; self.transformer.variables.len()];
        code.row.reads_status = self
            .transformer
            .find(|kind| matches!(kind, Kind::Call(builtin, ..) if builtin.effect == Effect::ReadsStatus))
            .is_some();
        if self.transformer.find(|kind| matches!(kind, Kind::Restore)).is_some() {
            self.row_is_replaced();
        }

        for output in &self.transformer.outputs {
            let limit = evaluate_settings(&output.settings, self.code.bindings)?.count("abort_after").unwrap_or(0);
            let mut expressions = output.constraint.iter().chain(output.fields.iter().map(|(_, value)| value));
            let counts = limit > 0
                || expressions.any(|expr| expr.contains(|kind| matches!(kind, Kind::System(System::OutRowNum))));
            let counter = counts
                .then(|| (self.code.register_holding(Cell::from_int(1)), self.code.constant(&(limit as i64).into())));
            counter.inspect(|(counter, _)| self.code.traits(*counter).varying = true);
            self.counters.push(counter);
        }
        Ok(())
    }

    fn row_is_replaced(&mut self) {
        for register in self.code.row.columns.clone().into_values() {
            self.code.reassign(register);
            self.code.traits(register).varying = true;
        }
    }

    fn enter(&mut self, phase: Phase, subject: &str) {
        (self.code.site.phase, self.code.site.subject) = (phase, subject.into());
    }

    fn start(&mut self) {
        self.initialise(&self.transformer.stage_order, Phase::Start, false);
        self.code.emit(Op::Stop, Span::default());
        self.code.forget(0);
    }

    /// Gives their first values to the variables whose first values can be seen.
    fn initialise(&mut self, variables: &[usize], phase: Phase, in_loop: bool) {
        for &index in variables {
            let variable = &self.transformer.variables[index];
            self.enter(phase, &variable.name);
            if variable.derivation.is_none() {
                self.assign(index, &variable.initial, false);
            } else if variable.carried || (in_loop && self.survives_failures) {
                let register = self.code.register();
                self.code.traits(register).varying = in_loop;
                self.code.row.variables[index] = register;
                if variable.carried && variable.ty.is_held_as_text() {
                    self.buffers.insert(index, self.code.buffer());
                    self.code.buffer();
                }
                if variable.carried {
                    self.assign(index, &variable.initial, true);
                }
            }
        }
    }

    /// A variable with no register of its own is just a name for that of its value.
    fn assign(&mut self, index: usize, value: &Expr, has_register: bool) {
        let (variable, buffer) = (self.code.row.variables[index], self.buffers.get(&index).copied());
        if has_register && buffer.is_none() {
            self.code.value_into(variable, value, None);
            return self.code.reassign(variable);
        }
        let from = self.code.value_for(value, buffer.map(|buffer| Growing { variable, buffer }));
        if !has_register && !self.code.traits(from).reassigned {
            self.code.row.variables[index] = from;
            return;
        }
        let to = if has_register { variable } else { self.code.register() };
        self.code.emit(buffer.map_or(Op::Move { to, from }, |buffer| Op::Keep { to, from, buffer }), value.span);
        self.code.row.variables[index] = to;
        if has_register {
            self.code.reassign(to);
        }
    }

    fn derive(&mut self, index: usize, phase: Phase) {
        let variable = &self.transformer.variables[index];
        if let Some(derivation) = &variable.derivation {
            self.enter(phase, &variable.name);
            self.assign(
                index,
                derivation,
                variable.carried || (phase != Phase::StageVariables && self.survives_failures),
            );
        }
    }

    fn row(&mut self) -> Option<LoopPlan> {
        let transformer = self.transformer;
        transformer.stage_order.iter().for_each(|&index| self.derive(index, Phase::StageVariables));
        let watched = self.watched(&transformer.stage_order);
        self.watch(&watched, Phase::StageVariables);
        let Some(looping) = &transformer.looping else {
            self.links();
            self.code.emit(Op::Stop, Span::default());
            return None;
        };
        Some(self.looping(looping))
    }

    /// The variables that add to themselves, each with a register for what it last was.
    fn watched(&mut self, variables: &[usize]) -> Vec<(usize, Reg)> {
        let accumulators = variables.iter().filter(|&&index| self.transformer.variables[index].accumulates);
        accumulators.map(|&index| (index, self.code.register())).collect()
    }

    fn watch(&mut self, watched: &[(usize, Reg)], phase: Phase) {
        for &(index, before) in watched {
            let variable = &self.transformer.variables[index];
            self.enter(phase, &variable.name);
            self.code.emit(Op::Watch { value: self.code.row.variables[index], before }, variable.span);
        }
    }

    fn looping(&mut self, looping: &Loop) -> LoopPlan {
        let span = looping.condition.span;
        let derivations: Vec<Option<&Expr>> =
            looping.variables.iter().map(|&index| self.transformer.variables[index].derivation.as_ref()).collect();
        let restores_from = |place: usize| {
            derivations[place..]
                .iter()
                .flatten()
                .flat_map(|value| value.descendants())
                .filter(|expr| matches!(expr.kind, Kind::Restore))
                .count()
        };
        let restores = restores_from(0);
        self.initialise(&looping.variables, Phase::LoopControl, true);
        self.code.emit(Op::Move { to: Reg::ITERATION, from: Reg::ONE }, span);
        let watched = self.watched(&looping.variables);
        watched.iter().for_each(|&(_, to)| self.code.emit(Op::Move { to, from: Reg::ZERO }, span));
        if restores > 0 {
            self.row_is_replaced();
        }

        let (top, before_loop, mut end) = (self.code.here(), self.code.mark(), Label::default());
        (self.code.row.in_loop, self.code.row.may_hoist) = (true, true);
        self.enter(Phase::LoopControl, "loop while");
        self.code.jump_unless(&looping.condition, &mut end);
        self.code.row.restores_ahead = restores;
        looping.variables.iter().enumerate().for_each(|(place, &index)| self.derive(index, Phase::LoopVariable(place)));
        self.watch(&watched, Phase::Links);
        self.links();
        let next_pass = self.code.here();
        self.code.emit(Op::NextPass { target: top as u32 }, span);
        self.code.place(end);
        self.code.emit(Op::Stop, span);

        self.code.row.may_hoist = false;
        let places = |value: Option<&Expr>| -> Vec<usize> {
            value
                .into_iter()
                .flat_map(Expr::variables)
                .filter_map(|read| looping.variables.binary_search(&read).ok())
                .collect()
        };
        let in_condition = places(Some(&looping.condition));
        let mut variables = Vec::new();
        for (place, &index) in
            looping.variables.iter().enumerate().filter(|_| self.survives_failures).collect::<Vec<_>>()
        {
            self.code.forget(before_loop);
            self.code.row.restores_ahead = if restores > 0 { restores_from(place) } else { 0 };
            let alone = self.code.here();
            self.derive(index, Phase::LoopVariable(place));
            self.code.emit(Op::Stop, span);
            let reads = places(derivations[place]);
            variables.push(LoopVariable {
                alone,
                reads,
                in_condition: in_condition.contains(&place) && derivations[place].is_some(),
            });
        }
        self.code.row.in_loop = false;
        LoopPlan { next_pass, variables }
    }

    /// Where a row can fail and the job go on, no link is written until every link's columns have been computed.
    fn links(&mut self) {
        let outputs = &self.transformer.outputs;
        let deferred = self.survives_failures && outputs.len() > 1;
        let asks_untaken = |output: &Output| {
            output
                .constraint
                .as_ref()
                .is_some_and(|constraint| constraint.contains(|kind| matches!(kind, Kind::System(System::Untaken))))
        };
        let last_asker = outputs.iter().rposition(asks_untaken);
        if last_asker.is_some() {
            self.code.emit(Op::Move { to: Reg::UNTAKEN, from: Reg::ONE }, Span::default());
        }

        let mut chosen = Vec::new();
        for (port, output) in outputs.iter().enumerate() {
            self.code.row.systems.extend(self.counters[port].map(|(counter, _)| (System::OutRowNum, counter)));
            self.code.reassign(Reg::UNTAKEN);
            self.enter(Phase::Links, &output.link_name);
            let (flag, mut skip) = (deferred.then(|| self.code.register()), Label::default());
            flag.inspect(|&to| self.code.emit(Op::Move { to, from: Reg::ZERO }, output.span));
            output.constraint.iter().for_each(|constraint| self.code.jump_unless(constraint, &mut skip));
            let mark = self.code.mark();
            self.columns(output, port);
            match flag {
                Some(to) => self.code.emit(Op::Move { to, from: Reg::ONE }, output.span),
                None => self.write(output, port),
            }
            if last_asker.is_some_and(|last| port < last) {
                self.code.emit(Op::Move { to: Reg::UNTAKEN, from: Reg::ZERO }, output.span);
            }
            if output.constraint.is_some() {
                self.code.forget(mark);
            }
            self.code.place(skip);
            chosen.extend(flag);
        }

        for (port, (output, flag)) in outputs.iter().zip(chosen).enumerate() {
            let mut skip = Label::default();
            self.code.emit_jump(
                Op::JumpExact { left: flag, right: Reg::ZERO, mask: Mask::EQUAL, target: 0 },
                &mut skip,
                output.span,
            );
            self.write(output, port);
            self.code.place(skip);
        }
    }

    /// Computes a link's columns, also those that nothing needs, since they may fail the row.
    fn columns(&mut self, output: &Output, port: usize) {
        let mut derived = vec![Reg::ZERO; output.fields.len()];
        for (register, (name, value)) in
            derived.iter_mut().zip(&output.fields).filter(|(_, (_, value))| value.copied_column().is_none())
        {
            self.enter(Phase::Links, name);
            *register = self.code.value(value);
        }
        let layout = self.outputs[port];
        let register = |slot: &Slot| match (copied_slot(output, slot), slot) {
            (None, Slot::Value(column)) => derived[*column],
            (copied, _) => Reg::of_cell(self.positions[&copied.unwrap_or(Slot::Origin)]),
        };
        let emitter =
            Emitter { cells: layout.slots.iter().map(register).collect(), texts: layout.text_positions().into() };
        self.code.program.emitters.push(emitter);
    }

    fn write(&mut self, output: &Output, port: usize) {
        self.enter(Phase::Links, &output.link_name);
        self.code.emit(Op::Emit { port: port as u32 }, output.span);
        if let Some(&Some((counter, limit))) = self.counters.get(port) {
            self.code.emit(Op::Count { counter, limit }, output.span);
        }
    }

    fn reject(&mut self, output: &Output) -> usize {
        let (start, port) = (self.code.here(), self.transformer.outputs.len());
        self.code.forget(0);
        self.columns(output, port);
        self.write(output, port);
        self.code.emit(Op::Stop, output.span);
        start
    }
}
