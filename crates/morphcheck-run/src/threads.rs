//! Batches on all the workers, with their results in order.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::Duration;

use morphcheck::runner::{self, Deliver, Schedule};
use morphcheck_formula::{Call, Caller, Case, Halt, Reply, Ruling};
use morphcheck_suite::Suite;

use crate::batch::{Judged, Part, Parts, asked, gather, judge_all};
use crate::clock::Deadline;
use crate::failure::Symptom;
use crate::large::{self, is_large};
use crate::worker::Worker;

const LARGEST_CHUNK: u64 = 256;
/// Only the flights of one chunk share their round trips to the subject, and one flight may take a tenth of this.
const DRIVEN_CHUNK_TIME: Duration = Duration::from_secs(1);
/// Under `--fail-fast` so many of the first cases go one by one, so that no calls are made beyond an early failure.
const SINGLY: u64 = 128;
/// Past the deadline, a formula may compute this long without a call.
const GRACE: Duration = Duration::from_secs(1);

/// What is made of each position, on the thread that judged it.
pub struct Digest<Start, Add> {
    /// From the position and its parts.
    pub start: Start,
    /// Takes each relation in turn, with its case and its ruling.
    pub add: Add,
}

pub struct Pace<'a> {
    pub deadline: Deadline,
    /// While this is true no more cases begin, as after the deadline.
    pub is_paused: &'a (dyn Fn() -> bool + Sync),
}

/// Calls are never broken off for the budget, but a formula that computes for long is.
struct Timed<'a> {
    worker: &'a mut dyn Worker,
    deadline: Deadline,
    /// Since the latest reply.
    computing: Deadline,
}

fn grace(deadline: Deadline) -> Deadline {
    Deadline::after(deadline.clock, deadline.at.map(|_| GRACE))
}

impl Caller for Timed<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.worker.call(calls).inspect(|_| self.computing = grace(self.deadline))
    }

    fn is_impatient(&self) -> bool {
        self.worker.is_impatient()
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_past() && self.computing.is_past()
    }
}

/// Runs positions on all the workers. `absorb` gets their digests in order, so that nothing depends on the number of
/// workers.
pub fn run<W: Worker, T: Send>(
    suite: &Suite,
    workers: &mut [W],
    positions: Range<u64>,
    Pace { deadline, is_paused }: Pace,
    source: impl Fn(u64) -> Parts + Sync,
    digest: Digest<impl Fn(u64, &[Part]) -> T + Sync, impl Fn(&mut T, usize, &Case, Ruling) + Sync>,
    mut absorb: impl FnMut(Vec<T>) -> ControlFlow<()> + Send,
) -> Result<(), Halt> {
    let advance = |caller: &mut Timed, chunk: &mut Range<u64>, results: &mut Vec<T>| {
        let mut all = gather(
            chunk.clone(),
            if suite.options.fail_fast && chunk.start < SINGLY { 1 } else { usize::MAX },
            &source,
        )?;
        let (large, end) = (all.pop_if(|parts| is_large(parts)), chunk.start + all.len() as u64);
        let mut is_slow = false;
        judge_all(suite, caller, chunk, &all, |Judged { position, parts, rulings, .. }| {
            // A slow failure may stop its relation, which the rest of the chunk should hear of first.
            is_slow = rulings.iter().filter_map(Symptom::of).any(|it| it.kind.is_slow());
            let mut result = (digest.start)(position, parts);
            asked(parts).zip(rulings).for_each(|((it, case), ruling)| (digest.add)(&mut result, it, case, ruling));
            results.push(result);
            if is_slow { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if let Some(parts) = large.filter(|_| chunk.start == end && !is_slow) {
            let mut result = (digest.start)(end, &parts);
            if large::judge(suite, caller, &parts, |it, case, ruling| (digest.add)(&mut result, it, case, ruling))? {
                results.push(result);
                chunk.start += 1;
            }
        }
        Ok(())
    };
    let work = |worker: &mut W, mut chunk: Range<u64>, deliver: &mut Deliver<Result<Vec<T>, Halt>>| {
        while !chunk.is_empty() {
            let mut results = Vec::new();
            let ending = worker.load().and_then(|()| {
                advance(&mut Timed { worker, deadline, computing: grace(deadline) }, &mut chunk, &mut results)
            });
            let is_abandoned = results.is_empty() && ending.is_ok();
            if is_abandoned || (!results.is_empty() && deliver(results.len() as u64, Ok(results)).is_break()) {
                return;
            }
            if let Err(halt) = ending {
                // It stands for the rest of the chunk: a gap would stop the run before the error's turn came.
                _ = deliver((chunk.end - chunk.start).max(1), Err(halt));
                return;
            }
        }
    };
    let mut ending = Ok(());
    let is_late = || deadline.is_past() || is_paused();
    let is_driven = suite.relations.iter().any(|it| it.formula.is_driven);
    let chunk_time = if is_driven { DRIVEN_CHUNK_TIME } else { runner::CHUNK_TIME };
    let schedule = Schedule { indices: positions, largest_chunk: LARGEST_CHUNK, chunk_time, is_late: &is_late };
    runner::run(&schedule, workers, work, |_, results| match results {
        Ok(results) => absorb(results),
        Err(halt) => {
            ending = Err(halt);
            ControlFlow::Break(())
        }
    });
    ending
}
