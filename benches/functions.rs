//! Nanoseconds for one call of each function, slowest first: `cargo bench --bench functions [PART OF A NAME]`.
//!
//! The arguments are those of the function's first example, read from columns; only formats, patterns and options
//! stay literals. A figure is the best time of a job that makes the calls, less that of the same job without them.
//! The functions of rows and groups, and `ForceError`, have no such example and are not timed.

#[path = "../tests/cli/functions/sample.rs"]
mod sample;

use std::time::Instant;

use sample::{CALLS_PER_ROW, Sample};
use xfm::{Error, Job, Run};

const ROWS: usize = 5_000;
const REPEATS: usize = 5;

fn seconds(job: &Job, run: &Run) -> Result<f64, Error> {
    let start = Instant::now();
    job.run(run.clone()).map(|_| start.elapsed().as_secs_f64())
}

fn nanoseconds_per_call(sample: &Sample, run: &Run) -> Result<f64, Error> {
    let (calling, idle) = (sample.job(true), sample.job(false));
    let (mut with_calls, mut without) = (f64::MAX, f64::MAX);
    for _ in 0..REPEATS {
        (with_calls, without) = (with_calls.min(seconds(&calling, run)?), without.min(seconds(&idle, run)?));
    }
    Ok((with_calls - without).max(0.0) * 1e9 / (ROWS * CALLS_PER_ROW) as f64)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    // Committing a file waits for the disk, which would drown the difference.
    let run = sample::run_over(ROWS, folder.path())?.output("kept", "/dev/null");
    let part = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut timed = Vec::new();
    for sample in Sample::all().into_iter().filter(|sample| sample.name.contains(&part)) {
        timed.push((nanoseconds_per_call(&sample, &run)?, sample));
    }
    timed.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    for (nanoseconds, sample) in timed {
        let arguments: Vec<&str> = sample.arguments.iter().map(|argument| argument.source).collect();
        let module = sample.module.map(|module| format!("  in {module}")).unwrap_or_default();
        println!("{nanoseconds:8.1}  {}({}){module}", sample.name, arguments.join(", "));
    }
    Ok(())
}
