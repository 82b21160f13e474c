//! The time, as a run sees it. A suspension takes nothing from a budget.

use std::time::{Duration, Instant};

use morphcheck::awake;

pub type Clock = &'static (dyn Fn() -> Instant + Sync);

pub const SYSTEM_CLOCK: Clock = &awake::now;

#[derive(Clone, Copy)]
pub struct Deadline {
    pub clock: Clock,
    pub at: Option<Instant>,
}

impl Deadline {
    pub const NEVER: Self = Self { clock: SYSTEM_CLOCK, at: None };

    pub fn after(clock: Clock, time: Option<Duration>) -> Self {
        Self { clock, at: time.map(|time| clock() + time) }
    }

    pub fn left(self) -> Duration {
        self.at.map_or(Duration::MAX, |at| at.saturating_duration_since((self.clock)()))
    }

    pub fn is_past(self) -> bool {
        self.left().is_zero()
    }
}
