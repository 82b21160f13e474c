//! One drone's program, and what passes between it and its vehicle.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use mavlink::dialects::ardupilotmega::MavComponent;
use morphcheck::results::FailureKind;
use morphcheck_formula::driver::{Outside, Start};
use morphcheck_subject::{Launch, Lockstep, PYTHON_SLEEPS};
use serde_json::{Value as Json, json};

use super::Options;
use super::bridge::Bridge;
use super::definitions::Version;
use super::graph::{CLOCK, Event, Graph, Role};
use super::interface::{Endpoint, Interface, namespace};
use super::master::Master;
use super::mavros::{Mavros, body_velocity};
use super::messages::read_twist;
use super::swallowed::Swallowed;
use super::uses::{Served, Uses};
use super::wire::decode;
use crate::mavlink::Sender;
use crate::mavlink::frames::Home;
use crate::outside::fleet::{Fleet, needs_namespace};
use crate::outside::pilot::{self, Pilot};
use crate::vector::{Vector, minus};
use crate::vehicle::{Abort, Equipment};

pub struct Node {
    pub pilot: Pilot,
    pub graph: Box<dyn Graph>,
    /// Its number in the lockstep.
    pub program: usize,
    pub uses: Uses,
    pub mavros: Option<Mavros>,
    /// What has come since it last rested.
    pub events: Vec<Event>,
    /// The edition that each topic was last sent in.
    pub sent: BTreeMap<String, u64>,
    pub previous_yaw: f64,
    /// How many commands and calls it has made.
    pub commands: u64,
    /// And how many messages of any sort it has published.
    pub messages: u64,
    swallowed: Swallowed,
    pub has_had_clock: bool,
    pub is_lifted: bool,
    /// It holds until the next, even if the node has ended.
    twist: Option<(Vector, f64)>,
    sender: Sender,
    version: Version,
    at: usize,
}

/// The node's own, if it is started by a Python.
fn interpreter(options: &Options, words: &[OsString]) -> OsString {
    let is_python =
        |word: &&OsString| Path::new(word).file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"python"));
    options
        .interpreter
        .as_ref()
        .map(Into::into)
        .or(words.first().filter(is_python).cloned())
        .unwrap_or("python3".into())
}

impl Node {
    pub fn start(
        (start, program, equipment): (&Start, &Outside, &Equipment),
        options: &Options,
        (fleet, at): (&Fleet, usize),
        lockstep: &mut Lockstep,
    ) -> Result<Self, Abort> {
        let (drones, network) = (&fleet.flight.mission.drones, fleet.network(at).0);
        let (route, own) = (&drones[at].route, namespace(drones[at].id));
        let interface = Interface {
            topics: options.topics.clone(),
            namespaces: drones.iter().map(|it| namespace(it.id)).collect(),
            own: at,
        };
        let fill = |name: &str| match name {
            "namespace" => own.clone(),
            _ => json!(Vec::from_iter(route[1..].iter().map(|&it| minus(it, Home::below(route[0]).0)))).to_string(),
        };
        let mut launch = pilot::launch(start, program, equipment, (fleet, at), &fill);
        let graph: Box<dyn Graph> = match options.version {
            Version::Ros1 => {
                launch.overrides.push(("ROS_NAMESPACE", (drones.len() > 1).then(|| own.into())));
                Box::new(Master::open(network, interface.services())?)
            }
            // It would find the real robots on the machine's network.
            Version::Ros2 if !network.is_private() => return Err(needs_namespace("ROS 2")),
            Version::Ros2 => {
                let words = [interpreter(options, &launch.words)];
                if !launch.words.iter().any(|it| it.to_string_lossy().contains("use_sim_time")) {
                    launch.words.extend(["--ros-args", "-p", "use_sim_time:=true"].map(OsString::from));
                    launch.words.extend(
                        (drones.len() > 1).then(|| ["-r".into(), format!("__ns:={own}").into()]).into_iter().flatten(),
                    );
                }
                let scratch = tempfile::tempdir_in(program.scratch)?;
                let overrides = vec![("ROS_HOME", Some(scratch.path().into())), ("ROS_LOG_DIR", None)];
                let bridge = Launch {
                    network: Some(network),
                    surroundings: program.surroundings,
                    overrides,
                    scratch: Some(scratch),
                    ..Launch::new(words, start.folder)
                };
                Box::new(Bridge::start(bridge, interface.clone(), lockstep)?)
            }
        };
        let scratch = tempfile::tempdir_in(program.scratch)?;
        std::fs::write(scratch.path().join("sitecustomize.py"), PYTHON_SLEEPS)?;
        let mut python_path = OsString::from(scratch.path());
        python_path.extend(std::env::var_os("PYTHONPATH").into_iter().flat_map(|it| [":".into(), it]));
        launch.overrides.extend([
            ("PYTHONPATH", Some(python_path)),
            ("ROS_HOME", Some(scratch.path().into())),
            ("ROS_LOG_DIR", None),
        ]);
        launch.overrides.extend(graph.environment().into_iter().chain([("NO_COLOR", Some("1".into()))]));
        let mut pilot = Pilot::start(Launch { scratch: Some(scratch), holds_sleeps: true, ..launch }, at, start)?;
        let (program, sender) =
            (lockstep.add(&mut pilot.process), Sender::new(MavComponent::MAV_COMP_ID_ONBOARD_COMPUTER));
        let (mavros, events, sent, commands, has_had_clock, is_lifted, twist) = Default::default();
        let (uses, previous_yaw, version) = (Uses::new(interface), drones[at].heading(), options.version);
        Ok(Self {
            pilot,
            graph,
            program,
            uses,
            mavros,
            events,
            sent,
            previous_yaw,
            commands,
            messages: 0,
            swallowed: Swallowed::default(),
            has_had_clock,
            is_lifted,
            twist,
            sender,
            version,
            at,
        })
    }

    /// Takes in what it has printed, and whether it has ended.
    pub fn listen(&mut self) -> Result<(), Abort> {
        self.swallowed.read(&self.pilot.process.listen()?);
        Ok(())
    }

    /// As a node shuts down, its threads are interrupted on purpose.
    pub fn check_for_exception(&self, fleet: &Fleet) -> Result<(), Abort> {
        let is_up = self.pilot.process.exit.is_none() && self.graph.has_subscriber(CLOCK);
        let Some(exception) = self.swallowed.exception().filter(|_| is_up) else { return Ok(()) };
        let (kind, message) =
            (exception.split(':').next().unwrap_or_default(), format!("raised {exception}, in a callback or a thread"));
        Err(self.pilot.fault(fleet, FailureKind::Exception, kind, message).into())
    }

    /// What it has sent to a topic or a service of ours.
    fn read(&mut self, role: Role, name: &str, bytes: &[u8]) -> Result<Option<(Served, Json)>, Abort> {
        let Some(served) = self.uses.get(role, name) else { return Ok(None) };
        let unreadable = || Abort::misused(format!("sent something to {name} that is no {}", served.definition.name));
        self.commands += 1;
        Ok(Some((served, decode(&served.definition.fields, bytes, self.version).ok_or_else(unreadable)?)))
    }

    fn take_message(&mut self, fleet: &Fleet, topic: &str, bytes: &[u8]) -> Result<(), Abort> {
        match (self.read(Role::Publishes, topic, bytes)?, &mut self.mavros) {
            (None, _) => self.uses.note_spoken(topic),
            (Some((Served { endpoint, .. }, message)), Some(mavros)) if endpoint.is_of_mavros() => {
                mavros.take_setpoint(endpoint.key, &message)
            }
            (Some((_, message)), _) => {
                let (velocity, yaw_rate) = *self.twist.insert(read_twist(&message));
                if !velocity.into_iter().chain([yaw_rate]).all(f64::is_finite) {
                    let message = format!("published a velocity that is not finite, on {topic}");
                    return Err(self.pilot.fault(fleet, FailureKind::Crash, "not finite", message).into());
                }
            }
        }
        Ok(())
    }

    /// Call it at rest. It gives the messages that the other drones' programs may hear.
    pub fn take_events(&mut self, fleet: &Fleet) -> Result<Vec<(String, Vec<u8>)>, Abort> {
        let (mut events, mut shared) = (std::mem::take(&mut self.events), Vec::new());
        // Chance decides which socket is read first.
        events.sort_by_cached_key(|event| match event {
            Event::Use(used) => (0, used.name.clone()),
            Event::Message { topic, .. } => (1, topic.clone()),
            Event::Request { service, .. } => (2, service.clone()),
        });
        for event in events {
            match event {
                Event::Use(used) => {
                    // A new subscriber needs what is sent only once.
                    self.sent.retain(|topic, _| used.role != Role::Subscribes || *topic != used.name);
                    self.uses.add(used).map_err(Abort::misused)?;
                    if self.mavros.is_none() && self.uses.any(Endpoint::is_of_mavros) {
                        self.mavros = Some(Mavros::new(1.0 / fleet.flight.mission.settings.rate));
                    }
                }
                Event::Message { topic, bytes } => {
                    self.messages += 1;
                    self.take_message(fleet, &topic, &bytes)?;
                    shared.extend(
                        (fleet.members.len() > 1 && self.uses.interface.is_shared(&topic)).then_some((topic, bytes)),
                    );
                }
                Event::Request { service, bytes, ticket } => {
                    if let Some((served, request)) = self.read(Role::Calls, &service, &bytes)?
                        && let Some(mavros) = &mut self.mavros
                    {
                        mavros.call(served.endpoint.key, &request, (ticket, served.definition), fleet.clock());
                    }
                }
            }
        }
        Ok(shared)
    }

    /// Passes its commands to its vehicle, and the vehicle's answers back.
    pub fn talk(&mut self, fleet: &mut Fleet) {
        let vehicle = &mut *fleet.members[self.at].vehicle;
        match &mut self.mavros {
            Some(mavros) => mavros.talk(vehicle),
            None => _ = vehicle.take_sent(),
        }
    }

    pub fn steer(&mut self, fleet: &mut Fleet) {
        let member = &mut fleet.members[self.at];
        let status = member.vehicle.status();
        self.previous_yaw = status.body.yaw;
        // A setpoint would end a take-off.
        if let Some((velocity, yaw_rate)) = self.twist.filter(|_| !status.is_taking_off && !status.is_coming_down) {
            member.vehicle.receive(self.sender.packet(&body_velocity(velocity, yaw_rate)));
        }
        self.talk(fleet);
    }
}
