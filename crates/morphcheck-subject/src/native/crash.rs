//! Where a native subject crashed. A signal handler in the host writes notes, and morphcheck turns them into words.
//!
//! Each note is a line: `memory`, `before N BYTES` or `after N BYTES` for the guard of parameter N, or
//! `frame ADDRESS OBJECT`.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use morphcheck::results::FailureKind;
use morphcheck::words::counted;
use morphcheck_formula::Fault;

use super::buffer::GUARD_BYTES;
use super::signature::Signature;
use crate::process::{Launch, Process};

const SIGNALS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT, libc::SIGTRAP, libc::SIGUSR1];
const MOST_FRAMES: usize = 6;

/// The notes, and the base address of the subject's object file.
static TARGET: OnceLock<(File, usize)> = OnceLock::new();
/// The first and the last address of each array of the call in flight.
static ARRAYS: [[AtomicUsize; 2]; 32] = [const { [const { AtomicUsize::new(0) }; 2] }; 32];

pub fn watch(position: usize, memory: &[u8]) {
    if let Some([start, end]) = ARRAYS.get(position) {
        start.store(memory.as_ptr().addr(), Relaxed);
        end.store(memory.as_ptr().addr() + memory.len(), Relaxed);
    }
}

fn object_at(address: *const c_void) -> Option<libc::Dl_info> {
    // SAFETY: `Dl_info` is plain pointers, and `dladdr` only looks the address up.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &raw mut info) != 0).then_some(info)
    }
}

pub fn install(notes: File, function: *mut c_void) {
    _ = TARGET.set((notes, object_at(function).map_or(0, |info| info.dli_fbase.addr())));
    // A stack of its own lets the handler run after an overflow.
    let stack = Vec::leak(vec![0_u8; 1 << 18]);
    // SAFETY: the stack is never freed and the handler has the type that SA_SIGINFO asks for. The first `backtrace`
    // loads a library, which it must not do inside the handler.
    unsafe {
        libc::backtrace([std::ptr::null_mut()].as_mut_ptr(), 1);
        libc::sigaltstack(
            &libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() },
            std::ptr::null_mut(),
        );
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        SIGNALS.into_iter().for_each(|signal| _ = libc::sigaction(signal, &raw const action, std::ptr::null_mut()));
    }
}

/// Allocates nothing: the heap may be what is broken.
extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let Some((notes, base)) = TARGET.get() else { return };
    let mut notes = notes;
    if errno::errno().0 == libc::ENOMEM {
        _ = writeln!(notes, "memory");
    }
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = if signal == libc::SIGSEGV { unsafe { (*info).si_addr().addr() } } else { 0 };
    for (position, ends) in ARRAYS.iter().enumerate().filter(|(_, ends)| ends[0].load(Relaxed) != 0) {
        let (start, end) = (ends[0].load(Relaxed), ends[1].load(Relaxed));
        if (end..end + GUARD_BYTES).contains(&address) {
            _ = writeln!(notes, "after {position} {}", address - end + 1);
        } else if (start - GUARD_BYTES..start).contains(&address) {
            _ = writeln!(notes, "before {position} {}", start - address);
        }
    }
    let mut frames = [std::ptr::null_mut(); 32];
    // SAFETY: the array is as long as we say.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) } as usize;
    for (depth, &frame) in frames[..count].iter().enumerate() {
        if let Some(object) = object_at(frame).filter(|object| object.dli_fbase.addr() == *base) {
            // Past the handler, the kernel's trampoline and the faulting instruction, addresses are of the next one.
            let offset = frame.addr() - base - usize::from(depth > 2);
            // SAFETY: `dladdr` gave a C string that lives as long as the object is loaded.
            let path = unsafe { CStr::from_ptr(object.dli_fname) };
            _ = writeln!(notes, "frame {offset:#x} {}", path.to_str().unwrap_or_default());
        }
    }
    // SAFETY: the default action is back, and takes effect when this returns.
    unsafe { libc::raise(signal) };
}

/// "sobel at sobel.c:12", and a line for each function that it was inlined into.
fn source_lines(frame: &str, folder: &Path) -> String {
    let (address, object) = frame.split_once(' ').unwrap_or_default();
    let words =
        ["addr2line", "--functions", "--demangle", "--inlines", "--pretty-print", "--basenames", "-e", object, address];
    let process = Process::run(Launch::new(words, folder), &[], Duration::from_secs(10));
    let found = process.map(|it| String::from_utf8_lossy(&it.received).into_owned()).unwrap_or_default();
    if found.is_empty() || found.starts_with("??") {
        return format!("  {address}\n");
    }
    let lines = found
        .lines()
        .map(|line| line.trim_start_matches(" (inlined by) ").split(" (discriminator").next().unwrap_or(line));
    lines.filter(|line| !line.starts_with("morphcheck_call")).map(|line| format!("  {line}\n")).collect()
}

pub fn annotate(
    mut fault: Fault,
    notes: &str,
    signature: &Signature,
    folder: &Path,
    places: &Mutex<HashMap<String, String>>,
) -> Fault {
    let mut places = places.lock().unwrap_or_else(PoisonError::into_inner);
    let frames = notes.lines().filter_map(|line| line.strip_prefix("frame ")).take(MOST_FRAMES);
    let stack: String =
        frames.map(|frame| places.entry(frame.into()).or_insert_with(|| source_lines(frame, folder)).clone()).collect();
    if !stack.is_empty() {
        fault.traceback = format!("Stack (most recent call first):\n{stack}");
    }
    if fault.kind != FailureKind::Crash {
        return fault;
    }
    let guard = notes.lines().find_map(|line| {
        let [side @ ("before" | "after"), position, bytes] = Vec::from_iter(line.split(' '))[..] else { return None };
        let (_, buffer) = signature.buffers().find(|(at, _)| at.to_string() == position)?;
        Some((if side == "before" { "before the start" } else { "past the end" }, &buffer.name, bytes.parse().ok()?))
    });
    match guard {
        // One indexing bug in a loop shows at many lines, so the array and its side are the site.
        Some((side, name, bytes)) => {
            fault.site += &format!(" {side} of {name}");
            fault.message = format!("reached {} {side} of `{name}`, and {}", counted(bytes, "byte"), fault.message);
        }
        None if notes.starts_with("memory") => fault.kind = FailureKind::Memory,
        None => fault.site += stack.lines().next().unwrap_or_default(),
    }
    fault
}
