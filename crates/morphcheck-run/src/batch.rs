//! The batch loop. A source gives cases by position, their calls travel together, and each position is settled in order.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use morphcheck::runner::{self, Deliver, Schedule};
use morphcheck_formula::formula::batch;
use morphcheck_formula::{Caller, Case, Halt, Memo, Question, Ruling};
use morphcheck_subject::interrupt;
use morphcheck_suite::Suite;
use morphcheck_value::Value;

use crate::clock::Deadline;
use crate::failure::Symptom;
use crate::worker::Worker;

const LARGEST_CHUNK: u64 = 256;
/// Only the flights of one chunk share their round trips to the subject, and one flight may take a tenth of this.
const DRIVEN_CHUNK_TIME: Duration = Duration::from_secs(1);
/// A batch takes no more cases once its inputs hold this many values.
const BATCH_WEIGHT: usize = 1 << 16;

/// A case, and the relations to put to it.
#[derive(Clone)]
pub struct Part {
    pub case: Case,
    pub relations: Vec<usize>,
}

/// What a source has at one position. These parts share their calls.
pub type Parts = Result<Vec<Part>, Halt>;

impl Part {
    pub fn one(case: Case, relation: usize) -> Parts {
        Ok(vec![Self { case, relations: vec![relation] }])
    }
}

/// The source of a suite's own cases: those at `index`, for the relations that are wanted.
pub fn own_cases(suite: &Suite, index: u64, is_wanted: impl Fn(usize) -> bool) -> Parts {
    let mut parts = Vec::new();
    for group in suite.groups.iter().filter(|group| index < group.plan.count) {
        let relations = Vec::from_iter(group.relations.iter().copied().filter(|&it| is_wanted(it)));
        if !relations.is_empty() {
            parts.push(Part { case: group.case(index)?, relations });
        }
    }
    Ok(parts)
}

pub struct Judged<'a> {
    pub position: u64,
    pub parts: &'a [Part],
    /// One for each relation of each part.
    pub rulings: Vec<Ruling>,
    pub memo: &'a Memo,
}

/// Each relation with its case, in the order of the rulings.
pub fn asked(parts: &[Part]) -> impl Iterator<Item = (usize, &Case)> {
    parts.iter().flat_map(|part| part.relations.iter().map(|&relation| (relation, &part.case)))
}

pub fn questions<'a>(suite: &'a Suite, parts: &'a [Part]) -> Vec<Question<'a>> {
    asked(parts).map(|(relation, case)| (&suite.relations[relation].formula, &case[..])).collect()
}

/// A batch of one position.
pub fn judge(suite: &Suite, caller: &mut dyn Caller, parts: &[Part]) -> Result<Vec<Ruling>, Halt> {
    interrupt::check()?;
    batch::judge_set(questions(suite, parts), &suite.callees, caller)
}

/// Judges up to `width` of the first positions that have parts, and takes those that were settled off the range.
pub fn run_batch(
    suite: &Suite,
    caller: &mut dyn Caller,
    positions: &mut Range<u64>,
    width: usize,
    mut source: impl FnMut(u64) -> Parts,
    mut settle: impl FnMut(Judged) -> ControlFlow<()>,
) -> Result<(), Halt> {
    interrupt::check()?;
    let (mut all, mut weight, mut taken) = (Vec::new(), 0, 0);
    for position in positions.clone() {
        let parts = match source(position) {
            Ok(parts) => parts,
            Err(halt) if all.is_empty() => return Err(halt),
            // The cases before a bad file still count.
            Err(_) => break,
        };
        weight += parts.iter().flat_map(|part| &part.case).map(Value::weight).sum::<usize>();
        taken += usize::from(!parts.is_empty());
        all.push(parts);
        if weight >= BATCH_WEIGHT || taken >= width {
            break;
        }
    }
    let sets = Vec::from_iter(all.iter().map(|parts| questions(suite, parts)));
    batch::judge(&sets, &suite.callees, caller, |at, rulings, memo| {
        positions.start += 1;
        settle(Judged { position: positions.start - 1, parts: &all[at], rulings, memo })
    })
}

/// Runs positions on all the workers. `digest` reads each on its own thread, and `absorb` gets what it makes of them
/// in order, so that nothing depends on the number of workers.
pub fn run<W: Worker, T: Send>(
    suite: &Suite,
    workers: &mut [W],
    positions: Range<u64>,
    deadline: Deadline,
    source: impl Fn(u64) -> Parts + Sync,
    digest: impl Fn(Judged) -> T + Sync,
    mut absorb: impl FnMut(Vec<T>) -> ControlFlow<()> + Send,
) -> Result<(), Halt> {
    let work = |worker: &mut W, mut chunk: Range<u64>, deliver: &mut Deliver<Result<Vec<T>, Halt>>| {
        while !chunk.is_empty() {
            let mut results = Vec::new();
            let settle = |judged: Judged| {
                // A slow failure may stop its relation, which the rest of the chunk should hear of first.
                let is_slow = judged.rulings.iter().filter_map(Symptom::of).any(|it| it.kind.is_slow());
                results.push(digest(judged));
                if is_slow { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let ending = worker.load().and_then(|()| run_batch(suite, worker, &mut chunk, usize::MAX, &source, settle));
            if !results.is_empty() && deliver(results.len() as u64, Ok(results)).is_break() {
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
    let is_driven = suite.relations.iter().any(|it| it.formula.is_driven);
    let chunk_time = if is_driven { DRIVEN_CHUNK_TIME } else { runner::CHUNK_TIME };
    let schedule =
        Schedule { indices: positions, largest_chunk: LARGEST_CHUNK, chunk_time, is_late: &|| deadline.is_past() };
    runner::run(&schedule, workers, work, |_, results| match results {
        Ok(results) => absorb(results),
        Err(halt) => {
            ending = Err(halt);
            ControlFlow::Break(())
        }
    });
    ending
}
