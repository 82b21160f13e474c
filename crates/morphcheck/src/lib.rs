//! Metamorphic and bounded exhaustive testing, for `#[test]`.
//!
//! Describe a [`Space`] of cases, and [`check`] relations over it. A small space is run whole and a large one is
//! sampled. A failure is shrunk, and the report ends with what the run rules out.
//!
//! ```
//! use morphcheck::{Space, check, equal, ints};
//!
//! fn sorted(items: impl IntoIterator<Item = i32>) -> Vec<i32> {
//!     let mut items = Vec::from_iter(items);
//!     items.sort();
//!     items
//! }
//!
//! let report = check(ints(0..4).vecs(0..=4))
//!     .relation("reversal", |x| equal!(sorted(x.iter().rev().copied()), sorted(x.clone())))
//!     .relation("ordered", |x| sorted(x.clone()).is_sorted())
//!     .assert();
//! assert!(report.exhaustive() && report.cases() == 341);
//! ```
//!
//! [`any`] gives a type's default space, and a [`Model`] checks sequences of operations.
//!
//! | feature | adds |
//! |---|---|
//! | `derive` | `#[derive(Arbitrary)]`, for structs and enums |
//! | `pattern` | `pattern`, the strings that match a regular expression |
//! | `worker` | `serve`, which offers a function to the suites of the `morphcheck` command |
//!
//! The hidden items are that command's engine, and may change in any release.

#[doc(hidden)]
pub mod awake;
#[doc(hidden)]
pub mod combination;
#[doc(hidden)]
pub mod condition;
#[doc(hidden)]
pub mod covering;
#[cfg(feature = "derive")]
#[doc(hidden)]
pub mod derived;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod panics;
#[doc(hidden)]
pub mod random;
#[doc(hidden)]
pub mod results;
#[doc(hidden)]
pub mod runner;
#[doc(hidden)]
pub mod shrink;
#[doc(hidden)]
pub mod space;
#[doc(hidden)]
pub mod words;

mod arbitrary;
mod check;
mod model;
mod spaces;
#[cfg(feature = "worker")]
mod worker;

pub use arbitrary::{Arbitrary, any};
#[doc(hidden)]
pub use check::Tolerance;
pub use check::{Check, Counts, Failure, Outcome, Report, check};
pub use model::Model;
#[cfg(feature = "derive")]
pub use morphcheck_derive::Arbitrary;
#[cfg(feature = "pattern")]
pub use spaces::pattern;
pub use spaces::{
    BoxedSpace, Floats, Grid, Space, alphabet, bools, by_size, chars, floats, ints, just, one_of, permutations,
    recursive, strings, values,
};
#[cfg(feature = "worker")]
pub use worker::{Function, Worker, serve};

#[cfg(all(doctest, feature = "derive", feature = "pattern", feature = "worker"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
