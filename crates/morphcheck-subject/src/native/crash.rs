//! Where a native subject crashed. A signal handler in the host writes notes, and morphcheck turns them into words.
//!
//! Each note is a line: `memory`, `before N BYTES` or `after N BYTES` for the guard of parameter N, or
//! `frame ADDRESS OBJECT`. `unaligned` says that the call has just worked with its arrays aligned; `protection`,
//! `assertion` and `report` are the ways in which their being unaligned would then end it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use morphcheck::results::FailureKind;
use morphcheck::words::counted;
use morphcheck_formula::{Answer, Fault, Reply};

use super::buffer::GUARD_BYTES;
use super::signature::{Data, Signature};
use crate::stack::{Frame, Places, is_foreign};

const SIGNALS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT, libc::SIGTRAP, libc::SIGUSR1];
const MOST_FRAMES: usize = 6;

/// The notes, and the base address of our own program.
static TARGET: OnceLock<(File, usize)> = OnceLock::new();
/// The first and the last address of each array of the call in flight.
static ARRAYS: [[AtomicUsize; 2]; 32] = [const { [const { AtomicUsize::new(0) }; 2] }; 32];

static IS_UNALIGNED: AtomicBool = AtomicBool::new(false);

/// The call is being made again, with arrays at any address, and the suite hasn't said whether it may be.
pub fn expect_misalignment(is_expected: bool) {
    IS_UNALIGNED.store(is_expected, Relaxed);
}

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

pub fn install(notes: File) {
    _ = TARGET.set((notes, object_at(install as *const c_void).map_or(0, |info| info.dli_fbase.addr())));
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
    let (address, code) = unsafe { ((*info).si_addr().addr(), (*info).si_code) };
    let address = if signal == libc::SIGSEGV { address } else { 0 };
    if (signal, code) == (libc::SIGSEGV, libc::SI_KERNEL) {
        _ = writeln!(notes, "protection");
    }
    if IS_UNALIGNED.load(Relaxed) && ARRAYS.iter().any(|ends| ends[0].load(Relaxed) % 64 != 0) {
        _ = writeln!(notes, "unaligned");
    }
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
        // Past the handler, the kernel's trampoline and the faulting instruction, addresses are of the next one.
        let frame = frame.wrapping_byte_sub(usize::from(depth > 2));
        let Some(object) = object_at(frame).filter(|object| object.dli_fbase.addr() != *base) else { continue };
        // SAFETY: `dladdr` gave null, or C strings that live as long as the object is loaded.
        let text = |it: *const libc::c_char| unsafe { it.as_ref().and_then(|it| CStr::from_ptr(it).to_str().ok()) };
        match (text(object.dli_fname).unwrap_or_default(), text(object.dli_sname)) {
            (_, Some("__assert_fail")) => _ = writeln!(notes, "assertion"),
            (_, Some(name))
                if name.starts_with("__ubsan_handle_type_mismatch") || name.starts_with("__ubsan_handle_alignment") =>
            {
                _ = writeln!(notes, "report")
            }
            (path, _) if !is_foreign(path) => {
                _ = writeln!(notes, "frame {:#x} {path}", frame.addr() - object.dli_fbase.addr())
            }
            _ => {}
        }
    }
    // SAFETY: the default action is back, and takes effect when this returns.
    unsafe { libc::raise(signal) };
}

pub fn annotate(mut fault: Fault, notes: &str, signature: &Signature, places: &Places) -> Reply {
    let frames = notes.lines().filter_map(|line| line.strip_prefix("frame ")?.split_once(' ')).take(MOST_FRAMES);
    let frames = Vec::from_iter(frames.flat_map(|(address, object)| places.frames(object, address)));
    if !frames.is_empty() {
        fault.traceback =
            format!("Stack (most recent call first):\n{}", String::from_iter(frames.iter().map(Frame::line)));
    }
    if fault.kind != FailureKind::Crash {
        return fault.into();
    }
    let guard = notes.lines().find_map(|line| {
        let [side @ ("before" | "after"), position, bytes] = Vec::from_iter(line.split(' '))[..] else { return None };
        let data = signature.parameters.get(position.parse::<usize>().ok()?)?.passed().data()?;
        Some((if side == "before" { "before the start" } else { "past the end" }, data, bytes.parse().ok()?))
    });
    let (has, own) =
        (|note| notes.lines().any(|it| it == note), frames.iter().find(|it| it.is_the_users).or(frames.first()));
    match guard {
        // One indexing bug in a loop shows at many lines, so the array and its side are the site.
        Some((side, Data { name, is_read, shape, .. }, bytes)) => {
            fault.overran_guess = signature.inferred.is_some() && !is_read && shape.is_none();
            let which = if fault.overran_guess { ", which is taken to be as large as the input" } else { "" };
            fault.site += &format!(" {side} of {name}");
            fault.message =
                format!("reached {} {side} of `{name}`{which}, and {}", counted(bytes, "byte"), fault.message);
        }
        None if has("memory") => fault.kind = FailureKind::Memory,
        None if has("unaligned") && (has("protection") || has("assertion") || has("report")) => {
            let place = own.map(|it| format!(" in {}", it.line().trim())).unwrap_or_default();
            return Answer::Misused(format!(
                "answers when its arrays are aligned, and fails{place} when they are not. If callers have to align them, \
                 state that, as in `align = 16`. If it should take any address, `align = 1` makes this a failure"
            ))
            .into();
        }
        None => {
            fault.site += own.map(Frame::line).unwrap_or_default().trim_end();
            if has("protection") && signature.has_addresses() {
                fault.message += ", by a wild pointer or by an aligned load of an unaligned address";
            }
        }
    }
    fault.into()
}
