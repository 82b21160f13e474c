//! Puts the claims to calls: with each option, with pairs of options, and then with triples.

use morphcheck_formula::Halt;

use super::cover::{ATTEMPTS, Cover};
use super::inquiry::{Inquiry, Outcome, Question};
use super::probe::{Answered, Probed, is_blank, probe};
use super::space::Draft;

const CHUNK: usize = 48;
/// For each of `--rounds`: the drafts for triples, and those around all the narrow claims.
const TRIPLES: usize = 300;
const AROUND: usize = 2000;
/// A claim gets every case until it has had so many, and is given up if it has not held by twice as many more.
const FIRST_CASES: usize = 16;

/// Drafts, and the claims to put to them.
type Batch = (Vec<Draft>, Vec<usize>);

impl Inquiry<'_> {
    /// The claim gets one case in so many.
    fn every(&self, claim: usize) -> usize {
        let (own, rows) = (&self.claims[claim], &self.table[claim]);
        let tried = rows.iter().filter(|(_, it)| !matches!(it, Outcome::Silent)).take(3 * FIRST_CASES).count();
        let is_hopeless = || !rows.iter().any(|(_, it)| it.holds() || (own.must_hold() && it.fails()));
        // Even then it gets a few, since it may hold under an option that is yet to come.
        let every = if tried == 3 * FIRST_CASES && is_hopeless() { 16 } else { own.trial.every.unwrap_or(1) };
        if tried < FIRST_CASES { 1 } else { every as usize }
    }

    /// Puts the drafts to some of the claims, and returns those that the function took.
    fn run(&mut self, drafts: &[Draft], claims: &[usize]) -> Result<Vec<Draft>, Halt> {
        let mut valid = Vec::new();
        for chunk in drafts.chunks(CHUNK) {
            if !self.drafts.is_empty() && self.runner.is_late() {
                break;
            }
            let probed = probe(&mut self.runner, self.space, chunk)?;
            let accidents = chunk
                .iter()
                .zip(&probed)
                .filter(|it| matches!(it.1, Probed::Accident(..)) && self.lone_choice(it.0).is_some());
            self.accidents.extend(Vec::from_iter(accidents.map(|it| it.0.clone())));
            let calls: Vec<(&Draft, Answered)> =
                chunk.iter().zip(probed).filter_map(|(draft, it)| Some((draft, it.answered()?))).collect();
            let (first, mut questions, mut cases) = (self.drafts.len(), Vec::new(), Vec::new());
            for &claim in claims {
                let (every, is_of_arguments) = (self.every(claim), self.claims[claim].is_of_arguments());
                let is_wanted = |&at: &usize| {
                    let call = &calls[at].1;
                    (first + at + claim).is_multiple_of(every)
                        || call.has_failed
                        || (is_of_arguments && call.changes_an_argument)
                };
                cases.extend((0..calls.len()).filter(is_wanted).map(|at| (at, claim)));
            }
            cases.sort_unstable();
            questions.extend(cases.iter().map(|&(at, claim)| Question { claim, formula: None, call: &calls[at].1 }));
            for (&(at, claim), outcome) in cases.iter().zip(self.outcomes(&questions)?) {
                self.table[claim].extend(outcome.map(|it| (first + at, it)));
            }
            let plain = &self.learnt.plain.parts;
            let shows = |it: &Answered| {
                !it.has_failed && it.parts != *plain && it.parts.iter().chain(plain).any(|it| !is_blank(&it.1))
            };
            self.shows_something |= calls.iter().any(|it| shows(&it.1));
            self.drafts.extend(calls.iter().map(|it| it.0.clone()));
            valid.extend(calls.iter().filter(|it| !it.1.has_failed).map(|it| it.0.clone()));
        }
        Ok(valid)
    }

    /// For each narrow claim that can hold, drafts near the plainest call on which it does.
    fn around_narrow(&mut self, cover: &Cover) -> Result<Vec<Batch>, Halt> {
        let (root, mut batches) = (&self.learnt.roots[0], Vec::new());
        for claim in Vec::from_iter(
            (0..self.claims.len()).filter(|&it| self.claims[it].trial.narrow && !self.table[it].is_empty()),
        ) {
            let own = self.claims[claim].own;
            if !self.table[claim].iter().any(|it| it.1.holds() || it.1.fails()) {
                let drafts = cover.bases(own, &mut self.runner.rng());
                self.run(&drafts, &[claim])?;
            }
            let changes = |it: &Draft| it.levels.iter().zip(&root.levels).filter(|(own, plain)| own != plain).count();
            let confirming = self.table[claim].iter().filter(|it| it.1.confirms()).map(|it| &self.drafts[it.0]);
            let base = confirming.min_by_key(|it| (self.space.edges(it).count(), changes(it)));
            batches.extend(base.map(|base| (cover.around(base, own, &mut self.runner.rng()), vec![claim])));
        }
        let most = self.runner.plan.rounds * AROUND / batches.len().max(2);
        batches.iter_mut().for_each(|(drafts, _): &mut Batch| drafts.truncate(most));
        Ok(batches)
    }

    /// In turns, so that the budget's end costs each batch alike.
    fn run_in_turns(&mut self, batches: &[Batch]) -> Result<(), Halt> {
        for turn in 0..batches.iter().map(|it| it.0.len().div_ceil(CHUNK)).max().unwrap_or(0) {
            for (drafts, claims) in batches {
                self.run(drafts.chunks(CHUNK).nth(turn).unwrap_or_default(), claims)?;
            }
        }
        Ok(())
    }

    /// The parameters that were varied, and changed no result in a sample of the calls that have them.
    pub fn idle(&mut self) -> Result<Vec<usize>, Halt> {
        let (root, mut idle) = (&self.learnt.roots[0], Vec::new());
        for at in (0..self.space.count()).filter(|&at| !self.space.roles[at].1.receives) {
            let mut drafts = Vec::from_iter(self.drafts.iter().filter(|it| it.levels[at] != root.levels[at]));
            self.runner.rng().shuffle(&mut drafts);
            let mut is_idle = false;
            for some in drafts.chunks(FIRST_CASES / 4).take(FIRST_CASES) {
                let pairs = Vec::from_iter(some.iter().flat_map(|&it| [it.clone(), it.with(at, root.levels[at])]));
                let probed = probe(&mut self.runner, self.space, &pairs)?;
                is_idle = probed
                    .chunks(2)
                    .all(|it| matches!(it, [Probed::Answered(a), Probed::Answered(b)] if a.parts == b.parts));
                if !is_idle {
                    break;
                }
            }
            idle.extend(is_idle.then_some(at));
        }
        Ok(idle)
    }

    pub fn cover(&mut self) -> Result<(), Halt> {
        let (learnt, mut cover, all) = (self.learnt, Cover::new(self.learnt), Vec::from_iter(0..self.claims.len()));
        let turns = (0..4).map(|turn| learnt.roots[0].turn(turn));
        let known = learnt.roots.iter().chain(learnt.witnesses.iter().flatten().flatten()).chain(&learnt.crashes);
        let known = morphcheck::space::distinct(turns.chain(known.cloned()));
        // A listed choice that no call got through with may be one that always fails.
        let listed =
            (0..self.space.count()).flat_map(|at| (0..self.space.factors[at].0.len()).map(move |level| (at, level)));
        let refused =
            listed.filter(|&(at, level)| self.space.is_listed(at, level) && learnt.witnesses[at][level].is_none());
        let known = [known, refused.map(|(at, level)| learnt.roots[0].with(at, level)).collect()].concat();
        self.run(&known, &all)?.iter().for_each(|it| cover.note_valid(it));
        // The first of them come early, since they cost least for what they find.
        let mut batches = self.around_narrow(&cover)?;
        let first =
            |(drafts, claims): &mut Batch| (drafts.drain(..drafts.len().min(4 * CHUNK)).collect(), claims.clone());
        self.run_in_turns(&Vec::from_iter(batches.iter_mut().map(first)))?;

        self.runner.begin("trying pairs of options", 0.52);
        for attempt in 0..ATTEMPTS {
            let drafts = cover.pairs(attempt, &mut self.runner.rng());
            self.run(&drafts, &all)?.iter().for_each(|it| cover.note_valid(it));
        }

        self.runner.begin("trying triples of options", 0.66);
        batches.push((cover.data(&mut self.runner.rng()), all.clone()));
        batches.push((cover.triples(TRIPLES * self.runner.plan.rounds, &mut self.runner.rng()), all));
        self.run_in_turns(&batches)
    }
}
