//! A relation that only some functions obey is a suspect where a like call shows that this one is meant to.

use morphcheck_formula::Halt;
use morphcheck_suite::catalog::arguments::{Contrast, Trial};
use morphcheck_value::magnitude;

use super::claims::is_named;
use super::factors::What;
use super::gap::Rounding;
use super::inquiry::Inquiry;
use super::probe::{Answered, Probed, is_blank, probe};
use super::space::Draft;
use super::suspicion::Counterpart;

const TURNS: u64 = 5;
/// Two choices do the same job if this share of their results is equal, or if they are at most this far apart.
const LEAST_EQUAL: f64 = 0.25;
const MOST_APART: f64 = 0.3;

fn are_akin(one: &Answered, other: &Answered) -> bool {
    let [one, other] = [one, other].map(|it| Vec::from_iter(it.parts.iter().flat_map(|it| it.1.all_numbers())));
    let (scale, pairs) = (magnitude(&one).max(magnitude(&other)), || one.iter().zip(&other));
    let equal = pairs().filter(|(a, b)| (*a - *b).abs() <= 1e-9 * scale && **a != 0.0).count();
    let apart = pairs().map(|(a, b)| (a - b).abs()).sum::<f64>();
    let size = pairs().map(|(a, b)| a.abs().max(b.abs())).sum::<f64>();
    one.len() == other.len() && (equal as f64 >= LEAST_EQUAL * one.len() as f64 || apart <= MOST_APART * size)
}

fn agree(one: &Answered, other: &Answered) -> bool {
    let rounding = Rounding::of(&one.arguments, 0, &Trial { same_work: true, ..Trial::default() });
    one.parts.iter().zip(&other.parts).all(|(one, other)| rounding.between(&one.1, &other.1).is_none())
}

impl Inquiry<'_> {
    /// On each of several contents, and with results that show something.
    fn holds_plainly(&mut self, claim: usize, draft: &Draft) -> Result<bool, Halt> {
        let Some((first, outcome)) = self.judge(claim, std::slice::from_ref(draft))?.remove(0) else {
            return Ok(false);
        };
        if !outcome.holds() {
            return Ok(false);
        }
        let more = self.judge(claim, &Vec::from_iter((1..TURNS).map(|turn| draft.turn(turn))))?;
        let outcomes = || more.iter().flatten().map(|it| &it.1).chain([&outcome]);
        if outcomes().any(|it| it.fails()) || outcomes().filter(|it| it.confirms()).count() < 3 {
            return Ok(false);
        }
        match &self.claims[claim].trial.confirmed {
            Some(formula) => Ok(self.outcome(claim, Some(formula), &first)?.holds()),
            None => Ok(true),
        }
    }

    /// Whether it fails with the plainest contents, or in the largest shape of the same rank.
    fn holds_by_luck(&mut self, claim: usize, draft: &Draft) -> Result<bool, Halt> {
        let (space, root) = (self.space, &self.learnt.roots[0]);
        let sides = |level: usize| space.factors[space.shape()].0[level].sides();
        let rank = sides(draft.levels[space.shape()]).map(<[_]>::len);
        let alike = self.learnt.taken(space.shape()).filter(|&it| sides(it).map(<[_]>::len) == rank);
        let largest =
            alike.max_by_key(|&it| sides(it).and_then(|it| it.iter().min())).unwrap_or(draft.levels[space.shape()]);
        let others = [draft.with(space.contents(), root.levels[space.contents()]), draft.with(space.shape(), largest)];
        Ok(self.judge(claim, &others)?.iter().flatten().any(|it| it.1.fails()))
    }

    pub fn without_edges(&self, draft: &Draft) -> Draft {
        let level = |factor: usize| self.space.level(draft, factor).usual.unwrap_or(draft.levels[factor]);
        Draft { levels: (0..draft.levels.len()).map(level).collect(), seed: draft.seed }
    }

    /// The levels of a parameter that are a few options by name.
    pub fn choices(&self, parameter: usize) -> Vec<usize> {
        let (role, default) = (self.space.roles[parameter].1, &self.space.signature.parameters[parameter].default);
        let levels = &self.space.factors[parameter].0;
        let is_choice = |&level: &usize| {
            let own = &levels[level];
            match own.fixed() {
                Some(value) => {
                    is_named(value)
                        || self.space.is_listed(parameter, level)
                        || (!role.guesses.is_empty() && value.as_int().is_some())
                }
                None => {
                    let is_spelled_out = self.learnt.taken(parameter).any(|it| levels[it].fixed() == default.as_ref());
                    own.is_omitted() && default.as_ref().is_some_and(is_named) && !is_spelled_out
                }
            }
        };
        self.learnt.taken(parameter).filter(is_choice).filter(|_| role.may_be_choice()).collect()
    }

    /// Another choice of this parameter, if the claim holds for all but the draft's.
    fn sound_choice(
        &mut self,
        claim: usize,
        draft: &Draft,
        call: &Answered,
        parameter: usize,
    ) -> Result<Option<Answered>, Halt> {
        let choices = self.choices(parameter);
        if choices.len() < 3 || !choices.contains(&draft.levels[parameter]) {
            return Ok(None);
        }
        let others = Vec::from_iter(
            choices.iter().filter(|&&it| it != draft.levels[parameter]).map(|&it| draft.with(parameter, it)),
        );
        let mut sound: Vec<(Draft, Answered)> = Vec::new();
        for (other, judged) in others.iter().zip(self.judge(claim, &others)?) {
            match judged {
                // Another name for the same choice.
                Some((own, _)) if agree(&own, call) && !own.parts.iter().all(|it| is_blank(&it.1)) => {}
                Some((_, outcome)) if outcome.fails() => return Ok(None),
                Some((own, outcome)) if outcome.confirms() => sound.push((other.clone(), own)),
                _ => {}
            }
        }
        let trial = self.claims[claim].trial;
        let is_akin = |one: &Answered, other: &Answered| trial.any_choices || are_akin(one, other);
        let are_distinct = sound.iter().any(|(_, it)| !agree(it, &sound[0].1));
        let are_listed =
            sound.iter().any(|(it, _)| self.space.level(it, parameter).source != "name") && sound.len() > 1;
        let Some((other, kin)) = sound.iter().find(|(_, it)| is_akin(it, call)).filter(|_| are_distinct || are_listed)
        else {
            return Ok(None);
        };
        // In one range of values, two choices may be alike by chance.
        let contents = self.space.contents();
        let pair = [draft, other]
            .map(|it| it.with(contents, self.learnt.taken(contents).nth(1).unwrap_or(it.levels[contents])));
        let pair = Vec::from_iter(probe(&mut self.runner, self.space, &pair)?.into_iter().filter_map(Probed::valid));
        if matches!(&pair[..], [one, other] if !is_akin(one, other)) {
            return Ok(None);
        }
        for (other, _) in &sound {
            if !self.holds_plainly(claim, other)? || self.holds_by_luck(claim, other)? {
                return Ok(None);
            }
        }
        Ok(Some(kin.clone()))
    }

    pub fn counterpart(&mut self, claim: usize, draft: &Draft, call: &Answered) -> Result<Option<Counterpart>, Halt> {
        let (own, space, root) = (self.claims[claim].clone(), self.space, &self.learnt.roots[0]);
        if own.must_hold() {
            return Ok(Some(Counterpart::None));
        }
        let has_edges = space.edges(draft).next().is_some();
        for contrast in &own.trial.contrasts {
            let other = match contrast {
                Contrast::Edge => self.without_edges(draft),
                Contrast::Shape => draft.with(space.shape(), self.without_edges(draft).levels[space.shape()]),
                Contrast::Options => {
                    let is_kept = |at: usize| at >= space.count() || Some(at) == own.own;
                    let level = |at: usize| if is_kept(at) { draft.levels[at] } else { root.levels[at] };
                    self.without_edges(&Draft { levels: (0..root.levels.len()).map(level).collect(), seed: draft.seed })
                }
                Contrast::Dtype => {
                    let top = |level: usize| match space.factors[space.dtype()].0[level].what {
                        What::Dtype(dtype) => dtype.int_range().map(|it| it.1),
                        _ => None,
                    };
                    draft.with(space.dtype(), self.learnt.taken(space.dtype()).max_by_key(|&it| top(it)).unwrap_or(0))
                }
                Contrast::Choice => {
                    // Among several options, one may rightly undo what another does.
                    let given =
                        (0..space.count()).filter(|&at| draft.levels[at] != root.levels[at] && Some(at) != own.own);
                    let is_simple = !has_edges && given.count() <= 2;
                    for parameter in (0..space.count()).filter(|_| is_simple) {
                        if let Some(kin) = self.sound_choice(claim, draft, call, parameter)? {
                            return Ok(Some(Counterpart::Choice(parameter, kin.arguments[parameter].clone())));
                        }
                    }
                    continue;
                }
            };
            if other != *draft && self.holds_plainly(claim, &other)? && !self.holds_by_luck(claim, &other)? {
                return Ok(Some(Counterpart::Draft));
            }
        }
        Ok(None)
    }
}
