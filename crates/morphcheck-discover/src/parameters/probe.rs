//! Makes calls to see whether the function takes them, and what sort of thing it answers.

use std::sync::Arc;

use morphcheck_formula::{Answer, Call, Halt, Reply};
use morphcheck_subject::is_identifier;
use morphcheck_value::{Equality, Value, magnitude};

use super::space::{Draft, Space};
use crate::runner::{Runner, is_accident, what_it_did};
use crate::signature::{Arguments, place};

/// A smaller result may be nothing but rounding.
const LEAST_TELLING: f64 = 1e-6;
const MOST_PARTS: usize = 3;
const HEAVIEST_RESULT: usize = 1 << 20;

/// What a relation speaks of in place of a whole result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part {
    /// Such as `[0].statistic`.
    pub subscript: String,
    /// It is nested lists, which are made an array.
    pub is_list: bool,
    /// The function returns nothing, and leaves its result in this argument.
    pub argument: Option<usize>,
}

pub static WHOLE: Part = Part { subscript: String::new(), is_list: false, argument: None };

/// A call that the function answered, or failed on.
#[derive(Clone)]
pub struct Answered {
    pub arguments: Arguments,
    /// Each with its value.
    pub parts: Vec<(Part, Value)>,
    pub changes_an_argument: bool,
    pub has_failed: bool,
}

pub enum Probed {
    Answered(Answered),
    /// It raised an error that it didn't mean to, in these words.
    Accident(Answered, String),
    /// With what the function did instead.
    Refused(String),
    Slow,
    /// It was never made.
    Unmade,
}

impl Probed {
    /// Also if it was an accident.
    pub fn attempted(self) -> Option<Answered> {
        if let Self::Answered(call) | Self::Accident(call, _) = self { Some(call) } else { None }
    }

    /// Also if it crashed.
    pub fn answered(self) -> Option<Answered> {
        if let Self::Answered(answered) = self { Some(answered) } else { None }
    }

    pub fn valid(self) -> Option<Answered> {
        self.answered().filter(|it| !it.has_failed)
    }
}

/// Nothing in it but zeros and NaN, so that it agrees with too much.
pub fn is_blank(value: &Value) -> bool {
    let has_text = value.as_text().is_some() || value.plain().parts().any(|it| it.as_text().is_some());
    !has_text && value.all_numbers().iter().all(|it| *it == 0.0 || !it.is_finite())
}

impl Answered {
    /// Its result says something of its arguments.
    pub fn is_telling(&self) -> bool {
        let tells = |value: &Value| {
            let numbers = value.all_numbers();
            let plain = numbers.iter().filter(|it| it.is_finite()).count();
            numbers.is_empty() || (2 * plain > numbers.len() && magnitude(&numbers) > LEAST_TELLING)
        };
        self.parts.iter().any(|(_, it)| !is_blank(it) && !it.is_uniform() && tells(it))
    }
}

fn add_parts(value: &Value, subscript: String, found: &mut Vec<(Part, Value)>) {
    let is_list = matches!(value.plain(), Value::List(_)) && !value.plain().parts().any(|it| it.as_array().is_some());
    let is_list = is_list && value.numbers().is_ok();
    let attributes = |record: &morphcheck_value::Record| {
        let named = record.fields.iter().filter_map(|(key, own)| Some((key.as_text()?, own)));
        Vec::from_iter(
            named
                .filter(|it| is_identifier(it.0) && !it.0.starts_with('_'))
                .map(|(name, own)| (format!(".{name}"), own.clone())),
        )
    };
    let inner = match value.plain() {
        _ if is_list || value.as_complex().is_some() || value.as_array().is_some() => {
            return found.push((Part { subscript, is_list, argument: None }, value.clone()));
        }
        Value::List(items) | Value::Tuple(items) => {
            items.iter().enumerate().map(|(at, it)| (format!("[{at}]"), it.clone())).collect()
        }
        Value::Record(record) if record.class.is_some() => attributes(record),
        // Its fields are our own reading of it, as of a masked array, and no keys in Python.
        Value::Record(_) if value.as_object().is_some_and(|it| it.equality != Equality::Plain) => Vec::new(),
        Value::Record(record) => {
            let plain = record.fields.iter().filter(|(key, _)| matches!(key, Value::Text(_) | Value::Int(_)));
            plain.map(|(key, own)| (format!("[{key}]"), own.clone())).collect()
        }
        Value::Object(object) if let Value::Record(record) = &object.content => attributes(record),
        _ => Vec::new(),
    };
    for (step, own) in inner.iter().take(4 * MOST_PARTS) {
        add_parts(own, format!("{subscript}{step}"), found);
    }
}

fn has_changed(before: &Value, after: &Value) -> bool {
    match (before.plain(), after.plain()) {
        (Value::Array(before), Value::Array(after)) => before.bytes() != after.bytes(),
        (Value::List(_) | Value::Record(_) | Value::Set(_), _) => before.bare().order(&after.bare()).is_ne(),
        _ => false,
    }
}

fn read(arguments: Arguments, call: &Call, reply: Reply) -> Probed {
    let result = match reply.answer {
        Answer::Returned(result) if result.weight() <= HEAVIEST_RESULT => result,
        Answer::Returned(_) => return Probed::Slow,
        Answer::Failed(fault) if fault.kind.is_slow() => return Probed::Slow,
        Answer::Failed(fault) if fault.signal.is_some() || is_accident(&fault) => {
            let call =
                Answered { arguments, parts: vec![Default::default()], changes_an_argument: false, has_failed: true };
            return if fault.signal.is_some() {
                Probed::Answered(call)
            } else {
                Probed::Accident(call, what_it_did(&fault).into())
            };
        }
        Answer::Failed(fault) => return Probed::Refused(what_it_did(&fault).into()),
        Answer::Misused(words) => return Probed::Refused(words),
        Answer::Declined(_) | Answer::Inapplicable(_) => return Probed::Unmade,
    };
    let pairs = Vec::from_iter(call.values().zip(reply.args_after.iter().flatten()));
    let given = (0..arguments.len()).filter(|&at| arguments[at].is_some());
    let changed = given.zip(&pairs).find(|(_, (before, after))| has_changed(before, after)).map(|it| it.0);
    let mut parts = Vec::new();
    match (&result, changed) {
        (Value::None, None) => return Probed::Refused("returned None".into()),
        (Value::None, Some(at)) => {
            add_parts(pairs[place(&arguments, at)].1, String::new(), &mut parts);
            parts.iter_mut().for_each(|(part, _)| part.argument = Some(at));
        }
        _ => add_parts(&result, String::new(), &mut parts),
    }
    // Arrays say more than the counts that come with them.
    parts.sort_by_key(|(_, value)| value.weight() <= 1);
    parts.truncate(MOST_PARTS);
    if parts.is_empty() {
        parts.push((Part { argument: changed.filter(|_| result.is_none()), ..Part::default() }, result));
    }
    Probed::Answered(Answered { arguments, parts, changes_an_argument: changed.is_some(), has_failed: false })
}

pub fn probe_arguments(runner: &mut Runner, space: &Space, all: Vec<Option<Arguments>>) -> Result<Vec<Probed>, Halt> {
    let callee = runner.suite.callees.len() - 1;
    let call = |it: &Option<Arguments>| Some(Arc::new(Call { inspected: true, ..space.call(callee, it.as_ref()?)? }));
    let calls = Vec::from_iter(all.iter().map(call));
    let mut replies = runner.call_all(&Vec::from_iter(calls.iter().flatten().cloned()))?.into_iter();
    let one = |(arguments, call): (Option<Arguments>, Option<Arc<Call>>)| {
        let call = call?;
        Some(read(arguments?, &call, replies.next()?))
    };
    Ok(all.into_iter().zip(calls).map(one).map(|it| it.unwrap_or(Probed::Unmade)).collect())
}

pub fn probe(runner: &mut Runner, space: &Space, drafts: &[Draft]) -> Result<Vec<Probed>, Halt> {
    probe_arguments(runner, space, drafts.iter().map(|draft| space.arguments(draft)).collect())
}
