//! A way through the network's states, in words, as a chart, and as steps that can be taken again.

use morphcheck_formula::Halt;
use morphcheck_formula::figure::{Figure, Message};
use morphcheck_value::Value;

use crate::monitor::EventKind;
use crate::nodes::{Question, Response};
use crate::script::{Action, StepSpec};
use crate::table::Id;
use crate::world::{State, Step, World};

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// As a `prefix` would list them.
    pub steps: Vec<Value>,
    /// One for the start, and one for each step.
    pub lines: Vec<String>,
    /// By node, at the end.
    pub states: Vec<(String, Value)>,
    messages: Vec<Message>,
    pub(crate) questions: Vec<Question>,
}

/// `grant(lock=1)` for a body with a `type`.
fn label(message: &Value) -> String {
    let body = message.field("body").unwrap_or(message);
    let (Value::Record(record), Some(kind)) = (body, body.field("type").and_then(Value::as_text)) else {
        return format!("{body:#}");
    };
    let others = record.fields.iter().filter(|(key, _)| key.as_text() != Some("type"));
    let entry =
        |(key, own): &(Value, Value)| format!("{}={own:#}", key.as_text().map_or(key.to_string(), String::from));
    match Vec::from_iter(others.map(entry)).join(", ") {
        fields if fields.is_empty() => kind.into(),
        fields => format!("{kind}({fields})"),
    }
}

impl World {
    fn plain_spec(&self, state: &State, Step { action, at, wait }: Step) -> StepSpec {
        let object = match action {
            Action::Crash => Value::text(&self.nodes.names[at]),
            _ => self.nodes.envelopes[state.flights[at].envelope].value.clone(),
        };
        StepSpec { action, object, wait: self.network.delay.filter(|_| action != Action::Drop).map(|_| wait), skip: 0 }
    }

    /// The steps that match `spec` exactly, or if there are none, those that match the fields that it gives.
    fn fitting(&self, state: &State, spec: &StepSpec) -> Vec<Step> {
        let mut steps = self.steps(state);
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
        let names = &self.nodes.names;
        let arrow =
            |from: &str, to: &str, label| Message { from: from.into(), to: to.into(), label, lost: false, sent: None };
        if step.action == Action::Crash {
            let node = &names[step.at];
            return (format!("{node} crashes and starts again"), arrow(node, node, "crash and restart".into()));
        }
        let envelope = &self.nodes.envelopes[state.flights[step.at].envelope];
        let (from, to, label) = (&names[envelope.src], &names[envelope.dest], label(&envelope.value));
        match step.action {
            _ if envelope.is_timer => {
                (format!("{to}'s timer {label} fires"), arrow(from, to, format!("timer {label}")))
            }
            Action::Drop => {
                (format!("{label} from {from} to {to} is lost"), Message { lost: true, ..arrow(from, to, label) })
            }
            Action::Duplicate => {
                (format!("{to} receives a copy of {label} from {from}"), arrow(from, to, label + ", a copy"))
            }
            _ => (format!("{to} receives {label} from {from}"), arrow(from, to, label)),
        }
    }

    /// What the latest step sent.
    fn sent_messages(&self, names_senders: bool) -> Vec<String> {
        let words = |(at, &(kind, id)): (usize, &(EventKind, Id))| {
            let (envelope, names) = (&self.nodes.envelopes[id], &self.nodes.names);
            let sender = if names_senders { format!(" from {}", names[envelope.src]) } else { String::new() };
            let has_overflowed = self.events.get(at + 1) == Some(&(EventKind::Overflowed, id));
            let full = if has_overflowed { " (lost: its queue is full)" } else { "" };
            (kind == EventKind::Sent)
                .then(|| format!("{}{sender} to {}{full}", label(&envelope.value), names[envelope.dest]))
        };
        Vec::from_iter(self.events.iter().enumerate().filter_map(words))
    }

    /// Takes the steps again from the start.
    pub fn trace(&mut self, steps: &[Step]) -> Result<(Trace, State), Halt> {
        let (mut state, mut trace, mut clock) = (self.start()?, Trace::default(), 0);
        let sent = self.sent_messages(true);
        if !sent.is_empty() {
            trace.lines.push(format!("at the start: {}", sent.join("\n              ")));
        }
        // Each message on its way, with the number of the step that sent it.
        let mut posted = Vec::from_iter(self.events.iter().filter(|it| it.0 == EventKind::Sent).map(|it| (it.1, 0)));
        for (number, &step) in (1..).zip(steps) {
            let (words, mut message) = self.describe(&state, step);
            let envelope = state.flights.get(step.at).filter(|_| step.action != Action::Crash).map(|it| it.envelope);
            if let Some(at) = posted.iter().position(|it| Some(it.0) == envelope) {
                let stays = step.action == Action::Duplicate || self.network.keeps_messages();
                message.sent = Some(if stays { posted[at] } else { posted.remove(at) }.1);
            }
            trace.steps.push(self.spec(&state, step).value());
            trace.questions.extend(self.question(&state, step)?.map(|it| it.1));
            (state, clock) = (self.take(&state, step)?, clock + u64::from(step.wait));
            for &(kind, envelope) in &self.events {
                match kind {
                    EventKind::Sent => posted.push((envelope, number)),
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
    pub fn figure(&self) -> Option<Figure> {
        (!self.messages.is_empty())
            .then(|| Figure::Sequence { title: "The trace".into(), messages: self.messages.clone() })
    }
}
