//! The relations and families that the domains ship, as data in the formula language.
//!
//! What a family or a suite states is written into a relation's formulas, so that what is printed is what runs.

pub mod arguments;
pub mod entries;
mod instance;
mod read;
mod verify;

pub use instance::{Instance, Stated};
pub use read::Catalog;
