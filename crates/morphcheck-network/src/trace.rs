//! A way through the network's states, in words, as a chart, and as steps that can be taken again.

use morphcheck_formula::call::Halt;
use morphcheck_formula::figure::{Figure, Message};
use morphcheck_value::Value;

use crate::monitor::Fate;
use crate::nodes::{Question, Response};
use crate::script::{Deed, Wish};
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
    fn plain_wish(&self, state: &State, Step { deed, at, wait }: Step) -> Wish {
        let object = match deed {
            Deed::Crash => Value::text(&self.nodes.names[at]),
            _ => self.nodes.letters[state.flights[at].letter].value.clone(),
        };
        Wish { deed, object, wait: self.network.delay.filter(|_| deed != Deed::Drop).map(|_| wait), skip: 0 }
    }

    /// The steps that a wish names in full, or if there are none, those that it names in part.
    fn fitting(&self, state: &State, wish: &Wish) -> Vec<Step> {
        let mut steps = self.steps(state);
        steps.retain(|&it| wish.is_met_by(&self.plain_wish(state, it)));
        // Where no wait is asked for, a message has a step for each.
        steps.dedup_by_key(|it| it.at);
        let whole = Vec::from_iter(steps.iter().copied().filter(|&it| self.plain_wish(state, it).is_met_by(wish)));
        if whole.is_empty() { steps } else { whole }
    }

    pub fn wished(&self, state: &State, wish: &Wish) -> Option<Step> {
        self.fitting(state, wish).get(wish.skip).copied()
    }

    fn wish(&self, state: &State, step: Step) -> Wish {
        let wish = self.plain_wish(state, step);
        Wish { skip: self.fitting(state, &wish).iter().position(|it| *it == step).unwrap_or(0), ..wish }
    }

    /// What happens in a step, before its node answers.
    pub fn describe(&self, state: &State, step: Step) -> (String, Message) {
        let names = &self.nodes.names;
        let arrow = |from: &String, to: &String, label| Message {
            from: from.clone(),
            to: to.clone(),
            label,
            lost: false,
            sent: None,
        };
        if step.deed == Deed::Crash {
            let node = &names[step.at];
            return (format!("{node} crashes and starts again"), arrow(node, node, "crash and restart".into()));
        }
        let letter = &self.nodes.letters[state.flights[step.at].letter];
        let (from, to, label) = (&names[letter.src], &names[letter.dest], label(&letter.value));
        match step.deed {
            _ if letter.is_timer => (format!("{to}'s timer {label} fires"), arrow(from, to, format!("timer {label}"))),
            Deed::Drop => {
                (format!("{label} from {from} to {to} is lost"), Message { lost: true, ..arrow(from, to, label) })
            }
            Deed::Duplicate => {
                (format!("{to} receives a copy of {label} from {from}"), arrow(from, to, label + ", a copy"))
            }
            _ => (format!("{to} receives {label} from {from}"), arrow(from, to, label)),
        }
    }

    /// What the latest step sent.
    fn sendings(&self, names_senders: bool) -> Vec<String> {
        let words = |(at, &(fate, id)): (usize, &(Fate, Id))| {
            let (letter, names) = (&self.nodes.letters[id], &self.nodes.names);
            let sender = if names_senders { format!(" from {}", names[letter.src]) } else { String::new() };
            let full = if self.events.get(at + 1) == Some(&(Fate::Overflowed, id)) {
                " (lost: its queue is full)"
            } else {
                ""
            };
            (fate == Fate::Sent).then(|| format!("{}{sender} to {}{full}", label(&letter.value), names[letter.dest]))
        };
        Vec::from_iter(self.events.iter().enumerate().filter_map(words))
    }

    /// Takes the steps again from the start.
    pub fn trace(&mut self, steps: &[Step]) -> Result<(Trace, State), Halt> {
        let (mut state, mut trace, mut clock) = (self.start()?, Trace::default(), 0);
        trace.lines.extend(
            Some(self.sendings(true))
                .filter(|it| !it.is_empty())
                .map(|it| format!("at the start: {}", it.join("\n              "))),
        );
        // Each message on its way, with the number of the step that sent it.
        let mut posted = Vec::from_iter(self.events.iter().filter(|it| it.0 == Fate::Sent).map(|it| (it.1, 0)));
        for (number, &step) in (1..).zip(steps) {
            let (words, mut message) = self.describe(&state, step);
            let letter = state.flights.get(step.at).filter(|_| step.deed != Deed::Crash).map(|it| it.letter);
            if let Some(at) = posted.iter().position(|it| Some(it.0) == letter) {
                let stays = step.deed == Deed::Duplicate || self.network.keeps_messages();
                message.sent = Some(if stays { posted[at] } else { posted.remove(at) }.1);
            }
            trace.steps.push(self.wish(&state, step).value());
            trace.questions.extend(self.question(&state, step)?.map(|it| it.1));
            (state, clock) = (self.take(&state, step)?, clock + u64::from(step.wait));
            for &(fate, letter) in &self.events {
                posted.extend((fate == Fate::Sent).then_some((letter, number)));
                posted.truncate(posted.len() - usize::from(fate == Fate::Overflowed));
            }
            let time = self.network.delay.map(|_| format!("tick {clock}: ")).unwrap_or_default();
            let sent =
                Some(self.sendings(false)).filter(|it| !it.is_empty()).map(|it| format!("; sends {}", it.join(", ")));
            trace.lines.push(format!("{number}. {time}{words}{}", sent.unwrap_or_default()));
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
