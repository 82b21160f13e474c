//! A command of the user's that runs as it would in their shell: on our terminal, with no supervisor and no limits.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use morphcheck_formula::Problem;
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{caller, linux};

/// Passes on the signals that would have ended the command in our place.
fn wait(mut child: Child, received: &AtomicUsize) -> io::Result<u8> {
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or_default()) as u8);
        }
        let signal = Signal::from_named_raw(received.swap(0, Ordering::Relaxed) as i32);
        // A terminal sends Ctrl-C to the command too.
        if let Some(signal) = signal.filter(|it| *it != Signal::INT || !linux::is_in_foreground()) {
            _ = rustix::process::kill_process(Pid::from_child(&child), signal);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Returns its exit code, or as a shell does 128 and the signal that ended it. `words` are not empty.
pub fn run_attached(words: &[OsString], variables: &[(&str, OsString)]) -> Result<u8, Problem> {
    let run = || {
        let received = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
        }
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(variables.iter().cloned()).env_remove(caller::CALLER);
        wait(command.spawn()?, &received)
    };
    run().map_err(|error| Problem::new(format!("cannot start `{}`: {error}", words[0].to_string_lossy())))
}
