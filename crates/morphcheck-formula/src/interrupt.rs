//! Whether the user has asked to stop. Long evaluations look, as do the loops that make calls.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::Halt;

/// The handlers of signals set it.
pub static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn check() -> Result<(), Halt> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Halt::Interrupted) } else { Ok(()) }
}
