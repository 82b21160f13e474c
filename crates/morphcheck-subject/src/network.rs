//! A network namespace with only loopback, so that programs in it reach each other and nothing else.
//!
//! A process with threads can't enter a user namespace. So a helper lives in it, and makes our sockets there.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use morphcheck_formula::Halt;
use morphcheck_formula::driver::Surroundings;
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::thread::UnshareFlags;

use crate::linux::{self, receive_descriptor, send_descriptor};
use crate::process::{DESCRIPTORS, Launch, Process, system_error};

pub const ROLE: &str = "--internal-network";

struct Namespace {
    channel: UnixStream,
    /// Those that a program enters, in order.
    files: Vec<OwnedFd>,
    _helper: Process,
}

/// Where the system allows no namespace, this is the machine's own loopback.
pub struct Network(Option<Namespace>);

fn new_socket(is_stream: bool) -> io::Result<OwnedFd> {
    let kind = if is_stream { SocketType::STREAM } else { SocketType::DGRAM };
    Ok(rustix::net::socket_with(AddressFamily::INET, kind, SocketFlags::CLOEXEC, None)?)
}

fn loopback(port: u16) -> SocketAddrV4 {
    SocketAddrV4::new(Ipv4Addr::LOCALHOST, port)
}

impl Network {
    /// For programs that will run in these surroundings.
    pub fn open(surroundings: Surroundings) -> Result<Self, Halt> {
        let (mut channel, far_end) = UnixStream::pair().map_err(system_error)?;
        let words = [linux::own_program().into_os_string(), ROLE.into()];
        let helper =
            Process::start(Launch { private: &[far_end.as_fd()], surroundings, ..Launch::new(words, Path::new("/")) })?;
        drop(far_end);
        let mut count = [0];
        if channel.read_exact(&mut count).is_err() {
            return Ok(Self(None));
        }
        let files = (0..count[0]).map(|_| receive_descriptor(&channel)).collect::<Result<_, _>>();
        Ok(Self(Some(Namespace { files: files.map_err(system_error)?, channel, _helper: helper })))
    }

    pub fn is_private(&self) -> bool {
        self.0.is_some()
    }

    /// What a supervisor opens to enter it.
    pub(crate) fn entrance(&self) -> Vec<OsString> {
        let name = |file: &OwnedFd| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        self.0.iter().flat_map(|it| &it.files).map(name).collect()
    }

    fn socket(&self, is_stream: bool) -> io::Result<OwnedFd> {
        let Some(mut channel) = self.0.as_ref().map(|it| &it.channel) else { return new_socket(is_stream) };
        channel.write_all(&[is_stream.into()])?;
        receive_descriptor(channel)
    }

    /// A port of 0 is any free one. Accepting doesn't block.
    pub fn listen(&self, port: u16) -> io::Result<TcpListener> {
        let socket = self.socket(true)?;
        rustix::net::bind(&socket, &loopback(port))?;
        rustix::net::listen(&socket, 128)?;
        rustix::io::ioctl_fionbio(&socket, true)?;
        Ok(socket.into())
    }

    pub fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let socket = self.socket(true)?;
        rustix::net::connect(&socket, &loopback(port))?;
        Ok(socket.into())
    }

    /// On any free port. Receiving doesn't block.
    pub fn datagrams(&self) -> io::Result<UdpSocket> {
        let socket = self.socket(false)?;
        rustix::net::bind(&socket, &loopback(0))?;
        rustix::io::ioctl_fionbio(&socket, true)?;
        Ok(socket.into())
    }
}

fn raise_loopback() -> io::Result<()> {
    // SAFETY: the request is plain bytes.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
    let socket = new_socket(false)?;
    // SAFETY: this call only reads an `ifreq`.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The helper. It hands over its namespaces, and then a socket for each byte that it reads.
pub fn serve() -> io::Result<()> {
    let named = std::env::var(DESCRIPTORS).ok().and_then(|it| it.rsplit(' ').next()?.parse().ok());
    // SAFETY: our parent opened this descriptor for us, and nothing else in this process knows of it.
    let mut channel = unsafe { UnixStream::from_raw_fd(named.ok_or(io::ErrorKind::InvalidInput)?) };
    let names: &[&str] = match linux::unshare(UnshareFlags::NEWNET) {
        Ok(()) => &["net"],
        Err(_) => linux::unshare_as_same_user(UnshareFlags::NEWNET).map(|()| &["user", "net"])?,
    };
    raise_loopback()?;
    channel.write_all(&[names.len() as u8])?;
    for name in names {
        send_descriptor(&channel, File::open(format!("/proc/self/ns/{name}"))?)?;
    }
    let mut is_stream = [0];
    while channel.read_exact(&mut is_stream).is_ok() {
        send_descriptor(&channel, new_socket(is_stream == [1])?)?;
    }
    Ok(())
}
