//! Puts every relation to every case, and counts.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::job::Job;
use super::outcome::{Judgement, Outcome};
use super::watchdog::{Marker, Position, watch};
use crate::panics::catch;
use crate::random::Stream;
use crate::results::FailureKind;
use crate::runner::{self, Schedule};
use crate::spaces::{Dice, Space};

/// What tells one bug from another: the kind of failure, and the site of a panic.
pub type Symptom = (FailureKind, Option<String>);

#[derive(Clone, Default)]
pub struct Tally {
    /// Indices that a filter left without a case.
    pub rejected: u64,
    pub skipped: u64,
    /// Each symptom, with the first index that showed it and how many did.
    pub failures: Vec<(Symptom, u64, u64)>,
}

impl Tally {
    #[cold]
    pub fn fail(&mut self, symptom: Symptom, index: u64, count: u64) {
        match self.failures.iter_mut().find(|(known, ..)| *known == symptom) {
            Some((.., total)) => *total += count,
            None => self.failures.push((symptom, index, count)),
        }
    }

    fn absorb(&mut self, later: Self) {
        self.rejected += later.rejected;
        self.skipped += later.skipped;
        later.failures.into_iter().for_each(|(symptom, index, count)| self.fail(symptom, index, count));
    }
}

/// Puts one relation to a chunk of cases.
pub fn tally<S: Space, O: Into<Outcome>>(
    space: &S,
    relation: &impl Fn(&S::Case) -> O,
    samples: Option<Stream>,
    indices: Range<u64>,
    marker: &Marker,
) -> Tally {
    past_panics(indices, marker, &|indices, tally| match samples {
        None => walk(|index| space.case(index), relation, indices, marker, tally),
        Some(stream) => {
            walk(|index| space.build(&space.draw(&mut Dice::new(stream, index))), relation, indices, marker, tally);
        }
    })
}

/// Counts a panic as a failure, and walks on from the next index.
fn past_panics(mut indices: Range<u64>, marker: &Marker, walk: &dyn Fn(Range<u64>, &mut Tally)) -> Tally {
    let mut tally = Tally::default();
    while let Err(panic) = catch(|| walk(indices.clone(), &mut tally)) {
        let index = marker.position().index;
        tally.fail((FailureKind::Exception, panic.site), index, 1);
        indices.start = index + 1;
    }
    tally
}

/// The hot loop. As a function of its own, it tells the compiler that its arguments don't alias.
#[inline(never)]
fn walk<C, O: Into<Outcome>>(
    case: impl Fn(u64) -> Option<C>,
    relation: &impl Fn(&C) -> O,
    indices: Range<u64>,
    marker: &Marker,
    tally: &mut Tally,
) {
    for index in indices {
        marker.enter(index);
        let Some(case) = case(index) else {
            tally.rejected += 1;
            continue;
        };
        let outcome = relation(&case).into();
        // Dropping a case may panic too, and it must be counted only once.
        drop(case);
        match outcome.0 {
            Judgement::Held => {}
            Judgement::Skipped => tally.skipped += 1,
            Judgement::Violated(_) => tally.fail((FailureKind::Violation, None), index, 1),
        }
    }
}

pub struct Swept {
    /// The tallies cover the indices below this.
    pub end: u64,
    pub tallies: Vec<Tally>,
    pub hang: Option<Position>,
}

pub fn sweep(job: &Arc<Job>, count: u64, threads: usize, deadline: Option<Instant>) -> Swept {
    let swept = Swept { end: 0, tallies: vec![Tally::default(); job.relations.len()], hang: None };
    let swept = Arc::new(Mutex::new(Some(swept)));
    let (job, shared) = (Arc::clone(job), Arc::clone(&swept));
    let watched = watch(threads, job.timeout, move |markers| {
        // The clock is read between chunks, and a long one could overrun a budget if its cases turn slow.
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let largest_chunk = if deadline.is_some() { 1 << 12 } else { 1 << 20 };
        let schedule = Schedule { indices: 0..count, largest_chunk, chunk_time: runner::CHUNK_TIME, is_late: &is_late };
        runner::run(
            &schedule,
            &mut markers.iter().collect::<Vec<_>>(),
            |marker, chunk, deliver| {
                let tallies = job.relations.iter().enumerate().map(|(at, (_, relation))| {
                    marker.start_relation(at);
                    relation.tally(job.samples, chunk.clone(), marker)
                });
                let tallies: Vec<_> = tallies.collect();
                marker.set_idle();
                _ = deliver(chunk.end - chunk.start, tallies);
            },
            |chunk, tallies| {
                // It is gone if the watchdog has given this run up.
                let mut swept = shared.lock().unwrap_or_else(PoisonError::into_inner);
                let Some(swept) = swept.as_mut() else { return ControlFlow::Break(()) };
                swept.end = chunk.end;
                swept.tallies.iter_mut().zip(tallies).for_each(|(total, tally)| total.absorb(tally));
                ControlFlow::Continue(())
            },
        );
    });
    let swept = swept.lock().unwrap_or_else(PoisonError::into_inner).take().expect("it is taken only here");
    Swept { hang: watched.err(), ..swept }
}
