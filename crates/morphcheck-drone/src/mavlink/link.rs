//! A vehicle's port on loopback. It only listens: nothing here ever opens a connection.

use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use mavlink::dialects::ardupilotmega::{MavMessage, SET_MODE_DATA};
use mavlink::error::MessageReadError;
use mavlink::{MAVLinkMessageRaw, MavHeader, MavlinkReader, Message, MessageData};

/// Each vehicle has a link of its own, so all can have the number that programs take for granted.
pub const SYSTEM: u8 = 1;
const MOST_CLIENTS: usize = 8;
/// In one step from one client, so that a flood can't hold up the flight.
const MOST_MESSAGES: usize = 1000;
/// Past this, a client that doesn't read misses messages, as on a radio.
const MOST_UNSENT: usize = 1 << 16;

struct Client {
    reader: MavlinkReader<TcpStream>,
    unsent: Vec<u8>,
}

pub struct Link {
    listener: TcpListener,
    clients: Vec<Client>,
    header: MavHeader,
    pub port: u16,
    pub was_used: bool,
}

fn parsed(raw: &MAVLinkMessageRaw) -> Result<MavMessage, String> {
    let mut payload = raw.payload().to_vec();
    // Clients send flags as `base_mode`, which the definition takes for an enumeration. Only the custom mode counts.
    if raw.message_id() == SET_MODE_DATA::ID {
        payload.truncate(5);
    }
    MavMessage::parse(raw.version(), raw.message_id(), &payload)
        .map_err(|cause| format!("message {} can't be read: {cause}", raw.message_id()))
}

impl Link {
    pub fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let header = MavHeader { system_id: SYSTEM.into(), component_id: 1, ..MavHeader::default() };
        Ok(Self { port: listener.local_addr()?.port(), listener, clients: Vec::new(), header, was_used: false })
    }

    /// Whether a client has come.
    pub fn accept(&mut self) -> bool {
        let Ok((stream, _)) = self.listener.accept() else { return false };
        let is_taken =
            self.clients.len() < MOST_CLIENTS && stream.set_nonblocking(true).and(stream.set_nodelay(true)).is_ok();
        if is_taken {
            self.clients.push(Client { reader: MavlinkReader::new(stream), unsent: Vec::new() });
            self.was_used = true;
        }
        is_taken
    }

    /// What has come, or why it can't be read.
    pub fn receive(&mut self) -> Vec<Result<(MavHeader, MavMessage), String>> {
        let mut messages = Vec::new();
        self.clients.retain_mut(|client| {
            for _ in 0..MOST_MESSAGES {
                match client.reader.read_any_raw_message::<MavMessage>() {
                    Ok(raw) => {
                        let (system_id, component_id) = (raw.system_id(), raw.component_id());
                        let sender = MavHeader { system_id, component_id, ..MavHeader::default() };
                        messages.push(parsed(&raw).map(|message| (sender, message)));
                    }
                    Err(MessageReadError::Io(error)) => return error.kind() == ErrorKind::WouldBlock,
                    Err(other) => messages.push(Err(other.to_string())),
                }
            }
            true
        });
        messages
    }

    pub fn send(&mut self, messages: impl IntoIterator<Item = MavMessage>) {
        let mut bytes = Vec::new();
        for message in messages {
            _ = mavlink::write_v2_msg(&mut bytes, self.header, &message);
            self.header.sequence = self.header.sequence.wrapping_add(1);
        }
        for Client { reader, unsent } in &mut self.clients {
            if unsent.len() < MOST_UNSENT {
                unsent.extend(&bytes);
            }
            let written = reader.get_mut().write(unsent).unwrap_or(0);
            unsent.drain(..written);
        }
    }
}
