//! Ctrl-C. The first ends the work and leaves time to report; a second ends the program.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use morphcheck_formula::call::Halt;
use signal_hook::consts::{SIGINT, SIGTERM};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn listen() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 130, INTERRUPTED.clone())?;
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    crate::caller::listen(|| INTERRUPTED.store(true, Ordering::Relaxed))
}

pub fn check() -> Result<(), Halt> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Halt::Interrupted) } else { Ok(()) }
}
