//! The library as its users see it, one file for each feature.

mod alternatives;
mod conditions;
mod defaults;
#[cfg(feature = "derive")]
mod derive;
mod failures;
mod floats;
mod models;
#[cfg(feature = "pattern")]
mod patterns;
mod runs;
mod samples;
mod saved;
mod shrinking;
mod spaces;
mod text;
mod tolerance;
