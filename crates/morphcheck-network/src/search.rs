//! The search: breadth first through the network's states, so that each trace is a shortest one.

use std::time::{Duration, Instant};

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck_formula::Halt;
use morphcheck_subject::{interrupt, own_resident_bytes};

use crate::explore::{Ending, Plan, Trouble};
use crate::flakiness::ask_again;
use crate::graph::Graph;
use crate::growth;
use crate::nodes::Response;
use crate::script::Action;
use crate::state::{State, States};
use crate::steps::Step;
use crate::table::Id;
use crate::watch::Watch;
use crate::words;
use crate::world::World;

/// The limits are looked at after so many states, and after any call.
pub const STRIDE: Id = 256;
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
/// After so many questions, and whenever they have grown sixteenfold, the latest few are asked again.
const FIRST_RECHECK: usize = 256;
const EARLY_REPEATS: usize = 32;
/// The states may never end, so cycles are also looked for after so many, and whenever they have grown eightfold.
const FIRST_CYCLE_SEARCH: Id = 2048;

/// The size of the search so far.
#[derive(Default)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub depth: u32,
    /// The states at the depth limit from which a step would lead on.
    pub unfollowed: u64,
}

/// The steps from the very start to a failure, and for a livelock, then round its cycle.
#[derive(Clone, Default)]
pub struct Way {
    pub steps: Vec<Step>,
    pub cycle: Vec<Step>,
    /// The request that the cycle never answers.
    pub request: Option<Id>,
}

/// What the search has met so far. A place is the index of an oracle, or one past the last for a node that fails.
pub struct Explorer<'a> {
    pub world: World<'a>,
    pub watch: Watch,
    /// By place, how it was first broken.
    pub ways: Vec<Option<Way>>,
    /// By oracle, why the bounds leave it open.
    pub doubts: Vec<Option<String>>,
    pub counts: Counts,
    pub flakiness: Option<Trouble>,
    plan: &'a Plan,
    deadline: Option<Instant>,
    prefix: Vec<Step>,
    pub states: States,
    /// By state, the one before it on a shortest way.
    parents: Vec<Id>,
    /// The steps that may recur, without the idle ones. It stays empty unless an oracle speaks of fair runs.
    pub graph: Graph,
    next_recheck: usize,
    resident_before: u64,
    progress: &'a dyn Fn(u64),
    last_progress: Instant,
}

impl<'a> Explorer<'a> {
    pub fn new(world: World<'a>, plan: &'a Plan, progress: &'a dyn Fn(u64)) -> Self {
        Self {
            watch: Watch::new(&world),
            ways: vec![None; world.oracles.len() + 1],
            doubts: vec![None; world.oracles.len()],
            world,
            counts: Counts::default(),
            flakiness: None,
            plan,
            deadline: plan.deadline,
            prefix: Vec::new(),
            states: States::default(),
            parents: Vec::new(),
            graph: Graph::default(),
            next_recheck: FIRST_RECHECK,
            resident_before: own_resident_bytes(),
            progress,
            last_progress: awake::now(),
        }
    }

    /// It keeps only what the nodes have answered.
    pub fn afresh(self) -> Self {
        Self { resident_before: self.resident_before, ..Self::new(self.world, self.plan, self.progress) }
    }

    /// The oracles that speak of fair runs, and are not yet broken.
    pub fn live_oracles(&self) -> Vec<usize> {
        let oracles = &self.world.oracles;
        (0..oracles.len()).filter(|&it| oracles[it].is_liveness() && self.ways[it].is_none()).collect()
    }

    /// The places that a state is the first to break.
    pub fn judge(&mut self, state: &State) -> Result<Vec<usize>, Halt> {
        let (mut fresh, last) = (Vec::new(), self.world.oracles.len());
        let is_at_rest = self.world.has_liveness && self.world.is_at_rest(state)?;
        for place in (0..=last).filter(|&it| self.ways[it].is_none()) {
            let is_broken = match place < last {
                true => self.watch.is_broken(&self.world, state, is_at_rest, place)?,
                false => state.failed.is_some(),
            };
            if is_broken {
                fresh.push(place);
            }
        }
        Ok(fresh)
    }

    /// The number of the state that a step has led to, if it has one, and the steps that this absorbed.
    pub fn locate(&mut self, next: &mut State) -> Result<(Option<Id>, Vec<Step>), Halt> {
        if let Some(id) = self.states.find(next) {
            return Ok((Some(id), Vec::new()));
        }
        let absorbed = self.world.absorb(next)?;
        Ok((if absorbed.is_empty() { None } else { self.states.find(next) }, absorbed))
    }

    /// A shortest way to a state. Absorbed steps matter only to an oracle that speaks of fair runs.
    pub fn steps_to(&mut self, id: Id, has_absorbed: bool) -> Result<Vec<Step>, Halt> {
        let chain = Vec::from_iter(std::iter::successors(Some(id), |&it| (it > 0).then(|| self.parents[it as usize])));
        let mut steps = self.prefix.clone();
        'pairs: for pair in chain.windows(2).rev() {
            for (step, mut next) in self.world.successors(&self.states.get(pair[1]))? {
                let (found, absorbed) = self.locate(&mut next)?;
                if found == Some(pair[0]) {
                    steps.push(step);
                    steps.extend(absorbed.into_iter().filter(|_| has_absorbed));
                    continue 'pairs;
                }
            }
            unreachable!("a step leads to a state from its parent");
        }
        Ok(steps)
    }

    pub fn limit(&mut self) -> Result<Option<Ending>, Halt> {
        let now = awake::now();
        if now > self.last_progress + PROGRESS_PERIOD {
            self.last_progress = now;
            (self.progress)(self.counts.states);
        }
        interrupt::check()?;
        if self.deadline.is_some_and(|it| now > it) {
            return Ok(Some(Ending::OutOfTime));
        }
        let is_too_large = |most: u64| own_resident_bytes().saturating_sub(self.resident_before) > most;
        Ok(self.plan.memory.is_some_and(is_too_large).then_some(Ending::OutOfMemory))
    }

    fn is_settled(&self) -> bool {
        self.ways[..self.world.oracles.len()].iter().all(Option::is_some)
            || self.flakiness.is_some()
            || self.plan.stops_at.iter().any(|&place| self.ways[place].is_some())
    }

    /// Judges a state and adds those that follow it. It returns a state in which a node has crashed or hung, if any is new.
    fn visit(&mut self, id: Id) -> Result<Option<Id>, Halt> {
        let state = self.states.get(id);
        let mut successors = self.world.successors(&state)?;
        let is_replay = self.plan.only.is_some();
        if is_replay {
            successors.retain(|(step, next)| step.may_recur(&state) && self.world.is_alike(&state, next));
        }
        for place in self.judge(&state)? {
            let is_liveness = self.world.oracles.get(place).is_some_and(|it| it.is_liveness());
            self.ways[place] = Some(Way { steps: self.steps_to(id, is_liveness)?, ..Way::default() });
        }
        let is_last = !is_replay && self.world.network.depth == Some(self.counts.depth);
        let (mut changes, mut goes_on, mut fatal) = (0, false, None);
        for (step, mut next) in successors {
            let target = match self.locate(&mut next)?.0 {
                Some(known) => known,
                None if is_last => {
                    let is_owed = step.may_recur(&state) && !state.flights[step.at].is_copy;
                    goes_on |= is_owed || step.action == Action::Heal;
                    changes += 1;
                    continue;
                }
                None => {
                    self.parents.push(id);
                    self.states.add(&next)
                }
            };
            changes += u64::from(target != id);
            if self.world.has_liveness && step.may_recur(&state) {
                self.graph.targets.push(target);
            }
            let is_fatal = |it| matches!(self.world.nodes.response(it), Response::Failed(fault) if fault.kind != FailureKind::Exception);
            fatal = fatal.or(next.failed.is_some_and(is_fatal).then_some(target));
        }
        if self.world.has_liveness {
            self.graph.add_vertex();
        }
        if goes_on && self.world.has_liveness && !self.world.is_at_rest(&state)? {
            for oracle in self.live_oracles() {
                self.doubts[oracle].get_or_insert_with(|| words::beyond_depth(&self.world, &state, oracle));
            }
        }
        self.counts.states += u64::from(state.failed.is_none());
        match is_last {
            true => self.counts.unfollowed += u64::from(changes > 0),
            false => self.counts.transitions += changes,
        }
        Ok(fatal)
    }

    /// A flaky node makes new states without end, so this can't wait for the end.
    fn recheck(&mut self) -> Result<(), Halt> {
        let asked = &self.world.nodes.asked;
        if self.plan.checks_flakiness && asked.len() >= self.next_recheck {
            self.next_recheck = asked.len() * 16;
            let latest = Vec::from_iter(asked.iter().rev().take(EARLY_REPEATS).copied());
            self.flakiness = ask_again(&mut self.world, latest, None)?;
        }
        Ok(())
    }

    /// Searches from the state to which `prefix` leads. In a replay, it takes only the steps that change nothing.
    pub fn search(&mut self, prefix: Vec<Step>, start: &State) -> Result<Ending, Halt> {
        let began = awake::now();
        self.prefix = prefix;
        self.parents.push(self.states.add(start));
        let (mut id, mut level_end, mut next_cycle_search) = (0, 1, FIRST_CYCLE_SEARCH);
        while id < self.states.len() {
            if id == level_end {
                (self.counts.depth, level_end) = (self.counts.depth + 1, self.states.len());
            }
            let (calls, transitions) = (self.world.nodes.calls, self.counts.transitions);
            let fatal = self.visit(id)?;
            id += 1;
            self.recheck()?;
            // More crashes and timeouts would each cost much, and say little.
            if let Some(fatal) = fatal {
                let place = self.world.oracles.len();
                if self.ways[place].is_none() {
                    self.ways[place] = Some(Way { steps: self.steps_to(fatal, false)?, ..Way::default() });
                }
                return Ok(Ending::Settled);
            }
            if self.is_settled() {
                return Ok(Ending::Settled);
            }
            let is_full = self.plan.most_states.is_some_and(|it| self.counts.states > it);
            let has_worked = calls != self.world.nodes.calls || self.counts.transitions > transitions + 64;
            let ending = match () {
                () if is_full => self.search_cycles()?.or(Some(Ending::OutOfMemory)),
                () if id == next_cycle_search => {
                    next_cycle_search = next_cycle_search.saturating_mul(8);
                    self.search_cycles()?.or(self.is_settled().then_some(Ending::Settled))
                }
                () if has_worked || id.is_multiple_of(STRIDE) => self.limit()?,
                () => None,
            };
            if ending == Some(Ending::OutOfTime) {
                // Slow nodes may never reach the next search for cycles, so one more gets a little time of its own.
                self.deadline = Some(awake::now() + awake::since(began) / 10);
                self.search_cycles()?;
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        if let Some(ending) = self.search_cycles()? {
            return Ok(ending);
        }
        self.live_oracles().into_iter().for_each(|it| self.watch.look_on_the_way(&self.world, &self.states, it));
        Ok(Ending::Complete)
    }

    /// What seems to make states without end.
    pub fn advice(&self) -> Option<String> {
        let latest = (0..self.states.len()).rev().step_by(1 + self.states.len() as usize / 4096).take(1024);
        growth::advice(&self.world, latest.map(|id| self.states.get(id)))
    }
}
