//! Flies ROS nodes, unchanged. We play the clock, the sensors and MAVROS, and for ROS 1 the master too.

mod bridge;
mod crew;
pub mod definitions;
mod feeds;
mod flying;
mod graph;
mod interface;
mod master;
mod mavros;
pub mod messages;
mod node;
mod swallowed;
mod ticks;
mod uses;
pub mod wire;

use std::sync::atomic::AtomicBool;

use morphcheck_formula::{Problem, Setting};

use definitions::Version;
pub use flying::fly;
pub use interface::TOPICS;
use interface::Topics;

/// What a subject says of its node.
#[derive(Debug)]
pub struct Options {
    version: Version,
    topics: Topics,
    interpreter: Option<String>,
    is_airborne: bool,
    /// For a node that goes by the real clock.
    pub speedup: Option<f64>,
    /// It has been seen to stand still while the clock does: on the ground, and in the air.
    has_stood_still: [AtomicBool; 2],
    /// It has flown with a loop that never waits.
    spins: AtomicBool,
}

impl Options {
    pub fn parse(table: &Setting, speedup: Option<f64>) -> Result<Self, Problem> {
        Ok(Self {
            version: if table.get("ros2").is_some() { Version::Ros2 } else { Version::Ros1 },
            topics: Topics::parse(table.get("topics"))?,
            interpreter: table.optional("interpreter", Setting::text)?.map(Into::into),
            is_airborne: table.optional("airborne", Setting::flag)?.unwrap_or(false),
            speedup,
            has_stood_still: Default::default(),
            spins: false.into(),
        })
    }
}
