//! The real binary on throwaway projects, one file for each feature.

mod environment;
mod project;

mod misbehaviour;
mod native;
mod python;
