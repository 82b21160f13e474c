//! Learns what a function takes, by giving it one thing after another.

use std::sync::Arc;

use morphcheck_formula::discovery::{Answers, Form, Guess, Profile, Size};
use morphcheck_formula::{Answer, Call, Halt};
use morphcheck_value::{Value, magnitude};

use crate::runner::{Runner, what_it_did};

const SIZES: [[usize; 2]; 5] = [[16, 24], [32, 32], [64, 64], [8, 8], [3, 3]];
const SIDES: [usize; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 24, 32];
/// One value of a form without sides, such as one number, says little of its range.
const SIDELESS_TRIES: usize = 12;
/// Ordinary results differ in size by less than this factor. Those under the least size may be mere residue.
const MOST_SPREAD: f64 = 1e4;
const LEAST_MAGNITUDE: f64 = 1e-3;

pub enum Learnt {
    Profile(Profile),
    /// With what came of the first input that it refused.
    Nothing(String),
}

/// An argument and its result.
type Answered = (Value, Value);

/// A form, whether it goes as nested lists, and a size.
#[derive(Clone)]
struct Way {
    form: &'static Form,
    as_lists: bool,
    size: Size,
}

struct Learner<'a, 'b> {
    runner: &'b mut Runner<'a>,
    /// The first complaint about an input that reached the function says more than one about any that didn't.
    complaint: Option<(bool, String)>,
    /// Whether the last input never reached it, as where the values don't fit a C function's element type.
    was_unfit: bool,
    /// The guesses that brought the function down. That is no way to refuse them.
    crashed: Vec<Guess>,
}

fn are_finite(answers: &Answers) -> bool {
    answers.iter().flat_map(|(_, result)| result.all_numbers()).all(f64::is_finite)
}

/// The largest, unless that dwarfs the rest, as a stand-in for infinity does. It would pass any error off as rounding.
fn typical_magnitude(answers: &Answers) -> f64 {
    let mut sizes = Vec::from_iter(answers.iter().map(|(_, result)| magnitude(&result.all_numbers())));
    sizes.sort_by(f64::total_cmp);
    let least = sizes.iter().copied().find(|&size| size > LEAST_MAGNITUDE).unwrap_or(LEAST_MAGNITUDE);
    sizes.into_iter().rfind(|&size| size <= MOST_SPREAD * least).unwrap_or(0.0)
}

/// How many levels of lists an annotation asks for.
fn nesting(annotation: &str) -> Option<usize> {
    let levels = ["list", "sequence", "iterable", "tuple"].iter().map(|word| annotation.matches(word).count()).sum();
    let is_told = !annotation.contains("array") && (levels > 0 || ["int", "float"].contains(&annotation));
    is_told.then_some(usize::min(levels, 3))
}

pub fn learn(runner: &mut Runner) -> Result<Learnt, Halt> {
    runner.refresh()?;
    runner.limit_calls_to(runner.plan.budget / 2);
    runner.begin("learning what it takes", 0.3);
    let mut learner = Learner { runner, complaint: None, was_unfit: false, crashed: Vec::new() };
    Ok(match (learner.profile()?, learner.complaint) {
        (Some(profile), _) => Learnt::Profile(profile),
        (None, Some((_, complaint))) => Learnt::Nothing(complaint),
        (None, None) => Learnt::Nothing("the flags leave no input to try".into()),
    })
}

impl Learner<'_, '_> {
    fn way(&self, form: &'static Form, as_lists: bool, size: [usize; 2]) -> Way {
        let ((low, high), sides) = (self.runner.plan.narrowing.sides.unwrap_or((1, usize::MAX)), form.sides.len());
        Way { form, as_lists, size: (0..sides).map(|axis| size[(axis + sides) % 2].clamp(low, high)).collect() }
    }

    /// Those of so many fresh values that it answers, with its results.
    fn answers(
        &mut self,
        guess: &Guess,
        way: &Way,
        content: &'static str,
        count: usize,
    ) -> Result<Vec<Answered>, Halt> {
        let Some(callee) = self.runner.plan.entrances.callee(way.as_lists) else { return Ok(Vec::new()) };
        let mut answers = Vec::new();
        for _ in 0..count {
            let x = self.runner.plan.value(guess, &way.size, 1, content, self.runner.rng())?;
            let call = Arc::new(Call { callee, args: vec![x.clone()], ..Call::default() });
            let answer = self.runner.caller().call(&[call])?.remove(0).answer;
            self.was_unfit = matches!(answer, Answer::Declined(_));
            if matches!(&answer, Answer::Failed(fault) if fault.kind.is_crash()) {
                self.crashed.push(guess.clone());
            }
            let was_reached = matches!(answer, Answer::Returned(_) | Answer::Failed(_));
            let complaint = match answer {
                Answer::Returned(Value::None) => "returned None".into(),
                Answer::Returned(result) => {
                    answers.push((x, result));
                    continue;
                }
                Answer::Failed(fault) => what_it_did(&fault).into(),
                Answer::Declined(words) | Answer::Inapplicable(words) | Answer::Misused(words) => words,
            };
            if self.complaint.as_ref().is_none_or(|earlier| was_reached && !earlier.0) {
                let dtype = x.array().map(|_| format!(" of {}", guess.dtype)).unwrap_or_default();
                self.complaint = Some((was_reached, format!("given {}{dtype}, it {complaint}", guess.form.plural)));
            }
            if self.runner.is_late() {
                break;
            }
        }
        Ok(answers)
    }

    /// The first of these that it answers, and with finite numbers if it does so for any.
    fn first_taken(&mut self, guesses: Vec<Guess>, way: &Way) -> Result<Option<Guess>, Halt> {
        let (count, mut fallback) = (if way.size.is_empty() { SIDELESS_TRIES } else { 1 }, None);
        for guess in guesses {
            let mut answers = self.answers(&guess, way, guess.contents[0], count)?;
            // A function of masks may need some background.
            if let (false, true, Some(sparser)) = (are_finite(&answers), guess.is_whole, guess.contents.get(1)) {
                answers = self.answers(&guess, way, sparser, count)?;
            }
            if answers.len() == count && are_finite(&answers) {
                return Ok(Some(guess));
            }
            fallback = fallback.or((answers.len() == count).then_some(guess));
            // A narrower range would only be converted to the dtype that it really takes.
            if (self.was_unfit && way.size.len() > 1) || self.runner.is_late() {
                break;
            }
        }
        Ok(fallback)
    }

    /// With `is_thorough`, narrower ranges are tried where the widest is refused.
    fn taken(&mut self, way: &Way, is_thorough: bool) -> Result<Vec<Guess>, Halt> {
        let plan = self.runner.plan;
        let lists = match plan.examples {
            [] => (way.form.guesses)(way.form, &plan.narrowing, way.as_lists),
            examples => examples.iter().filter(|it| it.form == way.form).map(|it| vec![it.clone()]).collect(),
        };
        let mut found: Vec<Guess> = Vec::new();
        for mut guesses in lists {
            guesses.truncate(if is_thorough { usize::MAX } else { 1 });
            guesses.retain(|it| !it.examples.is_empty() || found.iter().all(|other| other.channels == it.channels));
            if found.is_empty() || !self.runner.is_late() {
                found.extend(self.first_taken(guesses, way)?);
            }
        }
        Ok(found)
    }

    /// The forms to try, in order, each with whether it goes as lists.
    fn forms(&self, annotation: &str) -> Vec<(&'static Form, bool)> {
        let plan = self.runner.plan;
        let wanted = plan.narrowing.form.or(plan.examples.first().map(|guess| guess.form));
        let mut forms = plan.catalog.vocabulary.forms();
        forms.retain(|&form| wanted.is_none_or(|wanted| wanted == form));
        let hinted = forms.iter().copied().find(|form| form.nesting.is_some() && form.nesting == nesting(annotation));
        forms.retain(|form| !(form.is_commonplace && plan.is_in_module && wanted.is_none()));
        let mut all = Vec::from_iter(forms.into_iter().flat_map(|form| [(form, false), (form, true)]));
        all.sort_by_key(|&(form, as_lists)| (form.sides.is_empty(), as_lists));
        hinted.map(|form| (form, !form.sides.is_empty())).into_iter().chain(all).collect()
    }

    fn first_way(&mut self, forms: &[(&'static Form, bool)]) -> Result<Option<Way>, Halt> {
        for (size, is_thorough) in [(SIZES[0], false)].into_iter().chain(SIZES.map(|size| (size, size == SIZES[0]))) {
            for &(form, as_lists) in forms {
                if self.runner.is_late() {
                    return Ok(None);
                }
                // A function of numbers may take arrays by accident, and one of positive numbers must not lose to that.
                let way = self.way(form, as_lists, size);
                if !self.taken(&way, is_thorough || form.sides.len() < 2)?.is_empty() {
                    return Ok(Some(way));
                }
            }
        }
        Ok(None)
    }

    /// Whether it takes lists only by making arrays of them. It then answers a tuple with an array; or it changes an
    /// array and yet takes a tuple, which code for lists couldn't change.
    fn works_on_arrays(&mut self, x: &Value) -> Result<bool, Halt> {
        let (Some(callee), Ok(items)) = (self.runner.plan.entrances.arrays, x.to_lists().items()) else {
            return Ok(false);
        };
        let call = |x: Value| Arc::new(Call { callee, args: vec![x], inspected: true, ..Call::default() });
        let replies = self.runner.caller().call(&[call(Value::Tuple(items.into())), call(x.clone())])?;
        let [of_tuple, of_array] = &replies[..] else { return Ok(false) };
        let after = of_array.args_after.iter().flatten().next();
        let is_changed = after.is_some_and(|after| after.all_numbers() != x.all_numbers());
        Ok(of_tuple.result().is_some_and(|result| is_changed || result.as_array().is_some()))
    }

    /// The way with lists that the function was written for, if its answer to an array shows one.
    fn meant(&mut self, way: &Way, forms: &[(&'static Form, bool)]) -> Result<Option<Way>, Halt> {
        let Some(guess) = self.taken(way, true)?.into_iter().next() else { return Ok(None) };
        let answer = self.answers(&guess, way, guess.contents[0], 1)?.pop();
        let Some((x, result)) = answer else { return Ok(None) };
        let name = (way.form.meant)(&x, &result);
        let Some(&(form, _)) = forms.iter().find(|(form, _)| Some(form.names[0]) == name) else { return Ok(None) };
        if form == way.form && self.works_on_arrays(&x)? {
            return Ok(None);
        }
        let lists = Way { form, as_lists: true, size: way.size[way.size.len() - form.sides.len()..].into() };
        Ok((!self.taken(&lists, true)?.is_empty()).then_some(lists))
    }

    /// All that it takes: in this form, with negative values too, and in related forms.
    fn guesses(&mut self, way: &Way) -> Result<Vec<Guess>, Halt> {
        let (plan, mut guesses) = (self.runner.plan, self.taken(way, true)?);
        for is_whole in [false, true] {
            let mut alike = guesses.iter().filter(|it| it.is_whole == is_whole);
            let Some(wider) = alike.find_map(|it| Some(Guess { range: it.wider?, ..it.clone() })) else { continue };
            let answers = self.answers(&wider, way, wider.contents[0], 2)?;
            guesses.extend((answers.len() == 2 && are_finite(&answers)).then_some(wider));
        }
        for form in plan.catalog.vocabulary.forms() {
            let is_related =
                form != way.form && form.traits.first().is_some_and(|it| way.form.traits.first() == Some(it));
            if is_related && plan.narrowing.form.is_none() && !way.as_lists && !self.runner.is_late() {
                let taken = self.taken(&Way { form, ..way.clone() }, false)?;
                guesses.extend(taken.into_iter().take(if plan.examples.is_empty() { 2 } else { usize::MAX }));
            }
        }
        Ok(guesses)
    }

    /// Finds a content that its answers vary with, and returns those answers, or else the first.
    fn find_telling(&mut self, guess: &mut Guess, way: &Way) -> Result<Vec<Answered>, Halt> {
        let mut chosen = None;
        for &content in guess.contents {
            let answers = self.answers(guess, way, content, 4)?;
            let results = Vec::from_iter(answers.iter().map(|(_, result)| result));
            let distinct =
                (0..results.len()).filter(|&at| !results[at].is_uniform() && !results[..at].contains(&results[at]));
            if distinct.count() >= 2 + usize::from(results.iter().all(|it| it.weight() > 2)) {
                (guess.telling, chosen) = (Some(content), Some(answers));
                break;
            }
            chosen.get_or_insert(answers);
            if self.runner.is_late() {
                break;
            }
        }
        let answers = chosen.unwrap_or_default();
        guess.typical = typical_magnitude(&answers);
        Ok(answers)
    }

    /// The least side of a square that it takes.
    fn least(&mut self, guess: &Guess, usual: &Way) -> Result<usize, Halt> {
        let (plan, shortest) = (self.runner.plan, usual.size.iter().copied().min().unwrap_or(1));
        // A function that hangs on a tiny input must not use up the time in which that would be found.
        self.runner.limit_calls_to((plan.budget / 20).max(5 * self.runner.slowest()).min(plan.budget / 2));
        let lowest = plan.narrowing.sides.map_or(1, |it| it.0);
        for side in SIDES.into_iter().filter(|side| (lowest..shortest).contains(side)) {
            let way = self.way(usual.form, usual.as_lists, [side, side]);
            if !self.answers(guess, &way, guess.content(), 2)?.is_empty() {
                return Ok(side);
            }
        }
        Ok(shortest)
    }

    fn profile(&mut self) -> Result<Option<Profile>, Halt> {
        let (plan, annotation) = (self.runner.plan, self.runner.plan.annotation.to_lowercase());
        let forms = self.forms(&annotation);
        let Some(mut way) = self.first_way(&forms)? else { return Ok(None) };
        if !way.as_lists && !annotation.contains("array") && plan.examples.is_empty() {
            way = self.meant(&way, &forms)?.unwrap_or(way);
        }
        self.crashed.clear();
        let mut guesses = self.guesses(&way)?;
        let is_untaken = |own: &Guess| own.form == way.form && guesses.iter().all(|it| it.dtype != own.dtype);
        let crashed = self.crashed.iter().find(|it| is_untaken(it)).cloned();
        let answers = guesses.iter_mut().map(|guess| self.find_telling(guess, &way)).collect::<Result<Vec<_>, _>>()?;
        let telling = guesses.iter().position(|it| it.telling.is_some() && it.form == way.form).unwrap_or(0);
        let Some(answers) = answers.get(telling).filter(|it| !it.is_empty()) else { return Ok(None) };
        let mut traits = way.form.traits.to_vec();
        traits.extend(way.as_lists.then_some("as_lists"));
        traits.extend(plan.traits);
        traits.extend(plan.is_untyped.then_some("untyped"));
        let mut profile = Profile {
            least: self.least(&guesses[telling], &way)?,
            guesses,
            favourites: vec![0],
            takes_lists: way.as_lists,
            usual: way.size,
            allowed: plan.narrowing.sides.unwrap_or((1, usize::MAX)),
            traits: traits.into_iter().collect(),
            part: None,
            takes: way.form.plural.into(),
            returns: answers[0].1.kind().into(),
        };
        if let Err(complaint) = (way.form.conclude)(&mut profile, answers) {
            self.complaint = Some((true, complaint.into()));
            return Ok(None);
        }
        profile.guesses.extend(crashed.map(|guess| Guess { is_main: false, is_rare: true, ..guess }));
        Ok(Some(profile))
    }
}
