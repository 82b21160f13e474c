//! The nodes of `commit.py`, with the same states and messages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Init,
    Prepare,
    Decide,
    GiveUp,
    Prepared,
    Commit,
    Abort,
}

#[derive(Serialize, Deserialize)]
struct Body {
    r#type: Kind,
    #[serde(default, skip_serializing)]
    node_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Event {
    src: String,
    dest: String,
    body: Body,
}

#[derive(Serialize)]
struct Message {
    dest: String,
    body: Body,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Resource {
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Serialize, Deserialize)]
struct Manager {
    decision: Option<Kind>,
    prepared: BTreeMap<String, bool>,
}

fn message(dest: &str, kind: Kind) -> Message {
    Message { dest: dest.into(), body: Body { r#type: kind, node_ids: vec![] }, after: None }
}

fn timer(event: &Event, kind: Kind) -> Message {
    Message { after: Some(1), ..message(&event.dest, kind) }
}

fn resource(state: Option<Resource>, event: Event) -> (Resource, Vec<Message>) {
    let Some(state) = state else {
        return (Resource::Working, vec![timer(&event, Kind::Prepare), timer(&event, Kind::GiveUp)]);
    };
    match (state, event.body.r#type) {
        (_, Kind::Commit) => (Resource::Committed, vec![]),
        (_, Kind::Abort) => (Resource::Aborted, vec![]),
        (Resource::Working, Kind::Prepare) => {
            (Resource::Prepared, vec![timer(&event, Kind::Prepare), message("manager1", Kind::Prepared)])
        }
        (Resource::Working, Kind::GiveUp) => (Resource::Aborted, vec![timer(&event, Kind::GiveUp)]),
        (_, kind) => (state, vec![timer(&event, kind)]),
    }
}

fn manager(state: Option<Manager>, event: Event) -> (Manager, Vec<Message>) {
    let Some(mut state) = state else {
        let resources = event.body.node_ids.iter().filter(|&it| *it != event.dest);
        let state = Manager { decision: None, prepared: resources.map(|it| (it.clone(), false)).collect() };
        return (state, vec![timer(&event, Kind::Decide), timer(&event, Kind::GiveUp)]);
    };
    let decision = match (state.decision, event.body.r#type) {
        (None, Kind::Prepared) => {
            state.prepared.insert(event.src, true);
            return (state, vec![]);
        }
        (_, Kind::Prepared) => return (state, vec![]),
        (None, Kind::Decide) if state.prepared.values().all(|&it| it) => Kind::Commit,
        (None, Kind::GiveUp) => Kind::Abort,
        (_, kind) => return (state, vec![timer(&event, kind)]),
    };
    let mut messages = vec![timer(&event, event.body.r#type)];
    messages.extend(state.prepared.keys().map(|it| message(it, decision)));
    (Manager { decision: Some(decision), ..state }, messages)
}

fn main() {
    morphcheck::Worker::new().function("resource", resource).function("manager", manager).serve()
}
