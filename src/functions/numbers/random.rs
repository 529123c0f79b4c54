//! Pseudo-random numbers. Each transformer has one sequence, which is the same on every run, as in DataStage.

use fastrand::Rng;

use crate::functions::builtin::native;
use crate::functions::kinds::{Env, Int};
use crate::functions::{Builtin, Effect, Environment};
use crate::value::Fault;

const DEFAULT_SEED: u64 = 1;

pub const BUILTINS: &[Builtin] = &[
    Builtin::new("Random", native!((|job| below(1 << 32, job))(job: Env) -> Int))
        .aliases(&["Rand"])
        .doc(
            "A pseudo-random integer from 0 to 4294967295. Every run gives the same sequence, unless `Srandom` \
             starts another. It is not DataStage's sequence, and is no good for secrets.",
        )
        .effect(Effect::Stateful)
        .examples(&[("Random() = Random()", "0"), ("Random() < 4294967296", "1")]),
    Builtin::new("Rnd", native!(below(limit: Int, job: Env) -> Int))
        .doc("As `Random`, from 0 to one less than `limit`.")
        .effect(Effect::Stateful)
        .examples(&[("Rnd(1)", "0"), ("Rnd(0)", "fails")]),
    Builtin::new("Srandom", native!(start_sequence(seed: Int, job: Env) -> Int))
        .doc("Starts the sequence that belongs to `seed`, and gives 0. Call it once, as a variable's `initial` value.")
        .effect(Effect::Stateful)
        .examples(&[("Srandom(7) + Random() = Srandom(7) + Random()", "1")]),
];

fn below(limit: i64, job: &mut Environment) -> Result<i64, Fault> {
    if limit < 1 {
        return Err(Fault::invalid(format!("no number from 0 up is less than {limit}")));
    }
    let mut generator = Rng::with_seed(job.random.unwrap_or(DEFAULT_SEED));
    let number = generator.i64(0..limit);
    job.random = Some(generator.get_seed());
    Ok(number)
}

fn start_sequence(seed: i64, job: &mut Environment) -> i64 {
    job.random = Some(seed.cast_unsigned());
    0
}
