//! Runs a program past the faults that have a value in their place: in a validity test, and under `lossy`.

use std::convert::Infallible;

use super::{Exit, Machine, Op, Program};
use crate::flow::Event;
use crate::rows::BlockBuffer;
use crate::value::{Cell, Fault, FaultKind, Loss};

impl Machine {
    /// As [`execute`](Self::execute), but a fault that comes out is one that fails the row.
    #[inline(always)]
    pub fn run(&mut self, program: &Program, mut next: usize, input: &[&str; 2], links: &mut [BlockBuffer]) -> Exit {
        loop {
            match self.execute(program, next, input, links) {
                Exit::Fault(op, fault) if self.recover(program, op, &fault, input) => next = op + 1,
                exit => return exit,
            }
        }
    }

    #[cold]
    fn recover(&mut self, program: &Program, op: usize, fault: &Fault, input: &[&str; 2]) -> bool {
        let excusable = matches!(fault.kind(), FaultKind::Invalid | FaultKind::Overflow | FaultKind::TooLong);
        let Some(to) = { program.ops[op] }.result_mut().copied().filter(|_| excusable) else { return false };
        if program.sites[op].probe {
            self.set(to, Cell::INVALID);
            return true;
        }
        let Some((cell, loss)) = program.lossy.then(|| self.salvage(program, op, input)).flatten() else {
            return false;
        };
        // DataStage lets an invalid date flow on only if there is no reject link to take its row.
        if cell == Cell::INVALID && program.rejects {
            return false;
        }
        self.set(to, cell);
        let origin = self.origin();
        self.state.note(op, Event::Altered, loss.label(), origin);
        true
    }

    /// What DataStage would have computed.
    fn salvage(&mut self, program: &Program, op: usize, input: &[&str; 2]) -> Option<(Cell, Loss)> {
        let wrapped = |left, right, compute: fn(i64, i64) -> i64| {
            (Cell::from_int(compute(self.get(left).int(), self.get(right).int())), Loss::Wrapped)
        };
        Some(match program.ops[op] {
            Op::AddInt { left, right, .. } => wrapped(left, right, i64::wrapping_add),
            Op::SubtractInt { left, right, .. } => wrapped(left, right, i64::wrapping_sub),
            Op::MultiplyInt { left, right, .. } => wrapped(left, right, i64::wrapping_mul),
            Op::Call { site, .. } => (program.calls[site as usize].result.lossy_default(), Loss::Defaulted),
            Op::Convert { from, converter, .. } => {
                let (converter, cell, mut loss) =
                    (&program.converters[converter as usize], self.get(from), Loss::Defaulted);
                let Ok(salvaged) = self.state.converting(converter, cell, input, |text, out| {
                    let converted;
                    (converted, loss) = converter.conversion.salvage(cell, text, out);
                    Ok::<_, Infallible>(converted)
                });
                (salvaged, loss)
            }
            _ => return None,
        })
    }
}
