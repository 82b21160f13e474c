//! `check`, `replay` and `inputs`: a suite's own cases through the loop, and the verdicts that come of it.
//!
//! This crate is internal to morphcheck and may change in any release.

mod checkpoint;
pub mod inputs;
mod network;
mod notes;
mod rate;
pub mod replay;
mod result;
mod run;
mod summary;

use std::time::{Duration, Instant};

pub use checkpoint::Checkpoint;
use morphcheck_report::SuiteReport;
use morphcheck_run::describe::halted;
use morphcheck_run::store::shard::{Part, stamped};
use morphcheck_run::{Deadline, Progress, SYSTEM_CLOCK, Watcher};
use morphcheck_suite::Suite;
pub use result::RunResult;
use run::run;
pub use summary::Saving;

/// Under a budget, shrinking and explaining get as long again, and at least this.
const LEAST_OVERTIME: Duration = Duration::from_secs(5);

/// `budget` is this suite's share of the time.
pub fn check(suite: &Suite, budget: Option<Duration>, watch: Watcher) -> SuiteReport {
    let (began, budget) = (Instant::now(), budget.or(suite.options.budget));
    watch(Progress::Starting);
    let mut report = run(suite, Deadline::after(SYSTEM_CLOCK, budget), budget.map(|it| it.max(LEAST_OVERTIME)), watch)
        .and_then(|report| match report.failures.is_empty() {
            true => Ok(report),
            // A subject may lose what it writes and say nothing, and the failure could not be saved.
            false => morphcheck_subject::check_room(&suite.file.folder, "").map(|()| report),
        })
        .unwrap_or_else(|halt| halted(suite, &halt));
    report.seconds += began.elapsed().as_secs_f64();
    stamped(suite, report, Part::Whole)
}

/// Like `check`, with no time spent on shrinking or explaining.
pub fn verdicts(suite: &Suite) -> SuiteReport {
    run(suite, Deadline::NEVER, Some(Duration::ZERO), &|_| {}).unwrap_or_else(|halt| halted(suite, &halt))
}
