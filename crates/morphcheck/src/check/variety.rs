//! Whether a run's samples were too much alike to say anything.
//!
//! A rejected sample is drawn again, so behind a selective filter nearly all are the edge value that gets through.

use std::collections::BTreeSet;

use super::job::Job;
use crate::panics::catch;
use crate::spaces::{Choices, Space};

/// So many different cases are enough for any run.
const ENOUGH: usize = 30;
/// A space up to this size is walked, to see whether the filter simply leaves no more.
const MOST_WALKED: u128 = 1 << 20;

/// How many of the first `count` samples differ, if that is under a tenth of them and the space has many more.
pub fn too_few(job: &Job, count: u64) -> Option<usize> {
    let (space, enough) = (&job.space, ENOUGH.min((count / 10) as usize));
    let count_them = || {
        let mut seen = BTreeSet::new();
        for point in (0..count).map(|index| job.point(index)).filter(|point| space.build(point).is_some()) {
            seen.insert(Choices::of(space, &point).words);
            if seen.len() >= enough {
                return None;
            }
        }
        let accepted = (0..space.total() as u64).filter(|&index| space.case(index).is_some());
        let has_more = space.total() > MOST_WALKED || accepted.take(2 * seen.len() + 1).count() > 2 * seen.len();
        Some(seen.len()).filter(|&it| it > 0 && has_more)
    };
    catch(count_them).ok().flatten()
}
