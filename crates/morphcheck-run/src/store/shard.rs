//! What a shard adds to its report.

use morphcheck_report::{Shard, SuiteReport};
use morphcheck_suite::{Share, Suite};
use serde::{Deserialize, Serialize};

use super::identity::{self, Identity};
use super::sealed::seal;

/// A command needn't know what the other's results are.
#[derive(Serialize, Deserialize)]
pub enum Part<Check = (), Mutate = ()> {
    Check(Check),
    Mutate(Mutate),
    /// Its report speaks for the whole run: the work can't be divided, or never began.
    Whole,
    /// Another shard has all the work.
    Idle,
}

pub fn as_shard(mut report: SuiteReport, share: Share, identity: Identity, part: &impl Serialize) -> SuiteReport {
    let Share { number, of } = share;
    report.shard = Some(Shard { number, of, identity, state: seal(part) });
    report.notes.push(format!("this is shard {number} of {of}; `morphcheck merge` gives the verdict on them all"));
    report
}

/// Marks a shard's report as one, if its command hasn't.
pub fn stamped(suite: &Suite, report: SuiteReport, part: Part) -> SuiteReport {
    match suite.options.shard.filter(|_| report.shard.is_none()) {
        Some(share) => as_shard(report, share, identity::of_suite(suite), &part),
        None => report,
    }
}
