//! Learns valid calls: a plain one first, and then one for each level that the function takes at all.

use morphcheck::random::Rng;
use morphcheck_formula::{Halt, Problem};
use morphcheck_value::Value;

use super::factors::What;
use super::probe::{Answered, Probed, probe, probe_arguments};
use super::shrink::cut_down;
use super::space::{CHANCE, Draft, RANDOM, Space, Way};
use super::starts::Starts;
use crate::runner::Runner;
use crate::signature::{Arguments, Describer};

/// Made-up first calls come in batches of these sizes, until one tells something.
const BATCHES: [usize; 5] = [1, 24, 100, 250, 400];
const TURNS: usize = 14;
/// The most calls that look for the company which a parameter needs.
const MOST_SWEPT: usize = 900;
const MOST_CRASHES: usize = 8;
/// An example's arrays are cut to the first of these sides that the function takes.
const SIDES: [usize; 3] = [12, 32, 100];
const HEAVIEST_EXAMPLE: usize = 1 << 17;

pub struct Learnt {
    pub space: Space,
    /// Valid drafts to build on. The first is the plainest.
    pub roots: Vec<Draft>,
    /// By factor and level: a valid draft that has it.
    pub witnesses: Vec<Vec<Option<Draft>>>,
    pub crashes: Vec<Draft>,
    /// The factors and levels with which a call gave no answer in time.
    pub slow: Vec<(usize, usize)>,
    /// The first root's call.
    pub plain: Answered,
    /// Some call that it takes gives two answers.
    varies: bool,
}

struct Learner<'a, 'b> {
    runner: &'b mut Runner<'a>,
    space: Space,
    roots: Vec<Draft>,
    crashes: Vec<Draft>,
    slow: Vec<(usize, usize)>,
    /// What came of the first call that it refused.
    complaint: Option<String>,
}

/// The inner error is what the function made of the first call that it refused.
pub fn learn(runner: &mut Runner, starts: &Starts, describer: Describer) -> Result<Result<Learnt, String>, Halt> {
    let has_lists = |arguments: &Arguments| arguments.iter().flatten().any(|it| matches!(it, Value::List(_)));
    let has_arrays = |arguments: &Arguments| arguments.iter().flatten().any(|it| it.as_array().is_some());
    let own = || starts.own_examples().map(|it| &it.arguments);
    let is_for_lists =
        own().any(has_lists) && !own().any(has_arrays) && !starts.signature.parameters.iter().any(|it| it.is("array"));
    let mut complaint = None;
    for way in if is_for_lists { [Way::Lists, Way::Arrays, Way::Plain] } else { [Way::Arrays, Way::Lists, Way::Plain] }
    {
        match learn_in(runner, starts, describer, way, false)? {
            Ok(learnt) => return Ok(Ok(learnt)),
            Err(words) => complaint = complaint.or(words),
        }
    }
    Ok(Err(complaint.unwrap_or("it has a parameter for which no value is known".into())))
}

/// With its data given in one way. With `has_no_arrays`, every array goes as lists.
pub fn learn_in(
    runner: &mut Runner,
    starts: &Starts,
    describer: Describer,
    way: Way,
    has_no_arrays: bool,
) -> Result<Result<Learnt, Option<String>>, Halt> {
    let Some(mut space) = Space::new(runner.plan, starts, way)? else { return Ok(Err(None)) };
    space.as_lists.iter_mut().for_each(|it| *it |= has_no_arrays);
    add_evaluated(runner, &mut space, describer)?;
    let mut learner =
        Learner { runner, space, roots: Vec::new(), crashes: Vec::new(), slow: Vec::new(), complaint: None };
    learner.adopt_examples(starts)?;
    if learner.space.factors.iter().all(|it| !it.0.is_empty()) {
        learner.make_up_a_root()?;
    }
    let Some(plain) = learner.plain()? else { return Ok(Err(learner.complaint)) };
    let witnesses = learner.witnesses()?;
    let varies = learner.varies(&witnesses)?;
    let Learner { mut space, roots, crashes, slow, .. } = learner;
    for arguments in Vec::from_iter(witnesses.iter().flatten().flatten().filter_map(|it| space.arguments(it))) {
        let has_planes =
            |it: &Option<Value>| it.as_ref().and_then(Value::as_array).is_some_and(|it| it.shape().len() > 1);
        space.takes_planes.iter_mut().zip(&arguments).for_each(|(own, it)| *own |= has_planes(it));
    }
    space.traits.extend((varies && space.traits.contains(&CHANCE)).then_some(RANDOM));
    Ok(Ok(Learnt { space, roots, witnesses, crashes, slow, plain, varies }))
}

/// The values that only Python can write, such as functions.
fn add_evaluated(runner: &mut Runner, space: &mut Space, describer: Describer) -> Result<(), Halt> {
    for (parameter, factor) in space.signature.parameters.iter().zip(&mut space.factors) {
        let kinds = parameter.kinds.iter().filter_map(|it| space.catalog.kind.get(it));
        for text in kinds.flat_map(|it| &it.evaluated).filter(|_| parameter.is_required) {
            if let Ok(value) = describer.ask(runner.caller(), "value", [Value::text(text)])? {
                factor.add_value(&value, &parameter.source);
            }
        }
    }
    Ok(())
}

/// Earlier ones are likelier.
fn early(rng: &mut Rng, count: usize) -> usize {
    rng.usize(..count).min(rng.usize(..count))
}

impl Learner<'_, '_> {
    fn valid(&mut self, drafts: &[Draft]) -> Result<Vec<Option<Answered>>, Halt> {
        let mut all = Vec::new();
        for (draft, probed) in drafts.iter().zip(probe(self.runner, &self.space, drafts)?) {
            match &probed {
                Probed::Answered(it) if it.has_failed && self.crashes.len() < MOST_CRASHES => {
                    self.crashes.push(draft.clone())
                }
                Probed::Refused(words) | Probed::Accident(_, words) => _ = self.complaint.get_or_insert(words.clone()),
                _ => {}
            }
            all.push(probed.valid());
        }
        Ok(all)
    }

    fn adopt_examples(&mut self, starts: &Starts) -> Result<(), Halt> {
        for example in &starts.examples {
            let mut whole = self.space.with_arrays(&example.arguments);
            starts.set.iter().for_each(|(at, value)| whole[*at] = Some(value.clone()));
            let mut sizes = Vec::from_iter(SIDES.iter().filter_map(|&side| cut_down(&whole, side)));
            let weight = whole.iter().flatten().map(Value::weight).sum::<usize>();
            sizes.extend((weight <= HEAVIEST_EXAMPLE || example.text.is_some()).then_some(whole));
            let (mut taken, mut refusal) = (None, None);
            for arguments in sizes {
                match probe_arguments(self.runner, &self.space, vec![Some(arguments)])?.remove(0) {
                    Probed::Answered(it) if it.is_telling() => {
                        taken = Some(it);
                        break;
                    }
                    Probed::Answered(it) => taken = taken.or(Some(it)),
                    Probed::Refused(words) | Probed::Accident(_, words) => refusal = Some(words),
                    Probed::Slow | Probed::Unmade => refusal = Some("gave no answer".into()),
                }
            }
            match (taken.and_then(|it| Some((self.space.adopt(&it.arguments, example.source)?, it))), refusal) {
                (Some((draft, it)), _) if it.has_failed => self.crashes.push(draft),
                (Some((draft, _)), _) => {
                    let answer = self.valid(std::slice::from_ref(&draft))?.remove(0);
                    self.roots.extend(answer.map(|_| draft));
                }
                (None, Some(words)) => _ = self.complaint.get_or_insert(words),
                (None, None) => {}
            }
        }
        Ok(())
    }

    /// With each optional parameter given at this rate.
    fn random_draft(&mut self, rate: f64) -> Draft {
        let (mut rng, space) = (self.runner.rng(), &self.space);
        let mut level = |at: usize| {
            let levels = &space.factors[at].0;
            let ordinary =
                Vec::from_iter((0..levels.len()).filter(|&it| levels[it].usual.is_none() || at == space.contents()));
            match at < space.count() && !space.signature.parameters[at].is_required {
                true if rng.f64() >= rate => 0,
                false if at == space.contents() && rng.bool() => 0,
                _ => ordinary[early(&mut rng, ordinary.len())],
            }
        };
        Draft { levels: (0..space.factors.len()).map(&mut level).collect(), seed: rng.u64(..) }
    }

    fn make_up_a_root(&mut self) -> Result<(), Halt> {
        let mut best: Option<(Draft, bool)> = None;
        for (turn, count) in BATCHES.into_iter().enumerate() {
            let rate = if turn < 2 { 0.0 } else { (1.2 / self.space.count() as f64).max(0.2) };
            let mut drafts = Vec::from_iter((0..count).map(|_| self.random_draft(rate)));
            drafts.iter_mut().filter(|_| turn == 0).for_each(|it| it.levels.fill(0));
            let answers = self.valid(&drafts)?;
            let valid = drafts.into_iter().zip(answers).filter_map(|(draft, it)| Some((draft, it?.is_telling())));
            let given = |draft: &Draft| {
                Vec::from_iter((0..self.space.count()).filter(|&at| !self.space.level(draft, at).is_omitted()))
            };
            let plainness = |(draft, tells): &(Draft, bool)| {
                (!tells, given(draft).len(), given(draft), draft.levels.iter().sum::<usize>())
            };
            best = best.into_iter().chain(valid).min_by_key(plainness);
            if best.as_ref().is_some_and(|it| it.1 || turn >= 2) || self.runner.is_late() {
                break;
            }
        }
        let example = self.roots.first().cloned().map(|it| (it, true));
        if let Some((root, tells)) = best.clone().filter(|it| it.1).or(example).or(best) {
            let root = self.plainest(root, tells)?;
            self.roots.retain(|it| it.levels != root.levels);
            self.roots.insert(0, root);
        }
        Ok(())
    }

    fn plainest(&mut self, mut root: Draft, tells: bool) -> Result<Draft, Halt> {
        for factor in (0..root.levels.len()).rev() {
            let drafts = Vec::from_iter((0..root.levels[factor].min(4)).map(|level| root.with(factor, level)));
            let answers = self.valid(&drafts)?;
            let is_as_good =
                |(_, it): &(Draft, Option<Answered>)| it.as_ref().is_some_and(|it| it.is_telling() || !tells);
            root = drafts.into_iter().zip(answers).find(is_as_good).map_or(root, |it| it.0);
        }
        Ok(root)
    }

    /// The levels that no valid draft has yet.
    fn open(&self, witnesses: &[Vec<Option<Draft>>], given_up: &[(usize, usize)]) -> Vec<(usize, usize)> {
        let all =
            witnesses.iter().enumerate().flat_map(|(factor, own)| (0..own.len()).map(move |level| (factor, level)));
        let is_held = |factor: usize| factor < self.space.count() && self.space.roles[factor].1.held;
        all.filter(|&(factor, level)| {
            witnesses[factor][level].is_none() && !is_held(factor) && !given_up.contains(&(factor, level))
        })
        .collect()
    }

    fn attempts(
        &mut self,
        turn: usize,
        open: &[(usize, usize)],
        witnesses: &[Vec<Option<Draft>>],
    ) -> Vec<((usize, usize), Draft)> {
        let (mut rng, pool) = (self.runner.rng(), Vec::from_iter(witnesses.iter().flatten().flatten()));
        let mut all = Vec::new();
        for &(factor, level) in open {
            let siblings =
                Vec::from_iter(witnesses[factor].iter().flatten().filter(|it| it.levels != self.roots[0].levels));
            // A parameter that takes nothing so far may need one other to be just right.
            if turn == TURNS / 2 && siblings.is_empty() {
                all.extend(pool.iter().map(|base| ((factor, level), base.with(factor, level))));
                continue;
            }
            // It may need data of another dtype or rank.
            if turn == 2 {
                let (shapes, dtypes) = (self.space.shape(), self.space.dtype());
                let others = witnesses[dtypes].iter().chain(witnesses[shapes].iter().take(3)).flatten();
                all.extend(others.map(|base| ((factor, level), base.with(factor, level))));
            }
            let base = match turn {
                0 => &self.roots[0],
                _ if turn % 3 == 1 && !siblings.is_empty() => siblings[rng.usize(..siblings.len())],
                _ if turn % 3 == 2 => &self.roots[rng.usize(..self.roots.len())],
                _ => pool[rng.usize(..pool.len())],
            };
            let mut draft = Draft { seed: rng.u64(..), ..base.clone() };
            if turn % 3 == 2 {
                let other = if rng.bool() { self.space.shape() } else { rng.usize(..draft.levels.len()) };
                let is_held = other < self.space.count() && self.space.roles[other].1.held;
                draft.levels[other] =
                    if is_held { draft.levels[other] } else { early(&mut rng, witnesses[other].len()) };
            }
            all.push(((factor, level), draft.with(factor, level)));
        }
        if all.len() > MOST_SWEPT + open.len() {
            rng.shuffle(&mut all);
            all.sort_by_key(|((_, level), _)| *level);
            all.truncate(MOST_SWEPT + open.len());
        }
        all
    }

    fn witnesses(&mut self) -> Result<Vec<Vec<Option<Draft>>>, Halt> {
        let mut witnesses = Vec::from_iter(self.space.factors.iter().map(|it| vec![None; it.0.len()]));
        let note = |witnesses: &mut Vec<Vec<Option<Draft>>>, draft: &Draft| {
            draft
                .levels
                .iter()
                .enumerate()
                .for_each(|(factor, &level)| _ = witnesses[factor][level].get_or_insert(draft.clone()));
        };
        note(&mut witnesses, &self.roots[0]);
        let mut given_up = Vec::new();
        for turn in 0..TURNS {
            let open = self.open(&witnesses, &given_up);
            if open.is_empty() || (turn > 0 && self.runner.is_late()) {
                break;
            }
            let (wanted, drafts): (Vec<_>, Vec<_>) = self.attempts(turn, &open, &witnesses).into_iter().unzip();
            for ((wanted, draft), probed) in
                wanted.into_iter().zip(&drafts).zip(probe(self.runner, &self.space, &drafts)?)
            {
                match probed {
                    Probed::Answered(it) if !it.has_failed => note(&mut witnesses, draft),
                    Probed::Answered(_) => {
                        self.crashes.extend((self.crashes.len() < MOST_CRASHES).then(|| draft.clone()));
                        given_up.push(wanted);
                    }
                    Probed::Slow => {
                        self.slow.push(wanted);
                        given_up.push(wanted);
                    }
                    Probed::Refused(_) | Probed::Accident(..) | Probed::Unmade => {}
                }
            }
            // Only now, so that a level which goes with the plainest call has that for its witness.
            self.roots.iter().for_each(|root| note(&mut witnesses, root));
        }
        Ok(witnesses)
    }

    fn plain(&mut self) -> Result<Option<Answered>, Halt> {
        let first = Vec::from_iter(self.roots.first().cloned());
        Ok(self.valid(&first)?.pop().flatten())
    }

    fn varies(&mut self, witnesses: &[Vec<Option<Draft>>]) -> Result<bool, Halt> {
        let is_option = |(factor, _): &(usize, _)| *factor < self.space.count();
        let drafts = witnesses.iter().enumerate().filter(is_option).flat_map(|(_, own)| own.iter().flatten().cloned());
        let drafts = Vec::from_iter(drafts.flat_map(|it| [it.clone(), it]));
        let differ = |pair: &[Option<Answered>]| matches!(pair, [Some(one), Some(other)] if one.parts != other.parts);
        Ok(self.valid(&drafts)?.chunks(2).any(differ))
    }
}

impl Learnt {
    /// Whether the global generators are seeded before each call.
    pub fn is_seeded(&self) -> bool {
        self.varies && self.space.traits.contains(&CHANCE)
    }

    pub fn taken(&self, factor: usize) -> impl Iterator<Item = usize> + '_ {
        (0..self.witnesses[factor].len()).filter(move |&level| self.witnesses[factor][level].is_some())
    }

    /// The shapes that are made up, and not an example's.
    pub fn takes_made_up_data(&self) -> bool {
        matches!(self.space.level(&self.roots[0], self.space.shape()).what, What::Shape(_))
    }
}

/// An example of the user's own must work as it stands.
pub fn check_examples(runner: &mut Runner, starts: &Starts) -> Result<(), Halt> {
    let callee = runner.suite.callees.len() - 1;
    for example in &starts.examples {
        let Some(text) = &example.text else { continue };
        let refuse = |words: &str| Err(Problem::new(format!("the example {text} {words}")).into());
        let Some(call) = starts.signature.call(callee, &example.arguments) else {
            return refuse("leaves out a parameter that the function needs");
        };
        if let Err(words) = morphcheck_run::describe::result(&runner.call_all(&[call.into()])?[0]) {
            return refuse(&words);
        }
    }
    Ok(())
}
