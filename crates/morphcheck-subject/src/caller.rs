//! The Python program that started morphcheck, if one did. It can fork hosts that hold its lambdas and closures.
//! The package's `_engine.py` has the other side.
#![allow(unsafe_code)]

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::sync::OnceLock;

use rustix::net::{RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

/// Holds the descriptor of a socket, and then `forks` if Python hosts are to come from the caller.
pub const CALLER: &str = "MORPHCHECK_CALLER";

/// The module in which a forked host finds the caller's functions.
pub const MODULE: &str = "morphcheck_caller";

static LINE: OnceLock<(OwnedFd, bool)> = OnceLock::new();

/// `on_hang_up` runs when the caller closes its end, as it does even if it is killed outright.
pub fn listen(on_hang_up: fn()) -> io::Result<()> {
    let Ok(setting) = std::env::var(CALLER) else { return Ok(()) };
    let parts =
        setting.split_once(' ').and_then(|(number, mode)| Some((number.parse().ok().filter(|&it| it > 2)?, mode)));
    let (number, mode) = parts.ok_or(io::ErrorKind::InvalidInput)?;
    // SAFETY: the caller opened this descriptor for us, and this runs once, before anything else is opened.
    let (line, _) = LINE.get_or_init(|| (unsafe { OwnedFd::from_raw_fd(number) }, mode == "forks"));
    rustix::io::fcntl_setfd(line, rustix::io::FdFlags::CLOEXEC)?;
    std::thread::spawn(move || {
        while rustix::net::recv(line, &mut [0], RecvFlags::empty()) == Err(rustix::io::Errno::INTR) {}
        on_hang_up();
    });
    Ok(())
}

pub fn forks() -> bool {
    LINE.get().is_some_and(|(_, forks)| *forks)
}

/// Asks for a host that runs `bootstrap`. The descriptors are its supervisor's lifeline, its own, and that for its prints.
pub fn fork(bootstrap: &[u8], descriptors: &[BorrowedFd]) -> io::Result<()> {
    let (line, _) = LINE.get().ok_or(io::ErrorKind::NotConnected)?;
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(8))];
    let mut attached = SendAncillaryBuffer::new(&mut room);
    attached.push(SendAncillaryMessage::ScmRights(descriptors));
    Ok(rustix::net::sendmsg(line, &[IoSlice::new(bootstrap)], &mut attached, SendFlags::NOSIGNAL).map(|_| ())?)
}
