//! A client that gives up when its grant is slow to come.

use serde::{Deserialize, Serialize};

use crate::message::{Body, Event, Message};

const PATIENCE: u32 = 5;
const WORK: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Client {
    pub request: u32,
    pub waits: bool,
    pub holds: bool,
}

fn to_server(body: Body) -> Message {
    Message { dest: "server1".into(), body, after: None }
}

fn timer(event: &Event, after: u32, body: Body) -> Message {
    Message { dest: event.dest.clone(), body, after: Some(after) }
}

/// Requests are numbered down to 1; with 0, none is left.
fn ask(request: u32, event: &Event) -> (Client, Vec<Message>) {
    if request == 0 {
        return (Client::default(), vec![]);
    }
    let asking = vec![to_server(Body::Request { msg_id: request }), timer(event, PATIENCE, Body::Timeout { request })];
    (Client { request, waits: true, holds: false }, asking)
}

pub fn step(state: Option<Client>, event: Event) -> (Client, Vec<Message>) {
    let state = state.unwrap_or_default();
    match event.body {
        Body::Init { ref params } => ask(params.requests.unwrap_or(1), &event),
        // It has given this request up, but its release may have overtaken the request.
        Body::Grant { in_reply_to } if in_reply_to != state.request => {
            (state, vec![to_server(Body::Release { request: in_reply_to })])
        }
        Body::Grant { .. } => (Client { waits: false, holds: true, ..state }, vec![timer(&event, WORK, Body::Done)]),
        Body::Timeout { request } if state.holds || request != state.request => (state, vec![]),
        Body::Timeout { .. } | Body::Done => {
            let (following, mut messages) = ask(state.request - 1, &event);
            messages.insert(0, to_server(Body::Release { request: state.request }));
            (following, messages)
        }
        Body::Request { .. } | Body::Release { .. } => unreachable!("that is for the server"),
    }
}
