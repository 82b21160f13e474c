//! The words in which a run's results are stated.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[cfg_attr(feature = "internal", derive(schemars::JsonSchema))]
pub enum Verdict {
    Held,
    Failed,
    /// Every case was skipped.
    Vacuous,
    /// A flaky subject, an error or an early end left the question open.
    Inconclusive,
    /// The relation can't be put to this kind of subject.
    Inapplicable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[cfg_attr(feature = "internal", derive(schemars::JsonSchema))]
pub enum FailureKind {
    Violation,
    Exception,
    Crash,
    Timeout,
    Memory,
    Leak,
    Flaky,
    Sanitizer,
}

impl FailureKind {
    pub const ALL: [Self; 8] = [
        Self::Violation,
        Self::Exception,
        Self::Crash,
        Self::Timeout,
        Self::Memory,
        Self::Leak,
        Self::Flaky,
        Self::Sanitizer,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Violation => "violation",
            Self::Exception => "exception",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Memory => "memory",
            Self::Leak => "leak",
            Self::Flaky => "flaky",
            Self::Sanitizer => "sanitizer",
        }
    }

    /// Whether the subject's process ended, by itself or by a sanitizer's report.
    pub fn is_crash(self) -> bool {
        matches!(self, Self::Crash | Self::Sanitizer)
    }

    /// Whether the subject has to run into a limit before this failure shows.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Timeout | Self::Memory)
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
