//! `check`: run the cases, then confirm, shrink, explain and group what failed.

mod constant;
mod coverage;
pub(crate) mod describe;
mod elusive;
mod grouping;
mod history;
pub(crate) mod investigate;
mod probe;
pub(crate) mod sighting;
mod summary;
mod sweep;
mod tally;

use std::time::{Duration, Instant};

use morphcheck::runner;
use morphcheck_formula::call::Halt;
use morphcheck_report::{Status, SuiteReport};

use crate::Suite;
use crate::saved::Saved;
use investigate::Inquiry;
pub(crate) use summary::unmet;
use tally::Tally;

/// Under a budget, shrinking and explaining get as long again, and at least this.
const LEAST_OVERTIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Starting,
    /// The total is unknown when only the budget ends the run.
    Cases {
        done: u64,
        total: Option<u64>,
        failed: u64,
    },
    Shrinking,
    States(u64),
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

/// `budget` is this suite's share of the time.
pub fn check(suite: &Suite, budget: Option<Duration>, watch: Watcher) -> SuiteReport {
    let began = Instant::now();
    let budget = budget.or(suite.options.budget);
    watch(Progress::Starting);
    let mut report = run(suite, budget.map(|it| began + it), budget.map(|it| it.max(LEAST_OVERTIME)), watch)
        .unwrap_or_else(|halt| halted(suite, &halt));
    report.seconds = began.elapsed().as_secs_f64();
    report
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

fn run(
    suite: &Suite,
    deadline: Option<Instant>,
    overtime: Option<Duration>,
    watch: Watcher,
) -> Result<SuiteReport, Halt> {
    if let Some(rating) = &suite.network {
        return crate::network::check::check(suite, rating, deadline, watch);
    }
    let saved = if suite.file.given.is_some() { Vec::new() } else { Saved::read_all(&suite.file)? };
    let subjects = suite.prepare()?;
    let longest = suite.most_cases();
    let jobs = suite.options.job_count().min(usize::try_from(longest).unwrap_or(usize::MAX)).max(1);
    let mut sessions: Vec<_> = (0..jobs).map(|_| subjects.session()).collect();
    let mut tally = Tally::new(suite);
    for (path, saved) in &saved {
        sweep::rerun(suite, path, saved, &mut sessions[0], &mut tally)?;
    }
    sweep::sweep(suite, &mut sessions, deadline, &mut tally, watch);
    if let (0, Some(halt), true) = (tally.done, &tally.halt, tally.sightings.is_empty()) {
        return Err(halt.clone());
    }

    watch(Progress::Shrinking);
    let slowest = sessions.iter().map(|session| session.slowest).max().unwrap_or_default();
    let deadline = overtime.map(|overtime| Instant::now() + overtime);
    let inquiry = Inquiry { suite, subjects: &subjects, slowest, deadline };
    let leads = grouping::leads(suite, std::mem::take(&mut tally.sightings));
    let split = runner::map(&mut sessions, &leads, |session, lead| {
        let own = &tally.relations[lead.sighting.relation];
        // What stops this search stops the next step too, which reports it.
        elusive::split(&inquiry, session, lead, &own.ledger, own.done()).unwrap_or_else(|_| vec![lead.clone()])
    });
    let leads = split.concat();
    let findings = runner::map(&mut sessions, &leads, |session, lead| inquiry.investigate(session, lead));
    let findings = grouping::merge(&inquiry, &mut sessions[0], findings);
    if let Err(halt) = morphcheck_subject::interrupt::check() {
        tally.halt = Some(halt);
    }
    Ok(summary::summarise(suite, &subjects, &tally, &findings))
}
