//! A seccomp filter that hands a program's sleeps to us, so that we say when each ends.
#![allow(unsafe_code)]

use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

use crate::confine::ARCHITECTURE;

/// Python before 3.11 sleeps by selecting from no descriptors.
const SELECTS: &[c_long] = &[
    libc::SYS_pselect6,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_select,
];

pub struct Sleep {
    id: u64,
    pub thread: u32,
    pub length: Duration,
    /// Its length seems to come from the real clock, which the program may look at again.
    pub is_by_real_clock: bool,
}

pub fn filter() -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let if_equal = |value, otherwise_skip| step(BPF_JMP | BPF_JEQ, value, 0, otherwise_skip);
    let [allow, hand_over] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|it| step(BPF_RET, it, 0, 0));
    // Offsets in `seccomp_data`.
    let (number, calling_convention, first_argument) = (0, 4, 16);
    let is_native = step(BPF_JMP | BPF_JEQ, ARCHITECTURE.unwrap_or(0), 1, 0);
    let mut steps = vec![load(calling_convention), is_native, allow, load(number)];
    for call in [libc::SYS_nanosleep, libc::SYS_clock_nanosleep] {
        steps.extend([if_equal(call as u32, 1), hand_over]);
    }
    for &call in SELECTS {
        steps.extend([if_equal(call as u32, 4), load(first_argument), if_equal(0, 1), hand_over, allow]);
    }
    steps.push(allow);
    steps
}

/// Puts this process under the filter, and gives the descriptor at which its sleeps arrive. It doesn't allocate.
pub fn apply(steps: &mut [sock_filter]) -> io::Result<OwnedFd> {
    rustix::thread::set_no_new_privs(true)?;
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program points to so many steps, which the kernel copies.
    match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: the kernel has just opened it for us.
        listener => Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) }),
    }
}

/// A `timespec` or a `timeval` in another thread's memory.
fn read_pair(thread: u32, address: u64) -> Option<[u64; 2]> {
    let mut bytes = [0; 16];
    let (own, theirs) = (IoSliceMut::new(&mut bytes), libc::iovec { iov_base: address as *mut _, iov_len: 16 });
    // SAFETY: an `IoSliceMut` is an `iovec`, and only our own 16 bytes are written.
    let count = unsafe { libc::process_vm_readv(thread as i32, (&raw const own).cast(), 1, &raw const theirs, 1, 0) };
    (count == 16).then(|| [0, 1].map(|at| u64::from_ne_bytes(bytes.as_chunks().0[at])))
}

/// The `timespec` at this address: a length, or with a clock, the time until then.
fn read_length(thread: u32, address: u64, clock: Option<libc::clockid_t>) -> Option<Duration> {
    let [seconds, nanoseconds] = read_pair(thread, address)?;
    let length = Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanoseconds))?;
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    if let Some(clock) = clock {
        // SAFETY: it only fills `now` in.
        unsafe { libc::clock_gettime(clock, &raw mut now) };
    }
    Some(length.saturating_sub(Duration::new(now.tv_sec as u64, now.tv_nsec as u32)))
}

/// How long a thread that waits on a lock or a condition will go on waiting, if it has a timeout.
pub fn timeout(thread: u32, (call, [_, operation, _, address]): (c_long, [u64; 4])) -> Option<Duration> {
    let operation = Some(operation as i32).filter(|_| call == libc::SYS_futex && address != 0)?;
    let clock = if operation & libc::FUTEX_CLOCK_REALTIME == 0 { libc::CLOCK_MONOTONIC } else { libc::CLOCK_REALTIME };
    match operation & libc::FUTEX_CMD_MASK {
        libc::FUTEX_WAIT => read_length(thread, address, None),
        libc::FUTEX_WAIT_BITSET => read_length(thread, address, Some(clock)),
        _ => None,
    }
}

impl Sleep {
    /// The listener must have one ready. None if a signal has ended it meanwhile.
    pub fn receive(listener: &OwnedFd) -> Option<Self> {
        // SAFETY: it is plain numbers, which the kernel wants to be zero.
        let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this call fills in a `seccomp_notif`.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice) } != 0 {
            return None;
        }
        let (thread, [first, flags, third, _, fifth, _]) = (notice.pid, notice.data.args);
        let call = c_long::from(notice.data.nr);
        let is_deadline = call == libc::SYS_clock_nanosleep && flags as i32 & libc::TIMER_ABSTIME != 0;
        let length = match call {
            libc::SYS_nanosleep => read_length(thread, first, None),
            libc::SYS_clock_nanosleep => read_length(thread, third, is_deadline.then_some(first as i32)),
            _ if fifth == 0 => Some(Duration::MAX),
            libc::SYS_pselect6 => read_length(thread, fifth, None),
            _ => read_pair(thread, fifth)
                .map(|[seconds, micros]| Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros))),
        };
        let length = length.unwrap_or_default();
        let is_by_real_clock = !is_deadline && !length.subsec_nanos().is_multiple_of(1000);
        Some(Self { id: notice.id, thread, length, is_by_real_clock })
    }

    pub fn end(&self, listener: &OwnedFd) {
        let mut answer = libc::seccomp_notif_resp { id: self.id, val: 0, error: 0, flags: 0 };
        // SAFETY: this call reads a `seccomp_notif_resp`. It fails harmlessly if the thread has gone on.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer) };
    }
}
