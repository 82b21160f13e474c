//! All that a run of `check` has learnt, as plain data. One run, or all shards together, make one report from it.

use morphcheck_run::{Bug, Counts, SuiteSummary, grouping, milestones};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct RunResult {
    #[serde(rename = "sketch")]
    pub suite: SuiteSummary,
    pub counts: Counts,
    pub bugs: Vec<Bug>,
    pub notes: Vec<String>,
    /// No relation had cases left.
    pub is_over: bool,
    pub is_interrupted: bool,
    /// What stopped the cases, and what stopped a later step.
    pub errors: Vec<String>,
    pub is_halted: bool,
}

impl RunResult {
    pub fn is_sound(&self) -> bool {
        let (Self { suite, counts, bugs, .. }, relations) = (self, self.suite.relations.len());
        let is_known = |bug: &Bug| {
            bug.relations.iter().chain([&bug.relation]).all(|&it| it < relations)
                && bug.failure.sides <= bug.failure.shown.len()
        };
        suite.is_sound()
            && (counts.relations.len(), counts.constants.len()) == (relations, suite.callees.len())
            && bugs.iter().all(is_known)
    }

    /// None unless there is at least one, and all are alike in shape.
    pub fn join(shards: Vec<Self>, is_complete: bool) -> Option<Self> {
        let shape = |it: &Self| (it.suite.relations.len(), it.suite.callees.len());
        let stopped = milestones::stopped(&Vec::from_iter(shards.iter().map(|it| &it.counts)));
        let mut shards = shards.into_iter();
        let mut whole = shards.next().filter(Self::is_sound)?;
        let mut bugs = vec![std::mem::take(&mut whole.bugs)];
        for shard in shards {
            (shard.is_sound() && shape(&shard) == shape(&whole)).then_some(())?;
            whole.counts.join(shard.counts);
            bugs.push(shard.bugs);
            whole.errors.extend(shard.errors);
            whole.is_over &= shard.is_over;
            whole.is_interrupted |= shard.is_interrupted;
            whole.is_halted |= shard.is_halted;
        }
        for (relation, tally) in stopped {
            *whole.counts.relations.get_mut(relation)? = tally;
        }
        whole.errors.dedup();
        // What a missing shard would have seen is unknown, as after a halt.
        Some(Self { bugs: grouping::earliest(bugs), is_halted: whole.is_halted || !is_complete, ..whole })
    }
}
