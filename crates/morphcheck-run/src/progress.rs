//! What a campaign tells of itself while it runs.

use std::time::Duration;

/// A run that is over so soon needs to say nothing before its report.
pub const SHORT_RUN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Starting,
    /// Something that the user should hear at once.
    Notice(&'a str),
    /// Where this run keeps its progress, and its budget.
    Journal(&'a std::path::Path, Option<std::time::Duration>),
    /// It is confirmed, and not yet shrunk.
    Failure(&'a morphcheck_report::Failure),
    /// The total is unknown when only the budget ends the run.
    Cases {
        done: u64,
        total: Option<u64>,
        failed: u64,
    },
    Guiding,
    Shrinking,
    States(u64),
    Shards {
        done: u64,
        running: u64,
        total: u64,
    },
    Discovering {
        function: &'a str,
        stage: &'static str,
    },
    Mutants {
        stage: &'static str,
        done: u64,
        total: u64,
    },
}

pub type Watcher<'a> = &'a (dyn Fn(Progress) + Sync);
