//! Calling programs: workers, limits, process lifetime, and the Python and native hosts.
//!
//! This crate is internal to morphcheck and may change in any release.

mod attached;
mod builder;
mod caller;
mod command;
mod confine;
mod disk;
mod driving;
mod enclosure;
mod forms;
mod host;
pub mod interrupt;
mod leak;
mod limits;
mod linux;
mod loaded;
mod lockstep;
mod mailbox;
mod marshal;
mod native;
mod network;
mod outside;
mod package;
mod probe_memory;
mod process;
mod processor;
mod python;
mod record;
mod reply;
pub mod revision;
mod sanitizer;
mod session;
mod site;
mod stack;
mod standalone;
mod subject;
mod subjects;
mod supervisor;
mod target;
mod trace;
mod watch;
mod wire;
mod worker;

pub use attached::run_attached;
pub use builder::Builder;
pub use confine::{Confinement, View, cache_folder, real_path};
pub use disk::{check_room, is_full};
pub use enclosure::confine_all_subjects;
pub use limits::Limits;
pub use linux::own_resident_bytes;
pub use loaded::Loaded;
pub use lockstep::{Lockstep, PYTHON_SLEEPS};
pub use native::{CMakeCache, Given as NativeParameter};
pub use network::Network;
pub use package::{Package, is_identifier};
pub use probe_memory::{ProbeMemory, Word};
pub use process::{Launch, Process, output_of, system_error};
pub use processor::Processor;
pub use python::find_interpreter;
pub use record::{CallFile, Recorded, RecordedCall, Recorder, read_calls};
pub use reply::find_reply;
pub use revision::{Revision, checkout_around};
pub use session::Session;
pub use subject::{Making, Subject};
pub use subjects::Subjects;
pub use trace::{Place, Probe, reads_the_date};
pub use watch::{ENDLESS, Patch, Watch};

/// The binary starts copies of itself as supervisors, hosts and helpers. In those this takes over, and doesn't return.
pub fn serve_if_child(vocabulary: morphcheck_formula::domain::Vocabulary) {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let served = match args.split_first() {
        Some((role, rest)) if role == supervisor::ROLE => supervisor::serve(rest),
        Some((role, rest)) if role == supervisor::KEEPER_ROLE => supervisor::keep(rest),
        Some((role, _)) if role == native::ROLE => native::serve(vocabulary),
        Some((role, rest)) if role == confine::ROLE => confine::serve(rest),
        Some((role, _)) if role == network::ROLE => network::serve(),
        _ => return,
    };
    if let Err(error) = &served {
        eprintln!("morphcheck: {error}");
    }
    std::process::exit(served.is_err().into());
}
