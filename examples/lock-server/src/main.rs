//! The nodes of `lock.py` and `faults.py`, with the same states and messages.

mod client;
mod faults;
mod message;
mod server;

fn main() {
    morphcheck::Worker::new()
        .function("client", client::step)
        .function("trusting_client", faults::trusting_client)
        .function("server", server::step)
        .serve()
}
