//! The client that the paper describes.

use crate::client::{self, Client};
use crate::message::{Body, Event, Message};

/// Takes any grant for the lock, even one that it has given up waiting for.
pub fn trusting_client(mut state: Option<Client>, event: Event) -> (Client, Vec<Message>) {
    if let (Some(state), Body::Grant { in_reply_to }) = (&mut state, &event.body) {
        state.request = *in_reply_to;
    }
    client::step(state, event)
}
