//! Suite files, and the campaigns over them.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod catalog;
pub mod check;
mod declared;
pub mod discover;
mod file;
mod footprint;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod identity;
pub mod inputs;
mod journal;
mod keys;
pub mod merge;
pub mod mutate;
mod network;
mod noise;
mod options;
mod orphans;
mod progress;
mod python_input;
mod relations;
pub mod replay;
mod route;
mod saved;
mod scope;
mod scripts;
mod sealed;
mod share;
pub mod storage;
mod suite;
mod uses;

pub use file::{SuiteFile, find_suites};
pub use identity::is_source;
pub use keys::schema;
use morphcheck_formula::domain::Vocabulary;
pub use options::{Options, parse_cases, parse_duration};
pub use orphans::find_orphans;
pub use progress::{Progress, Watcher};
pub use share::Share;
pub use suite::Suite;

/// Every domain that is built in.
pub const VOCABULARY: Vocabulary =
    Vocabulary(&[morphcheck_image::DOMAIN, morphcheck_geometry::DOMAIN, morphcheck_drone::DOMAIN]);
