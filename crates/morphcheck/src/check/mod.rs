//! Checks relations over a space, from a `#[test]`.

mod failure;
mod outcome;
mod report;
mod sweep;
mod text;
mod watchdog;

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use failure::Failure;
pub use outcome::Outcome;
pub use report::{Counts, Report};

use crate::random::Stream;
use crate::results::FailureKind;
use crate::spaces::Space;
use sweep::{Cases, Job, Relation};

const DEFAULT_CASES: u64 = 1000;

/// Starts a check of relations over `space`.
///
/// ```
/// use morphcheck::{check, equal, ints};
///
/// check((ints(-9..=9_i32), ints(-9..=9)))
///     .relation("commutes", |&(a, b)| equal!(a.max(b), b.max(a)))
///     .assert();
/// ```
pub fn check<S: Space>(space: S) -> Check<S> {
    let timeout = Duration::from_secs(10);
    Check { space, relations: Vec::new(), limit: Limit::Unset, budget: None, seed: 0, threads: 1, timeout }
}

/// A space, its relations and the settings of a run. Made by [`check`].
#[must_use = "nothing is checked until `assert` or `run` is called"]
pub struct Check<S: Space> {
    space: S,
    relations: Vec<(String, Box<dyn Relation<S>>)>,
    limit: Limit,
    budget: Option<Duration>,
    seed: u64,
    threads: usize,
    timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Unset,
    AtMost(u64),
    All,
}

impl<S: Space> Check<S> {
    /// Adds something that must be true of every case. [`Outcome`] lists what it may return.
    ///
    /// The closure owns what it uses (write `move`), so that its thread can be left behind if it hangs.
    ///
    /// # Panics
    ///
    /// If the name is taken.
    #[track_caller]
    pub fn relation<O: Into<Outcome>>(
        mut self,
        name: impl Into<String>,
        holds: impl Fn(&S::Case) -> O + Send + Sync + 'static,
    ) -> Self {
        let name = name.into();
        assert!(self.relations.iter().all(|(other, _)| *other != name), "two relations are named `{name}`");
        self.relations.push((name, Box::new(holds)));
        self
    }

    /// Runs every case if there are at most this many, and otherwise this many samples. The default is 1,000.
    pub fn cases(self, most: u64) -> Self {
        Self { limit: Limit::AtMost(most), ..self }
    }

    /// Runs every case. If a budget ends the run first, it doesn't pass.
    pub fn all(self) -> Self {
        Self { limit: Limit::All, ..self }
    }

    /// Ends the run after about this long; shrinking comes on top.
    ///
    /// Unless [`cases`](Self::cases) is given, the space is walked from its smallest cases up, and the report gives
    /// the [largest size](Report::largest_size) completed.
    pub fn budget(self, time: Duration) -> Self {
        Self { budget: Some(time), ..self }
    }

    /// Chooses other samples. The default is 0, so runs repeat.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Shares the cases among threads: 1 by default, and 0 for one on each core. Unless a budget or a hang ends the
    /// run, the report is the same for any number.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// How long a relation may take over one case before that is a hang, which ends the run. The default is 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs the check and prints its report.
    ///
    /// # Panics
    ///
    /// With the report as the message, unless it [passed](Report::passed).
    #[track_caller]
    pub fn assert(self) -> Report<S::Case>
    where
        S::Case: Debug,
    {
        let report = self.run();
        assert!(report.passed(), "\n{report}");
        println!("{report}");
        report
    }

    /// Runs the check, and leaves it to the caller to act on the report.
    ///
    /// # Panics
    ///
    /// If there is no relation, or if [`all`](Self::all) of 2⁶⁴ or more cases are asked for.
    #[track_caller]
    pub fn run(self) -> Report<S::Case> {
        let Self { space, relations, limit, budget, seed, threads, timeout } = self;
        assert!(!relations.is_empty(), "there is nothing to check: add a relation");
        let (began, total) = (Instant::now(), space.total());
        let most = match limit {
            Limit::AtMost(most) => most,
            Limit::Unset if budget.is_none() => DEFAULT_CASES,
            Limit::Unset | Limit::All => u64::MAX,
        };
        let fits = total <= most.into();
        assert!(fits || limit != Limit::All, "there are too many cases to run all: give a `budget` or `cases` instead");
        let sampled = !fits && (limit != Limit::Unset || budget.is_none());
        let job =
            Arc::new(Job { cases: Cases { space, samples: sampled.then(|| Stream::new(seed)) }, relations, timeout });
        let threads = if threads == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { threads };
        let deadline = budget.and_then(|budget| began.checked_add(budget));
        let mut swept = sweep::sweep(&job, total.min(most.into()) as u64, threads, deadline);

        let (mut counts, mut failures) = (Vec::new(), Vec::new());
        let (space, rejected) = (&job.cases.space, swept.tallies[0].rejected);
        for (at, tally) in swept.tallies.iter_mut().enumerate() {
            let mut checked = swept.end - tally.rejected - tally.skipped;
            if let Some(hang) = swept.hang.filter(|hang| hang.relation == at) {
                tally.fail((FailureKind::Timeout, None), hang.index, 1);
                checked += 1;
            }
            let failed = tally.failures.iter().map(|(.., count)| count).sum();
            counts.push((job.relations[at].0.clone(), Counts { checked, failed, skipped: tally.skipped }));
            failures.extend(tally.failures.iter().map(|found| failure::investigate(&job, at, found)));
        }
        let exhaustive = !sampled && u128::from(swept.end) == total;
        Report {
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
                || u128::from(swept.end) < total.min(most.min(crate::runner::FEWEST_CASES).into())
                || (limit == Limit::All && !exhaustive),
            time: began.elapsed(),
        }
    }
}

impl<S: Space> Debug for Check<S> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.relations.iter().map(|(name, _)| name).collect();
        out.debug_struct("Check")
            .field("space", &self.space.describe())
            .field("relations", &names)
            .finish_non_exhaustive()
    }
}
