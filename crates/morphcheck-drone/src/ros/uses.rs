//! What a program has subscribed to, published and called, and where that doesn't fit what we serve.

use std::collections::{BTreeMap, BTreeSet};

use super::definitions::Definition;
use super::graph::{Role, Use};
use super::interface::{ENDPOINTS, Endpoint, Interface};

/// The types by which a node could see obstacles.
const SIGHT: [&str; 5] = ["LaserScan", "PointCloud2", "PointCloud", "Range", "Image"];
/// Every node of ROS 2 subscribes to this.
const HOUSEKEEPING: &str = "/parameter_events";

#[derive(Clone, Copy)]
pub struct Served {
    pub endpoint: &'static Endpoint,
    pub definition: &'static Definition,
    pub drone: usize,
}

pub struct Uses {
    pub interface: Interface,
    served: BTreeMap<(Role, String), Served>,
    /// With their types.
    others: BTreeMap<(Role, String), String>,
    /// The topics among those on which it has sent something.
    spoken: BTreeSet<String>,
}

fn verb(role: Role) -> &'static str {
    match role {
        Role::Subscribes => "subscribes to",
        Role::Publishes => "publishes",
        Role::Calls | Role::Answers => "calls",
    }
}

fn short(kind: &str) -> &str {
    kind.rsplit('/').next().unwrap_or_default()
}

impl Uses {
    pub fn new(interface: Interface) -> Self {
        Self { interface, served: BTreeMap::new(), others: BTreeMap::new(), spoken: BTreeSet::new() }
    }

    /// The error reads after the subject's name.
    pub fn add(&mut self, Use { role, name, kind, sum }: Use) -> Result<(), String> {
        let Some((endpoint, drone)) = self.interface.find(role, &name) else {
            self.others.insert((role, name), kind);
            return Ok(());
        };
        let definitions = || endpoint.kinds.iter().map(|it| Definition::named(it));
        // ROS 1's tf package names the same message otherwise.
        let is_it = |it: &&Definition| {
            ["", "*", it.name].contains(&&*kind) || (kind == "tf/tfMessage" && it.name.contains("TF"))
        };
        let Some(definition) = definitions().find(is_it) else {
            let expected = Vec::from_iter(definitions().map(|it| it.name)).join(" or ");
            return Err(format!("{} {name} as {kind}, but that is {expected}", verb(role)));
        };
        if let Some(sum) = sum.filter(|sum| !definition.has_sum(sum)) {
            let expected = definition.name;
            return Err(format!(
                "{} {name} with a type that is not Noetic's {expected}: its checksum is {sum}",
                verb(role)
            ));
        }
        self.served.insert((role, name), Served { endpoint, definition, drone });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.served.is_empty() && self.others.is_empty()
    }

    pub fn get(&self, role: Role, name: &str) -> Option<Served> {
        self.served.get(&(role, name.into())).copied()
    }

    pub fn note_spoken(&mut self, topic: &str) {
        self.spoken.insert(topic.into());
    }

    pub fn any(&self, test: impl Fn(&Endpoint) -> bool) -> bool {
        self.served.values().any(|it| test(it.endpoint))
    }

    fn has(&self, role: Role, name: &str) -> bool {
        self.others.contains_key(&(role, name.into()))
    }

    /// The topics to send, in order. One that the program publishes itself is left to it, but many add to `tf`.
    pub fn feeds(&self) -> Vec<(&str, Served)> {
        let is_ours = |name, it: &Served| it.endpoint.key.starts_with("tf") || !self.has(Role::Publishes, name);
        let subscribed = self.served.iter().filter(|((role, name), it)| *role == Role::Subscribes && is_ours(name, it));
        let mut feeds = Vec::from_iter(subscribed.map(|((_, name), it)| (name.as_str(), *it)));
        feeds.sort_by_key(|(_, it)| ENDPOINTS.iter().position(|own| std::ptr::eq(own, it.endpoint)));
        feeds
    }

    /// What has nobody at its other end, among the programs of all the drones.
    fn strays<'a>(&'a self, all: &'a [&Self]) -> impl Iterator<Item = (Role, &'a str, &'a str)> {
        let others = self.others.iter().map(|((role, name), kind)| (*role, name.as_str(), kind.as_str()));
        others.filter(move |&(role, name, _)| match role {
            Role::Subscribes => name != HOUSEKEEPING && !all.iter().any(|it| it.has(Role::Publishes, name)),
            Role::Publishes => self.spoken.contains(name) && !all.iter().any(|it| it.has(Role::Subscribes, name)),
            Role::Calls => !self.has(Role::Answers, name),
            Role::Answers => false,
        })
    }

    fn words(&self, (role, name, kind): (Role, &str, &str)) -> String {
        let kind = if kind.is_empty() { String::new() } else { format!(" ({kind})") };
        let nobody = if role == Role::Publishes { "nobody listens to" } else { "nobody serves" };
        format!("{} {name}{kind}, which {nobody}", verb(role))
    }

    /// What it may be waiting for.
    pub fn unserved(&self, all: &[&Self]) -> Vec<String> {
        self.strays(all).filter(|it| it.0 != Role::Publishes).map(|it| self.words(it)).collect()
    }

    pub fn unserved_calls(&self) -> Vec<String> {
        self.strays(&[]).filter(|it| it.0 == Role::Calls).map(|it| self.words(it)).collect()
    }

    /// The topics without which it is blind, lost or unheard, so that its flight says nothing of it.
    pub fn misfits(&self, all: &[&Self], knows_route: bool) -> Vec<String> {
        let lacks = |test: &dyn Fn(&Endpoint) -> bool| !self.any(test);
        let is_lost = lacks(&|it| {
            ["odometry", "tf"].contains(&it.key) || (it.role == Role::Subscribes && it.key.contains("_position/"))
        });
        let setpoints = format!("{}/setpoint_", self.interface.topics.name("mavros"));
        self.strays(all)
            .filter_map(|stray @ (role, name, kind)| {
                let key = match (role, short(kind)) {
                    (Role::Subscribes, kind) if SIGHT.contains(&kind) && lacks(&|it| it.key == "scan") => "scan",
                    (Role::Subscribes, "Odometry") if is_lost => "odometry",
                    (Role::Subscribes, "PoseStamped") if !knows_route && lacks(&|it| it.key == "goal") => "goal",
                    (Role::Publishes, "Twist" | "TwistStamped") if lacks(&|it| it.role == Role::Publishes) => {
                        "velocity"
                    }
                    (Role::Publishes, _) if name.contains(&setpoints) => return Some(self.words(stray)),
                    _ => return None,
                };
                let endpoint = ENDPOINTS.iter().find(|it| it.key == key)?;
                let own = name.strip_prefix(&self.interface.namespaces[self.interface.own]).unwrap_or(name);
                let advice = match own.find("/mavros/") {
                    Some(at) if !own.starts_with(&self.interface.topics.name("mavros")) => {
                        format!("give the subject topics = {{ mavros = \"{}/mavros\" }}", &own[..at])
                    }
                    _ if endpoint.kinds.contains(&short(kind)) => {
                        format!("give the subject topics = {{ {key} = \"{own}\" }}")
                    }
                    _ => format!("the {key} is a {}, on {}", endpoint.kinds[0], self.interface.topics.name(key)),
                };
                Some(format!("{}; {advice}", self.words(stray)))
            })
            .collect()
    }
}
