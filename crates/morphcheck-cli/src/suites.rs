//! What `check` and `mutate` do when they are given several suites.

use std::time::{Duration, Instant};

use morphcheck::awake;
use morphcheck_suite::{Suite, SuiteFile};

/// Every suite is read before any runs, so that a slip in the last doesn't wait for the first.
pub fn load_all(
    files: Vec<SuiteFile>,
    load: impl Fn(SuiteFile) -> Result<Suite, String>,
) -> Result<Vec<Suite>, String> {
    let loaded: Vec<_> = files.into_iter().map(load).collect();
    let errors: Vec<_> = loaded.iter().filter_map(|suite| suite.as_ref().err().cloned()).collect();
    if errors.is_empty() { Ok(loaded.into_iter().flatten().collect()) } else { Err(errors.join("\n\n")) }
}

/// Suites that share a name go by their paths.
pub fn title(suite: &Suite, all: &[Suite]) -> String {
    let SuiteFile { name, path, .. } = &suite.file;
    let is_shared = all.iter().any(|other| other.file.name == *name && other.file.path != *path);
    path.as_ref().filter(|_| is_shared).map_or(name.clone(), |path| path.with_file_name(name).display().to_string())
}

/// What is left of the budget, for each of the suites that are left.
pub fn share_of(budget: Option<Duration>, began: Instant, suites: usize) -> Option<Duration> {
    budget.map(|budget| budget.saturating_sub(awake::since(began)) / suites as u32)
}
