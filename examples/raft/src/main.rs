//! A peer of the `raft` crate as a node that is replayed, since a `RawNode` can be neither copied nor serialised.

mod message;
mod peer;
mod view;

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::json;

use crate::message::{Event, Message};
use crate::peer::Peer;
use crate::view::View;

fn replay(events: &[Event]) -> (View, Vec<Message>) {
    let mut peer = Peer::new(&events[0]);
    let messages = events.iter().map(|event| peer.step(event)).reduce(|_, latest| latest).unwrap();
    (View::of(&peer), messages)
}

fn main() {
    let answers = Mutex::new(HashMap::new());
    // Merging by views is sound if histories with equal views answer each event alike.
    let audited = move |events: Vec<Event>| {
        let answer = replay(&events);
        if let [earlier @ .., last] = &events[..]
            && !earlier.is_empty()
        {
            let (question, own) = (json!([replay(earlier).0, last]).to_string(), json!(answer));
            let first = answers.lock().unwrap().entry(question).or_insert_with(|| own.clone()).clone();
            assert_eq!(own, first, "the view leaves out something that affects the peer");
        }
        answer
    };
    morphcheck::Worker::new()
        .function("peer", |events: Vec<Event>| replay(&events))
        .function("audited", audited)
        .serve()
}
