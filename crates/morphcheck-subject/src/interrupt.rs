//! Ctrl-C. The first ends the work and leaves time to report; a second ends the program.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use morphcheck::results::FailureKind;
use morphcheck_formula::interrupt::INTERRUPTED;
pub use morphcheck_formula::interrupt::check;
use morphcheck_formula::{Fault, Halt};
use signal_hook::consts::{SIGINT, SIGKILL, SIGTERM, SIGTSTP};

const SIGNALS_APART: Duration = Duration::from_millis(100);

pub fn listen() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 130, INTERRUPTED.clone())?;
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    // Slurm suspends a job with SIGTSTP, and SIGSTOP seconds later. The first stops subjects, but the kernel spares an
    // orphaned group, as a batch job's own is, and we would go on timing their calls. At a terminal it must spare us.
    if std::fs::File::open("/dev/tty").is_err() {
        signal_hook::flag::register_conditional_default(SIGTSTP, Arc::new(true.into()))?;
    }
    crate::caller::listen(|| INTERRUPTED.store(true, Ordering::Relaxed))
}

/// A scheduler or a shutdown signals every process, in any order. A worker that goes first has not crashed.
pub(crate) fn check_behind(fault: &Fault) -> Result<(), Halt> {
    if fault.kind != FailureKind::Crash {
        return Ok(());
    }
    if matches!(fault.signal, Some(SIGTERM | SIGKILL | SIGINT)) {
        std::thread::sleep(SIGNALS_APART);
    }
    check()
}
