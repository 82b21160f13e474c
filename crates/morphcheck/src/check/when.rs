//! Finds the condition under which a relation fails, and states it only if no case that was tried contradicts it.
//!
//! The engine fits a condition to some cases. It is then attacked: with fresh samples, with the reductions of failing
//! cases, with a search along each of their choices for where the failure ends, and with the run's own cases. A case
//! on the wrong side joins the others, and the engine fits again. A condition that survives must also have each of its
//! bounds between two neighbouring values, or the bound would only mark where the samples happened to end.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Instant;

use super::failure::attempt;
use super::features::{features, wording};
use super::job::Job;
use super::shown::{Show, Shown};
use super::sweep::Symptom;
use super::watchdog::{Marker, watch};
use crate::awake;
use crate::condition::{Condition, Measure, Test, passes};
use crate::explain::{Observation, Split, explain_all};
use crate::panics::catch;
use crate::random::{Stream, stable_hash};
use crate::shrink::Stage;
use crate::spaces::{AnyPoint, Choices, Dice, Space, read};

const ROUNDS: u64 = 8;
/// For each round.
const SAMPLES: u64 = 250;
/// Failing cases whose surroundings are searched in a round, and the reductions and choices tried of each.
const CENTRES: usize = 3;
const REDUCTIONS: usize = 40;
const CHOICES: usize = 8;
/// How many of the run's own cases a condition is held against.
const MOST_OF_RUN: u64 = 1 << 16;
/// Unless the run was whole, so many further cases look for a rare exception. Long or slow cases end that sooner: at
/// this much text, or this share of the timeout.
const MOST_FURTHER: u64 = 10_000;
const FURTHER_TEXT: usize = 1 << 18;
const FURTHER_SHARE: u32 = 10;
/// Unless the whole space was tried, a clean split of fewer cases may be luck.
const FEWEST_PER_SIDE: u64 = 8;
/// Fitting takes too long on cases with more text than this.
const LONGEST_TEXT: usize = 1 << 14;
/// Fitting again needs no more contradictions than this.
const MOST_CONTRADICTIONS: usize = 20;

#[derive(Debug)]
pub struct When {
    pub condition: String,
    /// Of distinct cases.
    pub split: Split,
    /// Those were all the cases of the space.
    pub is_whole: bool,
}

/// `run` is the number of indices that the run covered.
pub fn explain(
    job: &Arc<Job>,
    relation: usize,
    symptom: Symptom,
    smallest: AnyPoint,
    run: u64,
    show: Show,
) -> Option<When> {
    let (shared, (tell, found)) = (Arc::clone(job), channel());
    let deadline = awake::now().checked_add(job.timeout);
    // A probe that hangs costs the condition, and nothing else.
    _ = watch(1, job.timeout, move |markers| {
        let probe = Probe { job: &shared, relation, symptom, show, marker: &markers[0], deadline };
        _ = tell.send(catch(|| probe.search(&smallest, run)).ok().flatten());
    });
    found.try_recv().ok()?
}

struct Probe<'a> {
    job: &'a Job,
    relation: usize,
    symptom: Symptom,
    show: Show,
    marker: &'a Marker,
    deadline: Option<Instant>,
}

/// The search ends without a condition.
struct GaveUp;

struct Seen {
    point: AnyPoint,
    digest: u64,
    text_length: usize,
    observation: Observation,
}

impl Probe<'_> {
    fn search(&self, smallest: &AnyPoint, run: u64) -> Option<When> {
        let mut known = Vec::new();
        self.observe_all(std::iter::once(smallest.clone()).chain(self.samples(0, SAMPLES)), &mut known).ok()?;
        self.observe_all(self.reductions(smallest), &mut known).ok()?;
        if self.is_whole(run) && run <= 4 * SAMPLES {
            self.observe_all((0..run).map(|index| self.job.point(index)), &mut known).ok()?;
        }
        for round in 1..=ROUNDS {
            let condition = fitted(&known)?;
            let failing = known.iter().filter(|seen| seen.observation.failed).map(|seen| seen.point.clone());
            for centre in Vec::from_iter(std::iter::once(smallest.clone()).chain(failing.rev().take(CENTRES - 1))) {
                self.observe_all(self.reductions(&centre), &mut known).ok()?;
                self.observe_all(self.borders(&centre).ok()?, &mut known).ok()?;
            }
            self.observe_all(self.samples(round, SAMPLES), &mut known).ok()?;
            if known.iter().all(|seen| agrees(&condition, seen))
                && let Some(split) = self.confirm(&condition, run, &mut known).ok()?
            {
                let is_whole = self.is_whole(run);
                let is_earned = match is_whole {
                    true => split.inside > 1,
                    false => split.inside.min(split.outside) >= FEWEST_PER_SIDE && is_pinned(&condition, &known),
                };
                return is_earned.then(|| When { condition: wording(&condition), split, is_whole });
            }
        }
        None
    }

    /// Whether a condition is held against every case of the space.
    fn is_whole(&self, run: u64) -> bool {
        self.job.samples.is_none() && run <= MOST_OF_RUN && u128::from(run) == self.job.space.total()
    }

    /// How the condition splits the known cases, the run's and others; `None` if some contradict it, now known.
    fn confirm(&self, condition: &Condition, run: u64, known: &mut Vec<Seen>) -> Result<Option<Split>, GaveUp> {
        let (mut split, mut counted, before) = (Split::default(), HashSet::new(), known.len());
        let mut count = |seen: &Seen| match seen.observation.failed {
            _ if !counted.insert(seen.digest) => {}
            true => (split.inside, split.inside_failed) = (split.inside + 1, split.inside + 1),
            false => split.outside += 1,
        };
        known.iter().for_each(&mut count);
        let smallest = known[0].point.clone();
        // Gives the length of the case's text, or nothing once there are enough contradictions.
        let mut try_out = |point| {
            let Some(seen) = self.observe(point)? else { return Ok(Some(0)) };
            let length = seen.text_length;
            if agrees(condition, &seen) {
                count(&seen)
            } else {
                known.push(seen)
            }
            Ok((known.len() < before + MOST_CONTRADICTIONS).then_some(length))
        };
        for point in (0..run.min(MOST_OF_RUN)).filter_map(|index| catch(|| self.job.point(index)).ok()) {
            if try_out(point)?.is_none() {
                return Ok(None);
            }
        }
        if !self.is_whole(run) {
            let (began, mut text) = (awake::now(), 0);
            for point in self.landmarks(&smallest).chain(self.samples(ROUNDS + 1, MOST_FURTHER)) {
                let Some(length) = try_out(point)? else { return Ok(None) };
                text += length;
                if text > FURTHER_TEXT || awake::since(began) > self.job.timeout / FURTHER_SHARE {
                    break;
                }
            }
        }
        Ok((known.len() == before).then_some(split))
    }

    fn samples(&self, round: u64, count: u64) -> impl Iterator<Item = AnyPoint> {
        let (space, stream) = (&self.job.space, Stream::new(round).named("explanation"));
        (0..count).filter_map(move |index| catch(|| space.draw(&mut Dice::new(stream, index))).ok())
    }

    /// The point with one choice at or next to a power of two or ten, where code often has a special case.
    fn landmarks(&self, point: &AnyPoint) -> impl Iterator<Item = AnyPoint> {
        let words = Choices::of(&self.job.space, point).words;
        let powers = (0..64).map(|exponent| 1 << exponent).chain((1..20).map(|exponent| 10_i128.pow(exponent)));
        let numbers = powers.flat_map(|power| [power, power - 1, power + 1, -power]);
        let places = some_of(&words);
        numbers.flat_map(move |number| places.clone().map(move |at| (at, number))).filter_map(move |(at, number)| {
            let mut words = words.clone();
            words[at] = number;
            read(&self.job.space, &words)
        })
    }

    fn reductions(&self, point: &AnyPoint) -> Vec<AnyPoint> {
        let edits = |stage| self.job.space.reductions(point, stage).take(REDUCTIONS / 2);
        edits(Stage::Size).chain(edits(Stage::Values)).filter_map(|edit| edit()).collect()
    }

    /// Moves each choice of a failing point up and down until it no longer fails, and gives the points on both sides.
    fn borders(&self, point: &AnyPoint) -> Result<Vec<AnyPoint>, GaveUp> {
        let space = &self.job.space;
        let (words, mut found) = (Choices::of(space, point).words, Vec::new());
        for at in some_of(&words) {
            for direction in [-1, 1] {
                let moved = |distance: i128| {
                    let mut words = words.clone();
                    words[at] += direction * distance;
                    read(space, &words)
                };
                let fails = |distance| moved(distance).map_or(Ok(false), |point| self.fails(&point));
                // No choice has more than 64 bits, so this leaves the space in the end.
                let (mut near, mut far) = (0, 1);
                while fails(far)? {
                    (near, far) = (far, 4 * far + 1);
                }
                while far - near > 1 {
                    let middle = near.midpoint(far);
                    *(if fails(middle)? { &mut near } else { &mut far }) = middle;
                }
                found.extend([near, far].into_iter().filter_map(moved));
            }
        }
        Ok(found)
    }

    fn fails(&self, point: &AnyPoint) -> Result<bool, GaveUp> {
        if self.deadline.is_some_and(|deadline| awake::now() >= deadline) {
            return Err(GaveUp);
        }
        self.marker.advance();
        Ok(attempt(self.job, self.relation, point).is_some_and(|(symptom, _)| symptom == self.symptom))
    }

    /// `None` if the point has no case. One that is skipped, or fails in another way, is outside the condition.
    fn observe(&self, point: AnyPoint) -> Result<Option<Seen>, GaveUp> {
        let failed = self.fails(&point)?;
        let Ok(Some(case)) = catch(|| self.job.space.build(&point)) else { return Ok(None) };
        let text = (self.show)(&case);
        if text.len() > LONGEST_TEXT {
            return Err(GaveUp);
        }
        let shown = Shown::read(&text);
        let digest = stable_hash(shown.canonical().as_bytes());
        Ok(Some(Seen {
            point,
            digest,
            text_length: text.len(),
            observation: Observation { calls: vec![features(&shown)], failed },
        }))
    }

    fn observe_all(&self, points: impl IntoIterator<Item = AnyPoint>, known: &mut Vec<Seen>) -> Result<(), GaveUp> {
        for point in points {
            let Some(seen) = self.observe(point)? else { continue };
            match known.iter().find(|other| other.digest == seen.digest) {
                None => known.push(seen),
                // The relation is flaky, or depends on what the case's text doesn't show.
                Some(other) if other.observation.failed != seen.observation.failed => return Err(GaveUp),
                Some(_) => {}
            }
        }
        Ok(())
    }
}

/// The places of the choices that are varied.
fn some_of(words: &[i128]) -> impl Iterator<Item = usize> + Clone + use<> {
    (0..words.len()).step_by(words.len().div_ceil(CHOICES).max(1))
}

fn fitted(known: &[Seen]) -> Option<Condition> {
    let observations = Vec::from_iter(known.iter().map(|seen| seen.observation.clone()));
    observations[0].failed.then(|| explain_all(&observations))?.map(|found| found.condition)
}

fn agrees(condition: &Condition, seen: &Seen) -> bool {
    condition.accepts(&seen.observation.calls) == seen.observation.failed
}

/// Whether each bound has a failing case just inside it, and just outside it a case that only this bound keeps out.
fn is_pinned(condition: &Condition, known: &[Seen]) -> bool {
    condition.0.iter().enumerate().all(|(at, (name, test))| {
        let (Test::AtLeast(bound) | Test::AtMost(bound) | Test::Above(bound) | Test::Below(bound)) = test else {
            return true;
        };
        let mut others = condition.clone();
        others.0.remove(at);
        let is_reached = |inside: bool| {
            let values = neighbours(bound).into_iter().filter(|value| test.accepts(value) == inside).collect();
            let touches = Test::OneOf(values);
            let mut side = known.iter().map(|seen| &seen.observation).filter(|seen| seen.failed == inside);
            side.any(|seen| others.accepts(&seen.calls) && passes(&seen.calls[0], name, &touches))
        };
        is_reached(true) && is_reached(false)
    })
}

/// A bound, and the values next to it.
fn neighbours(bound: &Measure) -> Vec<Measure> {
    match *bound {
        Measure::Int(bound) => [bound.saturating_sub(1), bound, bound.saturating_add(1)].map(Measure::Int).into(),
        Measure::Float(bound) => {
            // The text doesn't tell an `f32`, whose neighbours are read from their shortest decimals.
            let narrow = [(bound as f32).next_down(), (bound as f32).next_up()];
            let narrow = narrow.into_iter().filter_map(|value| value.to_string().parse().ok());
            [bound.next_down(), bound, bound.next_up()].into_iter().chain(narrow).map(Measure::Float).collect()
        }
        _ => Vec::new(),
    }
}
