//! When a relation has failed so often that more of its cases would tell nothing new.
//!
//! That is decided only at fixed indices. Each shard notes its counts there, so that `merge` can stop the relation
//! where a single run would have.

use morphcheck_suite::Suite;

use crate::counts::{Counts, RelationTally};
use crate::option_table::OptionTable;

pub const ENOUGH_FAILURES: u64 = 64;
const FIRST: u64 = 128;
/// A run of so many cases is always finished.
const SHORT_RUN: u64 = 500;
/// So is a table of options of so many cases, since its counts tell several bugs apart.
const SHORT_TABLE: u64 = 2000;

/// The index before which the one with this number stands.
pub fn milestone(number: usize) -> Option<u64> {
    FIRST.checked_mul(2_u64.checked_pow(number.try_into().ok()?)?)
}

/// Not where the number of its failures is itself a result: under `may-fail`, or when all cases are to be tried. Nor
/// where a failure is expected, since the run would pass, and a later case may fail in another way.
pub fn may_stop(suite: &Suite, relation: usize, index: u64) -> bool {
    let group = suite.group_of(relation);
    let is_early = OptionTable::suits(&group.cases) && index <= SHORT_TABLE;
    let is_counted = group.plan.exhaustive || suite.relations[relation].may_fail.is_some();
    let is_expected = suite.relations[relation].expect.or(suite.expect).is_some();
    group.plan.count > SHORT_RUN.max(index) && !is_counted && !is_expected && !is_early
}

/// Each relation that the shards' failures together have stopped, with their counts up to there.
pub fn stopped(shards: &[&Counts]) -> Vec<(usize, RelationTally)> {
    let mut found: Vec<(usize, RelationTally)> = Vec::new();
    let furthest = shards.iter().map(|it| &it.milestones).max_by_key(|it| it.len());
    for (number, noted) in furthest.into_iter().flatten().enumerate() {
        for &(relation, _) in noted {
            let own = |shard: &&Counts| {
                let then = shard.milestones.get(number).and_then(|it| it.iter().find(|it| it.0 == relation));
                then.map(|it| &it.1).or(shard.relations.get(relation)).cloned()
            };
            let mut whole = RelationTally { has_failed_enough: true, ..RelationTally::default() };
            shards.iter().filter_map(own).for_each(|own| whole.join(own));
            if whole.failed >= ENOUGH_FAILURES && found.iter().all(|it| it.0 != relation) {
                found.push((relation, whole));
            }
        }
    }
    found
}
