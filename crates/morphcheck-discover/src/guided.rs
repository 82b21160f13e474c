//! Calls that reach code which a search's own calls don't, for that search to take among its own.

use std::sync::Arc;

use morphcheck::random::Stream;
use morphcheck_formula::{Answer, Call, Halt};
use morphcheck_run::guided::{Effort, Search};

use crate::calls::Calls;
use crate::runner::{Runner, is_accident};
use crate::signature::Arguments;

pub const GUIDED: &str = "searching for rare branches";
const EFFORT: Effort = Effort { most: 3000, patience: 300 };
const MOST_FOUND: usize = 8;

/// Those that the function answers or fails on, but doesn't refuse. `call` makes one from its arguments.
pub fn rare_calls(
    runner: &mut Runner,
    calls: &Calls,
    call: impl Fn(&Arguments) -> Option<Call>,
) -> Result<Vec<Arguments>, Halt> {
    let (cases, starts, mut found) = (calls.cases(), calls.starts(), Vec::new());
    let effort = Effort { most: EFFORT.most + starts.len() as u64, ..EFFORT };
    let mut search = Search::new(&cases, Stream::new(runner.plan.seed).named("guided"), effort, starts);
    while found.len() < MOST_FOUND && !runner.is_late() {
        let batch = search.batch()?.into_iter().map(|it| (calls.unpack(&it.case[0]), it));
        let batch = Vec::from_iter(batch.filter_map(|it| Some((Arc::new(Call { traced: true, ..call(&it.0)? }), it))));
        let replies = runner.call_all(&Vec::from_iter(batch.iter().map(|it| it.0.clone())))?;
        if replies.iter().all(|it| it.trace.is_none()) {
            break;
        }
        for ((_, (arguments, candidate)), reply) in batch.into_iter().zip(replies) {
            let is_slow =
                reply.fault().is_some_and(|it| it.kind.is_slow()) || reply.trace.as_ref().is_some_and(|it| it.is_cut);
            let is_first = search.observe(&candidate, Vec::from_iter(reply.trace.clone()));
            let is_wanted = match &reply.answer {
                Answer::Returned(_) => is_first,
                // A crash leaves no trace, and one is enough to start from.
                Answer::Failed(fault) if fault.signal.is_some() => !found.iter().any(|it: &(_, bool)| it.1),
                Answer::Failed(fault) => is_first && is_accident(fault),
                _ => false,
            };
            // The catalog has its own values for NaN, infinity and emptiness, with the excuses that those need.
            let is_ordinary = |it: &morphcheck_value::Value| {
                it.all_numbers().iter().all(|it| it.is_finite()) && it.as_array().is_none_or(|it| !it.is_empty())
            };
            if is_slow {
                search.avoid(&candidate.case);
            } else if is_wanted && !candidate.is_unedited && arguments.iter().flatten().all(is_ordinary) {
                found.push((arguments, reply.trace.is_none()));
            }
        }
    }
    runner.refresh()?;
    Ok(found.into_iter().take(MOST_FOUND).map(|it| it.0).collect())
}
