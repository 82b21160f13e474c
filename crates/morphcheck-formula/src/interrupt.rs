//! Whether the user has asked to stop, or the time is up. Long evaluations look, as do the loops that make calls.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use morphcheck::awake;

use crate::Halt;
use crate::stop::{Outcome, SkipReason, Stop};

/// The handlers of signals set it.
pub static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn check() -> Result<(), Halt> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Halt::Interrupted) } else { Ok(()) }
}

#[derive(Clone, Copy)]
enum Work {
    /// Nobody would notice if it were broken off.
    Unwatched,
    Until(Option<Instant>),
    BrokenOff,
}

thread_local! {
    static WORK: Cell<Work> = const { Cell::new(Work::Unwatched) };
}

/// Whatever may compute for long calls this now and then.
pub fn heed() -> Outcome<()> {
    match WORK.get() {
        Work::Unwatched => Ok(()),
        Work::Until(end) if check().is_ok() && end.is_none_or(|end| awake::now() < end) => Ok(()),
        _ => {
            WORK.set(Work::BrokenOff);
            Err(Stop::Skip(SkipReason::BrokenOff))
        }
    }
}

/// None if `heed` broke the work off, whatever that then made of it.
pub(crate) fn watched<T>(end: Option<Instant>, work: impl FnOnce() -> T) -> Option<T> {
    let outer = WORK.replace(Work::Until(end));
    let result = work();
    (!matches!(WORK.replace(outer), Work::BrokenOff)).then_some(result)
}
