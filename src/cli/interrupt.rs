//! Ctrl-C and `kill`. A hang-up keeps its usual meaning, so that `nohup` works.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crate::Error;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::terminal;

/// How long a run has to end by itself.
const PATIENCE: Duration = Duration::from_millis(100);

/// The flag for [`Run::interrupt`](crate::Run::interrupt). It is set as the signal arrives: Ctrl-C also ends a program
/// that feeds the job, and the end of that input must not pass for success.
///
/// A run may be blocked on a read, so one that does not end is abandoned. `tidy` is called before that is reported.
pub fn flag(tidy: impl FnOnce() + Send + 'static) -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal still ends the process, and outputs are still whole.
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
    let interrupted = flag.clone();
    std::thread::spawn(move || {
        while !interrupted.load(SeqCst) {
            std::thread::sleep(PATIENCE);
        }
        std::thread::sleep(PATIENCE);
        let has_committed = crate::formats::abandon_outputs();
        tidy();
        if has_committed {
            std::process::exit(0);
        }
        terminal::show_error(&Error::Interrupted);
        std::process::exit(Error::Interrupted.exit_code().into());
    });
    flag
}
