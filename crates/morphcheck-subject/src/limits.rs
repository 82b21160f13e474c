//! What one call may cost.

use std::time::Duration;

use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::Fault;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    /// Bytes.
    pub memory: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(10), memory: Some(2 << 30) }
    }
}

impl Limits {
    /// How long a subject may take to start.
    pub fn startup(&self) -> Duration {
        self.timeout.max(Duration::from_secs(30))
    }

    pub(crate) fn timed_out(&self) -> Fault {
        let message = format!("did not return within {} s (the suite's `timeout`)", brief(self.timeout.as_secs_f64()));
        Fault::new(FailureKind::Timeout, "", message)
    }

    pub(crate) fn out_of_memory(&self) -> Fault {
        let limit = self.memory.map(|bytes| format!(" (the suite's `memory` is {} MiB)", bytes >> 20));
        Fault::new(FailureKind::Memory, "", format!("ran out of memory{}", limit.unwrap_or_default()))
    }
}
