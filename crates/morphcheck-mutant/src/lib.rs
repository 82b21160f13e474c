//! Source text to mutants and to definitions, and the analysis of a kill matrix. Nothing here runs a program.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod definitions;
mod interpolation;
mod language;
pub mod matrix;
mod operator;
mod outline;
mod preprocessor;
pub mod python;
mod seed;
mod source;
pub mod switch;
mod weave;

pub use language::Language;
pub use operator::Operator;
pub use outline::{Outline, Statement};
pub use seed::{Mutation, Seeded, seed};
pub use source::Source;
