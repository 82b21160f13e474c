//! Sets a mutant's answer beside the original's, in words.

use morphcheck::words::counted;
use morphcheck_value::Value;

use crate::words::{field, fields, key_name, label};

/// The fields of `state` that `other` hasn't, or the whole of it where that wouldn't tell them apart.
fn unlike(state: &Value, other: &Value) -> String {
    let (Value::Record(own), Value::Record(others)) = (state, other) else { return format!("the state {state:#}") };
    let changed = own.fields.iter().filter(|(key, value)| others.get(key) != Some(value)).map(field);
    let missing =
        others.fields.iter().filter(|(key, _)| own.get(key).is_none()).map(|(key, _)| format!("no {}", key_name(key)));
    Some(Vec::from_iter(changed.chain(missing)).join(", ")).filter(|it| !it.is_empty()).unwrap_or_else(|| fields(state))
}

/// `verbs` are for a timer and for a message.
fn posting(message: &Value, [sets, sends]: [&str; 2]) -> String {
    let dest = message.field("dest").and_then(Value::as_text).unwrap_or_default();
    match message.field("after").and_then(Value::as_int) {
        Some(ticks) => format!("{sets} the timer {} for {}", label(message), counted(ticks as u64, "tick")),
        None => format!("{sends} {} to {dest}", label(message)),
    }
}

/// What an answer has that another hasn't. Each is a state and messages, or the words of a failure.
fn contrast(answer: &Value, other: &Value) -> String {
    let Some([state, messages]) = answer.as_sequence() else { return answer.as_text().unwrap_or_default().into() };
    let [other_state, other_messages] =
        other.as_sequence().and_then(|it| it.first_chunk().cloned()).unwrap_or_default();
    let mut parts =
        Vec::from_iter((*state != other_state).then(|| format!("ends with {}", unlike(state, &other_state))));
    let beyond = |own: &Value, others: &Value, verbs| {
        let unmatched = own.parts().filter(|it| others.parts().all(|other| other != *it));
        Vec::from_iter(unmatched.map(|it| posting(it, verbs)))
    };
    let added = beyond(messages, &other_messages, ["sets", "sends"]);
    let missing = beyond(&other_messages, messages, ["doesn't set", "doesn't send"]);
    parts.extend(match (added.is_empty(), missing.is_empty()) {
        (false, _) => added,
        (true, false) => missing,
        // They differ in their order, or in how often one is sent.
        (true, true) if *messages != other_messages => beyond(messages, &Value::None, ["sets", "sends"]),
        (true, true) => Vec::new(),
    });
    parts.join("; ")
}

/// How the original and a mutant answer one event.
pub fn changed_answer(state: &Value, event: &Value, [original, mutant]: [&Value; 2]) -> [String; 3] {
    let [from, to] = ["src", "dest"].map(|key| event.field(key).and_then(Value::as_text).unwrap_or_default());
    let held = if state.is_none() { String::new() } else { format!(", and has {}", fields(state)) };
    let occasion = match from {
        "network" => format!("when {to} starts{held}"),
        _ if from == to => format!("when {to} gets its own {}{held}", label(event)),
        _ => format!("when {to} receives {} from {from}{held}", label(event)),
    };
    [
        occasion,
        format!("  the original {}", contrast(original, mutant)),
        format!("  the mutant {}", contrast(mutant, original)),
    ]
}
