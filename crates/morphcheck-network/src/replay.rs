//! Takes steps that are given: a suite's prefix, or a saved failure and its cycle.

use morphcheck_formula::Halt;

use crate::explore::Ending;
use crate::fairness::{Component, Effect};
use crate::liveness::{Liveness, Outcome};
use crate::script::{Script, StepSpec};
use crate::search::{Counts, Explorer, Way};
use crate::state::{State, States};
use crate::steps::Step;
use crate::table::Id;
use crate::words;

/// After a change to the nodes or the relations, a cycle may take some laps to come back to the same state.
pub const MOST_LAPS: usize = 16;

/// Some steps from the very start, with the state before each and after the last.
pub struct Walk {
    pub steps: Vec<Step>,
    states: Vec<State>,
}

impl Walk {
    pub fn end(&self) -> &State {
        &self.states[self.steps.len()]
    }
}

impl Explorer<'_> {
    pub fn begin(&mut self) -> Result<Walk, Halt> {
        Ok(Walk { steps: Vec::new(), states: vec![self.world.start()?] })
    }

    pub fn judge_end(&mut self, walk: &Walk) -> Result<(), Halt> {
        for place in self.judge(walk.end())? {
            self.ways[place] = Some(Way { steps: walk.steps.clone(), ..Way::default() });
        }
        Ok(())
    }

    /// Judges each state that it leaves. It returns the index of the step that can't be taken, if one can't.
    pub fn follow(&mut self, walk: &mut Walk, specs: &[StepSpec]) -> Result<Option<usize>, Halt> {
        for (at, spec) in specs.iter().enumerate() {
            self.judge_end(walk)?;
            let Some(step) = self.world.find_step(walk.end(), spec) else { return Ok(Some(at)) };
            walk.states.push(self.world.take(walk.end(), step)?);
            walk.steps.push(step);
        }
        Ok(None)
    }

    /// Judges the run that takes the steps from `first` on for ever, as if the last led back to there.
    fn judge_ring(&mut self, walk: &Walk, first: usize) -> Result<(), Halt> {
        let ring = Vec::from_iter(walk.states.iter().zip(&walk.steps).skip(first));
        if !ring.iter().all(|(state, step)| step.may_recur(state)) {
            return Ok(());
        }
        let mut states = States::default();
        let ids = Vec::from_iter(ring.iter().map(|(it, _)| states.find(it).unwrap_or_else(|| states.add(it))));
        let mut component = Component::of(ids.clone());
        for (at, &(state, &step)) in ring.iter().enumerate() {
            self.world.take(state, step)?;
            component.add_edge(((at + 1) % ring.len()) as Id, Effect::of(&self.world, state, step));
            component.graph.add_vertex();
        }
        let liveness = Liveness::new(&component, &states);
        for oracle in self.live_oracles() {
            match liveness.judge(&self.world, &mut self.watch, oracle)? {
                Outcome::Broken(livelock) if walk.states[first] == *walk.end() => {
                    let entry = first + ids.iter().position(|&it| it == livelock.entry).unwrap_or_default();
                    let steps = walk.steps[..entry].into();
                    self.ways[oracle] = Some(Way { steps, cycle: livelock.cycle, request: livelock.request });
                }
                Outcome::Broken(_) => {
                    let doubt = format!("it is still unmet after {MOST_LAPS} laps, but the states no longer repeat");
                    self.doubts[oracle] = Some(doubt);
                }
                Outcome::Doubtful(doubt) => self.doubts[oracle] = Some(words::doubt(&self.world, doubt)),
                Outcome::Sound => {}
            }
        }
        Ok(())
    }

    /// Takes a saved failure's steps, and goes round its cycle until a state repeats.
    pub fn replay(&mut self, Script { steps: specs, cycle }: &Script) -> Result<Ending, Halt> {
        let mut walk = self.begin()?;
        let mut blocked = self.follow(&mut walk, specs)?;
        let mut lap_starts = Vec::new();
        while blocked.is_none() && !cycle.is_empty() {
            let repeated = lap_starts.iter().copied().find(|&it: &usize| walk.states[it] == *walk.end());
            if let Some(first) = repeated.or(lap_starts.get(MOST_LAPS - 1).copied()) {
                self.judge_ring(&walk, first)?;
                break;
            }
            lap_starts.push(walk.steps.len());
            blocked = self.follow(&mut walk, cycle)?.map(|at| specs.len() + at);
        }
        self.judge_end(&walk)?;
        // A trace may end where messages still go round, though they change nothing.
        if cycle.is_empty() && blocked.is_none() && !self.live_oracles().is_empty() {
            self.search(walk.steps.clone(), walk.end())?;
        }
        self.counts = Counts { states: walk.states.len() as u64, ..Counts::default() };
        Ok(match blocked {
            _ if walk.end().failed.is_some() => Ending::Settled,
            Some(at) => Ending::Blocked(at + 1),
            None => Ending::Complete,
        })
    }
}
