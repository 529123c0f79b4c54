//! The dispatch loop.

use super::arithmetic::{self, Problem, compare_double, compare_exact, compare_text};
use super::{Class, Exit, Machine, Op, Program, Reg};
use crate::flow::Event;
use crate::rows::{BlockBuffer, Origin};
use crate::value::{Cell, Fault, FaultKind, Type, spell};

/// What a pass counts for against the room in the links, so that a loop which writes nothing can still be interrupted.
const PASS_WEIGHT: isize = 4;
/// A runaway loop whose text grows would take hours to reach the limit on passes.
const MAX_COPIED_BYTES: u64 = 4 << 30;

impl Machine {
    /// Runs from the instruction `next` until one stops or fails. `input` is the text of the current block.
    ///
    /// Whatever is more than a few instructions is a call, which leaves the processor's registers to this loop.
    #[inline(never)]
    pub fn execute(&mut self, program: &Program, next: usize, input: &[&str; 2], links: &mut [BlockBuffer]) -> Exit {
        let (registers, state, ops) = (self.registers.as_mut_slice(), &mut self.state, program.ops.as_slice());
        let mut code = ops[next..].iter();
        macro_rules! here {
            () => {
                ops.len() - code.len() - 1
            };
        }
        macro_rules! attempt {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(fault) => return Exit::Fault(here!(), fault),
                }
            };
        }
        macro_rules! compute {
            ($to:ident = $left:ident $sign:literal $right:ident, $function:path $(, $more:expr)*) => {{
                match $function(registers[$left], registers[$right] $(, $more)*) {
                    Ok(cell) => registers[$to] = cell,
                    Err(problem) => {
                        let fault = explain(program, here!(), problem, registers[$left], $sign, registers[$right]);
                        return Exit::Fault(here!(), fault);
                    }
                }
            }};
        }
        macro_rules! jump_if {
            ($condition:expr, $target:ident) => {
                if $condition {
                    code = ops[$target as usize..].iter();
                }
            };
        }

        while let Some(op) = code.next() {
            match *op {
                Op::Move { to, from } => registers[to] = registers[from],
                Op::Keep { to, from, buffer } => {
                    registers[to] = state.keep(registers[to], registers[from], buffer, input)
                }

                Op::AddInt { to, left, right } => compute!(to = left "+" right, arithmetic::int, i64::checked_add),
                Op::SubtractInt { to, left, right } => compute!(to = left "-" right, arithmetic::int, i64::checked_sub),
                Op::MultiplyInt { to, left, right } => compute!(to = left "*" right, arithmetic::int, i64::checked_mul),
                Op::DivideInt { to, left, right } => compute!(to = left "/" right, arithmetic::divide_int),
                Op::AddDecimal { to, left, right } => compute!(to = left "+" right, arithmetic::add_decimal),
                Op::SubtractDecimal { to, left, right } => compute!(to = left "-" right, arithmetic::subtract_decimal),
                Op::MultiplyDecimal { to, left, right, dropped } => {
                    compute!(to = left "*" right, arithmetic::multiply_decimal, dropped)
                }
                Op::DivideDecimal { to, left, right, gained, rounding } => {
                    compute!(to = left "/" right, arithmetic::divide_decimal, gained, rounding)
                }
                Op::Remainder { to, left, right } => compute!(to = left "modulo" right, arithmetic::remainder),
                Op::AddDouble { to, left, right } => compute!(to = left "+" right, arithmetic::double, |a, b| a + b),
                Op::SubtractDouble { to, left, right } => {
                    compute!(to = left "-" right, arithmetic::double, |a, b| a - b)
                }
                Op::MultiplyDouble { to, left, right } => {
                    compute!(to = left "*" right, arithmetic::double, |a, b| a * b)
                }
                Op::DivideDouble { to, left, right, whole } => {
                    compute!(to = left "/" right, arithmetic::double, |a, b| if whole { (a / b).trunc() } else { a / b });
                }
                Op::RemainderDouble { to, left, right } => {
                    compute!(to = left "modulo" right, arithmetic::double, |a, b| a % b)
                }
                Op::Upscale { to, from, digits } => registers[to] = arithmetic::upscale(registers[from], digits),
                Op::Convert { to, from, converter } => {
                    let (converter, cell) = (&program.converters[converter as usize], registers[from]);
                    registers[to] = match cell.small().filter(|value| converter.quick.contains(value)) {
                        Some(value) => Cell::from_int(value * converter.factor),
                        None if cell.is_null() => cell,
                        None => attempt!(state.convert(converter, cell, input)),
                    };
                }

                Op::Concat { to, parts, buffer } => {
                    registers[to] = attempt!(state.concat(registers, &program.lists[parts as usize], buffer, input));
                }
                Op::Append { to, variable, parts, buffer } => {
                    let parts = &program.lists[parts as usize];
                    registers[to] = attempt!(state.append(registers[variable], registers, parts, buffer, input));
                }
                Op::Call { to, site } => {
                    let site = &program.calls[site as usize];
                    attempt!((site.native.call)(registers, to.index(), site, &mut state.workspace, input));
                }

                Op::Compare { to, left, right, class, mask } => {
                    let (left, right) = (registers[left], registers[right]);
                    let outcome = match class {
                        Class::Exact => compare_exact(left, right),
                        Class::Double => compare_double(left, right),
                        Class::Text => compare_text(left, right, mask, state.texts(input)),
                    };
                    registers[to] = if outcome.is_some() { Cell::from_bool(mask.holds(outcome)) } else { Cell::NULL };
                }
                Op::IsNull { to, value } => registers[to] = Cell::from_bool(registers[value].is_null()),
                Op::Select { to, left, right, mask, then, otherwise } => {
                    let holds = mask.holds(compare_exact(registers[left], registers[right]));
                    registers[to] = registers[std::hint::select_unpredictable(holds, then, otherwise)];
                }
                Op::Decide { to, value, decisive, target } => match registers[value] {
                    value if value.is_null() => registers[to] = value,
                    value if value.is_true() == decisive => {
                        registers[to] = Cell::from_bool(decisive);
                        jump_if!(true, target);
                    }
                    _ => {}
                },
                Op::Jump { target } => jump_if!(true, target),
                Op::JumpExact { left, right, mask, target } => {
                    jump_if!(mask.holds(compare_exact(registers[left], registers[right])), target)
                }
                Op::JumpTruth { value, truth, target } => jump_if!(registers[value].is_true() == truth, target),
                Op::JumpDouble { left, right, mask, target } => {
                    jump_if!(mask.holds(compare_double(registers[left], registers[right])), target)
                }
                Op::JumpText { left, right, mask, target } => {
                    jump_if!(
                        mask.holds(compare_text(registers[left], registers[right], mask, state.texts(input))),
                        target
                    );
                }
                Op::Require { value, legacy } => {
                    if registers[value].is_null() {
                        return Exit::Fault(here!(), null_fault(legacy));
                    }
                }
                Op::Watch { value, before } => {
                    if registers[value].is_null() && !registers[before].is_null() {
                        state.note(here!(), Event::BecameNull, "", Origin::of(registers[Reg::ROW]));
                    }
                    registers[before] = registers[value];
                }

                Op::Save { to } => registers[to] = attempt!(state.save(registers)),
                Op::Restore { to } => registers[to] = attempt!(state.restore(registers, program.max_passes.is_none())),
                Op::Emit { port } => {
                    attempt!(state.emit(&program.emitters[port as usize], registers, input, &mut links[port as usize]))
                }
                Op::Count { counter, limit } => {
                    if registers[counter] == registers[limit] {
                        return Exit::Fault(here!(), abort_fault(program, here!(), registers[limit]));
                    }
                    registers[counter] = Cell::from_int(registers[counter].int() + 1);
                }
                Op::NextPass { target } => {
                    let pass = registers[Reg::ITERATION].int();
                    if pass > state.pass_limit {
                        return Exit::Fault(here!(), runaway_fault(format_args!("{} passes", state.pass_limit)));
                    }
                    if state.copied as u64 > MAX_COPIED_BYTES && program.max_passes.is_none() {
                        return Exit::Fault(
                            here!(),
                            runaway_fault(format_args!("{} GiB of text", MAX_COPIED_BYTES >> 30)),
                        );
                    }
                    registers[Reg::ITERATION] = Cell::from_int(pass + 1);
                    state.room -= PASS_WEIGHT;
                    if state.room < 0 {
                        return Exit::Full(target as usize);
                    }
                    jump_if!(true, target);
                }
                Op::Stop => break,
            }
        }
        Exit::Done
    }
}

#[cold]
fn explain(program: &Program, op: usize, problem: Problem, left: Cell, sign: &str, right: Cell) -> Fault {
    let types = program.sites[op].operands.map(|ty| ty.unwrap_or(Type::BIGINT));
    let sum = format!("{} {sign} {}", spell::describe(types[0], left, ""), spell::describe(types[1], right, ""));
    let room = match program.ops[op] {
        Op::AddInt { .. } | Op::SubtractInt { .. } | Op::MultiplyInt { .. } | Op::DivideInt { .. } => "BigInt",
        _ if types[0].is_floating() => "Double",
        _ => "38 digits",
    };
    problem.fault(&sum, room)
}

#[cold]
fn null_fault(legacy: bool) -> Fault {
    let message = if legacy {
        "NULL is used, which legacy null handling does not allow"
    } else {
        "the value is NULL, but is declared `not null`"
    };
    Fault::new(FaultKind::Null, message)
}

#[cold]
fn abort_fault(program: &Program, op: usize, limit: Cell) -> Fault {
    let (link, limit) = (&program.sites[op].subject, limit.int());
    Fault::new(FaultKind::Fatal, format!("`{link}` got its row number {limit}, and has `abort_after = {limit}`"))
}

#[cold]
fn runaway_fault(limit: std::fmt::Arguments<'_>) -> Fault {
    Fault::new(
        FaultKind::Fatal,
        format!("the loop went past {limit} for one row; if it is meant to, raise `max_iterations`"),
    )
}
