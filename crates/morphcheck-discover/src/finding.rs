//! From a failure to a finding: confirm it in a fresh worker, and shrink its input without losing its cause.

use morphcheck::explain::{Observation, Split, in_common};
use morphcheck::results::FailureKind;
use morphcheck::shrink::{Edits, Shrink, Stage, within};
use morphcheck_formula::discovery::{Bounds, Gap, Outcome, Sample, SampleTest, Study, Violation, When};
use morphcheck_formula::{Call, Halt, Input, Judgement, Ruling, Tolerance};
use morphcheck_report::{Failure, Finding, Level, Named};
use morphcheck_run::explain::call_features;
use morphcheck_run::shrink::Shrinker;
use morphcheck_run::{Investigation, Investigator, Origin, RawFailure, Symptom, describe, flakiness};
use morphcheck_suite::catalog::entries::Role;
use morphcheck_value::{Value, shape_text};

use crate::examination::{BASELINE, Examination};
use crate::reproduction::{Import, reproduction};
use crate::runner::what_it_did;

const SHRINK_STEPS: usize = 1500;
const VARYING_TRIES: usize = 40;
/// A larger input is replaced by a pattern that one line can make.
const MOST_WRITTEN_OUT: usize = 5000;
/// The shares of its long sides that such a pattern keeps, step by step.
const KEPT_SHARES: [f64; 7] = [1.0, 0.5, 0.5, 0.5, 0.75, 0.88, 0.94];

/// What an input has to show to stand for a failure.
pub enum Shows {
    Unexcused,
    /// Two answers to one call.
    Varies,
    /// At this site.
    Raises(FailureKind, String),
    Cause(Box<SampleTest>),
}

pub struct Unconfirmed {
    pub level: Level,
    /// The one that the sample breaks.
    pub candidate: usize,
    pub relations: Vec<&'static str>,
    pub shows: Shows,
    pub sample: Sample,
    /// Others that showed it. What depends on the state of memory may need several before it shows again.
    pub spares: Vec<Sample>,
    pub when: When,
    pub split: Option<Split>,
    /// Where no cause is known: the samples that had it or held. What they have in common takes the place of `when`.
    pub observations: Vec<Observation>,
}

pub enum Conclusion {
    Found(Box<Finding>),
    /// A second look excused it.
    Excused,
    /// It didn't show again.
    Dropped,
    /// It comes from answers that vary, on this input.
    Random(Sample),
}

/// A sample that shows a failure, and a line of NumPy for its `x` if that is too large to write out.
struct Shown {
    sample: Sample,
    ruling: Ruling,
    recipe: Option<String>,
}

pub fn is_excused(exam: &mut Examination, candidate: usize, sample: &Sample, gap: Gap) -> Result<bool, Halt> {
    let (own, vocabulary) = (&exam.candidates[candidate], exam.runner.suite.vocabulary);
    if own.role == Role::Required {
        return (exam.profile.form().is_tie)(exam, sample);
    }
    let violation = Violation { sample, gap, view: own.view().map(|view| view.name.as_str()) };
    for excuse in own.rules().excuses.iter().flat_map(|name| vocabulary.excuses(name)) {
        if (excuse.applies)(exam, &violation)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn observation(exam: &Examination, sample: &Sample, failed: bool) -> Observation {
    let suite = &exam.runner.suite;
    let call = Call { callee: suite.callees.len() - 1, args: vec![sample.x().clone()], ..Call::default() };
    let investigator = Investigator::new(suite, exam.runner.plan.subjects);
    Observation { calls: vec![call_features(&investigator, &suite.group_of(BASELINE).cases, &call)], failed }
}

/// An input's edits, within what it admits. An example may lie outside of that from the start.
struct Admitted(Box<dyn Input>);

impl Shrink<Value> for Admitted {
    fn edits<'a>(&'a self, x: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let is_outside = !self.0.admits(x, &[]);
        within(self.0.edits(x, stage), move |new| {
            (new != *x && (is_outside || self.0.admits(&new, &[]))).then_some(new)
        })
    }
}

impl Unconfirmed {
    pub fn new(exam: &Examination, candidate: usize, level: Level, shows: Shows, sample: Sample, when: When) -> Self {
        let relations = vec![exam.candidates[candidate].name()];
        Self {
            level,
            candidate,
            relations,
            shows,
            sample,
            spares: Vec::new(),
            when,
            split: None,
            observations: Vec::new(),
        }
    }

    pub fn add_relation(&mut self, name: &'static str) {
        if !self.relations.contains(&name) {
            self.relations.push(name);
        }
    }

    fn shown_by(&self, exam: &mut Examination, x: &Value) -> Result<Option<Shown>, Halt> {
        let sample = self.sample.with(x.clone(), &exam.profile);
        let (ruling, outcome) = exam.rule(self.candidate, &sample)?;
        let shows = match (&self.shows, &outcome) {
            (Shows::Raises(kind, site), Outcome::Raised(fault)) if (*kind, site) == (fault.kind, &fault.site) => {
                self.relations.is_empty() || exam.result(&sample, x.clone())?.is_some()
            }
            (Shows::Unexcused, Outcome::Broken(gap)) => !is_excused(exam, self.candidate, &sample, *gap)?,
            (Shows::Varies, Outcome::Broken(_)) => true,
            (Shows::Cause(is_cause_of), _) => outcome.clearly_fails() && is_cause_of(exam, &sample)?,
            _ => false,
        };
        Ok(shows.then_some(Shown { sample, ruling, recipe: None }))
    }

    /// The smallest pattern that shows it, of the first rule that has one.
    fn patterned(&self, exam: &mut Examination) -> Result<Option<Shown>, Halt> {
        let (guess, x) = (exam.profile.guesses[self.sample.guess].clone(), self.sample.x());
        let Some(mut shape) = x.as_array().map(|array| array.shape().to_vec()) else { return Ok(None) };
        let mut best = None;
        for rule in 0.. {
            for kept in KEPT_SHARES {
                let mut smaller = shape.clone();
                let long = smaller.iter_mut().take(self.sample.size.len()).filter(|length| **length > 64);
                long.for_each(|length| *length = (*length as f64 * kept) as usize);
                let pattern = (guess.form.patterned)(&guess, x, &smaller, rule).filter(|_| !exam.runner.is_late());
                let Some((pattern, recipe)) = pattern else { return Ok(best) };
                match self.shown_by(exam, &pattern)? {
                    Some(shown) => (best, shape) = (Some(Shown { recipe: Some(recipe), ..shown }), smaller),
                    None if best.is_none() => break,
                    None => {}
                }
            }
            if best.is_some() {
                break;
            }
        }
        Ok(best)
    }

    fn smallest(&self, exam: &mut Examination, mut best: Shown) -> Result<Shown, Halt> {
        let is_large = |it: &Shown| it.sample.x().weight() > MOST_WRITTEN_OUT;
        if is_large(&best) {
            best = self.patterned(exam)?.unwrap_or(best);
        }
        let (x, profile) = (best.sample.x(), &exam.profile);
        let least = if matches!(self.shows, Shows::Raises(..)) { 1 } else { profile.least }.max(profile.allowed.0);
        let lengths = x.as_array().map_or(&best.sample.size[..], |array| array.shape());
        let bounds = Bounds { sides: lengths.iter().map(|&it| (least.min(it), it)).collect(), least, content: None };
        let is_slow = matches!(self.shows, Shows::Raises(kind, _) if kind.is_slow());
        let input = exam.runner.plan.input(&profile.guesses[best.sample.guess], &bounds).ok();
        let Some(input) = input.filter(|_| !(is_slow || (is_large(&best) && best.recipe.is_some()))) else {
            return Ok(best);
        };
        // A result that varies by chance should be seen to vary often.
        let tries = if matches!(self.shows, Shows::Varies) { 3 } else { 1 };
        let shrinker = Shrinker { steps: SHRINK_STEPS, slow_failures: 1, deadline: exam.runner.deadline };
        let test = |x: &Value| {
            let all = (0..tries).map(|_| self.shown_by(exam, x)).collect::<Result<Option<Vec<_>>, _>>()?;
            Ok(all.and_then(|mut all| all.pop()))
        };
        let (smaller, ending) = shrinker.shrink(&Admitted(input), x.clone(), test, |_| false);
        if shrinker.deadline.is_past() {
            exam.runner.note_cut();
        }
        ending.map(|()| smaller.map_or(best, |(_, shown)| shown))
    }

    /// What the failures have in common, which must be true of the one that is shown too.
    fn common_condition(&self, exam: &Examination, smallest: &Sample) -> (String, Split) {
        let (mut common, shown) = (in_common(&self.observations), observation(exam, smallest, true));
        if !common.condition.accepts(&shown.calls) {
            common = in_common(&[&self.observations[..], &[shown]].concat());
        }
        let mut words = Vec::from_iter(exam.candidates[self.candidate].view().map(|view| view.when.clone()));
        words.extend((!common.condition.0.is_empty()).then(|| common.condition.to_string()));
        (if words.is_empty() { self.when.to_string() } else { words.join(" and ") }, common.split)
    }

    /// With a large input, the size at which it fails, and the largest within that which was seen to hold.
    fn condition(&self, exam: &Examination, smallest: &Sample) -> String {
        let (When::Large, size) = (&self.when, &smallest.size) else { return self.when.to_string() };
        let is_within = |other: &Sample| other.size != *size && other.size.iter().zip(size).all(|(a, b)| a <= b);
        let seen = exam.seen(self.candidate).into_iter();
        let held = seen.filter(|(it, outcome)| it.guess == smallest.guess && outcome.holds() && is_within(it));
        let held = held.map(|(it, _)| it).max_by_key(|it| it.x().weight());
        let limit = held.map(|it| format!(", and holds at {}", size_text(&it.size))).unwrap_or_default();
        format!("{}: it fails at {}{limit}", self.when, size_text(size))
    }

    /// As `check` describes a failure, with the catalog's wording and no index, since no other run could find the case by one.
    fn describe(&self, exam: &Examination, first: &Ruling, Shown { sample, ruling, .. }: &Shown) -> Option<Failure> {
        let raw = |sample: &Sample, ruling: &Ruling| {
            let (case, symptom) = (sample.case.clone(), Symptom::of(ruling)?);
            Some(RawFailure::new(self.candidate, symptom, Origin::Index(0), case, ruling.clone()))
        };
        let found = Investigation { smallest: raw(sample, ruling)?, ..Investigation::new(raw(&self.sample, first)?) };
        let mut failure = describe::failure(&exam.runner.suite, exam.runner.plan.subjects, &found);
        let (rules, shape) = (exam.candidates[self.candidate].rules(), self.sample.x().as_array().map(|it| it.shape()));
        let shape = shape.filter(|_| sample.size != self.sample.size);
        failure.origin = shape.map(|it| format!("shrunk from shape {}", shape_text(it))).unwrap_or_default();
        failure.relations = self.relations.iter().map(|&name| name.into()).collect();
        failure.formula = rules.shown_as.clone().or(failure.formula).filter(|_| !self.relations.is_empty());
        (failure.when, failure.confirmation) = if self.observations.is_empty() {
            (Some(self.condition(exam, sample)), self.split)
        } else {
            let (when, split) = self.common_condition(exam, sample);
            (Some(when), Some(split))
        };
        if let Judgement::Faulted(_, fault) = &ruling.judgement {
            return Some(Failure { message: format!("it {}", what_it_did(fault)), shown: Vec::new(), ..failure });
        }
        failure.message = rules.message.clone().unwrap_or(failure.message);
        failure.shown.iter_mut().zip(&rules.sides).for_each(|(side, name)| side.name = name.clone());
        if !rules.results.is_empty() {
            let results = rules.results.iter().zip(&ruling.exchanges).rev();
            let named = results
                .filter_map(|(name, it)| Some(Named { name: name.clone(), value: describe::result(&it.reply).ok()? }));
            failure.shown = named.collect();
            (failure.sides, failure.comparison, failure.original) = (failure.shown.len(), None, None);
        }
        Some(failure)
    }
}

pub fn size_text(size: &[usize]) -> String {
    Vec::from_iter(size.iter().map(usize::to_string)).join("x")
}

/// The argument, among the first few of a ruling's that aren't views, that gets different answers when it is given again.
fn flaky_argument(exam: &mut Examination, ruling: &Ruling) -> Result<Option<Value>, Halt> {
    let mut exchanges = Vec::from_iter(ruling.exchanges.iter().take(3).cloned());
    exchanges.retain(|it| it.reply.fault().is_none() && !it.call.args[0].has_array(&|it| it.layout.name().is_some()));
    let rounds = if exchanges.iter().any(|it| it.call.args[0].weight() > MOST_WRITTEN_OUT) { 1 } else { 6 };
    let tolerance = Tolerance { rel: 1e-4, ..Tolerance::default() };
    Ok(flakiness::repeat(exam.runner.caller(), &exchanges, &tolerance, rounds)?.map(|it| it.first.call.args[0].clone()))
}

/// Makes the first sample that shows it again the failure's own.
fn confirm(exam: &mut Examination, failure: &mut Unconfirmed) -> Result<Option<Shown>, Halt> {
    let samples = Vec::from_iter([&failure.sample].into_iter().chain(&failure.spares).cloned());
    let tries = if matches!(failure.shows, Shows::Varies) { VARYING_TRIES } else { samples.len() };
    for sample in samples.iter().cycle().take(tries) {
        failure.sample = sample.clone();
        if let Some(shown) = failure.shown_by(exam, sample.x())? {
            return Ok(Some(shown));
        }
    }
    Ok(None)
}

pub fn conclude(exam: &mut Examination, failure: &mut Unconfirmed, import: &Import) -> Result<Conclusion, Halt> {
    exam.runner.refresh()?;
    let varies = matches!(failure.shows, Shows::Varies);
    let Some(first) = confirm(exam, failure)? else {
        let is_excused = !varies && exam.outcome(failure.candidate, &failure.sample)?.gap().is_some();
        return Ok(if is_excused { Conclusion::Excused } else { Conclusion::Dropped });
    };
    if !varies && let Some(x) = flaky_argument(exam, &first.ruling)? {
        return Ok(Conclusion::Random(failure.sample.with(x, &exam.profile)));
    }
    let (ruling, smallest) = (first.ruling.clone(), failure.smallest(exam, first)?);
    let Some(described) = failure.describe(exam, &ruling, &smallest) else { return Ok(Conclusion::Dropped) };
    let x = smallest.recipe.unwrap_or_else(|| format!("{:+}", smallest.sample.x().plain()));
    let reproduction = reproduction(exam, failure.candidate, smallest.sample.guess, &x, &smallest.ruling, import)?;
    Ok(Conclusion::Found(Box::new(Finding::new(failure.level, described, reproduction))))
}
