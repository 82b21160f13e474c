//! The network as a model for Stateright, which searches it breadth first and merges equal states.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use morphcheck::results::FailureKind;
use morphcheck_formula::{Evidence, Halt};
use morphcheck_subject::{interrupt, own_resident_bytes};
use stateright::{Checker, Model, Property};

use crate::explore::{Ending, Plan, Trouble};
use crate::flakiness::ask_again;
use crate::nodes::Response;
use crate::script::Action;
use crate::watch::Watch;
use crate::world::{State, Step, World};

/// The limits are looked at after so many states, and after any call.
const STRIDE: u64 = 256;
/// After so many questions, and whenever they have grown sixteenfold, the latest few are asked again.
const FIRST_RECHECK: usize = 256;
const EARLY_REPEATS: usize = 32;

/// A property is a plain function with a fixed name, so there is one for each place that a suite may fill.
macro_rules! properties {
    ($($place:literal)*) => {
        [$((stringify!($place), (|model, state| model.is_sound(state, $place)) as fn(&NetworkModel, &State) -> bool)),*]
    };
}
type Named = (&'static str, fn(&NetworkModel, &State) -> bool);
const PROPERTIES: &[Named] = &properties!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40
    41 42 43 44 45 46 47 48 49 50
);
pub const MOST_ORACLES: usize = PROPERTIES.len() - 1;

/// The size of the search so far.
#[derive(Default)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub depth: u32,
    /// The states at the depth limit from which a step would lead on.
    pub unfollowed: u64,
}

/// What the search has met so far. A place is a property's index: one for each oracle, then one for a failing node.
pub struct Explorer {
    pub world: World,
    pub watch: Watch,
    pub violations: Vec<Option<Evidence>>,
    pub counts: Counts,
    pub ending: Option<Ending>,
    pub flakiness: Option<Trouble>,
    next_recheck: usize,
    plan: Plan,
    resident_before: u64,
    progress: Arc<AtomicU64>,
    /// The places that the latest state was the first to break, and the steps from it.
    fresh: Vec<usize>,
    successors: Vec<(Step, State)>,
    /// A node has crashed or hung, so the search ends as soon as it has a trace of a failure.
    is_winding_down: bool,
    is_retracing: bool,
}

impl Explorer {
    pub fn new(world: World, plan: Plan, progress: Arc<AtomicU64>) -> Self {
        Self {
            watch: Watch::new(&world),
            violations: vec![None; world.oracles.len() + 1],
            world,
            counts: Counts::default(),
            ending: None,
            flakiness: None,
            next_recheck: FIRST_RECHECK,
            plan,
            resident_before: own_resident_bytes(),
            progress,
            fresh: Vec::new(),
            successors: Vec::new(),
            is_winding_down: false,
            is_retracing: false,
        }
    }

    /// Judges a state, and returns the places that it is the first to break.
    pub fn judge(&mut self, state: &State) -> Result<Vec<usize>, Halt> {
        let (mut fresh, last) = (Vec::new(), self.world.oracles.len());
        self.successors = self.world.successors(state)?;
        let is_still = self.world.is_at_rest(state, &self.successors)?;
        for place in 0..=last {
            if self.violations[place].is_none() {
                // An answer that changes no node is still to come for the monitor that waits for it.
                let word = self.world.monitor_word(place);
                let moves = |(step, next): &(Step, State)| {
                    step.action == Action::Deliver && next.words[word] != state.words[word]
                };
                let is_at_rest = is_still && !self.successors.iter().any(moves);
                self.violations[place] = match place < last {
                    true => self.watch.violation(&self.world, state, place, is_at_rest)?,
                    false => state.failed.map(|_| Evidence::default()),
                };
                if self.violations[place].is_some() {
                    fresh.push(place);
                }
            }
        }
        Ok(fresh)
    }

    fn limit(&self) -> Result<Option<Ending>, Halt> {
        self.progress.store(self.counts.states, Relaxed);
        interrupt::check()?;
        let Plan { deadline, memory, most_states, .. } = self.plan;
        if deadline.is_some_and(|it| Instant::now() > it) {
            return Ok(Some(Ending::OutOfTime));
        }
        let is_too_large = memory.is_some_and(|it| own_resident_bytes().saturating_sub(self.resident_before) > it)
            || most_states.is_some_and(|it| self.counts.states > it);
        Ok(is_too_large.then_some(Ending::OutOfMemory))
    }

    fn visit(&mut self, state: &State) -> Result<Option<Ending>, Halt> {
        if self.is_winding_down && state.failed.is_none() {
            self.successors.clear();
            return Ok(None);
        }
        let calls = self.world.nodes.calls;
        self.fresh = self.judge(state)?;
        // A flaky node makes new states without end, so this can't wait for the end.
        if self.plan.checks_flakiness && self.world.nodes.asked.len() >= self.next_recheck {
            self.next_recheck = self.world.nodes.asked.len() * 16;
            let latest = Vec::from_iter(self.world.nodes.asked.iter().rev().take(EARLY_REPEATS).copied());
            self.flakiness = ask_again(&mut self.world, latest, None)?;
        }
        if self.world.network.depth == Some(state.depth) {
            self.counts.unfollowed += u64::from(!self.successors.is_empty());
            self.successors.clear();
        }
        self.counts.states += u64::from(state.failed.is_none());
        self.counts.transitions += self.successors.len() as u64;
        self.counts.depth = state.depth;
        let is_slow = |question| matches!(self.world.nodes.response(question), Response::Failed(it) if it.kind != FailureKind::Exception);
        // More crashes and timeouts would each cost much, and say little.
        self.is_winding_down |= self.successors.iter().any(|(_, it)| it.failed.is_some_and(is_slow));
        let (oracles, fault) = self.violations.split_at(self.world.oracles.len());
        let is_settled = oracles.iter().all(Option::is_some)
            || self.flakiness.is_some()
            || (self.is_winding_down && fault[0].is_some())
            || self.plan.stops_at.iter().any(|&place| self.violations[place].is_some());
        if is_settled {
            return Ok(Some(Ending::Settled));
        }
        let has_worked = self.successors.len() > 64 || calls != self.world.nodes.calls;
        if has_worked || self.counts.states.is_multiple_of(STRIDE) { self.limit() } else { Ok(None) }
    }
}

struct NetworkModel {
    explorer: Arc<Mutex<Explorer>>,
    start: State,
}

impl NetworkModel {
    fn explorer(&self) -> MutexGuard<'_, Explorer> {
        self.explorer.lock().expect("a panic has ended the search")
    }

    /// Stateright keeps the last state that broke a property, so only the first, which is nearest, may say so.
    fn is_sound(&self, state: &State, place: usize) -> bool {
        let explorer = &mut *self.explorer();
        if place == 0 {
            explorer.fresh.clear();
            if explorer.ending.is_none() {
                explorer.ending = explorer.visit(state).unwrap_or_else(|halt| Some(Ending::Halted(halt)));
            }
        }
        !explorer.fresh.contains(&place)
    }
}

impl Model for NetworkModel {
    type State = State;
    type Action = (Step, State);

    fn init_states(&self) -> Vec<State> {
        vec![self.start.clone()]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Self::Action>) {
        let explorer = &mut *self.explorer();
        if explorer.is_retracing {
            actions.extend(explorer.world.successors(state).expect("every answer on the way is known"));
        } else if explorer.ending.is_none() {
            actions.append(&mut explorer.successors);
        }
    }

    fn next_state(&self, _: &State, (_, next): Self::Action) -> Option<State> {
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let places = &PROPERTIES[..self.explorer().violations.len()];
        places.iter().map(|&(name, condition)| Property::always(name, condition)).collect()
    }
}

/// Searches from `start`, and returns a shortest way to each place that it was the first to break.
pub fn search(explorer: Explorer, start: &State) -> (Explorer, Vec<(usize, Vec<Step>)>) {
    let explorer = Arc::new(Mutex::new(explorer));
    // One thread keeps the search in order, and so its traces shortest.
    let checker = NetworkModel { explorer: explorer.clone(), start: State { depth: 0, ..start.clone() } }
        .checker()
        .spawn_bfs()
        .join();
    checker.model().explorer().is_retracing = true;
    let mut found = checker.discoveries();
    let way = |(place, (name, _)): (usize, &Named)| {
        Some((place, found.remove(name)?.into_actions().into_iter().map(|(step, _)| step).collect()))
    };
    let ways = PROPERTIES.iter().enumerate().filter_map(way).collect();
    drop(checker);
    let explorer = Arc::into_inner(explorer).and_then(|it| it.into_inner().ok());
    (explorer.expect("the search is over"), ways)
}
