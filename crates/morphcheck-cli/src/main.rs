//! The `morphcheck` command: flags, progress and exit codes.

mod catalog;
mod check;
mod console;
mod destination;
mod discover;
mod editors;
mod flags;
mod inputs;
mod memory;
mod merge;
mod mutate;
mod output;
mod slurm;
mod suites;

use std::process::ExitCode;

use clap::Parser;
use flags::{Cli, Command};
use morphcheck_report::Status;

fn main() -> ExitCode {
    morphcheck_subject::serve_if_child(morphcheck_suite::VOCABULARY);
    memory::explain_exhaustion();
    let command = Cli::parse().command;
    let listening =
        morphcheck_subject::interrupt::listen().map_err(|error| format!("error: cannot listen for Ctrl-C: {error}"));
    let status = listening.and_then(|()| match command {
        Command::Check(flags) => check::check(&flags),
        Command::Discover(flags) => discover::discover(&flags),
        Command::Mutate(flags) => mutate::mutate(&flags),
        Command::Replay(flags) => check::replay(&flags),
        Command::Merge(flags) => merge::merge(&flags),
        Command::Inputs(flags) => inputs::inputs(&flags),
        Command::Catalog { name } => catalog::show(name.as_deref()),
        Command::Schema { of } => Ok(editors::schema(of)),
        Command::Header => Ok(editors::header()),
        Command::Completions { shell } => Ok(editors::completions(shell)),
    });
    let status = status.and_then(|status| console::check_output().map(|()| status));
    status.inspect_err(|error| console::error(error)).unwrap_or(Status::Error).exit_code().into()
}
