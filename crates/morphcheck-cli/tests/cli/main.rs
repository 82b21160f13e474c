//! The real binary on throwaway projects, one file for each feature.

mod environment;
mod project;

mod bad_input;
mod catalog;
mod classes;
mod commands;
mod discover;
mod discover_forms;
mod discover_reproductions;
mod examples;
mod explanation;
mod families;
mod formats;
mod generated;
mod lifetime;
mod like_numpy;
mod manual;
mod misbehaviour;
mod mutate_choice;
mod mutate_foreign;
mod mutate_harness;
mod mutate_native;
mod mutate_python;
mod mutate_reports;
mod mutate_safety;
mod mutate_verdicts;
mod native;
mod python;
mod rays;
mod relations;
mod runs;
mod rust_worker;
mod saved;
mod sobel;
mod strength;
