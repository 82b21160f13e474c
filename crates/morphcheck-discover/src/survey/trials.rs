//! Puts the catalog's relations to objects of each content, and keeps what came of it.

use std::sync::LazyLock;

use morphcheck_formula::discovery::Reading;
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Halt, Judgement, Problem, Ruling, Source, Values};
use morphcheck_suite::catalog::entries::{Gravity, Role, Survey};
use morphcheck_suite::catalog::{Catalog, Instance};
use morphcheck_suite::{Relation, one_line};
use morphcheck_value::Value;

use crate::runner::Runner;

/// The shares by which two results may differ and count as equal, and must differ to make a finding.
const TIGHT: f64 = 1e-7;
const LOOSE: f64 = 1e-3;
/// Rounding goes beyond the first on no more than one in so many objects.
const SLIGHT: usize = 10;
const CHUNK: usize = 12;
/// An index into a reading's contents.
pub const ORDINARY: usize = 0;

static UNRULED: LazyLock<Survey> = LazyLock::new(Survey::default);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Held,
    /// By more than rounding, and less than would be a finding.
    Slight,
    Broken,
    Crashed,
    Silent,
}

impl Outcome {
    pub fn of(ruling: &Ruling) -> Self {
        match &ruling.judgement {
            Judgement::Held(_) => Self::Held,
            Judgement::Violated(_) => Self::Broken,
            Judgement::Faulted(_, fault) if fault.kind.is_crash() => Self::Crashed,
            _ => Self::Silent,
        }
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Slight | Self::Broken)
    }
}

#[derive(Clone)]
pub struct Sample {
    pub content: usize,
    pub object: Value,
}

pub struct Trial {
    pub instance: Instance,
    pub rules: &'static Survey,
    pub is_required: bool,
    /// The suite's relations.
    tight: usize,
    pub loose: usize,
    pub rows: Vec<(Sample, Outcome)>,
}

impl Trial {
    /// How many held and how many failed, among those of one content or of all.
    pub fn count(&self, content: Option<usize>) -> (usize, usize) {
        let rows = || self.rows.iter().filter(|it| content.is_none_or(|own| own == it.0.content));
        (rows().filter(|it| it.1 == Outcome::Held).count(), rows().filter(|it| it.1.fails()).count())
    }

    /// It holds on at least so many ordinary objects, and only rounding ever seems to break it there.
    pub fn holds_ordinarily(&self, fewest: usize) -> bool {
        let (held, failed) = self.count(Some(ORDINARY));
        let is_broken = self.rows.iter().any(|it| it.0.content == ORDINARY && it.1 == Outcome::Broken);
        held >= fewest && !is_broken && SLIGHT * failed <= held
    }

    pub fn level(&self) -> Option<Gravity> {
        if self.is_required { Some(Gravity::Fault) } else { self.rules.level }
    }

    /// Further cases would say nothing new: it fails and makes no finding, or has failed often enough for one.
    fn is_settled(&self, content: usize) -> bool {
        match self.level() {
            Some(_) => self.count(Some(content)).1 >= CHUNK,
            None if self.rules.edges.is_empty() => self.count(None).1 > 0,
            None => self.rows.iter().any(|it| it.0.content == ORDINARY && it.1 == Outcome::Broken),
        }
    }
}

pub struct Trials<'a> {
    pub runner: Runner<'a>,
    pub reading: &'a Reading,
    /// The first is that a second call gives the same.
    pub all: Vec<Trial>,
    /// Some objects, each with what the function returned for it.
    pub answers: Vec<[Value; 2]>,
    pub cases: u64,
    /// The ordinary objects on which its answers vary.
    pub varying: usize,
}

fn baseline(catalog: &'static Catalog) -> Result<Instance, Problem> {
    let own = catalog.relation.iter().find(|it| it.1.discover.role == Role::Baseline);
    Ok(catalog.members(own.ok_or_else(|| Problem::new("the catalog has no baseline"))?.0)?.remove(0))
}

/// Whether a relation or a family is about built objects.
pub fn is_surveyed(catalog: &'static Catalog, name: &str) -> bool {
    let is_built = |own: &Instance| catalog.input.iter().any(|(name, it)| it.kind.is_some() && own.mentions(name));
    catalog.members(name).is_ok_and(|members| members.iter().any(is_built))
}

/// The relations of a family or a name that are about this reading's object, under the name that it has here.
pub fn about(catalog: &'static Catalog, name: &str, reading: &Reading) -> Result<Vec<Instance>, Problem> {
    let inputs = catalog.input.iter().filter(|it| it.1.kind.is_some());
    let meanings = Vec::from_iter(inputs.map(|it| (it.0.as_str(), reading.name)));
    let renamed = |formula: &String| Tree::parse(formula)?.substitute(&meanings);
    let mut found = Vec::new();
    for instance in catalog.members(name)? {
        if catalog.members(instance.name)?.iter().any(|it| it.mentions(reading.name)) {
            let (holds, when) =
                (renamed(&instance.holds)?, instance.when.iter().map(renamed).collect::<Result<_, _>>()?);
            found.push(instance.with_formulas(holds, when));
        }
    }
    Ok(found)
}

impl<'a> Trials<'a> {
    pub fn new(mut runner: Runner<'a>, reading: &'a Reading) -> Result<Self, Problem> {
        let plan = runner.plan;
        // The objects are made here, so this input only names them.
        let inputs = vec![(reading.name, Box::new(Values(vec![Value::None])) as _)];
        runner.suite = plan.suite(plan.entrances.arrays.or(plan.entrances.lists).unwrap_or(0), inputs);
        let mut trials = Self { runner, reading, all: Vec::new(), answers: Vec::new(), cases: 0, varying: 0 };
        trials.add(baseline(plan.catalog)?.with_formulas(reading.baseline.into(), Vec::new()), &UNRULED, false)?;
        Ok(trials)
    }

    /// A relation of the suite, whose floats may differ by this share.
    pub fn compile(&mut self, instance: &Instance, share: f64) -> Result<usize, Problem> {
        let (catalog, suite) = (self.runner.plan.catalog, &mut self.runner.suite);
        let f = [("f".into(), Source::borrowed("f", &(0..0)))];
        let mut formula = catalog.compile(instance, &[self.reading.name], &suite.callees, &f)?;
        formula.tolerance.rel = share;
        suite.add(Relation::new(instance.name, one_line(&instance.holds), formula))
    }

    /// A further claim, which has the trial's own `when`.
    pub fn question(&mut self, trial: usize, holds: &str) -> Result<usize, Problem> {
        let (own, holds) = (self.all[trial].instance.clone(), self.runner.plan.catalog.spelled_out(holds, &[])?);
        let when = own.when.clone();
        self.compile(&own.with_formulas(holds, when), TIGHT)
    }

    fn add(&mut self, instance: Instance, rules: &'static Survey, is_required: bool) -> Result<(), Problem> {
        let (tight, loose) = (self.compile(&instance, TIGHT)?, self.compile(&instance, LOOSE)?);
        self.all.push(Trial { instance, rules, is_required, tight, loose, rows: Vec::new() });
        Ok(())
    }

    /// What `--as` names, and then what is for these traits.
    pub fn choose(&mut self, traits: &[&str], left_out: &[String]) -> Result<(), Problem> {
        let plan = self.runner.plan;
        let named = plan.required.iter().map(|name| (name, true));
        let surveyed = plan.catalog.relation.iter().filter(|it| !it.1.surveys.is_empty()).map(|it| (it.0, false));
        for (name, is_required) in named.chain(surveyed) {
            for mut instance in about(plan.catalog, name, self.reading)? {
                if left_out.iter().any(|it| it == instance.name)
                    || self.all.iter().any(|it| it.instance.name == instance.name)
                {
                    continue;
                }
                let mut rules = is_required.then_some(&*UNRULED);
                for survey in &instance.entry.surveys {
                    if rules.is_none() && plan.catalog.is_for(&survey.r#for, traits)? {
                        rules = Some(survey);
                    }
                }
                let Some(rules) = rules else { continue };
                let spelled =
                    |own: &Option<String>| own.as_ref().map(|it| plan.catalog.spelled_out(it, &[])).transpose();
                instance.holds = spelled(&rules.holds)?.unwrap_or(instance.holds);
                instance.when = spelled(&rules.when)?.map_or(instance.when, |it| vec![it]);
                self.add(instance, rules, is_required)?;
            }
        }
        Ok(())
    }

    /// Those of so many new objects that the function answers, and answers alike twice.
    pub fn make(&mut self, content: usize, count: usize) -> Result<Vec<Sample>, Halt> {
        if count == 0 || self.runner.is_late() {
            return Ok(Vec::new());
        }
        let name = self.reading.contents[content].name;
        let cases = Vec::from_iter((0..count).map(|_| vec![self.reading.input.make(name, self.runner.rng())]));
        let read = |_, _, ruling: &Ruling| {
            (Outcome::of(ruling), ruling.exchanges.last().and_then(|it| it.reply.result().cloned()))
        };
        let judged = self.runner.judge_all(&[self.all[0].tight], &Vec::from_iter(&cases), read)?;
        let mut samples = Vec::new();
        for (mut case, judged) in cases.into_iter().zip(judged) {
            let Some((outcome, result)) = judged.into_iter().next().flatten() else { continue };
            let sample = Sample { content, object: case.remove(0) };
            self.cases += 1;
            self.varying += usize::from(outcome.fails() && content == ORDINARY);
            if outcome == Outcome::Held {
                self.answers.extend(result.map(|result| [sample.object.clone(), result]));
                samples.push(sample.clone());
            }
            self.all[0].rows.push((sample, outcome));
        }
        Ok(samples)
    }

    /// The samples are of one content.
    pub fn run(&mut self, trials: &[usize], samples: &[Sample]) -> Result<(), Halt> {
        for chunk in samples.chunks(CHUNK) {
            let content = chunk[0].content;
            let is_wanted = |&at: &usize| {
                let own = &self.all[at];
                !own.is_settled(content) && !own.rules.not_on.iter().any(|it| it == self.reading.contents[content].name)
            };
            let wanted = Vec::from_iter(trials.iter().copied().filter(is_wanted));
            if wanted.is_empty() || self.runner.is_late() {
                break;
            }
            let relations = Vec::from_iter(wanted.iter().map(|&at| self.all[at].tight));
            let cases = Vec::from_iter(chunk.iter().map(|it| vec![it.object.clone()]));
            let read = |_, _, ruling: &Ruling| Outcome::of(ruling);
            for (sample, outcomes) in
                chunk.iter().zip(self.runner.judge_all(&relations, &Vec::from_iter(&cases), read)?)
            {
                for (&at, outcome) in wanted.iter().zip(outcomes) {
                    let Some(mut outcome) = outcome else { continue };
                    let may_blame = self.all[at].level().is_some() || !self.all[at].rules.edges.is_empty();
                    if outcome == Outcome::Broken && may_blame && !self.breaks(self.all[at].loose, &sample.object)? {
                        outcome = Outcome::Slight;
                    }
                    self.all[at].rows.push((sample.clone(), outcome));
                }
            }
        }
        Ok(())
    }

    pub fn breaks(&mut self, relation: usize, object: &Value) -> Result<bool, Halt> {
        Ok(Outcome::of(&self.runner.judge(relation, vec![object.clone()])?) == Outcome::Broken)
    }

    pub fn holds(&mut self, relation: usize, object: &Value) -> Result<bool, Halt> {
        Ok(Outcome::of(&self.runner.judge(relation, vec![object.clone()])?) == Outcome::Held)
    }
}
