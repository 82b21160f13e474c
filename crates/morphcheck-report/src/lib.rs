//! The results of a run, and the ways to show them. It knows no domain.
//!
//! This crate is internal to morphcheck and may change in any release. The JSON that it writes does not.

mod blame;
mod case;
mod comparison;
pub mod diagnostic;
mod discovery;
pub mod elements;
mod grid;
mod headline;
pub mod html;
mod inputs;
pub mod junit;
pub mod markdown;
mod model;
pub mod mutation;
mod rate;
mod scope;
mod stored;
pub mod terminal;
pub mod text;

pub use blame::{Frequency, Place};
pub use case::{CallMade, Calls, Exhibit, Original};
pub use comparison::{Compared, Presence, SourceLine};
pub use discovery::{Discovery, Finding, Level, Parameter};
pub use inputs::{CaseCount, InputsReport};
pub use model::*;
pub use rate::Rate;
pub use scope::{Extent, Held, Reached, Scope};
