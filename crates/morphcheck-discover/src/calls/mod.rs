//! A function's calls as an input, so that a guided search can edit them and the shrinker reduce them.

mod inference;
mod input;
mod reductions;
mod sort;

pub use inference::{Inferred, infer, infer_data};
pub use input::Calls;
pub use sort::Sort;
