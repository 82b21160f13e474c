//! The library as its users see it, one file for each feature.

mod failures;
mod runs;
mod shrinking;
mod spaces;
