//! Whether a failure can really happen, where the search has merged states that aren't quite equal.

use morphcheck_formula::Halt;

use crate::network::Replay;
use crate::replay::MOST_LAPS;
use crate::search::Way;
use crate::table::Id;
use crate::words::named;
use crate::world::World;

impl World<'_> {
    /// A message that was sent on the way more often than a state counts, and doesn't go on arriving.
    pub fn uncounted_message(&mut self, way: &Way) -> Result<Option<Id>, Halt> {
        let (mut state, mut uncounted) = (self.start()?, self.uncounted.clone());
        for &step in &way.steps {
            state = self.take(&state, step)?;
            uncounted.extend(&self.uncounted);
        }
        for &step in &way.cycle {
            uncounted.retain(|&it| it != state.flights[step.at].envelope);
            state = self.take(&state, step)?;
        }
        Ok(uncounted.first().copied())
    }

    /// A node that is merged by its views, and answers otherwise when it has really had these steps, lap after lap.
    fn misleading_view(&mut self, way: &Way) -> Result<Option<usize>, Halt> {
        if self.network.roles.iter().all(|it| it.replay != Some(Replay::Views)) {
            return Ok(None);
        }
        let (mut end, mut way_in, mut lap) = (self.start()?, Vec::new(), Vec::new());
        for (steps, questions) in [(&way.steps, &mut way_in), (&way.cycle, &mut lap)] {
            for &step in steps {
                questions.extend(self.question(&end, step)?.map(|it| it.1));
                end = self.take(&end, step)?;
            }
        }
        if way.cycle.is_empty() {
            // At rest, the timers still come round.
            let timers = end.flights.iter().filter(|it| self.link(it).is_none());
            lap.extend(timers.map(|it| (end.words[self.nodes.envelopes[it.envelope].dest], it.envelope)));
        }
        let mut histories = Vec::from_iter((0..self.network.nodes.len()).map(|it| vec![self.nodes.init(it, false)]));
        for question in way_in.into_iter().chain(lap.repeat(MOST_LAPS)) {
            let node = self.nodes.envelopes[question.1].dest;
            if self.network.role(node).replay == Some(Replay::Views) {
                histories[node].push(question.1);
                if self.nodes.response_to_history(question, &histories[node])? != *self.nodes.response(question) {
                    return Ok(Some(node));
                }
            }
        }
        Ok(None)
    }

    /// Why a deadlock or a livelock may not be real, if it may not.
    pub fn objection(&mut self, way: &Way) -> Result<Option<String>, Halt> {
        if let Some(message) = self.uncounted_message(way)? {
            let message = named(self, message);
            return Ok(Some(format!("it depends on how often {message} was sent; give `duplicates` a number")));
        }
        Ok(self.misleading_view(way)?.map(|node| {
            let node = &self.nodes.names[node];
            format!("a run seems to break it, but only because {node}'s view leaves out something that affects {node}")
        }))
    }
}
