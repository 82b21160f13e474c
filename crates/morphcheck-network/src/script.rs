//! Steps as a suite's `prefix` and a saved failure write them.

use morphcheck_formula::{Key, Problem, Setting, Takes};
use morphcheck_value::Value;

use crate::network::MOST_TICKS;

const MESSAGE: Takes = Takes::Named(&Takes::Anything);
const WAIT: Key = Key::new("wait", Takes::Count(0, MOST_TICKS), "The ticks that pass first. Default: the fewest");
const SKIP: Key = Key::new("skip", Takes::Count(0, MOST_TICKS), "How many messages that fit to pass over. Default: 0");
pub const KINDS: &[&[Key]] = &[
    &[Key::required("deliver", MESSAGE, "Some fields of a message that arrives, or of a timer that fires"), WAIT, SKIP],
    &[Key::required("duplicate", MESSAGE, "Some fields of a message that arrives, and stays on its way"), WAIT, SKIP],
    &[Key::required("drop", MESSAGE, "Some fields of a message that is lost"), SKIP],
    &[Key::required("crash", Takes::Text, "The node that starts again"), WAIT],
    &[Key::required("partition", Takes::List(&Takes::Text), "The nodes that are split from the others")],
    &[
        Key::required("cut", MESSAGE, "Some fields of a message that comes due, and is lost in the partition"),
        WAIT,
        SKIP,
    ],
    &[Key::required("heal", Takes::Flag, "The partition ends")],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Deliver,
    Duplicate,
    Drop,
    Crash,
    Partition,
    Cut,
    Heal,
}

const ACTIONS: [Action; 7] =
    [Action::Deliver, Action::Duplicate, Action::Drop, Action::Crash, Action::Partition, Action::Cut, Action::Heal];
/// A saved livelock's last item has the steps of its cycle under this key.
pub const CYCLE: &str = "cycle";

/// A step that is asked for.
#[derive(Clone, Debug)]
pub struct StepSpec {
    pub action: Action,
    /// Part of a message, a node's id, or the ids on one side of a partition.
    pub object: Value,
    pub wait: Option<u32>,
    /// Equal messages may differ in when they are due, or in their place in a queue.
    pub skip: usize,
}

/// A saved failure's steps, and then those of its cycle.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) steps: Vec<StepSpec>,
    pub(crate) cycle: Vec<StepSpec>,
}

impl Script {
    /// The error is the item that is no step.
    pub fn read(items: &[Value]) -> Result<Self, &Value> {
        let (steps, cycle) = match items {
            [steps @ .., last] if let Some(cycle @ [_, ..]) = last.field(CYCLE).and_then(Value::as_sequence) => {
                (steps, cycle)
            }
            _ => (items, &[][..]),
        };
        let step = |item| StepSpec::read(item).ok_or(item);
        Ok(Self {
            steps: steps.iter().map(step).collect::<Result<_, _>>()?,
            cycle: cycle.iter().map(step).collect::<Result<_, _>>()?,
        })
    }
}

/// A saved value has been through JSON, and a suite's through TOML, where a tuple is a list.
fn is_part(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Record(part), Value::Record(whole)) => {
            part.fields.iter().all(|(key, own)| whole.get(key).is_some_and(|other| is_part(own, other)))
        }
        _ if let Some((own, other)) = part.as_sequence().zip(whole.as_sequence()) => {
            own.len() == other.len() && own.iter().zip(other).all(|(a, b)| is_part(a, b))
        }
        _ => part == whole,
    }
}

impl StepSpec {
    pub fn parse(table: &Setting) -> Result<Self, Problem> {
        let kind = table.kind("step", KINDS)?;
        for key in ["wait", "skip"] {
            table.optional(key, |it| it.count(0, MOST_TICKS))?;
        }
        let object = table.require(kind)?;
        match kind {
            "crash" => _ = object.text()?,
            "partition" => _ = object.texts()?,
            "heal" => _ = object.flag()?,
            _ => _ = object.only(&["src", "dest", "body"])?,
        }
        Self::read(&table.to_value()).ok_or_else(|| table.expected("a step"))
    }

    pub fn read(value: &Value) -> Option<Self> {
        let (action, object) =
            ACTIONS.into_iter().zip(KINDS).find_map(|(action, keys)| Some((action, value.field(keys[0].name)?)))?;
        let wait = value.field("wait").map_or(Some(None), |it| u32::try_from(it.as_int()?).ok().map(Some))?;
        let skip = value.field("skip").map_or(Some(0), |it| usize::try_from(it.as_int()?).ok())?;
        Some(Self { action, object: object.clone(), wait, skip })
    }

    pub fn value(&self) -> Value {
        let wait = self.wait.map(|ticks| ("wait", Value::Int(ticks.into())));
        let skip = (self.skip > 0).then(|| ("skip", self.skip.into()));
        Value::record([(KINDS[self.action as usize][0].name, self.object.clone())].into_iter().chain(wait).chain(skip))
    }

    pub fn is_met_by(&self, step: &Self) -> bool {
        let is_on_time = self.wait.zip(step.wait).is_none_or(|(own, other)| own == other);
        self.action == step.action && is_on_time && is_part(&self.object, &step.object)
    }
}
