//! ROS 1 with no ROS: we are the master, and the other end of every topic. It all runs in the flight's own loop,
//! since a node that waits for an answer looks idle.

mod connection;
mod parameters;
mod registry;
mod xmlrpc;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use morphcheck::awake;
use morphcheck_subject::Network;

use super::graph::{Event, Graph, Role, Use};
use crate::vehicle::Abort;
use connection::{Connection, Header};
use registry::{OWN_NAME, Registration, Registry};
use xmlrpc::Value;

/// For a connection that a node has announced.
const PATIENCE: Duration = Duration::from_secs(10);
/// Nodes print their logs as well.
const LOG: &str = "/rosout";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    topic: String,
    node: String,
}

#[derive(Clone, PartialEq)]
enum Purpose {
    /// It calls the master.
    Caller,
    /// Its header will say.
    Unknown,
    Subscriber(Link),
    Client(String),
    /// The steps by which we come to hear a publisher.
    Asked(Link),
    Greeted(Link),
    Publisher {
        link: Link,
        is_latched: bool,
    },
}

struct Peer {
    id: u64,
    connection: Connection,
    purpose: Purpose,
}

pub struct Master {
    /// For calls, and for topics and services.
    listeners: [TcpListener; 2],
    registry: Registry,
    peers: Vec<Peer>,
    next_id: u64,
    awaited: Vec<(Role, Link, Instant)>,
    /// A publisher goes on only once we hear it, so that its first message isn't lost.
    held_answers: VecDeque<(u64, Value)>,
    /// From node to node.
    held_messages: BTreeMap<Link, VecDeque<Vec<u8>>>,
    latched: BTreeMap<Link, Vec<u8>>,
    /// The nodes that pass their own messages to themselves.
    of_roscpp: BTreeSet<String>,
}

impl Master {
    pub fn open(network: &Network, services: Vec<String>) -> io::Result<Self> {
        let listeners = [network.listen(0)?, network.listen(0)?];
        let registry = Registry::new(services, listeners[0].local_addr()?.port(), listeners[1].local_addr()?.port());
        let (peers, next_id, awaited, held_answers, held_messages, latched, of_roscpp) = Default::default();
        Ok(Self { listeners, registry, peers, next_id, awaited, held_answers, held_messages, latched, of_roscpp })
    }

    fn peer(&mut self, connection: Connection, purpose: Purpose) -> Peer {
        self.next_id += 1;
        Peer { id: self.next_id, connection, purpose }
    }

    /// Only ever to loopback, whatever host the node has named.
    fn connect(&mut self, network: &Network, port: &str, purpose: Purpose) -> Option<&mut Connection> {
        let connection = network.connect(port.parse().ok()?).and_then(Connection::new).ok()?;
        let peer = self.peer(connection, purpose);
        self.peers.push(peer);
        self.peers.last_mut().map(|it| &mut it.connection)
    }

    /// Says whether the node's answer must wait.
    fn follow_up(&mut self, network: &Network, events: &mut Vec<Event>) -> bool {
        let mut must_wait = false;
        for Registration { used, node, address } in std::mem::take(&mut self.registry.news) {
            let link = Link { topic: used.name.clone(), node };
            let port = address.trim_end_matches('/').rsplit(':').next().unwrap_or_default();
            let is_heard = used.role == Role::Publishes && used.name != LOG;
            if is_heard && let Some(connection) = self.connect(network, port, Purpose::Asked(link.clone())) {
                let protocols = Value::from_iter([Value::from_iter(["TCPROS"])]);
                connection
                    .send(&xmlrpc::request("requestTopic", &[OWN_NAME.into(), link.topic.as_str().into(), protocols]));
                must_wait = true;
            }
            if must_wait || used.role == Role::Subscribes {
                self.awaited.push((used.role, link, awake::now()));
            }
            events.push(Event::Use(used));
        }
        must_wait
    }

    /// Takes the header of a connection, and tells what it is for.
    fn greet(&mut self, peer: &mut Peer, header: &Header, events: &mut Vec<Event>) {
        let field = |name: &str| header.get(name).cloned().unwrap_or_default();
        let (kind, sum) = (field("type"), field("md5sum"));
        let (role, link) = match &peer.purpose {
            Purpose::Greeted(link) => (Role::Publishes, link.clone()),
            _ if header.contains_key("service") => {
                (Role::Calls, Link { topic: field("service"), node: field("callerid") })
            }
            _ => (Role::Subscribes, Link { topic: field("topic"), node: field("callerid") }),
        };
        if role != Role::Publishes {
            // Whoever takes the event compares the type.
            peer.connection.send_header(&[
                ("callerid", OWN_NAME),
                ("type", &kind),
                ("md5sum", &sum),
                ("message_definition", ""),
            ]);
        }
        for (_, bytes) in self.latched.iter().filter(|it| role == Role::Subscribes && it.0.topic == link.topic) {
            peer.connection.send_frame(&[], bytes);
        }
        self.awaited.retain(|it| (it.0, &it.1) != (role, &link));
        if !header.contains_key("error") {
            events.push(Event::Use(Use { role, name: link.topic.clone(), kind, sum: Some(sum) }));
        }
        peer.purpose = match role {
            Role::Publishes => Purpose::Publisher { link, is_latched: field("latching") == "1" },
            Role::Subscribes => Purpose::Subscriber(link),
            _ => Purpose::Client(link.topic),
        };
    }

    /// Deals with the next thing that a peer has sent, if all of it has come.
    fn hear(&mut self, peer: &mut Peer, network: &Network, events: &mut Vec<Event>) -> Option<()> {
        match &peer.purpose {
            Purpose::Caller => {
                let call = xmlrpc::take(&mut peer.connection.received)?;
                self.of_roscpp.extend(call.values.first().filter(|_| call.is_from_roscpp).map(|it| it.text().into()));
                let answer = self.registry.answer(&call.method, &call.values);
                match self.follow_up(network, events) {
                    true => self.held_answers.push_back((peer.id, answer)),
                    false => peer.connection.send(&xmlrpc::answer(&answer)),
                }
            }
            Purpose::Asked(link) => {
                let answer = xmlrpc::take(&mut peer.connection.received)?;
                peer.connection.is_open = false;
                let port = answer.values.first()?.items().get(2)?.items().get(2)?.text();
                let fields = [
                    ("callerid", OWN_NAME),
                    ("topic", &link.topic),
                    ("type", "*"),
                    ("md5sum", "*"),
                    ("tcp_nodelay", "1"),
                ];
                self.connect(network, port, Purpose::Greeted(link.clone()))?.send_header(&fields);
            }
            Purpose::Unknown | Purpose::Greeted(_) => {
                let header = peer.connection.take_header()?;
                self.greet(peer, &header, events);
            }
            Purpose::Publisher { link, is_latched } => {
                let bytes = peer.connection.take_frame()?;
                self.latched.extend(is_latched.then(|| (link.clone(), bytes.clone())));
                if self.has_subscriber(&link.topic) {
                    self.held_messages.entry(link.clone()).or_default().push_back(bytes.clone());
                }
                events.push(Event::Message { topic: link.topic.clone(), bytes });
            }
            Purpose::Client(service) => {
                events.push(Event::Request {
                    service: service.clone(),
                    bytes: peer.connection.take_frame()?,
                    ticket: peer.id,
                });
            }
            Purpose::Subscriber(_) => return None,
        }
        Some(())
    }

    fn send_to_subscribers(&mut self, topic: &str, bytes: &[u8], except: Option<&String>) {
        for peer in &mut self.peers {
            if matches!(&peer.purpose, Purpose::Subscriber(link) if link.topic == topic && Some(&link.node) != except) {
                peer.connection.send_frame(&[], bytes);
            }
        }
    }

    fn connection(&mut self, id: u64) -> Option<&mut Connection> {
        self.peers.iter_mut().find(|it| it.id == id).map(|it| &mut it.connection)
    }
}

impl Graph for Master {
    fn environment(&self) -> Vec<(&'static str, Option<OsString>)> {
        let set = [
            ("ROS_MASTER_URI", &*self.registry.address),
            ("ROS_IP", "127.0.0.1"),
            ("ROSCONSOLE_STDOUT_LINE_BUFFERED", "1"),
        ];
        set.map(|(name, value)| (name, Some(value.into())))
            .into_iter()
            .chain([("ROS_HOSTNAME", None), ("ROS_IPV6", None)])
            .collect()
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        self.listeners.iter().map(AsFd::as_fd).chain(self.peers.iter().map(|it| it.connection.socket.as_fd())).collect()
    }

    fn serve(&mut self, network: &Network, events: &mut Vec<Event>) -> Result<(), Abort> {
        for (at, purpose) in [Purpose::Caller, Purpose::Unknown].into_iter().enumerate() {
            while let Ok((socket, _)) = self.listeners[at].accept() {
                let peer = self.peer(Connection::new(socket)?, purpose.clone());
                self.peers.push(peer);
            }
        }
        for mut peer in std::mem::take(&mut self.peers) {
            peer.connection.read();
            while self.hear(&mut peer, network, events).is_some() {}
            self.peers.extend(peer.connection.is_open.then_some(peer));
        }
        let is_registered = |role, link: &Link| self.registry.find(role, &link.topic).any(|it| it.node == link.node);
        self.awaited.retain(|(role, link, since)| awake::since(*since) < PATIENCE && is_registered(*role, link));
        Ok(())
    }

    fn is_connecting(&self) -> bool {
        // While rospy waits for an answer of the master's, its subscribers can't connect.
        self.awaited.iter().any(|it| it.0 == Role::Publishes || self.held_answers.is_empty())
    }

    fn release(&mut self) -> bool {
        if let Some((id, answer)) = self.held_answers.pop_front() {
            self.connection(id).into_iter().for_each(|it| it.send(&xmlrpc::answer(&answer)));
            return true;
        }
        let next = self.held_messages.iter_mut().find_map(|(link, queue)| Some((queue.pop_front()?, link.clone())));
        let Some((bytes, Link { topic, node })) = next else { return false };
        self.send_to_subscribers(&topic, &bytes, self.of_roscpp.contains(&node).then_some(&node));
        true
    }

    fn has_subscriber(&self, topic: &str) -> bool {
        self.registry.find(Role::Subscribes, topic).next().is_some()
    }

    fn publish(&mut self, topic: &str, bytes: &[u8]) {
        self.send_to_subscribers(topic, bytes, None);
    }

    fn answer(&mut self, ticket: u64, bytes: &[u8]) {
        self.connection(ticket).into_iter().for_each(|it| it.send_frame(&[true.into()], bytes));
    }
}
