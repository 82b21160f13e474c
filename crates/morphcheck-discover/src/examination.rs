//! One function's suite in memory, the samples that it has had, and what each candidate made of them.

use std::sync::Arc;

use morphcheck::random::Rng;
use morphcheck_formula::discovery::{Bounds, Compared, Outcome, Profile, Purpose, Sample, Size, Study};
use morphcheck_formula::{Halt, Input, Judgement, Problem, Ruling, Source, Values};
use morphcheck_suite::catalog::entries::Role;
use morphcheck_suite::{Relation, one_line};
use morphcheck_value::Value;

use crate::candidates::{Candidate, candidates};
use crate::plan::{self, parse_input};
use crate::runner::Runner;

/// The baseline comes first among the candidates.
pub const BASELINE: usize = 0;

pub struct Examination<'a> {
    pub runner: Runner<'a>,
    pub profile: Profile,
    /// Each is the suite's relation with the same index.
    pub candidates: Vec<Candidate>,
    pub samples: Vec<Sample>,
    /// By candidate: a sample's index, and what came of it.
    pub table: Vec<Vec<(usize, Outcome)>>,
    /// Guesses whose arithmetic wraps around, which would break every other candidate too.
    pub spoilt: Vec<usize>,
}

fn outcome(ruling: &Ruling, candidate: &Candidate, profile: &Profile, sample: &Sample) -> Outcome {
    match &ruling.judgement {
        Judgement::Held(margin) => {
            let are_uniform = || ruling.exchanges.iter().all(|it| it.reply.result().is_some_and(Value::is_uniform));
            let is_blank = !candidate.rules().flat && are_uniform();
            Outcome::Held { margin: *margin, is_blank }
        }
        Judgement::Violated(evidence) => {
            let is_flat = || ruling.exchanges.iter().all(|it| it.call.args.first().is_some_and(Value::is_uniform));
            let is_flat = candidate.compared == Compared::Results && is_flat();
            (profile.form().weigh)(evidence, if is_flat { Compared::Flat } else { candidate.compared }, profile, sample)
        }
        Judgement::Faulted(_, fault) => Outcome::Raised(Arc::new(*fault.clone())),
        _ => Outcome::Silent,
    }
}

impl<'a> Examination<'a> {
    pub fn new(mut runner: Runner<'a>, profile: Profile) -> Result<Self, Problem> {
        let plan = runner.plan;
        let candidates = candidates(plan.catalog, &profile.traits, plan.required)?;
        // The samples are made here, so these two inputs only name and describe them.
        let unused = || -> Box<dyn Input> { Box::new(Values(vec![Value::None])) };
        let usual = Bounds { sides: profile.usual.iter().map(|&it| (it, it)).collect(), least: 1, content: None };
        let mut inputs = vec![("x", plan.input(&profile.guesses[0], &usual).unwrap_or_else(|_| unused()))];
        for (name, input) in &plan.catalog.input {
            if name != "x" && candidates.iter().any(|it| it.instance.mentions(name)) {
                let own = || parse_input(plan.catalog, input.default.clone(), &plan.file.folder);
                inputs.push((name, if input.modelled_on.is_some() { unused() } else { own()? }));
            }
        }
        runner.suite = plan.suite(plan.entrances.callee(profile.takes_lists).unwrap_or(0), inputs);
        let (samples, table, spoilt) = Default::default();
        let mut examination = Self { runner, profile, candidates: Vec::new(), samples, table, spoilt };
        candidates.into_iter().try_for_each(|candidate| examination.add(candidate).map(drop))?;
        Ok(examination)
    }

    fn add(&mut self, candidate: Candidate) -> Result<usize, Problem> {
        let (suite, instance) = (&mut self.runner.suite, &candidate.instance);
        let part = self.profile.part.as_ref().filter(|_| !candidate.is_essential());
        let f = Source::borrowed(&part.map_or("f".into(), |part| format!("f(x){part}")), &(0..0));
        let names = Vec::from_iter(suite.inputs.iter().map(|input| input.name.as_str()));
        let formula = self.runner.plan.catalog.compile(instance, &names, &suite.callees, &[("f".into(), f)])?;
        let index = suite.add(Relation::new(instance.name, one_line(&instance.holds), formula))?;
        self.candidates.push(candidate);
        self.table.push(Vec::new());
        Ok(index)
    }

    pub fn find(&self, is_wanted: impl Fn(&Candidate) -> bool) -> Vec<usize> {
        (0..self.candidates.len()).filter(|&at| is_wanted(&self.candidates[at])).collect()
    }

    /// The favourite guesses that aren't spoilt, unless all are.
    pub fn sound_favourites(&self) -> Vec<usize> {
        let sound = Vec::from_iter(self.profile.favourites.iter().copied().filter(|it| !self.spoilt.contains(it)));
        if sound.is_empty() { self.profile.favourites.clone() } else { sound }
    }

    /// The samples on which a candidate is broken.
    pub fn broken(&self, candidate: usize) -> impl Iterator<Item = &Sample> {
        self.seen(candidate).into_iter().filter(|(_, outcome)| outcome.gap().is_some()).map(|(sample, _)| sample)
    }

    /// What the baseline made of this one of the table's samples.
    pub fn baseline_on(&self, sample: &Sample) -> Option<&Outcome> {
        let index = self.samples.element_offset(sample)?;
        let row = self.table[BASELINE].binary_search_by_key(&index, |(at, _)| *at).ok()?;
        Some(&self.table[BASELINE][row].1)
    }

    pub fn make(
        &mut self,
        guess: usize,
        size: &[usize],
        content: &'static str,
        purpose: Purpose,
    ) -> Result<Sample, Halt> {
        let (plan, own, least) = (self.runner.plan, &self.profile.guesses[guess], self.profile.least);
        let mut rng = self.runner.rng();
        let mut case = vec![plan.value(own, size, least, content, rng.fork())?];
        for named in &self.runner.suite.inputs[1..] {
            case.push(match plan.catalog.input[&named.name].modelled_on {
                Some(_) => (own.form.modelled)(own, &case[0], least),
                None => plan::sample(&*named.input, rng.fork())?,
            });
        }
        Ok(Sample { guess, purpose, content, size: own.form.size_of(&case[0]), case })
    }

    /// Every third is the size that it is known to take, in case it takes few.
    pub fn middling(&mut self) -> Size {
        let (mut rng, Profile { usual, least, allowed, .. }) = (self.runner.rng(), &self.profile);
        let low = (*least).max(1 + 4 * usual.len());
        let size = usual.iter().map(|_| rng.usize(low..low + 20).clamp(allowed.0, allowed.1)).collect();
        if rng.u8(..3) == 0 { usual.clone() } else { size }
    }

    pub fn rule(&mut self, candidate: usize, sample: &Sample) -> Result<(Ruling, Outcome), Halt> {
        let ruling = self.runner.judge(candidate, sample.case.clone())?;
        let outcome = outcome(&ruling, &self.candidates[candidate], &self.profile, sample);
        Ok((ruling, outcome))
    }

    fn outcomes(&mut self, candidates: &[usize], samples: &[Sample]) -> Result<Vec<Vec<Option<Outcome>>>, Halt> {
        let cases = Vec::from_iter(samples.iter().map(|sample| &sample.case));
        let read =
            |at, candidate, ruling: &Ruling| outcome(ruling, &self.candidates[candidate], &self.profile, &samples[at]);
        self.runner.judge_all(candidates, &cases, read)
    }

    /// Adds to the table what there was time for.
    pub fn run(&mut self, candidates: &[usize], samples: Vec<Sample>) -> Result<(), Halt> {
        for (outcomes, sample) in self.outcomes(candidates, &samples)?.into_iter().zip(samples) {
            for (&candidate, outcome) in candidates.iter().zip(outcomes) {
                self.table[candidate].extend(outcome.map(|it| (self.samples.len(), it)));
            }
            self.samples.push(sample);
        }
        Ok(())
    }
}

impl Study for Examination<'_> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn watched(&self, name: &str) -> Vec<usize> {
        self.find(|it| it.role == Role::Watched && it.name() == name)
    }

    fn question(&mut self, holds: &str, compared: Compared) -> Result<usize, Halt> {
        if let Some(&known) = self.find(|it| it.role == Role::Question && it.instance.holds == holds).first() {
            return Ok(known);
        }
        let mut question = Candidate { role: Role::Question, compared, ..self.candidates[BASELINE].clone() };
        question.instance.holds = holds.into();
        Ok(self.add(question)?)
    }

    /// Only the samples that are fair to the candidate.
    fn seen(&self, candidate: usize) -> Vec<(&Sample, &Outcome)> {
        let own = &self.candidates[candidate];
        let is_sound = |guess| own.role == Role::Required || !self.spoilt.contains(&guess);
        let is_fair = |guess: usize| own.is_essential() || (self.profile.guesses[guess].is_main && is_sound(guess));
        let all = self.table[candidate].iter().map(|(at, outcome)| (&self.samples[*at], outcome));
        all.filter(|(sample, _)| is_fair(sample.guess)).collect()
    }

    fn rng(&mut self) -> Rng {
        self.runner.rng()
    }

    fn sample(&mut self, guess: usize, size: &[usize], purpose: Purpose) -> Result<Sample, Halt> {
        self.make(guess, size, self.profile.guesses[guess].content(), purpose)
    }

    fn typical(&mut self, guess: usize, count: usize) -> Result<Vec<Sample>, Halt> {
        let sizes = Vec::from_iter((0..count).map(|_| self.middling()));
        sizes.iter().map(|size| self.sample(guess, size, Purpose::Typical)).collect()
    }

    fn judge(&mut self, candidate: usize, samples: &[Sample]) -> Result<Vec<Outcome>, Halt> {
        let mut outcomes = self.outcomes(&[candidate], samples)?.into_iter().flatten();
        Ok(samples.iter().map(|_| outcomes.next().flatten().unwrap_or(Outcome::Silent)).collect())
    }

    fn outcome(&mut self, candidate: usize, sample: &Sample) -> Result<Outcome, Halt> {
        Ok(self.rule(candidate, sample)?.1)
    }

    fn result(&mut self, sample: &Sample, x: Value) -> Result<Option<Value>, Halt> {
        let call = self.question("let(y := f(x))", Compared::Results)?;
        let ruling = self.runner.judge(call, sample.with(x, &self.profile).case)?;
        Ok(ruling.exchanges.first().and_then(|exchange| exchange.reply.result().cloned()))
    }
}
