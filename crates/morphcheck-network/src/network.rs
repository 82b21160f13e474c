//! The `[network]` table: the nodes, and the bounds on what may happen between them.

use morphcheck::words::counted;
use morphcheck_formula::keys::names;
use morphcheck_formula::{Callee, Key, Problem, Setting, Span, Takes, Vocabulary};
use morphcheck_subject::Subject;
use morphcheck_value::Value;

use crate::faults::{self, FaultBound, FaultKind, MOST_FAULTS, UNLIMITED};
use crate::script::{self, StepSpec};

const MOST_NODES: u64 = 64;
pub const MOST_TICKS: u64 = 1_000_000;
/// Each wait is a step of its own, so a wider range would only fill memory.
const WIDEST_DELAY: u64 = 1000;
/// The names that formulas have for other things.
const RESERVED: [&str; 6] = ["nodes", "in_flight", "sent", "received", "lost", "seen"];

const REPLAYS: [(&str, Replay); 2] = [("histories", Replay::Histories), ("views", Replay::Views)];
const COUNT: Takes = Takes::Count(1, MOST_NODES);
const ROLE: &[Key] = &[
    Key::new("count", COUNT, "How many processes run it. Default: 1"),
    Key::new("durable", Takes::List(&Takes::Text), "The fields of its state that outlive a crash. Default: none"),
    Key::new("replay", Takes::Choice(|_| names(REPLAYS)), "It gets its whole history; what makes two states equal"),
];
const TABLE: Takes = Takes::Named(&Takes::Anything);
pub const KEYS: &[Key] = &[
    Key::required("nodes", Takes::Named(&Takes::Either(&[COUNT, Takes::Table(ROLE)])), "How many run each subject"),
    Key::new("delay", Takes::Range(&Takes::Count(0, MOST_TICKS)), "The ticks that a message takes. Default: any time"),
    Key::new("drops", faults::OF_MESSAGES, "How many messages may be lost. Default: 0"),
    Key::new("duplicates", faults::OF_MESSAGES, "How many messages may arrive once more. Default: 0"),
    Key::new("crashes", faults::CRASHES, "How often a node may lose its state and start again. Default: 0"),
    Key::new("partitions", faults::PARTITIONS, "How often the nodes may be split in two, and joined again. Default: 0"),
    Key::new("capacity", Takes::Count(1, MOST_FAULTS), "The messages that may be on their way to one node"),
    Key::new("ordered", Takes::Flag, "Messages from one node to another keep their order. Default: false"),
    Key::new("depth", Takes::Count(0, MOST_TICKS), "The most steps after the prefix. Default: no limit"),
    Key::new("params", TABLE, "Values that every node gets in its `init` message"),
    Key::new("start", TABLE, "By node, a state to start from, in place of `init`"),
    Key::new("messages", Takes::List(&TABLE), "Messages and timers that are on their way at the start"),
    Key::new("prefix", Takes::List(&Takes::Kinds(script::KINDS)), "Steps to take before the search begins"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replay {
    Histories,
    Views,
}

/// The nodes that run one subject.
#[derive(Debug)]
pub struct Role {
    pub name: String,
    pub callee: usize,
    pub nodes: std::ops::Range<usize>,
    pub durable: Vec<String>,
    pub replay: Option<Replay>,
    /// Its dicts keep the order of their keys, so it may act on that order.
    pub sees_order: bool,
}

#[derive(Debug)]
pub struct Node {
    pub id: String,
    pub role: usize,
    pub start: Option<Value>,
}

#[derive(Debug)]
pub struct Network {
    pub(crate) roles: Vec<Role>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) delay: Option<(u32, u32)>,
    /// One for each kind.
    pub(crate) faults: Vec<FaultBound>,
    pub(crate) capacity: Option<usize>,
    pub(crate) is_ordered: bool,
    pub(crate) depth: Option<u32>,
    pub(crate) params: Value,
    pub(crate) messages: Vec<(Value, Span)>,
    pub(crate) prefix: Vec<(StepSpec, Span)>,
}

fn roles(table: &Setting, callees: &[Callee], subjects: &[Subject]) -> Result<(Vec<Role>, Vec<Node>), Problem> {
    let (mut roles, mut nodes): (Vec<Role>, Vec<Node>) = Default::default();
    for entry in table.entries().map_err(|it| it.help("write nodes = { client = 2, server = 1 }"))? {
        let (name, own) = (&entry.key, &entry.value);
        let unknown = || Problem::unknown("subject", name, callees.iter().map(|it| it.name.as_str()));
        let callee = callees.iter().position(|it| it.name == *name).ok_or_else(|| unknown().at(&entry.key_span))?;
        let count = if own.entries().is_ok() { own.within(ROLE)?.get("count") } else { Some(own) };
        let first = nodes.len();
        for number in 1..=count.map_or(Ok(1), |it| it.count(1, MOST_NODES))? {
            nodes.push(Node { id: format!("{name}{number}"), role: roles.len(), start: None });
        }
        let replay = own.optional("replay", |it| it.choice("form of replay", &REPLAYS))?;
        if let Some(durable) = own.get("durable").filter(|_| replay.is_some()) {
            return Err(durable.problem("a node that is replayed decides for itself what outlives a crash"));
        }
        let durable = own.optional("durable", Setting::texts)?.unwrap_or_default();
        let sees_order = subjects.get(callee).is_some_and(|it| it.python_place().is_some());
        roles.push(Role { name: name.clone(), callee, nodes: first..nodes.len(), durable, replay, sees_order });
    }
    let all = Vec::from_iter(roles.iter().map(|it| it.name.as_str()).chain(nodes.iter().map(|it| it.id.as_str())));
    match all.iter().enumerate().find(|(at, name)| all[..*at].contains(name) || RESERVED.contains(name)) {
        Some((_, name)) => {
            Err(table.problem(format!("formulas would have two meanings for `{name}`")).help("rename the subject"))
        }
        None if !(1..=MOST_NODES).contains(&(nodes.len() as u64)) => Err(table.expected("from 1 to 64 nodes")),
        None => Ok((roles, nodes)),
    }
}

fn delay(setting: &Setting) -> Result<(u32, u32), Problem> {
    let (least, most) = setting.range(|end| end.count(0, MOST_TICKS))?;
    if most - least > WIDEST_DELAY {
        let problem = setting.problem("this range has over 1,000 delays");
        return Err(problem.help("count in longer ticks, or leave `delay` out"));
    }
    Ok((least as u32, most as u32))
}

impl Network {
    pub fn parse(
        table: &Setting,
        callees: &[Callee],
        subjects: &[Subject],
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let (roles, nodes) = roles(table.within(KEYS)?.require("nodes")?, callees, subjects)?;
        let faults = FaultKind::ALL.map(|kind| FaultBound::parse(kind, table, &roles, &nodes, vocabulary));
        let listed = |key| table.optional(key, Setting::list).map(Option::unwrap_or_default);
        let spec = |it: &Setting| Ok((StepSpec::parse(it)?, it.span.clone()));
        let mut network = Self {
            roles,
            nodes,
            delay: table.optional("delay", delay)?,
            faults: faults.into_iter().collect::<Result<_, _>>()?,
            capacity: table.optional("capacity", |it| it.count(1, MOST_FAULTS))?.map(|it| it as usize),
            is_ordered: table.optional("ordered", Setting::flag)?.unwrap_or(false),
            depth: table.optional("depth", |it| it.count(0, MOST_TICKS))?.map(|it| it as u32),
            params: table.optional("params", |it| it.entries().map(|_| it.to_value()))?.unwrap_or(Value::record([])),
            messages: listed("messages")?.iter().map(|it| (it.to_value(), it.span.clone())).collect(),
            prefix: listed("prefix")?.iter().map(spec).collect::<Result<_, Problem>>()?,
        };
        for entry in table.optional("start", Setting::entries)?.unwrap_or_default() {
            let unknown = || Problem::unknown("node", &entry.key, network.ids()).at(&entry.key_span);
            let node = network.node(&entry.key).ok_or_else(unknown)?;
            if network.role(node).replay.is_some() {
                return Err(entry.value.problem("a node that is replayed can't be preset").help("use a `prefix`"));
            }
            network.nodes[node].start = Some(entry.value.to_value());
        }
        let waits = listed("prefix")?.iter().find_map(|it| it.get("wait"));
        if let Some(wait) = waits.filter(|_| network.delay.is_none()) {
            let problem = wait.problem("ticks are not counted, so `wait` has no meaning");
            return Err(problem.help("give the network a `delay`"));
        }
        let clash = ["delay", "capacity"].into_iter().find(|key| table.get(key).is_some());
        match clash.or(network.is_ordered.then_some("ordered")).filter(|_| network.keeps_messages()) {
            Some(key) => Err(table
                .require(key)?
                .problem(format!("with unlimited duplicates no message ever leaves, so `{key}` has no meaning"))),
            None => Ok(network),
        }
    }

    /// With unlimited duplicates, the network is the set of all that was ever sent.
    pub(crate) fn keeps_messages(&self) -> bool {
        self.fault(FaultKind::Duplicate).count == UNLIMITED
    }

    pub(crate) fn fault(&self, kind: FaultKind) -> &FaultBound {
        &self.faults[kind as usize]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().map(|it| it.id.as_str())
    }

    pub(crate) fn node(&self, id: &str) -> Option<usize> {
        self.ids().position(|it| it == id)
    }

    pub(crate) fn role(&self, node: usize) -> &Role {
        &self.roles[self.nodes[node].role]
    }

    pub fn callees(&self) -> Vec<usize> {
        self.roles.iter().map(|it| it.callee).collect()
    }

    /// Every bound, also those that were left at their defaults.
    pub fn bounds(&self) -> String {
        let mut parts = Vec::from_iter(self.roles.iter().map(|it| format!("{} × {}", it.nodes.len(), it.name)));
        parts.push(match self.delay {
            Some((least, most)) if least == most => format!("a delay of {}", counted(least.into(), "tick")),
            Some((least, most)) => format!("delays of {least} to {most} ticks"),
            None => "any delay".into(),
        });
        parts.push(if self.is_ordered { "ordered links" } else { "unordered links" }.into());
        parts.extend(self.faults.iter().map(|it| it.words(&self.nodes)));
        parts.extend(self.capacity.map(|it| format!("queues of {it}")));
        parts.extend(self.depth.map(|it| format!("depth {it}")));
        if !self.messages.is_empty() || self.nodes.iter().any(|it| it.start.is_some()) {
            parts.push("from a preset state".into());
        }
        if !self.prefix.is_empty() {
            parts.push(format!("after a prefix of {}", counted(self.prefix.len() as u64, "step")));
        }
        parts.join(", ")
    }
}
