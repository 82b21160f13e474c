//! Messages, states and doubts, as a reader should see them.

use morphcheck_formula::{Problem, Source};
use morphcheck_value::Value;

use crate::fairness::Doubt;
use crate::network::Replay;
use crate::state::State;
use crate::table::Id;
use crate::world::World;

pub fn one_line(source: &Source) -> String {
    Vec::from_iter(source.text.split_whitespace()).join(" ")
}

/// A formula's error, with the values that its names had.
pub fn with_values<'a>(problem: Problem, values: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Problem {
    let given = String::from_iter(values.into_iter().map(|(name, value)| format!("\nwhere {name} = {value:#}")));
    Problem { message: format!("{}{given}", problem.message.trim_end()), ..problem }
}

pub fn key_name(key: &Value) -> String {
    key.as_text().filter(|it| !it.contains(char::is_control)).map_or(key.to_string(), String::from)
}

/// `lock=1`
pub fn field((key, value): &(Value, Value)) -> String {
    format!("{}={value:#}", key_name(key))
}

/// `holds=True, request=1` for a state that is a record.
pub fn fields(state: &Value) -> String {
    match state {
        Value::Record(record) if !record.fields.is_empty() => {
            Vec::from_iter(record.fields.iter().map(field)).join(", ")
        }
        _ => format!("{state:#}"),
    }
}

/// `grant(lock=1)` for a body with a `type`.
pub fn label(message: &Value) -> String {
    let body = message.field("body").unwrap_or(message);
    let (Value::Record(record), Some(kind)) =
        (body, body.field("type").filter(|it| it.as_text().is_some()).map(key_name))
    else {
        return format!("{body:#}");
    };
    let others = record.fields.iter().filter(|(key, _)| key.as_text() != Some("type"));
    match Vec::from_iter(others.map(field)).join(", ") {
        fields if fields.is_empty() => kind,
        fields => format!("{kind}({fields})"),
    }
}

impl World<'_> {
    /// An envelope's sender, its receiver and its label.
    pub fn parts(&self, envelope: Id) -> (&str, &str, String) {
        let (envelope, names) = (&self.nodes.envelopes[envelope], &self.nodes.names);
        (&names[envelope.src], &names[envelope.dest], label(&envelope.value))
    }
}

pub fn named(world: &World, envelope: Id) -> String {
    let (from, to, label) = world.parts(envelope);
    match world.nodes.envelopes[envelope].is_timer {
        true => format!("{to}'s timer {label}"),
        false => format!("{label} from {from} to {to}"),
    }
}

pub fn waiting(world: &World, oracle: usize, request: Id) -> String {
    let (from, to, label) = world.parts(request);
    match world.oracles[oracle].monitor().and_then(|it| it.answer.as_ref()) {
        // It needn't be the sender who gets such an answer.
        Some(answer) => format!("{from}'s {label} to {to} is waiting for a step in which {answer}"),
        None => format!("{from} is waiting for a reply to {label}, which it sent to {to}"),
    }
}

pub fn beyond_depth(world: &World, state: &State, oracle: usize) -> String {
    let request = world.automata[oracle].waiting(state.words[world.monitor_word(oracle)]).next();
    let when = request
        .map_or("before it comes to rest or repeats".into(), |it| format!("while {}", waiting(world, oracle, it)));
    let has_histories = world.network.roles.iter().any(|it| it.replay == Some(Replay::Histories));
    let views =
        if has_histories { ", or if it never rests, merge by \"views\", since histories never repeat" } else { "" };
    format!("a run reaches the depth limit {when}; raise `depth`{views}")
}

pub fn doubt(world: &World, doubt: Doubt) -> String {
    match doubt {
        Doubt::Overflow(message) => {
            format!(
                "it depends on {}, which a full queue loses again and again; raise `capacity`",
                named(world, message)
            )
        }
        Doubt::Copies(message) => format!(
            "it depends on how often {} arrives, which is sent again and again; give `duplicates` a number",
            named(world, message)
        ),
        Doubt::Restarted(timer) => {
            format!(
                "it depends on {}, which may always be set again before it fires; give a `delay`",
                named(world, timer)
            )
        }
        Doubt::NeverDue(envelope) => {
            format!("steps that take no time go on for ever, so {} never comes due", named(world, envelope))
        }
    }
}
