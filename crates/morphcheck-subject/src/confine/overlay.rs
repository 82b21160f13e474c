//! A view that is a mount namespace. Every mount in it is read-only, and overlays take the writes to the user's folders.
//!
//! A helper process makes the namespace and ends; our descriptors keep it alive. A user without privileges can't lay an
//! overlay on a folder that has a mount below it, so there is one for each of the highest folders that have none.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::linux::{unshare, unshare_as_same_user};
use rustix::fs::{CWD, FileType, Mode, XattrFlags};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

use super::{Confinement, Edit, inside};
use crate::linux;

pub const ROLE: &str = "--internal-overlay";
/// At the top of the file system. They get no overlay, unless the user's own folders are in them.
pub const SYSTEM_FOLDERS: [&str; 14] =
    ["bin", "boot", "dev", "etc", "lib", "lib32", "lib64", "lost+found", "proc", "run", "sbin", "snap", "sys", "usr"];

pub struct Overlay {
    /// None if we may mount without one.
    user_namespace: Option<File>,
    mount_namespace: File,
    /// Holds `upper`, in which each file stands at its own absolute path, and `work`.
    layer: File,
}

fn name_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The kernel writes a space as `\040`.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |sum, digit| sum << 3 | (digit & 7)));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// The folders that get an overlay, so that as many of `wanted` as can be are in one.
fn roots(wanted: &[PathBuf]) -> io::Result<BTreeSet<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let points = table.split(|&byte| byte == b'\n').filter_map(|line| line.split(|&byte| byte == b' ').nth(4));
    let points = Vec::from_iter(points.map(unescaped));
    let is_plain = |folder: &&Path| {
        *folder != Path::new("/dev") && !points.iter().any(|point| point != folder && point.starts_with(folder))
    };
    let is_users = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|it| it.is_dir()) && !SYSTEM_FOLDERS.iter().any(|it| entry.file_name() == *it)
    };
    let tops = Vec::from_iter(fs::read_dir("/")?.flatten().filter(is_users).map(|entry| entry.path()));
    // Such as /mnt/data. Deeper ones are mostly those of containers.
    let disks =
        points.iter().filter(|it| it.iter().count() <= 4 && tops.iter().any(|top| it.starts_with(top)) && it.is_dir());
    let folders = tops.iter().chain(disks).chain(wanted);
    Ok(folders.filter_map(|it| Some(it.ancestors().take_while(is_plain).last()?.into())).collect())
}

/// Makes a folder's place in the upper layer. The kernel would refuse to, for one that is somebody else's.
fn make_place(upper: &Path, folder: &Path) -> io::Result<()> {
    let place = inside(upper, folder);
    if !place.is_dir() {
        folder.parent().map_or(Ok(()), |parent| make_place(upper, parent))?;
        fs::create_dir(&place)?;
        let mode = folder.metadata().map_or(0o755, |it| it.mode());
        fs::set_permissions(place, PermissionsExt::from_mode(mode | 0o700))?;
    }
    Ok(())
}

/// Copies what another upper layer holds in `folder`.
fn inherit(upper: &Path, earlier: &Path, folder: &Path) -> io::Result<()> {
    make_place(upper, folder)?;
    for entry in inside(earlier, folder).read_dir()?.flatten() {
        let (path, own) = (folder.join(entry.file_name()), entry.metadata()?);
        let place = inside(upper, &path);
        if own.is_dir() {
            inherit(upper, earlier, &path)?;
        } else if own.is_symlink() {
            std::os::unix::fs::symlink(entry.path().read_link()?, place)?;
        } else if own.is_file() {
            fs::copy(entry.path(), &place)?;
            File::open(place)?.set_modified(own.modified()?)?;
        }
    }
    Ok(())
}

/// Gives the upper layer what the view has otherwise than the user's folders.
fn fill(upper: &Path, confinement: &Confinement, edits: &[Edit]) -> io::Result<()> {
    for (earlier, real) in confinement.build.iter().flat_map(|view| view.layers()) {
        inherit(upper, &earlier, &real)?;
    }
    // A link from the build may lead out of the layer.
    let is_plain = |path: &Path| path.ancestors().all(|it| !inside(upper, it).is_symlink());
    for (path, bytes) in edits.iter().filter(|it| is_plain(&it.0)) {
        make_place(upper, path.parent().unwrap_or(path))?;
        let (mut file, own) = (File::create(inside(upper, path))?, path.metadata()?);
        file.write_all(bytes)?;
        file.set_permissions(own.permissions())?;
        // Python trusts its bytecode while the source keeps its size and the second of its last change.
        file.set_modified(SystemTime::now().max(own.modified()? + Duration::from_secs(1)))?;
    }
    for path in BTreeSet::from_iter(&confinement.hidden) {
        let is_gone = path.ancestors().any(|it| inside(upper, it).symlink_metadata().is_ok_and(|own| !own.is_dir()));
        if is_gone || inside(upper, path).exists() {
            continue;
        }
        make_place(upper, path.parent().unwrap_or(path))?;
        // To an overlay, this device stands for a file that was deleted.
        rustix::fs::mknodat(CWD, inside(upper, path), FileType::CharacterDevice, Mode::empty(), 0)?;
    }
    Ok(())
}

impl Overlay {
    /// `place` is an empty folder.
    pub fn create(confinement: &Confinement, place: &Path, shared: &[&Path], edits: &[Edit]) -> io::Result<Self> {
        let temporary = [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()];
        let usual = temporary.into_iter().chain(std::env::home_dir()).chain(super::cache_folder());
        let mut wanted = confinement.folders.clone();
        wanted.extend(usual.filter_map(|it| it.canonicalize().ok()));
        let roots = roots(&wanted)?;

        let mut command = Command::new(linux::own_program());
        command.args([ROLE, &roots.len().to_string()]).arg(&wanted[0]).args(&roots).args(shared);
        command.current_dir(place).process_group(0);
        let mut helper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let own = PathBuf::from(format!("/proc/{}", helper.id()));
        let (mut input, mut output) = helper.stdin.take().zip(helper.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let made = output.read_exact(&mut [0]).and_then(|()| {
            let has_own_user = own.join("ns/user").read_link()? != fs::read_link("/proc/self/ns/user")?;
            let overlay = Self {
                user_namespace: has_own_user.then(|| File::open(own.join("ns/user"))).transpose()?,
                mount_namespace: File::open(own.join("ns/mnt"))?,
                layer: File::open(own.join("cwd"))?,
            };
            wanted.iter().chain(&roots).try_for_each(|folder| make_place(&overlay.upper(), folder))?;
            fill(&overlay.upper(), confinement, edits)?;
            input.write_all(&[0]).and_then(|()| output.read_exact(&mut [0])).map(|()| overlay)
        });
        drop(input);
        let said = helper.wait_with_output()?.stderr;
        made.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other(String::from_utf8_lossy(&said).trim_end()),
            _ => error,
        })
    }

    pub fn upper(&self) -> PathBuf {
        name_of(&self.layer).join("upper")
    }

    pub fn namespaces(&self) -> Vec<OsString> {
        let name = |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        self.user_namespace.iter().chain([&self.mount_namespace]).map(name).map(OsString::from).collect()
    }
}

impl Drop for Overlay {
    /// The kernel leaves its working folders unreadable, which on a disk would keep them from being removed.
    fn drop(&mut self) {
        for entry in name_of(&self.layer).join("work").read_dir().into_iter().flatten().flatten() {
            _ = fs::set_permissions(entry.path().join("work"), PermissionsExt::from_mode(0o700));
        }
    }
}

pub fn enter(namespaces: &[OsString]) -> io::Result<()> {
    let (folder, namespaces) = (std::env::current_dir()?, namespaces.iter().map(File::open));
    for namespace in namespaces.collect::<io::Result<Vec<_>>>()? {
        move_into_link_name_space(namespace.as_fd(), None::<LinkNameSpaceType>)?;
    }
    std::env::set_current_dir(folder)
}

/// Read-only for the mount and all below it, or else writable for it alone.
fn set_read_only(point: &Path, is_read_only: bool) -> io::Result<()> {
    const READ_ONLY: u64 = 1;
    let (attributes, flags) = match is_read_only {
        true => ([READ_ONLY, 0, 0, 0], libc::AT_RECURSIVE),
        false => ([0, READ_ONLY, 0, 0], 0),
    };
    let (point, size) = (CString::new(point.as_os_str().as_bytes())?, size_of_val(&attributes));
    // SAFETY: the path ends in a NUL, and `mount_attr` is four such words: those to set, those to clear, and two more.
    match unsafe { libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, point.as_ptr(), flags, &attributes, size) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Where we may mount but an overlay won't do: all but `folders` is read-only, and shared memory is our own.
pub fn shield(folders: &[OsString]) -> io::Result<()> {
    let private = || mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC);
    if unshare(UnshareFlags::NEWNS).is_err() || private().is_err() || set_read_only("/".as_ref(), true).is_err() {
        return Ok(());
    }
    _ = set_read_only("/proc".as_ref(), false);
    for folder in folders {
        mount_bind(folder, folder)?;
        set_read_only(folder.as_ref(), false)?;
    }
    match folders.iter().any(|it| Path::new(it).starts_with("/dev/shm")) {
        true => set_read_only("/dev/shm".as_ref(), false),
        false => Ok(mount("none", "/dev/shm", "tmpfs", MountFlags::empty(), c"mode=1777")?),
    }
}

fn become_mounter(folder: &Path) -> io::Result<()> {
    if unshare(UnshareFlags::NEWNS).is_ok() {
        return Ok(());
    }
    let (user, group, own) = (geteuid().as_raw(), getegid().as_raw(), folder.metadata()?);
    // In a user namespace other owners have no number, and the overlay could not copy their files.
    if (own.uid(), own.gid()) != (user, group) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    unshare_as_same_user(UnshareFlags::NEWNS)
}

/// In memory, unless the kernel is too old for that to take the attributes that an overlay needs.
fn mount_layer(place: &Path) -> io::Result<()> {
    let mark = || rustix::fs::setxattr(place, "user.morphcheck", b"", XattrFlags::empty());
    mount("none", place, "tmpfs", MountFlags::empty(), c"size=4g,mode=700")?;
    if mark().is_err() {
        rustix::mount::unmount(place, rustix::mount::UnmountFlags::empty())?;
        mount_bind(place, place)?;
        set_read_only(place, false)?;
        mark()?;
    }
    std::env::set_current_dir(place)?;
    fs::create_dir("upper")
}

fn lay_overlay(number: usize, root: &Path) -> io::Result<()> {
    let work = format!("work/{number}");
    fs::create_dir_all(&work)?;
    // By descriptor, since a name may hold a comma or a colon.
    let layers = [File::open(root)?, File::open(inside("upper".as_ref(), root))?];
    let [lower, upper] = layers.each_ref().map(|it| name_of(it).display().to_string());
    let options = CString::new(format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile"))?;
    Ok(mount("overlay", root, "overlay", MountFlags::empty(), &*options)?)
}

/// The helper. The arguments are the number of roots, the suite's folder, the roots, and the shared folders.
/// It writes a byte when the layer is there and again when the overlays are, and each time waits for an answer.
pub fn serve(args: &[OsString]) -> io::Result<()> {
    let [count, folder, rest @ ..] = args else { return Err(io::ErrorKind::InvalidInput.into()) };
    let parts = count.to_str().and_then(|it| rest.split_at_checked(it.parse().ok()?));
    let ((roots, shared), folder) = (parts.ok_or(io::ErrorKind::InvalidInput)?, Path::new(folder));
    let hand_over = || {
        io::stdout().write_all(&[0]).and_then(|()| io::stdout().flush())?;
        io::stdin().read(&mut [0])
    };
    become_mounter(folder)?;
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    set_read_only("/".as_ref(), true)?;
    _ = set_read_only("/proc".as_ref(), false);
    mount_layer(&std::env::current_dir()?)?;
    let opened = shared.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
    if hand_over()? == 0 {
        return Ok(());
    }
    let mut is_covered = false;
    for (number, root) in roots.iter().enumerate() {
        is_covered |= lay_overlay(number, root.as_ref()).is_ok() && folder.starts_with(root);
    }
    if !is_covered {
        return Err(io::Error::other(format!("cannot lay an overlay on {}", folder.display())));
    }
    for (real, path) in opened.iter().zip(shared) {
        mount_bind(name_of(real), path)?;
        set_read_only(path.as_ref(), false)?;
    }
    hand_over().map(|_| ())
}

#[cfg(test)]
mod tests {
    #[test]
    fn mount_points_are_unescaped() {
        assert_eq!(super::unescaped(br"/media/my\040disk\134"), std::path::Path::new(r"/media/my disk\"));
    }
}
