//! The real binary on throwaway projects, one file for each feature.

mod environment;
mod project;

mod bad_input;
mod catalog;
mod commands;
mod examples;
mod explanation;
mod families;
mod lifetime;
mod misbehaviour;
mod native;
mod python;
mod relations;
mod runs;
mod saved;
mod sobel;
mod strength;
