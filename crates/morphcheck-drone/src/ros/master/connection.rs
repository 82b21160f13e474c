//! A socket to a node that never blocks, and the frames and headers of TCPROS.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;

/// Past this, a subscriber that doesn't read misses messages.
const MOST_UNSENT: usize = 1 << 20;
/// At one time, so that a flood can't keep us here.
const MOST_READ: u64 = 1 << 20;

pub type Header = BTreeMap<String, String>;

pub struct Connection {
    pub socket: TcpStream,
    pub received: Vec<u8>,
    unsent: Vec<u8>,
    pub is_open: bool,
}

fn framed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn take_frame(bytes: &mut Vec<u8>) -> Option<Vec<u8>> {
    let end = 4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    (end <= bytes.len()).then(|| bytes.drain(..end).skip(4).collect())
}

impl Connection {
    pub fn new(socket: TcpStream) -> io::Result<Self> {
        socket.set_nonblocking(true).and(socket.set_nodelay(true))?;
        Ok(Self { socket, received: Vec::new(), unsent: Vec::new(), is_open: true })
    }

    pub fn read(&mut self) {
        self.is_open = match (&self.socket).take(MOST_READ).read_to_end(&mut self.received) {
            Ok(count) => count as u64 == MOST_READ,
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        };
        self.send(&[]);
    }

    pub fn send(&mut self, bytes: &[u8]) {
        if self.unsent.len() < MOST_UNSENT {
            self.unsent.extend(bytes);
        }
        if !self.unsent.is_empty() {
            let written = self.socket.write(&self.unsent).unwrap_or(0);
            self.unsent.drain(..written);
        }
    }

    pub fn send_frame(&mut self, prefix: &[u8], bytes: &[u8]) {
        self.send(&[prefix, &framed(bytes)].concat());
    }

    pub fn take_frame(&mut self) -> Option<Vec<u8>> {
        take_frame(&mut self.received)
    }

    pub fn send_header(&mut self, fields: &[(&str, &str)]) {
        let fields = fields.iter().flat_map(|(name, value)| framed(format!("{name}={value}").as_bytes()));
        self.send_frame(&[], &Vec::from_iter(fields));
    }

    pub fn take_header(&mut self) -> Option<Header> {
        let mut frame = self.take_frame()?;
        let field = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).split_once('=').map(|(a, b)| (a.into(), b.into()));
        Some(std::iter::from_fn(|| take_frame(&mut frame)).filter_map(field).collect())
    }
}
