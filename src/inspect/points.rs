//! Adds calls to checked expressions that tell an observer where the program is, and change no result.

use xfm_grammar::Span;

use crate::check::typed::{Expr, Kind, Local};
use crate::functions::{Body, Builtin, Effect, OBSERVE};
use crate::value::Type;

static CALL: Builtin = Builtin::new("observe", Body::Native(OBSERVE)).effect(Effect::Stateful);

/// What each of the calls means, by the number that it passes.
#[derive(Debug)]
pub struct Points<P> {
    pub meanings: Vec<P>,
    locals: usize,
}

impl<P> Default for Points<P> {
    fn default() -> Self {
        Self { meanings: Vec::new(), locals: 0 }
    }
}

impl<P> Points<P> {
    /// The checker counts its own up from 0.
    fn local(&mut self) -> Local {
        self.locals += 1;
        Local(usize::MAX - self.locals)
    }

    fn call(&mut self, meaning: P, values: Vec<Expr>, span: Span) -> (Local, Expr) {
        let number = Expr::constant((self.meanings.len() as i64).into(), span);
        self.meanings.push(meaning);
        let arguments = std::iter::once(number).chain(values).collect();
        (self.local(), Expr::new(Kind::Call(&CALL, &OBSERVE, arguments), Type::BIGINT, span))
    }

    /// Reports `values` just before `expr` is computed.
    pub fn before(&mut self, expr: &mut Expr, meaning: P, values: Vec<Expr>) {
        let call = self.call(meaning, values, expr.span);
        *expr = take(expr).after(vec![call]);
    }

    /// Reports the value of `expr` once it has been computed.
    pub fn after(&mut self, expr: &mut Expr, meaning: P) {
        let (local, value) = (self.local(), take(expr));
        let read = Expr::new(Kind::Local(local), value.ty, value.span);
        let call = self.call(meaning, vec![read.clone()], value.span);
        *expr = read.after(vec![(local, value), call]);
    }

    /// Reports whether a condition holds. It stays a condition, which stops at a NULL where a value would go on.
    pub fn verdict(&mut self, condition: &mut Expr, holds: P, fails: P) {
        let [yes, no] = [(1, holds), (0, fails)].map(|(truth, meaning)| {
            let mut outcome = Expr::constant(truth.into(), condition.span);
            self.before(&mut outcome, meaning, Vec::new());
            outcome
        });
        *condition = take(condition).wrap(Type::BIGINT, |condition| Kind::If(vec![(*condition, yes)], Box::new(no)));
    }
}

fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::null(expr.span))
}

/// As [`Expr::children`], to change them.
pub fn children(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        Kind::Let(bindings, body) => bindings.iter_mut().map(|(_, value)| value).chain([&mut **body]).collect(),
        Kind::If(branches, otherwise) => {
            branches.iter_mut().flat_map(|(condition, value)| [condition, value]).chain([&mut **otherwise]).collect()
        }
        Kind::Convert(value, _)
        | Kind::Upscale(value, _)
        | Kind::IsNull(value)
        | Kind::Not(value)
        | Kind::Probe(value)
        | Kind::Require(value, _) => vec![value],
        Kind::Arithmetic(_, pair) | Kind::Compare(_, pair) => pair.iter_mut().collect(),
        Kind::And(all) | Kind::Or(all) | Kind::Concat(all) | Kind::Call(_, _, all) | Kind::Inline(_, all) => {
            all.iter_mut().collect()
        }
        _ => Vec::new(),
    }
}
