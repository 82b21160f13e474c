//! The one loop. Cases come from a source and are judged in batches; what fails is confirmed, shrunk, explained and
//! grouped. It is given its workers and its clock, so that it can run without processes.
//!
//! This crate is internal to morphcheck and may change in any release.

mod announcer;
pub mod batch;
pub mod bug;
mod clock;
mod constant;
pub mod counts;
mod coverage;
pub mod describe;
pub mod explain;
pub mod failure;
pub mod flakiness;
pub mod grouping;
pub mod guided;
mod history;
pub mod interactions;
mod investigate;
mod investigator;
mod large;
pub mod milestones;
pub mod option_table;
pub mod pipeline;
mod progress;
pub mod scope;
pub mod shrink;
pub mod store;
pub mod suite_summary;
pub mod sweep;
pub mod tally;
mod team;
pub mod threads;
mod worker;

pub use announcer::Announcer;
pub use bug::{Bug, Storage};
pub use clock::{Clock, Deadline, SYSTEM_CLOCK};
pub use counts::{Counts, RelationTally, Standing, Undecided};
pub use failure::{Investigation, Origin, RawFailure, Symptom};
pub use investigator::Investigator;
pub use progress::{Progress, SHORT_RUN, Watcher};
pub use store::journal::{Entry, Journal};
pub use store::saved::Saved;
pub use suite_summary::SuiteSummary;
pub use tally::Tally;
pub use worker::{InProcess, Worker};
