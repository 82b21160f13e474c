//! Suite files and the catalog, read and checked as far as can be without running a case.
//!
//! This crate is internal to morphcheck and may change in any release.

mod arguments;
pub mod catalog;
pub mod file;
pub mod group;
mod inputs;
mod keys;
mod network;
mod options;
mod python_input;
mod read;
mod relation;
mod relations;
pub mod repeats;
mod scripts;
mod share;
mod suite;
mod uses;

pub use file::{SuiteFile, find_suites};
pub use group::{Group, Reach};
pub use keys::schema;
pub use options::{Options, parse_cases, parse_duration, parse_limits};
pub use read::Purpose;
pub use relation::{Relation, one_line};
pub use share::Share;
pub use suite::Suite;
