//! From a tally's failures to bugs: tell their combinations of options apart, look into each, and compare them.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use morphcheck::results::FailureKind;
use morphcheck::runner;
use morphcheck_formula::Halt;
use morphcheck_subject::interrupt;
use morphcheck_suite::{Share, Suite};

use crate::bug::{Bug, FirstSeen};
use crate::clock::Deadline;
use crate::failure::{Investigation, Origin};
use crate::investigator::Investigator;
use crate::option_table::OptionTable;
use crate::tally::Tally;
use crate::team::Team;
use crate::worker::Worker;
use crate::{grouping, interactions, sweep};

/// A shard with a failure runs all cases of a relation with options, up to so many, to name their combination exactly.
const MOST_RERUN: u64 = 2000;

/// For a shard: the tally of all shards' cases, of those relations with options that failed. The shard's failures
/// become the first of them all.
fn whole_tally<'a>(suite: &'a Suite, workers: &mut [impl Worker], tally: &mut Tally) -> Tally<'a> {
    let has_time = tally.halt.is_none() && suite.options.budget.is_none() && !suite.options.fail_fast;
    let mut whole = Tally::new(suite, Share::WHOLE);
    for (relation, stopped) in whole.signals.stopped.iter().enumerate() {
        let group = suite.group_of(relation);
        let is_wanted = tally.failures.iter().any(|it| it.relation == relation)
            && OptionTable::suits(&group.cases)
            && group.plan.count <= MOST_RERUN
            && !suite.is_slow(relation)
            && !tally.counts.relations[relation].kinds.iter().any(|it| it.is_slow());
        stopped.store(!(tally.share != Share::WHOLE && has_time && is_wanted), Relaxed);
    }
    sweep::sweep(suite, workers, Deadline::NEVER, &mut whole, |_| {});
    for own in tally.failures.iter_mut().filter(|it| matches!(it.origin, Origin::Index(_))) {
        if let Some(first) = whole.failures.iter().find(|it| (it.relation, &it.symptom) == (own.relation, &own.symptom))
        {
            *own = first.clone();
        }
    }
    tally.failures.sort_by_cached_key(|it| FirstSeen::of(suite, it).rank);
    whole
}

fn distinct(
    investigator: &Investigator,
    workers: &mut [impl Worker],
    tally: &mut Tally,
) -> Vec<(FirstSeen, Investigation)> {
    let whole = whole_tally(investigator.suite, workers, tally);
    let distinct = grouping::distinct(investigator.suite, std::mem::take(&mut tally.failures));
    let split = runner::map(workers, &distinct, |worker, (source, failure)| {
        let suite = investigator.suite;
        if suite.options.fail_fast || suite.relations[failure.first.relation].tolerates(failure.first.symptom.kind) {
            return vec![(source.clone(), failure.clone())];
        }
        let [whole, own] = [&whole.counts, &tally.counts].map(|it| &it.relations[failure.first.relation]);
        let counts = if whole.done() > 0 { whole } else { own };
        // What stops this search stops the next step too, which reports it.
        let parts = interactions::split(investigator, worker, failure, &counts.options, counts.done());
        Vec::from_iter(parts.unwrap_or_else(|_| vec![failure.clone()]).into_iter().map(|it| (source.clone(), it)))
    });
    split.concat()
}

/// Also returns what cut any investigation short. `known` holds those that an earlier run finished, by the position
/// that `finished` was told.
pub fn bugs(
    investigator: &Investigator,
    workers: &mut [impl Worker],
    tally: &mut Tally,
    known: &BTreeMap<usize, Bug>,
    finished: impl Fn(usize, &Bug) + Sync,
) -> (Vec<Bug>, Vec<Halt>) {
    if tally.failures.is_empty() {
        return Default::default();
    }
    let failures = Vec::from_iter(distinct(investigator, workers, tally).into_iter().enumerate());
    let examine = |worker: &mut dyn Worker, (at, (source, failure)): &(usize, (FirstSeen, Investigation))| {
        if let Some(bug) = known.get(at).filter(|it| it.source.key == source.key) {
            return (bug.clone(), None);
        }
        let found = investigator.investigate(worker, failure.clone());
        let bug = Bug::of(investigator, source.clone(), &found);
        if found.halt.is_none() && interrupt::check().is_ok() {
            finished(*at, &bug);
        }
        (bug, found.halt)
    };
    let found = match investigator.suite.options.fail_fast {
        false => runner::map(&mut Team::divide(workers, failures.len()), &failures, |team, it| examine(team, it)),
        true => {
            let (mut found, team) = (Vec::<(Bug, _)>::new(), &mut Team::divide(workers, 1)[0]);
            for each @ (_, (_, failure)) in &failures {
                match found.iter_mut().find(|(bug, _)| bug.stands_for(investigator, team, &failure.first)) {
                    Some((bug, _)) => bug.relations.push(failure.first.relation),
                    None => found.push(examine(team, each)),
                }
            }
            found
        }
    };
    let (bugs, halts): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let compared = runner::map(workers, &bugs, |worker, bug| {
        let needs_calls = |other: &&Bug| {
            !std::ptr::eq(*other, bug)
                && other.kind() == FailureKind::Violation
                && (other.condition.is_none() || bug.condition.is_none())
        };
        // A shard can't know what the others have found.
        let others: Vec<_> = match investigator.suite.options.shard {
            Some(_) => (0..investigator.suite.relations.len()).collect(),
            None => bugs.iter().filter(needs_calls).map(|it| it.relation).collect(),
        };
        let mut bug = bug.clone();
        bug.compare(investigator, worker, &others);
        bug
    });
    (compared, halts.into_iter().flatten().collect())
}
