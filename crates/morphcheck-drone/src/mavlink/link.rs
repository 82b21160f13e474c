//! A vehicle's ports. It opens no connection, and sends datagrams only in a network of its own.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};

use mavlink::MavlinkReader;
use morphcheck_subject::Network;

use super::{Packet, read_packets};

const MOST_CLIENTS: usize = 8;
/// Past this, a client that doesn't read misses messages, as on a radio.
const MOST_UNSENT: usize = 1 << 16;
/// Where programs look for ArduPilot's own simulator. Each further vehicle has them ten higher.
const USUAL_TCP: [u16; 3] = [5760, 5762, 5763];
const USUAL_UDP: [u16; 2] = [14550, 14551];
/// MAVSDK's default.
const OFFBOARD_UDP: u16 = 14540;

/// Adds the packets of the datagrams that have come, and says where the last came from.
pub fn read_datagrams(socket: &UdpSocket, packets: &mut Vec<Packet>) -> Option<SocketAddr> {
    let (mut bytes, mut source) = ([0; 4096], None);
    for _ in 0..super::MOST_PACKETS {
        let Ok((count, from)) = socket.recv_from(&mut bytes) else { break };
        read_packets(&mut MavlinkReader::new(&bytes[..count]), packets);
        source = Some(from);
    }
    source
}

struct Client {
    reader: MavlinkReader<TcpStream>,
    unsent: Vec<u8>,
}

pub struct Link {
    listeners: Vec<TcpListener>,
    clients: Vec<Client>,
    /// With the ports that it sends to.
    datagrams: Option<(UdpSocket, Vec<u16>)>,
    pub port: u16,
    pub was_used: bool,
}

impl Link {
    /// For the vehicle with this number in its network.
    pub fn open(network: &Network, instance: usize) -> io::Result<Self> {
        let (mut listeners, mut datagrams) = (Vec::new(), None);
        // On the machine's own network the usual ports may belong to a real vehicle, or to its ground station.
        if network.is_private() {
            let shifted = |port: u16| port + 10 * instance as u16;
            listeners = USUAL_TCP.into_iter().map(|port| network.listen(shifted(port))).collect::<Result<_, _>>()?;
            let ports = USUAL_UDP.into_iter().map(shifted).chain((instance == 0).then_some(OFFBOARD_UDP));
            datagrams = Some((network.datagrams()?, ports.collect()));
        } else {
            listeners.push(network.listen(0)?);
        }
        Ok(Self { port: listeners[0].local_addr()?.port(), listeners, clients: Vec::new(), datagrams, was_used: false })
    }

    pub fn receive(&mut self) -> Vec<Packet> {
        for (stream, _) in self.listeners.iter().filter_map(|it| it.accept().ok()) {
            if self.clients.len() < MOST_CLIENTS && stream.set_nonblocking(true).and(stream.set_nodelay(true)).is_ok() {
                self.clients.push(Client { reader: MavlinkReader::new(stream), unsent: Vec::new() });
                self.was_used = true;
            }
        }
        let mut packets = Vec::new();
        self.clients.retain_mut(|client| read_packets(&mut client.reader, &mut packets));
        self.was_used |= self.datagrams.as_ref().and_then(|it| read_datagrams(&it.0, &mut packets)).is_some();
        packets
    }

    pub fn send(&mut self, packets: &[Packet]) {
        for Client { reader, unsent } in &mut self.clients {
            if unsent.len() < MOST_UNSENT {
                unsent.extend(packets.iter().flat_map(Packet::bytes));
            }
            let written = reader.get_mut().write(unsent).unwrap_or(0);
            unsent.drain(..written);
        }
        let Some((socket, ports)) = &self.datagrams else { return };
        // Some clients take only one packet from a datagram.
        for (port, packet) in ports.iter().flat_map(|port| packets.iter().map(move |packet| (*port, packet))) {
            _ = socket.send_to(packet.bytes(), (Ipv4Addr::LOCALHOST, port));
        }
    }
}
