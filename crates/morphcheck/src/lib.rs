//! The engine of morphcheck, generic over the type of a case.
//!
//! The hidden modules serve the `morphcheck` command and may change in any release.

#[doc(hidden)]
pub mod condition;
#[doc(hidden)]
pub mod explain;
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
