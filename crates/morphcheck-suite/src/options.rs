//! What both a suite and the command line can set.

use std::path::{Path, PathBuf};
use std::time::Duration;

use morphcheck::space::Limit;
use morphcheck_formula::driver::Simulator;
use morphcheck_formula::{Problem, Setting, Vocabulary};
use morphcheck_subject::{Limits, find_interpreter};

use crate::share::Share;

pub(crate) const DEFAULT_CASES: u64 = 1000;
pub(crate) const MOST_CASES: u64 = 1 << 62;
pub(crate) const MOST_JOBS: u64 = 1024;
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub seed: Option<u64>,
    pub cases: Option<Limit>,
    pub budget: Option<Duration>,
    pub jobs: Option<usize>,
    pub fail_fast: bool,
    /// Unstated, C and C++ sources get a short search under a budget.
    pub guided: Option<bool>,
    /// Where guided searches keep their cases, if not in the usual place.
    pub corpus: Option<PathBuf>,
    pub python: Option<PathBuf>,
    pub simulator: Option<Simulator>,
    /// If there are any, only the relations of these names, of those that the suite's own `only` leaves.
    pub only: Vec<String>,
    pub shard: Option<Share>,
    /// Whether progress is kept on disk, and whether the run takes up what it finds there.
    pub journals: bool,
    pub resume: bool,
    /// Folders of saved failures whose suite is gone.
    pub orphans: Vec<PathBuf>,
}

pub fn parse_cases(text: &str) -> Result<Limit, String> {
    match text.replace(['_', ','], "").parse() {
        _ if text == "all" => Ok(Limit::All),
        Ok(count @ 1..=MOST_CASES) => Ok(Limit::AtMost(count)),
        _ => Err("expected a number from 1 up, or \"all\"".into()),
    }
}

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero() && *duration <= LONGEST);
    duration.ok_or_else(|| "expected a time with its unit, such as \"500ms\", \"2s\" or \"5m\"".into())
}

/// Reads a setting as the same text on the command line would be.
fn as_flag<T>(setting: &Setting, parse: fn(&str) -> Result<T, String>) -> Result<T, Problem> {
    parse(&setting.as_text().map_or_else(|| setting.to_value().to_string(), String::from))
        .map_err(|message| setting.problem(message))
}

impl Options {
    pub fn parse(root: &Setting, folder: &Path, vocabulary: Vocabulary) -> Result<Self, Problem> {
        let in_folder = |python: &str| if python.contains('/') { folder.join(python) } else { python.into() };
        let simulators = Vec::from_iter(vocabulary.simulators());
        Ok(Self {
            seed: root.optional("seed", |it| it.count(0, u64::MAX))?,
            cases: root.optional("cases", |it| as_flag(it, parse_cases))?,
            budget: root.optional("budget", |it| as_flag(it, parse_duration))?,
            jobs: root.optional("jobs", |it| it.count(1, MOST_JOBS))?.map(|jobs| jobs as usize),
            fail_fast: root.optional("fail-fast", Setting::flag)?.unwrap_or(false),
            guided: root.optional("guided", Setting::flag)?,
            python: root.optional("python", Setting::text)?.map(in_folder),
            simulator: root.optional("simulator", |it| it.choice("simulator", &simulators))?,
            ..Self::default()
        })
    }

    /// These options, with the suite's wherever they are silent.
    pub fn over(&self, suite: &Self) -> Self {
        Self {
            seed: self.seed.or(suite.seed),
            cases: self.cases.or(suite.cases),
            budget: self.budget.or(suite.budget),
            jobs: self.jobs.or(suite.jobs),
            fail_fast: self.fail_fast || suite.fail_fast,
            guided: self.guided.or(suite.guided),
            python: self.python.clone().or_else(|| suite.python.clone()),
            simulator: self.simulator.or(suite.simulator),
            ..self.clone()
        }
    }

    /// A budget with no number of cases is there to be used up.
    pub fn limit(&self) -> Limit {
        let default = if self.budget.is_some() { Limit::UntilDeadline } else { Limit::AtMost };
        self.cases.unwrap_or(default(DEFAULT_CASES))
    }

    pub fn interpreter(&self, folder: &Path) -> PathBuf {
        self.python.clone().unwrap_or_else(|| find_interpreter(folder))
    }

    pub fn share(&self) -> Share {
        self.shard.unwrap_or(Share::WHOLE)
    }

    pub fn job_count(&self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}

pub fn parse_limits(root: &Setting) -> Result<Limits, Problem> {
    let memory = |text: &str| match text.parse::<bytesize::ByteSize>() {
        _ if text == "unlimited" => Ok(None),
        Ok(size) if size.0 >= 1 << 20 => Ok(Some(size.0)),
        _ => Err("expected a size from 1MiB up, such as \"512MiB\" or \"4GiB\", or \"unlimited\"".into()),
    };
    let defaults = Limits::default();
    Ok(Limits {
        timeout: root.optional("timeout", |it| as_flag(it, parse_duration))?.unwrap_or(defaults.timeout),
        memory: root.optional("memory", |it| as_flag(it, memory))?.unwrap_or(defaults.memory),
    })
}
