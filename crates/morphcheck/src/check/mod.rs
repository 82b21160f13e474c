//! Checks relations over a space, from a `#[test]`.

mod failure;
mod features;
mod job;
mod outcome;
mod replay;
mod report;
mod run;
mod saved;
mod shown;
mod step;
mod sweep;
mod text;
mod tolerance;
mod variety;
mod watchdog;
mod when;

use std::fmt::{self, Debug};
use std::io::Write;
use std::panic::Location;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use failure::Failure;
pub use outcome::Outcome;
pub use report::{Counts, Report};
pub use step::Step;
pub use tolerance::Tolerance;

use crate::spaces::Space;
use job::{Closure, Relation, erased, typed};
use run::{Limit, Settings};
use saved::Store;
use shown::show;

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
    Check { space: Arc::new(space), relations: Vec::new(), settings: Settings::default() }
}

/// A space, its relations and the settings of a run. Made by [`check`].
#[must_use = "nothing is checked until `assert` or `run` is called"]
pub struct Check<S: Space> {
    space: Arc<S>,
    relations: Vec<(String, Box<dyn Relation>)>,
    settings: Settings,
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
        self.relations.push((name, Box::new(Closure { space: Arc::clone(&self.space), holds })));
        self
    }

    /// Runs every case if there are at most this many, and otherwise this many samples. The default is 1,000, or
    /// `MORPHCHECK_CASES`.
    pub fn cases(mut self, most: u64) -> Self {
        self.settings.limit = Limit::AtMost(most);
        self
    }

    /// Runs every case. If a budget ends the run first, it doesn't pass.
    pub fn all(mut self) -> Self {
        self.settings.limit = Limit::All;
        self
    }

    /// Ends the run after about this long; shrinking comes on top.
    ///
    /// Unless [`cases`](Self::cases) is given, the space is walked from its smallest cases up, and the report gives
    /// the [largest size](Report::largest_size) completed.
    pub fn budget(mut self, time: Duration) -> Self {
        self.settings.budget = Some(time);
        self
    }

    /// Chooses other samples. The default is 0, so runs repeat; or `MORPHCHECK_SEED`.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// Shares the cases among threads: 1 by default, and 0 for one on each core. Unless a budget or a hang ends the
    /// run, the report is the same for any number.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads;
        self
    }

    /// How long a relation may take over one case before that is a hang, which ends the run. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Whether to look for the [condition](Failure::condition) of each failure, for at most the
    /// [`timeout`](Self::timeout). By default [`assert`](Self::assert) does, and [`run`](Self::run) doesn't.
    pub fn explain(mut self, explains: bool) -> Self
    where
        S::Case: Debug,
    {
        self.settings.explains = Some(explains);
        self.settings.show = Some(|case| show::<S::Case>(typed(case)));
        self
    }

    /// Saves failures in this folder, and first replays those that it has under the same relations' names.
    pub fn saved_in(mut self, folder: impl Into<PathBuf>) -> Self
    where
        S::Case: Debug,
    {
        self.settings.store = Some(Some(Store::in_folder(folder.into())));
        self.settings.show = Some(|case| show::<S::Case>(typed(case)));
        self
    }

    /// Neither saves failures nor replays them, as for a test that is meant to fail.
    pub fn unsaved(mut self) -> Self {
        self.settings.store = Some(None);
        self
    }

    /// Runs the check and prints its report.
    ///
    /// Failures are explained, and saved beside the calling file: in `tests/cache.failures` for `tests/cache.rs`. The
    /// same test replays them first from then on.
    ///
    /// # Panics
    ///
    /// With the report as the message, unless it [passed](Report::passed).
    #[track_caller]
    pub fn assert(mut self) -> Report<S::Case>
    where
        S::Case: Debug,
    {
        let source = Location::caller().file();
        self.settings.store.get_or_insert_with(|| Store::beside(source));
        let explains = self.settings.explains.unwrap_or(true);
        let report = self.explain(explains).run();
        assert!(report.passed(), "\n{report}");
        println!("{report}");
        // Not `eprintln!`, since the test harness hides what a passing test prints.
        report.stale.iter().for_each(|words| _ = writeln!(std::io::stderr(), "morphcheck: {words}"));
        report
    }

    /// Runs the check, and leaves it to the caller to act on the report. It writes no file unless
    /// [asked](Self::saved_in).
    ///
    /// # Panics
    ///
    /// If there is no relation, or if [`all`](Self::all) of 2⁶⁴ or more cases are asked for.
    #[track_caller]
    pub fn run(self) -> Report<S::Case> {
        run::run(erased(S::clone(&self.space)), self.relations, self.settings).typed()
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
