//! The network as a model for Stateright, which searches it breadth first and merges equal states.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use morphcheck::results::FailureKind;
use morphcheck_formula::call::Halt;
use morphcheck_formula::formula::Evidence;
use morphcheck_subject::{interrupt, own_resident_bytes};
use stateright::{Checker, Model, Property};

use crate::doubt::ask_again;
use crate::explore::{Ending, Plan, Trouble};
use crate::nodes::Response;
use crate::script::Deed;
use crate::watch::Watch;
use crate::world::{State, Step, World};

/// The limits are looked at after so many states, and after any call.
const STRIDE: u64 = 256;
/// After so many questions, and whenever they have grown sixteenfold, the latest few are asked again.
const FIRST_DOUBT: usize = 256;
const EARLY_REPEATS: usize = 32;

/// A property is a plain function with a fixed name, so there is one for each place that a suite may fill.
macro_rules! properties {
    ($($place:literal)*) => {
        [$((stringify!($place), (|model, state| model.is_sound(state, $place)) as fn(&Searched, &State) -> bool)),*]
    };
}
type Named = (&'static str, fn(&Searched, &State) -> bool);
const PROPERTIES: &[Named] = &properties!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40
    41 42 43 44 45 46 47 48 49 50
);
pub const MOST_ORACLES: usize = PROPERTIES.len() - 1;

/// What the search has met so far. The places are the oracles', and then one for a node that fails.
pub struct Survey {
    pub world: World,
    pub watch: Watch,
    pub breaches: Vec<Option<Evidence>>,
    pub states: u64,
    pub transitions: u64,
    pub depth: u32,
    /// The states at the depth limit from which a step would lead on.
    pub unfollowed: u64,
    pub ending: Option<Ending>,
    pub wavered: Option<Trouble>,
    next_doubt: usize,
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

impl Survey {
    pub fn new(world: World, plan: Plan, progress: Arc<AtomicU64>) -> Self {
        let (fresh, successors, ending) = Default::default();
        Self {
            watch: Watch::new(&world),
            breaches: vec![None; world.oracles.len() + 1],
            world,
            states: 0,
            transitions: 0,
            depth: 0,
            unfollowed: 0,
            ending,
            wavered: None,
            next_doubt: FIRST_DOUBT,
            plan,
            resident_before: own_resident_bytes(),
            progress,
            fresh,
            successors,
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
            if self.breaches[place].is_none() {
                // An answer that changes no node is still to come for the monitor that waits for it.
                let word = self.world.monitor_word(place);
                let moves =
                    |(step, next): &(Step, State)| step.deed == Deed::Deliver && next.words[word] != state.words[word];
                let is_at_rest = is_still && !self.successors.iter().any(moves);
                self.breaches[place] = match place < last {
                    true => self.watch.breach(&self.world, state, place, is_at_rest)?,
                    false => state.failed.map(|_| Evidence::default()),
                };
                fresh.extend(self.breaches[place].as_ref().map(|_| place));
            }
        }
        Ok(fresh)
    }

    fn limit(&self) -> Result<Option<Ending>, Halt> {
        self.progress.store(self.states, Relaxed);
        interrupt::check()?;
        let Plan { deadline, memory, most_states, .. } = self.plan;
        let limits = [
            (deadline.is_some_and(|it| Instant::now() > it), Ending::OutOfTime),
            (
                memory.is_some_and(|it| own_resident_bytes().saturating_sub(self.resident_before) > it),
                Ending::OutOfMemory,
            ),
            (most_states.is_some_and(|it| self.states > it), Ending::OutOfMemory),
        ];
        Ok(limits.into_iter().find(|it| it.0).map(|it| it.1))
    }

    fn visit(&mut self, state: &State) -> Result<Option<Ending>, Halt> {
        if self.is_winding_down && state.failed.is_none() {
            self.successors.clear();
            return Ok(None);
        }
        let calls = self.world.nodes.calls;
        self.fresh = self.judge(state)?;
        // A node that wavers makes new states without end, so this can't wait for the end.
        if self.plan.doubts && self.world.nodes.asked.len() >= self.next_doubt {
            self.next_doubt = self.world.nodes.asked.len() * 16;
            let latest = Vec::from_iter(self.world.nodes.asked.iter().rev().take(EARLY_REPEATS).copied());
            self.wavered = ask_again(&mut self.world, latest, None)?;
        }
        if self.world.network.depth == Some(state.depth) {
            self.unfollowed += u64::from(!self.successors.is_empty());
            self.successors.clear();
        }
        self.states += u64::from(state.failed.is_none());
        (self.transitions, self.depth) = (self.transitions + self.successors.len() as u64, state.depth);
        let is_dear = |question| matches!(self.world.nodes.response(question), Response::Failed(it) if it.kind != FailureKind::Exception);
        // More crashes and timeouts would each cost much, and say little.
        self.is_winding_down |= self.successors.iter().any(|(_, it)| it.failed.is_some_and(is_dear));
        let (oracles, fault) = self.breaches.split_at(self.world.oracles.len());
        let is_settled = oracles.iter().all(Option::is_some)
            || self.wavered.is_some()
            || (self.is_winding_down && fault[0].is_some())
            || self.plan.stops_at.iter().any(|&place| self.breaches[place].is_some());
        match is_settled {
            true => Ok(Some(Ending::Settled)),
            false
                if self.states.is_multiple_of(STRIDE)
                    || self.successors.len() > 64
                    || calls != self.world.nodes.calls =>
            {
                self.limit()
            }
            false => Ok(None),
        }
    }
}

struct Searched {
    survey: Arc<Mutex<Survey>>,
    start: State,
}

impl Searched {
    fn survey(&self) -> MutexGuard<'_, Survey> {
        self.survey.lock().expect("a panic has ended the search")
    }

    /// Stateright keeps the last state that broke a property, so only the first, which is nearest, may say so.
    fn is_sound(&self, state: &State, place: usize) -> bool {
        let survey = &mut *self.survey();
        if place == 0 {
            survey.fresh.clear();
            if survey.ending.is_none() {
                survey.ending = survey.visit(state).unwrap_or_else(|halt| Some(Ending::Halted(halt)));
            }
        }
        !survey.fresh.contains(&place)
    }
}

impl Model for Searched {
    type State = State;
    type Action = (Step, State);

    fn init_states(&self) -> Vec<State> {
        vec![self.start.clone()]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Self::Action>) {
        let survey = &mut *self.survey();
        if survey.is_retracing {
            actions.extend(survey.world.successors(state).expect("every answer on the way is known"));
        } else if survey.ending.is_none() {
            actions.append(&mut survey.successors);
        }
    }

    fn next_state(&self, _: &State, (_, next): Self::Action) -> Option<State> {
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let places = &PROPERTIES[..self.survey().breaches.len()];
        places.iter().map(|&(name, condition)| Property::always(name, condition)).collect()
    }
}

/// Searches from `start`, and returns a shortest way to each place that it was the first to break.
pub fn search(survey: Survey, start: &State) -> (Survey, Vec<(usize, Vec<Step>)>) {
    let survey = Arc::new(Mutex::new(survey));
    // One thread keeps the search in order, and so its traces shortest.
    let checker =
        Searched { survey: survey.clone(), start: State { depth: 0, ..start.clone() } }.checker().spawn_bfs().join();
    checker.model().survey().is_retracing = true;
    let mut found = checker.discoveries();
    let way = |(place, (name, _)): (usize, &Named)| {
        Some((place, found.remove(name)?.into_actions().into_iter().map(|(step, _)| step).collect()))
    };
    let ways = PROPERTIES.iter().enumerate().filter_map(way).collect();
    drop(checker);
    let survey = Arc::into_inner(survey).and_then(|it| it.into_inner().ok());
    (survey.expect("the search is over"), ways)
}
