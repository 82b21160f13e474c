//! The samples of each stage.

use std::time::Duration;

use morphcheck::results::FailureKind;
use morphcheck_formula::Halt;
use morphcheck_formula::discovery::{Narrowing, Outcome, Purpose, Sample, Size, Study};
use morphcheck_value::Value;

use crate::calls::Calls;
use crate::examination::{BASELINE, Examination};
use crate::guided::rare_calls;
use crate::signature::{Arguments, Signature};

/// Of a form's tiny sizes, so many may go to every guess.
const SMALLEST: usize = 3;
const LAST_SWEPT: usize = 130;
const LONG_SIDES: [usize; 5] = [255, 256, 257, 511, 513];
/// Lists shorter than this are all ends.
const LEAST_LENGTH: usize = 5;
const MOST_ELEMENTS: usize = 4 << 20;

impl Examination<'_> {
    /// How many samples stand for a typical one. One value without sides, such as a number, says little.
    pub fn typical_count(&self) -> usize {
        if self.profile.usual.is_empty() { 5 } else { 1 }
    }

    /// Typical, special and tiny ones. Any start of it covers the guesses evenly.
    pub fn survey(&mut self) -> Result<Vec<Sample>, Halt> {
        let (profile, mut samples) = (self.profile.clone(), Vec::new());
        let (form, count) = (profile.form(), self.runner.plan.rounds * profile.form().contents.len());
        for (turn, content) in form.contents.iter().cycle().take(count).enumerate() {
            for (at, guess) in profile.guesses.iter().enumerate() {
                if guess.is_rare && 2 * turn >= count.max(2 * form.contents.len()) && !profile.favourites.contains(&at)
                {
                    continue;
                }
                if profile.favourites.contains(&at) || turn % if guess.form == form { 3 } else { 6 } == 0 {
                    samples.extend(self.typical(at, self.typical_count())?);
                }
                let size = self.middling();
                if guess.examples.is_empty() && (guess.form == form || turn < 4) {
                    samples.push(self.make(at, &size, content, Purpose::Special)?);
                }
            }
            let Some(tiny) = form.tiny.iter().cycle().nth(turn).filter(|size| profile.allows(size)) else { continue };
            // The very smallest go wrong most often, and in one dtype's code as easily as in another's.
            let is_smallest = turn < form.tiny.len().min(SMALLEST) && tiny.contains(&1);
            for guess in 0..profile.guesses.len() {
                let has_turn = is_smallest || guess == profile.favourites[0] || guess == turn % profile.guesses.len();
                if has_turn && profile.guesses[guess].form == form {
                    samples.push(self.sample(guess, tiny, Purpose::Tiny)?);
                }
            }
        }
        Ok(samples)
    }

    /// Edits of the samples so far with which a guided search reaches further code.
    pub fn rare(&mut self) -> Result<Vec<Sample>, Halt> {
        let (profile, mut found) = (self.profile.clone(), Vec::new());
        let (signature, callee) = (Signature::unnamed(1), self.runner.suite.callees.len() - 1);
        for &guess in &profile.favourites {
            let mut own = Vec::from_iter(self.samples.iter().filter(|it| it.guess == guess).cloned());
            own.sort_by_key(|it| it.x().weight());
            let Some(model) = own.first() else { continue };
            let mut calls = Calls::new(signature.clone(), own.iter().map(|it| vec![Some(it.x().clone())]).collect());
            // An image keeps to its range, which its function may count on. A number or a list has none.
            let is_image = model.size.len() > 1;
            let values = self.runner.plan.narrowing.values.or(is_image.then_some(profile.guesses[guess].range));
            let sides = Some((profile.least.max(profile.allowed.0), profile.allowed.1));
            calls.narrowed = Some((0, Narrowing { values, sides, ..Narrowing::default() }));
            let channels =
                |x: &Value| x.as_array().map(|it| it.shape().get(model.size.len()..).unwrap_or_default().to_vec());
            let call =
                |it: &Arguments| signature.call(callee, it).filter(|it| channels(&it.args[0]) == channels(model.x()));
            for x in rare_calls(&mut self.runner, &calls, call)?.into_iter().flatten().flatten() {
                found.push(Sample { purpose: Purpose::Special, ..model.with(x, &profile) });
            }
        }
        Ok(found)
    }

    /// Each side in turn against a round one, and the small squares.
    pub fn sweep(&mut self) -> Result<Vec<Sample>, Halt> {
        let axes = self.profile.usual.len();
        let least = self.profile.least.max(if axes == 1 { LEAST_LENGTH } else { 1 });
        let (round, mut sizes) = (least.next_multiple_of(16).min(self.profile.allowed.1), Vec::new());
        for side in (least..=least.max(LAST_SWEPT)).chain(LONG_SIDES).filter(|_| axes > 0) {
            let along = |swept| Size::from_iter((0..axes).map(|it| if it == swept { side } else { round }));
            sizes.extend((0..axes).rev().map(along));
            sizes.extend((side <= round + 8).then(|| vec![side; axes]));
        }
        sizes.dedup();
        self.of_favourites(sizes, Purpose::Sweep)
    }

    fn of_favourites(&mut self, mut sizes: Vec<Size>, purpose: Purpose) -> Result<Vec<Sample>, Halt> {
        sizes.retain(|size| self.profile.allows(size));
        let favourites = self.profile.favourites.clone();
        let pairs = sizes.iter().flat_map(|size| favourites.iter().map(move |&guess| (guess, size)));
        pairs.map(|(guess, size)| self.sample(guess, size, purpose)).collect()
    }

    /// Runs the candidates on the user's examples, whole, or else on ever larger inputs. Returns the size that would not
    /// have fitted into the time.
    pub fn run_large(&mut self, candidates: &[usize]) -> Result<Option<Size>, Halt> {
        let (profile, mut whole) = (self.profile.clone(), Vec::new());
        for (at, guess) in profile.guesses.iter().enumerate() {
            for example in &guess.examples {
                whole.push(self.sample(at, &profile.usual, Purpose::Large)?.with(example.clone(), &profile));
            }
        }
        if !whole.is_empty() {
            return self.run_within_the_stage(candidates, whole).map(|()| None);
        }
        let (mut pace, count) = (Duration::ZERO, |size: &Size| size.iter().product::<usize>());
        let sizes =
            profile.form().large.iter().map(|size| Size::from_iter(size.iter().map(|&it| it.max(profile.least))));
        for size in sizes.filter(|size| profile.allows(size) && count(size) <= MOST_ELEMENTS) {
            let left = self.runner.deadline.left();
            if pace.mul_f64(0.75 * count(&size) as f64) >= left {
                self.runner.note_cut();
                return Ok(Some(size));
            }
            let samples = self.of_favourites(vec![size.clone()], Purpose::Large)?;
            self.run_within_the_stage(candidates, samples)?;
            pace = (left - self.runner.deadline.left()) / count(&size) as u32;
        }
        Ok(None)
    }

    /// A large input may rightly take long, so a call gets all the time that is left.
    fn run_within_the_stage(&mut self, candidates: &[usize], samples: Vec<Sample>) -> Result<(), Halt> {
        let first = self.table[BASELINE].len();
        self.runner.limit_calls_to(self.runner.deadline.left().max(self.runner.plan.budget / 25));
        self.run(candidates, samples)?;
        let timed_out =
            |(_, it): &(_, Outcome)| matches!(it, Outcome::Raised(fault) if fault.kind == FailureKind::Timeout);
        if self.table[BASELINE][first..].iter().any(timed_out) {
            self.runner.note_cut();
        }
        Ok(())
    }
}
