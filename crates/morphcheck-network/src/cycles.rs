//! Looks for livelocks among the states that a search has visited, a strongly connected component at a time.

use morphcheck_formula::Halt;

use crate::explore::Ending;
use crate::fairness::{Component, Effect};
use crate::liveness::{Livelock, Liveness, Outcome};
use crate::search::{Explorer, STRIDE, Way};
use crate::table::Id;
use crate::words;

impl Explorer<'_> {
    /// Takes the arrivals from one of `component`'s states again, and adds those that stay in it. It says whether all do.
    fn add_edges(&mut self, component: &mut Component, id: Id) -> Result<bool, Halt> {
        let (state, mut all_stay) = (self.states.get(id), true);
        for step in self.world.steps(&state).into_iter().filter(|it| it.may_recur(&state)) {
            let mut next = self.world.take(&state, step)?;
            let (target, absorbed) = self.locate(&mut next)?;
            match target.and_then(|it| component.states.binary_search(&it).ok()) {
                Some(vertex) => {
                    let effect = Effect::of(&self.world, &state, step).absorbing(&next, absorbed);
                    component.add_edge(vertex as Id, effect);
                }
                None => all_stay = false,
            }
        }
        component.graph.add_vertex();
        Ok(all_stay)
    }

    /// It returns the limit that stopped it, if one did.
    pub fn search_cycles(&mut self) -> Result<Option<Ending>, Halt> {
        let oracles = self.live_oracles();
        if oracles.is_empty() {
            return Ok(None);
        }
        let mut nearest = Vec::from_iter(oracles.iter().map(|_| None::<Livelock>));
        let (mut ending, mut work) = (None, 0 as Id);
        'components: for members in self.graph.cyclic_components(|_| true) {
            let is_beaten = |found: &Option<Livelock>| found.as_ref().is_some_and(|it| it.entry < members[0]);
            if nearest.iter().all(is_beaten) {
                break;
            }
            let (mut component, mut is_closed) = (Component::of(members.clone()), true);
            for &id in &members {
                is_closed &= self.add_edges(&mut component, id)?;
                work += 1;
                ending = if work.is_multiple_of(STRIDE) { self.limit()? } else { None };
                if ending.is_some() {
                    break 'components;
                }
            }
            let dead_end = is_closed.then(|| component.dead_end(&self.states)).flatten();
            let liveness = Liveness::new(&component, &self.states);
            for (&oracle, found) in oracles.iter().zip(&mut nearest).filter(|it| !is_beaten(it.1)) {
                let doubt = match liveness.judge(&self.world, &mut self.watch, oracle)? {
                    Outcome::Broken(own) => {
                        *found = found.take().filter(|it| it.entry < own.entry).or(Some(own));
                        continue;
                    }
                    Outcome::Doubtful(doubt) => Some(doubt),
                    Outcome::Sound => dead_end,
                };
                self.doubts[oracle] = self.doubts[oracle].take().or(doubt.map(|it| words::doubt(&self.world, it)));
            }
        }
        for (oracle, found) in oracles.into_iter().zip(nearest) {
            if let Some(Livelock { entry, cycle, request }) = found {
                self.ways[oracle] = Some(Way { steps: self.steps_to(entry, true)?, cycle, request });
            }
        }
        Ok(ending)
    }
}
