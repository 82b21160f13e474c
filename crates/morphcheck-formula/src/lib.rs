//! Input kinds, and formulas over the values that they make.
//!
//! This crate is internal to morphcheck and may change in any release.

pub mod call;
pub mod domain;
pub mod driver;
pub mod features;
pub mod figure;
pub mod formula;
pub mod functions;
pub mod inputs;
pub mod keys;
pub mod paths;
pub mod search;
pub mod setting;
pub mod text;

pub use morphcheck_value::{problem, stop};
