//! The real binary on throwaway projects, one file for each feature.

mod environment;
mod project;

mod bad_input;
mod catalog;
mod classes;
mod commands;
mod examples;
mod explanation;
mod families;
mod formats;
mod generated;
mod lifetime;
mod like_numpy;
mod manual;
mod misbehaviour;
mod mutate_foreign;
mod native;
mod python;
mod relations;
mod runs;
mod saved;
mod sobel;
mod strength;
