//! A small process that stands between morphcheck and each program that it runs, and leaves nothing behind.
//!
//! It holds one end of a lifeline. When the other end closes, as it does even if morphcheck is killed outright, or
//! when the program ends, it kills the program's group and then its own children until none are left. As a subreaper
//! it inherits every orphan, so a descendant can't escape by starting a session of its own.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::lockstep::sleeps;
use crate::{confine, linux};

pub const ROLE: &str = "--internal-supervisor";
pub const KEEPER_ROLE: &str = "--internal-keeper";

fn number(text: &OsString) -> Option<u64> {
    text.to_str()?.parse().ok()
}

fn become_supervisor(lifeline: &OsString) -> io::Result<UnixStream> {
    // SAFETY: our parent opened this descriptor for us, and nothing else in this process knows of it.
    let lifeline = unsafe { UnixStream::from_raw_fd(number(lifeline).ok_or(io::ErrorKind::InvalidInput)? as i32) };
    rustix::io::fcntl_setfd(&lifeline, rustix::io::FdFlags::CLOEXEC)?;
    linux::set_process_name(c"supervisor");
    linux::adopt_orphans().map(|()| lifeline)
}

/// For a host that a calling program has forked. The arguments are the lifeline's descriptor, and the host, our child.
pub fn keep(args: &[OsString]) -> io::Result<()> {
    let [lifeline, host] = args else { return Err(io::ErrorKind::InvalidInput.into()) };
    let host = number(host).and_then(|it| Pid::from_raw(it.try_into().ok()?)).ok_or(io::ErrorKind::InvalidInput)?;
    // Fails unless it is our child, so that no other process can be ended.
    rustix::process::waitid(WaitId::Pid(host), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT)?;
    watch(&become_supervisor(lifeline)?, host)
}

/// A list of words after its length, and the words that follow it.
fn split_list(args: &[OsString]) -> io::Result<(&[OsString], &[OsString])> {
    let list = args.split_first().and_then(|(length, rest)| rest.split_at_checked(number(length)? as usize));
    list.ok_or(io::ErrorKind::InvalidInput.into())
}

/// The arguments are the lifeline's descriptor; a memory limit or `-`; a folder to remove at the end, or nothing;
/// whether to hand over the program's sleeps; the entrances to a view and to a network, each after its length; and the
/// program with its own. The one line written back is the program's wait status and peak memory, or why it could not
/// be started.
pub fn serve(args: &[OsString]) -> io::Result<()> {
    let [lifeline, memory, scratch, holds_sleeps, rest @ ..] = args else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let (view, rest) = split_list(rest)?;
    let (network, [program, args @ ..]) = split_list(rest)? else { return Err(io::ErrorKind::InvalidInput.into()) };
    let lifeline = become_supervisor(lifeline)?;
    // Out of reach of Ctrl-C, and of `pkill morphcheck`.
    rustix::process::setsid()?;
    rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;

    let limit = number(memory).map(linux::data_limit);
    let mut handover =
        (holds_sleeps == "true").then(|| lifeline.try_clone().map(|it| (it, sleeps::filter()))).transpose()?;
    let mut command = Command::new(program);
    let prepare = move || {
        limit.into_iter().try_for_each(|limit| rustix::process::setrlimit(Resource::Data, limit))?;
        if let Some((lifeline, filter)) = &mut handover {
            linux::send_descriptor(lifeline, sleeps::apply(filter)?)?;
        }
        linux::die_with_parent()
    };
    // SAFETY: the closure only makes system calls, and neither allocates nor locks.
    unsafe { command.args(args).process_group(0).pre_exec(prepare) };
    let mut start = || {
        // A view may hide them, and a network that was made in a view can be entered only from there.
        let namespaces = network.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
        confine::enter(view, &mut command)?;
        namespaces.iter().try_for_each(|it| rustix::thread::move_into_link_name_space(it.as_fd(), None))?;
        command.spawn()
    };
    let ended = match start() {
        Ok(child) => watch(&lifeline, Pid::from_child(&child)),
        // The space stands for the byte that would have come with the sleeps.
        Err(error) => writeln!(&lifeline, " {error}"),
    };
    if !scratch.is_empty() {
        _ = fs::remove_dir_all(scratch);
    }
    ended
}

fn watch(mut lifeline: &UnixStream, pid: Pid) -> io::Result<()> {
    let mut watched = lifeline.try_clone()?;
    std::thread::spawn(move || {
        _ = watched.read(&mut [0]);
        _ = rustix::process::kill_process_group(pid, Signal::KILL);
        _ = rustix::process::kill_process(pid, Signal::KILL);
    });
    let status = loop {
        match rustix::process::wait(WaitOptions::empty())? {
            Some((ended, status)) if ended == pid => break status.as_raw(),
            _ => {}
        }
    };
    _ = rustix::process::kill_process_group(pid, Signal::KILL);
    while let Ok(reaped) = rustix::process::wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            for child in linux::children(std::process::id()) {
                _ = rustix::process::kill_process(child, Signal::KILL);
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }
    // SAFETY: `rusage` is plain numbers, and `getrusage` only fills it in.
    let peak = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage.ru_maxrss << 10
    };
    // Nobody may be left to read it.
    _ = writeln!(lifeline, "{status} {peak}");
    Ok(())
}
