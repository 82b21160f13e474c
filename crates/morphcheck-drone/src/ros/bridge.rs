//! ROS 2, through a script that the user's own rclpy runs.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use morphcheck::awake;
use morphcheck_formula::Problem;
use morphcheck_subject::{Launch, Lockstep, Network, Process};
use serde::Deserialize;
use serde_json::json;

use super::graph::{Event, Graph, Use};
use super::interface::Interface;
use crate::outside::pilot::last_lines;
use crate::vehicle::Abort;

/// DDS finds its peers by the real clock, so the graph must stand still this long before time goes on.
const DISCOVERY: Duration = Duration::from_millis(300);
/// A subscriber that never matches holds a flight up no longer.
const MOST_SURVEYS: u32 = 30;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Use {
        #[serde(flatten)]
        used: Use,
        /// The interpreter can't import its type.
        is_missing: bool,
    },
    Survey {
        subscribed: Vec<String>,
        is_settled: bool,
    },
    Message {
        topic: String,
        bytes: String,
    },
    Request {
        service: String,
        bytes: String,
        ticket: u64,
    },
}

pub struct Bridge {
    process: Process,
    interpreter: String,
    interface: Interface,
    subscribed: Vec<String>,
    is_surveying: bool,
    next_survey: Option<Instant>,
    unsettled_surveys: u32,
}

/// Each drone has a domain of its own. Shared memory would outlive the flight, and reach past its network.
fn environment(domain: usize) -> Vec<(&'static str, Option<OsString>)> {
    let set = [("ROS_DOMAIN_ID", &*domain.to_string()), ("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")]
        .map(|(name, value)| (name, Some(value.into())));
    let unset = [
        "ROS_LOCALHOST_ONLY",
        "ROS_AUTOMATIC_DISCOVERY_RANGE",
        "ROS_STATIC_PEERS",
        "ROS_DISCOVERY_SERVER",
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "CYCLONEDDS_URI",
    ];
    set.into_iter().chain(unset.map(|name| (name, None))).collect()
}

impl Bridge {
    /// `launch` is how the interpreter is started.
    pub fn start(mut launch: Launch, interface: Interface, lockstep: &mut Lockstep) -> Result<Self, Abort> {
        let interpreter = launch.words[0].to_string_lossy().into_owned();
        launch.words.extend(["-c", include_str!("bridge.py")].map(OsString::from));
        launch.words.extend(interface.services().into_iter().map(OsString::from));
        launch.overrides.extend(environment(interface.own));
        let mut process = Process::start(launch)?;
        lockstep.add(&mut process);
        let (subscribed, is_surveying, next_survey, unsettled_surveys) = Default::default();
        Ok(Self { process, interpreter, interface, subscribed, is_surveying, next_survey, unsettled_surveys })
    }

    fn order(&mut self, order: &serde_json::Value) {
        self.process.send(format!("{order}\n").as_bytes());
    }

    fn problem(&self, what: &str) -> Abort {
        let help =
            "source your ROS 2 setup first, or give the subject an `interpreter` that has rclpy and the node's types";
        Problem::new(format!("{} {what}", self.interpreter)).help(help).into()
    }

    fn read(&mut self, line: Line) -> Result<Option<Event>, Abort> {
        let decoded = |text: String| BASE64_STANDARD.decode(text).unwrap_or_default();
        Ok(match line {
            Line::Use { used, is_missing: true } if self.interface.find(used.role, &used.name).is_some() => {
                return Err(self.problem(&format!("can't import {}, the type of {}", used.kind, used.name)));
            }
            Line::Use { used, .. } => Some(Event::Use(used)),
            Line::Message { topic, bytes } => Some(Event::Message { topic, bytes: decoded(bytes) }),
            Line::Request { service, bytes, ticket } => Some(Event::Request { service, bytes: decoded(bytes), ticket }),
            Line::Survey { subscribed, is_settled } => {
                (self.subscribed, self.is_surveying) = (subscribed, false);
                self.unsettled_surveys = if is_settled { 0 } else { self.unsettled_surveys + 1 };
                self.next_survey =
                    (1..MOST_SURVEYS).contains(&self.unsettled_surveys).then(|| awake::now() + DISCOVERY);
                None
            }
        })
    }
}

impl Graph for Bridge {
    fn environment(&self) -> Vec<(&'static str, Option<OsString>)> {
        environment(self.interface.own)
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        self.process.descriptors().collect()
    }

    fn serve(&mut self, _: &Network, events: &mut Vec<Event>) -> Result<(), Abort> {
        self.process.look()?;
        if let Some(exit) = self.process.exit {
            let printed = self.process.take_prints();
            let last = printed.trim_end().rsplit('\n').next().unwrap_or_default();
            return Err(self.problem(&format!("{} as the bridge to ROS 2{}", exit.describe(), last_lines(last))));
        }
        while let Some(end) = self.process.received.iter().position(|&it| it == b'\n') {
            let line = Vec::from_iter(self.process.received.drain(..=end));
            // What an interpreter prints as it starts is no line of ours.
            if let Ok(line) = serde_json::from_slice(&line) {
                events.extend(self.read(line)?);
            }
        }
        if self.next_survey.take_if(|it| *it <= awake::now()).is_some() {
            self.survey();
        }
        Ok(())
    }

    fn survey(&mut self) {
        self.is_surveying = true;
        self.order(&json!({}));
    }

    fn is_connecting(&self) -> bool {
        self.is_surveying || self.next_survey.is_some()
    }

    fn has_subscriber(&self, topic: &str) -> bool {
        self.subscribed.iter().any(|it| it == topic)
    }

    fn publish(&mut self, topic: &str, bytes: &[u8]) {
        self.order(&json!({ "topic": topic, "bytes": BASE64_STANDARD.encode(bytes) }));
    }

    fn answer(&mut self, ticket: u64, bytes: &[u8]) {
        self.order(&json!({ "ticket": ticket, "bytes": BASE64_STANDARD.encode(bytes) }));
    }
}
