//! `mutate`: record the unmutated subject, put each mutant to every relation, and look into those that got through.
//!
//! This crate is internal to morphcheck and may change in any release.

mod advice;
mod arrival;
mod baseline;
mod build;
mod caches;
mod campaign;
mod changes;
mod cmake;
mod coverage;
mod equivalence;
mod observation;
mod rare;
mod recording;
mod result;
mod row;
mod runner;
mod scratch;
mod sharing;
mod side_effects;
mod small;
mod tables;
mod tape;
mod targets;
mod triage;

use std::time::{Duration, Instant};

pub use campaign::Request;
pub use coverage::cover;
use morphcheck_formula::{Halt, Problem};
pub use morphcheck_mutant::Operator;
use morphcheck_report::mutation::Listing;
use morphcheck_report::{Command, SuiteReport};
use morphcheck_run::describe::halted;
use morphcheck_run::store::shard::{Part, stamped};
use morphcheck_run::{Deadline, Progress, SYSTEM_CLOCK, Watcher};
use morphcheck_suite::Suite;
pub use result::{MutantTable, MutationResult};
pub use targets::Selection;
use targets::Targets;

/// A name need be in only one of several suites, but one that is in none would pass any `--fail-under`.
pub fn check_names(suites: &[Suite], selection: &Selection) -> Result<(), Problem> {
    if selection.is_strict || (selection.files.is_empty() && selection.functions.is_empty()) {
        return Ok(());
    }
    // A suite whose sources can't be read says so in its turn.
    let all = suites.iter().map(|suite| Targets::find(suite, &Selection::default())).collect::<Result<Vec<_>, _>>();
    all.map_or(Ok(()), |all| selection.check_names(&all))
}

pub fn list(suite: &Suite, selection: &Selection) -> Result<Listing, Halt> {
    let targets = Targets::find(suite, selection)?;
    let mutants = (0..targets.mutants.len()).map(|mutant| targets.change(mutant)).collect();
    Ok(Listing { name: suite.file.name.clone(), mutants, notes: targets.notes })
}

/// `budget` is this suite's share of the time.
pub fn mutate(suite: &Suite, request: &Request, budget: Option<Duration>, watch: Watcher) -> SuiteReport {
    let began = Instant::now();
    watch(Progress::Starting);
    let deadline = Deadline::after(SYSTEM_CLOCK, budget.or(suite.options.budget));
    let targets = Targets::find(suite, &request.selection);
    let run = |targets| baseline::run(suite, request, targets, deadline, watch);
    let report = targets.as_ref().map_err(Halt::clone).and_then(run).unwrap_or_else(|halt| halted(suite, &halt));
    let sources = targets.map(|it| it.sources()).unwrap_or_default();
    let seconds = report.seconds + began.elapsed().as_secs_f64();
    stamped(suite, SuiteReport { command: Command::Mutate, seconds, sources, ..report }, Part::Whole)
}
