//! Calling programs: workers, limits, process lifetime, and the Python and native hosts.
//!
//! This crate is internal to morphcheck and may change in any release.

mod command;
mod host;
pub mod interrupt;
mod limits;
mod linux;
mod mailbox;
mod native;
mod process;
mod python;
mod session;
mod subject;
mod supervisor;
mod wire;
mod worker;

pub use limits::Limits;
pub use python::find_interpreter;
pub use session::{Session, Subjects};
pub use subject::Subject;

/// The binary starts copies of itself as supervisors and native hosts. In those this takes over, and doesn't return.
pub fn serve_if_child() {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let served = match args.split_first() {
        Some((role, rest)) if role == supervisor::ROLE => supervisor::serve(rest),
        Some((role, _)) if role == native::ROLE => native::serve(),
        _ => return,
    };
    if let Err(error) = &served {
        eprintln!("morphcheck: {error}");
    }
    std::process::exit(served.is_err().into());
}
