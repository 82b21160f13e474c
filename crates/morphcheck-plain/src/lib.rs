//! The plain domain: lists, text, records and arrays as inputs, and all that `discover` knows of numbers.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod alignment;
pub mod causes;
pub mod content;
pub mod excuses;
pub mod forms;
mod inputs;
mod offset;
pub mod results;
pub mod rounding;
mod smallest;
mod snap;

pub use inputs::Arrays;
use morphcheck_formula::Domain;

pub const DOMAIN: Domain = Domain {
    input_kinds: inputs::KINDS,
    functions: snap::FUNCTIONS,
    catalog: &[
        include_str!("../catalog/pure.toml"),
        include_str!("../catalog/numbers.toml"),
        include_str!("../catalog/arguments.toml"),
        include_str!("../catalog/roles.toml"),
    ],
    forms: &[forms::LIST, forms::NUMBER],
    excuses: excuses::ALL,
    causes: causes::ALL,
    ..Domain::EMPTY
};
