//! The course of a check: replay, sweep, then shrink, explain and save each failure.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::failure::{Found, Origin, investigate};
use super::job::{AnyCase, Job, Relation};
use super::replay::{Replayed, replay, save};
use super::saved::Store;
use super::shown::Show;
use super::sweep::{Symptom, sweep};
use super::{Counts, Report, when};
use crate::random::Stream;
use crate::results::FailureKind;
use crate::runner::FEWEST_CASES;
use crate::spaces::{BoxedSpace, Space};

const DEFAULT_CASES: u64 = 1000;

pub struct Settings {
    pub limit: Limit,
    pub budget: Option<Duration>,
    pub seed: Option<u64>,
    pub threads: usize,
    pub timeout: Duration,
    /// Unless these two are set, `assert` explains and saves, and `run` does neither.
    pub explains: Option<bool>,
    pub store: Option<Option<Store>>,
    /// Present once the cases are known to have `Debug`.
    pub show: Option<Show>,
}

impl Default for Settings {
    fn default() -> Self {
        let timeout = Duration::from_secs(10);
        Self {
            limit: Limit::Unset,
            budget: None,
            seed: None,
            threads: 1,
            timeout,
            explains: None,
            store: None,
            show: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Unset,
    AtMost(u64),
    All,
}

/// A default that the environment may replace.
#[track_caller]
fn from_environment(name: &str) -> Option<u64> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let number = text.to_str().and_then(|text| text.parse().ok());
    assert!(number.is_some(), "{name} must be a whole number, and is {text:?}");
    number
}

#[track_caller]
pub fn run(
    space: BoxedSpace<AnyCase>,
    relations: Vec<(String, Box<dyn Relation>)>,
    settings: Settings,
) -> Report<AnyCase> {
    let Settings { limit, budget, seed, threads, timeout, explains, store, show } = settings;
    assert!(!relations.is_empty(), "there is nothing to check: add a relation");
    let (began, total) = (Instant::now(), space.total());
    let seed = seed.or(from_environment("MORPHCHECK_SEED")).unwrap_or(0);
    let most = match limit {
        Limit::AtMost(most) => most,
        Limit::Unset if budget.is_none() => from_environment("MORPHCHECK_CASES").unwrap_or(DEFAULT_CASES),
        Limit::Unset | Limit::All => u64::MAX,
    };
    let fits = total <= most.into();
    assert!(fits || limit != Limit::All, "there are too many cases to run all: give a `budget` or `cases` instead");
    let sampled = !fits && (limit != Limit::Unset || budget.is_none());
    let job = Arc::new(Job { space, samples: sampled.then(|| Stream::new(seed)), relations, timeout });
    let threads = if threads == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { threads };
    let deadline = budget.and_then(|budget| began.checked_add(budget));

    let saving = store.flatten().zip(show);
    let replayed = saving.as_ref().map_or_else(Replayed::nothing, |(store, show)| replay(&job, store, *show));
    let count = if replayed.hangs() { 0 } else { total.min(most.into()) as u64 };
    let mut swept = sweep(&job, count, threads, deadline);

    let (mut counts, mut failures) = (Vec::new(), Vec::new());
    let (space, rejected) = (&job.space, swept.tallies[0].rejected);
    for (at, tally) in swept.tallies.iter_mut().enumerate() {
        let name = &job.relations[at].0;
        let mut checked = swept.end - tally.rejected - tally.skipped;
        if let Some(hang) = swept.hang.filter(|hang| hang.relation == at) {
            tally.fail((FailureKind::Timeout, None), hang.index, 1);
            checked += 1;
        }
        let failed = tally.failures.iter().map(|(.., count)| count).sum();
        counts.push((name.clone(), Counts { checked, failed, skipped: tally.skipped }));

        for found in ways_of_failing(at, &replayed, &tally.failures) {
            let symptom = found.symptom.clone();
            let (mut failure, point) = investigate(&job, at, found);
            if let (Some(point), Some(case), Some(show)) = (point, &failure.case, show) {
                // Saved first, in case a probe of the explanation ends the process.
                if let Some((store, _)) = saving.as_ref().filter(|_| failure.kind != FailureKind::Flaky) {
                    failure.origin += &format!("\n{}", save(&job, store, name, &point, show(case)));
                }
                let repeats = matches!(failure.kind, FailureKind::Violation | FailureKind::Exception);
                if explains == Some(true) && repeats && swept.hang.is_none() && !replayed.hangs() {
                    failure.when = when::explain(&job, at, symptom, point, swept.end, show);
                }
            }
            failures.push(failure);
        }
    }
    let exhaustive = !sampled && u128::from(swept.end) == total;
    let may_pass = sampled && failures.is_empty();
    Report {
        few_distinct: may_pass.then(|| super::variety::too_few(&job, swept.end)).flatten(),
        counts,
        failures,
        cases: swept.end - rejected,
        rejected,
        total: space.count(),
        space: space.describe(),
        seed: sampled.then_some(seed),
        exhaustive,
        largest_size: if sampled { None } else { space.completed(swept.end.into()) },
        cut_short: swept.hang.is_some()
            || u128::from(swept.end) < total.min(most.min(FEWEST_CASES).into())
            || (limit == Limit::All && !exhaustive),
        replayed: replayed.count,
        stale: replayed.stale,
        time: began.elapsed(),
    }
}

/// One for each symptom of a relation. A saved case stands for the run's cases that fail as it does.
fn ways_of_failing(relation: usize, replayed: &Replayed, swept: &[(Symptom, u64, u64)]) -> Vec<Found> {
    let relapses = replayed.relapses.iter().filter(|relapse| relapse.relation == relation);
    let mut ways = Vec::from_iter(relapses.map(|relapse| Found {
        symptom: relapse.symptom.clone(),
        origin: Origin::Saved(relapse.point.clone()),
        count: 0,
    }));
    for (symptom, index, count) in swept.iter().cloned() {
        match ways.iter_mut().find(|way| way.symptom == symptom) {
            Some(way) => way.count = count,
            None => ways.push(Found { symptom, origin: Origin::Index(index), count }),
        }
    }
    ways
}
