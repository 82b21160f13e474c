//! The lock server.

use serde::{Deserialize, Serialize};

use crate::message::{Body, Event, Message};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Claim {
    client: String,
    request: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Server {
    /// The first has the lock.
    queue: Vec<Claim>,
}

fn grant(claim: &Claim) -> Message {
    Message { dest: claim.client.clone(), body: Body::Grant { in_reply_to: claim.request }, after: None }
}

pub fn step(state: Option<Server>, event: Event) -> (Server, Vec<Message>) {
    let Server { mut queue } = state.unwrap_or_default();
    let holder = queue.first().cloned();
    let claim = |request| Claim { client: event.src.clone(), request };
    match event.body {
        Body::Request { msg_id } if !queue.contains(&claim(msg_id)) => queue.push(claim(msg_id)),
        Body::Release { request } => queue.retain(|it| *it != claim(request)),
        _ => {}
    }
    let grants = Vec::from_iter(queue.first().filter(|&it| Some(it) != holder.as_ref()).map(grant));
    (Server { queue }, grants)
}
