//! A way through the network's states, in words, as a chart, and as steps that can be taken again.

use std::collections::BTreeSet;

use morphcheck::words::{counted, listed};
use morphcheck_formula::Halt;
use morphcheck_formula::figure::{Figure, Message};
use morphcheck_value::Value;

use crate::faults::FaultKind;
use crate::monitor::{Event, EventKind};
use crate::nodes::{Question, Response};
use crate::script::{Action, CYCLE, StepSpec};
use crate::search::Way;
use crate::state::State;
use crate::steps::Step;
use crate::table::Id;
use crate::words::named;
use crate::world::World;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// As a `prefix` would list them.
    steps: Vec<Value>,
    /// How many of them come before the cycle, if there is one.
    cycle: Option<usize>,
    /// One for the start, one for each step, and one before the cycle.
    pub lines: Vec<String>,
    /// By node, at the end.
    pub states: Vec<(String, Value)>,
    pub has_overflowed: bool,
    messages: Vec<Message>,
    pub(crate) questions: Vec<Question>,
}

impl World<'_> {
    /// The ids on each side of a partition, the smaller side first.
    fn sides(&self, sides: usize) -> [Vec<&str>; 2] {
        let mut both = [Vec::new(), Vec::new()];
        for (bit, &node) in self.network.fault(FaultKind::Partition).nodes.iter().enumerate() {
            both[1 - (sides >> bit & 1)].push(self.nodes.names[node].as_str());
        }
        both.sort_by_key(Vec::len);
        both
    }

    fn plain_spec(&self, state: &State, step @ Step { action, at, wait }: Step) -> StepSpec {
        let object = match (action, step.flight(state)) {
            (_, Some(flight)) => self.nodes.envelopes[flight.envelope].value.clone(),
            (Action::Crash, _) => Value::text(&self.nodes.names[at]),
            (Action::Partition, _) => Value::list(self.sides(at)[0].iter().map(|it| Value::text(it))),
            _ => Value::Bool(true),
        };
        StepSpec { action, object, wait: self.network.delay.filter(|_| step.takes_time()).map(|_| wait), skip: 0 }
    }

    /// The steps that match `spec` exactly, or if there are none, those that match the fields that it gives.
    fn fitting(&self, state: &State, spec: &StepSpec) -> Vec<Step> {
        let mut steps = self.steps(state);
        if spec.action == Action::Partition {
            // Either side may be named, in any order.
            let named = BTreeSet::from_iter(spec.object.parts().filter_map(Value::as_text));
            let is_named = |side: Vec<&str>| BTreeSet::from_iter(side) == named;
            steps.retain(|it| it.action == spec.action && self.sides(it.at).into_iter().any(is_named));
            return steps;
        }
        steps.retain(|&it| spec.is_met_by(&self.plain_spec(state, it)));
        // Where no wait is asked for, a message has a step for each.
        steps.dedup_by_key(|it| it.at);
        let whole = Vec::from_iter(steps.iter().copied().filter(|&it| self.plain_spec(state, it).is_met_by(spec)));
        if whole.is_empty() { steps } else { whole }
    }

    pub fn find_step(&self, state: &State, spec: &StepSpec) -> Option<Step> {
        self.fitting(state, spec).get(spec.skip).copied()
    }

    fn spec(&self, state: &State, step: Step) -> StepSpec {
        let spec = self.plain_spec(state, step);
        StepSpec { skip: self.fitting(state, &spec).iter().position(|it| *it == step).unwrap_or(0), ..spec }
    }

    /// What happens in a step, before its node answers.
    pub fn describe(&self, state: &State, step: Step) -> (String, Message) {
        let arrow =
            |from: &str, to: &str, label| Message { from: from.into(), to: to.into(), label, lost: false, sent: None };
        let across = |words: String| (words.clone(), arrow("", "", words));
        let Some(flight) = step.flight(state) else {
            return match step.action {
                Action::Crash => {
                    let node = &self.nodes.names[step.at];
                    (format!("{node} crashes and starts again"), arrow(node, node, "crash and restart".into()))
                }
                Action::Partition => {
                    let [few, others] = self.sides(step.at).map(|side| listed(side, "and"));
                    across(format!("a partition cuts {few} off from {others}"))
                }
                _ => across("the partition heals".into()),
            };
        };
        let (from, to, label) = self.parts(flight.envelope);
        match step.action {
            _ if self.link(&flight).is_none() => {
                (format!("{} fires", named(self, flight.envelope)), arrow(from, to, format!("timer {label}")))
            }
            Action::Drop | Action::Cut => {
                let place = if step.action == Action::Cut { " in the partition" } else { "" };
                (
                    format!("{} is lost{place}", named(self, flight.envelope)),
                    Message { lost: true, ..arrow(from, to, label) },
                )
            }
            _ if step.action == Action::Duplicate || flight.is_copy => {
                (format!("{to} receives a copy of {label} from {from}"), arrow(from, to, label + ", a copy"))
            }
            _ => (format!("{to} receives {label} from {from}"), arrow(from, to, label)),
        }
    }

    /// What the latest step sent.
    fn sent_messages(&self, names_senders: bool) -> Vec<String> {
        let words = |(at, &(kind, id)): (usize, &(EventKind, Id))| {
            let (from, to, label) = self.parts(id);
            let sender = if names_senders { format!(" from {from}") } else { String::new() };
            let has_overflowed = self.events.get(at + 1) == Some(&(EventKind::Overflowed, id));
            let full = if has_overflowed { " (lost: its queue is full)" } else { "" };
            (kind == EventKind::Sent).then(|| format!("{label}{sender} to {to}{full}"))
        };
        Vec::from_iter(self.events.iter().enumerate().filter_map(words))
    }

    /// Takes the steps again from the start, and goes once round the cycle.
    pub fn trace(&mut self, way: &Way) -> Result<(Trace, State), Halt> {
        let (mut state, mut clock) = (self.start()?, 0);
        let mut trace = Trace { cycle: (!way.cycle.is_empty()).then_some(way.steps.len()), ..Trace::default() };
        let overflows = |events: &[Event]| events.iter().any(|it| it.0 == EventKind::Overflowed);
        trace.has_overflowed = overflows(&self.events);
        let sent = self.sent_messages(true);
        if !sent.is_empty() {
            trace.lines.push(format!("at the start: {}", sent.join("\n              ")));
        }
        // Each message on its way, with the number of the step that sent it.
        let mut posted = Vec::from_iter(self.events.iter().filter(|it| it.0 == EventKind::Sent).map(|it| (it.1, 0)));
        for (number, &step) in (1..).zip(way.steps.iter().chain(&way.cycle)) {
            if trace.cycle == Some(number - 1) {
                let ticks: u64 = way.cycle.iter().map(|it| u64::from(it.wait)).sum();
                let period = match ticks {
                    _ if self.network.delay.is_none() => String::new(),
                    0 => ", while no time passes".into(),
                    _ => format!(", every {}", counted(ticks, "tick")),
                };
                let then = if trace.lines.is_empty() { "" } else { "and then " };
                trace.lines.push(format!("{then}again and again{period}:"));
            }
            let (words, mut message) = self.describe(&state, step);
            let envelope = step.flight(&state).map(|it| it.envelope);
            if let Some(at) = posted.iter().position(|it| Some(it.0) == envelope) {
                let stays = step.action == Action::Duplicate || self.is_kept(posted[at].0);
                message.sent = Some(if stays { posted[at] } else { posted.remove(at) }.1);
            }
            trace.steps.push(self.spec(&state, step).value());
            trace.questions.extend(self.question(&state, step)?.map(|it| it.1));
            (state, clock) = (self.take(&state, step)?, clock + u64::from(step.wait));
            trace.has_overflowed |= overflows(&self.events);
            for &(kind, envelope) in &self.events {
                match kind {
                    EventKind::Sent => {
                        posted.retain(|it| it.0 != envelope || !self.is_kept(envelope));
                        posted.push((envelope, number));
                    }
                    EventKind::Overflowed => _ = posted.pop(),
                    _ => {}
                }
            }
            let time = self.network.delay.map(|_| format!("tick {clock}: ")).unwrap_or_default();
            let sent = self.sent_messages(false);
            let sends = if sent.is_empty() { "" } else { "; sends " };
            trace.lines.push(format!("{number}. {time}{words}{sends}{}", sent.join(", ")));
            message.label = format!("{number}. {}", message.label);
            trace.messages.push(message);
        }
        // What the cycle sends last is what starts it again.
        let is_pending = |&(envelope, number): &(Id, usize)| {
            number > way.steps.len() && state.flights.iter().any(|it| it.envelope == envelope && !it.is_copy)
        };
        for (envelope, number) in posted.into_iter().filter(is_pending) {
            let (from, to, label) = self.parts(envelope);
            let label = format!("next time round: {label}");
            trace.messages.push(Message { from: from.into(), to: to.into(), label, lost: false, sent: Some(number) });
        }
        let local = |(node, id): (usize, &str)| (id.into(), self.nodes.locals[state.words[node]].value.clone());
        trace.states = self.network.ids().enumerate().map(local).collect();
        Ok((trace, state))
    }

    pub fn fault(&self, state: &State) -> Option<(Question, &morphcheck_formula::call::Fault)> {
        let question = state.failed?;
        if let Response::Failed(fault) = self.nodes.response(question) { Some((question, fault)) } else { None }
    }
}

impl Trace {
    /// As it is saved.
    pub fn value(&self) -> Value {
        let (steps, cycle) = self.steps.split_at(self.cycle.unwrap_or(self.steps.len()));
        let cycle = self.cycle.map(|_| Value::record([(CYCLE, Value::list(cycle.iter().cloned()))]));
        Value::list(steps.iter().cloned().chain(cycle))
    }

    pub fn length(&self) -> String {
        let steps = |count: usize| counted(count as u64, "step");
        match self.cycle {
            Some(before) => {
                format!("a way in of {}, and a cycle of {}", steps(before), steps(self.steps.len() - before))
            }
            None => format!("a shortest trace, of {}", steps(self.steps.len())),
        }
    }

    pub fn figure(&self) -> Option<Figure> {
        let (title, messages, cycle) = ("The trace".into(), self.messages.clone(), self.cycle.map(|it| it + 1));
        (!messages.is_empty()).then_some(Figure::Sequence { title, messages, cycle })
    }
}
