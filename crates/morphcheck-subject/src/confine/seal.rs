//! What keeps a confined program from reaching out of its view by other means than files: sockets, signals, and the
//! powers of root. A seccomp filter needs no privilege, so this holds where no namespace is to be had.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};

/// The capabilities that root keeps: those over files, which the view takes care of.
pub const KEPT_CAPABILITIES: u32 = 0b11111;

/// As seccomp names this processor's system calls.
pub const ARCHITECTURE: Option<u32> = match () {
    () if cfg!(target_arch = "x86_64") => Some(0xc000_003e),
    () if cfg!(target_arch = "aarch64") => Some(0xc000_00b7),
    () if cfg!(target_arch = "riscv64") => Some(0xc000_00f3),
    () => None,
};
/// From here on the numbers are those of x32.
const FOREIGN_CALLS: u32 = 0x4000_0000;

/// The calls that change a file's mode, owner or attributes, which Landlock doesn't watch. The last three are
/// `fchmodat2`, `setxattrat` and `removexattrat`.
const METADATA_CALLS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    452,
    463,
    466,
];

/// Whether this kernel's Landlock can refuse that.
pub fn landlock_has(access: AccessFs) -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(access).and_then(Ruleset::create).is_ok()
}

/// Keeps signals and Unix sockets among the confined processes, as far as this kernel can.
pub fn ruleset() -> Result<Option<OwnedFd>, RulesetError> {
    let scoped = Ruleset::default().scope(Scope::from_all(ABI::V6))?;
    if !landlock_has(AccessFs::ResolveUnix) {
        return Ok(scoped.create()?.into());
    }
    // Any rule about files forbids moving them between folders, unless it allows that.
    let created = scoped.handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?.create()?;
    Ok(created.add_rules(path_beneath_rules(["/"], AccessFs::Refer))?.into())
}

/// `is_copy` says that only Landlock guards the user's files.
pub fn filter(is_copy: bool) -> io::Result<Vec<sock_filter>> {
    let architecture = ARCHITECTURE.ok_or_else(|| io::Error::other("no filter of system calls fits this processor"))?;
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let if_equal = |value, otherwise_skip| step(BPF_JMP | BPF_JEQ, value, 0, otherwise_skip);
    let answer = |error: i32| step(BPF_RET, libc::SECCOMP_RET_ERRNO | error as u32, 0, 0);
    let allow = step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    // Offsets in `seccomp_data`.
    let (number, calling_convention, first_argument) = (0, 4, 16);

    let mut steps = vec![load(calling_convention), step(BPF_JMP | BPF_JEQ, architecture, 1, 0), answer(libc::ENOSYS)];
    steps.extend([load(number), step(BPF_JMP | BPF_JGE, FOREIGN_CALLS, 0, 1), answer(libc::ENOSYS)]);
    // A ring can open sockets without a system call.
    let mut answered = vec![(libc::SYS_io_uring_setup, libc::ENOSYS)];
    if is_copy {
        // They seem to succeed, or copying a file would fail.
        answered.extend(METADATA_CALLS.iter().map(|&call| (call, 0)));
        if !landlock_has(AccessFs::Truncate) {
            answered.push((libc::SYS_truncate, libc::EACCES));
        }
    }
    for (call, error) in answered {
        steps.extend([if_equal(call as u32, 1), answer(error)]);
    }
    // A pool of processes may talk over Unix sockets, which are safe where Landlock keeps them inside.
    let mut socket = Vec::new();
    if landlock_has(AccessFs::ResolveUnix) {
        socket.extend([load(first_argument), if_equal(libc::AF_UNIX as u32, 1), allow]);
    }
    socket.push(answer(libc::ENETUNREACH));
    steps.push(if_equal(libc::SYS_socket as u32, socket.len() as u8));
    Ok([steps, socket, vec![allow]].concat())
}

fn checked(result: c_long) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Puts this thread, and all that it starts, under a Landlock ruleset.
pub fn restrict(ruleset: &OwnedFd) -> io::Result<()> {
    set_no_new_privs(true)?;
    // SAFETY: the call takes a descriptor and flags.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })
}

/// Seals this process, which has one thread. `fork.py` does the same.
pub fn apply(is_copy: bool) -> io::Result<()> {
    let (mut own, kept) = (capabilities(None)?, CapabilitySet::from_bits_retain(KEPT_CAPABILITIES.into()));
    for set in [&mut own.effective, &mut own.permitted, &mut own.inheritable] {
        *set &= kept;
    }
    set_capabilities(None, own)?;
    set_no_new_privs(true)?;
    ruleset().map_err(io::Error::other)?.iter().try_for_each(restrict)?;
    let mut steps = filter(is_copy)?;
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // Without the flag, kernels before 5.16 slow a filtered process down.
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
    // SAFETY: the program points to so many steps, which the kernel copies.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) })
        .map_err(|error| io::Error::other(format!("it can't be cut off from the network, for seccomp says: {error}")))
}
