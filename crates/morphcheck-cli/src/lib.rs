//! The `morphcheck` command: flags, progress and exit codes.
//!
//! This library is internal to morphcheck and may change in any release.

mod catalog;
mod check;
mod compare;
mod console;
mod destination;
mod discover;
mod editors;
mod flags;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod inputs;
mod memory;
mod merge;
mod mutate;
mod output;
mod record;
mod shards;
mod slurm;
mod suites;
mod vocabulary;

use std::process::ExitCode;

use clap::Parser;
use flags::{Cli, Command};
use morphcheck_formula::Domain;
use morphcheck_report::Status;
pub use vocabulary::DOMAINS;

/// The whole program, for these domains.
pub fn run(domains: &'static [Domain]) -> ExitCode {
    morphcheck_subject::serve_if_child(vocabulary::choose(domains));
    memory::explain_exhaustion();
    let command = Cli::parse().command;
    let listening =
        morphcheck_subject::interrupt::listen().map_err(|error| format!("error: cannot listen for Ctrl-C: {error}"));
    let mut own_code = None;
    let status = listening.and_then(|()| match command {
        Command::Check(flags) => check::check(&flags),
        Command::Discover(flags) => discover::discover(&flags),
        Command::Compare(flags) => compare::compare(&flags),
        Command::Record(flags) => record::record(&flags).map(|code| own_code = Some(code)).map(|()| Status::Passed),
        Command::Mutate(flags) => mutate::mutate(&flags),
        Command::Replay(flags) => check::replay(&flags),
        Command::Merge(flags) => merge::merge(&flags),
        Command::Inputs(flags) => inputs::inputs(&flags),
        Command::Catalog { name } => catalog::show(name.as_deref()),
        Command::Schema { of } => editors::schema(of),
        Command::Header => Ok(editors::header()),
        Command::Completions { shell } => Ok(editors::completions(shell)),
    });
    let status = status.and_then(|status| console::check_output().map(|()| status));
    let status = status.inspect_err(|error| console::error(error)).unwrap_or(Status::Error);
    own_code.unwrap_or(status.exit_code()).into()
}
