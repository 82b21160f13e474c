//! Everything that only Linux has. A port to another system replaces this file.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use rustix::process::{Pid, Signal, getegid, geteuid};
use rustix::thread::UnshareFlags;

/// A file that lives in memory and has no name.
pub fn anonymous_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("morphcheck", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

/// This very program, even if its file has been replaced since it started.
pub fn own_program() -> PathBuf {
    "/proc/self/exe".into()
}

/// Makes orphaned descendants children of this process.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

pub fn die_with_parent() -> io::Result<()> {
    Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

#[allow(unsafe_code)]
pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: no caller unshares the table of descriptors.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// The same without privilege, within a user namespace in which we keep our ids.
pub fn unshare_as_same_user(flags: UnshareFlags) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER | flags)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Over a Unix socket, with one byte. It doesn't allocate.
pub fn send_descriptor(socket: impl AsFd, descriptor: impl AsFd) -> io::Result<()> {
    let (descriptors, mut space) = ([descriptor.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut extra = SendAncillaryBuffer::new(&mut space);
    extra.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(socket, &[IoSlice::new(b" ")], &mut extra, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub fn receive_descriptor(socket: impl AsFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut extra = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut extra, RecvFlags::CMSG_CLOEXEC)
    })?;
    let first = |message| if let RecvAncillaryMessage::ScmRights(mut all) = message { all.next() } else { None };
    extra.drain().find_map(first).ok_or_else(|| io::Error::other("a helper process has ended"))
}

pub fn set_process_name(name: &CStr) {
    _ = rustix::thread::set_name(name);
}

pub fn is_single_threaded() -> bool {
    fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
}

/// Whether this process is in the group that its terminal sends Ctrl-C to.
pub fn is_in_foreground() -> bool {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields = Vec::from_iter(stat.rsplit(") ").next().unwrap_or_default().split(' '));
    matches!(fields[..], [_, _, group, _, _, foreground, ..] if group == foreground)
}

/// What the C library's allocator has handed out, where it tells. Our own allocator is another.
#[allow(unsafe_code)]
pub fn heap_in_use() -> usize {
    // SAFETY: the name ends in a NUL. It is looked up, since older and other C libraries lack it.
    let reader = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr()) };
    // SAFETY: glibc declares it so, with a struct of ten sizes.
    let reader: Option<unsafe extern "C" fn() -> HeapCounts> = unsafe { std::mem::transmute(reader) };
    // SAFETY: it only reads the allocator's state.
    reader
        .map(|reader| unsafe { reader() })
        .map_or(0, |HeapCounts([_, _, _, _, mapped, _, _, allocated, ..])| mapped + allocated)
}

#[repr(C)]
struct HeapCounts([usize; 10]);

/// The memory of their own that the processes below this one have touched.
pub fn resident_below(pid: u32) -> u64 {
    let own = |child: Pid| status_bytes(child, "RssAnon:").unwrap_or(0) + resident_below(child.as_raw_pid() as u32);
    children(pid).into_iter().map(own).sum()
}

/// All that it has mapped, touched or not.
pub fn mapped_bytes(pid: Pid) -> Option<u64> {
    status_bytes(pid, "VmSize:").ok()
}

pub fn own_resident_bytes() -> u64 {
    status_bytes(rustix::process::getpid(), "RssAnon:").unwrap_or(0)
}

fn status_bytes(pid: Pid, field: &str) -> io::Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let held = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<u64>().ok());
    Ok(held.unwrap_or(0) << 10)
}

/// The programs and libraries that the processes below this one have mapped, other than morphcheck itself.
pub fn code_below() -> Vec<PathBuf> {
    let (all, own) = (processes(), fs::read_link(own_program()).unwrap_or_default());
    let (mut waiting, mut files) = (vec![std::process::id()], Vec::new());
    while let Some(parent) = waiting.pop() {
        for (child, _) in all.iter().filter(|it| it.1 == parent) {
            waiting.push(child.as_raw_pid() as u32);
            let maps = fs::read(format!("/proc/{child}/maps")).unwrap_or_default();
            let maps = String::from_utf8_lossy(&maps);
            let code = maps.lines().filter(|line| line.contains(" r-xp "));
            files.extend(code.filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..]))).filter(|it| *it != own));
        }
    }
    files
}

pub fn children(parent: u32) -> Vec<Pid> {
    processes().into_iter().filter(|it| it.1 == parent).map(|it| it.0).collect()
}

/// Each with its parent.
fn processes() -> Vec<(Pid, u32)> {
    let process = |entry: io::Result<fs::DirEntry>| {
        let path = entry.ok()?.path();
        let pid = Pid::from_raw(path.file_name()?.to_str()?.parse().ok()?)?;
        let stat = fs::read(path.join("stat")).ok()?;
        Some((pid, String::from_utf8_lossy(&stat).rsplit(") ").next()?.split(' ').nth(1)?.parse().ok()?))
    };
    fs::read_dir("/proc").into_iter().flatten().filter_map(process).collect()
}

/// Lets a process take this much more memory than it has now.
///
/// The limit is on data, not on address space, which threaded libraries reserve by the gigabyte without using it.
pub fn allow_growth(pid: Pid, bytes: u64) -> io::Result<()> {
    let limit = data_limit(bytes.saturating_add(status_bytes(pid, "VmData:")?));
    rustix::process::prlimit(Some(pid), rustix::process::Resource::Data, limit)?;
    Ok(())
}

pub fn data_limit(bytes: u64) -> rustix::process::Rlimit {
    let maximum = rustix::process::getrlimit(rustix::process::Resource::Data).maximum;
    rustix::process::Rlimit { current: Some(bytes.min(maximum.unwrap_or(u64::MAX))), maximum }
}

/// Frees the memory behind a part of an anonymous file, which then reads as zeros. Failing only leaves it in use.
pub fn discard(file: &File, bytes: std::ops::Range<u64>) {
    let mode = rustix::fs::FallocateFlags::PUNCH_HOLE | rustix::fs::FallocateFlags::KEEP_SIZE;
    _ = rustix::fs::fallocate(file, mode, bytes.start, bytes.end - bytes.start);
}
