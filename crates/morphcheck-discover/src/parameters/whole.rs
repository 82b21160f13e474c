//! What was learnt as whole calls: for `compare`, and for a guided search whose finds become further levels.

use morphcheck::random::Rng;
use morphcheck_formula::Halt;
use morphcheck_value::Value;

use super::cover::Cover;
use super::factors::ARRAY;
use super::learning::Learnt;
use super::probe::{Probed, probe};
use super::space::Draft;
use crate::calls::Calls;
use crate::guided::rare_calls;
use crate::runner::Runner;
use crate::signature::Arguments;

const MOST_PAIRS: usize = 1500;
const MOST_TRIPLES: usize = 300;

impl Learnt {
    fn valid(&self) -> Vec<Draft> {
        morphcheck::space::distinct(self.roots.iter().chain(self.witnesses.iter().flatten().flatten()).cloned())
    }

    /// The valid calls, and then those that combine their levels; as they are sent.
    pub fn calls(&self, rng: &mut Rng) -> (Vec<Arguments>, Vec<Arguments>) {
        let (mut cover, space) = (Cover::new(self), &self.space);
        let mut combined = cover.pairs(0, rng);
        combined.truncate(MOST_PAIRS);
        combined.iter().for_each(|it| cover.note_valid(it));
        combined.extend([cover.data(rng), cover.triples(MOST_TRIPLES, rng), self.crashes.clone()].concat());
        // A value that no call got through with reaches the lines that refuse it.
        let levels = (0..space.count()).flat_map(|at| (0..self.witnesses[at].len()).map(move |level| (at, level)));
        combined.extend(
            levels
                .filter(|&(at, level)| self.witnesses[at][level].is_none())
                .map(|(at, level)| self.roots[0].with(at, level)),
        );
        let sent =
            |drafts: Vec<Draft>| drafts.iter().filter_map(|it| space.arguments(it)).map(|it| space.sent(&it)).collect();
        (sent(self.valid()), sent(combined))
    }

    /// The parameters whose values must not be edited: a seed, a number of workers, one that `--set` holds.
    pub fn unedited(&self) -> Vec<usize> {
        let is_set = |at: usize| self.space.factors[at].0.first().is_some_and(|it| it.source == "set");
        (0..self.space.count())
            .filter(|&at| self.space.roles[at].1.held || !self.space.roles[at].1.is_varied() || is_set(at))
            .collect()
    }

    pub fn has_declared_data(&self) -> bool {
        self.space.data.is_some_and(|at| self.space.signature.parameters[at].is(ARRAY))
    }

    /// Adds the calls with which a guided search reaches further code.
    pub fn add_rare_calls(&mut self, runner: &mut Runner) -> Result<(), Halt> {
        let (space, callee) = (&self.space, runner.suite.callees.len() - 1);
        let starts = Vec::from_iter(self.valid().iter().filter_map(|it| space.arguments(it)));
        let mut calls = Calls::new(space.signature.clone(), starts);
        // An axis or a receiver that is edited is no longer what its role says.
        let is_bound = |&at: &usize| !["data", "option", "size"].contains(&space.roles[at].1.shown_as.as_str());
        calls.closed.extend(self.unedited().into_iter().chain((0..space.count()).filter(is_bound)));
        calls.fixed = Vec::from_iter(self.unedited().into_iter().filter(|&at| self.plain.arguments[at].is_some()));
        calls.narrowed = space.data.map(|at| (at, space.narrowing.clone()));
        let has_data = |it: &Arguments| space.data.is_none_or(|at| it[at].as_ref().and_then(Value::as_array).is_some());
        for arguments in rare_calls(runner, &calls, |it| space.call(callee, it).filter(|_| has_data(it)))? {
            let Some(draft) = self.space.adopt(&arguments, "guided") else { continue };
            self.witnesses.iter_mut().zip(&self.space.factors).for_each(|(own, it)| own.resize(it.0.len(), None));
            match probe(runner, &self.space, std::slice::from_ref(&draft))?.remove(0) {
                Probed::Answered(it) if it.has_failed => self.crashes.push(draft),
                Probed::Answered(_) => {
                    let levels = draft.levels.iter().zip(&mut self.witnesses);
                    levels.for_each(|(&level, own)| _ = own[level].get_or_insert(draft.clone()));
                    self.roots.push(draft);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
