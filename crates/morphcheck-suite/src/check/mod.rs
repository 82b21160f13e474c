//! `check`: run the cases, then confirm, shrink, explain and group what failed.

mod account;
mod bug;
mod constant;
mod counts;
mod coverage;
pub(crate) mod describe;
mod elusive;
mod grouping;
mod history;
pub(crate) mod investigate;
mod notes;
mod probe;
mod reached;
mod run;
pub(crate) mod sighting;
mod sketch;
mod summary;
mod sweep;
mod tally;

use std::time::{Duration, Instant};

use morphcheck_formula::call::Halt;
use morphcheck_report::{Status, SuiteReport};

use crate::{Progress, Suite, Watcher};
pub(crate) use account::{Account, Saving};
#[cfg(feature = "fuzzing")]
pub(crate) use reached::Reached;
use run::run;
pub(crate) use sketch::Sketch;
pub(crate) use summary::unmet;

/// Under a budget, shrinking and explaining get as long again, and at least this.
const LEAST_OVERTIME: Duration = Duration::from_secs(5);

/// `budget` is this suite's share of the time.
pub fn check(suite: &Suite, budget: Option<Duration>, watch: Watcher) -> SuiteReport {
    let began = Instant::now();
    let budget = budget.or(suite.options.budget);
    watch(Progress::Starting);
    let mut report = run(suite, budget.map(|it| began + it), budget.map(|it| it.max(LEAST_OVERTIME)), watch)
        .and_then(|report| match report.failures.is_empty() {
            true => Ok(report),
            // A subject may lose what it writes and say nothing, and the failure could not be saved.
            false => morphcheck_subject::check_room(&suite.file.folder, "").map(|()| report),
        })
        .unwrap_or_else(|halt| halted(suite, &halt));
    report.seconds += began.elapsed().as_secs_f64();
    crate::merge::stamped(suite, report)
}

/// Like `check`, with no time spent on shrinking or explaining.
pub(crate) fn verdicts(suite: &Suite) -> SuiteReport {
    run(suite, None, Some(Duration::ZERO), &|_| {}).unwrap_or_else(|halt| halted(suite, &halt))
}

pub(crate) fn halted(suite: &Suite, halt: &Halt) -> SuiteReport {
    let report = SuiteReport { name: suite.file.name.clone(), seed: suite.seed(), ..SuiteReport::default() };
    match halt {
        Halt::Interrupted => SuiteReport {
            status: Status::Interrupted,
            stopped: Some("interrupted before the first case".into()),
            ..report
        },
        Halt::Broken(problem) => {
            SuiteReport { status: Status::Error, errors: vec![suite.file.render(problem)], ..report }
        }
    }
}
