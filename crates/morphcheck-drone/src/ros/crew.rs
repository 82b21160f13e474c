//! The programs of one flight, in lockstep: each is told one thing at a time, and has rested before it hears the next.

use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_subject::{Limits, Lockstep, interrupt};
use serde_json::json;

use super::definitions::{Definition, Version};
use super::feeds::{Feeds, ros_time};
use super::graph::CLOCK;
use super::messages::nanoseconds;
use super::node::Node;
use super::ticks::Ticks;
use super::wire::encode;
use crate::outside::fleet::Fleet;
use crate::vehicle::Abort;

const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// How often a program that has yet to connect is looked for.
const GLANCE: Duration = Duration::from_millis(50);
/// In one step. More can only come from nodes that answer each other for ever.
const MOST_RELAYS: usize = 10_000;
/// A loop that sleeps briefly more often than this is waiting for the clock.
const MOST_BRIEF_SLEEPS: usize = 20;

pub struct Crew {
    pub nodes: Vec<Node>,
    pub lockstep: Lockstep,
    pub ticks: Ticks,
    pub version: Version,
    pub limits: Limits,
    /// A thread that runs this long is taken for a loop that never waits, and not for a long computation.
    pub spin: Duration,
    /// Their words hold their waypoints, from the ground below their starts.
    pub has_waypoints: bool,
}

impl Crew {
    /// Waits at most so long for anything to come, and serves it.
    fn exchange(&mut self, fleet: &Fleet, longest: Duration) -> Result<bool, Abort> {
        interrupt::check()?;
        let descriptors =
            self.nodes.iter().flat_map(|it| it.graph.descriptors().into_iter().chain(it.pilot.process.descriptors()));
        let has_come = self.lockstep.wait(&Vec::from_iter(descriptors), longest);
        for (at, node) in self.nodes.iter_mut().enumerate().filter(|(_, it)| has_come || it.graph.is_connecting()) {
            node.listen()?;
            node.graph.serve(fleet.network(at).0, &mut node.events)?;
            let follows_clock = node.graph.has_subscriber(CLOCK);
            node.has_had_clock |= follows_clock;
            self.lockstep.set_follows_clock(node.program, follows_clock);
        }
        Ok(has_come)
    }

    /// How many commands and calls the programs have made.
    pub fn commands(&self) -> u64 {
        self.nodes.iter().map(|it| it.commands).sum()
    }

    fn hang(&self, fleet: &Fleet, what: &str, waited: Duration) -> Abort {
        let message = format!("{what} for {} s (the suite's `timeout`)", brief(waited.as_secs_f64()));
        self.nodes[0].pilot.fault(fleet, FailureKind::Timeout, what, message).into()
    }

    fn await_rest(&mut self, fleet: &Fleet) -> Result<(), Abort> {
        let began = awake::now();
        // To load a large library takes long, and is no spinning.
        let spin = if self.nodes.iter().all(|it| it.has_had_clock) { self.spin } else { self.limits.startup() };
        self.lockstep.begin_turn();
        loop {
            std::thread::yield_now();
            let is_connecting = self.nodes.iter().any(|it| it.graph.is_connecting() && it.pilot.process.exit.is_none());
            let (is_at_rest, waited) = (!is_connecting && self.lockstep.is_at_rest(), awake::since(began));
            let has_come =
                self.exchange(fleet, if is_at_rest { Duration::ZERO } else { (waited / 4).min(LONGEST_PAUSE) })?;
            if (is_at_rest && !has_come)
                || (!is_connecting && waited > LONGEST_PAUSE && self.lockstep.has_spun_enough(spin))
            {
                return Ok(());
            }
            if waited > 2 * self.limits.startup() {
                return Err(self.hang(fleet, "did not come to rest", waited));
            }
        }
    }

    /// Lets the programs do all that they can, with what they say to each other.
    pub fn settle(&mut self, fleet: &Fleet) -> Result<(), Abort> {
        let (mut shared, mut brief_sleeps) = (std::collections::VecDeque::new(), 0..MOST_BRIEF_SLEEPS);
        for _ in 0..MOST_RELAYS {
            self.await_rest(fleet)?;
            for (at, node) in self.nodes.iter_mut().enumerate() {
                shared.extend(node.take_events(fleet)?.into_iter().map(|it| (at, it)));
            }
            if self.nodes.iter_mut().any(|it| it.graph.release())
                || (brief_sleeps.next().is_some() && self.lockstep.wake_brief())
            {
                continue;
            }
            shared.retain(|(from, (topic, _))| {
                self.nodes.iter().enumerate().any(|(at, it)| at != *from && it.graph.has_subscriber(topic))
            });
            let Some((from, (topic, bytes))) = shared.pop_front() else { return Ok(()) };
            self.nodes
                .iter_mut()
                .enumerate()
                .filter(|it| it.0 != from)
                .for_each(|(_, it)| it.graph.publish(&topic, &bytes));
        }
        let message = format!("passed {MOST_RELAYS} messages from node to node with no time going by");
        Err(self.nodes[0].pilot.fault(fleet, FailureKind::Timeout, "relays", message).into())
    }

    /// Lets real time pass, and no simulated time.
    pub fn idle(&mut self, fleet: &Fleet, length: Duration) -> Result<(), Abort> {
        let began = awake::now();
        while let Some(left) = length.checked_sub(awake::since(began)) {
            self.exchange(fleet, left.min(LONGEST_PAUSE))?;
        }
        self.settle(fleet)
    }

    /// Time stands still while a program has yet to follow the clock, or has let go of it to end.
    pub fn await_programs(&mut self, fleet: &Fleet, needs_clock: bool) -> Result<(), Abort> {
        let began = awake::now();
        loop {
            if fleet.steps == 0 || self.version == Version::Ros2 {
                self.nodes.iter_mut().for_each(|it| it.graph.survey());
                self.settle(fleet)?;
            }
            let is_ready = |it: &Node| {
                it.graph.has_subscriber(CLOCK) || (!needs_clock && !it.has_had_clock && !it.uses.is_empty())
            };
            if let Some(exit) = self.nodes.iter().find_map(|it| it.pilot.process.exit.filter(|_| it.uses.is_empty())) {
                return Err(Abort::misused(format!("{} before it had connected to ROS", exit.describe())));
            }
            let Some(late) = self.nodes.iter().find(|it| it.pilot.process.exit.is_none() && !is_ready(it)) else {
                return Ok(());
            };
            let seconds = brief(self.limits.startup().as_secs_f64());
            if awake::since(began) > self.limits.startup() {
                return Err(match (late.has_had_clock, late.uses.is_empty(), self.version) {
                    (true, ..) => self.hang(fleet, "left ROS, and did not end", self.limits.startup()),
                    (_, true, Version::Ros1) => Abort::misused(format!(
                        "did not connect to ROS within {seconds} s; it must start a ROS 1 node, and leave ROS_MASTER_URI as it is"
                    )),
                    (_, true, Version::Ros2) => Abort::misused(format!(
                        "did not connect to ROS within {seconds} s; it must start a ROS 2 node, and leave ROS_DOMAIN_ID as it is"
                    )),
                    _ => Abort::misused(
                        "doesn't follow /clock; pass it --ros-args -p use_sim_time:=true, which a shell or a launcher keeps from it, or give the subject speedup = 1",
                    ),
                });
            }
            self.idle(fleet, GLANCE)?;
        }
    }

    /// The topics that have news for a drone's program, each with its message.
    fn news(&mut self, fleet: &Fleet, at: usize) -> Vec<(String, Vec<u8>)> {
        let (node, mut news, mut editions) = (&self.nodes[at], Vec::new(), Vec::new());
        // A node that acts on a scan expects to know where it is by then.
        if node.mavros.as_ref().is_some_and(|it| !it.telemetry.has_position()) {
            return news;
        }
        for (topic, served) in
            node.uses.feeds().into_iter().filter(|it| it.1.endpoint.key != "clock" && node.graph.has_subscriber(it.0))
        {
            let (Node { mavros, previous_yaw, .. }, key) = (&self.nodes[served.drone], served.endpoint.key);
            let feeds = Feeds {
                fleet,
                drone: served.drone,
                is_from_home: self.has_waypoints || mavros.is_some(),
                previous_yaw: *previous_yaw,
            };
            let telemetry = served.endpoint.is_of_mavros().then(|| mavros.as_ref().map(|it| &it.telemetry));
            let edition = telemetry.map_or_else(|| Some(feeds.edition(key)), |it| it?.edition(key));
            if let Some(edition) = edition.filter(|it| node.sent.get(topic) != Some(it)) {
                let message =
                    telemetry.flatten().map_or_else(|| feeds.message(key), |it| it.message(key, ros_time(fleet)));
                news.push((topic.to_owned(), encode(&served.definition.fields, &message, self.version)));
                editions.push((topic.to_owned(), edition));
            }
        }
        self.nodes[at].sent.extend(editions);
        news
    }

    /// Sends each program one of its messages at a time.
    fn publish(&mut self, fleet: &Fleet, news: &[Vec<(String, Vec<u8>)>]) -> Result<(), Abort> {
        for round in 0..news.iter().map(Vec::len).max().unwrap_or(0) {
            for (node, news) in self.nodes.iter_mut().zip(news) {
                news.get(round).into_iter().for_each(|(topic, bytes)| node.graph.publish(topic, bytes));
            }
            self.settle(fleet)?;
        }
        Ok(())
    }

    fn publish_clock(&mut self, fleet: &Fleet, seconds: f64) -> Result<(), Abort> {
        let bytes = encode(&Definition::named("Clock").fields, &json!({ "clock": nanoseconds(seconds) }), self.version);
        self.lockstep.set_clock(seconds);
        self.nodes.iter_mut().for_each(|it| it.graph.publish(CLOCK, &bytes));
        self.settle(fleet)
    }

    /// Moves the clock on, and says how many messages that has brought.
    fn tick(&mut self, fleet: &Fleet, seconds: f64) -> Result<u64, Abort> {
        let messages = |crew: &Self| crew.nodes.iter().map(|it| it.messages).sum::<u64>();
        let before = messages(self);
        self.publish_clock(fleet, seconds)?;
        while self.lockstep.wake_one()? {
            self.settle(fleet)?;
        }
        if self.lockstep.await_pollers() {
            self.settle(fleet)?;
        }
        Ok(messages(self) - before)
    }

    /// Tells the programs of the step that has ended, and lets them answer.
    pub fn tell(&mut self, fleet: &Fleet) -> Result<(), Abort> {
        let (now, step, mut counts) = (ros_time(fleet), 1.0 / fleet.flight.mission.settings.rate, Vec::new());
        let mut answers = Vec::new();
        for (at, node) in self.nodes.iter_mut().enumerate() {
            answers.extend(std::iter::from_fn(|| Some((at, node.mavros.as_mut()?.take_answer(fleet.clock())?))));
        }
        for seconds in self.ticks.within(step) {
            counts.push(self.tick(fleet, now - step + seconds)?);
        }
        let news = Vec::from_iter((0..self.nodes.len()).map(|at| self.news(fleet, at)));
        self.publish(fleet, &news)?;
        for (at, (ticket, definition, answer)) in answers {
            self.nodes[at].graph.answer(ticket, &encode(&definition.answer, &answer, self.version));
            self.settle(fleet)?;
        }
        counts.push(self.tick(fleet, now)?);
        self.ticks.note(&counts);
        Ok(())
    }
}
