//! How often each kind of fault may happen, and to which messages and nodes.

use morphcheck::words::listed;
use morphcheck_formula::{Expression, Key, Problem, Setting, Source, Takes, Vocabulary};
use morphcheck_value::Value;

use crate::network::{Node, Role};
use crate::words::{one_line, with_values};

pub const MOST_FAULTS: u64 = 1000;
pub const UNLIMITED: u32 = u32::MAX;
/// Each way to split them is a step of its own.
const MOST_SPLIT: usize = 12;

const BUDGET: Takes = Takes::Either(&[Takes::Count(0, MOST_FAULTS), Takes::Choice(|_| vec!["unlimited"])]);
const COUNT: Key = Key::required("count", BUDGET, "How often it may happen");
const WHEN: Key = Key::new("when", Takes::Text, "A formula that is true of each `message` that it may affect");
const NODES: Key = Key::new("nodes", Takes::OneOrMore(&Takes::Text), "The nodes that it may affect, by id or subject");
const MESSAGE_KEYS: &[Key] = &[COUNT, WHEN];
const CRASH_KEYS: &[Key] = &[COUNT, NODES];
const PARTITION_KEYS: &[Key] = &[COUNT, NODES, WHEN];
pub const OF_MESSAGES: Takes = Takes::Either(&[BUDGET, Takes::Table(MESSAGE_KEYS)]);
pub const CRASHES: Takes = Takes::Either(&[BUDGET, Takes::Table(CRASH_KEYS)]);
pub const PARTITIONS: Takes = Takes::Either(&[BUDGET, Takes::Table(PARTITION_KEYS)]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    Drop,
    Duplicate,
    Crash,
    Partition,
}

impl FaultKind {
    pub const ALL: [Self; 4] = [Self::Drop, Self::Duplicate, Self::Crash, Self::Partition];

    /// Its key in the `[network]` table.
    pub fn plural(self) -> &'static str {
        ["drops", "duplicates", "crashes", "partitions"][self as usize]
    }

    fn singular(self) -> &'static str {
        ["drop", "duplicate", "crash", "partition"][self as usize]
    }
}

#[derive(Debug)]
pub struct FaultBound {
    pub kind: FaultKind,
    pub count: u32,
    /// Those that may crash, or be split.
    pub nodes: Vec<usize>,
    /// With its text.
    when: Option<(Expression, String)>,
}

fn count(setting: &Setting) -> Result<u32, Problem> {
    match setting.as_text() {
        Some(_) => setting.choice("bound", &[("unlimited", UNLIMITED)]),
        None => setting.count(0, MOST_FAULTS).map(|it| it as u32),
    }
}

fn chosen_nodes(setting: &Setting, roles: &[Role], nodes: &[Node]) -> Result<Vec<usize>, Problem> {
    let mut chosen = Vec::new();
    for item in setting.one_or_more()? {
        let name = item.text()?;
        let is_named = |&node: &usize| nodes[node].id == name || roles[nodes[node].role].name == name;
        let own = Vec::from_iter((0..nodes.len()).filter(is_named));
        if own.is_empty() {
            let names = roles.iter().map(|it| it.name.as_str()).chain(nodes.iter().map(|it| it.id.as_str()));
            return Err(Problem::unknown("node", name, names).at(&item.span));
        }
        chosen.extend(own);
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

impl FaultBound {
    pub fn parse(
        kind: FaultKind,
        network: &Setting,
        roles: &[Role],
        nodes: &[Node],
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let mut bound = Self { kind, count: 0, nodes: Vec::from_iter(0..nodes.len()), when: None };
        let Some(setting) = network.get(kind.plural()) else { return Ok(bound) };
        if setting.entries().is_ok() {
            let keys = [MESSAGE_KEYS, MESSAGE_KEYS, CRASH_KEYS, PARTITION_KEYS][kind as usize];
            bound.count = count(setting.within(keys)?.require("count")?)?;
            if let Some(chosen) = setting.get("nodes") {
                bound.nodes = chosen_nodes(chosen, roles, nodes)?;
            }
            if let Some(source) = setting.optional("when", Source::of)? {
                bound.when = Some((Expression::compile_claim(&source, &["message"], vocabulary)?, one_line(&source)));
            }
        } else {
            bound.count = count(setting)?;
        }
        if kind == FaultKind::Partition && bound.count > 0 && !(2..=MOST_SPLIT).contains(&bound.nodes.len()) {
            let problem = setting.problem(format!("a partition splits from 2 to {MOST_SPLIT} nodes"));
            return Err(problem.help("name them, as in partitions = { count = 1, nodes = [\"server\"] }"));
        }
        Ok(bound)
    }

    pub fn has_when(&self) -> bool {
        self.when.is_some()
    }

    pub fn may_affect(&self, message: &Value) -> Result<bool, Problem> {
        let Some((when, _)) = &self.when else { return Ok(true) };
        when.is_true(std::slice::from_ref(message)).map_err(|problem| with_values(problem, [("message", message)]))
    }

    pub fn words(&self, nodes: &[Node]) -> String {
        let mut words = match self.count {
            0 => return format!("no {}", self.kind.plural()),
            1 => format!("1 {}", self.kind.singular()),
            UNLIMITED => format!("unlimited {}", self.kind.plural()),
            count => format!("{count} {}", self.kind.plural()),
        };
        if self.nodes.len() < nodes.len() {
            let conjunction = if self.kind == FaultKind::Crash { "or" } else { "and" };
            words += &format!(" of {}", listed(self.nodes.iter().map(|&it| &nodes[it].id), conjunction));
        }
        if let Some((_, text)) = &self.when {
            words += &format!(" (when {text})");
        }
        words
    }
}
