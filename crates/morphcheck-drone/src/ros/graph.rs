//! What stands between a program and us: a master for ROS 1, and a bridge for ROS 2. Each drone has its own.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;

use morphcheck_subject::Network;
use serde::Deserialize;

use crate::vehicle::Abort;

pub const CLOCK: &str = "/clock";

/// What the program does with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Subscribes,
    Publishes,
    Calls,
    Answers,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Use {
    pub role: Role,
    pub name: String,
    /// Such as `sensor_msgs/LaserScan`. Empty where it isn't told.
    pub kind: String,
    /// ROS 1's checksum of the type, which is told when it connects.
    pub sum: Option<String>,
}

#[derive(Debug)]
pub enum Event {
    /// It comes again for each further connection.
    Use(Use),
    Message {
        topic: String,
        bytes: Vec<u8>,
    },
    Request {
        service: String,
        bytes: Vec<u8>,
        ticket: u64,
    },
}

pub trait Graph {
    /// What makes the program find it.
    fn environment(&self) -> Vec<(&'static str, Option<OsString>)>;

    /// Those that become readable when there is something to serve.
    fn descriptors(&self) -> Vec<BorrowedFd<'_>>;

    /// Takes in what has come, and answers what needs no vehicle.
    fn serve(&mut self, network: &Network, events: &mut Vec<Event>) -> Result<(), Abort>;

    /// Looks for new nodes and topics, where those don't announce themselves.
    fn survey(&mut self) {}

    /// While it is, a program may look idle and not be ready.
    fn is_connecting(&self) -> bool;

    /// Passes on one thing that was held until the program rests, and says whether there was one.
    fn release(&mut self) -> bool {
        false
    }

    fn has_subscriber(&self, topic: &str) -> bool;

    fn publish(&mut self, topic: &str, bytes: &[u8]);

    fn answer(&mut self, ticket: u64, bytes: &[u8]);
}
