//! A clock for time limits, which stands still while this process is suspended.
//!
//! The system's clocks run on through SIGSTOP and a frozen cgroup, and neither can be caught. So a thread reads the time
//! steadily, and a long gap between two readings is taken for a suspension.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const BEAT: Duration = Duration::from_millis(10);
/// The most that one suspension adds. A machine too busy to keep the beat only makes limits later.
const LONGEST_GAP: Duration = Duration::from_millis(30);

struct Reading {
    real: Instant,
    awake: Instant,
}

/// None if there is no thread to be had, and so no way to tell.
static LAST: LazyLock<Option<Mutex<Reading>>> = LazyLock::new(|| {
    let beat = || loop {
        thread::sleep(BEAT);
        now();
    };
    thread::Builder::new().name("clock".into()).spawn(beat).ok()?;
    let real = Instant::now();
    Some(Mutex::new(Reading { real, awake: real }))
});

/// It falls behind `Instant::now()`, so the two must not be compared.
pub fn now() -> Instant {
    let Some(last) = &*LAST else { return Instant::now() };
    let (mut last, real) = (last.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
    *last = Reading { real, awake: last.awake + (real - last.real).min(LONGEST_GAP) };
    last.awake
}

pub fn since(earlier: Instant) -> Duration {
    now().saturating_duration_since(earlier)
}
