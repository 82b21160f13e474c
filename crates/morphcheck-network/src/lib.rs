//! The network domain: every ordering, delay and loss of a protocol's messages, within bounds.
//!
//! This crate is internal to morphcheck and may change in any release.

mod confirm;
mod contrast;
mod cycles;
mod evidence;
mod explore;
mod fairness;
mod faults;
mod flakiness;
mod graph;
mod growth;
mod liveness;
mod monitor;
mod network;
mod nodes;
mod oracle;
mod rating;
mod replay;
mod rest;
mod script;
mod search;
mod state;
mod steps;
mod table;
#[cfg(test)]
mod tests;
mod trace;
mod watch;
mod words;
mod world;

pub use explore::{Counterexample, Ending, Exploration, Plan, Trouble, Unjudged, explore};
pub use network::{KEYS, Network};
pub use oracle::Oracle;
pub use rating::Rating;
pub use script::Script;
pub use trace::Trace;
pub use words::fields;
