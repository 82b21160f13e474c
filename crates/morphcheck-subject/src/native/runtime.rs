//! A sanitizer's runtime in a native host, which was not itself built with one.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use rustix::process::{Pid, WaitOptions};

/// Holds the user's own `LD_PRELOAD` while the host starts again.
const PRELOADED: &str = "MORPHCHECK_PRELOADED";

/// A runtime has to be the first library in its process, so the host starts again with it. What the subject starts in
/// turn doesn't get it.
pub fn preload(runtimes: &[PathBuf]) -> io::Result<()> {
    if let Some(own) = std::env::var_os(PRELOADED) {
        // SAFETY: there is no other thread that reads the environment yet.
        unsafe {
            std::env::set_var("LD_PRELOAD", own);
            std::env::remove_var(PRELOADED);
        }
    } else if !runtimes.is_empty() {
        let own = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        // Two runtimes for one sanitizer refuse to start.
        let others = std::env::split_paths(&own).filter(|it| !crate::sanitizer::is_runtime(it));
        let all = runtimes.iter().cloned().chain(others);
        let mut again = std::process::Command::new(crate::linux::own_program());
        again.arg(super::ROLE).env("LD_PRELOAD", std::env::join_paths(all).map_err(io::Error::other)?);
        return Err(again.env(PRELOADED, own).exec());
    }
    Ok(())
}

/// The heap of a sanitizer that replaces `malloc`. LeakSanitizer would look at it only when the process ends, which
/// names no call.
pub struct Heap {
    in_use: unsafe extern "C" fn() -> usize,
    /// None where leaks can't be looked for, or aren't meant to be.
    leaks: Option<Leaks>,
}

struct Leaks {
    enable: unsafe extern "C" fn(),
    disable: unsafe extern "C" fn(),
    check: unsafe extern "C" fn() -> c_int,
}

/// # Safety
/// `F` is the type of the function of this name.
unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name ends in a NUL.
    let found: *mut c_void = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: the caller's.
    (!found.is_null()).then(|| unsafe { std::mem::transmute_copy(&found) })
}

impl Leaks {
    /// The check traces its own process, and ends it where the system forbids that. So a fork tries first.
    fn works(&self) -> bool {
        // SAFETY: the child only runs the check, which takes no lock of ours, and ends.
        let child = unsafe {
            let pid = libc::fork();
            if pid == 0 {
                libc::close(libc::STDERR_FILENO);
                libc::_exit((self.check)());
            }
            Pid::from_raw(pid.max(0))
        };
        let ended = child.and_then(|it| rustix::process::waitpid(Some(it), WaitOptions::empty()).ok().flatten());
        ended.is_some_and(|(_, status)| status.exit_status() == Some(0))
    }
}

impl Heap {
    /// Call it before the subject is loaded: what loading allocates is no call's leak.
    pub fn find(minds_leaks: bool) -> Option<Self> {
        // SAFETY: the sanitizers' headers declare them so.
        let (in_use, leaks) = unsafe {
            let all = function(c"__lsan_enable").zip(function(c"__lsan_disable"));
            let leaks = all.zip(function(c"__lsan_do_recoverable_leak_check"));
            (function(c"__sanitizer_get_current_allocated_bytes")?, leaks)
        };
        let leaks = leaks.map(|((enable, disable), check)| Leaks { enable, disable, check });
        let heap = Self { in_use, leaks: leaks.filter(|it| minds_leaks && it.works()) };
        heap.watch(false);
        Some(heap)
    }

    pub fn in_use(&self) -> usize {
        // SAFETY: it only reads the allocator's counts.
        unsafe { (self.in_use)() }
    }

    /// Whether what is allocated from now on can count as leaked.
    pub fn watch(&self, is_on: bool) {
        // SAFETY: they only set a flag of this thread's, and take turns.
        self.leaks.iter().for_each(|it| unsafe { if is_on { (it.enable)() } else { (it.disable)() } });
    }

    /// With the sanitizer's report, as any other of its findings does.
    pub fn end_if_leaked(&self) {
        // SAFETY: no call is in flight.
        if self.leaks.as_ref().is_some_and(|it| unsafe { (it.check)() } != 0) {
            // SAFETY: it ends the process, with no second check.
            unsafe { libc::_exit(1) };
        }
    }
}
