//! The network domain: every ordering, delay and loss of a protocol's messages, within bounds.
//!
//! This crate is internal to morphcheck and may change in any release.

mod explore;
mod flakiness;
mod monitor;
mod network;
mod nodes;
mod oracle;
mod rating;
mod script;
mod search;
mod table;
mod trace;
mod watch;
mod world;

pub use explore::{Counterexample, Ending, Exploration, Plan, Trouble, explore};
pub use network::{KEYS, Network};
pub use oracle::Oracle;
pub use rating::Rating;
pub use trace::Trace;
