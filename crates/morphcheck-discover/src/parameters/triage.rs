//! Picks, among a claim's failures, one that is the function's fault, and makes its draft as plain as it can be.

use std::collections::HashSet;

use morphcheck_formula::Halt;
use morphcheck_suite::catalog::arguments::Contrast;

use super::blame::Condition;
use super::gap::Gap;
use super::inquiry::{Inquiry, Outcome};
use super::space::Draft;
use super::suspicion::{Counterpart, Suspicion};

/// So many failures of one claim are looked into.
const MOST_WEIGHED: usize = 40;
/// Without as many cases that bear it out, a relation is not one that the function is meant to obey.
const FEWEST_HELD: usize = 3;
const TURNS: u64 = 3;
/// How many times as often a claim must fail with a level as with its counterparts.
const LEAST_LIFT: f64 = 1.3;

#[derive(Clone, Copy, Default)]
struct Tally {
    checked: usize,
    failed: usize,
}

impl Tally {
    fn rate(self) -> f64 {
        self.failed as f64 / self.checked.max(1) as f64
    }
}

impl Inquiry<'_> {
    pub fn suspicion(&mut self, claim: usize, draft: &Draft) -> Result<Option<Suspicion>, Halt> {
        let judged = self.judge(claim, std::slice::from_ref(draft))?.remove(0);
        let Some((call, outcome)) = judged.filter(|it| it.1.fails()) else { return Ok(None) };
        let counterpart = match &outcome {
            _ if outcome.is_crash() => Some(Counterpart::None),
            Outcome::Raised(fault) if call.has_failed => self.answering_choice(draft, fault)?,
            // With other contents, a result may rightly have another size.
            Outcome::Broken(_, Gap::Shapes)
                if !self.claims[claim].must_hold() && self.space.edges(draft).eq([self.space.contents()]) =>
            {
                None
            }
            _ => self.counterpart(claim, draft, &call)?,
        };
        Ok(match counterpart {
            Some(counterpart) if !self.is_excused(claim, &call, &outcome)? => {
                Some(Suspicion { claim, draft: draft.clone(), call, outcome, counterpart })
            }
            _ => None,
        })
    }

    /// Whether the table so far gives a contrast any chance on this draft, which is then worth its calls.
    fn may_have_contrast(&self, claim: usize, draft: &Draft, tally: &[Vec<Tally>], choices: &[Vec<usize>]) -> bool {
        let stands_out = |factor: usize, others: &[usize]| {
            let rest = others.iter().filter(|&&it| it != draft.levels[factor]).map(|&it| tally[factor][it]);
            let rest = rest.fold(Tally::default(), |all, it| Tally {
                checked: all.checked + it.checked,
                failed: all.failed + it.failed,
            });
            tally[factor][draft.levels[factor]].rate() > LEAST_LIFT * rest.rate()
        };
        let edges = Vec::from_iter(self.space.edges(draft));
        self.claims[claim].trial.contrasts.iter().any(|contrast| match contrast {
            Contrast::Edge | Contrast::Shape => edges.iter().any(|&factor| {
                let ordinary = (0..tally[factor].len()).filter(|&it| self.space.factors[factor].0[it].usual.is_none());
                stands_out(factor, &Vec::from_iter(ordinary))
            }),
            Contrast::Choice => {
                let is_odd = |(at, own): (usize, &Vec<usize>)| {
                    own.len() > 2 && own.contains(&draft.levels[at]) && stands_out(at, own)
                };
                edges.is_empty() && choices.iter().enumerate().any(is_odd)
            }
            Contrast::Options | Contrast::Dtype => true,
        })
    }

    /// The plainest first, but so that each level in which failures differ from the root comes early.
    fn failing(&self, claim: usize, known: Option<&Condition>) -> Vec<Draft> {
        let (own, root, rows) = (&self.claims[claim], &self.learnt.roots[0], &self.table[claim]);
        let mut tally = Vec::from_iter(self.space.factors.iter().map(|it| vec![Tally::default(); it.0.len()]));
        for (at, outcome) in rows.iter().filter(|(_, it)| it.holds() || it.fails()) {
            for (factor, &level) in self.drafts[*at].levels.iter().enumerate() {
                tally[factor][level].checked += 1;
                tally[factor][level].failed += usize::from(outcome.fails());
            }
        }
        let choices = Vec::from_iter((0..self.space.count()).map(|at| self.choices(at)));
        let is_borne_out = rows.iter().filter(|(_, it)| it.confirms()).count() >= FEWEST_HELD;
        // Failures of another cause may drown a rare one in the tally. Its own counterpart then speaks for it.
        let confirming: HashSet<_> =
            rows.iter().filter(|it| it.1.confirms()).map(|it| &self.drafts[it.0].levels).collect();
        let may_have_contrast = |draft: &Draft| {
            (self.space.edges(draft).next().is_some() && confirming.contains(&self.without_edges(draft).levels))
                || self.may_have_contrast(claim, draft, &tally, &choices)
        };
        let is_wanted = |(at, outcome): &&(usize, Outcome)| match outcome {
            _ if outcome.is_crash() => true,
            _ if own.must_hold() => outcome.fails(),
            _ => outcome.fails() && is_borne_out && may_have_contrast(&self.drafts[*at]),
        };
        let changes = |draft: &Draft| {
            Vec::from_iter(draft.levels.iter().copied().enumerate().filter(|&(at, it)| it != root.levels[at]))
        };
        let mut all = Vec::from_iter(rows.iter().filter(is_wanted).map(|(at, _)| &self.drafts[*at]));
        all.retain(|draft| known.is_none_or(|it| !it.accepts(draft)));
        all.sort_by_cached_key(|draft| changes(draft).len());
        let mut seen = HashSet::new();
        let mut is_stale = |draft: &Draft| {
            let own = changes(draft);
            !own.is_empty() && own.into_iter().filter(|it| seen.insert(*it)).count() == 0
        };
        let mut ranked = Vec::from_iter(all.into_iter().map(|draft| (is_stale(draft), draft)));
        ranked.sort_by_key(|it| it.0);
        ranked.into_iter().take(MOST_WEIGHED).map(|it| it.1.clone()).collect()
    }

    fn plainest(&mut self, mut best: Suspicion) -> Result<Suspicion, Halt> {
        let (space, root) = (self.space, self.learnt.roots[0].clone());
        for factor in (0..root.levels.len()).chain(0..space.count()) {
            let (own, usual) = (best.draft.levels[factor], space.level(&best.draft, factor).usual);
            let mut plainer = vec![0, root.levels[factor]];
            plainer.extend(usual.into_iter().chain(self.learnt.taken(factor).take(4)));
            plainer.retain(|&level| level < own && self.learnt.witnesses[factor][level].is_some());
            plainer.sort_unstable();
            plainer.dedup();
            let drafts = plainer.iter().flat_map(|&level| (0..TURNS).map(move |turn| (level, turn)));
            for draft in Vec::from_iter(drafts.map(|(level, turn)| best.draft.with(factor, level).turn(turn))) {
                if self.runner.is_late() {
                    return Ok(best);
                }
                if let Some(found) = self.suspicion(best.claim, &draft)? {
                    best = found;
                    break;
                }
            }
        }
        Ok(best)
    }

    /// One outside the `known` condition.
    pub fn triage(&mut self, claim: usize, known: Option<&Condition>) -> Result<Option<Suspicion>, Halt> {
        let mut failing = if self.counts_accidents { self.accidents.clone() } else { self.failing(claim, known) };
        failing.retain(|draft| known.is_none_or(|it| !it.accepts(draft)));
        for (turn, draft) in failing.into_iter().take(MOST_WEIGHED).enumerate() {
            if (turn > 1 || known.is_some()) && self.runner.is_late() {
                self.open.extend((known.is_none() && !self.counts_accidents).then_some(claim));
                break;
            }
            let Some(found) = self.suspicion(claim, &draft)? else { continue };
            // Stale memory, or state that earlier calls left, doesn't last into a fresh worker.
            if self.shown_afresh(&found)?.is_some() {
                let plainest = self.plainest(found.clone())?;
                return Ok(Some(if self.shown_afresh(&plainest)?.is_some() { plainest } else { found }));
            }
        }
        Ok(None)
    }
}
