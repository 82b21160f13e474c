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

    fn time_to_compute(&self) -> Option<Duration> {
        self.deadline.at.map(|_| self.deadline.left().max(self.computing.left()))
    }
}

/// What came of one position's relations.
#[derive(Default)]
struct Ending {
    is_broken_off: bool,
    has_failed: bool,
}

impl Ending {
    fn note(&mut self, ruling: &Ruling) {
        self.is_broken_off |= ruling.is_broken_off();
        self.has_failed |= Symptom::of(ruling).is_some();
    }

    /// An unfinished case is left for a resumed run, unless that would hide a failure.
    fn counts(&self) -> bool {
        !self.is_broken_off || self.has_failed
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
    // Says whether a formula was broken off.
    let advance = |caller: &mut Timed, chunk: &Range<u64>, results: &mut Vec<T>| {
        let mut all = gather(
            chunk.clone(),
            if suite.options.fail_fast && chunk.start < SINGLY { 1 } else { usize::MAX },
            &source,
        )?;
        let (large, end) = (all.pop_if(|parts| is_large(parts)), chunk.start + all.len() as u64);
        let (mut is_slow, mut ending) = (false, Ending::default());
        judge_all(suite, caller, &mut chunk.clone(), &all, |Judged { position, parts, rulings, .. }| {
            // A slow failure may stop its relation, which the rest of the chunk should hear of first.
            is_slow = rulings.iter().filter_map(Symptom::of).any(|it| it.kind.is_slow());
            let mut result = (digest.start)(position, parts);
            ending = Ending::default();
            for ((relation, case), ruling) in asked(parts).zip(rulings) {
                ending.note(&ruling);
                (digest.add)(&mut result, relation, case, ruling);
            }
            results.extend(ending.counts().then_some(result));
            if is_slow || ending.is_broken_off { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let is_next = chunk.start + results.len() as u64 == end && !is_slow && !ending.is_broken_off;
        if let Some(parts) = large.filter(|_| is_next) {
            let mut result = (digest.start)(end, &parts);
            ending = Ending::default();
            large::judge(suite, caller, &parts, |relation, case, ruling| {
                ending.note(&ruling);
                (digest.add)(&mut result, relation, case, ruling);
            })?;
            results.extend(ending.counts().then_some(result));
        }
        Ok(ending.is_broken_off)
    };
    let work = |worker: &mut W, mut chunk: Range<u64>, deliver: &mut Deliver<Result<Vec<T>, Halt>>| {
        while !chunk.is_empty() {
            let mut results = Vec::new();
            let ending = worker.load().and_then(|()| {
                advance(&mut Timed { worker, deadline, computing: grace(deadline) }, &chunk, &mut results)
            });
            chunk.start += results.len() as u64;
            if !results.is_empty() && deliver(results.len() as u64, Ok(results)).is_break() {
                return;
            }
            if let Ok(true) = ending {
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
